"""Shrinking, as in LIBSVM: near the optimum, SMO skips the variables that will stay at their bounds.

The kernel values of the other variables are copied into a smaller cache, so that each step reads less memory.
"""

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.jit import jit_compile, register_jit_helper
from marginlab.core.kernels.jit_loops import PRECOMPUTED_MODE
from marginlab.core.solvers.dual.kernel_cache import (
    KernelRowCache,
    add_scaled_kernel_row,
    allocate_row_cache,
    load_kernel_row,
)
from marginlab.core.solvers.dual.smo import compute_residual_range, run_smo
from marginlab.core.solvers.vector_ops import gather_values

_MAX_VIOLATION = 0.05  # Above this violation, too many variables would have to leave their bounds later.
_MARGIN_FRACTION = 0.3  # As a fraction of the violation. A variable this near to violation remains active.
_MAX_ACTIVE_FRACTION = 0.7  # As a fraction of the kernel values that a step reads without shrinking.


@jit_compile
def run_smo_with_shrinking(
    cache: KernelRowCache,
    beta: FloatArray,
    g: FloatArray,
    lower_bounds: FloatArray,
    upper_bounds: FloatArray,
    tolerance: float,
    max_steps: int,
    cancel_flag: FloatArray,
) -> tuple[int, float]:
    """Optimize `beta` and `g` in place as `run_smo` does, and return the step count and the violation of all variables.

    In that count and in `max_steps`, a step on a fraction of the variables counts as that fraction of a step.
    """
    empty_trace, step_count = np.empty((0, 5)), 0
    variables = _find_active_variables(beta, g, lower_bounds, upper_bounds)
    max_shrunk_steps = max_steps * len(beta) // max(len(variables), 1)
    if len(variables) <= max_shrunk_steps and _is_shrinking_faster(cache, variables):
        active_beta = gather_values(beta, variables)
        shrunk_step_count, _ = run_smo(
            _create_nested_cache(cache, variables),
            active_beta,
            gather_values(g, variables),
            gather_values(lower_bounds, variables),
            gather_values(upper_bounds, variables),
            tolerance / 2,  # Updating `g` adds rounding error.
            max_shrunk_steps,
            empty_trace,
            cancel_flag,
        )
        step_count = (shrunk_step_count * len(variables) + len(beta) - 1) // len(beta)
        for index in range(len(variables)):
            k = variables[index]
            if active_beta[index] != beta[k]:
                add_scaled_kernel_row(g, beta[k] - active_beta[index], cache, k)
                beta[k] = active_beta[index]
    full_step_count, violation = run_smo(
        cache, beta, g, lower_bounds, upper_bounds, tolerance, max_steps - step_count, empty_trace, cancel_flag
    )
    return step_count + full_step_count, violation


@register_jit_helper()
def _find_active_variables(
    beta: FloatArray, g: FloatArray, lower_bounds: FloatArray, upper_bounds: FloatArray
) -> IntArray:
    """Return the variables whose `g` is near that of a violating pair, or none above `_MAX_VIOLATION`."""
    max_increasable, min_decreasable = compute_residual_range(beta, g, lower_bounds, upper_bounds)
    violation = max_increasable - min_decreasable
    margin = _MARGIN_FRACTION * violation
    variables, active_count = np.empty(len(g), np.int64), 0
    for k in range(len(g) if 0 < violation < _MAX_VIOLATION else 0):
        can_increase = beta[k] < upper_bounds[k] and g[k] > min_decreasable - margin
        if can_increase or (beta[k] > lower_bounds[k] and g[k] < max_increasable + margin):
            variables[active_count] = k
            active_count += 1
    return variables[:active_count]


@register_jit_helper()
def _is_shrinking_faster(cache: KernelRowCache, variables: IntArray) -> bool:
    """Return whether `variables` are few enough relative to their rows' spans, and `cache` never evicts a row."""
    if not 0 < len(variables) <= _MAX_ACTIVE_FRACTION * len(cache.diagonal) or len(cache.pool) < len(cache.diagonal):
        return False
    span_total = 0
    for k in variables:
        load_kernel_row(cache, k)
        span_total += cache.spans[k, 1] - cache.spans[k, 0]
    return len(variables) <= _MAX_ACTIVE_FRACTION * span_total / len(variables)


@register_jit_helper()
def _create_nested_cache(cache: KernelRowCache, variables: IntArray) -> KernelRowCache:
    """Return an empty cache for `variables`, whose stored Gram matrix is `cache.pool`."""
    size = len(variables)
    columns = np.empty((2, size))
    for index in range(size):
        columns[0, index], columns[1, index] = variables[index], load_kernel_row(cache, variables[index])
    params, diagonal = (PRECOMPUTED_MODE, 0.0, 0.0, 0, 0.0), gather_values(cache.diagonal, variables)
    return allocate_row_cache(cache.pool, columns, params, diagonal, np.empty((size, size)))
