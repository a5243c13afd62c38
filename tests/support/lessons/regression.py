"""The caption claims and question answers of the lesson `regression`."""

import numpy as np
from pytest import approx
from sklearn.svm import SVR

from tests.support.question_answers import answer_with_params, answer_with_text, create_choice_case


def get_inputs_and_targets(view_model):
    return view_model.document.data.X[:, :1], view_model.document.data.X[:, 1]


def fit_reference_svr(view_model, row_slice=slice(None)):
    (X, targets), learner = get_inputs_and_targets(view_model), view_model.fit.learner
    kernel_params = {"kernel": "linear"} if learner.is_linear else {"gamma": learner.gamma}
    return SVR(C=learner.cost, epsilon=learner.epsilon, tol=1e-8, **kernel_params).fit(X[row_slice], targets[row_slice])


def is_least_squares_fit(view_model, _):
    X, targets = get_inputs_and_targets(view_model)
    return view_model.model.predict(X) == approx(np.polyval(np.polyfit(X[:, 0], targets, 1), X[:, 0]))


def has_reference_slack(view_model, _):
    X, targets = get_inputs_and_targets(view_model)
    residuals = targets - fit_reference_svr(view_model).predict(X)
    return view_model.model.slack == approx(np.maximum(0, np.abs(residuals) - 0.4), abs=1e-4)


def expect_support_count(expected_count):
    return lambda view_model, _: len(fit_reference_svr(view_model).support_) == expected_count


def is_svr_robust_to_outlier(view_model, _):
    """Return whether the last row changes the least-squares slope over 3 times as much as the SVR slope."""
    X, targets = get_inputs_and_targets(view_model)
    least_squares_change = np.polyfit(X[:, 0], targets, 1)[0] - np.polyfit(X[:-1, 0], targets[:-1], 1)[0]
    svr_change = (fit_reference_svr(view_model).coef_ - fit_reference_svr(view_model, slice(-1)).coef_).item()
    return abs(least_squares_change) > 3 * abs(svr_change)


def is_accurate_sine_fit(view_model, _):
    X, _ = get_inputs_and_targets(view_model)
    predictions = fit_reference_svr(view_model).predict(X)
    return (
        view_model.model.predict(X) == approx(predictions, abs=1e-3)
        and np.abs(predictions - np.sin(X[:, 0])).mean() < 0.1
    )


CLAIMS = [
    ("minimizing the squared", is_least_squares_fit),
    ("grows linearly", has_reference_slack),
    ("the 8 support vectors", expect_support_count(8)),
    ("there are 3:", expect_support_count(3)),
    ("Least squares moves more", is_svr_robust_to_outlier),
    ("follows the sine", is_accurate_sine_fit),
    ("$w = 0.5$", lambda view_model, _: fit_reference_svr(view_model).coef_.item() == approx(0.5)),
    ("8 support vectors", expect_support_count(8)),
]

ANSWERS = [
    create_choice_case(2, "zero loss"),
    create_choice_case(2, "a residual of 10"),
    (answer_with_text("1"), "smallest slope", answer_with_text("1/2")),
    (answer_with_params(epsilon=0.1), "on or outside the tube", answer_with_params(epsilon=0.5)),
]
