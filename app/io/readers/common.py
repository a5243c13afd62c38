"""Types and checks that all table readers share: text rows, column headers and parse options."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from marginlab.core.errors import Refusal
from marginlab.core.formatting import format_list
from marginlab.core.validation import MAX_CELLS, MAX_TABLE_COLUMNS, check_size

TextRow = list[str]
NumberedRows = Iterator[tuple[int, TextRow]]  # Each row is paired with its 1-based line number.


class AmbiguousInputError(Refusal):
    """Raised if a file has several interpretations. Setting the option `option_name` resolves the ambiguity."""

    def __init__(self, message: str, option_name: str, candidates: list[str] | None = None) -> None:
        super().__init__(message)
        self.option_name, self.candidates = option_name, candidates or []


def create_unsupported_format_error(format_description: str) -> Refusal:
    return Refusal(f"Unsupported file format: {format_description}. Export the data as CSV.")


def check_column_count(column_count: int, min_count: int = 2) -> None:
    if column_count < min_count:
        raise Refusal(
            f"The table's column count is {column_count}, and the minimum is {min_count}."
            " Training requires a feature column and a label column."
        )


@dataclass(frozen=True)
class ParseOptions:
    """The user's options for parsing a file. An option that is None is detected automatically."""

    decimal: Literal["point", "comma"] | None = None
    header: bool | None = None
    sheet: str | None = None
    encoding: str | None = None
    skip: int = 0  # The number of lines to skip before the table.
    label_file: Path | None = None
    is_test_set: bool = False  # Selects a held-out matrix, such as Xtest, in a file that has several.
    default_sheet: str | None = None  # Applies if `sheet` is None and the file has a sheet of this name.

    @property
    def min_column_count(self) -> int:
        return 1 if self.label_file else 2

    def get_sheet(self, sheet_names: list[str]) -> str | None:
        return self.default_sheet if self.sheet is None and self.default_sheet in sheet_names else self.sheet


@dataclass(frozen=True)
class ColumnHeader:
    """A column's name, and the type and role that the file declares for it."""

    name: str = ""
    kind: Literal["number", "category", "text"] | None = None
    role: Literal["label", "feature", "unused", "set", "weight"] | None = None
    categories: tuple[str, ...] = ()  # The declared values of a categorical column, which are matched exactly.


def format_cell(value: object) -> str:
    """Return the text of a cell `value` from a typed format, such as JSON or a workbook.

    >>> format_cell(2.0), format_cell(1.234), format_cell(None)
    ('2', '1.2340', '')
    """
    if not isinstance(value, float):
        # A lone surrogate cannot be encoded for saving or printing.
        return "" if value is None else str(value).replace("\0", "").encode(errors="replace").decode(errors="replace")
    text = repr(value).removesuffix(".0")
    return text + "0" if text[-4:-3] == "." and "e" not in text else text  # 1.2340 cannot be parsed as thousands.


def select_sheet(requested_name: str | None, sheet_names: list[str], candidate_names: list[str]) -> str:
    """Return `requested_name`, or the only one of `candidate_names` if `requested_name` is None."""
    if requested_name is not None and requested_name not in sheet_names:
        raise Refusal(
            f"There is no sheet or array called {requested_name}. The choices are {format_list(sheet_names)}."
        )
    if requested_name is None and len(candidate_names) > 1:
        raise AmbiguousInputError(
            f"The file contains several tables: {format_list(candidate_names)}.", "sheet", sheet_names
        )
    return candidate_names[0] if requested_name is None else requested_name


def check_table_shape(row_count: int, column_count: int) -> None:
    check_size(row_count, 0)
    if column_count > MAX_TABLE_COLUMNS:
        raise Refusal(
            f"The table has {column_count:,} columns, and the limit is {MAX_TABLE_COLUMNS:,}. Remove some columns."
        )
    if row_count * column_count > MAX_CELLS:
        raise Refusal(f"The table exceeds the limit of {MAX_CELLS:,} cells. Use fewer rows or columns.")
