"""Fitting the binary members of a multiclass model, with reuse of the members that have not changed."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Protocol

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray, LabelArray
from marginlab.core.errors import NotSeparable, Refusal
from marginlab.core.formatting import truncate_text
from marginlab.core.jit import is_jit_disabled
from marginlab.core.learners.multiclass.model import MulticlassModel
from marginlab.core.learners.multiclass.strategies import BinarySubproblem, create_strategy
from marginlab.core.models import BinaryModel, BinaryProblem, Model
from marginlab.core.preprocessing import Preprocessor
from marginlab.core.progress import Monitor
from marginlab.core.validation import ColumnNames
from marginlab.core.weighting import RowWeights

_MIN_THREADED_VALUES = 5000  # Per binary problem. A smaller fit is dominated by Python code, which holds the GIL.
_MAX_THREADED_ROWS = 5000  # Per binary problem. Two larger concurrent fits could use too much memory.


class MemberLearner(Protocol):
    """The part of `Learner` that `fit_members` uses. Importing `Learner` would create an import cycle."""

    @property
    def multiclass(self) -> str: ...
    @property
    def order(self) -> tuple[str, ...]: ...
    @property
    def is_balanced(self) -> bool: ...
    def fit_binary(self, problem: BinaryProblem, start: Model | None, monitor: Monitor) -> BinaryModel: ...


def fit_members(
    learner: MemberLearner,
    X: FloatArray,
    codes: IntArray,
    classes: LabelArray,
    preprocessor: Preprocessor,
    start: Model | None,
    monitor: Monitor,
    feature_names: ColumnNames | None,
    weights: RowWeights,
) -> MulticlassModel:
    """Fit each binary subproblem, reusing the problems and models of `start` that have not changed."""
    strategy, points = create_strategy(learner.multiclass, learner.order, classes), preprocessor.transform_points(X)
    subproblems = strategy.get_subproblems()
    previous_members: Sequence[BinaryModel | None] = [None] * len(subproblems)
    has_same_params, has_same_problem = False, [False] * len(subproblems)
    if isinstance(start, MulticlassModel) and start.strategy == strategy:
        previous_members, has_same_params, first_problem = (
            start.members,
            start.learner == learner,
            start.members[0].problem,
        )
        has_same_features = (
            preprocessor.is_equivalent_to(first_problem.preprocessor) and feature_names == first_problem.feature_names
        )
        has_same_weights = learner.is_balanced == first_problem.is_balanced and weights.is_equivalent_to(start.weights)
        if has_same_features and has_same_weights:
            has_same_problem = start.find_unchanged_members(X, codes, classes)

    def fit_or_reuse_member(index: int) -> BinaryModel:
        subproblem, previous_member = subproblems[index], previous_members[index]
        if previous_member and has_same_problem[index]:
            problem = previous_member.problem
        else:
            signs, class_names = subproblem.compute_signs(codes), subproblem.get_class_names(classes)
            rows = (signs if weights.sample is None else signs * weights.sample).nonzero()[0]
            problem = BinaryProblem(
                points.take(rows, 0),
                signs[rows],
                class_names,
                preprocessor,
                rows,
                learner.is_balanced,
                feature_names,
                weights.select_rows(rows),
            )
        if previous_member and has_same_params and previous_member.problem.has_same_points_as(problem):
            return previous_member if problem is previous_member.problem else replace(previous_member, problem=problem)
        monitor.report_progress("Fitting", index / len(subproblems))
        return _fit_member(learner, problem, previous_member, monitor.create_child())

    return MulticlassModel(
        learner, strategy, _map_members(fit_or_reuse_member, subproblems, points, codes), classes, X, codes, weights
    )


def _fit_member(learner: MemberLearner, problem: BinaryProblem, start: Model | None, monitor: Monitor) -> BinaryModel:
    """Fit the binary `problem`. If the fit raises `Refusal`, prefix its message with the two class names."""
    try:
        return learner.fit_binary(problem, start, monitor)
    except Refusal as refusal:
        negative_name, positive_name = (truncate_text(str(name)) for name in problem.classes)
        refusal.args = (f"{positive_name} against {negative_name}: {refusal}",)
        if isinstance(refusal, NotSeparable):
            refusal.rows = problem.rows[refusal.rows]
        raise


def _map_members(
    fit_member: Callable[[int], BinaryModel], subproblems: list[BinarySubproblem], X: FloatArray, codes: IntArray
) -> tuple[BinaryModel, ...]:
    """Return `fit_member(index)` for each of `subproblems`, on two threads if their size makes that faster."""
    max_row_count = sum(sorted(np.bincount(codes).tolist())[-1 - len(subproblems[0].negatives) :])
    if is_jit_disabled() or max_row_count * X.shape[1] < _MIN_THREADED_VALUES or max_row_count > _MAX_THREADED_ROWS:
        return tuple(map(fit_member, range(len(subproblems))))
    with ThreadPoolExecutor(2) as pool:
        return tuple(pool.map(fit_member, range(len(subproblems))))
