"""Rectangular grids of points in input space. Values on a grid have shape (len(ys), len(xs))."""

from typing import NamedTuple

import numpy as np

from marginlab.core.arrays import BoolArray, FloatArray


class FeatureGrid(NamedTuple):
    """An axis-aligned grid: feature `axes[0]` takes the values `xs`, and feature `axes[1]` the values `ys`.

    The other features keep their values in `base_point`. With one feature, `axes[1]` is None and f is constant
    along `ys`.
    """

    xs: FloatArray
    ys: FloatArray
    axes: tuple[int | None, int | None]
    base_point: FloatArray

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.ys), len(self.xs)

    def with_scaling(self, center: FloatArray, scale: FloatArray) -> "FeatureGrid":
        """Return the same grid in the coordinates u = (x − `center`) / `scale`."""
        us, vs = (
            np.zeros(len(values)) if axis is None else (values - center[axis]) / scale[axis]
            for axis, values in zip(self.axes, (self.xs, self.ys), strict=True)
        )
        return FeatureGrid(us, vs, self.axes, (self.base_point - center) / scale)

    def get_hidden_features(self) -> list[int]:
        """Return the indices of the features that are constant over the grid."""
        return [feature for feature in range(len(self.base_point)) if feature not in self.axes]

    def get_points(self, mask: BoolArray | None = None) -> FloatArray:
        """Return the points of the cells that `mask` selects, or of all cells, in row-major order."""
        rows, columns = (np.ones(self.shape, bool) if mask is None else mask).nonzero()
        points = np.tile(self.base_point, (len(rows), 1))
        for axis, values in zip(self.axes, (self.xs[columns], self.ys[rows]), strict=True):
            if axis is not None:
                points[:, axis] = values
        return points

    def compute_max_abs(self) -> FloatArray:
        """Return the largest absolute value of each feature over the grid."""
        max_abs = np.abs(self.base_point)
        for axis, values in zip(self.axes, (self.xs, self.ys), strict=True):
            if axis is not None:
                max_abs[axis] = np.abs(values).max(initial=0.0)
        return max_abs


class ObliqueGrid(NamedTuple):
    """A grid on any plane: the cell at (x, y) is the point `base_point` + x·`directions[0]` + y·`directions[1]`."""

    xs: FloatArray
    ys: FloatArray
    directions: FloatArray
    base_point: FloatArray

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.ys), len(self.xs)

    def get_positions(self) -> FloatArray:
        """Return the plane coordinates (x, y) of all cells, in row-major order."""
        return np.column_stack([np.tile(self.xs, len(self.ys)), np.repeat(self.ys, len(self.xs))])

    def get_points(self) -> FloatArray:
        """Return the points of all cells, in row-major order."""
        return self.base_point + self.get_positions() @ self.directions
