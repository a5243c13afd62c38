"""The layers that draw the weight vector, and a weight update as a vector sum."""

import numpy as np

from marginlab.app.document.document import Document
from marginlab.app.plotting.layers.base import Layer, LayerContext, LayerOutput, is_binary_view
from marginlab.app.plotting.layers.indicators import draw_weight_vector
from marginlab.core.arrays import FloatArray
from marginlab.core.charts.marks import Arrow, Box, Mark, TextMark
from marginlab.core.formatting import format_number

_MIN_ARROW_FRACTION = 0.1  # A fraction of the window size. Shorter arrows are scaled up.
_FOOTNOTE_HEIGHT_FRACTION = 0.1  # The fraction of the window height that is reserved for the scale footnote.


def _draw_weights(context: LayerContext) -> LayerOutput:
    function, boundary_paths = context.model and context.model.linear_function, context.level_curves[0]
    is_drawn_by_update = context.timeline_frame.update and "update" in context.document.view.layers
    if function and boundary_paths and not is_drawn_by_update:
        return LayerOutput(foreground_marks=draw_weight_vector(function, boundary_paths[0], context.grid))
    return LayerOutput()


def _draw_update(context: LayerContext) -> LayerOutput:
    """Draw the old w, the step and the new w. A perceptron's step ηyx is drawn only for unstandardized features."""
    timeline_frame, plane, window = context.timeline_frame, context.grid.plane, context.grid.window
    model, previous_model = context.binary_model, timeline_frame.previous_model
    if not (
        timeline_frame.update and model and model.linear_function and previous_model and previous_model.linear_function
    ):
        return LayerOutput()
    old_w, new_w = map(plane.compute_gradient, (previous_model.linear_function, model.linear_function))
    shrunk_model, is_standardized = timeline_frame.update.shrunk_model, model.problem.is_standardized
    shrunk_function = shrunk_model.linear_function if shrunk_model else None
    shrunk_w = plane.compute_gradient(shrunk_function) if shrunk_function else old_w
    if plane.is_line or (is_standardized and not shrunk_model) or not (old_w.any() or new_w.any()):
        return LayerOutput()

    tail = np.zeros(2) if window.with_scale(0.9).contains_points(np.zeros((1, 2)))[0] else window.center
    scale = _choose_arrow_scale(np.array([old_w, shrunk_w, new_w]), tail, window)
    old_tip, new_tip, row = tail + scale * old_w, tail + scale * new_w, timeline_frame.update.row
    style_index = None if row is None else context.split.styles[context.split.codes[context.split.train_rows[row]]]
    centroid = (tail + old_tip + new_tip) / 3
    shrunk_tip = tail + scale * shrunk_w
    if (old_w == shrunk_w).all() and (old_w == new_w).all():  # The point is at the origin, so only the bias changes.
        arrows = [(tail, new_tip, "arrow", None, "w")]
    elif not old_w.any():  # The step equals the new w.
        arrows = [(tail, new_tip, "arrow", style_index, f"new w = {timeline_frame.update.symbol}")]
    else:
        arrows = [
            (tail, old_tip, "faint arrow", None, "old w"),
            (shrunk_tip, new_tip, "arrow", style_index, timeline_frame.update.symbol),
            (tail, new_tip, "arrow", None, "new w"),
        ]
    marks: list[Mark] = []
    label_sides = iter((1, -1, 1))
    for arrow_tail, arrow_tip, role, arrow_style, label in arrows:
        if (arrow_tail != arrow_tip).any():
            position = _compute_label_position(arrow_tail, arrow_tip, centroid, window, next(label_sides))
            marks += [Arrow(arrow_tail, arrow_tip, role, arrow_style), TextMark(position, label, "label", arrow_style)]
    if (old_tip != shrunk_tip).any():
        marks += _draw_shrinkage(old_tip, shrunk_tip, window)
    footnotes = [] if scale == 1 else [f"The arrows are drawn at {format_number(scale)} times their length."]
    footnotes += ["The arrows are in the original units."] if is_standardized else []
    return LayerOutput(foreground_marks=marks, footnotes=footnotes)


def _draw_shrinkage(old_tip: FloatArray, shrunk_tip: FloatArray, window: Box) -> list[Mark]:
    """Draw the shrinkage −ηλw as an arrow from `old_tip` to `shrunk_tip`, with its label beyond `old_tip`."""
    direction = (old_tip - shrunk_tip) / window.size
    position = old_tip + direction / np.hypot(*direction) * window.size * [0.05, 0.04]
    return [Arrow(old_tip, shrunk_tip, "arrow"), TextMark(position, "−ηλw", "label")]


def _choose_arrow_scale(vectors: FloatArray, tail: FloatArray, window: Box) -> float:
    """Return the largest round scale factor at which `vectors`, drawn from `tail`, are inside `window`.

    Return 1 if the unscaled `vectors` are inside `window` and span at least `_MIN_ARROW_FRACTION` of its size.
    """
    inner_box = window.with_scale(0.96)

    def compute_max_scale(bottom: float) -> float:
        available_extent = np.where(vectors > 0, [inner_box.right, inner_box.top], [inner_box.left, bottom]) - tail
        return float(np.min(np.abs(available_extent[vectors != 0] / vectors[vectors != 0])))

    if compute_max_scale(inner_box.bottom) >= 1 and np.abs(vectors / window.size).max() >= _MIN_ARROW_FRACTION:
        return 1.0
    max_scale = compute_max_scale(
        min(inner_box.bottom + _FOOTNOTE_HEIGHT_FRACTION * window.size[1], (inner_box.bottom + tail[1]) / 2)
    )
    power_of_ten = 10.0 ** np.floor(np.log10(max_scale))
    return float(
        max(factor * power_of_ten for factor in (1, 2, 2.5, 5) if factor * power_of_ten <= max_scale * (1 + 1e-9))
    )


def _compute_label_position(
    start: FloatArray, end: FloatArray, centroid: FloatArray, window: Box, side: int
) -> FloatArray:
    """Return a label position beside the midpoint of `start` and `end`, on the side opposite the triangle's `centroid`.

    If the triangle is degenerate, `side` (±1) selects the side.
    """
    midpoint, direction = (start + end) / 2, (end - start) / window.size
    normal = np.array([-direction[1], direction[0]]) / np.hypot(*direction)
    outward_offset = float(normal @ ((midpoint - centroid) / window.size))
    return np.asarray(
        midpoint
        + normal * (np.sign(outward_offset) if abs(outward_offset) > 1e-9 else side) * window.size * [0.06, 0.04],
        float,
    )


def _is_weights_layer_available(document: Document) -> bool:
    return document.problem.learner.has_primal_updates and is_binary_view(document)


WEIGHT_VECTOR_LAYER = Layer(
    "weights",
    "Weight vector",
    "w is orthogonal to the boundary, and points to the +1 side.",
    _draw_weights,
    _is_weights_layer_available,
)
WEIGHT_UPDATE_LAYER = Layer(
    "update",
    "Each update as arrows",
    "While stepping: the old w, plus the step, gives the new w.",
    _draw_update,
    _is_weights_layer_available,
    is_auxiliary=True,
    needs_feature_axes=True,
)
