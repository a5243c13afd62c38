"""Level curves of a decision function within the plot window."""

import functools
import itertools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar, cast

import contourpy
import numpy as np
from numpy.typing import ArrayLike

from marginlab.core.arrays import BoolArray, FloatArray, find_true_runs
from marginlab.core.charts.marks import Box
from marginlab.core.decision_functions import DecisionFunction
from marginlab.core.decision_functions.batch_evaluation import BatchEvaluator
from marginlab.core.geometry.plane import Plane

_MIN_CORNER_ANGLE = 0.25  # In radians.
_MAX_CHORD_SEGMENTS = 16
_BISECTION_STEPS, _DRAFT_BISECTION_STEPS = 5, 3  # These locate a boundary to 1/64 and 1/16 of a cell.
_MIN_VERTICES_TO_SIMPLIFY = 8

T = TypeVar("T")
FrameCacheEntries = Mapping[tuple[object, object], object]


class FrameCache:
    """A cache of contours and grid values for one frame, which reuses the entries of the previous frame.

    During a drag, the previous model's boundary and most binary classifiers are the same in each frame.
    `used_entries` collects the entries to pass to the next frame.
    """

    def __init__(self, previous_entries: FrameCacheEntries | None = None) -> None:
        self._previous_entries = previous_entries or {}
        self.used_entries: dict[tuple[object, object], object] = {}

    def has_entry(self, key: tuple[object, object]) -> bool:
        return key in self._previous_entries or key in self.used_entries

    def get_entry(self, key: tuple[object, object]) -> object:
        """Return the existing entry for `key`, and keep it for the next frame."""
        if key not in self.used_entries:
            self.used_entries[key] = self._previous_entries[key]
        return self.used_entries[key]

    def get_or_compute(self, key: tuple[object, object], compute: Callable[[], T]) -> T:
        if not self.has_entry(key):
            self.used_entries[key] = compute()
        return cast("T", self.get_entry(key))


