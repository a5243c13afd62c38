"""The update loops of gradient descent and of Adaline. With m = y·f, one update on a batch of rows is

    w ← w − ηλw + η·mean(−loss′(m)·y·(1, x)),   where b is not penalized.

Both loops take `weights` = (b, w), and the 0-based range of update indices from `first` up to `last`. An index
determines its batch and its η, so training can resume from any stored weights.
"""

import numpy as np

from marginlab.core.arrays import FloatArray
from marginlab.core.jit import jit_compile, register_jit_helper
from marginlab.core.tolerance import ARITHMETIC_RTOL, snap_to_zero

HINGE, SQUARED_HINGE, LOGISTIC, PERCEPTRON, SQUARED = range(5)
LOSS_CODES = {
    "hinge": HINGE,
    "squared-hinge": SQUARED_HINGE,
    "logistic": LOGISTIC,
    "perceptron": PERCEPTRON,
    "squared": SQUARED,
}
# A diverging run is stopped at this Σ|w| or, if its losses are recorded, at this loss, well before float64 overflows.
MAX_WEIGHT_SUM, MAX_LOSS = 1e30, 1e60

UpdateRule = tuple[int, float, float, bool]  # The loss code, λ, the constant η, and whether η is 1/(λt) instead.


@jit_compile
def run_row_updates(
    X: FloatArray, y: FloatArray, rule: UpdateRule, first_update: int, last_update: int, weights: FloatArray
) -> int:
    """Update `weights` in place with batches of one row, and return the number of updates made."""
    return _run_row_updates(X, y, rule, first_update, last_update, weights)


@register_jit_helper(allow_reassociation=True, inline=False)
def _run_row_updates(
    X: FloatArray, y: FloatArray, rule: UpdateRule, first_update: int, last_update: int, weights: FloatArray
) -> int:
    """Implement `run_row_updates`. One vectorized pass over w both updates w and evaluates f at the next row."""
    loss_code, regularization, row_index = rule[0], rule[1], first_update % len(y)
    bias, w, target_margin = weights[0], weights[1:], _get_target_margin(loss_code)
    previous_index, step_factor, shrinkage = row_index, 0.0, 0.0
    for update_index in range(first_update, last_update + 1):
        bias = _compute_new_weight(bias, 0.0, step_factor)
        f, abs_sum, weight_sum = 0.0, 0.0, 0.0
        for j in range(len(w)):
            weight = _compute_new_weight(w[j], shrinkage, step_factor * X[previous_index, j])
            w[j], term = weight, weight * X[row_index, j]
            f, abs_sum, weight_sum = f + term, abs_sum + abs(term), weight_sum + abs(weight)
        if not abs(bias) + weight_sum < MAX_WEIGHT_SUM:
            break
        residual = _snap_finite_sum(target_margin - y[row_index] * (f + bias), abs_sum + abs(bias))
        eta = compute_step_size(rule, update_index)
        step_factor, shrinkage = eta * y[row_index] * _compute_negative_slope(loss_code, residual), eta * regularization
        previous_index, row_index = row_index, row_index + 1 if row_index + 1 < len(y) else 0
    weights[0] = bias
    return update_index - first_update


