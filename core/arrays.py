"""Array type aliases and general array utilities."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.float64]
IntArray = NDArray[np.int64]
BoolArray = NDArray[np.bool_]
LabelArray = NDArray[Any]

EPSILON = float(np.finfo(np.float64).eps)


def create_ones(count: int) -> FloatArray:
    """Return `np.ones(count)`, without the call overhead that is measurable in a fit to a few hundred rows."""
    ones = np.empty(count)
    ones.fill(1.0)
    return ones


def create_empty_indices() -> IntArray:
    return np.empty(0, np.int64)


def compute_max_abs(values: FloatArray) -> float:
    """Return the largest magnitude in the nonempty `values`, or NaN if there is one.

    For a small array, two index searches have less overhead than `np.abs(values).max()`.
    """
    return max(values.item(values.argmax()), -values.item(values.argmin()))


def to_column_major(X: FloatArray) -> FloatArray:
    """Return `X` in column-major order if it has fewer than 10 columns, because NumPy reduces short rows slowly."""
    return np.asfortranarray(X) if X.shape[1] < 10 else X


def take_rows(X: FloatArray, rows: IntArray) -> FloatArray:
    """Return the `rows` of `X`, which must be strictly increasing. If all rows are selected, return `X` itself."""
    return X if len(rows) == len(X) else X.take(rows, axis=0)


def find_true_runs(mask: BoolArray) -> IntArray:
    """Return the start index and exclusive end index of each run of True in `mask`.

    >>> find_true_runs(np.array([True, True, False, True])).tolist()
    [[0, 2], [3, 4]]
    """
    padded_mask = np.concatenate(([False], mask, [False]))
    return np.flatnonzero(padded_mask[1:] != padded_mask[:-1]).reshape(-1, 2)


def build_chebyshev_interpolation(coordinates: FloatArray, node_count: int) -> tuple[FloatArray, FloatArray]:
    """Return `node_count` Chebyshev nodes that span `coordinates`, and the barycentric interpolation matrix.

    The matrix maps a polynomial's values at the nodes to its values at `coordinates`.

    >>> nodes, matrix = build_chebyshev_interpolation(np.array([0.0, 1, 2, 3]), 3)
    >>> (matrix @ (nodes**2 + 1)).round(9).tolist()
    [1.0, 2.0, 5.0, 10.0]
    """
    return _build_cached_interpolation(coordinates.tobytes(), node_count)


@functools.lru_cache(maxsize=8)  # Every frame of a drag uses the same coordinates.
def _build_cached_interpolation(coordinate_bytes: bytes, node_count: int) -> tuple[FloatArray, FloatArray]:
    coordinates = np.frombuffer(coordinate_bytes)
    angles, (min_coordinate, max_coordinate) = (
        (np.arange(node_count) + 0.5) * (np.pi / node_count),
        (coordinates.min(), coordinates.max()),
    )
    midpoint, half_width = (min_coordinate + max_coordinate) / 2, (max_coordinate - min_coordinate) / 2
    distances = ((coordinates - midpoint) / (half_width or 1.0))[:, None] - np.cos(angles)
    distances[distances == 0] = 1e-100  # Avoids division by zero, and gives the coincident node all the weight.
    weights = np.sin(angles) * (1 - 2 * (np.arange(node_count) % 2)) / distances
    return midpoint + half_width * np.cos(angles), weights / weights.sum(axis=1, keepdims=True)
