"""Assembling the main scene from the points, the layers' output, the legend and the footnote."""

from dataclasses import replace

import numpy as np

from marginlab.app.plotting.layers.base import LayerContext, LayerOutput
from marginlab.app.plotting.marker_sizes import describe_marker_sizes
from marginlab.app.plotting.presentations import get_presentation
from marginlab.app.plotting.threshold import describe_threshold
from marginlab.core.charts.labels import isolate_bidi_text
from marginlab.core.charts.marks import Arrow, Axis, LegendEntry, Lines, Mark, Markers, Scene, Segments, TextMark
from marginlab.core.datasets.outliers import is_outlier
from marginlab.core.errors import NotSeparable
from marginlab.core.formatting import (
    format_count,
    format_feature_name,
    format_list,
    format_number,
    join_sentences,
    truncate_text,
)

_DENSE_POINT_COUNT = 2000  # Above this point count, lines are drawn over the points, which would occlude them.
_MAX_PREDICTION_LABELS = 30
_MAX_EDGE_MARKERS = 20


def build_main_scene(context: LayerContext, output: LayerOutput) -> Scene:
    """Return the scene that combines the layers' `output` with the points, axes, legend and footnote."""
    context = _apply_predicted_classes(context)
    window, plane, presentation = context.grid.window, context.grid.plane, get_presentation(context.document)
    baseline_marks = [Segments(np.array([[[window.left, 0.0], [window.right, 0.0]]]), "grid")] if plane.is_line else []
    # The focus markers come first, because they would hide the misclassification crosses.
    combined_output = LayerOutput.from_parts(
        [
            _draw_focus_rows(context),
            output,
            _draw_offscreen_outliers(context),
            LayerOutput(background_marks=[*baseline_marks], foreground_marks=_draw_query_predictions(context)),
        ]
    )
    legend_entries = (
        *presentation.build_class_legend_entries(context.document, context.model),
        *combined_output.legend_entries,
        *context.projected_points.build_legend_entries(),
    )
    foreground_lines = (
        [mark for mark in combined_output.background_marks if isinstance(mark, Lines)]
        if len(context.projected_points.rows) > _DENSE_POINT_COUNT
        else []
    )
    return Scene(
        window,
        _build_axes(context, output),
        tuple(mark for mark in combined_output.background_marks if not (foreground_lines and isinstance(mark, Lines))),
        context.projected_points.build_marks(context.rows),
        (*foreground_lines, *combined_output.foreground_marks),
        legend_entries if "legend" in context.document.view.layers else (),
        footnote=join_sentences(
            plane.footnote,
            threshold_note := describe_threshold(context.model),
            "Pinned fits use f = 0." if threshold_note and context.document.problem.pins else "",
            presentation.describe_degenerate_data(context.projected_points) if context.model else "",
            describe_marker_sizes(context.document.data.weights),
            *combined_output.footnotes,
            *combined_output.warnings[:1],
        ),
        warnings=tuple(combined_output.warnings),
        message=_get_plot_message(context),
    )


def _apply_predicted_classes(context: LayerContext) -> LayerContext:
    """Return `context` with each point assigned its predicted class, if the "predicted" layer is enabled."""
    model, split = context.model, context.split
    if model is None or not context.is_showing_predictions:
        return context
    codes, rows = split.codes.copy(), np.append(split.train_rows, context.projected_points.test_rows)
    codes[rows] = model.predict_indices(model.compute_scores(split.X[rows], context.monitor))
    return replace(context, projected_points=replace(context.projected_points, predicted_codes=codes))


def _build_axes(context: LayerContext, output: LayerOutput) -> tuple[Axis, Axis]:
    x_axis, y_axis = context.grid.plane.plot_axes
    return replace(x_axis, min_tick_step=output.grid_spacing[0]), replace(y_axis, min_tick_step=output.grid_spacing[1])


def _get_plot_message(context: LayerContext) -> str:
    """Return the refusal or constant-model message to overlay on the plot of `context`, or "" if neither applies."""
    model, refusal = context.model, context.fit.refusal
    if model is None and refusal:
        # Without training rows, the explanation gives the reason, and an overlay would hide the content.
        has_content = context.document.problem.equations or len(context.projected_points.rows)
        return "" if has_content and not len(context.split.train_rows) else str(refusal)
    has_no_boundary = model is not None and model.is_constant and model is context.fit.model
    constant_model_message = get_presentation(context.document).constant_model_message
    return constant_model_message if has_no_boundary and "boundary" in context.document.view.layers else ""


