"""The 3-D lift: each point is raised by the nonlinear part of f, and a plane separates the classes."""

import math

import numpy as np

from marginlab.app.plotting.projected_points import ProjectedPoints
from marginlab.core.arrays import FloatArray
from marginlab.core.charts.chart import get_box_corners
from marginlab.core.charts.marks import Area, Box, LegendEntry, Lines, Mark, Markers, Scene, Segments, TextMark
from marginlab.core.datasets.split import DataSplit
from marginlab.core.decision_functions import DecisionFunction
from marginlab.core.geometry.contours import SamplingGrid, compute_level_curves
from marginlab.core.geometry.lift import (
    OrthographicCamera,
    clip_to_height_range,
    compute_lift_heights,
    project_surface_mesh,
)

_MAX_STEM_COUNT = 60


def compute_camera_window(elevation: float, aspect_ratio: float) -> Box:
    """Return a window that contains the projection of an `OrthographicCamera` at any azimuth."""
    half_height = max(1.0 + 0.5 * math.sin(math.radians(elevation)), 1.45 / aspect_ratio)
    return Box.from_center(np.array([0.0, -0.08]), 2 * half_height * np.array([aspect_ratio, 1.0]))


def build_lift_scene(
    function: DecisionFunction,
    split: DataSplit,
    projected_points: ProjectedPoints,
    grid: SamplingGrid,
    aspect_ratio: float,
) -> Scene:
    """Return the 3-D scene of `function` and the training points. `grid.window` is the extent of the base plane."""
    bounds, plane, lift = grid.window, grid.plane, projected_points.document.view.lift
    linear_part = function.get_linear_part()
    rows = split.train_rows[:: 1 + len(split.train_rows) // 5000]
    positions = projected_points.positions[rows]
    point_heights, plane_heights = compute_lift_heights(function, split.X[rows])
    min_height, max_height = float(point_heights.min()), float(point_heights.max())
    min_height -= 0.15 * (max_height - min_height)
    clip_height = max_height + 0.2 * (max_height - min_height)
    camera = OrthographicCamera(bounds, (min_height, max_height), lift.azimuth, lift.elevation, lift.height)

    def compute_plane_heights(floor_positions: FloatArray) -> FloatArray:
        return -linear_part(plane.embed_positions(floor_positions))

    floor_corners, boundary_paths = get_box_corners(bounds), compute_level_curves(function, grid, [0.0])[0]
    separating_plane = clip_to_height_range(
        floor_corners, compute_plane_heights(floor_corners), min_height, clip_height
    )
    is_above = point_heights >= plane_heights

    def draw_points(is_upper_side: bool) -> list[Mark]:
        codes = np.where(is_above == is_upper_side, split.codes[rows], -1)
        return [
            Markers(
                camera.project_points(positions[codes == code], point_heights[codes == code]),
                "point",
                split.styles[code],
                projected_points.marker_scale,
            )
            for code in np.unique(codes[codes >= 0])
        ]

    marks: list[Mark] = [
        Area(camera.project_points(floor_corners), "floor"),
        Lines([camera.project_points(path) for path in boundary_paths], "previous boundary"),
    ]
    marks.append(Lines(project_surface_mesh(function, grid, camera, min_height, clip_height), "grid"))
    if len(rows) <= _MAX_STEM_COUNT:
        marks.append(
            Segments(
                np.stack([camera.project_points(positions), camera.project_points(positions, point_heights)], axis=1),
                "grid",
            )
        )
    marks += draw_points(False)
    if len(separating_plane):
        marks.append(
            Area(
                camera.project_points(separating_plane, compute_plane_heights(separating_plane)),
                "separating plane",
                lift.height,
            )
        )
    marks.append(
        Lines(
            [
                camera.project_points(path, np.clip(compute_plane_heights(path), min_height, clip_height))
                for path in boundary_paths
            ],
            "boundary",
        )
    )
    marks += draw_points(True)

    for axis, title in enumerate(plane.plot_axes):  # Each axis title is drawn at the edge nearer to the camera.
        edge_midpoints = camera.project_points(
            bounds.center + np.outer([-0.58, 0.58], np.eye(2)[1 - axis]) * bounds.size
        )
        marks.append(TextMark(edge_midpoints[edge_midpoints[:, 1].argmin()], title.title))
    legend_entries = [
        LegendEntry(name, "point", style) for name, style in zip(split.class_names, split.styles, strict=True)
    ]
    return Scene(
        compute_camera_window(lift.elevation, aspect_ratio),
        None,
        tuple(marks),
        legend=tuple(legend_entries),
        footnote="The height is the nonlinear part of f. On the plane, f = 0.",
    )
