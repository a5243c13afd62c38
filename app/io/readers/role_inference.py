"""Heuristics that infer each column's role: label, feature, group id or excluded."""

import re

import numpy as np

from marginlab.app.io.readers.column_traits import OUTPUT_NAMES, SMALL_TABLE_ROW_COUNT, SUBJECT_PATTERN, ColumnTraits
from marginlab.app.io.readers.common import AmbiguousInputError
from marginlab.app.io.readers.grouping import count_groups, encode_groups, has_repeated_ids
from marginlab.app.io.readers.header_detection import LABEL_NAME_PATTERN
from marginlab.app.io.readers.number_parsing import is_text_cell
from marginlab.core.errors import Refusal
from marginlab.core.formatting import format_list, truncate_text
from marginlab.core.validation import MAX_CLASSES

_DESCRIPTIVE_LABEL_NAMES = re.compile(r"category|variety|species", re.IGNORECASE)  # Also common as features.
_BINARY_CODES = ({0, 1}, {-1, 1}, {1, 2})
_MAX_ALTERNATIVE_CLASS_COUNT = 6
WEIGHT_REASON = "the row weights"
_DATE_NAMES = re.compile(r"day|month|year|date", re.IGNORECASE)


class ColumnRoleInference(ColumnTraits):
    """Role inference for one table. Columns are identified by their index in the table."""

    def infer_label_column(self, indices: list[int]) -> tuple[int, list[int]]:
        """Return the index of the label among `indices`, and the indices of any plausible alternatives."""
        columns = self._columns
        if len(declared_indices := [index for index in indices if columns[index].header.role == "label"]) > 1:
            raise self._create_ambiguous_label_error(declared_indices)
        indices = declared_indices or [index for index in indices if columns[index].header.role is None] or indices
        if not indices:
            raise Refusal("Every column is selected as a feature. Deselect one to use as the label column.")
        if declared_indices:
            return declared_indices[0], []
        named_indices = [index for index in indices if LABEL_NAME_PATTERN.fullmatch(columns[index].name)]
        if not named_indices and (
            empty_names := list(filter(LABEL_NAME_PATTERN.fullmatch, self._table.empty_column_names))
        ):
            raise AmbiguousInputError(
                f"The label column {truncate_text(empty_names[0])} is empty.", "label", self._table.column_names
            )

        indices = [
            index
            for index in indices
            if index in named_indices or not (self._is_id_column(index) or _DATE_NAMES.fullmatch(columns[index].name))
        ] or indices
        if not named_indices and self._is_truth_table(indices):
            return indices[-1], []
        class_counts = {index: count for index in indices if (count := self.count_classes(index))}
        candidate_counts = {index: count for index, count in class_counts.items() if count > 1}
        if named_indices:
            return self._select_named_label(named_indices, indices[-1], class_counts)
        categorical_indices = [index for index in candidate_counts if columns[index].header.kind == "category"]
        if self._table.has_label_last and categorical_indices and categorical_indices[-1] == max(candidate_counts):
            self._check_label_alternatives(categorical_indices[-1], candidate_counts)
            has_alternative = self._is_one_of_several_indicators(categorical_indices[-1], categorical_indices)
            return categorical_indices[-1], categorical_indices[:1] if has_alternative else []

        indices = [
            index for index in indices if columns[index].numbers is not None or index in candidate_counts
        ] or indices
        first_index, last_index = indices[0], indices[-1]
        if (
            last_index in candidate_counts
            and OUTPUT_NAMES.fullmatch(columns[last_index].name)
            and class_counts[last_index] <= class_counts.get(first_index, 99)
        ):
            return last_index, self._find_weak_alternatives(last_index, first_index, candidate_counts)
        alternative_indices = [
            index
            for index in candidate_counts
            if index in (first_index, last_index) or self._is_text_column(index) or class_counts[index] == 2
        ]
        label_index = self._select_label_by_position(
            first_index, last_index, {index: class_counts[index] for index in alternative_indices}
        )
        if label_index is not None:
            self._check_label_alternatives(label_index, candidate_counts)
            return label_index, [index for index in alternative_indices if index != label_index]
        if alternative_indices:
            raise self._create_ambiguous_label_error(alternative_indices)
        if constant_indices := [
            index for index in class_counts if index in (first_index, last_index) or self._is_text_column(index)
        ]:
            return constant_indices[-1], []
        empty_names = list(self._table.empty_column_names)
        cause = (
            f"These columns are empty: {format_list(empty_names)}."
            if empty_names
            else self.describe_invalid_label(last_index)
        )
        raise AmbiguousInputError(
            f"No categorical column was found for the label. {cause}", "label", self._table.column_names
        )

    def _select_named_label(
        self, named_indices: list[int], last_index: int, class_counts: dict[int, int]
    ) -> tuple[int, list[int]]:
        """Return the label and its alternatives among `named_indices`, the columns with a header such as `class`.

        `class_counts` maps each candidate column to its number of classes.
        """
        columns, candidate_counts = self._columns, {index: count for index, count in class_counts.items() if count > 1}
        if len(candidate_indices := [index for index in named_indices if index in candidate_counts]) > 1:
            if self._table.has_label_last and columns[candidate_indices[-1]].header.kind == "category":
                return candidate_indices[-1], candidate_indices[:-1]
            raise self._create_ambiguous_label_error(candidate_indices)
        label_index = max(
            named_indices,
            key=lambda index: (index in candidate_counts, index in class_counts, self._is_text_column(index), index),
        )
        name = columns[label_index].name
        if last_index != label_index and last_index in candidate_counts and not self._is_feature_name(last_index):
            is_multiclass = candidate_counts.get(label_index, 0) > 2 and not self._is_one_of_several_indicators(
                last_index, list(candidate_counts)
            )
            if candidate_counts[last_index] == 2 and (is_multiclass or _DESCRIPTIVE_LABEL_NAMES.match(name)):
                raise self._create_ambiguous_label_error([label_index, last_index])
            if candidate_counts[last_index] <= _MAX_ALTERNATIVE_CLASS_COUNT and name.lower().startswith("category"):
                raise self._create_ambiguous_label_error([label_index, last_index])
        alternative_indices = self._find_weak_alternatives(label_index, last_index, candidate_counts)
        if self._table.has_label_last:
            alternative_indices += [index for index in candidate_counts if columns[index].header.kind == "category"][
                -1:
            ]
        return label_index, sorted(set(alternative_indices) - {label_index})

    def _find_weak_alternatives(self, label_index: int, end_index: int, class_counts: dict[int, int]) -> list[int]:
        """Return the alternative label indices: `end_index` if binary, and columns with a label-like header."""
        return [
            index
            for index, count in class_counts.items()
            if index != label_index
            and (
                self._has_label_word(index) or (index == end_index and count == 2 and not self._is_feature_name(index))
            )
        ]

    def _check_label_alternatives(self, label_index: int, class_counts: dict[int, int]) -> None:
        """Raise `AmbiguousInputError` if another column in `class_counts` is as likely a label as `label_index`."""
        column = self._columns[label_index]
        if not column.is_named or self._has_label_word(label_index):
            return
        other_indices = [index for index in class_counts if index != label_index and not self._is_feature_name(index)]
        alternative_indices = [index for index in other_indices if self._has_label_word(index)]
        if self._is_in_series(label_index):
            alternative_indices = other_indices
        elif column.numbers is not None:
            distinct_values = np.unique(column.numbers[~np.isnan(column.numbers)]).tolist()
            # Class codes such as 1, 2, 3 take precedence over a binary column, but levels such as 30, 60, 120 do not.
            min_count = (
                3
                if distinct_values[0] in (-1, 0, 1) and distinct_values[-1] - distinct_values[0] < len(distinct_values)
                else 2
            )
            if set(distinct_values) not in _BINARY_CODES:
                max_count = max(class_counts[label_index], _MAX_ALTERNATIVE_CLASS_COUNT)
                alternative_indices += [
                    index for index in other_indices if min_count <= class_counts[index] <= max_count
                ]
        if alternative_indices:
            raise self._create_ambiguous_label_error(sorted({label_index, *alternative_indices}))

    def _select_label_by_position(self, first_index: int, last_index: int, class_counts: dict[int, int]) -> int | None:
        """Return the label index that the column order implies, or None if it is ambiguous.

        `class_counts` maps each candidate column to its number of classes.
        """
        if last_index in class_counts and self._is_one_of_several_indicators(last_index, list(class_counts)):
            return None
        if first_index == last_index or first_index not in class_counts or last_index not in class_counts:
            end_indices = [index for index in (last_index, first_index) if index in class_counts]
            if end_indices == [first_index] and len(class_counts) > 1 and self._is_demographic_column(first_index):
                return None
            other_indices = [index for index in class_counts if self._is_text_column(index)] or list(class_counts)
            return end_indices[0] if end_indices else other_indices[0] if len(other_indices) == 1 else None
        if self._is_text_column(last_index):
            return None if self._is_text_column(first_index) or self._is_demographic_column(last_index) else last_index
        if not self._is_text_column(first_index):
            return last_index if class_counts[last_index] <= class_counts[first_index] else None
        if class_counts[last_index] == 2:
            return last_index
        is_ambiguous = class_counts[last_index] <= min(class_counts[first_index], 5) or self._is_demographic_column(
            first_index
        )
        return None if is_ambiguous else first_index

    def _create_ambiguous_label_error(self, indices: list[int]) -> AmbiguousInputError:
        names = [self._columns[index].name for index in indices]
        displayed_names = names if len(names) <= 16 else [*names[:8], "…", *names[-7:]]
        return AmbiguousInputError(
            f"Several columns could be the label: {format_list(displayed_names, 16)}.", "label", names
        )

    def describe_invalid_label(self, index: int) -> str:
        column = self._columns[index]
        distinct_count = len(set(column.get_cells()))
        limit_note = f" (the limit is {MAX_CLASSES})" * (distinct_count > MAX_CLASSES)
        content_description, hint_text = (
            ("identifiers", "") if column.numbers is None else ("continuous values", ", or split it at a threshold")
        )
        return (
            f"The label column {truncate_text(column.name)} has {distinct_count:,} distinct values,"
            f" so it contains {content_description}, not classes{limit_note}. Choose another label column{hint_text}."
        )

    def find_excluded_columns(self, label_index: int) -> dict[int, str]:
        """Return the reason for excluding each column that is not a feature by default, keyed by column index."""
        reasons = {
            index: reason
            for index in range(len(self._columns))
            if index != label_index and (reason := self._get_exclusion_reason(index))
        }
        remaining_indices = [
            index for index in range(len(self._columns)) if index != label_index and index not in reasons
        ]
        date_indices = [index for index in remaining_indices if _DATE_NAMES.fullmatch(self._columns[index].name)]
        is_duration = len(date_indices) == 1 and self._columns[date_indices[0]].name.lower() in ("day", "month")
        if (
            len(remaining_indices) - len(date_indices) >= 2
            and not is_duration
            and not self._table.find_columns_by_role("feature")
        ):
            reasons |= dict.fromkeys(date_indices, "a date")
        if len(remaining_indices) > len(sibling_indices := self._find_one_hot_siblings(label_index)):
            reasons |= dict.fromkeys(sibling_indices, "part of the label")
        return reasons

    def _get_exclusion_reason(self, index: int) -> str:
        column = self._columns[index]
        if column.header.role == "weight":
            return WEIGHT_REASON
        if column.header.role in ("unused", "set"):
            return "a result" if self._table.find_columns_by_role("set") else "ignored by the file"
        if column.header.role == "feature" and column.numbers is not None:
            return ""
        if column.header.role == "label" or (LABEL_NAME_PATTERN.fullmatch(column.name) and self.count_classes(index)):
            return "another label"
        if self._is_id_column(index):
            return "an id"
        if column.numbers is None:
            return "a category" if self.count_classes(index) else "text"
        is_missing = np.isnan(column.numbers) & self.is_record
        if 2 * is_missing.sum() > self.is_record.sum():
            return "mostly empty"
        if column.is_integer and is_missing.any():
            cells = np.array(column.get_cells(), object)[is_missing]
            codes = {cell for cell in cells if is_text_cell(cell) and re.search(r"^\D*[^\W\d].*\d|\d[A-Z]", cell)}
            if len(codes) >= max(2, min(len(is_missing) / 50, 10)):
                return "codes"
        return ""

    def find_group_column(self, label_index: int) -> int | None:
        """Return the index of the first id column with repeated values, or None. Subject ids take precedence."""
        candidate_indices = []
        for index, column in enumerate(self._columns):
            if (
                index != label_index
                and self._is_entity_id(index)
                and self._get_exclusion_reason(index) in ("an id", "ignored by the file")
            ):
                groups = encode_groups(column, self.is_record)
                if count_groups(groups) > 1 and has_repeated_ids(groups):
                    candidate_indices.append(index)
        subject_indices = [
            index for index in candidate_indices if re.search(SUBJECT_PATTERN, self._columns[index].name, re.IGNORECASE)
        ]
        return next(iter(subject_indices or candidate_indices), None)

    def _find_one_hot_siblings(self, label_index: int) -> list[int]:
        """Return the adjacent columns that form a one-hot encoding with `label_index`, and so leak the label."""
        column, numbers, sibling_indices = self._columns[label_index], self._columns[label_index].numbers, []
        if numbers is None or not column.is_binary or column.header.role or LABEL_NAME_PATTERN.fullmatch(column.name):
            return []
        is_covered = numbers == 1
        for neighbor_indices in (range(label_index - 1, -1, -1), range(label_index + 1, len(self._columns))):
            for index in neighbor_indices:
                if (
                    not self._columns[index].is_binary
                    or (is_covered & (is_one := self._columns[index].numbers == 1)).any()
                ):
                    break
                is_covered = is_covered | is_one
                sibling_indices.append(index)
        return (
            sibling_indices if is_covered[~np.isnan(numbers)].all() and len(self._table) > SMALL_TABLE_ROW_COUNT else []
        )
