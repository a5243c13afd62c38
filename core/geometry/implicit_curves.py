"""The zero set and the positive region of an arbitrary expression, which may have poles or be undefined."""

import itertools
from collections.abc import Callable

import numpy as np

from marginlab.core.arrays import FloatArray
from marginlab.core.geometry.contours import SamplingGrid, create_contour_generator, extract_contour_paths

PointFunction = Callable[[FloatArray], FloatArray]


def evaluate_on_grid(evaluate_points: PointFunction, grid: SamplingGrid) -> FloatArray:
    """Return `evaluate_points` at the nodes of `grid`, with infinite values clipped to finite ones."""
    positions = np.stack(np.meshgrid(grid.xs, grid.ys), axis=-1).reshape(-1, 2)
    return evaluate_points(grid.plane.embed_positions(positions)).reshape(len(grid.ys), -1).clip(-1e300, 1e300)


def trace_zero_paths(evaluate_points: PointFunction, grid_values: FloatArray, grid: SamplingGrid) -> list[FloatArray]:
    """Return the paths where `grid_values` changes sign, except at poles, such as that of 1/x."""
    if not (paths := extract_contour_paths(create_contour_generator(grid_values), 0.0, grid)):
        return []
    vertex_counts = np.array([len(path) for path in paths])
    residuals = np.abs(evaluate_points(grid.plane.embed_positions(np.concatenate(paths))))
    has_large_residual = residuals > 2 * np.median(np.abs(grid_values[~np.isnan(grid_values)]))
    is_pole = (
        2 * np.add.reduceat(has_large_residual, vertex_counts.cumsum() - vertex_counts, dtype=np.int64) > vertex_counts
    )
    return list(itertools.compress(paths, ~is_pole))


def trace_positive_regions(grid_values: FloatArray, grid: SamplingGrid) -> list[FloatArray]:
    """Return a polygon for each connected region where `grid_values` > 0. Coincident edges connect its holes."""
    generator = create_contour_generator(np.nan_to_num(grid_values, nan=-1e300))
    polygons = []
    for points, ring_offsets in zip(*generator.filled(0.0, np.inf), strict=True):
        vertices, hole_ends = np.asarray(points), np.asarray(ring_offsets, np.int64)[2:]  # np.insert rejects uint32.
        if len(hole_ends):
            vertices = np.insert(vertices, hole_ends, vertices[0], axis=0)
        polygons.append(grid.to_plane(vertices))
    return polygons
