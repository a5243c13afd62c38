"""Logistic regression by Newton's method, with BFGS steps between Hessians.

With d features, a Hessian costs about d/12 gradients. Each Hessian is therefore reused for several steps, and the
first is estimated from a subsample. The steps always use the exact gradient, so they converge to the exact optimum.
"""

import math

import numpy as np

from marginlab.core.arrays import FloatArray
from marginlab.core.decision_functions import LinearFunction
from marginlab.core.progress import Monitor
from marginlab.core.solvers.logistic.bfgs import MAX_MARGIN_ERROR, take_bfgs_steps
from marginlab.core.solvers.logistic.hessian import factorize_logistic_hessian
from marginlab.core.solvers.logistic.objective import Objective, compute_value
from marginlab.core.solvers.newton_system import solve_factorized

_MAX_PENALIZED_HESSIANS, _MAX_UNPENALIZED_HESSIANS = 500, 20
_MAX_MEAN_LABEL, _MAX_R_SQUARED = 1 - 1e-12, 0.75  # These keep the starting point finite.
_SUBSAMPLE_ROWS_PER_WEIGHT, _MIN_SUBSAMPLE_ROWS = 25, 500


def solve_logistic(
    X: FloatArray, y: FloatArray, row_weights: FloatArray, cost: float, monitor: Monitor
) -> LinearFunction | None:
    """Minimize ‖w‖²/(2·`cost`) + Σ weight·log(1 + exp(−y·f)) for the labels `y` (±1), and return the optimal f.

    Return None if the iteration does not converge. With an infinite `cost`, that is the case for separable classes
    and for collinear features.
    """
    # The stride is odd, in case the classes alternate.
    stride = len(X) // max(_SUBSAMPLE_ROWS_PER_WEIGHT * (X.shape[1] + 1), _MIN_SUBSAMPLE_ROWS) | 1
    center = np.full(len(subsample := X[::stride]), 1 / len(subsample)) @ subsample
    features, feature_center, row_basis = X, center, None
    if X.shape[1] >= len(X):
        if math.isinf(cost):
            return None
        # The optimal w lies in the span of the rows, and an orthonormal basis of that span preserves ‖w‖.
        # The centered rows sum to 0, so the last basis vector would hold only rounding error.
        row_basis, coordinates = np.linalg.qr((X - center).T)
        row_basis, features, feature_center = row_basis[:, :-1], coordinates[:-1].T, np.zeros(len(X) - 1)
    penalties = np.full(features.shape[1] + 1, 1 / cost)
    penalties[-1] = 0.0
    # The compiled loops have one signature.
    features, y, row_weights = (np.require(array, float, ("C", "W")) for array in (features, y, row_weights))
    with np.errstate(all="ignore"):  # Overflow prevents convergence.
        weights = _minimize_objective(Objective(features, y, row_weights, feature_center, penalties), stride, monitor)
    if weights is None:
        return None
    w = weights[:-1] if row_basis is None else row_basis @ weights[:-1]
    return LinearFunction.from_weights(w, float(weights[-1]), center)


def _minimize_objective(objective: Objective, stride: int, monitor: Monitor) -> FloatArray | None:
    """Return the optimal (w, b), or None. The start and the first Hessian are estimated from every `stride`-th row."""
    sample, is_penalized = objective.create_subsample(stride), objective.penalties[0] > 0
    mean_label = float(objective.row_weights @ objective.y / objective.row_weights.sum())
    weights, sample_margins = _estimate_weights(sample, mean_label)
    margins, gradient = np.empty(len(objective.y)), np.empty(len(weights))
    for index in range(_MAX_PENALIZED_HESSIANS if is_penalized else _MAX_UNPENALIZED_HESSIANS):
        monitor.raise_if_canceled()
        factor, is_well_conditioned = factorize_logistic_hessian(sample, sample_margins)
        if not is_well_conditioned and sample is not objective:
            return _minimize_objective(objective, 1, monitor)
        if not (is_well_conditioned or is_penalized):
            return None
        error = take_bfgs_steps(objective, weights, margins, gradient, factor, sample is not objective, index == 0)
        if error <= MAX_MARGIN_ERROR:
            return weights
        if math.isnan(error) or (not is_penalized and margins.min() > 0):
            return None
        sample, sample_margins = objective, margins
    return None


def _estimate_weights(objective: Objective, mean_label: float) -> tuple[FloatArray, FloatArray]:
    """Return starting weights and their margins. They are close to LDA's, which are optimal for Gaussian classes.

    That is the Newton step from the best constant f, divided by the unexplained fraction 1 − R² of y's variance.
    If it does not decrease `objective`, return the constant.
    """
    X, y, row_weights, center, penalties = objective
    mean_label = min(max(mean_label, -_MAX_MEAN_LABEL), _MAX_MEAN_LABEL)
    weights = np.zeros(len(penalties))
    weights[-1] = 2 * math.atanh(mean_label)
    margins, residuals = y * weights[-1], row_weights * (y - mean_label) / 2
    negative_gradient = np.append(residuals @ X - residuals.sum() * center, residuals.sum())
    factor, is_well_conditioned = factorize_logistic_hessian(objective, margins)
    if not is_well_conditioned:
        return weights, margins
    step = solve_factorized(factor, negative_gradient)
    step /= 1 - min(step @ negative_gradient / row_weights.sum(), _MAX_R_SQUARED)
    new_weights, new_margins = weights + step, margins + y * (X @ step[:-1] + (step[-1] - center @ step[:-1]))
    is_better = compute_value(objective, new_weights, new_margins) < compute_value(objective, weights, margins)
    return (new_weights, new_margins) if is_better else (weights, margins)
