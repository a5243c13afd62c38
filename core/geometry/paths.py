"""Operations on paths: polylines in the plane, each an array of shape (vertex count, 2)."""

import numpy as np

from marginlab.core.arrays import BoolArray, FloatArray, find_true_runs
from marginlab.core.charts.marks import Box
from marginlab.core.geometry.contours import clip_segments


def select_segments(path: FloatArray, is_kept: BoolArray) -> list[FloatArray]:
    """Return the runs of consecutive segments of `path` for which the per-segment mask `is_kept` is True."""
    return [path[start_index : stop_index + 1] for start_index, stop_index in find_true_runs(is_kept)]


def clip_path(path: FloatArray, window: Box) -> list[FloatArray]:
    """Return the runs of `path` whose segments may intersect `window`. A run of one segment is clipped to it."""
    min_corners, max_corners = np.minimum(path[:-1], path[1:]), np.maximum(path[:-1], path[1:])
    is_visible = ((min_corners <= [window.right, window.top]) & (max_corners >= [window.left, window.bottom])).all(
        axis=1
    )
    runs = select_segments(path, np.asarray(is_visible))
    return [part for run in runs for part in (clip_segments(run[None], window) if len(run) == 2 else [run])]


def compute_arc_lengths(path: FloatArray, scale: FloatArray) -> FloatArray:
    """Return the length of `path` up to each vertex, with each axis measured in units of `scale`."""
    return np.append(0.0, np.hypot(*(np.diff(path, axis=0) / scale).T).cumsum())


def interpolate_path(path: FloatArray, fraction: float, scale: FloatArray) -> FloatArray:
    """Return the point at `fraction` of the length of `path`, with each axis measured in units of `scale`."""
    arc_lengths = compute_arc_lengths(path, scale)
    return np.array([np.interp(fraction * arc_lengths[-1], arc_lengths, coordinates) for coordinates in path.T])


def find_nearest_path_points(paths: list[FloatArray], points: FloatArray) -> FloatArray:
    """Return, for each of `points`, the nearest point on any of `paths`."""
    complex_basis = np.array([1, 1j])
    start_points = np.vstack([path[:-1] for path in paths]) @ complex_basis
    directions = np.vstack([np.diff(path, axis=0) for path in paths]) @ complex_basis
    offsets = (points @ complex_basis)[:, None] - start_points
    fractions = np.clip((offsets * directions.conj()).real / np.maximum(np.abs(directions) ** 2, 1e-300), 0, 1)
    displacements = fractions * directions - offsets
    shortest_displacements = displacements[np.arange(len(points)), np.abs(displacements).argmin(axis=1)]
    return np.asarray(points + np.column_stack([shortest_displacements.real, shortest_displacements.imag]), float)
