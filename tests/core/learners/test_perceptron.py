"""The perceptron's learning rate, and its relation to the kernel perceptron."""

import pytest
from pytest import approx

from marginlab.core import KernelPerceptron, Perceptron
from tests.support.reference_data import load_table, make_blobs


def test_learning_rate_only_scales_zero_initialized_weights():
    X, species = load_table("iris.csv")
    baseline_model, *other_models = (
        Perceptron(eta=eta, epochs=200).fit(X, species == "versicolor") for eta in (1, 0.001, 0.3, 7)
    )
    for other_model in other_models:
        assert other_model.updates_per_epoch == baseline_model.updates_per_epoch
        assert other_model.w == approx(baseline_model.w * other_model.learner.eta)
        assert (other_model.predict(X) == baseline_model.predict(X)).all()


def test_learning_rate_changes_update_count_from_random_start():
    models = (Perceptron(eta=eta, random_start=True, epochs=99).fit(*make_blobs(0, distance=5)) for eta in (0.001, 1))
    assert len({sum(model.updates_per_epoch) for model in models}) == 2


def test_linear_kernel_perceptron_equals_perceptron():
    X, y = make_blobs(3, 30)
    dual_model, primal_model = KernelPerceptron().fit(X, y), Perceptron(rule="y-times-x").fit(X, y)
    assert (dual_model.updates_per_epoch, dual_model.w) == (primal_model.updates_per_epoch, approx(primal_model.w))


@pytest.mark.parametrize("gamma", [1, 1e4])
def test_rbf_kernel_perceptron_solves_xor_even_if_kernel_underflows(gamma):
    model = KernelPerceptron(kernel="radial", gamma=gamma).fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])
    assert model.updates_per_epoch[-1] == 0
    assert model.predict([[0, 0], [0, 1], [1, 0], [1, 1]]).tolist() == [0, 1, 1, 0]
