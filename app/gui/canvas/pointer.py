"""Pointer events from the mouse or the keyboard cursor, and their hit radii."""

from collections.abc import Generator
from dataclasses import dataclass

from PySide6.QtCore import QPointF

from marginlab.app.rendering.viewport import Viewport
from marginlab.core.arrays import FloatArray

HIT_RADIUS, BRUSH_RADII = 9, {"spray": 26, "erase": 13}  # Pixels.
_DRAG_THRESHOLD_PX = 4  # A press with a Manhattan displacement below this threshold is a click.


@dataclass(frozen=True)
class PointerEvent:
    pixel: QPointF
    viewport: Viewport  # The viewport at the time of the press.
    is_secondary: bool = False  # True for the right mouse button, or if Shift is held.

    @property
    def data_position(self) -> FloatArray:
        return self.viewport.to_data_coordinates(self.pixel)

    def to_data_radius(self, radius_px: float) -> FloatArray:
        return self.viewport.units_per_pixel * radius_px

    def has_moved_from(self, other: "PointerEvent", threshold_px: float = _DRAG_THRESHOLD_PX) -> bool:
        return (self.pixel - other.pixel).manhattanLength() >= threshold_px


Gesture = Generator[None, PointerEvent | None, None]
