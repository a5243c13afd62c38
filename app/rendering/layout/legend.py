"""Lays out the legend's entries in rows or columns, finds a free corner for it, and paints it."""

import itertools
import math
from dataclasses import dataclass, replace

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QPainter

from marginlab.app.rendering.backends import create_renderer
from marginlab.app.rendering.context import RenderContext
from marginlab.app.rendering.layout.color_bar import COLOR_BAR_ROLE, COLOR_BAR_WIDTH, paint_color_bar
from marginlab.app.rendering.layout.obstacles import ObstacleMap, count_overlaps, to_bounds_array
from marginlab.app.rendering.markers import build_marker_layers, draw_marker
from marginlab.app.rendering.styles import STROKE_STYLES, create_pen, get_fill_color, with_opacity
from marginlab.app.rendering.text.layout import TextStyle
from marginlab.app.rendering.text.text_box import TextBox, paint_text_box
from marginlab.app.rendering.theme import Theme
from marginlab.core.charts.marks import LegendEntry

LEGEND_ROW_HEIGHT, _SWATCH_WIDTH, _PADDING, _INSET = 18, 34, 4, 7
_SWATCH_MARKER_SIZES = {"ring": 0.7, "focus": 0.7, "query": 0.8, "halo": 0.35}
CORNER_ALIGNMENTS = {"top-left": (0, 0), "top-right": (1, 0), "bottom-left": (0, 1), "bottom-right": (1, 1)}


