"""One-class estimation and regression, as instances of `SvmProblem` that are normalized so that f is of order 1."""

import math
from dataclasses import dataclass, replace

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray, create_ones, take_rows
from marginlab.core.decision_functions import BasisExpansion
from marginlab.core.decision_functions.kernel_expansions import KernelExpansion, create_kernel_expansion
from marginlab.core.kernels import DotProductKernel, Kernel
from marginlab.core.progress import Monitor
from marginlab.core.solvers import solve_problem
from marginlab.core.solvers.certificate import CertifiedSolution, SolverResult, certify_result
from marginlab.core.solvers.indefinite import StationaryResult
from marginlab.core.solvers.problem import SvmProblem
from marginlab.core.solvers.warm_start import WarmStart
from marginlab.core.tolerance import SOLVER_RTOL, Tolerance

_SCALE_SAMPLE_SIZE = 32  # The number of rows from which the scale of a one-class f is estimated.
# The bounds on the scale of a one-class f, as fractions of Σα·K(x, x). Rounding error sets the lower one.
_MIN_ONE_CLASS_SCALE, _MAX_ONE_CLASS_SCALE = 1e-4, 1 / 16
_MIN_RELATIVE_TARGET_SCALE = 1e-6  # As a fraction of the largest deviation from the median target.


@dataclass(frozen=True, eq=False)
class NormalizedProblem:
    """A `problem` on the `rows` of positive weight. The original f is `offset` + `scale` times the f of `problem`."""

    problem: SvmProblem
    rows: IntArray
    scale: float  # A power of 2, so that scaling adds no rounding error.
    offset: float = 0.0

    def to_original_scale(self) -> SvmProblem:
        """Return the problem whose f is the original f minus `offset`."""
        problem, scale = self.problem, self.scale
        return problem._replace(
            cost=problem.cost * scale, target_margins=problem.target_margins * scale, beta_sum=problem.beta_sum * scale
        )


@dataclass(frozen=True, eq=False)
class VariantSolution:
    """A one-class or regression solution in the original units. Each array has an entry for every input row."""

    normalized: NormalizedProblem
    normalized_solution: CertifiedSolution
    function: BasisExpansion
    decision_values: FloatArray
    coefficients: FloatArray  # f = intercept + Σ coefficient·K
    intercept: float
    slack: FloatArray
    support: IntArray  # The rows of positive weight on or beyond the boundary, or on or outside the tube.
    norm_squared: float
    objective: float
    tolerance: float  # The error bound of f.

    @property
    def gap(self) -> float:
        """The relative duality gap, which is infinite if the Gram matrix is indefinite."""
        return self.normalized_solution.gap

    @property
    def is_indefinite(self) -> bool:
        return isinstance(self.normalized_solution.solver_result, StationaryResult)

    @property
    def has_converged(self) -> bool:
        """Whether the solution is a KKT point. SMO may reach its step limit first on an indefinite Gram matrix."""
        solver_result = self.normalized_solution.solver_result
        return not isinstance(solver_result, StationaryResult) or solver_result.has_converged


def solve_one_class(
    X: FloatArray, row_weights: FloatArray, kernel: Kernel, nu: float, start: VariantSolution | None, monitor: Monitor
) -> VariantSolution:
    """Minimize ½αᵀKα subject to 0 ≤ α ≤ `row_weights` and Σα = `nu`·Σ `row_weights`, resuming from `start`.

    The decision function is f = Σα·K − ρ. It is exactly 0 on the boundary, so that an outlier has f < 0.
    """
    rows = row_weights.nonzero()[0]
    points, weights = take_rows(X, rows), take_rows(row_weights, rows)
    alpha_sum = nu * float(np.add.reduce(weights))
    scale = _round_to_power_of_two(alpha_sum * _estimate_kernel_variation(points, kernel))
    problem = SvmProblem(
        points, create_ones(len(rows)), weights, kernel, 1 / scale, np.zeros(len(rows)), alpha_sum / scale
    )
    normalized = NormalizedProblem(problem, rows, scale)
    certified_solution = solve_problem(problem, _create_warm_start(start, problem), monitor)
    is_on_boundary = np.abs(certified_solution.margins) <= certified_solution.tolerance
    if np.count_nonzero(is_on_boundary) == len(rows) and certified_solution.function.polynomial_degree:
        # If the origin of the feature space is in the reduced convex hull, w is only cancellation error.
        certified_solution = _remove_negligible_weights(certified_solution, problem)
    tolerance = certified_solution.tolerance * scale
    function, decision_values = _denormalize_function(
        normalized, certified_solution, X, Tolerance.from_absolute(tolerance), monitor
    )
    decision_values[is_on_boundary if len(rows) == len(X) else np.abs(decision_values) <= tolerance] = 0.0
    return _build_solution(normalized, certified_solution, function, decision_values, -decision_values)


