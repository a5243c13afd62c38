"""ISLR's form of the problem:   maximize M   subject to   ‖β‖ = 1,   y·f(x) ≥ M(1 − ε),   Σε ≤ budget.

Σε does not increase with the cost, so the solution is the fit at the smallest cost that meets the budget. Brent's
method finds it on log cost, warm-starting each fit from the previous one. If rows have weights, Σε is weighted.
"""

import math
from dataclasses import replace

from marginlab.core.arrays import FloatArray
from marginlab.core.errors import BeyondPrecision, Refusal
from marginlab.core.formatting import format_number
from marginlab.core.kernels import Kernel
from marginlab.core.kernels.definiteness import is_refuted_by_sample
from marginlab.core.progress import Monitor
from marginlab.core.solvers import CertifiedSolution, WarmStart, solve_svm
from marginlab.core.solvers.row_weights import compute_constant_model_slack

_MAX_DECADES = 40


def solve_for_budget(
    X: FloatArray,
    y: FloatArray,
    row_weights: FloatArray,
    kernel: Kernel,
    budget: float,
    start: WarmStart | None,
    monitor: Monitor,
) -> CertifiedSolution:
    """Return the solution at the smallest cost whose total slack is at most `budget`."""
    from scipy.optimize import brentq

    if is_refuted_by_sample(kernel, X):
        raise Refusal(f"A slack budget needs a margin, but {kernel.definition} is indefinite here. Set a cost.")
    if budget >= (max_slack := compute_constant_model_slack(y, row_weights)):
        raise Refusal(
            f"With a budget of {format_number(budget, 6)} the margin is unbounded: a constant classifier"
            f" has a total slack of only {format_number(max_slack, 6)}. Try a smaller budget."
        )
    feasible_solutions: list[CertifiedSolution] = []
    total_slack = math.inf

    def compute_excess_slack(log_cost: float) -> float:
        nonlocal start, total_slack
        solution = solve_svm(X, y, row_weights, kernel, 10**log_cost, start, monitor)
        start, total_slack = WarmStart(solution, X, y), solution.total_slack
        excess_slack = total_slack - budget * (1 + 1e-10)
        if excess_slack <= 0:
            feasible_solutions[:] = [min([*feasible_solutions, solution], key=lambda candidate: candidate.cost)]
        return excess_slack or -1e-12  # At budget 0 every large cost is a root, and the smallest is required.

    log_cost = math.log10(start.solution.cost) if start and math.isfinite(start.solution.cost) else 0.0
    direction = 1.0 if compute_excess_slack(log_cost) > 0 else -1.0
    for _ in range(_MAX_DECADES):
        try:
            excess_slack = compute_excess_slack(log_cost + direction)
        except BeyondPrecision:
            break
        if excess_slack * direction < 0:
            if budget == 0:
                return replace(
                    feasible_solutions[0],
                    cost=min(float((feasible_solutions[0].alpha / row_weights).max()), feasible_solutions[0].cost),
                )
            brentq(compute_excess_slack, log_cost, log_cost + direction, xtol=1e-10)
            return feasible_solutions[0]
        log_cost += direction
    if feasible_solutions:
        return feasible_solutions[0]
    raise Refusal(
        f"Budget too small: these points need a total slack of at least {format_number(total_slack, 6)}."
        " Try a larger budget or a more flexible kernel."
    )
