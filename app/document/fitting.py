"""Fits of a document's learners, and the analyses that are cached on each fit."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any, TypeVar

import numpy as np

from marginlab.app.document.document import ProblemSpec
from marginlab.app.document.learner_settings import copy_shared_params, has_estimable_gamma
from marginlab.core.arrays import IntArray
from marginlab.core.datasets.random_streams import resample_within_classes
from marginlab.core.datasets.split import DataSplit
from marginlab.core.decision_functions.feature_maps import UndefinedFeature
from marginlab.core.errors import Refusal
from marginlab.core.learners import Learner, MaximalMargin
from marginlab.core.learners.kernel_learner import AUTO_PARAMS
from marginlab.core.model_selection.grid_search import Tuning, tune_encoded
from marginlab.core.model_selection.metrics import ClassificationMetrics
from marginlab.core.model_selection.parameter_grids import get_fixed_grid, get_tunable_parameters, suggest_grid_values
from marginlab.core.model_selection.validation_set import VALIDATION_SET, ValidationSet
from marginlab.core.models import Model
from marginlab.core.progress import Monitor
from marginlab.core.validation import encode_labels

T = TypeVar("T")
REFIT_COUNT = 30
_ROWS_PER_BATCH = 2000

# A computation that depends only on one fit. It is used as a cache key, so it must be a function or a frozen dataclass.
Analysis = Callable[["FitResult", Monitor], T]


@dataclass(frozen=True, eq=False)
class FitResult:
    """An immutable result of fitting: a `model` or a `refusal`, with the results of the analyses run on it."""

    split: DataSplit
    learner: Learner
    model: Model | None
    refusal: Refusal | None = None
    analysis_results: Mapping[Analysis[Any], Any] = field(default_factory=dict)

    def with_analysis(self, analysis: Analysis[Any], monitor: Monitor) -> "FitResult":
        """Return this fit with the result of `analysis`, which is run unless it is already cached."""
        return (
            self
            if analysis in self.analysis_results
            else replace(self, analysis_results={**self.analysis_results, analysis: analysis(self, monitor)})
        )

    def get_analysis_result(self, analysis: Analysis[T]) -> T | None:
        return self.analysis_results.get(analysis)

    def is_result_for(self, split: DataSplit, learner: Learner) -> bool:
        return self.learner == learner and self.split.is_equivalent_to(split)

    def require_model(self) -> Model:
        if self.model is None:
            raise self.refusal or Refusal("The fit produced no model.")
        return self.model


def fit_or_reuse(split: DataSplit, learner: Learner, previous_fit: FitResult | None, monitor: Monitor) -> FitResult:
    """Reuse `previous_fit` if it matches `split` and `learner`. Otherwise fit, warm-starting from its model."""
    if previous_fit and previous_fit.is_result_for(split, learner):
        return replace(previous_fit, split=split)
    return fit_split(split, learner, previous_fit.model if previous_fit else None, monitor)


def check_feature_map(split: DataSplit, learner: Learner) -> None:
    """Raise `Refusal` if the feature map of `learner` is undefined at a row that is fitted or predicted."""
    X = learner.task.get_inputs(split)
    if feature_map := learner.create_feature_map(X.shape[1]):
        rows = np.concatenate([split.train_rows, split.test_rows, split.query_rows])
        try:
            feature_map.check_points(X[rows])
        except UndefinedFeature as error:
            raise UndefinedFeature(error.cause_text, int(rows[error.row])) from None


def fit_split(
    split: DataSplit, learner: Learner, start: Model | None, monitor: Monitor, rows: IntArray | None = None
) -> FitResult:
    """Fit `learner` to the training rows of `split`, warm-starting from the model `start`.

    If `rows` is not None, it replaces `split.train_rows`, and must contain the same classes.
    """
    rows, task = split.train_rows if rows is None else rows, learner.task
    X, targets, classes = task.get_inputs(split).take(rows, 0), task.get_targets(split)[rows], task.get_classes(split)
    try:
        task.check_split(split)
        check_feature_map(split, learner)
        model = learner.with_available_classes(classes).fit_encoded(
            X, targets, classes, start, monitor, sample_weights=split.get_weights(rows)
        )
    except Refusal as refusal:
        return FitResult(split, learner, None, refusal.with_traceback(None))
    return FitResult(split, learner, model)


def fit_problem(problem: ProblemSpec, monitor: Monitor | None = None) -> FitResult:
    return fit_split(problem.split, problem.learner, None, monitor or Monitor())


def tune_on_split(split: DataSplit, learner: Learner, **options: Any) -> Tuning:
    """Run a grid search for `learner` on the training rows of `split`, passing `options` to `tune_encoded`."""
    task = learner.task
    task.check_split(split)
    X, targets = task.get_inputs(split), task.get_targets(split)
    classes, codes = task.get_classes(split), targets[split.train_rows]
    if task.has_classes and split.selection.legacy_validation and split.selection.positive is not None:
        classes, codes = encode_labels(classes[codes], len(codes))
    if options.get("folds") == VALIDATION_SET:
        if not len(rows := split.test_rows):
            raise Refusal("A validation set needs held-out rows. Set a test fraction, or add a test set.")
        options["validation"] = (
            ValidationSet.from_labels(X[rows], np.array(split.class_names, object)[targets[rows]], classes)
            if task.has_classes
            else ValidationSet(X[rows], targets[rows])
        )
    grouping = split.find_training_grouping()
    check_feature_map(split, learner)
    return tune_encoded(
        learner.with_available_classes(classes),
        X[split.train_rows],
        codes,
        classes,
        grouping,
        sample_weights=split.training_weights,
        **options,
    )


def find_unresolved_learner(fit: FitResult) -> Learner:
    """Return `fit.learner`, with `gamma` unset if it equals the estimate from the training rows of `fit`.

    That estimate depends on the held-out rows of every fold, so cross-validation must recompute it in each fold.
    If `selection.legacy_validation` is True, `gamma` stays fixed, as in file format versions 1 and 2.
    """
    learner, split = fit.learner, fit.split
    if split.selection.legacy_validation or not has_estimable_gamma(learner):
        return learner
    candidates = learner.with_settings(**AUTO_PARAMS), learner.with_settings(gamma=None)
    return next(
        (
            candidate
            for candidate in candidates
            if candidate.for_data(learner.task.get_training_inputs(split), split.training_weights) == learner
        ),
        learner,
    )


def tune_default_grid(fit: FitResult, monitor: Monitor) -> Tuning:
    """Run a grid search over the default grid of the learner of `fit`."""
    grid = get_fixed_grid(fit.learner)
    learner = fit.learner if "gamma" in grid else find_unresolved_learner(fit)
    return tune_on_split(fit.split, learner, grid=grid, monitor=monitor)


def tune_two_parameters(fit: FitResult, monitor: Monitor) -> Tuning:
    """Run a grid search over the first two tunable parameters of the learner of `fit`, such as C and γ."""
    names = list(get_tunable_parameters(fit.learner))[:2]
    grid = {name: suggest_grid_values(fit.learner, name, fit.split) for name in names}
    learner = fit.learner if "gamma" in grid else find_unresolved_learner(fit)
    return tune_on_split(fit.split, learner, grid=grid, monitor=monitor)


def fit_bootstrap_resamples(fit: FitResult, monitor: Monitor) -> list[Model]:
    """Return the models from refitting `fit.learner` on `REFIT_COUNT` seeded bootstrap samples."""
    split = fit.split
    if fit.model is None:
        return []
    resamples = (
        split.train_rows[resample_within_classes(split.codes[split.train_rows], seed)] for seed in range(REFIT_COUNT)
    )
    return _fit_variants(fit, [(fit.learner, rows) for rows in resamples], monitor)


def fit_shuffled_orders(fit: FitResult, monitor: Monitor) -> list[Model]:
    """Return the models from refitting `fit.learner` on `REFIT_COUNT` seeded permutations of the rows."""
    learners = (fit.learner.with_settings(shuffle=True, seed=seed) for seed in range(REFIT_COUNT))
    return _fit_variants(fit, [(learner, None) for learner in learners], monitor)


def fit_maximal_margin(fit: FitResult, monitor: Monitor) -> Model | None:
    """Return the maximal margin classifier on the same preprocessed features as `fit`, or None if there is none."""
    return fit_or_reuse(fit.split, copy_shared_params(MaximalMargin(), fit.learner), None, monitor).model


def _fit_variants(fit: FitResult, variants: list[tuple[Learner, IntArray | None]], monitor: Monitor) -> list[Model]:
    models = []
    for index, (learner, rows) in enumerate(variants):
        monitor.report_progress("Refitting", index / len(variants))
        models.append(fit_split(fit.split, learner, None, monitor.create_child(), rows).model)
    return [model for model in models if model]


def compute_metrics(
    model: Model, split: DataSplit, rows: IntArray, monitor: Monitor | None = None
) -> ClassificationMetrics | None:
    """Return the metrics of `model` on `rows` of `split`, or None if `rows` is empty or has no true classes."""
    if not len(rows) or not model.task.has_labels(split):
        return None
    X, codes = model.task.get_inputs(split)[rows], model.task.get_targets(split)[rows]
    scores = model.compute_scores(X, monitor)
    class_scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
    class_count = max(len(model.classes), int(codes.max()) + 1)
    class_scores = np.pad(class_scores, ((0, 0), (0, class_count - class_scores.shape[1])))
    return ClassificationMetrics(
        model.task.get_class_names(split)[:class_count],
        rows,
        codes,
        model.predict_indices(scores),
        class_scores,
        [
            cache(partial(model.compute_error_bounds, batch))
            for batch in np.array_split(X, 1 + len(rows) // _ROWS_PER_BATCH)
        ],
    )


def compute_figures(model: Model, split: DataSplit, rows: IntArray, monitor: Monitor | None = None) -> dict[str, float]:
    """Return `Task.compute_figures` of the predictions of `model` on `rows` of `split`, or {} if `rows` is empty."""
    if not len(rows) or model.task.has_classes:  # A classifier's statistics come from `compute_metrics`.
        return {}
    scores = model.compute_scores(model.task.get_inputs(split)[rows], monitor)
    return model.task.compute_figures(split, rows, model.predict_targets(scores))


def compute_test_figures(model: Model, split: DataSplit, monitor: Monitor | None = None) -> dict[str, float]:
    """Return `compute_figures` of `model` on the test rows of `split`, with keys such as "test_rmse"."""
    return {f"test_{name}": value for name, value in compute_figures(model, split, split.test_rows, monitor).items()}
