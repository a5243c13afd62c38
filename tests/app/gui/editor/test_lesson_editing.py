"""Editing a lesson in the window."""

import threading
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QMessageBox

from marginlab.app.document.annotations import FrozenBoundary, Note
from marginlab.app.document.document import Document
from marginlab.app.document.lesson import Lesson, Slide
from marginlab.app.document.questions import Question, StudentAnswer
from marginlab.app.gui.editor.question_form import QuestionForm
from marginlab.app.gui.editor.slide_import import SlideImportDialog
from marginlab.app.gui.panels import thumbnails
from marginlab.app.io.serialization import load_lesson, load_project, save_project
from marginlab.app.rendering.text.layout import RunKind
from marginlab.core.datasets.dataset import Dataset
from marginlab.core.learners import SVM, MaximalMargin
from tests.support.gui_driver import LEFT_BUTTON, NO_MODIFIER, wait_until


def create_four_point_document():
    """Return a document whose second and third points are 2 apart, so the boundary is x₁ = 2 and the margin is 1."""
    X = np.array([[0.0, 3], [1, 1], [3, 1], [5, 0]])
    return Document.from_dataset(
        Dataset.from_arrays("Street", ("x1", "x2"), X, ("A", "B"), np.array([0, 0, 1, 1])), MaximalMargin()
    )


@pytest.fixture
def lesson_path(tmp_path):
    save_project(
        Lesson("Mine", tuple(Slide(create_four_point_document(), title) for title in "ABC")),
        lesson_path := tmp_path / "mine.marginlab",
    )
    return lesson_path


@pytest.fixture
def editor_gui(gui, lesson_path):
    gui.window.file_controller.open_file(lesson_path)
    gui.click_button("Edit the lesson")
    gui.editor = gui.window.central_stack.editor
    return gui


def get_joined_titles(gui):
    return "".join(slide.title for slide in gui.session.store.lesson_session.slides)


def trigger_menu_action(gui, menu, text):
    menu.aboutToShow.emit()
    next(action for action in menu.actions() if action.text() == text).trigger()
    gui.wait_until_idle()


def add_question(gui, template_name):
    trigger_menu_action(gui, gui.editor.editor_bar.questions_menu, template_name)


def get_thumbnail_center(gui, index):
    thumbnail_list = gui.editor.slide_list.thumbnail_list
    return thumbnail_list.visualItemRect(thumbnail_list.item(index)).center()


def focus_caption(gui):
    QTest.mouseClick(gui.editor.slide_editor.slide_view.caption_edit.viewport(), LEFT_BUTTON, NO_MODIFIER, QPoint(5, 5))


def save_and_load_slides(gui, lesson_path):
    gui.trigger_command("save")
    return load_project(lesson_path).slides


def test_editing_controls_are_hidden_outside_editor(gui):
    gui.window.lesson_controller.open_lesson(load_lesson("lab"))
    gui.wait_until_idle()
    button_names = {
        button.accessibleName() for button in gui.window.findChildren(QAbstractButton) if button.isVisible()
    }
    assert "Edit the lesson" in button_names
    assert not button_names & {"Ask", "On the slide", "Delete the slide", "Add a text slide"}


def test_dragging_thumbnail_moves_slide_in_one_undo_step(editor_gui):
    editor_gui.drag_on_widget(
        editor_gui.editor.slide_list.thumbnail_list.viewport(),
        get_thumbnail_center(editor_gui, 0),
        get_thumbnail_center(editor_gui, 2),
    )
    assert (get_joined_titles(editor_gui), editor_gui.session.store.lesson_session.slide_index) == ("BCA", 2)
    editor_gui.trigger_command("undo")
    assert get_joined_titles(editor_gui) == "ABC"


def test_slides_are_duplicated_deleted_and_added_as_text(editor_gui, lesson_path):
    editor_gui.click_button("Duplicate the slide")
    thumbnail_list = editor_gui.editor.slide_list.thumbnail_list
    QTest.mouseClick(thumbnail_list.viewport(), LEFT_BUTTON, NO_MODIFIER, get_thumbnail_center(editor_gui, 2))
    thumbnail_list.setFocus()
    QTest.keyClick(editor_gui.window.windowHandle(), Qt.Key.Key_Delete)
    editor_gui.click_button("Add a text slide")
    editor_gui.type_text("T\nOnly words.")
    editor_gui.press_keys("Esc")
    assert (editor_gui.canvas.isVisible(), editor_gui.editor.slide_editor.slide_view.caption_edit.hasFocus()) == (
        False,
        False,
    )
    assert [(slide.title, slide.has_plot) for slide in save_and_load_slides(editor_gui, lesson_path)] == [
        ("A", True),
        ("A", True),
        ("C", True),
        ("T", False),
    ]


