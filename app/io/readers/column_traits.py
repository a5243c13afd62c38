"""Predicates on the headers and values of a table's columns, from which their roles are inferred."""

import re
from functools import cached_property

import numpy as np

from marginlab.app.io.readers.grouping import encode_groups, has_repeated_ids
from marginlab.app.io.readers.label_encoding import encode_labels
from marginlab.app.io.readers.number_parsing import BOOLEAN_VALUES
from marginlab.app.io.readers.table import ParsedTable
from marginlab.core.arrays import BoolArray
from marginlab.core.validation import MAX_CLASSES

SUBJECT_PATTERN = r"subject|subj|patient|participant|specimen"
_ID_SUFFIX = r"[ _.-]?(code[ _.-]?)?(id|no\.?|nr\.?|number|num|#|code)"
# Headers that identify an id column even if its values repeat.
_ENTITY_ID_NAMES = re.compile(
    rf"(?i:(.*[ _.-])?(id|uuid)|id[ _.-].*|({SUBJECT_PATTERN})({_ID_SUFFIX})?"
    rf"|(sample|serial|case|record|person|user|customer|student){_ID_SUFFIX})|.*[a-z](Id|ID)"
)
# Headers that identify an id column unless it is binary, such as case versus control.
_SAMPLE_ID_NAMES = re.compile(r"sample|case|record", re.IGNORECASE)
# Headers that identify an id column only if its values are unique.
_ROW_ID_NAMES = re.compile(
    r"#|no\.?|nr\.?|s[lr]?\.? ?no\.?|idx|index|serial|obs|observation|row|row[ _.]?names?"
    rf"|(row|sample|obs|observation)({_ID_SUFFIX}|[ _.-]?(index|idx))",
    re.IGNORECASE,
)
# The names that pandas and readr generate for an empty header.
_PLACEHOLDER_NAMES = re.compile(r"unnamed: ?0(\.\d)*|\.\.\.1|level_0|__index_level_0__", re.IGNORECASE)
_LABEL_WORDS = re.compile(r"(?<![a-z])(true|truth|actual|label|class|target|outcome|diagnosis)(?![a-z])", re.IGNORECASE)
_COORDINATE_NAMES = re.compile(r"[xyz]\d*", re.IGNORECASE)
OUTPUT_NAMES = re.compile(
    r"y|out|output|result|response", re.IGNORECASE
)  # These headers identify the label only in the last column.
_SUMMARY_ROW = re.compile(r"(grand )?(totals?|sum|mean|average|median):?", re.IGNORECASE)
SMALL_TABLE_ROW_COUNT = 8  # With at most this many rows, a column can be binary by chance.


