"""Detection of the header among a table's first rows. An explicit declaration takes precedence over the heuristics."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, takewhile
from typing import Literal

from marginlab.app.io.csv_export import RESULT_PREFIX, SET_COLUMN, unescape_cell
from marginlab.app.io.readers.common import AmbiguousInputError, ColumnHeader, TextRow
from marginlab.app.io.readers.number_parsing import is_mostly_numeric, is_number, is_text_cell
from marginlab.app.io.readers.orange import parse_orange_headers
from marginlab.core.formatting import format_list, truncate_text

LABEL_NAME_PATTERN = re.compile(
    r"(class|label|target|species|category|outcome|diagnosis|variety|survived)(e?s)?([ _.-]?(name|label|id|value))?",
    re.IGNORECASE,
)
_HEADER_SEARCH_ROW_COUNT = 60


def get_trimmed_length(row: TextRow) -> int:
    return next((length for length in range(len(row), 0, -1) if row[length - 1]), 0)


@dataclass(frozen=True)
class HeaderDetector:
    """Header heuristics for `rows`, the first nonempty rows of a table, padded to equal length."""

    rows: list[TextRow]
    line_numbers: list[int]

    @cached_property
    def body_rows(self) -> list[TextRow]:
        """The rows after the first half of the header search range, which are assumed to be data rows."""
        return self.rows[min(len(self.rows), _HEADER_SEARCH_ROW_COUNT) // 2 :]

    @cached_property
    def column_count(self) -> int:
        return Counter(map(get_trimmed_length, reversed(self.body_rows))).most_common(1)[0][0]

    @cached_property
    def nonempty_columns(self) -> list[int]:
        """The indices of the columns that have at least one nonempty cell."""
        return [index for index in range(self.column_count) if any(row[index] for row in self.rows)]

    @cached_property
    def numeric_columns(self) -> list[int]:
        return [index for index in self.nonempty_columns if is_mostly_numeric(row[index] for row in self.body_rows)]

    def detect_headers(self, has_header: bool | None) -> tuple[list[ColumnHeader], int]:
        """Return the column headers, which may be empty, and the index of the first data row."""
        if has_header is not False:
            if SET_COLUMN in self.rows[0][2:]:
                return _parse_export_headers(self.rows[0]), 1
            if orange_headers := parse_orange_headers(self.rows[:3]):
                return orange_headers
        header_index, first_data_index = (
            self._find_header(has_header) if self.numeric_columns else self._find_header_in_text_table(has_header)
        )
        names = [] if header_index is None else self.rows[header_index][: get_trimmed_length(self.rows[header_index])]
        if len(names) == self.column_count - 1 and _is_row_name_column(
            [row[0] for row in self.rows[first_data_index:]]
        ):
            names = ["", *names]  # R omits the header of the row names.
        return [
            ColumnHeader(truncate_text(re.sub(r"^# +", "", name).strip("'"), 200)) for name in names
        ], first_data_index

    def _count_misplaced_text_cells(self, row: TextRow) -> int:
        """Return the number of text cells that `row` has in numeric columns."""
        return sum(is_text_cell(row[index]) for index in self.numeric_columns)

    def _has_mostly_distinct_cells(self, row: TextRow) -> bool:
        return 2 * len(set(row) - {""}) > len(self.nonempty_columns)

    def _is_record(self, row: TextRow) -> bool:
        return (
            sum(is_number(row[index]) for index in self.numeric_columns)
            >= max(self._count_misplaced_text_cells(row), 1)
            and 2 * sum(map(bool, row)) > len(self.nonempty_columns)
            and not self._is_numbered_header(row)
        )

    def _is_full_record(self, row: TextRow) -> bool:
        return (
            get_trimmed_length(row) == self.column_count
            and not self._count_misplaced_text_cells(row)
            and self._is_record(row)
        )

    def _is_numbered_header(self, row: TextRow) -> bool:
        """Return whether `row` is 0, 1, 2, … (pandas' default header), or evenly spaced numbers and a label name."""
        if self._name_row_index is not None and row not in self.rows[: self._name_row_index]:
            return False
        cells = [cell for cell in row if cell]
        if len(cells) > 2 and cells == list(map(str, range(len(cells)))):
            return self._is_unique_cell(row, self.column_count - 1)
        if not self._has_label_name(row):
            return False
        numbers = [float(cell) for cell in cells if re.fullmatch(r"\d+(\.\d+)?", cell)]
        differences = {
            round(current_number - previous_number, 6) for previous_number, current_number in pairwise(numbers)
        }
        return numbers in ([0], [0, 1]) or (len(numbers) > 2 and len(differences) == 1 and 0 not in differences)

    @cached_property
    def _name_row_index(self) -> int | None:
        """The index of the first row with text in every column, or None. Numeric rows after that index are data."""
        rows = enumerate(self.rows[:_HEADER_SEARCH_ROW_COUNT])
        return next(
            (index for index, row in rows if all(is_text_cell(row[column]) for column in self.nonempty_columns)), None
        )

    def _is_unique_cell(self, row: TextRow, column_index: int) -> bool:
        return sum(other_row[column_index] == row[column_index] for other_row in self.rows) == 1

    def _has_label_name(self, row: TextRow) -> bool:
        return any(
            LABEL_NAME_PATTERN.fullmatch(cell) and self._is_unique_cell(row, index) for index, cell in enumerate(row)
        )

    def _has_class_value(self, row: TextRow) -> bool:
        """Return whether a text cell of `row` also occurs in the same column of a data row, so `row` is likely data."""
        text_columns = [index for index in self.nonempty_columns if index not in self.numeric_columns and row[index]]
        return any(
            other_row[index] == row[index] and self._is_record(other_row)
            for index in text_columns
            for other_row in self.body_rows
        )

    def _find_header(self, has_header: bool | None) -> tuple[int | None, int]:
        rows = self.rows[:_HEADER_SEARCH_ROW_COUNT]
        first_data_index = next((index for index, row in enumerate(rows) if self._is_record(row)), min(1, len(rows)))
        if has_header is False:
            return None, first_data_index
        if candidate_indices := self._find_header_candidates(rows, first_data_index):
            # Select the row with the most names that matches the table's width. Prefer a later row to a title.
            header_index = max(
                candidate_indices,
                key=lambda index: (*self._score_header(rows[index]), not self._has_class_value(rows[index]), index),
            )
            names = list(filter(None, rows[header_index]))
            if has_header is None and len(set(names)) < len(names) and self._has_class_value(rows[header_index]):
                raise _create_ambiguous_header_error(rows[header_index])
            unit_rows = takewhile(
                lambda row: (
                    self._count_misplaced_text_cells(row)
                    and not any(map(is_number, row))
                    and not self._has_class_value(row)
                ),
                rows[header_index + 1 :],
            )
            return header_index, header_index + 1 + len(list(unit_rows))
        if first_data_index < len(rows) and has_header:
            # A header such as ",label" has no text in a numeric column, so it was not a candidate.
            header_index = (
                first_data_index - 1
                if first_data_index and get_trimmed_length(rows[first_data_index - 1]) == self.column_count
                else first_data_index
            )
            return header_index, header_index + 1
        if first_data_index < len(rows) and self._is_ambiguous_header(
            rows[first_data_index], rows[first_data_index + 1 :]
        ):
            raise _create_ambiguous_header_error(rows[first_data_index])
        return None, first_data_index if first_data_index > 1 or get_trimmed_length(rows[0]) < self.column_count else 0

    def _find_header_candidates(self, rows: list[TextRow], first_data_index: int) -> list[int]:
        """Return the indices of the `rows` that could be the header.

        Metadata lines can resemble records, so the search continues until three consecutive full records.
        """
        candidate_indices: list[int] = []
        full_record_indices: list[int] = []
        for index, row in enumerate(rows):
            if self._is_record(row):
                full_record_indices += [index] * self._is_full_record(row)
                if full_record_indices[-3:] == [index - 2, index - 1, index]:
                    return candidate_indices
            elif self._has_mostly_distinct_cells(row) and (
                self._count_misplaced_text_cells(row) or self._is_numbered_header(row)
            ):
                is_after_blank_line = self.line_numbers[index] > self.line_numbers[index - 1] + 1
                if (not full_record_indices or is_after_blank_line) and all(
                    row != rows[earlier_index] for earlier_index in candidate_indices
                ):
                    candidate_indices.append(index)
        return [index for index in candidate_indices if index < max([first_data_index, *full_record_indices[:1]])]

    def _score_header(self, header: TextRow) -> tuple[int, int]:
        return min(len(set(header) - {""}), len(self.nonempty_columns)), -abs(
            get_trimmed_length(header) - self.column_count
        )

    def _is_ambiguous_header(self, row: TextRow, other_rows: list[TextRow]) -> bool:
        """Return whether the numeric `row` could be either a header or data.

        A row of increasing integers, such as years, is ambiguous if it has a text cell absent from `other_rows`.
        So is a numeric row with a label name such as `target`, which can mark a query point or name a column.
        """
        if self._has_label_name(row):
            return True
        numbers = [row[index] for index in self.numeric_columns]
        if len(numbers) < 2 or not all(map(str.isdecimal, numbers)) or numbers != sorted(set(numbers), key=float):
            return False
        text_columns = [index for index in self.nonempty_columns if row[index] and not is_number(row[index])]
        columns = ([other_row[index] for other_row in other_rows] for index in text_columns)
        return any(2 * len(set(column)) <= len(column) and not set(column) & set(row) for column in columns)

    def _find_header_in_text_table(self, has_header: bool | None) -> tuple[int | None, int]:
        """Return the header index and the first data index of a table with no numeric column.

        The header is a row whose cells are mostly distinct and do not recur in their columns.
        """
        first_index = next(
            index
            for index, row in enumerate(self.rows)
            if get_trimmed_length(row) >= max(self.column_count - 1, min(self.column_count, 2))
        )
        row, other_rows = (
            self.rows[first_index],
            [other_row for other_row in self.rows[first_index + 1 :] if other_row != self.rows[first_index]],
        )
        repeated_cell_count = sum(
            any(other_row[index] == row[index] for other_row in other_rows) for index in self.nonempty_columns
        )
        is_header = (
            self._has_mostly_distinct_cells(row) and 2 * repeated_cell_count < len(self.nonempty_columns)
            if has_header is None
            else has_header
        )
        return (first_index, first_index + 1) if is_header else (None, first_index)


def _create_ambiguous_header_error(row: TextRow) -> AmbiguousInputError:
    return AmbiguousInputError(
        f"The first row ({format_list(filter(None, row))}) could be a header or a data row.", "header"
    )


def _is_row_name_column(cells: list[str]) -> bool:
    return len(set(cells)) == len(cells) and not any(re.fullmatch(r"[-+]?\d*[.,]\d+", cell) for cell in cells)


def _parse_export_headers(names: TextRow) -> list[ColumnHeader]:
    """Return the headers of marginlab's CSV export, whose columns are the features, the label and the results."""
    label_index = names.index(SET_COLUMN) - 1

    def get_role(column_name: str) -> Literal["set", "unused", "feature"]:
        return "set" if column_name == SET_COLUMN else "unused" if column_name.startswith(RESULT_PREFIX) else "feature"

    return [
        ColumnHeader(unescape_cell(name), "category", "label")
        if index == label_index
        else ColumnHeader(unescape_cell(name), role=get_role(name))
        for index, name in enumerate(names[: get_trimmed_length(names)])
    ]
