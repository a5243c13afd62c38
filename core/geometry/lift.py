"""Lifting a plane into 3-D by the nonlinear part of f, and projecting the result onto the screen.

With f = linear + nonlinear, a point's height is nonlinear(x) and the separating plane's is −linear(x). So a point is
above the plane exactly when f > 0, and the plane cuts the lifted surface directly above the decision boundary.
"""

import math

import numpy as np

from marginlab.core.arrays import FloatArray, find_true_runs
from marginlab.core.charts.marks import Box
from marginlab.core.decision_functions import DecisionFunction
from marginlab.core.geometry.contours import SamplingGrid
from marginlab.core.geometry.polygons import clip_polygon

_FLOOR_Z = -0.62
_MESH_LINE_COUNT = 13
_SEGMENTS_PER_MESH_CELL = 4


def compute_lift_heights(function: DecisionFunction, X: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the heights of the lifted points `X`, and the heights of the separating plane at them."""
    linear_values = function.get_linear_part()(X)
    return function(X) - linear_values, -linear_values


def clip_to_height_range(polygon: FloatArray, heights: FloatArray, min_height: float, max_height: float) -> FloatArray:
    """Return the part of the planar `polygon`, with vertex `heights`, between `min_height` and `max_height`."""
    vertices = clip_polygon(np.column_stack([polygon, heights]), heights - min_height)
    return clip_polygon(vertices, max_height - vertices[:, 2])[:, :2]


class OrthographicCamera:
    """A parallel projection, from the direction given by `azimuth` and `elevation` in degrees.

    `bounds` spans −1 to 1. At a `height_factor` of 1, `height_range` spans `_FLOOR_Z` to `-_FLOOR_Z`.
    """

    def __init__(
        self, bounds: Box, height_range: tuple[float, float], azimuth: float, elevation: float, height_factor: float
    ) -> None:
        azimuth, elevation = math.radians(azimuth), math.radians(elevation)
        rotation = np.array([[math.cos(azimuth), math.sin(azimuth)], [-math.sin(azimuth), math.cos(azimuth)]])
        self._bounds = bounds
        self._min_height, max_height = height_range
        self._height_scale = height_factor * -2 * _FLOOR_Z / (max_height - self._min_height or 1.0)
        self._floor_projection = rotation * [1, math.sin(elevation)]
        self._up_vector = np.array([0.0, math.cos(elevation)])

    @property
    def view_direction(self) -> FloatArray:
        """The direction toward the viewer, with x and y normalized to [−1, 1], and the height unscaled."""
        right_vector, up_vector = np.vstack([self._floor_projection, self._height_scale * self._up_vector]).T
        return np.asarray(np.cross(right_vector, up_vector), float)

    def project_points(self, positions: FloatArray, heights: FloatArray | None = None) -> FloatArray:
        """Return the screen coordinates of `positions` at `heights`, or at z = `_FLOOR_Z` if `heights` is None."""
        z = np.zeros(len(positions)) if heights is None else (heights - self._min_height) * self._height_scale
        floor_points = (2 * (positions - self._bounds.center) / self._bounds.size) @ self._floor_projection
        return np.asarray(floor_points + np.outer(z + _FLOOR_Z, self._up_vector), float)


def project_surface_mesh(
    function: DecisionFunction, grid: SamplingGrid, camera: OrthographicCamera, min_height: float, max_height: float
) -> list[FloatArray]:
    """Return the mesh lines of `function` lifted over `grid` and projected by `camera`.

    Vertices below `min_height` or above `max_height` are omitted.
    """
    stride = _SEGMENTS_PER_MESH_CELL
    mesh_grid = SamplingGrid.from_window(grid.plane, grid.window, (stride * (_MESH_LINE_COUNT - 1) + 1) ** 2)
    heights = mesh_grid.evaluate_function(function) - mesh_grid.evaluate_function(function.get_linear_part())
    positions = np.stack(np.meshgrid(mesh_grid.xs, mesh_grid.ys), axis=-1).reshape(-1, 2)
    vertices = camera.project_points(positions, heights.ravel()).reshape(*heights.shape, 2)
    is_in_range = (min_height <= heights) & (heights <= max_height)
    mesh_lines = [*vertices[::stride], *vertices.swapaxes(0, 1)[::stride]]
    masks = [*is_in_range[::stride], *is_in_range.T[::stride]]
    return [
        line[start_index:stop_index]
        for line, mask in zip(mesh_lines, masks, strict=True)
        for start_index, stop_index in find_true_runs(mask)
    ]
