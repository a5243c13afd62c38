"""The base class of models with a single decision function f."""

import copy
import dataclasses
import functools
import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from marginlab.core.arrays import BoolArray, FloatArray, IntArray, LabelArray
from marginlab.core.decision_functions import DecisionFunction, FeatureGrid, LinearFunction
from marginlab.core.formatting import (
    Card,
    Explanation,
    Stat,
    format_linear_combination,
    format_number,
)
from marginlab.core.models.base import Model
from marginlab.core.models.problem import BinaryProblem
from marginlab.core.models.records import FigureDict
from marginlab.core.progress import Monitor
from marginlab.core.validation import ColumnNames

# The predicted sign at f = 0. With 0, training counts f = 0 as a mistake for both classes, but `predict` returns +1.
PREDICTION_AT_ZERO = {"positive": 1.0, "negative": -1.0, "mistake": 0.0}


@dataclass(frozen=True, eq=False)
class BinaryModel(Model):
    """A model with one function f. A classifier predicts its sign, and `at_zero` decides the class at f = 0.

    Attributes
    ----------
    w : ndarray of shape (n_terms,)
        The weights of a linear model in the original units, with one for each term of a feature map.
    b : float
        The intercept of f.
    """

    problem: BinaryProblem
    fitted_function: DecisionFunction  # f as a function of the preprocessed features.
    at_zero: float = dataclasses.field(default=PREDICTION_AT_ZERO["positive"], kw_only=True)
    threshold: float = dataclasses.field(default=0.0, kw_only=True)  # Replaces f = 0 as the decision boundary.

    def with_threshold(self, threshold: float) -> Self:
        """Return a copy that predicts +1 where f > `threshold`. The copy shares the cached `decision_values`."""
        model = copy.copy(self)
        vars(model)["threshold"] = threshold
        return model

    @functools.cached_property
    def function(self) -> DecisionFunction:
        """f as a function of the original features."""
        return self.problem.preprocessor.to_original_features(self.fitted_function)

    @functools.cached_property
    def decision_values(self) -> FloatArray:
        """The value of f at each of `rows`."""
        return self.fitted_function(self.problem.X)

    @property
    def classes(self) -> LabelArray:
        return self.problem.classes

    @property
    def feature_count(self) -> int:
        return self.problem.preprocessor.feature_count

    @property
    def feature_names(self) -> ColumnNames | None:
        return self.problem.feature_names

    @property
    def rows(self) -> IntArray:
        return self.problem.rows

    @property
    def is_misclassified(self) -> BoolArray:
        shifted_values = self.decision_values - self.threshold
        predicted_signs = np.where(shifted_values == 0, self.at_zero, np.sign(shifted_values))
        is_misclassified: BoolArray = predicted_signs != self.problem.y
        return is_misclassified

    @functools.cached_property
    def nonpositive_margin_rows(self) -> IntArray:
        """The indices of the training rows whose functional margin y·f is at most 0."""
        return self.rows[self.decision_values * self.problem.y <= 0]

    @functools.cached_property
    def support_rows(self) -> IntArray:
        """The support vectors, as indices into all the training rows."""
        return self.rows[self.support]

    @property
    def binary_models(self) -> tuple["BinaryModel", ...]:
        return (self,)

    @property
    def as_binary(self) -> "BinaryModel":
        return self

    @property
    def linear_function(self) -> LinearFunction | None:
        return self.function.hyperplane

    @property
    def is_linear(self) -> bool:
        """Whether f is linear in the preprocessed features. A feature map can still make its boundary curved."""
        return self.fitted_function.hyperplane is not None

    @property
    def is_constant(self) -> bool:
        return self.fitted_function.is_constant

    @property
    def has_optimum(self) -> bool:
        """Whether the training objective attains its minimum."""
        return True

    @property
    def w(self) -> FloatArray:
        """The weights in the features' original units, even after standardization."""
        return self._get_hyperplane().w

    @property
    def b(self) -> float:
        """The intercept of f."""
        return self._get_hyperplane().b if self.is_linear else self.fitted_function.offset

    @property
    def augmented_weights(self) -> FloatArray:
        """The vector (b, w) of a linear model, for the preprocessed features."""
        hyperplane = self.fitted_function.require_hyperplane()
        return np.append(hyperplane.b, hyperplane.w)

    def _describe_scores(self, x: FloatArray) -> list[str]:
        [decision_value] = self.compute_scores(x[None])
        tooltip_line = f"f(x) = {format_number(decision_value)}"
        if self.linear_function and not self.is_constant:
            distance = abs(decision_value - self.threshold) / float(
                np.linalg.norm(self.fitted_function.require_hyperplane().w)
            )
            tooltip_line += f", distance {format_number(distance)}{self.problem.preprocessor.units_suffix}"
        return [tooltip_line]

    def _get_hyperplane(self) -> LinearFunction:
        function = self.problem.preprocessor.undo_standardization(self.fitted_function).hyperplane
        if function is None:
            raise AttributeError("Only a linear model has weights w. With a kernel, see alpha and support.")
        return function

    def compute_scores(self, X: FloatArray, monitor: Monitor | None = None) -> FloatArray:
        return self.function(X, monitor)

    def get_member_titles(self) -> list[str]:
        return [""]

    def compute_member_values(self, X: FloatArray, monitor: Monitor | None = None) -> FloatArray:
        return self.compute_scores(X, monitor)[None]

    def predict_indices(self, scores: FloatArray) -> IntArray:
        return self.is_positive(scores).astype(np.int64)

    def is_positive(self, decision_values: FloatArray) -> BoolArray:
        return decision_values > self.threshold if self.at_zero < 0 else decision_values >= self.threshold

    def break_ties(self, values: FloatArray) -> FloatArray:
        """Return `values` with each 0 made negative if f = 0 predicts −1, so that `values >= 0` means +1."""
        return np.where(values == 0, -math.ulp(0.0), values) if self.at_zero < 0 else values

    def compute_error_bounds(self, X: FloatArray) -> FloatArray:
        return self.function.compute_error_bounds(X)

    def compute_grid_scores(self, grid: FeatureGrid) -> FloatArray:
        return self.function.evaluate_grid(grid)

    def figures(self) -> FigureDict:
        return super().figures() | self.build_linear_figures()

    def build_linear_figures(self) -> FigureDict:
        """Return the entries "w" and "b" of `figures`, which only a linear model has."""
        return {"w": self.w.tolist(), "b": self.b} if self.is_linear else {}

    def build_explanation(self) -> Explanation:
        return Explanation(stats=(self.build_error_stat(),), cards=(self.build_formula_card(),))

    def build_error_stat(self) -> Stat:
        """Return the training error count. Its label mentions f = 0 if `at_zero` is 0 and f = 0 at a training row."""
        stat = super().build_error_stat()
        has_tie_errors = self.at_zero == PREDICTION_AT_ZERO["mistake"] and (self.decision_values == 0).any()
        return stat._replace(label="errors or f = 0") if has_tie_errors else stat

    def build_formula_card(self) -> Card:
        if not self.is_linear:
            return Card("The classifier", ("The sign of the nonlinear decision function f gives the class.",))
        formula = format_linear_combination(self.b, self.w, self.problem.preprocessor.get_feature_symbols())
        return Card("The classifier", (f"f(x) = {formula}",), "formula")
