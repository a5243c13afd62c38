"""Layout of the statistics and cards that the side panel and slides show."""

import functools
import re
import unicodedata

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen

from marginlab.app.rendering.text.layout import TextLayout, TextRun, TextStyle
from marginlab.app.rendering.theme import DEFAULT_FONT_SIZE, Theme
from marginlab.core.formatting import Card, Stat

CARD_PADDING = 13
_STATS_ROW_HEIGHT, _TITLE_HEIGHT, _TABLE_ROW_HEIGHT, _LINE_GAP = 48, 23, 23, 4
_VARIABLE = re.compile(r"(?<![a-zA-Z])(?!e[\d−]|is|of|so|to)[a-gi-zA-Z]{1,2}(?![a-zA-Z])|[αβηεξγμφ]")

_BODY_STYLE = TextStyle(DEFAULT_FONT_SIZE)
_DETAIL_STYLE = TextStyle(DEFAULT_FONT_SIZE, color_name="muted")
_VALUE_STYLE = TextStyle(DEFAULT_FONT_SIZE, is_bold=True)
_FORMULA_STYLE = TextStyle(14, uses_math_font=True)
_TITLE_STYLE = TextStyle(is_bold=True, color_name="muted")
_STAT_VALUE_STYLE, _STAT_TOTAL_STYLE = TextStyle(22, is_bold=True), TextStyle()
_STAT_LABEL_STYLE = TextStyle(color_name="muted")


def italicize_variables(formula: str) -> str:
    """Return `formula` with each match of `_VARIABLE` converted to Unicode mathematical italic letters."""

    def italicize_letter(letter: str) -> str:
        *_, case, _, name = unicodedata.name(letter).split()
        return unicodedata.lookup(f"MATHEMATICAL ITALIC {case} {name}")

    return _VARIABLE.sub(lambda match: "".join(map(italicize_letter, match[0])), formula.replace("ŷ", "y\u0302"))


def paint_card_background(painter: QPainter, rect: QRectF, theme: Theme) -> None:
    painter.setPen(QPen(QColor(theme.separator), 1))
    painter.setBrush(QColor(theme.background))
    painter.drawRoundedRect(rect.adjusted(0.5, 0.5, -0.5, -0.5), 10, 10)


@functools.lru_cache(maxsize=64)  # Cached, because the slide layout calls this repeatedly with the same widths.
def lay_out_stats(stats: tuple[Stat, ...], width: float) -> TextLayout:
    """Lay out `stats` from left to right, each value above its label, wrapping at `width`."""
    total_texts = [f" / {stat.total}" * bool(stat.total) for stat in stats]
    stat_widths = [
        max(
            _STAT_VALUE_STYLE.measure_width(stat.value) + _STAT_TOTAL_STYLE.measure_width(total_text),
            _STAT_LABEL_STYLE.measure_width(stat.label),
        )
        for stat, total_text in zip(stats, total_texts, strict=True)
    ]
    gap = min(max((width - sum(stat_widths)) / max(len(stats) - 1, 1), 9), 24)
    x, y, runs = 0.0, 0.0, list[TextRun]()
    for stat, total_text, stat_width in zip(stats, total_texts, stat_widths, strict=True):
        if x and x + stat_width > width + 2:
            x, y = 0.0, y + _STATS_ROW_HEIGHT
        value_run = TextRun.from_text(stat.value, _STAT_VALUE_STYLE, x, y + 20)
        runs += value_run, TextRun.from_text(total_text, _STAT_TOTAL_STYLE, x + value_run.width, y + 20)
        runs.append(TextRun.from_text(stat.label, _STAT_LABEL_STYLE, x, y + 39))
        x += stat_width + gap
    return TextLayout(tuple(runs), width, y + _STATS_ROW_HEIGHT - 4 if stats else 0.0)


def lay_out_card(card: Card, width: float) -> TextLayout:
    runs = [TextRun.from_text(card.title, _TITLE_STYLE, 0, 7 + _TITLE_STYLE.cap_height / 2)]
    top = float(_TITLE_HEIGHT)
    if card.kind == "table":
        rows = [line.split("\t") for line in card.lines]
        value_column_width = max(_VALUE_STYLE.measure_width(value) for *_, value in rows) + 12
        for name, detail, value in rows:
            runs += _lay_out_table_row(name, detail, value, top, width, width - value_column_width)
            top += _TABLE_ROW_HEIGHT
    else:
        for line in card.lines:
            run = _lay_out_paragraph(line, card.kind == "formula", top, width)
            runs.append(run)
            top += run.height
    return TextLayout(tuple(runs), width, top - _LINE_GAP)


def get_table_row_rect(card_rect: QRectF, line_index: int) -> QRectF:
    """Return the rectangle of the line at `line_index` of a table card that is painted in `card_rect`."""
    top = card_rect.top() + CARD_PADDING + _TITLE_HEIGHT + line_index * _TABLE_ROW_HEIGHT - _LINE_GAP / 2
    return QRectF(card_rect.left() + CARD_PADDING / 2, top, card_rect.width() - CARD_PADDING, _TABLE_ROW_HEIGHT)


def _lay_out_table_row(
    name: str, detail: str, value: str, top: float, width: float, name_column_width: float
) -> list[TextRun]:
    """Return the runs of one row. `detail` is omitted unless it fits in `name_column_width` beside `name`."""
    baseline = top + (_TABLE_ROW_HEIGHT - _LINE_GAP + _BODY_STYLE.cap_height) / 2
    visible_name = name
    if _BODY_STYLE.measure_width(name) > name_column_width:
        visible_name = QFontMetricsF(_BODY_STYLE.font).elidedText(name, Qt.TextElideMode.ElideRight, name_column_width)
    runs = [
        TextRun.from_text(value, _VALUE_STYLE, width - _VALUE_STYLE.measure_width(value), baseline),
        TextRun.from_text(visible_name, _BODY_STYLE, 0, baseline),
    ]
    if _BODY_STYLE.measure_width(f"{name} {detail}") < name_column_width:
        left = name_column_width - _DETAIL_STYLE.measure_width(detail)
        runs.append(TextRun.from_text(detail, _DETAIL_STYLE, left, baseline))
    return runs


@functools.lru_cache(maxsize=256)
def _lay_out_paragraph(line: str, is_formula: bool, top: float, width: float) -> TextRun:
    """Return `line` as a wrapped run whose height includes the gap below it."""
    text, style = (italicize_variables(line), _FORMULA_STYLE) if is_formula else (line, _BODY_STYLE)
    run = TextRun.from_paragraph(text, style, top, width)
    return run._replace(height=run.height + _LINE_GAP)
