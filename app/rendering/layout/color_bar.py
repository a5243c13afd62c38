"""The legend's color bar for probabilities.

An entry with the role "color bar" runs from 0.5 to 1 in the color of its style. With the role "color bar N", it runs
from 0 to 1, and its lower half has the color of style N.
"""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from marginlab.app.rendering.colormaps import compute_shading_palette
from marginlab.app.rendering.styles import create_pen
from marginlab.app.rendering.text.layout import TextStyle, paint_aligned_text
from marginlab.app.rendering.theme import Theme
from marginlab.core.charts.marks import SHADE_LEVEL_COUNT, LegendEntry
from marginlab.core.learners.probabilities.fields import compute_shade_levels

COLOR_BAR_ROLE, COLOR_BAR_WIDTH = "color bar", 130
_BAR_HEIGHT, _SEGMENT_COUNT = 12, 20


def paint_color_bar(painter: QPainter, start: QPointF, entry: LegendEntry, style: TextStyle, theme: Theme) -> None:
    """Paint the bar of `entry` and its end values. `start` is the left center of its row."""
    lower_style = entry.role.removeprefix(COLOR_BAR_ROLE)
    styles = (*([int(lower_style)] if lower_style else []), entry.style or 0)
    min_probability, min_text = (0.0, "0") if lower_style else (0.5, "≤ 0.5")
    text_width = style.measure_width(min_text)
    bar_rect = QRectF(
        start.x() + text_width + 10, start.y() - _BAR_HEIGHT / 2, COLOR_BAR_WIDTH - text_width - 32, _BAR_HEIGHT
    )
    probabilities = min_probability + (1 - min_probability) * (np.arange(_SEGMENT_COUNT) + 0.5) / _SEGMENT_COUNT
    cells = compute_shade_levels(np.maximum(probabilities, 1 - probabilities)).astype(int)
    cells += SHADE_LEVEL_COUNT * (len(styles) - 1) * (probabilities > 0.5)
    for index, color in enumerate(compute_shading_palette(styles, theme, False)[cells].tolist()):
        # Each segment extends to the right end, so that antialiasing leaves no seams.
        painter.fillRect(bar_rect.adjusted(index * bar_rect.width() / _SEGMENT_COUNT, 0, 0, 0), QColor.fromRgba(color))
    painter.setPen(create_pen("contour", theme))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(bar_rect)
    painter.drawLine(QPointF(bar_rect.center().x(), bar_rect.top()), QPointF(bar_rect.center().x(), bar_rect.bottom()))
    paint_aligned_text(painter, QPointF(bar_rect.left() - 4 - text_width / 2, start.y()), min_text, style, theme)
    paint_aligned_text(painter, QPointF(bar_rect.right() + 7, start.y()), "1", style, theme)
