"""The layer of the classes' convex hulls, with the segment between their closest points."""

import numpy as np

from marginlab.app.document.document import Document
from marginlab.app.plotting.layers.base import Layer, LayerContext, LayerOutput, is_binary_view
from marginlab.core.arrays import FloatArray
from marginlab.core.charts.marks import Area, LegendEntry, Lines, Markers, TextMark
from marginlab.core.formatting import format_number
from marginlab.core.geometry.hulls import compute_closest_hull_points, compute_max_hull_weight, compute_reduced_hull
from marginlab.core.geometry.polygons import has_polygon_overlap

_MAX_LABELED_POINTS = 6


def _draw_hulls(context: LayerContext) -> LayerOutput:
    model, split, positions = context.binary_model, context.split, context.projected_points.positions[context.rows]
    if model:
        y, class_names = model.problem.y, model.classes
    elif len(split.classes) == 2:
        y, class_names = 2.0 * split.codes[context.rows] - 1, split.classes
    else:
        return LayerOutput()
    class_points, style_indices = (positions[y < 0], positions[y > 0]), list(map(split.get_class_style, class_names))
    hulls = [compute_reduced_hull(points, detail=context.grid.detail) for points in class_points]
    output = LayerOutput(legend_entries=[LegendEntry("convex hull", "hull")])
    for hull, style_index in zip(hulls, style_indices, strict=True):
        _add_polygon(output, hull, style_index, 1.0)
    if has_polygon_overlap(*hulls):
        output.footnotes.append("The hulls overlap, so no line separates the classes.")
    if not (model and model.has_margins and model.linear_function):
        return output
    if "alpha" not in (row_values := model.get_row_values()):
        return output
    if context.document.problem.learner.loss_name == "squared-hinge":
        output.footnotes.append("Reduced hulls apply to the hinge loss, not to the squared hinge.")
        return output

    alpha, cost = row_values["alpha"].values, model.figures()["equivalent_cost"]
    weights_by_class = [model.problem.row_weights[y == sign] for sign in (-1, 1)]
    max_weights = [compute_max_hull_weight(cost * weights[0], alpha) for weights in weights_by_class]
    if any(map(np.ptp, weights_by_class)):
        output.footnotes.append("Reduced hulls are not drawn for unequal weights within a class.")
        max_weights = [1.0, 1.0]
    for points, style_index, max_weight in zip(class_points, style_indices, max_weights, strict=True):
        if max_weight < 1:
            _add_polygon(output, compute_reduced_hull(points, max_weight, context.grid.detail), style_index, 2.0)
    if min(max_weights) < 1:
        output.footnotes.append("The darker hulls are the reduced hulls for this cost C.")
    closest_points = compute_closest_hull_points(positions, y, alpha)
    output.foreground_marks += [Lines([closest_points], "hull distance"), Markers(closest_points, "dot", size=1.3)]
    output.legend_entries.append(LegendEntry("closest points", "hull distance"))
    if len(nonzero_indices := alpha.nonzero()[0]) <= _MAX_LABELED_POINTS:
        output.foreground_marks += [
            TextMark(positions[index], f"α = {format_number(alpha[index])}", "below") for index in nonzero_indices
        ]
    return output


def _add_polygon(output: LayerOutput, vertices: FloatArray, style_index: int, strength: float) -> None:
    """Add a filled polygon to `output`. All fills precede all outlines, so that the screen renderer batches them."""
    marks = output.background_marks
    marks.insert(len(marks) // 2, Area(vertices, "hull", strength, style_index))
    marks.append(Lines([np.vstack([vertices, vertices[:1]])], "hull", style_index))


def _is_hulls_layer_available(document: Document) -> bool:
    """Return whether `document` is a binary view of exactly two features. Hulls in a slice would not match the fit."""
    return len(document.problem.selection.features) == 2 and is_binary_view(document)


HULLS_LAYER = Layer(
    "hulls",
    "Convex hulls",
    "The convex hull of each class. The maximal margin boundary bisects the segment between their closest points.",
    _draw_hulls,
    _is_hulls_layer_available,
)
