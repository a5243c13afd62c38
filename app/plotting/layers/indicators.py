"""Arrows, segments and labels that annotate the decision boundary."""

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.charts.marks import Arrow, Mark, Segments, TextMark
from marginlab.core.decision_functions import DecisionFunction, LinearFunction
from marginlab.core.formatting import format_number
from marginlab.core.geometry.contours import SamplingGrid, clip_segments, find_nearest_boundary_point
from marginlab.core.geometry.paths import find_nearest_path_points
from marginlab.core.models import BinaryModel

_MAX_SLACK_SEGMENTS = 1000


def draw_offscreen_boundary_arrow(function: DecisionFunction, grid: SamplingGrid) -> list[Mark]:
    """Return an arrow at the edge of `grid.window` that points to the nearest decision boundary of `function`."""
    window = grid.window
    if (boundary_point := find_nearest_boundary_point(function, grid.plane, window)) is None:
        return []
    direction = (boundary_point - window.center) / window.size
    if not 0 < (max_component := np.abs(direction).max()) < np.inf:
        return []
    edge_offset = direction / max_component / 2 * window.size
    return [
        Arrow(window.center + 0.8 * edge_offset, window.center + 0.98 * edge_offset),
        TextMark(window.center + 0.72 * edge_offset, "boundary"),
    ]


def draw_weight_vector(function: LinearFunction, boundary: FloatArray, grid: SamplingGrid) -> list[Mark]:
    """Return an arrow in the direction of w, from the midpoint of `boundary` toward the +1 side."""
    gradient, tail = grid.plane.compute_gradient(function), boundary.mean(axis=0)
    arrow_vector = gradient / np.hypot(*(gradient / grid.window.size)) * 0.16
    return [Arrow(tail, tail + arrow_vector), TextMark(tail + 1.2 * arrow_vector, "w")]


def draw_margin_width(
    model: BinaryModel, function: LinearFunction, boundary: FloatArray, grid: SamplingGrid
) -> list[Mark]:
    """Return a labeled arrow from `boundary` to the +1 margin, or no marks if its tip is outside the window."""
    gradient, endpoints = grid.plane.compute_gradient(function), boundary[:2]
    # Choose the start point so that the label has enough horizontal space.
    start_point, end_point = (
        endpoints if endpoints[0, 0] * gradient[0] <= endpoints[1, 0] * gradient[0] else endpoints[::-1]
    )
    tail = start_point + 0.2 * (end_point - start_point)
    tip = tail + gradient / (gradient @ gradient)
    if not grid.window.contains_points(tip[None])[0]:
        return []
    label_offset = gradient / np.hypot(*(gradient / grid.window.size)) * 0.05
    units_suffix = model.problem.preprocessor.units_suffix
    return [
        Arrow(tail, tip),
        TextMark(tip + label_offset, f"M = {format_number(model.figures()['margin'])}{units_suffix}"),
    ]


def draw_slack_segments(
    model: BinaryModel,
    slack: FloatArray,
    positions: FloatArray,
    style_indices: IntArray,
    margin_paths: list[list[FloatArray]],
    grid: SamplingGrid,
) -> list[Mark]:
    """Return a segment from each point with positive `slack` to the nearest point on its class's margin."""
    marks: list[Mark] = []
    for sign, paths in zip((-1, 1), margin_paths, strict=True):
        rows = ((slack > 0) & (model.problem.y == sign)).nonzero()[0]
        rows = rows[:: 1 + len(rows) // _MAX_SLACK_SEGMENTS]
        start_points = positions[rows]
        if linear_function := model.linear_function:
            gradient = grid.plane.compute_gradient(linear_function)
            endpoints = start_points + sign * np.outer(slack[rows], gradient / (gradient @ gradient))
        elif paths:
            endpoints = find_nearest_path_points(paths, start_points)
        else:
            continue
        for style_index in np.unique(style_indices[rows]):
            segments = np.stack([start_points, endpoints], axis=1)[style_indices[rows] == style_index]
            marks.append(Segments(clip_segments(segments, grid.window), "slack", int(style_index)))
    return marks
