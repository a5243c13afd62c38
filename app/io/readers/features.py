"""Conversion of columns to features: a numeric column is used unchanged, and a categorical one is one-hot encoded."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from marginlab.app.io.readers.label_encoding import encode_labels
from marginlab.app.io.readers.table import ParsedTable
from marginlab.core.arrays import BoolArray, FloatArray
from marginlab.core.datasets.dataset import find_matching_names, find_name_index
from marginlab.core.errors import Refusal
from marginlab.core.formatting import format_list, truncate_text
from marginlab.core.validation import MAX_CATEGORIES, sort_in_natural_order


@dataclass(frozen=True)
class FeatureSpec:
    name: str
    column_index: int | None  # None if a sparse file has no entry for the feature.
    category: str | None = None  # If set, the feature is the 0/1 indicator of this value.


def find_column(table: ParsedTable, name: str) -> int:
    """Return the index of the column that `name` identifies, by header or by 0-based position."""
    names = table.column_names
    if not find_matching_names(name, names) and find_matching_names(name, table.empty_column_names):
        raise Refusal(f"The column {truncate_text(name)} is empty.")
    if not find_matching_names(name, names) and name.strip().isdecimal() and int(name) < len(names):
        return (find_matching_names(f"column {int(name)}", names) or [int(name)])[0]
    return find_name_index(name, names, "column")


def build_column_features(table: ParsedTable, column_index: int, row_mask: BoolArray) -> list[FeatureSpec]:
    column = table.columns[column_index]
    if column.numbers is not None:
        return [FeatureSpec(column.name, column_index)]
    encoding = encode_labels(column, row_mask)
    if encoding is None or not 0 < len(encoding.names) <= MAX_CATEGORIES:
        example_cell = truncate_text(next(filter(None, column.get_cells()), ""))
        raise Refusal(
            f"{truncate_text(column.name)} contains text, such as “{example_cell}”."
            f" A feature must be numeric, or categorical with at most {MAX_CATEGORIES} distinct values."
        )
    categories = sort_in_natural_order(encoding.names)
    # A binary column needs only one indicator.
    return [FeatureSpec(f"{column.name}={value}", column_index, value) for value in categories[len(categories) == 2 :]]


def resolve_features(
    table: ParsedTable, names: Sequence[str], row_mask: BoolArray, *, match_training: bool = False
) -> list[FeatureSpec]:
    """Return the features for `names`, each a column name or an indicator name such as `color=red`.

    If `match_training` is true, each name produces exactly one feature.
    """
    column_indices = {name: column_index for column_index, name in enumerate(table.column_names)}
    features = []
    for name in names:
        if name not in column_indices and (indicator := _parse_indicator_name(name, table)):
            features.append(indicator)
        elif (
            name not in column_indices and match_training and table.is_sparse and name.startswith(("column ", "index "))
        ):
            features.append(FeatureSpec(name, None))
        else:
            column_index = column_indices[name] if name in column_indices else find_column(table, name)
            if match_training and table.columns[column_index].numbers is None:
                raise Refusal(f"The column {truncate_text(name)} contains text, but is numeric in the training data.")
            features += (
                [FeatureSpec(name, column_index)]
                if match_training
                else build_column_features(table, column_index, row_mask)
            )
    return list(dict.fromkeys(features))


def _parse_indicator_name(name: str, table: ParsedTable) -> FeatureSpec | None:
    for offset in (offset for offset, character in enumerate(name) if character == "="):
        if column_indices := find_matching_names(name[:offset], table.column_names):
            return FeatureSpec(name, column_indices[0], name[offset + 1 :])
    return None


def get_category_values(
    table: ParsedTable, features: Sequence[FeatureSpec], row_mask: BoolArray
) -> dict[str, list[str]]:
    """Return the values of each column that has an indicator in `features`, keyed by column name."""
    column_indices = dict.fromkeys(
        feature.column_index for feature in features if feature.category and feature.column_index is not None
    )
    columns = [table.columns[index] for index in column_indices if index is not None]
    return {column.name: encoding.names for column in columns if (encoding := encode_labels(column, row_mask))}


def describe_unseen_values(
    table: ParsedTable,
    features: Sequence[FeatureSpec],
    row_mask: BoolArray,
    training_values: Mapping[str, Sequence[str]],
) -> Iterator[str]:
    """Yield a warning for each categorical column with values that do not occur in the training data.

    If `training_values` is empty, the indicators in `features` are used, which omit a binary column's first value.
    """
    for header_name, category_values in get_category_values(table, features, row_mask).items():
        column_index = table.column_names.index(header_name)
        indicator_values = [
            feature.category for feature in features if feature.column_index == column_index and feature.category
        ]
        known_values = next(
            (
                seen_values
                for column_name, seen_values in training_values.items()
                if find_matching_names(header_name, [column_name])
            ),
            None,
        )
        unseen_values = [
            value for value in category_values if not find_matching_names(value, known_values or indicator_values)
        ]
        is_inexact = known_values is None and len(indicator_values) == 1
        if len(unseen_values) > is_inexact:
            comparison_text = "more values than" if is_inexact else "values that are not in"
            yield (
                f"{truncate_text(header_name)} has {comparison_text} the training data: {format_list(unseen_values)}."
                " Their rows are scored with every indicator of that column at 0."
            )


def iter_feature_values(
    table: ParsedTable, features: Sequence[FeatureSpec], row_mask: BoolArray
) -> Iterator[FloatArray]:
    """Yield the column of values of each of `features`, with NaN for a missing value."""
    for column_index, group in groupby(features, key=lambda feature: feature.column_index):
        categories = [feature.category for feature in group]
        if column_index is None:
            yield from [np.zeros(len(table))] * len(categories)
        elif (column := table.columns[column_index]).numbers is not None and not any(categories):
            yield from [column.numbers] * len(categories)
        elif encoding := encode_labels(
            column, row_mask, known_classes=[category for category in categories if category]
        ):
            for category in categories:
                yield np.array([*(name == category for name in encoding.names), np.nan])[encoding.codes]
        else:
            raise Refusal(
                f"The column {truncate_text(column.name)} has too many distinct values for a categorical feature."
            )
