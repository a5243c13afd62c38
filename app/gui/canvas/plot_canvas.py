"""The interactive plot, which translates mouse and keyboard events into gestures."""

import contextlib
from typing import NamedTuple

from PySide6.QtCore import QEvent, QPointF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QHideEvent,
    QMouseEvent,
    QPainter,
)
from PySide6.QtWidgets import QWidget

from marginlab.app.gui.canvas.annotations import NOTE_PLACEMENT_HINT, NoteController
from marginlab.app.gui.canvas.gestures import create_gesture, dispatch_click_or_drag, move_legend
from marginlab.app.gui.canvas.linked_view_gestures import create_linked_view_gesture
from marginlab.app.gui.canvas.overlay_painter import OverlayPainter, PointerState
from marginlab.app.gui.canvas.plot_widget import PlotWidget
from marginlab.app.gui.canvas.pointer import Gesture, PointerEvent
from marginlab.app.gui.canvas.scroll_input import ZOOM_PER_NOTCH, PanZoom, ScrollInterpreter
from marginlab.app.gui.canvas.toolbox import Toolbox
from marginlab.app.gui.plot_announcer import PlotAnnouncer
from marginlab.app.gui.stale_result_overlay import StaleResultOverlay
from marginlab.app.rendering.context import RenderContext
from marginlab.app.rendering.overlays import paint_banner
from marginlab.app.rendering.viewport import Viewport
from marginlab.core.charts.marks import Box
from marginlab.core.geometry.plane import zoom_window

_TEST_POINTS_HINT = "New points are test points. T switches back to training points."


class _Drag(NamedTuple):
    gesture: Gesture
    press: PointerEvent
    button: Qt.MouseButton


