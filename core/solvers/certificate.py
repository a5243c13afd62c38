"""Turn a solver's result into the reported solution, with a bound on its distance from the optimum.

The duality gap, primal objective minus dual, is a sum of nonnegative terms:

    ½‖w − Σα·y·φ‖²  +  Σ [cost·weight·ξ − α·(m − y·f)]

where m is the target margin of `SvmProblem`. This form has no cancellation. If rounding error alone makes a term
large, that term is replaced by the residual of its KKT condition, relative to the magnitude of the summed values.
"""

import math
from dataclasses import dataclass

import numpy as np

from marginlab.core.arrays import EPSILON, FloatArray
from marginlab.core.decision_functions import BasisExpansion
from marginlab.core.jit import jit_compile, register_jit_helper
from marginlab.core.solvers.problem import SvmProblem
from marginlab.core.solvers.row_weights import find_optimal_breakpoints
from marginlab.core.solvers.vector_ops import compute_difference, compute_dot
from marginlab.core.tolerance import SOLVER_RTOL, Tolerance

MAX_OPTIMAL_GAP = 1e-6
_MAX_CONVERGED_GAP = 1e-9
_MARGIN_TOLERANCE = 1e-8
_MIN_RESCALING_GAIN = 1e-11  # The fraction of ‖w‖² above which slack due to rounding is removed.


@dataclass(frozen=True, eq=False)
class SolverResult:
    """A solver's uncertified result. `function` and `sums`, its values at the training rows, omit the intercept."""

    function: BasisExpansion
    sums: FloatArray
    alpha: FloatArray
    norm_squared: float  # ‖w‖²
    rounding_error: float  # The estimated absolute error of f.
    mismatch: float = 0.0  # ½‖w − Σα·y·φ‖², over the features where it exceeds rounding error.
    relative_mismatch: float = 0.0  # The other features' relative residual, plus the error of Σα·y·K against f.


@dataclass(frozen=True, eq=False)
class CertifiedSolution:
    """A solution with its intercept, its slack and its relative duality `gap`."""

    solver_result: SolverResult  # The state that a warm start resumes from.
    function: BasisExpansion
    alpha: FloatArray
    margins: FloatArray  # y·f(x)
    slack: FloatArray
    norm_squared: float
    cost: float
    row_weights: FloatArray
    objective: float
    gap: float
    tolerance: float  # A row with y·f within this value of its target margin is on its margin.

    @property
    def row_costs(self) -> FloatArray:
        """Each row's cost per unit of slack, which is also the upper bound of its α."""
        return self.cost * self.row_weights

    @property
    def total_slack(self) -> float:
        return float((self.row_weights * self.slack).sum())

    @property
    def has_unique_intercept(self) -> bool:
        """Whether some α is strictly between 0 and `row_costs`. Otherwise an interval of intercepts may be optimal."""
        alpha_tolerance = 1e-9 * self.alpha.max()
        return bool(((self.alpha > alpha_tolerance) & (self.alpha < self.row_costs - alpha_tolerance)).any())


@jit_compile
def compute_intercept(kernel_sums: FloatArray, y: FloatArray, row_weights: FloatArray) -> float:
    """Return the intercept b that minimizes Σ `row_weights`·ξ, or the midpoint of the optimal interval.

    The slack is ξ = max(0, 1 − `y`·(`kernel_sums` + b)).
    """
    return _compute_optimal_intercept(kernel_sums, y, y, row_weights, 0.0)


def compute_problem_intercept(kernel_sums: FloatArray, problem: SvmProblem) -> float:
    """Return the intercept that minimizes the primal objective of `problem` for fixed `kernel_sums`.

    If an interval of intercepts is optimal, return its midpoint.
    """
    return _compute_optimal_intercept(
        kernel_sums, problem.targets, problem.y, problem.weights, problem.beta_sum / problem.cost
    )


@jit_compile
def _compute_optimal_intercept(
    kernel_sums: FloatArray, targets: FloatArray, y: FloatArray, weights: FloatArray, intercept_penalty: float
) -> float:
    """Return the midpoint of the intercepts b that minimize Σ `weights`·ξ + `intercept_penalty`·b."""
    lower_row, upper_row = find_optimal_breakpoints(
        compute_difference(targets, kernel_sums), y, weights, intercept_penalty
    )
    # Summing the targets separately preserves tiny kernel sums.
    return float((targets[lower_row] + targets[upper_row]) - (kernel_sums[lower_row] + kernel_sums[upper_row])) / 2


def is_within_rounding_error(gap: float, rounding_error: float) -> bool:
    """Return whether no further solver run could reduce the relative duality `gap`, given the `rounding_error` of f."""
    return gap <= _MAX_CONVERGED_GAP + 100 * rounding_error


def certify_result(result: SolverResult, problem: SvmProblem) -> CertifiedSolution:
    """Add the intercept to `result`, and compute its duality gap on `problem`."""
    function, row_weights, cost = result.function, problem.weights, problem.cost
    b, error_bound, scale_factor, tolerance, objective, gap, alpha, margins, slack = compute_certificate(
        result.sums,
        result.alpha,
        problem.y,
        problem.target_margins,
        row_weights,
        float(cost),
        float(problem.beta_sum),
        problem.has_unit_margins,
        result.norm_squared,
        result.rounding_error,
        result.mismatch,
    )
    weights = function.weights if scale_factor == 1 else function.weights * scale_factor
    offset, norm_squared = function.offset * scale_factor + b, result.norm_squared * scale_factor**2
    function = function.with_coefficients(weights, offset, create_function_tolerance(function, error_bound))
    gap = gap + result.relative_mismatch if math.isfinite(gap + result.relative_mismatch) else math.inf
    return CertifiedSolution(
        result, function, alpha, margins, slack, norm_squared, cost, row_weights, objective, gap, tolerance
    )


