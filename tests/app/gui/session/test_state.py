"""Changes to a slide persist until they are restored or discarded."""

import pytest

from marginlab.app.document.document import create_example_document
from marginlab.app.document.lesson import Lesson, Slide
from marginlab.app.gui.main_window import MainWindow
from marginlab.app.io.serialization import load_lesson, load_project, save_project


@pytest.fixture
def lesson_path(gui, tmp_path):
    """Open a saved three-slide lesson in `gui`, add a point to its first slide, and return the lesson's path."""
    slides = tuple(Slide(create_example_document().with_view(step=0), title) for title in "ABC")
    save_project(Lesson("Mine", slides), lesson_path := tmp_path / "mine.marginlab")
    gui.window.file_controller.open_file(lesson_path)
    gui.wait_until_idle()
    gui.click_plot((0, -1.9))
    return lesson_path


def get_row_counts_by_slide(lesson_path):
    return [(slide.title, len(slide.document.data)) for slide in load_project(lesson_path).slides]


def test_slide_changes_persist_until_undoable_restore(gui, lesson_path):
    gui.trigger_command("next")
    assert (len(gui.data), gui.window.isWindowModified()) == (24, True)
    gui.trigger_command("previous")
    assert len(gui.data) == 25
    gui.press_keys("R")
    assert (len(gui.data), gui.window.isWindowModified()) == (24, False)
    gui.trigger_command("undo")
    gui.trigger_command("next")
    gui.trigger_command("restore all")
    gui.trigger_command("previous")
    assert len(gui.data) == 24


def test_save_keeps_changes_and_initial_step_of_every_slide(gui, lesson_path):
    gui.trigger_command("slide later")
    gui.trigger_command("next")
    gui.click_plot((0, -1.9))
    gui.click_plot((1, -1.9))
    gui.trigger_command("save")
    assert get_row_counts_by_slide(lesson_path) == [("B", 24), ("A", 25), ("C", 26)]
    assert [slide.document.view.step for slide in load_project(lesson_path).slides] == [0, 0, 0]
    gui.press_keys("R")
    assert (len(gui.data), gui.window.isWindowModified()) == (26, False)


def test_changes_prompt_and_are_snapshotted_after_lesson_is_closed(gui, lesson_path, tmp_path):
    gui.trigger_command("next")
    gui.trigger_command("close lesson")
    gui.window.close()
    assert "Mine" in gui.get_message_box_text()
    gui.click_message_box_button("Cancel")
    assert gui.window.autosave.save_snapshots(blocking=True)
    [snapshot_path] = (tmp_path / "recovery").glob("*/*.marginlab")
    assert get_row_counts_by_slide(snapshot_path) == [("A", 25), ("B", 24), ("C", 24)]


def test_adding_slide_moves_changes_from_previous_slide(gui, lesson_path):
    gui.trigger_command("add slide")
    gui.type_text("New")
    gui.trigger_command("save")
    assert get_row_counts_by_slide(lesson_path) == [("A", 24), ("New", 25), ("B", 24), ("C", 24)]


def test_slide_points_replaced_by_other_dataset_count_as_unsaved(gui, lesson_path):
    for command_name in ("data iris", "data moons", "save"):
        gui.trigger_command(command_name)
    assert [len(project.data) for _, project in gui.session.store.unsaved_changes.get_unsaved_projects()] == [25]


def test_replaced_slide_points_are_unsaved_only_until_new_slide_is_added(gui, lesson_path):
    gui.trigger_command("save")
    gui.trigger_command("data moons")
    assert len(gui.session.store.unsaved_changes.get_unsaved_projects()) == 2
    gui.trigger_command("add slide")
    gui.trigger_command("save")
    assert (
        [row_count for _, row_count in get_row_counts_by_slide(lesson_path)],
        gui.session.store.unsaved_changes.get_unsaved_projects(),
    ) == (
        [25, 100, 24, 24],
        [],
    )


def test_built_in_lesson_reopens_with_changes_and_prompts_for_added_points(gui):
    gui.window.lesson_controller.open_lesson(load_lesson("lab"))
    row_count = len(gui.data)
    gui.click_plot((0, 0))
    gui.trigger_command("close lesson")
    gui.window.lesson_controller.open_lesson(load_lesson("lab"))
    assert len(gui.data) == row_count + 1
    gui.trigger_command("undo")
    gui.window.close()
    assert "Save the changes" in gui.get_message_box_text()


def test_parameter_changes_in_built_in_lesson_persist_without_prompt(gui):
    gui.window.lesson_controller.open_lesson(load_lesson("lab"))
    gui.fill_field("Cost C", "0.25")
    gui.trigger_command("next")
    gui.trigger_command("previous")
    assert gui.session.store.document.problem.learner.cost == 0.25
    gui.window.close()
    assert not MainWindow.open_windows
