"""Paints a drawing, which is a function of a `QPainter`, on its background and into an image."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QImage, QPainter

from marginlab.app import platform_info
from marginlab.app.rendering.export.output_settings import OutputSettings

Drawing = Callable[[QPainter], None]


def paint_with_background(painter: QPainter, drawing: Drawing, output_settings: OutputSettings) -> None:
    if not output_settings.is_transparent:
        painter.fillRect(0, 0, output_settings.width, output_settings.height, QColor(output_settings.theme.background))
    painter.save()
    drawing(painter)
    painter.restore()


def render_image(drawing: Drawing, output_settings: OutputSettings) -> QImage:
    # On Windows, Qt draws ClearType text into ARGB32 and RGB32 images, which leaves color fringes.
    image_formats = QImage.Format
    pixel_format = (
        image_formats.Format_RGBA8888_Premultiplied
        if platform_info.IS_WINDOWS
        else image_formats.Format_ARGB32_Premultiplied
    )
    image = QImage(output_settings.width, output_settings.height, pixel_format)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        paint_with_background(painter, drawing, output_settings)
    image.convertTo(image_formats.Format_ARGB32_Premultiplied)
    image.setDotsPerMeterX(
        output_settings.dots_per_meter
    )  # Set after painting, because it scales fonts sized in points.
    image.setDotsPerMeterY(output_settings.dots_per_meter)
    return image