@dataclass(frozen=True, eq=False)
class SamplingGrid:
    """A regular grid of positions on `plane` that spans `window`, including its edges."""

    plane: Plane
    window: Box
    xs: FloatArray
    ys: FloatArray
    cache: FrameCache
    detail: float  # The number of nodes, as a fraction of the full resolution.

    @classmethod
    def from_window(
        cls,
        plane: Plane,
        window: Box,
        cell_count: float,
        aspect_ratio: float = 1.0,
        cache: FrameCache | None = None,
        detail: float = 1.0,
    ) -> "SamplingGrid":
        column_count = max(8, round(math.sqrt(cell_count * detail * aspect_ratio)))
        row_count = max(8, round(cell_count * detail / column_count))
        return cls(plane, window, *_get_axis_nodes(window, column_count, row_count), cache or FrameCache(), detail)

    def with_lower_resolution(self, reduction_factor: float) -> "SamplingGrid":
        cell_count, aspect_ratio = len(self.xs) * len(self.ys) / self.detail, len(self.xs) / len(self.ys)
        return SamplingGrid.from_window(
            self.plane, self.window, cell_count / reduction_factor, aspect_ratio, self.cache, self.detail
        )

    @functools.cached_property
    def cell_size(self) -> FloatArray:
        return self.window.size / [len(self.xs) - 1, len(self.ys) - 1]

    @property
    def image_box(self) -> Box:
        """The extent of an image that has one pixel centered on each grid node."""
        return Box.from_center(self.window.center, self.window.size + self.cell_size)

    @functools.cached_property
    def cache_key(self) -> tuple[object, ...]:
        """A key that is equal for grids that sample the same points."""
        return self.window, len(self.xs), len(self.ys), self.plane.cache_key

    def get_or_compute(self, key: object, compute: Callable[[], T]) -> T:
        return self.cache.get_or_compute((key, self.cache_key), compute)

    def evaluate_function(self, function: DecisionFunction) -> FloatArray:
        return self.plane.evaluate_function(function, self.xs, self.ys)

    def evaluate_batch(self, evaluator: BatchEvaluator) -> FloatArray:
        """Return the values of each function of `evaluator` on the grid. The uncached ones are evaluated jointly."""
        keys = [(function, self.cache_key) for function in evaluator.functions]
        if indices := [index for index, key in enumerate(keys) if not self.cache.has_entry(key)]:
            new_values = self.plane.evaluate_batch(evaluator, indices, self.xs, self.ys)
            self.cache.used_entries.update(zip((keys[index] for index in indices), new_values, strict=True))
            if len(indices) == len(keys):
                return new_values
        return np.array([self.cache.get_entry(key) for key in keys])

    @property
    def bisection_step_count(self) -> int:
        return _BISECTION_STEPS if self.detail >= 1 else _DRAFT_BISECTION_STEPS

    def bisect_edges(
        self, start_nodes: ArrayLike, end_nodes: ArrayLike, is_inside: Callable[[FloatArray], BoolArray]
    ) -> FloatArray:
        """Return the fraction of each edge from `start_nodes` to `end_nodes` at which `is_inside` becomes False.

        The nodes are (column, row) pairs. `is_inside` takes one point in feature space for each edge.
        """
        start_positions, end_positions = (self.to_plane(np.asarray(nodes, float)) for nodes in (start_nodes, end_nodes))
        return bisect_crossings(
            lambda fractions: is_inside(
                self.plane.embed_positions(start_positions + fractions[:, None] * (end_positions - start_positions))
            ),
            self.bisection_step_count,
        )

    def to_plane(self, path: FloatArray) -> FloatArray:
        """Convert `path` from (column, row) coordinates to plot positions."""
        return path * self.cell_size + self._origin

    @functools.cached_property
    def _origin(self) -> FloatArray:
        return np.array([self.window.left, self.window.bottom])

    def to_simplified_plane_paths(self, paths: list[FloatArray]) -> list[FloatArray]:
        if not (paths := simplify_paths(paths)):
            return []
        vertices = self.to_plane(np.concatenate(paths))
        return [
            vertices[start_index:stop_index]
            for start_index, stop_index in itertools.pairwise([0, *itertools.accumulate(map(len, paths))])
        ]


@functools.lru_cache(maxsize=8)  # Every frame of a drag uses the same grids.
def _get_axis_nodes(window: Box, column_count: int, row_count: int) -> tuple[FloatArray, FloatArray]:
    return np.linspace(window.left, window.right, column_count), np.linspace(window.bottom, window.top, row_count)


def compute_level_curves(
    function: DecisionFunction, grid: SamplingGrid, levels: list[float], field: FloatArray | None = None
) -> list[list[FloatArray]]:
    """Return the paths on which `function` equals each of `levels`. `field` is `function` on `grid`, if known."""
    if function.hyperplane:
        center = grid.window.center
        center_value, gradient = (
            float(function(grid.plane.embed_positions(center[None]))[0]),
            grid.plane.compute_gradient(function),
        )
        return [compute_line_segment(center_value - level, gradient, grid.window) for level in levels]
    field = grid.evaluate_function(function) if field is None else field
    if not function.is_continuous:
        return [_trace_discontinuous_level(function, grid, field, level) for level in levels]
    generator = create_contour_generator(field)
    boundary_field = grid.plane.evaluate_boundary_grid(function, grid.xs, grid.ys)
    paths_by_level = [
        _trace_finite_paths(
            generator if level or boundary_field is None else create_contour_generator(boundary_field), level
        )
        for level in levels
    ]
    paths = iter(grid.to_simplified_plane_paths(list(itertools.chain.from_iterable(paths_by_level))))
    return [list(itertools.islice(paths, len(level_paths))) for level_paths in paths_by_level]


