"""A timeline whose steps are the values of one parameter, instead of a solver's iterations."""

import itertools
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from marginlab.app.document.fitting import FitResult, compute_metrics, compute_test_figures, fit_split
from marginlab.app.document.learner_settings import get_effective_value
from marginlab.core.charts.chart import Chart, Series, build_line_chart
from marginlab.core.formatting import Explanation, format_number, to_subscript
from marginlab.core.learners import Learner
from marginlab.core.learners.timeline import Timeline, TimelineFrame
from marginlab.core.model_selection.parameter_grids import scale_range_to_targets
from marginlab.core.models import FigureDict, Model
from marginlab.core.progress import Monitor

SWEEP_STEP_COUNT = 50
_MAX_ALPHA_SERIES = 60
_WEIGHT_ROLES = ("line", "training error", "test error", "faint line")  # With more weights, the lines are unlabeled.
_MAX_WEIGHT_SERIES = 60
_WEIGHT_CHART_TITLES = {"member_norms": "‖w‖ of each binary classifier", "weights": "Each weight"}
_CHART_TITLES = {
    "loss": "Loss after the last epoch",
    "weight_norm": "Length of the weights, ‖w‖",
    "margin": "Geometric margin M",
    "support_vectors": "Support vectors",
    "training_errors": "Misclassified",
    "outlier_count": "Outliers",
    "training_rmse": "Training RMSE",
    "test_rmse": "{held_out_name} RMSE",
    "test_accuracy": "{held_out_name} accuracy",
    "updates": "Updates",
}


def get_sweep_titles(learner: Learner) -> dict[str, str]:
    return {
        name: f"Sweep {spec.short_label}" for name, spec in learner.get_active_parameters().items() if spec.sweep_range
    }


@dataclass(frozen=True, eq=False, kw_only=True)
class SweepFrame(TimelineFrame):
    fit: FitResult  # The fit at this step's value of the parameter.


