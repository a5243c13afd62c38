"""Grid search by stratified k-fold or leave-one-out cross-validation, or on a validation set."""

import contextlib
import itertools
import math
import os
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from marginlab.core.arrays import BoolArray, FloatArray, IntArray, LabelArray
from marginlab.core.datasets.group_splits import assign_group_folds
from marginlab.core.datasets.grouping import Grouping, encode_groups, find_grouping
from marginlab.core.datasets.random_streams import assign_stratified_folds
from marginlab.core.errors import Refusal
from marginlab.core.formatting import format_count, format_list, join_sentences, truncate_text
from marginlab.core.learners.base import Learner, require_two_classes
from marginlab.core.model_selection.fold_notes import describe_fold_count, describe_group_folds, describe_row_folds
from marginlab.core.model_selection.fold_scores import TrainingSet, compute_fold_accuracies
from marginlab.core.model_selection.leave_one_out import compute_leave_one_out_scores
from marginlab.core.model_selection.parameter_grids import get_default_grid
from marginlab.core.model_selection.refit_scores import compute_refit_scores
from marginlab.core.model_selection.tuning_result import Tuning as Tuning
from marginlab.core.model_selection.validation_set import VALIDATION_SET, ValidationSet
from marginlab.core.parameters import SEED_RANGE, NumericRange, get_parameter_specs
from marginlab.core.progress import Monitor
from marginlab.core.tasks import TargetArray
from marginlab.core.validation import check_size, get_column_names, validate_points
from marginlab.core.weighting import (
    UNWEIGHTED_SCORES_NOTE,
    drop_zero_weight_classes,
    select_weights,
    validate_sample_weights,
)

FOLD_COUNT_RANGE = NumericRange(2, 100, is_integer=True)
LEAVE_ONE_OUT = "all"  # The value of `folds` that selects leave-one-out.
MAX_GRID_CELLS = 10_000
_MAX_SCORE_COUNT = 20_000_000  # 160 MB
_MAX_THREADS = 2  # Each thread may hold a kernel cache.
_MAX_FOLDS_PER_JOB = 100  # A job holds a mask of all rows for each of its folds.


def tune(
    learner: Learner,
    X: ArrayLike,
    labels: ArrayLike,
    grid: Mapping[str, Iterable[Any]] | None = None,
    folds: int | str = 10,
    seed: int = 0,
    monitor: Monitor | None = None,
    on_progress: Callable[[Tuning], None] | None = None,
    *,
    groups: ArrayLike | None = None,
    group_duplicates: bool = True,
    validation_data: tuple[ArrayLike, ArrayLike] | None = None,
    sample_weight: ArrayLike | None = None,
) -> Tuning:
    """Cross-validate every combination of parameter values in `grid`, on the same folds.

    Parameters
    ----------
    learner : Learner
        The learner, which supplies the parameters that are not in `grid`.
    X : array-like of shape (n_rows, n_features)
        The training points.
    labels : array-like of shape (n_rows,)
        The class of each row. For a regressor, the target. For `OneClassSVM`, 1 for an inlier and -1 for an outlier.
    grid : mapping of str to iterable, optional
        The values to try for each parameter. The default is the grid that `marginlab tune` uses.
    folds : int, "all" or "validation", default=10
        The number of stratified folds. With "all", each group or ungrouped row is a fold, in row order.
        With "validation", each combination is fitted to all of `X` and scored on `validation_data`.
    seed : int, default=0
        The seed of the assignment of rows to folds.
    monitor : Monitor, optional
        Reports progress to another thread, which can also cancel the search.
    on_progress : callable, optional
        Called with a partial `Tuning` whenever more scores are available.
    groups : array-like of shape (n_rows,), optional
        A group id for each row. Rows with equal ids share a fold.
    Whether identical rows share a fold, if there are more duplicates than expected by chance.
        Whether identical rows share a fold, if there are more of them than chance explains.
    validation_data : tuple of (X, labels), optional
        The held-out rows for ``folds="validation"``. The best score on them is not an unbiased test score.
    sample_weight : array-like of shape (n_rows,), optional
        The weight of each row in the fits. The scores count each row once. Rows of weight 0 are dropped first.

    Returns
    -------
    Tuning
        The scores and the best learner.

    Raises
    ------
    Refusal
        If an argument is invalid, or no combination can be fitted in every fold.
    Canceled
        If `monitor` is canceled.
    """
    points = validate_points(X)
    check_size(*points.shape)
    task = learner.task
    classes, codes = task.encode_targets(labels, len(points))
    group_ids = None if groups is None else encode_groups(groups, len(points))
    if (sample_weights := validate_sample_weights(sample_weight, len(points))) is not None:
        if task.has_classes:
            classes, codes = drop_zero_weight_classes(classes, codes, sample_weights)
        rows = sample_weights.nonzero()[0]
        points, codes, sample_weights = points[rows], codes[rows], select_weights(sample_weights, rows)
        group_ids = None if group_ids is None else group_ids[rows]
    compared_columns = np.column_stack([points, codes]) if task.has_target else points  # Duplicates share a target.
    grouping = find_grouping(compared_columns, task.get_strata(codes), group_ids, group_duplicates=group_duplicates)
    if (validation_data is not None) != (folds == VALIDATION_SET):
        raise Refusal(f'Give folds="{VALIDATION_SET}" and validation_data=(X, labels) together.')
    validation = None
    if validation_data is not None:
        if not isinstance(validation_data, tuple | list) or len(validation_data) != 2:
            raise Refusal("validation_data must be a pair (X, labels).")
        validation_points = validate_points(validation_data[0], points.shape[1], get_column_names(X))
        validation = (
            ValidationSet.from_labels(validation_points, validation_data[1], classes)
            if task.has_classes
            else ValidationSet(validation_points, task.encode_targets(validation_data[1], len(validation_points))[1])
        )
    return tune_encoded(
        learner, points, codes, classes, grouping, grid, folds, seed, monitor, on_progress, validation, sample_weights
    )


