"""Gradient descent against scikit-learn, SciPy and hand calculation."""

import json
import tracemalloc

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import minimize
from sklearn.linear_model import SGDClassifier

from marginlab.core import Adaline, GradientDescent, Monitor, Perceptron, Refusal, diagnose_model
from tests.support.reference_data import make_blobs

LOSS_FUNCTIONS = {
    "hinge": lambda m: np.maximum(1 - m, 0),
    "squared-hinge": lambda m: np.maximum(1 - m, 0) ** 2,
    "logistic": lambda m: np.logaddexp(0, -m),
    "perceptron": lambda m: np.maximum(-m, 0),
    "squared": lambda m: (1 - m) ** 2 / 2,
}
RNG = np.random.default_rng(0)
X = RNG.normal(size=(30, 2))
Y = np.sign(X[:, 0] + 0.5 + RNG.normal(size=30))


def build_timeline(model, unit="updates"):
    return model.build_timeline(unit, model.rows + 1, Monitor())


@pytest.mark.parametrize("loss", LOSS_FUNCTIONS)
def test_single_row_batches_match_sgd_classifier(loss):
    sklearn_loss = {"squared-hinge": "squared_hinge", "logistic": "log_loss", "squared": "squared_error"}.get(
        loss, loss
    )
    reference_estimator = SGDClassifier(
        sklearn_loss, alpha=0.1, learning_rate="constant", eta0=0.03, max_iter=4, tol=None, shuffle=False
    )
    reference_estimator.fit(X, Y)
    model = GradientDescent(loss=loss, regularization=0.1, eta=0.03, epochs=4).fit(X, Y)
    assert [model.b, *model.w] == approx([*reference_estimator.intercept_, *reference_estimator.coef_[0]], abs=1e-12)


def test_pegasos_with_partial_last_batch_matches_analytic_result():
    # t = 1, η = 2, rows 1 and 2: w = 2·mean(1, 2) = 3, b = 0. t = 2, η = 1, row 3 has y·f = −3: w = 1.5 − 1, b = −1.
    model = GradientDescent(regularization=0.5, schedule="pegasos", batch_size=2, epochs=1).fit(
        [[-1], [2], [1]], ["a", "b", "a"]
    )
    assert [model.b, *model.w] == [-1, 0.5]
    timeline = build_timeline(model)
    assert timeline.compute_frame(1, Monitor()).focus_rows.tolist() == [0, 1]
    assert timeline.compute_frame(2, Monitor()).update.shrunk_model.w.tolist() == [1.5]
    assert list(timeline.trace.format_rows(1, 2)) == [("1", "2", "3", "1", "(0, −1.5)", "(−1, −1)", "(−1, 0.5)")]


def test_perceptron_and_adaline_are_special_cases():
    points, labels = make_blobs(0)
    learner_pairs = [
        (
            GradientDescent(loss="perceptron", regularization=0, eta=0.1, epochs=5, shuffle=True, seed=3),
            Perceptron(rule="y-times-x", at_zero="mistake", eta=0.1, epochs=5, shuffle=True, seed=3),
        ),
        (GradientDescent(loss="squared", regularization=0, eta=0.01, epochs=50, batch_size=10**6), Adaline()),
    ]
    for learner, equivalent_learner in learner_pairs:
        assert learner.fit(points, labels).augmented_weights == approx(
            equivalent_learner.fit(points, labels).augmented_weights
        )


@pytest.mark.parametrize("regularization", [0, 0.1])
@pytest.mark.parametrize("loss", ["hinge", "squared-hinge", "logistic", "squared"])
def test_optimum_matches_scipy(loss, regularization):
    def compute_objective(w):
        return regularization * (w[1:] @ w[1:]) / 2 + LOSS_FUNCTIONS[loss](Y * (X @ w[1:] + w[0])).mean()

    scipy_result = minimize(compute_objective, np.ones(3), method="Nelder-Mead", tol=1e-10)
    optimum = GradientDescent(loss=loss, regularization=regularization).fit(X, Y).compute_optimum()
    assert optimum.value == approx(scipy_result.fun, abs=1e-6) == compute_objective(optimum.weights)


def test_pegasos_converges_closer_to_optimum_than_constant_learning_rate():
    constant_distances, pegasos_distances = (
        build_timeline(GradientDescent(schedule=schedule, eta=0.3, epochs=3000).fit(X, Y)).convergence_curve.distances
        for schedule in ("constant", "pegasos")
    )
    assert constant_distances[-50:].min() > 10 * pegasos_distances[-50:].max() > 0


def test_unpenalized_logistic_loss_has_no_minimum_on_separable_classes():
    model = GradientDescent(loss="logistic", regularization=0).fit([[-1], [1]], ["a", "b"])
    assert not model.has_optimum
    assert "No minimum exists" in model.diagnose_training().message


def test_rows_sorted_by_class_are_reported_unless_shuffled():
    order = np.argsort(np.tile(Y, 2))
    points, labels = np.tile(X, (2, 1))[order], np.tile(Y, 2)[order]
    assert GradientDescent().fit(points, labels).diagnose_training().headline == "Sorted rows."
    assert GradientDescent(shuffle=True).fit(points, labels).diagnose_training() is None


def test_pegasos_refuses_zero_regularization():
    with pytest.raises(Refusal, match="λ above 0"):
        GradientDescent(schedule="pegasos", regularization=0).fit(X, Y)


@pytest.mark.parametrize("batch_size", [1, 7, 30])
@pytest.mark.parametrize("loss", LOSS_FUNCTIONS)
def test_divergence_stops_with_a_diagnostic_and_finite_numbers(loss, batch_size):
    learner = GradientDescent(loss=loss, regularization=1, eta=50, batch_size=batch_size, epochs=100_000)
    model = learner.fit(X, Y)
    [diagnostic] = diagnose_model(model, learner, X, Y)
    assert diagnostic.kind == "divergence"
    assert model.update_count < 100
    assert json.loads(json.dumps(model.figures(), allow_nan=False))["objective"] > 1e6
    assert np.isfinite(build_timeline(model, "epochs").convergence_curve.distances).all()


@pytest.mark.parametrize("batch_size", [1, 7])
def test_epoch_frame_equals_fit_with_same_epoch_count(batch_size):
    learner = GradientDescent(schedule="pegasos", batch_size=batch_size, shuffle=True, epochs=333)
    timeline = build_timeline(learner.fit(X, Y), "epochs")
    for epoch in 1, 100, 333:
        expected = learner.with_settings(epochs=epoch).fit(X, Y).augmented_weights
        assert timeline.compute_frame(epoch, Monitor()).model.augmented_weights.tolist() == expected.tolist()


def test_timeline_of_a_million_updates_has_bounded_memory():
    model = GradientDescent(epochs=40_000).fit(X, Y)
    model.compute_optimum()
    tracemalloc.start()
    frame = build_timeline(model).compute_frame(1_000_000, Monitor())
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert frame.step_label == "update 1,000,000 of 1,200,000"
    assert peak_bytes < 500_000
