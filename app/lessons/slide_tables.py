"""The drawer's tables, truncated to fit on a slide."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from marginlab.app.document.evaluation import CrossValidationAnalysis
from marginlab.app.document.fitting import FitResult
from marginlab.app.document.learner_settings import format_learner_label
from marginlab.app.plotting.reports.points_sheet import PointsSheet
from marginlab.app.plotting.reports.results_table import build_results_table
from marginlab.app.plotting.reports.row_results import compute_row_results
from marginlab.app.plotting.reports.weights_table import build_weight_columns, has_weights
from marginlab.app.plotting.user_curves import build_user_curves
from marginlab.app.plotting.view_model import ViewModel
from marginlab.core.formatting import format_number, truncate_text

_MAX_ROWS = 20
_MAX_FEATURES = 4
_MAX_WEIGHT_COLUMNS = 3


@dataclass(frozen=True)
class SlideTable:
    name: str
    column_titles: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    total_row_count: int  # The row count before truncation.
    is_tail_aligned: bool = False  # Truncate from the top: the last row is the displayed step.


def build_points_table(view_model: ViewModel) -> SlideTable:
    """Return the table of points. It omits the prediction column, and the set column unless there are test rows."""
    split = view_model.document.problem.split
    curves = build_user_curves(view_model.document) if view_model.document.problem.equations else []
    sheet = PointsSheet(split, compute_row_results(view_model.model, split, curves, view_model.probability_model))
    columns = [*range(min(sheet.class_column, _MAX_FEATURES)), sheet.class_column]
    columns += [sheet.split_column_index] * bool(len(split.test_rows)) + [
        *range(sheet.split_column_index + 2, sheet.column_count)
    ]
    displayed_rows = sorted([*split.train_rows[:_MAX_ROWS].tolist(), *split.test_rows[:_MAX_ROWS].tolist()])[:_MAX_ROWS]

    def format_cell(row: int, column: int) -> str:
        text = sheet.format_cell(row, column)
        is_text = column in (sheet.class_column, sheet.split_column_index) or not text or "∞" in text
        return truncate_text(text, 14) if is_text else format_number(float(text.replace("−", "-")), 4)

    rows = tuple((str(row + 1), *(format_cell(row, column) for column in columns)) for row in displayed_rows)
    titles = ("", *(truncate_text(sheet.get_column_title(column), 14) for column in columns))
    return SlideTable("The points", titles, rows, len(split.train_rows) + len(split.test_rows))


def build_trace_table(view_model: ViewModel) -> SlideTable | None:
    """Return the trace up to the displayed step, so that later steps are not revealed, or None if there is no trace."""
    if (trace := view_model.trace) is None:
        return None
    end_row = trace.row_count if view_model.trace_row is None else min(view_model.trace_row + 1, trace.row_count)
    return SlideTable(
        "The trace",
        trace.titles,
        tuple(trace.format_rows(max(end_row - _MAX_ROWS, 0), end_row)),
        end_row,
        is_tail_aligned=True,
    )


def build_weights_table(view_model: ViewModel) -> SlideTable | None:
    """Return the table of the weights of `view_model.model`, or None if there is no model with weights.

    The rows are sorted by decreasing magnitude, with the intercept last.
    """
    model, document = view_model.model, view_model.document
    if model is None or not has_weights(model):
        return None
    feature_names = [document.data.features[index] for index in model.task.get_input_features(view_model.fit.split)]
    (name_title, term_names), *columns = build_weight_columns(model, feature_names)
    if model.as_binary:  # The last column is the magnitude, which is standardized if the fit is.
        magnitudes = columns.pop()[1]
    else:
        magnitudes = np.abs([member.augmented_weights for member in model.binary_models]).max(axis=0)
        magnitudes = np.roll(magnitudes, -1)
    row_indices = [*np.argsort(-magnitudes[:-1], kind="stable").tolist(), -1][:_MAX_ROWS]
    ellipsis_cells, columns = ("…",) * (len(columns) > _MAX_WEIGHT_COLUMNS), columns[:_MAX_WEIGHT_COLUMNS]
    rows = tuple(
        (
            truncate_text(term_names[row], 20),
            *(format_number(weights[row], 4) for _, weights in columns),
            *ellipsis_cells,
        )
        for row in row_indices
    )
    titles = (name_title, *(truncate_text(title.removesuffix(" weight"), 24) for title, _ in columns), *ellipsis_cells)
    return SlideTable("The weights", titles, rows, len(term_names))


def build_errors_table(view_model: ViewModel, fits: Sequence[FitResult]) -> SlideTable:
    pins = view_model.document.problem.pins
    names = [
        format_learner_label(fits[0].learner, compared_with=[pin.learner for pin in pins]),
        *(pin.name for pin in pins),
    ]
    table = build_results_table(fits, names, CrossValidationAnalysis.from_document(view_model.document))
    fit_rows = [(truncate_text(name), *cells) for name, *cells in table.rows[: len(fits)]]
    baseline_rows = [("Always guessing", *cells) for _, *cells in table.rows[len(fits) :]]
    titles = tuple(title.replace("Standard error", "±").removesuffix(" error") for title in table.column_titles[1:])
    return SlideTable("The results", ("Error of", *titles), (*fit_rows, *baseline_rows), len(table.rows))
