"""Detection of extreme outliers, such as a 99999 that encodes a missing value."""

import numpy as np

from marginlab.core.arrays import BoolArray, FloatArray, IntArray, create_empty_indices, to_column_major

_MIN_ROW_COUNT = 8  # With fewer rows, the quantiles are unreliable and no outliers are reported.
_FENCE_FACTOR = 10.0


def is_outlier(X: FloatArray) -> BoolArray:
    """Return a mask of the cells of `X` that are outliers in their column.

    An outlier lies outside the column's central 98% range by more than `_FENCE_FACTOR` times that range's width.
    """
    if len(X) < _MIN_ROW_COUNT:
        return np.zeros(X.shape, bool)
    X = to_column_major(X)
    sorted_sample = np.sort(X[:: 1 + len(X) // 5000], axis=0)
    trim_count = max(1, len(sorted_sample) // 100)
    lower_quantiles, upper_quantiles = sorted_sample[trim_count], sorted_sample[-1 - trim_count]
    fence_distance = np.where(
        upper_quantiles > lower_quantiles, _FENCE_FACTOR * (upper_quantiles - lower_quantiles), np.inf
    )
    return np.asarray((lower_quantiles - fence_distance > X) | (upper_quantiles + fence_distance < X))


def find_outlier_rows(X: FloatArray) -> IntArray:
    """Return the indices of the rows of `X` that contain an outlier.

    The result is empty if more than 25% of the rows contain one, which indicates a heavy-tailed distribution.
    """
    rows = np.flatnonzero(outlier_mask.any(axis=1)) if (outlier_mask := is_outlier(X)).any() else create_empty_indices()
    return rows if len(rows) <= len(X) / 4 else create_empty_indices()


def drop_outlier_rows(X: FloatArray) -> FloatArray:
    return np.delete(X, rows, axis=0) if len(rows := find_outlier_rows(X)) else X
