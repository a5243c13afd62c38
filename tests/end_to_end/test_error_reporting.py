"""Unexpected exceptions, the log, `--info` and missing system libraries."""

import logging
import platform
import subprocess
import sys
import threading
from importlib.metadata import version
from pathlib import Path

import PySide6
import pytest

from marginlab.app import log
from marginlab.app.cli import commands
from marginlab.app.gui.startup import shared_libraries
from marginlab.core import Refusal
from marginlab.core.jit import get_cache_directory

FAILING_COMMAND = """
import pathlib, sys
from marginlab.app import cli, log
from marginlab.app.cli import commands
def fail(*_):
    raise {exception}("patient " + str(4711))
commands.build_document = fail
log.get_log_path = lambda: pathlib.Path("marginlab.log")
cli.main()
"""


@pytest.fixture
def log_path(tmp_path, monkeypatch):
    monkeypatch.setattr(log, "get_log_path", lambda: tmp_path / "logs" / "marginlab.log")
    monkeypatch.setattr(logging.getLogger("marginlab"), "handlers", [])
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    monkeypatch.setattr(threading, "excepthook", lambda _: None)
    log.start_logging()
    return log.get_log_path()


@pytest.mark.parametrize("exception", ["EOFError", "RuntimeError"])
def test_unexpected_worker_exception_is_printed_and_logged(tmp_path, exception):
    arguments = [sys.executable, "-c", FAILING_COMMAND.format(exception=exception), "tune", "lab"]
    result = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode == 1
    assert f"{exception}: patient 4711" in result.stderr
    log_text = (tmp_path / "marginlab.log").read_text()
    assert (exception in log_text, "in fail" in log_text, "patient" in log_text) == (True, True, False)


def test_log_is_created_lazily_and_contains_no_user_data(log_path):
    def open_private_file():
        try:
            Path("private marks.csv").read_text()
        except OSError as error:
            raise ValueError("private value") from error

    assert not log_path.parent.exists()
    (thread := threading.Thread(target=open_private_file)).start()
    thread.join()
    log_text = log_path.read_text()
    assert all(
        text in log_text
        for text in ("ValueError", "FileNotFoundError (errno 2)", "end_to_end/test_error_reporting.py:")
    )
    assert not any(text in log_text for text in ("private marks", "private value", str(Path(__file__).parent)))


def test_log_rotates_at_the_size_limit(log_path, monkeypatch):
    monkeypatch.setattr(log, "_MAX_FILE_BYTES", 500)
    for _ in range(50):
        log.log_exception(ValueError())
    file_sizes = [path.stat().st_size for path in log_path.parent.iterdir()]
    assert len(file_sizes) == 3
    assert max(file_sizes) <= 500 + 20  # Windows adds a carriage return to each line.


def test_unwritable_log_is_ignored(log_path, capsys):
    log_path.parent.write_text("a file")
    log.log_exception(ValueError())
    assert (capsys.readouterr().err, log_path.parent.read_text()) == ("", "a file")


def test_info_prints_versions_platform_and_paths(capsys):
    assert commands.run_cli(["--info"]) == 0
    info_fields = dict(line.split(None, 1) for line in capsys.readouterr().out.splitlines())
    assert (info_fields["marginlab"], info_fields["PySide6-Essentials"]) == (version("marginlab"), PySide6.__version__)
    assert (info_fields["cache"], info_fields["log"]) == (str(get_cache_directory()), str(log.get_log_path()))
    assert platform.machine() in info_fields["platform"]


@pytest.mark.skipif(sys.platform != "linux", reason="The xcb plugin is for Linux.")
def test_error_lists_every_missing_shared_library(tmp_path):
    qt_library_directory = Path(PySide6.__file__).parent / "Qt" / "lib"
    content = (qt_library_directory / "libQt6XcbQpa.so.6").read_bytes()
    for installed_name, missing_name in {b"xcb-icccm": b"xcb-lost1", b"xcb-keysyms": b"xcb-missing"}.items():
        content = content.replace(installed_name, missing_name)
    (library_path := tmp_path / "libcopy.so").write_bytes(content)
    for path in qt_library_directory.iterdir():
        (tmp_path / path.name).symlink_to(path)
    with pytest.raises(Refusal) as error_info:
        shared_libraries.check_dependencies(library_path)
    assert str(error_info.value) == (
        "Qt needs system libraries that are not installed: libxcb-lost1.so.4, libxcb-missing.so.1. "
        "On Debian or Ubuntu: sudo apt-get install libxcb-lost1-4 libxcb-missing1"
    )


def test_soname_maps_to_debian_package():
    expected = {
        "libxcb-icccm.so.4": "libxcb-icccm4",
        "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
        "libX11-xcb.so.1": "libx11-xcb1",
        "libEGL.so.1": "libegl1",
        "libdbus-1.so.3": "libdbus-1-3",
        "libglib-2.0.so.0": "libglib2.0-0",
    }
    assert {soname: shared_libraries.get_debian_package(soname) for soname in expected} == expected
