"""The screen back end that writes shading, markers and lines into the painter's pixel buffer with compiled loops."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Self

import numpy as np
from PySide6.QtCore import QPoint, QRect, QRectF
from PySide6.QtGui import QImage, QPainter, QPen, QRegion

from marginlab.app.rendering.backends.raster import ScreenRenderer
from marginlab.app.rendering.context import RenderContext
from marginlab.app.rendering.marker_batches import MarkerBatch
from marginlab.app.rendering.markers import render_sprite_sheet
from marginlab.app.rendering.rasterizer import (
    ClipRect,
    PixelArray,
    Sprite,
    draw_line_segments,
    draw_scaled_image,
    draw_sprites,
)
from marginlab.app.rendering.styles import STROKE_STYLES, create_pen
from marginlab.app.rendering.theme import Theme
from marginlab.app.rendering.thread_cache import cache_per_thread
from marginlab.app.rendering.viewport import Viewport
from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.charts.marks import Lines, Segments, Shading
from marginlab.core.jit.runner import is_warm_up_done

_MAX_UNSORTED_MARKERS, _MIN_PARALLEL_PIXELS = 400, 500_000
_EXECUTOR = ThreadPoolExecutor(1)
_SUPPORTED_FORMATS = QImage.Format.Format_RGB32, QImage.Format.Format_ARGB32_Premultiplied


class DirectRenderer(ScreenRenderer):
    """Queues calls to the rasterizer, using the transform and the clip that the painter had at construction."""

    def __init__(self, painter: QPainter, context: RenderContext, image: QImage, exposed_region: QRegion) -> None:
        super().__init__(painter, context)
        self._pixels, self._to_device = _get_pixel_array(image), painter.deviceTransform()
        self._pixel_ratio, self._offset = self._to_device.m11(), complex(self._to_device.dx(), self._to_device.dy())
        clip_rect = _round_rect(self._to_device.mapRect(painter.clipBoundingRect()))
        self._clip_rects = _to_clip_rects(exposed_region & image.rect() & clip_rect)
        self._queue: list[tuple[Callable[..., None], tuple[object, ...]]] = []

    @classmethod
    def from_painter(cls, painter: QPainter, context: RenderContext) -> Self | None:
        """Return a renderer if the rasterizer is compiled and `painter` is clipped to a 32-bit image, or else None.

        The clip must be a rectangle of opaque pixels.
        """
        if not (painter.hasClipping() and is_warm_up_done()):
            return None
        engine = painter.paintEngine()
        image, exposed_region = engine.paintDevice(), engine.systemClip()  # A widget paints on its window's image.
        if isinstance(image, QImage) and image.format() in _SUPPORTED_FORMATS:
            return cls(painter, context, image, QRegion(image.rect()) if exposed_region.isEmpty() else exposed_region)
        return None

    def flush(self) -> None:
        """Run the queued calls, on two threads for a clip rectangle of at least `_MIN_PARALLEL_PIXELS` pixels."""
        for left, top, right, bottom in self._clip_rects if self._queue else ():
            if (right - left) * (bottom - top) < _MIN_PARALLEL_PIXELS:
                self._run_queue((left, top, right, bottom))
                continue
            middle_row = (top + bottom) // 2
            lower_half_future = _EXECUTOR.submit(self._run_queue, (left, middle_row, right, bottom))
            try:
                self._run_queue((left, top, right, middle_row))
            finally:
                lower_half_future.result()
        self._queue.clear()

    def draw_shading(self, shading: Shading, viewport: Viewport) -> None:
        image = self._get_palette(shading).take(shading.cells[::-1])
        rect = self._to_device.mapRect(viewport.to_rect(shading.box))
        self._queue.append((draw_scaled_image, (image, rect.x(), rect.y(), rect.width(), rect.height())))

    def draw_segments(self, segments: Segments, viewport: Viewport) -> None:
        if STROKE_STYLES[segments.role].dash_pattern:
            super().draw_segments(segments, viewport)
        else:
            pen = create_pen(segments.role, self.theme, segments.style)
            self._queue_segments(viewport.to_pixels(segments.endpoints), pen)

    def _draw_split_lines(self, lines: Lines, endpoints: FloatArray) -> None:
        self._queue_segments(endpoints, create_pen(lines.role, self.theme, lines.style))

    def _draw_marker_instances(self, batch: MarkerBatch, centers: FloatArray, style_indices: IntArray) -> None:
        sprite = _build_sprite(batch.role, batch.styles, batch.size, self.theme, round(self._pixel_ratio, 3))
        instances = np.column_stack([np.rint(self._to_device_coordinates(centers)), style_indices])
        if len(instances) > _MAX_UNSORTED_MARKERS:  # Sorting by y improves locality and is independent of class.
            pixel_rows = instances[:, 1].astype(np.int64).astype(np.int16)  # NumPy radix sorts 16-bit integers.
            instances = instances.take(pixel_rows.argsort(kind="stable"), axis=0)
        self._queue.append((draw_sprites, (sprite, instances)))

    def _queue_segments(self, endpoints: FloatArray, pen: QPen) -> None:
        segment_rows, color = self._to_device_coordinates(endpoints.reshape(-1, 2)).reshape(-1, 4), pen.color()
        self._queue.append(
            (draw_line_segments, (segment_rows, pen.widthF() * self._pixel_ratio, color.rgb(), color.alphaF()))
        )

    def _run_queue(self, clip_rect: ClipRect) -> None:
        for draw_primitive, arguments in self._queue:
            draw_primitive(self._pixels, clip_rect, *arguments)

    def _to_device_coordinates(self, points: FloatArray) -> FloatArray:
        device_points = np.multiply(points, self._pixel_ratio, order="C")
        device_points.view(complex)[:] += self._offset  # numpy is slow along an axis of length 2.
        return device_points


def _get_pixel_array(image: QImage) -> PixelArray:
    return np.frombuffer(image.bits(), np.uint32).reshape(image.height(), -1)


def _round_rect(rect: QRectF) -> QRect:
    return QRect(rect.topLeft().toPoint(), rect.bottomRight().toPoint() - QPoint(1, 1))


def _to_clip_rects(region: QRegion) -> list[ClipRect]:
    return [(rect.x(), rect.y(), rect.right() + 1, rect.bottom() + 1) for rect in region]  # type: ignore[attr-defined]


@cache_per_thread
def _build_sprite(role: str, styles: tuple[int | None, ...], size: float, theme: Theme, pixel_ratio: float) -> Sprite:
    sprite_sheet = render_sprite_sheet(role, styles, size, theme, pixel_ratio)
    image = sprite_sheet.toImage().convertToFormat(QImage.Format.Format_ARGB32)
    return Sprite.from_image(_get_pixel_array(image))