@dataclass(frozen=True, eq=False)
class LegendLayout:
    """The legend's box and entries. Each entry's offset is the left center of its row, relative to `rect`."""

    rect: QRectF
    positioned_entries: tuple[tuple[LegendEntry, QPointF], ...]
    text_style: TextStyle

    @classmethod
    def from_columns(cls, entries: tuple[LegendEntry, ...], style: TextStyle, max_height: float) -> "LegendLayout":
        """Arrange `entries` in the minimum number of columns that fit in `max_height`."""
        column_count = math.ceil(len(entries) / max(1, (max_height - 2 * _PADDING) // LEGEND_ROW_HEIGHT))
        row_count = math.ceil(len(entries) / column_count)
        left = 0.0
        positioned_entries = list[tuple[LegendEntry, QPointF]]()
        for first_index in range(0, len(entries), row_count):
            column_entries = entries[first_index : first_index + row_count]
            positioned_entries += [
                (entry, QPointF(left, _PADDING + (row + 0.5) * LEGEND_ROW_HEIGHT))
                for row, entry in enumerate(column_entries)
            ]
            left += max(_measure_entry_width(entry, style) for entry in column_entries)
        return cls(QRectF(0, 0, left, row_count * LEGEND_ROW_HEIGHT + 2 * _PADDING), tuple(positioned_entries), style)

    @classmethod
    def from_rows(cls, entries: tuple[LegendEntry, ...], style: TextStyle, max_size: QSizeF) -> "LegendLayout":
        """Arrange `entries` in rows within `max_size`, with aligned columns if they fit.

        If some of `entries` do not fit, they are replaced by one "and N more" entry.
        """
        max_rows, visible_entries = max(1, max_size.height() // LEGEND_ROW_HEIGHT), entries
        for visible_count in range(len(entries), -1, -1):
            visible_entries = (
                entries
                if visible_count == len(entries)
                else (*entries[:visible_count], LegendEntry(f"and {len(entries) - visible_count} more", ""))
            )
            left, row, width, positioned_entries = 0.0, 0, 0.0, []
            for entry in visible_entries:
                label = style.elide_text(entry.label, max_size.width() - _get_swatch_width(entry) - 6)
                entry_width = _measure_entry_width(entry._replace(label=label), style)
                if left and left + entry_width > max_size.width():
                    left, row = 0.0, row + 1
                positioned_entries.append((entry._replace(label=label), QPointF(left, (row + 0.5) * LEGEND_ROW_HEIGHT)))
                left += entry_width
                width = max(width, left)
            if row < max_rows:
                break
        flow_layout = cls(QRectF(0, 0, width, (row + 1) * LEGEND_ROW_HEIGHT), tuple(positioned_entries), style)
        table_layout = cls._from_table([entry for entry, _ in positioned_entries], style, row + 1)
        return table_layout if table_layout.rect.width() <= max_size.width() else flow_layout

    @classmethod
    def _from_table(cls, entries: list[LegendEntry], style: TextStyle, row_count: int) -> "LegendLayout":
        column_count = math.ceil(len(entries) / row_count)
        column_widths = (
            max(_measure_entry_width(entry, style) for entry in entries[first_index::column_count])
            for first_index in range(column_count)
        )
        column_offsets = [0.0, *itertools.accumulate(column_widths)]
        positioned_entries = [
            (entry, QPointF(column_offsets[index % column_count], (index // column_count + 0.5) * LEGEND_ROW_HEIGHT))
            for index, entry in enumerate(entries)
        ]
        return cls(
            QRectF(0, 0, column_offsets[-1], math.ceil(len(entries) / column_count) * LEGEND_ROW_HEIGHT),
            tuple(positioned_entries),
            style,
        )

    @property
    def legend_entries(self) -> tuple[LegendEntry, ...]:
        return tuple(entry for entry, _ in self.positioned_entries)

    @property
    def text_boxes(self) -> list[TextBox]:
        return [
            TextBox.from_anchor(
                entry.label,
                self.text_style,
                self.rect.topLeft() + offset + QPointF(_get_swatch_width(entry), 0),
                anchor_x=0,
            )
            for entry, offset in self.positioned_entries
        ]

    def with_alignment(self, slot: QRectF, x_fraction: float, y_fraction: float) -> "LegendLayout":
        """Return a copy in `slot`, with `x_fraction` of the free width to its left and `y_fraction` above it."""
        free_size = slot.size() - self.rect.size()
        corner = slot.topLeft() + QPointF(x_fraction * free_size.width(), y_fraction * free_size.height())
        return replace(self, rect=QRectF(corner, self.rect.size()))

    def is_within_size_of(self, slot: QRectF) -> bool:
        return self.rect.width() <= slot.width() + 0.01 and self.rect.height() <= slot.height() + 0.01

    def compute_alignment(self, center: tuple[float, float], plot_rect: QRectF) -> tuple[float, float]:
        """Return the alignment that puts the legend nearest to `center`, which is in fractions of `plot_rect`."""
        slot = compute_legend_slot(plot_rect)
        free_size = slot.size() - self.rect.size()
        left = center[0] * plot_rect.width() - self.rect.width() / 2 - _INSET
        top = center[1] * plot_rect.height() - self.rect.height() / 2 - _INSET
        return min(max(left / max(free_size.width(), 1e-9), 0), 1), min(max(top / max(free_size.height(), 1e-9), 0), 1)


def _get_swatch_width(entry: LegendEntry) -> int:
    return COLOR_BAR_WIDTH if entry.role.startswith(COLOR_BAR_ROLE) else _SWATCH_WIDTH


def _measure_entry_width(entry: LegendEntry, style: TextStyle) -> float:
    return _get_swatch_width(entry) + style.measure_width(entry.label) + 6


def to_relative_position(center: QPointF, plot_rect: QRectF) -> tuple[float, float]:
    """Return `center` as fractions of `plot_rect`, the form in which `FigureOptions.legend` stores it."""
    fractions = (center.x() - plot_rect.left()) / plot_rect.width(), (center.y() - plot_rect.top()) / plot_rect.height()
    x_fraction, y_fraction = (round(min(max(fraction, 0.0), 1.0), 3) for fraction in fractions)
    return x_fraction, y_fraction


def compute_legend_slot(plot_rect: QRectF) -> QRectF:
    """Return the part of `plot_rect` that an inside legend may occupy."""
    return plot_rect.adjusted(_INSET, _INSET, -_INSET, -_INSET)


def find_free_corner(
    legend: LegendLayout, plot_rect: QRectF, obstacles: ObstacleMap, avoids_lines: bool
) -> tuple[int, int] | None:
    """Return the alignment of the first corner in which `legend` covers no obstacle, or None."""
    if obstacles.has_heatmap:
        return None
    for corner in CORNER_ALIGNMENTS.values():
        bounds = to_bounds_array(
            [legend.with_alignment(compute_legend_slot(plot_rect), *corner).rect.adjusted(-2, -2, 2, 2)]
        )
        is_occupied = (
            count_overlaps(bounds, obstacles.marker_squares)[0] or count_overlaps(bounds, obstacles.note_squares)[0]
        )
        if not is_occupied and not (avoids_lines and count_overlaps(bounds, obstacles.line_squares)[0]):
            return corner
    return None


def paint_legend(painter: QPainter, legend: LegendLayout, context: RenderContext, has_background: bool) -> None:
    if has_background:  # A legend inside the plot is repainted in every frame.
        create_renderer(painter, context).draw_static_layer(
            legend.rect, _paint_entries, legend, context, has_background
        )
    else:
        _paint_entries(painter, legend, context, has_background)


def _paint_entries(painter: QPainter, legend: LegendLayout, context: RenderContext, has_background: bool) -> None:
    if has_background:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(with_opacity(context.theme.background, 0.88))
        painter.drawRoundedRect(legend.rect, 6, 6)
    for (entry, offset), text_box in zip(legend.positioned_entries, legend.text_boxes, strict=True):
        if entry.role.startswith(COLOR_BAR_ROLE):
            paint_color_bar(painter, legend.rect.topLeft() + offset, entry, legend.text_style, context.theme)
        elif entry.role:
            _paint_swatch(painter, legend.rect.topLeft() + offset + QPointF(_SWATCH_WIDTH / 2, 0), entry, context.theme)
        paint_text_box(painter, text_box, context.theme)


def _paint_swatch(painter: QPainter, center: QPointF, entry: LegendEntry, theme: Theme) -> None:
    if entry.role == "hatch":
        painter.setPen(create_pen(entry.role, theme))
        for x_offset in (-6, 0, 6):
            painter.drawLine(center + QPointF(x_offset - 4, 5), center + QPointF(x_offset + 4, -5))
    elif entry.role == "disagreement":
        painter.fillRect(QRectF(-11, -5, 22, 10).translated(center), get_fill_color(entry.role, theme, 1.0))
    elif entry.role in STROKE_STYLES:
        painter.setPen(create_pen(entry.role, theme))
        painter.drawLine(center - QPointF(12, 0), center + QPointF(12, 0))
    elif entry.role == "duplicate":
        draw_marker(
            painter,
            center,
            build_marker_layers("point", None, 0.9, theme) + build_marker_layers("duplicate", None, 0.9, theme),
        )
    else:
        draw_marker(
            painter,
            center,
            build_marker_layers(entry.role, entry.style, _SWATCH_MARKER_SIZES.get(entry.role, 0.9), theme),
        )
