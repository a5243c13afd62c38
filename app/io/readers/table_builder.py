"""Conversion of rows of text to typed columns."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from marginlab.app.io.csv_export import unescape_cell
from marginlab.app.io.readers.common import (
    ColumnHeader,
    NumberedRows,
    ParseOptions,
    check_column_count,
    check_table_shape,
)
from marginlab.app.io.readers.decimal_columns import DecimalCells, read_decimal_columns
from marginlab.app.io.readers.header_detection import HeaderDetector, get_trimmed_length
from marginlab.app.io.readers.number_parsing import (
    BOOLEAN_VALUES,
    CELL_SEPARATOR,
    MISSING_LABEL_TOKENS,
    get_type_sample,
    is_mostly_numeric,
    is_number,
    parse_numeric_columns,
)
from marginlab.app.io.readers.plain_text import get_plain_body, split_plain_columns
from marginlab.app.io.readers.table import ParsedTable, TableColumn
from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.errors import Refusal
from marginlab.core.formatting import format_list

_MAX_LEADING_ROWS = 240
_MAX_LEADING_CELLS = 100_000
_BATCH_ROW_COUNT = 250  # Small batches fit in the CPU cache and reduce garbage collection.
_FLAG_VALUES = {"0", "1", *BOOLEAN_VALUES, *MISSING_LABEL_TOKENS}


def build_table(rows: NumberedRows, parse_options: ParseOptions, separator: str = "", text: str = "") -> ParsedTable:
    """Build a table from `rows`, which may include titles, headers and comments.

    If `rows` are the lines of `text` split at `separator`, passing `text` enables the fast path for plain files.
    """
    detector = _read_leading_rows(rows)
    check_column_count(len(detector.nonempty_columns), parse_options.min_column_count)
    headers, first_data_index = detector.detect_headers(parse_options.header)
    column_count = max(detector.column_count, get_trimmed_length([header.name for header in headers]))
    headers = (headers + [ColumnHeader()] * column_count)[:column_count]
    used_columns = sorted({*detector.nonempty_columns, *(index for index, header in enumerate(headers) if header.name)})
    data_rows = chain(
        zip(detector.line_numbers[first_data_index:], detector.rows[first_data_index:], strict=True), rows
    )
    plain_columns = (
        _read_plain_columns(text, separator, detector.line_numbers[first_data_index], headers, parse_options.decimal)
        if text and first_data_index < len(detector.rows)
        else None
    )
    contents, line_numbers = plain_columns or _read_irregular_columns(data_rows, column_count, used_columns)
    table = _build_typed_table(
        headers, contents, line_numbers, parse_options.decimal, separator, parse_options.min_column_count
    )
    has_skipped_numbers = any(is_number(cell) for row in detector.rows[: max(first_data_index - 1, 0)] for cell in row)
    return replace(
        table,
        ambiguities=table.ambiguities
        + (f"The table was detected to start on line {line_numbers[0]:,}.",) * has_skipped_numbers,
    )


def build_table_with_headers(
    headers: Sequence[ColumnHeader], rows: NumberedRows, decimal: str | None = "point"
) -> ParsedTable:
    """Build a table for a format that declares its columns. Each of `rows` must have one cell per header."""
    check_table_shape(0, len(headers))
    return _build_typed_table(headers, *_join_columns(rows, len(headers)), decimal, "")


def convert_numeric_columns(table: ParsedTable, decimal: str | None, separator: str = "") -> ParsedTable:
    """Return `table` with `numbers` parsed for each text column that is numeric."""
    numeric_texts: dict[str, str] = {}
    parsed_numbers: dict[str, FloatArray] = {}
    for column in table.columns:
        if isinstance(column.content, DecimalCells):  # Its decimal mark can resolve an ambiguity in another column.
            numeric_texts[column.name], parsed_numbers[column.name] = (
                column.content.leading_text,
                column.content.numbers,
            )
        elif column.content and _is_numeric_column(column):
            numeric_texts[column.name] = column.content
    numbers = dict(
        zip(numeric_texts, parse_numeric_columns(list(numeric_texts.items()), decimal, separator), strict=True)
    )
    numbers |= parsed_numbers
    columns = (replace(column, numbers=numbers.get(column.name, column.numbers)) for column in table.columns)
    return replace(table, columns=tuple(columns))


def _read_leading_rows(rows: NumberedRows) -> HeaderDetector:
    leading_rows, line_numbers, column_count = [], [], 0
    for line_number, row in rows:
        if "".join(row).strip():
            row = [cell.strip() for cell in row]
            leading_rows.append(row[: get_trimmed_length(row)])
            line_numbers.append(line_number)
            check_table_shape(0, column_count := max(column_count, len(leading_rows[-1])))
            if len(leading_rows) >= min(_MAX_LEADING_ROWS, max(12, _MAX_LEADING_CELLS // column_count)):
                break
    if not leading_rows:
        raise Refusal("The table is empty.")
    return HeaderDetector([row + [""] * (column_count - len(row)) for row in leading_rows], line_numbers)


def _read_plain_columns(
    text: str, separator: str, first_line_number: int, headers: list[ColumnHeader], decimal: str | None
) -> tuple[Sequence[str | DecimalCells], IntArray] | None:
    """Return the columns of `text` and the line numbers, or None if the row-by-row parser is required."""
    if not (plain_body := get_plain_body(text, separator, first_line_number, len(headers))):
        return None
    body, line_numbers = plain_body
    contents = read_decimal_columns(body, separator, headers, decimal) or split_plain_columns(
        body, separator, len(headers)
    )
    return (contents, line_numbers) if contents else None


def _read_irregular_columns(
    rows: NumberedRows, column_count: int, used_columns: list[int]
) -> tuple[list[str], IntArray]:
    """Return each column's joined cells and the line numbers of `rows`, whose widths may differ from `column_count`."""
    truncated_rows: dict[str, int] = {}
    column_texts, line_numbers = _join_columns(
        _normalize_row_widths(rows, column_count, used_columns, truncated_rows), column_count
    )
    _check_truncated_rows(truncated_rows, column_texts[-1], line_numbers, column_count)
    return column_texts, line_numbers


