"""Newton steps on the free variables of the dual problem stated in `dual.smo`, whose Gram matrix may be indefinite."""

from typing import NamedTuple

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.solvers.dual.kernel_cache import KernelRowCache

_MAX_FREE_VARIABLES, _MAX_NEWTON_STEPS = 1500, 150
_RIDGE = 1e-10  # As a fraction of the largest K(x, x). It makes a singular Hessian definite.


class SmoState(NamedTuple):
    """The arrays that `run_smo` takes, each with one entry per variable."""

    beta: FloatArray
    residuals: FloatArray
    lower_bounds: FloatArray
    upper_bounds: FloatArray

    def find_free_variables(self) -> IntArray:
        """Return the indices of the variables whose β is strictly between its bounds."""
        return ((self.lower_bounds < self.beta) & (self.beta < self.upper_bounds)).nonzero()[0]


def optimize_free_variables(cache: KernelRowCache, state: SmoState) -> None:
    """Decrease the objective over the free variables of `state`, in place.

    Nothing changes if the objective is not convex in those variables, or if `cache` has evicted one of their rows.
    """
    indices = state.find_free_variables()
    pool_indices = cache.pool_indices[indices]
    if not 2 <= len(indices) <= _MAX_FREE_VARIABLES or pool_indices.min() < 0:
        return
    gram_matrix = np.array([cache.pool[pool_index].take(indices) for pool_index in pool_indices])
    if (factor := _factorize_reduced_hessian(gram_matrix)) is None:
        return
    free_state = SmoState(*(array[indices] for array in state))
    with np.errstate(all="ignore"):  # A step that is not finite is discarded.
        new_beta = _take_newton_steps(factor, free_state)
    beta_changes = new_beta - free_state.beta
    if beta_changes @ (free_state.residuals - gram_matrix @ beta_changes / 2) > 0:  # The decrease in the objective.
        state.beta[indices] = new_beta
        for pool_index, beta_change in zip(pool_indices, beta_changes, strict=True):
            state.residuals[:] -= beta_change * cache.pool[pool_index]


def _factorize_reduced_hessian(gram_matrix: FloatArray) -> FloatArray | None:
    """Return the Cholesky factor of a matrix that equals `gram_matrix` on Σδ = 0, or None if it is indefinite there."""
    from scipy.linalg.lapack import dpotrf

    row_means, scale = gram_matrix.mean(axis=1), float(gram_matrix.diagonal().max())
    hessian = gram_matrix - row_means[:, None]
    hessian -= row_means - row_means.mean() - scale / len(hessian)  # The last term is the curvature along (1, …, 1).
    hessian.flat[:: len(hessian) + 1] += _RIDGE * scale
    factor, status = dpotrf(hessian.T, overwrite_a=True, clean=False)
    return None if status else np.asarray(factor)


def _take_newton_steps(factor: FloatArray, state: SmoState) -> FloatArray:
    """Return β after Newton steps from `state` with the Hessian's `factor`. A blocking bound remains active."""
    from scipy.linalg.blas import dtrsv

    def solve_hessian(vector: FloatArray) -> FloatArray:
        """Return the product of the inverse Hessian and `vector`."""
        return np.asarray(dtrsv(factor, dtrsv(factor, vector, trans=1)))

    beta, residuals, lower_bounds, upper_bounds = state
    step, is_free = solve_hessian(residuals - residuals.mean()), np.ones(len(beta), bool)
    constraint_normal = np.ones(len(beta))  # The first constraint is Σδ = 0, and each later one fixes a variable.
    directions = np.empty((min(_MAX_NEWTON_STEPS, len(beta) - 1), len(beta)))  # Orthonormal in the Hessian's metric.
    for step_index in range(len(directions)):
        direction = (
            solve_hessian(constraint_normal) - (directions[:step_index] @ constraint_normal) @ directions[:step_index]
        )
        directions[step_index] = direction = direction / np.sqrt(direction @ constraint_normal)
        step -= (step @ constraint_normal) / (direction @ constraint_normal) * direction
        step = np.where(is_free, step - step[is_free].mean(), 0.0)  # Rounding must not violate the constraints.
        if not np.isfinite(step).all():
            break
        bounds = np.where(step > 0, upper_bounds, lower_bounds)
        max_step_sizes = np.where(step == 0, np.inf, (bounds - beta) / step)
        blocking_index = int(max_step_sizes.argmin())
        step_size = min(float(max_step_sizes[blocking_index]), 1.0)
        beta = (beta + step_size * step).clip(lower_bounds, upper_bounds)
        if step_size == 1:
            break
        beta[blocking_index], is_free[blocking_index] = bounds[blocking_index], False
        step, constraint_normal = (1 - step_size) * step, np.eye(1, len(beta), blocking_index)[0]
    return beta
