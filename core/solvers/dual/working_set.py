"""Solve the dual problem stated in `smo` on one working set, alternating SMO and the active-set method."""

import math

import numpy as np

from marginlab.core.arrays import FloatArray
from marginlab.core.jit import jit_compile, register_jit_helper
from marginlab.core.solvers.dual.active_set import measure_free_set, run_dual_active_set
from marginlab.core.solvers.dual.kernel_cache import KernelRowCache, estimate_rounding_error
from marginlab.core.solvers.dual.shrinking import run_smo_with_shrinking

KKT_TOLERANCE = 1e-10
SMALL_PROBLEM_SIZE = 500  # In points.
_MAX_ITERATIONS = 20
_OPERATIONS_PER_STEP = 6  # Multiplications per point in one SMO step.


def compute_box_bounds(y: FloatArray, costs: FloatArray | float) -> tuple[FloatArray, FloatArray]:
    """Return the lower and upper bounds of β = α·y, for 0 ≤ α ≤ `costs`."""
    signed_costs = y * costs
    return np.minimum(signed_costs, 0.0), np.maximum(signed_costs, 0.0)


@jit_compile
def optimize_working_set(
    cache: KernelRowCache,
    beta: FloatArray,
    g: FloatArray,
    lower_bounds: FloatArray,
    upper_bounds: FloatArray,
    violation: float,
    target_violation: float,
    cancel_flag: FloatArray,
) -> tuple[bool, int]:
    """Optimize `beta` and `g` in place. Return whether `violation` reached `target_violation`, and the operation count.

    SMO steps are cheap, but their number is unbounded. The active-set method takes over once SMO has used as many
    operations as that method is estimated to need.
    """
    point_count, operation_count, smo_step_total = len(beta), 0, 0
    # For a small problem near its optimum, the active-set method is fastest.
    max_steps = 8 + int(point_count * min(violation / 2, 1.0) ** (2.0 if point_count <= SMALL_PROBLEM_SIZE else 1.0))
    for iteration in range(_MAX_ITERATIONS):
        tolerance, previous_violation = (
            max(target_violation, KKT_TOLERANCE + estimate_rounding_error(beta, cache.diagonal)),
            violation,
        )
        # The first iteration stops early to estimate the active-set cost.
        smo_tolerance = tolerance if iteration else max(tolerance, violation / 100)
        step_count, violation = run_smo_with_shrinking(
            cache, beta, g, lower_bounds, upper_bounds, smo_tolerance, max_steps, cancel_flag
        )
        operation_count, smo_step_total = (
            operation_count + _OPERATIONS_PER_STEP * point_count * step_count,
            smo_step_total + step_count,
        )
        if violation <= tolerance:
            return True, operation_count
        free_count, bandwidth = measure_free_set(cache, beta, lower_bounds, upper_bounds)
        convergence_rate = math.log(max(previous_violation / violation, 1.0)) / max(step_count, 1)
        active_set_cost = _estimate_active_set_cost(
            point_count, free_count, bandwidth, violation, tolerance, convergence_rate
        )
        if not free_count:
            max_steps = 2 * max_steps
        elif smo_step_total >= active_set_cost:
            has_converged, active_set_operations = run_dual_active_set(
                cache, beta, g, lower_bounds, upper_bounds, tolerance, cancel_flag
            )
            operation_count, smo_step_total, max_steps = operation_count + active_set_operations, 0, 10
            if has_converged:
                return True, operation_count
        else:
            max_steps = int(min(active_set_cost - smo_step_total, 3 * smo_step_total)) + 10
    return False, operation_count


@register_jit_helper()
def _estimate_active_set_cost(
    point_count: int, free_count: int, bandwidth: float, violation: float, tolerance: float, convergence_rate: float
) -> float:
    """Return the estimated cost of the active-set method, as a number of SMO steps.

    `convergence_rate` is the decrease in log(`violation`) per SMO step.
    """
    factorization_cost = free_count * bandwidth * (bandwidth / 50 + 3) / point_count
    if convergence_rate * factorization_cost < math.log(
        violation / tolerance
    ):  # SMO would not converge first, so switch earlier.
        factorization_cost /= 3
    pivoting_cost = free_count**2 * bandwidth * min(violation, 1.0) / (20 * point_count)  # It grows with the violation.
    return factorization_cost + pivoting_cost