@pytest.mark.parametrize("key", ["Ctrl+S", "PgDown", "F5", "Ctrl+M", "Esc"])
def test_shortcut_preserves_uncommitted_caption(editor_gui, lesson_path, key):
    focus_caption(editor_gui)
    editor_gui.type_text("Half a sent")
    editor_gui.press_keys(key)
    assert save_and_load_slides(editor_gui, lesson_path)[0].caption == "Half a sent"


def test_closing_prompts_for_typed_caption_and_typing_is_one_undo_step(editor_gui, lesson_path):
    focus_caption(editor_gui)
    editor_gui.type_text("Gap: {margin}")
    assert editor_gui.session.scheduler.slide_page.caption == "Gap: 1"
    editor_gui.press_keys("Ctrl+Z")
    assert (
        editor_gui.editor.slide_editor.slide_view.caption_edit.toPlainText(),
        editor_gui.window.isWindowModified(),
    ) == (
        "",
        False,
    )
    editor_gui.press_keys("Ctrl+Y")
    editor_gui.type_text("!")
    editor_gui.window.close()
    editor_gui.wait_for_dialog(QMessageBox).defaultButton().click()
    wait_until(lambda: load_project(lesson_path).slides[0].caption == "Gap: {margin}!")


def test_click_that_ends_text_editing_adds_no_point(editor_gui):
    focus_caption(editor_gui)
    editor_gui.editor.slide_editor.slide_view.caption_edit.setFocus()
    pixel = editor_gui.canvas.mapTo(editor_gui.window, editor_gui.to_canvas_pixel((4, 2)))
    for row_count in (4, 5):
        QTest.mouseClick(editor_gui.window.windowHandle(), LEFT_BUTTON, NO_MODIFIER, pixel, delay=600)
        assert len(editor_gui.data) == row_count


def test_slide_stores_layers_and_step_and_undo_reverts_them(editor_gui, lesson_path):
    editor_gui.trigger_command("layer paper")
    editor_gui.trigger_command("first")
    editor_gui.press_keys("PgDown")
    editor_gui.press_keys("PgUp")
    view = save_and_load_slides(editor_gui, lesson_path)[0].document.view
    assert ("paper" in view.layers, view.step) == (True, 0)
    editor_gui.trigger_command("undo")
    assert save_and_load_slides(editor_gui, lesson_path)[0].document.view == create_four_point_document().view


def test_new_slide_copies_document_and_keeps_edited_slide_unchanged(editor_gui, lesson_path):
    editor_gui.click_plot((4, 2))
    editor_gui.trigger_command("add slide")
    editor_gui.press_keys("Esc")
    editor_gui.click_plot((4, 0.5))
    assert [len(slide.document.data) for slide in save_and_load_slides(editor_gui, lesson_path)] == [5, 6, 4, 4]


def test_contents_menu_toggles_slide_items_and_controls(editor_gui, lesson_path):
    trigger_menu_action(editor_gui, editor_gui.editor.editor_bar.contents_menu, "Counts")
    trigger_menu_action(editor_gui, editor_gui.editor.editor_bar.contents_menu, "Table of the points")
    trigger_menu_action(editor_gui, editor_gui.editor.editor_bar.controls_menu, "Algorithm")
    assert (editor_gui.session.scheduler.slide_page.stats, len(editor_gui.session.scheduler.slide_page.tables)) == (
        (),
        1,
    )
    assert (
        save_and_load_slides(editor_gui, lesson_path)[0].show,
        save_and_load_slides(editor_gui, lesson_path)[0].controls,
    ) == (("points",), ("algorithm",))


