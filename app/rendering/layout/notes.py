"""Lays out and paints the user's notes. Each note is placed at its lowest-cost position, even if it overlaps."""

import math
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QPainter

from marginlab.app.rendering.backends import create_renderer
from marginlab.app.rendering.context import RenderContext
from marginlab.app.rendering.layout.labels import compute_overlap_mask, generate_candidate_boxes
from marginlab.app.rendering.layout.obstacles import ObstacleMap, count_overlaps, to_bounds_array
from marginlab.app.rendering.styles import create_pen, with_opacity
from marginlab.app.rendering.text.layout import TextStyle
from marginlab.app.rendering.text.text_box import TextBox, paint_text_box
from marginlab.app.rendering.theme import SMALL_FONT_SIZE
from marginlab.app.rendering.viewport import Viewport
from marginlab.core.arrays import FloatArray
from marginlab.core.charts.marks import Callout

NOTE_FONT_SIZE = 17  # 3% of a slide's logical height of 560.
_POINT_NAME_GAPS = (11.0, 15.0, 20.0, 30.0, 44.0, 64.0)
_AXIS_OFFSETS = np.array(
    [0, 4, -4, 9, -9, 15, -15, 23, -23, 33, -33, 48, -48, 70, -70, 100, -100, 140, -140, 200, -200.0]
)
_CANDIDATE_OFFSETS = np.column_stack(
    [np.repeat(_AXIS_OFFSETS, len(_AXIS_OFFSETS)), np.tile(_AXIS_OFFSETS, len(_AXIS_OFFSETS))]
)
_MAX_MARKERS = 2000  # The maximum number of markers tested for overlap. Larger sets are subsampled.
_WRAP_WIDTH_EM = 15
_PADDING, _ARROW_HEAD_LENGTH, _ARROW_TIP_GAP, _MIN_NAME_ARROW_LENGTH = 3.0, 14.0, 12.0, 26.0

# Each cost is expressed as an equivalent displacement in pixels.
_TEXT_OVERLAP_COST, _MARKER_OVERLAP_COST, _LINE_OVERLAP_COST, _MAX_COUNTED_MARKERS = 4000.0, 400.0, 14.0, 4
_WIDTH_OPTIONS = ((1.0, 0.0), (0.6, 40.0))  # (fraction of the default wrap width, cost).


@dataclass(frozen=True)
class PlacedNote:
    callout: Callout
    rect: QRectF  # The text's bounds. For a note without text, an empty rectangle at the arrow's tail.
    text_boxes: list[TextBox]
    arrow: QLineF | None


def get_note_text_style(context: RenderContext) -> TextStyle:
    font_size = max(SMALL_FONT_SIZE, round(NOTE_FONT_SIZE * context.theme.mark_scale))
    return TextStyle(font_size, is_serif=context.figure.serif, has_formulas=True)


def lay_out_notes(
    callouts: tuple[Callout, ...],
    viewport: Viewport,
    obstacles: ObstacleMap,
    occupied_rects: list[QRectF],
    context: RenderContext,
) -> list[PlacedNote]:
    """Position `callouts`. Point names are positioned last, because they can be on any side of their point."""
    notes, plot_rect = list[PlacedNote](), viewport.rect.adjusted(1, 1, -1, -1)
    arrow_tips = (
        viewport.to_pixel(callout.tip)
        for callout in callouts
        if callout.tip is not None and not callout.is_attached_to_point
    )
    occupied_rects = [*occupied_rects, *(QRectF(tip, tip).adjusted(-6, -6, 6, 6) for tip in arrow_tips)]
    for callout in sorted(callouts, key=lambda callout: callout.position is None):
        position, tip = (
            None if point is None else viewport.to_pixel(point) for point in (callout.position, callout.tip)
        )
        anchors = [anchor for anchor in (position, tip) if anchor is not None]
        if not any(map(viewport.rect.adjusted(-1, -1, 1, 1).contains, anchors)):
            continue
        note_rect, text_boxes = QRectF(anchors[0], QSizeF(0, 0)), list[TextBox]()
        occupied_bounds, min_cost = to_bounds_array([*occupied_rects, *(note.rect for note in notes)]), math.inf
        for width_fraction, width_cost in _WIDTH_OPTIONS if callout.text.strip() else ():
            style, lines, size = _wrap_note_text(
                callout.text, get_note_text_style(context), plot_rect.size(), width_fraction
            )
            candidate_rect, cost = _find_best_box(
                anchors[0], position is None, tip, size, plot_rect, obstacles, occupied_bounds
            )
            if cost + width_cost < min_cost:
                note_rect, text_boxes, min_cost = (
                    candidate_rect,
                    _stack_note_lines(lines, style, candidate_rect),
                    cost + width_cost,
                )
            if min_cost < _WIDTH_OPTIONS[-1][1]:
                break
        arrow = None if tip is None else _compute_arrow(note_rect, tip, callout)
        if arrow is not None:
            obstacles.add_arrow(arrow)
        notes.append(PlacedNote(callout, note_rect, text_boxes, arrow))
    return notes


