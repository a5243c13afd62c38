"""The page that displays the points as a spreadsheet, with its selection synchronized with the plot."""

from functools import partial

import numpy as np
from PySide6.QtCore import QItemSelection, QItemSelectionModel, QItemSelectionRange, QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMenu, QWidget

from marginlab.app.document.document import Document
from marginlab.app.document.edit_validation import check_point_edit
from marginlab.app.document.table_edits import paste_cells, rename_column
from marginlab.app.gui.dialogs.row_weights import prompt_row_weight
from marginlab.app.gui.panels.drawer.header_editor import HeaderEditor
from marginlab.app.gui.panels.drawer.page import DrawerPage, RowProvider, configure_table_view
from marginlab.app.gui.panels.drawer.points_model import PointsTableModel
from marginlab.app.gui.panels.drawer.spreadsheet_view import SpreadsheetView
from marginlab.app.gui.session.player import TimelinePlayer
from marginlab.app.gui.session.window_session import Session, edit_dataset
from marginlab.app.gui.widgets import create_vbox
from marginlab.app.plotting.reports.points_sheet import PointsSheet
from marginlab.core import Monitor, Refusal
from marginlab.core.arrays import IntArray, create_empty_indices, find_true_runs
from marginlab.core.formatting import truncate_text

_MAX_SELECTION_RANGES = 2000
_MAX_AUTO_SIZED_COLUMNS = 30
_SMALL_TABLE_ROW_COUNT = 12  # With at most this many rows, the table opens with the draft row selected.
_DRAFT_ROW_HINT, _CLASS_HINT = "Type in the last row.", " No class? It is predicted."