def _trace_discontinuous_level(
    function: DecisionFunction, grid: SamplingGrid, field: FloatArray, level: float
) -> list[FloatArray]:
    """Return the paths on which `function` crosses `level`, by bisecting the edges between the nodes of `field`."""
    is_above = field >= level
    if not (is_above.any() and (outlines := trace_region_outlines(is_above))):
        return []
    midpoints = np.concatenate(outlines)
    start_nodes, end_nodes = np.floor(midpoints).astype(np.int64), np.ceil(midpoints)
    is_start_above = is_above[start_nodes[:, 1], start_nodes[:, 0]]
    fractions = grid.bisect_edges(start_nodes, end_nodes, lambda points: (function(points) >= level) == is_start_above)
    vertices = start_nodes + fractions[:, None] * (end_nodes - start_nodes)
    return grid.to_simplified_plane_paths(np.split(vertices, np.cumsum(list(map(len, outlines)))[:-1]))


def bisect_crossings(is_inside: Callable[[FloatArray], BoolArray], step_count: int) -> FloatArray:
    """Return the fractions in [0, 1] at which `is_inside` becomes False, after `step_count` bisection steps."""
    fractions = np.array([0.5])
    for step in range(2, step_count + 2):
        fractions = fractions + np.where(is_inside(fractions), 1.0, -1.0) / 2**step
    return fractions


def extract_contour_paths(generator: contourpy.ContourGenerator, level: float, grid: SamplingGrid) -> list[FloatArray]:
    return grid.to_simplified_plane_paths(_trace_finite_paths(generator, level))


def _trace_finite_paths(generator: contourpy.ContourGenerator, level: float) -> list[FloatArray]:
    paths = cast("list[FloatArray]", generator.lines(level))
    if not paths or np.isfinite(np.concatenate(paths)).all():
        return paths
    # A path has non-finite vertices where it follows the edge of a region in which f is undefined.
    finite_runs = (
        path[start_index:stop_index]
        for path in paths
        for start_index, stop_index in find_true_runs(np.isfinite(path.sum(axis=1)))
    )
    return [path for path in finite_runs if len(path) > 1]


def trace_region_outlines(region: BoolArray) -> list[FloatArray]:
    """Return the outlines of the mask `region` in (column, row) coordinates, midway between inner and outer nodes."""
    rows, columns = (np.flatnonzero(region.any(axis=axis)).tolist() for axis in (1, 0))
    bounding_slices = np.s_[max(rows[0] - 1, 0) : rows[-1] + 2, max(columns[0] - 1, 0) : columns[-1] + 2]
    return cast("list[FloatArray]", create_contour_generator(region, bounding_slices).lines(0.5))


def create_contour_generator(
    field: FloatArray | BoolArray, region: tuple[slice, slice] = np.s_[:, :]
) -> contourpy.ContourGenerator:
    """Return a contour generator for `region` of `field`. Its paths use the whole field's (column, row) indices."""
    columns, rows, empty_mask = _get_index_mesh(*field.shape)
    return contourpy.SerialContourGenerator(
        columns[region],
        rows[region],
        np.asarray(field[region], float),
        empty_mask,
        corner_mask=False,
        line_type=contourpy.LineType.Separate,
        fill_type=contourpy.FillType.OuterOffset,
        quad_as_tri=False,
        z_interp=contourpy.ZInterp.Linear,
    )


@functools.lru_cache(maxsize=8)
def _get_index_mesh(row_count: int, column_count: int) -> tuple[FloatArray, FloatArray, BoolArray]:
    """Return cached column and row index arrays of shape (`row_count`, `column_count`), and an empty contourpy mask."""
    column_indices, row_indices = np.meshgrid(np.arange(float(column_count)), np.arange(float(row_count)))
    return column_indices, row_indices, np.array(False)


