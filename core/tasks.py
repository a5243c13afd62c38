"""The learning tasks: classification, novelty detection and regression.

A `Task` defines everything that differs between them, apart from the learners. All tasks share one `DataSplit`, so a
change of learner never changes the points or their classes.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from marginlab.core.arrays import FloatArray, IntArray, LabelArray
from marginlab.core.datasets.split import DataSplit
from marginlab.core.errors import Refusal
from marginlab.core.formatting import format_list, format_number, format_rate, truncate_text
from marginlab.core.validation import encode_labels, validate_labels, validate_targets

TargetArray = NDArray[Any]  # Class indices or, in regression, real numbers.


class Task(ABC):
    """A kind of learning problem: its inputs and targets, its scores, and the capabilities of its models."""

    title: ClassVar[str]
    has_classes: ClassVar[bool] = False  # Its models predict the dataset's classes, and their probabilities.
    has_target: ClassVar[bool] = False  # One of the selected features is a numeric target, and not an input.
    loss_title: ClassVar[str] = "error"  # The name of the result of `convert_to_loss`.
    metric_name: ClassVar[str] = "accuracy"  # The key of the result of `convert_to_metric` in a report.

    def get_inputs(self, split: DataSplit) -> FloatArray:
        """Return the columns of `split.X` that a model takes, for every row."""
        return split.X

    def get_training_inputs(self, split: DataSplit) -> FloatArray:
        """Return the rows of `get_inputs` that are the training rows of `split`."""
        return self.get_inputs(split).take(split.train_rows, 0)

    def get_input_features(self, split: DataSplit) -> tuple[int, ...]:
        """Return the index in `split.data.features` of each column of `get_inputs`."""
        return split.selection.features

    @abstractmethod
    def get_targets(self, split: DataSplit) -> TargetArray:
        """Return the expected prediction for every row of `split`, as a class index or a real number."""

    @abstractmethod
    def get_classes(self, split: DataSplit) -> LabelArray:
        """Return the `classes` of a model that is fitted to `split`."""

    def get_class_names(self, split: DataSplit) -> tuple[str, ...]:
        """Return the display name of each class index in `get_targets(split)`."""
        return ()

    def has_labels(self, split: DataSplit) -> bool:
        """Return whether predictions on `split` can be compared with true classes, as in a confusion matrix."""
        return False

    def check_split(self, split: DataSplit) -> None:  # noqa: B027
        """Raise `Refusal` if `split` lacks a column that this task requires."""

    @abstractmethod
    def encode_targets(self, labels: ArrayLike | None, row_count: int) -> tuple[LabelArray, TargetArray]:
        """Validate that `labels` has `row_count` valid entries, and return the classes and the encoded targets."""

    def check_scorable(self, targets: TargetArray) -> None:  # noqa: B027
        """Raise `Refusal` if `compute_score` against `targets` is uninformative, as when there are no outliers."""

    def get_strata(self, targets: TargetArray) -> IntArray:
        """Return the stratum of each of `targets`. Every fold gets an equal fraction of each stratum."""
        return targets

    def compute_score(self, predictions: TargetArray, targets: TargetArray) -> float:
        """Return the mean score of `predictions` against `targets`. A higher score is better."""
        return float(np.mean(predictions == targets))

    def compute_baseline(self, targets: TargetArray) -> float:
        """Return the constant prediction with the best score on `targets`."""
        return int(np.bincount(targets, minlength=1).argmax())

    def compute_baseline_score(self, training_targets: TargetArray, targets: TargetArray) -> float:
        """Return the score on `targets` of always predicting `compute_baseline(training_targets)`."""
        return self.compute_score(np.full(len(targets), self.compute_baseline(training_targets)), targets)

    def compute_baseline_fold_scores(self, targets: TargetArray, folds: IntArray) -> FloatArray:
        """Return `compute_baseline_score` on the `targets` of each of `folds`, given those of the other folds."""
        class_counts = np.zeros((folds.max() + 1, targets.max() + 1), int)
        np.add.at(class_counts, (folds, targets), 1)
        majority_classes = (class_counts.sum(axis=0) - class_counts).argmax(axis=1)
        correct_counts = class_counts[np.arange(len(class_counts)), majority_classes]
        return np.asarray(correct_counts / class_counts.sum(axis=1), float)

    def describe_baseline(self, split: DataSplit) -> str:
        """Return the name of the model that always predicts `compute_baseline` of the training rows of `split`."""
        class_index = int(self.compute_baseline(self.get_targets(split)[split.train_rows]))
        return f"Always predicting the majority class, {truncate_text(self.get_class_names(split)[class_index])}"

    def convert_to_loss(self, scores: FloatArray | float) -> FloatArray:
        """Return the loss that is displayed for each of `scores`: an error rate or an RMSE."""
        return np.asarray(1 - scores, float)

    def convert_to_metric(self, scores: FloatArray | float) -> FloatArray:
        """Return the metric that is reported for each of `scores`: an accuracy or an RMSE."""
        return np.asarray(scores, float)

    def convert_standard_errors(self, scores: FloatArray, standard_errors: FloatArray) -> FloatArray:
        """Return the standard errors of `convert_to_loss(scores)`, given the `standard_errors` of `scores`."""
        return standard_errors

    def format_loss(self, loss: float) -> str:
        """Return the display text of `loss`, a result of `convert_to_loss`."""
        return format_rate(loss)

    def compute_figures(self, split: DataSplit, rows: IntArray, predictions: TargetArray) -> dict[str, float]:
        """Return the statistics of `predictions` at `rows` of `split` that require no confusion matrix, by name."""
        return {}

    def __repr__(self) -> str:
        return f"<Task: {self.title}>"


class Classification(Task):
    """The prediction of each row's class."""

    title = "classification"
    has_classes = True

    def get_targets(self, split: DataSplit) -> IntArray:
        return split.codes

    def get_classes(self, split: DataSplit) -> LabelArray:
        return split.classes

    def get_class_names(self, split: DataSplit) -> tuple[str, ...]:
        return split.class_names

    def has_labels(self, split: DataSplit) -> bool:
        return True

    def encode_targets(self, labels: ArrayLike | None, row_count: int) -> tuple[LabelArray, IntArray]:
        return encode_labels([] if labels is None else labels, row_count)


