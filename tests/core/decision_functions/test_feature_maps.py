"""Tests that a fit with a feature map equals the fit of the same learner on explicitly transformed points."""

import numpy as np
import pytest
from pytest import approx
from sklearn.preprocessing import PolynomialFeatures
from sklearn.svm import SVC

from marginlab.core import LDA, SVM, Adaline, KernelPerceptron, LogisticRegression, MaximalMargin, Perceptron, Refusal

X = np.random.default_rng(0).normal(size=(60, 2))
LABELS = np.square(X).sum(axis=1) + np.random.default_rng(1).normal(size=60) > 1.5
XOR_POINTS, XOR_LABELS = [[-1, -1], [-1, 1], [1, -1], [1, 1]], [0, 1, 1, 0]


def test_xor_is_separated_by_the_product_term():
    model = MaximalMargin(feature_map="x1, x1*x2").fit(XOR_POINTS, XOR_LABELS)
    assert [*model.w, model.b] == approx([0, -1, 0])
    assert model.decision_function([[2, 3]]) == approx([-6])


@pytest.mark.parametrize("degree", [2, 3, 5])
def test_polynomial_features_match_scikit_learn(degree):
    mapped_points = PolynomialFeatures(degree, include_bias=False).fit_transform(X / 2)
    reference_estimator = SVC(kernel="linear", tol=1e-9).fit(mapped_points, LABELS)
    model = SVM(polynomial_features=degree).fit(X / 2, LABELS)
    assert model.w == approx(reference_estimator.coef_[0], abs=1e-4)
    assert model.decision_function(X / 2) == approx(reference_estimator.decision_function(mapped_points), abs=1e-4)


@pytest.mark.parametrize("learner_type", [SVM, Perceptron, KernelPerceptron, Adaline, LDA, LogisticRegression])
@pytest.mark.parametrize("labels", [LABELS, np.arange(60) % 3])
def test_standardization_is_applied_after_the_feature_map(learner_type, labels):
    points = np.column_stack([np.exp(X[:, 0]), X[:, 0] * X[:, 1], X[:, 1] ** 2])
    points = (points - points.mean(axis=0)) / points.std(axis=0, ddof=1)
    model = learner_type(feature_map="exp(x1), x1*x2, x2^2", standardize=True).fit(X, labels)
    assert model.decision_function(X) == approx(learner_type().fit(points, labels).decision_function(points), abs=1e-5)


def test_inactive_parameters_do_not_change_the_fit():
    assert len(SVM(feature_map="x1", polynomial_features=3, square_terms=True).fit(X, LABELS).w) == 1
    rbf_learner = SVM(kernel="radial")
    actual = rbf_learner.with_settings(feature_map="log(x7)").fit(X, LABELS).decision_function(X)
    assert actual == approx(rbf_learner.fit(X, LABELS).decision_function(X))


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"feature_map": "x1, log(x2)"}, r"At row 1, where x = \(−1, −1\), .* log\(x₂\) is undefined"),
        ({"feature_map": "1/(x1 - 1)"}, r"At row 3, .* is infinite"),
        ({"feature_map": "exp(300x2)"}, r"At row 2, .* is larger than"),
        ({"feature_map": "x3"}, "uses x3, but the data has 2 features"),
        ({"feature_map": "1, 2"}, "needs a variable"),
        ({"polynomial_features": 100}, "5,150 terms, and the limit is 2,500 features"),
    ],
)
def test_invalid_map_is_refused_with_its_cause(params, message):
    with pytest.raises(Refusal, match=message):
        SVM(**params).fit(XOR_POINTS, XOR_LABELS)


def test_prediction_is_refused_where_the_map_is_undefined():
    model = SVM(feature_map="sqrt(x1)").fit([[1], [9]], ["a", "b"])
    with pytest.raises(Refusal, match="At row 2"):
        model.predict([[1], [-1]])


@pytest.mark.parametrize("learner_type", [SVM, MaximalMargin])
def test_weight_of_an_unused_xor_term_is_exactly_zero(learner_type):
    assert learner_type(feature_map="x1, x1*x2").fit(XOR_POINTS, XOR_LABELS).w[0] == 0


def test_quadratic_kernel_gives_the_same_svm_as_its_feature_map():
    kernel_model = SVM(kernel="polynomial", degree=2, gamma=1, coef0=0).fit(X, LABELS)
    mapped_model = SVM(feature_map="x1², √2·x1·x2, x2²").fit(X, LABELS)
    expected = SVC(kernel="poly", degree=2, gamma=1, coef0=0, tol=1e-9).fit(X, LABELS).decision_function(X + 0.5)
    assert mapped_model.decision_function(X + 0.5) == approx(expected, abs=1e-4)
    assert mapped_model.decision_function(X + 0.5) == approx(kernel_model.decision_function(X + 0.5), abs=1e-7)
    assert mapped_model.margin == approx(kernel_model.margin)
    assert mapped_model.support.tolist() == kernel_model.support.tolist()
