"""The solver for logistic regression: its accuracy, and its fallbacks from float32 and from a subsample."""

import subprocess
import sys

import numpy as np
import pytest
from pytest import approx
from scipy.special import expit
from sklearn import linear_model

from marginlab.core import LogisticRegression
from marginlab.core.jit import disable_jit
from marginlab.core.progress import Monitor
from marginlab.core.solvers.logistic.solver import solve_logistic


def make_correlated_data(row_count, feature_count):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(row_count, feature_count)) + rng.normal(size=(row_count, 1)) + 3
    y = np.sign((X - 3) @ rng.normal(size=feature_count) / 2 + rng.logistic(size=row_count))
    return X, y


def compute_newton_step(X, y, w, b, cost):
    """Return the float64 Newton step for `w` at (`w`, `b`), a first-order estimate of the error in `w`."""
    features = np.column_stack([np.ones(len(X)), X - X.mean(axis=0)])
    penalties, probabilities = np.append(0, np.full(len(w), 1 / cost)), expit(-y * (X @ w + b))
    hessian = (features.T * probabilities * (1 - probabilities)) @ features + np.diag(penalties)
    return np.linalg.solve(hessian, (y * probabilities) @ features - penalties * np.append(b, w))[1:]


@pytest.mark.parametrize("cost", [1e-3, 1, 1e12, np.inf])
@pytest.mark.parametrize("shape", [(203, 1), (2000, 30), (9000, 8)])
def test_weighted_optimum_matches_sklearn(shape, cost):
    X, y = make_correlated_data(*shape)
    row_weights = np.where(y > 0, 2.0, 0.5)
    function = solve_logistic(X, y, row_weights, cost, Monitor())
    reference_estimator = linear_model.LogisticRegression(C=cost, solver="newton-cholesky", tol=1e-13).fit(
        X, y, row_weights
    )
    assert X @ function.w + function.b == approx(reference_estimator.decision_function(X), abs=5e-9)


def test_unscaled_columns_converge():
    X, y = make_correlated_data(9000, 8)
    X *= np.logspace(-5, 6, 8)
    function = solve_logistic(X, y, np.ones(len(y)), 1e6, Monitor())
    assert np.abs(compute_newton_step(X, y, function.w, function.b, 1e6) / function.w).max() < 1e-6


@pytest.mark.parametrize(
    "transform_column",
    [
        pytest.param(lambda X, y: X[:, 0] + 1e6, id="large offset"),
        pytest.param(lambda X, y: X[:, 0] * 1e45, id="float32 overflow"),
        pytest.param(lambda X, y: X[:, 1] + 1e-3 * X[:, 0], id="nearly collinear"),
        pytest.param(lambda X, y: (y > 0) & (np.arange(len(y)) % 5 == 0), id="quasi-separated"),
        pytest.param(lambda X, y: X[:, 0] * np.where(np.arange(len(y)) == 1, 1e5, 1), id="outlier"),
    ],
)
def test_ill_conditioned_fit_converges(transform_column):
    X, y = make_correlated_data(9000, 8)
    X[:, 0], cost = transform_column(X, y), 1e8
    model = LogisticRegression(cost=cost).fit(X, y)
    assert np.abs(compute_newton_step(X, y, model.w, model.b, cost) / model.w).max() < 1e-6


@pytest.mark.parametrize("cost", [1, np.inf])
def test_feature_and_class_that_the_subsample_omits(cost):
    X, _ = make_correlated_data(9000, 3)
    y = np.where(np.isin(np.arange(len(X)), [1, 2, 3, 4, 5]), 1.0, -1.0)
    X[:, 0] = np.isin(np.arange(len(X)), [4, 5, 6, 7, 8])
    function = solve_logistic(X, y, np.ones(len(y)), cost, Monitor())
    assert np.abs(compute_newton_step(X, y, function.w, function.b, cost) / function.w).max() < 1e-6


def test_interpreted_and_compiled_fits_agree_with_a_large_offset():
    X, y = make_correlated_data(3001, 7)
    with disable_jit():
        expected_function = solve_logistic(X + 2.0**30, y, np.ones(len(y)), 1, Monitor())
    function = solve_logistic(X + 2.0**30, y, np.ones(len(y)), 1, Monitor())
    assert function.w == approx(expected_function.w, abs=1e-10)


def test_wide_fit_with_a_negligible_penalty_is_stationary():
    # For the two points ±x, the stationarity condition is m·(1 + exp(m)) = 2C·‖x‖², where m = w·x.
    x = np.array([3e20, 4e20, 0])
    margin = LogisticRegression(cost=1).fit([-x, x], [0, 1]).w @ x
    assert margin * (1 + np.exp(margin)) == approx(2 * 25e40, rel=1e-6)


def test_first_large_fit_does_not_import_numba():
    script = (
        "import sys, numpy as np; from marginlab.core import LogisticRegression;"
        "X = np.random.default_rng(0).normal(size=(5000, 5)); LogisticRegression().fit(X[:, 1:], X.sum(axis=1) > 0);"
        "print('numba' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