class NoveltyDetection(Task):
    """The estimation of a region that contains most training rows. Class labels are used only for scoring."""

    title = "novelty detection"
    classes: ClassVar[LabelArray] = np.array([-1, 1])  # The labels of an outlier and an inlier, as in scikit-learn.

    def find_inlier_class(self, split: DataSplit) -> int:
        """Return the index in `split.class_names` of the positive class or, if none is set, of the majority class."""
        if (positive_name := split.selection.positive) in split.class_names:
            return split.class_names.index(positive_name)
        return int(self.compute_baseline(split.codes[split.train_rows]))

    def get_targets(self, split: DataSplit) -> IntArray:
        return np.where(split.codes < 0, -1, split.codes == self.find_inlier_class(split))

    def get_classes(self, split: DataSplit) -> LabelArray:
        return self.classes

    def get_class_names(self, split: DataSplit) -> tuple[str, ...]:
        return "outlier", "inlier"

    def has_labels(self, split: DataSplit) -> bool:
        codes = split.codes[split.codes >= 0]
        return bool(len(codes) and np.ptp(codes))

    def encode_targets(self, labels: ArrayLike | None, row_count: int) -> tuple[LabelArray, IntArray]:
        if labels is None:
            return self.classes, np.ones(row_count, np.int64)
        label_values: Sequence[object] = validate_labels(labels, row_count).tolist()
        if invalid_labels := [label for label in dict.fromkeys(label_values) if label not in (-1, 1)]:
            raise Refusal(f"labels must be 1 for an inlier and -1 for an outlier, not {format_list(invalid_labels)}.")
        return self.classes, np.array([label == 1 for label in label_values], np.int64)

    def check_scorable(self, targets: TargetArray) -> None:
        if not 0 < (inlier_count := np.count_nonzero(targets)) < len(targets):
            raise Refusal(
                f"Scoring a one-class model needs labeled inliers and outliers, but {inlier_count:,} of the "
                f"{len(targets):,} rows are inliers. Put the known outliers in a second class."
            )

    def compute_figures(self, split: DataSplit, rows: IntArray, predictions: TargetArray) -> dict[str, float]:
        return {"outlier_count": int(np.count_nonzero(predictions == 0))}


