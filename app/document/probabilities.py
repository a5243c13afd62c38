"""The class probabilities of a fit, and the decision threshold that applies to it."""

from marginlab.app.document.document import Document
from marginlab.app.document.fitting import FitResult
from marginlab.core.errors import Refusal
from marginlab.core.formatting import truncate_text
from marginlab.core.learners.probabilities.model import ProbabilityModel, fit_platt_sigmoids
from marginlab.core.learners.probabilities.platt import Sigmoid
from marginlab.core.models import Model
from marginlab.core.progress import Monitor

PROBABILITY_LAYER_NAME = "probability"


def calibrate_fit(fit: FitResult, monitor: Monitor) -> list[Sigmoid] | Refusal | None:
    """Return the Platt scaling sigmoids for `fit`, or the `Refusal` that the calibration raises.

    Return None if `fit` has no classifier, or if `fit.learner.has_log_odds`.
    """
    if fit.model is None or fit.learner.has_log_odds or not fit.learner.task.has_classes:
        return None
    split = fit.split
    learner, groups = (
        fit.learner.for_data(split.X[split.train_rows], split.training_weights),
        split.find_training_grouping().indices,
    )
    try:
        return fit_platt_sigmoids(learner.fit_binary, fit.model, groups, monitor)
    except Refusal as refusal:
        return refusal.with_traceback(None)


def find_probability_model(fit: FitResult, model: Model | None, member: int | None = None) -> ProbabilityModel | None:
    """Return the `ProbabilityModel` for `model`, or None if it is unavailable.

    `model` is `fit.model`, its binary classifier at index `member`, or the model at a timeline step. Platt scaling
    applies only to the final model, and requires the result of the analysis `calibrate_fit`.
    """
    if model is None or fit.model is None:
        return None
    if fit.learner.has_log_odds:
        return ProbabilityModel.from_log_odds(model)
    sigmoids = fit.get_analysis_result(calibrate_fit)
    if not isinstance(sigmoids, list):
        return None
    member_slice = slice(None) if member is None else slice(member, member + 1)
    functions, final_functions = (
        [binary_model.fitted_function for binary_model in binary_models]
        for binary_models in (model.binary_models, fit.model.binary_models[member_slice])
    )
    return ProbabilityModel(model, sigmoids[member_slice]) if functions == final_functions else None


def format_probability_symbol(class_name: object) -> str:
    return f"P({truncate_text(str(class_name), 16)})"


def get_effective_threshold(document: Document) -> float:
    """Return `document.view.threshold` for a classifier of exactly two classes, and otherwise 0.0."""
    problem = document.problem
    return document.view.threshold if problem.learner.task.has_classes and len(problem.split.classes) == 2 else 0.0


def apply_threshold(model: Model | None, threshold: float) -> Model | None:
    return (
        model.as_binary.with_threshold(threshold)
        if threshold and model and model.as_binary and model.task.has_classes
        else model
    )
