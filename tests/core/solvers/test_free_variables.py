"""Tests that a fit on an indefinite Gram matrix converges to a KKT point when the solver takes Newton steps."""

import numpy as np
from pytest import approx
from sklearn.svm import SVC

from marginlab.core import SVM


def test_conditionally_definite_kernel_matches_svc_and_is_not_optimal():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 2))
    y = np.where(X[:, 0] * X[:, 1] + rng.normal(0, 0.5, 300) > 0, 1, -1)
    gram_matrix = np.minimum(X[:, :1], X[:, 0]) + np.minimum(X[:, 1:], X[:, 1])
    model = SVM(kernel="custom", kernel_formula="min(x1, z1) + min(x2, z2)", cost=10).fit(X, y)
    expected_scores = SVC(kernel="precomputed", C=10, tol=1e-8).fit(gram_matrix, y).decision_function(gram_matrix)
    assert model.compute_scores(X) == approx(expected_scores, abs=1e-3)  # LIBSVM stores K in float32.
    assert model.diagnose_training().headline == "Stationary point."
