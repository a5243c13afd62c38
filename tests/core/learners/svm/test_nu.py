"""The ν-SVM, compared with scikit-learn, SciPy and hand calculation."""

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import linprog
from sklearn.multiclass import OneVsOneClassifier
from sklearn.svm import NuSVC

from marginlab.core import SVM, Refusal, tune

KERNEL_CASES = [
    (SVM(), {"kernel": "linear"}),
    (SVM(kernel="radial", gamma=0.5), {"gamma": 0.5}),
    (SVM(kernel="polynomial", degree=2), {"kernel": "poly", "degree": 2, "gamma": 1, "coef0": 1}),
    (SVM(kernel="laplacian", gamma=0.5), {"kernel": lambda A, B: np.exp(-abs(A[:, None] - B).sum(axis=2) / 2)}),
    (SVM(kernel="custom", kernel_formula="exp(-distance^2)"), {"gamma": 1}),
]


def generate_overlapping_rows(seed, row_count=50, class_count=2):
    """Return `row_count` points from `class_count` overlapping normal classes, and their labels."""
    labels = np.arange(row_count) % class_count
    return np.random.default_rng(seed).normal(size=(row_count, 2)) + 1.5 * labels[:, None], labels


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("learner", "arguments"), KERNEL_CASES)
def test_cold_and_warm_fits_match_nusvc(learner, arguments, seed):
    X, labels = generate_overlapping_rows(seed)
    nu, weights = 0.61 + 0.07 * seed, np.random.default_rng(seed).uniform(0.5, 2, len(X)) if seed % 2 else None
    expected = NuSVC(nu=nu, tol=1e-9, **arguments).fit(X, labels, sample_weight=weights).decision_function(X)
    for start in (None, learner.with_settings(cost=30).fit(X, labels)):
        model = learner.with_settings(nu=nu).fit(X, labels, start, sample_weight=weights)
        assert model.decision_function(X) == approx(expected, abs=1e-3)
        assert model.gap < 1e-6
        assert np.average(model.slack > 0, weights=weights) <= nu
        assert nu <= np.average(np.isin(model.rows, model.support), weights=weights)


@pytest.mark.parametrize("learner", [SVM(nu=0.63), SVM(kernel="radial", gamma=0.5, nu=0.41)])
def test_large_offset_and_duplicate_rows_do_not_change_the_fit(learner):
    X, labels = generate_overlapping_rows(0)
    X = np.round(X * 64) / 64  # The offset is then added exactly.
    reference_estimator = NuSVC(
        nu=learner.nu, kernel="linear" if learner.is_linear else "rbf", gamma=0.5, tol=1e-9
    ).fit(X, labels)
    model = learner.fit(np.tile(X, (2, 1)) + 2**30, np.tile(labels, 2))
    assert model.decision_function(X + 2**30) == approx(reference_estimator.decision_function(X), abs=1e-3)


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_equivalent_cost_is_inversely_proportional_to_squared_feature_scale(scale):
    X, labels = generate_overlapping_rows(0, 600)
    expected = abs(NuSVC(nu=0.611, kernel="linear", tol=1e-9).fit(X, labels).dual_coef_).max()
    assert SVM(nu=0.611).fit(X * scale, labels).equivalent_cost * scale**2 == approx(expected, rel=1e-4)


@pytest.mark.parametrize("start_cost", [None, 1e-4, 0.2, 0.45, 1e6])
def test_non_unique_rho_is_interval_midpoint_for_every_warm_start(start_cost):
    # At ν = ½, α = C at x = ±1 and 0 at x = ±3, so w = 2C. Every ρ = 1/C from 2 to 6 is optimal.
    X, labels = [[-3], [-1], [1], [3]], list("aabb")
    model = SVM(nu=0.5).fit(X, labels, start_cost and SVM(cost=start_cost).fit(X, labels))
    assert (model.equivalent_cost, model.w[0], model.b) == approx((1 / 4, 1 / 2, 0))


def test_maximum_nu_gives_the_largest_cost_at_which_every_row_is_bounded():
    # w = 8C, and the outer points reach their margins at 3w = 1.
    assert SVM(nu=1).fit([[-3], [-1], [1], [3]], list("aabb")).equivalent_cost == approx(1 / 24)


@pytest.mark.parametrize("nu", [0.05, 0.9])
def test_infeasible_nu_is_refused_with_the_feasible_range(nu):
    X, labels = generate_overlapping_rows(1)
    X[:20], labels[:20] = X[:20] - 1.5 * labels[:20, None], 0
    signed_rows = (2 * labels - 1)[:, None] * np.column_stack([X, np.ones(50)])
    bounds = [(None, None)] * 3 + [(0, None)] * 50
    min_slack = linprog([0] * 3 + [1] * 50, -np.hstack([signed_rows, np.eye(50)]), -np.ones(50), bounds=bounds).fun
    with pytest.raises(Refusal, match=f"nu={nu} is infeasible.* above {min_slack / 50:.4g} and at most 0.6\\."):
        SVM(nu=nu).fit(X, labels)


def test_nu_is_refused_if_every_cost_gives_zero_weights():
    with pytest.raises(Refusal, match="weights are all 0"):
        SVM(nu=0.5).fit([[0, 0], [1, 1], [0, 1], [1, 0]], list("aabb"))


def test_each_binary_classifier_has_the_requested_nu():
    X, labels = generate_overlapping_rows(0, 60, 3)
    expected = OneVsOneClassifier(NuSVC(nu=0.57, gamma=0.5, tol=1e-9)).fit(X, labels).decision_function(X)
    model = SVM(kernel="radial", gamma=0.5, nu=0.57).fit(X, labels)
    assert model.decision_function(X) == approx(expected, abs=1e-4)


def test_tuning_varies_nu_instead_of_the_cost_and_matches_nusvc():
    X, labels = generate_overlapping_rows(0)
    tuning = tune(SVM(kernel="radial", gamma=0.5, nu=0.5), X, labels, folds=3)
    is_held_out, index = tuning.folds == 0, tuning.grid["nu"].index(0.6)
    estimator = NuSVC(nu=0.6, gamma=0.5, tol=1e-9).fit(X[~is_held_out], labels[~is_held_out])
    assert list(tuning.grid) == ["nu"]
    assert tuning.fold_scores[index, 0] == approx(estimator.score(X[is_held_out], labels[is_held_out]))


def test_setting_one_of_cost_budget_and_nu_replaces_the_others():
    assert SVM(nu=0.3).with_settings(budget=2) == SVM(budget=2)
    assert SVM(budget=2).with_settings(nu=0.3) == SVM(nu=0.3)
    assert SVM(nu=0.3).with_settings(cost=5) == SVM(cost=5)
    with pytest.raises(Refusal, match=r"budget=2 or nu=0\.3"):
        SVM(budget=2, nu=0.3)
