"""`predict_proba` and `score`, compared with scikit-learn and SciPy."""

import itertools

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import minimize
from scipy.special import expit
from sklearn import linear_model
from sklearn.calibration import CalibratedClassifierCV
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import PredefinedSplit
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from marginlab.core import LDA, SVM, LogisticRegression, Refusal
from marginlab.core.learners import CLASSIFIERS
from marginlab.core.learners.probabilities import platt


def create_blobs(class_count=2, row_count=90):
    y = np.arange(row_count) % class_count
    centers = np.column_stack([np.cos(2 * np.pi * y / class_count), np.sin(2 * np.pi * y / class_count)])
    return centers + np.random.default_rng(0).normal(size=(row_count, 2)), y


def test_logistic_probabilities_and_score_match_sklearn():
    X, y = create_blobs()
    model, reference_estimator = (
        LogisticRegression().fit(X, y),
        linear_model.LogisticRegression(C=1e12, tol=1e-10).fit(X, y),
    )
    assert model.predict_proba(X) == approx(reference_estimator.predict_proba(X), abs=1e-6)
    assert model.score(X, y) == reference_estimator.score(X, y)


def test_lda_log_odds_match_sklearn_up_to_degrees_of_freedom():
    X, y = create_blobs()
    log_odds = LinearDiscriminantAnalysis(solver="lsqr").fit(X, y).decision_function(X) * (len(X) - 2) / len(X)
    assert LDA().fit(X, y).predict_proba(X)[:, 1] == approx(expit(log_odds))


@pytest.mark.parametrize("groups", [None, np.arange(90) // 6])
@pytest.mark.parametrize(("kernel", "sklearn_kernel"), [("linear", "linear"), ("radial", "rbf")])
def test_platt_scaling_matches_sklearn_sigmoid_calibration(kernel, sklearn_kernel, groups):
    X, y = create_blobs()
    folds = platt.assign_calibration_folds(2.0 * y - 1, groups)
    assert groups is None or all(len(set(folds[groups == group])) == 1 for group in groups)
    reference_estimator = CalibratedClassifierCV(
        SVC(kernel=sklearn_kernel, gamma=0.5, tol=1e-9), cv=PredefinedSplit(folds), ensemble=False
    ).fit(X, y)
    model = SVM(kernel=kernel, gamma=0.5, cost=1, standardize=False).fit(X, y)
    assert model.predict_proba(X + 0.1, groups) == approx(reference_estimator.predict_proba(X + 0.1), abs=1e-4)


def test_platt_scaling_is_lazy_and_cached(monkeypatch):
    row_counts, fit_binary = [], SVM.fit_binary

    def record_fit(self, problem, start, monitor):
        row_counts.append(len(problem.y))
        return fit_binary(self, problem, start, monitor)

    monkeypatch.setattr(SVM, "fit_binary", record_fit)
    X, y = create_blobs()
    model = SVM().fit(X, y)
    assert row_counts == [90]
    assert model.predict_proba(X[:1]) == approx(model.predict_proba(X)[:1])
    assert row_counts == [90] + [72] * 5


def test_one_vs_all_probabilities_match_sklearn():
    X, y = create_blobs(3)
    reference_estimator = OneVsRestClassifier(linear_model.LogisticRegression(C=1e12, tol=1e-10)).fit(X, y)
    model = LogisticRegression(multiclass="one-vs-all").fit(X, y)
    assert model.predict_proba(X) == approx(reference_estimator.predict_proba(X), abs=1e-6)


def test_pairwise_coupling_minimizes_its_objective():
    X, y = create_blobs(4)
    model = LogisticRegression().fit(X, y)
    pairwise_probabilities = [expit(member.decision_function(X[:1])[0]) for member in model.members]

    def compute_objective(p):
        pairs = zip(itertools.combinations(range(4), 2), pairwise_probabilities, strict=True)
        return sum((r * p[i] - (1 - r) * p[j]) ** 2 for (i, j), r in pairs)

    constraint = {"type": "eq", "fun": lambda p: p.sum() - 1}
    expected = minimize(compute_objective, np.full(4, 0.25), constraints=constraint, tol=1e-14).x
    assert model.predict_proba(X[:1])[0] == approx(expected, abs=1e-5)


def test_cascade_probabilities_follow_chain_rule_in_class_order():
    X, y = create_blobs(3)
    model = LogisticRegression(multiclass="cascade", order=("2", "0")).fit(X, y)
    first_probability, second_probability = (expit(member.decision_function(X)) for member in model.members)
    assert model.predict_proba(X) == approx(
        np.column_stack(
            [
                (1 - first_probability) * second_probability,
                (1 - first_probability) * (1 - second_probability),
                first_probability,
            ]
        )
    )


@pytest.mark.parametrize("class_count", [2, 3])
@pytest.mark.parametrize("name", CLASSIFIERS)
def test_probabilities_sum_to_one_and_favor_true_class(name, class_count):
    X, y = create_blobs(class_count, 30)
    X = 0.1 * X + np.eye(3)[y, :2]
    model = CLASSIFIERS[name]().fit(X, y)
    probabilities = model.predict_proba(np.vstack([X, [[1e9, -1e9]]]))
    assert probabilities.sum(axis=1) == approx(1)
    assert probabilities.min() >= 0
    assert np.mean(probabilities[:-1].argmax(axis=1) == y) > 0.9
    assert model.predict_proba(np.empty((0, 2))).shape == (0, class_count)


def test_platt_scaling_refuses_class_with_one_row():
    with pytest.raises(Refusal, match="rows of b in at least two folds"):
        SVM().fit([[0], [1], [3]], list("aab")).predict_proba([[2]])


def test_score_counts_unseen_class_as_error_and_validates_length():
    model = SVM().fit([[0], [4]], ["a", "b"])
    assert model.score([[0], [4], [5], [6]], ["a", "b", "b", "c"]) == 0.75
    with pytest.raises(Refusal, match="one label for each of the 2 points"):
        model.score([[0], [4]], ["a"])
