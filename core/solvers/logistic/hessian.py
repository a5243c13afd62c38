"""The Hessian of logistic regression. It only preconditions the steps, so float32 usually suffices."""

import numpy as np
from numpy.typing import NDArray

from marginlab.core.arrays import FloatArray
from marginlab.core.jit import jit_compile, register_jit_helper
from marginlab.core.solvers.logistic.objective import Objective
from marginlab.core.solvers.newton_system import factorize_hessian

_BLOCK_ROWS = 1024
_MIN_ROW_SCALE = 1e-15  # A row with a smaller scale is omitted: its products would be subnormal in float32, and slow.
# A squared pivot below this fraction of its diagonal entry, or below this value, has too few digits in float32.
_MIN_RELATIVE_PIVOT, _MIN_PIVOT = 1e-4, 1e-20


def factorize_logistic_hessian(objective: Objective, margins: FloatArray) -> tuple[FloatArray, bool]:
    """Return the upper Cholesky factor of the Hessian at `margins`, and whether the Hessian is well conditioned."""
    decays = np.exp(-np.abs(margins))
    row_scales = np.sqrt(objective.row_weights * decays) / (1 + decays)  # The square root of each row's curvature.
    if (factor := _factorize_in_float32(objective, row_scales)) is not None:
        return factor, True
    scaled_rows = np.column_stack([(objective.X - objective.center) * row_scales[:, None], row_scales])
    factor, is_well_conditioned = factorize_hessian(scaled_rows.T, objective.penalties)
    return np.ascontiguousarray(factor), is_well_conditioned


def _factorize_in_float32(objective: Objective, row_scales: FloatArray) -> FloatArray | None:
    """Return the upper Cholesky factor of the Hessian, or None if float32 is not sufficient."""
    from scipy.linalg.lapack import dpotrf

    X, hessian = objective.X, np.diag(objective.penalties)
    buffer = np.empty((min(len(X), _BLOCK_ROWS), len(hessian)), np.float32)
    for start in range(0, len(X), _BLOCK_ROWS):
        rows, scaled_rows = slice(start, start + _BLOCK_ROWS), buffer[: len(X) - start]
        _fill_scaled_rows(X[rows], objective.center, row_scales[rows], scaled_rows)
        hessian += scaled_rows.T @ scaled_rows
    lower_factor, status = dpotrf(hessian.T, lower=True)
    is_accurate = lower_factor.diagonal() ** 2 > _MIN_RELATIVE_PIVOT * hessian.diagonal() + _MIN_PIVOT
    return lower_factor.T if status == 0 and is_accurate.all() else None


def _scale_rows_with_numpy(
    X: FloatArray, center: FloatArray, row_scales: FloatArray, scaled_rows: NDArray[np.float32]
) -> None:
    row_scales = np.where(row_scales > _MIN_ROW_SCALE, row_scales, 0.0)
    scaled_rows[:, :-1], scaled_rows[:, -1] = (X - center) * row_scales[:, None], row_scales


@register_jit_helper(numpy_equivalent=_scale_rows_with_numpy)
def _scale_rows(X: FloatArray, center: FloatArray, row_scales: FloatArray, scaled_rows: NDArray[np.float32]) -> None:
    for i in range(len(X)):
        scale = row_scales[i] if row_scales[i] > _MIN_ROW_SCALE else 0.0
        for j in range(len(center)):
            scaled_rows[i, j] = (X[i, j] - center[j]) * scale
        scaled_rows[i, len(center)] = scale


@jit_compile
def _fill_scaled_rows(
    X: FloatArray, center: FloatArray, row_scales: FloatArray, scaled_rows: NDArray[np.float32]
) -> None:
    """Fill `scaled_rows` with (x − `center`, 1) for each row x of `X`, multiplied by its entry in `row_scales`."""
    _scale_rows(X, center, row_scales, scaled_rows)
