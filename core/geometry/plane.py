"""The axis-aligned plane of input space that a plot shows, and the bounds of the plot window."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from marginlab.core.arrays import FloatArray
from marginlab.core.charts.marks import Axis, Box
from marginlab.core.decision_functions import DecisionFunction, FeatureGrid
from marginlab.core.decision_functions.batch_evaluation import BatchEvaluator
from marginlab.core.validation import MAX_ABS_VALUE

_MAX_EQUAL_SCALE_RATIO = 5.0
_EMPTY_BOUNDS = Box(-3.0, 3.0, -3.0, 3.0)


@dataclass(frozen=True, eq=False)
class Plane:
    """The plane of two selected features, or the line of a single one. Other features are fixed at `base_point`.

    A point has one coordinate for each feature, and a position has the two coordinates of the plot.
    """

    is_oblique: ClassVar[bool] = False  # Whether the axes are combinations of the features.

    axes: tuple[int, int | None]
    base_point: FloatArray
    plot_axes: tuple[Axis, Axis]
    footnote: str = ""

    @property
    def is_line(self) -> bool:
        return self.axes[1] is None

    @property
    def cache_key(self) -> tuple[object, ...]:
        """A key that is equal for planes that map positions to the same points."""
        return self.axes, self.base_point.tobytes()

    def is_exact_for(self, function: DecisionFunction) -> bool:
        """Return whether `function` has the same value at every point as at the point's projection."""
        return len(self.base_point) <= 2

    def is_equal_scale_usable(self, bounds: Box) -> bool:
        return bool(max(bounds.size) <= _MAX_EQUAL_SCALE_RATIO * min(bounds.size))

    def project_points(self, X: FloatArray) -> FloatArray:
        """Return the plot position of each row of `X`."""
        if self.axes[1] is not None:
            return X[:, [self.axes[0], self.axes[1]]]
        # On a number line, equal values are stacked vertically.
        feature_values = X[:, 0]
        sort_indices = np.argsort(feature_values, kind="stable")
        stack_levels = np.empty(len(feature_values))
        stack_levels[sort_indices] = np.arange(len(feature_values)) - np.searchsorted(
            feature_values[sort_indices], feature_values[sort_indices]
        )
        return np.column_stack([feature_values, stack_levels * min(0.05, 0.9 / (1 + stack_levels.max(initial=0.0)))])

    def embed_positions(self, positions: FloatArray) -> FloatArray:
        """Return the point of the plane at each of `positions`."""
        X = np.tile(self.base_point, (len(positions), 1))
        for axis, coordinates in zip(self.axes, positions.T, strict=True):
            if axis is not None:
                X[:, axis] = coordinates
        return X

    def build_grid(self, xs: FloatArray, ys: FloatArray) -> FeatureGrid:
        return FeatureGrid(xs, ys, self.axes, self.base_point)

    def evaluate_function(self, function: DecisionFunction, xs: FloatArray, ys: FloatArray) -> FloatArray:
        return function.evaluate_grid(self.build_grid(xs, ys))

    def evaluate_batch(
        self, evaluator: BatchEvaluator, indices: list[int], xs: FloatArray, ys: FloatArray
    ) -> FloatArray:
        """Return the values of the functions of `evaluator` at `indices`, on the grid of `xs` and `ys`."""
        return evaluator.evaluate_grid(self.build_grid(xs, ys), indices)

    def evaluate_boundary_grid(self, function: DecisionFunction, xs: FloatArray, ys: FloatArray) -> FloatArray | None:
        return function.evaluate_boundary_grid(self.build_grid(xs, ys))

    def compute_gradient(self, function: DecisionFunction, position: FloatArray | None = None) -> FloatArray:
        """Return the gradient of f in plane coordinates at `position`, or at `base_point` by default."""
        point = self.base_point if position is None else self.embed_positions(position[None])[0]
        return self._project_gradient(function.compute_gradient(point))

    def _project_gradient(self, gradient: FloatArray) -> FloatArray:
        return np.array([0.0 if axis is None else gradient[axis] for axis in self.axes])


def compute_padded_bounds(points: FloatArray) -> Box:
    """Return the bounding box of `points`, enlarged by 20%."""
    if not len(points):
        return _EMPTY_BOUNDS
    min_corner, max_corner = np.array([[column.min(), column.max()] for column in points.T]).T
    center, size = (min_corner + max_corner) / 2, (max_corner - min_corner) * 1.2
    # A constant feature takes the range of the other feature.
    return Box.from_center(center, np.maximum(np.where(size > 0, size, size.max() or 6.0), np.abs(center) * 1e-12))


def zoom_window(window: Box, anchor: FloatArray, factor: float) -> Box:
    """Return `window` scaled by `factor` about `anchor`, or `window` if float64 cannot represent the result."""
    size, center = window.size * factor, anchor + (window.center - anchor) * factor
    is_drawable = (size > np.abs(center) * 1e-11).all() and size.min() > 1e-100 and size.max() < MAX_ABS_VALUE
    return Box.from_center(center, size) if is_drawable else window
