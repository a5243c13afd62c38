"""Tests of application startup with a macOS file-open event, or without standard streams."""

import subprocess
import sys

import pytest

from marginlab.app.document.document import Document
from marginlab.app.io.serialization import save_project
from marginlab.core import SVM
from marginlab.core.datasets.dataset import GeneratorConfig
from marginlab.core.datasets.generators import generate_dataset

# Runs the real start-up, and calls `run_scenario` once the window or the error message box is shown.
STARTUP_SCRIPT = """
import sys
from pathlib import Path
from PySide6.QtCore import QSettings, QTimer
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication, QMessageBox
from marginlab.app import cli
from marginlab.app.gui.startup import launch
from marginlab.app.gui.session import autosave
from marginlab.app.gui.main_window import MainWindow
from tests.support.gui_driver import wait_until
directory = Path(sys.argv.pop(1))
QSettings.setDefaultFormat(QSettings.Format.IniFormat)
QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(directory))
autosave._get_recovery_directory = lambda: directory / "recovery"
def get_messages():
    return [box.text() for box in QApplication.topLevelWidgets() if isinstance(box, QMessageBox)]
def report_and_exit(*observed):
    (directory / "observed").write_text(repr(observed), "utf-8")
    cli.exit_immediately(9)
initialize_gui = launch.initialize_gui
launch.initialize_gui = lambda: (initialize_gui(), QTimer.singleShot(0, run_scenario))[0]
{}
cli.main()
"""


def run_startup_script(directory, script, *arguments):
    command = [sys.executable, "-c", STARTUP_SCRIPT.format(script), directory, *arguments]
    assert subprocess.run(command, timeout=300, check=False).returncode == 9
    return (directory / "observed").read_text("utf-8")


def test_file_open_event_is_ignored_only_for_command_line_arguments(desktop, tmp_path):
    save_project(
        Document.from_dataset(generate_dataset(GeneratorConfig("overlapping", 37, 1.0)), SVM()),
        tmp_path / "mine.marginlab",
    )
    script = """
def run_scenario():
    session = MainWindow.open_windows[0].session
    for name in ("xor", str(directory / "mine.marginlab")):
        QApplication.sendEvent(QApplication.instance(), QFileOpenEvent(name))
    wait_until(lambda: session.store.history.undo_stack or get_messages())
    report_and_exit(len(session.store.document.data), get_messages())
"""
    assert run_startup_script(tmp_path, script, "xor") == repr((37, []))


NO_STREAMS = "sys.stdin = sys.stdout = sys.stderr = None\n"  # pythonw sets all three to None.


def test_unexpected_error_shows_a_message_box_without_stderr(desktop, tmp_path):
    script = """
def run_scenario():
    QTimer.singleShot(0, lambda: report_and_exit(get_messages()))
    1 / 0
"""
    assert "Something went wrong (ZeroDivisionError" in run_startup_script(tmp_path, NO_STREAMS + script)


def test_corrupt_file_shows_a_message_box_without_stderr(desktop, tmp_path):
    (corrupt_path := tmp_path / "damaged.marginlab").write_text("{")
    assert "damaged.marginlab" in run_startup_script(
        tmp_path, NO_STREAMS + "run_scenario = lambda: report_and_exit(get_messages())", corrupt_path
    )


@pytest.mark.parametrize(
    ("command_line", "expected_status"), [("plot xor -o a.png", 0), ("tune iris", 0), ("--help", 0), ("fit no.csv", 2)]
)
def test_command_runs_without_standard_streams(desktop, tmp_path, command_line, expected_status):
    script = f"import sys\n{NO_STREAMS}from marginlab.app.cli import main\nmain()"
    result = subprocess.run(
        [sys.executable, "-c", script, *command_line.split()], cwd=tmp_path, timeout=300, check=False
    )
    assert result.returncode == expected_status