def simplify_paths(paths: list[FloatArray]) -> list[FloatArray]:
    """Return `paths`, in cell units, with fewer vertices. Each path deviates by less than one cell from its input."""
    vertex_counts = np.array([len(path) for path in paths], np.int64)
    if vertex_counts.max(initial=0) < _MIN_VERTICES_TO_SIMPLIFY:
        return paths
    vertices, path_end_indices = np.concatenate(paths), vertex_counts.cumsum()
    segments = vertices[1:] - vertices[:-1]
    segment_lengths, segment_angles = (
        np.hypot(segments[:, 0], segments[:, 1]),
        np.arctan2(segments[:, 1], segments[:, 0]),
    )
    turning_angles = np.abs((segment_angles[1:] - segment_angles[:-1] + np.pi) % (2 * np.pi) - np.pi)
    # A chord of an arc with length L and turning angle θ deviates from it by about Lθ/8.
    error_steps = np.floor(np.cumsum(np.sqrt(turning_angles * (segment_lengths[1:] + segment_lengths[:-1]) / 2)) / 0.6)
    is_kept = np.repeat(vertex_counts < _MIN_VERTICES_TO_SIMPLIFY, vertex_counts)
    is_kept[1:-1] |= (error_steps > np.append(0.0, error_steps[:-1])) | (turning_angles > _MIN_CORNER_ANGLE)
    is_kept[::_MAX_CHORD_SEGMENTS] = True  # Preserves a small turning angle between two long collinear runs.
    is_kept[path_end_indices - vertex_counts] = is_kept[path_end_indices - 1] = True
    kept_vertices, path_offsets = vertices[is_kept], [0, *is_kept.cumsum()[path_end_indices - 1].tolist()]
    return [kept_vertices[start_index:stop_index] for start_index, stop_index in itertools.pairwise(path_offsets)]


def find_nearest_line_point(value: float, gradient: FloatArray, window: Box) -> FloatArray:
    """Return the point nearest on screen to the center of `window`, on the line value + gradient·(x − center) = 0."""
    scaled_gradient = gradient * window.size
    gradient_norm = math.hypot(*scaled_gradient)
    return window.center - scaled_gradient / gradient_norm * (value / gradient_norm) * window.size


def compute_line_segment(value: float, gradient: FloatArray, window: Box) -> list[FloatArray]:
    """Return the segment of the line value + gradient·(x − center) = 0 within `window`, as a list of 0 or 1 paths."""
    if not (gradient * window.size).any():
        return []
    scaled_gradient = gradient * window.size
    direction = np.array([-scaled_gradient[1], scaled_gradient[0]]) / math.hypot(*scaled_gradient) * window.size
    midpoint = find_nearest_line_point(value, gradient, window)
    return list(clip_segments(np.array([[midpoint - direction, midpoint + direction]]), window))


def clip_segments(segments: FloatArray, window: Box) -> FloatArray:
    """Return the parts of `segments` that lie within `window` (Liang–Barsky)."""
    start_points, directions = segments[:, 0], segments[:, 1] - segments[:, 0]
    with np.errstate(all="ignore"):
        t_low, t_high = (
            ([window.left, window.bottom] - start_points) / directions,
            ([window.right, window.top] - start_points) / directions,
        )
        t_enter = np.fmax(np.fmin(t_low, t_high).max(axis=1), 0.0)
        t_exit = np.fmin(np.fmax(t_low, t_high).min(axis=1), 1.0)
        return np.asarray(
            np.stack(
                [start_points + t_enter[:, None] * directions, start_points + t_exit[:, None] * directions], axis=1
            )[t_enter < t_exit],
            float,
        )


def find_nearest_boundary_point(function: DecisionFunction, plane: Plane, window: Box) -> FloatArray | None:
    """Return the point of the decision boundary nearest to the center of `window`, or None if none is found.

    For a nonlinear `function`, search up to 30 times the size of `window`. Return None for a point inside `window`.
    """
    if function.hyperplane:
        gradient = plane.compute_gradient(function)
        center_value = float(function(plane.embed_positions(window.center[None]))[0])
        return find_nearest_line_point(center_value, gradient, window) if (gradient * window.size).any() else None
    for window_scale in (4, 30):
        if paths := compute_level_curves(
            function, SamplingGrid.from_window(plane, window.with_scale(window_scale), 4000), [0.0]
        )[0]:
            points = np.vstack(paths)
            nearest_point: FloatArray = points[np.square((points - window.center) / window.size).sum(axis=1).argmin()]
            return None if window.contains_points(nearest_point[None])[0] else nearest_point
    return None
