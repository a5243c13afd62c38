"""The caption claims and question answers of the lesson `losses`."""

import numpy as np
from pytest import approx
from scipy.optimize import minimize
from sklearn.linear_model import LinearRegression

from tests.support.oracles import (
    compute_reference_margin,
    compute_reference_slack,
    fit_reference_svc,
    get_training_data,
)
from tests.support.question_answers import (
    create_choice_case,
)
from tests.support.slide_claims import (
    compute_functional_margins,
)


def has_dominant_outlier(view_model, _):
    """Return whether the last point has over twice any other squared loss, and rotates the boundary by over 10°."""
    X, y = get_training_data(view_model)
    reference, without_outlier = LinearRegression().fit(X, y), LinearRegression().fit(X[:-1], y[:-1])
    losses = (y - reference.predict(X)) ** 2 / 2
    return (
        view_model.model.w == approx(reference.coef_, abs=1e-4)
        and losses[-1] > 2 * losses[:-1].max()
        and [without_outlier.intercept_, without_outlier.coef_[1]] == approx([0, 0], abs=1e-9)
        and abs(np.degrees(np.arctan2(*reference.coef_[::-1]))) > 10
    )


def has_same_minimum_as_svm(view_model, _):
    """Return whether the regularized mean hinge loss with λ = 0.5 has the weights of `SVC` with C = 1/(nλ)."""
    (X, y), regularization = get_training_data(view_model), 0.5

    def compute_objective(parameters):
        b, w = parameters[0], parameters[1:]
        return regularization / 2 * w @ w + np.maximum(0, 1 - y * (X @ w + b)).mean()

    minimum = minimize(compute_objective, np.full(3, 0.5), method="Nelder-Mead", tol=1e-10)
    return minimum.x[1:] == approx(fit_reference_svc(view_model, C=1 / (len(y) * regularization)).coef_[0], abs=1e-3)


CLAIMS = [
    ("positive where", lambda view_model, _: view_model.linked_view.name == "loss"),
    (
        "equals the slack",
        lambda view_model, _: view_model.model.slack == approx(compute_reference_slack(view_model, 1), abs=1e-5),
    ),
    ("never reaches 0", lambda view_model, _: view_model.fit.learner.loss_name == "logistic"),
    ("has the largest loss", has_dominant_outlier),
    (
        "nothing keeps the decision boundary away",
        lambda view_model, _: (
            0
            < compute_functional_margins(view_model).min() / np.linalg.norm(view_model.model.w)
            < compute_reference_margin(view_model) / 2
        ),
    ),
    ("surrogate loss", has_same_minimum_as_svm),
]

ANSWERS = [create_choice_case(3, "from the margin"), create_choice_case(3, "above 1")]
