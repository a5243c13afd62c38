"""The caption claims and question answers of the lesson `generalization`."""

import numpy as np
from pytest import approx
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.svm import SVC

from marginlab.app.document.fitting import tune_two_parameters
from marginlab.core import Monitor
from tests.support.oracles import fit_reference_svc, get_training_data
from tests.support.question_answers import answer_with_params, create_choice_case

LABEL_NOISE = 0.1
GRID_POINTS = np.stack(np.meshgrid(*[np.linspace(-0.99, 0.99, 100)] * 2), axis=-1).reshape(-1, 2)


def compute_true_labels(X):
    return np.sign(X[:, 1] - 0.6 * np.sin(3 * X[:, 0]))


def compute_true_error(predictions, points=GRID_POINTS):
    return LABEL_NOISE + (1 - 2 * LABEL_NOISE) * np.mean(predictions != compute_true_labels(points))


def simulate_reference_fits(sample_size=100, **params):
    """Return the mean training error, the mean true error and the variance of the predictions of 15 SVC fits."""
    rng, points, training_errors, predictions = np.random.default_rng(0), GRID_POINTS[::7], [], []
    while len(predictions) < 15:
        X = rng.uniform(-1, 1, (sample_size, 2))
        y = compute_true_labels(X) * np.where(rng.random(sample_size) < LABEL_NOISE, -1, 1)
        if np.ptp(y):
            model = SVC(**{"C": 10} | params).fit(X, y)
            training_errors.append(1 - model.score(X, y))
            predictions.append(model.predict(points))
    return np.mean(training_errors), compute_true_error(predictions, points), np.var(predictions, axis=0).mean()


def expect_true_error(expected_error, **params):
    def has_expected_true_error(view_model, _):
        predictions = fit_reference_svc(view_model, **{"kernel": "rbf"} | params).predict(GRID_POINTS)
        return compute_true_error(predictions) == approx(expected_error, abs=0.005)

    return has_expected_true_error


def has_bias_variance_tradeoff(*_):
    _, linear_error, linear_variance = simulate_reference_fits(kernel="linear", C=1)
    return linear_error > 1.5 * LABEL_NOISE and simulate_reference_fits(gamma=20)[2] > 2 * linear_variance


def has_u_shaped_validation_curve(*_):
    underfit, best_fit, overfit = (np.array(simulate_reference_fits(gamma=gamma)[:2]) for gamma in (0.01, 1, 100))
    return (underfit > best_fit).all() and overfit[0] < best_fit[0] and overfit[1] > best_fit[1]


def has_converging_learning_curve(*_):
    small_sample, large_sample = (simulate_reference_fits(sample_size, gamma=2)[:2] for sample_size in (10, 400))
    return (
        small_sample[0] < large_sample[0] and small_sample[1] > 0.2 and large_sample == approx((0.11, 0.11), abs=0.03)
    )


def has_reference_best_grid_score(view_model, _):
    tuning = view_model.fit.with_analysis(tune_two_parameters, Monitor()).get_analysis_result(tune_two_parameters)
    X, y = get_training_data(view_model)
    best_score, *other_scores = (
        cross_val_score(SVC(C=cost, gamma=gamma), X, y, cv=PredefinedSplit(tuning.folds)).mean()
        for cost, gamma in [(100, 0.1), (10, 1), (1, 1), (1000, 0.03), (100, 100), (0.01, 0.1)]
    )
    return best_score == approx(tuning.scores.max()) and best_score >= max(other_scores) - 1e-9


def has_high_bias_with_linear_kernel(view_model, view_models):
    return (
        expect_true_error(0.188, kernel="linear")(view_model, view_models)
        and simulate_reference_fits(1000, kernel="linear", C=1)[1] > 0.17
        and simulate_reference_fits(300, gamma=2)[1] < 0.15
    )


CLAIMS = [
    ("True error: 0.307", expect_true_error(0.307, gamma=50, C=100)),
    ("true error to 0.147", expect_true_error(0.147, gamma=1, C=10)),
    ("they change with the sample", has_bias_variance_tradeoff),
    ("only the training error falls", has_u_shaped_validation_curve),
    ("near the Bayes error, 0.1", has_converging_learning_curve),
    (r"$C = {100}$, $\gamma = {0.1}$", has_reference_best_grid_score),
    ("the true error is 0.147", expect_true_error(0.147, gamma=1, C=10)),
    ("0.187 and 0.188", has_high_bias_with_linear_kernel),
]

ANSWERS = [
    create_choice_case(2, "small regions"),
    (answer_with_params(gamma=50), "smaller γ", answer_with_params(gamma=2)),
    create_choice_case(2, "due to bias"),
]
