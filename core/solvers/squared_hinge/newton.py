"""The finite Newton method (Keerthi and DeCoste, 2005) for the squared hinge: minimize ½‖w‖² + Σ cost·ξ².

Given the active rows, those with y·f < 1, the objective is a ridge regression on the labels. Each iteration solves
that regression and moves towards its solution with an exact line search. It stops when the active rows do not change.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from marginlab.core.arrays import BoolArray, FloatArray, IntArray
from marginlab.core.progress import Monitor

_MAX_ITERATIONS = 300
_TIE_TOLERANCE = 1e-13  # A row with |1 − y·f| below this tolerance may be either active or inactive.
_INEXACT_TOLERANCE = 0.01  # The residual allowed in f, per fraction of the rows that entered or left the active set.
_MAX_COLD_START_COST, _COST_GROWTH = 1e4, 100.0  # `_MAX_COLD_START_COST` is in units of 1 / K(x, x).


class Iterate(NamedTuple):
    """A candidate f. Every field is linear in f, and `coefficients` @ `metric_image` is ‖w‖²."""

    coefficients: FloatArray  # w for explicit features, and β = α·y for a kernel expansion.
    metric_image: FloatArray  # w for explicit features, and K·β for a kernel expansion.
    intercept: float
    sums: FloatArray  # f at each training row, without the intercept.

    def interpolate_to(self, target: "Iterate", fraction: float) -> "Iterate":
        """Return the iterate at `fraction` of the segment from this one to `target`."""
        return Iterate(
            self.coefficients + fraction * (target.coefficients - self.coefficients),
            self.metric_image + fraction * (target.metric_image - self.metric_image),
            self.intercept + fraction * (target.intercept - self.intercept),
            self.sums + fraction * (target.sums - self.sums),
        )


class RidgeSolver(ABC):
    """Ridge regression of the labels `y` on a subset of the rows, with an unpenalized intercept."""

    y: FloatArray
    kernel_scale: float  # The mean of K(x, x).

    @abstractmethod
    def solve_rows(self, rows: IntArray, row_costs: FloatArray, start: Iterate | None, tolerance: float) -> Iterate:
        """Minimize ½‖w‖² + Σ cost·(y − f)² over `rows`. `tolerance` bounds an iterative method's error in f."""


def minimize_squared_hinge(
    solver: RidgeSolver, row_costs: FloatArray, is_active: BoolArray | None, monitor: Monitor
) -> Iterate:
    """Run Newton iterations and return the last iterate, which is optimal up to rounding error.

    `is_active` is an initial estimate of the active rows. If it is None and the cost exceeds `_MAX_COLD_START_COST`,
    it is estimated from a fit at a lower cost, because the line search takes very short steps from a poor estimate.
    """
    y = solver.y
    if is_active is None and _MAX_COLD_START_COST < row_costs.max() * solver.kernel_scale < np.inf:
        lower_cost_iterate = minimize_squared_hinge(solver, row_costs / _COST_GROWTH, None, monitor)
        is_active = y * (lower_cost_iterate.sums + lower_cost_iterate.intercept) < 1 + _TIE_TOLERANCE
    if is_active is None or not is_active.any():
        is_active = np.ones(len(y), bool)
    current_iterate, tolerance = None, _INEXACT_TOLERANCE
    for _ in range(_MAX_ITERATIONS):
        monitor.raise_if_canceled()
        target_iterate = solver.solve_rows(is_active.nonzero()[0], row_costs, current_iterate, tolerance)
        margin_deficits = 1 - y * (target_iterate.sums + target_iterate.intercept)
        changed_count = np.count_nonzero(np.where(is_active, -margin_deficits, margin_deficits) > _TIE_TOLERANCE)
        if not changed_count:
            if not tolerance:
                break
            current_iterate, tolerance = target_iterate, 0.0
            continue
        step_size = 1.0
        if current_iterate is not None:
            step_size, margin_deficits = _search_step_size(current_iterate, target_iterate, y, row_costs)
        if not (step_size > 0 or tolerance):
            break
        current_iterate = (
            target_iterate if current_iterate is None else current_iterate.interpolate_to(target_iterate, step_size)
        )
        has_stalled = not step_size > 0 or np.array_equal(margin_deficits > 0, is_active)
        if has_stalled and not tolerance:
            break
        tolerance = 0.0 if has_stalled else _INEXACT_TOLERANCE * changed_count / len(y)
        is_active = margin_deficits > 0 if (margin_deficits > 0).any() else margin_deficits >= margin_deficits.max()
    return target_iterate


def _search_step_size(
    current_iterate: Iterate, target_iterate: Iterate, y: FloatArray, row_costs: FloatArray
) -> tuple[float, FloatArray]:
    """Return the optimal step size in [0, 1] towards `target_iterate`, and each 1 − y·f at that step size."""
    deficits = 1 - y * (current_iterate.sums + current_iterate.intercept)
    deficit_changes = 1 - y * (target_iterate.sums + target_iterate.intercept) - deficits
    direction, weighted_changes = (
        target_iterate.coefficients - current_iterate.coefficients,
        2 * row_costs * deficit_changes,
    )
    # The derivative is piecewise linear, slope + curvature·t, with a breakpoint where a deficit changes sign.
    is_active = deficits > 0
    crossing_rows = (is_active != (deficits + deficit_changes > 0)).nonzero()[0]
    breakpoints = -deficits[crossing_rows] / deficit_changes[crossing_rows]
    sort_indices = np.argsort(breakpoints)
    crossing_rows, breakpoints = crossing_rows[sort_indices], breakpoints[sort_indices]
    signed_changes = np.abs(weighted_changes[crossing_rows])
    slopes = np.cumsum(
        np.append(
            direction @ current_iterate.metric_image + weighted_changes @ (deficits * is_active),
            signed_changes * deficits[crossing_rows],
        )
    )
    curvatures = np.cumsum(
        np.append(
            direction @ (target_iterate.metric_image - current_iterate.metric_image)
            + weighted_changes @ (deficit_changes * is_active),
            signed_changes * deficit_changes[crossing_rows],
        )
    )
    segment_ends = np.append(breakpoints, 1.0)
    is_past_minimum = slopes + curvatures * segment_ends >= 0
    segment_index = int(is_past_minimum.argmax())
    step_size = (
        float(np.clip(-slopes[segment_index] / curvatures[segment_index], 0, 1))
        if is_past_minimum[segment_index]
        else 1.0
    )
    return step_size, deficits + step_size * deficit_changes
