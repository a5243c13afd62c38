"""Paints the interactive overlays: the selection, the brush outline, the hover readout and linked highlights."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import (
    QColor,
    QPainter,
    QPen,
)

from marginlab.app.gui.canvas.annotations import NoteController
from marginlab.app.gui.canvas.linked_view_gestures import find_linked_view_row
from marginlab.app.gui.canvas.plot_widget import PlotWidget
from marginlab.app.gui.canvas.pointer import BRUSH_RADII, PointerEvent
from marginlab.app.gui.canvas.toolbox import Toolbox
from marginlab.app.plotting.hover import build_hover_info, build_linked_highlights, format_linked_view_readout
from marginlab.app.rendering.context import RenderContext
from marginlab.app.rendering.marks import paint_marks
from marginlab.app.rendering.overlays import paint_crosshair, paint_rubber_band, paint_tooltip
from marginlab.core.charts.marks import Arrow, Markers

_HANDLE_ARROW_LENGTH_PX = 22


class PointerState(NamedTuple):
    pixel: QPointF | None  # None when the pointer is outside the canvas.
    press: PointerEvent | None  # The press that started the current drag.
    is_keyboard: bool
    is_readout_enabled: bool


@dataclass(frozen=True)
class OverlayPainter:
    """Paints the overlays of a single frame."""

    plot_widget: PlotWidget
    toolbox: Toolbox
    note_controller: NoteController
    pointer_state: PointerState
    painter: QPainter
    render_context: RenderContext

    def paint_overlays(self) -> None:
        view_model = self.toolbox.session.scheduler.view_model
        pixel, press_event = self.pointer_state.pixel, self.pointer_state.press
        viewport = self.plot_widget.find_viewport_at(pixel) if pixel else None
        pointer = PointerEvent(pixel, viewport) if pixel and viewport else None
        if view_model.mode != "lift":
            self._paint_selection()
        self._paint_parameter_handles()
        self._paint_linked_highlights(pointer)
        if press_event and self.toolbox.rubber_band:
            paint_rubber_band(self.painter, self.toolbox.rubber_band, press_event.viewport, self.render_context.theme)
        if pointer and view_model.mode != "lift":
            self._paint_pointer(pointer)

    def _paint_parameter_handles(self) -> None:
        """Paint each entry of `view_model.parameter_handles` as a marker between two vertical arrows."""
        viewport = self.plot_widget.get_viewports()[-1]
        for handle in self.toolbox.session.scheduler.view_model.parameter_handles:
            position, arrow_vector = np.array(handle.position), viewport.units_per_pixel * [0, _HANDLE_ARROW_LENGTH_PX]
            arrows = Arrow(position, position + arrow_vector), Arrow(position, position - arrow_vector)
            paint_marks(self.painter, [*arrows, Markers(position[None], "handle")], viewport, self.render_context)

    def _paint_selection(self) -> None:
        scheduler = self.toolbox.session.scheduler
        projected_points, rows = scheduler.view_model.projected_points, scheduler.highlighted_rows
        if len(hovered_rows := self.toolbox.session.store.hovered_rows):
            rows = hovered_rows
        if len(rows):
            rings = projected_points.build_rings(rows[np.isin(rows, projected_points.rows)], "selected")
            for viewport in self.plot_widget.get_viewports():
                paint_marks(self.painter, rings, viewport, self.render_context)

    def _paint_linked_highlights(self, pointer: PointerEvent | None) -> None:
        """Highlight the hovered row and `store.selected_rows` in the main plot and in the linked view."""
        painter, view_model = self.painter, self.toolbox.session.scheduler.view_model
        viewport = self.plot_widget.get_linked_viewport()
        if not (
            viewport
            and view_model.linked_view
            and view_model.document.data is view_model.projected_points.document.data
        ):
            return
        row, pixel = None, self.pointer_state.pixel
        linked_pointer = None if self.pointer_state.press else self.plot_widget.find_linked_view_pointer(pixel)
        if pointer and not self.pointer_state.press:
            row = self.toolbox.find_row_at(pointer)
        elif linked_pointer:
            row = find_linked_view_row(view_model.linked_view, linked_pointer)
        plot_marks, linked_marks = build_linked_highlights(view_model, row, self.toolbox.session.store.selected_rows)
        for marks, target_viewport in ((linked_marks, viewport), (plot_marks, self.plot_widget.get_viewports()[-1])):
            painter.save()
            painter.setClipRect(target_viewport.rect)
            paint_marks(painter, marks, target_viewport, self.render_context)
            painter.restore()
        if (
            linked_pointer
            and self.pointer_state.is_readout_enabled
            and (lines := format_linked_view_readout(view_model, linked_pointer.data_position, row))
        ):
            paint_tooltip(
                painter,
                lines,
                linked_pointer.pixel,
                view_model.all_scenes[-1],
                viewport,
                self.render_context.theme,
                is_emphasized=True,
            )

    def _paint_pointer(self, pointer: PointerEvent) -> None:
        if self.pointer_state.is_keyboard:
            paint_crosshair(self.painter, pointer.pixel, self.render_context.theme)
        if radius := BRUSH_RADII.get(self.toolbox.active_tool):
            self.painter.setPen(QPen(QColor(self.render_context.theme.muted), 1))
            self.painter.setBrush(Qt.BrushStyle.NoBrush)
            self.painter.drawEllipse(pointer.pixel, radius, radius)
        elif self.pointer_state.is_readout_enabled and not (
            self.pointer_state.press or self._is_over_legend_or_note(pointer)
        ):
            self._paint_readout(pointer)

    def _is_over_legend_or_note(self, pointer: PointerEvent) -> bool:
        return bool(
            self.plot_widget.find_legend_at(pointer.pixel)
            or self.note_controller.editor.isVisible()
            or self.note_controller.hit_test(pointer)
        )

    def _paint_readout(self, pointer: PointerEvent) -> None:
        view_model = self.toolbox.session.scheduler.view_model
        if view_model.document.data is not view_model.projected_points.document.data:
            return
        row, subplot_index = self.toolbox.find_row_at(pointer), self.plot_widget.get_viewports().index(pointer.viewport)
        if self.toolbox.find_parameter_handle(pointer):
            return
        if hover_info := build_hover_info(view_model, pointer.data_position, row, subplot_index):
            paint_marks(self.painter, hover_info.marks, pointer.viewport, self.render_context)
            paint_tooltip(
                self.painter,
                hover_info.lines,
                pointer.pixel,
                view_model.scenes[subplot_index],
                pointer.viewport,
                self.render_context.theme,
                is_emphasized=row is not None,
                note_rects=[note.rect for note in self.plot_widget.get_figure_layout().subplots[subplot_index].notes],
            )
