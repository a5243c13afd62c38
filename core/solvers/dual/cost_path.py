"""Cross-validation along a path of costs, with one Gram matrix for every fold and cost.

At each cost, all the rows are fitted, warm-started from the previous cost. Each fold then starts from that optimum.
"""

from collections.abc import Sequence

import numpy as np

from marginlab.core.arrays import BoolArray, FloatArray, IntArray
from marginlab.core.kernels import Kernel, to_feature_major
from marginlab.core.progress import Monitor
from marginlab.core.solvers.certificate import compute_intercept
from marginlab.core.solvers.dual.decremental import (
    DECREMENTAL_TOLERANCE,
    MAX_DECREMENTAL_COST,
    WARM_START_VIOLATION,
    compute_sign_threshold,
    refit_without_rows,
)
from marginlab.core.solvers.dual.kernel_cache import compute_locality_order, create_row_cache
from marginlab.core.solvers.dual.working_set import compute_box_bounds, optimize_working_set
from marginlab.core.solvers.warm_start import rescale_alpha

_MAX_ROWS = 3000  # Above this, decomposition is faster than a shared Gram matrix.


def cross_validate_cost_path(
    X: FloatArray,
    signs: FloatArray,
    kernel: Kernel,
    costs: Sequence[float],
    folds: Sequence[BoolArray],
    monitor: Monitor,
) -> FloatArray | None:
    """Return the out-of-fold decision value for each of the ascending `costs` and each row of `X`.

    Return None if the full solver is required. A decision value whose sign is within the error tolerance is NaN,
    and must be recomputed with the full solver.
    """
    rows = signs.nonzero()[0]
    if max(costs) > MAX_DECREMENTAL_COST or len(rows) > _MAX_ROWS:
        return None
    rows = rows[compute_locality_order(X[rows])]
    points = X[rows]
    cache, decision_values = create_row_cache(points, kernel, monitor=monitor), np.zeros((len(costs), len(X)))
    y = signs[rows] * ~np.all(folds, axis=0)[rows]  # With a single fold, the held-out rows are excluded from every fit.
    beta, g = np.zeros(len(rows)), y.copy()
    pending_folds = [_Fold(X, signs, rows, is_held_out) for is_held_out in folds]
    for cost_index, cost in enumerate(costs):
        alpha = np.abs(beta)
        alpha_scale = rescale_alpha(alpha, float(costs[max(cost_index - 1, 0)]), float(cost))
        beta, g = alpha * y, y + (g - y) * alpha_scale
        violation = WARM_START_VIOLATION if cost_index else 1.0
        if not optimize_working_set(
            cache, beta, g, *compute_box_bounds(y, cost), violation, DECREMENTAL_TOLERANCE, monitor.cancel_flag
        )[0]:
            monitor.raise_if_canceled()
            return None
        for fold in list(pending_folds):
            if (refit_result := refit_without_rows(cache, beta, g, fold.y, cost, monitor)) is None:
                return None
            fold_beta, fold_g = refit_result
            decision_values[cost_index:, fold.held_out_rows] = fold.compute_held_out_values(
                points, fold_beta, y - fold_g, kernel, monitor
            )
            if np.abs(fold_beta).max() < cost:  # No α is at its bound, so higher costs give the same fit.
                pending_folds.remove(fold)
        if not pending_folds:
            break
    return np.where(
        np.abs(decision_values) > np.array([[compute_sign_threshold(cost)] for cost in costs]), decision_values, np.nan
    )


class _Fold:
    """One cross-validation fold of a binary problem.

    `rows` are the indices in `X` of the binary problem's rows. In a multiclass problem, `held_out_rows` also
    includes rows of other classes.
    """

    def __init__(self, X: FloatArray, signs: FloatArray, rows: IntArray, is_held_out: BoolArray) -> None:
        self.y = (signs * ~is_held_out)[rows]
        self._train_indices, self._test_indices = self.y.nonzero()[0], is_held_out[rows].nonzero()[0]
        external_rows = (is_held_out & (signs == 0)).nonzero()[0]
        self.held_out_rows, self._external_columns = (
            np.append(rows[self._test_indices], external_rows),
            to_feature_major(X[external_rows]),
        )

    def compute_held_out_values(
        self, points: FloatArray, beta: FloatArray, sums: FloatArray, kernel: Kernel, monitor: Monitor
    ) -> FloatArray:
        """Return f at `held_out_rows`, given the fold's `beta` and its `sums` at `points`."""
        held_out_sums = sums[self._test_indices]
        if self._external_columns.size:
            held_out_sums = np.append(
                held_out_sums, kernel.compute_weighted_sum(self._external_columns, points, beta, monitor)
            )
        return held_out_sums + compute_intercept(
            sums[self._train_indices], self.y[self._train_indices], np.ones(len(self._train_indices))
        )
