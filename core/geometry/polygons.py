"""Convex polygons, as arrays of vertices in order. A polygon may degenerate to a segment, a point or the empty set."""

import numpy as np

from marginlab.core.arrays import FloatArray


def clip_polygon(polygon: FloatArray, vertex_values: FloatArray) -> FloatArray:
    """Return the part of `polygon` where a linear function with `vertex_values` is at least 0 (Sutherland–Hodgman)."""
    vertices = []
    for start_vertex, end_vertex, start_value, end_value in zip(
        polygon, np.roll(polygon, -1, axis=0), vertex_values, np.roll(vertex_values, -1), strict=True
    ):
        if start_value >= 0:
            vertices.append(start_vertex)
        if (start_value >= 0) != (end_value >= 0):
            vertices.append(start_vertex + (end_vertex - start_vertex) * start_value / (start_value - end_value))
    return np.array(vertices).reshape(-1, polygon.shape[1])


def has_polygon_overlap(first_vertices: FloatArray, second_vertices: FloatArray) -> bool:
    """Return whether the two polygons intersect, by the separating axis theorem."""
    edges = np.vstack(
        [
            np.roll(first_vertices, -1, axis=0) - first_vertices,
            np.roll(second_vertices, -1, axis=0) - second_vertices,
            first_vertices[:1] - second_vertices[:1],
        ]
    )
    directions = np.vstack([edges, edges[:, ::-1] * [1, -1]]).T
    first_projections, second_projections = first_vertices @ directions, second_vertices @ directions
    separation_distances = np.maximum(
        first_projections.min(axis=0) - second_projections.max(axis=0),
        second_projections.min(axis=0) - first_projections.max(axis=0),
    )
    return not (
        separation_distances > 1e-12 * np.abs(np.vstack([first_projections, second_projections])).max(axis=0)
    ).any()
