"""The entry points for diagnostics: of a fitted model, and of a tuning result."""

import numpy as np
from numpy.typing import ArrayLike

from marginlab.core.arrays import FloatArray, IntArray, LabelArray
from marginlab.core.diagnostics.checks import TrainingRun, detect_diagnostics
from marginlab.core.diagnostics.fix_search import add_suggested_fix
from marginlab.core.errors import Refusal
from marginlab.core.formatting import format_list, format_number, join_sentences
from marginlab.core.learners import Learner
from marginlab.core.learners.diagnostic import Diagnostic, SuggestedFix
from marginlab.core.model_selection.grid_search import Tuning
from marginlab.core.models import Model
from marginlab.core.parameters import NumericRange, get_parameter_specs
from marginlab.core.progress import Monitor
from marginlab.core.tasks import TargetArray
from marginlab.core.validation import validate_points

_ACCURACY_TOLERANCE = 1e-12


def diagnose_model(
    model: Model, learner: Learner, X: ArrayLike, labels: ArrayLike | None = None, monitor: Monitor | None = None
) -> list[Diagnostic]:
    """Check a fitted model for failure modes such as divergence or overfitting.

    Parameters
    ----------
    model : Model
        The result of `learner.fit(X, labels)`.
    learner : Learner
        The learner that produced `model`.
    X : array-like of shape (n_rows, n_features)
        The training points.
    labels : array-like of shape (n_rows,)
        The class or the numeric target of each row. Omit it for `OneClassSVM`.
    monitor : Monitor, optional
        Reports progress to another thread, which can also cancel the search for a fix.

    Returns
    -------
    list of Diagnostic
        The diagnostics, warnings first. The first has a `fix` if a refit confirmed one.

    Raises
    ------
    Refusal
        If the shape of `X` or the classes in `labels` differ from those that `model` was fitted on.
    """
    points, monitor = validate_points(X), monitor or Monitor()
    classes, codes = learner.task.encode_targets(labels, len(points))
    if points.shape != (len(model.rows), model.feature_count) or not np.array_equal(classes, model.classes):
        raise Refusal("X and labels must be the model's training data: their shape or classes differ.")
    run = TrainingRun(learner, model, points, codes)
    return add_suggested_fix(detect_diagnostics(run, monitor), run, monitor)


def diagnose_tuning(
    tuning: Tuning, X: ArrayLike, labels: ArrayLike, monitor: Monitor | None = None, best_model: Model | None = None
) -> list[Diagnostic]:
    """Check a tuning result and its best model for failure modes such as chance-level accuracy.

    Parameters
    ----------
    tuning : Tuning
        The result of `tune`.
    X : array-like of shape (n_rows, n_features)
        The points that were passed to `tune`.
    labels : array-like of shape (n_rows,)
        The labels that were passed to `tune`.
    monitor : Monitor, optional
        Reports progress to another thread, which can also cancel the refits.
    best_model : Model, optional
        The result of `tuning.best.fit(X, labels)`. By default it is fitted here.

    Returns
    -------
    list of Diagnostic
        The diagnostics, warnings first. A `fix` applies to `tuning.best`.

    Raises
    ------
    Refusal
        If `X` does not have the number of rows that `tuning` used.
    """
    points, monitor = validate_points(X), monitor or Monitor()
    classes, codes = tuning.learner.task.encode_targets(labels, len(points))
    if len(points) != len(tuning.folds):
        raise Refusal(f"X has {len(points):,} rows, but the tuning used {len(tuning.folds):,}.")
    return diagnose_encoded_tuning(tuning, points, codes, classes, monitor, best_model)


def diagnose_encoded_tuning(
    tuning: Tuning,
    points: FloatArray,
    codes: TargetArray,
    classes: LabelArray,
    monitor: Monitor,
    best_model: Model | None,
) -> list[Diagnostic]:
    """Return the diagnostics of `diagnose_tuning` for validated `points`, with `codes` as indices into `classes`."""
    detect_baseline_score = _detect_baseline_rmse if tuning.learner.task.has_target else _detect_chance_accuracy
    diagnostics = [*filter(None, [detect_baseline_score(tuning, codes), detect_grid_edge(tuning)])]
    try:
        model = best_model or tuning.best.fit_encoded(
            points, codes, classes, None, monitor, sample_weights=tuning.sample_weights
        )
    except Refusal as refusal:  # Each fold can be separable although all the rows together are not.
        detail = f"The best parameters cannot be fitted to all the training rows. {refusal}"
        return [Diagnostic("refit_failure", "Refit failed.", detail), *diagnostics]
    run = TrainingRun(tuning.best, model, points, codes)
    diagnostics = sorted(
        detect_diagnostics(run, monitor) + diagnostics, key=lambda diagnostic: not diagnostic.is_warning
    )

    def is_outside_grid(fix: SuggestedFix) -> bool:
        """Return whether a value in `fix.settings` is outside the range that `tuning.grid` already tested."""
        return not all(_is_within_grid_range(value, tuning.grid.get(name, ())) for name, value in fix.settings.items())

    return add_suggested_fix(diagnostics, run, monitor, is_outside_grid)


