"""Parser for delimited text, such as CSV and TSV."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from marginlab.app.io.csv_export import SET_COLUMN
from marginlab.app.io.readers.common import NumberedRows, ParseOptions, TextRow
from marginlab.app.io.readers.table import ParsedTable
from marginlab.app.io.readers.table_builder import build_table
from marginlab.core.errors import Refusal

_SAMPLE_LINE_COUNT = 60
_BLOCK_LENGTH = 2_000_000  # In characters. It is also the maximum line length.
_PLAIN_NUMBER = re.compile(r"[-+−(]?[$€£]?[.,]?\d+([.,'’]\d+|\s\d{3})*([eE][-+]?\d+)?\s?[%€)]?")
_EXPORT_SEPARATOR = re.compile(rf'([,;\t])"?{SET_COLUMN}"?\1')


def iter_lines(text: str) -> Iterator[str]:
    """Yield the lines of `text`, splitting one block at a time to limit memory use."""
    block_start = 0
    while block_start < len(text):
        block_end = (
            text.rfind("\n", block_start, block_start + _BLOCK_LENGTH)
            if block_start + _BLOCK_LENGTH < len(text)
            else len(text)
        )
        if block_end < 0:
            raise Refusal(
                f"A line is longer than {_BLOCK_LENGTH:,} characters, which is the limit. Check the file's format."
            )
        yield from text[block_start:block_end].split("\n")
        block_start = block_end + 1


def get_sample_lines(text: str, skip_count: int = 0) -> list[str]:
    lines = text[:_BLOCK_LENGTH].split("\n", skip_count + 50 * _SAMPLE_LINE_COUNT)[
        skip_count : skip_count + 50 * _SAMPLE_LINE_COUNT
    ]
    return [line for line in lines if line.strip(" \t,;")][:_SAMPLE_LINE_COUNT]


def parse_delimited(text: str, parse_options: ParseOptions) -> ParsedTable:
    has_set_column = text.find(SET_COLUMN, 0, _BLOCK_LENGTH) >= 0  # Far faster than the pattern's search.
    export_match = _EXPORT_SEPARATOR.search(text, 0, _BLOCK_LENGTH) if has_set_column else None
    separator = export_match[1] if export_match else _detect_separator(get_sample_lines(text, parse_options.skip))
    return build_table(_iter_rows(text, separator, parse_options.skip), parse_options, separator, text)


def _detect_separator(lines: list[str]) -> str:
    """Return the separator that splits `lines` into the most uniform rows with the most numeric cells."""
    body_lines = [line[:2000] for line in lines[len(lines) // 2 :][:12]]  # Skip any title lines.
    is_tab_delimited = all("\t" in line for line in body_lines) and 2 * sum(map(_has_number_list, body_lines)) <= len(
        body_lines
    )

    def score_separator(separator: str) -> float:
        normalized_lines = [" ".join(line.split()) for line in body_lines] if separator == " " else body_lines
        rows = list(csv.reader(normalized_lines, delimiter=separator, skipinitialspace=True))
        width_counts = Counter(map(len, rows))
        uniformity_score = sum(count * (1 - 1 / (width + 0.001)) for width, count in width_counts.items() if width)
        cells = [cell.strip() for row in rows for cell in row if cell.strip()]
        numeric_fraction = sum(map(bool, map(_PLAIN_NUMBER.fullmatch, cells))) / max(len(cells), 1)
        penalty_factor = 0.3 if separator == " " and is_tab_delimited else 1.0
        return uniformity_score / max(len(width_counts), 1) * (numeric_fraction + 0.05) * penalty_factor

    return max("\t;|, ", key=score_separator)


def _has_number_list(line: str) -> bool:
    """Return whether a tab-delimited cell of `line` consists of several space-separated numbers."""
    cells = (cell.strip() for cell in line.split("\t"))
    return any(
        " " in cell and not _PLAIN_NUMBER.fullmatch(cell) and all(map(_PLAIN_NUMBER.fullmatch, cell.split()))
        for cell in cells
    )


def _iter_rows(text: str, separator: str, skip_count: int) -> NumberedRows:
    lines: Iterator[str] = islice(iter_lines(text), skip_count, None)
    if separator == " ":
        lines = map(_normalize_whitespace, lines)
    if '"' not in text:
        yield from (
            (line_number, line.split(separator)) for line_number, line in enumerate(lines, skip_count + 1) if line
        )
        return
    if '" ' in text and separator != " ":  # The csv module rejects spaces between a closing quote and the separator.
        padding_pattern = re.compile(
            rf'((?:^|{re.escape(separator)}) *"(?:[^"]|"")*+")(?: +(?={re.escape(separator)}|$))?'
        )
        lines = (padding_pattern.sub(r"\1", line) if '" ' in line else line for line in lines)
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True, strict=True)
    line_number = skip_count + 1
    try:
        for row in reader:
            end_line_number = skip_count + reader.line_num
            if end_line_number > line_number and _has_embedded_rows(row, separator):
                raise csv.Error
            yield line_number, row
            line_number = end_line_number + 1
    except csv.Error:
        raise Refusal(
            f"A quotation mark on line {line_number:,} is not closed, or is in the middle of a cell."
        ) from None


def _has_embedded_rows(row: TextRow, separator: str) -> bool:
    """Return whether a multi-line cell of `row` contains a full-width data row, which indicates stray quotes."""
    embedded_rows = (line.split(separator) for cell in row for line in cell.split("\n")[1:])
    return any(len(cells) == len(row) > 1 and any(map(_PLAIN_NUMBER.fullmatch, cells)) for cells in embedded_rows)


def _normalize_whitespace(line: str) -> str:
    """Return `line` with whitespace collapsed and a leading "#" removed, or "" if a number follows that "#"."""
    if "#" in line:
        line = "" if re.match(r"\s*#\s*[-+.]?\d", line) else line.lstrip("# \t")
    return " ".join(filter(None, line.replace("\t", " ").split(" ")))
