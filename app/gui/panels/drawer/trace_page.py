"""The trace page: a lazily computed row for each training step, synchronized with the timeline."""

from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PySide6.QtGui import QColor, QResizeEvent
from PySide6.QtWidgets import QTableView

from marginlab.app.document.sweep import get_sweep_titles
from marginlab.app.gui.panels.drawer.page import ALIGN_RIGHT, DrawerPage, ModelIndex, Role, configure_table_view
from marginlab.app.gui.session.player import TimelinePlayer
from marginlab.app.gui.session.window_session import Session
from marginlab.app.gui.widgets import create_label, create_vbox, format_glossary_tooltip
from marginlab.app.io.table_formatting import TableRow, iter_trace_rows
from marginlab.app.plotting.view_model import ViewModel
from marginlab.app.rendering import theme
from marginlab.core import Monitor
from marginlab.core.jit.runner import run_job
from marginlab.core.learners.timeline import TraceTable

MAX_LISTED_ROWS = 1_000_000  # Qt's tables use 32-bit pixel offsets, so a longer trace is paginated.
_PREFETCH_ROW_COUNT = 30  # The number of rows fetched above and below the visible rows.
_FETCH_TIMEOUT_S = 0.01  # The maximum time to block for the rows, to avoid flicker.
_STEP_ID_COLUMN_COUNT = 2  # The number of leading columns that identify the step and contain no results.
_COLUMN_PADDING = 34


class TraceTableModel(QAbstractTableModel):
    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.column_titles: TableRow = ()
        self.row_range = range(0)  # The trace's row indices on the current page.
        self.row_cache: dict[int, TableRow] = {}
        self.current_row: int | None = None
        self.is_future_hidden = False

    def set_row_range(self, titles: TableRow, row_range: range) -> None:
        if (titles, row_range) != (self.column_titles, self.row_range):
            self.beginResetModel()
            self.column_titles, self.row_range, self.row_cache = titles, row_range, {}
            self.endResetModel()

    def rowCount(self, parent: ModelIndex | None = None) -> int:
        return len(self.row_range)

    def columnCount(self, parent: ModelIndex | None = None) -> int:
        return len(self.column_titles)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> str | None:
        if orientation != Qt.Orientation.Horizontal or role not in (Role.DisplayRole, Role.ToolTipRole):
            return None
        return (
            self.column_titles[section]
            if role == Role.DisplayRole
            else format_glossary_tooltip(self.column_titles[section])
        )

    def data(self, index: ModelIndex, role: int = Role.DisplayRole) -> Any:
        row = self.row_range[index.row()]
        is_future_row = self.current_row is not None and row > self.current_row
        if role == Role.DisplayRole and row in self.row_cache:
            is_hidden = is_future_row and self.is_future_hidden and index.column() >= _STEP_ID_COLUMN_COUNT
            return "" if is_hidden else self.row_cache[row][index.column()]
        if role == Role.ForegroundRole and is_future_row:
            return QColor(theme.get_current_theme().muted)
        if role == Role.BackgroundRole and row == self.current_row:
            return QColor(theme.get_current_theme().highlight)
        return ALIGN_RIGHT if role == Role.TextAlignmentRole else None


