"""Multiclass scores, compared with scikit-learn."""

import pytest
from pytest import approx
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.svm import SVC

from marginlab.core import SVM
from tests.support.reference_data import load_table


@pytest.mark.parametrize(
    ("strategy", "wrapper"), [("one-vs-one", OneVsOneClassifier), ("one-vs-all", OneVsRestClassifier)]
)
def test_multiclass_scores_agree_with_scikit_learn(strategy, wrapper):
    X, labels = load_table("three_class.csv")
    reference_estimator = wrapper(SVC(gamma=1, tol=1e-9)).fit(X, labels)
    assert SVM(kernel="radial", gamma=1, multiclass=strategy).fit(X, labels).decision_function(X) == approx(
        reference_estimator.decision_function(X), abs=1e-4
    )
