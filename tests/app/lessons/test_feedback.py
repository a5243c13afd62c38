"""Tests of goal descriptions and of the feedback on rounded answers."""

import numpy as np
import pytest

from marginlab.app.document.lesson import Slide
from marginlab.app.document.questions import Goal, Question, StudentAnswer
from marginlab.app.lessons.grading import create_grader
from marginlab.core import SVM
from tests.support.slide_pages import build_page, create_three_point_document


def grade_text(question, text, document):
    return create_grader(Slide(document, question=question)).grade_answer(StudentAnswer(text), document)


@pytest.mark.parametrize(
    ("goal_options", "controls", "expected_sentence"),
    [
        ({"added_points": 1}, (), "You may add 1 point."),
        ({"setting": "cost"}, (), "You may change C."),
        ({}, ("cost",), "You may change C."),
        ({}, (), "You may change any setting of the algorithm."),
    ],
)
def test_open_goal_names_permitted_changes(goal_options, controls, expected_sentence):
    question = Question("goal", "Widen the margin.", "margin", goal=Goal("at least", 5, **goal_options))
    slide = Slide(create_three_point_document(SVM()), controls=controls, question=question)
    assert build_page(slide, is_question_open=True).permitted_changes == expected_sentence


def test_goal_feedback_names_quantity():
    question = Question("goal", "", "margin", goal=Goal("at most", 1, added_points=1))
    feedback = grade_text(question, "", create_three_point_document()).feedback
    assert feedback.startswith("The margin is 2 now, and has to be at most 1.")


@pytest.mark.parametrize(
    ("question", "rounded_text", "precise_text", "incorrect_text"),
    [
        (Question("number", "", "w"), "(0.3, 0)", "(0.333, 0)", "(0.4, 0)"),
        (Question("equation", ""), "0.3x1 = 0.7", "0.333x1 = 0.667", "0.3x1 = 1.2"),
    ],
)
def test_feedback_on_rounded_answer_requests_more_significant_digits(
    question, rounded_text, precise_text, incorrect_text
):
    document = create_three_point_document()
    document = document.with_problem(
        data=document.data.with_rows_moved(np.array([0]), np.array([[-1.0, 0]]))
    )  # f = x₁/3 − 2/3.
    rounded_answer, precise_answer, incorrect_answer = (
        grade_text(question, text, document) for text in (rounded_text, precise_text, incorrect_text)
    )
    assert (rounded_answer.is_right, precise_answer.is_right, incorrect_answer.is_right) == (False, True, False)
    assert "3 significant digits" in rounded_answer.feedback
    assert "digits" not in incorrect_answer.feedback
