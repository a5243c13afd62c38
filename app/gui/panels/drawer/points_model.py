"""The Qt table model of the points. Its last row is a draft row for entering a new point."""

import functools
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PySide6.QtGui import QColor

from marginlab.app.document.document import Document
from marginlab.app.document.edit_validation import check_point_edit
from marginlab.app.document.table_edits import is_test_set_name, parse_cell_number, write_cells
from marginlab.app.gui.panels.drawer.page import ALIGN_LEFT, ALIGN_RIGHT, ModelIndex, Role
from marginlab.app.gui.session.window_session import Session
from marginlab.app.gui.widgets import format_glossary_tooltip, format_tooltip
from marginlab.app.plotting.reports.points_sheet import PointsSheet, fit_view_to_edits
from marginlab.app.rendering import theme
from marginlab.app.rendering.markers import create_class_icon
from marginlab.core import Refusal
from marginlab.core.arrays import IntArray
from marginlab.core.formatting import truncate_text

_get_cached_class_icon = functools.cache(create_class_icon)
_CELL_ROLES = {Role.DisplayRole, Role.EditRole, Role.TextAlignmentRole, Role.DecorationRole, Role.ForegroundRole}
_READ_ONLY_FLAGS = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
_EDITABLE_FLAGS = _READ_ONLY_FLAGS | Qt.ItemFlag.ItemIsEditable


