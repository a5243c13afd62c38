"""Adding and editing notes on the plot, and freezing a boundary."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit

from marginlab.app.document.annotations import Note
from marginlab.core import Perceptron
from tests.support.example_documents import create_four_point_document
from tests.support.gui_driver import LEFT_BUTTON, NO_MODIFIER


@pytest.fixture
def gui(create_gui):
    return create_gui(create_four_point_document())


def get_notes(gui):
    gui.wait_until_idle()
    return gui.session.store.document.problem.notes


def get_placed_notes(gui):
    gui.wait_until_idle()
    return gui.canvas.get_figure_layout().subplots[-1].notes


def click_pixel(gui, pixel):
    QTest.mouseClick(gui.canvas, LEFT_BUTTON, NO_MODIFIER, pixel.toPoint())


def test_add_move_edit_and_delete_note_are_one_undo_step_each(gui):
    gui.press_keys("N")
    gui.click_plot((4, 1.5))
    gui.type_text("gap $M$\n")
    assert get_notes(gui)[0].text == "gap $M$"
    assert get_notes(gui)[0].at == pytest.approx((4, 1.5), abs=0.02)
    gui.drag_on_plot((4, 1.5), (0.5, 1.5))
    assert get_notes(gui)[0].at == pytest.approx((0.5, 1.5), abs=0.1)
    click_pixel(gui, get_placed_notes(gui)[0].rect.center())
    gui.type_text("wide\n")
    assert [note.text for note in get_notes(gui)] == ["wide"]
    click_pixel(gui, get_placed_notes(gui)[0].rect.center())
    gui.canvas.note_controller.editor.delete_action.trigger()
    assert (get_notes(gui), len(gui.data)) == ((), 4)
    assert [step.label for step in gui.session.store.history.undo_stack] == [
        "Write note",
        "Move note",
        "Edit note",
        "Delete note",
    ]
    gui.trigger_command("undo")
    assert [note.text for note in get_notes(gui)] == ["wide"]


def test_escape_discards_note_and_outside_click_commits_it(gui):
    gui.press_keys("N")
    gui.click_plot((4, 1.5))
    gui.type_text("no")
    QTest.keyClick(gui.window.windowHandle(), Qt.Key.Key_Escape)
    assert not get_notes(gui)
    assert not gui.session.store.history.undo_stack
    gui.press_keys("N")
    gui.click_plot((4, 1.5))
    gui.type_text("yes")
    gui.click_plot((1, 1))
    assert ([note.text for note in get_notes(gui)], len(gui.data)) == (["yes"], 4)


def test_point_name_moves_and_is_deleted_with_its_point(gui):
    gui.press_keys("N")
    gui.click_plot((3, 3))
    gui.type_text("P\n")
    gui.drag_on_plot((3, 3), (4, 2))
    assert (get_placed_notes(gui)[0].rect.center().toPoint() - gui.to_canvas_pixel((4, 2))).manhattanLength() < 60
    gui.press_keys("E")
    gui.click_plot((0, 0))
    assert gui.data.X[get_notes(gui)[0].row] == pytest.approx([4, 2], abs=0.02)
    gui.click_plot((4, 2))
    assert not get_notes(gui)
    gui.trigger_command("undo")
    assert get_notes(gui)[0].text == "P"


def test_arrow_attaches_to_point_and_can_be_retargeted_and_erased(gui):
    gui.press_keys("N")
    gui.drag_on_plot((4, 1), (3, 3))
    gui.type_text("\n")
    assert (get_notes(gui)[0].row, get_notes(gui)[0].text) == (2, "")
    gui.drag_on_widget(gui.canvas, get_placed_notes(gui)[0].arrow.p2().toPoint(), gui.to_canvas_pixel((2.5, 1)))
    assert (get_notes(gui)[0].row, get_notes(gui)[0].tip) == (None, pytest.approx((2.5, 1), abs=0.02))
    gui.press_keys("E")
    gui.click_plot((3.2, 1))
    assert (get_notes(gui), len(gui.data)) == ((), 4)


def test_adding_and_undoing_note_preserves_timeline_step(create_gui):
    gui = create_gui(
        create_four_point_document().with_problem(learner=Perceptron()).with_view(timeline="updates", step=2)
    )
    gui.press_keys("N")
    gui.click_plot((4, 1.5))
    gui.type_text("now\n")
    assert (len(get_notes(gui)), gui.view_model.timeline_position.step) == (1, 2)
    gui.trigger_command("undo")
    assert (len(get_notes(gui)), gui.view_model.timeline_position.step) == (0, 2)


def test_notes_count_as_unsaved_changes(gui):
    gui.session.store.edit_document("Write", lambda document: document.with_note(0, Note("A", row=0)))
    gui.trigger_command("data moons")
    assert [project.problem.notes for _, project in gui.session.store.unsaved_changes.get_unsaved_projects()] == [
        (Note("A", row=0),)
    ]


def test_frozen_boundary_can_be_renamed_and_removed(gui):
    gui.press_keys("Shift+P")
    gui.wait_until_idle()
    gui.press_keys("Shift+P")
    gui.wait_until_idle()
    assert [boundary.name for boundary in gui.session.store.document.problem.frozen] == ["before"]
    gui.fill_field("Name of the frozen boundary", "at first")
    assert "at first" in [entry.label for entry in gui.view_model.scenes[0].legend]
    gui.click_button("Remove this frozen boundary")
    assert not gui.session.store.document.problem.frozen
    with pytest.raises(StopIteration):
        gui.find_widget("Name of the frozen boundary", QLineEdit)
