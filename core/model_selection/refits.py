"""Held-out decision values of a binary problem by refitting, which is correct for every learner.

`signs` holds ±1 for each row of `X`, or 0 for a row of a class that the binary problem excludes. Such a row is
excluded from training, but is used to fit the preprocessor and has a decision value. `weights` are positive.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from marginlab.core.arrays import BoolArray, FloatArray, IntArray
from marginlab.core.errors import Refusal
from marginlab.core.learners.base import Learner
from marginlab.core.models import BinaryModel, BinaryProblem, Model
from marginlab.core.progress import Monitor
from marginlab.core.weighting import RowWeights


def refit_without_folds(
    path: Sequence[Learner],
    X: FloatArray,
    signs: FloatArray,
    weights: RowWeights,
    folds: Sequence[BoolArray],
    monitor: Monitor,
) -> FloatArray:
    """Return f at each row of `X` from a fit without that row's fold, for each learner of `path`.

    The value is NaN if the fit raises `Refusal`.
    """
    decision_values = np.full((len(path), len(X)), np.nan)
    for is_held_out in folds:
        X_train, training_weights = X[~is_held_out], weights.select_rows(~is_held_out).sample
        problem, model = (
            _build_subset_problem(path[0].for_data(X_train, training_weights), X, signs, weights, ~is_held_out),
            None,
        )
        for index, learner in enumerate(path):
            monitor.raise_if_canceled()
            try:
                model = learner.for_data(X_train, training_weights).fit_binary(problem, model, monitor)
            except Refusal:
                continue
            decision_values[index, is_held_out] = model.break_ties(model.compute_scores(X[is_held_out], monitor))
    return decision_values


def refit_without_each_row(
    learner: Learner, X: FloatArray, signs: FloatArray, weights: RowWeights, rows: IntArray, monitor: Monitor
) -> Iterator[float]:
    """Yield f at each of `rows` from a fit to all the other rows, or NaN if the fit raises `Refusal`."""
    full_model = fit_subset(learner, X, signs, weights, np.ones(len(X), bool), None, monitor)
    for row in rows:
        yield refit_without_row(learner, X, signs, weights, row, full_model, monitor)


def refit_without_row(
    learner: Learner,
    X: FloatArray,
    signs: FloatArray,
    weights: RowWeights,
    row: int,
    full_model: BinaryModel | None,
    monitor: Monitor,
) -> float:
    """Return f at `row` from a fit to the other rows, warm-started from `full_model`, or NaN on a `Refusal`."""
    model = full_model
    if signs[row] != 0 or learner.has_data_dependent_scaling:
        model = fit_subset(learner, X, signs, weights, np.arange(len(X)) != row, full_model, monitor)
    return float(model.break_ties(model.compute_scores(X[row : row + 1], monitor))[0]) if model else math.nan


def fit_subset(
    learner: Learner,
    X: FloatArray,
    signs: FloatArray,
    weights: RowWeights,
    is_training: BoolArray,
    start: Model | None,
    monitor: Monitor,
) -> BinaryModel | None:
    """Fit `learner` to the rows that `is_training` selects. Return None if the fit raises `Refusal`."""
    learner = learner.for_data(X[is_training], weights.select_rows(is_training).sample)
    try:
        return learner.fit_binary(_build_subset_problem(learner, X, signs, weights, is_training), start, monitor)
    except Refusal:
        return None


def _build_subset_problem(
    learner: Learner, X: FloatArray, signs: FloatArray, weights: RowWeights, is_training: BoolArray
) -> BinaryProblem:
    rows = (is_training & (signs != 0)).nonzero()[0]
    preprocessor = learner.fit_preprocessor(X[is_training], weights.select_rows(is_training).sample)
    points = preprocessor.transform_points(X[rows])
    return BinaryProblem(
        points,
        signs[rows],
        np.array([-1, 1]),
        preprocessor,
        rows,
        learner.is_balanced,
        weights=weights.select_rows(rows),
    )
