"""Selection of features and classes from a dataset, and its split into training and test rows."""

import functools
from dataclasses import dataclass

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray, LabelArray, take_rows
from marginlab.core.datasets.dataset import NO_CLASS, REST_STYLE, Dataset
from marginlab.core.datasets.group_splits import select_test_groups
from marginlab.core.datasets.grouping import Grouping, find_grouping
from marginlab.core.datasets.outliers import is_outlier
from marginlab.core.datasets.random_streams import create_rng, draw_stratified_test_mask
from marginlab.core.preprocessing import compute_nonconstant_stds, has_scale_mismatch
from marginlab.core.weighting import has_equal_weights, select_weights

REST_CLASS_NAME = "the rest"
_MAX_SAMPLED_VALUES = 500_000  # Limits the cost of statistics that the GUI thread computes.


@dataclass(frozen=True)
class DataSelection:
    """The features and classes that are used, and the parameters of the test split."""

    features: tuple[int, ...]
    left_out: frozenset[str] = frozenset()  # The names of the excluded classes.
    positive: str | None = None  # If set, this class is fitted against all others.
    test_share: float = 0.0
    test_count: int = 0  # The number of rows to hold out. If nonzero, it overrides `test_share`.
    test_seed: int = 0
    test_stream: str = "split"  # A key of `STREAM_IDS`.
    # Reproduces the scores of formats 1 and 2: identical rows are not grouped, folds order the classes by name,
    # and the results table uses one automatic γ for all folds.
    legacy_validation: bool = False
    target: int | None = None  # The feature that a regression predicts, if it is among `features`.

    @property
    def target_feature(self) -> int:
        """The feature that a regression predicts: `target` if it is selected, and otherwise the last of `features`."""
        return self.target if self.target is not None and self.target in self.features else self.features[-1]


