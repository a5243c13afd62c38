"""The base class of fitted models."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from marginlab.core.arrays import BoolArray, FloatArray, IntArray, LabelArray, create_empty_indices
from marginlab.core.decision_functions import FeatureGrid, LinearFunction
from marginlab.core.display import format_display_value, format_html_table
from marginlab.core.errors import Refusal
from marginlab.core.formatting import (
    Card,
    Explanation,
    Stat,
    format_count,
    format_number,
    truncate_text,
)
from marginlab.core.models.records import FigureDict, FitInputs, RowValues, WorkedSolution
from marginlab.core.progress import Monitor
from marginlab.core.tasks import CLASSIFICATION, TargetArray, Task
from marginlab.core.validation import ColumnNames, convert_to_row, validate_labels, validate_points

if TYPE_CHECKING:
    from marginlab.core.models.binary import BinaryModel

# Takes a model, validated points and the training rows' group ids, and returns the result of `predict_proba`.
ProbabilityEstimator = Callable[["Model", FloatArray, ArrayLike | None], FloatArray]
_REPR_FIGURE_NAMES = ("training_errors", "outlier_count", "training_rmse", "support_vectors", "updates")


class Model(ABC):
    """A fitted model, as returned by `Learner.fit`.

    A subclass exposes its own quantities through `figures` and `get_row_values`, so that callers need no type checks.

    Attributes
    ----------
    classes : ndarray of shape (n_classes,)
        The class labels. With two classes, f > 0 predicts the second.
    feature_count : int
        The number of features of the training points.
    training_errors : int
        The number of misclassified training rows.
    support : ndarray of int
        The indices of the support vectors. It is empty for a model without margins.
    binary_models : tuple of BinaryModel
        The binary classifiers that make up the model.
    """

    task: ClassVar[Task] = CLASSIFICATION
    has_margins: ClassVar[bool] = False  # Whether f = ±1 are the margins, which implies support vectors.
    has_support_vectors: ClassVar[bool] = False  # True for a model with support vectors but no margins.
    is_iterative: ClassVar[bool] = False  # Whether the model was trained in epochs.
    _probability_estimator: ProbabilityEstimator | None = None
    fit_inputs: FitInputs | None = None  # Set only on a model that `Learner.fit` returned.

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.__repr__ = Model.__repr__  # type: ignore[method-assign]  # Otherwise `dataclass` prints every array.

    def __repr__(self) -> str:
        figures = self.figures()
        figure_texts = [
            f"{name}={format_display_value(figures[name])}" for name in _REPR_FIGURE_NAMES if name in figures
        ]
        return f"<{self._format_title()}: {', '.join([self._format_shape(), *figure_texts])}>"

    def _repr_html_(self) -> str:
        entries = {"classes": self.classes if self.task.has_classes else None, "features": self.feature_names}
        rows = [
            (name, format_display_value(value))
            for name, value in (entries | self.figures()).items()
            if value is not None
        ]
        return format_html_table(f"{self._format_title()}: {self._format_shape()}", rows)

    def _format_title(self) -> str:
        return f"{type(self.fit_inputs.learner).__name__} model" if self.fit_inputs else type(self).__name__

    def _format_shape(self) -> str:
        shape_text = f"{format_count(len(self.rows), 'row')}, {format_count(self.feature_count, 'feature')}"
        return f"{shape_text}, {len(self.classes)} classes" if self.task.has_classes else shape_text

    def record_fit_inputs(self, fit_inputs: FitInputs) -> Self:
        """Store `fit_inputs` in the instance dictionary, which works on a frozen dataclass, and return this model."""
        vars(self)["fit_inputs"] = fit_inputs
        return self

    @property
    @abstractmethod
    def classes(self) -> LabelArray: ...

    @property
    @abstractmethod
    def feature_count(self) -> int: ...

    @property
    @abstractmethod
    def feature_names(self) -> ColumnNames | None:
        """The column names of the training data frame, to which the columns of later frames are matched."""

    @property
    @abstractmethod
    def rows(self) -> IntArray:
        """The indices of the training rows that the model was fitted on."""

    @property
    @abstractmethod
    def is_misclassified(self) -> BoolArray:
        """Whether the model misclassifies each of `rows`."""

    @property
    @abstractmethod
    def binary_models(self) -> tuple["BinaryModel", ...]:
        """The binary classifiers that make up the model. A binary model consists of itself."""

    @property
    def as_binary(self) -> "BinaryModel | None":
        """The model itself if it has a single decision function f, and None otherwise."""
        return None

    @property
    def is_constant(self) -> bool:
        """Whether the model has a single f whose weights are all 0, so that there is no decision boundary."""
        return False

    @property
    def linear_function(self) -> LinearFunction | None:
        """The decision function if the model is binary and linear in the original features, and otherwise None."""
        return None

    @property
    def sample_weights(self) -> FloatArray | None:
        """The sample weight of each of `rows`, or None if all are 1."""
        return self.binary_models[0].problem.weights.sample

    @property
    def step_units(self) -> dict[str, str]:
        """The title of each unit in which training can be replayed, by name. Empty except in a `SteppedModel`."""
        return {}

    @property
    def max_slack_budget(self) -> float | None:
        """For a binary SVM, the total slack of the best constant f. A larger budget gives the same fit."""
        return None

    @property
    def update_count(self) -> int | None:
        """The number of updates that trained a binary perceptron or gradient descent model, and otherwise None."""
        return None

    @property
    def is_stopped_by_epoch_cap(self) -> bool:
        """Whether this is a binary perceptron that reached its epoch limit with a misclassified training row."""
        return False

    def get_binary_model(self, index: int) -> "BinaryModel":
        """Return the binary classifier at `index`, or the last one if `index` is too large."""
        return self.binary_models[min(index, len(self.binary_models) - 1)]

    @abstractmethod
    def get_member_titles(self) -> list[str]:
        """Return a title such as "b vs a" for each of `binary_models`, or [""] for a binary model."""

    @abstractmethod
    def compute_member_values(self, X: FloatArray, monitor: Monitor | None = None) -> FloatArray:
        """Return f of each of `binary_models` at each row of `X`, with shape (model count, row count)."""

    @abstractmethod
    def compute_scores(self, X: FloatArray, monitor: Monitor | None = None) -> FloatArray:
        """Return `decision_function(X)` without validating `X`."""

    @abstractmethod
    def predict_indices(self, scores: FloatArray) -> IntArray:
        """Return the indices into `classes` that `scores` predict."""

    def predict_targets(self, scores: FloatArray) -> TargetArray:
        """Return the predictions for `scores`, in the encoding of `Task.get_targets`."""
        return self.predict_indices(scores)

    def compute_task_score(self, X: FloatArray, targets: TargetArray, monitor: Monitor | None = None) -> float:
        """Return `Task.compute_score` of the predictions at the validated points `X`, against `targets`."""
        return self.task.compute_score(self.predict_targets(self.compute_scores(X, monitor)), targets)

    @abstractmethod
    def compute_error_bounds(self, X: FloatArray) -> FloatArray:
        """Return a bound on the rounding error of the scores at each row of `X`, relative to other rows."""

    @abstractmethod
    def compute_grid_scores(self, grid: FeatureGrid) -> FloatArray: ...

    @abstractmethod
    def build_explanation(self) -> Explanation: ...

    @property
    def support(self) -> IntArray:
        """The indices of the rows on or inside their margin. It is empty for a model without margins."""
        return create_empty_indices()

    @property
    def training_errors(self) -> int:
        return int(np.count_nonzero(self.is_misclassified))

    def decision_function(self, X: ArrayLike) -> FloatArray:
        """Evaluate the decision function.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            The points. The columns of a data frame are matched by name.

        Returns
        -------
        ndarray of shape (n_rows,) or (n_rows, n_classes)
            With two classes, f at each point. With more, a score for each class, of which the largest is predicted.

        Raises
        ------
        Refusal
            If `X` is not numeric and finite, or its features differ from those of the training points.
        """
        scores = self.compute_scores(self._validate_points(X))
        if len(undefined_indices := np.argwhere(np.isnan(scores))):
            raise Refusal(f"The decision function is undefined at X[{undefined_indices[0, 0]}].")
        return scores

    def _validate_points(self, X: ArrayLike) -> FloatArray:
        points = validate_points(X, self.feature_count, self.feature_names)
        self.binary_models[0].problem.preprocessor.check_points(points)
        return points

    def predict(self, X: ArrayLike) -> LabelArray:
        """Predict the class of each point.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            The points. The columns of a data frame are matched by name.

        Returns
        -------
        ndarray of shape (n_rows,)
            The predicted labels, from `classes`.

        Raises
        ------
        Refusal
            If `X` is not numeric and finite, or its features differ from those of the training points.
        """
        return self.classes[self.predict_indices(self.decision_function(X))]

    def predict_proba(self, X: ArrayLike, training_groups: ArrayLike | None = None) -> FloatArray:
        """Estimate the probability of each class.

        If f is in log odds, as in logistic regression and LDA, it is 1/(1 + exp(−f)). Otherwise the first call fits
        Platt's sigmoid to 5-fold cross-validated values of f, and the most probable class can differ from `predict`.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            The points. The columns of a data frame are matched by name.
        training_groups : array-like of shape (n_training_rows,), optional
            An id for each training row. Rows with equal ids stay in one fold of Platt scaling.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            The columns follow `classes`, and each row sums to 1.

        Raises
        ------
        Refusal
            If `X` is invalid, or a class has too few training rows to cross-validate.
        """
        if not self.task.has_classes:
            raise Refusal(f"predict_proba needs a classifier, but this model's task is {self.task.title}.")
        if self._probability_estimator is None:
            raise Refusal("predict_proba needs a model that Learner.fit returned.")
        points = self._validate_points(X)
        return self._probability_estimator(self, points, training_groups)

    def set_probability_estimator(self, estimator: ProbabilityEstimator) -> None:
        """Store `estimator`, which implements `predict_proba`, in the instance dictionary of this frozen dataclass."""
        vars(self)["_probability_estimator"] = estimator

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """Compute the accuracy.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            The points. The columns of a data frame are matched by name.
        y : array-like of shape (n_rows,)
            Their true classes.

        Returns
        -------
        float
            The fraction of the rows for which `predict` gives the true class.

        Raises
        ------
        Refusal
            If `X` is invalid or empty, or `y` does not have one label for each row.
        """
        if not len(predicted_labels := self.predict(X)):
            raise Refusal("score needs at least one point, but X has no rows.")
        return float(
            np.mean(predicted_labels.astype(object) == validate_labels(y, len(predicted_labels)).astype(object))
        )

    def field(
        self, xs: ArrayLike, ys: ArrayLike, axes: tuple[int, int] = (0, 1), at: ArrayLike | None = None
    ) -> FloatArray:
        """Evaluate `decision_function` on a rectangular grid over two features.

        Parameters
        ----------
        xs, ys : array-like of float
            The grid's coordinates along the first and the second of `axes`.
        axes : tuple of int, default=(0, 1)
            The indices of the two features that vary.
        at : array-like of shape (n_features,), optional
            The values of all the other features. By default they are 0.

        Returns
        -------
        ndarray of shape (len(ys), len(xs)) or (len(ys), len(xs), n_classes)
            With two classes, f at each grid point. With more, a score for each class.
        """
        point = np.zeros(self.feature_count)
        if at is not None:
            point = validate_points(convert_to_row(at), self.feature_count, self.feature_names)[0]
        plane_axes = axes if self.feature_count > 1 else (0, None)
        return self.compute_grid_scores(FeatureGrid(np.asarray(xs, float), np.asarray(ys, float), plane_axes, point))

    def figures(self) -> FigureDict:
        """Return the model's summary statistics.

        Returns
        -------
        dict
            Numbers and lists of numbers, under the keys that `marginlab fit --json` prints.
        """
        return {"training_errors": self.training_errors}

    def compute_extra_figures(self, monitor: Monitor) -> FigureDict:
        """Return the statistics that `figures` omits because they require another fit."""
        return {}

    def get_row_values(self) -> dict[str, RowValues]:
        """Return the model's per-row quantities, such as "alpha" and "slack", by name."""
        return {}

    def describe_prediction(self, x: FloatArray) -> list[str]:
        """Return tooltip lines with the predicted class and the scores at the point `x`."""
        if not np.isfinite(self.binary_models[0].problem.preprocessor.transform_points(x[None])).all():
            return ["The feature map is undefined here"]
        return [*self._describe_output(self.compute_scores(x[None])), *self._describe_scores(x)]

    def _describe_output(self, scores: FloatArray) -> list[str]:
        """Return the tooltip lines that name the prediction for the `scores` of one point."""
        [class_index] = self.predict_indices(scores)
        return [f"Predicts {truncate_text(str(self.classes[class_index]))}"]

    @abstractmethod
    def _describe_scores(self, x: FloatArray) -> list[str]:
        """Return tooltip lines with the scores at the point `x`."""

    def describe_row(self, index: int) -> list[str]:
        """Return tooltip lines with the values and the status of the row at `index` in `rows`."""
        value_texts = [
            f"{symbol} = {format_number(values[index])}" for symbol, values in self.get_row_values().values()
        ]
        return [*filter(None, [", ".join(value_texts)]), self._describe_row_status(index)]

    def compute_influence(self, x: FloatArray) -> FloatArray | None:
        """Return each row's contribution to f at `x`, from 0 to 1, or None if f is not a sum over rows."""
        return None

    def build_textbook_cards(self) -> tuple[Card, ...]:
        """Return cards that state the model's optimization problem, or () if the model has none."""
        return ()

    def build_worked_solution(self, row_numbers: IntArray) -> WorkedSolution:
        """Return the derivation of the solution. `row_numbers` are the training rows' displayed numbers."""
        raise Refusal("A worked solution requires a maximal margin classifier or an SVM, fitted on two classes.")

    def derive_solution(self) -> WorkedSolution:
        """Derive the solution of a small binary SVM step by step, as `marginlab fit --worked` does.

        Returns
        -------
        WorkedSolution
            The steps as `cards`, which number the training rows from 1, and the `exact` result in fractions.

        Raises
        ------
        Refusal
            If the model has no worked solution.
        """
        return self.build_worked_solution(np.arange(self.rows.max() + 1) + 1)

    def _describe_row_status(self, index: int) -> str:
        return "Misclassified" if self.is_misclassified[index] else "Classified correctly"

    def build_error_stat(self) -> Stat:
        return Stat(f"{self.training_errors:,}", "misclassified", f"{len(self.rows):,}")
