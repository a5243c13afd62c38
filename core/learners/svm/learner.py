"""The maximal margin classifier and the support vector machine. With f(x) = w·x + b, the geometric margin is 1/‖w‖.

    maximal margin    minimize ½‖w‖²           subject to y·f(x) ≥ 1
    soft margin       minimize ½‖w‖² + C·Σξ    subject to y·f(x) ≥ 1 − ξ and ξ ≥ 0
    squared hinge     minimize ½‖w‖² + C·Σξ²   subject to y·f(x) ≥ 1 − ξ

At the optimum w = Σαᵢyᵢxᵢ, so f(x) = b + Σαᵢyᵢ(x·xᵢ), and any kernel K(x, xᵢ) can replace the dot product.
"""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from marginlab.core.errors import Refusal
from marginlab.core.kernels import DotProductKernel
from marginlab.core.learners.class_balancing import BalancingLearner
from marginlab.core.learners.kernel_learner import KernelLearner
from marginlab.core.learners.regularization import declare_cost
from marginlab.core.learners.svm.indefinite_model import PossiblyIndefiniteModel
from marginlab.core.learners.svm.model import MarginModel
from marginlab.core.learners.svm.squared_hinge_model import SquaredHingeModel
from marginlab.core.models import BinaryProblem, Model
from marginlab.core.parameters import ChoiceDomain, NumericRange, declare_parameter
from marginlab.core.progress import Monitor
from marginlab.core.solvers import CertifiedSolution, WarmStart, solve_svm
from marginlab.core.solvers.nu_search import solve_for_nu
from marginlab.core.solvers.slack_budget import solve_for_budget
from marginlab.core.solvers.squared_hinge.solver import solve_squared_hinge

# The three parameters that can each determine C, with the key of `figures` that holds the equivalent value of each.
COST_FIGURES = {"cost": "equivalent_cost", "budget": "total_slack", "nu": "equivalent_nu"}


@dataclass(frozen=True, kw_only=True)
class MaximalMargin(KernelLearner):
    """The hard-margin SVM: the separating hyperplane that is farthest from the nearest point.

    `fit` raises `NotSeparable` if no hyperplane separates the classes in the kernel's feature space.

    Examples
    --------
    >>> round(MaximalMargin().fit([[0.0], [3.0]], ["mouse", "elephant"]).margin, 9)
    1.5
    """

    name = "maximal-margin"
    title = "Maximal margin"
    model_type = MarginModel
    loss_name = "hinge"
    has_objective = True
    supports_sample_weights = True  # A hard margin depends on the weights only through the preprocessing.

    @property
    def has_rational_solution(self) -> bool:
        return issubclass(self.kernel_class, DotProductKernel)

    def fit_binary(self, problem: BinaryProblem, start: Model | None, monitor: Monitor) -> "MarginModel":
        warm_start = None
        if isinstance(start, MarginModel) and start.problem.X.shape[1] == problem.X.shape[1]:
            warm_start = WarmStart(start.solution, start.problem.X, start.problem.y)
        solution = self._solve_problem(problem, warm_start, monitor)
        model_class = PossiblyIndefiniteModel if self.kernel_class.can_be_indefinite else MarginModel
        return model_class(problem, solution.function, self.kernel_function, solution, has_nu_card=self._has_nu)

    @property
    def _has_nu(self) -> bool:
        """Whether ν determines the cost."""
        return False

    def _solve_problem(self, problem: BinaryProblem, start: WarmStart | None, monitor: Monitor) -> CertifiedSolution:
        return solve_svm(problem.X, problem.y, np.ones(len(problem.y)), self.kernel_function, math.inf, start, monitor)


