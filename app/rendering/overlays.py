"""Interactive overlays: the tooltip, the banner, the rubber band and the crosshair. They are never exported."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from marginlab.app.rendering.layout.obstacles import ObstacleMap, count_overlaps, to_bounds_array
from marginlab.app.rendering.styles import with_opacity
from marginlab.app.rendering.text.layout import TextStyle, paint_aligned_text
from marginlab.app.rendering.theme import Theme
from marginlab.app.rendering.viewport import Viewport
from marginlab.core.charts.marks import Box, Scene

_TOOLTIP_LINE_HEIGHT, _PADDING, _POINTER_OFFSET = 18, 8, 22
_MAX_BANNER_LINES = 8


def paint_tooltip(
    painter: QPainter,
    lines: Sequence[str],
    pixel: QPointF,
    scene: Scene,
    viewport: Viewport,
    theme: Theme,
    is_emphasized: bool,
    note_rects: Sequence[QRectF] = (),
) -> None:
    """Paint `lines` at the corner of `pixel` that covers none of `note_rects` and the fewest markers."""
    plot_rect = viewport.rect
    heading_style = TextStyle(is_bold=True, color_name="background" if is_emphasized else "foreground")
    size = QSizeF(
        max(map(heading_style.measure_width, lines)) + 2 * _PADDING, len(lines) * _TOOLTIP_LINE_HEIGHT + _PADDING
    )
    candidate_rects = [
        QRectF(QPointF(max(min(left, plot_rect.right() - size.width()), 0), top), size)
        for top in (pixel.y() + _POINTER_OFFSET, pixel.y() - _POINTER_OFFSET - size.height())
        for left in (pixel.x() + _POINTER_OFFSET, pixel.x() - _POINTER_OFFSET - size.width())
    ]
    candidate_rects = [
        tooltip_rect
        for tooltip_rect in candidate_rects
        if plot_rect.top() <= tooltip_rect.top() and tooltip_rect.bottom() <= plot_rect.bottom()
    ] or candidate_rects
    candidate_rects = [
        tooltip_rect for tooltip_rect in candidate_rects if not any(map(tooltip_rect.intersects, note_rects))
    ] or candidate_rects
    tooltip_rect = candidate_rects[
        count_overlaps(to_bounds_array(candidate_rects), ObstacleMap(scene, viewport).marker_squares).argmin()
    ]
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(with_opacity(theme.foreground, 0.94) if is_emphasized else with_opacity(theme.background, 0.85))
    painter.drawRoundedRect(tooltip_rect, 7, 7)
    for index, line in enumerate(lines):
        position = tooltip_rect.topLeft() + QPointF(_PADDING, _PADDING / 2 + (index + 0.5) * _TOOLTIP_LINE_HEIGHT)
        paint_aligned_text(painter, position, line, heading_style._replace(is_bold=index == 0), theme, anchor_x=0)


def paint_banner(painter: QPainter, available_rect: QRectF, top: float, text: str, theme: Theme) -> None:
    """Paint `text` below the plots, from `top` down, covering any footnotes there."""
    style = TextStyle(color_name="background")
    lines = style.wrap_text(text, available_rect.width() - 4 * _PADDING, _MAX_BANNER_LINES)
    width = max(map(style.measure_width, lines), default=0) + 2 * _PADDING
    banner_rect = QRectF(0, 0, width, len(lines) * style.line_height + 3)
    banner_rect.moveCenter(available_rect.center())
    banner_rect.moveTop(min(top, available_rect.bottom() - banner_rect.height()))
    footer_rect = QRectF(
        available_rect.left(), banner_rect.top(), available_rect.width(), available_rect.bottom() - banner_rect.top()
    )
    painter.fillRect(footer_rect, QColor(theme.background))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(with_opacity(theme.foreground, 0.92))
    painter.drawRoundedRect(banner_rect, 6, 6)
    for index, line in enumerate(lines):
        center = QPointF(banner_rect.center().x(), banner_rect.top() + 1.5 + (index + 0.5) * style.line_height)
        paint_aligned_text(painter, center, line, style, theme)


def paint_rubber_band(painter: QPainter, band: Box, viewport: Viewport, theme: Theme) -> None:
    painter.setPen(QPen(QColor(theme.muted), 1, Qt.PenStyle.DashLine))
    painter.setBrush(with_opacity(theme.muted, 0.1))
    painter.drawRect(viewport.to_rect(band))


def paint_crosshair(painter: QPainter, pixel: QPointF, theme: Theme) -> None:
    painter.setPen(QPen(QColor(theme.focus), 2))
    for direction in (QPointF(1, 0), QPointF(-1, 0), QPointF(0, 1), QPointF(0, -1)):
        painter.drawLine(pixel + direction * 5, pixel + direction * 15)
