"""Translates a scene's marks into renderer primitives."""

from collections.abc import Iterable

import numpy as np
from PySide6.QtCore import QLineF
from PySide6.QtGui import QColor, QPainter

from marginlab.app.rendering.backends import create_renderer
from marginlab.app.rendering.backends.base import Renderer
from marginlab.app.rendering.colormaps import compute_heatmap_colors
from marginlab.app.rendering.context import RenderContext
from marginlab.app.rendering.contrast import choose_text_color
from marginlab.app.rendering.marker_batches import MarkerBatch, batch_markers
from marginlab.app.rendering.styles import create_pen, get_fill_color
from marginlab.app.rendering.text.layout import TextStyle, paint_aligned_text
from marginlab.app.rendering.theme import Theme
from marginlab.app.rendering.viewport import Viewport
from marginlab.core.charts.marks import Area, Arrow, Heatmap, Lines, Mark, Segments, Shading, TextMark


def paint_marks(painter: QPainter, marks: Iterable[Mark], viewport: Viewport, context: RenderContext) -> None:
    renderer = create_renderer(painter, context)
    for mark in batch_markers(marks):
        _draw_mark(renderer, mark, viewport)
    renderer.flush()


def _draw_mark(renderer: Renderer, mark: Mark | MarkerBatch, viewport: Viewport) -> None:
    theme = renderer.theme
    match mark:
        case Shading():
            renderer.draw_shading(mark, viewport)
        case Heatmap():
            colors = compute_heatmap_colors(mark.compute_intensity(mark.values).T[::-1], theme)
            renderer.draw_cells(np.ascontiguousarray(colors), viewport.to_rect(mark.box))
        case Lines():
            renderer.draw_lines(mark, viewport)
        case Segments():
            renderer.draw_segments(mark, viewport)
        case MarkerBatch():
            renderer.draw_markers(mark, viewport)
        case Area():
            color = get_fill_color(mark.role, theme, mark.intensity, mark.style)
            renderer.draw_polygon(viewport.to_pixels(mark.corners), color)
        case Arrow():
            line = QLineF(viewport.to_pixel(mark.tail), viewport.to_pixel(mark.tip))
            renderer.draw_arrow(line, create_pen(mark.role, theme, mark.style), head_length=10 * theme.mark_scale)
        case TextMark() if mark.cell_intensity is not None:  # `lay_out_labels` positions the other text marks.
            _paint_cell_text(renderer.painter, mark, viewport, theme)


def _paint_cell_text(painter: QPainter, mark: TextMark, viewport: Viewport, theme: Theme) -> None:
    """Paint `mark.text` in the largest font that fits its heatmap cell. Paint nothing if no font fits."""
    cell_width, cell_height = 1 / viewport.units_per_pixel
    [cell_rgba] = compute_heatmap_colors(np.nan_to_num(np.array([mark.cell_intensity], float)), theme).tolist()
    text_color = choose_text_color(QColor(*cell_rgba))
    for style in TextStyle(13, True), TextStyle():
        if round(style.measure_width(mark.text)) < cell_width and style.font_size <= cell_height:
            paint_aligned_text(painter, viewport.to_pixel(mark.point), mark.text, style, text_color)
            return
