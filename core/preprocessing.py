"""The transformations applied to points before fitting: a feature map, and then standardization."""

from dataclasses import dataclass

import numpy as np

from marginlab.core.arrays import BoolArray, FloatArray, to_column_major
from marginlab.core.decision_functions import DecisionFunction
from marginlab.core.decision_functions.feature_maps import FeatureMap
from marginlab.core.errors import Refusal
from marginlab.core.formatting import to_subscript
from marginlab.core.tolerance import ARITHMETIC_RTOL
from marginlab.core.validation import MAX_CELLS
from marginlab.core.weighting import select_weights

_MAX_MAPPED_CELLS = 4 * MAX_CELLS


@dataclass(frozen=True, eq=False)
class Preprocessor:
    """A fitted transformation from the original features to the features that a learner receives."""

    feature_count: int
    feature_map: FeatureMap | None = None
    standardization: tuple[FloatArray, FloatArray] | None = None  # Means and sample standard deviations.

    @classmethod
    def from_points(
        cls, X: FloatArray, feature_map: FeatureMap | None, standardize: bool, sample_weights: FloatArray | None = None
    ) -> "Preprocessor":
        """Fit to `X` and its `sample_weights`. Raise `Refusal` if `feature_map` is too large or undefined for `X`."""
        X, sample_weights = _drop_zero_weight_rows(X, sample_weights)
        unscaled_preprocessor = cls(X.shape[1], feature_map)
        if feature_map and len(X) * feature_map.term_count > _MAX_MAPPED_CELLS:
            raise Refusal(
                f"The feature map gives {feature_map.term_count:,} features for each of {len(X):,} rows, "
                f"and the limit is {_MAX_MAPPED_CELLS:,} values. Use fewer terms, or a polynomial kernel."
            )
        unscaled_preprocessor.check_points(X)
        if not standardize:
            return unscaled_preprocessor
        return cls(
            X.shape[1], feature_map, compute_mean_and_std(unscaled_preprocessor.transform_points(X), sample_weights)
        )

    @property
    def units_suffix(self) -> str:
        """The suffix for the label of a length that is measured in the preprocessed features."""
        return ", standardized" if self.standardization else ""

    def is_equivalent_to(self, other: "Preprocessor") -> bool:
        return self.feature_map == other.feature_map and np.array_equal(
            self.standardization or (), other.standardization or ()
        )

    def check_points(self, X: FloatArray) -> None:
        """Raise `Refusal` if the feature map is undefined at a row of `X`."""
        if self.feature_map:
            self.feature_map.check_points(X)

    def get_input_scales(self) -> FloatArray:
        """Return the standard deviation by which each original feature is divided, or ones if none is scaled."""
        if self.standardization and (self.feature_map is None or self.feature_map.has_original_features):
            return self.standardization[1][: self.feature_count]
        return np.ones(self.feature_count)

    def transform_points(self, X: FloatArray) -> FloatArray:
        if self.feature_map:
            X = self.feature_map.transform_points(X)
        return (X - self.standardization[0]) / self.standardization[1] if self.standardization else X

    def restore_points(self, X: FloatArray) -> FloatArray:
        """Return the original features of the preprocessed points `X`. A feature map must keep those features."""
        if self.standardization:
            X = X * self.standardization[1] + self.standardization[0]
        return X[:, : self.feature_count]

    def undo_standardization(self, function: DecisionFunction) -> DecisionFunction:
        return function.with_input_scaling(*self.standardization) if self.standardization else function

    def to_original_features(self, function: DecisionFunction) -> DecisionFunction:
        """Return the function of the original features that equals `function` of the preprocessed features."""
        function = self.undo_standardization(function)
        return self.feature_map.compose_function(function) if self.feature_map else function

    def get_feature_symbols(self) -> list[str]:
        """Return the symbol of each preprocessed feature, such as x₁ or x₁x₂."""
        if self.feature_map:
            return self.feature_map.get_symbols()
        return [f"x{to_subscript(feature + 1)}" for feature in range(self.feature_count)]


