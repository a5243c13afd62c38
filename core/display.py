"""The text and HTML representations that a notebook displays. Every cell is escaped here."""

import html
from collections.abc import Iterable, Sequence

import numpy as np

from marginlab.core.formatting import Card, format_number, truncate_text

MAX_DISPLAYED_ROWS = 60
_MAX_LIST_ITEMS = 6
_DISPLAY_DIGITS = 4


def format_display_value(value: object) -> str:
    """Return `value` as short text, with numbers rounded and long sequences and strings truncated.

    >>> format_display_value([0.123456, "a", 7]), format_display_value(list(range(100)))
    ('[0.1235, a, 7]', '[0, 1, 2, 3, 4, 5, …]')
    """
    if isinstance(value, list | tuple | np.ndarray):
        items = [*map(format_display_value, value[:_MAX_LIST_ITEMS]), *"…" * (len(value) > _MAX_LIST_ITEMS)]
        return f"[{', '.join(items)}]"
    return format_number(value, _DISPLAY_DIGITS) if isinstance(value, float) else truncate_text(str(value))


def format_html_table(caption: str, rows: Iterable[Sequence[str]], titles: Sequence[str] = (), footer: str = "") -> str:
    """Return an HTML table of the plain text in `caption`, `titles`, `rows` and `footer`.

    The CSS classes of the enclosing `div` prevent MathJax from typesetting the text between two dollar signs.
    """

    def format_row(cells: Sequence[str], tag: str) -> str:
        formatted_cells = (f'<{tag} style="text-align: left">{html.escape(cell)}</{tag}>' for cell in cells)
        return f"<tr>{''.join(formatted_cells)}</tr>"

    header_html = f"<thead>{format_row(titles, 'th')}</thead>" if titles else ""
    body_html = "".join(format_row(cells, "td") for cells in rows)
    footer_html = f"<p>{html.escape(footer)}</p>" if footer else ""
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{html.escape(caption)}</b></p>'
        f"<table>{header_html}<tbody>{body_html}</tbody></table>{footer_html}</div>"
    )


def format_html_card(card: Card) -> str:
    """Return `card` as an HTML table, with one row for each of its lines."""
    return format_html_table(card.title, (line.split("\t") for line in card.lines))


def describe_omitted_rows(row_count: int) -> str:
    """Return a note that only `MAX_DISPLAYED_ROWS` of `row_count` rows are shown, or "" if all are."""
    return f"{MAX_DISPLAYED_ROWS} of {row_count:,} rows are shown." if row_count > MAX_DISPLAYED_ROWS else ""
