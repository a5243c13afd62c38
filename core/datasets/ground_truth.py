"""Two-class distributions in the plane whose Bayes classifier is known, and sources that draw samples from them."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from marginlab.core.arrays import BoolArray, FloatArray, IntArray
from marginlab.core.charts.marks import Box
from marginlab.core.decision_functions import LinearFunction
from marginlab.core.progress import Monitor

QUADRATURE_POINT_COUNT = 4096
RANDOM_LINE = "random-line"  # The name of the true boundary that is resampled for each sample.

CodePredictor = Callable[[FloatArray], IntArray | BoolArray]


class FittedClassifier(Protocol):
    """The members of `Model` that `compute_model_error` uses. Importing `Model` here would be a circular import."""

    @property
    def linear_function(self) -> LinearFunction | None: ...

    @property
    def is_constant(self) -> bool: ...

    def get_binary_model(self, index: int) -> Any: ...

    def predict_indices(self, scores: FloatArray) -> IntArray: ...


class Quadrature(NamedTuple):
    """Equally weighted points `X` that follow a distribution, and the probability of class code 1 at each point."""

    X: FloatArray
    posteriors: FloatArray


class GroundTruth(ABC):
    """A joint distribution of points in the plane and class codes 0 and 1.

    A subclass must define `evaluate_boundary` and `build_quadrature`. It may override `bayes_error` and
    `compute_linear_error` with closed forms.
    """

    @abstractmethod
    def evaluate_boundary(self, X: FloatArray) -> FloatArray:
        """Return a continuous function of the rows of `X` that is positive where the Bayes classifier predicts 1."""

    @abstractmethod
    def build_quadrature(self) -> Quadrature:
        """Return `QUADRATURE_POINT_COUNT` deterministic points that follow the distribution."""

    @property
    def support(self) -> Box | None:
        """The rectangle that contains every point, or None if the points are unbounded."""
        return None

    @functools.cached_property
    def quadrature(self) -> Quadrature:
        """The cached result of `build_quadrature`, with `X` in column-major order for faster broadcasting."""
        X, posteriors = self.build_quadrature()
        return Quadrature(np.asfortranarray(X), posteriors)

    @property
    def bayes_error(self) -> float:
        """The lowest true error that any classifier can have."""
        posteriors = self.quadrature.posteriors
        return float(np.minimum(posteriors, 1 - posteriors).mean())

    def compute_true_error(self, predict_codes: CodePredictor) -> float:
        """Return the probability that `predict_codes` misclassifies a new point, by quasi-Monte Carlo integration."""
        X, posteriors = self.quadrature
        return float(np.abs(predict_codes(X) - posteriors).sum()) / len(X)

    def compute_linear_error(self, w: FloatArray, b: float) -> float:
        """Return the true error of the classifier that predicts code 1 where `w`·x + `b` > 0."""
        return self.compute_true_error(lambda X: X @ w + b > 0)

    def compute_model_error(self, model: FittedClassifier, monitor: Monitor | None = None) -> float:
        """Return the true error of the binary `model`, whose class indices must be the class codes."""
        binary_model = model.get_binary_model(0)
        if (function := model.linear_function) and not model.is_constant:
            return self.compute_linear_error(function.w, function.b - binary_model.threshold)
        scores = binary_model.function.evaluate_for_threshold(self.quadrature.X, binary_model.threshold, monitor)
        return self.compute_true_error(lambda _: model.predict_indices(scores))


class Sample(NamedTuple):
    """The points `X` and the class `codes` of one draw, and the distribution `truth` that they follow."""

    X: FloatArray
    codes: IntArray
    truth: GroundTruth


class DataSource(ABC):
    """A generator of samples with a known ground truth, which may differ from draw to draw."""

    @abstractmethod
    def draw_sample(self, rng: np.random.Generator, size: int) -> Sample:
        """Return `size` points from `rng`, with at least one point of each class."""


def create_low_discrepancy_points(point_count: int, dimension_count: int) -> FloatArray:
    """Return `point_count` Hammersley points in the open unit cube of `dimension_count` (2 or 3) dimensions."""
    indices = np.arange(point_count)
    columns = [(indices + 0.5) / point_count]
    for base in (2, 3)[: dimension_count - 1]:
        digit_count = len(np.base_repr(point_count - 1, base))
        powers = base ** np.arange(digit_count)
        radical_inverses = (indices[:, None] // powers % base) @ (1 / (base * powers))
        columns.append(radical_inverses + 0.5 / base**digit_count)
    return np.column_stack(columns)
