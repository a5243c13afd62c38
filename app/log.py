"""A rotating log of errors, for bug reports.

The log must contain no user data. It records an exception's stack and type, but never its message, and log
calls must not pass file names or values.
"""

import contextlib
import logging
import sys
import threading
import traceback
from pathlib import Path
from types import TracebackType

_MAX_FILE_BYTES = 200_000
_BACKUP_COUNT = 2
_PATH_PART_COUNT = 2  # Trailing path components to log: this identifies a module but omits the home directory.
_logger = logging.getLogger("marginlab")


def get_log_path() -> Path:
    import platformdirs

    return platformdirs.user_log_path("marginlab", appauthor=False) / "marginlab.log"


def start_logging() -> None:
    """Log marginlab's records and every uncaught exception. The log file is not opened until the first record."""
    _logger.setLevel(logging.INFO)
    _logger.addHandler(_OnDemandFileHandler())
    default_hook, default_thread_hook = sys.excepthook, threading.excepthook

    def handle_exception(
        exception_type: type[BaseException], error: BaseException, error_traceback: TracebackType | None
    ) -> None:
        log_exception(error)
        default_hook(exception_type, error, error_traceback)

    def handle_thread_exception(arguments: threading.ExceptHookArgs) -> None:
        if arguments.exc_value:
            log_exception(arguments.exc_value)
        default_thread_hook(arguments)

    sys.excepthook, threading.excepthook = handle_exception, handle_thread_exception


def log_exception(error: BaseException) -> None:
    _logger.error("Unexpected exception", exc_info=error)


def _format_stack(error: BaseException) -> list[str]:
    frames = traceback.extract_tb(error.__traceback__)
    lines = [
        f"  {'/'.join(Path(frame.filename).parts[-_PATH_PART_COUNT:])}:{frame.lineno} in {frame.name}"
        for frame in frames
    ]
    error_code = f" (errno {error.errno})" if isinstance(error, OSError) else ""
    return [*lines, f"  {type(error).__name__}{error_code}"]


class _RedactingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        from importlib.metadata import version

        lines = [f"{self.formatTime(record)} {record.levelname} {version('marginlab')} {record.getMessage()}"]
        error, visited_error_ids = record.exc_info[1] if record.exc_info else None, set()
        while error and id(error) not in visited_error_ids:
            visited_error_ids.add(id(error))
            lines += ["  Caused by:"] * (len(visited_error_ids) > 1) + _format_stack(error)
            error = error.__cause__ or error.__context__
        return "\n".join(lines)


class _OnDemandFileHandler(logging.Handler):
    """Opens the log for each record. On Windows, a file that another instance holds open could not be rotated."""

    def emit(self, record: logging.LogRecord) -> None:
        from logging.handlers import RotatingFileHandler

        class SilentFileHandler(RotatingFileHandler):
            def handleError(self, record: logging.LogRecord) -> None:
                """Discard `record` instead of printing a traceback, as the base class does."""

        with contextlib.suppress(OSError):  # A read-only home directory or a full disk.
            (path := get_log_path()).parent.mkdir(parents=True, exist_ok=True)
            with contextlib.closing(SilentFileHandler(path, "a", _MAX_FILE_BYTES, _BACKUP_COUNT, "utf-8")) as handler:
                handler.setFormatter(_RedactingFormatter())
                handler.emit(record)