def _draw_focus_rows(context: LayerContext) -> LayerOutput:
    """Highlight `context.timeline_frame.focus_rows`, or the rows of a `NotSeparable` refusal if there is no model."""
    rows, legend_entries = context.timeline_frame.focus_rows, []
    if context.model is None and isinstance(context.fit.refusal, NotSeparable):
        rows, legend_entries = context.fit.refusal.rows, [LegendEntry("not separable", "focus")]
    if not len(rows):
        return LayerOutput()
    data_rows, projected_points = context.split.train_rows[rows], context.projected_points
    focus_markers = Markers(
        projected_points.positions[data_rows],
        "focus",
        size=1.0 if len(data_rows) < 50 else projected_points.marker_scale,
    )
    return LayerOutput(
        foreground_marks=[focus_markers, *projected_points.build_class_markers(data_rows)],
        legend_entries=legend_entries,
    )


def _draw_offscreen_outliers(context: LayerContext) -> LayerOutput:
    """Draw each outlier outside the window at the window's edge, with an arrow toward its position."""
    projected_points, window, split = context.projected_points, context.grid.window, context.split
    if window.contains_points(projected_points.positions).all():  # Detecting outliers requires a sort.
        return LayerOutput()
    rows = projected_points.outlier_rows[
        ~window.contains_points(projected_points.positions[projected_points.outlier_rows])
    ]
    if not len(rows):
        return LayerOutput()
    marks, marked_rows = list[Mark](), rows[:_MAX_EDGE_MARKERS]
    offsets = (projected_points.positions[marked_rows] - window.center) / window.size
    for row, offset, edge_offset in zip(marked_rows, offsets, offsets.clip(-0.45, 0.45), strict=True):
        direction = (offset - edge_offset) / np.abs(offset - edge_offset).max()
        position, tail, tip = (
            window.center + (edge_offset + distance * direction) * window.size for distance in (0, 0.012, 0.047)
        )
        code = projected_points.codes[row]
        role = "query" if code < 0 else "test" if row in projected_points.test_rows else "point"
        marks += [
            Arrow(tail, tip),
            Markers(position[None], role, split.styles[code] if code >= 0 else None, projected_points.marker_scale),
        ]
    if len(rows) > 1:
        row_numbers = format_list([f"{row + 1:,}" for row in rows], 3)
        return LayerOutput(
            foreground_marks=marks,
            footnotes=[f"{format_count(len(rows), 'point')} lie far off the plot: rows {row_numbers}."],
        )
    return LayerOutput(
        foreground_marks=marks,
        footnotes=[f"Row {rows[0] + 1:,} lies far off the plot{_describe_outlier_value(context, rows[0])}."],
    )


def _describe_outlier_value(context: LayerContext, row: int) -> str:
    """Return a clause that names the first outlying feature value of `row`, or "" if it has none."""
    X, rows = context.split.X, context.projected_points.rows
    columns = is_outlier(X[rows])[np.searchsorted(rows, row)].nonzero()[0]
    if not len(columns):
        return ""
    name = context.document.data.features[context.document.problem.selection.features[columns[0]]]
    feature_name = isolate_bidi_text(truncate_text(format_feature_name(name), 16))
    return f", at {feature_name} = {format_number(X[row, columns[0]], 6)}"


def _draw_query_predictions(context: LayerContext) -> list[Mark]:
    """Draw each unlabeled point in the color of its predicted class.

    Text labels are added if there are at most `_MAX_PREDICTION_LABELS` such points.
    """
    model, split = context.model, context.split
    if model is None or not len(split.query_rows):
        return []
    presentation, positions = get_presentation(context.document), context.projected_points.positions[split.query_rows]
    scores = model.compute_scores(model.task.get_inputs(split)[split.query_rows])
    style_indices = presentation.get_prediction_styles(model, split, scores)
    marks: list[Mark] = [
        Markers(positions[style_indices == style_index], "query", style_index)
        for style_index in np.unique(style_indices).tolist()
    ]
    if len(positions) <= _MAX_PREDICTION_LABELS:
        labels = presentation.format_predictions(model, split, scores)
        marks += [TextMark(position, label, "below") for position, label in zip(positions, labels, strict=True)]
    return marks
