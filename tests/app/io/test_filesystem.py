"""File access while another program locks the file, and on file systems that reject chmod."""

import errno
import os
import shutil
import sys
from pathlib import Path

import pytest

from marginlab.app.io import filesystem
from marginlab.core import Refusal


@pytest.fixture
def existing_project_path(tmp_path, monkeypatch):
    monkeypatch.setattr(filesystem, "_RETRY_DELAYS_S", (0, 0, 0))
    (tmp_path / "a.marginlab").write_bytes(b"old")
    return tmp_path / "a.marginlab"


def deny_first_calls(monkeypatch, owner, attribute_name, failure_count):
    original_function, failure_flags = getattr(owner, attribute_name), iter([True] * failure_count)

    def call_or_raise_permission_error(*arguments):
        if next(failure_flags, False):
            raise PermissionError(errno.EACCES, "Access is denied")
        return original_function(*arguments)

    monkeypatch.setattr(owner, attribute_name, call_or_raise_permission_error)


@pytest.mark.parametrize(("owner", "name"), [(Path, "replace"), (filesystem, "_flush_to_disk"), (shutil, "copymode")])
def test_write_succeeds_after_a_temporary_lock_or_a_rejected_chmod(existing_project_path, monkeypatch, owner, name):
    deny_first_calls(monkeypatch, owner, name, 3)
    filesystem.write_bytes(existing_project_path, b"new")
    assert (existing_project_path.read_bytes(), list(existing_project_path.parent.iterdir())) == (
        b"new",
        [existing_project_path],
    )


def test_persistent_lock_raises_and_preserves_the_old_file(existing_project_path, monkeypatch):
    deny_first_calls(monkeypatch, Path, "replace", 4)
    with pytest.raises(Refusal, match="access is denied"):
        filesystem.write_bytes(existing_project_path, b"new")
    assert (existing_project_path.read_bytes(), list(existing_project_path.parent.iterdir())) == (
        b"old",
        [existing_project_path],
    )


def test_temporary_file_is_not_hidden(existing_project_path):
    with filesystem.write_atomically(existing_project_path) as temporary_path:
        assert not temporary_path.name.startswith(".")


@pytest.fixture
def locked_file(tmp_path, monkeypatch):
    """Yield the path of a locked file. Windows uses an exclusive handle; other platforms mock the lock."""
    (path := tmp_path / "marks.csv").write_text("mine")
    if sys.platform == "win32":
        import _winapi

        handle = _winapi.CreateFile(str(path), _winapi.GENERIC_WRITE, 0, 0, _winapi.OPEN_EXISTING, 0, 0)
        yield path
        _winapi.CloseHandle(handle)
    else:
        original_open = Path.open

        def raise_permission_error(*_):
            raise PermissionError(13, os.strerror(13))

        with monkeypatch.context() as patch:
            patch.setattr(filesystem, "is_file_locked", lambda queried_path: queried_path.name == path.name)
            patch.setattr(Path, "replace", raise_permission_error)
            patch.setattr(
                Path,
                "open",
                lambda opened_path, *args, **kwargs: (
                    raise_permission_error() if opened_path == path else original_open(opened_path, *args, **kwargs)
                ),
            )
            yield path
    assert (path.read_text(), list(tmp_path.iterdir())) == ("mine", [path])


@pytest.mark.parametrize(
    "operation",
    [filesystem.read_bytes, filesystem.check_writable, lambda path: filesystem.write_bytes(path, b"new")],
    ids=["read", "check", "write"],
)
def test_locked_file_error_names_the_cause(locked_file, operation):
    with pytest.raises(Refusal, match=r"marks\.csv: it is open in another program, such as Excel"):
        operation(locked_file)
