"""Merges the markers of several classes into one draw order, so that no class systematically covers another."""

import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.charts.marks import Mark, Markers


@dataclass(frozen=True, eq=False)
class MarkerBatch:
    """Markers of one role and size, in draw order."""

    points: FloatArray
    role: str
    size: float
    styles: tuple[int | None, ...]
    style_indices: IntArray  # For each point, its index in `styles`.

    @classmethod
    def from_markers(cls, group: Sequence[Markers]) -> "MarkerBatch":
        first_markers, styles = group[0], tuple(markers.style for markers in group)
        if len(group) == 1:
            return cls(
                first_markers.points,
                first_markers.role,
                first_markers.size,
                styles,
                np.zeros(len(first_markers.points), np.int64),
            )
        draw_order, style_indices = _compute_draw_order(tuple(len(markers.points) for markers in group))
        points = np.concatenate([markers.points for markers in group]).take(draw_order, axis=0)
        return cls(points, first_markers.role, first_markers.size, styles, style_indices)


def batch_markers(marks: Iterable[Mark]) -> Iterator[Mark | MarkerBatch]:
    """Yield `marks` in order, with each run of `Markers` that differ only in style replaced by one batch."""
    for key, run in itertools.groupby(marks, _get_batch_key):
        if key is None:
            yield from run
        else:
            yield MarkerBatch.from_markers([mark for mark in run if isinstance(mark, Markers)])


def _get_batch_key(mark: Mark) -> tuple[str, float, bool] | None:
    return (mark.role, mark.size, mark.style is None) if isinstance(mark, Markers) else None


@functools.lru_cache(maxsize=8)
def _compute_draw_order(point_counts: tuple[int, ...]) -> tuple[IntArray, IntArray]:
    """Return a permutation of the concatenated groups, and the group index of each permuted point.

    A point's z-order depends only on its group and index, so moving or appending a point reorders no other points.
    """
    depths = [np.random.default_rng(index).random(point_count) for index, point_count in enumerate(point_counts)]
    draw_order = np.concatenate(depths).argsort()
    return draw_order, np.repeat(np.arange(len(point_counts)), point_counts)[draw_order]
