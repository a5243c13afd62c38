"""A starting point for the ν search, from SMO on the dual of the ν-SVM (Schölkopf, Smola et al., 2000).

With β = α·y/C:   minimize ½ βᵀKβ   subject to   0 ≤ y·β ≤ v,   Σ y·β = ν·Σv/2 in each class.

Each step updates a pair from one class. At the optimum, the residuals −Kβ of the free points of the two classes differ
by 2ρ, where ρ = 1/C.
"""

from typing import NamedTuple

import numpy as np

from marginlab.core.arrays import FloatArray
from marginlab.core.decision_functions.kernel_expansions import create_kernel_expansion
from marginlab.core.jit import jit_compile, register_jit_helper
from marginlab.core.kernels import Kernel
from marginlab.core.progress import Monitor
from marginlab.core.solvers.certificate import CertifiedSolution, certify_result
from marginlab.core.solvers.dual.kernel_cache import (
    KernelRowCache,
    add_scaled_kernel_row,
    create_row_cache,
    estimate_rounding_error,
)
from marginlab.core.solvers.dual.smo import run_smo
from marginlab.core.solvers.dual.solver import DualResult
from marginlab.core.solvers.dual.working_set import KKT_TOLERANCE
from marginlab.core.solvers.problem import SvmProblem

_STEPS_PER_CLASS = 20  # SMO switches to the other class after this many steps.
_COARSE_TOLERANCE = 1e-3  # In units of f.
_ERROR_GROWTH = 10  # The rounding error of a sum that SMO has updated, over that of a sum computed once.
_MAX_COARSE_STEPS_PER_ROW = 4
_MAX_REFINEMENT_RATIO = 5  # Refinement steps per coarse step. The active-set method completes the optimization.


class NuEstimate(NamedTuple):
    """The `cost` that SMO found, with the dual solution at that cost."""

    cost: float
    beta: FloatArray
    kernel_sums: FloatArray
    rounding_error: float
    has_converged: bool  # Whether the KKT violation is within `KKT_TOLERANCE`.

    def certify_on(self, problem: SvmProblem) -> CertifiedSolution:
        """Return this estimate with its duality gap on `problem`. `problem.cost` must equal `self.cost`."""
        beta, sums, kernel = self.beta, self.kernel_sums, problem.kernel.with_positive_diagonal()
        function, norm_squared = create_kernel_expansion(kernel, problem.X, beta), max(float(beta @ sums), 0.0)
        result = DualResult(function, sums, np.abs(beta), norm_squared, self.rounding_error, kernel=kernel, beta=beta)
        return certify_result(result, problem)


def estimate_nu_solution(
    X: FloatArray, y: FloatArray, row_weights: FloatArray, kernel: Kernel, nu: float, monitor: Monitor
) -> NuEstimate | None:
    """Estimate the solution for `nu` with a bounded number of SMO steps. Return None if ρ is negligible or negative."""
    cache = create_row_cache(X, kernel.with_positive_diagonal(), monitor=monitor)
    beta, g, rho, violation, rounding_error = _run_nu_smo(cache, y, row_weights, float(nu), monitor.cancel_flag)
    monitor.raise_if_canceled()
    if not rho * _COARSE_TOLERANCE > rounding_error:
        return None
    cost = 1 / rho
    accumulated_error = _ERROR_GROWTH * rounding_error * cost
    has_converged = max(violation * cost, accumulated_error) <= 2 * KKT_TOLERANCE
    return NuEstimate(cost, beta * cost, g * -cost, accumulated_error, has_converged)


@register_jit_helper()
def _build_initial_state(
    y: FloatArray, row_weights: FloatArray, nu: float
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return a feasible β for `nu`, and its lower and upper bounds, which have a row for each class of `y`.

    The first rows of each class are at their bound `row_weights`. Infinite bounds of the wrong sign exclude the other
    class from a run of SMO.
    """
    beta, lower_bounds, upper_bounds = np.empty(len(y)), np.empty((2, len(y))), np.empty((2, len(y)))
    class_alpha_sum, preceding_weights = 0.0, np.zeros(2)
    for weight in row_weights:
        class_alpha_sum += weight
    class_alpha_sum *= nu / 2
    for row in range(len(y)):
        class_index, bound = int(y[row] > 0), y[row] * row_weights[row]
        beta[row] = y[row] * min(max(class_alpha_sum - preceding_weights[class_index], 0.0), row_weights[row])
        preceding_weights[class_index] += row_weights[row]
        lower_bounds[class_index, row], upper_bounds[class_index, row] = min(bound, 0.0), max(bound, 0.0)
        lower_bounds[1 - class_index, row], upper_bounds[1 - class_index, row] = np.inf, -np.inf
    return beta, lower_bounds, upper_bounds


@jit_compile
def _run_nu_smo(
    cache: KernelRowCache, y: FloatArray, row_weights: FloatArray, nu: float, cancel_flag: FloatArray
) -> tuple[FloatArray, FloatArray, float, float, float]:
    """Run SMO for `nu` on the points of `cache`, which have the labels `y` and the bounds `row_weights`.

    Return β, its residuals, ρ, the KKT violation and the rounding error of the residuals.
    """
    beta, lower_bounds, upper_bounds = _build_initial_state(y, row_weights, nu)
    g, max_steps = np.zeros(len(y)), _MAX_COARSE_STEPS_PER_ROW * len(y)
    for row in range(len(beta)):
        if beta[row] != 0:
            add_scaled_kernel_row(g, -beta[row], cache, row)
    total_steps, is_refining, tolerance, empty_trace = 0, False, 0.0, np.empty((0, 5))
    while True:
        round_steps, max_violation = 0, 0.0
        for class_index in range(2):
            step_count, violation = run_smo(
                cache,
                beta,
                g,
                lower_bounds[class_index],
                upper_bounds[class_index],
                tolerance,
                _STEPS_PER_CLASS,
                empty_trace,
                cancel_flag,
            )
            round_steps, max_violation = round_steps + step_count, max(max_violation, violation)
        rho = (
            _find_residual_level(beta, g, lower_bounds[0], upper_bounds[0])
            - _find_residual_level(beta, g, lower_bounds[1], upper_bounds[1])
        ) / 2
        total_steps, tolerance = total_steps + round_steps, max(rho, 0.0) * KKT_TOLERANCE / 2
        if not is_refining and max_violation < _COARSE_TOLERANCE * rho:
            is_refining, max_steps = True, (1 + _MAX_REFINEMENT_RATIO) * total_steps
        if not round_steps or total_steps >= max_steps:
            final_violation = max_violation if not round_steps else np.inf
            return beta, g, rho, final_violation, estimate_rounding_error(beta, cache.diagonal)


@register_jit_helper()
def _find_residual_level(beta: FloatArray, g: FloatArray, lower_bounds: FloatArray, upper_bounds: FloatArray) -> float:
    """Return the midpoint of the largest `g` whose `beta` can increase and the smallest whose `beta` can decrease."""
    max_residual, min_residual = -np.inf, np.inf
    for k in range(len(g)):
        max_residual = max(max_residual, g[k] if beta[k] < upper_bounds[k] else -np.inf)
        min_residual = min(min_residual, g[k] if beta[k] > lower_bounds[k] else np.inf)
    if max_residual == -np.inf or min_residual == np.inf:
        return min_residual if max_residual == -np.inf else max_residual
    return (max_residual + min_residual) / 2
