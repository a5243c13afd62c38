"""Sample weights, compared with scikit-learn and with tables whose rows are repeated."""

import numpy as np
import pytest
from pytest import approx
from sklearn import linear_model
from sklearn.svm import SVC

from marginlab.core import LDA, SVM, LogisticRegression, MaximalMargin, Perceptron, Refusal, tune
from marginlab.core.learners.probabilities.platt import fit_sigmoid

CLASSIFIERS = [
    SVM(),
    SVM(kernel="radial"),
    SVM(kernel="polynomial", degree=2, standardize=True),
    SVM(kernel="laplacian", balance=True, multiclass="one-vs-all"),
    SVM(loss="squared-hinge", standardize=True),
    MaximalMargin(kernel="radial"),
    LogisticRegression(cost=1, standardize=True, balance=True),
]


def generate_weighted_rows(class_count=2, row_count=36):
    """Return `(X, labels, weights)` for `row_count` rows of `class_count` classes. Weights are 0 to 3."""
    rng = np.random.default_rng(0)
    labels = np.arange(row_count) % class_count
    return rng.normal(size=(row_count, 2)) * [1, 3] + labels[:, None], labels, rng.integers(0, 4, row_count)


@pytest.mark.parametrize("class_count", [2, 3])
@pytest.mark.parametrize("learner", CLASSIFIERS)
def test_integer_weights_equal_repeated_rows(learner, class_count):
    X, labels, weights = generate_weighted_rows(class_count)
    expected = learner.fit(X.repeat(weights, 0), labels.repeat(weights)).decision_function(X)
    for start in (None, learner.fit(X, labels)):
        assert learner.fit(X, labels, start, sample_weight=weights).decision_function(X) == approx(expected, abs=1e-5)


def test_fractional_weights_match_scikit_learn():
    X, labels, weights = generate_weighted_rows()
    weights = weights * 0.7 + 0.01
    for learner, estimator in [
        (SVM(kernel="radial", gamma=0.3), SVC(gamma=0.3, tol=1e-9)),
        (SVM(), SVC(kernel="linear", tol=1e-9)),
        (LogisticRegression(cost=1), linear_model.LogisticRegression(solver="newton-cholesky", tol=1e-12)),
    ]:
        expected = estimator.fit(X, labels, sample_weight=weights).decision_function(X)
        assert learner.fit(X, labels, sample_weight=weights).decision_function(X) == approx(expected, abs=1e-4)


def test_weights_that_sum_to_one_give_the_unweighted_gamma():
    X, _, _ = generate_weighted_rows()
    gamma = SVM(kernel="radial").for_data(X, np.full(len(X), 1 / len(X))).gamma
    assert gamma == approx(1 / X.var(axis=0, ddof=1).sum())


def test_class_with_zero_weight_is_excluded():
    X, labels, _ = generate_weighted_rows(3)
    model = SVM().fit(X, labels, sample_weight=labels != 1)
    assert model.classes.tolist() == [0, 2]
    assert model.w == approx(SVC(kernel="linear", tol=1e-9).fit(X[labels != 1], labels[labels != 1]).coef_[0], abs=1e-4)


@pytest.mark.parametrize("folds", [3, "all"])
@pytest.mark.parametrize("class_count", [2, 3])
@pytest.mark.parametrize("learner", [SVM(kernel="radial", gamma=0.3), *CLASSIFIERS[:4]])
def test_cross_validation_fits_each_fold_with_its_weights(learner, class_count, folds):
    X, labels, weights = generate_weighted_rows(class_count, 24)
    tuning = tune(learner, X, labels, {}, folds, sample_weight=weights)
    X, labels, weights = X[weights > 0], labels[weights > 0], weights[weights > 0]
    for fold, accuracy in enumerate(tuning.fold_scores):
        is_held_out = tuning.folds == fold
        rows = np.arange(len(X)).repeat(weights * ~is_held_out)
        assert accuracy == approx(learner.fit(X[rows], labels[rows]).score(X[is_held_out], labels[is_held_out]))
    assert "count each row once" in tuning.note


def test_platt_sigmoid_treats_weights_as_repeated_rows():
    X, labels, weights = generate_weighted_rows()
    signs = 2.0 * labels - 1
    expected = fit_sigmoid(X[:, 0].repeat(weights), signs.repeat(weights))
    assert fit_sigmoid(X[:, 0], signs, weights.astype(float)) == approx(expected)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, -2, 1, 1], r"sample_weight\[1\] is −2"),
        ([1, 1, np.nan, 1], r"sample_weight\[2\] is nan"),
        ([np.inf, 1, 1, 1], r"sample_weight\[0\] is inf"),
        ([1, 1], "each of 4 rows"),
        (list("abcd"), "must hold real numbers"),
        ([1, 1, 0, 0], "every row of the class b"),
    ],
)
def test_invalid_weights_are_refused(weights, message):
    with pytest.raises(Refusal, match=message):
        SVM().fit([[0], [1], [2], [3]], list("aabb"), sample_weight=weights)


@pytest.mark.parametrize("learner", [Perceptron(), LDA()])
def test_learner_without_weight_support_accepts_only_zero_and_one(learner):
    X, labels, weights = generate_weighted_rows()
    with pytest.raises(Refusal, match="cannot use row weights"):
        learner.fit(X, labels, sample_weight=weights)
    expected = learner.fit(X[weights > 0], labels[weights > 0]).w
    assert learner.fit(X, labels, sample_weight=weights > 0).w == approx(expected)
