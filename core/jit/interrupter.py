"""Interruption of an interpreted numeric loop from another thread.

The loops poll for cancellation rarely or never. They are hundreds of times slower when interpreted than when
compiled, so a timeout cannot rely on polling.
"""

import contextlib
import ctypes
import threading
import time
from collections.abc import Callable, Iterator
from typing import TypeVar

from marginlab.core.errors import Canceled

R = TypeVar("R")


class LoopInterrupter:
    """Raises `Canceled` in the thread that created it, but only inside `run_loop`.

    A loop holds no lock and imports nothing, so it can be abandoned at any line. Its output arrays are then invalid.
    """

    def __init__(self) -> None:
        self._thread_id = threading.get_ident()
        self._lock = threading.RLock()
        self._is_in_loop = self._is_interrupted = False

    @property
    def is_interrupted(self) -> bool:
        return self._is_interrupted

    @contextlib.contextmanager
    def interrupt_after(self, timeout_s: float) -> Iterator[None]:
        """Call `interrupt_loops` once the `with` block has used `timeout_s` seconds of both wall-clock and CPU time."""
        done_event, cpu_deadline = threading.Event(), time.process_time() + timeout_s

        def wait_for_deadline() -> None:
            remaining_s = timeout_s
            while not done_event.wait(remaining_s):
                if (remaining_s := cpu_deadline - time.process_time()) <= 0:
                    self.interrupt_loops()
                    return

        threading.Thread(target=wait_for_deadline, daemon=True).start()
        try:
            yield
        finally:
            done_event.set()

    def run_loop(self, loop: Callable[[], R]) -> R:
        if self._is_in_loop:  # A nested call from another loop.
            return loop()
        try:
            with self._lock:
                if self._is_interrupted:
                    raise Canceled
                self._is_in_loop = True
            return loop()
        finally:
            with self._lock:
                self._is_in_loop = False

    def interrupt_loops(self) -> None:
        """Raise `Canceled` in the running loop, if any, and in every later call to `run_loop`."""
        with self._lock:
            self._is_interrupted = True
            if self._is_in_loop:
                ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(self._thread_id), ctypes.py_object(Canceled))
