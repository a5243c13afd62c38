"""Joint evaluation of the decision functions of a multiclass model's binary classifiers."""

import functools
import itertools
from collections.abc import Sequence

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.decision_functions import BATCH_CELL_COUNT, DecisionFunction, FeatureGrid
from marginlab.core.decision_functions.kernel_expansions import RadialExpansion, compute_gaussian_factors
from marginlab.core.kernels import to_feature_major
from marginlab.core.progress import Monitor
from marginlab.core.tolerance import Tolerance

_MAX_ABS_WEIGHT_SUM = 1e4  # Above this Σ|weight|, cancellation requires compensated summation.
_SUMMATION_ERROR = 1e-10  # The rounding error of an uncompensated sum below `_MAX_ABS_WEIGHT_SUM`.
_KERNEL_VALUES_PER_BATCH = 500_000


class BatchEvaluator:
    """Evaluates several decision functions. The first axis of each result indexes `functions`."""

    def __init__(self, functions: Sequence[DecisionFunction]) -> None:
        self.functions = functions

    def evaluate_points(self, X: FloatArray, monitor: Monitor | None) -> FloatArray:
        return np.array([function(X, monitor) for function in self.functions])

    def evaluate_grid(self, grid: FeatureGrid, indices: Sequence[int] | None = None) -> FloatArray:
        """Return the values on `grid` of the functions at `indices`, or of all functions."""
        return self._evaluate_grid(grid, range(len(self.functions)) if indices is None else indices)

    def _evaluate_grid(self, grid: FeatureGrid, indices: Sequence[int]) -> FloatArray:
        return np.array([self.functions[index].evaluate_grid(grid) for index in indices])


def create_batch_evaluator(functions: Sequence[DecisionFunction], rows: Sequence[IntArray]) -> BatchEvaluator:
    """Return the fastest evaluator that applies to `functions`, which must share one kernel and one input scaling.

    `rows` holds, for each function, the indices of the training rows that it was fitted to.
    """
    expansions = [function for function in functions if isinstance(function, RadialExpansion)]
    if len(expansions) == len(functions):
        evaluator = _SharedCenterEvaluator(expansions, rows)
        if evaluator.max_abs_weight_sum < _MAX_ABS_WEIGHT_SUM:
            return evaluator
    return BatchEvaluator(functions)


class _SharedCenterEvaluator(BatchEvaluator):
    """Computes each RBF kernel value once, although a support vector usually belongs to several binary classifiers.

    With ten classes, this is up to 6 times as fast as `BatchEvaluator` at points, and up to 4 times on grids.
    """

    def __init__(self, expansions: Sequence[RadialExpansion], rows: Sequence[IntArray]) -> None:
        super().__init__(expansions)
        self._expansions, self._first_expansion = expansions, expansions[0]
        term_rows = np.concatenate(
            [training_rows[function.rows] for function, training_rows in zip(expansions, rows, strict=True)]
        )
        is_center = np.bincount(term_rows, minlength=1) > 0
        self._center_indices = is_center.cumsum()[term_rows] - 1  # One for each term.
        representative_terms = np.empty(np.count_nonzero(is_center), np.int64)
        representative_terms[self._center_indices] = np.arange(len(term_rows))
        self._centers = np.concatenate([function.centers for function in expansions]).take(representative_terms, axis=0)
        self._weights = np.concatenate([function.weights for function in expansions])
        term_counts = [len(function.weights) for function in expansions]
        self._term_offsets = [0, *itertools.accumulate(term_counts)]
        self._function_indices = np.repeat(np.arange(len(expansions)), term_counts)  # One for each term.
        self._offsets = np.array([[function.offset] for function in expansions])
        abs_sums = np.bincount(self._function_indices, np.abs(self._weights), len(expansions))
        self.max_abs_weight_sum = float(abs_sums.max())
        absolute_tolerances, relative_tolerances = np.array([function.tolerance for function in expansions]).T
        error_bounds = Tolerance(absolute_tolerances, relative_tolerances).compute_error_bounds(
            abs_sums + np.abs(self._offsets[:, 0])
        )
        self._error_bounds = error_bounds[:, None] + _SUMMATION_ERROR

    @functools.cached_property
    def _weight_matrix(self) -> FloatArray:
        """The weights, with one row for each function and one column for each center."""
        weight_matrix = np.zeros((len(self._expansions), len(self._centers)))
        weight_matrix[self._function_indices, self._center_indices] = self._weights
        return weight_matrix

    def evaluate_points(self, X: FloatArray, monitor: Monitor | None) -> FloatArray:
        first_expansion, decision_values = self._first_expansion, np.empty((len(self._expansions), len(X)))
        U = (X - first_expansion.center) / first_expansion.scale
        batch_size = max(16, _KERNEL_VALUES_PER_BATCH // max(len(self._centers), 1))
        for start_index in range(0, len(X), batch_size):
            if monitor:
                monitor.raise_if_canceled()
            batch_slice = slice(start_index, start_index + batch_size)
            kernel_values = first_expansion.kernel.compute_block(self._centers, to_feature_major(U[batch_slice]))
            decision_values[:, batch_slice] = self._weight_matrix @ kernel_values
        decision_values += self._offsets
        is_near_zero = np.abs(decision_values) <= self._error_bounds
        for index in np.flatnonzero(is_near_zero.any(axis=1)).tolist():  # Each function snaps with its own tolerance.
            decision_values[index, is_near_zero[index]] = self._expansions[index](X[is_near_zero[index]], monitor)
        return decision_values

    def _evaluate_grid(self, grid: FeatureGrid, indices: Sequence[int]) -> FloatArray:
        exceeds_batch_size = len(self._centers) * (len(grid.xs) + len(grid.ys)) > BATCH_CELL_COUNT
        if exceeds_batch_size or not self._offsets.all() or self._first_expansion.is_interpolated_on(grid):
            return super()._evaluate_grid(grid, indices)
        x_factors, y_factors = compute_gaussian_factors(
            self._first_expansion.scale_grid(grid), self._centers, self._first_expansion.kernel
        )
        grid_values = np.empty((len(indices), *grid.shape))
        for index, function_values in zip(indices, grid_values, strict=True):
            function = self._expansions[index]
            center_indices = self._center_indices[self._term_offsets[index] : self._term_offsets[index + 1]]
            weighted_factors = y_factors.take(center_indices, axis=0)
            weighted_factors *= function.weights[:, None]
            np.matmul(weighted_factors.T, x_factors.take(center_indices, axis=0), out=function_values)
            function_values += function.offset
            if np.abs(function_values).min(initial=np.inf) <= self._error_bounds[index, 0]:
                function_values[:] = function.evaluate_grid(grid)
        return grid_values
