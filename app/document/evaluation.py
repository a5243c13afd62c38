"""The training, cross-validation and test errors of a fit, and those of the majority-class baseline."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from marginlab.app.document.document import Document
from marginlab.app.document.fitting import (
    FitResult,
    compute_figures,
    compute_metrics,
    find_unresolved_learner,
    fit_split,
    tune_on_split,
)
from marginlab.app.document.probabilities import apply_threshold, calibrate_fit, find_probability_model
from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.datasets.split import DataSplit
from marginlab.core.errors import Refusal
from marginlab.core.learners import Learner
from marginlab.core.learners.probabilities.model import ProbabilityModel
from marginlab.core.model_selection.grid_search import Tuning
from marginlab.core.model_selection.metrics import ClassificationMetrics
from marginlab.core.model_selection.validation_set import VALIDATION_SET
from marginlab.core.models import Model
from marginlab.core.progress import Monitor
from marginlab.core.tasks import CLASSIFICATION, Task


@dataclass(frozen=True)
class SplitMetrics:
    """The metrics on the training and test rows.

    `train` or `test` is None if there is no model, the subset is empty, or the rows have no true labels.
    """

    train: ClassificationMetrics | None = None
    test: ClassificationMetrics | None = None
    # The results of `compute_figures`, such as "rmse" and "r2". They are empty for a classifier.
    train_figures: Mapping[str, float] = field(default_factory=dict)
    test_figures: Mapping[str, float] = field(default_factory=dict)

    def __iter__(self) -> Iterator[ClassificationMetrics | None]:
        return iter((self.train, self.test))

    def __getitem__(self, index: int) -> ClassificationMetrics | None:
        return (self.train, self.test)[index]

    @property
    def losses(self) -> tuple[float, float]:
        """The training and the test loss: error rates, or RMSEs in regression. A missing loss is NaN."""
        training_loss, test_loss = (
            metrics.error_rate if metrics else figures.get("rmse", math.nan)
            for metrics, figures in zip(self, (self.train_figures, self.test_figures), strict=True)
        )
        return training_loss, test_loss

    @property
    def displayed_metrics(self) -> ClassificationMetrics | None:
        """The test metrics if available, and otherwise the training metrics."""
        return self.test or self.train


def evaluate_fit(fit: FitResult, monitor: Monitor) -> SplitMetrics:
    return evaluate_model(fit.split, fit.model, monitor) if fit.model else SplitMetrics()


def evaluate_model(split: DataSplit, model: Model, monitor: Monitor) -> SplitMetrics:
    subsets = split.train_rows, split.test_rows
    train_metrics, test_metrics = (compute_metrics(model, split, rows, monitor) for rows in subsets)
    train_figures, test_figures = (compute_figures(model, split, rows, monitor) for rows in subsets)
    return SplitMetrics(train_metrics, test_metrics, train_figures, test_figures)


def add_probabilities(
    metrics: SplitMetrics, split: DataSplit, probability_model: ProbabilityModel, monitor: Monitor
) -> SplitMetrics:
    """Return `metrics` with class probabilities. A class without training rows has probability 0."""

    def add_subset_probabilities(subset_metrics: ClassificationMetrics) -> ClassificationMetrics:
        probabilities = probability_model.compute_probabilities(split.X[subset_metrics.rows], monitor)
        missing_count = len(subset_metrics.classes) - probabilities.shape[1]
        return replace(subset_metrics, probabilities=np.pad(probabilities, ((0, 0), (0, missing_count))))

    train_metrics, test_metrics = (subset and add_subset_probabilities(subset) for subset in metrics)
    return SplitMetrics(train_metrics, test_metrics)


def get_cached_metrics(fit: FitResult) -> SplitMetrics:
    """Return the result of the analysis `evaluate_fit`, or empty metrics if it has not run on `fit`."""
    return fit.get_analysis_result(evaluate_fit) or SplitMetrics()


@dataclass(frozen=True)
class ScoreAnalysis:
    """An analysis that scores a fit at `threshold`, with class probabilities if `has_probabilities`."""

    threshold: float
    has_probabilities: bool

    def __call__(self, fit: FitResult, monitor: Monitor) -> SplitMetrics:
        if (model := apply_threshold(fit.model, self.threshold)) is None:
            return SplitMetrics()
        metrics = evaluate_model(fit.split, model, monitor)
        if not self.has_probabilities:
            return metrics
        probability_model = find_probability_model(fit.with_analysis(calibrate_fit, monitor), model)
        return add_probabilities(metrics, fit.split, probability_model, monitor) if probability_model else metrics


@dataclass(frozen=True)
class CrossValidationAnalysis:
    """An analysis that cross-validates `fit.learner`. A `Refusal` is returned instead of raised."""

    folds: int | str
    seed: int
    auto_params: tuple[tuple[str, float | bool], ...] = ()  # As in `ProblemSpec`. Each fold estimates them again.

    @classmethod
    def from_document(cls, document: Document) -> "CrossValidationAnalysis":
        return cls(document.view.folds, document.view.fold_seed, document.problem.auto_params)

    def __call__(self, fit: FitResult, monitor: Monitor) -> Tuning | Refusal:
        try:
            fit.require_model()
            learner = self._select_fold_learner(fit)
            return tune_on_split(fit.split, learner, grid={}, folds=self.folds, seed=self.seed, monitor=monitor)
        except Refusal as refusal:
            return refusal.with_traceback(None)

    def _select_fold_learner(self, fit: FitResult) -> Learner:
        """Return `fit.learner` with an automatic `gamma` unset, so that each fold re-estimates it.

        `auto_params` identifies an automatic `gamma` even if points have moved since it was estimated.
        """
        estimates = dict(self.auto_params)
        has_estimated_gamma = "gamma" in estimates and estimates.items() <= vars(fit.learner).items()
        if has_estimated_gamma and not fit.split.selection.legacy_validation:
            return fit.learner.with_settings(**dict.fromkeys(estimates))
        return find_unresolved_learner(fit)


def get_held_out_name(document: Document) -> str:
    """Return "validation" if the held-out rows of `document` select its parameters, and otherwise "test"."""
    return "validation" if document.view.folds == VALIDATION_SET and len(document.problem.split.test_rows) else "test"


def compute_baseline_error(split: DataSplit, rows: IntArray, task: Task = CLASSIFICATION) -> float:
    """Return the loss of `task` on `rows` of `split` for the best constant prediction, or NaN if `rows` is empty."""
    if not len(rows):
        return math.nan
    targets = task.get_targets(split)
    return float(task.convert_to_loss(task.compute_baseline_score(targets[split.train_rows], targets[rows])))


def compute_baseline_cv_error(split: DataSplit, folds: IntArray, task: Task) -> float:
    """Return the cross-validation loss of the best constant predictor for `task`, over `folds` of `split`."""
    fold_scores = task.compute_baseline_fold_scores(task.get_targets(split)[split.train_rows], folds)
    return float(task.convert_to_loss(fold_scores.mean()))


class GridErrors(NamedTuple):
    """The error rates or RMSEs of each grid cell's fit to all training rows.

    An entry is NaN if the fit failed or the subset is empty.
    """

    train: FloatArray
    test: FloatArray  # All NaN if the test rows are the validation set.
    support_counts: FloatArray  # The number of support vectors. NaN for a learner without them.


def compute_grid_errors(tuning: Tuning, split: DataSplit, monitor: Monitor) -> GridErrors:
    training_errors, test_errors, model = np.full_like(tuning.scores, np.nan), np.full_like(tuning.scores, np.nan), None
    support_counts = training_errors.copy()
    # The first parameter, such as C, varies fastest, so that each warm start is close to its solution.
    cells: Sequence[tuple[int, ...]] = [cell[::-1] for cell in np.ndindex(tuning.scores.shape[::-1])]
    for index, cell in enumerate(cells):
        monitor.report_progress("Fitting each candidate to all training rows", index / len(cells))
        learner = tuning.learner.with_settings(**tuning.get_cell_params(cell))
        fit = fit_split(split, learner, model if any(cell[:1]) else None, monitor.create_child())
        (training_errors[cell], test_errors[cell]), model = (
            evaluate_fit(fit, monitor.create_child()).losses,
            fit.model,
        )
        if model and learner.has_support_vectors:
            support_counts[cell] = len(model.support)
    return GridErrors(
        training_errors,
        np.full_like(test_errors, np.nan) if tuning.has_validation_set else test_errors,
        support_counts,
    )
