"""Splits polylines into segments and decimates dense markers, in pixel coordinates, to reduce rendering time."""

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray

_MAX_DASHED_LENGTH = 1e6  # Pixels.


def split_into_segments(
    vertices: FloatArray, path_ends: IntArray, dash_pattern: tuple[float, ...]
) -> FloatArray | None:
    """Return the endpoints of the segments of concatenated paths, or of their dashes if `dash_pattern` is not empty.

    `path_ends` holds the exclusive end index of each path in `vertices`. Return None if the paths are dashed and their
    total length is at least `_MAX_DASHED_LENGTH`.
    """
    if not dash_pattern:
        is_segment_start = np.ones(len(vertices), bool)
        is_segment_start[path_ends - 1] = False
        return vertices.take(is_segment_start.nonzero()[0][:, None] + (0, 1), axis=0)
    segment_lengths = np.hypot(*(vertices[1:] - vertices[:-1]).T)
    segment_lengths[path_ends[:-1] - 1] = 1.0  # A gap between paths, so that each arc length belongs to only one path.
    return (
        _compute_dashes(vertices, segment_lengths, path_ends, dash_pattern)
        if segment_lengths.sum() < _MAX_DASHED_LENGTH
        else None
    )


def _compute_dashes(
    vertices: FloatArray, segment_lengths: FloatArray, path_ends: IntArray, dash_pattern: tuple[float, ...]
) -> FloatArray:
    """Return the endpoints of the dashes, with shape (n, 2, 2). `dash_pattern` restarts on each path."""
    arc_lengths = np.append(0.0, np.cumsum(segment_lengths))
    path_spans = zip(
        arc_lengths[np.append(0, path_ends[:-1])].tolist(), arc_lengths[path_ends - 1].tolist(), strict=True
    )
    period_starts = [np.arange(start_length, end_length, sum(dash_pattern)) for start_length, end_length in path_spans]
    path_end_lengths = np.repeat(arc_lengths[path_ends - 1], [len(path_starts) for path_starts in period_starts])
    dash_offsets = np.minimum(
        np.concatenate(period_starts)[:, None] + np.cumsum((0.0, *dash_pattern[:-1])), path_end_lengths[:, None]
    )
    return np.stack([np.interp(dash_offsets, arc_lengths, coordinates) for coordinates in vertices.T], axis=-1).reshape(
        -1, 2, 2
    )


def find_topmost_per_cell(pixels: FloatArray, spacing: float) -> IntArray:
    """Return the index of the last of `pixels` in each occupied cell of a grid with the given `spacing`."""
    columns, rows = (((coordinates - coordinates.min()) / spacing).astype(np.int64) for coordinates in pixels.T)
    last_indices = np.full((columns.max() + 1) * (rows.max() + 1), -1, np.int32)
    last_indices[rows * (columns.max() + 1) + columns] = np.arange(len(pixels))
    return last_indices[last_indices >= 0].astype(np.int64)
