"""Construction of a `Dataset` from a `ParsedTable`, inferring the column roles that the user did not specify."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from marginlab.app.document.table_edits import PREDICT, TEST
from marginlab.app.io.csv_export import GROUP_PREFIX
from marginlab.app.io.readers.common import AmbiguousInputError, check_table_shape
from marginlab.app.io.readers.features import (
    FeatureSpec,
    build_column_features,
    describe_unseen_values,
    find_column,
    get_category_values,
    iter_feature_values,
    resolve_features,
)
from marginlab.app.io.readers.grouping import count_groups, encode_groups, has_repeated_ids
from marginlab.app.io.readers.label_encoding import (
    LabelEncoding,
    SpellingMode,
    SplitThreshold,
    binarize_column,
    encode_labels,
    parse_split_threshold,
)
from marginlab.app.io.readers.role_inference import WEIGHT_REASON, ColumnRoleInference
from marginlab.app.io.readers.table import ParsedTable
from marginlab.core.arrays import BoolArray
from marginlab.core.datasets import create_blank_dataset
from marginlab.core.datasets.dataset import Dataset, find_matching_names
from marginlab.core.errors import Refusal
from marginlab.core.formatting import format_count, format_list, truncate_text
from marginlab.core.validation import MAX_CLASSES, check_size

_NOT_SELECTED_REASON = "not chosen"
_GROUP_ID_REASON = "the group id"
_UNAMBIGUOUS_REASONS = (_NOT_SELECTED_REASON, _GROUP_ID_REASON, WEIGHT_REASON, "a result", "ignored by the file")
_MAX_NOTICE_COLUMNS = 6  # The import preview opens if there are more unused columns than this limit.
NO_GROUP_COLUMN = NO_WEIGHT_COLUMN = ""


@dataclass(frozen=True)
class ColumnOptions:
    """The user's column roles, each given by name or 0-based index. An option that is None is inferred."""

    label: str | None = None
    features: Sequence[str] | None = None
    split: SplitThreshold | None = None
    spelling: SpellingMode | None = None
    group_column: str | None = None  # NO_GROUP_COLUMN disables grouping.
    target: str | None = None  # The column that a regression predicts. Only `build_task_dataset` uses it.
    weight_column: str | None = None  # NO_WEIGHT_COLUMN disables weights. Only `build_task_dataset` uses it.


@dataclass(frozen=True, eq=False)
class ImportedDataset:
    data: Dataset
    # The label index, feature indices and exclusion keys are table column indices. None means no label column.
    label_index: int | None
    feature_indices: tuple[int, ...]
    exclusion_reasons: dict[int, str]  # The reason for excluding each unused column.
    is_kept: BoolArray  # One entry per row of the table.
    warnings: tuple[str, ...]
    is_unambiguous: bool  # True if no role was inferred ambiguously and no row was dropped, so no preview is needed.
    column_notes: tuple[str, ...] = ()  # The subset of `warnings` about unused columns and the group column.
    category_values: Mapping[str, Sequence[str]] = field(default_factory=dict)  # Keyed by column name.
    group_column: str = NO_GROUP_COLUMN  # The column's header, which in exported points differs from `data.group_name`.
    target_feature: int | None = None  # The index in `data.features` of a regression's target.
    weight_column: str = NO_WEIGHT_COLUMN  # The header of the column of `data.weights`.

    @property
    def summary(self) -> str:
        data = self.data
        if self.target_feature is not None:
            counts_text = f"{format_count(len(data), 'row')}, {format_count(len(data.features) - 1, 'input')}"
            return f"{counts_text}, and the target {truncate_text(data.features[self.target_feature])}."
        if self.label_index is None:
            return f"{format_count(len(data), 'row')}, {format_count(len(data.features), 'feature')}, and no label."
        counts = map(format_count, (len(data), len(data.features), len(data.classes)), ("row", "feature", "class"))
        return f"{', '.join(counts)} of {truncate_text(data.label)}: {format_list(data.classes, 6)}."


