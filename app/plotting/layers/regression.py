"""The layers that show a regression: f, the ε-tube with its drag handle, and the slacks."""

from dataclasses import replace

import numpy as np

from marginlab.app.document.document import Document
from marginlab.app.plotting.layers.base import Layer, LayerContext, LayerOutput, ParameterHandle
from marginlab.app.plotting.layers.decision import PREVIOUS_BOUNDARY_LAYER, SUPPORT_VECTORS_LAYER
from marginlab.core.arrays import FloatArray
from marginlab.core.charts.marks import Area, Box, LegendEntry, Lines, Mark, Segments, TextMark
from marginlab.core.formatting import format_number
from marginlab.core.geometry.regression_planes import RegressionPlane, compute_offset_paths, compute_tube_polygons
from marginlab.core.learners.regression.base import RegressionModel

_MAX_SLACK_SEGMENTS = 1000
_MAX_SLACK_LABELS = 10
_HANDLE_BOX_SCALE = np.array([0.93, 0.88])  # Fractions of the window. The right edge is in the padding.
_TUBE_INTENSITY = 0.14


def _get_model_and_plane(context: LayerContext) -> tuple[RegressionModel, RegressionPlane]:
    """Return the regression model and the plane of `context`. `context.model` must not be None."""
    model, plane = context.model, context.grid.plane
    assert isinstance(model, RegressionModel)
    assert isinstance(plane, RegressionPlane)
    return model, plane


def _compute_center_curve(context: LayerContext) -> FloatArray:
    """Return the vertices of the ε-tube's center line. The result is cached in `context.grid`."""
    model, plane = _get_model_and_plane(context)
    return context.grid.get_or_compute(
        (model, "center curve", plane.is_oblique),
        lambda: plane.compute_center_curve(model.function, context.grid.window),
    )


def _draw_function(context: LayerContext) -> LayerOutput:
    if context.model is None:
        return LayerOutput()
    paths = compute_offset_paths(_compute_center_curve(context), 0.0, context.grid.window)
    if context.grid.plane.is_oblique:
        return LayerOutput.from_paths(paths, "line", "predicted = observed")
    legend_entries = [] if context.document.problem.pins else [LegendEntry("f", "boundary")]  # Pins name each fit.
    return LayerOutput([Lines(paths, "boundary")], legend_entries=legend_entries)


def _draw_tube(context: LayerContext) -> LayerOutput:
    if context.model is None:
        return LayerOutput()
    epsilon, window = _get_model_and_plane(context)[0].epsilon, context.grid.window
    curve = _compute_center_curve(context)
    edge_paths = [path for offset in (-epsilon, epsilon) for path in compute_offset_paths(curve, offset, window)]
    tube_areas = [Area(polygon, "band", _TUBE_INTENSITY) for polygon in compute_tube_polygons(curve, epsilon, window)]
    output = LayerOutput(
        [*tube_areas, Lines(edge_paths, "margin")],
        legend_entries=[LegendEntry(f"tube, ε = {format_number(epsilon)}", "margin")],
    )
    if handle := _find_tube_handle(curve, epsilon, Box.from_center(window.center, window.size * _HANDLE_BOX_SCALE)):
        output.parameter_handles.append(handle)
    return output


def _find_tube_handle(curve: FloatArray, epsilon: float, handle_box: Box) -> ParameterHandle | None:
    """Return the rightmost handle in `handle_box` on an edge of the tube ±`epsilon` about `curve`, or None."""
    for offset in (epsilon, -epsilon):
        if len(vertex_indices := handle_box.contains_points(curve + np.array([0.0, offset])).nonzero()[0]):
            x, center_height = curve[vertex_indices[-1]].tolist()
            return ParameterHandle("epsilon", (x, center_height + offset), center_height)
    return None


def _draw_slack_segments(context: LayerContext) -> LayerOutput:
    if context.model is None:
        return LayerOutput()
    model, plane = _get_model_and_plane(context)
    if not (plane.is_exact_for(model.function) and len(rows := context.rows[model.slack > 0])):
        return LayerOutput()
    positions = context.projected_points.positions[rows[:: 1 + len(rows) // _MAX_SLACK_SEGMENTS]]
    segments = plane.compute_slack_segments(model.function, positions, model.epsilon, context.grid.window)
    label = "slack ξ" if _has_tube(context.document) else "residual"
    return LayerOutput([Segments(segments, "slack")], legend_entries=[LegendEntry(label, "slack")])


def _draw_slack_labels(context: LayerContext) -> LayerOutput:
    if context.model is None:
        return LayerOutput()
    slack = _get_model_and_plane(context)[0].slack
    largest_indices = np.argsort(-slack, kind="stable")[: min(np.count_nonzero(slack), _MAX_SLACK_LABELS)]
    labels: list[Mark] = [
        TextMark(context.projected_points.positions[context.rows[index]], f"ξ = {format_number(slack[index])}", "below")
        for index in largest_indices
    ]
    is_truncated = np.count_nonzero(slack) > _MAX_SLACK_LABELS
    footnotes = [f"The {_MAX_SLACK_LABELS} largest slacks are labeled."] if is_truncated else []
    return LayerOutput(foreground_marks=labels, footnotes=footnotes)


def _has_tube(document: Document) -> bool:
    return "epsilon" in document.problem.learner.get_active_parameters()


FUNCTION_LAYER = Layer("boundary", "Regression function", "The prediction f at each input.", _draw_function)
TUBE_LAYER = Layer(
    "margins",
    "ε-tube",
    "The targets within ε of f, which have no loss. Drag the handle to set ε.",
    _draw_tube,
    _has_tube,
)
SLACK_SEGMENTS_LAYER = Layer(
    "mistakes", "Slack", "The vertical distance of each point from the tube, or from f.", _draw_slack_segments
)
SLACK_LABELS_LAYER = Layer("slack", "Slack values", "The slack ξ of each point.", _draw_slack_labels, _has_tube)
TUBE_SUPPORT_LAYER = replace(
    SUPPORT_VECTORS_LAYER, help="The points on or outside the tube. They alone determine f.", is_applicable=_has_tube
)
PREVIOUS_FUNCTION_LAYER = replace(
    PREVIOUS_BOUNDARY_LAYER, title="Previous function", help="f before this drag or step."
)
