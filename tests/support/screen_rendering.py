"""Paints marks on an image with the screen back ends."""

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QImage, QPainter

from marginlab.app.rendering.context import RenderContext
from marginlab.app.rendering.marks import paint_marks
from marginlab.app.rendering.scenes import configure_painter
from marginlab.app.rendering.theme import LIGHT_THEME
from marginlab.app.rendering.viewport import Viewport
from marginlab.core.charts.marks import Box

CLIP_RECT = QRectF(20, 10, 160, 120)
VIEWPORT = Viewport(Box(-1, 1, -1, 1), CLIP_RECT)


def render_marks(marks, pixel_ratio, is_screen=True):
    """Return the BGRA pixels of `marks`, painted within `CLIP_RECT` on a white image."""
    image = QImage(round(200 * pixel_ratio), round(140 * pixel_ratio), QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(pixel_ratio)
    image.fill(QColor("white"))
    with QPainter(image) as painter:
        configure_painter(painter)
        painter.setClipRect(CLIP_RECT)
        paint_marks(painter, marks, VIEWPORT, RenderContext(LIGHT_THEME, is_screen=is_screen))
    return np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1, 4).astype(float)
