"""The results table: one row for the current fit, one for each pin, and one for the majority-class baseline."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from marginlab.app.document.evaluation import (
    CrossValidationAnalysis,
    compute_baseline_cv_error,
    compute_baseline_error,
    get_cached_metrics,
)
from marginlab.app.document.fitting import FitResult
from marginlab.core.errors import Refusal
from marginlab.core.formatting import format_count, format_rate, join_sentences
from marginlab.core.model_selection.grid_search import Tuning
from marginlab.core.model_selection.validation_set import SELECTION_BIAS_NOTE, VALIDATION_SET

PENDING_TEXT = "…"


class ResultsTable(NamedTuple):
    column_titles: tuple[str, ...]
    rows: list[tuple[str, ...]]
    footnote: str


def build_results_table(
    fits: Sequence[FitResult], names: Sequence[str], analysis: CrossValidationAnalysis
) -> ResultsTable:
    """Return the table of the results cached in `fits`. It has a test error column only if there are test rows."""
    split, cv_results = fits[0].split, [fit.get_analysis_result(analysis) for fit in fits]
    task = fits[0].learner.task
    tunings = [result for result in cv_results if isinstance(result, Tuning)]
    tuning = next((result for result in tunings if result.learner.task is task), None)
    rows, has_validation_set = [], analysis.folds == VALIDATION_SET
    for name, fit, result in zip(names, fits, cv_results, strict=True):
        if fit.learner.task is not task:  # The losses of different tasks are not comparable.
            continue
        train_error, test_error = map(task.format_loss, get_cached_metrics(fit).losses)
        rows.append((name if fit.model else f"{name} (no fit)", train_error, *_format_cv_cells(result), test_error))
    if len(split.train_rows) and (task.has_target or task.has_labels(split)):
        train_error, test_error = (
            task.format_loss(compute_baseline_error(split, subset_rows, task))
            for subset_rows in (split.train_rows, split.test_rows)
        )
        if has_validation_set:
            baseline_cv_error = compute_baseline_error(split, split.test_rows, task)
        else:
            baseline_cv_error = compute_baseline_cv_error(split, tuning.folds, task) if tuning else math.nan
        rows.append(
            (
                task.describe_baseline(split),
                train_error,
                PENDING_TEXT if not tuning and None in cv_results else task.format_loss(baseline_cv_error),
                format_rate(math.nan),
                test_error,
            )
        )

    group_count = tuning.grouping.group_count if tuning else 0
    is_exhaustive = isinstance(analysis.folds, str) or analysis.folds >= (group_count or len(split.train_rows))
    exhaustive_title = "Leave-one-group-out" if group_count else "Leave-one-out"
    method_title = exhaustive_title if is_exhaustive else f"{analysis.folds}-fold CV"
    method_title = "Validation" if has_validation_set else method_title
    titles = (
        "Fit",
        f"Training {task.loss_title}",
        f"{method_title} {task.loss_title}",
        "Standard error",
        f"Test {task.loss_title}",
    )
    column_count = len(titles) - (has_validation_set or not len(split.test_rows))
    held_out_text = format_count(len(split.test_rows), "validation point" if has_validation_set else "test point")
    size_note = f"{format_count(len(split.train_rows), 'training point')}, {held_out_text}."
    refusal_messages = [str(result) for result in cv_results if isinstance(result, Refusal)]
    method_note = tuning and (SELECTION_BIAS_NOTE if has_validation_set else tuning.note)
    footnote = join_sentences(size_note, *refusal_messages[:1], method_note or "")
    return ResultsTable(titles[:column_count], [row[:column_count] for row in rows], footnote)


def _format_cv_cells(result: Tuning | Refusal | None) -> tuple[str, str]:
    """Return the formatted cross-validation error and standard error of `result`, or placeholders if it has none."""
    if isinstance(result, Tuning):
        format_loss = result.learner.task.format_loss
        return format_loss(float(result.losses)), format_loss(float(result.loss_standard_errors))
    return (PENDING_TEXT, PENDING_TEXT) if result is None else (format_rate(math.nan), format_rate(math.nan))
