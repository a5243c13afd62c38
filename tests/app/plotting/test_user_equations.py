"""Drawing and evaluating the user's equations, compared with analytically derived values."""

import contextlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from marginlab.app.document.document import Document
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.app.plotting.user_curves import build_user_curves
from marginlab.core import Refusal
from marginlab.core.datasets import create_blank_dataset
from marginlab.core.expressions import Equation, parse_equation
from tests.support.pasted_points import ISLR_9_3, create_pasted_document


def get_marks(document, role):
    scene = PlotPipeline().build_view_model(document).scenes[0]
    return [mark for mark in (*scene.background_marks, *scene.foreground_marks) if getattr(mark, "role", "") == role]


@pytest.mark.filterwarnings("error")
@settings(deadline=None, max_examples=150)
@given(st.lists(st.sampled_from([*"xy+-*/^()=02", "x1", "x3", "1e300", "log", "exp", "sqrt"]), max_size=7).map("".join))
def test_arbitrary_equation_is_drawn_or_raises_refusal(text):
    with contextlib.suppress(Refusal):
        document = create_pasted_document(ISLR_9_3 + "\n0 0").with_equation(0, Equation(text))
        assert PlotPipeline().build_view_model(document).explanation.cards[0].title == "Equation 1"


expressions = st.recursive(
    st.sampled_from(["x1", "x2", "2", "0.5"]),
    lambda operands: (
        st.builds("({} {} {})".format, operands, st.sampled_from("+-*"), operands)
        | st.builds("exp(-({})^2)".format, operands)
    ),
    max_leaves=5,
)


@given(expressions)
def test_a_well_formed_equation_is_accepted_evaluated_and_drawn(expression):
    text, variables = f"x2 = {expression} + 7x1", {"x1": np.array(2.0), "x2": np.array(3.0)}
    expected = 3 - (eval(expression.replace("^", "**"), {"exp": np.exp}, variables) + 14)
    assert parse_equation(text).evaluate_at(variables) == approx(expected)
    document = create_pasted_document(ISLR_9_3).with_equation(0, Equation(text))
    assert PlotPipeline().build_view_model(document).explanation.cards[0].title == "Equation 1"


@pytest.mark.parametrize("text", ["x" * 300, "x/0", "0x", "1e300x*1e300", "log(-1-x^2)"], ids=lambda text: text[:12])
def test_degenerate_or_overflowing_equation_has_no_margin(text):
    cards = (
        PlotPipeline()
        .build_view_model(create_pasted_document(ISLR_9_3).with_equation(0, Equation(text)))
        .explanation.cards
    )
    assert cards[1].lines[1].endswith("\tnone")


def test_user_lines_are_compared_with_the_maximal_margin():
    document = create_pasted_document(ISLR_9_3)
    for index, text in enumerate(["x2 - x1 + 0.25 = 0", "x2 = 2.5"]):
        document = document.with_equation(index, Equation(text))
    # The margins are 0.25/√2 for equation 1 and 0.5/√2 at the optimum. Equation 2 misclassifies (2, 2) and (4, 3).
    assert PlotPipeline().build_view_model(document).explanation.cards[2].lines[1:] == (
        "Equation 1\t0\t0.177",
        "Equation 2\t2\tnone",
        "The best line\t0\t0.354",
    )


def test_circle_is_drawn_accurately_and_pole_is_not_drawn():
    document = Document.from_dataset(create_blank_dataset()).with_layer("paper", True)
    [circle] = get_marks(document.with_equation(0, Equation("(1+x1)^2 + (2-x2)^2 = 4")), "equation 1")
    assert np.hypot(*(np.vstack(circle.paths) - [-1, 2]).T) == approx(2, abs=0.01)
    [pole] = get_marks(document.with_equation(0, Equation("1/(x1 - 0.123) = 0")), "equation 1")
    assert not len(pole.paths)


def test_sign_labels_match_their_side_of_the_line():
    sign_labels = get_marks(
        Document.from_dataset(create_blank_dataset()).with_equation(0, Equation("1 + 3x1 - x2 = 0")), "sign"
    )
    assert {sign_label.text: 1 + 3 * sign_label.point[0] - sign_label.point[1] > 0 for sign_label in sign_labels} == {
        "> 0": True,
        "< 0": False,
    }


def test_line_through_grid_points_has_integer_coefficients_and_parsable_text():
    [line] = build_user_curves(
        create_pasted_document(ISLR_9_3).with_equation(0, Equation(handles=((0, -0.5), (2, 1.5))))
    )
    assert " ".join(line.text.split()) == "1 − 2x₁ + 2x₂ = 0"
    assert parse_equation(line.text).evaluate_at({"x1": np.array(3.0), "x2": np.array(4.0)}) == 3
