"""Leave-one-out refits that share one solution and one Gram matrix."""

import functools
import math

import numpy as np

from marginlab.core.arrays import FloatArray
from marginlab.core.kernels import Kernel, to_feature_major
from marginlab.core.progress import Monitor
from marginlab.core.solvers.certificate import CertifiedSolution, compute_intercept
from marginlab.core.solvers.dual.decremental import MAX_DECREMENTAL_COST, compute_sign_threshold, refit_without_rows
from marginlab.core.solvers.dual.kernel_cache import create_row_cache
from marginlab.core.solvers.dual.perturbation_bound import PerturbationBound

_MAX_ROWS = 4000  # The Gram matrix takes up to 128 MB.


class LeaveOneOutSolver:
    """Computes leave-one-out decision values from `solution`, the optimum for all the rows."""

    def __init__(
        self, X: FloatArray, y: FloatArray, kernel: Kernel, solution: CertifiedSolution, monitor: Monitor
    ) -> None:
        self._center = X.mean(axis=0) if kernel.is_linear else np.zeros(X.shape[1])
        self._points, self._kernel = X - self._center, kernel.with_positive_diagonal()
        self._y, self._solution, self._monitor = y, solution, monitor
        self._beta, self._has_unique_intercept = solution.alpha * y, solution.has_unique_intercept
        self._scale = float(solution.row_costs.max() * self._kernel.compute_diagonal(self._points).max())
        is_supported = len(X) <= _MAX_ROWS and self._scale <= MAX_DECREMENTAL_COST
        self._cache = create_row_cache(self._points, self._kernel, monitor=monitor) if is_supported else None
        self._costs, self._g = solution.row_costs, y
        if self._cache:
            self._g = y - self._kernel.compute_weighted_sum(
                to_feature_major(self._points), self._points, self._beta, monitor
            )

    def compute_value_without_row(
        self, row: int | None, x: FloatArray, value: float, scale_ratios: FloatArray | None, sign_only: bool
    ) -> float:
        """Return f(`x`) for the fit without `row`, or NaN if that needs the full solver.

        `value` is the full fit's f(`x`). `row` is None for a point outside the training set. If omitting the row
        rescales the features by `scale_ratios`, only the sign of the result is valid.
        """
        beta = None
        if row is not None and not self._is_refit_unnecessary(row, sign_only):
            value, beta = self._refit_without_row(row)
        if scale_ratios is None or math.isnan(value):
            return value
        perturbation_bound = (
            self._full_fit_bound if beta is None else PerturbationBound(self._points, beta, self._kernel)
        )
        sign_margin = (
            abs(value) - perturbation_bound.compute_bound(x - self._center, scale_ratios) - self._solution.tolerance
        )
        return value if sign_margin > compute_sign_threshold(self._scale) else math.nan

    @functools.cached_property
    def _full_fit_bound(self) -> PerturbationBound:
        return PerturbationBound(self._points, self._beta, self._kernel)

    def _is_refit_unnecessary(self, row: int, sign_only: bool) -> bool:
        """Return whether `row` has α = 0, or is misclassified while `sign_only` is set.

        A refit without `row` does not change f in the first case, or the sign of f at `row` in the second.
        """
        is_inactive = self._beta[row] == 0 and self._has_unique_intercept
        return bool(is_inactive or (sign_only and self._solution.margins[row] < -self._solution.tolerance))

    def _refit_without_row(self, row: int) -> tuple[float, FloatArray]:
        """Refit without `row`, and return (f at `row`, β). f is NaN if the refit fails or its sign is uncertain."""
        y = self._y.copy()
        y[row] = 0.0
        refit_result = self._cache and refit_without_rows(
            self._cache, self._beta, self._g, y, self._costs, self._monitor
        )
        if not refit_result:
            return math.nan, self._beta
        beta, g = refit_result
        kernel_sums, is_training = self._y - g, y != 0
        decision_value = kernel_sums[row] + compute_intercept(
            kernel_sums[is_training], y[is_training], self._solution.row_weights[is_training]
        )
        return decision_value if abs(decision_value) > compute_sign_threshold(self._scale) else math.nan, beta