def test_slides_are_imported_from_built_in_lesson_and_file_without_answers(editor_gui, tmp_path):
    answered_slide = Slide(
        create_four_point_document(),
        "Q",
        question=Question("number", "?", "margin"),
        answer=StudentAnswer("1", is_right=True),
    )
    save_project(Lesson("Theirs", (answered_slide,)), tmp_path / "theirs.marginlab")
    editor_gui.click_button("Import from another lesson")
    dialog = editor_gui.wait_for_dialog(SlideImportDialog)
    second_title = dialog.thumbnail_list.slides[1].title
    QTest.mouseClick(
        dialog.thumbnail_list.viewport(),
        LEFT_BUTTON,
        NO_MODIFIER,
        dialog.thumbnail_list.visualItemRect(dialog.thumbnail_list.item(1)).center(),
    )
    editor_gui.click_button("Add 1 slide", dialog)
    editor_gui.click_button("Import from another lesson")
    editor_gui.click_button("A file…", dialog := editor_gui.wait_for_dialog(SlideImportDialog))
    editor_gui.select_file(tmp_path / "theirs.marginlab")
    editor_gui.click_button("Add all", dialog)
    assert get_joined_titles(editor_gui) == f"A{second_title}QBC"
    assert editor_gui.session.store.lesson_session.slide.answer == StudentAnswer()


def test_switching_lesson_in_import_dialog_clears_selection(editor_gui):
    editor_gui.click_button("Import from another lesson")
    dialog = editor_gui.wait_for_dialog(SlideImportDialog)
    dialog.thumbnail_list.selectAll()
    dialog.lesson_list.setCurrentRow(1)
    assert editor_gui.find_widget("Add all", parent=dialog)


def test_thumbnail_renders_on_worker_thread_and_ignores_redacted_fit(editor_gui, monkeypatch):
    threads, render_image = set(), thumbnails.render_image
    monkeypatch.setattr(
        thumbnails,
        "render_image",
        lambda *arguments: threads.add(threading.current_thread()) or render_image(*arguments),
    )
    question = Question("points", "Which?", "support vectors")
    documents = create_four_point_document(), create_four_point_document().with_problem(learner=SVM(cost=0.01))
    slides = [Slide(document, question=slide_question) for slide_question in (question, None) for document in documents]
    editor_gui.window.lesson_editor.import_slides(slides)
    thumbnail_list = editor_gui.editor.slide_list.thumbnail_list
    wait_until(lambda: all(map(thumbnail_list.get_thumbnail, range(7))))
    assert thumbnail_list.get_thumbnail(1) == thumbnail_list.get_thumbnail(2)
    assert thumbnail_list.get_thumbnail(3) != thumbnail_list.get_thumbnail(4)
    assert threads
    assert threading.main_thread() not in threads


@pytest.mark.parametrize(
    ("kind", "solution"),
    [
        ("A choice", "It moves"),
        ("A number", "1"),
        ("The boundary's equation", "−2 + x₁ = 0"),
        ("Pick the support vectors", "The 2 ringed points"),
        ("Pick the mistakes", "None of them"),
        ("Place a separating line", "−2 + x₁ = 0, among many"),
        ("Place the widest line", "−2 + x₁ = 0, with a margin of 1"),
        ("Make it so", "Whatever makes the margin at most 0.5"),
    ],
)
def test_question_template_creates_valid_question_with_solution(editor_gui, lesson_path, kind, solution):
    add_question(editor_gui, kind)
    assert editor_gui.window.findChild(QuestionForm).solution_label.text().split() == solution.split()
    assert not editor_gui.view_model.is_redacted
    slide = save_and_load_slides(editor_gui, lesson_path)[0]
    assert slide.question.prompt == editor_gui.session.scheduler.slide_page.caption != ""
    assert [line.handles is not None for line in slide.document.problem.equations] == [True] * ("line" in kind)
    editor_gui.trigger_command("undo")
    assert save_and_load_slides(editor_gui, lesson_path)[0].question is None


def test_next_mistake_solution_depends_on_displayed_step(editor_gui):
    """At w = 0 every prediction is +1, so row 1 is misclassified.

    After the update for row 1 every prediction is −1, so row 3 is the next misclassified row.
    """
    editor_gui.trigger_command("algorithm perceptron")
    add_question(editor_gui, "Pick the next mistake")
    assert editor_gui.window.findChild(QuestionForm).solution_label.text() == "The point at (0, 3)"
    editor_gui.trigger_command("forward")
    assert editor_gui.window.findChild(QuestionForm).solution_label.text() == "The point at (3, 1)"


def test_inapplicable_or_already_solved_question_shows_error(editor_gui):
    add_question(editor_gui, "Make it so")
    editor_gui.fill_field("Goal", "2")
    assert "already solves the question" in editor_gui.window.findChild(QuestionForm).error_label.text()
    assert (
        editor_gui.session.scheduler.slide_page.caption
        == "Add 1 point so that the margin is at most 2 times what it is now."
    )
    add_question(editor_gui, "The boundary's equation")
    editor_gui.trigger_command("data moons")
    editor_gui.session.store.edit_document(
        "Kernel", lambda document: document.with_problem(learner=SVM(kernel="radial"))
    )
    editor_gui.wait_until_idle()
    assert editor_gui.window.findChild(QuestionForm).error_label.text() == "This fit's decision boundary is not linear."


