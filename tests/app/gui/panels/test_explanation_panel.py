"""Tests of the Explain tab's cards."""

import pytest

from marginlab.core import SVM, KernelPerceptron


def test_card_tooltips_define_terms(gui):
    cards = gui.window.explanation_panel.top_cards
    assert "A support vector is" in cards.get_tooltip_at(20)
    assert "The slack ξ is" in cards.get_tooltip_at(cards.height() - 5)


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("kernel", ["linear", "polynomial", "radial"])
@pytest.mark.parametrize("learner_class", [SVM, KernelPerceptron])
def test_formula_card_reports_standardization(learner_class, kernel, standardize):
    model = learner_class(kernel=kernel, standardize=standardize).fit([[0, 1], [1, 3], [4, 0]], list("aab"))
    assert ("with x standardized inside K" in model.build_formula_card().lines) == standardize