def tune_encoded(
    learner: Learner,
    points: FloatArray,
    codes: TargetArray,
    classes: LabelArray,
    grouping: Grouping,
    grid: Mapping[str, Iterable[Any]] | None = None,
    folds: int | str = 10,
    seed: int = 0,
    monitor: Monitor | None = None,
    on_progress: Callable[[Tuning], None] | None = None,
    validation: ValidationSet | None = None,
    sample_weights: FloatArray | None = None,
) -> Tuning:
    """Run `tune` on validated `points`, with `codes` as indices into `classes`. The class order is preserved."""
    monitor = monitor or Monitor()
    if learner.task.has_classes:
        require_two_classes(classes)
    if len(points) < 2:
        raise Refusal(f"Tuning needs at least 2 training rows, not {len(points)}.")
    learner.task.check_scorable(validation.codes if validation else codes)
    grid_values = _validate_grid(learner, get_default_grid(learner, points, codes) if grid is None else grid)
    if validation:
        scores, fold_indices = np.full((*map(len, grid_values.values()), 1), np.nan), np.full(len(points), -1)
        note = validation.describe_rows(learner.task)
        tuning = Tuning(learner, grid_values, fold_indices, scores, note, validation_codes=validation.codes)
    else:
        strata = learner.task.get_strata(codes)
        tuning = _create_pending_tuning(learner, grid_values, strata, classes, grouping, folds, seed)

    training_set = TrainingSet(points, codes, classes, sample_weights)
    if not learner.build_row_weights(codes, classes, sample_weights).is_uniform:
        tuning = replace(
            tuning, note=join_sentences(tuning.note, UNWEIGHTED_SCORES_NOTE), sample_weights=sample_weights
        )

    def publish_progress() -> None:
        if on_progress:
            on_progress(replace(tuning, fold_scores=tuning.fold_scores.copy()))

    if validation:
        _score_validation_set(tuning, validation, training_set, monitor, publish_progress)
    else:
        # Classifiers have a faster algorithm for these folds.
        is_single_row = (np.bincount(tuning.folds) == 1) & (folds == LEAVE_ONE_OUT and learner.has_binary_reduction)
        if is_single_row.any():
            is_tested = is_single_row[tuning.folds]
            _score_single_row_folds(tuning, is_tested, training_set, monitor, publish_progress)
        if not is_single_row.all():
            _score_folds(tuning, np.flatnonzero(~is_single_row), training_set, monitor, publish_progress)
    if failed_count := int(np.isnan(tuning.scores).sum()):
        if failed_count == tuning.scores.size:
            first_learner = learner.with_settings(**tuning.get_cell_params(_group_cells_into_paths(tuning)[0][0]))
            training_set.fit_learner(first_learner, None, monitor)  # Raises the specific `Refusal`, if any.
            raise Refusal("No parameter combination in the grid can be fitted in every fold.")
        return replace(
            tuning, note=f"{tuning.note} {format_count(failed_count, 'setting')} could not be fitted.".strip()
        )
    return tuning


