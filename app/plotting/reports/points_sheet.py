"""The cells of the points table: the data, and the model's results for each row."""

import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from marginlab.app.document.document import Document
from marginlab.app.document.table_edits import HELD_OUT, LEFT_OUT, PREDICT, TEST, TRAIN
from marginlab.app.plotting.reports.row_results import RowResults
from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.charts.marks import Box
from marginlab.core.datasets.dataset import NO_CLASS
from marginlab.core.datasets.split import DataSplit
from marginlab.core.formatting import format_feature_name, format_number
from marginlab.core.learners.timeline import format_trace_number
from marginlab.core.progress import Monitor

_SET_NAMES = (TRAIN, TEST, HELD_OUT, LEFT_OUT, PREDICT)
_MAX_AUTO_ZOOM_POINTS = 12


@dataclass(frozen=True, eq=False)
class PointsSheet:
    """The points table: editable columns (features, class, set and optional weight), followed by result columns.

    `results` may belong to an earlier fit, and then may have fewer rows than `split`.
    """

    split: DataSplit
    results: RowResults | None = None

    @functools.cached_property
    def class_column(self) -> int:
        return len(self.split.selection.features)

    @functools.cached_property
    def split_column_index(self) -> int:
        return self.class_column + 1

    @functools.cached_property
    def prediction_column_index(self) -> int:
        """The index of the first computed column. If the rows have weights, their column precedes it."""
        return self.split_column_index + 1 + (self.split.data.weights is not None)

    @functools.cached_property
    def editable_column_names(self) -> tuple[str, ...]:
        """The names of the columns that can be renamed: the selected features and the label."""
        data = self.split.data
        return *(data.features[feature] for feature in self.split.selection.features), data.label

    @property
    def column_count(self) -> int:
        return self.prediction_column_index + 1 + len(self._result_columns)

    def has_same_structure(self, other: "PointsSheet") -> bool:
        """Return whether `other` has the same row count and column titles."""
        return len(self.split.X) == len(other.split.X) and self.column_titles == other.column_titles

    @functools.cached_property
    def column_titles(self) -> list[str]:
        return list(map(self.get_column_title, range(self.column_count)))

    def is_weight_column(self, column: int) -> bool:
        """Return whether `column` is the index of the row weights."""
        return self.split_column_index < column < self.prediction_column_index

    def get_column_title(self, column: int) -> str:
        if column <= self.class_column:
            return format_feature_name(self.editable_column_names[column])
        if column < self.prediction_column_index:
            return "set" if column == self.split_column_index else "weight"
        return ("predicted", *(symbol for symbol, _ in self._result_columns))[column - self.prediction_column_index]

    def format_cell(self, row: int, column: int, *, full_precision: bool = False) -> str:
        """Return the text at `row` and `column`. With `full_precision`, a feature value round-trips exactly."""
        data, column_values = self.split.data, self._get_column_values(column)
        if row >= len(column_values) or math.isnan(value := column_values[row].item()):
            return ""
        if column < self.class_column or self.is_weight_column(column):
            return repr(value + 0.0).removesuffix(".0") if full_precision else format_number(value, 15)
        if column == self.class_column:
            return "?" if value == NO_CLASS else data.classes[value]
        if column == self.split_column_index:
            return str(_SET_NAMES[value])
        if column == self.prediction_column_index:
            return str(self.results.classes[value]) if self.results and value >= 0 else ""
        return format_trace_number(value)

    def iter_formatted_rows(
        self, rows: IntArray, columns: Sequence[int], full_precision: bool, monitor: Monitor
    ) -> Iterator[list[str]]:
        for index, row in enumerate(rows.tolist()):
            monitor.report_progress("Writing out the points", index / len(rows))
            yield [self.format_cell(row, column, full_precision=full_precision) for column in columns]

    def get_class_style(self, row: int, column: int) -> int | None:
        """Return the style index of the class in the cell at `row` and `column`, or None if the cell has no class."""
        data, text = self.split.data, self.format_cell(row, column)
        if column == self.class_column and data.codes[row] != NO_CLASS:
            return data.styles[int(data.codes[row])]
        return self.split.get_class_style(text) if column == self.prediction_column_index and text else None

    def compute_row_order(self, column: int | None, is_descending: bool) -> IntArray:
        """Return the row indices sorted by `column`, or unsorted if `column` is None or has no values."""
        row_count = len(self.split.X)
        if column is None or column >= self.column_count or len(values := self._get_column_values(column)) != row_count:
            return np.arange(row_count)
        return np.argsort(-values if is_descending else values, kind="stable")

    @functools.cached_property
    def _result_columns(self) -> list[tuple[str, FloatArray]]:
        return [*self.results.columns.values()] if self.results else []

    @functools.cached_property
    def _set_indices(self) -> IntArray:
        split = self.split
        set_indices = np.full(len(split.X), _SET_NAMES.index(LEFT_OUT))
        set_indices[split.train_rows], set_indices[split.query_rows] = (
            _SET_NAMES.index(TRAIN),
            _SET_NAMES.index(PREDICT),
        )
        set_indices[split.test_rows] = np.where(
            split.data.is_test[split.test_rows], _SET_NAMES.index(TEST), _SET_NAMES.index(HELD_OUT)
        )
        return set_indices

    def _get_column_values(self, column: int) -> FloatArray | IntArray:
        if column < self.class_column:
            return self.split.X[:, column]
        if self.is_weight_column(column):
            return self.split.data.row_weights
        if column <= self.split_column_index:
            return self.split.data.codes if column == self.class_column else self._set_indices
        if column == self.prediction_column_index:
            return self.results.predicted_indices if self.results else np.empty(0)
        return self._result_columns[column - self.prediction_column_index - 1][1]


def fit_view_to_edits(document: Document, previous_document: Document, window: Box) -> Document:
    """Return `document` after a table edit, with the zoom reset if needed.

    The zoom is reset if a new position lies outside `window`, or if there are at most `_MAX_AUTO_ZOOM_POINTS` points.
    """
    positions, previous_positions = (
        document_version.data.X[:, document.axes] for document_version in (document, previous_document)
    )
    is_new = np.append(
        (positions[: len(previous_positions)] != previous_positions).any(axis=1),
        np.ones(len(positions) - len(previous_positions), bool),
    )
    if not is_new.any():
        return document
    new_positions = np.pad(positions[is_new], ((0, 0), (0, 2 - positions.shape[1])))
    is_auto_zoom_enabled = len(positions) <= _MAX_AUTO_ZOOM_POINTS and not (
        document.view.zoom or document.problem.equations
    )
    return (
        document
        if window.with_scale(0.96).contains_points(new_positions).all() and not is_auto_zoom_enabled
        else document.with_zoom_reset()
    )
