"""Builds drawings of marks for the export back ends."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from marginlab.app.rendering.export.output_settings import OutputSettings
from marginlab.app.rendering.marks import paint_marks
from marginlab.app.rendering.viewport import Viewport
from marginlab.core.charts.marks import Box

OUTPUT = OutputSettings(600, 600)
VIEWPORT = Viewport(Box(-1, 1, -1, 1), QRectF(0, 0, 600, 600))


def create_marks_drawing(marks, output=OUTPUT):
    def paint_drawing(painter):
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        paint_marks(painter, marks, VIEWPORT, output.render_context)

    return paint_drawing
