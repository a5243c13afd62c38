"""Anchors for the labels that name overlapping curves directly, in place of a legend."""

from collections.abc import Callable, Sequence

import numpy as np

from marginlab.core.arrays import FloatArray
from marginlab.core.charts.marks import Box

_SAMPLE_COUNT = 160
_LABEL_HALF_SIZE = np.array([0.11, 0.04])  # A typical label, as fractions of the plot's width and height.
_SUFFICIENT_CLEARANCE = 1.5  # In half label sizes. Among anchors with this clearance, the highest is chosen.


def find_label_anchors(functions: Sequence[Callable[[FloatArray], FloatArray]], window: Box) -> list[FloatArray]:
    """Return a label anchor in `window` on the graph of each of `functions`, avoiding the other graphs and anchors."""
    origin, fractions = np.array([window.left, window.bottom]), np.linspace(0.0, 1.0, _SAMPLE_COUNT)
    xs = window.left + fractions * window.size[0]
    curves = [np.column_stack([fractions, (function(xs) - window.bottom) / window.size[1]]) for function in functions]
    anchors: list[FloatArray] = []
    for index, curve in enumerate(curves):
        other_points = np.vstack([*curves[:index], *curves[index + 1 :]])
        clearances = np.minimum(_compute_clearances(curve, other_points), _SUFFICIENT_CLEARANCE)
        if anchors:  # Two labels overlap unless their anchors are two half sizes apart.
            clearances -= np.maximum(2.2 - _compute_clearances(curve, np.array(anchors)), 0.0)
        is_inside = (np.abs(curve - 0.5) < 0.5 - _LABEL_HALF_SIZE * [0.5, 1.0]).all(axis=1)
        anchor_scores = np.where(is_inside, clearances + 0.01 * curve[:, 1], -np.inf)
        anchors.append(curve[anchor_scores.argmax()])
    return [origin + anchor * window.size for anchor in anchors]


def _compute_clearances(points: FloatArray, obstacles: FloatArray) -> FloatArray:
    """Return the Chebyshev distance from each of `points` to `obstacles`, in units of `_LABEL_HALF_SIZE`."""
    x_distances, y_distances = (
        np.abs(points[:, axis, None] - obstacles[:, axis]) / _LABEL_HALF_SIZE[axis] for axis in (0, 1)
    )
    return np.asarray(np.maximum(x_distances, y_distances).min(axis=1), float)
