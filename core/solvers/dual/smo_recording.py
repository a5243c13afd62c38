"""Record the first steps of SMO on an `SvmProblem`, and reconstruct the iterate after any of them."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.decision_functions import BasisExpansion
from marginlab.core.decision_functions.kernel_expansions import create_kernel_expansion
from marginlab.core.progress import Monitor
from marginlab.core.solvers.certificate import compute_problem_intercept
from marginlab.core.solvers.dual.decomposition import compute_variable_sums
from marginlab.core.solvers.dual.kernel_cache import create_row_cache
from marginlab.core.solvers.dual.smo import run_smo
from marginlab.core.solvers.dual.working_set import compute_box_bounds
from marginlab.core.solvers.problem import SvmProblem
from marginlab.core.tolerance import snap_to_zero

MAX_RECORDED_STEPS = 500
_KKT_TOLERANCE = 1e-3  # SMO stops at this KKT violation, because smaller steps are not visible on screen.
_MAX_CACHED_VALUES = 4_000_000


class SmoIterate(NamedTuple):
    """The state after one step, with the intercept that is optimal for its β."""

    function: BasisExpansion
    coefficients: FloatArray  # β, summed over the variables of each row.
    intercept: float
    objective_bounds: tuple[float, float]  # The primal and the dual objective.


class SmoRecording:
    """Up to `MAX_RECORDED_STEPS` steps of SMO on `problem`, from its initial β. `scale` is the magnitude of f."""

    def __init__(self, problem: SvmProblem, scale: float, monitor: Monitor) -> None:
        self._X, self._scale = problem.X, scale
        is_centered = problem.kernel.is_linear and not problem.beta_sum  # A one-class fit depends on the origin.
        self._center = problem.X.mean(axis=0) if is_centered else np.zeros(problem.X.shape[1])
        self._problem = problem = problem._replace(X=problem.X - self._center)
        self._initial_beta = problem.build_initial_beta()
        variable_count, trace = len(problem.y), np.empty((MAX_RECORDED_STEPS, 5))
        cache_buffer = np.empty((min(variable_count, max(2, _MAX_CACHED_VALUES // variable_count)), variable_count))
        with np.errstate(all="ignore"):
            self._initial_sums = compute_variable_sums(problem, self._initial_beta, monitor)
            self.step_count, kkt_violation = run_smo(
                create_row_cache(problem.X, problem.kernel.with_positive_diagonal(), cache_buffer),
                self._initial_beta.copy(),
                problem.targets - self._initial_sums,
                *compute_box_bounds(problem.y, problem.cost * problem.weights),
                _KKT_TOLERANCE * scale,
                MAX_RECORDED_STEPS,
                trace,
                monitor.cancel_flag,
            )
        monitor.raise_if_canceled()
        trace = trace[: self.step_count]
        self._variable_pairs, self._pair_betas = trace[:, :2].astype(np.int64), trace[:, 2:4]
        self.row_pairs: IntArray = self._variable_pairs % len(problem.X)
        self.is_truncated = not kkt_violation <= _KKT_TOLERANCE * scale
        initial_dual_value = float(self._initial_beta @ (problem.targets - self._initial_sums / 2))
        self.dual_values: FloatArray = initial_dual_value + trace[:, 4].cumsum()  # After each step.

    def compute_pair_coefficients(self) -> FloatArray:
        """Return the coefficients of the two rows in `row_pairs` after each step."""
        beta, coefficients = self._initial_beta.copy(), np.empty((self.step_count, 2))
        beta_by_row = beta.reshape(-1, len(self._X))
        for step, variable_pair in enumerate(self._variable_pairs):
            beta[variable_pair] = self._pair_betas[step]
            coefficients[step] = beta_by_row[:, self.row_pairs[step]].sum(axis=0)
        return coefficients

    def build_iterate(self, step: int) -> SmoIterate:
        """Return the state after `step` steps. Before the first step, a classifier has f = 0."""
        problem, beta = self._problem, self._compute_beta(step)
        coefficients = problem.sum_per_row(beta)
        function = replace(create_kernel_expansion(problem.kernel, problem.X, coefficients), center=self._center)
        if not problem.beta_sum:
            function = replace(function, offset=0.0)  # A linear kernel's constant times Σβ is rounding error.
        kernel_sums = problem.repeat_per_variable(function(self._X))
        intercept = snap_to_zero(compute_problem_intercept(kernel_sums, problem), min(problem.cost, self._scale))
        if problem.has_unit_margins and not step:
            intercept = 0.0
        function = replace(function, offset=function.offset + intercept)
        return SmoIterate(function, coefficients, intercept, self._compute_objective_bounds(beta, kernel_sums))

    def compute_bounds_at_steps(self, steps: IntArray, monitor: Monitor) -> FloatArray:
        """Return the primal and the dual objective after each of the ascending `steps`."""
        previous_beta, kernel_sums, objective_bounds = self._initial_beta, self._initial_sums.copy(), []
        for step in steps:
            beta = self._compute_beta(step)
            kernel_sums += compute_variable_sums(self._problem, beta - previous_beta, monitor)
            objective_bounds.append(self._compute_objective_bounds(beta, kernel_sums))
            previous_beta = beta
        return np.array(objective_bounds)

    def _compute_beta(self, step: int) -> FloatArray:
        beta = self._initial_beta.copy()
        # If a variable occurs repeatedly, its last value is kept.
        beta[self._variable_pairs[:step].ravel()] = self._pair_betas[:step].ravel()
        return beta

    def _compute_objective_bounds(self, beta: FloatArray, kernel_sums: FloatArray) -> tuple[float, float]:
        """Return the primal and dual objectives of `beta`, which bracket the optimum. `kernel_sums` is f − b."""
        problem, half_norm_squared = self._problem, float(beta @ kernel_sums) / 2
        intercept = compute_problem_intercept(kernel_sums, problem)
        margins = problem.y * (kernel_sums + intercept)
        if math.isfinite(problem.cost):
            total_slack = float(np.maximum(problem.target_margins - margins, 0) @ problem.weights)
            primal_value = half_norm_squared + problem.cost * total_slack + problem.beta_sum * intercept
        else:
            primal_value = half_norm_squared / float(margins.min()) ** 2 if margins.min() > 1e-100 else math.inf
        return primal_value, float(beta @ problem.targets) - half_norm_squared
