"""The score of a path of learners in each fold, by refitting. It applies to any task, and uses no shortcut."""

import contextlib

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.errors import Refusal
from marginlab.core.model_selection.fold_scores import TrainingSet
from marginlab.core.model_selection.tuning_result import Tuning
from marginlab.core.progress import Monitor
from marginlab.core.weighting import select_weights


def compute_refit_scores(
    tuning: Tuning, cells: list[tuple[int, ...]], folds: IntArray, training_set: TrainingSet, monitor: Monitor
) -> FloatArray:
    """Return the score of each of `cells` (rows) in each of `folds` (columns), or NaN if a fit raises `Refusal`."""
    X, targets, classes, sample_weights = training_set
    path = [tuning.learner.with_settings(**tuning.get_cell_params(cell)) for cell in cells]
    scores = np.full((len(path), len(folds)), np.nan)
    for fold_index, fold in enumerate(folds):
        is_held_out, model = tuning.folds == fold, None
        fold_weights = select_weights(sample_weights, ~is_held_out)
        fold_training_set = TrainingSet(X[~is_held_out], targets[~is_held_out], classes, fold_weights)
        for path_index, learner in enumerate(path):
            monitor.raise_if_canceled()
            with contextlib.suppress(Refusal):
                model = fold_training_set.fit_learner(learner, model, monitor)
                scores[path_index, fold_index] = model.compute_task_score(X[is_held_out], targets[is_held_out], monitor)
    return scores
