"""The planes on which a regression is plotted: the graph of f over one input, and predicted against observed targets.

A point has one coordinate for each selected feature, including the target at index `target_column`.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from marginlab.core.arrays import FloatArray
from marginlab.core.charts.marks import Box
from marginlab.core.decision_functions import DecisionFunction
from marginlab.core.geometry.contours import clip_segments
from marginlab.core.geometry.paths import clip_path, select_segments
from marginlab.core.geometry.plane import Plane

_CURVE_VERTEX_COUNT = 600
_CLIP_SCALE = 3.0  # A multiple of the window. Heights beyond it are clamped, so that pixel coordinates stay finite.
_TICK_HALF_WIDTH = 0.005  # A fraction of the window's width.
_MAX_TICK_COUNT = 1000


@dataclass(frozen=True, eq=False, kw_only=True)
class RegressionPlane(Plane, ABC):
    """A plane whose vertical axis has the unit of the target, so that a residual is a vertical distance."""

    target_column: int

    def is_equal_scale_usable(self, bounds: Box) -> bool:
        return False

    def evaluate_points(self, function: DecisionFunction, X: FloatArray) -> FloatArray:
        """Return `function` at the inputs of each row of `X`."""
        return function(np.delete(X, self.target_column, axis=1))

    @abstractmethod
    def compute_center_heights(self, function: DecisionFunction, xs: FloatArray) -> FloatArray:
        """Return the height at which the residual of `function` is 0, for each horizontal coordinate in `xs`."""

    def compute_center_curve(self, function: DecisionFunction, window: Box) -> FloatArray:
        """Return the vertices of `compute_center_heights` across `window`. A height is NaN where f is undefined."""
        xs = np.linspace(window.left, window.right, _CURVE_VERTEX_COUNT)
        return np.column_stack([xs, self.compute_center_heights(function, xs)])

    def compute_fit_paths(self, function: DecisionFunction, X: FloatArray, window: Box) -> list[FloatArray]:
        """Return the paths in `window` that represent `function`, a second fit to the rows of `X`."""
        return compute_offset_paths(self.compute_center_curve(function, window), 0.0, window)

    def compute_slack_segments(
        self, function: DecisionFunction, positions: FloatArray, epsilon: float, window: Box
    ) -> FloatArray:
        """Return the vertical segments in `window` from `positions` to the tube of half-width `epsilon`."""
        center_heights = self.compute_center_heights(function, positions[:, 0])
        edge_heights = positions[:, 1].clip(center_heights - epsilon, center_heights + epsilon)
        segments = np.stack([positions, np.column_stack([positions[:, 0], edge_heights])], axis=1)
        return clip_segments(segments[np.abs(edge_heights - positions[:, 1]) > 0], window)


@dataclass(frozen=True, eq=False, kw_only=True)
class GraphPlane(RegressionPlane):
    """The plane of one input and the target. Other inputs are fixed at `base_point`."""

    def compute_center_heights(self, function: DecisionFunction, xs: FloatArray) -> FloatArray:
        return self.evaluate_points(function, self.embed_positions(np.column_stack([xs, np.zeros(len(xs))])))


@dataclass(frozen=True, eq=False, kw_only=True)
class PredictionPlane(RegressionPlane):
    """The plane of the observed target and its prediction by `function`. Exact predictions lie on the diagonal."""

    is_oblique = True

    function: DecisionFunction

    def is_exact_for(self, function: DecisionFunction) -> bool:
        return function is self.function

    def project_points(self, X: FloatArray) -> FloatArray:
        return np.column_stack([X[:, self.target_column], self.evaluate_points(self.function, X)])

    def compute_center_heights(self, function: DecisionFunction, xs: FloatArray) -> FloatArray:
        return xs

    def compute_fit_paths(self, function: DecisionFunction, X: FloatArray, window: Box) -> list[FloatArray]:
        """Return a horizontal tick in `window` at the prediction of `function` for each row of `X`."""
        sampled_points = X[:: 1 + len(X) // _MAX_TICK_COUNT]
        centers = np.column_stack(
            [sampled_points[:, self.target_column], self.evaluate_points(function, sampled_points)]
        )
        tick_offsets = np.array([[-1.0, 0.0], [1.0, 0.0]]) * _TICK_HALF_WIDTH * window.size[0]
        return list(centers[window.contains_points(centers), None] + tick_offsets)


def compute_offset_paths(curve: FloatArray, offset: float, window: Box) -> list[FloatArray]:
    """Return the parts of `curve`, shifted up by `offset`, that are defined and may intersect `window`."""
    return [part for run in _split_defined_runs(curve) for part in clip_path(_shift_curve(run, offset, window), window)]


def compute_tube_polygons(curve: FloatArray, epsilon: float, window: Box) -> list[FloatArray]:
    """Return the polygons within a vertical distance `epsilon` of `curve`, with heights clamped near `window`."""
    return [
        np.vstack([_shift_curve(run, epsilon, window), _shift_curve(run, -epsilon, window)[::-1]])
        for run in _split_defined_runs(curve)
    ]


def _split_defined_runs(curve: FloatArray) -> list[FloatArray]:
    """Return the runs of consecutive vertices of `curve` whose height is not NaN."""
    is_defined = ~np.isnan(curve[:, 1])
    return select_segments(curve, is_defined[:-1] & is_defined[1:])


def _shift_curve(curve: FloatArray, offset: float, window: Box) -> FloatArray:
    """Return `curve` with `offset` added to its y coordinates, which are clamped to `_CLIP_SCALE` times `window`."""
    clip_box = window.with_scale(_CLIP_SCALE)
    return np.column_stack([curve[:, 0], (curve[:, 1] + offset).clip(clip_box.bottom, clip_box.top)])
