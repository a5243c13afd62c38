"""Tests of the error counts in explanations for points exactly on the decision boundary."""

from marginlab.core import (
    SVM,
    Perceptron,
)


def test_error_label_includes_ties_if_at_zero_is_mistake():
    model = Perceptron(at_zero="mistake").fit([[0.0], [0.0]], [0, 1])  # Each epoch's two updates cancel.
    assert model.build_error_stat()[:2] == ("2", "errors or f = 0")


def test_the_margin_table_counts_misclassified_points_on_the_boundary():
    # The middle two points coincide at f = 0, which predicts +1, so exactly one is misclassified.
    explanation = SVM(cost=10).fit([[-1.0], [0.0], [0.0], [1.0]], [0, 0, 1, 1]).build_explanation()
    assert explanation.stats[-1][:2] == ("1", "misclassified")
    assert explanation.cards[1].lines[2:] == (
        "Inside: α = C\ty·f ≤ 1\t2",
        "… and misclassified\tξ ≥ 1\t1",
        "… on the boundary\tf = 0\t1",
    )
