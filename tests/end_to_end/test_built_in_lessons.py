"""The captions and questions of the built-in lessons, and navigation between lessons."""

import itertools

import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QListWidget

from marginlab.app.gui.dialogs.lesson_gallery import LessonGalleryDialog
from marginlab.app.io.lesson_catalog import COURSES
from marginlab.app.io.serialization import get_lesson_paths, load_lesson
from marginlab.app.lessons.markup import count_pauses
from marginlab.app.lessons.question_templates import validate_question
from marginlab.core import Monitor
from tests.support.gui_driver import LEFT_BUTTON, NO_MODIFIER
from tests.support.lessons import import_lesson_module
from tests.support.render_lesson import SLIDE_SIZE
from tests.support.slide_text_sizes import measure_text_sizes


def assert_slide_is_legible(gui):
    """Assert that the slide in `gui` has no layout error and no text smaller than `SLIDE_SIZE[1]` / 36."""
    gui.wait_until_idle()
    presenter, slide_title = gui.window.presenter, gui.session.store.lesson_session.slide.title
    text_sizes = measure_text_sizes(presenter)
    assert text_sizes
    assert [text for text, size in text_sizes if size < SLIDE_SIZE[1] / 36 - 0.01] == [], slide_title
    assert presenter.find_layout_problems() == [], slide_title


@pytest.mark.parametrize("name", get_lesson_paths())
def test_every_slide_is_presented_and_caption_matches_reference(gui, name):
    lesson, claims = load_lesson(name), import_lesson_module(name).CLAIMS
    assert len(claims) == len(lesson.slides)
    gui.window.lesson_controller.open_lesson(lesson)
    gui.press_keys("F5")
    gui.window.presenter.showNormal()
    gui.window.presenter.resize(*SLIDE_SIZE)
    for slide_index, (expected_text, check_claim) in enumerate(claims):
        gui.wait_until_idle()
        if lesson.slides[slide_index].question:
            assert gui.session.store.lesson_session.active_question
            assert_slide_is_legible(gui)
            gui.press_keys("PgDown")
        for _ in range(count_pauses(lesson.slides[slide_index].caption)):
            gui.press_keys("PgDown")
        view_models = [gui.view_model]
        assert (gui.session.store.lesson_session.slide_index, gui.session.store.lesson_session.active_question) == (
            slide_index,
            None,
        )
        while view_models[-1].document.view.step not in (None, view_models[-1].timeline_position.last_step):
            gui.press_keys("PgDown")
            view_models.append(gui.view_model)
        caption = gui.session.scheduler.slide_page.caption
        assert expected_text in caption
        assert "–" not in caption.replace("0–1 loss", "")  # A dash is a placeholder without a value.
        assert check_claim(view_models[-1], view_models), caption
        assert_slide_is_legible(gui)
        gui.press_keys("PgDown")
    gui.press_keys("Esc")
    assert gui.window.isVisible()


@pytest.mark.parametrize("name", get_lesson_paths())
def test_every_question_shows_hint_if_incorrect_and_accepts_correct_answer(gui, name):
    lesson = load_lesson(name)
    slide_indices = [slide_index for slide_index, slide in enumerate(lesson.slides) if slide.question]
    assert slide_indices
    gui.window.lesson_controller.open_lesson(lesson)
    for slide_index, (enter_wrong_answer, hint, enter_correct_answer) in zip(
        slide_indices, import_lesson_module(name).ANSWERS, strict=True
    ):
        gui.window.lesson_controller.move_by_slides(slide_index - gui.session.store.lesson_session.slide_index)
        enter_wrong_answer(gui)
        gui.click_button("Check")
        assert gui.session.store.lesson_session.active_question
        assert hint in gui.window.lesson_bar.question_panel.feedback_label.text()
        gui.trigger_command("restore")
        enter_correct_answer(gui)
        gui.click_button("Check")
        assert gui.session.store.lesson_session.slide.answer.is_right, (
            gui.session.store.lesson_session.slide.answer.feedback
        )


def test_gallery_opens_editable_lesson_and_restore_key_resets_slide(gui):
    gui.click_plot((2, 2))
    user_data = gui.data
    gui.trigger_command("gallery")
    tile_list = gui.find_widget("Support vector machines", QListWidget, gui.wait_for_dialog(LessonGalleryDialog))
    QTest.mouseClick(
        tile_list.viewport(), LEFT_BUTTON, NO_MODIFIER, tile_list.visualItemRect(tile_list.item(7)).center()
    )
    gui.fill_field("Cost C", "0.1")
    assert "16 support vectors" in gui.session.scheduler.slide_page.caption
    gui.press_keys("R")
    gui.wait_until_idle()
    assert "7 support vectors" in gui.session.scheduler.slide_page.caption
    gui.trigger_command("close lesson")
    assert gui.data is user_data


def test_every_lesson_is_in_course_and_links_to_next(gui):
    lesson_names = list(itertools.chain(*COURSES.values()))
    assert sorted(lesson_names) == sorted(get_lesson_paths())
    gui.window.lesson_controller.open_lesson(load_lesson(lesson_names[0]))
    for lesson_name in lesson_names:
        assert gui.session.store.lesson_session.lesson.title == load_lesson(lesson_name).title
        gui.window.lesson_controller.move_by_slides(len(gui.session.store.lesson_session.slides) - 1)
        gui.trigger_command("next")
    assert not gui.window.menu_manager.actions["next"].isEnabled()


def test_lesson_numbers_are_stable():
    assert [load_lesson(number).title for number in ("1", "11")] == ["Mouse or elephant?", "The ISLR lab"]


@pytest.mark.parametrize("name", get_lesson_paths())
def test_every_question_passes_validation(name):
    assert not any(
        validate_question(slide, Monitor()).error_message for slide in load_lesson(name).slides if slide.question
    )
