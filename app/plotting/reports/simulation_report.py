"""The tables, the chart and the messages of a simulation, as the Simulate page and slides display them."""

import math
from dataclasses import replace
from typing import NamedTuple

from marginlab.app.document.document import Document
from marginlab.app.document.learner_settings import format_learner_label
from marginlab.app.document.simulation import SimulationOutput, get_simulated_learners, get_simulated_pins
from marginlab.core.charts.chart import Chart
from marginlab.core.formatting import format_number, truncate_text
from marginlab.core.model_selection.simulation import (
    COLUMN_TITLES,
    ErrorCurve,
    LearnerSummary,
    SimulationResult,
    build_histogram_chart,
    build_summary_table,
    seed_learner,
)

_MAX_LEGEND_LABEL_LENGTH = 24


class TextTable(NamedTuple):
    """A table of formatted cells. Each of `rows` has one cell for each of `column_titles`."""

    column_titles: tuple[str, ...]
    rows: list[tuple[str, ...]]

    def transpose_cells(self) -> "TextTable":
        column_titles, *rows = zip(self.column_titles, *self.rows, strict=True)
        return TextTable(column_titles, rows)

    def without_column(self, title: str) -> "TextTable":
        columns = [column for column in zip(self.column_titles, *self.rows, strict=True) if column[0] != title]
        return TextTable(columns[0], columns[1:]).transpose_cells()


def format_learner_labels(document: Document) -> list[str]:
    """Return a short label for the current learner and each pin of `document`. A renamed pin's label is its name."""
    learners = [seed_learner(learner, 0, 0) for learner in get_simulated_learners(document)]
    labels = [format_learner_label(learner, compared_with=learners) for learner in learners]
    for index, pin in enumerate(get_simulated_pins(document), 1):
        if pin.name.partition(",")[0] != labels[index].partition(",")[0]:
            labels[index] = pin.name
    return labels


def build_means_table(document: Document, output: SimulationOutput) -> TextTable:
    """Return a table of the means and standard errors in `output`.

    It has a row for each point of `output.curve`, or a column for each learner if `output.curve` is None.
    """
    labels = format_learner_labels(document)
    if output.curve:
        return build_curve_table(output.curve, labels)
    return TextTable(*build_summary_table(output.result, labels)).without_column("Points").transpose_cells()


def build_curve_table(curve: ErrorCurve, labels: list[str]) -> TextTable:
    """Return a row for each learner and point of `curve`. `labels` has one name for each learner."""
    if curve.parameter_label:
        return _build_parameter_table(curve, labels)
    table = TextTable(*build_summary_table(curve.result, labels))
    true_error_title = COLUMN_TITLES["true_error"]
    titles = tuple(
        curve.error_name.capitalize() if title == true_error_title else title for title in table.column_titles
    )
    table = TextTable(titles, table.rows)
    return table if len(labels) > 1 else table.without_column("Learner")


def _build_parameter_table(curve: ErrorCurve, labels: list[str]) -> TextTable:
    """Return a row for each learner and parameter value of `curve`. `labels` has one name for each learner."""
    titles, rows = build_summary_table(curve.result, [label for label in labels for _ in curve.xs])
    value_texts = [format_number(x) for x in curve.xs] * len(labels)
    table = TextTable(
        (titles[0], curve.parameter_label, *titles[1:]),
        [(row[0], value_text, *row[1:]) for row, value_text in zip(rows, value_texts, strict=True)],
    )
    table = table.without_column("Points").without_column("Win rate")
    return table if len(labels) > 1 else table.without_column("Learner")


def get_selected_summary(document: Document, result: SimulationResult) -> LearnerSummary:
    """Return the summary of the learner that `document` selects for the histogram, or else of the current learner."""
    learner_index = document.view.simulation.learner_index
    return result.get_summary(0, learner_index if learner_index < result.learner_count else 0)


def build_trials_table(summary: LearnerSummary) -> TextTable:
    """Return a row for each of `summary.trial_rows`. The first cell is the trial number."""
    column_indices = [index for index, column in enumerate(COLUMN_TITLES) if column in summary.moments] or [0]
    rows = [
        (str(trial_number), *("refused" if math.isnan(value) else format_number(value) for value in trial_values))
        for trial_number, trial_values in enumerate(summary.trial_rows[:, column_indices].tolist(), 1)
    ]
    return TextTable(("Trial", *(list(COLUMN_TITLES.values())[index] for index in column_indices)), rows)


def get_histogram_column(document: Document, summary: LearnerSummary) -> str:
    """Return the column that `document` selects if `summary` has values for it, and otherwise the true error."""
    return document.view.simulation.chart if document.view.simulation.chart in summary.moments else "true_error"


def build_simulation_chart(document: Document, output: SimulationOutput) -> Chart | None:
    """Return the curve or the histogram of `output`, or None if no trial has a fit."""
    if output.curve:
        has_fits = any(summary.fitted_count for summary in output.result.summaries)
        return replace(_label_curve(document, output.curve).build_chart(), targets=()) if has_fits else None
    summary = get_selected_summary(document, output.result)
    if not summary.fitted_count:
        return None
    chart = build_histogram_chart(summary, get_histogram_column(document, summary))
    if output.result.learner_count == 1:
        return chart
    label = format_learner_labels(document)[output.result.summaries.index(summary)]
    return replace(chart, scene=replace(chart.scene, title=f"{truncate_text(label)}, {summary.fitted_count:,} trials"))


def describe_failures(document: Document, output: SimulationOutput) -> list[str]:
    """Return messages about the trials of `output` that raised `Refusal` or reached the epoch limit."""
    if output.curve:
        return _label_curve(document, output.curve).describe_failures()
    return output.result.describe_failures(format_learner_labels(document))


def _label_curve(document: Document, curve: ErrorCurve) -> ErrorCurve:
    labels = format_learner_labels(document)
    return replace(curve, labels=tuple(truncate_text(label, _MAX_LEGEND_LABEL_LENGTH) for label in labels))
