"""A read-only table of arrays, which is sorted by a click on a column header."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QHeaderView, QTableView

from marginlab.app.gui.panels.clipboard import copy_text
from marginlab.app.gui.session.window_session import Session
from marginlab.app.io.table_formatting import TableRow, format_table
from marginlab.core.formatting import format_number
from marginlab.core.validation import get_natural_sort_key

Column = tuple[str, NDArray[Any]]  # A title, and floats or other values that are displayed as text.
_ModelIndex = QModelIndex | QPersistentModelIndex
_DISPLAYED_DIGITS, _COPIED_DIGITS = 5, 10
_ROW_HEIGHT = 22


class SortableTableModel(QAbstractTableModel):
    """A table model of equal-length column arrays. The last `footer_count` rows are excluded from sorting."""

    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.columns: Sequence[Column] = ()
        self.row_order = np.arange(0)
        self.footer_count = 0
        self._title_prefixes: dict[int, str] = {}  # Maps the sorted column's index to its sort arrow.

    def rowCount(self, parent: _ModelIndex | None = None) -> int:
        return len(self.row_order)

    def columnCount(self, parent: _ModelIndex | None = None) -> int:
        return len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Vertical:
            is_rank = role == Qt.ItemDataRole.DisplayRole and section < self.rowCount() - self.footer_count
            return str(section + 1) if is_rank else None
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return self._get_alignment(section)
        title = self._title_prefixes.get(section, "") + self.columns[section][0]
        return title if role == Qt.ItemDataRole.DisplayRole else None

    def data(self, index: _ModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.DisplayRole:
            return _format_value(self.columns[index.column()][1][self.row_order[index.row()]], _DISPLAYED_DIGITS)
        return self._get_alignment(index.column()) if role == Qt.ItemDataRole.TextAlignmentRole else None

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        """Sort the rows stably by `column`, with NaN last. An out-of-range `column` restores the original order."""
        self.beginResetModel()
        self._title_prefixes = {column: "↓ " if order == Qt.SortOrder.DescendingOrder else "↑ "}
        self.row_order = np.arange(len(self.columns[0][1]) if self.columns else 0)
        if 0 <= column < len(self.columns):
            row_count, is_descending = self.rowCount() - self.footer_count, order == Qt.SortOrder.DescendingOrder
            column_values = self.columns[column][1][:row_count]
            self.row_order[:row_count] = (
                np.argsort(-column_values if is_descending else column_values, kind="stable")
                if np.issubdtype(column_values.dtype, np.number)
                else sorted(
                    range(row_count), key=lambda row: get_natural_sort_key(column_values[row]), reverse=is_descending
                )
            )
        self.endResetModel()

    def _get_alignment(self, column: int) -> Qt.AlignmentFlag:
        is_numeric = np.issubdtype(self.columns[column][1].dtype, np.number)
        return Qt.AlignmentFlag.AlignVCenter | (
            Qt.AlignmentFlag.AlignRight if is_numeric else Qt.AlignmentFlag.AlignLeft
        )


class SortableTable(QTableView):
    row_clicked = Signal(int)  # The row's index before sorting.

    def __init__(self, name: str, session: Session) -> None:
        super().__init__()
        self._session, self.table_model = session, SortableTableModel(self)
        self.setModel(self.table_model)
        self.setAccessibleName(name)
        self.setObjectName("sheet")
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().setMinimumSectionSize(_ROW_HEIGHT)
        self.verticalHeader().setDefaultSectionSize(_ROW_HEIGHT)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().hide()
        self.verticalHeader().setHighlightSections(False)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setSortIndicatorClearable(True)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.setSortingEnabled(True)
        header.setSortIndicatorShown(False)  # Qt's indicator would overlap a right-aligned title.
        self.clicked.connect(lambda index: self.row_clicked.emit(int(self.table_model.row_order[index.row()])))

    def set_columns(self, columns: Sequence[Column], footer_count: int = 0) -> None:
        """Display `columns`. The sort order is kept if the titles are unchanged."""
        model, header = self.table_model, self.horizontalHeader()
        has_same_titles = [title for title, _ in columns] == [title for title, _ in model.columns]
        if has_same_titles and all(
            np.array_equal(new_values, old_values, equal_nan=new_values.dtype == old_values.dtype == float)
            for (_, new_values), (_, old_values) in zip(columns, model.columns, strict=True)
        ):
            return
        if not has_same_titles:
            header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        model.columns, model.footer_count = columns, footer_count
        model.sort(header.sortIndicatorSection(), header.sortIndicatorOrder())

    def fit_to_contents(self, max_row_count: int) -> None:
        """Divide the width among the columns, and set the height to at most `max_row_count` rows."""
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        row_count = min(self.table_model.rowCount(), max_row_count)
        self.setFixedHeight(self.horizontalHeader().sizeHint().height() + row_count * _ROW_HEIGHT + 2)

    def format_text(self, style: str) -> str:
        """Return the selected rows (all rows if none is selected) in display order, formatted in the table `style`."""
        model = self.table_model
        selection = self.selectionModel().selection()
        ranges = map(selection.at, range(selection.count()))
        selected_rows = {row for row_range in ranges for row in range(row_range.top(), row_range.bottom() + 1)}
        rows = model.row_order[sorted(selected_rows)] if selected_rows else model.row_order
        cells: list[TableRow] = [
            [_format_value(values[row], _COPIED_DIGITS) for _, values in model.columns] for row in rows
        ]
        return format_table([title for title, _ in model.columns], cells, style)

    def event(self, event: Any) -> bool:
        # Override the window's Copy and Select All shortcuts, which apply to the data points.
        if event.type() == event.Type.ShortcutOverride and _is_clipboard_key(event):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            copy_text(self._session, self.format_text("cells"))
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.currentIndex().isValid():
            self.clicked.emit(self.currentIndex())
        else:
            super().keyPressEvent(event)


def _is_clipboard_key(event: QKeyEvent) -> bool:
    return event.matches(QKeySequence.StandardKey.Copy) or event.matches(QKeySequence.StandardKey.SelectAll)


def _format_value(value: object, significant_digits: int) -> str:
    if isinstance(value, float):
        return "" if np.isnan(value) else format_number(value, significant_digits)
    return str(value)
