"""Substitute a caption's {name} placeholders. Any figure of a model and any parameter of its learner can be named."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from marginlab.app.document.evaluation import evaluate_fit, get_cached_metrics
from marginlab.app.document.fitting import (
    Analysis,
    FitResult,
    fit_bootstrap_resamples,
    tune_default_grid,
    tune_two_parameters,
)
from marginlab.app.document.ground_truth import ErrorRates, evaluate_on_ground_truth
from marginlab.app.document.learner_settings import get_effective_value
from marginlab.app.lessons.markup import ESCAPE_PATTERN, FORMULA_PATTERN, escape_markup
from marginlab.core.formatting import format_number, format_vector
from marginlab.core.model_selection.simulation import COLUMN_TITLES
from marginlab.core.models import FigureDict
from marginlab.core.progress import Monitor

MISSING_VALUE_TEXT = "–"

_PLACEHOLDER_PATTERN = r"\{(?:pin(?P<pin>[123])_)?(?P<name>[a-z_0-9]+)\}"
# A count may be followed by its noun, which is then pluralized to match.
_CAPTION_TOKEN = re.compile(
    rf"{ESCAPE_PATTERN}|{FORMULA_PATTERN}|{_PLACEHOLDER_PATTERN}"
    r"(?:(?P<noun>(?: (?:training|test|support|ringed))? "
    r"(?:update|mistake|error|point|vector|epoch|row|trial|member))s\b)?"
)
# Braces directly after a command, ^, _ or another argument are LaTeX groups, as in \hat{w} and \frac{1}{b}.
_FORMULA_TOKEN = re.compile(rf"(?:\\[A-Za-z]+|[\^_\]}}])(?:\{{\w+\}})+|\\[^A-Za-z]|{_PLACEHOLDER_PATTERN}")
_WEIGHT_RTOL = 1e-13
_TWO_DECIMAL_NAMES = ("test_accuracy", "roc_area", "best_accuracy")


def _compute_extra_figures(fit: FitResult, monitor: Monitor) -> FigureDict:
    return fit.require_model().compute_extra_figures(monitor)


# The placeholders whose values come from the document's simulation, and not from one fit.
SIMULATION_PLACEHOLDERS = (
    *(f"mean_{column}" for column in COLUMN_TITLES),
    *("win_rate", "trials", "refused_trials", "capped_trials"),
)
# Maps each documented placeholder to its required analysis. An inapplicable placeholder is `MISSING_VALUE_TEXT`.
PLACEHOLDER_ANALYSES: dict[str, Analysis[Any] | None] = {
    **dict.fromkeys(("rows", "errors", "members", "w", "b", "support_vectors", "margin", "total_slack", "loss")),
    **dict.fromkeys(("cost", "gamma", "degree", "eta", "updates", "last_updates", "epochs", "threshold", "angle")),
    **dict.fromkeys(("radius", "origin_margin", "update_bound"), _compute_extra_figures),
    **dict.fromkeys(("nu", "epsilon", "outlier_count", "training_rmse", "training_r2")),
    **dict.fromkeys(("test_accuracy", "test_errors", "roc_area", "test_rmse", "test_r2"), evaluate_fit),
    **dict.fromkeys(("best_cost", "best_accuracy"), tune_default_grid),
    **dict.fromkeys(("test_precision", "test_recall"), evaluate_fit),
    **dict.fromkeys(("grid_cost", "grid_gamma"), tune_two_parameters),
    "angle_spread": fit_bootstrap_resamples,
    **dict.fromkeys(ErrorRates._fields, evaluate_on_ground_truth),
    **dict.fromkeys(SIMULATION_PLACEHOLDERS),
}


def find_placeholders(caption: str) -> list[tuple[int, str]]:
    """Return (fit index, name) for each placeholder in `caption`. Index 0 is the displayed fit; 1 to 3 are pins."""
    tokens = [*_CAPTION_TOKEN.finditer(caption)]
    tokens += [formula_token for token in tokens for formula_token in _FORMULA_TOKEN.finditer(token["latex"] or "")]
    return [(int(token["pin"] or 0), token["name"]) for token in tokens if token["name"]]


def get_caption_analyses(caption: str) -> list[tuple[int, Analysis[Any]]]:
    """Return (fit index, analysis) for each analysis that the placeholders in `caption` require."""
    return [
        (fit_index, analysis)
        for fit_index, name in find_placeholders(caption)
        if (analysis := PLACEHOLDER_ANALYSES.get(name))
    ]


def substitute_placeholders(
    caption: str, fits: Sequence[FitResult], simulation_values: Sequence[FigureDict] = ()
) -> str:
    """Return the markup `caption` with its placeholders substituted. An unknown name is left unchanged.

    `fits` are the displayed fit and then the pins, which the prefixes pin1_, pin2_ and pin3_ select.
    `simulation_values` has the values of `SIMULATION_PLACEHOLDERS` for each of `fits`, or is empty.
    """
    values_per_fit = [collect_placeholder_values(fit) for fit in fits] if find_placeholders(caption) else []
    for fit_values, extra_values in zip(values_per_fit, simulation_values, strict=False):
        fit_values |= extra_values

    def substitute_token(token: re.Match[str]) -> str:
        is_in_formula = token.re is _FORMULA_TOKEN
        if not is_in_formula and token["latex"]:
            return f"${_FORMULA_TOKEN.sub(substitute_token, token['latex'])}$"
        fit_index, name = int(token["pin"] or 0), token["name"]
        value = values_per_fit[fit_index].get(name) if fit_index < len(values_per_fit) else None
        if value is None and name not in PLACEHOLDER_ANALYSES:
            return token[0]
        if is_in_formula:
            return _format_as_latex(format_placeholder_value(name, value))
        noun = "" if token["noun"] is None else token["noun"] + ("" if value == 1 else "s")
        return escape_markup(format_placeholder_value(name, value)) + noun

    return _CAPTION_TOKEN.sub(substitute_token, caption)


def _format_as_latex(text: str) -> str:
    r"""Return the formatted value `text` as a LaTeX group.

    >>> print(_format_as_latex("(−2.5e−7, 1,000)"), _format_as_latex("50% $"))
    {({-}2.5{\times}10^{-7}, 1{,}000)} \mathrm{50\%\ \$}
    """
    if re.fullmatch(r"[\d−e.,()…∞ ]+", text):
        exponent_latex = re.sub(r"e(-?\d+)", r"{\\times}10^{\1}", text.replace("−", "-"))
        # The braces prevent the spacing of a binary minus and of a separating comma.
        return "{" + re.sub(r"(?<=\()-|,(?=\d)", r"{\g<0>}", exponent_latex) + "}"
    sanitized_text = text.translate(str.maketrans("\\^~{}", "∖ˆ˜❴❵"))
    return r"\mathrm{" + re.sub(r"[$%&#_ ]", r"\\\g<0>", sanitized_text) + "}"


def compute_placeholder_value(fit: FitResult, name: str, monitor: Monitor) -> Any:
    """Return the value of the placeholder `name` for `fit`, running the analysis that it requires."""
    fit.require_model()
    analysis = PLACEHOLDER_ANALYSES.get(name)
    return collect_placeholder_values(fit.with_analysis(analysis, monitor) if analysis else fit).get(name)


def format_placeholder_value(name: str, value: Any) -> str:
    match value:
        case None:
            return MISSING_VALUE_TEXT
        case float():
            return f"{value:.2f}" if name in _TWO_DECIMAL_NAMES else format_number(value)
        case list() | tuple() if all(isinstance(entry, int | float) for entry in value):
            return format_number(value[0]) if len(value) == 1 else format_vector(value, 3)
        case int():
            return f"{value:,}".replace("-", "−")
    return str(value)


def collect_placeholder_values(fit: FitResult) -> FigureDict:
    if (model := fit.model) is None:
        return {}
    figures = {
        name: get_effective_value(fit.learner, name, model) for name in fit.learner.get_active_parameters()
    } | model.figures()
    figures |= {"rows": len(model.rows), "errors": model.training_errors if model.task.has_classes else None}
    figures |= fit.get_analysis_result(_compute_extra_figures) or {}
    figures |= {f"test_{name}": figure for name, figure in get_cached_metrics(fit).test_figures.items()}
    figures.setdefault("cost", figures.get("equivalent_cost"))
    if updates_per_epoch := figures.get("updates_per_epoch"):
        figures["last_updates"] = updates_per_epoch[-1]
    if model.task.has_classes and len(figures.get("w", ())) == fit.split.X.shape[1]:
        figures["b"], *figures["w"] = _snap_weights_to_zero([figures["b"], *figures["w"]], fit)
    if model.task.has_classes and any(w := figures.get("w", ())):
        figures |= {"threshold": -figures["b"] / w[0]} if len(w) == 1 else _compute_angle_figures(w, fit)
    if metrics := get_cached_metrics(fit).test:
        roc_curve = metrics.compute_roc(1)
        figures |= {"test_accuracy": metrics.accuracy, "roc_area": roc_curve.area if roc_curve else None}
        figures["test_errors"] = int((metrics.true_indices != metrics.predicted_indices).sum())
        if len(metrics.classes) == 2:
            rates = {"test_precision": metrics.precisions[1], "test_recall": metrics.recalls[1]}
            figures |= {name: float(rate) for name, rate in rates.items() if not np.isnan(rate)}
    if grid_search := fit.get_analysis_result(tune_two_parameters):
        figures |= {f"grid_{name}": value for name, value in grid_search.get_cell_params(grid_search.best_cell).items()}
    if error_rates := fit.get_analysis_result(evaluate_on_ground_truth):
        figures |= error_rates._asdict()
    if tuning := fit.get_analysis_result(tune_default_grid):
        figures |= {f"best_{name}": value for name, value in tuning.get_cell_params(tuning.best_cell).items()}
        figures["best_accuracy"] = None if model.task.has_target else float(np.nanmax(tuning.scores))
    return figures


def _snap_weights_to_zero(weights: list[float], fit: FitResult) -> list[float]:
    """Return `weights` with 0 for each weight whose term in f is below `_WEIGHT_RTOL` times the largest term."""
    term_magnitudes = np.abs(weights) * np.append(1, fit.split.feature_magnitudes)
    return [
        0.0 if 0 < term_magnitude < _WEIGHT_RTOL * term_magnitudes.max() else weight
        for weight, term_magnitude in zip(weights, term_magnitudes, strict=True)
    ]


def _compute_angle_figures(w: Sequence[float], fit: FitResult) -> FigureDict:
    """Return the angle of the normal `w`, and its standard deviation over the bootstrap fits of `fit`, in degrees."""

    def compute_weight_angle_degrees(weights: Sequence[float]) -> float:
        return math.degrees(math.atan2(weights[1], weights[0]))

    angle_offsets = [
        (compute_weight_angle_degrees(model.figures()["w"]) - compute_weight_angle_degrees(w) + 180) % 360
        for model in fit.get_analysis_result(fit_bootstrap_resamples) or ()
    ]
    return {
        "angle": compute_weight_angle_degrees(w),
        "angle_spread": round(float(np.std(angle_offsets, ddof=1))) if len(angle_offsets) > 1 else None,
    }
