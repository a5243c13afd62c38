"""Positions each text mark near its anchor, avoiding markers, the boundary, other text and, if possible, all lines."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF

from marginlab.app.rendering.context import RenderContext
from marginlab.app.rendering.layout.obstacles import ObstacleMap, count_overlaps, to_bounds_array
from marginlab.app.rendering.text.layout import TextStyle
from marginlab.app.rendering.text.text_box import TextBox
from marginlab.app.rendering.viewport import Viewport
from marginlab.core.arrays import BoolArray, FloatArray
from marginlab.core.charts.marks import Scene, TextMark

_PREFERRED_ANGLES = {"number": -45.0, "below": 90.0}  # Degrees clockwise from +x. Other roles prefer their anchor.
_SECONDARY_ROLES = (*_PREFERRED_ANGLES, "sign", "contour")
_ANGLE_OFFSETS = np.radians([0, 180, 45, -45, 90, -90, 135, -135, 22, -22, 67, -67, 112, -112, 157, -157])
_NEAR_GAPS, _FAR_GAPS = (9.0, 13.0, 17.0), (26.0, 38.0, 54.0, 76.0, 105.0)  # Pixels from the anchor to the label.
_NUMBER_GAPS = (14.0, 18.0)  # Outside a ring, so that a row number does not move when its point is selected.
_LINE_OVERLAP_COST = 30.0  # The extra distance, in pixels, that costs as much as overlapping a line.
_MAX_AMBIGUITY_MARKERS = 100  # At or above this marker count, `_compute_ambiguity_mask` is not applied.
_MAX_FAR_SEARCH_MARKERS = 3000  # At or above this marker count, only primary labels use `_FAR_GAPS`.


class PlacedLabel(NamedTuple):
    text_box: TextBox
    leader_line: QLineF | None  # Connects a displaced label to its anchor.


class _Position(NamedTuple):
    cost: float
    bounds: FloatArray  # Left, top, right and bottom.
    overlaps_line: bool
    is_far: bool


def lay_out_labels(
    scene: Scene, viewport: Viewport, obstacles: ObstacleMap, occupied_rects: list[QRectF], context: RenderContext
) -> list[PlacedLabel]:
    """Position the text marks of `scene`. A label is omitted if every position covers a marker or the boundary."""
    marks = (*scene.background_marks, *scene.point_marks, *scene.foreground_marks)
    text_marks = [mark for mark in marks if isinstance(mark, TextMark) and mark.cell_intensity is None]
    labels, occupied_bounds = [], to_bounds_array(occupied_rects)
    for text_mark in sorted(text_marks, key=lambda text_mark: text_mark.role != "label"):
        anchor = viewport.to_pixel(text_mark.point)
        if not viewport.rect.adjusted(-20, -20, 20, 20).contains(anchor):
            continue
        is_primary = text_mark.role not in _SECONDARY_ROLES
        color_name = "muted" if text_mark.role in ("number", "sign", "frozen") else "foreground"
        font_size = (
            max(12, round(15 * context.theme.mark_scale)) if text_mark.role == "frozen" else 13 if is_primary else 12
        )
        style = TextStyle(font_size, is_primary, color_name, context.figure.serif)
        text = style.elide_text(text_mark.text, viewport.rect.width() - 8)
        half_size = np.array([style.measure_width(text) / 2 + 2, style.line_height / 2])
        if best_position := _find_best_position(
            text_mark.role, anchor, half_size, viewport.rect, obstacles, occupied_bounds
        ):
            label_rect = QRectF(QPointF(*best_position.bounds[:2]), QPointF(*best_position.bounds[2:])).adjusted(
                2, 0, -2, 0
            )
            text_box = TextBox(
                text, label_rect, style, class_style=text_mark.style, has_background=best_position.overlaps_line
            )
            leader_line = (
                _create_leader_line(anchor, best_position.bounds, is_primary) if best_position.is_far else None
            )
            labels.append(PlacedLabel(text_box, leader_line))
            occupied_bounds = np.vstack([occupied_bounds, best_position.bounds])
    return labels


def _find_best_position(
    role: str,
    anchor: QPointF,
    half_size: FloatArray,
    plot_rect: QRectF,
    obstacles: ObstacleMap,
    occupied_bounds: FloatArray,
) -> _Position | None:
    """Return the lowest-cost unoccupied position near `anchor`, or None if all candidates are occupied.

    `_FAR_GAPS` are searched only if the best nearer candidate overlaps a line or does not exist.
    """
    if role == "contour":  # A displaced contour label would appear to label an adjacent contour.
        bounds = np.array([[anchor.x(), anchor.y()] * 2]) + np.append(-half_size, half_size)
        is_blocked = (
            count_overlaps(bounds, obstacles.marker_squares)[0] or compute_overlap_mask(bounds, occupied_bounds)[0]
        )
        is_inside = plot_rect.contains(QRectF(QPointF(*bounds[0, :2]), QPointF(*bounds[0, 2:])))
        return _Position(0.0, bounds[0], overlaps_line=True, is_far=False) if is_inside and not is_blocked else None
    best_position, marker_count = None, len(obstacles.marker_squares)
    gap_sets: list[tuple[float, ...]] = [_NUMBER_GAPS if role == "number" else _NEAR_GAPS]
    if role not in _SECONDARY_ROLES or marker_count < _MAX_FAR_SEARCH_MARKERS:
        gap_sets.append(_FAR_GAPS)
    if role == "curve":  # Adjacent curves need a leader line to identify the labeled curve.
        gap_sets = [_FAR_GAPS]
    for gaps in gap_sets:
        can_cover_anchor = role not in _PREFERRED_ANGLES and gaps is _NEAR_GAPS
        candidates, costs = generate_candidate_boxes(
            anchor, half_size, role, gaps, plot_rect, can_cover_anchor=can_cover_anchor
        )
        is_free = count_overlaps(candidates, obstacles.protected_squares) == 0
        is_free &= ~compute_overlap_mask(candidates, occupied_bounds)
        if not is_free.any():
            continue
        candidates, costs = candidates[is_free], costs[is_free]
        if role in _PREFERRED_ANGLES and marker_count < _MAX_AMBIGUITY_MARKERS:
            costs = costs + _LINE_OVERLAP_COST * _compute_ambiguity_mask(candidates, anchor, obstacles.marker_squares)
        overlaps_line = count_overlaps(candidates, obstacles.line_squares) > 0
        if role != "frozen":  # The label of a frozen boundary may overlap lines at no cost.
            costs = costs + _LINE_OVERLAP_COST * overlaps_line
        index = int(costs.argmin())
        if best_position is None or costs[index] < best_position.cost:
            best_position = _Position(costs[index], candidates[index], bool(overlaps_line[index]), gaps is _FAR_GAPS)
        if not best_position.overlaps_line:
            break
    return best_position


def generate_candidate_boxes(
    anchor: QPointF,
    half_size: FloatArray,
    role: str,
    gaps: tuple[float, ...],
    plot_rect: QRectF,
    *,
    can_cover_anchor: bool = False,
) -> tuple[FloatArray, FloatArray]:
    """Return the bounds and the costs of boxes at each of `gaps` around `anchor`, clamped to `plot_rect`."""
    angles = np.radians(_PREFERRED_ANGLES.get(role, -90.0)) + _ANGLE_OFFSETS
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    offsets = (np.array(gaps)[:, None, None] * directions + np.clip(1.5 * directions, -1, 1) * half_size).reshape(-1, 2)
    costs = (np.array(gaps)[:, None] + 0.6 * np.arange(len(angles))).ravel()
    if can_cover_anchor:
        offsets = np.vstack([np.zeros(2), np.clip(1.5 * directions, -1, 1) * half_size, offsets])
        costs = np.concatenate([[0.0], 1 + 0.3 * np.arange(len(angles)), costs])
    preferred_centers = offsets + np.array([anchor.x(), anchor.y()])
    centers = np.clip(
        preferred_centers,
        half_size + np.array([plot_rect.left(), plot_rect.top()]),
        np.array([plot_rect.right(), plot_rect.bottom()]) - half_size,
    )
    clamp_distances = np.hypot(*(centers - preferred_centers).T)
    return np.hstack([centers - half_size, centers + half_size]), costs + 0.2 * clamp_distances


def _compute_ambiguity_mask(candidates: FloatArray, anchor: QPointF, marker_squares: FloatArray) -> BoolArray:
    """Return whether each of `candidates` is nearer to another marker than to `anchor`."""
    centers = np.vstack([[anchor.x(), anchor.y()], marker_squares[:, :2]])
    distances = np.linalg.norm(np.clip(centers, candidates[:, None, :2], candidates[:, None, 2:]) - centers, axis=2)
    return np.asarray(distances.min(axis=1) < distances[:, 0] - 0.5)


def compute_overlap_mask(candidates: FloatArray, occupied_bounds: FloatArray) -> BoolArray:
    """Return whether each of `candidates` overlaps any of `occupied_bounds`."""
    overlaps = (candidates[:, None, :2] < occupied_bounds[:, 2:]) & (candidates[:, None, 2:] > occupied_bounds[:, :2])
    return np.asarray((overlaps[..., 0] & overlaps[..., 1]).any(axis=1))


def _create_leader_line(anchor: QPointF, bounds: FloatArray, touches_anchor: bool) -> QLineF:
    """Return a line from `bounds` to `anchor`, shortened by 8 px to clear the marker unless `touches_anchor`."""
    line = QLineF(QPointF(*np.clip([anchor.x(), anchor.y()], bounds[:2], bounds[2:])), anchor)
    line.setLength(max(line.length() - (0 if touches_anchor else 8), 0.1))
    return line
