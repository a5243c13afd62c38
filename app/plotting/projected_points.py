"""The positions of the data points on the plot, their markers, and hit testing."""

import functools
from dataclasses import dataclass

import numpy as np

from marginlab.app.document.document import Document
from marginlab.app.document.evaluation import get_held_out_name
from marginlab.app.plotting.marker_sizes import compute_marker_sizes
from marginlab.core.arrays import FloatArray, IntArray, create_empty_indices, take_rows, to_column_major
from marginlab.core.charts.marks import Box, LegendEntry, Mark, Markers
from marginlab.core.datasets.outliers import find_outlier_rows
from marginlab.core.geometry.plane import Plane, compute_padded_bounds

_MAX_DUPLICATE_CHECK_POINTS = 1000  # Above this point count, coincident points are not detected.
_MARKER_TO_RING_RATIO = 0.7  # The ratio of a marker's radius to that of its ring.


@dataclass(frozen=True, eq=False)
class ProjectedPoints:
    """The rows of `document`, projected onto the displayed plane."""

    document: Document
    rows: IntArray  # The visible rows.
    positions: FloatArray  # Shape (row count, 2), including the hidden rows.
    is_oblique: bool = False  # Whether every feature contributes to a point's position.
    predicted_codes: IntArray | None = None  # If given, these class codes are drawn instead of the true ones.

    @classmethod
    def from_document(cls, document: Document, plane: Plane) -> "ProjectedPoints":
        X, rows = document.problem.split.X, document.visible_rows
        positions = np.zeros((len(X), 2))
        positions[rows if len(rows) < len(X) else slice(None)] = plane.project_points(take_rows(X, rows))
        return cls(document, rows, positions, plane.is_oblique)

    @property
    def codes(self) -> IntArray:
        """The class code with which each row is drawn. A regression draws all labeled rows as one class."""
        codes = self.document.problem.split.codes if self.predicted_codes is None else self.predicted_codes
        return np.minimum(codes, 0) if self.document.problem.task.has_target else codes

    @property
    def test_rows(self) -> IntArray:
        """The visible test rows."""
        return self.document.problem.split.test_rows if "test" in self.document.view.layers else create_empty_indices()

    @functools.cached_property
    def outlier_rows(self) -> IntArray:
        """The visible rows whose positions are outliers, which are excluded from the data bounds."""
        positions = take_rows(self.positions, self.rows)
        outlier_indices = find_outlier_rows(positions)
        if self.is_oblique and len(
            feature_outliers := find_outlier_rows(take_rows(self.document.problem.split.X, self.rows))
        ):
            inlier_bounds = compute_padded_bounds(np.delete(positions, feature_outliers, axis=0)).with_scale(1.5)
            outlier_indices = np.union1d(
                outlier_indices, feature_outliers[~inlier_bounds.contains_points(positions[feature_outliers])]
            )
        return self.rows[outlier_indices]

    @property
    def marker_scale(self) -> float:
        """The marker size factor, which decreases with the number of points and panels."""
        effective_count = len(self.rows) * (1 + 3 * self.document.pin_panel_count)
        return (
            1.0
            if effective_count <= 200
            else 0.8
            if effective_count <= 1000
            else 0.6
            if effective_count <= 5000
            else 0.4
        )

    def build_marks(self, active_rows: IntArray | None = None) -> tuple[Mark, ...]:
        """Return the markers of all visible rows. Training rows that are not in `active_rows` are faint."""
        split = self.document.problem.split
        rows_by_role = {"point": split.train_rows}
        if active_rows is not None and len(active_rows) < len(split.train_rows):
            rows_by_role = {
                "faint": np.setdiff1d(split.train_rows, active_rows, assume_unique=True),
                "point": active_rows,
            }
        if len(self.test_rows):
            rows_by_role = {"test": split.test_rows} | rows_by_role
        if split.data.weights is not None:
            rows_by_role = {"faint": split.zero_weight_rows} | rows_by_role
            rows_by_role["faint"] = np.union1d(rows_by_role["faint"], split.zero_weight_rows)
        marks: list[Mark] = []
        for role, rows in rows_by_role.items():
            visible_rows = np.setdiff1d(rows, self._duplicates[0], assume_unique=True) if self._duplicates else rows
            for size, sized_rows in self._group_rows_by_size(visible_rows):
                codes = self.codes[sized_rows]
                for code in np.bincount(codes).nonzero()[0]:
                    points = self.positions.take(sized_rows[codes == code], 0)
                    marks.append(Markers(points, role, split.styles[code], self.marker_scale * size))
        if len(split.query_rows):
            marks.append(Markers(self.positions[split.query_rows], "query"))
        if duplicates := self._duplicates:
            # Where points of two classes coincide, the occluded point is drawn larger, behind the top point.
            hidden_rows, shared_positions = duplicates
            return (
                *self.build_class_markers(hidden_rows, 1.6 * self.marker_scale),
                *marks,
                Markers(shared_positions, "duplicate", size=self.marker_scale),
            )
        return tuple(marks)

    @functools.cached_property
    def _marker_sizes(self) -> FloatArray | None:
        """The size factor of each row's marker, or None if the rows have no weights."""
        weights = self.document.data.weights
        return None if weights is None else compute_marker_sizes(weights)

    def _group_rows_by_size(self, rows: IntArray) -> list[tuple[float, IntArray]]:
        """Return each marker size factor among `rows` with its rows, largest first so that small markers are on top."""
        if self._marker_sizes is None:
            return [(1.0, rows)]
        sizes = self._marker_sizes[rows]
        return [(size, rows[sizes == size]) for size in np.unique(sizes)[::-1].tolist()]

    def build_rings(self, rows: IntArray, role: str) -> list[Mark]:
        """Return a ring of the marker type `role` around each of `rows`, wide enough for a weighted marker."""
        return [
            Markers(self.positions[sized_rows], role, size=self.marker_scale * (1 + _MARKER_TO_RING_RATIO * (size - 1)))
            for size, sized_rows in self._group_rows_by_size(rows)
        ]

    @functools.cached_property
    def _duplicates(self) -> tuple[IntArray, FloatArray] | None:
        """The rows occluded by a point of another class, and the positions of coincident points.

        None if no points coincide, or if there are more than `_MAX_DUPLICATE_CHECK_POINTS` visible rows.
        """
        if len(self.rows) > _MAX_DUPLICATE_CHECK_POINTS:
            return None
        codes = self.codes
        rows = self.rows[codes[self.rows] >= 0]
        rows = rows[np.lexsort((codes[rows], *self.positions[rows].T))]
        is_covered = (self.positions[rows[1:]] == self.positions[rows[:-1]]).all(axis=1)
        if not is_covered.any():
            return None
        position_indices = np.append(0, np.cumsum(~is_covered))
        top_codes = codes[rows[np.append(~is_covered, True)]]
        return rows[codes[rows] != top_codes[position_indices]], self.positions[rows[:-1][is_covered]]

    @property
    def has_conflict(self) -> bool:
        """Whether points of two classes have the same position."""
        return self._duplicates is not None and len(self._duplicates[0]) > 0

    def build_legend_entries(self) -> list[LegendEntry]:
        visibility_by_entry = {
            LegendEntry(f"{get_held_out_name(self.document)} point", "test"): len(self.test_rows),
            LegendEntry("to predict", "query"): len(self.document.problem.split.query_rows),
            LegendEntry("coincident points", "duplicate"): self._duplicates,
        }
        return [entry for entry, is_shown in visibility_by_entry.items() if is_shown]

    def count_coincident_points(self, row: int) -> int:
        return int((to_column_major(self.positions) == self.positions[row]).all(axis=1)[self.rows].sum())

    def build_highlight(self, rows: IntArray, role: str) -> Markers:
        return Markers(self.positions[rows], role, size=self.marker_scale)

    def build_class_markers(self, rows: IntArray, size: float = 1.0) -> list[Mark]:
        split = self.document.problem.split
        codes = self.codes[rows]
        return [
            Markers(self.positions[sized_rows], "point", split.styles[code], size * weight_size)
            for code in np.unique(codes)
            for weight_size, sized_rows in self._group_rows_by_size(rows[codes == code])
        ]

    def find_rows_in_ellipse(self, center: FloatArray, radii: FloatArray) -> IntArray:
        """Return the rows inside the ellipse with `center` and `radii`, sorted by distance and then topmost first."""
        rows = self.rows[(np.abs(self.positions[:, 0] - center[0]) / radii[0] <= 1)[self.rows]]
        distances = np.square((self.positions[rows] - center) / radii).sum(axis=1)
        inside_indices = (distances <= 1).nonzero()[0][::-1]
        sorted_rows: IntArray = rows[inside_indices[np.argsort(distances[inside_indices], kind="stable")]]
        return sorted_rows

    def find_rows_in_box(self, box: Box) -> IntArray:
        return self.rows[box.contains_points(self.positions[self.rows])]