def solve_regression(
    X: FloatArray,
    targets: FloatArray,
    row_weights: FloatArray,
    kernel: Kernel,
    cost: float,
    epsilon: float,
    start: VariantSolution | None,
    monitor: Monitor,
) -> VariantSolution:
    """Minimize ½‖w‖² + `cost`·Σ `row_weights`·max(0, |`targets` − f| − `epsilon`), resuming from `start`."""
    rows = row_weights.nonzero()[0]
    weights, fitted_targets = take_rows(row_weights, rows), take_rows(targets, rows)
    offset = _select_median(fitted_targets)
    deviations = fitted_targets - offset
    min_deviation, max_deviation = float(deviations[deviations.argmin()]), float(deviations[deviations.argmax()])
    min_scale = _MIN_RELATIVE_TARGET_SCALE * max(-min_deviation, max_deviation)
    scale = _round_to_power_of_two(max(_select_median(np.abs(deviations)), min_scale))
    target_margins = (np.concatenate([deviations, -deviations]) - epsilon) / scale
    y = np.array([1.0, -1.0]).repeat(len(rows))
    problem = SvmProblem(
        take_rows(X, rows), y, np.concatenate([weights, weights]), kernel, cost / scale, target_margins
    )
    normalized = NormalizedProblem(problem, rows, scale, offset)
    if max_deviation - min_deviation <= 2 * epsilon + SOLVER_RTOL * scale:
        certified_solution = _create_constant_solution(problem)
    else:
        certified_solution = solve_problem(problem, _create_warm_start(start, problem), monitor)
    absolute_tolerance, relative_tolerance = certified_solution.function.tolerance
    tolerance = Tolerance(absolute_tolerance * scale, relative_tolerance)
    function, centered_values = _denormalize_function(normalized, certified_solution, X, tolerance, monitor)
    tube_excess = np.abs(targets - offset - centered_values) - epsilon
    return _build_solution(normalized, certified_solution, function, centered_values + offset, tube_excess)


