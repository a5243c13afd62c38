"""The dual solver, for large or infinite feature spaces. It uses only kernel values, never explicit features."""

import math
from dataclasses import dataclass

import numpy as np

from marginlab.core.arrays import FloatArray, create_ones
from marginlab.core.decision_functions import BasisExpansion, LinearFunction
from marginlab.core.decision_functions.kernel_expansions import create_kernel_expansion
from marginlab.core.kernels import Kernel, PolynomialKernel, to_feature_major
from marginlab.core.progress import Monitor
from marginlab.core.solvers.certificate import SolverResult
from marginlab.core.solvers.dual.decomposition import DualState, compute_variable_sums, run_decomposition
from marginlab.core.solvers.dual.working_set import KKT_TOLERANCE
from marginlab.core.solvers.problem import SvmProblem
from marginlab.core.solvers.row_weights import distribute_alpha_sum
from marginlab.core.solvers.warm_start import WarmStart, compute_beta_changes

_NEGLIGIBLE_PENALTY = 1e-6  # As a fraction of ‖w‖².
_MAX_TERM_MAGNITUDE = 1e15  # Larger terms leave no significant digit in f.
_DENSITY_SAMPLE_SIZE = 64  # The number of rows from which a one-class cold start estimates the density.
_MIN_DENSITY_STRIDE = 8  # A denser sample costs more kernel rows than it saves.


@dataclass(frozen=True, eq=False, kw_only=True)
class DualResult(SolverResult):
    kernel: Kernel
    beta: FloatArray  # Summed over the variables of each row.


def solve_dual_problem(
    problem: SvmProblem, start: WarmStart | None, monitor: Monitor, operation_budget: float
) -> SolverResult:
    """Solve the dual of `problem`, stopping early after about `operation_budget` multiplications."""
    if start and _is_still_optimal(start, problem):
        return start.solution.solver_result
    center = create_ones(len(problem.X)).dot(problem.X) / len(problem.X) if problem.kernel.is_linear else None
    if center is not None:
        problem = _center_linear_problem(problem, center)
    points, kernel = problem.X, problem.kernel
    if problem.beta_sum and kernel.is_linear:
        state = _build_linear_one_class_state(problem, start)
    else:
        state = _build_warm_state(problem, start, monitor) if start else _build_cold_state(problem, monitor)
    if math.isinf(problem.cost):
        # A hard margin has no upper bound on α. This bound prevents overflow; rounding error stops the fit earlier.
        problem = problem._replace(cost=_MAX_TERM_MAGNITUDE / (float(kernel.compute_diagonal(points).max()) or 1.0))
    rounding_error = run_decomposition(problem, state, monitor, operation_budget)

    beta = problem.sum_per_row(state.beta)
    if center is None:
        function: BasisExpansion = create_kernel_expansion(kernel, points, beta)
        norm_squared = max(float(state.beta.dot(state.sums)), 0.0)
    else:
        w = beta.dot(points) + problem.beta_sum * center
        function, state.sums = LinearFunction.from_weights(w, 0.0, center), problem.repeat_per_variable(points.dot(w))
        norm_squared = float(w.dot(w))
    return DualResult(function, state.sums, np.abs(state.beta), norm_squared, rounding_error, kernel=kernel, beta=beta)


def _center_linear_problem(problem: SvmProblem, center: FloatArray) -> SvmProblem:
    """Return the equivalent of the linear `problem` on its rows minus `center`, with a positive Gram diagonal."""
    points = problem.X - center
    if not problem.beta_sum:
        return problem._replace(X=points, kernel=problem.kernel.with_positive_diagonal())
    # w = Σβ·(x − center) + beta_sum·center. The second term does not depend on β, so it moves into the linear term.
    kernel = PolynomialKernel(1, constant=float(np.vdot(points, points)) / len(points) or 1.0)
    target_margins = problem.target_margins - points.dot(problem.beta_sum * center)  # Every y is 1.
    return problem._replace(X=points, kernel=kernel, target_margins=target_margins)


