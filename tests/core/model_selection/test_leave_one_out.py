"""Leave-one-out cross-validation, compared with a cold-start refit for each row."""

import numpy as np
import pytest
from sklearn.model_selection import LeaveOneOut, cross_val_score
from sklearn.svm import SVC

from marginlab.app.document.learner_settings import format_learner_label
from marginlab.core import LDA, SVM, LogisticRegression, MaximalMargin, Monitor, Perceptron, Refusal, tune
from marginlab.core.errors import Canceled
from marginlab.core.solvers.dual.perturbation_bound import PerturbationBound

LEARNERS = [
    SVM(),
    SVM(cost=0.001),
    SVM(cost=1e8),
    SVM(budget=8),
    SVM(kernel="polynomial", degree=2, cost=3),
    SVM(kernel="radial", gamma=1, cost=0.01),
    SVM(kernel="radial", gamma=1, cost=10),
    SVM(kernel="radial", gamma=300, multiclass="one-vs-all"),
    SVM(kernel="radial", gamma=1, standardize=True),
    SVM(square_terms=True, multiclass="cascade"),
    SVM(balance=True),
    SVM(balance=True, cost=0.001),
    SVM(kernel="radial", gamma=1, balance=True, multiclass="one-vs-all"),
    SVM(kernel="radial"),
    LogisticRegression(),
    LogisticRegression(balance=True),
    LDA(),
    Perceptron(epochs=5),
]


def make_overlapping_data(row_count, class_count=2, seed=0):
    codes = np.arange(row_count) % class_count
    return np.random.default_rng(seed).normal(size=(row_count, 2)) + codes[:, None], codes


def compute_refit_scores(learner, X, labels):
    models = (learner.fit(np.delete(X, row, 0), np.delete(labels, row)) for row in range(len(X)))
    return [float(model.predict([x])[0] == label) for model, x, label in zip(models, X, labels, strict=True)]


def compute_tuning_scores(learner, X, labels):
    return tune(learner, X, labels, {}, "all").fold_scores.tolist()


@pytest.mark.parametrize("learner", LEARNERS, ids=format_learner_label)
@pytest.mark.parametrize(("classes", "decimals"), [(2, 9), (2, 0), (3, 9)])
def test_scores_equal_refits_without_each_row(learner, classes, decimals):
    X, labels = make_overlapping_data(36, classes)
    X = X.round(decimals)  # Integers produce duplicate rows and ties.
    if getattr(learner, "budget", None):
        learner = learner.with_settings(budget=21 if classes == 3 else 28)
    assert compute_tuning_scores(learner, X, labels) == compute_refit_scores(learner, X, labels)


@pytest.mark.parametrize("cost", [0.01, 1, 100])
def test_class_weights_are_recomputed_without_the_row(cost):
    X, codes = make_overlapping_data(33, 4)
    learner, labels = SVM(kernel="radial", gamma=1, cost=cost, balance=True), codes == 2
    assert compute_tuning_scores(learner, X, labels) == compute_refit_scores(learner, X, labels)


@pytest.mark.parametrize("cost", [1e-5, 0.01])
def test_tied_classes_are_resolved_as_in_a_refit(cost):
    """With random labels, several one-versus-all classifiers have the same decision value, f = −1."""
    learner, labels = SVM(cost=cost, multiclass="one-vs-all"), np.arange(23) % 3
    for seed in range(6):
        X = np.random.default_rng(seed).normal(size=(23, 2)).round()
        assert compute_tuning_scores(learner, X, labels) == compute_refit_scores(learner, X, labels)


def test_hard_margin_scores_equal_refits():
    X, labels = make_overlapping_data(30)
    learner = MaximalMargin(kernel="radial", gamma=2)
    assert compute_tuning_scores(learner, X, labels) == compute_refit_scores(learner, X, labels)
    with pytest.raises(Refusal, match="not separable"):
        compute_tuning_scores(MaximalMargin(), X, labels)


def test_grid_scores_agree_with_scikit_learn():
    X, labels = make_overlapping_data(61)
    tuning = tune(SVM(kernel="radial", gamma=0.5), X, labels, {"cost": [10, 1]}, "all")
    for cost, scores in zip([10, 1], tuning.fold_scores, strict=True):
        assert (scores == cross_val_score(SVC(C=cost, gamma=0.5, tol=1e-8), X, labels, cv=LeaveOneOut())).all()


def test_singleton_class_row_counts_as_misclassified():
    tuning = tune(SVM(cost=100), [[0], [1], [2], [9]], list("aaab"), {}, "all")
    assert tuning.fold_scores.tolist() == [1, 1, 1, 0]
    assert "class of one row" in tuning.note


def test_each_cell_is_reported_and_search_can_be_canceled():
    monitor, progress_reports = Monitor(), []

    def record_and_cancel(tuning):
        progress_reports.append((monitor.fraction, np.isnan(tuning.scores).tolist()))
        monitor.cancel()

    with pytest.raises(Canceled):
        tune(
            SVM(), *make_overlapping_data(30), {"cost": [1, 10]}, "all", monitor=monitor, on_progress=record_and_cancel
        )
    assert progress_reports == [(0.5, [False, True])]


def test_invalid_fold_count_message_mentions_leave_one_out():
    with pytest.raises(Refusal, match=r"number of folds.*“all”"):
        tune(SVM(), *make_overlapping_data(30), folds="every")


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize(
    "params", [{"kernel": "radial"}, {"kernel": "radial", "standardize": True}, {"standardize": True}]
)
def test_scaling_is_recomputed_without_the_row(params, seed):
    """`X` has a heavy-tailed feature, a single-row indicator, and a scale ratio near the standardization threshold."""
    rng = np.random.default_rng(seed)
    X, labels = make_overlapping_data(40, 2 + seed % 2, seed)
    X = np.column_stack([X * [1, 9], rng.standard_t(3, 40), np.arange(40) == 0, np.ones(40)][: 1 + seed % 4])
    learner = SVM(cost=10.0 ** (seed % 5 - 2), balance=seed % 3 == 0, **params)
    assert compute_tuning_scores(learner, X, labels) == compute_refit_scores(learner, X, labels)


@pytest.mark.parametrize("params", [{}, {"kernel": "radial", "gamma": 0.5}])
@pytest.mark.parametrize("cost", [0.01, 1, 100])
def test_decision_value_change_after_rescaling_is_within_perturbation_bound(params, cost):
    X, labels = make_overlapping_data(50)
    X -= X.mean(axis=0)
    learner = SVM(cost=cost, **params)
    model = learner.fit(X, labels)
    perturbation_bound = PerturbationBound(X, model.alpha * model.problem.y, model.kernel)
    for scale_ratios in np.random.default_rng(0).uniform(0.9, 1.1, (10, 2)):
        rescaled_points = X * np.sqrt(scale_ratios)
        value_changes = np.abs(
            learner.fit(rescaled_points, labels).decision_function(rescaled_points) - model.decision_function(X)
        )
        bounds = np.array([perturbation_bound.compute_bound(x, scale_ratios) for x in X])
        assert (value_changes <= bounds).all()
        assert (
            learner.is_linear or bounds.max() < 100 * value_changes.max()
        )  # Rescaling does not move a line through three points.