class PointsPage(DrawerPage):
    help_text = "The points as a table: type, paste and copy."

    def __init__(self, session: Session, player: TimelinePlayer) -> None:
        super().__init__(session, player)
        self.model = PointsTableModel(session)
        self.view = view = SpreadsheetView(self.model)
        self._is_syncing = False
        self._column_size_key: object = None
        configure_table_view(view, "Points")
        header = view.horizontalHeader()
        self._header_editor = HeaderEditor(header)
        header.setMinimumSectionSize(80)
        header.setDefaultSectionSize(130)
        view.verticalHeader().setMinimumWidth(38)
        self.add_copy_menu(self._copy_all_rows)
        self.setLayout(create_vbox(view))

        view.selectionModel().selectionChanged.connect(self._sync_selection_to_store)
        view.editing_ended.connect(self.sync_with_session, Qt.ConnectionType.QueuedConnection)
        view.copy_requested.connect(self._copy_selected_cells)
        view.paste_requested.connect(self._paste_cells)
        view.delete_requested.connect(self._delete_rows)
        header.sectionDoubleClicked.connect(self._open_header_editor)
        for header_view in (header, view.verticalHeader()):
            header_view.sectionPressed.connect(lambda: view.commit_editor())
        for widget, show_menu in (
            (header, self._show_column_menu),
            (view, self._show_cell_menu),
            (view.verticalHeader(), self._show_cell_menu),
        ):
            widget.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            widget.customContextMenuRequested.connect(partial(show_menu, widget))
        session.store.selection_changed.connect(self._sync_selection_from_store)

    def take_focus(self) -> None:
        self.view.setFocus()
        if len(self.model.row_order) <= _SMALL_TABLE_ROW_COUNT and not len(self.session.store.selected_rows):
            self.view.select_cell(len(self.model.row_order), self.model.find_missing_column() or 0)

    def sync_with_session(self) -> None:
        """Update the table, unless it is hidden or a cell editor is open, since an update could reorder the rows."""
        if self.view.is_editing or not self.isVisible():
            return
        model, self._is_syncing = self.model, True
        model.sync_with_session(self.view.get_visible_cells() if self.session.store.is_in_gesture else None)
        self._is_syncing = False
        self._sync_selection_from_store(should_scroll=False)
        sheet, missing_column = model.sheet, model.find_missing_column()
        has_target = self.session.store.document.problem.task.has_target
        self._set_hidden_columns({sheet.class_column, sheet.prediction_column_index} if has_target else set())
        is_draft_incomplete = model.draft_cells and missing_column is not None
        self.status_label.setText(
            f"The new row still needs {truncate_text(sheet.get_column_title(missing_column or 0))}."
            if is_draft_incomplete
            else _DRAFT_ROW_HINT + ("" if has_target else _CLASS_HINT)
        )
        column_size_key = sheet.editable_column_names, sheet.column_count, sheet.split.data, sheet.results is None
        if (
            column_size_key != self._column_size_key
            and sheet.column_count <= _MAX_AUTO_SIZED_COLUMNS
            and not self.session.store.is_in_gesture
        ):
            self._column_size_key = column_size_key
            self.view.resize_columns()

    def _set_hidden_columns(self, hidden_columns: set[int]) -> None:
        if hidden_columns or self.view.horizontalHeader().sectionsHidden():
            for column in range(self.model.columnCount()):
                self.view.setColumnHidden(column, column in hidden_columns)
        if (index := self.view.currentIndex()).column() in hidden_columns:  # Typing would edit a hidden cell.
            self.view.selectionModel().setCurrentIndex(
                index.siblingAtColumn(0), QItemSelectionModel.SelectionFlag.NoUpdate
            )

    def commit_pending_input(self) -> None:
        self.view.commit_editor()
        self._header_editor.commit_edit()

    def reset_page(self) -> None:
        self.model.draft_cells = {}
        self.model.sort(-1)
        self.view.scrollToTop()
        self.sync_with_session()
        if self.isVisible() and not len(self.model.row_order):
            self.take_focus()

    # Commands

    def _create_context_menu(self) -> QMenu:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.view.commit_editor()
        return menu

    def _show_column_menu(self, header: QWidget, position: QPoint) -> None:
        menu, column = self._create_context_menu(), self.view.horizontalHeader().logicalIndexAt(position)
        if 0 <= column <= self.model.sheet.class_column:
            menu.addAction("Rename", partial(self._open_header_editor, column))
        for text, sort_column, order in (
            ("Sort, smallest first", column, Qt.SortOrder.AscendingOrder),
            ("Sort, largest first", column, Qt.SortOrder.DescendingOrder),
            ("Show in the order of the rows", -1, Qt.SortOrder.AscendingOrder),
        ):
            menu.addAction(text, partial(self._sort_rows, sort_column, order))
        menu.popup(header.mapToGlobal(position))

    def _show_cell_menu(self, widget: QWidget, position: QPoint) -> None:
        menu, row = self._create_context_menu(), self.view.rowAt(position.y())
        if widget is not self.view and row >= 0 and not self.view.selectionModel().rowIntersectsSelection(row):
            self.view.selectRow(row)
        menu.addAction("Copy", self._copy_selected_cells)
        menu.addAction("Paste", self._paste_cells)
        weight_action = menu.addAction("Set the weight…", lambda: prompt_row_weight(self, self.session))
        weight_action.setEnabled(bool(len(self.session.store.selected_rows)))
        menu.addAction("Delete these rows", self._delete_rows).setEnabled(bool(len(self._get_selected_rows())))
        menu.popup((self.view.viewport() if widget is self.view else widget).mapToGlobal(position))

    def _sort_rows(self, column: int, order: Qt.SortOrder) -> None:
        self.model.sort(column, order)
        self._sync_selection_from_store()

    def _open_header_editor(self, column: int) -> None:
        if column < len(names := self.model.sheet.editable_column_names):
            self._header_editor.open_editor(column, names[column], partial(self._rename_column, names, column))

    def _rename_column(self, column_names: tuple[str, ...], column: int, new_name: str) -> bool:
        def apply_rename(document: Document) -> Document:
            if PointsSheet(document.problem.split).editable_column_names != column_names:
                raise Refusal("The columns changed while the editor was open. Repeat the edit.")
            return rename_column(document, column, new_name)

        if new_name.strip() != column_names[column]:
            self.session.store.edit_document("Rename column", apply_rename)
        return (
            new_name.strip()
            in PointsSheet(self.session.store.document.problem.split).editable_column_names[column : column + 1]
        )

    def _delete_rows(self) -> None:
        if any(self.model.is_draft_row(selection_range.bottom()) for selection_range in self._get_selection_ranges()):
            self.model.draft_cells = {}
        if len(rows := self._get_selected_rows()) and self.model.sheet.split.data is self.session.store.document.data:
            edit_dataset(self.session, "Delete points", lambda data: data.without_rows(rows))
        self.sync_with_session()

    def _copy_all_rows(self, style: str) -> None:
        self.view.commit_editor()
        sheet = self.model.sheet
        columns = list(range(sheet.column_count))
        self.copy_table(
            sheet.column_titles,
            self._create_row_provider(self.model.row_order, columns, style == "cells"),
            style,
        )

    def _copy_selected_cells(self) -> None:
        columns = sorted(
            {
                column
                for selection_range in self._get_selection_ranges()
                for column in range(selection_range.left(), selection_range.right() + 1)
            }
        )
        rows = self.model.row_order[np.isin(self.model.row_order, self._get_selected_rows())]
        if len(rows):
            self.copy_table(None, self._create_row_provider(rows, columns, full_precision=True), "cells")

    def _create_row_provider(self, rows: IntArray, columns: list[int], full_precision: bool) -> RowProvider:
        return partial(self.model.sheet.iter_formatted_rows, rows, columns, full_precision)

    def _paste_cells(self) -> None:
        selection_ranges, index, session = self._get_selection_ranges(), self.view.currentIndex(), self.session
        first_row = min(
            (selection_range.top() for selection_range in selection_ranges),
            default=index.row() if index.isValid() else len(self.model.row_order),
        )
        first_column = (
            0
            if self.model.is_draft_row(first_row)
            else min((selection_range.left() for selection_range in selection_ranges), default=max(index.column(), 0))
        )
        rows, column_count, text = (
            self.model.row_order[first_row:],
            self.model.sheet.column_count,
            QGuiApplication.clipboard().text(),
        )
        original_document = session.store.document
        if self.model.sheet.split.data is not original_document.data:  # The table's row indices are stale.
            session.store.notice_posted.emit("The points changed meanwhile. Paste again.")
            return
        fixed_document = session.scheduler.view_model.fix_bounds_and_params(original_document)

        def run_paste(monitor: Monitor) -> Document:
            monitor.report_progress("Pasting", 0.0)
            edited_document = paste_cells(fixed_document, rows, first_column, text, column_count)
            check_point_edit(original_document.problem, edited_document.problem)
            return edited_document

        def commit_paste(edited_document: Document) -> None:
            if session.store.document.problem == original_document.problem:
                self.model.commit_document("Paste cells", original_document, edited_document)
            else:
                session.store.notice_posted.emit("The points or the settings changed meanwhile. Paste again.")

        session.jobs.submit_job(run_paste, commit_paste)

    # Selection

    def _get_selection_ranges(self) -> list[QItemSelectionRange]:
        selection = self.view.selectionModel().selection()
        return list(map(selection.at, range(selection.count())))

    def _get_selected_rows(self) -> IntArray:
        row_groups = (
            self.model.row_order[selection_range.top() : selection_range.bottom() + 1]
            for selection_range in self._get_selection_ranges()
        )
        return np.unique(np.concatenate([create_empty_indices(), *row_groups]))

    def _sync_selection_to_store(self) -> None:
        if not self._is_syncing and self.model.sheet.split.data is self.session.store.document.data:
            self._is_syncing = True
            self.session.store.select_rows(self._get_selected_rows())
            self._is_syncing = False

    def _sync_selection_from_store(self, should_scroll: bool = True) -> None:
        selected_rows = self.session.store.selected_rows
        if self._is_syncing or self.view.is_editing or not self.isVisible():
            return
        if np.array_equal(np.sort(selected_rows), self._get_selected_rows()):
            return
        row_ranges = find_true_runs(np.isin(self.model.row_order, selected_rows))[:_MAX_SELECTION_RANGES].tolist()
        selection = QItemSelection()
        for start_row, end_row in row_ranges:
            selection.select(
                self.model.index(start_row, 0), self.model.index(end_row - 1, self.model.columnCount() - 1)
            )
        self._is_syncing = True
        self.view.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        self._is_syncing = False
        if row_ranges and should_scroll:
            self.view.scrollTo(self.model.index(row_ranges[0][0], 0))
