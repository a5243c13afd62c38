"""The graph paper layer: a grid, axes through the origin, and row numbers."""

import math

import numpy as np

from marginlab.app.plotting.grid_snapping import compute_grid_spacing
from marginlab.app.plotting.layers.base import Layer, LayerContext, LayerOutput
from marginlab.core.charts.marks import Mark, Segments, TextMark
from marginlab.core.geometry.contours import clip_segments

MAX_NUMBERED_POINTS = 60


def _draw_graph_paper(context: LayerContext) -> LayerOutput:
    window, projected_points, is_line = context.grid.window, context.projected_points, context.grid.plane.is_line
    (left, right, bottom, top), (x_spacing, y_spacing) = window, compute_grid_spacing(window).tolist()
    xs = [
        line_index * x_spacing for line_index in range(math.ceil(left / x_spacing), math.floor(right / x_spacing) + 1)
    ]
    ys = [
        line_index * y_spacing for line_index in range(math.ceil(bottom / y_spacing), math.floor(top / y_spacing) + 1)
    ]
    grid_segments = [[[x, bottom], [x, top]] for x in xs] + [[[left, y], [right, y]] for y in ([] if is_line else ys)]
    axis_segments = clip_segments(np.array([[[0.0, bottom], [0.0, top]], [[left, 0.0], [right, 0.0]]]), window)

    row_numbers: dict[tuple[float, ...], list[str]] = {}
    for row in projected_points.rows.tolist() if len(projected_points.rows) <= MAX_NUMBERED_POINTS else ():
        row_numbers.setdefault(tuple(projected_points.positions[row].tolist()), []).append(str(row + 1))
    labels: list[Mark] = [
        TextMark(np.array(position), ", ".join(rows), "number") for position, rows in row_numbers.items()
    ]
    return LayerOutput(
        [Segments(np.array(grid_segments), "paper grid"), Segments(axis_segments, "axis")],
        labels,
        grid_spacing=(x_spacing, y_spacing),
    )


GRAPH_PAPER_LAYER = Layer(
    "paper", "Graph paper", "A grid and numbered points. Clicks and drags snap to the grid.", _draw_graph_paper
)
