"""The text model that labels, slides and cards share: one style, one line breaker and one painting routine."""

import functools
import math
from collections.abc import Callable, Iterable
from enum import Enum, auto
from typing import NamedTuple, TypeVar

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QFontMetricsF, QPainter

from marginlab.app.rendering.text.math_text import (
    has_formula,
    measure_formula,
    paint_formula,
    split_formulas,
    split_words,
)
from marginlab.app.rendering.theme import SMALL_FONT_SIZE, Theme, get_font

Word = TypeVar("Word")
_LINE_HEIGHT_EM, _CAP_HEIGHT_EM = 1.2, 0.72
_RUN_ASCENT_EM, _RUN_HEIGHT_EM = 1.1, 1.5  # Large enough for any glyph.


class TextStyle(NamedTuple):
    """A font and a color. It holds no QFont, so it can be cached and shared among threads."""

    font_size: int = SMALL_FONT_SIZE  # Pixels.
    is_bold: bool = False
    color_name: str = "foreground"  # An attribute of `Theme`.
    is_serif: bool = False
    has_formulas: bool = False  # Typeset `$…$` as LaTeX. Only for text that the user typed, never for data.
    is_italic: bool = False
    uses_math_font: bool = False  # For formulas that are written in Unicode.

    @property
    def font(self) -> QFont:
        font = get_font(self.font_size, bold=self.is_bold, formula=self.uses_math_font, serif=self.is_serif)
        if self.is_italic:
            font.setItalic(True)
        return font

    @property
    def line_height(self) -> float:
        return self.font_size * _LINE_HEIGHT_EM

    @property
    def cap_height(self) -> float:
        return _measure_cap_height(self)

    def measure_size(self, text: str) -> QSizeF:
        line_layout = lay_out_line(text, self)
        return QSizeF(line_layout.width, line_layout.height)

    def measure_width(self, text: str) -> float:
        return lay_out_line(text, self).width

    def measure_height(self, lines: Iterable[str]) -> float:
        return sum(lay_out_line(line, self).height for line in lines)

    def elide_text(self, text: str, width: float) -> str:
        """Elide the middle of `text` so that it fits in `width`. Text with a formula is returned unchanged.

        The middle is elided because similar names usually differ at their ends.
        """
        if self.measure_width(text) <= width or (self.has_formulas and has_formula(text)):
            return text
        return QFontMetricsF(self.font).elidedText(text, Qt.TextElideMode.ElideMiddle, width - 1)

    def fill_lines(self, text: str, width: float, max_lines: float = math.inf) -> list[str]:
        """Split `text` greedily into at most `max_lines` lines, breaking where a line would exceed `width`."""
        words = split_words(text) if self.has_formulas else text.split()
        lines = break_lines(words, lambda line: self.measure_width(" ".join(line)), width, max_lines)
        return [" ".join(line) for line in lines]

    def wrap_text(self, text: str, width: float, max_lines: int) -> tuple[str, ...]:
        """Split `text` into at most `max_lines` lines of similar length, each elided to `width`."""
        return _wrap_balanced(text, self, width, max_lines)


class RunKind(Enum):
    TEXT = auto()
    INLINE_FORMULA = auto()
    DISPLAY_FORMULA = auto()
    PARAGRAPH = auto()  # Plain text that Qt wraps within the run's box.


class TextRun(NamedTuple):
    """Text in one style, or one LaTeX formula, positioned relative to the origin of its layout."""

    text: str
    style: TextStyle
    left: float
    top: float
    width: float
    height: float
    baseline: float  # Unused by a paragraph.
    kind: RunKind = RunKind.TEXT
    scale: float = 1.0  # Applies to formulas only.

    @classmethod
    def from_text(
        cls, text: str, style: TextStyle, left: float, baseline: float, width: float | None = None
    ) -> "TextRun":
        """Create a single-line run. `width` defaults to the measured width of `text`."""
        width = style.measure_width(text) if width is None else width
        top, height = baseline - _RUN_ASCENT_EM * style.font_size, _RUN_HEIGHT_EM * style.font_size
        return cls(text, style, left, top, width, height, baseline)

    @classmethod
    def from_paragraph(cls, text: str, style: TextStyle, top: float, width: float) -> "TextRun":
        """Create a run that wraps to `width` by Unicode's line-breaking rules."""
        height = _measure_paragraph_height(text, style, width)
        return cls(text, style, 0.0, top, width, height, top, RunKind.PARAGRAPH)


class TextLayout(NamedTuple):
    runs: tuple[TextRun, ...]
    width: float
    height: float


def break_lines(
    words: Iterable[Word], measure_line: Callable[[list[Word]], float], width: float, max_lines: float = math.inf
) -> list[list[Word]]:
    """Group `words` greedily into at most `max_lines` lines, measured by `measure_line`.

    A line exceeds `width` only if it is a single word or is line number `max_lines`.
    """
    lines: list[list[Word]] = []
    for word in words:
        if lines and (len(lines) >= max_lines or measure_line([*lines[-1], word]) <= width):
            lines[-1].append(word)
        else:
            lines.append([word])
    return lines


