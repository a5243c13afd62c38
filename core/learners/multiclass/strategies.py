"""The multiclass strategies, which reduce many classes to binary problems: one-versus-one, one-versus-all, cascade."""

import functools
import itertools
import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from marginlab.core.arrays import BoolArray, FloatArray, IntArray, LabelArray
from marginlab.core.datasets.split import REST_CLASS_NAME
from marginlab.core.errors import Refusal
from marginlab.core.formatting import format_list
from marginlab.core.tolerance import snap_ties_to_max
from marginlab.core.validation import MAX_CLASSES

VoteArray = NDArray[np.uint8]


class BinarySubproblem(NamedTuple):
    """The problem of separating the class index `positive` from the class indices `negatives`."""

    negatives: tuple[int, ...]
    positive: int

    def compute_signs(self, codes: IntArray) -> FloatArray:
        """Return ±1 for each of `codes` that is in the subproblem, and 0 for the others."""
        return _get_class_signs(self).take(codes)

    def get_class_names(self, classes: LabelArray) -> LabelArray:
        negative_name = classes[self.negatives[0]] if len(self.negatives) == 1 else REST_CLASS_NAME
        return np.array([negative_name, classes[self.positive]], dtype=object)


@functools.lru_cache(maxsize=1024)
def _get_class_signs(subproblem: BinarySubproblem) -> FloatArray:
    """Return the sign of each class index in `subproblem`, or 0 if the class is not in it."""
    signs = np.zeros(MAX_CLASSES)
    signs[list(subproblem.negatives)], signs[subproblem.positive] = -1.0, 1.0
    return signs


class MulticlassDecision(NamedTuple):
    """The prediction of a strategy at each point of a batch."""

    predicted_indices: IntArray
    is_tied: BoolArray
    class_scores: NDArray[Any]  # The vote count or the score of each class.


@dataclass(frozen=True)
class MulticlassStrategy(ABC):
    """A rule that splits the classes into binary subproblems, and combines their decision values.

    The first axis of `values` indexes the binary classifiers, and that of the scores indexes the classes. Top scores
    that are equal within rounding error are made exactly equal, and the first of those classes is predicted.
    """

    order: tuple[int, ...]  # Every class index. Only the cascade depends on their order.

    title: ClassVar[str]
    description: ClassVar[str]
    is_voting: ClassVar[bool] = False

    @abstractmethod
    def get_subproblems(self) -> list[BinarySubproblem]: ...

    @abstractmethod
    def compute_scores(self, values: FloatArray) -> FloatArray: ...

    def compute_decision(self, values: FloatArray) -> MulticlassDecision:
        scores = self.compute_scores(values)
        return MulticlassDecision(compute_argmax(scores), np.zeros(scores.shape[1], bool), scores)

    def compute_confidence(self, values: FloatArray, decision: MulticlassDecision) -> FloatArray:
        """Return the multiclass analog of |f|, which is 0 on a decision boundary and grows away from it."""
        best_scores, second_best_scores = _find_top_two_scores(decision.class_scores)
        return (best_scores - second_best_scores) / 2

    def find_deciding_members(
        self, decision: MulticlassDecision, first_points: IntArray, second_points: IntArray
    ) -> IntArray:
        """Return the index of the binary classifier whose f = 0 is the boundary between two points.

        `first_points` and `second_points` index pairs of points with different predictions. The result is −1 for a
        pair whose boundary depends on several binary classifiers.
        """
        return np.full(len(first_points), -1)