class PlotCanvas(PlotWidget):
    notice_changed = Signal()

    def __init__(self, toolbox: Toolbox, parent: QWidget | None = None) -> None:
        super().__init__(toolbox, parent)
        self.hint = ""  # Shown until the first edit.
        self.is_readout_enabled = True
        self._notice, self._notice_problem = "", self._session.store.document.problem
        self._pointer_pixel: QPointF | None = None
        self._is_keyboard_cursor = False
        self._drag: _Drag | None = None
        self._is_sending_to_gesture, self._gesture_data = False, self._session.store.document.data
        self._is_scrolling = False  # Scrolling counts as one gesture until the pointer moves.
        self.note_controller = NoteController(
            toolbox, self, lambda: self.get_figure_layout().groups[0].subplots[-1].notes, lambda: self.scale
        )
        self._scroll_interpreter = ScrollInterpreter()
        self._notice_timer = QTimer(self, singleShot=True)
        self._notice_timer.timeout.connect(lambda: self.show_notice(""))

        self.setAccessibleName("Plot")
        PlotAnnouncer(self._session, self)
        StaleResultOverlay(self._session, self)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        for signal in (
            self._session.scheduler.view_model_changed,
            self._session.store.selection_changed,
            self._session.store.hovered_rows_changed,
            toolbox.changed,
        ):
            signal.connect(self.schedule_repaint)
        self._session.store.state_changed.connect(self._cancel_stale_gesture)
        self._session.store.document_loaded.connect(self.hide_cursor)
        self._session.store.notice_posted.connect(self.show_notice)

    def show_notice(self, text: str) -> None:
        self._notice, self._notice_problem = text, self._session.store.document.problem
        if text:
            self._notice_timer.start(3000 + 50 * len(text))
        self.update()
        self.notice_changed.emit()

    @property
    def notice(self) -> str:
        return self._notice if self._notice_problem == self._session.store.document.problem else ""

    def hideEvent(self, event: QHideEvent) -> None:
        self.end_gesture()
        self._toolbox.set_adding_note(False)

    # Gestures

    def _is_in_gesture(self) -> bool:
        return bool(self._drag) or self._is_sending_to_gesture or self._is_scrolling or super()._is_in_gesture()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.note_controller.editor.commit_edit():
            return
        self._is_keyboard_cursor, modifiers = False, event.modifiers()
        is_secondary = event.button() == Qt.MouseButton.RightButton or bool(
            modifiers & Qt.KeyboardModifier.ShiftModifier
        )
        force_pan = event.button() == Qt.MouseButton.MiddleButton or bool(
            modifiers & Qt.KeyboardModifier.ControlModifier
        )
        # On macOS, Control is Qt's Meta and turns a left click into a right click. A Control-drag must still pan.
        pans_on_drag = event.button() == Qt.MouseButton.RightButton and modifiers & Qt.KeyboardModifier.MetaModifier
        self._start_gesture(event.position() / self.scale, event.button(), is_secondary, force_pan, bool(pans_on_drag))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.find_legend_at(event.position() / self.scale):
            self._toolbox.set_legend_position("auto")
        else:
            self.mousePressEvent(event)  # Qt sends this event instead of the second press.

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer_pixel, self._is_keyboard_cursor, self._is_scrolling = event.position() / self.scale, False, False
        if self._drag:
            gesture, press_event, _ = self._drag
            self._send_to_gesture(
                gesture, PointerEvent(self._pointer_pixel, press_event.viewport, press_event.is_secondary)
            )
        else:
            self.setCursor(self._get_cursor_shape(self._pointer_pixel))
        self.schedule_repaint()

    def _get_cursor_shape(self, pixel: QPointF) -> Qt.CursorShape:
        if self.find_legend_at(pixel):
            return Qt.CursorShape.SizeAllCursor
        if not (viewport := self.find_viewport_at(pixel)):
            return Qt.CursorShape.ArrowCursor
        toolbox, pointer = self._toolbox, PointerEvent(pixel, viewport)
        if toolbox.is_adding_note:
            return Qt.CursorShape.IBeamCursor
        if self.note_controller.hit_test(pointer):
            return Qt.CursorShape.SizeAllCursor
        if toolbox.find_parameter_handle(pointer):
            return Qt.CursorShape.SizeVerCursor
        is_over_draggable_point = toolbox.active_tool in ("add", "select") and len(toolbox.find_rows_at(pointer))
        if (
            is_over_draggable_point
            or toolbox.active_tool == "pan"
            or not self._session.scheduler.view_model.is_editable
        ):
            return Qt.CursorShape.OpenHandCursor
        return Qt.CursorShape.ArrowCursor if toolbox.active_tool == "select" else Qt.CursorShape.CrossCursor

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._drag and event.button() == self._drag.button:
            self.end_gesture()

    def leaveEvent(self, event: QEvent) -> None:
        self.hide_cursor()

    def event(self, event: QEvent) -> bool:
        if event.type() not in (QEvent.Type.Wheel, QEvent.Type.NativeGesture):
            return super().event(event)
        if pan_zoom := self._scroll_interpreter.interpret_event(event):
            self._is_scrolling = True
            self._apply_pan_zoom(
                PanZoom(pan_zoom.pixel / self.scale, pan_zoom.pan_offset / self.scale, pan_zoom.zoom_factor)
            )
        event.accept()
        return True

    def zoom_view(self, notch_count: float) -> None:
        self._apply_pan_zoom(PanZoom(self.get_viewports()[0].rect.center(), QPointF(), ZOOM_PER_NOTCH**notch_count))

    def _apply_pan_zoom(self, pan_zoom: PanZoom) -> None:
        viewport, view_model = self.find_viewport_at(pan_zoom.pixel), self._session.scheduler.view_model
        if viewport and not self._drag and view_model.mode != "lift":
            if (zoom := self._session.store.document.view.zoom) and zoom != view_model.document.view.zoom:
                viewport = Viewport(zoom, viewport.rect)  # The view model may lag behind the scroll events.
            anchor = viewport.to_data_coordinates(pan_zoom.pixel)
            bounds = zoom_window(viewport.data_bounds, anchor, pan_zoom.zoom_factor)
            offset = anchor - viewport.to_data_coordinates(pan_zoom.pixel + pan_zoom.pan_offset)
            self._session.store.set_view(zoom=Box.from_center(bounds.center + offset, bounds.size))

    def end_gesture(self) -> None:
        self.note_controller.editor.commit_edit()
        if self._drag:
            gesture, self._drag = self._drag.gesture, None
            self._send_to_gesture(gesture, None)
            gesture.close()
            self.update()

    def _start_gesture(
        self,
        pixel: QPointF,
        button: Qt.MouseButton,
        is_secondary: bool,
        force_pan: bool = False,
        pans_on_drag: bool = False,
    ) -> None:
        self.end_gesture()
        if legend_rect := self.find_legend_at(pixel):
            press_event = PointerEvent(pixel, self.get_viewports()[-1])
            gesture = move_legend(self._toolbox, press_event, legend_rect.center())
        elif viewport := self.find_viewport_at(pixel):
            self._notice, press_event = "", PointerEvent(pixel, viewport, is_secondary)
            gesture = (not force_pan and self.note_controller.create_gesture(press_event)) or create_gesture(
                self._toolbox, press_event, force_pan=force_pan
            )
            if pans_on_drag:
                gesture = dispatch_click_or_drag(
                    press_event, gesture, create_gesture(self._toolbox, press_event, force_pan=True)
                )
        elif linked_pointer := self.find_linked_view_pointer(pixel, is_secondary):
            press_event, gesture = linked_pointer, create_linked_view_gesture(self._session, linked_pointer)
        else:
            return
        self._send_to_gesture(gesture, None)
        self._drag = _Drag(gesture, press_event, button)

    def _send_to_gesture(self, gesture: Gesture, pointer: PointerEvent | None) -> None:
        self._is_sending_to_gesture = True
        try:
            with contextlib.suppress(StopIteration):
                gesture.send(pointer)
        finally:
            self._is_sending_to_gesture, self._gesture_data = False, self._session.store.document.data

    def _cancel_stale_gesture(self) -> None:
        """Cancel the drag if `document.data` is no longer `_gesture_data`, because the drag would restore old data."""
        self.note_controller.close_stale_editor()
        if (
            self._drag
            and not self._is_sending_to_gesture
            and self._session.store.document.data is not self._gesture_data
        ):
            gesture, self._drag = self._drag.gesture, None
            gesture.close()

    # Keyboard cursor

    def move_cursor(self, x_steps: int, y_steps: int) -> None:
        plot_rect = self.get_viewports()[-1].rect.adjusted(1, 1, -1, -1)
        cursor = PointerEvent(self._pointer_pixel or plot_rect.center(), self.get_viewports()[-1])
        new_pixel = self._toolbox.compute_next_cursor_position(
            cursor, *((x_steps, y_steps) if self._pointer_pixel else (0, 0))
        )
        self._pointer_pixel = QPointF(
            min(max(new_pixel.x(), plot_rect.left()), plot_rect.right()),
            min(max(new_pixel.y(), plot_rect.top()), plot_rect.bottom()),
        )
        self._is_keyboard_cursor = True
        self.update()

    def hide_cursor(self) -> None:
        self._pointer_pixel, self._is_keyboard_cursor, self._is_scrolling = None, False, False
        self.update()

    def click_at_cursor(self, *, is_secondary: bool) -> None:
        """Simulate a click at the keyboard cursor. If the cursor is hidden, show it without clicking."""
        was_visible = self._is_keyboard_cursor
        self.move_cursor(0, 0)
        if was_visible and self._pointer_pixel:
            self._start_gesture(self._pointer_pixel, Qt.MouseButton.NoButton, is_secondary)
            self.end_gesture()

    def drag_at_cursor(self, x_steps: int, y_steps: int) -> None:
        """Drag the item under the keyboard cursor by `x_steps` to the right and `y_steps` down."""
        self.move_cursor(0, 0)
        self._start_gesture(self._pointer_pixel or QPointF(), Qt.MouseButton.NoButton, is_secondary=False)
        self.move_cursor(x_steps, y_steps)
        if self._drag and self._pointer_pixel:
            self._send_to_gesture(self._drag.gesture, PointerEvent(self._pointer_pixel, self._drag.press.viewport))
        self.end_gesture()

    # Overlays

    def _paint_overlays(self, painter: QPainter, render_context: RenderContext) -> None:
        press_event, is_in_gesture = self._drag.press if self._drag else None, self._session.store.is_in_gesture
        pointer_state = PointerState(
            self._pointer_pixel, press_event, self._is_keyboard_cursor, self.is_readout_enabled and not is_in_gesture
        )
        painter.save()
        if is_in_gesture:  # The area outside the plots may not be repainted during a gesture.
            painter.setClipRegion(self._compute_plot_region(1.0))
        OverlayPainter(
            self, self._toolbox, self.note_controller, pointer_state, painter, render_context
        ).paint_overlays()
        painter.restore()
        if banner_text := self._get_banner_text():
            group = self.get_figure_layout().groups[0]
            paint_banner(painter, group.grid.available_rect, group.banner_top, banner_text, render_context.theme)

    def _get_banner_text(self) -> str:
        if self.notice:
            return self.notice
        if self._toolbox.is_adding_note:
            return NOTE_PLACEMENT_HINT
        if self._toolbox.is_adding_test_points:
            return _TEST_POINTS_HINT
        return "" if self._session.store.history.undo_stack or self._session.store.is_in_gesture else self.hint
