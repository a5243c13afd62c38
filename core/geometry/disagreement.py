"""The region in which two classifiers predict different classes."""

import numpy as np

from marginlab.core.arrays import FloatArray
from marginlab.core.geometry.contours import SamplingGrid
from marginlab.core.geometry.implicit_curves import trace_positive_regions


def trace_disagreement_regions(
    first_values: FloatArray, second_values: FloatArray, grid: SamplingGrid
) -> list[FloatArray]:
    """Return the polygons in which exactly one of `first_values` and `second_values` is positive on `grid`.

    Both arrays are scaled to equal slopes at their zero sets, so that interpolation locates both sides of a polygon.
    """
    first_distances, second_distances = map(_estimate_signed_distances, (first_values, second_values))
    return [
        polygon
        for sign in (1, -1)
        for polygon in trace_positive_regions(np.minimum(sign * first_distances, -sign * second_distances), grid)
    ]


def _estimate_signed_distances(grid_values: FloatArray) -> FloatArray:
    """Return each node's signed distance in cells to the zero set of `grid_values`. Zeros count as negative."""
    finite_values = np.nan_to_num(grid_values).clip(-1e150, 1e150)
    distances = np.abs(finite_values) / np.maximum(np.hypot(*np.gradient(finite_values)), 1e-150)
    return np.asarray(np.where(finite_values > 0, 1.0, -1.0) * distances.clip(1e-9, 1e3))
