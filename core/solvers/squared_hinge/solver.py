"""Solve the SVM with the squared hinge, and accept only a certified solution.

    primal    minimize ½‖w‖² + Σ cost·ξ²,   with ξ = max(0, 1 − y·f)
    dual      maximize Σα − ½‖Σα·y·φ‖² − Σ α²/(4·cost),   with α ≥ 0 and Σα·y = 0

The duality gap is a sum of nonnegative terms, which has no cancellation:

    ½‖w − Σα·y·φ‖²  +  Σ (α − 2·cost·ξ)²/(4·cost)  +  Σ α·max(0, y·f − 1)
"""

import contextlib
import math
from dataclasses import replace

import numpy as np

from marginlab.core.arrays import EPSILON, BoolArray, FloatArray
from marginlab.core.decision_functions import BasisExpansion, LinearFunction
from marginlab.core.decision_functions.kernel_expansions import create_kernel_expansion
from marginlab.core.errors import BeyondPrecision, Refusal
from marginlab.core.kernels import DotProductKernel, Kernel, to_feature_major
from marginlab.core.kernels.definiteness import is_indefinite_on
from marginlab.core.progress import Monitor
from marginlab.core.solvers import has_explicit_features, solve_svm
from marginlab.core.solvers.certificate import MAX_OPTIMAL_GAP, CertifiedSolution, SolverResult
from marginlab.core.solvers.dual.decomposition import MAX_ROUNDING_ERROR
from marginlab.core.solvers.primal.solver import FeatureBasis
from marginlab.core.solvers.squared_hinge.feature_ridge import FeatureRidgeSolver
from marginlab.core.solvers.squared_hinge.kernel_ridge import KernelRidgeSolver
from marginlab.core.solvers.squared_hinge.newton import minimize_squared_hinge
from marginlab.core.tolerance import SOLVER_RTOL, Tolerance

_MARGIN_TOLERANCE = 1e-8
_CANCELLATION_RTOL = 1e-12  # A sum this small relative to its terms is 0 within float64 precision.
_EQUALITY_RTOL = 1e-9  # The largest accepted |Σα·y|, relative to Σα.


def solve_squared_hinge(
    X: FloatArray,
    y: FloatArray,
    row_weights: FloatArray,
    kernel: Kernel,
    cost: float,
    start_margins: FloatArray | None,
    monitor: Monitor,
) -> CertifiedSolution:
    """Return the certified optimum for the labels `y` (±1). Each ξ² is weighted by `cost` times its row weight.

    `start_margins` is an estimate of each y·f, used as a warm start. It does not change the result.
    """
    if is_indefinite_on(kernel, X):
        raise Refusal(f"The squared hinge needs a kernel, but {kernel.definition} is indefinite here. Use the hinge.")
    row_costs = cost * row_weights
    with np.errstate(all="ignore"):  # Overflow makes the duality gap infinite.
        for is_active in (None,) if start_margins is None else (start_margins < 1, None):
            with contextlib.suppress(np.linalg.LinAlgError):
                if isinstance(kernel, DotProductKernel) and has_explicit_features(kernel, X):
                    result, intercept = _solve_with_features(X, y, row_costs, kernel, is_active, monitor)
                else:
                    result, intercept = _solve_with_kernel(X, y, row_costs, kernel, is_active, monitor)
                if (solution := _certify_result(result, intercept, y, row_weights, cost)).gap <= MAX_OPTIMAL_GAP:
                    return solution
        # If ξ = α/(2·cost) is below the rounding error of f, the optimum is the hard margin.
        with contextlib.suppress(Refusal):
            hard_margin_solution = solve_svm(X, y, row_weights, kernel, math.inf, None, monitor)
            gap = (
                hard_margin_solution.gap
                + float((hard_margin_solution.alpha**2 / (4 * row_costs)).sum()) / hard_margin_solution.objective
            )
            if gap <= MAX_OPTIMAL_GAP:
                return replace(hard_margin_solution, cost=cost, gap=gap)
    raise BeyondPrecision(
        f"This fit exceeds the precision of float64. Try standardizing, or a lower {kernel.precision_parameter}."
    )


