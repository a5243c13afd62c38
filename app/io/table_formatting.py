"""Formatting of a table as tab-separated cells, Markdown, LaTeX or aligned columns, with user text escaped."""

import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from marginlab.core.errors import Refusal
from marginlab.core.learners.timeline import TraceTable
from marginlab.core.progress import Monitor

TABLE_STYLES = {"cells": "Cells", "markdown": "Markdown", "latex": "LaTeX"}
MAX_EXPORTED_TRACE_ROWS = 1_000_000
TableRow = Sequence[str]

_LATEX_MATH_SYMBOLS = {
    "α": r"\alpha",
    "η": r"\eta",
    "γ": r"\gamma",
    "ε": r"\varepsilon",
    "ξ": r"\xi",
    "ŷ": r"\hat y",
    "−": "-",
    "±": r"\pm",
}
_LATEX_ESCAPES = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "…": r"\dots{}"},
    **{"[": "{[}", "*": "{*}", "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"},
    **{character: f"${symbol}$" for character, symbol in _LATEX_MATH_SYMBOLS.items()},
    **{character: f"$_{unicodedata.normalize('NFKC', character)}$" for character in "₀₁₂₃₄₅₆₇₈₉ᵢⱼ"},
}
_LATEX_TRANSLATION = str.maketrans(_LATEX_ESCAPES)
_MARKDOWN_TRANSLATION = str.maketrans({character: f"\\{character}" for character in "\\`*_[]<>|$&~"})


def format_table(headers: TableRow | None, rows: Iterable[TableRow], style: str = "cells") -> str:
    """Return the table as text in `style`. If `headers` is None, the style is always "cells"."""
    return "".join(f"{line}\n" for line in iter_table_lines(headers, rows, style))


def iter_table_lines(headers: TableRow | None, rows: Iterable[TableRow], style: str) -> Iterator[str]:
    if headers is None or style == "cells":
        yield from (
            "\t".join(map(_format_spreadsheet_cell, row)) for row in itertools.chain(filter(None, [headers]), rows)
        )
    elif style == "markdown":
        yield _format_markdown_row(headers)
        yield "|" + " ---: |" * len(headers)
        yield from map(_format_markdown_row, rows)
    elif style == "latex":
        yield from (f"\\begin{{tabular}}{{{'r' * len(headers)}}}", _format_latex_row(headers), r"\hline")
        yield from map(_format_latex_row, rows)
        yield r"\end{tabular}"
    else:
        remaining_rows = iter(rows)
        leading_rows = [headers, *itertools.islice(remaining_rows, 1000)]
        column_widths = [max(map(len, column)) for column in zip(*leading_rows, strict=True)]
        yield from (
            "  ".join(map(str.rjust, row, column_widths)) for row in itertools.chain(leading_rows, remaining_rows)
        )


def iter_trace_rows(trace: TraceTable, monitor: Monitor) -> Iterator[TableRow]:
    if trace.row_count > MAX_EXPORTED_TRACE_ROWS:
        raise Refusal(f"The trace has {trace.row_count:,} rows, and the export limit is {MAX_EXPORTED_TRACE_ROWS:,}.")
    for index, row in enumerate(trace.format_rows(0, trace.row_count)):
        if index % 500 == 0:
            monitor.report_progress("Exporting the trace", index / trace.row_count)
        yield row


def _format_spreadsheet_cell(text: str) -> str:
    """Return `text` as one tab-separated cell, escaped so that a spreadsheet cannot evaluate it as a formula."""
    text = " ".join(text.replace("−", "-").split())
    if text[:1] in "=+-@" and not re.fullmatch(r"[-+]?[\d.]*(e[-+]?\d+)?", text):
        return "'" + text
    return '"' + text.replace('"', '""') + '"' if text.startswith('"') else text


def _format_markdown_row(row: TableRow) -> str:
    return "| " + " | ".join(" ".join(cell.split()).translate(_MARKDOWN_TRANSLATION) for cell in row) + " |"


def _format_latex_row(row: TableRow) -> str:
    return " & ".join(" ".join(cell.split()).translate(_LATEX_TRANSLATION).replace("$$", "") for cell in row) + r" \\"
