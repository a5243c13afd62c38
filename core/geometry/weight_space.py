"""A 2-D slice of weight space, in which each training point is a linear constraint on the weights (b, w)."""

from collections.abc import Callable

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.charts.chart import get_box_corners
from marginlab.core.charts.marks import Box
from marginlab.core.geometry.contours import clip_segments, create_contour_generator, simplify_paths
from marginlab.core.geometry.polygons import clip_polygon
from marginlab.core.models import BinaryProblem

MAX_OBJECTIVE_ROWS = 2000  # The objective of a larger problem is estimated from a subsample.
_MAX_LOSS_EVALUATIONS = 1_200_000  # The number of rows times the number of grid nodes.
_CONTOUR_QUANTILES = np.linspace(0, 1, 11)[1:-1] ** 2  # The fraction of the window that each contour encloses.

LossFunction = Callable[[FloatArray], FloatArray]


class WeightSpaceSlice:
    """The plane through `base_weights` along the two `axes`, which are indices into (b, w).

    At a position p, a row has y·f = normal·p + offset, and its constraint is y·f ≥ `min_margin`.
    """

    def __init__(self, problem: BinaryProblem, base_weights: FloatArray, axes: list[int], min_margin: float) -> None:
        signed_points = np.column_stack([problem.y, problem.X * problem.y[:, None]])
        self._row_weights = problem.row_weights
        self._is_penalized = np.array(axes) > 0  # The bias b is not penalized.
        self._min_margin = min_margin
        self._normals = signed_points[:, axes]
        self._offsets = np.delete(signed_points, axes, axis=1) @ np.delete(base_weights, axes)

    @property
    def constraint_count(self) -> int:
        return len(self._normals)

    def compute_residuals(self, positions: FloatArray) -> FloatArray:
        """Return y·f − `min_margin`, with shape (position count, constraint count). A negative value is a violation."""
        return np.asarray(positions @ self._normals.T + (self._offsets - self._min_margin))

    def compute_distances(self, position: FloatArray, indices: IntArray, radii: FloatArray) -> FloatArray:
        """Return the distance from `position` to each constraint line in `indices`, in units of `radii`."""
        normal_norms = np.maximum(np.hypot(*(self._normals[indices] * radii).T), 1e-300)
        return np.asarray(np.abs(self.compute_residuals(position[None])[0, indices]) / normal_norms)

    def find_nearest_constraints(self, position: FloatArray, max_count: int) -> IntArray:
        """Return the indices of up to `max_count` constraint lines that are nearest to `position`."""
        indices: IntArray = np.flatnonzero(self._normals.any(axis=1))
        if len(indices) <= max_count:
            return indices
        distances = self.compute_distances(position, indices, np.ones(2))
        return indices[np.argpartition(distances, max_count)[:max_count]]

    def compute_constraint_segments(self, indices: IntArray, window: Box) -> FloatArray:
        """Return the constraint lines in `indices`, clipped to `window`. Constraints with a zero normal are omitted."""
        indices = indices[self._normals[indices].any(axis=1)]
        normal_norms = np.hypot(*self._normals[indices].T)[:, None]
        unit_normals = self._normals[indices] / normal_norms
        residuals = self.compute_residuals(window.center[None])[0, indices, None]
        midpoints = window.center - unit_normals * residuals / normal_norms
        tangents = unit_normals[:, ::-1] * [1, -1] * window.size.sum()
        return clip_segments(np.stack([midpoints - tangents, midpoints + tangents], axis=1), window)

    def compute_violated_regions(self, window: Box) -> list[FloatArray]:
        """Return, for each constraint that is violated within `window`, the polygon in which it is violated."""
        corners = get_box_corners(window)
        corner_residuals = self.compute_residuals(corners).T
        return [clip_polygon(corners, -residuals) for residuals in corner_residuals if residuals.min() < 0]

    def compute_feasible_region(self, window: Box) -> FloatArray:
        """Return the polygon within `window` that satisfies every constraint. It is empty if it has no area."""
        region = get_box_corners(window)
        tolerances = 1e-9 * (np.abs(self._normals) @ window.size + np.abs(self._offsets))
        while len(region) > 2:
            residuals = self.compute_residuals(region)
            most_violated_index = int(((residuals.min(axis=0) + tolerances) / np.maximum(tolerances, 1e-300)).argmin())
            if residuals[:, most_violated_index].min() >= -tolerances[most_violated_index]:
                break
            region = clip_polygon(region, residuals[:, most_violated_index])
        offsets = (region - region[:1]) / window.size
        has_area = len(region) > 2 and abs(offsets[:-1, 0] @ offsets[1:, 1] - offsets[1:, 0] @ offsets[:-1, 1]) > 1e-9
        return region if has_area else np.empty((0, 2))

    def compute_objective(self, positions: FloatArray, compute_loss: LossFunction, cost: float | None) -> FloatArray:
        """Return `cost`·Σ loss + ‖w‖²/2 at `positions`, up to a constant factor and term.

        If `cost` is None there is no penalty, and if it is infinite there is only the penalty.
        """
        squared_norms = np.square(positions).sum(axis=1, where=self._is_penalized)
        if cost == np.inf:
            return np.asarray(squared_norms, float)
        rows = np.unique(np.linspace(0, self.constraint_count - 1, MAX_OBJECTIVE_ROWS).round().astype(np.int64))
        margins = (positions @ self._normals[rows].T + self._offsets[rows]).clip(-1e18, 1e18).astype(np.float32)
        total_loss = compute_loss(margins) @ self._row_weights[rows].astype(np.float32)
        total_loss = total_loss.astype(float) * self.constraint_count / len(rows)
        return np.asarray(total_loss if cost is None else cost * total_loss + squared_norms / 2)

    def compute_objective_contours(
        self, window: Box, compute_loss: LossFunction, cost: float | None
    ) -> list[FloatArray]:
        """Return the contour paths of `compute_objective` within `window`."""
        row_count = min(self.constraint_count, MAX_OBJECTIVE_ROWS)
        node_count = int(np.clip(np.sqrt(_MAX_LOSS_EVALUATIONS / row_count), 24, 56))
        origin, cell_size = np.array([window.left, window.bottom]), window.size / (node_count - 1)
        positions = origin + np.indices((node_count, node_count))[::-1].reshape(2, -1).T * cell_size
        objective_values = self.compute_objective(positions, compute_loss, cost).reshape(node_count, node_count)
        generator = create_contour_generator(objective_values)
        return [
            origin + path * cell_size
            for level in np.unique(np.quantile(objective_values, _CONTOUR_QUANTILES))
            for path in simplify_paths(list(map(np.asarray, generator.lines(level))))
        ]
