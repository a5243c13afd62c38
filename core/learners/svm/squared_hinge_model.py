"""The fitted SVM with the squared hinge, whose α = 2C·ξ has no upper bound."""

from dataclasses import dataclass

from marginlab.core.arrays import IntArray
from marginlab.core.errors import Refusal
from marginlab.core.formatting import Card, format_number
from marginlab.core.learners.regularization import build_penalty_figures, format_objective_lines
from marginlab.core.learners.svm.model import MarginModel
from marginlab.core.models import FigureDict, WorkedSolution


@dataclass(frozen=True, eq=False)
class SquaredHingeModel(MarginModel):
    """A fitted binary SVM that minimizes ½‖w‖² + C·Σξ². It has the attributes of `MarginModel`."""

    has_squared_slack = True

    @property
    def step_units(self) -> dict[str, str]:
        return {}  # The SMO timeline solves the hinge's dual.

    def figures(self) -> FigureDict:
        return super().figures() | build_penalty_figures(self.equivalent_cost, self.solution.norm_squared, self.problem)

    def build_textbook_cards(self) -> tuple[Card, ...]:
        """Return a card with the primal problem. ISLR has no formulation of the squared hinge loss."""
        objective, *regularization_lines = format_objective_lines("ξ²", self.equivalent_cost, self.problem)
        formula_lines = (
            objective,
            "with y·f(x) ≥ 1 − ξ",
            *regularization_lines,
            f"minimum {format_number(self.objective, 5)} (duality gap {format_number(self.gap, 1)})",
        )
        return (Card("The primal problem", formula_lines, "formula"),)

    def build_worked_solution(self, row_numbers: IntArray) -> WorkedSolution:
        raise Refusal("The worked solution is derived for the hinge loss only. Set the loss to hinge.")
