"""The renderer interface, with default implementations that are correct on any paint device."""

import itertools
import math
from collections.abc import Callable, Hashable

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPen, QPolygonF

from marginlab.app.rendering.backends.qt_arrays import draw_segments, to_qpolygon
from marginlab.app.rendering.colormaps import compute_shading_palette
from marginlab.app.rendering.context import RenderContext
from marginlab.app.rendering.marker_batches import MarkerBatch
from marginlab.app.rendering.markers import MarkerLayer, build_marker_layers, draw_markers
from marginlab.app.rendering.styles import create_pen
from marginlab.app.rendering.viewport import Viewport
from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.charts.marks import Lines, Segments, Shading
from marginlab.core.geometry.contour_bands import compute_contour_bands

_MAX_VECTOR_CELLS = 625


class Renderer:
    """Draws graphics primitives with a QPainter.

    The defaults produce vector graphics, and are used unchanged for PDF. A subclass has no required methods: it
    overrides a primitive only for speed or for its file format. Call `flush` after the last primitive.
    """

    def __init__(self, painter: QPainter, context: RenderContext) -> None:
        self._painter, self.context, self.theme = painter, context, context.theme

    @property
    def painter(self) -> QPainter:
        """The `QPainter`. Reading this property first flushes the queued primitives."""
        self.flush()
        return self._painter

    def flush(self) -> None:
        """Finish drawing any primitives that the back end has queued."""

    def draw_shading(self, shading: Shading, viewport: Viewport) -> None:
        """Draw the decision regions of `shading` in `viewport` as filled contour bands."""
        painter, palette = self.painter, self._get_palette(shading)
        bands_per_region = (
            compute_contour_bands(shading, max_bands=1) if self.theme.is_grayscale else compute_contour_bands(shading)
        )
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        for bands in bands_per_region:
            band_colors = palette.take([[band.shade_index for band in bands]])
            band_color_image = self._to_image(band_colors)
            for index, band in enumerate(bands):
                # Opaque bands overlap to avoid seams. Translucent bands would blend, so the next band is subtracted.
                hole_rings = bands[index + 1].rings if self.context.is_transparent and band is not bands[-1] else []
                painter.fillPath(
                    build_polygon_path(band.rings + hole_rings, viewport), band_color_image.pixelColor(index, 0)
                )
        painter.restore()

    def draw_cells(self, colors: NDArray[np.uint8], rect: QRectF) -> None:
        """Fill `rect` with a grid of sharp-edged cells. `colors` is contiguous RGBA, with the top row first."""
        painter, (row_count, column_count) = self.painter, colors.shape[:2]
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform, False)
        if row_count * column_count > _MAX_VECTOR_CELLS:
            image = QImage(colors.data, column_count, row_count, QImage.Format.Format_RGBA8888).copy()
            painter.drawImage(rect, self._upscale_cell_image(image, rect))
        else:  # PDF and SVG viewers would blur a small image, so each cell is a rectangle.
            cell_width, cell_height = rect.width() / column_count, rect.height() / row_count
            for row, column in np.ndindex(row_count, column_count):
                cell_rect = QRectF(
                    rect.left() + column * cell_width, rect.top() + row * cell_height, cell_width, cell_height
                )
                painter.fillRect(cell_rect, QColor(*colors[row, column].tolist()))
        painter.restore()

    def draw_lines(self, lines: Lines, viewport: Viewport) -> None:
        painter = self.painter
        painter.setPen(create_pen(lines.role, self.theme, lines.style))
        if paths := [path for path in lines.paths if len(path) > 1]:
            vertices = viewport.to_pixels(np.concatenate(paths))
            for start, end in itertools.pairwise([0, *itertools.accumulate(map(len, paths))]):
                painter.drawPolyline(to_qpolygon(vertices[start:end]))

    def draw_segments(self, segments: Segments, viewport: Viewport) -> None:
        self.painter.setPen(create_pen(segments.role, self.theme, segments.style))
        draw_segments(self.painter, viewport.to_pixels(segments.endpoints))

    def draw_polygon(self, vertices: FloatArray, color: QColor) -> None:
        """Fill the polygon whose `vertices` are in pixels."""
        painter = self.painter
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(color)
        painter.drawPolygon(to_qpolygon(vertices))

    def draw_arrow(self, line: QLineF, pen: QPen, head_length: float) -> None:
        """Draw an arrow along `line`, in pixels, with its head at the second endpoint."""
        painter, head_length = self.painter, min(head_length, line.length())
        head_vertices = [
            line.p2() + QLineF.fromPolar(head_length, line.angle() + 180 + angle).p2() for angle in (-22, 22)
        ]
        painter.setPen(pen)
        painter.drawLine(line.p1(), (head_vertices[0] + head_vertices[1]) / 2)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(pen.color())
        painter.drawPolygon(QPolygonF([line.p2(), *head_vertices]))

    def draw_markers(self, batch: MarkerBatch, viewport: Viewport) -> None:
        centers, style_indices = self._select_markers(batch, viewport)
        if len(centers):
            self._draw_marker_instances(batch, centers, style_indices)

    def draw_static_layer(self, rect: QRectF, paint: Callable[..., None], *arguments: Hashable) -> None:
        """Call `paint(painter, *arguments)`, which must stay within `rect`. A back end may cache the result."""
        paint(self.painter, *arguments)

    def _select_markers(self, batch: MarkerBatch, viewport: Viewport) -> tuple[FloatArray, IntArray]:
        """Return the pixel coordinates and the style indices of the markers that can overlap `viewport`."""
        is_inside = viewport.culling_bounds.contains_points(batch.points)
        visible_selector = slice(None) if is_inside.all() else is_inside
        return viewport.to_pixels(batch.points[visible_selector]), batch.style_indices[visible_selector]

    def _draw_marker_instances(self, batch: MarkerBatch, centers: FloatArray, style_indices: IntArray) -> None:
        """Draw a marker at each of `centers`, in pixels. `style_indices` index `batch.styles`."""
        layers_per_style = self._build_layers_per_style(batch)
        draw_markers(self.painter, centers.tolist(), (layers_per_style[index] for index in style_indices.tolist()))

    def _build_layers_per_style(self, batch: MarkerBatch) -> list[list[MarkerLayer]]:
        return [build_marker_layers(batch.role, style, batch.size, self.theme) for style in batch.styles]

    def _upscale_cell_image(self, image: QImage, rect: QRectF) -> QImage:
        """Upscale `image` to the device resolution of `rect`, because PDF and SVG viewers blur upscaled images."""
        return image.scaled(image.size() * math.ceil(self.painter.transform().mapRect(rect).width() / image.width()))

    def _get_palette(self, shading: Shading) -> NDArray[np.uint32]:
        return compute_shading_palette(shading.styles, self.theme, self.context.is_transparent)

    def _to_image(self, pixels: NDArray[np.uint32]) -> QImage:
        """Wrap `pixels` in a QImage without copying. The caller must keep a reference to `pixels`."""
        image_formats = QImage.Format
        pixel_format = (
            image_formats.Format_ARGB32_Premultiplied if self.context.is_transparent else image_formats.Format_RGB32
        )
        return QImage(pixels.data, pixels.shape[1], pixels.shape[0], pixel_format)


def build_polygon_path(rings: list[FloatArray], viewport: Viewport) -> QPainterPath:
    """Return the even-odd path, in pixels, that is bounded by `rings`, in data coordinates."""
    path = QPainterPath()
    for ring in rings:
        path.addPolygon(to_qpolygon(viewport.to_pixels(ring)))
    return path
