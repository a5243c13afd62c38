"""Marker geometry and sprites: a shape for each class, and the rings and crosses that annotate points."""

import math
import time
from collections.abc import Iterable, Sequence

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QBrush, QColor, QIcon, QPainter, QPainterPath, QPen, QPixmap, QPolygonF, QTransform

from marginlab.app.rendering.styles import get_selection_color, with_opacity
from marginlab.app.rendering.theme import Theme, get_font
from marginlab.app.rendering.thread_cache import cache_per_thread
from marginlab.core.datasets.dataset import REST_STYLE

MarkerLayer = tuple[QPainterPath, QPen, QBrush]
_RADIUS = 5.8
_MARKERS_PER_YIELD, _YIELD_DURATION_S = 2000, 0.003  # Long exports release the GIL to the GUI thread.
_SQUARE_STYLE, _STAR_STYLE = 2, 6
_GRAY_FILLS = "#262626", "#c4c4c4", "#787878"  # White is reserved for test points.
_NO_PEN, _NO_BRUSH = QPen(Qt.PenStyle.NoPen), QBrush()


def _create_circle(radius: float) -> QPainterPath:
    path = QPainterPath()
    path.addEllipse(QPointF(), radius, radius)
    return path


def _create_polygon(vertices: list[tuple[float, float]], rotation_degrees: float = 0.0) -> QPainterPath:
    path = QPainterPath()
    path.addPolygon(QPolygonF([QPointF(x, y) for x, y in vertices]))
    path.closeSubpath()
    return QTransform().rotate(rotation_degrees).map(path)


