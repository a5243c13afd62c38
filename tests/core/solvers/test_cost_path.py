"""Cross-validation with a shared Gram matrix."""

import numpy as np
import pytest

from marginlab.core import SVM, tune
from tests.support.reference_data import make_multiclass_blobs


@pytest.mark.parametrize("class_count", [2, 4])
@pytest.mark.parametrize("params", [{"gamma": 4}, {"gamma": 1, "standardize": True}, {}])
def test_shared_gram_matrix_scores_match_separate_fits(class_count, params):
    (X, codes), learner, costs = make_multiclass_blobs(150, class_count), SVM(kernel="radial", **params), [0.01, 1, 100]
    tuning = tune(learner, X, codes, {"cost": costs}, folds=3)
    for cost, fold_scores in zip(costs, tuning.fold_scores, strict=True):
        for fold, accuracy in enumerate(fold_scores):
            is_held_out = tuning.folds == fold
            model = learner.with_settings(cost=cost).fit(X[~is_held_out], codes[~is_held_out])
            assert accuracy == np.mean(model.predict(X[is_held_out]) == codes[is_held_out])
