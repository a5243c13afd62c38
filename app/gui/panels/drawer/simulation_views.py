"""The table and the chart of the Simulate page."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QRectF, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QHeaderView, QSizePolicy, QTableView

from marginlab.app.gui.panels.charts import ChartStack, ChartView, find_chart_target
from marginlab.app.gui.panels.drawer.page import ALIGN_LEFT, ALIGN_RIGHT, ModelIndex, Role, configure_table_view
from marginlab.app.gui.widgets import format_tooltip, set_properties
from marginlab.app.plotting.reports.simulation_report import TextTable
from marginlab.core.charts.chart import Chart

EMPTY_TABLE = TextTable((), [])
_MAX_COLUMN_WIDTH, _COLUMN_GAP, _ROW_HEIGHT, _MEASURED_ROW_COUNT = 160, 8, 20, 30


class _TextTableModel(QAbstractTableModel):
    table = EMPTY_TABLE

    def rowCount(self, parent: ModelIndex | None = None) -> int:
        return len(self.table.rows)

    def columnCount(self, parent: ModelIndex | None = None) -> int:
        return len(self.table.column_titles)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        is_column_header = orientation == Qt.Orientation.Horizontal and section < self.columnCount()
        return _get_cell_data(self.table.column_titles[section], section, role) if is_column_header else None

    def data(self, index: ModelIndex, role: int = Role.DisplayRole) -> Any:
        return _get_cell_data(self.table.rows[index.row()][index.column()], index.column(), role)


def _get_cell_data(text: str, column: int, role: int) -> Any:
    """Return the item data for `role` of a cell in `column` that displays `text`."""
    if role == Role.TextAlignmentRole:
        return ALIGN_RIGHT if column else ALIGN_LEFT
    if role == Role.ToolTipRole:
        return format_tooltip(text)
    return text if role == Role.DisplayRole else None


class TextTableView(QTableView):
    """A read-only view of a `TextTable`."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self._model = _TextTableModel(self)
        self.setModel(self._model)
        configure_table_view(self, name)
        set_properties(self, showGrid=False, focusPolicy=Qt.FocusPolicy.TabFocus)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(_ROW_HEIGHT)
        header = self.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setMaximumSectionSize(_MAX_COLUMN_WIDTH)
        header.setResizeContentsPrecision(_MEASURED_ROW_COUNT)
        header.setTextElideMode(Qt.TextElideMode.ElideMiddle)

    @property
    def table(self) -> TextTable:
        return self._model.table

    def sizeHintForColumn(self, column: int) -> int:
        return super().sizeHintForColumn(column) + _COLUMN_GAP

    def show_table(self, table: TextTable) -> None:
        if table != self._model.table:
            self._model.beginResetModel()
            self._model.table = table
            self._model.endResetModel()


class _ResizableChartView(ChartView):
    """A chart that fills the available height. A click selects the nearest target, if the chart has targets."""

    @property
    def displayed_chart(self) -> Chart:
        """A copy of `chart` with an empty title, because the page's chart dropdown displays the title."""
        return replace(self.chart, scene=replace(self.chart.scene, title=""))

    def show_chart(self, chart: Chart) -> None:
        self.chart = chart
        self.setAccessibleName(chart.scene.title)
        self.update()
        self._dialog_launcher.update_chart(chart)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self.chart.targets:
            self._stack.target_clicked.emit(
                find_chart_target(self.displayed_chart, QRectF(self.rect()), event.position())
            )
        else:
            super().mousePressEvent(event)


class SimulationChartStack(ChartStack):
    """A stack of at most one chart, which takes the height of the drawer."""

    def show_charts(self, charts: Sequence[Chart]) -> None:
        if charts and not self.chart_views:
            self.chart_views.append(view := _ResizableChartView(self, charts[0]))
            view.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
            self._layout.addWidget(view)
        super().show_charts(charts)