def build_dataset(table: ParsedTable, column_options: ColumnOptions | None = None) -> ImportedDataset:
    column_options, role_inference = column_options or ColumnOptions(), ColumnRoleInference(table)
    features = (
        None
        if column_options.features is None
        else resolve_features(table, column_options.features, role_inference.is_record)
    )
    group_index = find_column(table, column_options.group_column) if column_options.group_column else None
    if column_options.label is not None:
        label_index, alternative_indices = find_column(table, column_options.label), list[int]()
    else:
        # A single declared label remains a candidate, so that a feature is not inferred to be the label.
        declared_labels = table.find_columns_by_role("label") if len(table.find_columns_by_role("label")) == 1 else []
        assigned_indices = {feature.column_index for feature in features or ()}.union([group_index]).difference(
            declared_labels
        )
        label_index, alternative_indices = role_inference.infer_label_column(
            [index for index in range(len(table.columns)) if index not in assigned_indices]
        )
    if group_index == label_index:
        raise Refusal(
            f"{truncate_text(table.columns[label_index].name)} is the label, so it cannot be the group column too."
        )
    if column_options.group_column is None:
        exported_group_indices = [
            index
            for index in table.find_columns_by_role("unused")
            if table.column_names[index].startswith(GROUP_PREFIX)
        ]
        group_index = (
            exported_group_indices[0] if exported_group_indices else role_inference.find_group_column(label_index)
        )
    exclusion_reasons = role_inference.find_excluded_columns(label_index) | (
        {} if group_index is None else {group_index: _GROUP_ID_REASON}
    )
    if features is None:
        feature_indices = [
            index for index in range(len(table.columns)) if index != label_index and index not in exclusion_reasons
        ]
        feature_indices = feature_indices or [
            index for index, reason in exclusion_reasons.items() if reason == "a category"
        ]
        features = [
            feature
            for index in feature_indices
            for feature in build_column_features(table, index, role_inference.is_record)
        ]
    if not features:
        columns_text = format_list(
            f"{truncate_text(table.columns[index].name, 14)} is {reason}" for index, reason in exclusion_reasons.items()
        )
        raise Refusal(f"There is no numeric column to use as a feature{': ' if columns_text else ''}{columns_text}.")

    imported_dataset = _build_imported_dataset(
        table, role_inference, label_index, features, exclusion_reasons, column_options
    )
    if group_index is not None:
        imported_dataset = _add_groups(imported_dataset, table, group_index)
    if column_options.split is not None and len(np.unique(imported_dataset.data.codes)) < 2:
        raise Refusal(
            f"Every row is {imported_dataset.data.classes[imported_dataset.data.codes[0]]}. Choose another threshold."
        )
    if alternative_indices:
        columns_text = format_list((table.columns[index].name for index in alternative_indices), 4)
        label_name = truncate_text(imported_dataset.data.label)
        note = f"The label column was inferred to be {label_name}. It could also be {columns_text}."
        return replace(imported_dataset, warnings=(*imported_dataset.warnings, note), is_unambiguous=False)
    return imported_dataset


def _add_groups(imported_dataset: ImportedDataset, table: ParsedTable, column_index: int) -> ImportedDataset:
    column = table.columns[column_index]
    group_name = column.name.removeprefix(GROUP_PREFIX)
    groups, displayed_name = encode_groups(column, imported_dataset.is_kept), truncate_text(group_name)
    if count_groups(groups) < 2:
        return replace(
            imported_dataset,
            warnings=(
                *imported_dataset.warnings,
                f"{displayed_name} has fewer than two ids, so the rows are not grouped.",
            ),
        )
    group_count_text = format_count(count_groups(groups), "group")
    note = f"Rows with the same {displayed_name} stay together in folds and test splits ({group_count_text})."
    notes = (note,) if has_repeated_ids(groups) else ()
    return replace(
        imported_dataset,
        data=replace(imported_dataset.data, groups=groups, group_name=group_name),
        group_column=column.name,
        warnings=imported_dataset.warnings + notes,
        column_notes=imported_dataset.column_notes + notes,
    )


