"""`ParsedTable`, the table of typed columns that every reader returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from marginlab.app.io.readers.common import ColumnHeader
from marginlab.app.io.readers.decimal_columns import DecimalCells
from marginlab.app.io.readers.number_parsing import CELL_SEPARATOR, mask_out_of_range
from marginlab.core.arrays import FloatArray, IntArray

MAX_DISTINCT_VALUES = 1280


@dataclass(frozen=True, eq=False)
class TableColumn:
    header: ColumnHeader
    content: str | DecimalCells | None  # A string joins the cells, in 1/8 of a list's memory. None for binary formats.
    numbers: FloatArray | None  # NaN marks a cell that is not a number. None for a text column.
    is_named: bool = True  # False if the name was generated from the column index.

    @classmethod
    def from_numbers(cls, header: ColumnHeader, numbers: FloatArray, is_named: bool = True) -> "TableColumn":
        return cls(header, None, mask_out_of_range(numbers), is_named)

    @property
    def name(self) -> str:
        return self.header.name

    @property
    def joined_text(self) -> str | None:
        return self.content.joined_text if isinstance(self.content, DecimalCells) else self.content

    def create_cell_getter(self) -> Callable[[int], str]:
        """Return a function from a row index to its cell. For `DecimalCells`, this extracts no other row's text."""
        return self.content.get_cell if isinstance(self.content, DecimalCells) else self.get_cells().__getitem__

    def get_cells(self, max_count: int | None = None) -> list[str]:
        if self.joined_text is not None:
            return self.joined_text.split(CELL_SEPARATOR, -1 if max_count is None else max_count)[:max_count]
        assert self.numbers is not None
        return [f"{value + 0.0:.15g}" if value == value else "" for value in self.numbers[:max_count].tolist()]

    @cached_property
    def factorized_cells(self) -> tuple[list[str], IntArray] | None:
        """The distinct cells and each row's index into them, or None if there are over `MAX_DISTINCT_VALUES`."""
        if len(set(self.get_cells(2 * MAX_DISTINCT_VALUES))) > MAX_DISTINCT_VALUES:
            return None
        cells = self.get_cells()
        cell_indices = {cell: index for index, cell in enumerate(dict.fromkeys(cells))}
        if len(cell_indices) > MAX_DISTINCT_VALUES:
            return None
        return list(cell_indices), np.fromiter(map(cell_indices.__getitem__, cells), np.int16, len(cells))

    @cached_property
    def is_integer(self) -> bool:
        """Whether the column is numeric and has no fractional value."""
        return self.numbers is not None and not any(
            (values > np.floor(values)).any() for values in (self.numbers[:100], self.numbers)
        )

    @cached_property
    def is_binary(self) -> bool:
        """Whether the column contains both 0 and 1 (or False and True), and no other number."""
        if self.numbers is None:
            return False
        is_zero, is_one = self.numbers == 0, self.numbers == 1
        return bool(is_zero.any() and is_one.any() and (is_zero | is_one | np.isnan(self.numbers)).all())


@dataclass(frozen=True, eq=False)
class ParsedTable:
    columns: tuple[TableColumn, ...]
    line_numbers: IntArray  # Each row's 1-based line number in the file.
    name: str = ""
    is_sparse: bool = False  # If true, an absent column is all zeros.
    has_label_last: bool = False  # If true, the format's convention is that the last categorical column is the label.
    encoding: str = ""
    sheet_names: tuple[str, ...] = ()  # All sheets in the file. `sheet_name` is the one that was read.
    sheet_name: str = ""
    ambiguities: tuple[str, ...] = ()  # Warnings about properties that the reader inferred heuristically.
    empty_column_names: tuple[str, ...] = ()  # Headers with no value below them. They are not in `columns`.

    @classmethod
    def from_columns(cls, columns: Sequence[TableColumn], line_numbers: IntArray) -> "ParsedTable":
        """Create a table from `columns`, generating a unique name for each unnamed or duplicate column."""
        columns_by_name: dict[str, TableColumn] = {}
        for index, column in enumerate(columns):
            name = column.name or f"column {index}"
            while name in columns_by_name:
                name += f" ({index})"
            is_named = column.is_named and bool(column.name)
            columns_by_name[name] = replace(column, header=replace(column.header, name=name), is_named=is_named)
        return cls(tuple(columns_by_name.values()), line_numbers)

    def __len__(self) -> int:
        return len(self.line_numbers)

    @property
    def column_names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def has_header(self) -> bool:
        return any(column.is_named for column in self.columns)

    def find_columns_by_role(self, role: str) -> list[int]:
        return [index for index, column in enumerate(self.columns) if column.header.role == role]