def _build_cold_state(problem: SvmProblem, monitor: Monitor) -> DualState:
    """Return a feasible state of `problem`: β = 0, or for one class, β at its bound where the density is lowest."""
    beta = np.zeros(len(problem.y))
    if not problem.beta_sum:
        return DualState(beta, np.zeros(len(beta)))
    sample = problem.X[:: max(1 + len(beta) // _DENSITY_SAMPLE_SIZE, _MIN_DENSITY_STRIDE)].copy()
    sample_beta = create_ones(len(sample))  # Only the order of the sums is used.
    estimated_sums = problem.kernel.compute_weighted_sum(to_feature_major(problem.X), sample, sample_beta, monitor)
    beta = distribute_alpha_sum(estimated_sums, problem.weights, problem.cost, problem.beta_sum)
    return DualState(beta, compute_variable_sums(problem, beta, monitor))


def _build_linear_one_class_state(problem: SvmProblem, start: WarmStart | None) -> DualState:
    """Return the best feasible state of the centered, linear one-class `problem`, among `start` and two cold starts.

    The cold starts select the rows nearest to the origin (for off-center data) and the first rows (for w near 0).
    """
    X, targets, variable_count = problem.X, problem.target_margins, len(problem.y)

    def compute_objective(beta: FloatArray) -> float:
        """Return the dual objective of `beta` that is minimized. It is 0 for a uniform β."""
        centered_w = beta.dot(X)
        return float(centered_w.dot(centered_w)) / 2 - float(beta.dot(targets))

    beta = distribute_alpha_sum(-targets, problem.weights, problem.cost, problem.beta_sum)
    if compute_objective(beta) > 0:
        beta = min(beta, problem.build_initial_beta(), key=compute_objective)
    if start and len(start.X) == len(X):
        beta = min(beta, start.compute_feasible_beta(np.arange(variable_count), problem)[0], key=compute_objective)
    return DualState(beta, X.dot(beta.dot(X)))  # The kernel's constant adds the same to every sum, and is omitted.


def _is_still_optimal(start: WarmStart, problem: SvmProblem) -> bool:
    """Return whether the solution in `start` is also optimal for `problem`.

    A classifier with no α at its upper bound solves the hard-margin problem, so it is optimal for every cost whose
    upper bounds exceed its α.
    """
    X, y, row_weights, cost = problem.X, problem.y, problem.weights, problem.cost
    previous_solution, solver_result = start.solution, start.solution.solver_result
    return (
        previous_solution.objective
        < (0.5 + _NEGLIGIBLE_PENALTY) * previous_solution.norm_squared  # The cheapest test comes first.
        and problem.has_unit_margins
        and isinstance(solver_result, DualResult)
        and solver_result.kernel == problem.kernel.with_positive_diagonal()
        and solver_result.rounding_error < KKT_TOLERANCE
        and len(y) == len(start.y)
        and not np.count_nonzero(solver_result.alpha >= np.minimum(cost * row_weights, previous_solution.row_costs))
        and all(
            current_array is previous_array or np.array_equal(current_array, previous_array)
            for current_array, previous_array in ((X, start.X), (y, start.y))
        )
    )


def _build_warm_state(problem: SvmProblem, start: WarmStart, monitor: Monitor) -> DualState:
    """Return a `DualState` with the β of `start` made feasible, and its kernel sums.

    The sums are updated incrementally if that needs fewer than half of the terms, and are otherwise recomputed.
    """
    X, kernel = problem.X, problem.kernel
    previous_result, previous_rows = start.solution.solver_result, start.match_previous_rows(X)
    variable_beta, beta_scale = start.compute_feasible_beta(previous_rows, problem)
    beta = problem.sum_per_row(variable_beta)
    if isinstance(previous_result, DualResult) and previous_result.kernel == kernel and not kernel.is_linear:
        beta_changes, new_rows, update_term_count, recompute_term_count = compute_beta_changes(
            start.X, previous_result.beta * beta_scale, previous_rows, X, beta
        )
        if update_term_count < recompute_term_count // 2 and len(new_rows) < len(X) // 4:
            kernel_sums = previous_result.sums[previous_rows] * beta_scale
            if update_term_count:
                centers, coefficients = (
                    np.concatenate([start.X, X[new_rows]]),
                    np.concatenate([beta_changes, beta[new_rows]]),
                )
                kernel_sums += kernel.compute_weighted_sum(to_feature_major(X), centers, coefficients, monitor)
            if len(new_rows):
                kernel_sums[new_rows] = kernel.compute_weighted_sum(to_feature_major(X[new_rows]), X, beta, monitor)
            return DualState(
                variable_beta,
                problem.repeat_per_variable(kernel_sums),
                1.1 * beta_scale * previous_result.rounding_error,
            )
    return DualState(variable_beta, compute_variable_sums(problem, variable_beta, monitor))
