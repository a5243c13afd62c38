"""A table view with spreadsheet keyboard navigation."""

import itertools

from PySide6.QtCore import QEvent, QItemSelectionModel, QModelIndex, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QMouseEvent
from PySide6.QtWidgets import QAbstractItemDelegate, QHeaderView, QLineEdit, QStyledItemDelegate, QTableView, QWidget

from marginlab.app.gui.panels.drawer.page import ModelIndex, Role
from marginlab.app.gui.panels.drawer.points_model import PointsTableModel

Key, StandardKey = Qt.Key, QKeySequence.StandardKey
_ENTER_KEYS, _DELETE_KEYS = (Key.Key_Return, Key.Key_Enter), (Key.Key_Delete, Key.Key_Backspace)
_ADVANCE_KEYS = (*_ENTER_KEYS, Key.Key_Tab, Key.Key_Backtab)
_NAVIGATION_KEYS = (*_ADVANCE_KEYS, Key.Key_Up, Key.Key_Down)
_SAMPLED_ROW_COUNT = 12  # The size of each row sample in `resize_columns`: visible and evenly spaced rows.
_COMMAND_MODIFIERS = (
    Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.MetaModifier | Qt.KeyboardModifier.AltModifier
)


def _is_cell_key_event(event: QKeyEvent) -> bool:
    is_typing = bool(event.text()) and event.text().isprintable() and not event.modifiers() & _COMMAND_MODIFIERS
    is_clipboard_shortcut = any(map(event.matches, (StandardKey.Copy, StandardKey.Paste, StandardKey.SelectAll)))
    return (
        is_typing
        or is_clipboard_shortcut
        or event.key() in (*_DELETE_KEYS, Key.Key_F2, Key.Key_PageUp, Key.Key_PageDown)
    )


def _get_visible_sections(header: QHeaderView, viewport_length: int) -> range:
    last_index = header.logicalIndexAt(viewport_length - 1)  # -1 if the sections end inside the viewport.
    return range(max(header.logicalIndexAt(0), 0), last_index + 1 if last_index >= 0 else header.count())


