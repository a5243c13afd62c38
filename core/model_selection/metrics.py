"""Accuracy, the confusion matrix, the ROC curve, log loss and calibration."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from marginlab.core.arrays import EPSILON, BoolArray, FloatArray, IntArray
from marginlab.core.progress import Monitor
from marginlab.core.tolerance import is_distinct_from_next


@dataclass(frozen=True, eq=False)
class RocCurve:
    false_positive_rates: FloatArray
    true_positive_rates: FloatArray
    scores: FloatArray  # The distinct scores, descending. Point i of the curve predicts the first i as positive.

    def find_threshold(self, index: int) -> float:
        """Return a threshold for point `index`: 0 if between the adjacent `scores`, else their rounded midpoint."""
        padding = float(np.ptp(self.scores)) / 10 or 1.0
        score_bounds = np.concatenate(
            [[max(self.scores[0], 0) + padding], self.scores, [min(self.scores[-1], 0) - padding]]
        )
        upper_score, lower_score = score_bounds[index : index + 2].tolist()
        if lower_score < 0 < upper_score:
            return 0.0
        return float(round((lower_score + upper_score) / 2, -math.floor(math.log10((upper_score - lower_score) / 2))))

    @property
    def area(self) -> float:
        return float(np.trapezoid(self.true_positive_rates, self.false_positive_rates))


def compute_roc_curve(is_positive: BoolArray, scores: FloatArray, error_bounds: FloatArray) -> RocCurve | None:
    """Return the ROC curve of `scores`, or None unless there are both positive and negative rows.

    Scores that differ by less than their `error_bounds` count as tied.
    """
    if is_positive.all() or not is_positive.any():
        return None
    sort_indices = np.argsort(-scores, kind="stable")
    is_threshold = is_distinct_from_next(
        scores[sort_indices], error_bounds[sort_indices]
    )  # Tied scores share a threshold.
    true_positives, false_positives = (
        np.append(0, np.cumsum(mask[sort_indices])[is_threshold]) for mask in (is_positive, ~is_positive)
    )
    return RocCurve(
        false_positives / false_positives[-1], true_positives / true_positives[-1], scores[sort_indices][is_threshold]
    )


class CalibrationCurve(NamedTuple):
    """The statistics of each nonempty bin of predicted probability."""

    mean_probabilities: FloatArray
    positive_fractions: FloatArray
    row_counts: IntArray


def compute_calibration_curve(is_positive: BoolArray, probabilities: FloatArray, bin_count: int) -> CalibrationCurve:
    """Compare `probabilities` with the observed frequency of `is_positive`, in `bin_count` bins of equal width."""
    bin_indices = np.searchsorted(np.linspace(0, 1, bin_count + 1)[1:-1], probabilities)
    _, bin_indices, row_counts = np.unique(bin_indices, return_inverse=True, return_counts=True)
    return CalibrationCurve(
        np.bincount(bin_indices, probabilities) / row_counts,
        np.bincount(bin_indices, is_positive) / row_counts,
        row_counts,
    )


@dataclass(frozen=True, eq=False)
class ClassificationMetrics:
    """A model's predictions on a set of rows, and their metrics. Classes are indices into `classes`."""

    classes: tuple[str, ...]
    rows: IntArray
    true_indices: IntArray
    predicted_indices: IntArray
    class_scores: FloatArray  # One column for each class. A larger score favors that class.
    # Each callable returns the rounding error bounds of the scores for one batch of rows.
    error_bound_batches: Sequence[Callable[[], FloatArray]]
    probabilities: FloatArray | None = None  # One column for each class, if they were requested.

    @property
    def log_loss(self) -> float:
        """The mean of −ln P(true class), or NaN without `probabilities`. P is clipped, so that the loss is finite."""
        if self.probabilities is None:
            return math.nan
        return (
            float(-np.log(self.probabilities[np.arange(len(self.rows)), self.true_indices].clip(EPSILON, 1)).mean())
            + 0.0
        )

    @property
    def accuracy(self) -> float:
        return float((self.true_indices == self.predicted_indices).mean())

    @property
    def error_rate(self) -> float:
        return float((self.true_indices != self.predicted_indices).mean())

    @property
    def precisions(self) -> FloatArray:
        """The precision of each class, or NaN for a class that is never predicted."""
        return self._compute_diagonal_fractions(axis=0)

    @property
    def recalls(self) -> FloatArray:
        """The recall of each class, or NaN for a class that has no rows."""
        return self._compute_diagonal_fractions(axis=1)

    def _compute_diagonal_fractions(self, axis: int) -> FloatArray:
        counts = self.confusion_matrix
        with np.errstate(invalid="ignore"):
            return np.asarray(counts.diagonal() / counts.sum(axis=axis), float)

    @property
    def confusion_matrix(self) -> IntArray:
        """The row counts, indexed by true class and then by predicted class."""
        class_count = len(self.classes)
        return np.bincount(self.true_indices * class_count + self.predicted_indices, minlength=class_count**2).reshape(
            class_count, class_count
        )

    def get_rows_in_cell(self, true_index: int, predicted_index: int) -> IntArray:
        rows: IntArray = self.rows[(self.true_indices == true_index) & (self.predicted_indices == predicted_index)]
        return rows

    def precompute_error_bounds(self, monitor: Monitor) -> None:
        """Evaluate `error_bound_batches` in advance for `compute_roc`. Raise `Canceled` if `monitor` is canceled."""
        for compute_batch in self.error_bound_batches:
            monitor.raise_if_canceled()
            compute_batch()

    def compute_roc(self, positive: int) -> RocCurve | None:
        return compute_roc_curve(
            self.true_indices == positive,
            self.class_scores[:, positive],
            np.concatenate([compute_batch() for compute_batch in self.error_bound_batches]),
        )

    def compute_operating_point(self, positive: int) -> tuple[float, float]:
        """Return the false and true positive rates of the predictions for the class `positive`.

        There must be both positive and negative rows.
        """
        is_positive, is_predicted_positive = self.true_indices == positive, self.predicted_indices == positive
        return float(is_predicted_positive[~is_positive].mean()), float(is_predicted_positive[is_positive].mean())
