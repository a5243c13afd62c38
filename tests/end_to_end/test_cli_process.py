"""Tests of the CLI in a subprocess: signal handling, terminal output and unwritable output paths."""

import os
import re
import select
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from marginlab.app.cli import commands
from marginlab.app.document.document import Document
from marginlab.app.io.serialization import load_project, save_project
from marginlab.core import SVM
from marginlab.core.datasets.dataset import GeneratorConfig
from marginlab.core.datasets.generators import generate_dataset

pty = pytest.importorskip("pty")
COMMAND = [sys.executable, "-P", "-m", "marginlab.app.cli"]
LONG_NAME = "n" * 300
TIMEOUT_S = 60  # Far shorter than the fit of `slow_project_path`, which takes hours.


@pytest.fixture(scope="module")
def slow_project_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("slow") / "slow.marginlab"
    save_project(
        Document.from_dataset(
            generate_dataset(GeneratorConfig("overlapping", 100_000, 1.0)), SVM(kernel="radial", cost=1e6, gamma=100)
        ),
        path,
    )
    return path


@pytest.mark.parametrize("command_line", ["fit", "tune", "plot -o a.png", "plot -o a.gif"])
def test_long_command_shows_progress_and_stops_on_sigint(desktop, slow_project_path, tmp_path, command_line):
    controller_fd, terminal_fd = pty.openpty()
    process = subprocess.Popen([*COMMAND, *command_line.split(), slow_project_path], cwd=tmp_path, stderr=terminal_fd)
    os.close(terminal_fd)
    try:
        terminal_output = b""
        while not re.search(rb"\(([2-9]|\d\d+) s\)", terminal_output):  # Wait until the job has run for 2 s.
            assert select.select([controller_fd], [], [], TIMEOUT_S)[0], "No progress was shown."
            terminal_output += os.read(controller_fd, 1000)
        process.send_signal(signal.SIGINT)
        assert process.wait(TIMEOUT_S) == 130
    finally:
        process.kill()
        os.close(controller_fd)
    assert (b"\n" in terminal_output, list(tmp_path.iterdir())) == (False, [])


EDITED_WINDOW_SCRIPT = """
import sys
from PySide6.QtCore import QTimer
from marginlab.app import cli
from marginlab.app.gui.startup import recovery
from tests.support.gui_driver import GuiDriver
def add_point(window):
    GuiDriver(window).click_plot((0, -1.9))
    QTimer.singleShot(0, lambda: print("ready", flush=True))
recovery.prompt_recovery = add_point
cli.main()
"""


IDLE_WINDOW_SCRIPT = """
import sys
from PySide6.QtCore import QTimer
from marginlab.app import cli
from marginlab.app.gui.startup import recovery
def close_when_loaded(window):
    if {"numba", "ziamath"} <= sys.modules.keys():
        window.close()
    else:
        QTimer.singleShot(20, lambda: close_when_loaded(window))
recovery.prompt_recovery = close_when_loaded
cli.main()
"""


def test_idle_window_preloads_modules_and_can_close_during_preload(desktop, tmp_path):
    environment = {"XDG_STATE_HOME": str(tmp_path), "XDG_CONFIG_HOME": str(tmp_path)}
    assert (
        subprocess.run(
            [sys.executable, "-c", IDLE_WINDOW_SCRIPT], env=os.environ | environment, timeout=TIMEOUT_S
        ).returncode
        == 0
    )


@pytest.mark.parametrize(("signal_number", "expected_status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_termination_signal_closes_the_window_and_saves_a_snapshot(desktop, tmp_path, signal_number, expected_status):
    environment = {"XDG_STATE_HOME": str(tmp_path), "XDG_CONFIG_HOME": str(tmp_path)}
    pipe_options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    process = subprocess.Popen(
        [sys.executable, "-c", EDITED_WINDOW_SCRIPT], env=os.environ | environment, **pipe_options
    )
    try:
        assert process.stdout.readline() == "ready\n"
        process.send_signal(signal_number)
        stderr = process.communicate(timeout=TIMEOUT_S)[1]
    finally:
        process.kill()
    assert (process.returncode, "work is kept" in stderr, "Traceback" in stderr) == (expected_status, True, False)
    [snapshot_path] = tmp_path.glob("marginlab/recovery/*/*.marginlab")
    assert len(load_project(snapshot_path).data) == 25


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="There is no device that is always full.")
@pytest.mark.parametrize("command_line", ["fit lab", "fit lab --json", "lessons", "--help"])
def test_full_device_prints_one_error_line_and_closed_pipe_prints_none(command_line):
    with Path("/dev/full").open("w") as full_device:
        result = subprocess.run(
            [*COMMAND, *command_line.split()], stdout=full_device, stderr=subprocess.PIPE, text=True, check=False
        )
    assert (result.returncode, result.stderr) == (2, "Cannot write the output: no space left on device.\n")
    read_fd, write_fd = os.pipe()
    os.close(read_fd)
    result = subprocess.run(
        [*COMMAND, *command_line.split()], stdout=write_fd, stderr=subprocess.PIPE, text=True, check=False
    )
    os.close(write_fd)
    assert (result.returncode, result.stderr) == (1, "")


@pytest.mark.parametrize(
    "command_line",
    [
        *("{}.csv", "fit {}.csv", "tune {}.marginlab", "fit lab --test {}.csv", "plot lab -o {}.png"),
        *("plot lab -o {}/a.png", "lessons {}.marginlab", "lessons lab --export {}", "lessons lab --export {}.pdf"),
    ],
)
def test_file_name_over_length_limit_prints_one_line_error(desktop, capsys, tmp_path, monkeypatch, command_line):
    monkeypatch.chdir(tmp_path)
    assert commands.run_cli(command_line.format(LONG_NAME).split()) == 2
    stderr = capsys.readouterr().err
    assert (stderr.count("\n"), LONG_NAME in stderr, list(tmp_path.iterdir())) == (1, True, [])


@pytest.mark.parametrize(
    ("name", "expected_message"),
    [
        ("a.bmp", "format"),
        ("nowhere/a.png", "no such file"),
        ("kept.png", "read-only"),
        ("directory.png", "a directory"),
    ],
)
def test_output_path_is_validated_before_loading_data(desktop, capsys, tmp_path, monkeypatch, name, expected_message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        commands, "build_document", lambda *_: pytest.fail("The data was loaded before the output path was validated.")
    )
    Path("directory.png").mkdir()
    Path("kept.png").write_text("mine")
    Path("kept.png").chmod(0o444)
    assert commands.run_cli(["plot", "lab", "-o", name]) == 2
    assert (expected_message in capsys.readouterr().err, Path("kept.png").read_text()) == (True, "mine")