class ColumnTraits:
    """The traits of the columns of one table. Columns are identified by their index in the table."""

    def __init__(self, table: ParsedTable) -> None:
        self._table, self._columns = table, table.columns

    @cached_property
    def is_record(self) -> BoolArray:
        """A row mask that is False for a subtitle, a repeated header or a row of totals."""
        numeric_columns = [column.numbers for column in self._columns if column.numbers is not None]
        is_record = np.full(len(self._table), not numeric_columns)
        for numbers in numeric_columns:
            is_record |= ~np.isnan(numbers)
        if isinstance(self._columns[0].content, str):  # Any other column has only numbers.
            first_cells = self._columns[0].get_cells()
            for row in range(max(len(first_cells) - 3, 0), len(first_cells)):
                is_record[row] &= (
                    not _SUMMARY_ROW.fullmatch(first_cells[row]) or first_cells.count(first_cells[row]) > 1
                )
            if not numeric_columns:
                is_record &= np.array(first_cells, object) != self._columns[0].name
        return is_record

    def _has_label_word(self, index: int) -> bool:
        name = self._columns[index].name
        return bool(_LABEL_WORDS.search(name) or (OUTPUT_NAMES.fullmatch(name) and not self._is_feature_name(index)))

    def _is_feature_name(self, index: int) -> bool:
        name = self._columns[index].name
        is_y_coordinate = name.lower() == "y" and any(
            other_column.name.lower() == "x" for other_column in self._columns
        )
        is_coordinate = is_y_coordinate or re.fullmatch(r"[xX]\d*", name) is not None
        return is_coordinate or self._is_demographic_column(index) or self._is_in_series(index)

    def _is_in_series(self, index: int) -> bool:
        """Return whether the header at `index` differs from an adjacent one only by a number, as S4 does from S3."""
        column = self._columns[index]
        patterns = [
            re.sub(r"\d+", "0", other_column.name) for other_column in self._columns[max(index - 1, 0) : index + 2]
        ]
        return column.is_named and patterns.count(re.sub(r"\d+", "0", column.name)) > 1

    def _is_truth_table(self, indices: list[int]) -> bool:
        """Return whether the last of `indices` is a function of the others, which must all be Boolean.

        A numeric output requires a complete truth table, and a text output does not.
        """
        *input_columns, output_column = (self._columns[index] for index in indices)
        if not input_columns or not all(map(self._is_boolean, indices[:-1])) or self._is_feature_name(indices[-1]):
            return False
        if any(map(self._has_label_word, indices[:-1])):
            return False
        input_rows = list(zip(*(column.get_cells() for column in input_columns), strict=True))
        distinct_count = len(set(input_rows))
        if output_column.numbers is not None:
            return output_column.is_binary and distinct_count == len(input_rows) == 2 ** len(input_columns)
        is_function = len(set(zip(input_rows, output_column.get_cells(), strict=True))) == distinct_count
        is_partial_table = all(column.is_binary for column in input_columns) and self.count_classes(indices[-1]) > 1
        return is_function and (is_partial_table or distinct_count == 2 ** len(input_columns))

    def _is_boolean(self, index: int) -> bool:
        column = self._columns[index]
        if column.numbers is not None:
            return column.is_binary
        return {cell.lower() for cell in column.get_cells()} in ({"t", "f"}, {"y", "n"}, {"yes", "no"})

    def _is_one_of_several_indicators(self, index: int, indices: list[int]) -> bool:
        """Return whether the column at `index` and another of `indices` are both 0/1 or both yes/no.

        If so, the last position is weak evidence of a label, because dummy variables and survey items can be last.
        """
        columns, row_count = self._columns, len(self._table)
        if row_count <= SMALL_TABLE_ROW_COUNT or (
            row_count == 2 ** (len(columns) - 1) and all(column.is_binary for column in columns)
        ):
            return False  # A truth table ends with its output.
        is_indicator = (
            (lambda other_index: columns[other_index].is_binary)
            if columns[index].is_binary
            else self._is_boolean_column
        )
        other_indices = [
            other_index for other_index in indices if not _COORDINATE_NAMES.fullmatch(columns[other_index].name)
        ]
        return is_indicator(index) and any(
            is_indicator(other_index) for other_index in other_indices if other_index != index
        )

    def _is_demographic_column(self, index: int) -> bool:
        """Return whether the column at `index` is sex or gender, which is more often a feature than the label."""
        return self._columns[index].name.lower() in ("sex", "gender")

    def _is_boolean_column(self, index: int) -> bool:
        encoding = encode_labels(self._columns[index], self.is_record, "loose")
        return encoding is not None and {name.lower() for name in encoding.names} in ({"yes", "no"}, {"y", "n"})

    def _is_text_column(self, index: int) -> bool:
        column = self._columns[index]
        return column.numbers is None or (
            column.is_binary and any(cell.lower() in BOOLEAN_VALUES for cell in column.get_cells(20))
        )

    def count_classes(self, index: int) -> int:
        """Return the number of classes in the column at `index`, or 0 if it does not appear to be categorical."""
        column = self._columns[index]
        max_class_count = MAX_CLASSES if column.numbers is None or column.is_integer else 3
        if column.numbers is not None:
            numeric_values = column.numbers[self.is_record & ~np.isnan(column.numbers)]
            if len(np.unique(numeric_values[:1000])) > max_class_count:
                return 0
            class_count, value_count = len(np.unique(numeric_values)), len(numeric_values)
        elif encoding := encode_labels(column, self.is_record):
            class_count, value_count = len(encoding.names), int(np.count_nonzero(encoding.codes >= 0))
        else:
            return 0
        has_repeats = class_count <= min(max_class_count, max(2 if column.numbers is not None else 3, value_count / 2))
        return class_count if has_repeats and 2 * value_count > self.is_record.sum() else 0

    def is_unique(self, index: int) -> bool:
        return not has_repeated_ids(encode_groups(self._columns[index], self.is_record))

    def _is_entity_id(self, index: int) -> bool:
        column = self._columns[index]
        is_sample_id = _SAMPLE_ID_NAMES.fullmatch(column.name) and self.count_classes(index) not in (1, 2)
        if not column.is_named or not (is_sample_id or _ENTITY_ID_NAMES.fullmatch(column.name)):
            return False
        # A binary subject column distinguishes patients from controls.
        is_indicator = column.is_binary and re.fullmatch(SUBJECT_PATTERN, column.name, re.IGNORECASE)
        return (column.numbers is None or column.is_integer) and not is_indicator

    def _is_id_column(self, index: int) -> bool:
        """Return whether the column at `index` contains ids. A named column's header must match an id pattern."""
        column, table = self._columns[index], self._table
        if column.is_named:
            if self._is_entity_id(index) or _PLACEHOLDER_NAMES.fullmatch(column.name):
                return True
            is_id_name = _ROW_ID_NAMES.fullmatch(column.name) or self._is_r_row_names(index)
            return bool(is_id_name) and (column.numbers is None or column.is_integer) and self.is_unique(index)
        if column.numbers is None:
            return index == 0 and len(table) > 3 and self.is_unique(index)
        if not column.is_integer:
            return False
        if table.has_header and not any(other_column.is_named for other_column in self._columns[: index + 1]):
            return index < len(self._columns) - 2  # The index of pandas, or the row names of R.
        numeric_values = column.numbers[self.is_record & ~np.isnan(column.numbers)]
        if len(numeric_values) < 4 or self._numeric_column_count <= 1:
            return False
        if index and numeric_values.max() - numeric_values.min() + 1 != len(numeric_values):
            return False
        differences = np.diff(np.sort(numeric_values))
        if (differences == 1).all() and (len(numeric_values) > 10 or (np.diff(numeric_values) == 1).all()):
            return True
        if index or len(numeric_values) < 10:
            return False
        has_long_ids = np.median(numeric_values) >= 10_000 and np.mean(differences > 0) > 0.9
        is_serial = len(self._columns) > 3 and (
            has_long_ids or (differences.all() and self._columns[1].numbers is None)
        )
        return bool(is_serial or (differences.all() and np.median(differences) <= 2))

    @cached_property
    def _numeric_column_count(self) -> int:
        return sum(column.numbers is not None for column in self._columns)

    def _is_r_row_names(self, index: int) -> bool:
        """Return whether the column at `index` holds R row names: a first column X with no other coordinate column."""
        if (index, self._columns[index].name) != (0, "X") or self._numeric_column_count <= 2:
            return False
        return not any(map(_COORDINATE_NAMES.fullmatch, self._table.column_names[1:]))