def _create_pending_tuning(
    learner: Learner,
    grid_values: dict[str, tuple[Any, ...]],
    codes: IntArray,
    classes: LabelArray,
    grouping: Grouping,
    folds: int | str,
    seed: int,
) -> Tuning:
    """Assign the rows to `folds` without splitting a group of `grouping`, and return a `Tuning` with NaN scores."""
    if grouping.group_count == 1:
        id_name = truncate_text(grouping.id_name or "group")
        raise Refusal(f"Cross-validation needs at least 2 groups, but all training rows have the same {id_name}.")
    group_indices = np.arange(len(codes)) if grouping.indices is None else grouping.indices
    group_count = grouping.group_count or len(codes)
    fold_count = group_count if folds == LEAVE_ONE_OUT else min(_validate_fold_count(folds), group_count)
    scores_shape = (*map(len, grid_values.values()), fold_count)
    if math.prod(scores_shape) > _MAX_SCORE_COUNT:
        max_cells = _MAX_SCORE_COUNT // fold_count
        raise Refusal(f"With {fold_count:,} leave-one-out folds, the grid can have at most {max_cells:,} combinations.")
    seed = int(SEED_RANGE.validate_value("The seed", seed))
    if folds == LEAVE_ONE_OUT:
        fold_indices = group_indices
    elif grouping.indices is None:
        fold_indices = assign_stratified_folds(codes, fold_count, seed)
    else:
        fold_indices = assign_group_folds(codes, group_indices, fold_count, seed)
    if not learner.task.has_classes:
        fold_note = describe_fold_count(group_count, "row" if grouping.indices is None else "group", folds)
    elif grouping.indices is None:
        fold_note = describe_row_folds(classes, codes, folds)
    else:
        fold_note = describe_group_folds(classes, codes, group_indices, folds)
    note = join_sentences(grouping.describe_groups("one fold"), fold_note)
    return Tuning(learner, grid_values, fold_indices, np.full(scores_shape, np.nan), note, grouping)


def _score_validation_set(
    tuning: Tuning,
    validation: ValidationSet,
    training_set: TrainingSet,
    monitor: Monitor,
    publish_progress: Callable[[], None],
) -> None:
    """Fill in `tuning.fold_scores` with the score on `validation` of a fit to all of `training_set`."""
    paths, completed_count = _group_cells_into_paths(tuning), 0
    for path in paths:
        model = None
        for cell in path:
            monitor.report_progress("Scoring on the validation set", completed_count / (len(paths) * len(path)))
            learner = tuning.learner.with_settings(**tuning.get_cell_params(cell))
            with contextlib.suppress(Refusal):
                model = training_set.fit_learner(learner, model, monitor.create_child())
                tuning.fold_scores[cell] = model.compute_task_score(
                    validation.X, validation.codes, monitor.create_child()
                )
            completed_count += 1
            publish_progress()


