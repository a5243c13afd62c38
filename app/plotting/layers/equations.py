"""The layer that draws the user's equations, shades their positive regions, and compares their margins."""

import re
from dataclasses import dataclass, replace

import numpy as np

from marginlab.app.document.document import Document
from marginlab.app.document.fitting import Analysis, FitResult
from marginlab.app.plotting.layers.base import Layer, LayerContext, LayerOutput, LineHandles
from marginlab.app.plotting.user_curves import UserCurve, build_user_curves
from marginlab.core.arrays import BoolArray, FloatArray
from marginlab.core.charts.marks import Area, Lines, Mark, Markers, TextMark
from marginlab.core.errors import Refusal
from marginlab.core.formatting import Card, format_count, format_number, format_vector, to_subscript, truncate_text
from marginlab.core.geometry.contours import (
    SamplingGrid,
    compute_line_segment,
    create_contour_generator,
    extract_contour_paths,
)
from marginlab.core.geometry.hyperplanes import compute_geometric_margin
from marginlab.core.geometry.implicit_curves import evaluate_on_grid, trace_positive_regions, trace_zero_paths
from marginlab.core.geometry.paths import interpolate_path
from marginlab.core.learners import MaximalMargin
from marginlab.core.models import Model
from marginlab.core.progress import Monitor

_LINE_STYLE_COUNT = 3
_MAX_QUERY_LINES = 8
_MAX_VERTEX_COUNT = 300_000  # Shared equally by all equations. It bounds the time to paint a frame.
_MAX_SHADED_CURVES = 2  # With more curves, the shaded regions are indistinguishable.


@dataclass(frozen=True)
class _MaximalMarginAnalysis:
    """An analysis that fits `MaximalMargin` on the feature `columns`. It returns None if the fit raises `Refusal`."""

    columns: tuple[int, ...]

    def __call__(self, fit: FitResult, monitor: Monitor) -> Model | None:
        split = fit.split
        try:
            return MaximalMargin().fit(
                split.X[:, self.columns][split.train_rows], split.codes[split.train_rows], monitor=monitor
            )
        except Refusal:
            return None


def _get_analyses(document: Document) -> list[Analysis[Model | None]]:
    if len(document.problem.split.classes) != 2:
        return []
    return [_MaximalMarginAnalysis(tuple(map(document.problem.selection.features.index, document.axes)))]


def _draw_equations(context: LayerContext) -> LayerOutput:
    document, window = context.document, context.grid.window
    curves, layer_outputs = build_user_curves(document), []
    maximal_margin_model = next(map(context.fit.get_analysis_result, _get_analyses(document)), None)
    for index, curve in enumerate(curves):
        name = "Your line" if curve.handles and len(curves) == 1 else f"Equation {index + 1}"
        output = (
            LayerOutput(warnings=[curve.error_message])
            if curve.error_message
            else _draw_curve(context, curve, index, len(curves))
        )
        card = Card(name, (curve.text, *output.warnings, *_describe_query_values(context, curve)))
        # The default line is always present, so its warning belongs only on its card.
        warnings = [] if curve.handles or not document.problem.equations else output.warnings
        layer_outputs.append(replace(output, cards=[card], warnings=[f"{name}: {warning}" for warning in warnings]))
    if curves and len(context.split.classes) == 2:
        layer_outputs.append(LayerOutput(cards=[_build_comparison_card(context, curves, maximal_margin_model)]))
    if maximal_margin_model and "boundary" in document.view.layers and not context.grid.plane.is_line:
        line_paths = compute_line_segment(
            float(maximal_margin_model.compute_scores(window.center[None])[0]),
            np.array(maximal_margin_model.figures()["w"]),
            window,
        )
        layer_outputs.append(LayerOutput.from_paths(line_paths, "reference boundary", "maximal margin"))
    output, is_fit_hidden = LayerOutput.from_parts(layer_outputs), not (context.fit.model or context.fit.refusal)
    if is_fit_hidden and len(curves) == 1 and curves[0].handles and len(context.split.classes) == 2:
        return output if curves[0].error_message else replace(output, cards=[_build_line_card(context, curves[0])])
    return output


def _build_line_card(context: LayerContext, line: UserCurve) -> Card:
    """Return the card of `line` without the comparison to the fit, because the fit is hidden during a question."""
    is_misclassified, margin = _evaluate_as_classifier(context, line)
    summary_text = f"M = {format_number(margin)}" if margin else format_count(int(is_misclassified.sum()), "error")
    return Card("Your line", (line.text, summary_text), "formula")


def _draw_curve(context: LayerContext, curve: UserCurve, index: int, curve_count: int) -> LayerOutput:
    is_only_curve = curve_count == 1
    grid, role = context.grid.with_lower_resolution(2), f"equation {index % _LINE_STYLE_COUNT + 1}"
    cache_key = (curve.text, curve.handles, *curve.variable_columns.items())
    grid_values = grid.get_or_compute(cache_key, lambda: evaluate_on_grid(curve.evaluate_points, grid))
    paths = grid.get_or_compute(
        (cache_key, "paths"), lambda: trace_zero_paths(curve.evaluate_points, grid_values, grid)
    )
    label = "your line" if curve.handles and is_only_curve else truncate_text(_typeset_equation(curve.text), 34)
    if sum(map(len, paths)) > _MAX_VERTEX_COUNT // curve_count:
        return LayerOutput(
            warnings=["The curve oscillates too fast to draw at this scale. Zoom in, or draw fewer equations."]
        )
    output = LayerOutput.from_paths(paths, role, label)
    if not paths:
        output.warnings.append(f"There is no curve in this view, because {_explain_missing_curve(grid_values)}.")
    if curve_count <= _MAX_SHADED_CURVES:
        areas: list[Mark] = grid.get_or_compute(
            (cache_key, "areas"),
            lambda: [Area(polygon, "positive") for polygon in trace_positive_regions(grid_values, grid)],
        )
        output = LayerOutput.from_parts([LayerOutput(areas, _draw_sign_labels(curve, paths, grid)), output])
    if curve.handles:
        output.foreground_marks.append(Markers(np.array(curve.handles), "handle"))
        output.handles.append(LineHandles(index, curve.handles))
    if is_only_curve and len(context.split.classes) == 2:
        is_misclassified, margin = _evaluate_as_classifier(context, curve)
        output.background_marks.append(
            context.projected_points.build_highlight(context.split.train_rows[is_misclassified], "focus")
        )
        if margin and (normal := curve.compute_normal(context.split.X.shape[1])) is not None:
            level = margin * float(np.linalg.norm(normal))
            margin_paths = [
                path
                for margin_level in (-level, level)
                for path in extract_contour_paths(create_contour_generator(grid_values), margin_level, grid)
            ]
            output.background_marks.append(Lines(margin_paths, "equation margin"))
    return output


