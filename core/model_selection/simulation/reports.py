"""A simulation's result as a table and as a histogram."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from marginlab.core.charts.chart import Chart, ChartData, get_box_corners
from marginlab.core.charts.marks import Area, Axis, Box, LegendEntry, Lines, Mark, Scene
from marginlab.core.errors import Refusal
from marginlab.core.formatting import format_count, format_list, format_number
from marginlab.core.model_selection.simulation.curves import ErrorCurve
from marginlab.core.model_selection.simulation.results import COLUMN_TITLES, LearnerSummary, SimulationResult
from marginlab.core.model_selection.simulation.statistics import RunningMoments

_MAX_HISTOGRAM_BINS = 30
_COVERED_FRACTION = 0.99  # The histogram covers this fraction of the trials. The footnote counts the remainder.
_COUNT_COLUMNS = ("updates", "support_vectors")
_BAR_INTENSITY, _BAR_GAP_FRACTION = 0.55, 0.06


def format_mean(moments: RunningMoments | None) -> str:
    """Format `moments` as "mean ± standard error", to two significant digits of the error, or "" if it is empty.

    >>> format_mean(RunningMoments(100, 0.013527, 0.0099))
    '0.0135 ± 0.0010'
    """
    if moments is None or not moments.count:
        return ""
    if not moments.standard_error > 1e-12:
        return format_number(moments.mean, 4)
    decimal_count = max(0, 1 - math.floor(math.log10(float(f"{moments.standard_error:.2g}"))))
    return f"{moments.mean:,.{decimal_count}f} ± {moments.standard_error:,.{decimal_count}f}"


def build_summary_table(
    result: SimulationResult, labels: Sequence[str] | None = None
) -> tuple[tuple[str, ...], list[tuple[str, ...]]]:
    """Return the column titles and a row of text for each of `result.summaries`. Empty columns are omitted.

    `labels` has one name for each learner.
    """
    summaries = result.summaries
    columns = {
        "Learner": [label for label, _ in result.get_labeled_summaries(labels)],
        "Points": [f"{summary.sample_size:,}" for summary in summaries],
        **{
            title: [format_mean(summary.moments.get(column)) for summary in summaries]
            for column, title in COLUMN_TITLES.items()
        },
        "Win rate": [format_mean(summary.win_moments) for summary in summaries],
        "Refused": [f"{summary.refused_count:,}" if summary.refused_count else "" for summary in summaries],
        "Epoch-capped": [f"{summary.capped_count:,}" if summary.capped_count else "" for summary in summaries],
    }
    columns = {title: cells for title, cells in columns.items() if any(cells)}
    return tuple(columns), list(zip(*columns.values(), strict=True))


def build_histogram_chart(summary: LearnerSummary, column: str = "true_error", title: str = "") -> Chart:
    """Return the histogram of `column` over the trials of `summary`. `title` replaces the default title.

    A click selects the number of the trial, among `summary.trial_rows`, whose value is nearest. Raise `Refusal` unless
    `column` is a key of `summary.means`.
    """
    if column not in summary.histograms:
        raise Refusal(
            f"No trial has a value for column={column!r}. "
            + (f"The columns are {format_list(summary.histograms)}." if summary.histograms else summary.refusal_message)
        )
    edges, counts, overflow_count = summary.histograms[column].compute_bins(_MAX_HISTOGRAM_BINS, _COVERED_FRACTION)
    centers, half_width = (edges[:-1] + edges[1:]) / 2, (edges[1] - edges[0]) * (1 - _BAR_GAP_FRACTION) / 2
    moments, column_title = summary.moments[column], COLUMN_TITLES[column]
    x_padding = 0.04 * (edges[-1] - edges[0]) if len(counts) > 2 else edges[1] - edges[0]
    window = Box(edges[0] - x_padding, max(edges[-1], moments.mean) + x_padding, 0.0, 1.15 * counts.max())
    marks: list[Mark] = [
        Area(get_box_corners(Box(center - half_width, center + half_width, 0.0, count)), "band", _BAR_INTENSITY)
        for center, count in zip(centers.tolist(), counts.tolist(), strict=True)
        if count
    ]
    marks.append(Lines([np.array([[moments.mean, 0.0], [moments.mean, window.top]])], "margin"))
    overflow_text = f"{format_count(overflow_count, 'trial')} above {format_number(edges[-1], 3)} not shown"
    scene = Scene(
        window,
        (Axis(column_title.lower(), min_tick_step=float(column in _COUNT_COLUMNS)), Axis("trials", min_tick_step=1.0)),
        tuple(marks),
        legend=(LegendEntry(f"mean {format_mean(moments)}", "margin"),),
        title=title or f"{column_title} in {format_count(moments.count, 'trial')}",
        footnote=overflow_text if overflow_count else "",
    )
    trial_values = summary.trial_rows[:, list(COLUMN_TITLES).index(column)]
    fitted_indices = np.flatnonzero(~np.isnan(trial_values))
    chart_data = ChartData((column_title.lower(), "trials"), (centers, counts), centers[:, None])
    return Chart(scene, chart_data, trial_values[fitted_indices, None], (fitted_indices + 1).tolist())


def build_overview_charts(result: SimulationResult, labels: Sequence[str]) -> list[Chart]:
    """Return the learning curve of `result` or, for one sample size, each learner's histogram of the true error.

    The histograms share their horizontal range. `labels` has one name for each learner.
    """
    if len(result.summaries) > result.learner_count:
        return [ErrorCurve.from_sample_sizes(result, labels).build_chart()]
    labeled_summaries = result.get_labeled_summaries(labels)
    fitted_summaries = [(label, summary) for label, summary in labeled_summaries if summary.fitted_count]
    charts = [
        build_histogram_chart(summary, "true_error", f"{label}: {format_count(summary.sample_size, 'point')}")
        for label, summary in fitted_summaries or labeled_summaries
    ]
    left, right = min(chart.scene.window.left for chart in charts), max(chart.scene.window.right for chart in charts)
    return [
        replace(chart, scene=replace(chart.scene, window=chart.scene.window._replace(left=left, right=right)))
        for chart in charts
    ]
