"""The enlarged chart dialog. pyqtgraph provides the axes, zoom, pan and color bar, and `paint_marks` the marks."""

import html
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QGuiApplication, QMouseEvent, QPainter
from PySide6.QtWidgets import QDialog, QWidget

from marginlab.app.gui.canvas.scroll_input import ScrollInterpreter
from marginlab.app.gui.widgets import create_button, create_hbox, create_label, create_vbox
from marginlab.app.io.table_formatting import format_table
from marginlab.app.rendering import theme
from marginlab.app.rendering.colormaps import compute_heatmap_colors
from marginlab.app.rendering.context import RenderContext
from marginlab.app.rendering.marks import paint_marks
from marginlab.app.rendering.styles import STROKE_STYLES, create_pen
from marginlab.app.rendering.viewport import Viewport
from marginlab.core.arrays import FloatArray
from marginlab.core.charts.chart import Chart
from marginlab.core.charts.marks import Axis, Box, Heatmap, Scene

_HINT = "Pinch or turn the wheel to zoom, and drag to pan."
_HANDLE_RADIUS_PX = 16


class _MarksItem(pg.GraphicsWidget):  # type: ignore[misc]
    """An item that covers the view box. It paints in pixel coordinates, so zoom does not scale lines or markers."""

    def __init__(self, view_box: pg.ViewBox) -> None:
        super().__init__(view_box)
        self._view_box, self.chart_scene = view_box, Scene(Box(0, 1, 0, 1), None)
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        view_box.sigResized.connect(lambda: self.resize(view_box.size()))
        view_box.sigRangeChanged.connect(lambda: self.update())

    @property
    def viewport(self) -> Viewport:
        x_range, y_range = self._view_box.viewRange()
        return Viewport(Box(*x_range, *y_range), QRectF(self._view_box.rect()))

    def paint(self, painter: QPainter, *_: object) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setClipRect(self._view_box.rect())
        marks = *self.chart_scene.background_marks, *self.chart_scene.point_marks, *self.chart_scene.foreground_marks
        paint_marks(painter, marks, self.viewport, RenderContext(theme.get_current_theme(), is_screen=True))


class _AxisItem(pg.AxisItem):  # type: ignore[misc]
    min_tick_step = 0.0  # 1 on an integer axis, to prevent fractional ticks.

    def tickSpacing(self, low: float, high: float, size: float) -> list[tuple[float, float]]:
        spacings = super().tickSpacing(low, high, size)
        return [(max(spacing, self.min_tick_step), offset) for spacing, offset in spacings[:2]]


