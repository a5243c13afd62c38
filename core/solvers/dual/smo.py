"""Sequential minimal optimization (SMO) of the dual problem.

With β = α·y:   minimize ½ βᵀKβ − tᵀβ   subject to   Σβ = constant,   lower_bounds ≤ β ≤ upper_bounds.

t is `SvmProblem.targets`, which for classification is y.
The residual g = t − Kβ is the intercept that would put each point on its margin. β is optimal when no point whose β
can increase has a larger g than a point whose β can decrease; the largest such difference is the *violation*. Each
step updates the pair selected by the second-order rule of Fan, Chen and Lin (2005), until the violation is within
the tolerance.
"""

import numpy as np

from marginlab.core.arrays import FloatArray
from marginlab.core.jit import jit_compile, register_jit_helper
from marginlab.core.solvers.dual.kernel_cache import KernelRowCache, load_kernel_row, reserve_two_rows
from marginlab.core.solvers.vector_ops import find_max_score_row, pack_score_and_row, unpack_row

_MIN_CURVATURE = 1e-15  # As a fraction of K(x, x). The curvature along a pair of duplicate points is 0.


def _select_increase_with_numpy(beta: FloatArray, g: FloatArray, upper_bounds: FloatArray, threshold: float) -> int:
    return find_max_score_row(g - threshold, (beta < upper_bounds) & (g > threshold))


@register_jit_helper(inline=False, numpy_equivalent=_select_increase_with_numpy)
def _select_index_to_increase(beta: FloatArray, g: FloatArray, upper_bounds: FloatArray, threshold: float) -> int:
    """Return the index with the largest `g` above `threshold` whose β can increase, or −1."""
    best_packed = 0
    for k in range(len(g)):
        excess = g[k] - threshold
        best_packed = max(
            best_packed, pack_score_and_row(excess, k) if (beta[k] < upper_bounds[k]) & (excess > 0) else 0
        )
    return unpack_row(best_packed) if best_packed else -1


def _compute_residual_range_with_numpy(
    beta: FloatArray, g: FloatArray, lower_bounds: FloatArray, upper_bounds: FloatArray
) -> tuple[float, float]:
    return g[beta < upper_bounds].max(initial=-np.inf), g[beta > lower_bounds].min(initial=np.inf)


@register_jit_helper(inline=False, numpy_equivalent=_compute_residual_range_with_numpy)
def compute_residual_range(
    beta: FloatArray, g: FloatArray, lower_bounds: FloatArray, upper_bounds: FloatArray
) -> tuple[float, float]:
    """Return the largest `g` whose β can increase, and the smallest `g` whose β can decrease."""
    max_increasable, min_decreasable = -np.inf, np.inf
    for k in range(len(g)):
        max_increasable = max(max_increasable, g[k] if beta[k] < upper_bounds[k] else -np.inf)
        min_decreasable = min(min_decreasable, g[k] if beta[k] > lower_bounds[k] else np.inf)
    return max_increasable, min_decreasable


def _select_decrease_with_numpy(
    beta: FloatArray, g: FloatArray, lower_bounds: FloatArray, diagonal: FloatArray, i: int, row: FloatArray
) -> tuple[int, float]:
    excess, curvature = g[i] - g, np.maximum(diagonal[i] + diagonal - 2.0 * row, _MIN_CURVATURE * diagonal[i])
    is_candidate = (beta > lower_bounds) & (excess > 0)
    j = find_max_score_row(excess * excess / curvature, is_candidate)
    return j, excess[find_max_score_row(excess, is_candidate)] if j >= 0 else 0.0


@register_jit_helper(numpy_equivalent=_select_decrease_with_numpy)
def _select_index_to_decrease(
    beta: FloatArray, g: FloatArray, lower_bounds: FloatArray, diagonal: FloatArray, i: int, row: FloatArray
) -> tuple[int, float]:
    """Return the index that maximizes the objective decrease when paired with `i` (or −1), and the KKT violation."""
    best_packed, max_violation_packed, g_i, K_ii = 0, 0, g[i], diagonal[i]
    for k in range(len(g)):
        excess = g_i - g[k]
        curvature = max(K_ii + diagonal[k] - 2.0 * row[k], _MIN_CURVATURE * K_ii)
        is_candidate = (beta[k] > lower_bounds[k]) & (excess > 0)
        best_packed = max(best_packed, pack_score_and_row(excess * excess / curvature, k) if is_candidate else 0)
        max_violation_packed = max(max_violation_packed, pack_score_and_row(excess, k) if is_candidate else 0)
    return (unpack_row(best_packed), g_i - g[unpack_row(max_violation_packed)]) if best_packed else (-1, 0.0)


@register_jit_helper(numpy_equivalent=lambda g, delta, row_i, row_j: np.subtract(g, delta * (row_i - row_j), out=g))
def _subtract_row_difference(g: FloatArray, delta: float, row_i: FloatArray, row_j: FloatArray) -> None:
    for k in range(len(g)):
        g[k] -= delta * (row_i[k] - row_j[k])


@jit_compile
def run_smo(
    cache: KernelRowCache,
    beta: FloatArray,
    g: FloatArray,
    lower_bounds: FloatArray,
    upper_bounds: FloatArray,
    tolerance: float,
    max_steps: int,
    trace: FloatArray,
    cancel_flag: FloatArray,
) -> tuple[int, float]:
    """Optimize `beta` and `g` in place, and return the step count and the remaining violation.

    The first `len(trace)` steps are recorded in `trace` as (i, j, βi, βj, increase in the dual objective).
    """
    diagonal = cache.diagonal
    step_count, threshold = 0, np.inf
    while True:
        reserve_two_rows(cache)
        i = _select_index_to_increase(beta, g, upper_bounds, threshold)
        if i < 0:
            _, threshold = compute_residual_range(beta, g, lower_bounds, upper_bounds)
            i = _select_index_to_increase(beta, g, upper_bounds, threshold)
        if i < 0:
            return step_count, 0.0
        row_i = cache.pool[load_kernel_row(cache, i)]
        j, violation = _select_index_to_decrease(beta, g, lower_bounds, diagonal, i, row_i)
        if violation <= tolerance or step_count == max_steps or cancel_flag[0]:
            return step_count, violation
        row_j = cache.pool[load_kernel_row(cache, j)]
        curvature = max(diagonal[i] + diagonal[j] - 2.0 * row_i[j], _MIN_CURVATURE * diagonal[i])
        distance_to_bound_i, distance_to_bound_j = upper_bounds[i] - beta[i], beta[j] - lower_bounds[j]
        delta = min((g[i] - g[j]) / curvature, min(distance_to_bound_i, distance_to_bound_j))
        beta[i] = upper_bounds[i] if delta == distance_to_bound_i else beta[i] + delta
        beta[j] = lower_bounds[j] if delta == distance_to_bound_j else beta[j] - delta
        if step_count < len(trace):
            trace[step_count, 0], trace[step_count, 1], trace[step_count, 2], trace[step_count, 3] = (
                i,
                j,
                beta[i],
                beta[j],
            )
            trace[step_count, 4] = delta * (g[i] - g[j] - delta * curvature / 2)
        threshold = g[i] - 2.0 * violation  # Close to the next maximum, so that the packed scores keep their precision.
        span = slice(min(cache.spans[i, 0], cache.spans[j, 0]), max(cache.spans[i, 1], cache.spans[j, 1]))
        _subtract_row_difference(g[span], delta, row_i[span], row_j[span])
        step_count += 1