def _typeset_equation(text: str) -> str:
    """Return `text` with subscripts, minus signs and spaces around the operators.

    >>> _typeset_equation("1+2x1-3x2=-0.5"), _typeset_equation("x1 <= 1e-3")
    ('1 + 2x₁ − 3x₂ = −0.5', 'x₁ <= 1e−3')
    """
    text = re.sub(r"(?<=[xX])\d+", lambda match: to_subscript(int(match[0])), text.replace("-", "−"))
    return re.sub(r"(?<=[\w)])(?<!\de) *([+−]|[<>]=?|=) *", r" \1 ", text)


def _explain_missing_curve(grid_values: FloatArray) -> str:
    defined_values = grid_values[~np.isnan(grid_values)]
    if not len(defined_values):
        return "the equation is undefined at every point"
    if not defined_values.any():
        return "the two sides are equal at every point"
    if defined_values.min() < 0 < defined_values.max():
        return "the difference of the two sides changes sign only where it is undefined"
    if len(defined_values) == grid_values.size and defined_values.min() == defined_values.max():
        return "the equation does not depend on the features on the axes"
    return "the two sides never cross"


def _draw_sign_labels(curve: UserCurve, paths: list[FloatArray], grid: SamplingGrid) -> list[Mark]:
    """Return the labels "> 0" and "< 0" for the sign of `curve` on either side of the longest of `paths`."""
    if not paths:
        return []
    path, window_size = max(paths, key=len), grid.window.size
    fractions = (0.14, 0.16) if path[0, 0] >= path[-1, 0] else (0.84, 0.86)  # Near the right end, clear of the legend.
    start_point, end_point = (interpolate_path(path, fraction, window_size) for fraction in fractions)
    if not (direction := (end_point - start_point) / window_size).any():
        return []
    offsets = np.outer([-0.035, 0.035], [-direction[1], direction[0]]) / np.hypot(*direction) * window_size
    positions = (start_point + end_point) / 2 + offsets
    curve_values = curve.evaluate_points(grid.plane.embed_positions(positions))
    return [
        TextMark(position, "> 0" if value > 0 else "< 0", "sign")
        for position, value in zip(positions, curve_values, strict=True)
        if abs(value) > 0
    ]


def _evaluate_as_classifier(context: LayerContext, curve: UserCurve) -> tuple[BoolArray, float | None]:
    """Return the mask of the training points that `curve` misclassifies, and the geometric margin of `curve`.

    The margin is None unless `curve` is a separating hyperplane.
    """
    split = context.split
    decision_values, y = curve.evaluate_points(split.X[split.train_rows]), 2.0 * split.codes[split.train_rows] - 1
    normal = curve.compute_normal(split.X.shape[1])
    margin = None if normal is None else compute_geometric_margin(normal, y * decision_values)
    return ((decision_values >= 0) != (y > 0)) | np.isnan(decision_values), margin


def _build_comparison_card(context: LayerContext, curves: list[UserCurve], maximal_margin_model: Model | None) -> Card:
    lines = ["\terrors\tmargin"]
    for equation_number, curve in enumerate(curves, 1):
        if not curve.error_message:
            is_misclassified, margin = _evaluate_as_classifier(context, curve)
            name = "Yours" if len(curves) == 1 else f"Equation {equation_number}"
            lines.append(f"{name}\t{is_misclassified.sum():,}\t{format_number(margin) if margin else 'none'}")
    if maximal_margin_model or _get_analyses(context.document)[0] in context.fit.analysis_results:
        lines.append(
            f"The best line\t0\t{format_number(maximal_margin_model.figures()['margin'])}"
            if maximal_margin_model
            else "The best line\t> 0\tnone"
        )
    return Card("Against the widest margin" if context.model else "So far", tuple(lines), "table")


def _describe_query_values(context: LayerContext, curve: UserCurve) -> list[str]:
    X = context.split.X[context.split.query_rows[:_MAX_QUERY_LINES]]
    sign_texts = {1.0: " > 0", -1.0: " < 0", 0.0: ": on the curve"}
    return [
        f"At {format_vector(x)} it is {format_number(value, 4)}{sign_texts[np.sign(value)]}"
        for x, value in zip(X, curve.evaluate_points(X), strict=True)
        if not np.isnan(value)
    ]


EQUATIONS_LAYER = Layer(
    "hand",
    "Your lines and curves",
    "Lines that you drag or type, with their training errors and margins next to the maximal margin.",
    _draw_equations,
    lambda document: document.view.member is None or len(document.problem.split.classes) <= 2,
    _get_analyses,
    is_auxiliary=True,
    needs_feature_axes=True,
)
