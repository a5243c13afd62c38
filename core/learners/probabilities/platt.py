"""Platt scaling: P(+1 | x) = 1 / (1 + exp(−(a·f(x) + b))), fitted to cross-validated values of f.

It minimizes the cross-entropy with the targets (n₊ + 1)/(n₊ + 2) and 1/(n₋ + 2), which keep a and b finite.
Source: Platt, "Probabilistic outputs for support vector machines" (1999).
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.datasets.group_splits import assign_group_folds
from marginlab.core.datasets.random_streams import assign_stratified_folds
from marginlab.core.errors import Refusal
from marginlab.core.formatting import truncate_text
from marginlab.core.models import BinaryModel, BinaryProblem, Model
from marginlab.core.progress import Monitor

FOLD_COUNT, FOLD_SEED = 5, 0
_MAX_NEWTON_STEPS = 100
_CONVERGED_DECREMENT = 1e-12  # A threshold on the Newton decrement, as a fraction of the loss.

BinaryFitter = Callable[[BinaryProblem, Model | None, Monitor], BinaryModel]


class Sigmoid(NamedTuple):
    """The map from f to the log odds `slope`·f + `intercept`. The default treats f itself as the log odds."""

    slope: float = 1.0
    intercept: float = 0.0

    def compute_log_odds(self, decision_values: FloatArray) -> FloatArray:
        return self.slope * decision_values + self.intercept

    def compute_decision_value(self, probability: float) -> float:
        """Return the f at which P(+1) equals `probability`. `slope` must not be 0."""
        return (math.log(probability / (1 - probability)) - self.intercept) / self.slope


def compute_log_sigmoid(log_odds: FloatArray) -> FloatArray:
    """Return the logarithm of 1 / (1 + exp(−`log_odds`)), without overflow."""
    return np.asarray(-np.logaddexp(0.0, -log_odds), float)


def fit_sigmoid(decision_values: FloatArray, signs: FloatArray, sample_weights: FloatArray | None = None) -> Sigmoid:
    """Fit Platt's sigmoid to `decision_values`, `signs` and `sample_weights`, by Newton's method with step halving."""
    frequencies = np.ones(len(signs)) if sample_weights is None else sample_weights
    positive_count, negative_count = float(frequencies[signs > 0].sum()), float(frequencies[signs < 0].sum())
    targets = np.where(signs > 0, (positive_count + 1) / (positive_count + 2), 1 / (negative_count + 2))
    center, scale = float(np.median(decision_values)), float(np.ptp(decision_values)) or 1.0
    design_matrix = np.column_stack([(decision_values - center) / scale, np.ones(len(decision_values))])

    def compute_loss(weights: FloatArray) -> float:
        log_odds = design_matrix @ weights
        return float(frequencies @ (np.logaddexp(0.0, log_odds) - targets * log_odds))

    weights = np.array([0.0, math.log((positive_count + 1) / (negative_count + 1))])
    for _ in range(_MAX_NEWTON_STEPS):
        loss, probabilities = compute_loss(weights), np.exp(compute_log_sigmoid(design_matrix @ weights))
        negative_gradient = (frequencies * (targets - probabilities)) @ design_matrix
        newton_step = np.linalg.lstsq(
            (design_matrix.T * (frequencies * probabilities * (1 - probabilities))) @ design_matrix, negative_gradient
        )[0]
        if negative_gradient @ newton_step < _CONVERGED_DECREMENT * loss:
            weights += newton_step
            break
        while compute_loss(weights + newton_step) > loss:
            newton_step /= 2
        weights += newton_step
    slope = float(weights[0]) / scale
    return Sigmoid(slope, float(weights[1]) - slope * center)


def assign_calibration_folds(signs: FloatArray, groups: IntArray | None) -> IntArray:
    """Return each row's fold index. Folds are stratified by `signs`, and rows with equal `groups` share a fold."""
    codes = (signs > 0).astype(np.int64)
    if groups is None:
        return assign_stratified_folds(codes, FOLD_COUNT, FOLD_SEED)
    return assign_group_folds(codes, np.unique(groups, return_inverse=True)[1], FOLD_COUNT, FOLD_SEED)


def fit_platt_sigmoid(
    fit_binary: BinaryFitter, problem: BinaryProblem, groups: IntArray | None, monitor: Monitor
) -> Sigmoid:
    """Fit a sigmoid to the out-of-fold values of `fit_binary` on `problem`. `groups` has an entry for each of its rows.

    The folds reuse the preprocessor of `problem`, so that their decision values have the same scale as the full model.
    """
    fold_indices, held_out_values = assign_calibration_folds(problem.y, groups), np.empty(len(problem.y))
    for sign, class_name in zip((-1, 1), problem.classes, strict=True):
        if np.ptp(fold_indices[problem.y == sign]) == 0:
            raise Refusal(
                f"Platt scaling cross-validates f, so it needs training rows of {truncate_text(str(class_name))} "
                f"in at least two folds. Add {'points' if groups is None else 'groups'} of that class."
            )
    for fold_index in np.unique(fold_indices):
        monitor.raise_if_canceled()
        is_training = fold_indices != fold_index
        try:
            model = fit_binary(problem.select_rows(is_training), None, monitor.create_child())
        except Refusal as refusal:
            raise Refusal(f"Platt scaling could not fit one of its folds: {refusal}") from None
        held_out_values[~is_training] = model.fitted_function(problem.X[~is_training], monitor)
    if not np.isfinite(held_out_values).all():
        raise Refusal("Platt scaling failed, because f overflows on a held-out fold. Standardize the features.")
    return fit_sigmoid(held_out_values, problem.y, problem.weights.sample)