def _create_class_shape(style_index: int | None) -> QPainterPath:
    """Return the outline for `style_index`. The shape order rotates every 8 styles, to vary shape–color pairs."""
    triangle_vertices = [(0, -1.25), (1.15, 0.8), (-1.15, 0.8)]
    square_vertices = [(-0.88, -0.88), (0.88, -0.88), (0.88, 0.88), (-0.88, 0.88)]
    arm_vertices = [(-0.42, -1.15), (0.42, -1.15), (0.42, -0.42)]
    plus_vertices = [
        vertex
        for x, y in ((1, 0), (0, 1), (-1, 0), (0, -1))
        for vertex in ((a * x - b * y, a * y + b * x) for a, b in arm_vertices)
    ]
    star_vertices = [
        (radius * math.sin(k * math.pi / 5), -radius * math.cos(k * math.pi / 5))
        for k, radius in enumerate([1.45, 0.68] * 5)
    ]
    shapes = [
        None,
        (triangle_vertices, 0),
        (square_vertices, 0),
        (square_vertices, 45),
        (triangle_vertices, 180),
        (plus_vertices, 0),
        (star_vertices, 0),
        (triangle_vertices, 90),
    ]
    shape = None if style_index in (None, REST_STYLE) else shapes[((style_index or 0) + (style_index or 0) // 8) % 8]
    return QTransform.fromScale(_RADIUS, _RADIUS).map(_create_polygon(*shape) if shape else _create_circle(1.0))


def _create_question_mark() -> QPainterPath:
    path = QPainterPath()
    path.addText(QPointF(), get_font(14, bold=True), "?")
    return path.translated(-path.boundingRect().center())


@cache_per_thread
def build_marker_layers(role: str, style_index: int | None, size: float, theme: Theme) -> list[MarkerLayer]:
    """Return the layers of one marker centered on the origin, in paint order."""
    color, foreground, background = (
        theme.get_class_color(style_index),
        QColor(theme.foreground),
        QColor(theme.background),
    )
    cross_path, arm_length = QPainterPath(), 7.4 if theme.is_grayscale else 6.0  # Longer than a black marker's radius.
    for slope in (1, -1):
        cross_path.moveTo(-arm_length, -arm_length * slope)
        cross_path.lineTo(arm_length, arm_length * slope)
    match role:
        case "point" if theme.is_grayscale and style_index is not None:
            fill_color = QColor(_GRAY_FILLS[style_index % len(_GRAY_FILLS)])
            layers = [
                (
                    _create_class_shape(style_index),
                    QPen(foreground if fill_color.lightness() > 100 else background, 1.0),
                    QBrush(fill_color),
                )
            ]
        case "point":
            layers = [(_create_class_shape(style_index), QPen(background, 1.0), QBrush(color))]
            if (
                style_index is not None and 8 <= style_index < REST_STYLE
            ):  # Shapes repeat from style 8, so the outline differs.
                layers[0][1].setColor(foreground if style_index // 8 % 2 else background)
        case "test":
            layers = [
                (
                    QTransform.fromScale(0.85, 0.85).map(_create_class_shape(style_index)),
                    QPen(color, 1.7),
                    QBrush(background),
                )
            ]
        case "faint":
            layers = [(_create_class_shape(style_index), _NO_PEN, QBrush(with_opacity(color, 0.25)))]
        case "ring":
            layers = [(_create_circle(10.5), QPen(with_opacity(foreground, min(1.0, size + 0.1)), 1.4), _NO_BRUSH)]
        case "misclassified":
            layers = [(cross_path, QPen(foreground, 1.4, c=Qt.PenCapStyle.RoundCap), _NO_BRUSH)]
        case "focus":
            layers = [(_create_circle(12.5), QPen(foreground, 1.4), QBrush(get_selection_color(theme)))]
        case "selected":
            layers = [(_create_circle(10.0), QPen(get_selection_color(theme).darker(115), 3.5), _NO_BRUSH)]
        case "halo":
            layers = [(_create_circle(26.0), _NO_PEN, QBrush(with_opacity(color, 0.33)))]
        case "similarity halo":
            layers = [(_create_circle(17.0), _NO_PEN, QBrush(with_opacity(get_selection_color(theme), 0.55)))]
        case "minimum":
            layers = [(_create_class_shape(_STAR_STYLE), QPen(background, 0.8), QBrush(foreground))]
        case "feasible":
            layers = [(_create_class_shape(_SQUARE_STYLE), QPen(color, 1.0), QBrush(background))]
        case "duplicate":
            layers = [(_create_circle(2.3), _NO_PEN, QBrush(Qt.GlobalColor.black))]
        case "query":
            layers = [
                (_create_circle(9.0), QPen(color, 1.8), QBrush(background)),
                (_create_question_mark(), _NO_PEN, QBrush(color)),
            ]
        case "handle":
            layers = [(_create_circle(8.0), QPen(foreground, 2.5), QBrush(background))]
        case _:
            layers = [(_create_circle(3.0), _NO_PEN, QBrush(foreground))]
    size *= theme.mark_scale
    return [(QTransform.fromScale(size, size).map(path), _scale_pen(pen, size), brush) for path, pen, brush in layers]


def _scale_pen(pen: QPen, scale: float) -> QPen:
    scaled_pen = QPen(pen)
    scaled_pen.setWidthF(pen.widthF() * max(scale, 0.6))
    return scaled_pen


def draw_marker(painter: QPainter, center: QPointF, layers: list[MarkerLayer]) -> None:
    draw_markers(painter, [(center.x(), center.y())], [layers])


def draw_markers(
    painter: QPainter, centers: Iterable[Sequence[float]], layers_per_marker: Iterable[list[MarkerLayer]]
) -> None:
    """Draw one marker at each of `centers`.

    Translating the painter instead of the path makes a PDF's content repetitive, which compresses four times faster.
    """
    base_transform = painter.worldTransform()
    for marker_number, ((x, y), layers) in enumerate(zip(centers, layers_per_marker, strict=True), 1):
        if marker_number % _MARKERS_PER_YIELD == 0:
            time.sleep(_YIELD_DURATION_S)
        painter.setWorldTransform(QTransform(base_transform).translate(x, y))
        for path, pen, brush in layers:
            painter.setPen(pen)
            painter.setBrush(brush)
            painter.drawPath(path)
    painter.setWorldTransform(base_transform)


@cache_per_thread
def render_marker_sprite(role: str, style_index: int | None, size: float, theme: Theme, pixel_ratio: float) -> QPixmap:
    """Return a square pixmap of even size with the marker at its center."""
    layers = build_marker_layers(role, style_index, size, theme)
    radius = max(max(-path.boundingRect().top(), path.boundingRect().right()) + pen.widthF() for path, pen, _ in layers)
    half_size = math.ceil(radius * pixel_ratio + 0.5)
    pixmap = QPixmap(2 * half_size, 2 * half_size)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(half_size, half_size)
        painter.scale(pixel_ratio, pixel_ratio)
        draw_marker(painter, QPointF(), layers)
    return pixmap


@cache_per_thread
def render_sprite_sheet(
    role: str, styles: tuple[int | None, ...], size: float, theme: Theme, pixel_ratio: float
) -> QPixmap:
    """Return the sprites of `styles`, each centered in a square cell, stacked vertically."""
    sprites = [render_marker_sprite(role, style_index, size, theme, pixel_ratio) for style_index in styles]
    cell_size = max(pixmap.width() for pixmap in sprites)
    sprite_sheet = QPixmap(cell_size, cell_size * len(sprites))
    sprite_sheet.fill(Qt.GlobalColor.transparent)
    with QPainter(sprite_sheet) as painter:
        for index, pixmap in enumerate(sprites):
            padding = (cell_size - pixmap.width()) // 2
            painter.drawPixmap(padding, index * cell_size + padding, pixmap)
    return sprite_sheet


def create_class_icon(style_index: int, theme: Theme) -> QIcon:
    return QIcon(render_marker_sprite("point", style_index, 1.0, theme, 4.0))