class OneVsOne(MulticlassStrategy):
    """One binary classifier for each pair of classes, combined by voting."""

    title = "One-versus-one"
    description = "Every pair of classes votes. A tie, shown hatched, goes to the largest summed f."
    is_voting = True

    def get_subproblems(self) -> list[BinarySubproblem]:
        return list(_get_pair_subproblems(len(self.order)))

    def compute_scores(self, values: FloatArray) -> FloatArray:
        """Return each class's vote count plus its sum of `values`, which is mapped into (−⅓, ⅓) to only break ties."""
        signs, flat_values = _get_sign_matrix(len(self.order)), values.reshape(len(values), -1)
        summed_values, votes = signs @ flat_values, self._count_votes(flat_values)
        is_leading, is_tied = _find_leading_classes(votes)
        if is_tied.any():
            summed_values = np.where(
                is_leading,
                snap_ties_to_max(np.where(is_leading, summed_values, -np.inf), np.abs(flat_values).sum(axis=0)),
                summed_values,
            )
        scores: FloatArray = votes + summed_values / (3 * np.abs(summed_values) + 3)
        return scores.reshape(len(signs), *values.shape[1:])

    def _count_votes(self, values: FloatArray) -> VoteArray:
        subproblem_indices, is_positive_class = _get_subproblems_by_class(len(self.order))
        votes: VoteArray = (
            ((values >= 0).take(subproblem_indices, axis=0) == is_positive_class)
            .view(np.uint8)
            .sum(axis=1, dtype=np.uint8)
        )
        return votes

    def compute_decision(self, values: FloatArray) -> MulticlassDecision:
        """Predict the class with the most votes. Call `compute_scores` only for the points with tied vote counts."""
        votes = self._count_votes(values)
        predicted_indices, is_tied = compute_argmax(votes), _find_leading_classes(votes)[1]
        if len(tied_indices := is_tied.nonzero()[0]):
            predicted_indices[tied_indices] = compute_argmax(self.compute_scores(values.take(tied_indices, axis=1)))
        return MulticlassDecision(predicted_indices, is_tied, votes)

    def compute_confidence(self, values: FloatArray, decision: MulticlassDecision) -> FloatArray:
        """Return the smallest |f| among the binary classifiers of the predicted class."""
        point_count, (subproblem_indices, _) = (
            len(decision.predicted_indices),
            _get_subproblems_by_class(len(self.order)),
        )
        flat_indices = (subproblem_indices.T * point_count).take(decision.predicted_indices, axis=1) + np.arange(
            point_count
        )
        min_abs_values: FloatArray = np.abs(values.take(flat_indices)).min(axis=0)
        return min_abs_values

    def find_deciding_members(
        self, decision: MulticlassDecision, first_points: IntArray, second_points: IntArray
    ) -> IntArray:
        """Return the index of the binary classifier of the classes predicted at `first_points` and `second_points`.

        The index is −1 unless both classes win the vote against every other class at both points.
        """
        class_count, votes = len(self.order), decision.class_scores
        first_classes, second_classes = (
            decision.predicted_indices[first_points],
            decision.predicted_indices[second_points],
        )
        total_votes = (
            votes[first_classes, first_points]
            + votes[first_classes, second_points]
            + votes[second_classes, first_points]
            + votes[second_classes, second_points]
        )
        return np.where(
            total_votes == 4 * (class_count - 2) + 2,
            _get_subproblems_by_class(class_count)[0][first_classes, second_classes - (second_classes > first_classes)],
            -1,
        )


def _find_leading_classes(votes: VoteArray) -> tuple[BoolArray, BoolArray]:
    """Return a mask of the classes with the most `votes` at each point, and a mask of the points with a tie."""
    is_leading = votes == votes.max(axis=0)
    return is_leading, is_leading.sum(axis=0, dtype=np.uint8) > 1


@functools.cache
def _get_pair_subproblems(class_count: int) -> tuple[BinarySubproblem, ...]:
    return tuple(
        BinarySubproblem((negative_index,), positive_index)
        for negative_index, positive_index in itertools.combinations(range(class_count), 2)
    )


@functools.cache
def _get_sign_matrix(class_count: int) -> FloatArray:
    """Return the sign of each class (rows) in each pairwise subproblem (columns), or 0 if it is not in the pair."""
    return np.array(
        [subproblem.compute_signs(np.arange(class_count)) for subproblem in _get_pair_subproblems(class_count)]
    ).T.copy()


