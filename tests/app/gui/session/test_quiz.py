"""Tests of answering questions in the window, and of the redaction of solutions while a question is open."""

import threading
from functools import partial

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit, QPushButton

from marginlab.app.io.serialization import load_lesson, load_project
from marginlab.app.lessons.session import SlideMode
from marginlab.core.jit import runner
from tests.support.gui_driver import process_events
from tests.support.question_answers import answer_with_new_point, answer_with_points, answer_with_text


def open_slide(gui, lesson_name, slide_number):
    gui.window.lesson_controller.open_lesson(load_lesson(lesson_name))
    gui.window.lesson_controller.move_by_slides(slide_number - 1)
    gui.wait_until_idle()


def get_mark_roles(view_model):
    return {
        getattr(mark, "role", "")
        for scene in view_model.all_scenes
        for mark in (*scene.background_marks, *scene.foreground_marks)
    }


@pytest.mark.parametrize(
    ("name", "slide_number"), [("exercises", 8), ("exercises", 7), ("losses", 4), ("virginica", 2)]
)
def test_fit_is_redacted_until_solution_is_revealed(gui, name, slide_number):
    open_slide(gui, name, slide_number)
    for command in ("drawer points", "panel score", "layer hulls", "layer margins", "forward", "last", "pin", "export"):
        gui.trigger_command(command)
    view_model, window = gui.view_model, gui.window
    assert not get_mark_roles(view_model) & {
        "boundary",
        "margin",
        "ring",
        "misclassified",
        "reference boundary",
        "hull distance",
    }
    assert (view_model.model, view_model.linked_content, view_model.row_results, view_model.trace) == (
        None,
        None,
        None,
        None,
    )
    assert not any([view_model.charts, view_model.explanation.stats, view_model.pinned_fits, *view_model.metrics])
    assert not any([window.drawer.isVisible(), window.score_panel.isVisible(), window.left_tabs.isEnabled()])
    assert not window.menu_manager.actions["export"].isEnabled()
    gui.click_button("Show me")
    assert "boundary" in get_mark_roles(gui.view_model)
    assert window.left_tabs.isEnabled()


def test_no_view_model_reveals_solution_during_slide_change(gui):
    open_slide(gui, "widest-margin", 2)
    gui.window.lesson_controller.move_by_slides(-1)
    gui.click_button("Show me")
    view_models = []
    gui.session.scheduler.view_model_changed.connect(lambda: view_models.append(gui.session.scheduler.view_model))
    gui.window.lesson_controller.move_by_slides(2)  # This slide asks for the same points' support vectors.
    gui.wait_until_idle()
    assert view_models
    assert not any(get_mark_roles(view_model) & {"ring", "margin"} for view_model in view_models)


def test_clicking_selects_answer_points_without_editing_dataset(gui):
    open_slide(gui, "widest-margin", 3)
    initial_data = gui.data
    answer_with_points(4, 1, 1)(gui)
    gui.click_plot((5, 0))
    gui.drag_on_plot((4, 3), (5, 1))
    assert gui.data is initial_data
    assert gui.session.store.lesson_session.slide.answer.picks == (3, 4)


def test_dragging_handles_to_maximal_margin_line_is_graded_correct(gui):
    open_slide(gui, "widest-margin", 1)
    gui.drag_on_plot((2, 5), (2, 4))
    gui.wait_until_idle()
    gui.drag_on_plot((3, 0), (4, 0))
    gui.click_button("Check")
    assert gui.session.store.lesson_session.slide.answer.is_right


def test_answers_and_student_changes_are_saved(gui, tmp_path):
    open_slide(gui, "exercises", 4)
    answer_with_text("(4, 5)\n")(gui)
    gui.window.lesson_controller.move_by_slides(1)
    answer_with_text("half-typ")(gui)
    gui.window.lesson_controller.move_by_slides(8)
    answer_with_new_point((2, 2))(gui)
    gui.trigger_command("save")
    gui.select_file(path := tmp_path / "mine.marginlab")
    slides = load_project(path).slides
    assert (slides[3].answer.is_right, slides[4].answer.text) == (True, "half-typ")
    assert (len(slides[12].document.data), slides[12].answer.work.data.X[-1].tolist()) == (6, [2, 2])


def test_revealing_solution_does_not_modify_lesson(gui):
    open_slide(gui, "lab", 2)
    gui.click_button("Show me")
    assert gui.view_model.mode == "panels"
    gui.press_keys("PgDown")
    gui.press_keys("PgUp")
    assert gui.session.store.lesson_session.active_question
    assert not gui.session.store.unsaved_changes.get_unsaved_projects()


def test_question_variant_has_new_points_and_is_undoable(gui):
    open_slide(gui, "exercises", 10)
    initial_points = gui.data.X
    gui.click_button("Show me")
    gui.click_button("Another one")
    assert gui.session.store.lesson_session.active_question
    assert not np.array_equal(gui.data.X, initial_points)
    gui.trigger_command("undo")
    assert np.array_equal(gui.data.X, initial_points)


