"""Passes whole numpy arrays to QPainter, one call for each array.

Qt's points, lines and pixmap fragments are structs of doubles, so an array row has the same memory layout.
pyqtgraph uses the same technique, but importing it would take a quarter of the startup time.
"""

from typing import Any

import numpy as np
import shiboken6
from PySide6.QtCore import QLineF
from PySide6.QtGui import QPainter, QPixmap, QPolygonF

from marginlab.core.arrays import FloatArray, IntArray

_SHIBOKEN: Any = shiboken6.Shiboken  # Its type stubs omit `VoidPtr` and these overloads.


def to_qpolygon(pixels: FloatArray) -> QPolygonF:
    polygon = QPolygonF()
    if len(pixels):
        polygon.resize(len(pixels))
        np.frombuffer(_SHIBOKEN.VoidPtr(polygon.data(), 16 * len(pixels), True))[:] = pixels.ravel()
    return polygon


def draw_segments(painter: QPainter, endpoints: FloatArray) -> None:
    """Draw one line segment for each pair of points in `endpoints`."""
    if len(endpoints):
        rows = np.ascontiguousarray(endpoints, float).reshape(len(endpoints), 4)
        painter.drawLines(_SHIBOKEN.wrapInstance(rows.ctypes.data, QLineF), len(rows))


def draw_sprites(painter: QPainter, sprite_sheet: QPixmap, centers: FloatArray, sprite_indices: IntArray) -> None:
    """Draw one sprite at each of `centers`. `sprite_sheet` holds square sprites, stacked vertically."""
    if len(centers):
        rows = np.empty((len(centers), 10))
        rows[:] = 0, 0, 0, 0, sprite_sheet.width(), sprite_sheet.width(), 1, 1, 0, 1
        rows[:, :2], rows[:, 3] = centers, sprite_indices * sprite_sheet.width()
        painter.drawPixmapFragments(
            _SHIBOKEN.wrapInstance(rows.ctypes.data, QPainter.PixmapFragment), len(rows), sprite_sheet
        )
