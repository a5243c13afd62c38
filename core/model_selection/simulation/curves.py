"""The training error and the true error as functions of the sample size or of a parameter."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from marginlab.core.arrays import FloatArray
from marginlab.core.charts.chart import Chart, ChartData, Series, build_line_chart
from marginlab.core.charts.marks import Area, Axis
from marginlab.core.errors import Refusal
from marginlab.core.formatting import format_count, format_list, format_number
from marginlab.core.model_selection.simulation.experiment import Experiment
from marginlab.core.model_selection.simulation.results import LearnerSummary, SimulationResult
from marginlab.core.model_selection.simulation.statistics import RunningMoments
from marginlab.core.parameters import NumericRange
from marginlab.core.progress import Monitor

# The stroke roles of the true error and the training error, for each learner in turn.
_STROKE_ROLES = (("series", "training error"), ("pin 1", "faint 3"), ("pin 2", "faint 4"), ("pin 3", "dotted"))
_BAND_INTENSITY = 0.14
_MIN_LOG_AXIS_RATIO = 10
_DEFAULT_VALUE_COUNT = 9
_NO_MOMENTS = RunningMoments(mean=float("nan"))


@dataclass(frozen=True, eq=False)
class ErrorCurve:
    """The errors of one or more learners at each of `xs`, which are sample sizes or values of a parameter.

    Attributes
    ----------
    result : SimulationResult
        The underlying statistics.
    xs : ndarray of shape (n_values,)
        The values on the horizontal axis, in increasing order.
    summaries : tuple of tuple of LearnerSummary
        For each learner, its summary at each of `xs`.
    labels : tuple of str
        The name of each learner.
    title, x_title, error_name : str
        The names of the chart, of its horizontal axis, and of the error on new points.
    """

    result: SimulationResult
    xs: FloatArray
    summaries: tuple[tuple[LearnerSummary, ...], ...]
    labels: tuple[str, ...]
    title: str
    x_title: str
    error_name: str = "true error"
    parameter_label: str = ""  # Empty if `xs` are sample sizes.

    @classmethod
    def from_sample_sizes(cls, result: SimulationResult, labels: Sequence[str] | None = None) -> "ErrorCurve":
        """Return the learning curve of each learner in `result`. `labels` has one name for each learner."""
        summaries = tuple(
            tuple(sorted(result.summaries[index :: result.learner_count], key=lambda summary: summary.sample_size))
            for index in range(result.learner_count)
        )
        sample_sizes = np.array([summary.sample_size for summary in summaries[0]], float)
        learner_labels = tuple(label for label, _ in result.get_labeled_summaries(labels)[: result.learner_count])
        return cls(result, sample_sizes, summaries, learner_labels, "Learning curve", "training points")

    def get_means(self, column: str, learner_index: int = 0) -> FloatArray:
        """Return the mean of `column` at each of `xs` for the learner at `learner_index`, or NaN if it has no fit."""
        return np.array([moments.mean for moments in self._get_moments(column, learner_index)])

    def _get_moments(self, column: str, learner_index: int) -> list[RunningMoments]:
        return [summary.moments.get(column, _NO_MOMENTS) for summary in self.summaries[learner_index]]

    def to_dict(self) -> dict[str, Any]:
        """Return the object that `marginlab simulate --json` prints for this curve.

        For a parameter, each entry has its `value`, and no win rate: that would compare it with the first value.
        """
        report = self.result.to_dict()
        if self.parameter_label:
            for entry, value in zip(report["results"], itertools.cycle(self.xs.tolist())):
                entry["value"] = value
                entry.pop("win_rate", None)
                entry["standard_errors"].pop("win_rate", None)
        return report

    def describe_failures(self) -> list[str]:
        """Return the messages about trials whose fit raised `Refusal` or stopped at the epoch limit."""
        if not self.parameter_label:
            return self.result.describe_failures(self.labels)
        prefixes = [f"{label}, " for label in self.labels] if self._is_comparison else [""]
        return self.result.describe_failures(
            [f"{prefix}{self.parameter_label} = {format_number(x)}" for prefix in prefixes for x in self.xs]
        )

    @property
    def _is_comparison(self) -> bool:
        return len(self.labels) > 1

    def build_chart(self) -> Chart:
        """Return a chart of the mean errors, in which a click selects a value of `xs`.

        With one learner, each band is ±1 standard deviation of the trials. With several learners such bands would
        overlap, so each band is ±2 standard errors of the mean.
        """
        is_log = bool(self.xs.min() > 0 and self.xs.max() > _MIN_LOG_AXIS_RATIO * self.xs.min())
        positions, all_series, bands = np.log10(self.xs) if is_log else self.xs, [], []
        columns = {self.x_title: self.xs}
        for (learner_index, label), roles in zip(enumerate(self.labels), itertools.cycle(_STROKE_ROLES)):
            column_names = {"true_error": self.error_name, "training_error": "training error"}
            for (column, name), role in zip(column_names.items(), roles, strict=True):
                series_label = f"{label}: {name}" if self._is_comparison else name
                means, standard_errors, deviations = np.array(
                    [
                        (moments.mean, moments.standard_error, moments.standard_deviation)
                        for moments in self._get_moments(column, learner_index)
                    ]
                ).T
                all_series.append(Series(means, series_label, role))
                bands += _build_bands(positions, means, 2 * standard_errors if self._is_comparison else deviations)
                columns |= {
                    series_label: means,
                    f"standard error of {series_label}": standard_errors,
                    f"standard deviation of {series_label}": deviations,
                }
        chart = build_line_chart(self.title, self.x_title, self.xs, all_series, steps=self.xs, is_log=is_log)
        max_band_y = max((1.08 * band.corners[:, 1].max() for band in bands), default=0.0)
        scene = replace(
            chart.scene,
            window=chart.scene.window._replace(top=max(max_band_y, chart.scene.window.top)),
            axes=chart.scene.axes and (chart.scene.axes[0], Axis("error rate")),
            background_marks=(*bands, *chart.scene.background_marks),
            footnote=self._format_footnote(),
        )
        return replace(chart, scene=scene, data=ChartData(tuple(columns), tuple(columns.values()), positions[:, None]))

    def _format_footnote(self) -> str:
        failure_counts = {
            "refused": sum(summary.refused_count for summary in self.result.summaries),
            "epoch-capped": sum(summary.capped_count for summary in self.result.summaries),
        }
        failure_texts = [f"{format_count(count, 'fit')} {name}" for name, count in failure_counts.items() if count]
        band_text = "2 standard errors" if self._is_comparison else "1 standard deviation"
        trial_text = format_count(self.result.completed_trial_count, "trial")
        return "; ".join([f"Mean ± {band_text}, {trial_text}", *failure_texts])


def _build_bands(positions: FloatArray, means: FloatArray, half_widths: FloatArray) -> list[Area]:
    """Return the area within `half_widths` of `means` at `positions`.

    Return an empty list if fewer than two of `half_widths` are defined.
    """
    is_defined = ~np.isnan(half_widths)
    upper_edge, lower_edge = (
        np.column_stack([positions, (means + sign * half_widths).clip(0, 1)])[is_defined] for sign in (1, -1)
    )
    return [Area(np.vstack([upper_edge, lower_edge[::-1]]), "band", _BAND_INTENSITY)] if is_defined.sum() > 1 else []


def run_curve_experiment(
    experiment: Experiment,
    create_curve: Callable[[SimulationResult], ErrorCurve],
    monitor: Monitor | None,
    on_update: Callable[[ErrorCurve], None] | None,
) -> ErrorCurve:
    """Run `experiment`, and return `create_curve` of its result. `on_update` receives each partial curve."""
    report_update = None if on_update is None else lambda result: on_update(create_curve(result))
    return create_curve(experiment.run_trials(monitor, report_update))


def simulate_parameter_curve(
    experiment: Experiment,
    name: str,
    values: Sequence[float] | None = None,
    monitor: Monitor | None = None,
    on_update: Callable[[ErrorCurve], None] | None = None,
) -> ErrorCurve:
    """Measure the errors of the learners as the parameter `name` varies. Every value uses the same samples.

    Parameters
    ----------
    experiment : Simulation
        The source, the learners, the number of trials and the seed. Only its first sample size is used.
    name : str
        A parameter of the first learner, such as "cost" or "gamma". A learner without it has a constant curve.
    values : sequence of float, optional
        The values of `name`. The default is derived from its `sweep_range`, or else its `grid` or `slider_range`.
    monitor : Monitor, optional
        Reports progress to another thread. If that thread cancels the run, the finished trials are returned.
    on_update : callable, optional
        Receives the partial curve about ten times a second.

    Returns
    -------
    ErrorCurve
        The errors at each of `values`.

    Raises
    ------
    Refusal
        If `name` is not an active numeric parameter of the first learner, or a value is outside its domain.
    """
    learner = experiment.learners[0]
    specs = {
        spec_name: (spec, spec.domain)
        for spec_name, spec in learner.get_active_parameters().items()
        if isinstance(spec.domain, NumericRange) and spec_name != "seed"
    }
    if name not in specs:
        raise Refusal(f"name must be a numeric setting of this learner ({format_list(specs)}), not {name!r}.")
    spec, domain = specs[name]
    if values is None:
        value_range = spec.sweep_range or spec.slider_range or domain
        values = spec.grid if spec.grid and not spec.sweep_range else value_range.sample_values(_DEFAULT_VALUE_COUNT)
    xs = sorted(set(map(spec.validate_value, values)))

    def create_curve(result: SimulationResult) -> ErrorCurve:
        return ErrorCurve(
            result,
            np.array(xs, float),
            tuple(result.summaries[start : start + len(xs)] for start in range(0, len(result.summaries), len(xs))),
            tuple(compared_learner.title for compared_learner in experiment.learners),
            "Validation curve",
            spec.label,
            parameter_label=spec.label,
        )

    variants = tuple(
        base_learner.with_settings(**{name: x}) if name in base_learner.get_active_parameters() else base_learner
        for base_learner in experiment.learners
        for x in xs
    )
    sweep = replace(experiment, learners=variants, sample_sizes=experiment.sample_sizes[:1])
    return run_curve_experiment(sweep, create_curve, monitor, on_update)
