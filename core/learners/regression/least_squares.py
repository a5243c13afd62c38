"""Ordinary least squares: minimize Σ (t − f(x))², with f(x) = w·x + b."""

from dataclasses import dataclass

import numpy as np

from marginlab.core.arrays import FloatArray
from marginlab.core.decision_functions import LinearFunction
from marginlab.core.formatting import Card, Explanation, format_linear_combination, format_number
from marginlab.core.learners.regression.base import RegressionModel, Regressor
from marginlab.core.models import BinaryProblem, FigureDict, Model
from marginlab.core.progress import Monitor


@dataclass(frozen=True, eq=False)
class LeastSquaresModel(RegressionModel):
    """A linear function that minimizes `objective`, the weighted sum of squared residuals."""

    def compute_loss(self, residuals: FloatArray) -> FloatArray:
        return np.square(residuals)

    @property
    def objective(self) -> float:
        return float(self.problem.row_weights @ self.compute_loss(self.residuals))

    def figures(self) -> FigureDict:
        return super().figures() | {"objective": self.objective}

    def _describe_row_status(self, index: int) -> str:
        return f"Squared loss {format_number(self.compute_loss(self.residuals)[index])}"

    def build_formula_card(self) -> Card:
        formula = format_linear_combination(self.b, self.w, self.problem.preprocessor.get_feature_symbols())
        return Card("The regression function", (f"f(x) = {formula}",), "formula")

    def build_explanation(self) -> Explanation:
        description_text = "Every point affects f in proportion to its residual, so one outlier can move f far."
        return Explanation("Optimal.", description_text, self.build_quality_stats(), (self.build_formula_card(),))

    def build_textbook_cards(self) -> tuple[Card, ...]:
        sum_symbol = "Σv·" if self.problem.is_weighted else "Σ"
        lines = f"minimize {sum_symbol}(t − f(x))²", f"minimum {format_number(self.objective, 5)}"
        return (Card("The least-squares problem", lines, "formula"),)


@dataclass(frozen=True, kw_only=True)
class LeastSquares(Regressor):
    """Linear regression by least squares. With collinear features, it selects the smallest scaled weights.

    Examples
    --------
    >>> LeastSquares().fit([[0.0], [1.0], [2.0]], [1.0, 3.0, 5.0]).predict([[3.0]]).round(9).tolist()
    [7.0]
    """

    name = "least-squares"
    title = "Least squares"
    model_type = LeastSquaresModel
    is_scale_sensitive = False

    def fit_binary(self, problem: BinaryProblem, start: Model | None, monitor: Monitor) -> LeastSquaresModel:
        X, targets, row_weights = problem.X, problem.y, problem.row_weights
        # Averaging the differences from the first row keeps a constant column or target exactly constant.
        center = X[0] + np.average(X - X[0], axis=0, weights=row_weights)
        mean_target = float(targets[0] + np.average(targets - targets[0], weights=row_weights))
        scale, row_factors = np.where(np.ptp(X, axis=0) > 0, np.ptp(X, axis=0), 1.0), np.sqrt(row_weights)
        design_matrix = (X - center) / scale * row_factors[:, None]
        scaled_weights = np.linalg.lstsq(design_matrix, (targets - mean_target) * row_factors)[0]
        return LeastSquaresModel(problem, LinearFunction(center, scale, mean_target, scaled_weights))
