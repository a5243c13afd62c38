"""Single lines of text with a bounding box, which the figure layout positions before painting."""

from collections.abc import Iterable
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QPainter

from marginlab.app.rendering.contrast import adjust_text_color
from marginlab.app.rendering.styles import with_opacity
from marginlab.app.rendering.text.layout import TextStyle, lay_out_line, paint_text_runs
from marginlab.app.rendering.theme import Theme


@dataclass(frozen=True)
class TextBox:
    text: str
    rect: QRectF
    text_style: TextStyle
    is_rotated: bool = False  # By 90° counterclockwise.
    class_style: int | None = None  # If set, the text takes this class's color.
    has_background: bool = False  # Masks the lines behind the text.

    @property
    def scale(self) -> float:
        """The scale factor, at most 1, that fits the text in `rect`. It applies to formulas, which are not elided."""
        available_width = self.rect.height() if self.is_rotated else self.rect.width()
        text_width = self.text_style.measure_width(self.text)
        return available_width / text_width if available_width < text_width - 0.01 else 1.0

    @classmethod
    def from_anchor(
        cls, text: str, style: TextStyle, position: QPointF, anchor_x: float = 0.5, anchor_y: float = 0.5
    ) -> "TextBox":
        """Create a box with the fractions `anchor_x` and `anchor_y` of its size left of and above `position`."""
        size = style.measure_size(text)
        return cls(text, QRectF(position - QPointF(anchor_x * size.width(), anchor_y * size.height()), size), style)


def stack_lines(
    lines: Iterable[str], style: TextStyle, position: QPointF, max_width: float, anchor_x: float = 0.5
) -> list[TextBox]:
    """Stack `lines` downward from `position`, with the fraction `anchor_x` of each line's width to its left."""
    text_boxes, top = [], position.y()
    for line in lines:
        size = style.measure_size(line).boundedTo(QSizeF(max_width, 1e9))
        text_boxes.append(TextBox(line, QRectF(QPointF(position.x() - anchor_x * size.width(), top), size), style))
        top += size.height()
    return text_boxes


def paint_text_box(painter: QPainter, text_box: TextBox, theme: Theme) -> None:
    if text_box.has_background:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(with_opacity(theme.background, 0.94))
        painter.drawRoundedRect(text_box.rect.adjusted(-2, 0, 2, 0), 3, 3)
    runs = lay_out_line(text_box.text, text_box.text_style).runs
    theme_or_color = (
        theme
        if text_box.class_style is None
        else adjust_text_color(theme.get_class_color(text_box.class_style), QColor(theme.background))
    )
    paint_text_runs(
        painter,
        text_box.rect.center(),
        runs,
        theme_or_color,
        rotation_degrees=-90 * text_box.is_rotated,
        scale=text_box.scale,
    )
