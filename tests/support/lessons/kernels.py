"""The caption claims and question answers of the lesson `kernels`."""

import numpy as np
from pytest import approx
from scipy.spatial.distance import pdist
from sklearn.preprocessing import PolynomialFeatures
from sklearn.svm import SVC

from tests.support.oracles import (
    compute_test_accuracy,
    count_reference_rbf_errors,
    count_reference_vectors_and_errors,
    fit_reference_svc,
    get_training_data,
)
from tests.support.question_answers import (
    create_choice_case,
)
from tests.support.slide_claims import (
    compute_functional_margins,
    count_test_error_markers,
)


def has_reference_quadratic_errors(view_model, _):
    features = PolynomialFeatures(2, include_bias=False).fit_transform(get_training_data(view_model)[0])
    return count_reference_vectors_and_errors(view_model, features)[1] == view_model.model.training_errors < 8


def is_reference_polynomial_fit(view_model, _):
    """Return whether the fit and every pin have the decision function of `SVC` with K = (1 + x·z)²."""
    X, _ = get_training_data(view_model)
    expected = fit_reference_svc(view_model, kernel="poly", degree=2, gamma=1, coef0=1).decision_function(X)
    return all(
        fit.model.decision_function(X) == approx(expected, abs=0.02)
        for fit in (view_model.fit, *view_model.pinned_fits)
    )


def is_improved_by_standardization(view_model, _):
    split, (X, y) = view_model.fit.split, get_training_data(view_model)
    test_X, test_y = split.X[split.test_rows], 2 * split.codes[split.test_rows] - 1
    raw_accuracy, standardized_accuracy = (
        SVC(C=10, gamma=1).fit(X / scale, y).score(test_X / scale, test_y) for scale in (1, X.std(axis=0, ddof=1))
    )
    return raw_accuracy + 0.1 < standardized_accuracy == approx(compute_test_accuracy(view_model))


CLAIMS = [
    ("27 of the 100", lambda view_model, _: (get_training_data(view_model)[1] > 0).sum() == 27),
    (
        "fall to 8",
        lambda view_model, _: (
            count_reference_vectors_and_errors(
                view_model, np.hstack([get_training_data(view_model)[0], get_training_data(view_model)[0] ** 2])
            )[1]
            == 8
        ),
    ),
    (
        "plane separates them",
        lambda view_model, _: view_model.mode == "lift" and (compute_functional_margins(view_model) > 0).all(),
    ),
    ("from 8 to", has_reference_quadratic_errors),
    ("kernel trick", is_reference_polynomial_fit),
    ("same boundary", is_reference_polynomial_fit),
    ("Only nearby", lambda view_model, _: view_model.model.compute_influence(np.array([12.0, -12.0])).sum() < 1e-9),
    ("Gram matrix", lambda view_model, _: view_model.linked_view.name == "kernel"),
    (
        "identity matrix",
        lambda view_model, _: np.mean(np.exp(-100 * pdist(get_training_data(view_model)[0]) ** 2) > 0.1) < 0.02,
    ),
    (
        "from 5 to 0, while test errors rise from 3 to 16",
        lambda view_model, _: (
            [count_reference_rbf_errors(view_model, gamma) for gamma in (0.3, 50)] == [[5, 3], [0, 16]]
            and count_test_error_markers(view_model) == 16
        ),
    ),
    ("test errors fall", is_improved_by_standardization),
    (
        "counts the mistakes",
        lambda view_model, _: (
            (compute_functional_margins(view_model) >= 0).all()
            and view_model.model.alpha.sum() + 1 == view_model.timeline_position.last_step
        ),
    ),
]

ANSWERS = [
    create_choice_case(2, "What shape"),
    create_choice_case(3, "distance"),
    create_choice_case(2, "close to itself"),
    create_choice_case(1, "product"),
]
