"""Tests of the JIT-compiled kernel loops against scikit-learn."""

import pytest
from sklearn.svm import SVC

from marginlab.core import SVM
from tests.support.reference_data import make_multiclass_blobs


@pytest.mark.parametrize("feature_count", [8, 19])
def test_unrolled_rbf_distances_include_every_feature(feature_count):
    X, codes = make_multiclass_blobs(600, 2, feature_count)
    model, reference_estimator = SVM(kernel="radial", gamma=0.05).fit(X, codes), SVC(gamma=0.05, tol=1e-9).fit(X, codes)
    assert model.decision_function(X) == pytest.approx(reference_estimator.decision_function(X), abs=1e-5)
