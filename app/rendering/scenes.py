"""Paints a figure layout: marks, frames, ticks, text and legends."""

from collections.abc import Sequence

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QRegion

from marginlab.app.rendering.context import RenderContext
from marginlab.app.rendering.layout.axes import TICK_LENGTH
from marginlab.app.rendering.layout.figure_layout import FigureLayout, SubplotLayout, lay_out_figure
from marginlab.app.rendering.layout.legend import paint_legend
from marginlab.app.rendering.layout.notes import paint_notes
from marginlab.app.rendering.marks import paint_marks
from marginlab.app.rendering.styles import create_pen, with_opacity
from marginlab.app.rendering.text.text_box import paint_text_box
from marginlab.app.rendering.theme import LIGHT_THEME
from marginlab.app.rendering.viewport import Viewport
from marginlab.core.charts.marks import Heatmap, Scene, Shading


def configure_painter(painter: QPainter, scale: float = 1.0) -> None:
    """Enable antialiasing and smooth image scaling on `painter`, and scale it by `scale`."""
    render_hint = QPainter.RenderHint
    painter.setRenderHints(render_hint.Antialiasing | render_hint.TextAntialiasing | render_hint.SmoothPixmapTransform)
    painter.scale(scale, scale)


def compute_chart_viewport(scene: Scene, rect: QRectF) -> Viewport:
    """Return the viewport of `scene` when it is painted on screen in `rect`."""
    return lay_out_figure(rect, [scene], RenderContext(LIGHT_THEME, is_screen=True)).subplots[0].viewport


def paint_scenes(painter: QPainter, rect: QRectF, scenes: Sequence[Scene], context: RenderContext) -> None:
    paint_layout(painter, lay_out_figure(rect, scenes, context), context)


def paint_background(painter: QPainter, layout: FigureLayout, context: RenderContext) -> None:
    """Fill `layout.available_rect` with the background color, excluding the areas that `Shading` marks cover."""
    uncovered_region = QRegion(layout.available_rect.toAlignedRect().adjusted(-1, -1, 1, 1))
    for subplot in layout.subplots:
        for shading in (mark for mark in subplot.scene.background_marks if isinstance(mark, Shading)):
            shaded_rect = subplot.viewport.to_rect(shading.box) & subplot.viewport.rect
            uncovered_region -= QRegion(shaded_rect.toRect().adjusted(2, 2, -2, -2))
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)  # Antialiasing would leave seams.
    for rect in uncovered_region:  # type: ignore[attr-defined]
        painter.fillRect(rect, QColor(context.theme.background))
    painter.restore()


def paint_layout(painter: QPainter, layout: FigureLayout, context: RenderContext) -> None:
    for group in layout.groups:
        for subplot in group.subplots:
            _paint_subplot(painter, subplot, group.grid.available_rect, context)
        for text_box in (*group.text_boxes, *group.footer_boxes):
            paint_text_box(painter, text_box, context.theme)
        if group.legend:
            paint_legend(painter, group.legend, context, group.grid.has_legend_inside)
    for text_box in layout.title_boxes:
        paint_text_box(painter, text_box, context.theme)


def _paint_subplot(painter: QPainter, subplot: SubplotLayout, available_rect: QRectF, context: RenderContext) -> None:
    """Paint the marks, labels, notes and frame of `subplot`, with grid lines above the shading and heatmaps."""
    scene, plot_rect, (x_tick_positions, y_tick_positions) = (
        subplot.scene,
        subplot.viewport.rect,
        subplot.tick_positions,
    )
    marks = (*scene.background_marks, *scene.point_marks, *scene.foreground_marks)
    painter.save()
    clip_rect = (
        plot_rect
        if scene.axes
        else QRectF(available_rect.left(), plot_rect.top(), available_rect.width(), plot_rect.height())
    )
    painter.setClipRect(clip_rect, Qt.ClipOperation.IntersectClip)
    if context.figure.grid:
        fill_ends = (
            index + 1 for index, mark in enumerate(scene.background_marks) if isinstance(mark, Shading | Heatmap)
        )
        fill_end = max(fill_ends, default=0)
        paint_marks(painter, marks[:fill_end], subplot.viewport, context)
        marks = marks[fill_end:]
        painter.setPen(create_pen("grid", context.theme))
        painter.drawLines([QLineF(x, plot_rect.top(), x, plot_rect.bottom()) for x in x_tick_positions])
        painter.drawLines([QLineF(plot_rect.left(), y, plot_rect.right(), y) for y in y_tick_positions])
    paint_marks(painter, marks, subplot.viewport, context)
    painter.restore()

    for text_box, leader_line in subplot.labels:
        if leader_line:
            painter.setPen(QPen(with_opacity(context.theme.muted, 0.8), 0.8))
            painter.drawLine(leader_line)
        paint_text_box(painter, text_box, context.theme)
    if subplot.notes:
        paint_notes(painter, subplot.notes, plot_rect, context)
    if scene.axes:
        painter.setPen(QPen(QColor(context.theme.border if context.is_screen else context.theme.muted), 1))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(plot_rect.adjusted(-0.5, -0.5, 0.5, 0.5))
    if scene.axes and context.figure.ticks:
        painter.drawLines(
            [QLineF(x, plot_rect.bottom() + 1, x, plot_rect.bottom() + TICK_LENGTH) for x in x_tick_positions]
        )
        painter.drawLines(
            [QLineF(plot_rect.left() - TICK_LENGTH, y, plot_rect.left() - 1, y) for y in y_tick_positions]
        )
