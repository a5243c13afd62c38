"""A file that is read-only, or has changed on disk, is replaced only after a prompt."""

import os
import shutil

import pytest
from PySide6.QtWidgets import QFileDialog, QMessageBox

from marginlab.app.document.document import create_example_document
from marginlab.app.gui.main_window import MainWindow
from marginlab.app.gui.startup.recovery import prompt_recovery
from marginlab.app.io.serialization import load_project, save_project
from tests.support.gui_driver import wait_until
from tests.support.reference_data import DATA_DIRECTORY


@pytest.fixture
def project_path(tmp_path):
    save_project(create_example_document(), project_path := tmp_path / "work.marginlab")
    return project_path


def open_and_add_points(gui, project_path, point_count):
    gui.window.file_controller.open_file(project_path)
    gui.wait_until_idle()
    for index in range(point_count):
        gui.click_plot((index / 4, -1.9))


def count_saved_rows(project_path):
    return len(load_project(project_path).data)


def test_default_buttons_on_close_keep_both_versions_of_file_opened_twice(gui, project_path):
    open_and_add_points(gui, project_path, 1)
    open_and_add_points(gui, project_path, 6)
    gui.trigger_command("save")
    gui.window.close()
    gui.click_message_box_button("Save")
    assert "work.marginlab may have changed" in gui.get_message_box_text()
    gui.wait_for_dialog(QMessageBox).defaultButton().click()
    gui.wait_until_idle = lambda: None
    gui.select_file(older_path := project_path.with_name("older.marginlab"))
    wait_until(lambda: not MainWindow.open_windows)
    assert (count_saved_rows(project_path), count_saved_rows(older_path)) == (30, 25)


def test_second_window_prompts_before_overwriting(gui, create_gui, project_path):
    other_gui = create_gui()
    open_and_add_points(gui, project_path, 1)
    open_and_add_points(other_gui, project_path, 2)
    gui.trigger_command("save")
    other_gui.trigger_command("save")
    other_gui.click_message_box_button("Cancel")
    assert (count_saved_rows(project_path), other_gui.window.isWindowModified()) == (25, True)
    other_gui.trigger_command("save")
    other_gui.click_message_box_button("Replace")
    assert (count_saved_rows(project_path), other_gui.window.isWindowModified()) == (26, False)


def test_change_with_same_size_and_mtime_is_detected(gui, project_path):
    open_and_add_points(gui, project_path, 1)
    old_stat = project_path.stat()
    project_path.write_bytes(project_path.read_bytes().replace(b"Example", b"Exemple"))
    os.utime(project_path, ns=(old_stat.st_atime_ns, old_stat.st_mtime_ns))
    gui.trigger_command("save")
    assert "may have changed" in gui.get_message_box_text()


def test_consecutive_saves_and_touched_or_deleted_file_do_not_prompt(gui, project_path):
    open_and_add_points(gui, project_path, 1)
    project_path.touch()
    gui.window.file_controller.save_project()
    gui.click_plot((1, -1.9))
    gui.trigger_command("save")
    assert count_saved_rows(project_path) == 26
    project_path.unlink()
    gui.trigger_command("save")
    assert count_saved_rows(project_path) == 26


@pytest.mark.parametrize("is_changed", [False, True])
def test_recovered_project_prompts_only_if_file_has_changed(gui, create_gui, project_path, is_changed):
    open_and_add_points(gui, project_path, 1)
    assert gui.window.close_with_recovery_snapshot()
    if is_changed:
        save_project(create_example_document().with_built_in("iris"), project_path)
    gui = create_gui()
    prompt_recovery(gui.window)
    gui.click_message_box_button("Restore")
    gui.trigger_command("undo")  # Undo must not discard the restored project.
    gui.trigger_command("save")
    assert count_saved_rows(project_path) == (150 if is_changed else 25)
    assert not is_changed or "may have changed" in gui.get_message_box_text()


def test_snapshot_without_file_hash_is_recovered_and_prompts_on_save(gui, project_path, tmp_path):
    (recovery_directory := tmp_path / "recovery" / "released").mkdir(parents=True)
    shutil.copy(DATA_DIRECTORY / "format-1.marginlab", recovery_directory / "000.marginlab")
    (recovery_directory / "000.origin").write_bytes(os.fsencode(project_path))
    original_bytes = project_path.read_bytes()
    prompt_recovery(gui.window)
    gui.click_message_box_button("Restore")
    assert gui.data.X.tolist() == load_project(DATA_DIRECTORY / "format-1.marginlab").data.X.tolist()
    gui.trigger_command("save")
    assert ("may have changed" in gui.get_message_box_text(), project_path.read_bytes()) == (True, original_bytes)


def test_saving_over_read_only_file_prompts(gui, project_path):
    project_path.chmod(0o444)
    open_and_add_points(gui, project_path, 1)
    gui.trigger_command("save")
    assert (gui.get_message_box_text(), count_saved_rows(project_path)) == ("work.marginlab is read-only.", 24)
    gui.click_message_box_button("Make it writable and replace it")
    assert count_saved_rows(project_path) == 25


def test_exporting_over_read_only_file_prompts(gui, tmp_path):
    (csv_path := tmp_path / "marks.csv").write_text("mine")
    csv_path.chmod(0o444)
    gui.trigger_command("export points")
    gui.select_file(csv_path)
    gui.click_message_box_button("Save as…")
    gui.select_file(tmp_path / "other.csv")
    assert (csv_path.read_text(), (tmp_path / "other.csv").exists()) == ("mine", True)


def test_default_export_name_differs_from_source_file(gui, tmp_path):
    (csv_path := tmp_path / "marks.csv").write_text("a,b,kind\n1,2,x\n2,1,y\n3,3,x\n4,0,y\n")
    gui.window.file_controller.open_file(csv_path)
    gui.wait_until_idle()
    gui.trigger_command("export points")
    assert gui.wait_for_dialog(QFileDialog).selectedFiles()[0].endswith("marks with fit.csv")


@pytest.mark.parametrize("command", ["save", "export points"])
def test_too_long_file_name_shows_error(gui, tmp_path, command):
    gui.trigger_command(command)
    dialog = gui.wait_for_dialog(QFileDialog)
    dialog.selectedFiles = lambda: [str(tmp_path / ("n" * 300 + ".5"))]  # A native dialog can return such a name.
    dialog.done(QFileDialog.DialogCode.Accepted)
    assert "name too long" in gui.get_message_box_text()
