"""Converts a slide's markup, statistics, cards and tables to HTML. All text is escaped here."""

from collections.abc import Iterable, Sequence
from html import escape

from PySide6.QtGui import QColor, QPainter

from marginlab.app.lessons.markup import PAUSE_MARK, TextSpan, parse_markup
from marginlab.app.lessons.slide_tables import SlideTable
from marginlab.app.rendering.cards import italicize_variables
from marginlab.app.rendering.export.web.fragments import FragmentTable
from marginlab.app.rendering.text.math_text import measure_formula, paint_formula
from marginlab.app.rendering.text.rich_text import is_display_paragraph, split_paragraphs, strip_prefix
from marginlab.app.rendering.theme import LIGHT_THEME, get_font
from marginlab.core.formatting import Card, Stat

_FORMULA_FONT_SIZE = 100


class MarkupConverter:
    """Converts slide markup to HTML, and stores the outlines of its formulas in `fragment_table`."""

    def __init__(self, fragment_table: FragmentTable) -> None:
        self._fragment_table = fragment_table
        self._formula_cache: dict[tuple[str, bool], str] = {}

    def convert_line(self, markup: str) -> str:
        """Return `markup` as inline HTML."""
        return "".join(self._convert_span(span, is_display_style=False) for span in parse_markup(markup))

    def convert_paragraphs(self, markup: str) -> str:
        """Return a `<p>` for each line of `markup`. Its `data-pause` is the number of pauses up to that line."""
        paragraphs, pause_count = [], 0
        for spans in split_paragraphs(parse_markup(markup.strip())) if markup.strip() else ():
            paused_spans = strip_prefix(spans, PAUSE_MARK)
            pause_count += bool(paused_spans)
            item_spans = strip_prefix(paused_spans or spans, "- ")
            content_spans = item_spans or paused_spans or spans
            content = "".join(self._convert_span(span, is_display_paragraph(content_spans)) for span in content_spans)
            paragraphs.append(f'<p class="{"item" * bool(item_spans)}" data-pause="{pause_count}">{content}</p>')
        return "".join(paragraphs)

    def _convert_span(self, span: TextSpan, is_display_style: bool) -> str:
        if span.is_formula:
            if (cache_key := (span.text, is_display_style)) not in self._formula_cache:
                self._formula_cache[cache_key] = self._convert_formula(*cache_key)
            return self._formula_cache[cache_key]
        content = f"<em>{escape(span.text)}</em>" if span.is_italic else escape(span.text)
        return f"<strong>{content}</strong>" if span.is_bold else content

    def _convert_formula(self, latex: str, is_display_style: bool) -> str:
        """Return `latex` as a baseline-aligned `<svg>`, or as escaped source text if typesetting fails."""
        font = get_font(_FORMULA_FONT_SIZE)
        if not (bounds := measure_formula(latex, font, is_display_style=is_display_style)):
            return escape(f"${latex}$")

        def paint_outlines(painter: QPainter) -> None:
            painter.setFont(font)
            painter.setPen(QColor(LIGHT_THEME.foreground))
            paint_formula(painter, latex, is_display_style=is_display_style)

        width_em, descent_em = bounds.width() / _FORMULA_FONT_SIZE, bounds.bottom() / _FORMULA_FONT_SIZE
        style = f"width:{width_em:.2f}em;vertical-align:{-descent_em:.2f}em"
        svg = self._fragment_table.add_drawing(paint_outlines, bounds, latex, style)
        return f'<span class="formula{" display" * is_display_style}">{svg}</span>'


def format_stats(stats: Sequence[Stat]) -> str:
    entries = "".join(
        f"<div><b>{escape(stat.value)}</b>{escape(f' / {stat.total}') * bool(stat.total)}<br>{escape(stat.label)}</div>"
        for stat in stats
    )
    return f'<div class="stats">{entries}</div>' if stats else ""


def format_card(card: Card) -> str:
    if card.kind == "table":
        content = _format_rows((), (line.split("\t") for line in card.lines))
    else:
        lines = map(italicize_variables, card.lines) if card.kind == "formula" else card.lines
        content = "".join(f"<p>{escape(line)}</p>" for line in lines)
    return f'<div class="card {card.kind}-card"><h2>{escape(card.title)}</h2>{content}</div>'


def format_table(table: SlideTable) -> str:
    """Return `table` as HTML, with an ellipsis in place of its truncated rows."""
    ellipsis_rows = [("…",)] * (table.total_row_count > len(table.rows))
    rows = [*ellipsis_rows, *table.rows] if table.is_tail_aligned else [*table.rows, *ellipsis_rows]
    return f'<div class="card{" trace" * table.is_tail_aligned}">{_format_rows(table.column_titles, rows)}</div>'


def _format_rows(column_titles: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    header = "".join(f"<th>{escape(title)}</th>" for title in column_titles)
    body = "".join("<tr>" + "".join(f"<td>{escape(cell)}</td>" for cell in row) + "</tr>" for row in rows)
    return f"<table><thead><tr>{header}</tr></thead><tbody>{body}</tbody></table>"
