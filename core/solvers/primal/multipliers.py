"""Refine the primal solver's multipliers α so that they give the same f as its weights w.

The primal and dual f agree to within the rounding error of the largest α. An outlier has a very small α and large
features, which amplify that error.
"""

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray

_NEGLIGIBLE_MISMATCH = 1e-7  # A difference in f below the displayed precision.
_SUMMATION_RTOL = 1e-13  # The relative rounding error of Σα·K, even for exact α.
_MARGIN_TOLERANCE = 1e-6
_MAX_PASSES = 4
_MIN_FEATURE_MAGNITUDE = 1e-100  # Prevents division by 0 for a point at the center.
_BATCH_CELL_COUNT = 1_000_000


def compute_abs_sums(A: FloatArray, alpha: FloatArray) -> FloatArray:
    """Return Σα·|a| for each feature, where a ranges over the columns of `A` and α over `alpha`."""
    abs_sums, batch_size = np.zeros(len(A)), _BATCH_CELL_COUNT // len(A)
    for batch_start in range(0, len(alpha), batch_size):
        abs_sums += np.abs(A[:, batch_start : batch_start + batch_size]) @ alpha[batch_start : batch_start + batch_size]
    return abs_sums


def is_residual_significant(residual: FloatArray, feature_magnitudes: FloatArray) -> bool:
    """Return whether `residual` (w − Σα·a) can change f by more than `_NEGLIGIBLE_MISMATCH`.

    `feature_magnitudes` is the largest absolute value of each feature.
    """
    return float(np.abs(residual) @ feature_magnitudes) > _NEGLIGIBLE_MISMATCH


def refine_multipliers(
    A: FloatArray, margins: FloatArray, w: FloatArray, alpha: FloatArray, costs: FloatArray
) -> tuple[FloatArray, float]:
    """Return the refined `alpha` and its primal-dual mismatch.

    The multipliers of the points on their target `margins` are corrected only if the correction reduces the mismatch.
    """
    best_alpha, min_mismatch = alpha, compute_primal_dual_mismatch(A, w, alpha)
    free_rows = ((np.abs(w @ A - margins) <= _MARGIN_TOLERANCE) | ((alpha > 0) & (alpha < costs))).nonzero()[0][
        : 4 * len(A)
    ]
    # Per-feature scaling suits unscaled columns; uniform scaling suits an outlier.
    for scales in (compute_abs_sums(A, alpha)[1:] + 1e-300, np.ones(len(A) - 1)):
        candidate_alpha = (
            _correct_multipliers(A, w, best_alpha, free_rows, scales, costs)
            if min_mismatch > _NEGLIGIBLE_MISMATCH
            else best_alpha
        )
        if (
            candidate_alpha is not best_alpha
            and (mismatch := compute_primal_dual_mismatch(A, w, candidate_alpha)) < min_mismatch
        ):
            best_alpha, min_mismatch = candidate_alpha, mismatch
    return best_alpha, min_mismatch


def _correct_multipliers(
    A: FloatArray, w: FloatArray, alpha: FloatArray, free_rows: IntArray, scales: FloatArray, costs: FloatArray
) -> FloatArray:
    """Return `alpha` corrected by least squares on w = Σα·a. One free α is adjusted to keep Σα·y = 0.

    The adjusted α is the largest relative to its features in `A`, which amplify the rounding error of Σα·y.
    """
    alpha, y = alpha.copy(), np.sign(A[0])
    for _ in range(_MAX_PASSES):
        if len(free_rows) < 2:
            break
        anchor_row = free_rows[
            (alpha[free_rows] / (np.abs(A[1:, free_rows]).max(axis=0) + _MIN_FEATURE_MAGNITUDE)).argmax()
        ]
        other_rows = free_rows[free_rows != anchor_row]
        alpha[anchor_row] -= y[anchor_row] * (alpha @ y)
        system_matrix = (A[1:, other_rows] - np.outer(A[1:, anchor_row], y[other_rows] * y[anchor_row])) / scales[
            :, None
        ]
        column_scales = np.abs(system_matrix).max(axis=0) + 1e-300
        right_side = (w - A @ alpha)[1:] / scales
        if not (np.isfinite(column_scales).all() and np.isfinite(right_side).all()):
            break
        updated_alpha = (
            alpha[other_rows] + np.linalg.lstsq(system_matrix / column_scales, right_side)[0] / column_scales
        )
        alpha[other_rows] = updated_alpha.clip(0.0, costs[other_rows])
        alpha[anchor_row] -= y[anchor_row] * (alpha @ y)
        free_rows = np.append(other_rows[alpha[other_rows] == updated_alpha], anchor_row)
    return alpha.clip(0.0, costs)


def compute_primal_dual_mismatch(A: FloatArray, w: FloatArray, alpha: FloatArray) -> float:
    """Return the largest difference in f between `w` and `alpha` beyond rounding error, relative to max(|f|, 1)."""
    residual, rounding_bounds = (w - A @ alpha)[1:], _SUMMATION_RTOL * compute_abs_sums(A, alpha)[1:]
    max_mismatch, batch_size = 0.0, _BATCH_CELL_COUNT // len(A)
    for batch_start in range(0, len(alpha), batch_size):
        batch_columns = A[:, batch_start : batch_start + batch_size]
        excess_mismatch = np.abs(residual @ batch_columns[1:]) - rounding_bounds @ np.abs(batch_columns[1:])
        max_mismatch = max(max_mismatch, float((excess_mismatch / np.maximum(np.abs(w @ batch_columns), 1.0)).max()))
    return max_mismatch
