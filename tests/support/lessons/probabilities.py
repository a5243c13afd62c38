"""The caption claims and question answers of the lesson `probabilities`."""

import numpy as np
from pytest import approx
from scipy.special import expit, logit
from sklearn.calibration import CalibratedClassifierCV, calibration_curve
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_score, recall_score
from sklearn.svm import SVC

from tests.support.oracles import fit_reference_svc, get_training_data
from tests.support.question_answers import answer_with_text, create_choice_case


def get_test_data(view_model):
    split = view_model.fit.split
    return split.X[split.test_rows], 2 * split.codes[split.test_rows] - 1


def fit_reference_logistic(view_model, **params):
    return LogisticRegression(C=1e10, tol=1e-10, **params).fit(*get_training_data(view_model))


def is_decision_value_log_odds(view_model, _):
    X, _ = get_training_data(view_model)
    expected_probabilities = fit_reference_logistic(view_model).predict_proba(X)[:, 1]
    return expit(view_model.model.decision_function(X)) == approx(expected_probabilities, abs=1e-4)


def is_weight_norm_cost_dependent(view_model, _):
    weak_norm, strong_norm = (np.linalg.norm(fit_reference_svc(view_model, C=cost).coef_) for cost in (0.01, 1))
    return "probability" in view_model.document.view.layers and strong_norm > 1.5 * weak_norm


def compute_calibration_errors(view_model, model):
    """Return the predicted probability minus the observed frequency, in 5 equally large bins of the test rows."""
    X, y = get_test_data(view_model)
    frequencies, probabilities = calibration_curve(y, model.predict_proba(X)[:, 1], n_bins=5, strategy="quantile")
    return probabilities - frequencies


def is_platt_scaling_calibrated(view_model, _):
    model = CalibratedClassifierCV(SVC(kernel="linear"), ensemble=False).fit(*get_training_data(view_model))
    return np.abs(compute_calibration_errors(view_model, model)).max() < 0.1


def has_expected_unweighted_recall(view_model, _):
    X, y = get_test_data(view_model)
    return recall_score(y, fit_reference_logistic(view_model).predict(X)) == 0.25 and np.mean(y < 0) == 0.9


def has_expected_weighted_recall(view_model, _):
    X, y = get_test_data(view_model)
    model = fit_reference_logistic(view_model, class_weight={-1: 1, 1: 9})
    return recall_score(y, model.predict(X)) == 0.7 and model.score(X, y) < fit_reference_logistic(view_model).score(
        X, y
    )


def has_expected_precision(view_model, _):
    X, y = get_test_data(view_model)
    return precision_score(y, fit_reference_svc(view_model, class_weight="balanced").predict(X)) == approx(15 / 56)


def has_overestimated_probabilities(view_model, _):
    errors = compute_calibration_errors(view_model, fit_reference_logistic(view_model, class_weight="balanced"))
    return errors.mean() > 0.15 and (errors[1:] > 0).all()


CLAIMS = [
    ("log odds", is_decision_value_log_odds),
    ("is not a probability", is_weight_norm_cost_dependent),
    ("near the diagonal", is_platt_scaling_calibrated),
    ("$P > 1/4$", lambda view_model, _: view_model.document.view.threshold == approx(logit(1 / (1 + 3)), abs=0.005)),
    ("finds, is 0.25", has_expected_unweighted_recall),
    ("from 0.25 to 0.7,", has_expected_weighted_recall),
    ("precision is 0.268", has_expected_precision),
    ("below the diagonal", has_overestimated_probabilities),
]

ANSWERS = [
    create_choice_case(3, "not a likelihood"),
    create_choice_case(2, "always predicting"),
    (answer_with_text("15/20"), "true positives", answer_with_text("15/56")),
    create_choice_case(2, "nine copies"),
]
