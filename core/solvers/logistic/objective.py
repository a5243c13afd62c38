"""The objective of logistic regression, ‖w‖²/(2C) + Σ weight·log(1 + exp(−y·f)), and its gradient.

A large fit is bound by memory bandwidth, so one pass over X computes both the margins y·f and the gradient.
"""

from typing import NamedTuple

import numpy as np

from marginlab.core.arrays import FloatArray
from marginlab.core.jit import register_jit_helper
from marginlab.core.kernels.elementary_functions import compute_exp, compute_log

_BLOCK_ROWS = 512  # A block is read twice, the second time from the cache.
_MAX_MARGIN = 600.0  # Clipping y·f to ± this avoids overflow and slow subnormal numbers.


class Objective(NamedTuple):
    """The objective as a function of `weights` = (w, b), where f(x) = w·(x − `center`) + b."""

    X: FloatArray
    y: FloatArray
    row_weights: FloatArray
    center: FloatArray
    penalties: FloatArray  # 1/C for each component of w, and 0 for b.

    def create_subsample(self, stride: int) -> "Objective":
        """Return the estimate of this objective from every `stride`-th row."""
        if stride == 1:
            return self
        X, y, row_weights = self.X[::stride].copy(), self.y[::stride].copy(), self.row_weights[::stride] * stride
        return Objective(X, y, row_weights, self.center, self.penalties)


def _compute_value_with_numpy(objective: Objective, weights: FloatArray, margins: FloatArray) -> float:
    return float(objective.row_weights @ np.logaddexp(0.0, -margins) + objective.penalties @ weights**2 / 2)


@register_jit_helper(allow_reassociation=True, inline=False, numpy_equivalent=_compute_value_with_numpy)
def compute_value(objective: Objective, weights: FloatArray, margins: FloatArray) -> float:
    """Return the objective at `weights`, given the `margins` there."""
    value = 0.0
    for i in range(np.uint64(len(margins))):  # An unsigned index needs no test for wraparound, and so vectorizes.
        value += objective.row_weights[i] * _compute_loss(margins[i])
    for j in range(len(weights)):
        value += objective.penalties[j] * weights[j] * weights[j] / 2
    return value


@register_jit_helper()
def _compute_loss(margin: float) -> float:
    """Return log(1 + exp(−`margin`)). The last term restores the digits of `decay` that the sum 1 + `decay` loses."""
    decay = compute_exp(-abs(margin), -_MAX_MARGIN)
    return max(-margin, 0.0) + compute_log(1 + decay) + (decay - ((1 + decay) - 1))


def _fill_gradient_with_numpy(
    objective: Objective, weights: FloatArray, margins: FloatArray, gradient: FloatArray
) -> None:
    centered_X = objective.X - objective.center
    margins[:] = objective.y * (centered_X @ weights[:-1] + weights[-1])
    slopes = -objective.y * objective.row_weights / (1 + np.exp(margins))
    gradient[:] = np.append(slopes @ centered_X, slopes.sum()) + objective.penalties * weights


@register_jit_helper(inline=False, numpy_equivalent=_fill_gradient_with_numpy)
def fill_margins_and_gradient(
    objective: Objective, weights: FloatArray, margins: FloatArray, gradient: FloatArray
) -> None:
    """Fill `margins` with each row's y·f at `weights`, and `gradient` with the objective's gradient."""
    X, y, row_weights, center, penalties = objective
    slopes = np.empty(_BLOCK_ROWS)
    for j in range(len(gradient)):
        gradient[j] = penalties[j] * weights[j]
    for start in range(0, len(X), _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        _fill_margins(X[rows], y[rows], center, weights, margins[rows])
        _fill_slopes(margins[rows], y[rows], row_weights[rows], slopes)
        _add_weighted_rows(X[rows], center, slopes, gradient)


@register_jit_helper()
def _center_value(value: float, center: float) -> float:
    """Return `value` − `center`. A separate function keeps the caller's reassociation from undoing the centering."""
    return value - center


@register_jit_helper(allow_reassociation=True)
def _fill_margins(X: FloatArray, y: FloatArray, center: FloatArray, weights: FloatArray, margins: FloatArray) -> None:
    """Fill `margins` with y·f. Reading one row from each quarter of `X` at once overlaps their memory latencies."""
    last_row, quarter = len(X) - 1, (len(X) + 3) // 4
    for i0 in range(quarter):
        i1, i2, i3 = min(i0 + quarter, last_row), min(i0 + 2 * quarter, last_row), min(i0 + 3 * quarter, last_row)
        f0 = f1 = f2 = f3 = weights[-1]
        for j in range(len(center)):
            f0 += _center_value(X[i0, j], center[j]) * weights[j]
            f1 += _center_value(X[i1, j], center[j]) * weights[j]
            f2 += _center_value(X[i2, j], center[j]) * weights[j]
            f3 += _center_value(X[i3, j], center[j]) * weights[j]
        margins[i0], margins[i1], margins[i2], margins[i3] = y[i0] * f0, y[i1] * f1, y[i2] * f2, y[i3] * f3


@register_jit_helper()
def _fill_slopes(margins: FloatArray, y: FloatArray, row_weights: FloatArray, slopes: FloatArray) -> None:
    """Fill `slopes` with the derivative of each row's weighted loss with respect to f."""
    for i in range(np.uint64(len(margins))):
        odds = compute_exp(min(margins[i], _MAX_MARGIN), -_MAX_MARGIN)
        slopes[i] = -y[i] * row_weights[i] / (1 + odds)


@register_jit_helper()
def _add_weighted_rows(X: FloatArray, center: FloatArray, slopes: FloatArray, gradient: FloatArray) -> None:
    """Add (x − `center`, 1) for each row x of `X` to `gradient`, multiplied by the row's entry in `slopes`."""
    grouped_row_count, slope_sum = len(X) // 4 * 4, 0.0
    for i in range(0, grouped_row_count, 4):  # Four rows share each update of `gradient`.
        slope0, slope1, slope2, slope3 = slopes[i], slopes[i + 1], slopes[i + 2], slopes[i + 3]
        slope_sum += (slope0 + slope1) + (slope2 + slope3)
        for j in range(len(center)):
            first_pair = slope0 * (X[i, j] - center[j]) + slope1 * (X[i + 1, j] - center[j])
            gradient[j] += first_pair + slope2 * (X[i + 2, j] - center[j]) + slope3 * (X[i + 3, j] - center[j])
    for i in range(grouped_row_count, len(X)):
        slope_sum += slopes[i]
        for j in range(len(center)):
            gradient[j] += slopes[i] * (X[i, j] - center[j])
    gradient[-1] += slope_sum
