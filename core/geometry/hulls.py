"""Convex hulls of the two classes, whose closest points the maximal margin hyperplane bisects.

For a soft margin the same holds for reduced hulls, in which no point has a weight above C/(Σα/2).
"""

import math

import numpy as np

from marginlab.core.arrays import FloatArray, to_column_major
from marginlab.core.jit import jit_compile, register_jit_helper

_MAX_EXACT_HULL_POINTS = 200  # With more points, the hull is approximated with a larger tolerance.


def compute_reduced_hull(points: FloatArray, max_weight: float = 1.0, detail: float = 1.0) -> FloatArray:
    """Return the vertices of the set of convex combinations of `points` in which no weight exceeds `max_weight`.

    If the outline is approximated, a `detail` below 1 increases its tolerance by the factor 1/`detail`.
    """
    points = to_column_major(points)
    center, axis_ranges = points.mean(axis=0), np.ptp(points, axis=0)
    axis_ranges[axis_ranges == 0] = 1.0
    active_count = min(len(points), math.ceil(1 / max_weight - 1e-9))
    active_weights = np.append(np.full(active_count - 1, max_weight), 1 - (active_count - 1) * max_weight)
    tolerance = 1e-9 if len(points) <= _MAX_EXACT_HULL_POINTS and active_count == 1 else 5e-4 / min(detail, 1.0)
    vertices = _trace_outline(np.ascontiguousarray((points - center) / axis_ranges), active_weights, tolerance)
    return np.asarray(vertices * axis_ranges + center, float)


@jit_compile
def _trace_outline(points: FloatArray, active_weights: FloatArray, tolerance: float) -> FloatArray:
    """Return the vertices of the reduced hull of `points`, counterclockwise.

    An edge is subdivided as long as the hull extends more than `tolerance` beyond it.
    """
    points, tilt = points.copy(), 0.01234  # Off-axis, so that a vertical edge cannot cause a tie.
    vertices = [_find_support_point(points, active_weights, -1.0, -tilt)]
    end_vertex_stack = [vertices[0], _find_support_point(points, active_weights, 1.0, tilt)]
    while end_vertex_stack:
        (start_x, start_y), (end_x, end_y) = vertices[-1], end_vertex_stack[-1]
        normal_x, normal_y = end_y - start_y, start_x - end_x
        x, y = _find_support_point(points, active_weights, normal_x, normal_y)
        if (x - start_x) * normal_x + (y - start_y) * normal_y > tolerance * math.hypot(normal_x, normal_y):
            end_vertex_stack.append((x, y))
        else:
            vertices.append(end_vertex_stack.pop())
    vertices.pop()  # The first vertex again.
    return np.array(vertices)


@register_jit_helper(inline=False)
def _find_support_point(
    points: FloatArray, active_weights: FloatArray, direction_x: float, direction_y: float
) -> tuple[float, float]:
    """Return the point of the reduced hull that is farthest in the given direction. `points` is reordered."""
    _partition_points(points, len(active_weights) - 1, direction_x, direction_y)
    x = y = 0.0
    for index in range(len(active_weights)):
        x += active_weights[index] * points[index, 0]
        y += active_weights[index] * points[index, 1]
    return x, y


def _partition_points_with_numpy(points: FloatArray, rank: int, direction_x: float, direction_y: float) -> None:
    points[:] = points[np.argpartition(points @ [-direction_x, -direction_y], rank)]


@register_jit_helper(numpy_equivalent=_partition_points_with_numpy)
def _partition_points(points: FloatArray, rank: int, direction_x: float, direction_y: float) -> None:
    """Partition `points` around index `rank` by descending projection on the given direction (quickselect).

    The order persists between calls, so few points move when consecutive directions are close.
    """
    start, end = 0, len(points) - 1
    while start < end:
        left, right, pivot = start, end, points[rank, 0] * direction_x + points[rank, 1] * direction_y
        while left <= right:
            while left < end and points[left, 0] * direction_x + points[left, 1] * direction_y > pivot:
                left += 1
            while right > start and points[right, 0] * direction_x + points[right, 1] * direction_y < pivot:
                right -= 1
            if left <= right:
                for axis in range(2):
                    points[left, axis], points[right, axis] = points[right, axis], points[left, axis]
                left, right = left + 1, right - 1
        start, end = left if right < rank else start, right if rank < left else end


def compute_max_hull_weight(cost: float, alpha: FloatArray) -> float:
    """Return the largest weight of a point in the reduced hull of a class whose α are bounded by `cost`."""
    return float(cost / (alpha.sum() / 2))


def compute_closest_hull_points(points: FloatArray, y: FloatArray, alpha: FloatArray) -> FloatArray:
    """Return the closest points of the reduced hulls of the classes `y` = −1 and +1, from an SVM's `alpha`."""
    return np.array([alpha[mask] @ points[mask] / alpha[mask].sum() for mask in (y < 0, y > 0)])
