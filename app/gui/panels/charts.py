"""Small chart widgets with a hover readout. A click opens the chart in a dialog, and a drag moves its handle."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QContextMenuEvent, QHideEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QApplication, QMenu, QToolTip, QWidget

from marginlab.app.gui.arrow_key_group import ARROW_KEY_OFFSETS
from marginlab.app.gui.panels.chart_dialog_launcher import ChartDialogLauncher
from marginlab.app.gui.plot_announcer import announce_text
from marginlab.app.gui.widgets import create_vbox, format_tooltip
from marginlab.app.rendering import theme
from marginlab.app.rendering.cards import paint_card_background
from marginlab.app.rendering.context import RenderContext
from marginlab.app.rendering.scenes import compute_chart_viewport, configure_painter, paint_scenes
from marginlab.core.arrays import FloatArray
from marginlab.core.charts.chart import Chart

_CHART_HEIGHT, _SQUARE_CHART_HEIGHT = 158, 236
_CURSOR_RADIUS = 7
_ENTER_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
_CHART_KEYS = (*_ENTER_KEYS, *ARROW_KEY_OFFSETS, Qt.Key.Key_Space)
_KEYBOARD_HINT = "The arrow keys move a cursor, Space selects there, and Enter enlarges the chart."


def find_chart_target(chart: Chart, rect: QRectF, pixel: QPointF) -> object:
    return chart.find_target(compute_chart_viewport(chart.scene, rect).to_data_coordinates(pixel))


class ChartView(QWidget):
    def __init__(self, stack: "ChartStack", chart: Chart) -> None:
        super().__init__()
        self._stack, self.chart = stack, chart
        self._press_position: QPointF | None = None  # Set while the button is down on a chart with a handle.
        self._is_dragging = False
        self._dialog_launcher = ChartDialogLauncher(self)
        self._dialog_launcher.target_clicked.connect(stack.target_clicked)
        self._dialog_launcher.handle_dragged.connect(stack.handle_dragged)
        self._dialog_launcher.export_requested.connect(stack.export_requested)
        self._cursor_index: int | None = None  # The index of the target at the keyboard cursor.
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAccessibleDescription(_KEYBOARD_HINT)
        self.setMouseTracking(True)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    @property
    def displayed_chart(self) -> Chart:
        """The chart that is painted. Exports and the enlarged view always use `chart`."""
        return self.chart

    def show_chart(self, chart: Chart) -> None:
        self.chart = chart
        self.setAccessibleName(chart.scene.title)
        self.setFixedHeight(_SQUARE_CHART_HEIGHT if chart.is_square else _CHART_HEIGHT + 50 * bool(chart.scene.legend))
        self.update()
        self._dialog_launcher.update_chart(chart)

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():  # A hidden chart is not updated, so close its dialog.
            self._dialog_launcher.update_chart(None)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._press_position is not None and self.chart.drag_handle is not None:
            distance = (event.position() - self._press_position).manhattanLength()
            self._is_dragging |= distance >= QApplication.startDragDistance()
            if self._is_dragging:
                self._stack.handle_dragged.emit(
                    find_chart_target(self.displayed_chart, QRectF(self.rect()), event.position())
                )
            return
        data_position = compute_chart_viewport(self.displayed_chart.scene, QRectF(self.rect())).to_data_coordinates(
            event.position()
        )
        QToolTip.showText(
            event.globalPosition().toPoint(), format_tooltip(", ".join(self.chart.format_readout(data_position))), self
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            configure_painter(painter)
            paint_card_background(painter, QRectF(self.rect()), theme.get_current_theme())
            paint_scenes(
                painter,
                QRectF(self.rect()),
                [self.displayed_chart.scene],
                RenderContext(theme.get_current_theme(), is_screen=True),
            )
            if self.hasFocus() and (cursor_position := self._get_cursor_position()) is not None:
                viewport = compute_chart_viewport(self.displayed_chart.scene, QRectF(self.rect()))
                painter.setPen(QPen(QColor(theme.get_current_theme().focus), 2))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawEllipse(viewport.to_pixel(cursor_position), _CURSOR_RADIUS, _CURSOR_RADIUS)

    def event(self, event: QEvent) -> bool:
        """Accept a ShortcutOverride `event` for `_CHART_KEYS`, so that those keys do not trigger window shortcuts."""
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride and event.key() in _CHART_KEYS:
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _ENTER_KEYS:
            self._dialog_launcher.open_chart(self.chart)
        elif event.key() in ARROW_KEY_OFFSETS:
            self._move_cursor(ARROW_KEY_OFFSETS[event.key()])
        elif event.key() == Qt.Key.Key_Space and (cursor_position := self._get_cursor_position()) is not None:
            self._stack.target_clicked.emit(self.chart.find_target(cursor_position))
        else:
            super().keyPressEvent(event)

    def _get_cursor_position(self) -> FloatArray | None:
        """Return the chart coordinates of the target at `_cursor_index`, or None if there is no such target."""
        target_positions = self.chart.target_positions
        if self._cursor_index is None or target_positions is None or self._cursor_index >= len(target_positions):
            return None
        # If the target has only an x coordinate, use the vertical center of the chart as y.
        return np.append(target_positions[self._cursor_index], self.chart.scene.window.center[1])[:2]

    def _move_cursor(self, offset: int) -> None:
        """Move `chart.drag_handle` by `offset` targets, or move the keyboard cursor if the chart has no handle."""
        chart = self.chart
        if chart.target_positions is None or not len(chart.targets):
            return
        start_index = (
            self._cursor_index
            if chart.drag_handle is None
            else chart.find_nearest_index(chart.target_positions, chart.drag_handle)
        )
        target_index = 0 if start_index is None else min(max(start_index + offset, 0), len(chart.targets) - 1)
        if chart.drag_handle is None:
            self._cursor_index = target_index
            self.update()
        else:
            self._stack.handle_dragged.emit(chart.targets[target_index])
        announce_text(self, ", ".join(chart.format_readout(chart.target_positions[target_index])))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        if self.chart.drag_handle is None:
            self._dialog_launcher.open_chart(self.chart)
        else:
            self._press_position, self._is_dragging = event.position(), False

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._press_position is not None and not self._is_dragging:
            self._dialog_launcher.open_chart(self.chart)
        self._press_position = None

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Copy image", lambda: self._stack.copy_requested.emit(self.chart))
        menu.addAction("Export…", lambda: self._stack.export_requested.emit(self.chart))
        menu.popup(event.globalPos())


class ChartStack(QWidget):
    target_clicked = Signal(object)
    handle_dragged = Signal(object)  # Emitted with the target nearest to the pointer.
    copy_requested = Signal(object)
    export_requested = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.charts: Sequence[Chart] = ()
        self.chart_views: list[ChartView] = []
        self._layout = create_vbox(spacing=10)
        self.setLayout(self._layout)

    def show_charts(self, charts: Sequence[Chart]) -> None:
        if charts is self.charts:
            return
        self.charts = charts
        for chart in charts[len(self.chart_views) :]:
            self.chart_views.append(ChartView(self, chart))
            self._layout.addWidget(self.chart_views[-1])
        for index, view in enumerate(self.chart_views):
            view.setVisible(index < len(charts))
            if index < len(charts):
                view.show_chart(charts[index])
