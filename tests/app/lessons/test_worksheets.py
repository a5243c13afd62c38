"""The questions that a worksheet prints, and the student's results on a handout with solutions."""

from dataclasses import replace

import pytest

from marginlab.app.document.lesson import Lesson, Slide
from marginlab.app.document.questions import Goal, Question, StudentAnswer
from marginlab.app.io.serialization import get_lesson_paths, load_lesson
from marginlab.app.lessons.worksheets import select_worksheet_slides
from marginlab.core import Perceptron
from tests.support.sample_lesson import LESSON, extract_handout_texts
from tests.support.slide_pages import create_three_point_document


def create_lesson(*questions):
    return Lesson("Quiz", tuple(Slide(create_three_point_document(), question=question) for question in questions))


def test_worksheet_prints_paper_prompt_and_omits_excluded_question(desktop):
    lesson = create_lesson(
        Question("number", "Type b.", "b", paper_prompt="Compute b."),
        Question("number", "Type w.", "w", is_on_worksheet=False),
    )
    [page_text] = extract_handout_texts(lesson, is_worksheet=True)
    assert "Compute b." in page_text
    assert "Type" not in page_text


def test_default_prompt_is_replaced_by_worksheet_prompt():
    [slide] = select_worksheet_slides(
        create_lesson(Question("points", "Click the support vectors.", "support vectors"))
    )
    assert slide.question.prompt == "Circle the support vectors."


@pytest.mark.parametrize(("added_point_count", "expected_slide_count"), [(0, 0), (1, 1)])
def test_goal_is_printed_only_if_it_is_met_by_adding_points(added_point_count, expected_slide_count):
    question = Question("goal", "Halve the margin.", "margin", goal=Goal("at most", 1, added_points=added_point_count))
    assert len(select_worksheet_slides(create_lesson(question))) == expected_slide_count


@pytest.mark.parametrize("lesson_name", get_lesson_paths())
def test_built_in_worksheet_has_no_mouse_or_keyboard_instruction(lesson_name):
    for slide in select_worksheet_slides(load_lesson(lesson_name)):
        prompt_words = set(slide.question.prompt.lower().split())
        assert not prompt_words & {"click", "drag", "press", "type", "slider"}, slide.question.prompt


def test_worksheet_hides_fit_that_reveals_solution_of_another_question():
    lesson = create_lesson(
        Question("equation", "Find the boundary.", shows="points"),
        Question("number", "What is the margin?", "margin", shows="everything"),
    )
    other_fit_slide = replace(lesson.slides[1], document=create_three_point_document(Perceptron()))
    slides = select_worksheet_slides(replace(lesson, slides=(*lesson.slides, other_fit_slide)))
    assert [slide.question.shows for slide in slides] == ["points", "points", "everything"]


def test_only_handout_with_solutions_prints_student_answers_and_score(desktop):
    choice_slide = replace(LESSON.slides[1], answer=StudentAnswer(picks=(0,), feedback="No."))
    number_slide = replace(LESSON.slides[4], answer=StudentAnswer("-3/2", is_right=True))
    lesson = Lesson("Answered", (choice_slide, number_slide))
    choice_text, number_text = extract_handout_texts(lesson)
    assert "Your answer: It turns (incorrect)" in choice_text
    assert "Your answer: -3/2 (correct)" in number_text
    assert "Score: 1 of 2" in number_text
    worksheet_text = " ".join(extract_handout_texts(lesson, is_worksheet=True))
    assert not any(text in worksheet_text for text in ("Score", "-3/2", "correct"))


def test_unanswered_lesson_prints_no_score(desktop):
    [page_text] = extract_handout_texts(Lesson("Unanswered", LESSON.slides[4:]))
    assert not any(text in page_text for text in ("Score", "Your answer"))
