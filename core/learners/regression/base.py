"""The base classes of regressors and of their fitted models."""

import functools
from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from marginlab.core.arrays import BoolArray, FloatArray
from marginlab.core.errors import Refusal
from marginlab.core.formatting import Stat, format_number
from marginlab.core.learners.diagnostic import Diagnostic, TrainingDiagnosable
from marginlab.core.learners.single_function import SingleFunctionLearner
from marginlab.core.models import BinaryModel, FigureDict, Model, RowValues
from marginlab.core.progress import Monitor
from marginlab.core.tasks import REGRESSION, Task
from marginlab.core.validation import validate_points, validate_targets


@dataclass(frozen=True, eq=False)
class RegressionModel(BinaryModel, TrainingDiagnosable):
    """A fitted function f that predicts a numeric target. `problem.y` holds the training targets.

    Attributes
    ----------
    residuals : ndarray of shape (n_rows,)
        The target minus f at each training row.
    training_rmse : float
        The root mean squared residual, ignoring the sample weights.
    w : ndarray of shape (n_terms,)
        The weights of a linear model in the original units, with one for each term of a feature map.
    b : float
        The intercept of f.
    """

    task: ClassVar[Task] = REGRESSION

    @property
    def epsilon(self) -> float:
        """The half-width of the tube within which a residual has no loss."""
        return 0.0

    @abstractmethod
    def compute_loss(self, residuals: FloatArray) -> FloatArray:
        """Return the training loss of each of `residuals`."""

    @property
    def residuals(self) -> FloatArray:
        return self.problem.y - self.decision_values

    @property
    def slack(self) -> FloatArray:
        """The distance of each training target from the tube."""
        return np.abs(self.residuals)

    @functools.cached_property
    def fit_quality(self) -> dict[str, float]:
        """The training metrics by name: "rmse" and, unless the targets are constant, "r2"."""
        return REGRESSION.compute_fit_quality(self.decision_values, self.problem.y)

    @property
    def training_rmse(self) -> float:
        return self.fit_quality["rmse"]

    @property
    def is_misclassified(self) -> BoolArray:
        return np.zeros(len(self.rows), bool)

    def predict_targets(self, scores: FloatArray) -> FloatArray:
        return scores

    def predict(self, X: ArrayLike) -> FloatArray:
        """Predict the target of each point.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            The points. The columns of a data frame are matched by name.

        Returns
        -------
        ndarray of shape (n_rows,)
            The value of f at each point.

        Raises
        ------
        Refusal
            If `X` is not numeric and finite, or its features differ from those of the training points.
        """
        return self.decision_function(X)

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """Compute the coefficient of determination R².

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            The points. The columns of a data frame are matched by name.
        y : array-like of shape (n_rows,)
            Their true targets.

        Returns
        -------
        float
            1 − (mean squared error) / (variance of `y`).

        Raises
        ------
        Refusal
            If `X` or `y` is invalid, or `y` has fewer than two distinct values.
        """
        predictions = self.predict(X)
        targets = validate_targets(y, len(predictions))
        if not len(targets) or "r2" not in (fit_quality := REGRESSION.compute_fit_quality(predictions, targets)):
            raise Refusal(f"R² needs at least two distinct values in y, but y has {len(np.unique(targets))}.")
        return fit_quality["r2"]

    def figures(self) -> FigureDict:
        return {f"training_{name}": value for name, value in self.fit_quality.items()} | self.build_linear_figures()

    def get_row_values(self) -> dict[str, RowValues]:
        return {"residual": RowValues("t − f", self.residuals)}

    def _describe_output(self, scores: FloatArray) -> list[str]:
        return []

    def _describe_scores(self, x: FloatArray) -> list[str]:
        return [f"f(x) = {format_number(self.compute_scores(x[None])[0])}"]

    def build_error_stat(self) -> Stat:
        return Stat(format_number(self.training_rmse), "RMSE")

    def build_quality_stats(self) -> tuple[Stat, ...]:
        """Return the training RMSE and, if it is defined, the training R²."""
        if "r2" not in self.fit_quality:
            return (self.build_error_stat(),)
        return self.build_error_stat(), Stat(format_number(round(self.fit_quality["r2"], 3)), "R²")

    def diagnose_training(self) -> Diagnostic | None:
        if np.ptp(self.problem.y):
            return None
        detail = f"Every target is {format_number(self.problem.y[0])}, so f is that constant, and R² is undefined."
        return Diagnostic("constant_target", "Constant target.", detail, "note")


@dataclass(frozen=True, kw_only=True)
class Regressor(SingleFunctionLearner):
    """A learner that predicts a numeric target. Its `fit_binary` receives the targets as `problem.y`."""

    model_type: ClassVar[type[RegressionModel]] = RegressionModel  # type: ignore[type-abstract]
    supports_sample_weights = True

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        start: Model | None = None,
        monitor: Monitor | None = None,
        *,
        sample_weight: ArrayLike | None = None,
    ) -> RegressionModel:
        """Fit a function to numeric targets. The learner itself does not change.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_rows, n_features)
            The training points.
        y : array-like of shape (n_rows,)
            The numeric target of each row. It is never standardized.
        start : Model, optional
            An earlier model to warm-start from. It can save time, and does not change the result.
        monitor : Monitor, optional
            Reports progress to another thread, which can also cancel the fit.
        sample_weight : array-like of shape (n_rows,), optional
            The nonnegative weight of each row. A weight of 2 is equivalent to the row entered twice.

        Returns
        -------
        RegressionModel
            The fitted model.

        Raises
        ------
        Refusal
            If `X`, `y` or `sample_weight` is invalid.
        Canceled
            If `monitor` is canceled.
        """
        targets = validate_targets(y, len(points := validate_points(X)))
        model = self.fit_validated(X, points, targets, REGRESSION.classes, start, monitor, sample_weight)
        assert isinstance(model, RegressionModel)
        return model