class _CellDelegate(QStyledItemDelegate):
    def __init__(self, view: "SpreadsheetView") -> None:
        super().__init__(view)
        self._view = view

    def setEditorData(self, editor: QWidget, index: ModelIndex) -> None:
        """Fill `editor` only when it opens, so that later model updates do not overwrite typed text."""
        if isinstance(editor, QLineEdit) and not editor.property("is_filled"):
            editor.setProperty("is_filled", True)
            editor.setText(index.data(Role.EditRole))

    def eventFilter(self, editor: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and event.key() in _NAVIGATION_KEYS:
            if self._view.commit_editor(keep_open_if_invalid=True):
                self._view.move_current_cell(event.key())
            return True
        return super().eventFilter(editor, event)


class SpreadsheetView(QTableView):
    editing_ended = Signal()
    copy_requested = Signal()
    paste_requested = Signal()
    delete_requested = Signal()

    def __init__(self, model: PointsTableModel) -> None:
        super().__init__()
        self._model = model
        self._tab_start_column: int | None = None  # Enter returns to the column of the first Tab.
        self.setModel(model)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            # With the table's selection model, the header would query the flags of every cell in a column.
            header.setSelectionModel(QItemSelectionModel(model, header))
        self.setItemDelegate(_CellDelegate(self))
        triggers = QTableView.EditTrigger
        self.setEditTriggers(triggers.DoubleClicked | triggers.EditKeyPressed | triggers.AnyKeyPressed)

    @property
    def is_editing(self) -> bool:
        return self.state() == QTableView.State.EditingState

    def get_visible_cells(self) -> list[tuple[int, int]]:
        """Return the row and column index of each cell that is at least partly inside the viewport."""
        rows = _get_visible_sections(self.verticalHeader(), self.viewport().height())
        columns = _get_visible_sections(self.horizontalHeader(), self.viewport().width())
        return list(itertools.product(rows, columns))

    def resize_columns(self) -> None:
        """Resize each column to its widest text in a sample of rows, which is faster than `resizeColumnsToContents`."""
        model, font_metrics, first_visible_row = self._model, self.fontMetrics(), max(self.rowAt(0), 0)
        all_rows = range(model.rowCount())
        sampled_rows = {
            *all_rows[first_visible_row : first_visible_row + _SAMPLED_ROW_COUNT],
            *all_rows[:: 1 + len(all_rows) // _SAMPLED_ROW_COUNT],
        }
        for column in range(model.columnCount()):
            cells = [model.index(row, column) for row in sampled_rows]
            widest_cell = max(cells, key=lambda cell: font_metrics.horizontalAdvance(model.data(cell)))
            required_width = self.sizeHintForIndex(widest_cell).width() + 1  # One pixel for the grid line.
            self.setColumnWidth(column, max(required_width, self.horizontalHeader().sectionSizeHint(column)))

    def select_cell(self, row: int, column: int) -> None:
        self.selectionModel().setCurrentIndex(
            self._model.index(min(max(row, 0), self._model.rowCount() - 1), column),
            QItemSelectionModel.SelectionFlag.ClearAndSelect,
        )

    def commit_editor(self, *, keep_open_if_invalid: bool = False) -> bool:
        """Commit the open editor, and return False if its text was rejected.

        With `keep_open_if_invalid`, an editor with rejected text stays open.
        """
        index = self.currentIndex()
        if not self.is_editing or not isinstance(editor := self.indexWidget(index), QLineEdit):
            return True
        was_draft_row = self._model.is_draft_row(index.row())
        row = len(self._model.row_order) if was_draft_row else self._model.row_order[index.row()]
        is_accepted = self._model.setData(index, editor.text())
        if is_accepted or not keep_open_if_invalid:
            self.closeEditor(editor, QAbstractItemDelegate.EndEditHint.NoHint)
        if (
            is_accepted
            and len(sorted_rows := (self._model.row_order == row).nonzero()[0])
            and sorted_rows[0] != index.row()
        ):
            self.select_cell(int(sorted_rows[0]), index.column())  # Sorting moved the row.
        return is_accepted

    def move_current_cell(self, key: int) -> None:
        model, row, column = self._model, self.currentIndex().row(), self.currentIndex().column()
        last_column = model.sheet.class_column - self.isColumnHidden(model.sheet.class_column)
        tab_start_column, self._tab_start_column = self._tab_start_column, None
        if key == Key.Key_Tab and column < last_column:
            self._tab_start_column = column if tab_start_column is None else tab_start_column
            self.select_cell(row, column + 1)
        elif key == Key.Key_Backtab:
            self.select_cell(*((row, column - 1) if column or not row else (row - 1, last_column)))
        elif key in (Key.Key_Up, Key.Key_Down):
            self.select_cell(row + (1 if key == Key.Key_Down else -1), column)
        elif model.is_draft_row(row + 1):
            self.select_cell(row + 1, model.find_missing_column() or 0)
        else:
            self.select_cell(
                row + 1, 0 if key == Key.Key_Tab else column if tab_start_column is None else tab_start_column
            )

    def closeEditor(self, editor: QWidget, hint: QAbstractItemDelegate.EndEditHint) -> None:
        super().closeEditor(editor, hint)
        if not self.is_editing:
            self.editing_ended.emit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._tab_start_column = None
        super().mousePressEvent(event)

    def event(self, event: QEvent) -> bool:
        """Route text and navigation keys to the cells instead of the window's shortcuts. Escape is not intercepted."""
        if not isinstance(event, QKeyEvent) or not self.hasFocus():
            return super().event(event)
        if event.type() == QEvent.Type.ShortcutOverride and _is_cell_key_event(event):
            event.accept()
            return True
        is_entering_row = self._tab_start_column is not None  # Otherwise Tab leaves the table.
        if (
            event.type() == QEvent.Type.KeyPress
            and event.key() in (_ADVANCE_KEYS if is_entering_row else _ENTER_KEYS)
            and not event.modifiers() & _COMMAND_MODIFIERS
        ):
            if self.currentIndex().isValid():
                self.move_current_cell(event.key())
            else:
                self.select_cell(0, 0)
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(StandardKey.Copy):
            self.copy_requested.emit()
        elif event.matches(StandardKey.Paste):
            self.paste_requested.emit()
        elif event.key() in _DELETE_KEYS:
            self._delete_selection(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def _delete_selection(self, index: QModelIndex) -> None:
        """Open an empty editor on a single selected cell, or request deletion of the rows of a larger selection."""
        selection = self.selectionModel().selection()
        if selection.count() > 1 or (selection.count() and selection.at(0).topLeft() != selection.at(0).bottomRight()):
            self.delete_requested.emit()
        elif index.isValid() and index.flags() & Qt.ItemFlag.ItemIsEditable:
            self.edit(index)
            if isinstance(editor := self.indexWidget(index), QLineEdit):
                editor.clear()
