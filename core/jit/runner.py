"""The choice between interpreting a job, waiting for the compiler and running compiled code."""

import contextlib
import gc
import threading
from collections.abc import Callable
from typing import TypeVar

from marginlab.core.errors import Canceled
from marginlab.core.jit import _budget, disable_jit
from marginlab.core.jit.warm_up import load_compiled_loops
from marginlab.core.progress import Monitor

T = TypeVar("T")
_MAX_INTERPRETED_VALUE_COUNT = 1000  # A larger job is unlikely to finish within the timeout.
_INTERPRETER_TIMEOUT_S = 0.25  # About half of numba's load time, which limits the overhead of a timeout.
_POLL_INTERVAL_S = 0.05


class _BackgroundWarmUp:
    """Loads all compiled loops on a daemon thread, at most once."""

    def __init__(self) -> None:
        self.is_enabled = False
        self.done_event = threading.Event()
        self._start_lock = threading.Lock()

    def start_thread(self) -> None:
        if self._start_lock.acquire(blocking=False):
            threading.Thread(target=self._load_loops, daemon=True).start()

    def _load_loops(self) -> None:
        try:
            load_compiled_loops()
            if not gc.isenabled():  # The GUI is running, and would stall while a collection traverses numba's objects.
                gc.freeze()
        finally:
            self.done_event.set()


_warm_up = _BackgroundWarmUp()


def enable_background_warm_up() -> None:
    """Make `run_job` wait for a background thread to load all JIT-compiled loops, so that the GUI stays responsive.

    By default, each loop is compiled or loaded on demand, so a short-lived process loads only what it uses.
    """
    _warm_up.is_enabled = True


def wait_for_warm_up() -> None:
    """Start the background warm-up if necessary, and block until it has finished."""
    _warm_up.start_thread()
    _warm_up.done_event.wait()


def is_warm_up_done() -> bool:
    """Return whether every registered loop can be called without a delay for compiling or loading."""
    return _warm_up.done_event.is_set()


def run_job(job: Callable[[Monitor], T], monitor: Monitor, *, value_count: int | None = None) -> T:
    """Run `job`, which may call JIT-compiled loops, in the mode that is expected to finish first.

    `value_count` is the size of the job's input, such as `X.size`. Until the warm-up is done, a small job is first
    interpreted, and is restarted with compiled loops if that times out. Omit `value_count` for a job that must not
    run twice. `monitor` receives progress reports, and can cancel the wait for the compiler. Without
    `enable_background_warm_up`, `job` runs once, and each loop selects its own mode.
    """
    if _warm_up.is_enabled:
        is_small = value_count is not None and value_count <= _MAX_INTERPRETED_VALUE_COUNT
        if is_small and not is_warm_up_done() and (result := run_without_jit(job)) is not None:
            return result
        _warm_up.start_thread()
        while not _warm_up.done_event.wait(_POLL_INTERVAL_S):
            monitor.report_progress("Loading the solvers (the first run compiles them)", 0.0)
    return job(monitor)


def run_without_jit(job: Callable[[Monitor], T], timeout_s: float = _INTERPRETER_TIMEOUT_S) -> T | None:
    """Run `job` with JIT compilation disabled. Return None if it takes longer than `timeout_s` seconds."""
    monitor = Monitor()
    with disable_jit() as interrupter, contextlib.suppress(Canceled):

        def cancel_job() -> None:
            monitor.cancel()
            interrupter.interrupt_loops()

        (timer := threading.Timer(timeout_s, cancel_job)).start()
        try:
            return job(monitor)
        finally:
            timer.cancel()
    return None


def prefer_cached_loops() -> None:
    """Expire the interpreter's load budget, so that each loop in the disk cache is loaded at its next call."""
    _budget.expire_load_budget()
