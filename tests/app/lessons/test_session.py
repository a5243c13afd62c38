"""The flags that `LessonSession` derives from its mode and its slide."""

from dataclasses import replace

import pytest

from marginlab.app.document.document import create_example_document
from marginlab.app.document.lesson import Lesson, Slide
from marginlab.app.document.questions import Question, StudentAnswer
from marginlab.app.lessons.session import LessonSession, SlideMode

QUESTION_SLIDE = Slide(create_example_document(), question=Question("number", "How wide?", "margin"))


def create_lesson_session(slide, mode=SlideMode.VIEWING):
    return LessonSession(Lesson("Homework", (slide,)), 0, (None,), mode)


@pytest.mark.parametrize(
    ("mode", "is_question_open", "is_locked"),
    [
        (SlideMode.VIEWING, True, True),
        (SlideMode.REVEALED, False, False),
        (SlideMode.EDITING_SLIDE, True, False),
        (SlideMode.EDITING_OUTCOME, False, False),
    ],
)
def test_mode_determines_whether_question_is_open_and_locked(mode, is_question_open, is_locked):
    lesson_session = create_lesson_session(QUESTION_SLIDE, mode)
    assert (lesson_session.is_question_open, lesson_session.is_locked) == (is_question_open, is_locked)


def test_correct_answer_closes_question_except_in_editor():
    answered_slide = replace(QUESTION_SLIDE, answer=StudentAnswer("1", is_right=True))
    assert not create_lesson_session(answered_slide).is_question_open
    assert create_lesson_session(answered_slide, SlideMode.EDITING_SLIDE).is_question_open