def _drop_zero_weight_rows(X: FloatArray, sample_weights: FloatArray | None) -> tuple[FloatArray, FloatArray | None]:
    """Return the rows of `X` whose `sample_weights` are positive, and those weights."""
    if sample_weights is None:
        return X, None
    return X[sample_weights > 0], select_weights(sample_weights, sample_weights > 0)


def _compute_weighted_std(X: FloatArray, sample_weights: FloatArray) -> FloatArray:
    """Return the sample standard deviation of each column of `X`, counting each row `sample_weights` times.

    Bessel's correction subtracts 1 from the total weight, or the largest weight if all are below 1.
    """
    squared_deviations = np.square(X - np.average(X, axis=0, weights=sample_weights))
    sorted_weights = np.sort(sample_weights)
    degrees_of_freedom = sorted_weights[:-1].sum() + max(sorted_weights[-1] - 1, 0)
    return np.asarray(np.sqrt(sample_weights @ squared_deviations / degrees_of_freedom), float)


def compute_mean_and_std(X: FloatArray, sample_weights: FloatArray | None = None) -> tuple[FloatArray, FloatArray]:
    """Return the mean and sample standard deviation of each column of `X`, with positive `sample_weights`.

    The standard deviation of a constant column is returned as 1, so that the column is not rescaled.
    """
    is_constant = (X[0] == X).all(axis=0)
    std = np.zeros(X.shape[1])
    if len(X) > 1:
        std = X.std(axis=0, ddof=1) if sample_weights is None else _compute_weighted_std(X, sample_weights)
    return np.where(is_constant, X[0], np.average(X, axis=0, weights=sample_weights)), np.where(is_constant, 1.0, std)


def compute_nonconstant_stds(X: FloatArray, sample_weights: FloatArray | None = None) -> FloatArray:
    """Return the sample standard deviations of the nonconstant columns of `X`, with the given `sample_weights`."""
    X, sample_weights = _drop_zero_weight_rows(X, sample_weights)
    if len(X) < 2:
        return np.empty(0)
    X = to_column_major(X)
    stds = X.std(axis=0, ddof=1) if sample_weights is None else _compute_weighted_std(X, sample_weights)
    return np.asarray(stds[np.ptp(X, axis=0) > 0], float)


def compute_leave_one_out_stds(X: FloatArray) -> FloatArray:
    """Return, for each row of `X`, `compute_nonconstant_stds` of the other rows.

    An entry is NaN if the omitted row accounts for at least half of the feature's variance.
    """
    squared_deviations = np.square(X - X.mean(axis=0))[:, np.ptp(X, axis=0) > 0]
    total_squares = squared_deviations.sum(axis=0)
    remaining_squares = total_squares - squared_deviations * len(X) / (len(X) - 1)
    return np.sqrt(np.where(remaining_squares > total_squares / 2, remaining_squares, np.nan) / max(len(X) - 2, 1))


def has_scale_mismatch(stds: FloatArray) -> BoolArray:
    """Return whether the largest of `stds` exceeds ten times the smallest. The last axis indexes the features."""
    max_std, min_std = stds.max(axis=-1, initial=0.0), stds.min(axis=-1, initial=np.inf)
    return np.asarray(max_std > 10 * (1 + ARITHMETIC_RTOL) * min_std)


def whiten_features(X: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return Z, mean and rotation, where Z = (X − mean) @ rotation has orthonormal columns.

    Directions with no variance are dropped.
    """
    mean, std = compute_mean_and_std(X)
    Z, singular_values, directions = np.linalg.svd((X - mean) / std, full_matrices=False)
    has_variance = singular_values > 1e-9 * singular_values[0]
    return Z[:, has_variance], mean, directions[has_variance].T / singular_values[has_variance] / std[:, None]
