"""The perceptron that updates on a uniformly chosen misclassified row."""

import numpy as np
import pytest
from scipy.stats import chisquare

from marginlab.app.io.sklearn_estimators import generate_estimator_source
from marginlab.core import Monitor, Perceptron
from tests.support.reference_data import make_blobs


def create_learner(**settings):
    return Perceptron(sampling="random-mistake", rule="y-times-x", at_zero="mistake", **settings)


def get_visited_rows(model, visit_count):
    trace = model.build_timeline("rows", np.arange(len(model.rows)), Monitor()).trace
    return [trace.get_training_row(step) for step in trace.iter_steps(0, visit_count)]


@pytest.mark.parametrize("correct_row_count", [1, 150])
def test_first_update_is_uniform_over_the_misclassified_rows(correct_row_count):
    X, y = np.array([[-1.0], [-2], [-3], *[[-1]] * correct_row_count]), [1, 1, 1, *[0] * correct_row_count]
    models = (create_learner(initial_weights=(0, 1), epochs=1, seed=seed).fit(X, y) for seed in range(150))
    row_counts = np.bincount([get_visited_rows(model, 1)[0] for model in models])
    assert len(row_counts) == 3
    assert chisquare(row_counts).pvalue > 1e-4


def test_trace_visits_only_misclassified_rows_and_reproduces_the_weights():
    X, labels = make_blobs(1, 20, 2, distance=1.0)
    model = create_learner(epochs=3, seed=5).fit(X, labels)
    signed_points, w = model.problem.y[:, None] * np.column_stack([np.ones(len(X)), X]), np.zeros(3)
    for row in get_visited_rows(model, model.figures()["updates"]):
        assert signed_points[row] @ w <= 0
        w += signed_points[row]
    np.testing.assert_allclose([model.b, *model.w], w)


def test_row_order_settings_have_no_effect():
    X, labels = make_blobs(1, 20, 2, distance=1.0)
    learner = create_learner(shuffle=True, start_row=4)
    assert {"shuffle", "start_row", "seed"} & learner.get_active_parameters().keys() == {"seed"}
    assert learner.fit(X, labels).figures() == create_learner().fit(X, labels).figures()


@pytest.mark.parametrize("keep", ["last", "best", "average"])
@pytest.mark.parametrize("distance", [1.0, 6.0])
def test_exported_estimator_gives_the_same_weights(keep, distance):
    X, labels = make_blobs(1, 20, 2, distance=distance)
    learner, namespace = create_learner(keep=keep, seed=3), {"np": np}
    model = learner.fit(X, labels)
    exec(generate_estimator_source(learner, model), namespace)
    np.testing.assert_allclose(namespace["estimator"].fit(X, labels).coef_[0], model.w)