class TracePage(DrawerPage):
    help_text = "A row for each step of the training. Click one to go there."

    def __init__(self, session: Session, player: TimelinePlayer) -> None:
        super().__init__(session, player)
        self._player, self._worker = player, session.jobs.create_worker()
        self._trace: TraceTable | None = None
        self._requested_rows = range(0)
        self.view, self.message_label = QTableView(showGrid=False), create_label("", "muted", word_wrap=True)
        self.model = TraceTableModel(self.view)
        self.view.setModel(self.model)
        configure_table_view(self.view, "Trace")
        self.view.verticalHeader().hide()
        self.view.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.view.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # After a click, the arrow keys control the timeline.
        self.message_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._copy_button = self.add_copy_menu(self._copy_trace)
        self.setLayout(create_vbox(self.view, self.message_label))
        self.view.clicked.connect(self._seek_to_row)
        self.view.activated.connect(self._seek_to_row)
        self.view.verticalScrollBar().valueChanged.connect(self._fetch_visible_rows)

    @staticmethod
    def is_applicable(view_model: ViewModel) -> bool:
        return bool(view_model.timeline_position.units.keys() - get_sweep_titles(view_model.fit.learner))

    def sync_with_session(self) -> None:
        view_model, model = self.session.scheduler.view_model, self.model
        trace, is_pending = view_model.trace, view_model.trace is None and not view_model.is_complete
        self._copy_button.setEnabled(trace is not None)
        if is_pending and self._trace:  # Keep the previous rows, to avoid flicker during a drag.
            self.status_label.setText("Recording the steps…")
            return
        self.view.setVisible(trace is not None)
        self.message_label.setVisible(trace is None)
        self.message_label.setText(
            "Recording the steps…" if is_pending else "" if trace else _describe_missing_trace(view_model)
        )
        if trace is not self._trace:
            self._trace, self._requested_rows = trace, range(0)
        if trace is None:
            self.status_label.clear()
            return
        has_row_changed, model.current_row = view_model.trace_row != model.current_row, view_model.trace_row
        model.is_future_hidden = view_model.timeline_position.unit == "beats"
        current_row = min(max(view_model.trace_row or 0, 0), max(trace.row_count - 1, 0))
        first_row = current_row - current_row % MAX_LISTED_ROWS
        model.set_row_range(trace.titles, range(first_row, min(first_row + MAX_LISTED_ROWS, trace.row_count)))
        pagination_note = (
            f"Rows {first_row + 1:,} to {model.row_range.stop:,} of {trace.row_count:,}. "
            "Use the timeline for the others."
        )
        self.status_label.setText(pagination_note if trace.row_count > MAX_LISTED_ROWS else "")
        if has_row_changed and view_model.trace_row is not None:
            for row in (min(current_row + 1, model.row_range.stop - 1), current_row):  # Keep the next row visible too.
                self.view.scrollTo(model.index(row - first_row, max(self.view.columnAt(0), 0)))
        self._fetch_visible_rows()
        self.view.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fetch_visible_rows()

    def _fetch_visible_rows(self) -> None:
        top_row, visible_row_count = (
            max(self.view.rowAt(0), 0),
            self.height() // self.view.verticalHeader().defaultSectionSize(),
        )
        visible_rows, trace = self.model.row_range[top_row : top_row + visible_row_count + 1], self._trace
        if (
            trace is None
            or not visible_rows
            or (visible_rows[0] in self._requested_rows and visible_rows[-1] in self._requested_rows)
        ):
            return
        rows = self._requested_rows = range(
            max(visible_rows.start - _PREFETCH_ROW_COUNT, 0),
            min(visible_rows.stop + _PREFETCH_ROW_COUNT, trace.row_count),
        )

        def format_rows(monitor: Monitor) -> dict[int, TableRow]:
            return dict(zip(rows, trace.format_rows(rows.start, rows.stop), strict=True))

        self._worker.submit_job(
            partial(run_job, format_rows, value_count=len(rows)), partial(self._store_rows, trace.titles)
        )
        self._worker.wait_until_idle(_FETCH_TIMEOUT_S)

    def _store_rows(self, titles: TableRow, rows: dict[int, TableRow]) -> None:
        if titles != self.model.column_titles:
            return
        self.model.row_cache, font_metrics = rows, self.view.fontMetrics()
        for column, texts in enumerate(zip(titles, *rows.values(), strict=True)):
            self.view.setColumnWidth(column, font_metrics.horizontalAdvance(max(texts, key=len)) + _COLUMN_PADDING)
        self.view.viewport().update()

    def _seek_to_row(self, index: QModelIndex) -> None:
        if self._trace and self._trace is self.session.scheduler.view_model.trace:
            self.window().setFocus()
            self._player.seek_in_timeline(*self._trace.get_step_for_row(self.model.row_range[index.row()]))

    def _copy_trace(self, style: str) -> None:
        if trace := self._trace:
            self.copy_table(trace.titles, partial(iter_trace_rows, trace), style)


def _describe_missing_trace(view_model: ViewModel) -> str:
    if view_model.fit.model is None:
        return f"There is no fit to trace. {view_model.fit.refusal or ''}"
    if not TracePage.is_applicable(view_model):
        return "This algorithm has no steps to list. The perceptrons, Adaline and the SVMs do."
    if view_model.timeline_position.unit in get_sweep_titles(view_model.fit.learner):
        return "A sweep consists of separate fits, so it has no trace. Choose another timeline, at the bottom right."
    return "Each binary classifier has its own trace. Use “Show one binary classifier”, on the Model tab."
