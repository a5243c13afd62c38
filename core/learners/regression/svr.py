"""Support vector regression, with the ε-insensitive loss. For targets t:

    minimize ½‖w‖² + C·Σξ    where ξ = max(0, |t − f(x)| − ε)

At the optimum f(x) = b + Σ(αᵢ − αᵢ*)·K(x, xᵢ). The support vectors lie on or outside the tube |t − f(x)| ≤ ε.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.formatting import Card, Explanation, Stat, format_number
from marginlab.core.learners.diagnostic import Diagnostic
from marginlab.core.learners.kernel_learner import KernelLearner
from marginlab.core.learners.regression.base import RegressionModel, Regressor
from marginlab.core.learners.regularization import declare_cost
from marginlab.core.learners.timeline import Timeline
from marginlab.core.learners.variant_model import VariantModel, get_start_solution
from marginlab.core.learners.variant_timelines import RegressionSmoTimeline
from marginlab.core.models import BinaryProblem, FigureDict, Model, RowValues
from marginlab.core.parameters import NumericRange, declare_parameter
from marginlab.core.progress import Monitor
from marginlab.core.solvers.variants import solve_regression
from marginlab.core.validation import MAX_ABS_VALUE

_MIN_UNDERFITTING_ROWS = 20
_MAX_UNDERFITTING_STD_RATIO = 0.1  # The standard deviation of f, as a fraction of that of the targets.


@dataclass(frozen=True, eq=False)
class TubeModel(VariantModel, RegressionModel):
    """A fitted support vector regression.

    Attributes
    ----------
    support : ndarray of int
        The indices of the rows on or outside the tube.
    coefficients, slack : ndarray of shape (n_rows,)
        The dual coefficient α − α* of each row, and its distance ξ from the tube.
    objective, gap : float
        The value of the primal objective, and the duality gap as a fraction of it.
    """

    cost: float
    tube_half_width: float

    coefficient_symbol: ClassVar[str] = "(αᵢ − αᵢ*)"

    @property
    def epsilon(self) -> float:
        return self.tube_half_width

    def compute_loss(self, residuals: FloatArray) -> FloatArray:
        return np.maximum(np.abs(residuals) - self.epsilon, 0)

    def figures(self) -> FigureDict:
        total_slack = float(self.problem.row_weights @ self.slack)
        return super().figures() | {"total_slack": total_slack} | self.build_solution_figures()

    def get_row_values(self) -> dict[str, RowValues]:
        dual_values = {"alpha": RowValues("α − α*", self.coefficients), "slack": RowValues("ξ", self.slack)}
        return super().get_row_values() | dual_values

    def _describe_row_status(self, index: int) -> str:
        if self.slack[index]:
            return "Outside the tube: a support vector"
        return "On the tube's edge: a support vector" if index in self.support else "Inside the tube: does not affect f"

    def build_formula_card(self) -> Card:
        return Card("The regression function", self.format_function_lines(), "formula")

    def build_explanation(self) -> Explanation:
        return Explanation(
            self.status_headline,
            "Only the support vectors, on or outside the tube, determine f. Other points can move freely inside it.",
            (Stat.from_count(len(self.support), "support vector"), *self.build_quality_stats()),
            (self.build_formula_card(), self._build_status_card()),
        )

    def _build_status_card(self) -> Card:
        """Return the table of the KKT cases, with the number of rows in each."""
        outside_count, upper_bound = int(np.count_nonzero(self.slack)), "v·C" if self.problem.is_weighted else "C"
        lines = (
            f"Inside the tube\tα − α* = 0\t{len(self.rows) - len(self.support):,}",
            f"On its edge\t|α − α*| ≤ {upper_bound}\t{len(self.support) - outside_count:,}",
            f"Outside\t|α − α*| = {upper_bound}\t{outside_count:,}",
        )
        return Card("The points", lines, "table")

    def build_textbook_cards(self) -> tuple[Card, ...]:
        sum_symbol = "Σv·" if self.problem.is_weighted else "Σ"
        objective_line = f"minimize ½‖w‖² + {format_number(self.cost)}·{sum_symbol}ξ"
        constraint_line = f"with |t − f(x)| ≤ {format_number(self.epsilon)} + ξ, ξ ≥ 0"
        return (self.build_problem_card("The primal problem", objective_line, constraint_line),)

    def build_timeline(self, unit: str, row_numbers: IntArray, monitor: Monitor) -> Timeline:
        return RegressionSmoTimeline(self, row_numbers, monitor)

    def diagnose_training(self) -> Diagnostic | None:
        if diagnostic := RegressionModel.diagnose_training(self) or VariantModel.diagnose_training(self):
            return diagnostic
        targets = self.problem.y
        if self.is_constant and not self.slack.any():
            detail = (
                f"All targets fit in a flat tube, because they span {format_number(float(np.ptp(targets)))} and "
                f"ε = {format_number(self.epsilon)}. Lower ε."
            )
            return Diagnostic("constant_function", "f is constant.", detail)
        target_std = float(targets.std())
        is_flat = self.decision_values.std() < _MAX_UNDERFITTING_STD_RATIO * target_std
        if len(targets) < _MIN_UNDERFITTING_ROWS or not is_flat or self.cost >= target_std:
            return None
        detail = (
            f"The cost C = {format_number(self.cost)} is in the units of the target, whose standard deviation is "
            f"{format_number(target_std)}."
        )
        return Diagnostic("underfitting", "f is almost constant.", detail)


@dataclass(frozen=True, kw_only=True)
class SVR(Regressor, KernelLearner):
    """Support vector regression, which minimizes ½‖w‖² + `cost`·Σ max(0, |residual| − `epsilon`).

    Examples
    --------
    >>> model = SVR(cost=100, epsilon=0.5).fit([[0.0], [1.0], [2.0]], [0.0, 2.0, 4.0])
    >>> model.w.round(9).tolist(), model.support.tolist()
    ([1.5], [0, 2])
    """

    name = "svr"
    title = "Support vector regression"
    model_type = TubeModel
    target_unit_params = ("cost", "epsilon")

    cost: float = declare_cost(
        1.0, "The weight of the summed distance from the tube, Σξ, against ½‖w‖².", ("flat", "close fit")
    )
    epsilon: float = declare_parameter(
        0.1,
        "Tube ε",
        NumericRange(0, MAX_ABS_VALUE),
        "The half-width of the tube, in the units of the target. A residual within ±ε has no loss.",
        slider_range=NumericRange(0, 2),
        slider_labels=("narrow", "wide"),
        sweep_range=NumericRange(0, 1),
        grid=(0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 1),
        is_main=True,
    )

    def fit_binary(self, problem: BinaryProblem, start: Model | None, monitor: Monitor) -> TubeModel:
        kernel, start_solution = self.kernel_function, get_start_solution(start, problem)
        solution = solve_regression(
            problem.X, problem.y, problem.row_weights, kernel, self.cost, self.epsilon, start_solution, monitor
        )
        return TubeModel(problem, solution.function, kernel, solution, self.cost, self.epsilon)
