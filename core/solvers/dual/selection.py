"""Select the variables that one iteration of `decomposition` optimizes."""

import numpy as np

from marginlab.core.arrays import BoolArray, FloatArray, IntArray
from marginlab.core.solvers.dual.kernel_cache import compute_locality_order
from marginlab.core.solvers.dual.working_set import SMALL_PROBLEM_SIZE
from marginlab.core.solvers.problem import SvmProblem

MAX_WORKING_SET_SIZE = 6000  # Its kernel values take 288 MB.
MIN_ENTERING_COUNT = 200  # The minimum number of violating variables added to a working set.
_MIN_BANDED_FREE_COUNT = 100  # Above this free point count, the points are sorted to narrow the Cholesky band.
_SMALL_SIZE_PER_FEATURE = 200  # Points per feature up to which one working set holds every point.
_SMALL_ONE_CLASS_SIZE = 1200  # A one-class cold start changes few α, so few Gram matrix rows are computed.
_ROWS_PER_SAMPLED_VIOLATOR = 6
_MAX_SAMPLED_COUNT = 600  # Excluding the extra violators that a large free set admits.


def is_single_working_set(problem: SvmProblem) -> bool:
    """Return whether one working set should contain every variable of `problem`, instead of decomposing it.

    The size limit is higher for a nonlinear one-class problem, and if the kernel has expensive or stored rows.
    """
    max_size = max(
        _SMALL_ONE_CLASS_SIZE if problem.beta_sum and not problem.kernel.is_linear else SMALL_PROBLEM_SIZE,
        _SMALL_SIZE_PER_FEATURE * problem.X.shape[1] * problem.kernel.has_expensive_rows,
        MAX_WORKING_SET_SIZE * problem.kernel.has_stored_rows,
    )
    return len(problem.y) <= min(max_size, MAX_WORKING_SET_SIZE // 2)


def select_working_set(
    problem: SvmProblem, beta: FloatArray, g: FloatArray, lower_bounds: FloatArray, upper_bounds: FloatArray
) -> IntArray:
    """Return the indices of the free variables of `problem`, and of some that violate their KKT conditions.

    For classification, the violators are those with the largest increasable or the smallest decreasable `g`.
    """
    X = problem.X
    increasable_g, decreasable_g = np.where(beta < upper_bounds, g, -np.inf), np.where(beta > lower_bounds, g, np.inf)
    is_free = increasable_g == decreasable_g
    free_count = int(np.count_nonzero(is_free))
    entering_count = MIN_ENTERING_COUNT + free_count // 2
    if len(g) <= min(free_count + entering_count * 3 // 2, MAX_WORKING_SET_SIZE):
        return compute_locality_order(X[np.arange(len(g)) % len(X)])
    sampled_count = max(entering_count, min(len(X) // _ROWS_PER_SAMPLED_VIOLATOR, _MAX_SAMPLED_COUNT))
    if not problem.has_unit_margins and free_count + 2 * sampled_count + 2 <= MAX_WORKING_SET_SIZE:
        is_selected = is_free | _sample_violators(increasable_g, decreasable_g, is_free, sampled_count, len(X))
    elif free_count + MIN_ENTERING_COUNT <= MAX_WORKING_SET_SIZE:
        count_per_side = min(entering_count, MAX_WORKING_SET_SIZE - free_count) // 2
        is_selected = is_free | _select_extreme_residuals(
            np.where(is_free, -np.inf, increasable_g), np.where(is_free, np.inf, decreasable_g), count_per_side
        )
    else:
        is_selected = _select_extreme_residuals(increasable_g, decreasable_g, 2 * MIN_ENTERING_COUNT)
    variables: IntArray = is_selected.nonzero()[0]
    if free_count > _MIN_BANDED_FREE_COUNT:
        return variables[compute_locality_order(X[variables % len(X)])]
    return variables


def _select_extreme_residuals(increasable_g: FloatArray, decreasable_g: FloatArray, count_per_side: int) -> BoolArray:
    """Return the mask of the `count_per_side` largest `increasable_g`, and of as many smallest `decreasable_g`."""
    is_selected = np.zeros(len(increasable_g), bool)
    is_selected[np.argpartition(-increasable_g, count_per_side)[:count_per_side]] = True
    is_selected[np.argpartition(decreasable_g, count_per_side)[:count_per_side]] = True
    return is_selected


def _sample_violators(
    increasable_g: FloatArray, decreasable_g: FloatArray, is_free: BoolArray, sample_size: int, row_count: int
) -> BoolArray:
    """Return a mask of `sample_size` evenly spaced KKT violators.

    With at most `sample_size` violators, select them all and the `sample_size` variables nearest to violation.
    In regression the largest violators are adjacent, so a working set of only those overshoots. An evenly spaced
    sample, with both variables of each row, is instead a small regression problem on the entire domain.
    """
    extreme_variables = [increasable_g.argmax(), decreasable_g.argmin()]
    free_g = increasable_g[is_free]
    intercept = free_g.mean() if len(free_g) else (increasable_g.max() + decreasable_g.min()) / 2
    violations = np.where(is_free, -np.inf, np.maximum(increasable_g - intercept, intercept - decreasable_g))
    violators, is_selected = (violations > 0).nonzero()[0], np.zeros(len(is_free), bool)
    if len(violators) > sample_size:
        sample = violators[np.arange(sample_size) * len(violators) // sample_size]
        is_selected[sample] = is_selected[(sample + row_count) % len(is_free)] = True
    else:
        nearest_count = min(sample_size + len(violators), len(is_free) - 1)
        is_selected[np.argpartition(-violations, nearest_count)[:nearest_count]] = True
    is_selected[extreme_variables] = True  # The maximal violating pair guarantees progress.
    return is_selected