def _score_single_row_folds(
    tuning: Tuning,
    is_tested: BoolArray,
    training_set: TrainingSet,
    monitor: Monitor,
    publish_progress: Callable[[], None],
) -> None:
    """Fill in `tuning.fold_scores` for the folds of the rows in `is_tested`, each of which is a fold by itself."""
    cells = list(itertools.chain.from_iterable(_group_cells_into_paths(tuning)))

    def report_progress(completed_count: int, fraction: float) -> None:
        monitor.report_progress("Leaving one out", (completed_count + fraction) / len(cells))

    for completed_count, cell in enumerate(cells):
        report_progress(completed_count, 0.0)
        learner = tuning.learner.with_settings(**tuning.get_cell_params(cell))
        scores = compute_leave_one_out_scores(
            learner, *training_set, is_tested, monitor.create_child(), partial(report_progress, completed_count)
        )
        tuning.fold_scores[cell][tuning.folds[is_tested]] = scores
        publish_progress()


def _score_folds(
    tuning: Tuning,
    folds: IntArray,
    training_set: TrainingSet,
    monitor: Monitor,
    publish_progress: Callable[[], None],
) -> None:
    """Fill in `tuning.fold_scores` for `folds`, using a thread pool."""
    paths, scores, fold_count = _group_cells_into_paths(tuning), tuning.fold_scores, len(folds)
    # A single path uses both threads only if its folds are split between jobs.
    min_batch_count = min(fold_count, 1 if len(paths) > 1 else 2)
    fold_batches = np.array_split(folds, max(min_batch_count, math.ceil(fold_count / _MAX_FOLDS_PER_JOB)))
    compute_scores = compute_fold_accuracies if tuning.learner.has_binary_reduction else compute_refit_scores
    with ThreadPoolExecutor(min(_MAX_THREADS, os.cpu_count() or 1)) as pool:
        batches_by_future = {
            pool.submit(compute_scores, tuning, path, fold_batch, training_set, monitor.create_child()): (
                path,
                fold_batch,
            )
            for path in reversed(paths)  # The last values of a grid tend to be the slowest, so they start first.
            for fold_batch in fold_batches
        }
        try:
            for completed_count, future in enumerate(as_completed(batches_by_future), 1):
                path, fold_batch = batches_by_future[future]
                for cell, cell_scores in zip(path, future.result(), strict=True):
                    scores[cell][fold_batch] = cell_scores
                monitor.report_progress("Cross-validating", completed_count / len(batches_by_future))
                publish_progress()
        except BaseException:
            monitor.cancel()
            pool.shutdown(cancel_futures=True)
            raise


def _validate_fold_count(folds: object) -> int:
    try:
        return int(FOLD_COUNT_RANGE.validate_value("The number of folds", folds))
    except Refusal as refusal:
        raise Refusal(
            f"{refusal} To leave one out, give “{LEAVE_ONE_OUT}”. For a validation set, give “{VALIDATION_SET}”."
        ) from None


def _validate_grid(learner: Learner, grid: Mapping[str, Iterable[Any]]) -> dict[str, tuple[Any, ...]]:
    specs = get_parameter_specs(type(learner))
    if unknown_names := sorted(grid.keys() - specs.keys()):
        active_names = format_list(learner.get_active_parameters())
        raise Refusal(
            f"The {learner.title.lower()} has no parameter {format_list(unknown_names)}."
            f" Give a grid over {active_names}."
        )
    grid_values = {name: tuple(specs[name].validate_value(value) for value in grid[name]) for name in grid}
    if not 0 < math.prod(map(len, grid_values.values())) <= MAX_GRID_CELLS:
        raise Refusal(f"The grid must have a value for each parameter, and at most {MAX_GRID_CELLS:,} combinations.")
    return grid_values


def _group_cells_into_paths(tuning: Tuning) -> list[list[tuple[int, ...]]]:
    """Group the cells of `tuning` that differ only in `tuning.path_parameter`, in ascending order for warm starts."""
    paths: dict[tuple[int, ...], list[tuple[int, ...]]] = {}
    for cell in itertools.product(*map(range, tuning.scores.shape)):
        paths.setdefault(
            tuple(index for name, index in zip(tuning.grid, cell, strict=True) if name != tuning.path_parameter), []
        ).append(cell)
    return [
        sorted(path, key=lambda cell: tuning.get_cell_params(cell).get(tuning.path_parameter or "", 0))
        for path in paths.values()
    ]
