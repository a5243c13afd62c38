"""The fast path for plain columns of decimal numbers, which NumPy parses without creating a string for each cell."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from marginlab.app.io.readers.common import ColumnHeader
from marginlab.app.io.readers.number_parsing import (
    CELL_SEPARATOR,
    DECIMAL_SAMPLE_ROW_COUNT,
    find_decimal_marks,
    get_type_sample,
    is_mostly_numeric,
    mask_out_of_range,
)
from marginlab.app.io.readers.plain_text import BLOCK_LENGTH, split_plain_columns
from marginlab.core.arrays import FloatArray
from marginlab.core.validation import MAX_CLASSES

_MIN_ROW_COUNT = 2000  # For fewer rows, examining the samples costs more than it saves.
_BATCH_CELL_COUNT = 50_000  # NumPy holds the GIL for a whole batch, which the GUI thread waits for.


@dataclass(frozen=True, eq=False)
class _PlainLines:
    lines: list[str]
    separator: str
    column_count: int

    @cached_property
    def column_texts(self) -> list[str]:
        column_texts = split_plain_columns("\n".join(self.lines), self.separator, self.column_count)
        assert column_texts is not None
        return column_texts


@dataclass(frozen=True, eq=False)
class DecimalCells:
    """A column whose cells are all numbers. Its text, which is rarely needed, is extracted on demand."""

    numbers: FloatArray
    leading_text: str  # The first cells, joined. They determine the column's decimal mark.
    _source: _PlainLines
    _column_index: int

    @property
    def joined_text(self) -> str:
        return self._source.column_texts[self._column_index]

    def get_cell(self, row: int) -> str:
        return self._source.lines[row].split(self._source.separator)[self._column_index].strip()


def read_decimal_columns(
    body: str, separator: str, headers: Sequence[ColumnHeader], decimal: str | None
) -> list[str | DecimalCells] | None:
    """Return each column of the unquoted data rows `body`, as `DecimalCells` or else as its joined cells.

    Return None if no column has decimal numbers, if such a column has another value after its first rows, or if
    `split_plain_columns` would return None.
    """
    lines = body.split("\n")
    if len(lines) < _MIN_ROW_COUNT or not all(lines) or max(map(len, lines)) >= BLOCK_LENGTH:
        return None
    leading_texts = split_plain_columns("\n".join(lines[:DECIMAL_SAMPLE_ROW_COUNT]), separator, len(headers))
    sample_texts = split_plain_columns("\n".join(get_type_sample(lines)), separator, len(headers))
    if leading_texts is None or sample_texts is None:
        return None
    # Without any point, replacing the commas with points is reversible.
    decimal_mark = "." if "." in body or separator == "," else ","
    if decimal not in (None, "point" if decimal_mark == "." else "comma"):
        return None
    is_decimal = [
        header.kind is None and _is_decimal_column(leading_text, sample_text, decimal_mark)
        for header, leading_text, sample_text in zip(headers, leading_texts, sample_texts, strict=True)
    ]
    if not any(is_decimal):
        return None
    row_type = np.dtype([(str(index), float if is_number else object) for index, is_number in enumerate(is_decimal)])
    try:
        column_values = _parse_lines(lines, row_type, separator, decimal_mark)
    except ValueError:
        return None
    source = _PlainLines(lines, separator, len(headers))
    columns: list[str | DecimalCells] = []
    for index, values in enumerate(column_values):
        if is_decimal[index]:
            columns.append(DecimalCells(mask_out_of_range(values), leading_texts[index], source, index))
            continue
        cells = list(map(str.strip, values.tolist()))
        if index == 0 and not all(cells):
            return None
        columns.append(CELL_SEPARATOR.join(cells).replace(".", decimal_mark))
    return columns


def _parse_lines(lines: list[str], row_type: np.dtype[Any], separator: str, decimal_mark: str) -> list[NDArray[Any]]:
    """Return an array for each field of `row_type`, or raise `ValueError` if one of `lines` does not match it."""
    fields = {name: np.empty(len(lines), row_type[name]) for name in row_type.names or ()}
    batch_size = 1 + _BATCH_CELL_COUNT // len(fields)
    for start in range(0, len(lines), batch_size):
        batch = lines[start : start + batch_size]
        if decimal_mark == ",":
            batch = [line.replace(",", ".") for line in batch]
        rows = np.loadtxt(batch, row_type, comments=None, delimiter=separator, ndmin=1)
        for name, values in fields.items():
            values[start : start + batch_size] = rows[name]
    return list(fields.values())


def _is_decimal_column(leading_text: str, sample_text: str, decimal_mark: str) -> bool:
    """Return whether a column is numeric, has `decimal_mark`, and starts with plain numbers too varied to be labels."""
    cells = leading_text.replace(decimal_mark, ".").split(CELL_SEPARATOR)
    try:
        if len(set(map(float, cells))) <= MAX_CLASSES:
            return False
    except ValueError:
        return False
    return find_decimal_marks(leading_text) == {decimal_mark} and is_mostly_numeric(sample_text.split(CELL_SEPARATOR))
