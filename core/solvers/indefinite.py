"""SMO on an indefinite Gram matrix, where the dual problem stated in `dual.smo` is not convex.

Each step still lowers the objective: along a pair with negative curvature it moves to a bound, as LIBSVM does (Lin
and Lin, 2003). The run ends at a KKT point or at a step limit. Neither is a certified optimum, so the duality gap is
reported as infinite. There can be many KKT points, so every run starts from `build_initial_beta`.

SMO converges only linearly, so Newton steps on the free variables finish the run where the objective is convex in them.
"""

import math
from dataclasses import dataclass

import numpy as np

from marginlab.core.arrays import compute_max_abs
from marginlab.core.decision_functions.kernel_expansions import create_kernel_expansion
from marginlab.core.errors import BeyondPrecision, Refusal
from marginlab.core.kernels import to_feature_major
from marginlab.core.progress import Monitor
from marginlab.core.solvers.certificate import CertifiedSolution, SolverResult, certify_result
from marginlab.core.solvers.dual.decomposition import MAX_ROUNDING_ERROR
from marginlab.core.solvers.dual.kernel_cache import KernelRowCache, create_row_cache, estimate_rounding_error
from marginlab.core.solvers.dual.shrinking import run_smo_with_shrinking
from marginlab.core.solvers.dual.working_set import compute_box_bounds
from marginlab.core.solvers.free_variables import SmoState, optimize_free_variables
from marginlab.core.solvers.problem import SvmProblem

_KKT_TOLERANCE = 1e-9
_ROUND_COUNT, _MIN_STEPS_PER_ROUND = 100, 10_000  # Their product is the step limit, for up to 10,000 rows.
_MIN_NEWTON_INTERVAL = 500  # In SMO steps.
_NEWTON_COST_PER_VARIABLE = 3  # In SMO steps per free variable. SMO first gets as long to converge.
_MAX_NEWTON_VIOLATION = 0.01  # Above this violation, SMO has not yet identified the free variables.
_MAX_CACHED_VALUES = 36_000_000  # 288 MB.
_MAX_HARD_MARGIN_TERM = 1e9  # If α·K reaches this, the hard-margin dual is treated as unbounded.


@dataclass(frozen=True, eq=False, kw_only=True)
class StationaryResult(SolverResult):
    has_converged: bool  # False if SMO reached its step limit before a KKT point.


def find_stationary_point(problem: SvmProblem, monitor: Monitor) -> CertifiedSolution:
    """Return the KKT point of `problem` that SMO reaches from its initial β."""
    X, y, row_weights, kernel, cost = problem.X, problem.y, problem.weights, problem.kernel, problem.cost
    variable_count = len(y)
    cache_buffer = np.empty((min(variable_count, max(2, _MAX_CACHED_VALUES // variable_count)), variable_count))
    cache = create_row_cache(X, kernel, cache_buffer, monitor)
    upper_bound = cost if math.isfinite(cost) else _MAX_HARD_MARGIN_TERM / float(cache.diagonal.max())
    lower_bounds, upper_bounds = compute_box_bounds(y, upper_bound * row_weights)
    beta, residuals = problem.build_initial_beta(), problem.targets.copy()
    if problem.beta_sum:
        residuals -= kernel.compute_weighted_sum(to_feature_major(X), X, beta, monitor)
    state = SmoState(beta, residuals, lower_bounds, upper_bounds)
    max_steps, rounding_error = max(_MIN_STEPS_PER_ROUND, variable_count), 0.0
    for round_index in range(_ROUND_COUNT):
        tolerance = _KKT_TOLERANCE + rounding_error
        kkt_violation = _run_smo_round(cache, state, tolerance, max_steps, monitor)
        monitor.raise_if_canceled()
        monitor.report_progress("Fitting", round_index / _ROUND_COUNT)
        rounding_error = estimate_rounding_error(beta, cache.diagonal)
        if not kkt_violation > tolerance:
            break
    has_converged = kkt_violation <= tolerance
    if math.isinf(cost) and (not has_converged or (np.abs(beta) >= upper_bound * row_weights).any()):
        raise Refusal(
            f"{kernel.definition} is not a kernel: its Gram matrix is indefinite, and SMO finds no stationary"
            " point of the hard-margin dual. Try the SVM's soft margin, or another kernel."
        )
    if not (rounding_error < MAX_ROUNDING_ERROR and math.isfinite(compute_max_abs(residuals))):
        raise BeyondPrecision(
            f"This fit exceeds the precision of float64. Try standardizing, or a lower {kernel.precision_parameter}."
        )
    kernel_sums = problem.targets - residuals
    result = StationaryResult(
        create_kernel_expansion(kernel, X, problem.sum_per_row(beta)),
        kernel_sums,
        np.abs(beta),
        float(beta @ kernel_sums),
        rounding_error + _KKT_TOLERANCE,
        mismatch=math.inf,  # The dual objective bounds nothing, so the duality gap is infinite.
        has_converged=has_converged,
    )
    return certify_result(result, problem)


def _run_smo_round(cache: KernelRowCache, state: SmoState, tolerance: float, max_steps: int, monitor: Monitor) -> float:
    """Optimize `state` in place with at most `max_steps` SMO steps, and return the KKT violation."""
    newton_interval = _MIN_NEWTON_INTERVAL
    while True:
        step_limit = min(newton_interval, max_steps)
        step_count, violation = run_smo_with_shrinking(cache, *state, tolerance, step_limit, monitor.cancel_flag)
        monitor.raise_if_canceled()
        max_steps -= step_count
        if not (violation > tolerance and max_steps):
            return violation
        if violation < _MAX_NEWTON_VIOLATION:
            newton_cost = _NEWTON_COST_PER_VARIABLE * len(state.find_free_variables())
            if newton_interval >= newton_cost:
                optimize_free_variables(cache, state)
            # Geometric backoff bounds the fraction of the run time spent on failed Newton steps.
            newton_interval = max(newton_interval + newton_interval // 2, newton_cost)
