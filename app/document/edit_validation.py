"""Validation that edited points remain in the domain of a user-defined feature map or kernel."""

import numpy as np

from marginlab.app.document.document import ProblemSpec
from marginlab.app.document.fitting import check_feature_map
from marginlab.core.arrays import FloatArray
from marginlab.core.errors import Refusal
from marginlab.core.kernels.base import MAX_PRECOMPUTED_ROWS


def check_point_edit(original_problem: ProblemSpec, edited_problem: ProblemSpec) -> None:
    """Raise `Refusal` if the learner is undefined on `edited_problem` but defined on `original_problem`.

    If the learner is already undefined on `original_problem`, the edit is allowed, so that the invalid points can be
    corrected one at a time.
    """
    refusal = _find_refusal(edited_problem, original_problem)
    if refusal and not _find_refusal(original_problem, None):
        raise refusal


def _find_refusal(problem: ProblemSpec, checked_problem: ProblemSpec | None) -> Refusal | None:
    """Return the `Refusal` that the feature map or kernel of `problem` raises on its points, or None.

    The kernel check skips the points that are unchanged from `checked_problem`.
    """
    try:
        if problem.learner.feature_map:
            check_feature_map(problem.split, problem.learner)
        _check_kernel(problem, checked_problem)
    except Refusal as refusal:
        return refusal
    return None


def _check_kernel(problem: ProblemSpec, checked_problem: ProblemSpec | None) -> None:
    """Raise `Refusal` if the kernel is undefined at a point of `problem` that is not in `checked_problem`."""
    kernel, split = problem.learner.kernel_function, problem.split
    if not (kernel and kernel.can_be_undefined and 0 < len(split.train_rows) <= MAX_PRECOMPUTED_ROWS):
        return
    training_points = problem.task.get_training_inputs(split)
    new_points = _get_used_points(problem)
    if checked_problem and (checked_points := _get_used_points(checked_problem)).shape[1] == new_points.shape[1]:
        shared_count = min(len(new_points), len(checked_points))
        is_unchanged = (new_points[:shared_count] == checked_points[:shared_count]).all(axis=1)
        new_points = np.delete(new_points, np.flatnonzero(is_unchanged), axis=0)
    if len(new_points):
        preprocessor = problem.learner.fit_preprocessor(training_points, split.training_weights)
        kernel.check_pairs(preprocessor.transform_points(new_points), preprocessor.transform_points(training_points))


def _get_used_points(problem: ProblemSpec) -> FloatArray:
    """Return the input matrix of the training, test and query rows of `problem`."""
    split = problem.split
    rows = np.concatenate([split.train_rows, split.test_rows, split.query_rows])
    return np.asarray(problem.task.get_inputs(split)[rows], float)