def _solve_with_features(
    X: FloatArray,
    y: FloatArray,
    row_costs: FloatArray,
    kernel: DotProductKernel,
    is_active: BoolArray | None,
    monitor: Monitor,
) -> tuple[SolverResult, float]:
    """Solve the squared hinge on the explicit features of `kernel`, and return the result and its intercept."""
    columns = to_feature_major(X)
    basis = FeatureBasis.from_columns(columns, kernel)
    features = basis.compute_features(columns, monitor)
    features[0] = 1.0
    solver = FeatureRidgeSolver(features, y)
    optimum = minimize_squared_hinge(solver, row_costs, is_active, monitor)
    alpha, w = np.maximum(solver.beta * y, 0.0), optimum.coefficients.copy()
    abs_features = np.abs(features[1:])
    cancellation_errors = _CANCELLATION_RTOL * (abs_features @ alpha)
    is_zero = (np.abs(w) <= cancellation_errors) & (np.abs(w) * basis.feature_magnitudes <= _CANCELLATION_RTOL)
    w[is_zero] = 0.0
    residual = np.maximum(np.abs(w - features[1:] @ (alpha * y)) - cancellation_errors, 0.0)
    function = basis.build_function(w)
    kernel_sums = w @ features[1:] if basis.matrix is None else function.evaluate_unsnapped(X, monitor)
    rounding_error = 2 * EPSILON * float((np.abs(w) @ abs_features)[alpha > 0].max(initial=1.0))
    result = SolverResult(function, kernel_sums, alpha, float(w @ w), rounding_error, float(residual @ residual) / 2)
    return result, optimum.intercept


def _solve_with_kernel(
    X: FloatArray, y: FloatArray, row_costs: FloatArray, kernel: Kernel, is_active: BoolArray | None, monitor: Monitor
) -> tuple[SolverResult, float]:
    """Solve the squared hinge from the values of `kernel` on `X`, and return the result and its intercept."""
    center = X.mean(axis=0) if kernel.is_linear else None
    points = X if center is None else X - center
    solver = KernelRidgeSolver(points, y, kernel, float(row_costs.max()), monitor)
    if solver.is_low_rank:  # Steps on low-rank features are cheaper, and give nearly the same active rows.
        approximate_solver = FeatureRidgeSolver(np.vstack([np.ones(len(y)), solver.low_rank_features]), y)
        approximate_optimum = minimize_squared_hinge(approximate_solver, row_costs, is_active, monitor)
        is_active = y * (approximate_optimum.sums + approximate_optimum.intercept) < 1
    optimum = minimize_squared_hinge(solver, row_costs, is_active, monitor)
    alpha = np.maximum(optimum.coefficients * y, 0.0)
    beta = alpha * y
    kernel_sums = optimum.sums if np.array_equal(beta, optimum.coefficients) else solver.compute_sums(beta)
    function: BasisExpansion = (
        create_kernel_expansion(kernel, points, beta)
        if center is None
        else (LinearFunction.from_weights(beta @ points, 0.0, center))
    )
    rounding_error = 4 * EPSILON * math.sqrt(abs(float((beta * solver.diagonal) @ (beta * solver.diagonal.max()))))
    return SolverResult(
        function, kernel_sums, alpha, max(float(beta @ kernel_sums), 0.0), rounding_error
    ), optimum.intercept


def _certify_result(
    result: SolverResult, intercept: float, y: FloatArray, row_weights: FloatArray, cost: float
) -> CertifiedSolution:
    """Add `intercept` to `result`, and compute its duality gap, which is infinite if α is not feasible."""
    alpha, row_costs, function = result.alpha, cost * row_weights, result.function
    error_bound = min(float(np.abs(result.sums).max()), 1.0) * SOLVER_RTOL + 2 * result.rounding_error
    intercept = 0.0 if abs(intercept) <= error_bound else intercept
    margins = y * (result.sums + intercept)
    slack, tolerance = np.maximum(1 - margins, 0.0), _MARGIN_TOLERANCE + 8 * result.rounding_error
    objective = result.norm_squared / 2 + float(row_costs @ slack**2)
    row_gaps = (alpha - 2 * row_costs * slack) ** 2 / (4 * row_costs) + alpha * np.maximum(margins - 1, 0.0)
    gap = (result.mismatch + float(row_gaps.sum())) / (objective or math.nan)
    is_valid = abs(alpha @ y) <= _EQUALITY_RTOL * alpha.sum() and result.rounding_error < MAX_ROUNDING_ERROR
    function_tolerance = (
        Tolerance(error_bound, 10 * SOLVER_RTOL)
        if function.has_decaying_terms
        else Tolerance.from_absolute(error_bound)
    )
    return CertifiedSolution(
        result,
        replace(function, offset=function.offset + intercept, tolerance=function_tolerance),
        alpha,
        margins,
        slack * (slack > tolerance),
        result.norm_squared,
        cost,
        row_weights,
        objective,
        gap if is_valid and math.isfinite(gap) and math.isfinite(objective) else math.inf,
        tolerance,
    )
