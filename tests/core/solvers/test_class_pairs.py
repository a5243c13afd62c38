"""The batch solver for small class pairs, against scikit-learn at a tight tolerance."""

import itertools

import numpy as np
import pytest
from sklearn.svm import SVC

from marginlab.core import estimators
from marginlab.core.kernels import LinearKernel, PolynomialKernel, RBFKernel, SigmoidKernel
from marginlab.core.solvers.dual.class_pairs import solve_class_pairs
from tests.support.reference_data import make_multiclass_blobs


def list_pairs(class_count):
    return list(itertools.combinations(range(class_count), 2))


@pytest.mark.parametrize(("row_count", "class_count"), [(90, 3), (640, 8)])  # The larger batch uses two threads.
@pytest.mark.parametrize(
    ("kernel", "settings"),
    [
        (LinearKernel(), {"kernel": "linear"}),
        (RBFKernel(0.3), {"gamma": 0.3}),
        (PolynomialKernel(2, 0.2, 0.0), {"kernel": "poly", "degree": 2, "gamma": 0.2}),
    ],
)
def test_weighted_pairs_match_sklearn(row_count, class_count, kernel, settings):
    (X, codes), pairs = make_multiclass_blobs(row_count, class_count), list_pairs(class_count)
    weights = np.random.default_rng(1).uniform(0.5, 2, row_count)
    codes[::7] = -1
    for pair, solution in zip(pairs, solve_class_pairs(X, codes, weights, kernel, 3.0, pairs), strict=True):
        rows = np.flatnonzero(np.isin(codes, pair))
        reference = SVC(C=3.0, tol=1e-9, **settings).fit(X[rows], codes[rows], weights[rows])
        np.testing.assert_allclose(solution.function(X), reference.decision_function(X), atol=2e-3)
        assert solution.rows.tolist() == sorted(rows[reference.support_])
        assert solution.gap < 1e-8


def test_pairs_that_need_the_full_solver_have_no_solution():
    X, codes = make_multiclass_blobs(90, 3)
    pairs, unsolved = list_pairs(3), [None] * 3
    assert solve_class_pairs(X, codes, None, SigmoidKernel(1.0, -1.0), 1.0, pairs) == unsolved
    assert solve_class_pairs(X, np.where(codes == 2, -1, codes), None, RBFKernel(1.0), 1.0, pairs) == unsolved
    assert solve_class_pairs(*make_multiclass_blobs(900, 3), None, RBFKernel(1.0), 1.0, pairs) == unsolved


def test_estimator_falls_back_to_the_primal_solver_for_large_features():
    X, codes = make_multiclass_blobs(90, 3, feature_count=1)
    assert None in solve_class_pairs(X * 1e6, codes, None, LinearKernel(), 1.0, list_pairs(3))
    # Scaling the features by s is equivalent to scaling the cost by s². These optima are constant above C = 1000.
    reference = SVC(kernel="linear", C=1000, tol=1e-9).fit(X, codes)
    model = estimators.SVC(kernel="linear").fit(X * 1e6, codes)
    np.testing.assert_allclose(model.coef_ * 1e6, reference.coef_, rtol=1e-2)
