"""The column of a table that holds the rows' sample weights, and is neither a feature nor the label."""

from dataclasses import replace

import numpy as np

from marginlab.app.io.csv_export import WEIGHT_PREFIX
from marginlab.app.io.readers.dataset_builder import NO_WEIGHT_COLUMN, ColumnOptions, ImportedDataset
from marginlab.app.io.readers.features import find_column
from marginlab.app.io.readers.table import ParsedTable
from marginlab.core.errors import Refusal
from marginlab.core.formatting import truncate_text
from marginlab.core.weighting import WEIGHT_RANGE_TEXT, find_invalid_weights


def find_weight_column(table: ParsedTable, column_options: ColumnOptions) -> int | None:
    """Return the index of `column_options.weight_column`, which defaults to the `WEIGHT_PREFIX` column, or None."""
    if column_options.weight_column is None:
        exported_indices = table.find_columns_by_role("unused")
        return next((index for index in exported_indices if table.column_names[index].startswith(WEIGHT_PREFIX)), None)
    if column_options.weight_column == NO_WEIGHT_COLUMN:
        return None
    return find_column(table, column_options.weight_column)


def declare_weight_column(table: ParsedTable, column_index: int) -> ParsedTable:
    """Return `table` with the role "weight" for the column at `column_index`, so that inference excludes the column."""
    columns = list(table.columns)
    columns[column_index] = replace(columns[column_index], header=replace(columns[column_index].header, role="weight"))
    return replace(table, columns=tuple(columns))


def add_weights(imported_dataset: ImportedDataset, table: ParsedTable, column_index: int) -> ImportedDataset:
    """Return `imported_dataset` with the weights in the column of `table` at `column_index`.

    Raise `Refusal` if that column is also the label or a feature, or if a kept row has no valid weight.
    """
    column, rows = table.columns[column_index], imported_dataset.is_kept.nonzero()[0]
    displayed_name = truncate_text(column.name)
    if column_index in (imported_dataset.label_index, *imported_dataset.feature_indices):
        role_text = "the label" if column_index == imported_dataset.label_index else "a feature"
        raise Refusal(f"{displayed_name} is the weight column, so it cannot be {role_text} too.")
    if column.numbers is None:
        raise Refusal(f"The weight column {displayed_name} holds text, but {WEIGHT_RANGE_TEXT}.")
    weights = column.numbers[rows].astype(np.float64)
    if len(invalid_indices := find_invalid_weights(weights)):
        row = rows[invalid_indices[0]]
        cell_text = f"“{truncate_text(cell)}”" if (cell := column.get_cells(row + 1)[row]) else "empty"
        raise Refusal(
            f"On line {table.line_numbers[row]:,} the weight column {displayed_name} is {cell_text},"
            f" but {WEIGHT_RANGE_TEXT}."
        )
    data = replace(imported_dataset.data, weights=weights, weight_name=column.name.removeprefix(WEIGHT_PREFIX))
    return replace(imported_dataset, data=data, weight_column=column.name)