def _select_median(samples: FloatArray) -> float:
    """Return the upper median of `samples`."""
    partitioned_samples = samples.copy()
    partitioned_samples.partition(len(samples) // 2)
    return float(partitioned_samples[len(samples) // 2])


def _round_to_power_of_two(magnitude: float) -> float:
    """Return the smallest power of 2 above `magnitude`, or 1 if `magnitude` is 0 or not finite."""
    return math.ldexp(1.0, min(math.frexp(magnitude)[1], 1023))


def _estimate_kernel_variation(X: FloatArray, kernel: Kernel) -> float:
    """Return the order of magnitude by which an average of `kernel` over the rows of `X` varies between rows."""
    sample = X[:: 1 + len(X) // _SCALE_SAMPLE_SIZE]
    with np.errstate(all="ignore"):  # The solver reports overflow.
        if kernel.is_local:
            variation = 1 - _select_median(kernel.compute_row(sample[len(sample) // 2], sample))
            return min(max(variation, _MIN_ONE_CLASS_SCALE), _MAX_ONE_CLASS_SCALE)
        if kernel.is_linear:  # The intercept absorbs the product with the mean.
            magnitudes = np.vecdot(np.abs(sample), np.abs(sample - np.add.reduce(sample) / len(sample)))
        else:
            magnitudes = np.abs(kernel.compute_diagonal(sample))
    return _MAX_ONE_CLASS_SCALE * (_select_median(magnitudes) or float(magnitudes.max()) or 1.0)


def _create_warm_start(start: VariantSolution | None, problem: SvmProblem) -> WarmStart | None:
    """Return `start` as a warm start for `problem`, or None if `start` has another variant or feature count."""
    if start is None:
        return None
    previous_problem = start.normalized.problem
    if previous_problem.X.shape[1] != problem.X.shape[1] or bool(previous_problem.beta_sum) != bool(problem.beta_sum):
        return None
    return WarmStart(start.normalized_solution, previous_problem.X, previous_problem.y)


def _create_constant_solution(problem: SvmProblem) -> CertifiedSolution:
    """Return the solution α = 0 of a regression `problem` whose targets all fit in one horizontal tube."""
    zeros = np.zeros(len(problem.y))
    function = create_kernel_expansion(problem.kernel, problem.X, problem.sum_per_row(zeros))
    return replace(certify_result(SolverResult(function, zeros, zeros, 0.0, 0.0), problem), objective=0.0, gap=0.0)


def _remove_negligible_weights(solution: CertifiedSolution, problem: SvmProblem) -> CertifiedSolution:
    """Return `solution` with f = 0 if its Σα·K on the one-class `problem` is the kernel's constant term alone."""
    origin = np.zeros((1, problem.X.shape[1]))
    if abs(solution.function.evaluate_unsnapped(origin)[0]) > solution.tolerance:
        return solution
    function = create_kernel_expansion(problem.kernel, problem.X, np.zeros(len(problem.X)))
    return replace(solution, function=function, norm_squared=0.0)


def _denormalize_function(
    normalized: NormalizedProblem, solution: CertifiedSolution, X: FloatArray, tolerance: Tolerance, monitor: Monitor
) -> tuple[BasisExpansion, FloatArray]:
    """Return the f of `solution` in the original units with `tolerance`, and f − `normalized.offset` on `X`."""
    function, rows, scale = solution.function, normalized.rows, normalized.scale
    normalized_values = solution.margins[: len(rows)]  # The first variable of each row has y = +1.
    if len(rows) < len(X):
        normalized_values = function.evaluate_unsnapped(X, monitor)
        normalized_values[rows] = solution.margins[: len(rows)]
        if isinstance(function, KernelExpansion):
            function = replace(function, rows=rows[function.rows])
    function = function.with_coefficients(
        function.weights * scale, function.offset * scale + normalized.offset, tolerance
    )
    return function, normalized_values * scale


def _has_kernel_terms(function: BasisExpansion) -> bool:
    """Return whether `function` is a nonempty sum of kernel values, and so includes the kernel's constant term."""
    return isinstance(function, KernelExpansion) and bool(np.count_nonzero(function.weights))


def _get_kernel_constant(kernel: Kernel) -> float:
    """Return the constant term of `kernel`, which a function without kernel terms has merged into its offset."""
    return kernel.constant**kernel.degree if isinstance(kernel, DotProductKernel) else 0.0


def _build_solution(
    normalized: NormalizedProblem,
    solution: CertifiedSolution,
    function: BasisExpansion,
    decision_values: FloatArray,
    margin_deficits: FloatArray,
) -> VariantSolution:
    """Return `solution` in the original units. The slack is `margin_deficits` where it exceeds the tolerance."""
    problem, rows, scale = normalized.problem, normalized.rows, normalized.scale
    tolerance, norm_squared = solution.tolerance * scale, solution.norm_squared * scale * scale
    coefficients = problem.sum_per_row(solution.alpha * problem.y) * scale
    if len(rows) < len(decision_values):
        coefficients = np.bincount(rows, coefficients, len(decision_values)).astype(float, copy=False)
    intercept, objective = function.offset, norm_squared / 2
    if not _has_kernel_terms(function):
        constant, alpha_sum = _get_kernel_constant(problem.kernel), problem.beta_sum * scale
        intercept = float(function.evaluate_unsnapped(np.zeros((1, problem.X.shape[1])))[0]) - constant * alpha_sum
        objective += constant * alpha_sum**2 / 2
    slack = np.where(margin_deficits > tolerance, margin_deficits, 0.0)
    if not problem.beta_sum:  # The one-class objective has no slack term.
        objective += problem.cost * scale * float(problem.weights[: len(rows)].dot(take_rows(slack, rows)))
    return VariantSolution(
        normalized,
        solution,
        function,
        decision_values,
        coefficients,
        intercept,
        slack=slack,
        support=rows[take_rows(margin_deficits, rows) >= -tolerance],
        norm_squared=norm_squared,
        objective=objective,
        tolerance=tolerance,
    )
