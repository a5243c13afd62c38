"""The estimation of γ and standardization from the training points."""

from functools import partial

import numpy as np
import pytest
from pytest import approx
from sklearn import datasets
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from marginlab.core import SVM, tune
from tests.support.mixed_scale_data import make_heart_like_data, make_penguin_like_data

RBF_SVM = SVM(kernel="radial")


DATASET_LOADERS = {"penguins": make_penguin_like_data, "heart": make_heart_like_data} | {
    name: partial(getattr(datasets, f"load_{name}"), return_X_y=True)
    for name in ("iris", "wine", "breast_cancer", "digits")
}


@pytest.mark.parametrize("name", DATASET_LOADERS)
def test_default_rbf_svm_is_as_accurate_as_standardized_svc(name):
    X, y = DATASET_LOADERS[name]()
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.3, random_state=0, stratify=y)
    reference_accuracy = make_pipeline(StandardScaler(), SVC()).fit(X, y).score(X_test, y_test)
    accuracy = np.mean(RBF_SVM.fit(X, y).predict(X_test) == y_test)
    assert accuracy >= reference_accuracy - 0.03


@pytest.mark.parametrize(
    ("params", "X", "gamma", "standardize"),
    [
        ({}, [[0, 0], [2, 20]], 1 / 202, False),
        ({}, [[0, 0], [2, 22]], 1 / 2, True),
        ({}, [[0, 0, 0.1], [1, 2, 0.1], [2, 4, 0.1]], 1 / 5, False),
        ({}, [[3, 3]], 1, False),
        ({"standardize": False}, [[0, 0], [2, 22]], 1 / 244, False),
        ({"standardize": True}, [[0, 0], [2, 2]], 1 / 2, True),
        ({"gamma": 3}, [[0, 0], [2, 22]], 3, False),
    ],
)
def test_for_data_resolves_gamma_and_standardize(params, X, gamma, standardize):
    learner = RBF_SVM.with_settings(**params).for_data(X)
    assert (learner.gamma, bool(learner.standardize)) == (approx(gamma), standardize)


@pytest.mark.parametrize("folds", [5, "all"])
def test_each_fold_estimates_gamma_from_its_training_rows(folds):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 2))
    y = np.hypot(*X.T) > 1.1
    X[0] = 60, 50  # An outlier that would lower γ if it leaked from the test fold into the estimate.
    tuning = tune(RBF_SVM, X, y, {"cost": [10]}, folds=folds)
    for fold, score in enumerate(tuning.fold_scores[0]):
        is_training = tuning.folds != fold
        reference_estimator = SVC(C=10, gamma=1 / X[is_training].var(axis=0, ddof=1).sum(), tol=1e-8).fit(
            X[is_training], y[is_training]
        )
        assert score == approx(reference_estimator.score(X[~is_training], y[~is_training]))
