"""The active-set method that solves the dual problem stated in `smo` exactly.

Given the free set (the β strictly between their bounds), the optimum solves one linear system: g equals the
intercept at every free point. This method (Scheinberg, 2006) solves that system, removes each point whose β reaches
a bound, and frees the largest KKT violator, until there is none. Unlike SMO, it is not slowed by a large cost.
"""

import numpy as np

from marginlab.core.arrays import FloatArray
from marginlab.core.jit import register_jit_helper
from marginlab.core.solvers.dual.cholesky import (
    OCCUPIED,
    USED,
    VACANT,
    CholeskyFactor,
    add_point,
    allocate_factor,
    compute_factorization,
    needs_refactorization,
    remove_slot,
)
from marginlab.core.solvers.dual.kernel_cache import (
    KernelRowCache,
    add_scaled_kernel_row,
    estimate_rounding_error,
    load_kernel_row,
)
from marginlab.core.solvers.dual.newton import FREE_POINTS_PER_PIVOT, SIMILARITY_THRESHOLD, run_newton_steps
from marginlab.core.solvers.vector_ops import copy_vector, find_max_score_row, pack_score_and_row, unpack_row

_SPARE_SLOTS = 100  # Extra capacity of the factor, for points that become free.


@register_jit_helper(inline=False)
def run_dual_active_set(
    cache: KernelRowCache,
    beta: FloatArray,
    g: FloatArray,
    lower_bounds: FloatArray,
    upper_bounds: FloatArray,
    tolerance: float,
    cancel_flag: FloatArray,
) -> tuple[bool, int]:
    """Optimize `beta` and `g` in place, until the violation is within `tolerance` or progress stops.

    Return whether the method converged, and the approximate number of multiplications.
    """
    point_count, free_count = len(g), _count_free_variables(beta, lower_bounds, upper_bounds)
    capacity = min(free_count + free_count // 4, point_count) + _SPARE_SLOTS
    factor, violations = allocate_factor(cache, capacity), np.empty(point_count)
    trial_beta, trial_g = (
        np.empty(point_count),
        np.empty(point_count),
    )  # Copies, so that a failed step can be discarded.
    _factorize_free_set(factor, cache, beta, lower_bounds, upper_bounds, cancel_flag)
    operation_count, allow_multiple_drops = free_count**3 // 6, True
    for _ in range(10 * point_count):
        copy_vector(trial_beta, beta)
        copy_vector(trial_g, g)
        step_count, has_dropped_multiple, has_converged = run_newton_steps(
            factor, cache, trial_beta, g, lower_bounds, upper_bounds, allow_multiple_drops, cancel_flag
        )
        operation_count += step_count * free_count * (3 * free_count + point_count // 2)
        for i in range(point_count):
            if trial_beta[i] != beta[i]:
                add_scaled_kernel_row(trial_g, beta[i] - trial_beta[i], cache, i)
        if has_dropped_multiple and not (
            has_converged and compute_objective_decrease(beta, g, trial_beta, trial_g, 0.0) > 0
        ):
            _factorize_free_set(factor, cache, beta, lower_bounds, upper_bounds, cancel_flag)
            allow_multiple_drops = False
            continue
        copy_vector(beta, trial_beta)
        copy_vector(g, trial_g)
        if not has_converged:
            break

        intercept, residual_spread = _prune_free_set(factor, beta, g, lower_bounds, upper_bounds)
        _fill_violations(beta, g, lower_bounds, upper_bounds, intercept, violations)
        entering_point, free_count = _find_largest_violator(violations), factor.slot_counts[OCCUPIED]
        if max(violations[entering_point], residual_spread) <= tolerance / 2:
            return True, operation_count
        if free_count == capacity or (
            residual_spread > tolerance / 2 and estimate_rounding_error(beta, cache.diagonal) > 2 * tolerance
        ):
            break  # The factor is full, or rounding error exceeds `tolerance`.
        if needs_refactorization(factor) and _count_free_variables(beta, lower_bounds, upper_bounds):
            _factorize_free_set(factor, cache, beta, lower_bounds, upper_bounds, cancel_flag)
        min_violation = max(
            2 * residual_spread, violations[entering_point] / 100
        )  # If no violation exceeds `min_violation`, the next step is an iterative refinement.
        for _ in range(min(1 + free_count // FREE_POINTS_PER_PIVOT, capacity - factor.slot_counts[USED])):
            if not violations[entering_point] > min_violation:
                break
            add_point(factor, cache, entering_point)
            entering_point = _find_dissimilar_violator(violations, cache, entering_point)
    return False, operation_count


@register_jit_helper()
def measure_free_set(
    cache: KernelRowCache, beta: FloatArray, lower_bounds: FloatArray, upper_bounds: FloatArray
) -> tuple[int, float]:
    """Return the number of `beta` strictly between their bounds, and the estimated bandwidth of their Gram matrix."""
    free_count, span_total = 0, 0
    for k in range(len(beta)):
        if lower_bounds[k] < beta[k] < upper_bounds[k]:
            load_kernel_row(cache, k)
            free_count, span_total = free_count + 1, span_total + cache.spans[k, 1] - cache.spans[k, 0]
    return free_count, span_total / len(beta)


@register_jit_helper()
def _count_free_variables(beta: FloatArray, lower_bounds: FloatArray, upper_bounds: FloatArray) -> int:
    free_count = 0
    for k in range(len(beta)):
        free_count += int((lower_bounds[k] < beta[k]) & (beta[k] < upper_bounds[k]))
    return free_count


@register_jit_helper(inline=False)
def _factorize_free_set(
    factor: CholeskyFactor,
    cache: KernelRowCache,
    beta: FloatArray,
    lower_bounds: FloatArray,
    upper_bounds: FloatArray,
    cancel_flag: FloatArray,
) -> None:
    free_count = 0
    for k in range(len(beta)):
        if lower_bounds[k] < beta[k] < upper_bounds[k]:
            factor.points[free_count] = k
            free_count += 1
    compute_factorization(factor, cache, free_count, cancel_flag)


@register_jit_helper(allow_reassociation=True)
def compute_objective_decrease(
    beta: FloatArray, g: FloatArray, new_beta: FloatArray, new_g: FloatArray, rounding_error: float
) -> float:
    """Return the objective decrease from `beta` to `new_beta`, minus its error bound due to `rounding_error` in `g`."""
    objective_decrease = 0.0
    for i in range(len(g)):
        beta_change = new_beta[i] - beta[i]
        objective_decrease += beta_change * (g[i] + new_g[i]) / 2 - rounding_error * abs(beta_change)
    return objective_decrease


@register_jit_helper()
def _prune_free_set(
    factor: CholeskyFactor, beta: FloatArray, g: FloatArray, lower_bounds: FloatArray, upper_bounds: FloatArray
) -> tuple[float, float]:
    """Remove the points at a bound from `factor`. Return the intercept and the maximum |g − intercept| of the rest."""
    intercept, residual_spread, is_first = 0.0, 0.0, True
    for slot in range(factor.slot_counts[USED]):
        i = factor.points[slot]
        if i == VACANT:
            continue
        if factor.slot_counts[OCCUPIED] > 1 and (beta[i] == lower_bounds[i] or beta[i] == upper_bounds[i]):
            remove_slot(factor, slot)
        elif is_first:
            intercept, is_first = g[i], False
        else:
            residual_spread = max(residual_spread, abs(g[i] - intercept))
    return intercept, residual_spread


@register_jit_helper()
def _fill_violations(
    beta: FloatArray,
    g: FloatArray,
    lower_bounds: FloatArray,
    upper_bounds: FloatArray,
    intercept: float,
    violations: FloatArray,
) -> None:
    """Fill `violations` with the KKT violation of each point at a bound, and 0 for the free points."""
    for k in range(len(g)):
        excess = g[k] - intercept
        should_increase = (beta[k] == lower_bounds[k]) & (beta[k] < upper_bounds[k]) & (excess > 0)
        should_decrease = (beta[k] == upper_bounds[k]) & (beta[k] > lower_bounds[k]) & (excess < 0)
        violations[k] = abs(excess) if should_increase | should_decrease else 0.0


@register_jit_helper(numpy_equivalent=lambda violations: max(find_max_score_row(violations, violations >= 0), 0))
def _find_largest_violator(violations: FloatArray) -> int:
    max_packed = pack_score_and_row(0.0, 0)
    for k in range(len(violations)):
        max_packed = max(max_packed, pack_score_and_row(violations[k], k))
    return unpack_row(max_packed)


@register_jit_helper()
def _find_dissimilar_violator(violations: FloatArray, cache: KernelRowCache, point: int) -> int:
    """Set `violations` to 0 for the points similar to `point`, and return the index of the largest remaining entry.

    A point is similar if its |K| with `point` is at least `SIMILARITY_THRESHOLD` times K(`point`, `point`). Freeing
    `point` may remove the KKT violations of similar points, whereas dissimilar points must still be freed.
    """
    row = cache.pool[load_kernel_row(cache, point)]
    kernel_values, diagonal_value = row[cache.spans[point, 0] : cache.spans[point, 1]], row[point]
    span_violations = violations[cache.spans[point, 0] : cache.spans[point, 1]]
    for k in range(len(kernel_values)):
        span_violations[k] = (
            span_violations[k] if abs(kernel_values[k]) < SIMILARITY_THRESHOLD * diagonal_value else 0.0
        )
    return _find_largest_violator(violations)
