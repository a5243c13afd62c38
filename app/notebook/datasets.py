"""Conversion between a caller's `X, y` and a `Dataset`."""

import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from marginlab.app.notebook.arguments import parse_keyword_options
from marginlab.app.options.problem import add_problem_options, build_document
from marginlab.core import Refusal
from marginlab.core.arrays import FloatArray, LabelArray
from marginlab.core.datasets import create_blank_dataset
from marginlab.core.datasets.dataset import NO_CLASS, Dataset
from marginlab.core.formatting import format_count
from marginlab.core.learners.external.adapter import restore_labels
from marginlab.core.tasks import Task
from marginlab.core.validation import ColumnNames, encode_labels, get_column_names, validate_points, validate_targets

_DEFAULT_TARGET_NAME = "y"


class ImportedArrays(NamedTuple):
    """A `dataset` that was built from arrays, with the original label of each class name."""

    dataset: Dataset
    label_by_name: dict[str, Any]


def import_arrays(
    X: ArrayLike, y: ArrayLike | None, task: Task, feature_names: ColumnNames | None = None
) -> ImportedArrays:
    """Return the dataset of `X` and `y`. If `task` has a target, `y` becomes the last feature.

    `feature_names` select the columns of a data frame, and name the columns of an array.
    """
    points = validate_points(X, len(feature_names) if feature_names else None, feature_names)
    blank_dataset, column_names = create_blank_dataset(points.shape[1]), feature_names or get_column_names(X)
    has_names = column_names and column_names != tuple(range(points.shape[1]))  # pandas numbers unnamed columns.
    features = tuple(map(str, column_names)) if column_names and has_names else blank_dataset.features
    y_name = str(getattr(y, "name", None) or "")
    if task.has_target:
        points = np.column_stack([points, validate_targets([] if y is None else y, len(points))])
        features = (*features, y_name or _DEFAULT_TARGET_NAME)
    if task.has_target or (y is None and not task.has_classes):
        codes = np.zeros(len(points), np.int64)
        return ImportedArrays(
            Dataset.from_arrays(blank_dataset.name, features, points, blank_dataset.classes, codes), {}
        )
    classes, codes = (np.empty(0), np.full(len(points), NO_CLASS)) if y is None else encode_labels(y, len(points))
    class_names = list(map(str, classes.tolist()))
    dataset = Dataset.from_arrays(blank_dataset.name, features, points, class_names or blank_dataset.classes, codes)
    if len(dataset.classes) == 1:
        dataset = dataset.with_class(dataset.find_unused_class_name())
    label_by_name = dict(zip(class_names, classes.tolist(), strict=True))
    return ImportedArrays(replace(dataset, label=y_name or dataset.label), label_by_name)


def export_arrays(
    dataset: Dataset, target_feature: int | None, label_by_name: Mapping[str, Any]
) -> tuple[FloatArray, LabelArray]:
    """Return the `X, y` of `dataset`. `y` is the column `target_feature`, or the labels if that is None.

    An unlabeled row has the label None. `label_by_name` holds the original label of each class name.
    """
    if target_feature is not None:
        return np.delete(dataset.X, target_feature, axis=1), dataset.X[:, target_feature].copy()
    used_codes, label_indices = np.unique(dataset.codes, return_inverse=True)
    labels = restore_labels([dataset.classes[code] for code in used_codes if code != NO_CLASS], label_by_name)
    if NO_CLASS in used_codes:
        labels = np.array([None, *labels.tolist()], object)
    return dataset.X.copy(), labels[label_indices]


def create_points_formatter(X: object, column_names: ColumnNames | None) -> Callable[[FloatArray], Any]:
    """Return a function that copies points into the data frame type of `X`, with `column_names`, or into an array."""

    def format_points(points: FloatArray) -> Any:
        if column_names is None or not hasattr(type(X), "to_numpy") or len(set(column_names)) != points.shape[1]:
            return points.copy()
        frame_type: Any = type(X)
        return frame_type(dict(zip(column_names, points.T.copy(), strict=True)))

    return format_points


def emit_warnings(notes: Iterable[str]) -> None:
    """Call `warnings.warn` for each of `notes`, with `stacklevel` set to the caller of the public function."""
    for note in notes:
        warnings.warn(note, stacklevel=3)


def load_data(path: str | os.PathLike[str], *, subset: str = "all", **options: Any) -> tuple[FloatArray, LabelArray]:
    """Read the points and the labels of a table, a document or a built-in data set.

    Parameters
    ----------
    path : str or path-like
        A file that `marginlab fit` accepts, or the name of a built-in data set.
    subset : {"all", "train", "test"}, default="all"
        The rows to return, if the data have a test set or `test_share` is given.
    **options
        Options of `marginlab fit`, with underscores, such as `label="species"` or `features=["x1", "x2"]`.

    Returns
    -------
    X : ndarray of shape (n_rows, n_features)
        The selected features of the labeled rows.
    y : ndarray of shape (n_rows,)
        The class names, as integers if every name is one. For a regression, the targets.

    Raises
    ------
    Refusal
        If the file cannot be read or is ambiguous, or an option is invalid.
    """
    parsed_options = parse_keyword_options("load_data", add_problem_options, options, [os.fspath(path)])
    document, notes = build_document(parsed_options.pop("file"), parsed_options)
    split, task = document.problem.split, document.problem.learner.task
    if len(split.query_rows):
        notes.append(f"load_data omitted {format_count(len(split.query_rows), 'unlabeled row')}.")
    emit_warnings(notes)
    rows_by_subset = {"all": np.flatnonzero(split.codes >= 0), "train": split.train_rows, "test": split.test_rows}
    if (rows := rows_by_subset.get(subset)) is None:
        raise Refusal(f"subset must be 'all', 'train' or 'test', not {subset!r}.")
    if task.has_target:
        return task.get_inputs(split)[rows], task.get_targets(split)[rows]
    return split.X[rows], restore_labels(split.class_names, {})[split.codes[rows]]
