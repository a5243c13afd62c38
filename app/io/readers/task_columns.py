"""The column roles of a table for a task that needs no label: novelty detection or regression.

A table without a label gets a placeholder label column, so that it becomes a dataset whose rows are in one class.
"""

import contextlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from marginlab.app.io.readers.common import ColumnHeader
from marginlab.app.io.readers.dataset_builder import (
    ColumnOptions,
    ImportedDataset,
    build_dataset,
    build_matching_dataset,
)
from marginlab.app.io.readers.features import find_column
from marginlab.app.io.readers.header_detection import LABEL_NAME_PATTERN
from marginlab.app.io.readers.label_encoding import encode_labels
from marginlab.app.io.readers.number_parsing import CELL_SEPARATOR
from marginlab.app.io.readers.role_inference import ColumnRoleInference
from marginlab.app.io.readers.table import ParsedTable, TableColumn
from marginlab.app.io.readers.weight_column import add_weights, declare_weight_column, find_weight_column
from marginlab.core.datasets import create_blank_dataset
from marginlab.core.datasets.dataset import Dataset, find_matching_names
from marginlab.core.errors import Refusal
from marginlab.core.formatting import truncate_text
from marginlab.core.tasks import Task

_TARGET_NAMES = re.compile(r"y|target|response|output|outcome", re.IGNORECASE)


def build_task_dataset(table: ParsedTable, column_options: ColumnOptions, task: Task) -> ImportedDataset:
    """Build the dataset of `table` for `task`. In regression, the target is one of the dataset's features."""
    if (weight_index := find_weight_column(table, column_options)) is None:
        return _build_unweighted_dataset(table, column_options, task)
    table = declare_weight_column(table, weight_index)
    return add_weights(_build_unweighted_dataset(table, column_options, task), table, weight_index)


def _build_unweighted_dataset(table: ParsedTable, column_options: ColumnOptions, task: Task) -> ImportedDataset:
    """Build the dataset of `table` for `task`, without reading the weight column."""
    if task.has_classes:
        return build_dataset(table, column_options)
    if not task.has_target:
        return _build_with_optional_label(table, column_options, task)
    if (target_index := _find_target_column(table, column_options)) is None:
        imported_dataset = _build_with_optional_label(table, column_options, task)
        target_name = _get_last_numeric_feature(table, imported_dataset)
    else:
        imported_dataset = _build_with_target(table, column_options, task, target_index)
        target_name = table.columns[target_index].name
    imported_dataset = replace(imported_dataset, target_feature=imported_dataset.data.features.index(target_name))
    if column_options.target is not None or len(imported_dataset.data.features) <= 2:
        return imported_dataset
    note = f"The target column was inferred to be {truncate_text(target_name)}."
    return replace(imported_dataset, warnings=(*imported_dataset.warnings, note), is_unambiguous=False)


def _build_with_target(
    table: ParsedTable, column_options: ColumnOptions, task: Task, target_index: int
) -> ImportedDataset:
    """Build the dataset of `table` for `task`, with the column at `target_index` among its features."""
    if column_options.features is not None:
        feature_names = [*column_options.features, table.columns[target_index].name]
        column_options = replace(column_options, features=feature_names)
    # A declared feature disables the exclusion of date columns, so the target is declared only if that is necessary.
    with contextlib.suppress(Refusal):
        imported_dataset = _build_with_optional_label(table, column_options, task)
        if target_index in imported_dataset.feature_indices:
            return imported_dataset
    return _build_with_optional_label(_declare_feature(table, target_index), column_options, task)


def _build_with_optional_label(table: ParsedTable, column_options: ColumnOptions, task: Task) -> ImportedDataset:
    """Build the dataset of `table` for `task`, adding a placeholder label if no label column is given or found."""
    if column_options.label is not None:
        return build_dataset(table, column_options)
    if (label_index := _find_label_column(table, column_options, task)) is not None:
        return build_dataset(table, replace(column_options, label=table.columns[label_index].name))
    table = _declare_numeric_labels_as_features(table)
    table = _append_placeholder_label(table, "label" if table.has_header else "", create_blank_dataset().classes[0])
    imported_dataset = build_dataset(table, replace(column_options, label=table.columns[-1].name))
    data = imported_dataset.data
    return replace(imported_dataset, data=data.with_class(data.find_unused_class_name()), label_index=None)