def _is_within_grid_range(value: object, grid_values: tuple[object, ...]) -> bool:
    numeric_values = [entry for entry in grid_values if isinstance(entry, int | float)]
    return (
        min(numeric_values) <= value <= max(numeric_values)
        if numeric_values and isinstance(value, float)
        else value in grid_values
    )


def _detect_baseline_rmse(tuning: Tuning, targets: FloatArray) -> Diagnostic | None:
    """Return a diagnostic if the best RMSE of `tuning` is at least that of predicting the mean of `targets`."""
    scored_targets = targets if tuning.validation_codes is None else tuning.validation_codes
    rmse = float(tuning.losses[tuning.best_cell])
    task = tuning.learner.task
    baseline_rmse = float(task.convert_to_loss(task.compute_baseline_score(targets, scored_targets)))
    if rmse < baseline_rmse or not np.ptp(targets):
        return None
    detail = (
        f"The best {tuning.method_name} RMSE is {format_number(rmse)}, "
        f"and always predicting the mean scores {format_number(baseline_rmse)}."
    )
    return Diagnostic("chance_accuracy", "No better than the mean.", detail)


def _detect_chance_accuracy(tuning: Tuning, codes: IntArray) -> Diagnostic | None:
    accuracy, class_sizes = float(tuning.scores[tuning.best_cell]), np.bincount(codes)
    summary_text = f"The best {tuning.method_name} accuracy is {format_number(accuracy)}"
    if accuracy < 1 / len(class_sizes) - _ACCURACY_TOLERANCE:
        detail = f"{summary_text}, and random guessing scores {format_number(1 / len(class_sizes))}."
        cause_text = (
            "Leaving a row out makes its class rarer in training, so a model dominated by the class priors"
            " predicts another class."
        )
        is_leave_one_out = tuning.fold_scores.shape[-1] == len(codes)
        return Diagnostic(
            "chance_accuracy", "Below chance.", join_sentences(detail, cause_text if is_leave_one_out else "")
        )
    if tuning.validation_codes is not None:
        baseline_accuracy = float(np.mean(tuning.validation_codes == class_sizes.argmax()))
    else:  # The baseline is a mean over the folds, like the accuracy, because their sizes may differ.
        fold_sizes = np.bincount(tuning.folds)
        majority_counts = np.bincount(tuning.folds, codes == class_sizes.argmax())
        baseline_accuracy = float(np.mean(majority_counts[fold_sizes > 0] / fold_sizes[fold_sizes > 0]))
    # Class balancing does not optimize unweighted accuracy.
    if accuracy > baseline_accuracy + _ACCURACY_TOLERANCE or tuning.best.is_balanced:
        return None
    detail = f"{summary_text}, and always predicting the most common class scores {format_number(baseline_accuracy)}."
    return Diagnostic("chance_accuracy", "No better than chance.", detail)


def detect_grid_edge(tuning: Tuning) -> Diagnostic | None:
    """Return a diagnostic if a parameter's strictly best value is its minimum or maximum in `tuning.grid`."""
    specs, best_cell, parameter_labels = get_parameter_specs(type(tuning.learner)), tuning.best_cell, []
    for axis, ((name, values), index) in enumerate(zip(tuning.grid.items(), best_cell, strict=True)):
        domain, other_scores = specs[name].domain, np.nan_to_num(np.delete(tuning.scores, index, axis), nan=-np.inf)
        if not isinstance(domain, NumericRange) or None in values or not domain.low < values[index] < domain.high:
            continue
        is_extreme = values[index] in (min(values), max(values))
        if is_extreme and other_scores.size and other_scores.max() < tuning.scores[best_cell] - tuning.tie_tolerance:
            parameter_labels.append(specs[name].short_label)
    if not parameter_labels:
        return None
    headline = f"The best score is at the edge of the grid for {format_list(parameter_labels)}."
    return Diagnostic("grid_edge", headline, "The optimum may lie outside the grid.", "note")