def create_function_tolerance(function: BasisExpansion, error_bound: float) -> Tolerance:
    """Return the tolerance of a solver's `function`, whose absolute error is at most `error_bound`."""
    return Tolerance(error_bound, 10 * SOLVER_RTOL if function.has_decaying_terms else math.inf)


@jit_compile
def compute_certificate(
    kernel_sums: FloatArray,
    alpha: FloatArray,
    y: FloatArray,
    target_margins: FloatArray,
    row_weights: FloatArray,
    cost: float,
    beta_sum: float,
    has_unit_margins: bool,
    norm_squared: float,
    rounding_error: float,
    mismatch: float,
) -> tuple[float, float, float, float, float, float, FloatArray, FloatArray, FloatArray]:
    """Return b, the error bound of f, a scale factor, the margin tolerance, the objective, the gap, α, y·f and ξ.

    The parameters are fields of `SolverResult` and `SvmProblem`. The caller must multiply w by the scale factor,
    which the other results already include. The gap is not finite if the objective has overflowed or underflowed.
    """
    b, error_bound, margins, min_margin = _compute_intercept_and_margins(
        kernel_sums, y, target_margins, row_weights, beta_sum / cost, rounding_error
    )
    tolerance, scale_factor = _MARGIN_TOLERANCE + 8 * rounding_error, 1.0

    # Rounding leaves points slightly inside their margin, which a large cost magnifies. Scaling f up removes that.
    residual = 1 - min_margin + rounding_error
    if has_unit_margins and 0 < residual < 2 * tolerance and cost * residual > _MIN_RESCALING_GAIN * norm_squared:
        scale_factor, unscaled_alpha, alpha = 1 / (1 - residual), alpha, np.empty(len(y))
        b, norm_squared, tolerance = b * scale_factor, norm_squared * scale_factor * scale_factor, tolerance + residual
        for row in range(len(y)):
            margins[row] *= scale_factor
            alpha[row] = min(unscaled_alpha[row] * scale_factor, cost * row_weights[row])

    margin_deficits = compute_difference(target_margins, margins)
    slack, total_slack = _compute_slack(margin_deficits, row_weights, tolerance)
    penalty = cost * total_slack if total_slack else 0.0
    # The one-class optimum can be 0, so its gap is relative to the terms' magnitudes, with b of order 1.
    # Otherwise, an objective of 0 is underflow, and certifies nothing.
    gap_scale = norm_squared / 2 + penalty + beta_sum
    gap_scale = gap_scale if gap_scale != 0 and abs(gap_scale) < math.inf else math.nan
    complementarity = abs(penalty - compute_dot(alpha, margin_deficits)) / gap_scale
    if complementarity > MAX_OPTIMAL_GAP:
        violation = _compute_kkt_violation(margin_deficits, alpha, row_weights, cost)
        if violation <= tolerance:
            complementarity = violation / max(1.0, rounding_error / EPSILON)
    objective, gap = norm_squared / 2 + penalty + beta_sum * b, complementarity + mismatch / gap_scale
    return b, error_bound, float(scale_factor), float(tolerance), float(objective), float(gap), alpha, margins, slack


@register_jit_helper()
def _compute_intercept_and_margins(
    kernel_sums: FloatArray,
    y: FloatArray,
    target_margins: FloatArray,
    row_weights: FloatArray,
    intercept_penalty: float,
    rounding_error: float,
) -> tuple[float, float, FloatArray, float]:
    """Return the intercept, the error bound of f, the functional margins y·f, and their minimum."""
    scale, targets = 0.0, np.empty(len(y))  # The scale of f is 1, unless the cost is so small that |f| is below 1.
    for row in range(len(y)):
        scale, targets[row] = max(scale, min(abs(kernel_sums[row]), 1.0)), y[row] * target_margins[row]
    b = _compute_optimal_intercept(kernel_sums, targets, y, row_weights, intercept_penalty)
    error_bound = scale * SOLVER_RTOL + 2 * rounding_error
    b = 0.0 if abs(b) <= error_bound else b
    margins, min_margin = np.empty(len(y)), np.inf
    for row in range(len(y)):
        margins[row] = y[row] * (kernel_sums[row] + b)
        min_margin = min(min_margin, margins[row])
    return float(b), float(error_bound), margins, float(min_margin)


@register_jit_helper()
def _compute_slack(margin_deficits: FloatArray, row_weights: FloatArray, tolerance: float) -> tuple[FloatArray, float]:
    """Return each row's slack ξ (0 if at most `tolerance`), and Σ `row_weights`·ξ."""
    slack = np.empty(len(margin_deficits))
    for row in range(len(slack)):
        slack[row] = 0.0 if margin_deficits[row] < 0 else margin_deficits[row]
    total_slack = compute_dot(row_weights, slack)
    for row in range(len(slack)):
        slack[row] *= slack[row] > tolerance
    return slack, float(total_slack)


@register_jit_helper()
def _compute_kkt_violation(
    margin_deficits: FloatArray, alpha: FloatArray, row_weights: FloatArray, cost: float
) -> float:
    """Return the largest of `margin_deficits` whose α can increase, or of their negatives whose α can decrease."""
    violation = 0.0
    for row in range(len(alpha)):
        if alpha[row] < cost * row_weights[row]:
            violation = max(violation, margin_deficits[row])
        if alpha[row] > 0:
            violation = max(violation, -margin_deficits[row])
    return violation
