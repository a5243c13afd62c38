"""The preprocessed problem that a binary model is fitted to."""

import dataclasses
import functools
from dataclasses import dataclass

import numpy as np

from marginlab.core.arrays import BoolArray, FloatArray, IntArray, LabelArray, create_ones
from marginlab.core.preprocessing import Preprocessor
from marginlab.core.validation import ColumnNames
from marginlab.core.weighting import UNWEIGHTED, RowWeights


@dataclass(frozen=True, eq=False)
class BinaryProblem:
    """A preprocessed binary classification problem: the input of `Learner.fit_binary`."""

    X: FloatArray  # The preprocessed features.
    y: FloatArray  # ±1 or, in regression, the targets.
    classes: LabelArray  # The class labels of −1 and +1.
    preprocessor: Preprocessor
    rows: IntArray  # Each point's index in the training rows. A multiclass subproblem may have only a subset.
    is_balanced: bool = False  # Whether the row weights give both classes the same total weight.
    feature_names: ColumnNames | None = None  # The column names, if the training points were a data frame.
    weights: RowWeights = UNWEIGHTED  # Every weight is positive.

    @property
    def is_standardized(self) -> bool:
        return self.preprocessor.standardization is not None

    @property
    def is_weighted(self) -> bool:
        """Whether sample weights, class weights or balancing determine `row_weights`."""
        return self.is_balanced or not self.weights.is_uniform

    @property
    def sample_weights(self) -> FloatArray:
        """The frequency weight of each row: `weights.sample`, or all ones if `weights.sample` is None."""
        return create_ones(len(self.y)) if self.weights.sample is None else self.weights.sample

    @property
    def total_weight(self) -> float:
        """The effective sample size n: the sum of `sample_weights`."""
        return len(self.y) if self.weights.sample is None else float(self.weights.sample.sum())

    def get_class_weight(self, sign: int) -> float:
        """Return the factor by which balancing multiplies the weight of each row whose label is `sign`."""
        return self.total_weight / (2 * float(self.sample_weights[self.y == sign].sum())) if self.is_balanced else 1.0

    @functools.cached_property
    def row_weights(self) -> FloatArray:
        """The factor of each row's loss: its sample weight times the weight of its class."""
        if self.is_balanced:
            return self.sample_weights * np.where(self.y > 0, self.get_class_weight(1), self.get_class_weight(-1))
        class_factors = self.weights.class_factors
        return self.sample_weights if class_factors is None else self.sample_weights * class_factors

    def select_rows(self, is_selected: BoolArray) -> "BinaryProblem":
        """Return the problem of the rows in the mask `is_selected`, with the same preprocessor."""
        return dataclasses.replace(
            self,
            X=self.X[is_selected],
            y=self.y[is_selected],
            rows=self.rows[is_selected],
            weights=self.weights.select_rows(is_selected),
        )

    def has_same_points_as(self, other: "BinaryProblem") -> bool:
        """Return whether `other` has the same points, labels and weights."""
        return self is other or (
            np.array_equal(self.X, other.X)
            and np.array_equal(self.y, other.y)
            and self.weights.is_equivalent_to(other.weights)
        )
