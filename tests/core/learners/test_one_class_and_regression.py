"""Tests of the one-class SVM and the regressors. The expected values come from scikit-learn or hand calculation."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn import linear_model, svm
from sklearn.metrics import r2_score

from marginlab.core import SVR, LeastSquares, OneClassSVM, Refusal, diagnose_model, diagnose_tuning, tune

RNG = np.random.default_rng(0)
X = RNG.normal(size=(60, 2))
TARGETS = np.sin(X[:, 0]) + X[:, 1] / 2 + 0.2 * RNG.normal(size=60)
INTEGER_WEIGHTS = RNG.integers(0, 4, 60)
LEARNERS = [OneClassSVM(nu=0.3), SVR(kernel="radial", cost=3), SVR(standardize=True), LeastSquares(square_terms=True)]


def fit_row_subset(learner, rows, **options):
    """Fit `learner` to `X[rows]`, and also to `TARGETS[rows]` if `learner.task.has_target`."""
    return learner.fit(X[rows], *([TARGETS[rows]] if learner.task.has_target else []), **options)


@pytest.mark.parametrize("nu", [0.1, 0.45])
def test_one_class_svm_matches_scikit_learn(nu):
    model = OneClassSVM(nu=nu, gamma=0.4).fit(X)
    reference_model = svm.OneClassSVM(nu=nu, gamma=0.4, tol=1e-9).fit(X)
    assert model.decision_function(X + 0.1) == approx(reference_model.decision_function(X + 0.1), abs=1e-5)
    assert model.predict(X + 0.1).tolist() == reference_model.predict(X + 0.1).tolist()
    assert model.rho == approx(reference_model.offset_[0], rel=1e-5)
    assert model.outlier_count == np.count_nonzero(model.predict(X) == -1)
    assert model.outlier_count <= nu * len(X) <= len(model.support)


@pytest.mark.parametrize(("kernel", "sklearn_kernel"), [("linear", "linear"), ("radial", "rbf")])
def test_svr_matches_scikit_learn(kernel, sklearn_kernel):
    model = SVR(kernel=kernel, gamma=0.5, cost=2, epsilon=0.2).fit(X, TARGETS)
    expected = svm.SVR(kernel=sklearn_kernel, gamma=0.5, C=2, epsilon=0.2, tol=1e-9).fit(X, TARGETS).predict(X)
    assert model.predict(X) == approx(expected, abs=1e-5)
    assert model.score(X, TARGETS) == approx(r2_score(TARGETS, expected), rel=1e-5)
    assert model.figures()["training_rmse"] == approx(np.sqrt(np.mean((expected - TARGETS) ** 2)), rel=1e-5)


def test_weighted_least_squares_matches_scikit_learn_on_offset_features():
    model = LeastSquares().fit(X + 1e8, TARGETS, sample_weight=INTEGER_WEIGHTS)
    reference_model = linear_model.LinearRegression().fit(X, TARGETS, INTEGER_WEIGHTS)
    assert model.w == approx(reference_model.coef_, rel=1e-6)
    assert model.predict(X + 1e8) == approx(reference_model.predict(X), abs=1e-6)


@pytest.mark.parametrize("learner", LEARNERS, ids=lambda learner: learner.name)
def test_integer_weights_equal_repeated_rows(learner):
    weighted_model = fit_row_subset(learner, np.arange(60), sample_weight=INTEGER_WEIGHTS)
    repeated_model = fit_row_subset(learner, np.repeat(np.arange(60), INTEGER_WEIGHTS))
    assert weighted_model.decision_function(X) == approx(repeated_model.decision_function(X), abs=1e-6)


@pytest.mark.parametrize("learner", LEARNERS, ids=lambda learner: learner.name)
def test_warm_start_from_any_task_does_not_change_the_fit(learner):
    expected = fit_row_subset(learner, np.arange(60)).decision_function(X)
    for other_learner in LEARNERS:
        model = fit_row_subset(learner, np.arange(60), start=fit_row_subset(other_learner, np.arange(50)))
        assert model.decision_function(X) == approx(expected, abs=1e-6)


@pytest.mark.parametrize("learner", LEARNERS, ids=lambda learner: learner.name)
@pytest.mark.parametrize("row_count", [1, 2, 60])
def test_model_descriptions_contain_no_classification_terms(learner, row_count):
    model = fit_row_subset(learner, np.arange(row_count))
    assert model.task is learner.task
    assert "multiclass" not in learner.get_active_parameters()
    assert "training_errors" not in model.figures()
    assert all(len(values) == row_count for _, values in model.get_row_values().values())
    descriptions = (
        model.build_explanation(),
        model.build_textbook_cards(),
        model.describe_row(0),
        model.describe_prediction(X[0]),
    )
    assert all(descriptions)
    assert "classif" not in str(descriptions).lower()
    with pytest.raises(Refusal, match="predict_proba needs a classifier"):
        model.predict_proba(X)


@pytest.mark.parametrize("learner", LEARNERS, ids=lambda learner: learner.name)
def test_empty_data_and_invalid_weights_are_refused(learner):
    with pytest.raises(Refusal, match="no points"):
        fit_row_subset(learner, np.arange(0))
    with pytest.raises(Refusal, match=r"sample_weight\[1\] is −1"):
        fit_row_subset(learner, np.arange(2), sample_weight=[1, -1])
    with pytest.raises(Refusal, match="sample_weight is 0 for all 2 rows"):
        fit_row_subset(learner, np.arange(2), sample_weight=[0, 0])


@pytest.mark.parametrize(
    ("targets", "expected_message"),
    [(["a", "b"], r"y\[0\] is 'a'"), ([1, np.nan], r"y\[1\] is nan"), ([1, None], r"y\[1\] is None"), ([1], "shape")],
)
def test_invalid_targets_are_refused(targets, expected_message):
    with pytest.raises(Refusal, match=expected_message):
        SVR().fit(X[:2], targets)


@pytest.mark.parametrize("learner", LEARNERS[1:], ids=lambda learner: learner.name)
def test_constant_target_gives_a_constant_function_and_a_note(learner):
    model = learner.fit(X, targets := np.full(60, 0.3))
    assert model.predict(X + 5) == approx(targets)
    assert "training_r2" not in model.figures()
    assert [diagnostic.kind for diagnostic in diagnose_model(model, learner, X, targets)] == ["constant_target"]


def test_data_frame_columns_are_matched_by_name():
    frame = pd.DataFrame(X, columns=["u", "v"])
    assert SVR().fit(frame, TARGETS).predict(frame[["v", "u"]]) == approx(SVR().fit(X, TARGETS).predict(X))


@pytest.mark.parametrize(
    ("learner", "targets", "expected_kind", "expected_parameter"),
    [
        (SVR(kernel="radial"), 1000 * TARGETS, "underfitting", "cost"),
        (SVR(), TARGETS / 1000, "constant_function", "epsilon"),
        (SVR(kernel="radial", gamma=1000), TARGETS, "overfitting", "gamma"),
        (OneClassSVM(kernel="linear"), None, "constant_function", "kernel"),
    ],
)
def test_degenerate_fit_has_diagnostic_with_suggested_fix(learner, targets, expected_kind, expected_parameter):
    model = learner.fit(X) if targets is None else learner.fit(X, targets)
    [diagnostic] = diagnose_model(model, learner, X, targets)
    assert diagnostic.kind == expected_kind
    assert expected_parameter in diagnostic.fix.settings


@pytest.mark.parametrize("folds", [4, "all"])
def test_tuned_rmse_matches_scikit_learn_on_the_same_folds(folds):
    points, targets, grid = X[:20], TARGETS[:20], {"cost": [0.1, 10], "epsilon": [0.05, 0.3], "gamma": [0.2, 2]}
    tuning = tune(SVR(kernel="radial"), points, targets, grid, folds)
    expected_rmse = np.empty((2, 2, 2))
    for cell in np.ndindex(2, 2, 2):
        cost, epsilon, gamma = tuning.get_cell_params(cell).values()
        estimator, squared_errors = svm.SVR(C=cost, epsilon=epsilon, gamma=gamma, tol=1e-9), np.empty(20)
        for is_held_out in tuning.folds == np.unique(tuning.folds)[:, None]:
            predictions = estimator.fit(points[~is_held_out], targets[~is_held_out]).predict(points[is_held_out])
            squared_errors[is_held_out] = (predictions - targets[is_held_out]) ** 2
        expected_rmse[cell] = np.sqrt(squared_errors.mean())
    assert tuning.losses == approx(expected_rmse, rel=1e-4)
    assert tuning.best_cell == np.unravel_index(expected_rmse.argmin(), (2, 2, 2))


def test_validation_set_scores_a_regressor_by_its_rmse():
    tuning = tune(LeastSquares(), X[:40], TARGETS[:40], {}, "validation", validation_data=(X[40:], TARGETS[40:]))
    predictions = linear_model.LinearRegression().fit(X[:40], TARGETS[:40]).predict(X[40:])
    assert tuning.losses == approx(np.sqrt(np.mean((predictions - TARGETS[40:]) ** 2)))


def test_tuning_on_noise_reports_no_improvement_over_mean_baseline():
    noise = np.random.default_rng(1).normal(size=60)
    tuning = tune(SVR(kernel="radial", gamma=3), X, noise, {"cost": [100]}, 3)
    assert "No better than the mean." in [diagnostic.headline for diagnostic in diagnose_tuning(tuning, X, noise)]


def test_one_class_tuning_requires_labeled_outliers():
    with pytest.raises(Refusal, match="60 of the 60 rows are inliers"):
        tune(OneClassSVM(), X, np.ones(60))
    labels = np.where(np.linalg.norm(X, axis=1) > 2, -1, 1)
    tuning = tune(OneClassSVM(gamma=0.1), X, labels, {"nu": [0.1, 0.9]}, 3)
    assert tuning.best.nu == 0.1