@functools.lru_cache(maxsize=8192)
def lay_out_line(text: str, style: TextStyle) -> TextLayout:
    """Lay out `text` in `style` as one line, centered on the origin. The layout's size bounds all its glyphs."""
    if not text:
        return TextLayout((), 0.0, 0.0)
    font = style.font
    metrics = QFontMetricsF(font)
    if not style.has_formulas:
        width = metrics.horizontalAdvance(text)
        run = TextRun.from_text(text, style, -width / 2, _CAP_HEIGHT_EM * style.font_size / 2, width)
        return TextLayout((run,), width, style.line_height)
    runs, width, height, baseline = [], 0.0, metrics.height(), metrics.capHeight() / 2
    for segment, is_formula in split_formulas(text):
        if is_formula and (box := measure_formula(segment, font)):
            run = TextRun.from_text(segment, style, width, baseline, box.width())._replace(kind=RunKind.INLINE_FORMULA)
            height = max(height, 2 * (-box.top() - baseline), 2 * (box.bottom() + baseline))
        else:
            plain_text = f"${segment}$" if is_formula else segment
            run = TextRun.from_text(plain_text, style, width, baseline, metrics.horizontalAdvance(plain_text))
        runs.append(run)
        width += run.width
    return TextLayout(tuple(run._replace(left=run.left - width / 2) for run in runs), width, height)


def paint_text_runs(
    painter: QPainter,
    origin: QPointF,
    runs: Iterable[TextRun],
    theme_or_color: Theme | QColor,
    *,
    rotation_degrees: float = 0.0,
    scale: float = 1.0,
) -> None:
    """Paint `runs`, rotated and scaled about `origin`. `theme_or_color` provides their colors."""
    for run in runs:
        painter.setFont(run.style.font)
        painter.setPen(
            QColor(getattr(theme_or_color, run.style.color_name))
            if isinstance(theme_or_color, Theme)
            else theme_or_color
        )
        if rotation_degrees == 0 and scale == 1:  # The common case takes half the time without a transform.
            _draw_run(painter, origin, run)
            continue
        painter.save()
        painter.translate(origin)
        painter.rotate(rotation_degrees)
        painter.scale(scale, scale)
        _draw_run(painter, QPointF(), run)
        painter.restore()


def _draw_run(painter: QPainter, origin: QPointF, run: TextRun) -> None:
    if run.kind is RunKind.TEXT:
        painter.drawText(origin + QPointF(run.left, run.baseline), run.text)
    elif run.kind is RunKind.PARAGRAPH:
        box = QRectF(run.left, run.top, run.width, run.height).translated(origin)
        painter.drawText(box, Qt.TextFlag.TextWordWrap, run.text)
    else:
        painter.save()
        painter.translate(origin + QPointF(run.left, run.baseline))
        painter.scale(run.scale, run.scale)
        paint_formula(painter, run.text, is_display_style=run.kind is RunKind.DISPLAY_FORMULA)
        painter.restore()


def paint_aligned_text(
    painter: QPainter,
    position: QPointF,
    text: str,
    style: TextStyle,
    theme_or_color: Theme | QColor,
    anchor_x: float = 0.5,
) -> None:
    """Paint one line, vertically centered on `position`, with the fraction `anchor_x` of its width to the left."""
    metrics = QFontMetrics(style.font)  # Integer metrics.
    width = metrics.horizontalAdvance(text)
    run = TextRun.from_text(text, style, -anchor_x * width, metrics.capHeight() / 2, width)
    paint_text_runs(painter, position, [run], theme_or_color)


@functools.lru_cache(maxsize=256)
def _wrap_balanced(text: str, style: TextStyle, width: float, max_lines: int) -> tuple[str, ...]:
    lines = style.fill_lines(text, width, max_lines)
    if len(lines) > 1:  # Refill at about the mean line width, so that the last line is not a single word.
        balanced_width = min(1.1 * sum(map(style.measure_width, lines)) / len(lines), width)
        balanced_lines = style.fill_lines(text, balanced_width, len(lines))
        lines = min(lines, balanced_lines, key=lambda candidate: max(map(style.measure_width, candidate)))
    return tuple(style.elide_text(line, width) for line in lines)


@functools.lru_cache(maxsize=256)
def _measure_paragraph_height(text: str, style: TextStyle, width: float) -> float:
    return QFontMetricsF(style.font).boundingRect(QRectF(0, 0, width, 1e4), Qt.TextFlag.TextWordWrap, text).height()


@functools.cache
def _measure_cap_height(style: TextStyle) -> float:
    return QFontMetricsF(style.font).capHeight()
