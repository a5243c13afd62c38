"""Conversion of the pandas objects from the optional R and MATLAB readers to NumPy arrays with no object dtype."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def convert_data_frame(frame: Any) -> NDArray[Any]:
    """Return `frame` as a structured array with one field per column."""
    columns = [convert_series(series) for _, series in frame.items()]
    return np.rec.fromarrays(
        columns, dtype=[(str(name), column.dtype) for name, column in zip(frame, columns, strict=True)]
    )


def convert_series(series: Any) -> NDArray[Any]:
    """Return `series` as an array of floats or strings. A missing value becomes NaN or the empty string."""
    if series.dtype.kind in "iuf":
        return np.asarray(series.to_numpy(np.float64, na_value=np.nan))
    values = zip(np.ravel(series), np.ravel(series.isna()), strict=True)
    return np.array(["" if is_missing else str(unwrap_scalar(value)) for value, is_missing in values], str)


def unwrap_scalar(value: object) -> object:
    """Return the scalar in `value`, an element of a MATLAB cell array, or "" (missing) for a non-scalar array."""
    if isinstance(value, np.ndarray):
        return value.item() if value.size == 1 else ""
    return value
