"""The one-class SVM (Schölkopf et al., 2001), in LIBSVM's scaling. For n rows:

    minimize ½αᵀKα    subject to 0 ≤ α ≤ 1 and Σα = νn

The decision function is f(x) = Σα·K(x, xᵢ) − ρ. An outlier has f < 0, and a support vector has f ≤ 0.
"""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from marginlab.core.arrays import BoolArray, FloatArray, IntArray
from marginlab.core.formatting import Card, Explanation, Stat, format_number, format_rate, pluralize_noun
from marginlab.core.learners.diagnostic import Diagnostic
from marginlab.core.learners.kernel_learner import KernelLearner, declare_kernel
from marginlab.core.learners.single_function import SingleFunctionLearner
from marginlab.core.learners.timeline import Timeline
from marginlab.core.learners.variant_model import VariantModel, get_start_solution
from marginlab.core.learners.variant_timelines import OneClassSmoTimeline
from marginlab.core.models import BinaryProblem, FigureDict, Model, RowValues
from marginlab.core.parameters import NumericRange, declare_parameter
from marginlab.core.progress import Monitor
from marginlab.core.solvers.variants import solve_one_class
from marginlab.core.tasks import NOVELTY_DETECTION, Task
from marginlab.core.validation import validate_points


@dataclass(frozen=True, eq=False)
class OneClassModel(VariantModel):
    """A fitted one-class SVM. `predict` returns 1 for an inlier and -1 for an outlier.

    Attributes
    ----------
    is_outlier : ndarray of shape (n_rows,)
        Whether f < 0 at each training row.
    outlier_count : int
        The number of outliers among the training rows.
    support : ndarray of int
        The indices of the rows on or outside the boundary.
    alpha : ndarray of shape (n_rows,)
        The dual coefficient α of each row, from 0 to the row's weight.
    rho : float
        The offset ρ in f(x) = Σα·K(x, row) − ρ.
    objective, gap : float
        The value of ½αᵀKα, and the relative duality gap.
    """

    nu: float

    task: ClassVar[Task] = NOVELTY_DETECTION
    coefficient_symbol: ClassVar[str] = "αᵢ"

    @property
    def alpha(self) -> FloatArray:
        return self.solution.coefficients

    @property
    def rho(self) -> float:
        return -self.solution.intercept + 0.0

    @property
    def is_outlier(self) -> BoolArray:
        return self.is_misclassified

    @property
    def outlier_count(self) -> int:
        return int(np.count_nonzero(self.is_outlier))

    def figures(self) -> FigureDict:
        linear_figures = self.build_linear_figures()
        return {"outlier_count": self.outlier_count, "rho": self.rho} | linear_figures | self.build_solution_figures()

    def get_row_values(self) -> dict[str, RowValues]:
        return {"alpha": RowValues("α", self.coefficients), "slack": RowValues("ξ", self.slack)}

    def _describe_output(self, scores: FloatArray) -> list[str]:
        return ["Inlier" if self.is_positive(scores)[0] else "Outlier"]

    def _describe_row_status(self, index: int) -> str:
        if self.is_outlier[index]:
            return "Outlier: a support vector"
        if index in self.support:
            return "On the boundary: an inlier and a support vector"
        return "Inlier: does not affect the boundary"

    def build_error_stat(self) -> Stat:
        return Stat(f"{self.outlier_count:,}", pluralize_noun("outlier", len(self.rows)), f"{len(self.rows):,}")

    def build_formula_card(self) -> Card:
        return Card("The region f(x) ≥ 0", self.format_function_lines(), "formula")

    def build_explanation(self) -> Explanation:
        return Explanation(
            self.status_headline,
            "The points outside the region are outliers. They and the points on its boundary determine the region.",
            (Stat.from_count(len(self.support), "support vector"), self.build_error_stat()),
            (self.build_formula_card(), self._build_nu_card()),
        )

    def _build_nu_card(self) -> Card:
        """Return the card that shows `nu` between the weighted fractions of outliers and of support vectors."""
        row_weights = self.problem.row_weights
        outlier_fraction, support_fraction = (
            float(row_weights[rows].sum() / row_weights.sum()) for rows in (self.is_outlier, self.support)
        )
        lines = (
            f"Outliers\t{self.outlier_count:,}\t{format_rate(outlier_fraction)}",
            f"≤ ν\t\t{format_rate(self.nu)}",
            f"≤ Support vectors\t{len(self.support):,}\t{format_rate(support_fraction)}",
        )
        return Card("What ν bounds", lines, "table")

    def build_textbook_cards(self) -> tuple[Card, ...]:
        upper_bound = "v" if self.problem.is_weighted else "1"
        alpha_sum = format_number(self.nu * self.problem.total_weight)
        constraint_line = f"with 0 ≤ α ≤ {upper_bound}, Σα = νn = {alpha_sum}"
        return (self.build_problem_card("The dual problem", "minimize ½ΣΣ αᵢαⱼK(xᵢ, xⱼ)", constraint_line),)

    def build_timeline(self, unit: str, row_numbers: IntArray, monitor: Monitor) -> Timeline:
        return OneClassSmoTimeline(self, row_numbers, monitor)

    def diagnose_training(self) -> Diagnostic | None:
        if (diagnostic := super().diagnose_training()) or not self.is_constant:
            return diagnostic
        detail = (
            "A one-class SVM separates the points from the origin of the feature space, but with this kernel they "
            "surround it, so f = 0 everywhere. Use the RBF kernel."
        )
        return Diagnostic("constant_function", "No region.", detail)


