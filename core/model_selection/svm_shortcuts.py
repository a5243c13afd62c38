"""Held-out decision values of an SVM without a full refit for each fold or row.

Both shortcuts assume the hinge-loss problem with a cost C that does not depend on the training rows. Each falls back
on `refits` for the parameters, folds or rows that it cannot handle.
"""

import contextlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from marginlab.core.arrays import BoolArray, FloatArray, IntArray
from marginlab.core.errors import Refusal
from marginlab.core.learners.svm.learner import SVM, MaximalMargin
from marginlab.core.learners.svm.model import MarginModel
from marginlab.core.model_selection.refits import (
    fit_subset,
    refit_without_each_row,
    refit_without_folds,
    refit_without_row,
)
from marginlab.core.progress import Monitor
from marginlab.core.solvers import WarmStart, solve_svm
from marginlab.core.solvers.dual.cost_path import cross_validate_cost_path
from marginlab.core.solvers.dual.leave_one_out import LeaveOneOutSolver
from marginlab.core.weighting import RowWeights


def compute_cost_path_values(
    path: Sequence[SVM],
    X: FloatArray,
    signs: FloatArray,
    weights: RowWeights,
    folds: Sequence[BoolArray],
    monitor: Monitor,
) -> FloatArray:
    """Return out-of-fold values, sharing one Gram matrix among the SVMs of `path` if only their costs differ."""
    first_learner = path[0]
    has_shortcut = (
        first_learner.kernel_class.has_cost_path_shortcut
        and _is_fixed_cost_hinge(first_learner)
        and not first_learner.balance
        and weights.is_uniform
    )
    is_cost_path = all(vars(learner) | {"cost": first_learner.cost} == vars(first_learner) for learner in path)
    if not (has_shortcut and is_cost_path):
        return refit_without_folds(path, X, signs, weights, folds, monitor)
    decision_values, costs = np.full((len(path), len(X)), np.nan), [learner.cost for learner in path]
    # The folds of a group share a Gram matrix.
    fold_groups = [[fold] for fold in folds] if first_learner.has_data_dependent_scaling else [folds]
    for fold_group in fold_groups:
        X_train, is_held_out = X[~fold_group[0]], np.any(fold_group, axis=0)
        learner = first_learner.for_data(X_train)
        points = learner.fit_preprocessor(X_train).transform_points(X)
        group_values = cross_validate_cost_path(points, signs, learner.kernel_function, costs, fold_group, monitor)
        if group_values is None:
            return refit_without_folds(path, X, signs, weights, folds, monitor)
        decision_values[:, is_held_out] = group_values[:, is_held_out]
    for learner, learner_values in zip(path, decision_values, strict=True):
        for fold in folds:
            if np.isnan(learner_values[fold]).any():
                learner_values[fold] = refit_without_folds([learner], X, signs, weights, [fold], monitor)[0, fold]
    return decision_values


def compute_decremental_values(
    learner: MaximalMargin,
    X: FloatArray,
    signs: FloatArray,
    weights: RowWeights,
    rows: IntArray,
    sign_only: bool,
    monitor: Monitor,
) -> Iterator[float]:
    """Yield leave-one-out values by removing each of `rows` from the solution for all the rows."""
    has_perturbation_bound = sign_only and learner.kernel_class.has_perturbation_bound
    is_scaling_supported = has_perturbation_bound or not learner.has_data_dependent_scaling
    # Omitting a row of weight other than 1 changes the scaling and the balancing by an amount that depends on the row.
    are_weights_supported = weights.sample is None or not (learner.has_data_dependent_scaling or learner.is_balanced)
    is_supported = (
        learner.kernel_class.has_leave_one_out_shortcut
        and _is_fixed_cost_hinge(learner)
        and is_scaling_supported
        and are_weights_supported
    )
    full_model = fit_subset(learner, X, signs, weights, np.ones(len(X), bool), None, monitor) if is_supported else None
    models_by_sign = {}  # The sign of the omitted row determines the weights of balanced classes.
    if full_model:
        assert isinstance(full_model, MarginModel)
        with contextlib.suppress(Refusal):
            models_by_sign = {
                sign: _refit_with_class_weights(full_model, sign, monitor) for sign in set(signs[rows].tolist())
            }
    if not (full_model and models_by_sign):
        yield from refit_without_each_row(learner, X, signs, weights, rows, monitor)
        return
    full_values = {model: model.compute_scores(X[rows], monitor) for model in set(models_by_sign.values())}
    solvers = {
        model: LeaveOneOutSolver(model.problem.X, model.problem.y, model.kernel, model.solution, monitor)
        for model in full_values
    }
    points = full_model.problem.preprocessor.transform_points(X[rows])
    problem_indices = np.searchsorted(full_model.rows, rows).tolist()
    scale_ratios = learner.compute_scale_ratios(X)[rows] if learner.has_data_dependent_scaling else [None] * len(rows)
    for index, row in enumerate(rows.tolist()):
        model, problem_index = models_by_sign[signs[row]], problem_indices[index] if signs[row] else None
        decision_value = solvers[model].compute_value_without_row(
            problem_index, points[index], full_values[model][index], scale_ratios[index], sign_only
        )
        yield (
            refit_without_row(learner, X, signs, weights, row, full_model, monitor)
            if math.isnan(decision_value)
            else decision_value
        )


def _is_fixed_cost_hinge(learner: MaximalMargin) -> bool:
    """Return whether `learner` solves the hinge-loss problem, with a cost that does not depend on the rows."""
    return learner.loss_name == "hinge" and not (isinstance(learner, SVM) and learner.cost_parameter != "cost")


def _refit_with_class_weights(full_model: MarginModel, omitted_sign: float, monitor: Monitor) -> MarginModel:
    """Refit `full_model` with the class weights that result from omitting one row of the class `omitted_sign`."""
    problem, kernel = full_model.problem, full_model.kernel
    if not (problem.is_balanced and omitted_sign):
        return full_model
    reduced_problem = replace(problem, y=np.delete(problem.y, np.argmax(problem.y == omitted_sign)))
    row_weights = np.where(problem.y > 0, reduced_problem.get_class_weight(1), reduced_problem.get_class_weight(-1))
    warm_start = WarmStart(full_model.solution, problem.X, problem.y)
    solution = solve_svm(problem.X, problem.y, row_weights, kernel, full_model.solution.cost, warm_start, monitor)
    return MarginModel(problem, solution.function, kernel, solution)
