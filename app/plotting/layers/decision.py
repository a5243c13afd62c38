"""The layers that show the decision function and its errors."""

from functools import partial

import numpy as np

from marginlab.app.plotting.layers.base import Layer, LayerContext, LayerOutput, has_drawable_margins
from marginlab.app.plotting.layers.indicators import draw_offscreen_boundary_arrow
from marginlab.app.plotting.presentations import get_presentation
from marginlab.core.arrays import IntArray
from marginlab.core.charts.marks import LegendEntry, Lines, Markers
from marginlab.core.decision_regions import compute_binary_shading, compute_decision_boundary
from marginlab.core.formatting import format_number
from marginlab.core.geometry.contours import compute_level_curves
from marginlab.core.models import Model

_MAX_VISIBLE_MARKERS = 2000  # Above this count, the markers overlap and are indistinguishable.


def _draw_regions(context: LayerContext) -> LayerOutput:
    if context.model is None or context.probability_model:  # The probability layer has its own shading.
        return LayerOutput()
    if model := context.binary_model:
        style_indices = tuple(map(context.split.get_class_style, model.classes))
        decision_values = context.grid_values - model.threshold if model.threshold else context.grid_values
        return LayerOutput(
            [compute_binary_shading(model.with_threshold(0.0), decision_values, context.grid, style_indices)]
        )
    return LayerOutput([context.regions.compute_shading(context.split.styles[: len(context.model.classes)])])


def _draw_boundary(context: LayerContext) -> LayerOutput:
    if context.model is None or context.model.is_constant:
        return LayerOutput()
    if (model := context.binary_model) is None:
        return _draw_multiclass_boundaries(context)
    paths = context.level_curves[0]
    if model.threshold:
        [threshold_paths] = compute_level_curves(model.function, context.grid, [model.threshold])
        label = f"threshold f = {format_number(model.threshold, 6)}"
        return LayerOutput.from_parts(
            [
                LayerOutput.from_paths(paths, "dotted", "f = 0"),
                LayerOutput.from_paths(threshold_paths, "boundary", label),
            ]
        )
    arrow_marks = [] if paths else draw_offscreen_boundary_arrow(model.function, context.grid)
    layer_outputs = [LayerOutput([Lines(paths, "boundary")], arrow_marks)]
    if retained_model := context.timeline_frame.retained_model:
        retained_paths = compute_decision_boundary(retained_model, context.grid)
        layer_outputs.append(LayerOutput.from_paths(retained_paths, "reference boundary", "result so far"))
    return LayerOutput.from_parts(layer_outputs)


def _draw_multiclass_boundaries(context: LayerContext) -> LayerOutput:
    boundaries = Lines(context.regions.compute_boundaries(), "boundary")
    if hatching := context.regions.compute_tie_hatching():
        return LayerOutput([hatching, boundaries], legend_entries=[LegendEntry("tied vote", "hatch")])
    return LayerOutput([boundaries])


def _draw_margins(context: LayerContext) -> LayerOutput:
    if context.binary_model is None or context.binary_model.is_constant or not context.binary_model.has_margins:
        return LayerOutput()
    return LayerOutput.from_paths(context.level_curves[1] + context.level_curves[2], "margin", "margin")


def _draw_support_vectors(context: LayerContext) -> LayerOutput:
    if context.model is None:
        return LayerOutput()
    is_step = len(context.timeline_frame.focus_rows) > 0
    label = get_presentation(context.document).active_row_label if is_step else "support vector"
    support_rows, projected_points = context.rows[context.model.support], context.projected_points
    if _has_too_many_visible_markers(projected_points.build_highlight(support_rows, "ring"), context):
        return LayerOutput(footnotes=["Zoom in to see the support vectors."])
    return LayerOutput(projected_points.build_rings(support_rows, "ring"), legend_entries=[LegendEntry(label, "ring")])


def _draw_misclassified(context: LayerContext) -> LayerOutput:
    if context.model is None:
        return LayerOutput()
    rows = np.append(
        context.rows[context.model.is_misclassified], _find_misclassified_test_rows(context, context.model)
    )
    return draw_marked_rows(context, rows, "misclassified", "Too many points are misclassified to mark.")


