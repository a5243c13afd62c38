"""Newton steps within the free set, which drop each point whose β reaches a bound.

Dissimilar points barely interact. So in a large free set, several points that a step would move past their bounds
can be dropped at once. This heuristic may not decrease the objective, so the caller must check.
"""

import numpy as np

from marginlab.core.arrays import FloatArray
from marginlab.core.jit import register_jit_helper
from marginlab.core.solvers.dual.cholesky import (
    OCCUPIED,
    USED,
    VACANT,
    CholeskyFactor,
    remove_slot,
    solve_lower,
    solve_upper,
)
from marginlab.core.solvers.dual.kernel_cache import KernelRowCache, load_kernel_row
from marginlab.core.solvers.vector_ops import add_scaled_vector, compute_dot

SIMILARITY_THRESHOLD = 0.2  # K(x, x′) as a fraction of K(x, x).
FREE_POINTS_PER_PIVOT = 16  # Each step frees or drops one extra point per this many free points.


@register_jit_helper(inline=False)
def run_newton_steps(
    factor: CholeskyFactor,
    cache: KernelRowCache,
    beta: FloatArray,
    g: FloatArray,
    lower_bounds: FloatArray,
    upper_bounds: FloatArray,
    allow_multiple_drops: bool,
    cancel_flag: FloatArray,
) -> tuple[int, bool, bool]:
    """Take Newton steps on the free points of `factor`. `beta` and `factor` are updated in place, and `g` is not.

    Return the step count, whether several points were dropped at once, and whether the free set's optimum was reached.
    """
    used_count = factor.slot_counts[USED]
    points, residual, step, step_limits = (
        factor.points[:used_count],
        np.empty(used_count),
        np.empty(used_count),
        np.empty(used_count),
    )
    for k in range(used_count):
        residual[k] = 0.0 if points[k] == VACANT else g[points[k]]
    step_count, has_dropped_multiple, beta_sum = 0, False, 0.0  # Dropping several points makes Σβ nonzero.
    while factor.slot_counts[OCCUPIED] and not cancel_flag[0]:
        step_count += 1
        _compute_newton_step(factor, residual, beta_sum, step)
        step_fraction = 1.0  # The fraction of the step that the bounds allow.
        for k in range(used_count):
            distance_to_bound = (upper_bounds[points[k]] if step[k] > 0 else lower_bounds[points[k]]) - beta[points[k]]
            step_limits[k] = distance_to_bound / step[k] if abs(distance_to_bound) < abs(step[k]) else 1.0
            step_fraction = min(step_fraction, step_limits[k])
        for k in range(used_count):
            i = points[k]
            if i != VACANT:
                beta[i] = min(max(beta[i] + step_fraction * step[k], lower_bounds[i]), upper_bounds[i])
                residual[k] *= 1.0 - step_fraction
        if step_fraction == 1.0:
            return step_count, has_dropped_multiple, True
        beta_sum *= 1.0 - step_fraction

        for drop_index in range(1 + allow_multiple_drops * (factor.slot_counts[OCCUPIED] // FREE_POINTS_PER_PIVOT)):
            slot = _find_first_blocking_slot(step_limits)
            if step_limits[slot] == 1.0:
                break
            i = points[slot]
            bound = upper_bounds[i] if step[slot] > 0 else lower_bounds[i]
            delta = bound - beta[i] if drop_index else 0.0  # The first point is already at its bound.
            beta[i] = bound
            beta_sum, has_dropped_multiple = beta_sum + delta, has_dropped_multiple or drop_index > 0
            _update_neighbors(factor, cache, i, delta, residual, step_limits)
            remove_slot(factor, slot)
    return step_count, has_dropped_multiple, False


@register_jit_helper()
def _compute_newton_step(factor: CholeskyFactor, residual: FloatArray, beta_sum: float, step: FloatArray) -> None:
    """Fill `step` with the change in β that makes g equal at all free points and restores Σβ = 0."""
    points, solved_ones, reference_slot = factor.points, factor.solved_ones[: len(step)], 0
    while points[reference_slot] == VACANT:
        reference_slot += 1
    for k in range(len(step)):
        step[k] = 0.0 if points[k] == VACANT else residual[k] - residual[reference_slot]
    solve_lower(factor, step)
    add_scaled_vector(
        step, -(compute_dot(step, solved_ones) + beta_sum) / compute_dot(solved_ones, solved_ones), solved_ones
    )
    solve_upper(factor, step)
    constraint_error = beta_sum
    for k in range(len(step)):
        constraint_error += step[k]
    step[reference_slot] -= constraint_error


@register_jit_helper()
def _find_first_blocking_slot(step_limits: FloatArray) -> int:
    first_slot = 0
    for k in range(len(step_limits)):
        if step_limits[k] < step_limits[first_slot]:
            first_slot = k
    return first_slot


@register_jit_helper()
def _update_neighbors(
    factor: CholeskyFactor, cache: KernelRowCache, i: int, delta: float, residual: FloatArray, step_limits: FloatArray
) -> None:
    """Update `residual` for the change `delta` in β[`i`], and reset `step_limits` to 1 for points similar to `i`."""
    row = cache.pool[load_kernel_row(cache, i)]
    for k in range(len(residual)):
        point = factor.points[k]
        if cache.spans[i, 0] <= point < cache.spans[i, 1]:
            residual[k] -= delta * row[point]
            if abs(row[point]) >= SIMILARITY_THRESHOLD * row[i]:
                step_limits[k] = 1.0
