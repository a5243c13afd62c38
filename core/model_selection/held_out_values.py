"""Held-out decision values of a binary problem: by a registered shortcut, or else by refitting.

Shortcuts are looked up by the learner's exact class. A subclass may solve another problem, for which its base
class's shortcut gives wrong values, so it is refitted until it is registered explicitly.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from marginlab.core.arrays import BoolArray, FloatArray, IntArray
from marginlab.core.learners import SVM, Learner, MaximalMargin
from marginlab.core.model_selection.refits import refit_without_each_row, refit_without_folds
from marginlab.core.model_selection.svm_shortcuts import compute_cost_path_values, compute_decremental_values
from marginlab.core.progress import Monitor
from marginlab.core.weighting import RowWeights

OutOfFoldShortcut = Callable[
    [Sequence[Any], FloatArray, FloatArray, RowWeights, Sequence[BoolArray], Monitor], FloatArray
]
LeaveOneOutShortcut = Callable[[Any, FloatArray, FloatArray, RowWeights, IntArray, bool, Monitor], Iterator[float]]

OUT_OF_FOLD_SHORTCUTS: dict[type[Learner], OutOfFoldShortcut] = {SVM: compute_cost_path_values}
LEAVE_ONE_OUT_SHORTCUTS: dict[type[Learner], LeaveOneOutShortcut] = {
    MaximalMargin: compute_decremental_values,
    SVM: compute_decremental_values,
}


def compute_out_of_fold_values(
    path: Sequence[Learner],
    X: FloatArray,
    signs: FloatArray,
    weights: RowWeights,
    folds: Sequence[BoolArray],
    monitor: Monitor,
) -> FloatArray:
    """Return f at each row of `X` from a fit without that row's fold, with shape (len(path), len(X)).

    The learners of `path` differ only in their path parameter. Rows where `signs` is 0 are excluded from training.
    The value is NaN if the fit raises `Refusal`. A shortcut guarantees only the signs of the values.
    """
    compute_values = OUT_OF_FOLD_SHORTCUTS.get(type(path[0]), refit_without_folds)
    return compute_values(path, X, signs, weights, folds, monitor)


def compute_leave_one_out_values(
    learner: Learner,
    X: FloatArray,
    signs: FloatArray,
    weights: RowWeights,
    rows: IntArray,
    sign_only: bool,
    monitor: Monitor,
) -> Iterator[float]:
    """Yield f at each of `rows` from a fit to all the other rows, or NaN if that fit raises `Refusal`.

    Rows where `signs` is 0 are excluded from training. With `sign_only`, only the sign of each value is guaranteed.
    """
    if shortcut := LEAVE_ONE_OUT_SHORTCUTS.get(type(learner)):
        return shortcut(learner, X, signs, weights, rows, sign_only, monitor)
    return refit_without_each_row(learner, X, signs, weights, rows, monitor)
