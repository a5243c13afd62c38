"""The base class of the fitted models of the one-class SVM and of support vector regression."""

import functools
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.formatting import Card, format_count, format_linear_combination, format_number
from marginlab.core.kernels import Kernel
from marginlab.core.learners.diagnostic import Diagnostic, TrainingDiagnosable
from marginlab.core.learners.kernel_learner import compute_row_influence, snap_dual_coefficients
from marginlab.core.learners.timeline import SteppedModel
from marginlab.core.models import BinaryProblem, FigureDict, Model
from marginlab.core.solvers.variants import VariantSolution


@dataclass(frozen=True, eq=False)
class VariantModel(SteppedModel, TrainingDiagnosable):
    """A kernel expansion f(x) = b + Σ coefficient·K(x, row), with the certified `solution` that defines it."""

    kernel: Kernel
    solution: VariantSolution

    has_support_vectors: ClassVar[bool] = True
    coefficient_symbol: ClassVar[str]  # The factor of K(x, xᵢ) in the formula of f.

    @functools.cached_property
    def decision_values(self) -> FloatArray:
        return self.solution.decision_values

    @property
    def step_units(self) -> dict[str, str]:
        return {} if self.solution.is_indefinite else {"solver": "Solver steps"}  # SMO's bounds need an optimum.

    @property
    def support(self) -> IntArray:
        return self.solution.support

    @property
    def slack(self) -> FloatArray:
        return self.solution.slack

    @property
    def objective(self) -> float:
        return self.solution.objective

    @property
    def gap(self) -> float:
        """The relative duality gap: an upper bound on the suboptimality, as a fraction of the objective."""
        return self.solution.gap

    @property
    def b(self) -> float:
        return super().b if self.is_linear else self.solution.intercept

    @functools.cached_property
    def coefficients(self) -> FloatArray:
        """The dual coefficient of each row, or 0 if it is rounding error."""
        return snap_dual_coefficients(self.solution.coefficients)

    def compute_influence(self, x: FloatArray) -> FloatArray | None:
        if self.is_linear:
            return None
        return compute_row_influence(self.kernel, np.abs(self.coefficients), self.problem, x)

    def build_solution_figures(self) -> FigureDict:
        """Return the entries of `figures` that describe `solution`."""
        return {
            "support_vectors": len(self.support),
            "nonzero_alpha_count": int(np.count_nonzero(self.coefficients)),
            "objective": self.objective,
            "gap": self.gap,
        }

    def format_function_lines(self) -> tuple[str, ...]:
        """Return the lines of a formula card that state f."""
        if self.is_linear:
            symbols = self.problem.preprocessor.get_feature_symbols()
            return (f"f(x) = {format_linear_combination(self.b, self.w, symbols)}",)
        return (
            f"f(x) = {format_number(self.b)} + Σ {self.coefficient_symbol}K(x, xᵢ)",
            f"over {format_count(len(self.support), 'support vector')}, with",
            *self.kernel.format_definition(is_standardized=self.problem.is_standardized),
        )

    def build_problem_card(self, title: str, *lines: str) -> Card:
        """Return a formula card named `title`, with the problem in `lines` followed by its optimal value."""
        optimum_line = f"minimum {format_number(self.objective, 5)} (duality gap {format_number(self.gap, 1)})"
        return Card(title, lines if self.solution.is_indefinite else (*lines, optimum_line), "formula")

    @property
    def status_headline(self) -> str:
        """The headline of the explanation, which states whether `solution` is certified."""
        diagnostic = self.diagnose_training()
        return diagnostic.headline if diagnostic and diagnostic.kind == "indefinite_kernel" else "Optimal."

    def diagnose_training(self) -> Diagnostic | None:
        if not self.solution.is_indefinite:
            return None
        outcome_text = "a stationary point" if self.solution.has_converged else "the last step before the step limit"
        detail = f"The Gram matrix has a negative eigenvalue, so this is {outcome_text}, and not a certified optimum."
        return Diagnostic("indefinite_kernel", "Indefinite kernel.", detail)


def get_start_solution(start: Model | None, problem: BinaryProblem) -> VariantSolution | None:
    """Return the solution of the model `start` if it can warm-start a fit to `problem`, and None otherwise."""
    if isinstance(start, VariantModel) and start.problem.X.shape[1] == problem.X.shape[1]:
        return start.solution
    return None
