"""Solve the SVM problem with the primal or the dual solver, and accept only a certified solution."""

import math
from collections.abc import Iterator

import numpy as np

from marginlab.core.arrays import FloatArray
from marginlab.core.errors import BeyondPrecision, NotSeparable
from marginlab.core.kernels import DotProductKernel, Kernel
from marginlab.core.kernels.definiteness import is_indefinite_on, is_refuted_by_sample
from marginlab.core.progress import Monitor
from marginlab.core.solvers.certificate import (
    MAX_OPTIMAL_GAP,
    CertifiedSolution,
    SolverResult,
    certify_result,
    is_within_rounding_error,
)
from marginlab.core.solvers.dual.decomposition import MAX_ROUNDING_ERROR
from marginlab.core.solvers.dual.solver import solve_dual_problem
from marginlab.core.solvers.dual.working_set import KKT_TOLERANCE
from marginlab.core.solvers.indefinite import find_stationary_point
from marginlab.core.solvers.primal.solver import MAX_ACTIVE_SET_TERMS, PrimalResult, solve_primal
from marginlab.core.solvers.problem import SvmProblem
from marginlab.core.solvers.warm_start import WarmStart

__all__ = ["MAX_OPTIMAL_GAP", "CertifiedSolution", "WarmStart", "has_explicit_features", "solve_problem", "solve_svm"]

_MAX_PRIMAL_ROUNDING_ERROR = 3e-5  # In units of f.
_MAX_PRIMAL_TERMS = 1100  # The largest feature space that the primal solver builds.
_MAX_PRIMAL_CELLS = 60_000_000  # 480 MB of features.


def solve_svm(
    X: FloatArray,
    y: FloatArray,
    row_weights: FloatArray,
    kernel: Kernel,
    cost: float,
    start: WarmStart | None,
    monitor: Monitor,
) -> CertifiedSolution:
    """Return the certified optimum for the labels `y` (±1), starting from `start` if that converges.

    Each row's slack costs `cost` times its entry in `row_weights`. `cost` is infinite for a hard margin.
    """
    return solve_problem(SvmProblem.from_labels(X, y, row_weights, kernel, cost), start, monitor)


def solve_problem(problem: SvmProblem, start: WarmStart | None, monitor: Monitor) -> CertifiedSolution:
    """Return the certified optimum of `problem`, starting from `start` if that converges.

    If the Gram matrix is found to be indefinite, the result is only a stationary point, and its gap is infinite.
    """
    X, kernel, cost = problem.X, problem.kernel, problem.cost
    if math.isinf(cost):
        _check_no_conflicting_duplicates(X, problem.y)
    if is_refuted_by_sample(kernel, X):
        return find_stationary_point(problem, monitor)
    try:
        with np.errstate(all="ignore"):  # Overflow makes the duality gap infinite.
            for warm_start in (start, None) if start else (None,):
                if solution := _select_best_solution(_generate_results(problem, warm_start, monitor), problem):
                    return solution
    except NotSeparable as error:
        assert isinstance(kernel, DotProductKernel)  # Only the primal solver proves inseparability.
        raise NotSeparable(_format_inseparability_message(X.shape[1], kernel), error.rows) from None
    if is_indefinite_on(kernel, X):
        return find_stationary_point(problem, monitor)
    if math.isinf(cost):
        raise BeyondPrecision(
            "The classes are not separable by any margin that float64 can represent."
            f" Try a soft margin, or {kernel.separability_fix_hint}."
        )
    raise BeyondPrecision(
        f"This fit exceeds the precision of float64. Try standardizing, or a lower {kernel.precision_parameter}."
    )


def has_explicit_features(kernel: DotProductKernel, X: FloatArray) -> bool:
    """Return whether the feature space of `kernel` is small enough for a primal solver to compute it on `X`."""
    term_count = kernel.count_terms(X.shape[1])
    return term_count <= _MAX_PRIMAL_TERMS and term_count * len(X) <= _MAX_PRIMAL_CELLS


def _select_best_solution(results: Iterator[SolverResult], problem: SvmProblem) -> CertifiedSolution | None:
    """Return the first solution in `results` whose duality gap is within rounding error.

    Otherwise return the solution with the smallest gap, or None if every gap exceeds `MAX_OPTIMAL_GAP`.
    """
    best_solution = None
    for result in results:
        solution = certify_result(result, problem)
        if result.rounding_error < MAX_ROUNDING_ERROR and solution.gap <= (
            best_solution.gap if best_solution else MAX_OPTIMAL_GAP
        ):
            best_solution = solution
            if is_within_rounding_error(solution.gap, result.rounding_error):
                break
    return best_solution


def _generate_results(problem: SvmProblem, start: WarmStart | None, monitor: Monitor) -> Iterator[SolverResult]:
    """Yield candidate results from the primal solver, or from the dual solver if the feature space is too large.

    For explicit features with more than `MAX_ACTIVE_SET_TERMS` terms, the dual solver runs first, limited to the
    primal solver's estimated operation count. The dual solver is much faster when the classes overlap little.
    The primal solver does not support a nonzero `problem.beta_sum`.
    """
    X, kernel = problem.X, problem.kernel
    if problem.beta_sum or not (isinstance(kernel, DotProductKernel) and has_explicit_features(kernel, X)):
        yield solve_dual_problem(problem, start, monitor, operation_budget=math.inf)
        return
    term_count = kernel.count_terms(X.shape[1])
    if term_count > MAX_ACTIVE_SET_TERMS and not (start and isinstance(start.solution.solver_result, PrimalResult)):
        operation_budget = term_count**2 * (4 * len(problem.y) + 10 * term_count)
        result = solve_dual_problem(problem, start, monitor, operation_budget)
        if result.rounding_error < 10 * KKT_TOLERANCE:
            yield result
    for result in solve_primal(problem, kernel, start, monitor):
        if result.rounding_error < _MAX_PRIMAL_ROUNDING_ERROR:
            yield result


def _check_no_conflicting_duplicates(X: FloatArray, y: FloatArray) -> None:
    """Raise `NotSeparable` if a point occurs in both classes. The RBF kernel separates any other labeling."""
    sorted_column = np.sort(X[:, 0])
    if not np.count_nonzero(sorted_column[1:] == sorted_column[:-1]):
        return
    sort_indices = np.lexsort((y, *X.T))
    conflict_indices = (
        (X[sort_indices[1:]] == X[sort_indices[:-1]]).all(axis=1) & (y[sort_indices[1:]] != y[sort_indices[:-1]])
    ).nonzero()[0]
    if len(conflict_indices):
        raise NotSeparable(
            "The classes are not separable: the same point is in both. Move one, or try the SVM's soft margin.",
            np.unique(sort_indices[[conflict_indices, conflict_indices + 1]]),
        )


def _format_inseparability_message(feature_count: int, kernel: DotProductKernel) -> str:
    if kernel.is_linear:
        boundary_name = {1: "threshold", 2: "straight line"}.get(feature_count, "hyperplane")
        return f"The classes are not separable by any {boundary_name}. Try the SVM's soft margin, or a kernel."
    return f"The classes are not separable at degree {kernel.degree}. Try the SVM's soft margin, or a higher degree."
