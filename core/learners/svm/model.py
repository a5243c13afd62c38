"""The fitted support vector machine, with its statistics and their explanation."""

import functools
import math
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.formatting import Card, Explanation, Stat, format_count, format_linear_combination, format_number
from marginlab.core.kernels import DotProductKernel, Kernel
from marginlab.core.learners.kernel_learner import compute_row_influence, snap_dual_coefficients
from marginlab.core.learners.regularization import format_weight_lines, get_sum_symbol
from marginlab.core.learners.svm.kkt_cases import build_kkt_card
from marginlab.core.learners.svm.nu_card import build_nu_card
from marginlab.core.learners.svm.smo_timeline import ClassifierSmoTimeline, build_kernel_card
from marginlab.core.learners.svm.worked_solution import derive_worked_solution
from marginlab.core.learners.timeline import SteppedModel, Timeline
from marginlab.core.models import FigureDict, RowValues, WorkedSolution
from marginlab.core.progress import Monitor
from marginlab.core.solvers import CertifiedSolution
from marginlab.core.solvers.nu_search import compute_nu
from marginlab.core.solvers.row_weights import compute_constant_model_slack

MARGIN_STATUSES = ("Outside the margin", "On the margin", "Inside the margin", "Misclassified")


@dataclass(frozen=True, eq=False)
class MarginModel(SteppedModel):
    """A fitted binary support vector machine.

    Attributes
    ----------
    support : ndarray of int
        The indices of the rows on or inside their margin.
    alpha, slack : ndarray of shape (n_rows,)
        The dual coefficient α ≥ 0 and the slack ξ ≥ 0 of each row.
    margin : float
        The geometric margin 1/‖w‖, in the feature space of the fit.
    objective : float
        The value of the primal objective.
    gap : float
        The duality gap, as a fraction of `objective`.
    equivalent_cost : float
        The specified cost C, the cost that gives `nu`, or the smallest cost whose total slack is within `budget`.
    b : float
        The intercept of f.
    """

    kernel: Kernel
    solution: CertifiedSolution
    has_nu_card: bool = field(default=False, kw_only=True)  # The explanation shows the bounds on ν.

    has_margins: ClassVar[bool] = True
    has_squared_slack: ClassVar[bool] = False  # The penalty is C·Σξ², so α has no upper bound.

    @property
    def step_units(self) -> dict[str, str]:
        return {"solver": "Solver steps"}

    @functools.cached_property
    def decision_values(self) -> FloatArray:
        return self.fitted_function.snap_values(self.solution.margins * self.problem.y, self.problem.X)

    @functools.cached_property
    def nonpositive_margin_rows(self) -> IntArray:
        return self.rows[self.solution.margins <= self.fitted_function.tolerance.absolute]

    @property
    def alpha(self) -> FloatArray:
        """The dual coefficient α ≥ 0 of each row, in f(x) = b + Σ α·y·K(x, row)."""
        return self.solution.alpha

    @property
    def slack(self) -> FloatArray:
        return self.solution.slack

    @property
    def support(self) -> IntArray:
        return (self.solution.margins <= 1 + self.solution.tolerance).nonzero()[0]

    @property
    def margin(self) -> float:
        """The geometric margin 1/‖w‖, measured after preprocessing and in the kernel's feature space."""
        return self.solution.norm_squared**-0.5 if self.solution.norm_squared else math.inf

    @property
    def objective(self) -> float:
        return self.solution.objective

    @property
    def gap(self) -> float:
        """The relative duality gap: an upper bound on the suboptimality, as a fraction of the objective."""
        return self.solution.gap

    @property
    def equivalent_cost(self) -> float:
        """The specified cost C, the cost that gives ν, or the smallest cost whose total slack is within the budget."""
        return self.solution.cost

    @property
    def max_slack_budget(self) -> float:
        return compute_constant_model_slack(self.problem.y, self.solution.row_weights)

    @functools.cached_property
    def margin_statuses(self) -> IntArray:
        """Each row's index into `MARGIN_STATUSES`."""
        margins, tolerance = self.solution.margins, self.solution.tolerance
        return (margins <= 1 + tolerance).astype(np.int64) + (self.slack > 0) + self.is_misclassified

    def compute_influence(self, x: FloatArray) -> FloatArray | None:
        return None if self.is_linear else compute_row_influence(self.kernel, self.alpha, self.problem, x)

    def figures(self) -> FigureDict:
        has_nu = math.isfinite(self.equivalent_cost) and not self.has_squared_slack
        return super().figures() | {
            "margin": self.margin,
            "support_vectors": len(self.support),
            "nonzero_alpha_count": int(np.count_nonzero(self._displayed_alpha)),
            "total_slack": self.solution.total_slack,
            "objective": self.objective,
            "gap": self.gap,
            "equivalent_cost": self.equivalent_cost,
            **({"equivalent_nu": compute_nu(self.solution)} if has_nu else {}),
        }

    @functools.cached_property
    def _displayed_alpha(self) -> FloatArray:
        return snap_dual_coefficients(self.alpha)

    def get_row_values(self) -> dict[str, RowValues]:
        return {"alpha": RowValues("α", self._displayed_alpha), "slack": RowValues("ξ", self.slack)}

    def _describe_row_status(self, index: int) -> str:
        status_text = MARGIN_STATUSES[self.margin_statuses[index]]
        if self.decision_values[index] == 0:
            status_text += ", on the decision boundary (f = 0 predicts +1)"
        if not self.margin_statuses[index]:
            return f"{status_text}: does not affect the boundary"
        return f"{status_text}: a support vector" + ("" if self._displayed_alpha[index] else ", but with α = 0")

    def build_explanation(self) -> Explanation:
        stats = (
            Stat.from_count(len(self.support), "support vector"),
            Stat(
                format_number(self.margin),
                "M, standardized" if self.problem.preprocessor.standardization else "margin M",
            ),
            self.build_error_stat(),
        )
        if self.is_constant:
            description_text = (
                "The best weights are all 0, so there is no boundary: no hyperplane has a lower objective."
            )
        else:
            description_text = (
                "Only the support vectors determine the boundary. Other points can move freely outside the margin."
            )
        nu_cards = (build_nu_card(self.solution, self.support),) if self.has_nu_card else ()
        cards = self.build_formula_card(), *nu_cards, self._build_status_card()
        return Explanation("Optimal.", description_text, stats, cards)

    def _build_status_card(self) -> Card:
        return build_kkt_card(self, self.solution, self._displayed_alpha > 0, self.has_squared_slack)

    def build_formula_card(self) -> Card:
        if self.is_linear:
            card = super().build_formula_card()
            if self.problem.preprocessor.feature_map:
                suffix = self.problem.preprocessor.units_suffix
                return replace(card, lines=(*card.lines, f"K(x, z) = φ(x)·φ(z){suffix}"))
            definition_lines = self.kernel.format_definition(is_standardized=self.problem.is_standardized)
            return replace(card, lines=(*card.lines, *definition_lines))
        return build_kernel_card(
            self.kernel, self.problem, self._compute_intercept(), format_count(len(self.support), "support vector")
        )

    def _compute_intercept(self) -> float:
        """Return the intercept b: f at the origin for a `DotProductKernel`, and otherwise the `offset` of f."""
        if not isinstance(self.kernel, DotProductKernel):
            return self.fitted_function.offset
        return float(self.fitted_function(np.zeros((1, self.problem.X.shape[1])))[0])

    @property
    def b(self) -> float:
        return super().b if self.is_linear else self._compute_intercept()

    def build_textbook_cards(self) -> tuple[Card, ...]:
        """Return two cards that state the primal problem: in the solver's formulation and in ISLR's."""
        if math.isinf(self.equivalent_cost):
            primal_lines, islr_lines = ["minimize ½‖w‖²", "with y·f(x) ≥ 1"], ["maximize M with ‖β‖ = 1,", "y·f(x) ≥ M"]
        else:
            sum_symbol = get_sum_symbol(self.problem)
            primal_lines = [
                f"minimize ½‖w‖² + {format_number(self.equivalent_cost)}·{sum_symbol}ξ",
                "with y·f(x) ≥ 1 − ξ, ξ ≥ 0",
                *format_weight_lines(self.problem),
            ]
            islr_lines = [
                "maximize M with ‖β‖ = 1,",
                "y·f(x) ≥ M(1 − ε), ε ≥ 0,",
                f"{sum_symbol}ε ≤ budget = {format_number(self.solution.total_slack)}",
            ]
        if self.is_linear and not self.is_constant:
            linear_part = self.fitted_function.require_hyperplane()
            formula_text = format_linear_combination(
                linear_part.b * self.margin,
                linear_part.w * self.margin,
                self.problem.preprocessor.get_feature_symbols(),
            )
            islr_lines.append(
                f"f(x) = {formula_text}"
                + (", with x standardized" if self.problem.preprocessor.standardization else "")
            )
        elif not self.is_constant:
            islr_lines.append(
                f"f(x) = {format_number(self.b * self.margin)} + Σ αᵢ K(x, xᵢ), where αᵢ includes yᵢ and M"
            )
        primal_lines.append(f"minimum {format_number(self.objective, 5)} (duality gap {format_number(self.gap, 1)})")
        primal_card = Card("The primal problem", tuple(primal_lines), "formula")
        return primal_card, Card("ISLR's form (ε is ξ, β is w)", tuple(islr_lines), "formula")

    def build_worked_solution(self, row_numbers: IntArray) -> WorkedSolution:
        return derive_worked_solution(self, self.kernel, self.solution, row_numbers)

    def build_timeline(self, unit: str, row_numbers: IntArray, monitor: Monitor) -> Timeline:
        return ClassifierSmoTimeline(self, self.kernel, self.solution, row_numbers, monitor)
