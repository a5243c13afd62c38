"""Interprets wheel and trackpad events. A wheel or a pinch zooms, and a two-finger scroll pans."""

from typing import NamedTuple

from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QInputDevice, QNativeGestureEvent, QWheelEvent

from marginlab.app import platform_info

ZOOM_PER_NOTCH = 0.85
_ANGLE_PER_NOTCH = 120  # In Qt's eighths of a degree.
_PIXELS_PER_NOTCH = 60
_TRACKPAD_TIMEOUT_MS = 300  # A scroll event within this interval of a trackpad event is attributed to the trackpad.


class PanZoom(NamedTuple):
    pixel: QPointF  # The pointer position.
    pan_offset: QPointF  # In pixels.
    zoom_factor: float  # The ratio of the new axis range to the old one.


class ScrollInterpreter:
    def __init__(self) -> None:
        self._trackpad_deadline_ms = 0

    def interpret_event(self, event: QEvent) -> PanZoom | None:
        """Return the pan and zoom for `event`, or None if it is not a scroll or pinch or has no movement."""
        if isinstance(event, QNativeGestureEvent):
            is_pinch = event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture and event.value()
            return PanZoom(event.position(), QPointF(), 1 / max(1 + event.value(), 0.1)) if is_pinch else None
        if not isinstance(event, QWheelEvent):
            return None
        notch_counts = QPointF(event.angleDelta()) / _ANGLE_PER_NOTCH
        # Windows reports a pinch as a wheel event with the Ctrl modifier.
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier or not self._is_trackpad_scroll(event):
            return (
                PanZoom(event.position(), QPointF(), ZOOM_PER_NOTCH ** notch_counts.y()) if notch_counts.y() else None
            )
        pan_offset = notch_counts * _PIXELS_PER_NOTCH if event.pixelDelta().isNull() else QPointF(event.pixelDelta())
        return None if pan_offset.isNull() else PanZoom(event.position(), pan_offset, 1.0)

    def _is_trackpad_scroll(self, event: QWheelEvent) -> bool:
        """Return whether `event` comes from a trackpad.

        The test uses the scroll phase on macOS and Wayland, the device type on X11, and `angleDelta` on Windows.
        """
        is_trackpad_possible = platform_info.IS_WINDOWS or event.deviceType() == QInputDevice.DeviceType.TouchPad
        if is_trackpad_possible and (event.angleDelta().x() or event.angleDelta().y() % _ANGLE_PER_NOTCH):
            self._trackpad_deadline_ms = event.timestamp() + _TRACKPAD_TIMEOUT_MS
        is_within_timeout = (
            self._trackpad_deadline_ms - _TRACKPAD_TIMEOUT_MS <= event.timestamp() < self._trackpad_deadline_ms
        )
        return is_within_timeout or event.phase() != Qt.ScrollPhase.NoScrollPhase