def test_goal_can_restrict_changes_to_one_parameter(editor_gui, lesson_path):
    editor_gui.trigger_command("algorithm svm")
    add_question(editor_gui, "Make it so")
    editor_gui.select_option("By", "Changing only: Cost C")
    slide = save_and_load_slides(editor_gui, lesson_path)[0]
    assert (slide.question.goal.setting, slide.question.goal.added_points, slide.controls) == ("cost", 0, ("cost",))
    assert slide.question.prompt.startswith("Change cost so that")
    editor_gui.select_option("By", "Adding 2 points")
    goal = save_and_load_slides(editor_gui, lesson_path)[0].question.goal
    assert (goal.setting, goal.added_points) == ("", 2)


def test_edits_apply_to_question_or_outcome_and_not_to_answer(editor_gui, lesson_path):
    add_question(editor_gui, "A choice")
    editor_gui.click_plot((4, 2))
    editor_gui.fill_field("Choice 3", "It turns")
    editor_gui.click_button("Choice 3 is right")
    editor_gui.fill_field("Choice 1", "\b")
    editor_gui.fill_field("Hint", "Look at the gap.")
    editor_gui.click_button("After “Show me”")
    editor_gui.click_plot((2.4, 2))
    focus_caption(editor_gui)
    editor_gui.type_text("It had to.")
    slide = save_and_load_slides(editor_gui, lesson_path)[0]
    assert (len(slide.document.data), len(slide.outcome.data), slide.answer) == (5, 6, StudentAnswer())
    question = slide.question
    assert (question.choices, question.right, question.hint) == (
        ("It stays where it is", "It turns"),
        1,
        "Look at the gap.",
    )
    assert (question.prompt, slide.caption) == ("What will happen to the boundary?", "It had to.")
    editor_gui.click_button("Keep the question's plot")
    assert save_and_load_slides(editor_gui, lesson_path)[0].outcome is None


def test_presenting_from_editor_redacts_solution_and_discards_answers(editor_gui, lesson_path):
    add_question(editor_gui, "A number")
    editor_gui.click_button("Offer “Another one”")
    editor_gui.fill_field("Hint", "Half the gap.")
    editor_gui.press_keys("F5")
    assert editor_gui.view_model.is_redacted
    editor_gui.press_keys("Ctrl+Z")
    assert editor_gui.view_model.is_redacted
    editor_gui.fill_field("Your answer", "1")
    assert editor_gui.session.store.lesson_session.slide.answer.is_right
    editor_gui.click_button("Another one")
    editor_gui.press_keys("Esc")
    slide = save_and_load_slides(editor_gui, lesson_path)[0]
    assert (editor_gui.editor.isVisible(), slide.answer, len(slide.document.data)) == (True, StudentAnswer(), 4)


def test_opening_editor_keeps_student_changes(gui, lesson_path):
    question = Question("goal", "Narrow it.", "margin", "everything")
    save_project(Lesson("Homework", (replace(load_project(lesson_path).slides[0], question=question),)), lesson_path)
    gui.window.file_controller.open_file(lesson_path)
    gui.wait_until_idle()
    gui.click_plot((2.4, 2))
    gui.trigger_command("edit slide")
    assert len(gui.data) == 4
    assert "has been answered" in gui.window.central_stack.editor.slide_editor.status_label.text()
    gui.trigger_command("edit slide")
    assert len(gui.data) == 5


def test_editing_built_in_lesson_prompts_on_close(gui):
    gui.window.lesson_controller.open_lesson(load_lesson("lab"))
    gui.trigger_command("edit slide")
    gui.trigger_command("layer paper")
    gui.window.close()
    assert "Save the changes" in gui.get_message_box_text()


def test_editor_fits_1024_by_768_window(editor_gui):
    editor_gui.window.show_panel("score")
    editor_gui.window.resize(1024, 768)
    editor_gui.wait_until_idle()
    assert editor_gui.window.width() == 1024
    add_question(editor_gui, "Make it so")
    editor_gui.window.resize(1024, 768)
    editor_gui.wait_until_idle()
    assert editor_gui.window.size().toTuple() == (1024, 768)
    assert editor_gui.editor.slide_editor.rect().contains(editor_gui.editor.slide_editor.slide_view.geometry())


