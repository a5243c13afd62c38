"""The immutable `Dataset`, and matching of feature and class names."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from string import ascii_uppercase

import numpy as np

from marginlab.core.arrays import BoolArray, FloatArray, IntArray, create_empty_indices
from marginlab.core.datasets.ground_truth import RANDOM_LINE
from marginlab.core.errors import Refusal
from marginlab.core.formatting import format_list, truncate_text
from marginlab.core.validation import (
    MAX_ABS_VALUE,
    MAX_CLASSES,
    check_size,
    get_natural_sort_key,
    sort_in_natural_order,
)
from marginlab.core.weighting import WEIGHT_RANGE_TEXT, find_invalid_weights, validate_sample_weights

NO_CLASS = -1  # The code of an unlabeled row, whose class is to be predicted.
NO_GROUP = -1  # The group of a row that has no id, such as an added point. It is independent of all other rows.
REST_STYLE = MAX_CLASSES  # The style index of several classes merged into one.


@dataclass(frozen=True)
class GeneratorConfig:
    """The arguments from which a synthetic dataset was generated.

    The shape "uniform" uses `boundary` and `label_noise`, and the other shapes use `noise`. A positive `trial` selects
    the draw of the trial with that number in a simulation with `seed`.
    """

    shape: str
    size: int = 100
    noise: float = 0.3
    seed: int = 0
    boundary: str = RANDOM_LINE
    label_noise: float = 0.0
    trial: int = 0


@dataclass(frozen=True, eq=False)
class Dataset:
    """An immutable table of labeled points. Every edit returns a new dataset.

    Attributes
    ----------
    name : str
        The display title.
    features : tuple of str
        The name of each column of `X`.
    classes : tuple of str
        The class names, in natural order until one is renamed. A class may have no points.
    styles : tuple of int
        The index of each class's color and marker shape. It is kept when classes are added, removed or renamed.
    X : ndarray of shape (row_count, feature_count)
        The feature values.
    codes : ndarray of shape (row_count,)
        Each row's index in `classes`, or `NO_CLASS`.
    is_test : ndarray of shape (row_count,)
        Whether each row belongs to the test set.
    label : str
        The name of the label column.
    dropped_rows : int
        The number of rows that were skipped on import.
    generator_config : GeneratorConfig or None
        The generator's arguments, for a synthetic dataset.
    deleted_row_ids : ndarray of int
        The sorted ids of the deleted rows. A row's id is the index that it would have if none had been deleted.
    groups : ndarray of shape (row_count,) or None
        Each row's group index, or `NO_GROUP`. Folds and test splits never divide a group.
    group_name : str
        The header of the column that `groups` came from.
    weights : ndarray of shape (row_count,) or None
        Each row's sample weight, or None if no row has been given one.
    weight_name : str
        The header of the column of `weights`.
    """

    name: str
    features: tuple[str, ...]
    classes: tuple[str, ...]
    styles: tuple[int, ...]
    X: FloatArray
    codes: IntArray
    is_test: BoolArray
    label: str = "label"
    dropped_rows: int = 0
    generator_config: GeneratorConfig | None = None
    deleted_row_ids: IntArray = field(default_factory=create_empty_indices)
    groups: IntArray | None = None
    group_name: str = ""
    weights: FloatArray | None = None
    weight_name: str = "weight"

    def __post_init__(self) -> None:
        check_size(*self.X.shape)
        if len(self.classes) > MAX_CLASSES:
            raise Refusal(f"The dataset would have {len(self.classes):,} classes, and the limit is {MAX_CLASSES}.")
        if not -MAX_ABS_VALUE <= self.X.min(initial=0.0) <= self.X.max(initial=0.0) <= MAX_ABS_VALUE:
            raise Refusal("Feature values must be finite, and within ±1e100.")
        if self.groups is not None and len(self.groups) != len(self):
            raise ValueError(f"groups has {len(self.groups)} entries, but the dataset has {len(self)} rows.")
        validate_sample_weights(self.weights, len(self), "weights")

    @classmethod
    def from_arrays(
        cls, name: str, features: Sequence[str], X: FloatArray, names: Sequence[str], codes: IntArray
    ) -> "Dataset":
        """Return a dataset with its classes in natural order. `codes` index `names`, which may be in any order."""
        classes = sort_in_natural_order(names)
        code_map = np.array([*map(classes.index, names), NO_CLASS], np.int64)
        X = np.ascontiguousarray(X, np.float64)
        return cls(
            name, tuple(features), classes, tuple(range(len(classes))), X, code_map[codes], np.zeros(len(X), bool)
        )

    def __len__(self) -> int:
        return len(self.codes)

    def get_feature_index(self, name: str) -> int:
        return find_name_index(name, self.features, "feature")

    def get_class_index(self, name: str) -> int:
        return find_name_index(name, self.classes, "class")

    def with_points(self, X: FloatArray, code: int, is_test: bool = False) -> "Dataset":
        return replace(
            self,
            X=np.vstack([self.X, X]),
            codes=np.append(self.codes, np.full(len(X), code)),
            is_test=np.append(self.is_test, np.full(len(X), is_test)),
            groups=None if self.groups is None else np.append(self.groups, np.full(len(X), NO_GROUP)),
            weights=None if self.weights is None else np.append(self.weights, np.ones(len(X))),
        )

    @property
    def row_weights(self) -> FloatArray:
        """Each row's sample weight, which is 1 by default."""
        return np.ones(len(self)) if self.weights is None else self.weights

    def with_rows_weighted(self, rows: IntArray, weight: float | FloatArray) -> "Dataset":
        """Return a copy in which `rows` have the sample weight `weight`. Raise `Refusal` if `weight` is invalid."""
        weights = self.row_weights.copy()
        weights[rows] = weight
        if len(invalid_rows := find_invalid_weights(weights)):
            raise Refusal(f"The weight {weights[invalid_rows[0]]:g} is invalid: {WEIGHT_RANGE_TEXT}.")
        return replace(self, weights=None if (weights == 1).all() else weights)

    def with_rows_moved(self, rows: IntArray, X: FloatArray) -> "Dataset":
        new_X = self.X.copy()
        new_X[rows] = X
        return replace(self, X=new_X)

    def with_rows_labeled(self, rows: IntArray, code: int) -> "Dataset":
        codes = self.codes.copy()
        codes[rows] = code
        return replace(self, codes=codes)

    def with_feature_renamed(self, feature: int, name: str) -> "Dataset":
        other_columns = (*self.features[:feature], *self.features[feature + 1 :], self.label)
        if not name.strip():
            raise Refusal(f"The name of feature {feature + 1} must not be empty.")
        if name.strip() in other_columns:
            raise Refusal(f"The column name {truncate_text(name)} is already in use.")
        return replace(self, features=(*self.features[:feature], name.strip(), *self.features[feature + 1 :]))

    def with_label_renamed(self, name: str) -> "Dataset":
        if not name.strip():
            raise Refusal("The name of the label column must not be empty.")
        if name.strip() in self.features:
            raise Refusal(f"The column name {truncate_text(name)} is already in use.")
        return replace(self, label=name.strip())

    def without_rows(self, rows: IntArray) -> "Dataset":
        kept_rows = np.delete(np.arange(len(self)), rows)
        deleted_row_ids = np.union1d(self.deleted_row_ids, self._get_row_ids()[rows])
        groups = None if self.groups is None else self.groups[kept_rows]
        return replace(
            self,
            X=self.X[kept_rows],
            codes=self.codes[kept_rows],
            is_test=self.is_test[kept_rows],
            deleted_row_ids=deleted_row_ids,
            groups=groups,
            weights=None if self.weights is None else self.weights[kept_rows],
        )

    def remap_row(self, previous: "Dataset", row: int) -> int | None:
        """Return the current index of `row` of a `previous` version of this dataset, or None if it was deleted."""
        if self.deleted_row_ids is not previous.deleted_row_ids:
            row = int(previous._get_row_ids()[row])
            if row in self.deleted_row_ids:
                return None
            row -= int(np.searchsorted(self.deleted_row_ids, row))
        return row if row < len(self) else None

    def _get_row_ids(self) -> IntArray:
        return np.delete(np.arange(len(self) + len(self.deleted_row_ids)), self.deleted_row_ids)

    def with_test_set(self, test_set: "Dataset") -> "Dataset":
        """Return a copy with the rows of `test_set` as its test rows. Features and classes are matched by name."""
        training_data = self.without_rows(self.is_test.nonzero()[0])
        X = test_set.X[:, [test_set.get_feature_index(name) for name in self.features]]
        for name in test_set.classes:
            if not find_matching_names(name, training_data.classes):
                training_data = training_data.with_class(name)
        code_map = np.array([*map(training_data.get_class_index, test_set.classes), NO_CLASS], np.int64)
        combined_data = training_data.with_points(X, NO_CLASS, is_test=True)
        if training_data.groups is not None and test_set.groups is not None:
            group_offset = (
                training_data.groups.max(initial=NO_GROUP) + 1
            )  # The two datasets number their groups independently.
            test_groups = np.where(test_set.groups == NO_GROUP, NO_GROUP, test_set.groups + group_offset)
            combined_data = replace(combined_data, groups=np.append(training_data.groups, test_groups))
        combined_data = combined_data.with_rows_weighted(
            np.arange(len(training_data), len(combined_data)), test_set.row_weights
        )
        return replace(combined_data, codes=np.append(training_data.codes, code_map[test_set.codes]))

    def find_unused_class_name(self) -> str:
        candidate_names = [*ascii_uppercase, *map(str, range(1, 2 * MAX_CLASSES))]
        if all(name.lstrip("+-").isdecimal() for name in self.classes):
            candidate_names = [str(max(map(int, self.classes), default=0) + 1)]
        return next(name for name in candidate_names if name not in self.classes)

    def with_class(self, name: str) -> "Dataset":
        style_index = min(set(range(MAX_CLASSES + 1)) - set(self.styles))
        name, class_names, style_indices = self._validate_class_name(name), list(self.classes), list(self.styles)
        index = next(
            (
                index
                for index, old_name in enumerate(class_names)
                if get_natural_sort_key(old_name) > get_natural_sort_key(name)
            ),
            len(class_names),
        )
        class_names.insert(index, name)
        style_indices.insert(index, style_index)
        return self._with_classes(class_names, style_indices, self.codes + (self.codes >= index))

    def with_class_renamed(self, code: int, name: str) -> "Dataset":
        """Return a copy with class `code` renamed to `name`. The class indices and the positive class are unchanged."""
        if name.strip() == self.classes[code]:
            return self
        class_names = [
            self._validate_class_name(name) if index == code else old_name
            for index, old_name in enumerate(self.classes)
        ]
        return self._with_classes(class_names, self.styles, self.codes)

    def sort_classes(self) -> "Dataset":
        """Return a copy with `classes` in natural order. `styles` is not reordered."""
        classes = sort_in_natural_order(self.classes)
        new_codes = np.array([*map(classes.index, self.classes), NO_CLASS], np.int64)
        return replace(self, classes=classes, codes=new_codes[self.codes])

    def without_class(self, code: int) -> "Dataset":
        if len(self.classes) <= 2:
            raise Refusal(
                f"Cannot remove the class {truncate_text(self.classes[code])}: a classifier needs two classes."
                " Erase its points instead."
            )
        remaining_data = self.without_rows((self.codes == code).nonzero()[0])
        class_names, style_indices = list(self.classes), list(self.styles)
        del class_names[code], style_indices[code]
        return remaining_data._with_classes(
            class_names, style_indices, remaining_data.codes - (remaining_data.codes > code)
        )

    def _validate_class_name(self, name: str) -> str:
        """Return `name` without surrounding whitespace, or raise `Refusal` if it is empty or already in use."""
        if not name.strip():
            raise Refusal("A class name must not be empty.")
        if name.strip() in self.classes:
            raise Refusal(f"The class name {truncate_text(name)} is already in use.")
        return name.strip()

    def _with_classes(self, names: Sequence[str], styles: Sequence[int], codes: IntArray) -> "Dataset":
        return replace(self, classes=tuple(names), styles=tuple(styles), codes=codes)


def normalize_name(name: str) -> str | float:
    """Return a comparison key for `name` that ignores letter case, spacing, a final period and number formatting."""
    text = " ".join(unicodedata.normalize("NFKC", name).replace("_", " ").replace("−", "-").casefold().split())
    text = text.removesuffix(".") or text
    try:
        return float(text) if text.lstrip("+-")[:1].isdecimal() and len(text) < 16 else text
    except ValueError:
        return text


def find_matching_names(name: str, names: Sequence[str]) -> list[int]:
    """Return the index of `name` in `names` or, without an exact match, the indices of all normalized matches."""
    if name in names:
        return [names.index(name)]
    return [
        index for index, candidate_name in enumerate(names) if normalize_name(candidate_name) == normalize_name(name)
    ]


def find_name_index(name: str, names: Sequence[str], kind: str) -> int:
    """Return the index of the first match of `name` in `names`, or raise `Refusal` if there is no match.

    `kind`, such as "feature", is the noun that the error message uses.
    """
    if indices := find_matching_names(name, names):
        return indices[0]
    raise Refusal(f"There is no {kind} called {truncate_text(name)}. The choices are {format_list(names, 24)}.")
