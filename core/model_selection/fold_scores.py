"""The accuracy of a path of learners in each cross-validation fold."""

import contextlib
import math
from typing import NamedTuple

import numpy as np

from marginlab.core.arrays import BoolArray, FloatArray, IntArray, LabelArray
from marginlab.core.errors import Refusal
from marginlab.core.learners.base import Learner
from marginlab.core.learners.multiclass.strategies import compute_argmax, create_strategy
from marginlab.core.model_selection.held_out_values import compute_out_of_fold_values
from marginlab.core.model_selection.leave_one_out import find_near_ties
from marginlab.core.model_selection.tuning_result import Tuning
from marginlab.core.models import Model
from marginlab.core.progress import Monitor
from marginlab.core.weighting import select_weights


class TrainingSet(NamedTuple):
    """Validated training rows. `codes` are indices into `classes`, and `sample_weights` are positive."""

    X: FloatArray
    codes: IntArray
    classes: LabelArray
    sample_weights: FloatArray | None

    def fit_learner(self, learner: Learner, start: Model | None, monitor: Monitor) -> Model:
        """Fit `learner` to these rows, with the model `start` as a warm start."""
        return learner.fit_encoded(self.X, self.codes, self.classes, start, monitor, sample_weights=self.sample_weights)


def compute_fold_accuracies(
    tuning: Tuning,
    cells: list[tuple[int, ...]],
    folds: IntArray,
    training_set: TrainingSet,
    monitor: Monitor,
) -> FloatArray:
    """Return the accuracy of each of `cells` (rows) in each of `folds` (columns)."""
    X, codes, classes, sample_weights = training_set
    path = [tuning.learner.with_settings(**tuning.get_cell_params(cell)) for cell in cells]
    weights = path[0].build_row_weights(codes, classes, sample_weights)
    held_out_masks = [tuning.folds == fold for fold in folds]
    # If a fold holds out an entire class, the fit uses the other classes, and that class's rows count as errors.
    folds_by_classes: dict[tuple[int, ...], list[int]] = {}
    for index, is_held_out in enumerate(held_out_masks):
        folds_by_classes.setdefault(tuple(np.unique(codes[~is_held_out]).tolist()), []).append(index)

    accuracies = np.empty((len(path), len(held_out_masks)))
    for present_codes, mask_indices in folds_by_classes.items():
        if len(present_codes) == 1:
            accuracies[:, mask_indices] = [
                np.mean(codes[held_out_masks[index]] == present_codes[0]) for index in mask_indices
            ]
            continue
        class_names = [str(name) for name in classes[list(present_codes)]]
        order = tuple(name for name in path[0].order if name in class_names)
        strategy = create_strategy(
            path[0].multiclass if len(present_codes) > 2 else "one-vs-one", order, np.array(class_names)
        )
        local_codes = np.searchsorted(present_codes, codes).clip(max=len(present_codes) - 1)
        group_masks = [held_out_masks[index] for index in mask_indices]
        decision_values = np.array(
            [
                compute_out_of_fold_values(
                    path, X, subproblem.compute_signs(local_codes), weights, group_masks, monitor
                )
                for subproblem in strategy.get_subproblems()
            ]
        )
        scores = strategy.compute_scores(np.nan_to_num(decision_values))
        is_correct = np.where(
            np.isnan(decision_values).any(axis=0), np.nan, np.array(present_codes)[compute_argmax(scores)] == codes
        )
        # A shortcut guarantees only the signs of `decision_values`, but multiclass ranking also uses magnitudes.
        needs_refit = find_near_ties(scores) & ~np.isnan(is_correct) & (len(present_codes) > 2)
        for index in mask_indices:
            accuracies[:, index] = is_correct[:, held_out_masks[index]].mean(axis=1)
            for path_index in np.flatnonzero(needs_refit[:, held_out_masks[index]].any(axis=1)):
                accuracies[path_index, index] = _compute_refit_accuracy(
                    path[path_index], training_set, held_out_masks[index], monitor
                )
    return accuracies


def _compute_refit_accuracy(
    learner: Learner, training_set: TrainingSet, is_held_out: BoolArray, monitor: Monitor
) -> float:
    """Return the accuracy on the `is_held_out` rows of a fit to the other rows, or NaN if the fit raises `Refusal`."""
    X, codes, classes, sample_weights = training_set
    present_codes, training_codes = np.unique(codes[~is_held_out], return_inverse=True)
    training_weights = select_weights(sample_weights, ~is_held_out)
    with contextlib.suppress(Refusal):
        model = learner.with_available_classes(classes[present_codes]).fit_encoded(
            X[~is_held_out], training_codes, classes[present_codes], None, monitor, sample_weights=training_weights
        )
        predicted_codes = present_codes[model.predict_indices(model.compute_scores(X[is_held_out], monitor))]
        return float(np.mean(predicted_codes == codes[is_held_out]))
    return math.nan
