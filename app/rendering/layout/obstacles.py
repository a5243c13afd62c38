"""The markers and lines of a plot, as obstacles that labels, notes and the legend avoid."""

import functools
from collections.abc import Iterable

import numpy as np
from PySide6.QtCore import QLineF, QRectF

from marginlab.app.rendering.viewport import Viewport
from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.charts.marks import Arrow, Heatmap, Lines, Mark, Markers, Scene, Segments
from marginlab.core.geometry.contours import clip_segments

# Other roles use `_POINT_RADIUS`. Halos have radius 0, since text may cover them.
_MARKER_RADII = {
    "ring": 11.5,
    "focus": 13.5,
    "query": 10.0,
    "handle": 9.5,
    "dot": 3.5,
    "halo": 0.0,
    "similarity halo": 0.0,
}
_POINT_RADIUS, _NOTE_RADIUS = 7.5, 30.0
_BACKGROUND_ROLES = ("paper grid", "grid", "hatch", "refit boundary", "thin line", "contour", "previous boundary")
_SAMPLE_SPACING, _MAX_SAMPLES = 4.0, 8000
_MAX_MARKERS = 10_000  # Larger marks are subsampled.


class ObstacleMap:
    """Approximates a scene by squares in pixels, as rows of (x, y, half side). Lines are sampled as small squares."""

    def __init__(self, scene: Scene, viewport: Viewport) -> None:
        self._marks, self._viewport = (*scene.background_marks, *scene.point_marks, *scene.foreground_marks), viewport
        self._callouts = scene.callouts

    @property
    def has_heatmap(self) -> bool:
        """Whether the scene has a heatmap, which leaves no empty area."""
        return any(isinstance(mark, Heatmap) for mark in self._marks)

    @functools.cached_property
    def marker_squares(self) -> FloatArray:
        squares = [np.empty((3, 0))]  # Column-major, which is how `count_overlaps` reads it.
        for mark in self._marks:
            if isinstance(mark, Markers) and (radius := _MARKER_RADII.get(mark.role, _POINT_RADIUS) * mark.size):
                pixels = self._viewport.to_pixels(mark.points[:: 1 + len(mark.points) // _MAX_MARKERS])
                squares.append(np.array([*pixels.T, np.full(len(pixels), radius)]))
        return np.hstack(squares).T

    @property
    def note_squares(self) -> FloatArray:
        """The approximate areas of the user's notes, which are laid out after the legend."""
        positions = [
            position for note in self._callouts for position in (note.position, note.tip) if position is not None
        ]
        return np.column_stack(
            [self._viewport.to_pixels(np.reshape(positions, (-1, 2))), np.full(len(positions), _NOTE_RADIUS)]
        )

    def add_arrow(self, arrow: QLineF) -> None:
        tail, tip = ((end.x(), end.y(), 2.5) for end in (arrow.p1(), arrow.p2()))
        sample_count = min(int(arrow.length() / _SAMPLE_SPACING) + 2, _MAX_SAMPLES // 10)
        self.line_squares = np.vstack([self.line_squares, np.linspace(tail, tip, sample_count)])

    @functools.cached_property
    def line_squares(self) -> FloatArray:
        return self._sample_lines(self._marks)

    @functools.cached_property
    def protected_squares(self) -> FloatArray:
        """The squares that a label must not overlap: those of the markers, the decision boundary and the arrows."""
        arrows = [mark for mark in self._marks if isinstance(mark, Arrow)]
        boundary = [mark for mark in self._marks if isinstance(mark, Lines) and mark.role == "boundary"]
        return np.vstack([self.marker_squares, self._sample_lines([*arrows, *boundary])])

    def _sample_lines(self, marks: Iterable[Mark]) -> FloatArray:
        """Return small squares at regular intervals along the visible parts of the lines in `marks`."""
        segment_arrays = [np.empty((0, 2, 2))]
        for mark in marks:
            if isinstance(mark, Arrow):
                segment_arrays.append(np.array([[mark.tail, mark.tip]]))
            elif isinstance(mark, Segments) and mark.role not in _BACKGROUND_ROLES:
                segment_arrays.append(mark.endpoints)
            elif isinstance(mark, Lines) and mark.role not in _BACKGROUND_ROLES and mark.paths:
                starts, stops = (
                    [path[vertex_slice] for path in mark.paths] for vertex_slice in (np.s_[:-1], np.s_[1:])
                )
                segment_arrays.append(np.stack([np.concatenate(starts), np.concatenate(stops)], axis=1))
        endpoints = np.concatenate(segment_arrays)
        endpoints = self._viewport.to_pixels(
            clip_segments(endpoints[np.isfinite(endpoints).all(axis=(1, 2))], self._viewport.data_bounds)
        )
        vectors = endpoints[:, 1] - endpoints[:, 0]
        lengths = np.hypot(*vectors.T)
        sample_counts = np.ceil(lengths / max(_SAMPLE_SPACING, lengths.sum() / _MAX_SAMPLES)).astype(int)
        segment_indices = np.repeat(np.arange(len(endpoints)), sample_counts)
        fractions = (
            np.arange(len(segment_indices)) - (np.cumsum(sample_counts) - sample_counts)[segment_indices] + 0.5
        ) / sample_counts[segment_indices]
        return np.column_stack(
            [
                endpoints[segment_indices, 0] + fractions[:, None] * vectors[segment_indices],
                np.full(len(segment_indices), 2.5),
            ]
        )


def to_bounds_array(boxes: list[QRectF]) -> FloatArray:
    """Return `boxes` as rows of (left, top, right, bottom)."""
    return np.array([(box.left(), box.top(), box.right(), box.bottom()) for box in boxes]).reshape(-1, 4)


def count_overlaps(bounds: FloatArray, squares: FloatArray) -> IntArray:
    """Return the number of `squares` that overlap each row of `bounds`."""
    x, y, radius = squares.T
    (left, top), (right, bottom) = bounds[:, :2].min(axis=0), bounds[:, 2:].max(axis=0)
    x, y, radius = squares[(x + radius > left) & (x - radius < right) & (y + radius > top) & (y - radius < bottom)].T
    lefts, tops, rights, bottoms = bounds.T[:, :, None]
    overlaps = (x + radius > lefts) & (x - radius < rights) & (y + radius > tops) & (y - radius < bottoms)
    return np.asarray(overlaps.sum(axis=1))
