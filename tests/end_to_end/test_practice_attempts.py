"""Tests that generating a question variant and saving preserve the original question and the student's answers."""

import json

import numpy as np
import pytest

from marginlab.app.document.questions import StudentAnswer
from marginlab.app.io.serialization import encode_project, load_lesson, load_project, save_project
from tests.support.lessons import exercises
from tests.support.question_answers import answer_with_text


@pytest.fixture
def lesson_path(gui, tmp_path):
    """Save a copy of the "exercises" lesson, open the copy at slide 10 (answer: √2), and return the file path."""
    save_project(load_lesson("exercises"), path := tmp_path / "exercises.marginlab")
    gui.window.file_controller.open_file(path)
    gui.wait_until_idle()
    gui.window.lesson_controller.move_by_slides(9)
    return path


def test_saving_after_an_unanswered_variant_adds_only_the_slide_index(gui, lesson_path):
    expected = json.loads(lesson_path.read_bytes()) | {"slide_index": 9}
    gui.click_button("Show me")
    gui.click_button("Another one")
    variant_data = gui.data
    assert not gui.window.isWindowModified()
    gui.trigger_command("save")
    assert json.loads(lesson_path.read_bytes()) == expected
    assert gui.data is variant_data


def test_question_and_answers_persist_across_variants_and_reopening(gui, create_gui, lesson_path):
    original_slide = load_project(lesson_path).slides[9]
    answer_with_text("sqrt(2)\n")(gui)
    gui.click_button("Another one")
    assert gui.find_widget("10 / 23 · 1 right")
    answer_with_text("99\n")(gui)
    gui.click_button("Show me")
    gui.click_button("Another one")
    answer_with_text("0.")(gui)
    variant_points = gui.data.X
    gui.trigger_command("save")

    saved_slide = load_project(lesson_path).slides[9]
    assert (encode_project(saved_slide.document), saved_slide.question) == (
        encode_project(original_slide.document),
        original_slide.question,
    )
    assert (saved_slide.answer.text, saved_slide.answer.is_right) == ("sqrt(2)", True)
    assert [attempt.answer.text for attempt in saved_slide.answer.practice] == ["99", "0."]

    student_gui = create_gui()
    student_gui.window.file_controller.open_file(lesson_path)
    student_gui.wait_until_idle()
    assert np.array_equal(student_gui.data.X, variant_points)
    assert (student_gui.session.store.lesson_session.slide.answer.text, student_gui.window.isWindowModified()) == (
        "0.",
        False,
    )
    student_gui.trigger_command("restore")
    assert np.array_equal(student_gui.data.X, original_slide.document.data.X)
    assert student_gui.session.store.lesson_session.slide.answer.is_right
    student_gui.trigger_command("restore")
    assert student_gui.session.store.lesson_session.slide.answer == StudentAnswer()


def test_editor_shows_original_question_and_preserves_practice_attempts(gui, lesson_path):
    original_points = gui.data.X
    gui.click_button("Show me")
    gui.click_button("Another one")
    answer_with_text("99")(gui)
    gui.trigger_command("edit slide")
    assert np.array_equal(gui.data.X, original_points)
    gui.trigger_command("edit slide")
    assert gui.session.store.lesson_session.slide.answer.text == "99"


def test_every_answer_type_persists_after_saving_and_reopening(gui, create_gui, tmp_path):
    gui.window.lesson_controller.open_lesson(load_lesson("exercises"))
    for _, _, answer_correctly in exercises.ANSWERS:
        answer_correctly(gui)
        gui.click_button("Check")
        gui.window.lesson_controller.move_by_slides(1)
    gui.trigger_command("save")
    gui.select_file(path := tmp_path / "homework.marginlab")

    student_gui = create_gui()
    student_gui.window.file_controller.open_file(path)
    assert student_gui.find_widget("23 / 23 · 23 right")
    student_gui.window.lesson_controller.move_by_slides(-22)
    assert student_gui.session.store.document.problem.equations[0].handles == ((0, 5), (5, 0))
    student_gui.window.lesson_controller.move_by_slides(14)
    assert student_gui.session.store.document.problem.learner.cost == 0.005
    student_gui.window.lesson_controller.move_by_slides(8)
    assert not student_gui.window.isWindowModified()
    assert json.loads(encode_project(student_gui.session.store.state.build_modified_lesson())) == json.loads(
        path.read_bytes()
    )