class SweepTimeline(Timeline):
    """A sweep of the parameter `name` that stores only each fit's statistics.

    A displayed step is refitted with the previously displayed model as a warm start, which is fast and exact.
    """

    def __init__(self, fit: FitResult, name: str, monitor: Monitor, held_out_name: str = "test") -> None:
        """Fit `fit.learner` at each value of the parameter `name`.

        `held_out_name` is the name of the held-out rows in the chart titles.
        """
        self._held_out_name = held_out_name
        self._split, self._learner, self._parameter_name = fit.split, fit.learner, name
        self._spec = fit.learner.get_active_parameters()[name]
        assert self._spec.sweep_range
        sweep_range = scale_range_to_targets(self._spec.sweep_range, fit.learner, name, fit.split)
        self._is_log, self.values = sweep_range.is_log, sweep_range.sample_values(SWEEP_STEP_COUNT)
        self.last_step = len(self.values) - 1
        self._tracked_indices = np.unique(
            np.linspace(0, len(self._split.train_rows) - 1, _MAX_ALPHA_SERIES).round().astype(np.int64)
        )
        model, summaries = fit.model, []
        for step in range(len(self.values)):
            monitor.report_progress(f"Sweeping {self._spec.short_label}", step / len(self.values))
            model = self._fit_step(step, model, monitor.create_child()).model
            summaries.append(self._summarize_model(model, monitor))
        self._alpha_fractions = np.array(
            [summary.get("alpha_fractions", np.full(len(self._tracked_indices), np.nan)) for summary in summaries]
        )
        self._weight_series = {
            title: _build_weight_series(summaries, key) for key, title in _WEIGHT_CHART_TITLES.items()
        }
        # Margins under different kernels are not comparable, so the margin comes first only for a path parameter.
        titles = _CHART_TITLES if self._spec.is_path_parameter else dict(reversed(_CHART_TITLES.items()))
        self._statistics = {
            key: np.array([summary.get(key, np.nan) for summary in summaries], float)
            for key in titles
            if any(key in summary for summary in summaries)
        }

    def compute_frame(self, step: int, monitor: Monitor, warm_start_model: Model | None = None) -> TimelineFrame:
        fit, value = self._fit_step(step, warm_start_model, monitor), self.values[step]
        step_label = f"{self._spec.short_label} {format_number(value)}"
        explanation = fit.model.build_explanation() if fit.model else Explanation(sentence=str(fit.refusal))
        description_text = (
            "; ".join(f"{stat.label}: {stat.value}" for stat in explanation.stats) or explanation.sentence
        )
        explanation = replace(
            explanation,
            headline=f"{self._spec.label} = {format_number(value)}.",
            sentence=description_text[0].upper() + description_text[1:],
        )
        return SweepFrame(fit.model, explanation, step_label, charts=self._build_charts(value), fit=fit)

    def build_final_frame(self, frame: TimelineFrame) -> TimelineFrame:
        return replace(
            frame, charts=self._build_charts(get_effective_value(self._learner, self._parameter_name, frame.model))
        )

    def _fit_step(self, step: int, warm_start_model: Model | None, monitor: Monitor) -> FitResult:
        learner = self._learner.with_settings(**{self._parameter_name: self.values[step]})
        return fit_split(self._split, learner, warm_start_model, monitor)

    def _summarize_model(self, model: Model | None, monitor: Monitor) -> FigureDict:
        if model is None:
            return {}
        test_metrics = compute_metrics(model, self._split, self._split.test_rows, monitor)
        figures = model.figures() | ({"test_accuracy": test_metrics.accuracy} if test_metrics else {})
        figures |= compute_test_figures(model, self._split, monitor)
        summary = {key: figures[key] for key in _CHART_TITLES if key in figures}
        # A hinge-loss SVM reports the margin instead of ‖w‖, and its cost sweep starts with the margin chart.
        is_weight_norm_reported = "weight_norm" in model.binary_models[0].figures()
        if self._parameter_name == "regularization" or (self._parameter_name == "cost" and is_weight_norm_reported):
            summary |= _summarize_weights(model)
        if self._parameter_name != "cost" or not model.as_binary:
            return summary
        if self._learner.loss_name == "hinge" and "alpha" in (
            row_values := model.get_row_values()
        ):  # α ≤ C holds only for the hinge loss.
            row_costs = figures["equivalent_cost"] * model.as_binary.problem.row_weights
            summary["alpha_fractions"] = (row_values["alpha"].values / row_costs)[self._tracked_indices]
        return summary

    def _build_charts(self, cursor_value: float | None) -> tuple[Chart, ...]:
        label, xs, steps = self._spec.short_label, np.array(self.values), np.arange(self.last_step + 1)
        build_chart = partial(
            build_line_chart, x_title=label, xs=xs, steps=steps, cursor=cursor_value, is_log=self._is_log
        )
        charts = []
        for key, statistic_values in self._statistics.items():
            # The margin and the loss are unbounded at one end, which would compress the rest of their charts.
            y_max = {"margin": 10 * float(np.nanmedian(statistic_values)), "loss": 1.0}.get(key, np.inf)
            title = _CHART_TITLES[key].format(held_out_name=self._held_out_name.capitalize())
            charts.append(build_chart(title, series=[Series(statistic_values)], y_max=y_max))
        if not np.isnan(self._alpha_fractions).all():
            split, rows = self._split, self._split.train_rows[self._tracked_indices]
            series = [
                Series(fractions, f"row {row + 1}", "thin line", style=split.styles[split.codes[row]])
                for row, fractions in zip(rows, self._alpha_fractions.T, strict=True)
            ]
            subject_text = "Each point's" if len(rows) == len(split.train_rows) else f"{len(rows)} points'"
            charts.insert(2, build_chart(f"{subject_text} α, as a share of the cost", series=series))
        for title, weight_series in self._weight_series.items():
            if weight_series:
                y_min = min(0.0, *(float(np.nanmin(series.values)) for series in weight_series))
                charts.insert(0, build_chart(title, series=weight_series, y_min=y_min))
        return tuple(charts)


def _summarize_weights(model: Model) -> FigureDict:
    """Return the labeled weights of each linear binary classifier of `model` and, if multiclass, each one's ‖w‖."""
    binary_models = model.binary_models
    member_titles = [""] if model.as_binary else model.get_member_titles()
    labeled_weights = (
        (f"w{to_subscript(index)} {title}".strip(), weight)
        for title, binary_model in zip(member_titles, binary_models, strict=True)
        if binary_model.is_linear
        for index, weight in enumerate(binary_model.w.tolist(), 1)
    )
    member_norms = {
        title: norm
        for title, binary_model in zip(member_titles[:_MAX_WEIGHT_SERIES], binary_models, strict=False)
        if not model.as_binary and (norm := binary_model.figures().get("weight_norm")) is not None
    }
    return {"weights": dict(itertools.islice(labeled_weights, _MAX_WEIGHT_SERIES)), "member_norms": member_norms}


def _build_weight_series(summaries: list[FigureDict], key: str) -> list[Series]:
    """Return one series per label under `key` in `summaries`, with NaN at each step whose fit raised `Refusal`."""
    weights_by_step = [summary.get(key, {}) for summary in summaries]
    symbols = max(weights_by_step, key=len)
    series = [
        Series(np.array([weights.get(symbol, np.nan) for weights in weights_by_step]), symbol) for symbol in symbols
    ]
    if len(series) > len(_WEIGHT_ROLES):
        return [weight_series._replace(role="thin line", has_legend_entry=False) for weight_series in series]
    return [weight_series._replace(role=role) for weight_series, role in zip(series, _WEIGHT_ROLES, strict=False)]
