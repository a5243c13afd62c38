"""Tests of `start_row`, `no_bias` and `at_zero` in `Perceptron` and `KernelPerceptron`."""

import numpy as np
import pytest

from marginlab.app.io.sklearn_estimators import generate_estimator_source
from marginlab.core import KernelPerceptron, Monitor, Perceptron

X = np.array([[1, 0], [0, 1], [-1, 0], [0, -1], [2, 1], [1, -2]], float)
Y = np.array([1, -1, -1, 1, -1, 1])


def compute_reference_alpha(K, at_zero, start_index, epoch_count):
    """Return the kernel perceptron's α after `epoch_count` epochs on the Gram matrix `K`.

    Each epoch starts at row `start_index`. `at_zero` selects the prediction rule for f = 0.
    """
    alpha = np.zeros(len(Y), int)
    for step_index in range(epoch_count * len(Y)):
        i = (start_index + step_index) % len(Y)
        f = K[i] @ (alpha * Y)
        is_mistake = {"positive": (f >= 0) != (Y[i] > 0), "negative": (f > 0) != (Y[i] > 0), "mistake": Y[i] * f <= 0}
        alpha[i] += is_mistake[at_zero]
    return alpha


@pytest.mark.parametrize("start_row", [1, 3])
@pytest.mark.parametrize("no_bias", [False, True])
@pytest.mark.parametrize("at_zero", ["positive", "negative", "mistake"])
def test_perceptrons_and_scripts_match_reference(at_zero, no_bias, start_row):
    settings = {"at_zero": at_zero, "no_bias": no_bias, "start_row": start_row, "epochs": 3}
    for learner, gram_matrix in (
        (KernelPerceptron(kernel="polynomial", degree=2, **settings), (1 + X @ X.T) ** 2),
        (KernelPerceptron(kernel="linear", **settings), X @ X.T),
        (Perceptron(rule="y-times-x", **settings), X @ X.T),
    ):
        K = gram_matrix + (not no_bias)
        expected_values = K @ (compute_reference_alpha(K, at_zero, start_row - 1, 3) * Y)
        model, namespace = learner.fit(X, Y), {"np": np}
        assert model.decision_values == pytest.approx(expected_values)
        is_positive = expected_values > 0 if at_zero == "negative" else expected_values >= 0
        assert model.predict(X).tolist() == np.where(is_positive, 1, -1).tolist()
        exec(generate_estimator_source(learner, model), namespace)
        assert namespace["estimator"].fit(X, Y).decision_function(X) == pytest.approx(expected_values)
        assert namespace["estimator"].predict(X).tolist() == model.predict(X).tolist()


@pytest.mark.parametrize("learner_class", [Perceptron, KernelPerceptron])
def test_start_row_rotates_visiting_order(learner_class):
    assert learner_class(start_row=5).fit(X, Y).trainer.row_order.tolist() == [4, 5, 0, 1, 2, 3]
    assert learner_class(start_row=8).fit(X, Y).trainer.row_order.tolist() == [1, 2, 3, 4, 5, 0]
    shuffled_orders = [learner_class(shuffle=True, start_row=row).get_row_order(6).tolist() for row in (1, 4)]
    assert shuffled_orders[0] == shuffled_orders[1]


def test_kernel_perceptron_step_explanations_describe_at_zero_rule():
    model = KernelPerceptron(kernel="linear", at_zero="mistake", no_bias=True, start_row=2).fit(X, Y)
    timeline = model.build_timeline("rows", np.arange(1, 7), Monitor())
    initial_explanation, first_step_explanation = (
        timeline.compute_frame(index, Monitor(), None).explanation for index in (0, 1)
    )
    assert "counts as a mistake" in initial_explanation.text
    assert first_step_explanation.headline == "Epoch 1, row 2"
    assert first_step_explanation.cards[0].lines == ("yf = (−1) · 0 ≤ 0", "α ← 0 + 1 = 1")
    assert model.build_formula_card().lines[0] == "f(x) = Σ αᵢyᵢK(x, xᵢ)"
