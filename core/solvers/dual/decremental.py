"""Decremental refits: remove rows from a solved dual problem, and reoptimize.

An omitted row stays in the problem, with both bounds at 0. It does not contribute to the fit, but the solver still
updates its residual, which gives its prediction.
"""

from marginlab.core.arrays import FloatArray
from marginlab.core.jit import jit_compile
from marginlab.core.progress import Monitor
from marginlab.core.solvers.dual.kernel_cache import KernelRowCache, add_scaled_kernel_row
from marginlab.core.solvers.dual.working_set import compute_box_bounds, optimize_working_set

MAX_DECREMENTAL_COST = 1e6  # Above this, rounding error accumulates across refits.
DECREMENTAL_TOLERANCE = 1e-7  # In units of f, of which only the sign is used.
WARM_START_VIOLATION = 0.01  # The assumed initial violation when starting from a similar problem.


def refit_without_rows(
    cache: KernelRowCache, beta: FloatArray, g: FloatArray, y: FloatArray, costs: FloatArray | float, monitor: Monitor
) -> tuple[FloatArray, FloatArray] | None:
    """Return `beta` and `g` reoptimized without the rows where `y` is 0, or None if the refit does not converge."""
    beta, g = beta.copy(), g.copy()
    _zero_omitted_rows(cache, beta, g, y)
    is_optimal, _ = optimize_working_set(
        cache, beta, g, *compute_box_bounds(y, costs), WARM_START_VIOLATION, DECREMENTAL_TOLERANCE, monitor.cancel_flag
    )
    monitor.raise_if_canceled()
    return (beta, g) if is_optimal else None


def compute_sign_threshold(scale: float) -> float:
    """Return the |f| up to which the sign of f is unreliable. `scale` is one point's largest contribution to f."""
    return 10 * DECREMENTAL_TOLERANCE * min(scale, 1.0)


@jit_compile
def _zero_omitted_rows(cache: KernelRowCache, beta: FloatArray, g: FloatArray, y: FloatArray) -> None:
    """Set `beta` to 0 where `y` is 0, and update `g`, both in place.

    Σβ = 0 is restored by reducing α in the class with the larger Σα, in descending order of functional margin.
    """
    beta_sum = 0.0
    for i in range(len(y)):
        if y[i] == 0 and beta[i] != 0:
            add_scaled_kernel_row(g, beta[i], cache, i)
            beta_sum, beta[i] = beta_sum - beta[i], 0.0
    while beta_sum != 0:
        reduced_row = -1
        for i in range(len(y)):
            if (
                y[i] * beta_sum > 0
                and beta[i] != 0
                and (reduced_row < 0 or y[i] * g[i] < y[reduced_row] * g[reduced_row])
            ):
                reduced_row = i
        if reduced_row < 0:
            return
        delta = beta_sum if abs(beta_sum) < abs(beta[reduced_row]) else beta[reduced_row]
        add_scaled_kernel_row(g, delta, cache, reduced_row)
        beta_sum, beta[reduced_row] = beta_sum - delta, beta[reduced_row] - delta
