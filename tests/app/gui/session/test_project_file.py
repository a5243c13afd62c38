"""Tests that an edit to any content field is tracked as unsaved after the document is replaced."""

from dataclasses import fields, replace

import pytest

from marginlab.app.document.annotations import FrozenBoundary, Note
from marginlab.app.document.document import Document, ProblemSpec, create_example_document
from marginlab.app.document.lesson import Lesson, Slide
from marginlab.app.document.simulation_spec import SimulationSpec
from marginlab.app.gui.main_window import MainWindow
from marginlab.app.gui.startup.recovery import prompt_recovery
from marginlab.app.io.serialization import load_lesson, load_project, save_project
from marginlab.core import LDA
from marginlab.core.expressions import Equation
from tests.support.data_loss_fuzzer import CONTENT_FIELDS

EDITS = {
    "data": lambda document: document.with_class_renamed(0, "Renamed"),
    "selection": lambda document: document.with_selection(test_share=0.25),
    "learner": lambda document: document.with_learner(LDA()),
    "pins": Document.with_pin,
    "equations": lambda document: document.with_equation(0, Equation("x1 = 7")),
    "notes": lambda document: document.with_note(0, Note("Remark", (0.0, 0.0), axes=(0, 1))),
    "frozen": lambda document: document.with_frozen_boundary(
        0, FrozenBoundary("Before", (((0.0, 0.0), (1.0, 1.0)),), (0, 1))
    ),
    "figure": lambda document: document.with_view(figure=replace(document.view.figure, title="Figure 1")),
    "folds": lambda document: document.with_view(folds=3),
    "fold_seed": lambda document: document.with_view(fold_seed=5),
    "threshold": lambda document: document.with_view(threshold=0.5),
    "simulation": lambda document: document.with_view(simulation=SimulationSpec(trial_count=20)),
}
PROBLEM_FIELDS = {field.name for field in fields(ProblemSpec)}


def save_and_open_project(gui, project, path):
    save_project(project, path)
    gui.window.file_controller.open_file(path)
    gui.wait_until_idle()


def get_field_value(document, field_name):
    value = getattr(document.problem if field_name in PROBLEM_FIELDS else document.view, field_name)
    return value.classes if field_name == "data" else value


def test_every_content_field_has_an_edit_case():
    assert set(EDITS) == {name for _, name in CONTENT_FIELDS} - {"auto_params"}  # `learner` determines `auto_params`.


@pytest.mark.parametrize("replacement", ["document", "table", "built-in"])
@pytest.mark.parametrize("name", EDITS)
def test_replaced_edit_is_in_recovery_snapshot_and_prompts_on_close(gui, tmp_path, name, replacement):
    gui.session.store.edit_document("Edit", EDITS[name])
    expected_value = get_field_value(gui.session.store.document, name)
    assert gui.window.isWindowModified()
    if replacement == "document":
        save_and_open_project(gui, create_example_document(), tmp_path / "other.marginlab")
    elif replacement == "table":
        (tmp_path / "other.csv").write_text("a,b,label\n1.5,2.5,x\n2.5,1.5,y\n3.5,3.1,x\n4.2,0.3,y\n")
        gui.window.file_controller.open_file(tmp_path / "other.csv")
        gui.wait_until_idle()
    else:
        gui.trigger_command("data iris")
    assert not gui.window.isWindowModified()
    assert gui.window.autosave.save_snapshots(blocking=True)
    [snapshot_path] = (tmp_path / "recovery").glob("*/*.marginlab")
    assert get_field_value(load_project(snapshot_path), name) == expected_value
    gui.window.close()
    assert "Save the changes to “Example”" in gui.get_message_box_text()


@pytest.mark.parametrize("name", sorted(EDITS.keys() & PROBLEM_FIELDS - {"learner"}))
def test_edit_on_a_built_in_slide_prompts_after_the_lesson_is_closed(gui, name):
    gui.window.lesson_controller.open_lesson(load_lesson("lab"))
    gui.session.store.edit_document("Edit", EDITS[name])
    gui.trigger_command("close lesson")
    gui.window.close()
    assert "Save the changes" in gui.get_message_box_text()


@pytest.mark.parametrize("name", ["selection", "equations", "notes", "frozen"])
def test_slide_edit_discarded_by_dataset_change_is_recovered(gui, create_gui, tmp_path, name):
    save_and_open_project(gui, Lesson("Mine", (Slide(create_example_document()),)), tmp_path / "mine.marginlab")
    gui.trigger_command("data moons")
    gui.session.store.edit_document("Edit", EDITS[name])
    expected_value = get_field_value(gui.session.store.document, name)
    gui.trigger_command("data iris")
    gui.trigger_command("save")
    assert gui.window.close_with_recovery_snapshot()
    prompt_recovery((restarted_gui := create_gui()).window)
    restarted_gui.click_message_box_button("Restore")
    assert [get_field_value(window.session.store.document, name) for window in MainWindow.open_windows] == [
        expected_value
    ]


def test_navigation_is_not_an_edit(gui):
    for command in ("zoom in", "layer hulls", "first", "drawer points", "panel score", "data iris"):
        gui.trigger_command(command)
    assert gui.session.store.unsaved_changes.get_unsaved_projects() == []