def build_matching_dataset(
    table: ParsedTable,
    training: Dataset,
    column_options: ColumnOptions | None = None,
    training_values: Mapping[str, Sequence[str]] | None = None,
) -> ImportedDataset:
    """Build a dataset, such as a test set, with the same features, feature order and classes as `training`.

    Columns are matched by name, or by position if only one of the two tables has a header.
    `training_values` is the `category_values` of the training data's `ImportedDataset`.
    """
    column_options, role_inference = column_options or ColumnOptions(), ColumnRoleInference(table)
    is_positional = (
        table.has_header == training.label.startswith("column ")
        and not table.is_sparse
        and len(table.columns) == len(training.features) + 1
    )
    if column_options.label is None and len(table.find_columns_by_role("label")) == 1:
        [label_index] = table.find_columns_by_role("label")  # Its name can differ, as ytest does from y.
    elif column_options.label is not None or not is_positional:
        label_index = find_column(table, column_options.label or training.label)
    else:
        text_indices = [index for index, column in enumerate(table.columns) if column.numbers is None]
        label_index = text_indices[0] if text_indices else len(table.columns) - 1
    feature_names = (
        [name for index, name in enumerate(table.column_names) if index != label_index]
        if is_positional
        else training.features
    )
    features = resolve_features(table, feature_names, role_inference.is_record, match_training=True)
    threshold = None if table.columns[label_index].numbers is None else parse_split_threshold(training.classes)
    column_options = replace(column_options, split=threshold, spelling=column_options.spelling or "loose")
    imported_dataset = _build_imported_dataset(
        table, role_inference, label_index, features, {}, column_options, training.classes
    )
    data = replace(imported_dataset.data, features=training.features)
    if training.groups is not None and (group_indices := find_matching_names(training.group_name, table.column_names)):
        groups = encode_groups(table.columns[group_indices[0]], imported_dataset.is_kept)
        data = replace(data, groups=groups, group_name=training.group_name)
    if len(training) and not any(find_matching_names(name, training.classes) for name in data.classes):
        raise Refusal(
            f"The classes are {format_list(data.classes)}, and none is among those of {truncate_text(training.name)}:"
            f" {format_list(training.classes)}. Use the same class names in both."
        )
    notes = [f"The columns were matched by position, as {format_list(training.features)}."] * is_positional
    notes += describe_unseen_values(table, features, imported_dataset.is_kept, training_values or {})
    if unknown_class_names := [name for name in data.classes if not find_matching_names(name, training.classes)]:
        notes.append(f"Not a class of {truncate_text(training.name)}: {format_list(unknown_class_names)}.")
    return replace(
        imported_dataset,
        data=data,
        warnings=(*imported_dataset.warnings, *notes),
        is_unambiguous=imported_dataset.is_unambiguous and not notes,
    )