class ChartDialog(QDialog):
    target_clicked = Signal(object)  # Emitted with the chart target at the clicked position.
    handle_dragged = Signal(object)  # Emitted with the target nearest to the pointer.
    export_requested = Signal(object)

    def __init__(self, parent: QWidget, chart: Chart) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.chart, self.readout_label = chart, create_label(_HINT, word_wrap=True)
        self._axes = {side: _AxisItem(side) for side in ("bottom", "left")}
        self.plot_widget = pg.PlotWidget(enableMenu=False, axisItems=self._axes)
        self._plot_item, self._title_label = self.plot_widget.getPlotItem(), create_label("", "heading")
        self._plot_item.hideButtons()
        self._marks_item, self._legend = (
            _MarksItem(self._plot_item.getViewBox()),
            self._plot_item.addLegend(offset=(-12, 12)),
        )
        self.color_bar = pg.ColorBarItem(interactive=False, colorMapMenu=False, width=16)
        self._plot_item.layout.addItem(self.color_bar, 2, 4)
        self._plot_item.layout.setColumnFixedWidth(3, 10)
        self._plot_item.layout.setContentsMargins(1, 8, 1, 1)  # The top margin prevents clipping of the top tick label.
        self._scroll_interpreter, self._is_dragging = ScrollInterpreter(), False
        self.plot_widget.viewport().installEventFilter(self)
        self.plot_widget.scene().sigMouseMoved.connect(self._update_readout)
        self.plot_widget.scene().sigMouseClicked.connect(self._emit_clicked_target)
        buttons = (
            create_button("Show all", self.reset_zoom),
            None,
            create_button("Copy numbers", self._copy_chart_data),
            create_button("Export…", lambda: self.export_requested.emit(self.chart)),
            create_button("Close", self.reject),
        )
        self.setLayout(
            create_vbox(
                self._title_label,
                self.plot_widget,
                self.readout_label,
                create_hbox(*buttons),
                spacing=8,
                margins=(16, 14),
            )
        )
        self.resize(620, 540)
        # Open at the right edge, so that the main plot stays visible when a click updates it.
        self.move(parent.geometry().right() - self.width() - 8, parent.geometry().top() + 70)
        self.show_chart(chart)
        self.reset_zoom()

    def show_chart(self, chart: Chart) -> None:
        """Display `chart`. The user's zoom is preserved unless the chart's data range has changed."""
        has_range_changed, self.chart, scene = chart.scene.window != self.chart.scene.window, chart, chart.scene
        self.setWindowTitle(scene.title)
        self._title_label.setText(scene.title)
        self.plot_widget.setAccessibleName(scene.title)
        self.plot_widget.setBackground(theme.get_current_theme().background)
        for axis_item, axis in zip(self._axes.values(), scene.axes or (Axis(), Axis()), strict=True):
            axis_item.min_tick_step = axis.min_tick_step
            _configure_axis(axis_item, axis)
        self._show_legend(scene)
        self._show_color_bar(next((mark for mark in scene.background_marks if isinstance(mark, Heatmap)), None))
        self._marks_item.chart_scene = scene
        self._marks_item.update()
        if has_range_changed:
            self.reset_zoom()

    def reset_zoom(self) -> None:
        left, right, bottom, top = self.chart.scene.window
        self._plot_item.setRange(xRange=(left, right), yRange=(bottom, top), padding=0)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Zoom or pan the view if `event` is a wheel or trackpad event. Mouse events drag `chart.drag_handle`."""
        if isinstance(event, QMouseEvent):
            return self._process_handle_drag(event)
        if pan_zoom := self._scroll_interpreter.interpret_event(event):
            view_box, scene_position = (
                self._plot_item.getViewBox(),
                self.plot_widget.mapToScene(pan_zoom.pixel.toPoint()),
            )
            anchor = view_box.mapSceneToView(scene_position)
            view_box.translateBy(anchor - view_box.mapSceneToView(scene_position + pan_zoom.pan_offset))
            view_box.scaleBy((pan_zoom.zoom_factor, pan_zoom.zoom_factor), anchor)
        return event.type() in (QEvent.Type.Wheel, QEvent.Type.NativeGesture)

    def _process_handle_drag(self, event: QMouseEvent) -> bool:
        """Process `event` as a drag of `chart.drag_handle`, and return whether `event` was consumed."""
        if self.chart.drag_handle is None:
            return False
        view_box, position = self._plot_item.getViewBox(), self.plot_widget.mapToScene(event.position().toPoint())
        if event.type() == QEvent.Type.MouseButtonPress:
            offset = view_box.mapViewToScene(QPointF(*self.chart.drag_handle)) - position
            self._is_dragging = (
                event.button() == Qt.MouseButton.LeftButton and offset.manhattanLength() <= _HANDLE_RADIUS_PX
            )
        elif self._is_dragging and event.type() == QEvent.Type.MouseMove:
            self.handle_dragged.emit(self.chart.find_target(np.array(view_box.mapSceneToView(position).toTuple())))
        elif self._is_dragging and event.type() == QEvent.Type.MouseButtonRelease:
            self._is_dragging = False
            return True
        return self._is_dragging

    def _map_to_data_position(self, scene_position: QPointF) -> FloatArray | None:
        view_box = self._plot_item.getViewBox()
        return (
            np.array(view_box.mapSceneToView(scene_position).toTuple())
            if view_box.sceneBoundingRect().contains(scene_position)
            else None
        )

    def _update_readout(self, scene_position: QPointF) -> None:
        data_position = self._map_to_data_position(scene_position)
        self.readout_label.setText(
            _HINT if data_position is None else "     ".join(self.chart.format_readout(data_position))
        )

    def _emit_clicked_target(self, event: Any) -> None:
        data_position = (
            self._map_to_data_position(event.scenePos()) if event.button() == Qt.MouseButton.LeftButton else None
        )
        if data_position is not None and (target := self.chart.find_target(data_position)) is not None:
            (self.target_clicked if self.chart.drag_handle is None else self.handle_dragged).emit(target)

    def _copy_chart_data(self) -> None:
        QGuiApplication.clipboard().setText(format_table(self.chart.data.titles, self.chart.data.format_rows()))
        self.readout_label.setText("Copied.")

    def _show_legend(self, scene: Scene) -> None:
        self._legend.clear()
        self._legend.setLabelTextColor(theme.get_current_theme().foreground)
        for legend_entry in scene.legend:
            if legend_entry.role in STROKE_STYLES:
                legend_sample = pg.PlotDataItem(
                    pen=create_pen(legend_entry.role, theme.get_current_theme(), legend_entry.style)
                )
                self._legend.addItem(legend_sample, html.escape(legend_entry.label))
                # Disable the legend sample, because a click would mark it as hidden without hiding the series.
                self._legend.items[-1][0].setEnabled(False)

    def _show_color_bar(self, heatmap: Heatmap | None) -> None:
        self.color_bar.setVisible(heatmap is not None)
        if heatmap is not None:
            low, high = sorted(heatmap.value_range)
            colors = compute_heatmap_colors(
                heatmap.compute_intensity(np.linspace(low, high, 64)), theme.get_current_theme()
            )
            self.color_bar.setColorMap(pg.ColorMap(None, colors))
            self.color_bar.setLevels((low, high))
            _configure_axis(self.color_bar.axis, Axis(heatmap.value_label))


def _configure_axis(axis_item: pg.AxisItem, axis: Axis) -> None:
    axis_item.enableAutoSIPrefix(False)
    axis_item.setPen(theme.get_current_theme().muted)
    axis_item.setTextPen(theme.get_current_theme().foreground)
    axis_item.setTickFont(theme.get_font(12))
    axis_item.setLabel(html.escape(axis.title))  # pyqtgraph parses axis labels as HTML.
    axis_item.setTicks(None if axis.ticks is None else [list(axis.ticks)])
