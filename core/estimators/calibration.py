"""Probabilities for `probability=True`: Platt scaling of each pair of classes, then pairwise coupling, as in LIBSVM."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from marginlab.core.arrays import FloatArray
from marginlab.core.errors import Refusal
from marginlab.core.learners import Learner
from marginlab.core.learners.multiclass.strategies import OneVsOne
from marginlab.core.learners.probabilities.coupling import couple_pairwise
from marginlab.core.learners.probabilities.platt import Sigmoid, fit_platt_sigmoid, fit_sigmoid
from marginlab.core.models import BinaryModel
from marginlab.core.progress import Monitor
from marginlab.core.weighting import RowWeights

_MAX_BATCH_VALUES = 1_000_000


def fit_pair_sigmoid(learner: Learner, model: BinaryModel) -> Sigmoid:
    """Return the Platt sigmoid of `model`, cross-validated with `learner`.

    The sample weights apply to the fit of each fold, but not to the fit of the sigmoid.
    """
    problem = dataclasses.replace(model.problem, weights=RowWeights(class_factors=model.problem.weights.sample))
    try:
        return fit_platt_sigmoid(learner.fit_binary, problem, None, Monitor())
    except Refusal:  # A class is too small to cross-validate, which scikit-learn accepts.
        return fit_sigmoid(model.decision_values, problem.y)


def compute_probabilities(sigmoids: Sequence[Sigmoid], decision_values: FloatArray, class_count: int) -> FloatArray:
    """Return `class_count` probabilities per point. `sigmoids` and `decision_values` have an entry for each pair."""
    log_odds = np.array([*map(Sigmoid.compute_log_odds, sigmoids, decision_values)])
    batches = np.array_split(log_odds, 1 + log_odds.size // _MAX_BATCH_VALUES, axis=1)
    return np.vstack([couple_pairwise(OneVsOne(tuple(range(class_count))), batch) for batch in batches])