@pytest.mark.parametrize(
    ("slide_number", "expected_placeholder"), [(4, "Two numbers"), (5, "An integer"), (10, "A number")]
)
def test_placeholder_describes_answer_format(gui, slide_number, expected_placeholder):
    open_slide(gui, "exercises", slide_number)
    assert gui.find_widget("Your answer", QLineEdit).placeholderText().startswith(expected_placeholder)


def test_arrow_keys_navigate_after_answer_is_typed(gui):
    open_slide(gui, "exercises", 5)
    gui.press_keys("F5")
    gui.fill_field("Your answer", "4")
    QTest.keyClick(gui.active_window.windowHandle(), Qt.Key.Key_Right)
    assert gui.session.store.lesson_session.mode is SlideMode.REVEALED


def test_opening_next_lesson_keeps_answers_without_notice(gui):
    open_slide(gui, "threshold", 3)
    gui.press_keys("F5")
    gui.select_answer_choice(2)
    gui.click_button("Check")
    notice_messages = []
    gui.session.store.notice_posted.connect(notice_messages.append)
    gui.trigger_command("next")
    assert (gui.session.store.lesson_session.lesson.title, notice_messages) == (load_lesson("by-hand").title, [])
    [(_, unsaved_lesson)] = gui.session.store.unsaved_changes.get_unsaved_projects()
    open_slide(gui, "threshold", 3)
    assert unsaved_lesson.slides[2].answer.is_right
    assert gui.session.store.lesson_session.slide.answer.is_right


def test_commands_do_not_edit_points_of_open_question(gui):
    open_slide(gui, "exercises", 12)  # Deleting point 7 would show the answer.
    initial_problem = gui.session.store.document.problem
    gui.session.store.select_rows(np.array([6]))
    for command in ("delete", "relabel", "select all", "clear", "add class", "remove class"):
        gui.trigger_command(command)
    assert gui.session.store.document.problem == initial_problem
    assert not any(gui.window.menu_manager.actions[name].isEnabled() for name in ("erase", "equation", "copy script"))
    gui.click_button("Show me")
    gui.session.store.select_rows(np.array([6]))
    gui.trigger_command("delete")
    assert len(gui.data) == 7


def test_no_button_reveals_parameter_in_question(gui):
    open_slide(gui, "exercises", 16)
    button_texts = [button.text() for button in gui.window.findChildren(QPushButton) if button.isVisible()]
    assert "Check" in button_texts
    assert not [text for text in button_texts if "from the data" in text]


@pytest.mark.parametrize("slide_number", [1, 4, 6])
def test_showing_hint_does_not_resize_plot(gui, slide_number):
    open_slide(gui, "exercises", slide_number)
    process_events()
    initial_size = gui.canvas.size()
    gui.click_button("Check")
    process_events()
    assert gui.window.lesson_bar.question_panel.feedback_label.text()
    assert gui.canvas.size() == initial_size


def test_correct_answer_is_counted_and_focuses_plot(gui):
    open_slide(gui, "exercises", 4)
    answer_with_text("(4, 5)\n")(gui)
    assert gui.find_widget("4 / 23 · 1 right")
    assert gui.canvas.hasFocus()
    assert gui.window.drawer.pages["trace"].isVisible()


def test_answer_is_graded_during_jit_compilation(gui, monkeypatch):
    open_slide(gui, "exercises", 4)
    monkeypatch.setattr(runner._warm_up, "done_event", threading.Event())
    monkeypatch.setattr(runner, "run_without_jit", partial(runner.run_without_jit, timeout_s=60))
    answer_with_text("(4, 5)\n")(gui)
    assert gui.session.store.lesson_session.slide.answer.is_right


def test_explanation_text_does_not_reveal_prediction(gui):
    def get_displayed_text():
        panel = gui.window.explanation_panel
        cards = (*panel.top_cards.cards, *panel.bottom_cards.cards)
        return " ".join(
            [gui.window.playback_bar.description_label.text(), *(line for card in cards for line in card.lines)]
        )

    open_slide(gui, "learning-rate", 4)  # Will η = 0.06 converge? The limit is 0.0494.
    assert "0.049" not in get_displayed_text()
    gui.click_button("Show me")
    gui.trigger_command("last")
    assert "0.049" in get_displayed_text()


@pytest.mark.parametrize("is_moved", [False, True])
def test_user_line_is_shown_with_solution_only_if_moved(gui, is_moved):
    open_slide(gui, "widest-margin", 1)
    if is_moved:
        gui.drag_on_plot((2, 5), (2, 4))
    gui.click_button("Show me")
    assert get_mark_roles(gui.view_model) & {"boundary", "handle"} == (
        {"boundary", "handle"} if is_moved else {"boundary"}
    )