class PointsTableModel(QAbstractTableModel):
    """A table model whose data columns update immediately, and whose fit columns update with the view model."""

    def __init__(self, session: Session) -> None:
        super().__init__(session.store)
        self._session = session
        self.sheet = PointsSheet(session.store.document.problem.split)
        self.row_order: IntArray = self.sheet.compute_row_order(None, False)  # Data row indices in display order.
        self.draft_cells: dict[int, str] = {}  # The draft row's text by column, until all features are entered.
        self._sort_state: tuple[int | None, bool] = None, False
        self._row_count, self._column_count = len(self.row_order) + 1, self.sheet.column_count

    def sync_with_session(self, visible_cells: Iterable[tuple[int, int]] | None = None) -> None:
        """Update the table from the session.

        If `visible_cells` lists (row, column) pairs and the table's structure is unchanged, `dataChanged` is emitted
        only for those whose text differs. Repainting every cell takes longer than a frame of a drag.
        """
        split, view_model, previous_sheet = (
            self._session.store.document.problem.split,
            self._session.scheduler.view_model,
            self.sheet,
        )
        # During a drag, the view model is one frame behind the document.
        is_lagging = self._session.store.is_in_gesture and len(view_model.document.data) == len(split.data)
        is_fitted = (is_lagging or view_model.document.data is split.data) and view_model.row_results is not None
        # Keep the previous results until the next fit arrives, unless row indices may have changed.
        has_same_rows = split.data.name == previous_sheet.split.data.name and len(split.X) >= len(
            previous_sheet.split.X
        )
        sheet = PointsSheet(
            split, view_model.row_results if is_fitted else previous_sheet.results if has_same_rows else None
        )
        if sheet.class_column != previous_sheet.class_column:
            self.draft_cells, self._sort_state = {}, (None, False)
        rows, previous_rows = sheet.compute_row_order(*self._sort_state), self.row_order
        self._shrink_table(min(len(rows) + 1, self._row_count), min(sheet.column_count, self._column_count))
        self.sheet, self.row_order = sheet, rows
        self._grow_table(len(rows) + 1, sheet.column_count)
        if not np.array_equal(rows, previous_rows):
            self.headerDataChanged.emit(Qt.Orientation.Vertical, 0, self._row_count - 1)
        if visible_cells is None or not sheet.has_same_structure(previous_sheet):
            self.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, self._column_count - 1)
            self.dataChanged.emit(self.index(0, 0), self.index(self._row_count - 1, self._column_count - 1))
            return
        for row, column in visible_cells:
            if self.is_draft_row(row):
                continue
            if sheet.format_cell(rows[row], column) != previous_sheet.format_cell(previous_rows[row], column):
                self.dataChanged.emit(index := self.index(row, column), index)

    # Resize incrementally: a model reset would lose the current cell and the scroll position.

    def _shrink_table(self, row_count: int, column_count: int) -> None:
        if row_count < self._row_count:
            self.beginRemoveRows(QModelIndex(), row_count, self._row_count - 1)
            self._row_count = row_count
            self.endRemoveRows()
        if column_count < self._column_count:
            self.beginRemoveColumns(QModelIndex(), column_count, self._column_count - 1)
            self._column_count = column_count
            self.endRemoveColumns()

    def _grow_table(self, row_count: int, column_count: int) -> None:
        if row_count > self._row_count:
            self.beginInsertRows(QModelIndex(), self._row_count, row_count - 1)
            self._row_count = row_count
            self.endInsertRows()
        if column_count > self._column_count:
            self.beginInsertColumns(QModelIndex(), self._column_count, column_count - 1)
            self._column_count = column_count
            self.endInsertColumns()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        """Sort the rows by `column`. A negative `column` restores the data order."""
        self._sort_state = (column if column >= 0 else None), order == Qt.SortOrder.DescendingOrder
        self.sync_with_session()

    def rowCount(self, parent: ModelIndex | None = None) -> int:
        return self._row_count

    def columnCount(self, parent: ModelIndex | None = None) -> int:
        return self._column_count

    def is_draft_row(self, row: int) -> bool:
        return row >= len(self.row_order)

    def find_missing_column(self) -> int | None:
        """Return the index of the first empty feature column of the draft row, or None."""
        return next((column for column in range(self.sheet.class_column) if column not in self.draft_cells), None)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Vertical:
            if role != Role.DisplayRole:
                return ALIGN_RIGHT if role == Role.TextAlignmentRole else None
            return "new" if self.is_draft_row(section) else str(self.row_order[section] + 1)
        if role == Role.DisplayRole:
            column, is_descending = self._sort_state
            return truncate_text(self.sheet.get_column_title(section), 24) + (
                (" ↑", " ↓")[is_descending] if section == column else ""
            )
        if role == Role.ToolTipRole:
            return self._format_header_tooltip(section)
        return self._get_alignment(section) if role == Role.TextAlignmentRole else None

    def _format_header_tooltip(self, column: int) -> str:
        title = self.sheet.get_column_title(column)
        if column <= self.sheet.class_column:
            return format_tooltip(f"{title}. Double-click to rename it, or right-click to sort.")
        if column == self.sheet.split_column_index:
            return format_tooltip("Type test to keep a point out of the fit, or train to put it back.")
        if self.sheet.is_weight_column(column):
            return format_tooltip("A weight of 2 counts the point twice in the fit, and 0 leaves it out.")
        return format_glossary_tooltip(title)

    def _get_alignment(self, column: int) -> Qt.AlignmentFlag:
        return ALIGN_LEFT if self.sheet.class_column <= column <= self.sheet.prediction_column_index else ALIGN_RIGHT

    def data(self, index: ModelIndex, role: int = Role.DisplayRole) -> Any:
        if role not in _CELL_ROLES:  # Painting one cell queries seven roles.
            return None
        column = index.column()
        if role == Role.TextAlignmentRole:
            return self._get_alignment(column)
        if self.is_draft_row(index.row()):
            return self.draft_cells.get(column, "") if role in (Role.DisplayRole, Role.EditRole) else None
        row = int(self.row_order[index.row()])
        if role in (Role.DisplayRole, Role.EditRole):
            return self.sheet.format_cell(row, column, full_precision=role == Role.EditRole)
        if role == Role.DecorationRole and column >= self.sheet.class_column:
            style_index = self.sheet.get_class_style(row, column)
            return None if style_index is None else _get_cached_class_icon(style_index, theme.get_current_theme())
        is_computed = role == Role.ForegroundRole and column >= self.sheet.split_column_index
        return QColor(theme.get_current_theme().muted) if is_computed else None

    def flags(self, index: ModelIndex) -> Qt.ItemFlag:
        return _EDITABLE_FLAGS if index.column() < self.sheet.prediction_column_index else _READ_ONLY_FLAGS

    def setData(self, index: ModelIndex, value: Any, role: int = Role.EditRole) -> bool:
        """Write `value` to the cell at `index`. If `value` is invalid, post a notice and return False."""
        try:
            if self.is_draft_row(index.row()):
                self._add_to_draft(index.column(), value.strip())
            elif value != self.data(index, Role.EditRole):
                rows = self.row_order[[index.row()]]
                self.apply_edit("Edit point", lambda document: write_cells(document, rows, index.column(), [[value]]))
        except Refusal as error:
            self._session.store.notice_posted.emit(str(error))
            return False
        self.sync_with_session()
        return True

    def _add_to_draft(self, column: int, text: str) -> None:
        if text and (column < self.sheet.class_column or self.sheet.is_weight_column(column)):
            parse_cell_number(text)
        elif column == self.sheet.split_column_index:
            is_test_set_name(text)
        draft_cells = {cell_column: cell for cell_column, cell in (self.draft_cells | {column: text}).items() if cell}
        if all(cell_column in draft_cells for cell_column in range(self.sheet.class_column)):
            cells = [draft_cells.get(cell_column, "") for cell_column in range(self.sheet.prediction_column_index)]
            self.apply_edit("Add point", lambda document: write_cells(document, np.arange(0), 0, [cells]))
            draft_cells = {}
        self.draft_cells = draft_cells

    def apply_edit(self, undo_label: str, transform: Callable[[Document], Document]) -> None:
        """Apply `transform` to the document as one undo step named `undo_label`.

        Raise `Refusal` if `transform` or `check_point_edit` rejects the edit, or if `sheet` holds stale data.
        """
        original_document = self._session.store.document
        if not self.sheet.split.is_derived_from(original_document.data, original_document.problem.selection):
            raise Refusal("The dataset changed while the cell editor was open. Enter the value again.")
        edited_document = transform(self._session.scheduler.view_model.fix_bounds_and_params(original_document))
        check_point_edit(original_document.problem, edited_document.problem)
        self.commit_document(undo_label, original_document, edited_document)

    def commit_document(self, undo_label: str, original_document: Document, edited_document: Document) -> None:
        view_model = self._session.scheduler.view_model
        framed_document = (
            fit_view_to_edits(edited_document, original_document, view_model.scenes[-1].window)
            if view_model.is_editable
            else edited_document
        )
        self._session.store.edit_document(undo_label, lambda _: framed_document)