class Regression(Task):
    """The prediction of one selected feature, the target, from the others. The score is −(mean squared error)."""

    title = "regression"
    has_target = True
    loss_title = "RMSE"
    metric_name = "rmse"
    classes: ClassVar[LabelArray] = np.empty(0, object)

    def get_inputs(self, split: DataSplit) -> FloatArray:
        # With a single column, `check_split` raises `Refusal`.
        return split.columns_without_target if split.X.shape[1] > 1 else split.X

    def get_input_features(self, split: DataSplit) -> tuple[int, ...]:
        features = split.selection.features
        return tuple(feature for feature in features if feature != split.selection.target_feature) or features

    def get_targets(self, split: DataSplit) -> FloatArray:
        return split.X[:, split.target_column]

    def get_classes(self, split: DataSplit) -> LabelArray:
        return self.classes

    def check_split(self, split: DataSplit) -> None:
        if split.X.shape[1] < 2:
            target_name = truncate_text(split.data.features[split.selection.target_feature])
            raise Refusal(f"Regression needs an input and a target, but the only selected column is {target_name}.")

    def encode_targets(self, labels: ArrayLike | None, row_count: int) -> tuple[LabelArray, FloatArray]:
        return self.classes, validate_targets([] if labels is None else labels, row_count)

    def get_strata(self, targets: TargetArray) -> IntArray:
        return np.zeros(len(targets), np.int64)

    def compute_score(self, predictions: TargetArray, targets: TargetArray) -> float:
        with np.errstate(over="ignore"):
            return -float(np.mean(np.square(targets - predictions)))

    def compute_baseline(self, targets: TargetArray) -> float:
        return float(targets.mean()) if len(targets) else 0.0

    def compute_baseline_fold_scores(self, targets: TargetArray, folds: IntArray) -> FloatArray:
        deviations, fold_sizes = targets - targets.mean(), np.bincount(folds)
        other_means = -np.bincount(folds, deviations) / (len(targets) - fold_sizes)  # `deviations` sum to 0.
        return np.asarray(-np.bincount(folds, np.square(deviations - other_means[folds])) / fold_sizes, float)

    def describe_baseline(self, split: DataSplit) -> str:
        mean_target = self.compute_baseline(self.get_targets(split)[split.train_rows])
        return f"Always predicting the mean, {format_number(mean_target)}"

    def convert_to_loss(self, scores: FloatArray | float) -> FloatArray:
        return np.asarray(np.sqrt(np.abs(scores)), float)

    def convert_to_metric(self, scores: FloatArray | float) -> FloatArray:
        return self.convert_to_loss(scores)

    def convert_standard_errors(self, scores: FloatArray, standard_errors: FloatArray) -> FloatArray:
        rmse = self.convert_to_loss(scores)
        return standard_errors / np.where(rmse == 0, 1, 2 * rmse)  # The delta method: d√m = dm / (2√m).

    def format_loss(self, loss: float) -> str:
        return format_rate(loss) if math.isnan(loss) else format_number(loss)

    def compute_figures(self, split: DataSplit, rows: IntArray, predictions: TargetArray) -> dict[str, float]:
        return self.compute_fit_quality(predictions, self.get_targets(split)[rows])

    def compute_fit_quality(self, predictions: FloatArray, targets: FloatArray) -> dict[str, float]:
        """Return the "rmse" and "r2" of `predictions`. R² is omitted for constant `targets`, where it is undefined.

        >>> REGRESSION.compute_fit_quality(np.array([1.0, 3.0]), np.array([0.0, 4.0]))
        {'rmse': 1.0, 'r2': 0.75}
        """
        mean_squared_error = abs(self.compute_score(predictions, targets))
        variance = float(targets.var()) if np.ptp(targets) else 0.0
        return {"rmse": math.sqrt(mean_squared_error)} | ({"r2": 1 - mean_squared_error / variance} if variance else {})


CLASSIFICATION, NOVELTY_DETECTION, REGRESSION = Classification(), NoveltyDetection(), Regression()
