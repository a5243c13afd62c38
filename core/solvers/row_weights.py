"""Row weights. A row's slack costs cost·weight per unit, which is also the upper bound of its α."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from marginlab.core.arrays import EPSILON, FloatArray
from marginlab.core.jit import jit_compile, register_jit_helper


def compute_constant_model_slack(y: FloatArray, weights: FloatArray) -> float:
    """Return Σ `weights`·ξ for the labels `y` at w = 0, where f is constant and the margin is unbounded."""
    return round(2 * float(min(weights[y > 0].sum(), weights[y < 0].sum())), 9)


@register_jit_helper()
def to_unit_alpha(alpha: float, weight: float, cost: float) -> float:
    """Return `alpha` per unit of `weight`. The result is exactly `cost` if `alpha` is at its upper bound."""
    return min(alpha / weight, cost) if alpha < cost * weight else cost


@register_jit_helper()
def find_optimal_breakpoints(
    breakpoints: NDArray[Any], y: FloatArray, weights: FloatArray, intercept_penalty: float = 0.0
) -> tuple[int, int]:
    """Return the rows at the two ends of the interval of intercepts that minimize the weighted Σξ. They may be equal.

    A row's breakpoint is the intercept that puts it on its margin. The slope of Σξ at b is the total weight of the
    rows with breakpoints below b, minus the total weight of the positive rows. `intercept_penalty` is added to
    that slope.
    """
    positive_weight = 0.0
    for row in range(len(y)):
        positive_weight += weights[row] * (y[row] > 0)
    slope_tolerance = 2 * (500 + len(y)) * EPSILON * positive_weight  # A smaller slope is rounding error.
    lower_row, excess_weight = select_weighted_quantile(
        breakpoints, weights, positive_weight - intercept_penalty - slope_tolerance
    )
    upper_row = lower_row
    for row in range(len(y) if excess_weight <= 2 * slope_tolerance else 0):
        if breakpoints[row] > breakpoints[lower_row] and (
            upper_row == lower_row or breakpoints[row] < breakpoints[upper_row]
        ):
            upper_row = row
    return lower_row, upper_row


@jit_compile
def distribute_alpha_sum(scores: FloatArray, weights: FloatArray, cost: float, alpha_sum: float) -> FloatArray:
    """Return the α from 0 to `cost`·`weights` that total `alpha_sum` and minimize Σα·`scores`. Ties fill in row order.

    >>> distribute_alpha_sum(np.array([5.0, 1.0, 3.0, 3.0]), np.ones(4), 2.0, 5.0).tolist()
    [0.0, 2.0, 2.0, 1.0]
    """
    threshold = scores[select_weighted_quantile(scores, weights, alpha_sum / cost)[0]]
    alpha, remaining_sum = np.zeros(len(scores)), alpha_sum
    for row in range(len(scores)):
        if scores[row] < threshold:
            alpha[row] = cost * weights[row]
            remaining_sum -= alpha[row]
    for row in range(len(scores)):
        if remaining_sum > 0 and not scores[row] < threshold and not scores[row] > threshold:  # NaN counts as a tie.
            alpha[row] = min(cost * weights[row], remaining_sum)
            remaining_sum -= alpha[row]
    return alpha


@register_jit_helper(inline=False)
def select_weighted_quantile(values: NDArray[Any], weights: FloatArray, target_weight: float) -> tuple[int, float]:
    """Return the row of the smallest value whose cumulative weight reaches `target_weight`, and the surplus weight.

    Quickselect finds it without sorting.

    >>> select_weighted_quantile(np.array([5.0, 1.0, 3.0]), np.array([1.0, 1.0, 4.0]), 2.0)[0].item()
    2
    """
    rows, row_count = np.arange(len(values)), len(values)
    while True:
        pivot_row = rows[row_count * 5 // 13]  # Not the middle, where two sorted classes would meet.
        pivot, weight_below, cumulative_weight = values[pivot_row], 0.0, 0.0
        for row in rows[:row_count]:
            weight_below += weights[row] * (values[row] < pivot)
            cumulative_weight += weights[row] * (values[row] <= pivot)
        is_lower, kept_count = target_weight <= weight_below, 0
        for row in rows[: row_count if is_lower or target_weight > cumulative_weight else 0]:
            rows[kept_count] = row
            kept_count += int(values[row] < pivot if is_lower else values[row] > pivot)
        if not kept_count:
            return pivot_row, cumulative_weight - target_weight
        row_count, target_weight = kept_count, target_weight if is_lower else target_weight - cumulative_weight
