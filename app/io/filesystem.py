"""Whole-file reads and atomic writes that convert an `OSError` to a `Refusal` with a readable message."""

import contextlib
import hashlib
import os
import shutil
import stat
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path

from marginlab.core.errors import Refusal
from marginlab.core.validation import MAX_FILE_BYTES

_LOCKED_MESSAGE = "it is open in another program, such as Excel. Close it there, and try again"
_SHARING_VIOLATION = 32
_MAX_NAME_LENGTH = 255
# On Windows, antivirus scanners and sync clients briefly lock a file that has just been written.
_RETRY_DELAYS_S = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4) if sys.platform == "win32" else ()


def read_bytes(path: Path, max_bytes: int = MAX_FILE_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            content = (
                b""
                if (file_size := os.fstat(file.fileno()).st_size) > max_bytes
                else file.read(file_size or max_bytes + 1)
            )
    except OSError as error:
        raise Refusal(f"Cannot read {path.name or path}: {_describe_path_error(path, error)}.") from None
    if max(file_size, len(content)) > max_bytes:
        raise Refusal(
            f"{path.name} is larger than {max_bytes // 10**6} MB, which is the limit. Try a sample of its rows."
        )
    return content


def compute_file_hash(path: Path) -> str:
    """Return the SHA-256 hex digest of the file at `path`, or "" if there is no such file.

    Unlike a modification time, the digest changes whenever the content does.
    """
    try:
        if not path.is_file():
            return ""
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise Refusal(f"Cannot read {path.name}: {_describe_path_error(path, error)}.") from None


def is_existing_path(path: Path) -> bool:
    """Return whether `path` exists. Unlike `Path.exists`, return False if the OS rejects the file name."""
    return os.access(path, os.F_OK)


def is_read_only(path: Path) -> bool:
    """Return whether `path` is read-only. The mode bits are checked too, because `os.access` always passes for root."""
    try:
        return not (path.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH) and os.access(path, os.W_OK))
    except OSError:
        return False


def is_file_locked(path: Path) -> bool:
    """Return whether another process has `path` open on Windows, the only platform with mandatory file locks.

    Python reports a sharing violation as a generic `PermissionError`, so this calls the Windows API.
    """
    if sys.platform == "win32":
        import _winapi

        try:  # Share mode 0 requests exclusive access.
            _winapi.CloseHandle(_winapi.CreateFile(str(path), _winapi.GENERIC_READ, 0, 0, _winapi.OPEN_EXISTING, 0, 0))
        except OSError as error:
            return error.winerror == _SHARING_VIOLATION
    return False


def make_writable(path: Path) -> None:
    try:
        path.chmod(path.stat().st_mode | stat.S_IWUSR)
    except OSError as error:
        raise Refusal(f"Cannot make {path.name} writable: {describe_os_error(error)}. Choose another name.") from None


def check_writable(path: Path) -> None:
    """Raise `Refusal` if `write_atomically` would fail for `path`, so that a long job can fail early."""
    with _create_temporary_file(path) as (_, target_path):
        if is_file_locked(target_path):
            raise Refusal(f"Cannot write {path}: {_LOCKED_MESSAGE}.")


@contextlib.contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write to, and then atomically replace `path` with it.

    `path` is unchanged if the block raises. A read-only `path` raises `Refusal`.
    """
    with _create_temporary_file(path) as (temporary_path, target_path):
        yield temporary_path
        _retry_while_locked(lambda: _flush_to_disk(temporary_path))
        with contextlib.suppress(OSError):  # The target may be new, and network shares and FAT reject chmod.
            shutil.copymode(target_path, temporary_path)
        _retry_while_locked(lambda: temporary_path.replace(target_path))


def _flush_to_disk(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def _retry_while_locked(operation: Callable[[], object]) -> None:
    """Call `operation`, retrying after each delay in `_RETRY_DELAYS_S` while it raises `PermissionError`."""
    for delay_s in _RETRY_DELAYS_S:
        with contextlib.suppress(PermissionError):
            operation()
            return
        time.sleep(delay_s)
    operation()


@contextlib.contextmanager
def _create_temporary_file(path: Path) -> Iterator[tuple[Path, Path]]:
    """Yield the path of an empty temporary file in the directory of `path`, and `path` with symlinks resolved."""
    target_path = Path(os.path.realpath(path))
    # No leading dot: iCloud and SMB servers would flag the file as hidden, and a rename keeps the flag.
    temporary_path = target_path.parent / f"~{uuid.uuid4().hex[:12]}.tmp"
    try:
        with contextlib.suppress(FileNotFoundError):
            if not stat.S_ISREG(target_path.stat().st_mode):
                raise Refusal(f"Cannot write {path}: it is a directory or a device. Choose another name.")
        if is_read_only(target_path):  # A rename would replace a read-only file without an error.
            raise Refusal(f"Cannot write {path}: it is read-only. Choose another name.")
        temporary_path.touch()
        yield temporary_path, target_path
    except OSError as error:
        raise Refusal(f"Cannot write {path}: {_describe_path_error(target_path, error)}.") from None
    finally:
        with contextlib.suppress(OSError):
            temporary_path.unlink()


def write_bytes(path: Path, content: bytes) -> None:
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(content)


def _describe_path_error(path: Path, error: OSError) -> str:
    if len(path.name) > _MAX_NAME_LENGTH:  # Windows reports a misleading error for this case.
        return "file name too long"
    return _LOCKED_MESSAGE if isinstance(error, PermissionError) and is_file_locked(path) else describe_os_error(error)


def describe_os_error(error: OSError) -> str:
    return (error.strerror or str(error)).lower()