@dataclass(frozen=True, eq=False)
class DataSplit:
    """A dataset with a `DataSelection` applied. `X` and `codes` have an entry for every row of `data`."""

    data: Dataset
    selection: DataSelection
    X: FloatArray  # The selected features.
    class_names: tuple[str, ...]  # After merging. Classes with training rows come first.
    styles: tuple[int, ...]
    codes: IntArray  # Indices into `class_names`, or −1 for an excluded or unlabeled row.
    train_rows: IntArray
    test_rows: IntArray
    query_rows: IntArray  # The unlabeled rows, which are predicted but not scored.
    split_grouping: Grouping | None = None  # The grouping used by the test split, or None if there is no split.

    @functools.cached_property
    def classes(self) -> LabelArray:
        """The names of the classes that have training rows."""
        return np.array(self.class_names[: self.codes[self.train_rows].max(initial=-1) + 1], dtype=object)

    @property
    def target_column(self) -> int:
        """The index in `X` of the column that a regression predicts."""
        return self.selection.features.index(self.selection.target_feature)

    @functools.cached_property
    def columns_without_target(self) -> FloatArray:
        """`X` without `target_column`."""
        return np.ascontiguousarray(np.delete(self.X, self.target_column, axis=1))

    @property
    def held_out_count(self) -> int:
        """The number of `test_rows` that the split selected, excluding the rows in `data.is_test`."""
        return int((~self.data.is_test[self.test_rows]).sum())

    @property
    def training_weights(self) -> FloatArray | None:
        """The sample weights of `train_rows`, or None if they are all 1."""
        return self.get_weights(self.train_rows)

    @property
    def zero_weight_rows(self) -> IntArray:
        """The labeled rows that are neither fitted nor scored, because their weight is 0."""
        return np.flatnonzero((self.data.row_weights == 0) & (self.codes >= 0))

    def get_weights(self, rows: IntArray) -> FloatArray | None:
        """Return the sample weights of `rows`, or None if they are all 1."""
        return select_weights(self.data.weights, rows)

    def find_training_grouping(self) -> Grouping:
        return _find_row_grouping(self.data, self.selection, self.train_rows)

    def describe_split(self) -> str:
        """Return the description of `split_grouping`, or "" without a test split, groups or duplicate rows."""
        if self.split_grouping is None:
            return ""
        description = self.split_grouping.describe_groups("the training set or the test set")
        if self.split_grouping.indices is not None and not self.held_out_count:
            return f"{description} No group can be held out, because each holds all the rows of a class."
        return description

    @functools.cached_property
    def mean_point(self) -> FloatArray:
        """The mean of every feature of `data` over the training rows, excluding outliers."""
        X = self.data.X[self.train_rows[:: 1 + self.data.X.size // _MAX_SAMPLED_VALUES]]
        return X.mean(axis=0, where=~is_outlier(X)) if len(X) else np.zeros(len(self.data.features))

    @functools.cached_property
    def has_uneven_scales(self) -> bool:
        return bool(has_scale_mismatch(compute_nonconstant_stds(self._sample_training_points())))

    @functools.cached_property
    def feature_magnitudes(self) -> FloatArray:
        """The largest absolute value of each selected feature, estimated from a sample of the training rows."""
        return np.asarray(np.abs(self._sample_training_points()).max(axis=0), float)

    def _sample_training_points(self) -> FloatArray:
        return self.X.take(self.train_rows[:: 1 + self.X.size // _MAX_SAMPLED_VALUES], 0)

    def is_derived_from(self, data: Dataset, selection: DataSelection) -> bool:
        return (self.data, self.selection) == (data, selection)

    def has_same_training_data(self, other: "DataSplit") -> bool:
        return self._has_equal_rows(other, self.train_rows, other.train_rows)

    def is_equivalent_to(self, other: "DataSplit") -> bool:
        """Return whether `other` has the same training and test rows, with the same values and classes."""
        has_same_rows = np.array_equal(self.train_rows, other.train_rows) and np.array_equal(
            self.test_rows, other.test_rows
        )
        return (
            has_same_rows
            and self.has_same_training_data(other)
            and self._has_equal_rows(other, self.test_rows, other.test_rows)
        )

    def _has_equal_rows(self, other: "DataSplit", rows: IntArray, other_rows: IntArray) -> bool:
        """Return whether `rows` and `other_rows` of `other` agree in values, classes, groups and weights."""
        if self.is_derived_from(other.data, other.selection):
            return True
        if (self.class_names, len(rows), self.X.shape[1]) != (other.class_names, len(other_rows), other.X.shape[1]):
            return False
        if self.selection.legacy_validation != other.selection.legacy_validation:
            return False
        if (self.target_column, self.selection.positive) != (other.target_column, other.selection.positive):
            return False
        if not has_equal_weights(self.get_weights(rows), other.get_weights(other_rows)):
            return False
        groups, other_groups = self.data.groups, other.data.groups
        if groups is None or other_groups is None:
            if groups is not other_groups:
                return False
        elif not np.array_equal(groups[rows], other_groups[other_rows]):
            return False
        return np.array_equal(self.X.take(rows, 0), other.X.take(other_rows, 0)) and np.array_equal(
            self.codes[rows], other.codes[other_rows]
        )

    def get_class_style(self, name: str) -> int:
        return self.styles[self.class_names.index(name)] if name in self.class_names else REST_STYLE


def build_data_split(data: Dataset, selection: DataSelection) -> DataSplit:
    included_codes = [code for code, name in enumerate(data.classes) if name not in selection.left_out]
    merged_classes = [(data.classes[code], data.styles[code], [code]) for code in included_codes]
    if selection.positive in data.classes:
        positive_classes = [merged_class for merged_class in merged_classes if merged_class[0] == selection.positive]
        other_classes = [merged_class for merged_class in merged_classes if merged_class[0] != selection.positive]
        rest_classes = [(REST_CLASS_NAME, REST_STYLE, [code for *_, [code] in other_classes])]
        merged_classes = (rest_classes if len(other_classes) > 1 else other_classes) + positive_classes
    has_weight = data.row_weights > 0
    class_sizes = np.bincount(
        data.codes[~data.is_test & has_weight & (data.codes != NO_CLASS)], minlength=len(data.classes)
    )
    merged_classes.sort(key=lambda merged_class: not class_sizes[merged_class[2]].any())

    code_map = np.full(len(data.classes) + 1, -1)  # The last entry is for NO_CLASS.
    for index, (*_, original_codes) in enumerate(merged_classes):
        code_map[original_codes] = index
    codes, is_test = code_map[data.codes], data.is_test.copy()
    grouping = None
    if selection.test_share or selection.test_count:
        candidate_rows = (~is_test & has_weight & (codes >= 0)).nonzero()[0]
        rng = create_rng(selection.test_stream, selection.test_seed)
        grouping = _find_row_grouping(data, selection, candidate_rows)
        test_fraction, test_count = selection.test_share, selection.test_count
        if grouping.indices is None:
            is_test[candidate_rows] = draw_stratified_test_mask(codes[candidate_rows], test_fraction, rng, test_count)
        else:
            is_test[candidate_rows] = select_test_groups(
                codes[candidate_rows], grouping.indices, test_fraction, rng, test_count
            )
    has_all_features = selection.features == tuple(range(len(data.features)))
    X = data.X if has_all_features else np.ascontiguousarray(data.X[:, selection.features])
    train_rows, test_rows = ((mask & has_weight & (codes >= 0)).nonzero()[0] for mask in (~is_test, is_test))
    class_names, style_indices = (
        tuple(merged_class[0] for merged_class in merged_classes),
        tuple(merged_class[1] for merged_class in merged_classes),
    )
    return DataSplit(
        data,
        selection,
        X,
        class_names,
        style_indices,
        codes,
        train_rows,
        test_rows,
        (data.codes == NO_CLASS).nonzero()[0],
        grouping,
    )


def _find_row_grouping(data: Dataset, selection: DataSelection, rows: IntArray) -> Grouping:
    """Return the grouping of `rows`. Duplicates are detected on all features of `data`, including unselected ones."""
    ids = None if data.groups is None else data.groups[rows]
    X, codes = take_rows(data.X, rows), data.codes[rows]
    return find_grouping(X, codes, ids, data.group_name, group_duplicates=not selection.legacy_validation)
