"""The CPU time budget for interpreting loops before a process loads or compiles them.

A process that finishes within `_LOAD_BUDGET_S` never imports numba. In any other, the overhead is at most the budget.
"""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

_LOAD_BUDGET_S = 1.0  # About the time to import numba and load a loop from the cache.
_COMPILE_BUDGET_S = 4.0  # About the time to compile one loop.
_MAX_ROW_COUNT = 1024  # A call with longer arrays is unlikely to finish within the budget.
_MAX_VALUE_COUNT = 2**22  # This limits the memory for the copies that undo an interrupted call.

_logger = logging.getLogger("marginlab")


class InterpreterBudget:
    """The CPU time that this process has spent in interpreted loops, and the time that remains."""

    def __init__(self) -> None:
        self.is_enabled = True
        self.is_compiler_imported = False
        self.elapsed_s = 0.0
        self._notice_lock = threading.Lock()

    def get_timeout(self, is_cached: Callable[[], bool]) -> float:
        """Return the remaining interpreter budget in seconds, or 0. `is_cached` imports numba, so is called last."""
        if self.elapsed_s < _LOAD_BUDGET_S and not self.is_compiler_imported:
            return _LOAD_BUDGET_S - self.elapsed_s
        return 0.0 if is_cached() else max(_COMPILE_BUDGET_S - self.elapsed_s, 0.0)

    def expire_load_budget(self) -> None:
        """Make `get_timeout` return 0 for every loop that is in the disk cache."""
        self.elapsed_s = max(self.elapsed_s, _LOAD_BUDGET_S)

    def log_compilation_notice(self) -> None:
        """Log a warning that JIT compilation is in progress. Subsequent calls have no effect."""
        if self._notice_lock.acquire(blocking=False):
            _logger.warning("marginlab is compiling its solvers. This takes some seconds, on the first run only.")


def find_arrays(arguments: Iterable[Any]) -> Iterator[np.ndarray]:
    """Yield the arrays among `arguments`, including those in nested tuples."""
    for argument in arguments:
        if isinstance(argument, np.ndarray):
            yield argument
        elif isinstance(argument, tuple):
            yield from find_arrays(argument)


def is_small_call(arrays: list[np.ndarray]) -> bool:
    """Return whether `arrays` are within `_MAX_ROW_COUNT` (median length) and `_MAX_VALUE_COUNT` (total size)."""
    row_count = sorted(map(len, arrays))[len(arrays) // 2] if arrays else 0  # The median ignores a flat buffer.
    return row_count <= _MAX_ROW_COUNT and sum(array.size for array in arrays) <= _MAX_VALUE_COUNT


def to_python_scalars(loop_output: Any) -> Any:
    """Return `loop_output` with its NumPy scalars converted to the Python types that a compiled loop returns."""
    if type(loop_output) is tuple:
        return tuple(map(to_python_scalars, loop_output))
    return loop_output.item() if isinstance(loop_output, np.generic) else loop_output
