"""Decomposition of the dual problem stated in `smo`, for any kernel and any number of points.

Each iteration selects a working set (the free points and the largest KKT violators), optimizes it with SMO and the
active-set method, and updates every point's residual. Only the working set's kernel values are stored (Joachims,
1999). It stops when the violation is within rounding error.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.jit import jit_compile
from marginlab.core.kernels import to_feature_major
from marginlab.core.kernels.jit_loops import KernelParams, compute_kernel_sum
from marginlab.core.progress import Monitor
from marginlab.core.solvers.dual.active_set import compute_objective_decrease
from marginlab.core.solvers.dual.kernel_cache import (
    create_subset_cache,
    estimate_rounding_error,
    get_center_index,
    sum_cached_rows,
)
from marginlab.core.solvers.dual.selection import (
    MAX_WORKING_SET_SIZE,
    MIN_ENTERING_COUNT,
    is_single_working_set,
    select_working_set,
)
from marginlab.core.solvers.dual.smo import compute_residual_range
from marginlab.core.solvers.dual.working_set import (
    KKT_TOLERANCE,
    SMALL_PROBLEM_SIZE,
    compute_box_bounds,
    optimize_working_set,
)
from marginlab.core.solvers.problem import SvmProblem
from marginlab.core.solvers.vector_ops import add_scaled_vector, compute_difference, copy_vector, gather_values

MAX_ROUNDING_ERROR = 0.01  # An f with a larger error is rejected.
_NEGLIGIBLE_ROUNDING_ERROR = 1e-12  # Below this, SMO's running sums are as accurate as Kahan sums.
_MAX_STALLED_ITERATIONS = 5  # The limit on consecutive iterations whose objective decrease is within rounding error.
_EXACT_VIOLATION, _SMALL_SET_EXACT_VIOLATION = (
    0.03,
    0.5,
)  # Below these violations, a working set (or a small one) is solved exactly.
# `optimize_working_set` sizes its first run of SMO by the violation. At β = 0, that of a regression reflects only the
# distribution of the targets. This value gives 0.4 steps per variable, which was fastest on 100 to 250 rows.
_REGRESSION_START_VIOLATION = 1.25


@dataclass
class DualState:
    beta: FloatArray
    sums: FloatArray  # Σβ·K at each variable.
    accumulated_error: float = 0.0  # A bound on the rounding error that updates have added to `sums`.


class _DualProblem(NamedTuple):
    centers: FloatArray  # The first three fields are those of `KernelOperands`.
    columns: FloatArray
    kernel_params: KernelParams
    diagonal: FloatArray  # This field and the following ones have an entry for each variable.
    targets: FloatArray
    low: FloatArray
    high: FloatArray


def compute_variable_sums(svm_problem: SvmProblem, beta: FloatArray, monitor: Monitor) -> FloatArray:
    """Return Σ `beta`·K at each variable of `svm_problem`."""
    X, coefficients = svm_problem.X, svm_problem.sum_per_row(beta)
    return svm_problem.repeat_per_variable(
        svm_problem.kernel.compute_weighted_sum(to_feature_major(X), X, coefficients, monitor)
    )


def run_decomposition(svm_problem: SvmProblem, state: DualState, monitor: Monitor, operation_budget: float) -> float:
    """Optimize the feasible `state` in place, and return the rounding error of f. `svm_problem.cost` must be finite.

    Stop early if that error reaches `MAX_ROUNDING_ERROR`, or after about `operation_budget` multiplications.
    """
    X, kernel, targets, beta = svm_problem.X, svm_problem.kernel, svm_problem.targets, state.beta
    operands, diagonal = kernel.build_dual_operands(X, monitor)
    bounds = compute_box_bounds(svm_problem.y, svm_problem.cost * svm_problem.weights)
    problem = _DualProblem(*operands, svm_problem.repeat_per_variable(diagonal), targets, *bounds)
    stalled_iterations, min_violation, pool = 0, 2.0, None
    is_small = is_single_working_set(svm_problem)
    violation, rounding_error = _compute_violation_and_error(
        beta, state.sums, targets, problem.low, problem.high, problem.diagonal
    )
    is_small_regression = len(X) < len(targets) <= SMALL_PROBLEM_SIZE
    if is_small_regression and violation > 2 * KKT_TOLERANCE and not np.count_nonzero(beta):
        violation = _REGRESSION_START_VIOLATION
    while True:
        should_abort = (
            stalled_iterations > _MAX_STALLED_ITERATIONS
            or operation_budget < 0
            or not rounding_error < MAX_ROUNDING_ERROR
        )
        if violation <= 2 * (KKT_TOLERANCE + rounding_error) or should_abort:
            if not state.accumulated_error > KKT_TOLERANCE / 4:
                return rounding_error + state.accumulated_error
            state.sums = compute_variable_sums(svm_problem, beta, monitor)
            state.accumulated_error = 0.0
            violation, rounding_error = _compute_violation_and_error(
                beta, state.sums, targets, problem.low, problem.high, problem.diagonal
            )
            continue

        rows = (
            np.arange(len(targets))
            if is_small
            else select_working_set(svm_problem, beta, targets - state.sums, problem.low, problem.high)
        )
        working_set_size = len(rows)
        if pool is None or pool.size < working_set_size * working_set_size:
            del pool
            pool = np.empty(min(working_set_size + working_set_size // 2, MAX_WORKING_SET_SIZE, len(targets)) ** 2)
        # Solving a working set exactly is wasted while points outside it still violate their conditions.
        is_near_optimum = violation < _EXACT_VIOLATION or (
            working_set_size < 2 * MIN_ENTERING_COUNT and violation < _SMALL_SET_EXACT_VIOLATION
        )
        target_violation, previous_error = (
            0.0 if working_set_size == len(targets) or is_near_optimum else violation / 10,
            rounding_error,
        )
        operation_count, has_improved, violation, rounding_error = _optimize_working_set_and_update_sums(
            problem,
            rows,
            is_small,
            pool,
            beta,
            state.sums,
            violation,
            target_violation,
            monitor.cancel_flag,
        )
        min_violation = min(min_violation, max(violation, KKT_TOLERANCE))
        monitor.report_progress("Fitting", math.log(min_violation / 2) / math.log(KKT_TOLERANCE / 2))
        stalled_iterations, operation_budget = (
            0 if has_improved else stalled_iterations + 1,
            operation_budget - operation_count,
        )
        state.accumulated_error = math.hypot(state.accumulated_error, previous_error, rounding_error)


@jit_compile
def _compute_violation_and_error(
    beta: FloatArray,
    kernel_sums: FloatArray,
    targets: FloatArray,
    lower_bounds: FloatArray,
    upper_bounds: FloatArray,
    diagonal: FloatArray,
) -> tuple[float, float]:
    """Return the KKT violation of `beta`, as `smo` defines it, and the estimated rounding error of `kernel_sums`."""
    residuals = compute_difference(targets, kernel_sums)
    max_increasable, min_decreasable = compute_residual_range(beta, residuals, lower_bounds, upper_bounds)
    return max_increasable - min_decreasable, estimate_rounding_error(beta, diagonal)


@jit_compile
def _optimize_working_set_and_update_sums(
    problem: _DualProblem,
    rows: IntArray,
    is_whole_problem: bool,
    pool: FloatArray,
    beta: FloatArray,
    kernel_sums: FloatArray,
    violation: float,
    target_violation: float,
    cancel_flag: FloatArray,
) -> tuple[float, bool, float, float]:
    """Optimize `beta` on the working set `rows`, and update all `kernel_sums`, both in place.

    If `is_whole_problem`, `rows` is every variable in order.
    Return the operation count, whether the objective decreased, the new violation and the new rounding error.
    """
    targets, lower_bounds, upper_bounds, diagonal = problem.targets, problem.low, problem.high, problem.diagonal
    centers, columns, kernel_params = problem.centers, problem.columns, problem.kernel_params
    cache = create_subset_cache(centers, columns, kernel_params, diagonal, rows, is_whole_problem, pool)
    rounding_error = estimate_rounding_error(beta, diagonal)
    old_beta, old_g = gather_values(beta, rows), gather_values(compute_difference(targets, kernel_sums), rows)
    new_beta, new_g = np.empty(len(rows)), np.empty(len(rows))
    copy_vector(new_beta, old_beta)
    copy_vector(new_g, old_g)
    _, operation_count = optimize_working_set(
        cache,
        new_beta,
        new_g,
        gather_values(lower_bounds, rows),
        gather_values(upper_bounds, rows),
        violation,
        target_violation,
        cancel_flag,
    )

    changed_count = 0
    for index, row in enumerate(rows):
        beta[row], changed_count = new_beta[index], changed_count + int(new_beta[index] != old_beta[index])
    if (
        len(rows) == len(targets)
        and max(rounding_error, estimate_rounding_error(beta, diagonal)) < _NEGLIGIBLE_ROUNDING_ERROR
    ):
        for index, row in enumerate(rows):
            kernel_sums[row] = targets[row] - new_g[index]
    else:
        point_count = cache.columns.shape[1]
        coefficient_changes = np.zeros(point_count if is_whole_problem else len(cache.centers))
        for index in range(len(rows)):
            center_index = index % point_count if is_whole_problem else get_center_index(cache, index)
            coefficient_changes[center_index] += new_beta[index] - old_beta[index]
        if is_whole_problem:
            sum_changes = sum_cached_rows(cache, coefficient_changes)
        else:
            sum_changes = compute_kernel_sum(columns, cache.centers, coefficient_changes, kernel_params, cancel_flag)
        for first_index in range(0, len(kernel_sums), len(sum_changes)):
            add_scaled_vector(kernel_sums[first_index : first_index + len(sum_changes)], 1.0, sum_changes)
    update_operation_count = changed_count * columns.shape[1] * (len(columns) + 8) / 3
    has_objective_decreased = compute_objective_decrease(old_beta, old_g, new_beta, new_g, rounding_error) > 0
    violation, rounding_error = _compute_violation_and_error(
        beta, kernel_sums, targets, lower_bounds, upper_bounds, diagonal
    )
    return operation_count + update_operation_count, has_objective_decreased, violation, rounding_error
