"""JIT compilation with numba, which is imported only when a compiled loop is first called.

Importing numba takes longer than an interpreted small fit, and compiling takes far longer. Each loop therefore also
remains an ordinary Python function, which is interpreted until the `InterpreterBudget` is exhausted.
In the GUI, `runner.run_job` instead selects interpreted or compiled execution for a whole job.
"""

import contextlib
import functools
import hashlib
import inspect
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Generic, ParamSpec, TypeVar

import numpy as np

from marginlab.core.errors import Canceled
from marginlab.core.jit.interpreter_budget import InterpreterBudget, find_arrays, is_small_call, to_python_scalars
from marginlab.core.jit.interrupter import LoopInterrupter

P = ParamSpec("P")
R = TypeVar("R")

_SOURCE_DIRECTORIES = [Path(__file__).parents[2] / package for package in ("core", "app")]
# Every option is explicit, because numba would inherit a missing one from the first caller.
_STRICT_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": False, "forceinline": False}

_warm_up_module_names: set[str] = set()
_pending_callees: list[tuple[Callable[..., Any], Callable[..., Any], dict[str, Any]]] = []
_loops_without_slot: list["jit_compile_separately[...]"] = []
_loops_to_link: set["jit_compile_separately[...]"] = set()
_budget = InterpreterBudget()
_load_lock = threading.Lock()


class _ThreadState(threading.local):
    interrupter: LoopInterrupter | None = None  # Not None while JIT compilation is disabled on this thread.


_thread_state = _ThreadState()