def build_matching_task_dataset(
    table: ParsedTable,
    training: Dataset,
    column_options: ColumnOptions,
    training_values: Mapping[str, Sequence[str]] | None,
    task: Task,
) -> ImportedDataset:
    """Build a test set from `table` that matches `training`. `table` needs a label if `task` scores against labels.

    `training_values` is the `category_values` of the `ImportedDataset` of `training`.
    """
    if task.has_classes:
        return build_matching_dataset(table, training, column_options, training_values)
    if task.has_target and not table.find_columns_by_role("set"):
        table = _declare_numeric_labels_as_features(table)
    has_label = (
        column_options.label is not None
        or table.find_columns_by_role("label")
        or find_matching_names(training.label, table.column_names)
        or (not table.has_header and len(table.columns) > len(training.features))
    )
    class_sizes = np.bincount(training.codes[training.codes >= 0], minlength=1)
    is_training_labeled = np.count_nonzero(class_sizes) > 1
    if has_label or (is_training_labeled and not task.has_target):
        return build_matching_dataset(table, training, column_options, training_values)
    majority_class = training.classes[class_sizes.argmax()]
    table = _append_placeholder_label(table, training.label, majority_class)
    imported_dataset = build_matching_dataset(table, training, column_options, training_values)
    note = (
        f"There is no column {truncate_text(training.label)}, so every row is put in {truncate_text(majority_class)}."
    )
    notes = (note,) if is_training_labeled else ()
    return replace(imported_dataset, label_index=None, warnings=imported_dataset.warnings + notes)


def _find_target_column(table: ParsedTable, column_options: ColumnOptions) -> int | None:
    """Return the index of the column that `column_options.target` or a header names as the target, or None."""
    if column_options.target is None:
        if table.find_columns_by_role("set"):  # In exported points, the declared label holds the classes.
            return None
        label_index = None if column_options.label is None else find_column(table, column_options.label)
        named_indices = [index for index, name in enumerate(table.column_names) if _TARGET_NAMES.fullmatch(name)]
        return next(
            (
                index
                for index in (*table.find_columns_by_role("label"), *reversed(named_indices))
                if table.columns[index].numbers is not None and index != label_index
            ),
            None,
        )
    column = table.columns[target_index := find_column(table, column_options.target)]
    if column.numbers is None:
        example_cell = truncate_text(next(filter(None, column.get_cells()), ""))
        raise Refusal(
            f"The target {truncate_text(column.name)} holds text, such as “{example_cell}”, and regression needs "
            "numbers. Choose a numeric target, or a classifier."
        )
    return target_index


def _get_last_numeric_feature(table: ParsedTable, imported_dataset: ImportedDataset) -> str:
    """Return the name of the last feature of `imported_dataset` that is a numeric column of `table`."""
    numeric_names = {column.name for column in table.columns if column.numbers is not None}
    if feature_names := [name for name in imported_dataset.data.features if name in numeric_names]:
        return feature_names[-1]
    raise Refusal(f"Regression needs a numeric target, but every feature of {truncate_text(table.name)} is text.")


def _find_label_column(table: ParsedTable, column_options: ColumnOptions, task: Task) -> int | None:
    """Return the index of a column of `table` that unambiguously contains class labels, or None.

    A numeric column with few values may be a measurement, and a missing label must not drop a row from a regression.
    """
    role_inference = ColumnRoleInference(table)
    feature_names = column_options.features or ()
    candidate_indices = [
        index
        for index, column in enumerate(table.columns)
        if column.header.role not in ("feature", "weight") and not find_matching_names(column.name, feature_names)
    ]
    try:
        label_index, _ = role_inference.infer_label_column(candidate_indices)
    except Refusal:
        return None
    column = table.columns[label_index]
    if table.find_columns_by_role("set"):
        return label_index
    encoding = encode_labels(column, role_inference.is_record, column_options.spelling)
    if encoding is None or not role_inference.count_classes(label_index):
        return None
    is_named_label = column.header.role == "label" or bool(LABEL_NAME_PATTERN.fullmatch(column.name))
    is_complete = (encoding.codes[role_inference.is_record] >= 0).all()
    if task.has_target:
        return label_index if is_complete and (is_named_label or column.numbers is None) else None
    is_indicator = len(table.columns) > 2 and set(encoding.names) in ({"0", "1"}, {"-1", "1"})
    return label_index if is_named_label or (is_complete and (column.numbers is None or is_indicator)) else None


def _declare_feature(table: ParsedTable, column_index: int) -> ParsedTable:
    """Return `table` with the role "feature" for the column at `column_index`, so that inference cannot exclude it."""
    columns = list(table.columns)
    columns[column_index] = replace(columns[column_index], header=replace(columns[column_index].header, role="feature"))
    return replace(table, columns=tuple(columns))


def _declare_numeric_labels_as_features(table: ParsedTable) -> ParsedTable:
    """Return `table` with the role "feature" for each numeric column that the file declares as a label."""
    for column_index in table.find_columns_by_role("label"):
        if table.columns[column_index].numbers is not None:
            table = _declare_feature(table, column_index)
    return table


def _append_placeholder_label(table: ParsedTable, column_name: str, class_name: str) -> ParsedTable:
    """Return `table` with a last column named `column_name`, in which every cell is `class_name`."""
    header = ColumnHeader(column_name, role="label", categories=(class_name,))
    column = TableColumn(header, CELL_SEPARATOR.join([class_name] * len(table)), None, table.has_header)
    return replace(table, columns=ParsedTable.from_columns([*table.columns, column], table.line_numbers).columns)
