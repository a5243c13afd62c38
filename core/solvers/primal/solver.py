"""The primal solver, for small feature spaces: it computes the features explicitly."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from marginlab.core.arrays import EPSILON, FloatArray, IntArray, create_empty_indices
from marginlab.core.decision_functions import LinearFunction, PolynomialFunction
from marginlab.core.errors import NotSeparable
from marginlab.core.kernels import DotProductKernel, build_monomial_basis, to_feature_major
from marginlab.core.progress import Monitor
from marginlab.core.solvers.certificate import SolverResult, compute_problem_intercept
from marginlab.core.solvers.primal.active_set import run_primal_active_set
from marginlab.core.solvers.primal.interior_point import run_interior_point
from marginlab.core.solvers.primal.multipliers import compute_abs_sums, is_residual_significant, refine_multipliers
from marginlab.core.solvers.problem import SvmProblem
from marginlab.core.solvers.warm_start import WarmStart

MAX_ACTIVE_SET_TERMS = 32  # Up to this many terms, the active-set method needs no interior-point initialization.
_CANCELLATION_RTOL = 1e-12  # A sum this small relative to its terms is 0 within float64 precision.
_WEIGHT_RTOL = 1e-13  # The relative tolerance below which a component of w is cancellation error.
_EQUALITY_RTOL = 1e-9  # The largest accepted |Σα·y|, relative to Σα.
_HARD_MARGIN_COST = 1e34  # For features of magnitude 1, a cost at which a separable problem has zero slack.
_MAX_REFINEMENTS = 4
_SUBSAMPLE_STRIDE = 7  # Odd, in case the classes alternate.
_BATCH_CELL_COUNT = 1_000_000


def build_feature_map_matrix(kernel: DotProductKernel, center: FloatArray, scale: FloatArray) -> FloatArray:
    """Return the matrix that maps the monomials of u = (x − center) / scale to the kernel's nonconstant features.

    Powers of a feature such as a calendar year are nearly collinear, and powers of u are not. By the binomial theorem,
    the kernel's features are linear in the latter. A pivoted QR factorization rotates that map, which preserves inner
    products, so that the features differ in scale but are no longer collinear.
    """
    from scipy.linalg.lapack import dgeqp3

    monomials = build_monomial_basis(len(center), kernel.degree)
    feature_weights = kernel.compute_feature_weights(monomials)
    center_powers, scale_powers = monomials.evaluate_monomials(np.column_stack([center, scale])).T
    expansion = (
        feature_weights[:, None]
        * monomials.binomial_coefficients
        * center_powers[monomials.quotient_indices]
        * scale_powers
    )
    expansion = expansion[1:, 1:][feature_weights[1:] > 0]  # If coef0 is 0, only the highest degree remains.
    descending_order = np.argsort(-np.abs(expansion).max(axis=1))
    factors, pivots, *_ = dgeqp3(expansion[descending_order])
    rotated_expansion = np.zeros((len(expansion), len(feature_weights)))
    rotated_expansion[:, pivots] = np.triu(factors)  # LAPACK's pivots are 1-based, which skips the constant's column.
    return rotated_expansion


@dataclass(frozen=True, eq=False)
class FeatureBasis:
    """The kernel's features, as polynomials in u = (x − center) / scale."""

    kernel: DotProductKernel
    center: FloatArray
    scale: FloatArray
    matrix: FloatArray | None  # None for the linear kernel, whose features are x − center.
    feature_magnitudes: FloatArray  # The largest magnitude of each feature.

    @classmethod
    def from_columns(cls, columns: FloatArray, kernel: DotProductKernel) -> "FeatureBasis":
        # Center on the median, so that one outlier does not reduce the precision of the other points.
        subsample = np.sort(columns[:, :: 1 + columns.shape[1] // 64], axis=1)
        center = subsample[:, subsample.shape[1] // 2].copy()
        scale = _compute_radii(columns, center)
        if kernel.is_linear:
            return cls(kernel, center, scale, None, scale)
        matrix = build_feature_map_matrix(kernel, center, scale)
        return cls(kernel, center, scale, matrix, np.abs(matrix).max(axis=1))

    def is_valid_for(self, columns: FloatArray, kernel: DotProductKernel) -> bool:
        if kernel != self.kernel or len(columns) != len(self.center):
            return False
        scale_ratios = _compute_radii(columns, self.center) / self.scale
        return bool(scale_ratios.min() > 0.7 and scale_ratios.max() < 1.5)

    @property
    def intercept_feature(self) -> float:
        """The value of the intercept's constant feature, large enough that its weight is negligible in ‖w‖²."""
        return 1e12 * float(self.feature_magnitudes.max())

    def compute_features(self, columns: FloatArray, monitor: Monitor) -> FloatArray:
        features = np.empty((len(self.feature_magnitudes) + 1, columns.shape[1]))
        features[0] = self.intercept_feature
        if self.matrix is None:
            np.subtract(columns, self.center[:, None], out=features[1:])
            return features
        monomials = build_monomial_basis(len(columns), self.kernel.degree)
        batch_size = _BATCH_CELL_COUNT // len(monomials.exponents)
        for batch_start in range(0, columns.shape[1], batch_size):
            monitor.raise_if_canceled()
            scaled_features = (columns[:, batch_start : batch_start + batch_size] - self.center[:, None]) / self.scale[
                :, None
            ]
            features[1:, batch_start : batch_start + batch_size] = self.matrix @ monomials.evaluate_monomials(
                scaled_features
            )
        return features

    def build_function(self, w: FloatArray) -> LinearFunction | PolynomialFunction:
        if self.matrix is None:
            return LinearFunction.from_weights(w, 0.0, self.center)
        exponents = build_monomial_basis(len(self.center), self.kernel.degree).exponents
        return PolynomialFunction(self.center, self.scale, 0.0, w @ self.matrix, exponents)


@dataclass(frozen=True, eq=False, kw_only=True)
class PrimalResult(SolverResult):
    basis: FeatureBasis
    w: FloatArray


def solve_primal(
    problem: SvmProblem, kernel: DotProductKernel, start: WarmStart | None, monitor: Monitor
) -> Iterator[SolverResult]:
    """Yield at most `_MAX_REFINEMENTS` results: the primal solution of `problem`, then successive refinements of it.

    `kernel` is `problem.kernel`, and `problem.beta_sum` must be 0.
    """
    X, y, margins, row_weights, cost = problem.X, problem.y, problem.target_margins, problem.weights, problem.cost
    columns = to_feature_major(X)
    previous_result = start.solution.solver_result if start else None
    reusable_result = (
        previous_result
        if isinstance(previous_result, PrimalResult) and previous_result.basis.is_valid_for(columns, kernel)
        else None
    )
    basis = reusable_result.basis if reusable_result else FeatureBasis.from_columns(columns, kernel)
    A = problem.repeat_per_variable(basis.compute_features(columns, monitor))
    A *= y

    # Above this cost, any slack is penalized more than the smallest float64 margin. For separable classes, the
    # solution is then the hard margin. If the solution has slack, its α prove that the classes are not separable.
    finite_cost = (
        cost if math.isfinite(cost) else _HARD_MARGIN_COST / max(float(basis.feature_magnitudes.min()), 1e-60) ** 2
    )
    is_optimal = False
    if start and reusable_result:
        previous_rows = start.match_previous_rows(X)
        unit_alpha = start.compute_unit_alpha(start.match_previous_variables(previous_rows, problem), y)
        w, active_set = reusable_result.w.copy(), _find_free_rows(unit_alpha, start.solution.cost)
        active_rows = active_set % len(X)
        # A moved point is off its margin.
        active_set = active_set[(start.X[previous_rows[active_rows]] == X[active_rows]).all(axis=1)]
        alpha, is_optimal = run_primal_active_set(
            A, margins, row_weights, finite_cost, w, active_set, 3 * len(A) + 200, monitor.cancel_flag
        )
    if not is_optimal:
        w, active_set = (run_interior_point if len(A) > MAX_ACTIVE_SET_TERMS else _initialize_from_subsample)(
            A, margins, row_weights, finite_cost, monitor
        )
        alpha, _ = run_primal_active_set(
            A, margins, row_weights, finite_cost, w, active_set, 200 * len(A) + 1000, monitor.cancel_flag
        )
    for _ in range(_MAX_REFINEMENTS):
        monitor.raise_if_canceled()
        yield _build_result(problem, basis, A, w.copy(), alpha, finite_cost, monitor)
        # Iterates much larger than the final w leave rounding error. Restarting from the result removes it.
        alpha, _ = run_primal_active_set(
            A,
            margins,
            row_weights,
            finite_cost,
            w,
            _find_free_rows(alpha, finite_cost * row_weights),
            50 * len(A),
            monitor.cancel_flag,
        )


def _initialize_from_subsample(
    A: FloatArray, margins: FloatArray, row_weights: FloatArray, cost: float, monitor: Monitor
) -> tuple[FloatArray, IntArray]:
    """Return an initial w and an empty active set, by solving recursively on every `_SUBSAMPLE_STRIDE`-th point."""
    if A.shape[1] < 10 * _SUBSAMPLE_STRIDE * len(A):
        return np.zeros(len(A)), create_empty_indices()
    subsample, row_weights = A[:, ::_SUBSAMPLE_STRIDE].copy(), row_weights[::_SUBSAMPLE_STRIDE].copy()
    margins = margins[::_SUBSAMPLE_STRIDE].copy()
    w, active_set = _initialize_from_subsample(subsample, margins, row_weights, cost * _SUBSAMPLE_STRIDE, monitor)
    run_primal_active_set(
        subsample, margins, row_weights, cost * _SUBSAMPLE_STRIDE, w, active_set, 200 * len(A), monitor.cancel_flag
    )
    return w, create_empty_indices()


def _build_result(
    problem: SvmProblem,
    basis: FeatureBasis,
    A: FloatArray,
    w: FloatArray,
    alpha: FloatArray,
    cost: float,
    monitor: Monitor,
) -> SolverResult:
    """Return the result for `w` and `alpha`, which solve `problem` at the finite `cost`."""
    row_weights, is_hard_margin = problem.weights, math.isinf(problem.cost)
    dual_w, abs_sums = A @ alpha, compute_abs_sums(A, alpha)
    if is_hard_margin and np.count_nonzero(alpha == cost * row_weights):
        zero_threshold = _CANCELLATION_RTOL * (abs_sums + cost * np.append(0.0, basis.feature_magnitudes) / 100)
        if (np.abs(dual_w) <= zero_threshold).all():
            raise NotSeparable("", _find_minimal_conflict(A, alpha))
    _snap_weights_to_zero(w, abs_sums, basis, A, problem)
    residual, alpha_error = w - dual_w, 0.0
    if is_residual_significant(residual[1:], basis.feature_magnitudes):
        alpha, alpha_error = refine_multipliers(A, problem.target_margins, w, alpha, cost * row_weights)
        residual = w - A @ alpha
    relative_residual = np.abs(residual) / (abs_sums + 1e-300)
    is_rounding_error = relative_residual <= _CANCELLATION_RTOL
    residual[is_rounding_error] = 0.0
    function = basis.build_function(w[1:].copy())
    free_rows = _find_free_rows(alpha, cost * row_weights)[: len(A)]
    return PrimalResult(
        function=function,
        sums=(w[1:] @ A[1:]) * problem.y
        if basis.matrix is None
        else problem.repeat_per_variable(function.evaluate_unsnapped(problem.X, monitor)),
        alpha=alpha,
        norm_squared=float(w[1:] @ w[1:]),
        rounding_error=2 * EPSILON * float((np.abs(w) @ np.abs(A[:, free_rows])).max(initial=1.0)),
        mismatch=float(residual[1:] @ residual[1:]) / 2 if relative_residual[0] <= _EQUALITY_RTOL else math.inf,
        relative_mismatch=float(relative_residual @ is_rounding_error) + alpha_error,
        basis=basis,
        w=w,
    )


def _find_free_rows(alpha: FloatArray, costs: FloatArray | float) -> IntArray:
    return ((alpha > 0) & (alpha < costs)).nonzero()[0]


def _compute_radii(columns: FloatArray, center: FloatArray) -> FloatArray:
    """Return each feature's largest distance from `center`, or 1 for a constant feature."""
    radii = np.maximum(columns.max(axis=1) - center, center - columns.min(axis=1))
    radii[radii == 0] = 1.0
    return np.asarray(radii, float)


def _snap_weights_to_zero(
    w: FloatArray, abs_sums: FloatArray, basis: FeatureBasis, A: FloatArray, problem: SvmProblem
) -> None:
    """Set to 0 each component of `w` that is only cancellation error in Σα·a and has no effect on f."""
    # A sum can consist only of terms whose α is itself rounding error, relative to Σα = `abs_sums[0]`.
    # This is tested only without a change of basis, whose sums can underflow.
    is_negligible_sum = (basis.matrix is None) & (abs_sums[1:] <= 16 * EPSILON * abs_sums[0] * basis.feature_magnitudes)
    is_cancellation_error = (np.abs(w[1:]) <= _WEIGHT_RTOL * abs_sums[1:]) | is_negligible_sum
    if not np.count_nonzero(is_cancellation_error):
        return
    if is_cancellation_error.all() and _is_no_better_than_constant(A, w, problem):
        w[1:] = 0.0
    else:
        contributions = np.abs(w[1:]) * basis.feature_magnitudes
        w[1:][is_cancellation_error & (contributions <= _CANCELLATION_RTOL * min(contributions.max(), 1.0))] = 0.0


def _is_no_better_than_constant(A: FloatArray, w: FloatArray, problem: SvmProblem) -> bool:
    """Return whether the total slack of `w` is at least that of the best constant f, within `_WEIGHT_RTOL`."""
    constant_margins = problem.y * compute_problem_intercept(np.zeros(len(problem.y)), problem)
    total_slack, constant_slack = (
        (problem.weights * np.maximum(problem.target_margins - margins, 0)).sum()
        for margins in (w @ A, constant_margins)
    )
    return bool(total_slack >= constant_slack * (1 - _WEIGHT_RTOL))


def _find_minimal_conflict(A: FloatArray, alpha: FloatArray) -> IntArray:
    """Return a minimal set of rows whose classes' convex hulls intersect: a basic solution of Σα·a = 0."""
    from scipy.optimize import nnls

    rows = alpha.nonzero()[0]
    if len(A) > 2 * MAX_ACTIVE_SET_TERMS:
        return rows
    scaled_features = A[:, rows] / np.maximum(np.abs(A[:, rows]).max(axis=1, keepdims=True), 1e-300)
    system_matrix = np.vstack([scaled_features, np.ones(len(rows))])
    weights, residual_norm = nnls(system_matrix, np.eye(len(system_matrix))[-1], maxiter=100 * len(rows))
    return rows[weights > 1e-14] if residual_norm < _WEIGHT_RTOL else rows
