"""Runs a job on a worker thread, so that the main thread can show progress and handle Ctrl+C immediately."""

import contextlib
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

import click

from marginlab.core import Monitor

T = TypeVar("T")
_POLL_INTERVAL_S = 0.1
_PROGRESS_DELAY_S = 0.5
_CLEANUP_TIMEOUT_S = 1.0  # Lets a canceled job delete its temporary files. JIT compilation cannot be canceled.


def run_with_progress(job: Callable[[Monitor], T]) -> T:
    """Run `job` on a worker thread and return its result. Raise `click.Abort` on SIGINT."""
    monitor, progress_line, start_time = Monitor(), _ProgressLine(), time.monotonic()
    future: Future[T] = Future()
    is_interrupted = False

    def run_job() -> None:
        try:
            future.set_result(job(monitor))
        except BaseException as error:
            future.set_exception(error)

    def handle_sigint(*_: object) -> None:
        nonlocal is_interrupted
        is_interrupted = True
        monitor.cancel()

    previous_handler = signal.signal(signal.SIGINT, handle_sigint)
    try:
        (thread := threading.Thread(target=run_job, daemon=True)).start()
        while not is_interrupted and not wait([future], _POLL_INTERVAL_S).done:
            if (elapsed_s := time.monotonic() - start_time) > _PROGRESS_DELAY_S:
                progress_line.show_progress(monitor, elapsed_s)
        if is_interrupted:
            wait([future], _CLEANUP_TIMEOUT_S)
            raise click.Abort
        thread.join()  # The thread may still be destroying its Qt objects, and a concurrent exit would abort.
    finally:
        signal.signal(signal.SIGINT, previous_handler)
        progress_line.clear_progress()
    return future.result()


class _ProgressLine:
    """A status line on standard error that is overwritten in place. It is written only if that stream is a TTY."""

    def __init__(self) -> None:
        self._max_text_length = 0

    def show_progress(self, monitor: Monitor, elapsed_s: float) -> None:
        if sys.stderr and sys.stderr.isatty():
            percentage = f" {monitor.fraction:.0%}" if monitor.fraction else ""
            text = f"{monitor.activity or 'Working'}…{percentage} ({elapsed_s:.0f} s)"
            self._max_text_length = max(self._max_text_length, len(text))
            self._write_stderr(f"\r{text:<{self._max_text_length}}")

    def clear_progress(self) -> None:
        if self._max_text_length:
            self._write_stderr(f"\r{'':<{self._max_text_length + len('^C')}}\r")

    def _write_stderr(self, text: str) -> None:
        with contextlib.suppress(OSError):  # The job continues after the terminal has closed.
            click.echo(text, nl=False, err=True)
