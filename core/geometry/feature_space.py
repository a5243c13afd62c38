"""Display coordinates for points in feature space, and the level sets of a linear function in them."""

from dataclasses import dataclass

import numpy as np

from marginlab.core.arrays import FloatArray, find_true_runs
from marginlab.core.charts.marks import Box
from marginlab.core.decision_functions import LinearFunction
from marginlab.core.geometry.contours import compute_line_segment
from marginlab.core.geometry.polygons import clip_polygon

UNIT_SQUARE = Box(-1.0, 1.0, -1.0, 1.0)
MAX_EXACT_DIMENSION = 3
_MAX_SAMPLED_ROWS = 200
_MESH_LINE_COUNT, _MESH_VERTEX_COUNT = 9, 49


@dataclass(frozen=True, eq=False)
class FeatureSpaceAxes:
    """An affine map from feature space to two or three coordinates, along which f is still linear.

    Up to three dimensions, the coordinates are the features, with a constant second coordinate for a single feature.
    In more dimensions, they are the signed distance from the decision boundary and the direction of largest variance
    orthogonal to it. Unit coordinates span −1 to 1 over the axis limits `center` ± `half_size`.
    """

    function: LinearFunction
    origin: FloatArray
    basis: FloatArray  # One row for each coordinate. The nonzero rows are orthonormal.
    center: FloatArray
    half_size: FloatArray

    @classmethod
    def from_points(cls, points: FloatArray, function: LinearFunction) -> "FeatureSpaceAxes":
        dimension = points.shape[1]
        if dimension <= MAX_EXACT_DIMENSION:
            origin, basis = np.zeros(dimension), np.eye(max(dimension, 2), dimension)
        else:
            origin, basis = _compute_projection(points, function)
        coordinates = (points - origin) @ basis.T
        lower_limits, upper_limits = coordinates.min(axis=0), coordinates.max(axis=0)
        # The limits are rounded, so that they change only occasionally during a drag.
        extent = np.where(
            upper_limits - lower_limits > 1e-12 * np.abs(upper_limits),
            upper_limits - lower_limits,
            np.maximum(np.abs(upper_limits), 1.0),
        )
        rounding_step = 2.0 ** np.floor(np.log2(extent)) / 8
        lower_limits, upper_limits = (
            (np.floor(lower_limits / rounding_step) - 1) * rounding_step,
            (np.ceil(upper_limits / rounding_step) + 1) * rounding_step,
        )
        return cls(function, origin, basis, (lower_limits + upper_limits) / 2, (upper_limits - lower_limits) / 2)

    def to_unit_coordinates(self, points: FloatArray) -> FloatArray:
        with np.errstate(all="ignore"):
            return np.asarray(((points - self.origin) @ self.basis.T - self.center) / self.half_size)

    def compute_unit_gradient(self) -> FloatArray:
        """Return the gradient of f with respect to the unit coordinates."""
        return np.asarray(self.basis @ self.function.w * self.half_size)

    def compute_level_set(self, level: float) -> FloatArray:
        """Return the unit coordinates of the vertices of f = `level`: a segment, a polygon in 3-D, or none."""
        gradient = self.compute_unit_gradient()
        center_value = float(self.function((self.origin + self.center @ self.basis)[None])[0]) - level
        if len(gradient) == 2:
            return np.reshape(compute_line_segment(center_value, gradient, UNIT_SQUARE), (-1, 2))
        if not 0 < (norm := float(np.linalg.norm(gradient))) < np.inf:
            return np.empty((0, 3))
        tangents = np.linalg.svd(gradient[None])[2][1:]
        polygon = -center_value / norm * gradient / norm + np.array([[-2, -2], [2, -2], [2, 2], [-2, 2]]) @ tangents
        for face_normal in np.vstack([np.eye(3), -np.eye(3)]):
            polygon = clip_polygon(polygon, 1 - polygon @ face_normal)
        return np.asarray(polygon, float)


def _compute_projection(points: FloatArray, function: LinearFunction) -> tuple[FloatArray, FloatArray]:
    """Return the origin and the 2-D basis for `points`: the normal of `function`, and an orthogonal principal axis.

    If `function` is constant, the basis is the first two principal components.
    """
    mean = points.mean(axis=0)
    centered_sample = points[:: 1 + len(points) // _MAX_SAMPLED_ROWS] - mean
    if 0 < (weight_norm := float(np.linalg.norm(function.w))) < np.inf:
        normal = function.w / weight_norm
        origin = mean - normal * function(mean[None])[0] / weight_norm
    else:
        origin, normal = mean, _compute_principal_direction(centered_sample)
    second_axis = _compute_principal_direction(centered_sample - np.outer(centered_sample @ normal, normal))
    second_axis -= normal * (second_axis @ normal)
    return origin, np.array([normal, second_axis / (np.linalg.norm(second_axis) or 1.0)])


def _compute_principal_direction(centered_points: FloatArray) -> FloatArray:
    """Return the first principal axis of `centered_points`. Its largest entry is positive, to fix the sign."""
    direction = np.linalg.svd(centered_points, full_matrices=False)[2][0]
    return np.asarray(direction * np.sign(direction[np.abs(direction).argmax()]))


def build_mesh_paths(positions: FloatArray, is_line: bool) -> list[FloatArray]:
    """Return mesh lines over the bounding box of `positions`. If `is_line`, return one line along the first axis."""
    (left, bottom), (right, top) = positions.min(axis=0), positions.max(axis=0)
    ys = [0.0] if is_line else np.linspace(bottom, top, _MESH_LINE_COUNT).tolist()
    xs = [] if is_line else np.linspace(left, right, _MESH_LINE_COUNT).tolist()
    endpoints = [([left, y], [right, y]) for y in ys] + [([x, bottom], [x, top]) for x in xs]
    return [np.linspace(start_point, end_point, _MESH_VERTEX_COUNT) for start_point, end_point in endpoints]


def interpolate_coordinates(start: FloatArray, end: FloatArray, fraction: float) -> FloatArray:
    """Interpolate linearly from `start` to `end` by `fraction`. In 3-D, the 2-D `start` lies on the bottom face."""
    if fraction == 1:
        return end
    return (1 - fraction) * np.pad(start, ((0, 0), (0, end.shape[1] - 2)), constant_values=-1) + fraction * end


def clip_path_to_unit_cube(path: FloatArray) -> list[FloatArray]:
    """Return the runs of vertices of `path` whose unit coordinates are defined and within the axis limits."""
    return [
        path[start_index:stop_index]
        for start_index, stop_index in find_true_runs(np.abs(path).max(axis=1) <= 1)
        if stop_index - start_index > 1
    ]