@jit_compile
def run_batch_updates(
    signed_columns: FloatArray,
    batch_size: int,
    rule: UpdateRule,
    first_update: int,
    last_update: int,
    weights: FloatArray,
    squared_losses: FloatArray,
) -> int:
    """Update `weights` in place with batches of `batch_size` rows, and return the number of updates made.

    `signed_columns` is y·(1, x) with a row for each weight, so that the sums over a batch are vectorized. Unless
    `squared_losses` is empty, it receives the mean squared loss after each update, on the next batch.
    """
    loss_code, regularization, row_count = rule[0], rule[1], signed_columns.shape[1]
    residuals, abs_sums = np.empty(batch_size), np.empty(batch_size)
    batch_start = first_update % ((row_count + batch_size - 1) // batch_size) * batch_size
    batch_row_count = min(batch_size, row_count - batch_start)
    _compute_batch_residuals(signed_columns, batch_start, weights, loss_code, residuals[:batch_row_count], abs_sums)
    for update_index in range(first_update, last_update):
        eta, weight_sum = compute_step_size(rule, update_index), 0.0
        if loss_code != SQUARED:  # Its negative slope is the residual.
            for i in range(batch_row_count):
                residuals[i] = _compute_negative_slope(loss_code, residuals[i])
        for j in range(len(weights)):
            step = eta * _compute_mean_product(
                residuals[:batch_row_count], signed_columns[j, batch_start : batch_start + batch_row_count]
            )
            weights[j] = _compute_new_weight(weights[j], eta * regularization if j else 0.0, step)
            weight_sum += abs(weights[j])
        batch_start = batch_start + batch_row_count if batch_start + batch_row_count < row_count else 0
        batch_row_count = min(batch_size, row_count - batch_start)
        _compute_batch_residuals(signed_columns, batch_start, weights, loss_code, residuals[:batch_row_count], abs_sums)
        is_bounded = weight_sum < MAX_WEIGHT_SUM
        if len(squared_losses):
            squared_losses[update_index - first_update] = (
                _compute_mean_product(residuals[:batch_row_count], residuals[:batch_row_count]) / 2
            )
            is_bounded = squared_losses[update_index - first_update] < MAX_LOSS
        if not is_bounded:
            return update_index + 1 - first_update
    return last_update - first_update


@register_jit_helper()
def compute_step_size(rule: UpdateRule, update_index: int) -> float:
    """Return η for the 0-based `update_index`."""
    return 1 / (rule[1] * (update_index + 1)) if rule[3] else rule[2]


@register_jit_helper()
def _get_target_margin(loss_code: int) -> float:
    """Return the y·f from which the residual is measured: the loss's kink, minimum or center."""
    return 0.0 if loss_code in (LOGISTIC, PERCEPTRON) else 1.0


@register_jit_helper()
def _compute_negative_slope(loss_code: int, residual: float) -> float:
    """Return −loss′(m), where `residual` is the target margin minus m."""
    if loss_code == HINGE:
        return 1.0 if residual > 0 else 0.0
    if loss_code == SQUARED_HINGE:
        return 2 * max(residual, 0.0)
    if loss_code == LOGISTIC:
        return float(1 / (1 + np.exp(-residual)))
    if loss_code == PERCEPTRON:
        return 1.0 if residual >= 0 else 0.0
    return residual


@register_jit_helper()
def _snap_finite_sum(total: float, abs_sum: float) -> float:
    """Return `snap_to_zero(total, abs_sum)`, except that an overflow is kept, so that it can be detected."""
    return snap_to_zero(total, abs_sum) if abs_sum < np.inf else total


@register_jit_helper()
def _compute_new_weight(weight: float, shrinkage: float, step: float) -> float:
    """Return (1 − `shrinkage`)·`weight` + `step`, or exactly 0 if the terms cancel within rounding error."""
    new_weight = (1 - shrinkage) * weight + step
    return 0.0 if abs(new_weight) < ARITHMETIC_RTOL * abs(step) else new_weight


@register_jit_helper()
def _compute_batch_residuals(
    signed_columns: FloatArray,
    start: int,
    weights: FloatArray,
    loss_code: int,
    residuals: FloatArray,
    abs_sums: FloatArray,
) -> None:
    """Store the target margin minus y·f in `residuals`, for the rows from `start`. `abs_sums` is a work buffer."""
    batch_row_count, has_kink = len(residuals), loss_code in (HINGE, PERCEPTRON)
    for i in range(batch_row_count):
        residuals[i] = abs_sums[i] = _get_target_margin(loss_code)
    for j in range(len(weights)):
        weight, feature_values = weights[j], signed_columns[j, start : start + batch_row_count]
        for i in range(batch_row_count):
            residuals[i] -= weight * feature_values[i]
        for i in range(batch_row_count if has_kink else 0):
            abs_sums[i] += abs(weight * feature_values[i])
    for i in range(batch_row_count if has_kink else 0):  # Rounding must not decide on which side of the kink a row is.
        residuals[i] = _snap_finite_sum(residuals[i], abs_sums[i])


@register_jit_helper(allow_reassociation=True)
def _compute_mean_product(a: FloatArray, b: FloatArray) -> float:
    """Return mean(a·b), or exactly 0 if it is within rounding error of 0."""
    product_sum, abs_sum = 0.0, 0.0
    for i in range(len(a)):
        product_sum += a[i] * b[i]
        abs_sum += abs(a[i] * b[i])
    return _snap_finite_sum(product_sum, abs_sum) / len(a)