def draw_marked_rows(context: LayerContext, rows: IntArray, label: str, overflow_note: str) -> LayerOutput:
    """Draw a cross on each of `rows`, with the legend entry `label`.

    If more than `_MAX_VISIBLE_MARKERS` crosses would be visible, return only the footnote `overflow_note`.
    """
    error_markers = context.projected_points.build_highlight(rows, "misclassified")
    if _has_too_many_visible_markers(error_markers, context):
        return LayerOutput(footnotes=[overflow_note])
    return (
        LayerOutput(foreground_marks=[error_markers], legend_entries=[LegendEntry(label, "misclassified")])
        if len(rows)
        else LayerOutput()
    )


def _has_too_many_visible_markers(markers: Markers, context: LayerContext) -> bool:
    points = markers.points
    return len(points) > _MAX_VISIBLE_MARKERS and bool(
        context.grid.window.contains_points(points).sum() > _MAX_VISIBLE_MARKERS
    )


def _find_misclassified_test_rows(context: LayerContext, model: Model) -> IntArray:
    """Return the visible test rows that `model` misclassifies, ignoring classes on which it was not trained."""
    split, rows = context.split, context.projected_points.test_rows
    if not len(rows):
        return rows
    expected_indices = np.arange(len(split.class_names))
    if (binary_model := model.as_binary) and len(split.classes) > 2:
        expected_indices[:] = -1
        expected_indices[split.codes[context.rows]] = binary_model.problem.y > 0
    rows = rows[expected_indices[split.codes[rows]] >= 0]
    misclassified_rows: IntArray = rows[
        model.predict_indices(model.compute_scores(split.X[rows], context.monitor))
        != expected_indices[split.codes[rows]]
    ]
    return misclassified_rows


def _draw_previous_boundary(context: LayerContext) -> LayerOutput:
    previous_model, grid = (
        context.timeline_frame.previous_model or context.previous_model,
        context.grid.with_lower_resolution(4 * context.grid.detail),
    )
    presentation = get_presentation(context.document)
    if previous_model is None or previous_model.task is not presentation.task:
        return LayerOutput()
    if previous_model.feature_count != len(presentation.task.get_input_features(context.split)):
        return LayerOutput()
    paths = grid.get_or_compute(
        previous_model, partial(presentation.compute_fit_paths, previous_model, grid, context.split)
    )
    # A legend entry that appears during a drag is distracting, so only steps have one.
    legend_entries = (
        [LegendEntry(f"previous {presentation.curve_name}", "previous boundary")]
        if context.timeline_frame.previous_model
        else []
    )
    return LayerOutput([Lines(paths, "previous boundary")], legend_entries=legend_entries)


REGIONS_LAYER = Layer(
    "regions", "Regions and confidence", "The predicted class, darker where f is further from 0.", _draw_regions
)
BOUNDARY_LAYER = Layer(
    "boundary", "Boundary", "The decision boundary: where the predicted class changes.", _draw_boundary
)
MARGINS_LAYER = Layer("margins", "Margins", "Where f is −1 and +1.", _draw_margins, has_drawable_margins)
SUPPORT_VECTORS_LAYER = Layer(
    "support",
    "Support vectors",
    "The points on or inside their margin. They alone determine the boundary.",
    _draw_support_vectors,
    lambda document: document.problem.learner.has_margins,
)
MISCLASSIFIED_LAYER = Layer(
    "mistakes", "Misclassified", "A cross on each training or test point that is misclassified.", _draw_misclassified
)
PREVIOUS_BOUNDARY_LAYER = Layer(
    "ghost", "Previous boundary", "The boundary before this drag or step.", _draw_previous_boundary, is_auxiliary=True
)
TEST_POINTS_LAYER = Layer(
    "test",
    "Test points",
    "Points that are scored, but not used for training. They are hollow.",
    is_applicable=lambda document: len(document.problem.split.test_rows) > 0,
)
PREDICTED_CLASS_LAYER = Layer(
    "predicted",
    "Points as predicted",
    "Each point gets the color and shape of its predicted class, instead of its true class.",
    lambda context: LayerOutput(
        footnotes=["Each point is drawn as its predicted class."] if context.is_showing_predictions else []
    ),
    lambda document: document.view.member is None,
)
LEGEND_LAYER = Layer("legend", "Legend", "What each color, shape and line means.")
