"""Parsing of numbers with locale-specific separators, currency symbols and other spreadsheet formatting."""

import contextlib
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from typing import TypeVar

import numpy as np

from marginlab.app.io.readers.common import AmbiguousInputError
from marginlab.core.arrays import FloatArray
from marginlab.core.formatting import truncate_text
from marginlab.core.validation import MAX_ABS_VALUE

T = TypeVar("T")

CELL_SEPARATOR = "\0"
MISSING_LABEL_TOKENS = {"", "na", "n/a", "nan", "?", "null", "#n/a", "<na>", "n.a.", "\\n"}
MISSING_NUMBER_TOKENS = MISSING_LABEL_TOKENS | {
    "none",
    "-",
    "--",
    "–",
    "—",
    ".",
    "..",
    "missing",
    "#div/0!",
    "#value!",
    "#num!",
    "#ref!",
}
DECIMAL_SAMPLE_ROW_COUNT = 201  # If these first rows determine a column's decimal mark, later rows are not examined.
BOOLEAN_VALUES = {"false": 0.0, "true": 1.0}

_NUMBER_LIKE = re.compile(
    r"['(]?[-+−–]?\s?[$€£¥]?\s?[-+−]?[.,]?\d[\d.,．，'’\s]*([eE][-+−]?\d+)?\s?[%$€£¥]?[-)']?|(?i:true|false)"
)
_AMBIGUOUS_NUMBER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # The mark can separate thousands or decimals.
_NUMBER_BY_DECIMAL_MARK = {
    decimal_mark: re.compile(
        rf"[-+]?(\d*|[1-9]\d{{0,2}}(\{thousands_mark}\d{{2,3}})*\{thousands_mark}\d{{3}})(\{decimal_mark}\d*)?([eE][-+]?\d+)?"
    )
    for decimal_mark, thousands_mark in (".,", ",.")
}
_NEEDS_NORMALIZATION = re.compile(r"[^0-9.,eE+-]|-$")
_UNIT_SYMBOLS = re.compile(r"\s?[$€£¥%]\s?|^'|'$")
_GROUPED_DIGITS = re.compile(r"[-+]?\d{1,3}([\s'’]\d{3})+([.,]\d*)?")
_TYPE_SAMPLE_ROW_COUNT = 200


def is_number(cell: str) -> bool:
    return _NUMBER_LIKE.fullmatch(cell) is not None


def is_text_cell(cell: str) -> bool:
    """Return whether `cell` is neither a number nor a missing value."""
    return not is_number(cell) and cell.lower() not in MISSING_NUMBER_TOKENS


def is_mostly_numeric(cells: Iterable[str]) -> bool:
    """Return whether more than half of the non-missing `cells` are numbers."""
    return sum(1 if is_number(cell) else -is_text_cell(cell) for cell in cells) > 0


