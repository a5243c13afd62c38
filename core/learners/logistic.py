"""Logistic regression: f(x) = b + w·x is the log odds of +1, and the weights maximize the likelihood of the labels.

minimize Σ log(1 + exp(−y·f(x))),   with each term multiplied by the weight of its row
minimize ½‖w‖² + C·Σ log(1 + exp(−y·f(x))),   if a cost C is given
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from marginlab.core.arrays import FloatArray
from marginlab.core.decision_functions import LinearFunction
from marginlab.core.errors import BeyondPrecision
from marginlab.core.formatting import Card, Explanation, format_number
from marginlab.core.learners.class_balancing import BalancingLearner
from marginlab.core.learners.diagnostic import Diagnostic, TrainingDiagnosable
from marginlab.core.learners.losses import LOSSES
from marginlab.core.learners.regularization import build_penalty_figures, declare_cost, format_objective_lines
from marginlab.core.models import BinaryModel, BinaryProblem, FigureDict, Model
from marginlab.core.preprocessing import whiten_features
from marginlab.core.progress import Monitor
from marginlab.core.solvers.logistic.solver import solve_logistic
from marginlab.core.solvers.newton_system import solve_semidefinite_system

_SEPARATED_LOSS = 0.01  # Below this loss, every point has a probability above 99% for its true class.
_SEPARATION_CHECK_DECREMENT, _CONVERGED_DECREMENT = (
    1e-7,
    1e-13,
)  # Thresholds on the Newton decrement, as a fraction of the loss.


@dataclass(frozen=True, kw_only=True)
class LogisticRegression(BalancingLearner):
    """Logistic regression, fitted by Newton's method. It is unpenalized unless `cost` is given.

    Examples
    --------
    >>> LogisticRegression().fit([[0.0], [1.0], [2.0], [3.0]], list("abab")).predict([[5.0]]).tolist()
    ['b']
    """

    name = "logistic"
    title = "Logistic regression"
    loss_name = "logistic"
    has_objective = True

    cost: float | None = declare_cost(
        None,
        "The weight of the summed loss against ½‖w‖². Logistic regression has no penalty unless it is given.",
        ("small weights", "close fit"),
        is_main=False,
    )

    @property
    def is_scale_sensitive(self) -> bool:  # type: ignore[override]
        return self.cost is not None

    def fit_binary(self, problem: BinaryProblem, start: Model | None, monitor: Monitor) -> BinaryModel:
        cost = math.inf if self.cost is None else self.cost
        function = solve_logistic(problem.X, problem.y, problem.row_weights, cost, monitor)
        if self.cost is None:
            if function is None:
                return _fit_degenerate_problem(problem, monitor)
            return LogisticModel(problem, function.with_snapped_weights(problem.X), is_quasi_separated=False)
        if function is None:
            raise BeyondPrecision("This fit exceeds the precision of float64. Try standardizing, or a lower cost.")
        return PenalizedLogisticModel(problem, function.with_snapped_weights(problem.X), cost)


def _fit_degenerate_problem(problem: BinaryProblem, monitor: Monitor) -> "LogisticModel":
    """Fit `problem` by damped Newton steps, without a penalty. It may have separable classes or collinear features."""
    Z, mean, rotation = whiten_features(problem.X)
    signed_inputs = np.column_stack([np.ones(len(Z)), Z * len(Z) ** 0.5]) * problem.y[:, None]
    row_weights = problem.row_weights

    def compute_loss(weights: FloatArray) -> float:
        return float((row_weights * np.logaddexp(0.0, -(signed_inputs @ weights))).sum())

    weights, is_quasi_separated = np.zeros(signed_inputs.shape[1]), False
    current_loss = compute_loss(weights)
    while current_loss > _SEPARATED_LOSS * row_weights.min():
        monitor.raise_if_canceled()
        error_probabilities = np.exp(-np.logaddexp(0.0, signed_inputs @ weights))
        negative_gradient = (row_weights * error_probabilities) @ signed_inputs
        scaled_inputs = signed_inputs.T * np.sqrt(row_weights * error_probabilities * (1 - error_probabilities))
        newton_step = solve_semidefinite_system(scaled_inputs @ scaled_inputs.T, negative_gradient)
        if negative_gradient @ newton_step < _SEPARATION_CHECK_DECREMENT * current_loss:
            is_quasi_separated = is_quasi_separated or _is_recession_direction(signed_inputs @ newton_step, problem.X)
        if negative_gradient @ newton_step < _CONVERGED_DECREMENT * current_loss:
            weights += newton_step
            break
        while (new_loss := compute_loss(weights + newton_step)) > current_loss:
            newton_step /= 2
        weights += newton_step
        if new_loss == current_loss:
            break
        current_loss = new_loss
    function = LinearFunction.from_weights(rotation @ weights[1:] * len(Z) ** 0.5, float(weights[0]), mean)
    return LogisticModel(problem, function.with_snapped_weights(problem.X), is_quasi_separated)


def _is_recession_direction(margin_changes: FloatArray, X: FloatArray) -> bool:
    """Return whether the loss decreases monotonically along a step that adds `margin_changes` to each y·f.

    That holds if some margins increase, none decreases, and the points with unchanged margins lie on one hyperplane.
    """
    max_change = float(margin_changes.max())
    if max_change < 0.1 or margin_changes.min() < -1e-4 * max_change:
        return False
    unchanged_points = X[margin_changes < 1e-4 * max_change]
    return len(unchanged_points) < 2 or whiten_features(unchanged_points)[0].shape[1] < whiten_features(X)[0].shape[1]


@dataclass(frozen=True, eq=False)
class LogisticModel(BinaryModel, TrainingDiagnosable):
    """A fitted logistic regression, whose f is the log odds of +1."""

    is_quasi_separated: bool  # A hyperplane separates the classes, except for points of both classes that lie on it.

    @property
    def has_optimum(self) -> bool:
        return self.training_errors > 0 and not self.is_quasi_separated

    def diagnose_training(self) -> Diagnostic | None:
        if self.has_optimum:
            return None
        if self.training_errors == 0:
            detail = (
                "No best fit exists: the likelihood rises monotonically with ‖w‖, so the fit stops once every"
                " point has a 99% probability of its class."
            )
            return Diagnostic("separation", "Separable.", detail)
        detail = (
            "One hyperplane separates all the points but those that lie on it (quasi-complete separation), so the"
            " likelihood rises monotonically with ‖w‖. The weights' magnitude is arbitrary."
        )
        return Diagnostic("separation", "No best fit exists.", detail)

    def build_explanation(self) -> Explanation:
        if diagnostic := self.diagnose_training():
            headline, description_text = diagnostic.headline, diagnostic.detail
        else:
            headline = "Maximum likelihood."
            positive_class_text = "+1, were the classes equally common" if self.problem.is_balanced else "+1"
            description_text = (
                f"f(x) is the log odds of {positive_class_text}. "
                "Every point affects the boundary, a misclassified one most."
            )
        return replace(super().build_explanation(), headline=headline, sentence=description_text)


@dataclass(frozen=True, eq=False)
class PenalizedLogisticModel(BinaryModel):
    """A fitted logistic regression with an L2 penalty. Its optimum exists even for separable classes.

    Attributes
    ----------
    cost : float
        The cost C.
    objective : float
        The value of ½‖w‖² + C·Σ loss, with w in the preprocessed features.
    """

    cost: float

    @property
    def _norm_squared(self) -> float:
        w = self.fitted_function.require_hyperplane().w
        return float(w @ w)

    @property
    def objective(self) -> float:
        losses = LOSSES["logistic"].compute_loss(self.problem.y * self.decision_values)
        return self._norm_squared / 2 + self.cost * float(self.problem.row_weights @ losses)

    def figures(self) -> FigureDict:
        penalty_figures = build_penalty_figures(self.cost, self._norm_squared, self.problem)
        return super().figures() | {"objective": self.objective, "equivalent_cost": self.cost} | penalty_figures

    def build_explanation(self) -> Explanation:
        explanation = super().build_explanation()
        lines = (
            *format_objective_lines("L", self.cost, self.problem),
            "L = log(1 + exp(−y·f))",
            f"minimum {format_number(self.objective, 5)}",
        )
        return replace(
            explanation,
            headline="Penalized maximum likelihood.",
            sentence="The penalty ½‖w‖² shrinks the weights towards 0, the more so the lower the cost C.",
            cards=(*explanation.cards, Card("The objective", lines, "formula")),
        )
