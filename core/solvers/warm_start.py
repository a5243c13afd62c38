"""Adapt a previous solution to training rows that have since been moved, added or removed."""

import math
from typing import NamedTuple

import numpy as np

from marginlab.core.arrays import EPSILON, FloatArray, IntArray
from marginlab.core.jit import jit_compile, register_jit_helper
from marginlab.core.solvers.certificate import CertifiedSolution
from marginlab.core.solvers.problem import SvmProblem
from marginlab.core.solvers.row_weights import select_weighted_quantile, to_unit_alpha
from marginlab.core.solvers.vector_ops import compute_dot


class WarmStart(NamedTuple):
    """A previous `solution`, with the rows `X` and the variables' signs `y` that it was fitted to."""

    solution: CertifiedSolution
    X: FloatArray
    y: FloatArray

    def match_previous_rows(self, X: FloatArray) -> IntArray:
        """Return the index in `self.X` of each row of `X`, or −1. A wrong match affects only the solver's run time."""
        if len(X) == len(self.X):
            return np.arange(len(X))
        sort_indices = np.argsort(self.X[:, 0], kind="stable")
        previous_rows = sort_indices[
            np.minimum(np.searchsorted(self.X[sort_indices, 0], X[:, 0]), len(sort_indices) - 1)
        ]
        common_count = min(len(X), len(self.X))
        unmoved_rows = (self.X[:common_count] == X[:common_count]).all(axis=1).nonzero()[0]
        previous_rows[unmoved_rows] = unmoved_rows
        previous_rows[(self.X[previous_rows] != X).any(axis=1)] = -1
        is_first_match = np.zeros(len(X), bool)
        is_first_match[np.unique(previous_rows, return_index=True)[1]] = True
        return np.where(is_first_match, previous_rows, -1)

    def match_previous_variables(self, previous_rows: IntArray, problem: SvmProblem) -> IntArray:
        """Return the previous index of each variable of `problem`, or −1, given the `previous_rows` of its rows."""
        if len(problem.y) == len(problem.X):
            return previous_rows
        return np.concatenate([previous_rows, np.where(previous_rows >= 0, previous_rows + len(self.X), -1)])

    def compute_unit_alpha(self, previous_rows: IntArray, y: FloatArray) -> FloatArray:
        """Return each row's previous α per unit of row weight, or 0 if the row is new or has changed class."""
        previous_solution = self.solution
        return _transfer_alpha(
            previous_solution.alpha, previous_solution.row_weights, previous_solution.cost, self.y, previous_rows, y
        )

    def compute_feasible_beta(self, previous_rows: IntArray, problem: SvmProblem) -> tuple[FloatArray, float]:
        """Return the previous β, adjusted to the constraints of `problem`, and the factor by which it was scaled."""
        unit_alpha = self.compute_unit_alpha(self.match_previous_variables(previous_rows, problem), problem.y)
        beta, scale_factor = _compute_feasible_beta(
            unit_alpha, problem.y, problem.weights, self.solution.cost, problem.cost, problem.beta_sum
        )
        if problem.beta_sum:
            beta = problem.raise_to_beta_sum(beta, np.argsort(self.solution.margins[previous_rows]))
        return beta, scale_factor


@jit_compile
def _transfer_alpha(
    previous_alpha: FloatArray,
    previous_weights: FloatArray,
    previous_cost: float,
    previous_y: FloatArray,
    previous_rows: IntArray,
    y: FloatArray,
) -> FloatArray:
    alpha = np.zeros(len(y))
    for row, previous_row in enumerate(previous_rows):
        if previous_row >= 0 and previous_y[previous_row] == y[row]:
            alpha[row] = to_unit_alpha(previous_alpha[previous_row], previous_weights[previous_row], previous_cost)
    return alpha