def _wrap_note_text(
    text: str, style: TextStyle, max_size: QSizeF, width_fraction: float
) -> tuple[TextStyle, list[str], QSizeF]:
    """Return the style, lines and size of `text`, with the font reduced to fit half the height of `max_size`."""
    for font_size in range(style.font_size, 5, -1):
        style = style._replace(font_size=font_size)
        width = min(
            max(_WRAP_WIDTH_EM, math.sqrt(2 * len(text))) * font_size * width_fraction, max_size.width() - 2 * _PADDING
        )
        lines = style.fill_lines(text, width)
        height = style.measure_height(lines)
        if height <= max_size.height() / 2:
            break
    return (
        style,
        lines,
        QSizeF(max(map(style.measure_width, lines), default=0) + 2 * _PADDING, height).boundedTo(max_size),
    )


def _find_best_box(
    preferred_position: QPointF,
    is_point_name: bool,
    tip: QPointF | None,
    size: QSizeF,
    plot_rect: QRectF,
    obstacles: ObstacleMap,
    occupied_bounds: FloatArray,
) -> tuple[QRectF, float]:
    """Return the lowest-cost box of `size` near `preferred_position`, and its cost."""
    half_size = np.array([size.width(), size.height()]) / 2
    if is_point_name:
        candidates, costs = generate_candidate_boxes(
            preferred_position, half_size, "number", _POINT_NAME_GAPS, plot_rect
        )
    else:
        preferred_center = np.array([preferred_position.x(), preferred_position.y()])
        min_center, max_center = to_bounds_array([plot_rect]).reshape(2, 2) + np.array([half_size, -half_size])
        centers = np.clip(preferred_center + _CANDIDATE_OFFSETS, min_center, max_center)
        candidates = np.hstack([centers - half_size, centers + half_size])
        costs = np.hypot(*(centers - preferred_center).T)
    costs = (
        costs
        + _TEXT_OVERLAP_COST * compute_overlap_mask(candidates, occupied_bounds)
        + _LINE_OVERLAP_COST * (count_overlaps(candidates, obstacles.line_squares) > 0)
    )
    marker_squares = obstacles.marker_squares[:: 1 + len(obstacles.marker_squares) // _MAX_MARKERS]
    costs += _MARKER_OVERLAP_COST * np.minimum(count_overlaps(candidates, marker_squares), _MAX_COUNTED_MARKERS)
    if tip is not None:  # Keep the arrow's target visible, with space for the arrowhead.
        costs += (
            _TEXT_OVERLAP_COST
            / 2
            * count_overlaps(
                candidates, np.array([[tip.x(), tip.y(), 7.0 if is_point_name else 2 * _ARROW_HEAD_LENGTH]])
            )
        )
    left, top, right, bottom = candidates[costs.argmin()].tolist()
    return QRectF(left, top, right - left, bottom - top), float(costs.min())


def _stack_note_lines(lines: list[str], style: TextStyle, box: QRectF) -> list[TextBox]:
    text_boxes, top = [], box.top()
    for line in lines:
        size = style.measure_size(line).boundedTo(box.size() - QSizeF(2 * _PADDING, 0))
        text_boxes.append(TextBox(line, QRectF(QPointF(box.center().x() - size.width() / 2, top), size), style))
        top += size.height()
    return text_boxes


def _compute_arrow(box: QRectF, tip: QPointF, callout: Callout) -> QLineF | None:
    """Return the arrow from the edge of `box` to `tip`, or None if `tip` is inside `box`.

    A point name has no arrow if it is within `_MIN_NAME_ARROW_LENGTH` of `tip`.
    """
    line, offset = QLineF(box.center(), tip), tip - box.center()
    relative_distance = max(abs(offset.x()) / (box.width() / 2 + 2), abs(offset.y()) / (box.height() / 2 + 2))
    if relative_distance <= 1:
        return None
    line.setP1(line.pointAt(1 / relative_distance))
    nearest_point = QPointF(min(max(tip.x(), box.left()), box.right()), min(max(tip.y(), box.top()), box.bottom()))
    if callout.position is None and QLineF(nearest_point, tip).length() < _MIN_NAME_ARROW_LENGTH:
        return None
    line.setLength(max(line.length() - _ARROW_TIP_GAP * callout.is_attached_to_point, 0.1))
    return line


def paint_notes(painter: QPainter, notes: list[PlacedNote], plot_rect: QRectF, context: RenderContext) -> None:
    painter.save()
    painter.setClipRect(plot_rect, Qt.ClipOperation.IntersectClip)
    renderer = create_renderer(painter, context)
    for note in notes:
        if note.arrow is not None:
            pen = create_pen("note" if note.text_boxes else "user arrow", context.theme)
            renderer.draw_arrow(note.arrow, pen, _ARROW_HEAD_LENGTH * context.theme.mark_scale)
    renderer.flush()
    for note in (note for note in notes if note.text_boxes):
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(with_opacity(context.theme.background, 0.92))
        painter.drawRoundedRect(note.rect, 5, 5)
        for text_box in note.text_boxes:
            paint_text_box(painter, text_box, context.theme)
    painter.restore()