@functools.cache
def _get_subproblems_by_class(class_count: int) -> tuple[IntArray, BoolArray]:
    """Return, for each class, the indices of its pairwise subproblems and whether it is the positive class in each."""
    signs = _get_sign_matrix(class_count)
    return signs.nonzero()[1].reshape(class_count, -1), (signs[signs != 0] > 0).reshape(class_count, -1, 1)


class OneVsAll(MulticlassStrategy):
    """One binary classifier for each class against all the others. The largest f is predicted."""

    title = "One-versus-all"
    description = "Each class is fitted against all the others, and the largest f wins."

    def get_subproblems(self) -> list[BinarySubproblem]:
        class_indices = range(len(self.order))
        return [
            BinarySubproblem(
                tuple(negative_index for negative_index in class_indices if negative_index != positive_index),
                positive_index,
            )
            for positive_index in class_indices
        ]

    def compute_scores(self, values: FloatArray) -> FloatArray:
        return snap_ties_to_max(values, np.abs(values))


class Cascade(MulticlassStrategy):
    """A sequence of binary classifiers, each of which separates one class from those after it in `order`."""

    title = "Cascade"
    description = "Each binary classifier splits one class off, and passes the remaining points on."

    def get_subproblems(self) -> list[BinarySubproblem]:
        return [BinarySubproblem(self.order[index + 1 :], positive) for index, positive in enumerate(self.order[:-1])]

    def compute_scores(self, values: FloatArray) -> FloatArray:
        """Score each class by the minimum of its classifier's f and −f of every earlier classifier."""
        scores = np.empty((len(self.order), *values.shape[1:]))
        min_rejection = np.full(values.shape[1:], np.inf)
        for class_index, f in zip(self.order, values, strict=False):
            scores[class_index] = np.minimum(min_rejection, f)
            min_rejection = np.minimum(min_rejection, np.where(f == 0, -math.ulp(0.0), -f))  # f = 0 accepts the class.
        scores[self.order[-1]] = min_rejection
        return scores


MULTICLASS_STRATEGIES: dict[str, type[MulticlassStrategy]] = {
    "one-vs-one": OneVsOne,
    "one-vs-all": OneVsAll,
    "cascade": Cascade,
}


def create_strategy(name: str, order: tuple[str, ...], classes: LabelArray) -> MulticlassStrategy:
    """Return the strategy named `name`. Classes missing from `order` are appended in the order of `classes`."""
    class_names = [str(label) for label in classes]
    if name == "cascade" and (unknown_names := [label for label in order if label not in class_names]):
        raise Refusal(
            f"The cascade's order names {format_list(unknown_names)}, but the classes are {format_list(class_names)}."
        )
    ordered_indices = [class_names.index(label) for label in order if label in class_names]
    return MULTICLASS_STRATEGIES[name](tuple(dict.fromkeys([*ordered_indices, *range(len(class_names))])))


def compute_argmax(scores: NDArray[Any]) -> IntArray:
    """Return the argmax of `scores` along axis 0. This is faster than `np.argmax` on that axis."""
    precedence = np.arange(len(scores), 0, -1, dtype=np.uint8).reshape(-1, *[1] * (scores.ndim - 1))
    max_precedence: IntArray = ((scores == scores.max(axis=0)) * precedence).max(axis=0).astype(np.int64)
    return (len(scores) - max_precedence) % len(scores)  # If a NaN makes the maximum undefined, this gives index 0.


def _find_top_two_scores(scores: FloatArray) -> tuple[FloatArray, FloatArray]:
    best_scores, second_best_scores = scores[0], np.full(scores.shape[1:], -np.inf)
    for score in scores[1:]:
        best_scores, second_best_scores = (
            np.maximum(best_scores, score),
            np.maximum(second_best_scores, np.minimum(best_scores, score)),
        )
    return best_scores, second_best_scores