@jit_compile
def _compute_feasible_beta(
    alpha: FloatArray, y: FloatArray, weights: FloatArray, previous_cost: float, cost: float, beta_sum: float
) -> tuple[FloatArray, float]:
    scale_factor = rescale_alpha(alpha, previous_cost, cost)
    for row in range(len(y)):
        alpha[row] *= weights[row]
    _restore_equality_constraint(alpha, y, beta_sum)
    return alpha * y, scale_factor


@jit_compile
def rescale_alpha(alpha: FloatArray, previous_cost: float, cost: float) -> float:
    """Rescale `alpha` in place from `previous_cost` to `cost`, and return the scale factor.

    Scaling keeps bounded α at their bound but perturbs the free α. For a finite `cost`, it is therefore applied only
    if more than a third of the nonzero α are bounded, or if some α exceeds `cost`.
    """
    max_alpha, support_count, bounded_count = 0.0, 0, 0
    for alpha_value in alpha:
        max_alpha, support_count, bounded_count = (
            max(max_alpha, alpha_value),
            support_count + (alpha_value > 0),
            bounded_count + (alpha_value == previous_cost),
        )
    if math.isinf(cost):
        target_max_alpha = max_alpha if max_alpha < previous_cost else 0.0
    else:
        target_max_alpha = cost if 3 * bounded_count > support_count or max_alpha > cost else max_alpha
    if target_max_alpha == max_alpha:
        return 1.0
    for row in range(len(alpha)):
        alpha[row] = alpha[row] / max_alpha * target_max_alpha
    return target_max_alpha / max_alpha


@register_jit_helper()
def _restore_equality_constraint(alpha: FloatArray, y: FloatArray, beta_sum: float) -> None:
    """Move Σα·y toward `beta_sum` in place, by reducing the smallest `alpha` whose sign `y` is in excess."""
    excess, max_alpha = compute_dot(alpha, y) - beta_sum, 0.0
    for alpha_value in alpha:
        max_alpha = max(max_alpha, alpha_value)
    if abs(excess) <= 1e-13 * max_alpha:
        return
    surplus_alpha, remaining_excess = np.empty(len(y)), abs(excess)
    for row in range(len(y)):
        surplus_alpha[row] = alpha[row] if y[row] * excess > 0 else 0.0
    threshold = surplus_alpha[select_weighted_quantile(surplus_alpha, surplus_alpha, remaining_excess)[0]]
    for is_at_threshold in (False, True):
        for row in range(len(y)):
            if surplus_alpha[row] == threshold if is_at_threshold else surplus_alpha[row] < threshold:
                delta = min(surplus_alpha[row], remaining_excess)
                alpha[row], remaining_excess = alpha[row] - delta, remaining_excess - delta


@jit_compile
def compute_beta_changes(
    previous_X: FloatArray, previous_beta: FloatArray, previous_rows: IntArray, X: FloatArray, beta: FloatArray
) -> tuple[FloatArray, IntArray, int, int]:
    """Return the change from `previous_beta` to `beta` per previous row, the new or moved rows, and two term counts.

    The counts are the kernel terms needed to update the sums, and to recompute them.
    """
    beta_changes, new_rows, new_count = -previous_beta, np.empty(len(X), np.int64), 0
    update_term_count = recompute_term_count = 0
    for row, previous_row in enumerate(previous_rows):
        is_unmoved = previous_row >= 0
        for feature in range(X.shape[1]):
            is_unmoved &= previous_X[previous_row, feature] == X[row, feature]
        if is_unmoved:
            beta_change = beta[row] - previous_beta[previous_row]
            beta_changes[previous_row] = beta_change if abs(beta_change) > 4 * EPSILON * abs(beta[row]) else 0.0
        else:
            new_rows[new_count] = row
            new_count, update_term_count = new_count + 1, update_term_count + int(beta[row] != 0)
        recompute_term_count += int(beta[row] != 0)
    for beta_change in beta_changes:
        update_term_count += int(beta_change != 0)
    return beta_changes, new_rows[:new_count], update_term_count, recompute_term_count
