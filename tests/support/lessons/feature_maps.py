"""The caption claims and question answers of the lesson `feature-maps`."""

import numpy as np
from pytest import approx
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import linear_kernel, rbf_kernel, sigmoid_kernel
from sklearn.svm import SVC

from tests.support.oracles import fit_reference_svc, get_training_data, is_separable
from tests.support.question_answers import answer_with_text, create_choice_case


def is_separable_only_with_product_feature(view_model, _):
    X, y = get_training_data(view_model)
    third_features = X.sum(axis=1), X[:, 0] ** 2, X.prod(axis=1)
    return (np.sign(X.prod(axis=1)) == y).all() and [
        is_separable(np.column_stack([X, feature]), y) for feature in third_features
    ] == [False, False, True]


def matches_reference_quadratic_kernel(view_model, _):
    """Return whether the fit and every pin have the decision function of an SVC with K = (x·z)²."""
    X, _ = get_training_data(view_model)
    expected_values = fit_reference_svc(view_model, kernel="poly", degree=2, gamma=1, coef0=0).decision_function(X)
    return all(
        fit.model.decision_function(X) == approx(expected_values, abs=1e-3)
        for fit in (view_model.fit, *view_model.pinned_fits)
    )


def expect_min_eigenvalue(compute_gram_matrix, expected_eigenvalue):
    def has_expected_eigenvalue(view_model, _):
        eigenvalues = np.linalg.eigvalsh(compute_gram_matrix(get_training_data(view_model)[0]))
        return view_model.linked_view.name == "kernel" and eigenvalues[0] == approx(expected_eigenvalue, rel=5e-3)

    return has_expected_eigenvalue


def is_sigmoid_kernel_indefinite(view_model, view_models):
    has_expected_eigenvalue = expect_min_eigenvalue(lambda X: sigmoid_kernel(X, gamma=1, coef0=0), -0.0909)
    return has_expected_eigenvalue(view_model, view_models) and np.tanh([1, 2, 4]) @ [1, -2, 1] == approx(
        -0.167, abs=5e-4
    )


def has_expected_parabola_margin(view_model, _):
    X, y = get_training_data(view_model)
    return 1 / np.linalg.norm(SVC(kernel="linear", C=1e6).fit(np.hstack([X, X**2]), y).coef_) == approx(1.5, rel=1e-3)


CLAIMS = [
    ("a plane separates the classes", is_separable_only_with_product_feature),
    ("dot product of the features", matches_reference_quadratic_kernel),
    ("0.896 and 0.896", matches_reference_quadratic_kernel),
    ("The RBF kernel satisfies it", expect_min_eigenvalue(lambda X: rbf_kernel(X, gamma=0.5), 0.400)),
    ("-0.167", is_sigmoid_kernel_indefinite),
    ("no eigenvalue is negative", expect_min_eigenvalue(lambda X: linear_kernel(X) + rbf_kernel(X, gamma=1), 0.748)),
    ("half the gap", has_expected_parabola_margin),
    ("at least one is negative", expect_min_eigenvalue(lambda X: cdist(X, X), -6)),
]

ANSWERS = [
    create_choice_case(3, "Compare the signs"),
    create_choice_case(2, "check its sign"),
    (answer_with_text("3"), "half the gap", answer_with_text("3/2")),
    create_choice_case(2, "0 for every x"),
]
