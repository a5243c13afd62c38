"""The known distribution of a generated dataset, and the true error of a model on it."""

from dataclasses import replace
from typing import NamedTuple

from marginlab.app.document.document import Document
from marginlab.app.document.fitting import FitResult
from marginlab.app.document.point_edits import regenerate_points
from marginlab.core.datasets.dataset import GeneratorConfig
from marginlab.core.datasets.generators import MAX_TRIAL_COUNT, get_ground_truth
from marginlab.core.datasets.split import DataSplit
from marginlab.core.errors import Refusal
from marginlab.core.models import Model
from marginlab.core.progress import Monitor

GROUND_TRUTH_LAYER_NAME = "truth"


class ErrorRates(NamedTuple):
    """The training error rate and true error rate of a model, and the Bayes error rate of the distribution."""

    training_error: float
    true_error: float
    bayes_error: float


def find_generator_config(split: DataSplit) -> GeneratorConfig | None:
    """Return the `GeneratorConfig` of `split`, or None unless it uses both generated features and classes."""
    has_both_features = split.selection.features == (0, 1) and len(split.data.features) == 2
    if not ((config := split.data.generator_config) and has_both_features and len(split.classes) == 2):
        return None
    try:
        get_ground_truth(config)
    except Refusal:  # A saved file can hold valid points with invalid arguments.
        return None
    return config


def has_ground_truth(document: Document) -> bool:
    return document.problem.learner.task.has_classes and find_generator_config(document.problem.split) is not None


def is_class_order_reversed(split: DataSplit) -> bool:
    """Return whether the +1 class of `split` is the generator's class code 0.

    `split.styles` holds the generator's code of each class.
    """
    return split.styles[0] == 1 or split.styles[1] == 0


def compute_error_rates(split: DataSplit, model: Model | None) -> ErrorRates | None:
    """Return the error rates of `model`, or None if there is no model or the distribution of `split` is unknown."""
    if model is None or not model.task.has_classes or (config := find_generator_config(split)) is None:
        return None
    ground_truth, rows = get_ground_truth(config), split.train_rows
    true_error = ground_truth.compute_model_error(model)
    is_misclassified = model.predict_indices(model.compute_scores(split.X[rows])) != split.codes[rows]
    return ErrorRates(
        float(is_misclassified.mean()),
        1 - true_error if is_class_order_reversed(split) else true_error,
        ground_truth.bayes_error,
    )


def evaluate_on_ground_truth(fit: FitResult, monitor: Monitor) -> ErrorRates | None:
    return compute_error_rates(fit.split, fit.model)


def draw_new_sample(document: Document) -> Document:
    """Return `document` with its points regenerated for the next `GeneratorConfig.trial`."""
    if (config := document.data.generator_config) is None:
        raise Refusal(f"A new sample needs generated data, and {document.data.name} has no generator.")
    return regenerate_points(document, replace(config, trial=config.trial % MAX_TRIAL_COUNT + 1))