def get_type_sample(rows: Sequence[T]) -> Sequence[T]:
    """Return the evenly spaced `rows`, at most `_TYPE_SAMPLE_ROW_COUNT`, that determine whether a column is numeric."""
    return rows[:: 1 + len(rows) // _TYPE_SAMPLE_ROW_COUNT]


def mask_out_of_range(numbers: FloatArray) -> FloatArray:
    return (
        np.where(is_out_of_range, np.nan, numbers)
        if (is_out_of_range := np.abs(numbers) > MAX_ABS_VALUE).any()
        else numbers
    )


def parse_numeric_columns(columns: list[tuple[str, str]], decimal: str | None, separator: str) -> list[FloatArray]:
    """Parse `columns`, which are (name, joined cells) pairs. A cell that is not a number becomes NaN.

    The decimal mark of an ambiguous cell such as 1,234 is `decimal` if given. Otherwise it is inferred from the
    unambiguous cells of the same column or, if there are none, of all `columns`.
    """
    # A point can separate thousands only in the locales that use semicolons as the separator.
    ambiguous_marks = ".," if separator == ";" else ","
    find_column_marks = cache(find_decimal_marks)
    find_table_marks = cache(lambda: set().union(*(find_column_marks(text) for _, text in columns)))

    def infer_decimal_mark(name: str, text: str) -> str:
        if decimal or not any(decimal_mark in text for decimal_mark in ambiguous_marks):
            return "," if decimal == "comma" else "."
        if len(decimal_marks := find_column_marks(text) or find_table_marks()) == 1:
            return min(decimal_marks)
        for cell in map(_normalize_number, text.split(CELL_SEPARATOR)):
            if _AMBIGUOUS_NUMBER.fullmatch(cell) and cell[-4] in ambiguous_marks:
                message = f"In {truncate_text(name)}, {cell} could have a decimal or a thousands separator."
                raise AmbiguousInputError(message, "decimal", ["point", "comma"])
        return "."

    return [mask_out_of_range(_parse_column(text, infer_decimal_mark(name, text))) for name, text in columns]


def find_decimal_marks(text: str) -> set[str]:
    """Return each decimal mark that is the only valid interpretation of some cell in `text`."""
    decimal_marks: set[str] = set()
    for row_index, cell in enumerate(text.split(CELL_SEPARATOR) if "." in text or "," in text else ()):
        if decimal_marks and row_index >= DECIMAL_SAMPLE_ROW_COUNT:
            break
        normalized_cell = _normalize_number(cell)
        if (
            len(
                valid_marks := [
                    decimal_mark
                    for decimal_mark in ".,"
                    if _NUMBER_BY_DECIMAL_MARK[decimal_mark].fullmatch(normalized_cell)
                ]
            )
            == 1
        ):
            decimal_marks.update(valid_marks)
    return decimal_marks


def _parse_column(text: str, decimal_mark: str) -> FloatArray:
    parse_formatted_cell: Callable[[str], float] = lru_cache(1000)(lambda cell: _parse_number(cell, decimal_mark))
    if decimal_mark == "," and "." in text:
        return np.fromiter(map(parse_formatted_cell, text.split(CELL_SEPARATOR)), np.float64)
    point_text = text.replace(",", ".") if decimal_mark == "," else text
    with contextlib.suppress(ValueError):  # NumPy's C parser rounds as `float` does, without a string for each cell.
        return np.loadtxt([point_text], delimiter=CELL_SEPARATOR, comments=None, ndmin=1)
    point_cells, numbers = point_text.split(CELL_SEPARATOR), []
    for point_cell, cell in zip(
        point_cells, text.split(CELL_SEPARATOR) if decimal_mark == "," else point_cells, strict=True
    ):
        try:
            numbers.append(float(point_cell))
        except ValueError:
            numbers.append(parse_formatted_cell(cell))
    return np.array(numbers)


def _parse_number(cell: str, preferred_mark: str) -> float:
    normalized_cell = _normalize_number(cell)
    for decimal_mark, thousands_mark in (".,", ",.") if preferred_mark == "." else (",.", ".,"):
        if _NUMBER_BY_DECIMAL_MARK[decimal_mark].fullmatch(normalized_cell):
            with contextlib.suppress(ValueError):
                return float(normalized_cell.replace(thousands_mark, "").replace(decimal_mark, "."))
    return BOOLEAN_VALUES.get(cell.lower(), math.nan)


def _normalize_number(cell: str) -> str:
    """Return `cell` without currency symbols, percent signs or digit-group spaces, and with a leading minus sign.

    >>> _normalize_number("($1 250.5)"), _normalize_number("12%"), _normalize_number("3,5-")
    ('-1250.5', '12', '-3,5')
    """
    if not _NEEDS_NORMALIZATION.search(cell):
        return cell
    cell = _UNIT_SYMBOLS.sub("", unicodedata.normalize("NFKC", cell).replace("−", "-").replace("–", "-"))
    if cell.endswith("-") or (cell.startswith("(") and cell.endswith(")")):
        cell = "-" + cell[:-1].removeprefix("(")
    return re.sub(r"[\s'’]", "", cell) if _GROUPED_DIGITS.fullmatch(cell) else cell
