"""Leave-one-out cross-validation: each row is predicted by a fit to all the other rows."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from marginlab.core.arrays import BoolArray, FloatArray, IntArray, LabelArray
from marginlab.core.errors import Refusal
from marginlab.core.learners.base import Learner
from marginlab.core.learners.multiclass.strategies import (
    BinarySubproblem,
    MulticlassStrategy,
    compute_argmax,
    create_strategy,
)
from marginlab.core.model_selection.held_out_values import compute_leave_one_out_values
from marginlab.core.progress import Monitor
from marginlab.core.weighting import RowWeights

_NEAR_TIE_TOLERANCE = 1e-5  # If two class scores differ by less, a full refit replaces the shortcut.


def compute_leave_one_out_scores(
    learner: Learner,
    X: FloatArray,
    codes: IntArray,
    classes: LabelArray,
    sample_weights: FloatArray | None,
    is_tested: BoolArray,
    monitor: Monitor,
    on_progress: Callable[[float], None],
) -> FloatArray:
    """Return 1 or 0 for each row in `is_tested`: whether it is predicted correctly when left out.

    If any fit raises `Refusal`, every score is NaN.
    """
    # Leaving out the only row of a class removes the class, so that row is always misclassified.
    rows = (is_tested & (np.bincount(codes)[codes] > 1)).nonzero()[0]
    weights = learner.build_row_weights(codes, classes, sample_weights)
    predictor, is_correct = (
        _LeaveOneOutPredictor(learner, X, codes, classes, weights, monitor, on_progress),
        np.zeros(len(X)),
    )
    try:
        is_correct[rows] = (
            predictor.predict_binary(rows) if len(classes) == 2 else predictor.predict_multiclass(rows)
        ) == codes[rows]
    except Refusal:
        is_correct[:] = np.nan
    return is_correct[is_tested]


def find_near_ties(scores: FloatArray) -> BoolArray:
    """Return a mask of the points whose two highest `scores` differ by less than `_NEAR_TIE_TOLERANCE`.

    The first axis of `scores` indexes the classes.
    """
    second_best_scores, best_scores = np.sort(scores, axis=0)[-2:]
    return np.asarray(best_scores - second_best_scores < _NEAR_TIE_TOLERANCE, bool)


@dataclass(frozen=True, eq=False)
class _LeaveOneOutPredictor:
    """Predicts the class index of each requested row from a fit without that row."""

    learner: Learner
    X: FloatArray
    codes: IntArray
    classes: LabelArray
    weights: RowWeights
    monitor: Monitor
    on_progress: Callable[[float], None]

    def predict_binary(self, rows: IntArray) -> IntArray:
        [decision_values] = self._iter_decision_values(
            [(BinarySubproblem((0,), 1), rows)], sign_only=True, progress_range=(0, 1)
        )
        return (decision_values >= 0).astype(np.int64)

    def predict_multiclass(self, rows: IntArray) -> IntArray:
        """Return the class index of each of `rows`, first checking the full model's prediction as a candidate.

        Under every strategy, a class that all its binary classifiers select is the prediction.
        """
        strategy = create_strategy(self.learner.multiclass, self.learner.order, self.classes)
        predicted_indices = self._refit_and_predict(rows, np.arange(len(self.X)))
        if len(undecided_indices := self._find_rejected_candidates(strategy, rows, predicted_indices).nonzero()[0]):
            predicted_indices[undecided_indices] = self._predict_from_all_subproblems(strategy, rows[undecided_indices])
        return predicted_indices

    def _find_rejected_candidates(
        self, strategy: MulticlassStrategy, rows: IntArray, candidates: IntArray
    ) -> BoolArray:
        """Return, for each of `rows`, whether some leave-one-out binary classifier rejects its candidate class."""
        subproblems, is_rejected = strategy.get_subproblems(), np.zeros(len(rows), bool)
        all_signs = [subproblem.compute_signs(candidates) for subproblem in subproblems]
        requests = [
            (subproblem, rows[candidate_signs != 0])
            for subproblem, candidate_signs in zip(subproblems, all_signs, strict=True)
        ]
        for candidate_signs, decision_values in zip(
            all_signs, self._iter_decision_values(requests, sign_only=True, progress_range=(0, 0.5)), strict=True
        ):
            is_rejected[candidate_signs != 0] |= (decision_values >= 0) != (candidate_signs[candidate_signs != 0] > 0)
        return is_rejected

    def _predict_from_all_subproblems(self, strategy: MulticlassStrategy, rows: IntArray) -> IntArray:
        requests = [(subproblem, rows) for subproblem in strategy.get_subproblems()]
        scores = strategy.compute_scores(
            np.array(list(self._iter_decision_values(requests, sign_only=False, progress_range=(0.5, 1))))
        )
        predicted_indices = compute_argmax(scores)
        for index in find_near_ties(scores).nonzero()[0]:
            predicted_indices[[index]] = self._refit_and_predict(
                rows[[index]], np.delete(np.arange(len(self.X)), rows[index])
            )
        return predicted_indices

    def _iter_decision_values(
        self, requests: list[tuple[BinarySubproblem, IntArray]], sign_only: bool, progress_range: tuple[float, float]
    ) -> Iterator[FloatArray]:
        """Yield the leave-one-out values of f for each (subproblem, rows) pair in `requests`."""
        (start_fraction, end_fraction), completed_count, total_count = (
            progress_range,
            0,
            sum(len(rows) for _, rows in requests),
        )
        for subproblem, rows in requests:
            decision_values, signs = [], subproblem.compute_signs(self.codes)
            held_out_values = compute_leave_one_out_values(
                self.learner, self.X, signs, self.weights, rows, sign_only, self.monitor
            )
            for value in held_out_values if len(rows) else ():
                if math.isnan(value):
                    raise Refusal("A leave-one-out fit failed: its decision value is NaN.")
                decision_values.append(value)
                completed_count += 1
                self.on_progress(start_fraction + (end_fraction - start_fraction) * completed_count / total_count)
            yield np.array(decision_values)

    def _refit_and_predict(self, rows: IntArray, train_rows: IntArray) -> IntArray:
        sample_weights = self.weights.select_rows(train_rows).sample
        model = self.learner.fit_encoded(
            self.X[train_rows], self.codes[train_rows], self.classes, None, self.monitor, sample_weights=sample_weights
        )
        return model.predict_indices(model.compute_scores(self.X[rows], self.monitor))