def _normalize_row_widths(
    rows: NumberedRows, column_count: int, used_columns: list[int], truncated_rows: dict[str, int]
) -> NumberedRows:
    """Yield `rows` padded or truncated to `column_count`. Doubled separators or a trailing comment can lengthen a row.

    For each row whose extra cells were assumed to be a comment, add its last cell and line to `truncated_rows`.
    """
    for line_number, row in rows:
        if len(row) == column_count and row[0].strip():
            yield line_number, row
        elif "".join(row[column_count:]).strip():
            cells = [cell for cell in map(str.strip, row) if cell]
            if len(cells) == len(used_columns):
                cells_by_column = dict(zip(used_columns, cells, strict=True))
                row = [cells_by_column.get(index, "") for index in range(column_count)]
            elif sum(map(is_number, cells)) >= len(cells) / 3:
                if any(is_number(cell.strip()) for cell in row[column_count:]):
                    raise _create_long_row_error(line_number, column_count)
                truncated_rows.setdefault(row[column_count - 1].strip(), line_number)
            yield line_number, row[:column_count]
        elif "".join(row).strip():
            yield line_number, row[:column_count] + [""] * (column_count - len(row))


def _check_truncated_rows(
    truncated_rows: dict[str, int], last_column_text: str, line_numbers: IntArray, column_count: int
) -> None:
    """Raise `Refusal` unless each key of `truncated_rows` also occurs as the last cell of an untruncated row."""
    if truncated_rows:
        truncated_lines = set(truncated_rows.values())
        cells = zip(last_column_text.split(CELL_SEPARATOR), line_numbers.tolist(), strict=True)
        regular_last_cells = {cell for cell, line_number in cells if line_number not in truncated_lines}
        if irregular_lines := [
            line_number for last_cell, line_number in truncated_rows.items() if last_cell not in regular_last_cells
        ]:
            raise _create_long_row_error(irregular_lines[0], column_count)


