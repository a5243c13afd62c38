"""Saving, opening, closing and crash recovery, driven through the window."""

import json
import subprocess
import sys

import pytest
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMessageBox

from marginlab.app.gui.main_window import MainWindow
from marginlab.app.gui.session import autosave
from marginlab.app.gui.startup.launch import handle_uncaught_exception
from marginlab.app.gui.startup.recovery import prompt_recovery
from marginlab.app.io.serialization import load_lesson, load_project
from tests.support.gui_driver import wait_until


def test_saved_document_reopens_with_identical_pixels(gui, create_gui, tmp_path):
    gui.click_plot((2, -2))
    for name in ("pin", "algorithm perceptron", "layer weights", "zoom in", "first", "forward", "forward"):
        gui.trigger_command(name)
    assert gui.window.isWindowModified()
    gui.trigger_command("save")
    gui.select_file(tmp_path / "work")
    assert not gui.window.isWindowModified()
    other_gui = create_gui()
    other_gui.canvas.hint = ""
    other_gui.trigger_command("open")
    other_gui.select_file(tmp_path / "work.marginlab")
    assert other_gui.canvas.grab().toImage() == gui.canvas.grab().toImage()


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [("{", "damaged"), (json.dumps({"format": "marginlab document", "version": 9}), "newer")],
)
def test_invalid_document_does_not_change_state(gui, tmp_path, content, expected_message):
    gui.click_plot((2, 2))
    state, path = gui.session.store.state, tmp_path / "bad.marginlab"
    path.write_text(content)
    gui.window.file_controller.open_file(path)
    assert expected_message in gui.wait_for_dialog(QMessageBox).text()
    assert gui.session.store.state is state


def test_closing_prompts_for_unsaved_document_while_lesson_is_open(gui, tmp_path):
    gui.click_plot((2, 2))
    gui.window.lesson_controller.open_lesson(load_lesson("lab"))
    gui.window.close()
    gui.click_message_box_button("Cancel")
    assert gui.window.isVisible()
    gui.window.close()
    gui.click_message_box_button("Save")
    gui.wait_until_idle = lambda: None
    gui.select_file(tmp_path / "kept.marginlab")
    wait_until(lambda: not MainWindow.open_windows)
    assert len(load_project(tmp_path / "kept.marginlab").data) == 25


KILLED_PROCESS_SCRIPT = """
import pathlib, sys
from marginlab.app import cli
from marginlab.app.gui.startup import launch
from marginlab.app.gui.session import autosave
launch.initialize_gui()
from marginlab.app.gui.main_window import MainWindow
from tests.support.gui_driver import GuiDriver, wait_until
recovery_directory = pathlib.Path(sys.argv[1])
autosave._get_recovery_directory = lambda: recovery_directory
for click_count in (1, 2):
    gui = GuiDriver(MainWindow())
    for x in range(click_count):
        gui.click_plot((x, 2))
wait_until(lambda: len(list(recovery_directory.glob("*/000.marginlab"))) == 2)
cli.exit_immediately(9)
"""


def test_projects_of_both_windows_are_recovered_after_kill(create_gui, tmp_path):
    assert (
        subprocess.run([sys.executable, "-c", KILLED_PROCESS_SCRIPT, tmp_path / "recovery"], check=False).returncode
        == 9
    )
    gui = create_gui()
    prompt_recovery(gui.window)
    gui.click_message_box_button("Restore")
    assert sorted(len(window.session.store.document.data) for window in MainWindow.open_windows) == [25, 26]
    assert all(window.isWindowModified() for window in MainWindow.open_windows)
    assert not autosave.claim_orphaned_directories()  # The new windows hold the locks.
    assert len(list((tmp_path / "recovery").glob("*/000.marginlab"))) == 2


def test_uncaught_exception_is_reported_and_document_is_kept(gui):
    gui.click_plot((2, 2))
    handle_uncaught_exception(ZeroDivisionError, ZeroDivisionError("oops"), None)
    assert "Your work is still here" in gui.wait_for_dialog(QMessageBox).text()
    gui.click_message_box_button("OK")
    gui.click_plot((1, 2))
    assert len(gui.data) == 26


def test_points_and_script_are_exported_from_the_menu(gui, tmp_path):
    gui.trigger_command("export points")
    gui.select_file(tmp_path / "points.csv")
    header, *rows = (tmp_path / "points.csv").read_text("utf-8-sig").splitlines()
    assert (header, len(rows)) == ("x1,x2,label,fit: set,fit: predicted,fit: f,fit: alpha,fit: slack", 24)
    gui.trigger_command("copy script")
    assert 'SVC(kernel="linear", C=1.0' in QGuiApplication.clipboard().text()


def test_saving_after_loading_dataset_does_not_overwrite_previous_file(gui, tmp_path):
    gui.trigger_command("save")
    gui.select_file(tmp_path / "mine.marginlab")
    gui.trigger_command("data moons")
    gui.trigger_command("save")
    gui.select_file(tmp_path / "moons.marginlab")
    assert len(load_project(tmp_path / "mine.marginlab").data) == 24


def test_undo_after_save_as_keeps_new_path(gui, tmp_path):
    for name, command in (("a", "save"), ("b.5", "save as")):
        gui.click_plot((2, len(gui.data) - 24))
        gui.trigger_command(command)
        gui.select_file(tmp_path / name)
    gui.trigger_command("undo")
    gui.trigger_command("undo")
    gui.trigger_command("save")
    assert [len(load_project(tmp_path / f"{name}.marginlab").data) for name in ("a", "b.5")] == [25, 24]
    gui.trigger_command("save as")
    gui.select_file(tmp_path / "b.5")
    assert "Replace it?" in gui.wait_for_dialog(QMessageBox).text()


def test_closing_prompts_for_replaced_unsaved_documents_and_lessons(gui):
    gui.click_plot((2, 2))
    gui.trigger_command("data iris")
    gui.trigger_command("algorithm lda")
    gui.trigger_command("data moons")
    gui.trigger_command("add slide")
    gui.trigger_command("close lesson")
    assert not gui.window.isWindowModified()
    gui.window.close()
    assert "Example" in gui.wait_for_dialog(QMessageBox).text()
    gui.click_message_box_button("Discard")
    assert "iris" in gui.wait_for_dialog(QMessageBox).text().lower()  # Its algorithm was changed.
    gui.click_message_box_button("Discard")
    assert "My lesson" in gui.wait_for_dialog(QMessageBox).text()
    gui.click_message_box_button("Cancel")
