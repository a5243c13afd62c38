"""The QPainter back ends for pixel devices: exported images and the screen."""

import contextlib
import functools
from collections.abc import Callable, Hashable, Iterator

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter

from marginlab.app.rendering.backends.base import Renderer, build_polygon_path
from marginlab.app.rendering.backends.decimation import find_topmost_per_cell, split_into_segments
from marginlab.app.rendering.backends.qt_arrays import draw_segments, draw_sprites
from marginlab.app.rendering.marker_batches import MarkerBatch
from marginlab.app.rendering.markers import render_sprite_sheet
from marginlab.app.rendering.styles import STROKE_STYLES, create_pen
from marginlab.app.rendering.viewport import Viewport
from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.charts.marks import SHADE_LEVEL_COUNT, Lines, Shading
from marginlab.core.geometry.contour_bands import compute_contour_bands

_MAX_EXACT_MARKERS = 5000  # Larger batches use sprites in exported images, and are decimated on screen.


class _RasterRenderer(Renderer):
    """Provides the image and sprite operations that pixel devices share."""

    def _draw_shading_image(self, shading: Shading, cells: NDArray[np.uint16], viewport: Viewport) -> None:
        """Draw `cells`, which index the palette of `shading`, as an interpolated image."""
        painter, pixels = self.painter, self._get_palette(shading).take(cells[::-1])
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)  # Faster, and the edges are clipped anyway.
        painter.drawImage(viewport.to_rect(shading.box), self._to_image(pixels))
        painter.restore()

    def _draw_sprites(self, batch: MarkerBatch, centers: FloatArray, style_indices: IntArray) -> None:
        """Copy a prerendered marker to the device pixel nearest to each of `centers`."""
        device_transform = self.painter.deviceTransform()
        pixel_ratio = device_transform.m11()
        sprite_sheet = render_sprite_sheet(batch.role, batch.styles, batch.size, self.theme, round(pixel_ratio, 3))
        device_centers = np.rint(centers * pixel_ratio + [device_transform.dx(), device_transform.dy()])
        with _use_device_coordinates(self.painter):
            draw_sprites(self.painter, sprite_sheet, device_centers, style_indices)


class ImageRenderer(_RasterRenderer):
    """Renders exported images, with smooth gradients and region edges at the image's resolution."""

    def draw_shading(self, shading: Shading, viewport: Viewport) -> None:
        """Draw each class's gradient, clipped to the outline of its region."""
        painter = self.painter
        for region, *_ in compute_contour_bands(shading, max_bands=1):
            style_index = region.shade_index // SHADE_LEVEL_COUNT
            is_in_region = shading.cells // SHADE_LEVEL_COUNT == style_index
            cells = np.where(is_in_region, shading.cells, style_index * SHADE_LEVEL_COUNT)
            painter.save()
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
            painter.setClipPath(build_polygon_path(region.rings, viewport), Qt.ClipOperation.IntersectClip)
            self._draw_shading_image(shading, cells, viewport)
            painter.restore()

    def _draw_marker_instances(self, batch: MarkerBatch, centers: FloatArray, style_indices: IntArray) -> None:
        if len(centers) > _MAX_EXACT_MARKERS:
            self._draw_sprites(batch, centers, style_indices)
        else:
            super()._draw_marker_instances(batch, centers, style_indices)


class ScreenRenderer(_RasterRenderer):
    """Renders interactive frames, trading subpixel accuracy for speed."""

    def draw_shading(self, shading: Shading, viewport: Viewport) -> None:
        self._draw_shading_image(shading, shading.cells, viewport)

    def draw_lines(self, lines: Lines, viewport: Viewport) -> None:
        if (endpoints := self._split_lines(lines, viewport)) is None:
            super().draw_lines(lines, viewport)
        else:
            self._draw_split_lines(lines, endpoints)

    def draw_static_layer(self, rect: QRectF, paint: Callable[..., None], *arguments: Hashable) -> None:
        """Draw the output of `paint` in `rect` from an image that is cached by `rect`, `paint` and `arguments`."""
        device_transform = self.painter.deviceTransform()
        image = _render_layer(
            (rect.x(), rect.y(), rect.width(), rect.height()), device_transform.m11(), paint, arguments
        )
        with _use_device_coordinates(self.painter):
            self.painter.drawImage(device_transform.map(rect.topLeft()).toPoint(), image)

    def _split_lines(self, lines: Lines, viewport: Viewport) -> FloatArray | None:
        """Return the pixel endpoints of the segments or dashes of `lines`, or None if the dash length limit is hit."""
        if not (paths := [path for path in lines.paths if len(path) > 1]):
            return np.empty((0, 4))
        vertices, path_ends = viewport.to_pixels(np.concatenate(paths)), np.cumsum([len(path) for path in paths])
        return split_into_segments(vertices, path_ends, STROKE_STYLES[lines.role].dash_pattern)

    def _draw_split_lines(self, lines: Lines, endpoints: FloatArray) -> None:
        """Draw `lines` as independent segments, which Qt strokes several times faster than a path."""
        pen = create_pen(lines.role, self.theme, lines.style)
        pen.setStyle(Qt.PenStyle.SolidLine)
        pen.setCapStyle(Qt.PenCapStyle.FlatCap if STROKE_STYLES[lines.role].dash_pattern else Qt.PenCapStyle.SquareCap)
        self.painter.setPen(pen)
        draw_segments(self.painter, endpoints)

    def _select_markers(self, batch: MarkerBatch, viewport: Viewport) -> tuple[FloatArray, IntArray]:
        """Return the marker centers and style indices, decimated if a style has over `_MAX_EXACT_MARKERS` markers."""
        if len(batch.points) <= _MAX_EXACT_MARKERS:
            return viewport.to_pixels(batch.points), batch.style_indices
        centers, style_indices = super()._select_markers(batch, viewport)
        if (largest_class_size := np.bincount(style_indices, minlength=1).max()) <= _MAX_EXACT_MARKERS:
            return centers, style_indices
        topmost_indices = find_topmost_per_cell(centers, (1 + largest_class_size**0.5 // 70) * self.theme.mark_scale)
        return centers.take(topmost_indices, axis=0), style_indices[topmost_indices]

    def _draw_marker_instances(self, batch: MarkerBatch, centers: FloatArray, style_indices: IntArray) -> None:
        self._draw_sprites(batch, centers, style_indices)

    def _upscale_cell_image(self, image: QImage, rect: QRectF) -> QImage:
        return image


@functools.lru_cache(maxsize=4)
def _render_layer(
    geometry: tuple[float, float, float, float],
    pixel_ratio: float,
    paint: Callable[..., None],
    arguments: tuple[Hashable, ...],
) -> QImage:
    """Return an image of the output of `paint` within `geometry`, which is (x, y, width, height)."""
    rect = QRectF(*geometry)
    image = QImage((rect.size() * pixel_ratio).toSize(), QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.scale(pixel_ratio, pixel_ratio)
        painter.translate(-rect.topLeft())
        paint(painter, *arguments)
    return image


@contextlib.contextmanager
def _use_device_coordinates(painter: QPainter) -> Iterator[None]:
    """Reset the transform of `painter`, so that an image drawn at integer coordinates is copied without resampling."""
    painter.save()
    painter.setWorldTransform(painter.deviceTransform().inverted()[0], combine=True)
    painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform, False)
    yield
    painter.restore()