def _create_long_row_error(line_number: int, column_count: int) -> Refusal:
    return Refusal(
        f"Line {line_number:,} has more cells than the {column_count} of the other rows."
        " Quote any value that contains the separator."
    )


def _join_columns(rows: NumberedRows, column_count: int) -> tuple[list[str], IntArray]:
    """Return each column's cells joined into one string, and the line numbers of `rows`."""
    column_chunks: list[list[str]] = [[] for _ in range(column_count)]
    line_numbers: list[int] = []
    while batch := list(islice(rows, max(1, min(_BATCH_ROW_COUNT, 10 * _MAX_LEADING_CELLS // column_count)))):
        batch_line_numbers, cells = zip(*batch, strict=True)
        line_numbers += batch_line_numbers
        check_table_shape(len(line_numbers), column_count)
        for chunks, column in zip(column_chunks, zip(*cells, strict=True), strict=True):
            chunks.append(CELL_SEPARATOR.join(map(str.strip, column)))
    if not line_numbers:
        raise Refusal("The table has a header but no rows.")
    return [CELL_SEPARATOR.join(column_chunks.pop(0)) for _ in range(column_count)], np.array(line_numbers)


def _build_typed_table(
    headers: Sequence[ColumnHeader],
    contents: Sequence[str | DecimalCells],
    line_numbers: IntArray,
    decimal: str | None,
    separator: str,
    min_column_count: int = 2,
) -> ParsedTable:
    columns = [TableColumn(header, content, None) for header, content in zip(headers, contents, strict=True)]
    table = ParsedTable.from_columns(
        [column for column in columns if column.name or not _is_empty(column)], line_numbers
    )
    is_export = bool(table.find_columns_by_role("set"))  # An export's label is empty if every row is a query point.
    columns = [
        column for column in table.columns if not _is_empty(column) or (is_export and column.header.role == "label")
    ]
    kept_names = {column.name for column in columns}
    empty_names = tuple(name for name in table.column_names if name not in kept_names)
    if empty_names and len(columns) < min_column_count:
        raise Refusal(f"A table needs a feature and a label, but these columns are empty: {format_list(empty_names)}.")
    check_column_count(len(columns), min_column_count)
    if is_export:
        columns = [_unescape_label_column(column) if column.header.role == "label" else column for column in columns]
    return convert_numeric_columns(
        ParsedTable(tuple(columns), line_numbers, empty_column_names=empty_names), decimal, separator
    )


def _is_empty(column: TableColumn) -> bool:
    return isinstance(column.content, str) and not column.content.strip(CELL_SEPARATOR)


def _unescape_label_column(label_column: TableColumn) -> TableColumn:
    cells = list(map(unescape_cell, label_column.get_cells()))
    header = replace(label_column.header, categories=tuple(filter(None, dict.fromkeys(cells))))
    return replace(label_column, header=header, content=CELL_SEPARATOR.join(cells))


def _is_numeric_column(column: TableColumn) -> bool:
    if column.header.kind in ("number", "text"):
        return column.header.kind == "number"
    if column.header.kind == "category":  # A 0/1 category is already an indicator.
        return column.header.role != "label" and {cell.lower() for cell in column.get_cells()} <= _FLAG_VALUES
    return is_mostly_numeric(_sample_cells(column))


def _sample_cells(column: TableColumn) -> list[str]:
    """Return a sample of the nonempty cells of `column`, without splitting its text."""
    content = f"{CELL_SEPARATOR}{column.joined_text}{CELL_SEPARATOR}".encode(errors="replace")
    separator_offsets = np.flatnonzero(np.frombuffer(content, np.uint8) == ord(CELL_SEPARATOR))
    nonempty_rows = np.flatnonzero(np.diff(separator_offsets) > 1)
    sample_rows = nonempty_rows[get_type_sample(range(len(nonempty_rows)))]
    return [content[separator_offsets[row] + 1 : separator_offsets[row + 1]].decode() for row in sample_rows]