@dataclass(frozen=True, kw_only=True)
class OneClassSVM(SingleFunctionLearner, KernelLearner):
    """The one-class SVM, which estimates a region that excludes at most a fraction `nu` of the unlabeled points.

    Examples
    --------
    >>> model = OneClassSVM(nu=0.5, gamma=0.1).fit([[0.0], [1.0], [2.0], [3.0]])
    >>> model.predict([[1.5], [9.0]]).tolist()
    [1, -1]
    """

    name = "one-class"
    title = "One-class SVM"
    model_type = OneClassModel
    supports_sample_weights = True

    kernel: str = declare_kernel("radial")
    nu: float = declare_parameter(
        0.1,
        "Outlier bound ν",
        NumericRange(1e-9, 1),
        "For the one-class SVM, an upper bound on the fraction of outliers, and a lower bound on the fraction of "
        "support vectors.",
        slider_range=NumericRange(0.01, 1),
        slider_labels=("few outliers", "many outliers"),
        sweep_range=NumericRange(0.02, 0.9),
        grid=(0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5),
        is_path_parameter=True,
        is_main=True,
    )

    def fit(  # type: ignore[override]
        self,
        X: ArrayLike,
        *,
        start: Model | None = None,
        monitor: Monitor | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> OneClassModel:
        """Estimate the support of the distribution of the points `X`. The learner is not modified.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_rows, n_features)
            The training points.
        start : Model, optional
            An earlier model to warm-start from. It can save time, and does not change the result.
        monitor : Monitor, optional
            Reports progress to another thread, which can also cancel the fit.
        sample_weight : array-like of shape (n_rows,), optional
            The nonnegative weight of each row. A weight of 2 is equivalent to the row entered twice.

        Returns
        -------
        OneClassModel
            The fitted model.

        Raises
        ------
        Refusal
            If `X` or `sample_weight` is invalid.
        Canceled
            If `monitor` is canceled.
        """
        inlier_indices = np.ones(len(points := validate_points(X)), np.int64)
        model = self.fit_validated(X, points, inlier_indices, NOVELTY_DETECTION.classes, start, monitor, sample_weight)
        assert isinstance(model, OneClassModel)
        return model

    def fit_binary(self, problem: BinaryProblem, start: Model | None, monitor: Monitor) -> OneClassModel:
        if np.count_nonzero(problem.y != 1):  # Training ignores the labels.
            problem = replace(problem, y=np.ones(len(problem.X)))
        kernel, start_solution = self.kernel_function, get_start_solution(start, problem)
        solution = solve_one_class(problem.X, problem.row_weights, kernel, self.nu, start_solution, monitor)
        return OneClassModel(problem, solution.function, kernel, solution, self.nu)