def test_slide_view_exceeds_820_pixels_and_keeps_geometry_when_question_is_added(editor_gui):
    editor_gui.window.resize(1362, 734)
    editor_gui.wait_until_idle()
    old_geometry = editor_gui.editor.slide_editor.slide_view.geometry()
    add_question(editor_gui, "A choice")
    assert editor_gui.editor.slide_editor.slide_view.geometry() == old_geometry
    assert old_geometry.width() > 820
    assert editor_gui.window.findChild(QuestionForm).isVisible()
    add_question(editor_gui, "No question")
    assert editor_gui.window.model_form.isVisible()


def test_invalid_formula_shows_error_in_status_label(editor_gui):
    focus_caption(editor_gui)
    editor_gui.type_text(r"$\alpah$")
    assert r"\alpah is not a known command" in editor_gui.editor.slide_editor.status_label.text()


def test_click_on_caption_closes_checklist_menu_and_focuses_caption(editor_gui, lesson_path):
    contents_menu = editor_gui.editor.editor_bar.contents_menu
    caption_edit = editor_gui.editor.slide_editor.slide_view.caption_edit
    contents_menu.popup(editor_gui.window.mapToGlobal(QPoint(0, 0)))
    wait_until(contents_menu.isVisible)
    click_position = contents_menu.mapFromGlobal(caption_edit.mapToGlobal(caption_edit.rect().center()))
    QTest.mousePress(contents_menu, LEFT_BUTTON, NO_MODIFIER, click_position)
    QTest.mouseRelease(contents_menu, LEFT_BUTTON, NO_MODIFIER, click_position)
    assert not contents_menu.isVisible()
    editor_gui.window.activateWindow()
    editor_gui.type_text("pen and eraser")
    assert save_and_load_slides(editor_gui, lesson_path)[0].caption == "pen and eraser"


@pytest.mark.parametrize("command_name", ["add slide", "add text slide"])
def test_new_slide_has_no_notes_or_frozen_boundaries_of_previous_slide(editor_gui, lesson_path, command_name):
    boundary = FrozenBoundary("Before", (((0.0, 0.0), (1.0, 1.0)),), (0, 1))
    editor_gui.session.store.edit_document(
        "Annotate",
        lambda document: document.with_note(0, Note("Remark", (0.0, 0.0), axes=(0, 1))).with_frozen_boundary(
            0, boundary
        ),
    )
    editor_gui.trigger_command(command_name)
    problems = [slide.document.problem for slide in save_and_load_slides(editor_gui, lesson_path)[:2]]
    assert [(len(problem.notes), len(problem.frozen)) for problem in problems] == [(1, 1), (0, 0)]


def test_thumbnail_label_typesets_formula(editor_gui, monkeypatch):
    painted_runs = []
    monkeypatch.setattr(thumbnails, "paint_text_runs", lambda painter, origin, runs, theme: painted_runs.extend(runs))
    editor_gui.window.lesson_editor.update_slide("Type title", title="Large $C$")
    editor_gui.wait_until_idle()
    editor_gui.editor.slide_list.thumbnail_list.grab()
    assert [run.text for run in painted_runs if run.kind is RunKind.INLINE_FORMULA][-1:] == ["C"]


def test_core_and_worksheet_settings_are_edited_and_saved(editor_gui, lesson_path):
    trigger_menu_action(editor_gui, editor_gui.editor.editor_bar.contents_menu, "On the core path")
    add_question(editor_gui, "A number")
    editor_gui.fill_field("Wording for paper", "Compute the margin.")
    editor_gui.click_button("Print on worksheets")
    slide = save_and_load_slides(editor_gui, lesson_path)[0]
    assert slide.is_core
    assert (slide.question.paper_prompt, slide.question.is_on_worksheet) == ("Compute the margin.", False)


def test_plot_does_not_cover_caption_in_small_editor(gui):
    gui.window.resize(1024, 734)
    gui.window.lesson_controller.open_lesson(load_lesson("feature-maps"))
    gui.window.lesson_controller.move_by_slides(1)
    gui.trigger_command("edit slide")
    slide_view = gui.window.central_stack.editor.slide_editor.slide_view
    wait_until(slide_view.isVisible)
    layout = slide_view.slide_layout
    assert slide_view.canvas.geometry().right() < layout.caption_rect.left() * layout.scale
