"""The objective of gradient descent, and its exact minimum.

    J(b, w) = ½λ‖w‖² + mean loss(y·f)

With λ > 0 it has the same minimizer as ½‖w‖² + C·Σ loss at C = 1/(nλ), which the exact learners solve.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.errors import NotSeparable, Refusal
from marginlab.core.learners.logistic import LogisticRegression
from marginlab.core.learners.losses import LOSSES, compute_least_squares_weights
from marginlab.core.learners.svm.learner import SVM, MaximalMargin
from marginlab.core.models import BinaryProblem
from marginlab.core.preprocessing import whiten_features
from marginlab.core.progress import Monitor

NO_MINIMUM_MESSAGE = "No minimum exists: with λ = 0, the logistic loss decreases forever as the weights grow."


class Optimum(NamedTuple):
    """The result of minimizing an objective exactly."""

    weights: FloatArray | None  # (b, w) for the preprocessed features, or None if no minimizer is known.
    value: float | None  # The infimum of J, or None if the exact solver failed.
    note: str = ""  # States why the minimizer is missing, trivial or not unique.

    @property
    def is_unattained(self) -> bool:
        """Whether J approaches `value` without reaching it."""
        return self.weights is None and self.value is not None


@dataclass(frozen=True, eq=False)
class Objective:
    """The penalized mean loss on `problem`."""

    problem: BinaryProblem
    loss_name: str
    regularization: float

    @property
    def equivalent_cost(self) -> float | None:
        """The cost C with the same minimizer, or None if there is no penalty."""
        return 1 / (len(self.problem.y) * self.regularization) if self.regularization else None

    @property
    def initial_value(self) -> float:
        """The value of the objective J at w = 0 and b = 0."""
        return float(LOSSES[self.loss_name].compute_loss(np.zeros(1))[0])

    def compute_mean_loss(self, weights: FloatArray, indices: slice | IntArray = slice(None)) -> float:
        """Return the mean loss of (b, w) = `weights` on the rows at `indices`."""
        margins = self.problem.y[indices] * (self.problem.X[indices] @ weights[1:] + weights[0])
        return float(LOSSES[self.loss_name].compute_loss(margins).mean())

    def compute_penalty(self, weights: FloatArray) -> float:
        return self.regularization * float(weights[1:] @ weights[1:]) / 2

    def compute_value(self, weights: FloatArray) -> float:
        return self.compute_penalty(weights) + self.compute_mean_loss(weights)

    def compute_optimum(self, monitor: Monitor) -> Optimum:
        """Minimize J exactly. A failure of the solver is reported in the result's `note`."""
        if self.loss_name == "perceptron":
            note = "The perceptron loss has its minimum, 0, at w = 0, where there is no boundary."
            return Optimum(np.zeros(1 + self.problem.X.shape[1]), 0.0, note)
        try:
            if self.regularization:
                return self._build_optimum(self._solve_penalized(monitor))
            return self._solve_unpenalized(monitor)
        except Refusal as refusal:
            return Optimum(None, None, f"The exact optimum is unavailable. {refusal}")

    def _build_optimum(self, weights: FloatArray, note: str = "") -> Optimum:
        return Optimum(weights, self.compute_value(weights), note)

    def _solve_penalized(self, monitor: Monitor) -> FloatArray:
        X, y, cost = self.problem.X, self.problem.y, self.equivalent_cost
        assert cost is not None
        if self.loss_name == "squared":
            return compute_least_squares_weights(X, y, ridge=1 / cost)
        learner = LogisticRegression(cost=cost) if self.loss_name == "logistic" else SVM(loss=self.loss_name, cost=cost)
        return learner.fit_binary(self.problem, None, monitor).augmented_weights

    def _solve_unpenalized(self, monitor: Monitor) -> Optimum:
        if self.loss_name == "squared":
            return self._build_optimum(compute_least_squares_weights(self.problem.X, self.problem.y))
        if self.loss_name == "logistic":
            model = LogisticRegression().fit_binary(self.problem, None, monitor)
            if model.has_optimum:
                return self._build_optimum(model.augmented_weights)
            infimum = self.compute_value(model.augmented_weights) if model.training_errors else 0.0
            return Optimum(None, infimum, NO_MINIMUM_MESSAGE)
        try:
            weights = MaximalMargin().fit_binary(self.problem, None, monitor).augmented_weights
        except NotSeparable:
            return self._build_optimum(self._minimize_total_slack())
        return Optimum(weights, 0.0, "With λ = 0, many weights have zero loss. The optimum shown is the shortest.")

    def _minimize_total_slack(self) -> FloatArray:
        """Return (b, w) that minimize the unpenalized hinge or squared hinge loss on inseparable classes."""
        from scipy.optimize import linprog, minimize  # Deferred, because importing it takes longer than most fits.

        whitened_points, mean, rotation = whiten_features(self.problem.X)
        row_count, scale = len(whitened_points), math.sqrt(len(whitened_points))
        signed_rows = np.column_stack([np.ones(row_count), whitened_points * scale]) * self.problem.y[:, None]
        zero_vector = np.zeros(signed_rows.shape[1])

        def compute_loss_and_gradient(weights: FloatArray) -> tuple[float, FloatArray]:
            slacks = np.maximum(1 - signed_rows @ weights, 0)
            return float(slacks @ slacks) / row_count, -2 * slacks @ signed_rows / row_count

        if self.loss_name == "hinge":  # The weights are the multipliers of the dual linear program.
            lp_result = linprog(-np.ones(row_count), A_eq=signed_rows.T, b_eq=zero_vector, bounds=(0, 1))
            if not lp_result.success:
                raise Refusal(f"The linear program for the minimum hinge loss failed: {lp_result.message}")
            weights = -np.asarray(lp_result.eqlin.marginals, float)
        else:
            weights = minimize(compute_loss_and_gradient, zero_vector, jac=True, method="BFGS", tol=1e-12).x
        w = rotation @ weights[1:] * scale
        return np.append(weights[0] - w @ mean, w)