def register_jit_helper(
    *, allow_reassociation: bool = False, inline: bool = True, numpy_equivalent: Callable[..., Any] | None = None
) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Return a decorator that makes a function callable from compiled code.

    `allow_reassociation` lets the compiler reorder floating-point sums, and so vectorize them. `inline` copies the
    function into each caller; a long function compiles faster without it. Interpreted code calls `numpy_equivalent`
    instead of the function, if it is given. The two must agree to within rounding error.
    """

    def register_function(function: Callable[P, R]) -> Callable[P, R]:
        fastmath = {"contract", "reassoc", "nsz"} if allow_reassociation else {"contract"}
        callee = numpy_equivalent or function
        _pending_callees.append((callee, function, _STRICT_OPTIONS | {"fastmath": fastmath, "forceinline": inline}))
        return callee

    return register_function


class jit_compile(Generic[P, R]):
    """Decorator that compiles a function when interpreting it is too slow.

    The machine code runs without the GIL, with strict IEEE arithmetic. Both Python and other compiled code can call
    the result. The function's only side effect must be to write to its array arguments, so that a call can be undone.
    """

    def __init__(self, function: Callable[P, R]) -> None:
        self._function = function
        self._is_loaded = False
        self.__doc__ = function.__doc__
        self._register_for_compiled_callers()

    def _register_for_compiled_callers(self) -> None:
        _pending_callees.append((self, self._function, _STRICT_OPTIONS))

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        if interrupter := _thread_state.interrupter:
            return interrupter.run_loop(functools.partial(self._function, *args, **kwargs))
        if not self._is_loaded and _budget.is_enabled:
            return self._run_within_budget(inspect.signature(self._function).bind(*args, **kwargs).arguments)
        machine_code: Callable[..., R] = self._machine_code
        if _loops_to_link:
            for loop in _loops_to_link.copy():
                loop._link_machine_code()
        return machine_code(*args, **kwargs)

    def _run_within_budget(self, arguments: dict[str, Any]) -> R:
        """Interpret the call with `arguments` if `is_small_call` and `_budget` allow, or else run machine code."""
        # Another thread writes `cancel_flag`, so restoring it could undo a cancellation.
        arrays = list(find_arrays(argument for name, argument in arguments.items() if name != "cancel_flag"))
        while is_small_call(arrays) and (timeout_s := _budget.get_timeout(self._is_cached)):
            snapshots = [(array, array.copy()) for array in arrays if array.flags.writeable]
            start_time = time.thread_time()
            with disable_jit() as interrupter:
                try:
                    with interrupter.interrupt_after(timeout_s):
                        loop_output: R = to_python_scalars(self(*arguments.values()))  # type: ignore[call-arg]
                except (Canceled, ArithmeticError) as error:  # Python raises where IEEE arithmetic gives inf or NaN.
                    if isinstance(error, Canceled) and not interrupter.is_interrupted:
                        raise
                else:
                    _budget.elapsed_s += time.thread_time() - start_time
                    return loop_output
            _budget.elapsed_s += timeout_s
            for array, snapshot in snapshots:
                array[...] = snapshot
        if not self._is_cached():
            _budget.log_compilation_notice()
        self._is_loaded = True
        return self(*arguments.values())  # type: ignore[call-arg]

    def _is_cached(self) -> bool:
        """Return whether the disk cache has machine code for this function, or `NUMBA_DISABLE_JIT` is set."""
        dispatcher = self._machine_code
        return dispatcher is self._function or getattr(dispatcher._cache, "has_valid_entry", False)

    @functools.cached_property
    def _machine_code(self) -> Any:
        import numba

        from marginlab.core.jit.address_slot import AddressSlot
        from marginlab.core.jit.helper_compiler import LoopCompiler, register_callee

        with _load_lock:
            _budget.is_compiler_imported = True
            while _pending_callees:
                register_callee(*_pending_callees.pop())
            while _loops_without_slot:
                loop = _loops_without_slot.pop()
                loop._slot = AddressSlot(loop, f"{loop._function.__module__}.{loop._function.__name__}.address")
            dispatcher = numba.njit(nogil=True, no_cfunc_wrapper=True, pipeline_class=LoopCompiler, **_STRICT_OPTIONS)(
                self._function
            )
            if dispatcher is not self._function:
                _enable_cache(dispatcher)
        return dispatcher


class jit_compile_separately(jit_compile[P, None]):
    """Decorator for a long, rarely called loop that returns None. Its callers compile without its code.

    Compiled code calls the loop through a function pointer, which is null until `request_linking` has been called.
    """

    _slot: Any
    _is_linked = False
    _example_arguments: tuple[Any, ...] = ()

    def _register_for_compiled_callers(self) -> None:
        _loops_without_slot.append(self)

    def request_linking(self, *example_arguments: Any) -> None:
        """Load or compile this loop before the next compiled call of any loop.

        Every call of this loop must have the types and memory layouts of `example_arguments`. This is not checked.
        """
        self._example_arguments = example_arguments
        if not self._is_linked:
            _loops_to_link.add(self)

    def _link_machine_code(self) -> None:
        if _budget.is_enabled and not self._is_cached():
            _budget.log_compilation_notice()
        if self._machine_code is not self._function:
            self._slot.link_dispatcher(self._machine_code, self._example_arguments)
        self._is_linked = True
        _loops_to_link.discard(self)


def disable_interpreter_budget() -> None:
    """Make every later call in this process load or compile its loop, except under `disable_jit`."""
    _budget.is_enabled = False


def _enable_cache(dispatcher: Any) -> None:
    """Enable the disk cache of `dispatcher`. If the cache directory is not writable, every process recompiles."""
    import numba

    from marginlab.core.jit.verified_cache import VerifiedCache

    function, default_directory = dispatcher.py_func, numba.config.CACHE_DIR
    file_prefix = f"{Path(function.__code__.co_filename).stem}.{function.__qualname__}"
    try:
        with contextlib.suppress(RuntimeError, OSError):
            numba.config.CACHE_DIR = str(get_cache_directory())
            dispatcher.enable_caching()
            if hasattr(dispatcher, "_cache"):  # numba has no public hook for cache errors.
                dispatcher._cache = VerifiedCache(dispatcher._cache, file_prefix, get_cache_directory().name)
    finally:
        numba.config.CACHE_DIR = default_directory


def register_warm_up_module(module_name: str) -> None:
    """Add the module `module_name` to the warm-up. It must define `WARM_UP_CALLS` (see `warm_up.CompilePhase`).

    The module is not imported until the warm-up runs, so registering it does not slow down start-up.
    """
    _warm_up_module_names.add(module_name)


def get_warm_up_module_names() -> list[str]:
    return sorted(_warm_up_module_names)


@functools.cache
def get_cache_directory() -> Path:
    """Return the cache directory, whose name is a hash of the toolchain id and the JIT source files.

    A complete cache therefore never becomes stale. The hash covers all JIT source files, because numba does not detect
    a change to a helper in another file.
    """
    import platformdirs

    digest = hashlib.sha256(repr(_get_toolchain_id()).encode())
    for path in find_jit_source_files():
        digest.update(repr((path, path.stat().st_mtime_ns, path.read_bytes())).encode())
    return platformdirs.user_cache_path("marginlab", appauthor=False) / digest.hexdigest()[:16]


def find_jit_source_files() -> list[Path]:
    """Return every source file of marginlab that names one of the two JIT decorators.

    The files are read from disk, so the result does not depend on which modules this process has imported.
    """
    decorator_pattern = re.compile(f"{jit_compile.__name__}|{register_jit_helper.__name__}".encode())
    paths = sorted(path for directory in _SOURCE_DIRECTORIES for path in directory.rglob("*.py"))
    return [path for path in paths if decorator_pattern.search(path.read_bytes())]


def _get_toolchain_id() -> tuple[str, ...]:
    """Return strings that identify Python, numba and the CPU, because machines may share a cache directory."""
    import numba
    from llvmlite import binding as llvm

    try:
        host_features = llvm.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot detect them on every platform.
        host_features = ""
    processor = numba.config.CPU_NAME or llvm.get_host_cpu_name(), numba.config.CPU_FEATURES or host_features
    return sys.version, numba.__version__, llvm.get_process_triple(), *processor, str(numba.config.ENABLE_AVX)


@contextlib.contextmanager
def disable_jit() -> Iterator[LoopInterrupter]:
    """Disable JIT compilation on this thread, and yield a `LoopInterrupter` that can stop the interpreted loops."""
    previous_interrupter, _thread_state.interrupter = _thread_state.interrupter, (interrupter := LoopInterrupter())
    try:
        with np.errstate(all="ignore"):
            yield interrupter
    finally:
        _thread_state.interrupter = previous_interrupter


def is_jit_disabled() -> bool:
    return _thread_state.interrupter is not None
