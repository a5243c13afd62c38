"""Tests of L2-regularized logistic regression against scikit-learn."""

import numpy as np
import pytest
from pytest import approx
from sklearn import linear_model

from marginlab.core import LogisticRegression
from tests.support.reference_data import make_blobs


def fit_reference_estimator(X, y, cost, **params):
    return linear_model.LogisticRegression(C=cost, solver="newton-cholesky", tol=1e-13, **params).fit(X, y)


@pytest.mark.parametrize("cost", [1e-3, 1, 1e3])
@pytest.mark.parametrize(
    ("row_count", "feature_count", "distance"), [(60, 2, 1.5), (60, 2, 9), (20, 40, 1), (1200, 25, 2), (6000, 6, 5)]
)
def test_weights_match_sklearn(row_count, feature_count, distance, cost):
    X, y = make_blobs(0, row_count, feature_count, distance)
    model, reference_estimator = LogisticRegression(cost=cost).fit(X, y), fit_reference_estimator(X, y, cost)
    assert [model.b, *model.w] == approx(
        [*reference_estimator.intercept_, *reference_estimator.coef_[0]], rel=1e-6, abs=1e-7
    )


@pytest.mark.parametrize("feature_count", [2, 8])
def test_large_unpenalized_fit_matches_sklearn(feature_count):
    X, y = make_blobs(0, 6000, feature_count)
    assert LogisticRegression().fit(X, y).w == approx(fit_reference_estimator(X, y, np.inf).coef_[0], abs=1e-7)


def test_large_quasi_separated_fit_has_no_optimum():
    X, y = make_blobs(0, 6000, 8)
    X[:, 0] = (y == y.max()) & (np.arange(len(y)) % 5 == 0)
    assert not LogisticRegression().fit(X, y).has_optimum


def test_balanced_fit_on_unscaled_collinear_features_matches_sklearn():
    X, y = make_blobs(0)
    X, y[:15] = np.column_stack([X, X[:, 1]]) * [800, 5, 5] + [4000, 40, 40], y.max()
    model, reference_estimator = (
        LogisticRegression(cost=2, balance=True).fit(X, y),
        fit_reference_estimator(X, y, 2, class_weight="balanced"),
    )
    assert model.decision_function(X) == approx(reference_estimator.decision_function(X), abs=1e-6)


def test_penalized_optimum_exists_for_separable_classes():
    # With C = 2·ln 3, the stationarity condition w = 2C/(1 + exp(w)) holds at w = ln 3.
    model = LogisticRegression(cost=2 * np.log(3)).fit([[-1], [1]], [0, 1])
    assert model.has_optimum
    assert (model.w[0], model.b) == approx((np.log(3), 0))
    assert model.objective == approx(np.log(3) ** 2 / 2 + 4 * np.log(3) * np.log(4 / 3))
    assert model.figures()["regularization"] == approx(1 / (4 * np.log(3)))
