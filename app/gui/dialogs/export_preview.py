"""The export dialog's preview image, with a draggable legend."""

from dataclasses import replace
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPixmap, QTransform
from PySide6.QtWidgets import QLabel

from marginlab.app.rendering.export.drawings import Drawing, render_image
from marginlab.app.rendering.export.figure_drawings import FigureDrawing
from marginlab.app.rendering.export.output_settings import MIN_IMAGE_SIDE, OutputSettings
from marginlab.app.rendering.layout.legend import to_relative_position
from marginlab.app.rendering.text.math_text import find_formula_errors

_WIDTH, _HEIGHT, _BORDER = 520, 390, 10


class ExportPreview(NamedTuple):
    image: QImage
    drawing: Drawing
    warnings: list[str]

    @classmethod
    def from_drawing(cls, drawing: Drawing, output_settings: OutputSettings, pixel_ratio: float) -> "ExportPreview":
        """Render `drawing` scaled down, so that the preview has the same layout as the exported file."""
        scale = min(_WIDTH / output_settings.width, _HEIGHT / output_settings.height) * pixel_ratio
        width, height = (max(round(side * scale), 1) for side in (output_settings.width, output_settings.height))

        def paint_scaled(painter: QPainter) -> None:
            painter.scale(scale, scale)
            drawing(painter)

        preview_settings = replace(
            output_settings, width=max(width, MIN_IMAGE_SIDE), height=max(height, MIN_IMAGE_SIDE)
        )
        image = render_image(paint_scaled, preview_settings).copy(0, 0, width, height)
        image.setDevicePixelRatio(pixel_ratio)
        warnings = (
            drawing.warnings
            if isinstance(drawing, FigureDrawing)
            else find_formula_errors(*output_settings.figure.user_texts)
        )
        return cls(image, drawing, warnings)


class ExportPreviewWidget(QLabel):
    legend_moved = Signal(object)

    def __init__(self) -> None:
        super().__init__(alignment=Qt.AlignmentFlag.AlignCenter)
        self.setAccessibleName("Preview")
        self.setObjectName("segments")
        self.setFixedSize(_WIDTH + 2 * _BORDER, _HEIGHT + 2 * _BORDER)
        self.setMouseTracking(True)
        self.legend_rect = self.plot_rect = QRectF()
        self._drag_offset: QPointF | None = None  # The legend center minus the pointer position, in pixels.

    def show_preview(self, preview: ExportPreview) -> None:
        self.setPixmap(QPixmap.fromImage(preview.image))
        self.legend_rect = self.plot_rect = QRectF()
        if isinstance(preview.drawing, FigureDrawing) and (plot_group := preview.drawing.layout.groups[0]).legend:
            size = preview.image.deviceIndependentSize()
            scale, image_offset = (
                size.width() / preview.drawing.layout.available_rect.width(),
                (self.size().toSizeF() - size) / 2,
            )
            transform = QTransform(scale, 0, 0, scale, image_offset.width(), image_offset.height())
            self.legend_rect, self.plot_rect = (
                transform.mapRect(plot_group.legend.rect),
                transform.mapRect(plot_group.grid.plot_rects[-1]),
            )

    def mousePressEvent(self, event: QMouseEvent, /) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self.legend_rect.contains(event.position()):
            self._drag_offset = self.legend_rect.center() - event.position()

    def mouseMoveEvent(self, event: QMouseEvent, /) -> None:
        is_on_legend = self._drag_offset is not None or self.legend_rect.contains(event.position())
        self.setCursor(Qt.CursorShape.SizeAllCursor if is_on_legend else Qt.CursorShape.ArrowCursor)
        if self._drag_offset is not None and not self.plot_rect.isEmpty():
            is_inside = self.plot_rect.contains(event.position())
            self.legend_moved.emit(
                to_relative_position(event.position() + self._drag_offset, self.plot_rect) if is_inside else "outside"
            )

    def mouseReleaseEvent(self, event: QMouseEvent, /) -> None:
        self._drag_offset = None

    def mouseDoubleClickEvent(self, event: QMouseEvent, /) -> None:
        if self.legend_rect.contains(event.position()):
            self.legend_moved.emit("auto")
