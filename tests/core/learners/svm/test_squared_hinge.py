"""Tests of the SVM with the squared hinge loss against SciPy and cold-start refits."""

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import nnls
from sklearn.metrics.pairwise import polynomial_kernel, rbf_kernel

from marginlab.core import SVM, MaximalMargin, Monitor
from marginlab.core.model_selection.held_out_values import compute_leave_one_out_values, compute_out_of_fold_values
from marginlab.core.solvers.squared_hinge import gram_cache, kernel_ridge
from marginlab.core.weighting import UNWEIGHTED
from tests.support.reference_data import make_blobs

KERNEL_CASES = [
    ({}, lambda X: X @ X.T),
    ({"kernel": "polynomial", "degree": 3}, lambda X: polynomial_kernel(X, degree=3, gamma=1, coef0=1)),
    ({"kernel": "radial", "gamma": 0.7}, lambda X: rbf_kernel(X, gamma=0.7)),
]


def make_signed_blobs(row_count=50, feature_count=2, distance=1.5):
    X, labels = make_blobs(0, row_count, feature_count, distance)
    return X, np.where(labels == np.max(labels), 1.0, -1.0)


def assert_kkt_conditions(model, gram_matrix, y, row_costs):
    """Assert that `model` satisfies the KKT conditions for `gram_matrix`, the labels `y` and `row_costs`."""
    beta = model.alpha * y
    decision_values = gram_matrix @ beta + model.b
    slack = np.maximum(1 - y * decision_values, 0)
    assert model.alpha / (2 * row_costs) == approx(slack, abs=1e-7)
    assert abs(beta.sum()) <= 1e-9 * model.alpha.sum()
    assert model.decision_values == approx(decision_values, abs=1e-7)
    assert model.objective == approx(beta @ gram_matrix @ beta / 2 + (row_costs * slack**2).sum(), rel=1e-7)
    assert model.gap < 1e-9


def test_two_points_match_hand_calculation():
    # With b = 0, ½w² + 2C(1 − w)² is minimized at w = 4C/(1 + 4C), and α = 2C(1 − w).
    model = SVM(loss="squared-hinge", cost=1).fit([[-1], [1]], [0, 1])
    assert (model.w[0], model.b, model.objective, *model.alpha) == approx((0.8, 0, 0.4, 0.4, 0.4))


def test_objective_matches_nonnegative_least_squares():
    X, y = make_signed_blobs()
    # The dual is ½‖Rα − R⁻ᵀ1‖² plus a constant, where RᵀR = Q. A heavily weighted row enforces Σα·y = 0.
    hessian = np.outer(y, y) * rbf_kernel(X, gamma=0.7) + np.eye(len(y)) / (2 * 5)
    cholesky_factor = np.linalg.cholesky(hessian)
    alpha = nnls(
        np.vstack([cholesky_factor.T, 1e5 * y]), np.append(np.linalg.solve(cholesky_factor, np.ones(len(y))), 0)
    )[0]
    model = SVM(loss="squared-hinge", kernel="radial", gamma=0.7, cost=5).fit(X, y)
    assert model.alpha == approx(alpha, abs=1e-6)
    assert model.objective == approx(alpha.sum() - alpha @ hessian @ alpha / 2)


@pytest.mark.parametrize("cost", [1e-4, 1, 1e3])
@pytest.mark.parametrize(("params", "compute_gram"), KERNEL_CASES)
def test_balanced_fit_satisfies_kkt_conditions(params, compute_gram, cost):
    X, y = make_signed_blobs()
    y[:12] = 1
    model = SVM(loss="squared-hinge", cost=cost, balance=True, **params).fit(X, y)
    class_sizes = np.where(y > 0, (y > 0).sum(), (y < 0).sum())
    assert_kkt_conditions(model, compute_gram(X), y, cost * len(y) / (2 * class_sizes))


@pytest.mark.parametrize(("feature_count", "cost"), [(2, 10), (8, 0.2), (8, 100)])
def test_fit_without_stored_gram_matrix_satisfies_kkt_conditions(feature_count, cost, monkeypatch):
    for name in ("MAX_DIRECT_ROWS", "_MAX_FACTORIZED_ROWS"):
        monkeypatch.setattr(kernel_ridge, name, 0)
    monkeypatch.setattr(gram_cache, "MAX_CACHED_CELLS", 2000)  # Both stored and recomputed panels occur.
    X, y = make_signed_blobs(300, feature_count)
    model = SVM(loss="squared-hinge", kernel="radial", gamma=0.1, cost=cost).fit(X, y)
    assert_kkt_conditions(model, rbf_kernel(X, gamma=0.1), y, cost)


def test_linear_fit_with_many_features_satisfies_kkt_conditions():
    X, y = make_signed_blobs(20, 1200)
    assert_kkt_conditions(SVM(loss="squared-hinge", cost=0.01).fit(X, y), X @ X.T, y, 0.01)


@pytest.mark.parametrize("scale", [1, 1e6])
def test_largest_cost_gives_maximal_margin(scale):
    X, y = make_signed_blobs(distance=8)
    model, hard_margin_model = SVM(loss="squared-hinge", cost=1e12).fit(scale * X, y), MaximalMargin().fit(scale * X, y)
    assert model.margin == approx(hard_margin_model.margin, rel=1e-7)
    assert model.support.tolist() == hard_margin_model.support.tolist()


@pytest.mark.parametrize("params", [params for params, _ in KERNEL_CASES])
@pytest.mark.parametrize("loss", ["hinge", "squared-hinge"])
@pytest.mark.parametrize("start_loss", ["hinge", "squared-hinge"])
def test_warm_start_does_not_change_result(params, loss, start_loss):
    X, y = make_signed_blobs()
    initial_model, learner = SVM(loss=start_loss, cost=2, **params).fit(X, y), SVM(loss=loss, cost=2, **params)
    for points, labels in (X, y), (X[3:] + 0.2, -y[3:]):
        assert learner.fit(points, labels, initial_model).objective == approx(
            learner.fit(points, labels).objective, rel=1e-8
        )


@pytest.mark.parametrize("params", [{}, {"kernel": "radial", "gamma": 0.7}])
def test_held_out_values_match_cold_start_refits(params):
    (X, y), rows = make_signed_blobs(20), np.arange(20)
    learners = [SVM(loss="squared-hinge", cost=cost, **params) for cost in (0.1, 10)]
    expected = [
        [learner.fit(X[rows != row], y[rows != row]).decision_function(X[[row]])[0] for row in rows]
        for learner in learners
    ]
    assert compute_out_of_fold_values(learners, X, y, UNWEIGHTED, [rows == row for row in rows], Monitor()) == approx(
        np.array(expected)
    )
    assert list(compute_leave_one_out_values(learners[1], X, y, UNWEIGHTED, rows, False, Monitor())) == approx(
        expected[1]
    )


def test_hinge_only_features_are_disabled():
    X, y = make_signed_blobs()
    learner = SVM(loss="squared-hinge", budget=3)
    model = learner.fit(X, y)
    assert model.objective == SVM(loss="squared-hinge").fit(X, y).objective
    assert "budget" not in learner.get_active_parameters()
    assert not learner.has_rational_solution
    assert not model.step_units