def _build_imported_dataset(
    table: ParsedTable,
    role_inference: ColumnRoleInference,
    label_index: int,
    features: list[FeatureSpec],
    exclusion_reasons: dict[int, str],
    column_options: ColumnOptions,
    known_classes: Sequence[str] = (),
) -> ImportedDataset:
    feature_indices = dict.fromkeys(feature.column_index for feature in features if feature.column_index is not None)
    if label_index in feature_indices:
        hint_text = ' The feature with index 0 is called "index 0".' * (
            label_index == 0 and "index 0" in table.column_names
        )
        raise Refusal(
            f"{truncate_text(table.columns[label_index].name)} is the label, so it cannot be a feature too.{hint_text}"
        )
    check_size(len(table), len(features))
    check_table_shape(len(table), len(features))
    is_complete = role_inference.is_record.copy()
    for feature_values in iter_feature_values(table, features, role_inference.is_record):
        is_complete &= ~np.isnan(feature_values)
    label_encoding = _encode_label_column(
        table, role_inference, label_index, is_complete, column_options, known_classes
    )
    set_names = (
        np.array(table.columns[table.find_columns_by_role("set")[-1]].get_cells(), object)
        if table.find_columns_by_role("set")
        else None
    )
    is_kept = label_encoding.codes >= 0
    if set_names is not None:  # In exported points, an unlabeled row is a query point, not a missing value.
        is_kept |= is_complete & (set_names == PREDICT)
    missing_value_note = (
        ""
        if is_kept.all()
        else _describe_missing_value(table, features, label_index, role_inference.is_record, int(is_kept.argmin()))
    )
    if not is_kept.any():
        raise Refusal(f"Every row has a missing value. {missing_value_note}")

    X = np.empty((np.count_nonzero(is_kept), len(features)))
    for index, feature_values in enumerate(iter_feature_values(table, features, role_inference.is_record)):
        X[:, index] = feature_values[is_kept]
    class_names = label_encoding.names or create_blank_dataset().classes
    data = Dataset.from_arrays(
        table.name, [feature.name for feature in features], X, class_names, label_encoding.codes[is_kept]
    )
    data = replace(data, label=table.columns[label_index].name, dropped_rows=len(table) - len(X))
    if set_names is not None:
        data = replace(data, is_test=(set_names == TEST)[is_kept])

    other_indices = [
        index for index in range(len(table.columns)) if index != label_index and index not in feature_indices
    ]
    exclusion_reasons = {index: exclusion_reasons.get(index, _NOT_SELECTED_REASON) for index in other_indices}
    notes = [f"{format_count(data.dropped_rows, 'row')} left out. {missing_value_note}"] if missing_value_note else []
    notes += (
        [f"Labels read as one class: {format_list(label_encoding.merged_spellings)}."]
        if label_encoding.merged_spellings
        else []
    )
    notes += table.ambiguities
    is_unambiguous = not notes and all(
        reason in _UNAMBIGUOUS_REASONS or (reason == "an id" and role_inference.is_unique(index))
        for index, reason in exclusion_reasons.items()
    )
    skipped_descriptions = [
        f"{truncate_text(table.columns[index].name, 80)} ({reason})"
        for index, reason in exclusion_reasons.items()
        if reason != _NOT_SELECTED_REASON
    ]
    skipped_descriptions += [f"{truncate_text(name, 80)} (empty)" for name in table.empty_column_names]
    column_notes = (f"Not used as features: {', '.join(skipped_descriptions)}.",) if skipped_descriptions else ()
    is_unambiguous &= len(skipped_descriptions) <= _MAX_NOTICE_COLUMNS
    category_values = get_category_values(table, features, is_kept)
    return ImportedDataset(
        data,
        label_index,
        tuple(feature_indices),
        exclusion_reasons,
        is_kept,
        (*notes, *column_notes),
        is_unambiguous,
        column_notes,
        category_values=category_values,
    )


def _encode_label_column(
    table: ParsedTable,
    role_inference: ColumnRoleInference,
    label_index: int,
    row_mask: BoolArray,
    column_options: ColumnOptions,
    known_classes: Sequence[str],
) -> LabelEncoding:
    column = table.columns[label_index]
    if column_options.split is not None:
        return binarize_column(column, row_mask, column_options.split)
    encoding = encode_labels(column, row_mask, column_options.spelling, known_classes)
    has_fractions = column.numbers is not None and not column.is_integer
    max_class_count = min(MAX_CLASSES, max(5, np.count_nonzero(row_mask) / 10)) if has_fractions else MAX_CLASSES
    if encoding is None or len(encoding.names) > max_class_count:
        reason = role_inference.describe_invalid_label(label_index)
        raise (
            Refusal(reason)
            if column.numbers is None or known_classes
            else AmbiguousInputError(reason, "split", [column.name])
        )
    if encoding.ambiguity:
        raise AmbiguousInputError(
            f"In the label {truncate_text(column.name)}, {encoding.ambiguity}", "spelling", [column.name]
        )
    return encoding


def _describe_missing_value(
    table: ParsedTable, features: list[FeatureSpec], label_index: int, is_record: BoolArray, row_index: int
) -> str:
    feature_value_pairs = zip(features, iter_feature_values(table, features, is_record), strict=True)
    column_index = next(
        (feature.column_index for feature, values in feature_value_pairs if np.isnan(values[row_index])), None
    )
    column = table.columns[label_index if column_index is None else column_index]
    cell_text = f"“{truncate_text(cell)}”" if (cell := column.get_cells(row_index + 1)[row_index]) else "empty"
    return f"The first is line {table.line_numbers[row_index]:,}, where {truncate_text(column.name)} is {cell_text}."