@dataclass(frozen=True, kw_only=True)
class SVM(BalancingLearner, MaximalMargin):
    """The soft-margin support vector machine: a point may violate its margin, at the cost C per unit of ξ or ξ².

    Examples
    --------
    >>> SVM(cost=0.1).fit([[0.0], [1.0], [3.0], [4.0]], list("aabb")).support.tolist()
    [0, 1, 2, 3]
    """

    name = "svm"
    title = "Support vector machine"

    cost: float = declare_cost(
        1.0,
        "The weight of the summed loss, such as the slack Σξ, against ½‖w‖². For n rows, λ = 1/(nC).",
        ("wide margin", "few violations"),
    )
    budget: float | None = declare_parameter(
        None,
        "Slack budget",
        NumericRange(0, 1e6),
        "A limit on the total slack Σξ, which replaces the cost. ISLR calls this budget C.",
        slider_range=NumericRange(0, 20),
        slider_labels=("strict", "tolerant"),
        is_applicable=lambda self: self.loss == "hinge",
    )
    nu: float | None = declare_parameter(
        None,
        "Nu ν",
        NumericRange(1e-6, 1),
        "An upper bound on the fraction of margin errors, and a lower bound on the fraction of support vectors. "
        "In the SVM it replaces the cost: Σα = ν·n·C.",
        slider_range=NumericRange(0.01, 1),
        sweep_range=NumericRange(0.02, 1),
        grid=(0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8),
        is_path_parameter=True,
        is_applicable=lambda self: self.loss == "hinge",
    )
    loss: str = declare_parameter(
        "hinge",
        "Loss",
        ChoiceDomain({"hinge": "Hinge", "squared-hinge": "Squared hinge"}),
        "The loss of each point. The SVM takes the hinge, which is the slack ξ, or the squared hinge ξ².",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.budget is not None and self.nu is not None:
            raise Refusal(f"Give budget={self.budget:g} or nu={self.nu:g}, not both: each determines the other.")

    @property
    def loss_name(self) -> str:  # type: ignore[override]
        return self.loss

    @property
    def cost_parameter(self) -> str:
        """The name of the parameter that determines C: "cost", "budget" or "nu". The squared hinge uses `cost`."""
        if self.loss != "hinge":
            return "cost"
        return "nu" if self.nu is not None else "cost" if self.budget is None else "budget"

    @property
    def has_rational_solution(self) -> bool:
        return self.loss == "hinge" and super().has_rational_solution

    @property
    def _has_nu(self) -> bool:
        return self.cost_parameter == "nu"

    def fit_binary(self, problem: BinaryProblem, start: Model | None, monitor: Monitor) -> MarginModel:
        if self.loss == "hinge":
            return super().fit_binary(problem, start, monitor)
        kernel, start_margins = self.kernel_function, None
        if isinstance(start, SquaredHingeModel) and start.problem.X.shape[1] == problem.X.shape[1]:
            start_margins = problem.y * start.solution.function.evaluate_unsnapped(problem.X, monitor)
        solution = solve_squared_hinge(
            problem.X, problem.y, problem.row_weights, kernel, self.cost, start_margins, monitor
        )
        return SquaredHingeModel(problem, solution.function, kernel, solution)

    def _solve_problem(self, problem: BinaryProblem, start: WarmStart | None, monitor: Monitor) -> CertifiedSolution:
        if self.nu is not None:
            return solve_for_nu(
                problem.X, problem.y, problem.row_weights, self.kernel_function, self.nu, start, monitor
            )
        if self.budget is None:
            return solve_svm(problem.X, problem.y, problem.row_weights, self.kernel_function, self.cost, start, monitor)
        return solve_for_budget(
            problem.X, problem.y, problem.row_weights, self.kernel_function, self.budget, start, monitor
        )

    def with_settings(self, /, **changes: Any) -> Self:
        """Return a copy with `changes` applied. Setting one of `cost`, `budget` and `nu` replaces the others."""
        if any(changes.get(name) is not None for name in COST_FIGURES):
            changes = {"budget": None, "nu": None} | changes
        return super().with_settings(**changes)
