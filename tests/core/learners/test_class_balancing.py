"""Class balancing, compared with scikit-learn and with repeated rows."""

import numpy as np
import pytest
from pytest import approx
from sklearn.linear_model import LogisticRegression as SklearnLogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.multiclass import OneVsOneClassifier
from sklearn.svm import SVC

from marginlab.core import SVM, LogisticRegression, Monitor, Refusal, tune
from tests.support.imbalanced_data import make_imbalanced_data

SKLEARN_KERNEL_ARGUMENTS = {
    "linear": {"kernel": "linear"},
    "polynomial": {"kernel": "poly", "coef0": 1},
    "radial": {},
}


# One case for each solver: subsampled primal, dual, primal after interior point, and dual with working sets.
SOLVER_CASES = [
    ("linear", 400, 2),
    ("polynomial", 90, 2),
    ("linear", 60, 50),
    ("polynomial", 600, 4),
    ("radial", 900, 3),
]


@pytest.mark.parametrize(("kernel", "row_count", "feature_count"), SOLVER_CASES)
def test_balanced_svm_agrees_with_scikit_learn(kernel, row_count, feature_count):
    X, y = make_imbalanced_data(row_count, feature_count)
    model = SVM(kernel=kernel, gamma=0.5, cost=0.3, balance=True).fit(X, y)
    reference_estimator = SVC(
        **{"gamma": 0.5} | SKLEARN_KERNEL_ARGUMENTS[kernel], C=0.3, class_weight="balanced", tol=1e-7
    ).fit(X, y)
    assert model.decision_function(X) == approx(reference_estimator.decision_function(X), abs=2e-3, rel=2e-3)
    assert model.gap <= 1e-6


@pytest.mark.parametrize(("kernel", "row_count", "feature_count"), SOLVER_CASES)
@pytest.mark.parametrize("cost", [1e-6, 1, 1e6])
def test_row_weight_equals_repeating_the_row(kernel, row_count, feature_count, cost):
    X, y = make_imbalanced_data(row_count // 5 * 5, feature_count, positive_interval=5)
    repeat_counts, learner = np.where(y > 0, 4, 1), SVM(kernel=kernel, gamma=0.5, cost=cost, balance=True)
    model = learner.fit(X, y)
    unweighted_model = learner.with_settings(balance=False, cost=cost * 5 / 8).fit(
        X.repeat(repeat_counts, 0), y.repeat(repeat_counts)
    )
    assert model.objective == approx(unweighted_model.objective, rel=1e-6)
    assert model.decision_function(X) == approx(unweighted_model.decision_function(X), abs=1e-4, rel=1e-4)


@pytest.mark.parametrize("kernel", SKLEARN_KERNEL_ARGUMENTS)
def test_warm_start_does_not_change_the_fit(kernel):
    (X, y), model = make_imbalanced_data(120), None
    for row_count, cost, balance in [(120, 1, False), (120, 1, True), (119, 1, True), (119, 3, True), (120, 3, False)]:
        learner = SVM(kernel=kernel, gamma=1, cost=cost, balance=balance)
        model = learner.fit(X[:row_count], y[:row_count], start=model)
        assert model.decision_function(X) == approx(
            learner.fit(X[:row_count], y[:row_count]).decision_function(X), abs=1e-6
        )


def test_logistic_regression_agrees_with_scikit_learn():
    X, y = make_imbalanced_data(200, 3)
    model = LogisticRegression(balance=True).fit(X, y)
    reference_estimator = SklearnLogisticRegression(
        C=np.inf, class_weight="balanced", solver="newton-cholesky", tol=1e-12
    ).fit(X, y)
    assert [*model.w, model.b] == approx([*reference_estimator.coef_[0], *reference_estimator.intercept_], rel=1e-7)


def test_each_class_pair_and_fold_is_balanced_separately():
    X, y = make_imbalanced_data(140)
    y[::5], learner = 2, SVM(kernel="radial", gamma=1, balance=True)
    reference_estimator = OneVsOneClassifier(SVC(gamma=1, class_weight="balanced", tol=1e-8))
    model = learner.fit(X, y)
    assert model.decision_function(X) == approx(reference_estimator.fit(X, y).decision_function(X), abs=1e-4)
    assert all(member.problem.is_balanced for member in learner.fit(X, y, start=model).members)
    tuning = tune(learner, X, y, {}, 4)
    assert tuning.fold_scores == approx(cross_val_score(reference_estimator, X, y, cv=PredefinedSplit(tuning.folds)))


def test_budget_limits_the_weighted_slack():
    X, y = make_imbalanced_data(70)
    model = SVM(cost=0.1, balance=True).fit(X, y)
    budget = np.maximum(1 - y * model.decision_function(X), 0) @ np.where(y > 0, 70 / 20, 70 / 120)
    assert model.figures()["total_slack"] == approx(budget)
    assert SVM(budget=budget, balance=True).fit(X, y).w == approx(model.w, rel=1e-6)
    with pytest.raises(Refusal, match="only 70"):
        SVM(budget=70, balance=True).fit(X, y)


def test_worked_solution_and_smo_steps_use_per_row_costs():
    """The per-row costs are 3/40 and 3/20. Each α is at its upper bound, so w = 3/20·3 − 3/40·(0 + 1) = 3/8."""
    model = SVM(cost=0.1, balance=True).fit([[0], [1], [3]], list("aab"))
    cards, exact_values = model.build_worked_solution(np.arange(1, 4))
    assert exact_values["w"] == ["3/8"]
    assert cards[0].lines[-2:] == ("Cᵢ = 3/40 for y = −1", "Cᵢ = 3/20 for y = +1")
    assert cards[4].lines[:2] == ("α₁ = α₂ = 3/40, its cost", "α₃ = 3/20, its cost")
    timeline = model.build_timeline("solver", np.arange(1, 4), Monitor())
    assert timeline.compute_frame(timeline.last_step - 1, Monitor()).model.beta == approx([-0.075, -0.075, 0.15])
