"""Measures and paints a table on a slide."""

import functools

from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QColor, QPainter, QPen

from marginlab.app.lessons.slide_tables import SlideTable
from marginlab.app.rendering.text.layout import TextStyle, paint_aligned_text
from marginlab.app.rendering.theme import Theme

TABLE_ROW_HEIGHT = 20
_MIN_COLUMN_GAP, _MAX_COLUMN_GAP, _PADDING = 8, 44, 4
_HEADER_STYLE, _CELL_STYLE = TextStyle(is_bold=True, color_name="muted"), TextStyle()


@functools.lru_cache(maxsize=16)
def _measure_column_widths(table: SlideTable) -> list[float]:
    return [
        max([_HEADER_STYLE.measure_width(title), *map(_CELL_STYLE.measure_width, cells)])
        for title, *cells in zip(table.column_titles, *table.rows, strict=True)
    ]


def measure_table_width(table: SlideTable) -> float:
    return sum(_measure_column_widths(table)) + _MIN_COLUMN_GAP * (len(table.column_titles) - 1) + 2 * _PADDING


def paint_table(painter: QPainter, rect: QRectF, table: SlideTable, theme: Theme) -> None:
    """Paint the rows of `table` that fit in `rect`, replacing the remaining rows with an ellipsis row."""
    column_widths, max_rows = _measure_column_widths(table), int(rect.height() / TABLE_ROW_HEIGHT + 0.01) - 1
    column_gap = min(
        _MIN_COLUMN_GAP + (rect.width() - measure_table_width(table)) / max(len(column_widths) - 1, 1), _MAX_COLUMN_GAP
    )
    table_width, rows = sum(column_widths) + column_gap * (len(column_widths) - 1) + 2 * _PADDING, list(table.rows)
    if table.total_row_count > min(max_rows, len(rows)):
        rows = [("…",), *rows[1 - max_rows :]] if table.is_tail_aligned else [*rows[: max_rows - 1], ("…",)]
    if table.is_tail_aligned and rows:
        last_row_rect = QRectF(rect.left(), rect.top() + len(rows) * TABLE_ROW_HEIGHT, table_width, TABLE_ROW_HEIGHT)
        painter.fillRect(last_row_rect, QColor(theme.highlight))
    painter.setPen(QPen(QColor(theme.border), 1))
    painter.drawLine(QLineF(0, TABLE_ROW_HEIGHT - 1, table_width, TABLE_ROW_HEIGHT - 1).translated(rect.topLeft()))
    for row_index, row in enumerate([table.column_titles, *rows]):
        style = _CELL_STYLE if row_index else _HEADER_STYLE
        position = rect.topLeft() + QPointF(_PADDING, (row_index + 0.5) * TABLE_ROW_HEIGHT)
        for column_index, (text, width) in enumerate(zip(row, column_widths, strict=False)):
            anchor_x = 1 if column_index else 0  # Only the first column is left-aligned.
            paint_aligned_text(painter, position + QPointF(anchor_x * width, 0), text, style, theme, anchor_x)
            position += QPointF(width + column_gap, 0)
