"""Navigation through questions, caption pauses and the core path, and the slide on which a saved lesson opens."""

from dataclasses import replace

from marginlab.app.document.lesson import Lesson, Slide
from marginlab.app.io.serialization import load_project, save_project
from tests.support.sample_lesson import LESSON
from tests.support.slide_pages import create_three_point_document
from tests.support.slide_text_sizes import measure_text_sizes


def get_slide_index(gui):
    gui.wait_until_idle()
    return gui.session.store.lesson_session.slide_index


def get_presented_words(gui):
    gui.wait_until_idle()
    return {word for text, _ in measure_text_sizes(gui.window.presenter) for word in text.split()}


def test_page_down_outside_presenter_skips_question_without_revealing_answer(gui):
    gui.window.lesson_controller.open_lesson(LESSON)
    gui.press_keys("PgDown")
    assert (get_slide_index(gui), bool(gui.session.store.lesson_session.active_question)) == (1, True)
    gui.press_keys("PgDown")
    assert get_slide_index(gui) == 2
    gui.press_keys("PgUp")
    assert (get_slide_index(gui), bool(gui.session.store.lesson_session.active_question)) == (1, True)


def test_presenter_reveals_caption_lines_incrementally(gui):
    derivation_slide = Slide(create_three_point_document(), "Proof", "primal\n>> Lagrangian\n>> dual")
    gui.window.lesson_controller.open_lesson(Lesson("Pauses", (derivation_slide, LESSON.slides[0])))
    gui.press_keys("F5")
    visible_line_counts = []
    for key in ("PgDown", "PgDown", "PgDown", "PgUp", "PgUp", "PgUp"):
        gui.press_keys(key)
        visible_line_counts.append(len(get_presented_words(gui) & {"primal", "Lagrangian", "dual"}))
    assert visible_line_counts == [2, 3, 0, 3, 2, 1]
    gui.press_keys("Esc")
    gui.press_keys("PgDown")  # The main window displays all caption lines and ignores pause markers.
    assert get_slide_index(gui) == 1


def test_core_path_skips_other_slides_until_it_is_disabled(gui):
    slides = tuple(replace(LESSON.slides[0], is_core=index in (1, 3)) for index in range(5))
    gui.window.lesson_controller.open_lesson(Lesson("Core", slides))
    gui.trigger_command("core path")
    visited_indices = [get_slide_index(gui)]
    for key in ("PgDown", "PgDown", "PgUp", "PgUp"):
        gui.press_keys(key)
        visited_indices.append(get_slide_index(gui))
    assert visited_indices == [1, 3, 3, 1, 1]
    gui.trigger_command("core path")
    gui.press_keys("PgDown")
    assert get_slide_index(gui) == 2


def test_saved_lesson_reopens_on_its_slide(gui, tmp_path):
    save_project(LESSON, lesson_path := tmp_path / "mine.marginlab")
    gui.window.file_controller.open_file(lesson_path)
    gui.wait_until_idle()
    gui.window.lesson_controller.move_by_slides(3)
    assert not gui.session.store.unsaved_changes.get_unsaved_projects()
    gui.trigger_command("save")
    assert load_project(lesson_path).slide_index == 3
    gui.trigger_command("close lesson")
    gui.window.file_controller.open_file(lesson_path)
    assert get_slide_index(gui) == 3


def test_presenter_shows_panel_titles_of_slide(gui):
    document = create_three_point_document().with_pin()
    document = document.with_view(mode="panels", figure=replace(document.view.figure, panel_titles="Before; After"))
    gui.window.lesson_controller.open_lesson(Lesson("Panels", (Slide(document),)))
    gui.press_keys("F5")
    assert {"Before", "After"} <= get_presented_words(gui)
