"""Ahead-of-time compilation of every JIT loop, by running the calls of the registered warm-up modules."""

import atexit
import contextlib
import enum
import importlib
import importlib.util
import os
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from marginlab.core.jit import disable_interpreter_budget, get_cache_directory, get_warm_up_module_names
from marginlab.core.jit.verified_cache import compute_checksum


class CompilePhase(enum.Enum):
    """The keys of a warm-up module's `WARM_UP_CALLS`, whose values are functions without parameters.

    The first two phases compile in parallel, so they should share no loop. `FINAL` runs after both.
    """

    FIRST_PROCESS = enum.auto()
    SECOND_PROCESS = enum.auto()
    FINAL = enum.auto()


def run_warm_up_phase(phase: CompilePhase) -> None:
    disable_interpreter_budget()
    for module_name in get_warm_up_module_names():
        if warm_up_call := importlib.import_module(module_name).WARM_UP_CALLS.get(phase):
            warm_up_call()


def call_all_jit_functions() -> None:
    """Call every registered loop, so that this process compiles it or loads it from the cache."""
    for phase in CompilePhase:
        run_warm_up_phase(phase)


def load_compiled_loops() -> None:
    """Load every registered loop into this process, first filling the cache in a subprocess if it is incomplete."""
    if not _is_cache_complete():
        _compile_in_subprocess()  # The compiler holds the GIL for seconds at a time, which would freeze the GUI.
    call_all_jit_functions()


def fill_cache() -> None:
    """Compile every registered loop, using this process and one subprocess, and mark the cache as complete."""
    (cache_directory := get_cache_directory()).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=cache_directory) as probe_file:  # On a full or read-only disk, fail early.
        probe_file.write(b"probe")
    thread = threading.Thread(target=_compile_in_subprocess, args=["--phase", CompilePhase.SECOND_PROCESS.name])
    thread.start()
    run_warm_up_phase(CompilePhase.FIRST_PROCESS)
    thread.join()
    call_all_jit_functions()
    _mark_cache_complete()


def _compile_in_subprocess(*options: str) -> None:
    # Without -P, the subprocess would import a file such as random.py from the working directory.
    command = [sys.executable, "-P", "-m", "marginlab.core.jit", "--exit-with-parent", *options]
    with contextlib.suppress(OSError):  # The calling process then compiles the loops itself.
        # pythonw has no standard streams to inherit.
        process = subprocess.Popen(
            [*command, *get_warm_up_module_names()],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        atexit.register(process.kill)
        process.wait()
        process.communicate()  # This closes the pipe.


def start_parent_watchdog() -> None:
    """Exit this process when its standard input closes, as the pipe does even if the parent process is killed."""
    pipe_descriptor = os.dup(0)
    with Path(os.devnull).open("rb") as null_file:  # On Windows, a blocked read of descriptor 0 blocks DLL loading.
        os.dup2(null_file.fileno(), 0)

    def exit_at_end_of_input() -> None:
        os.read(pipe_descriptor, 1)
        os._exit(1)

    threading.Thread(target=exit_at_end_of_input, daemon=True).start()


def _get_marker_path() -> Path:
    """Return the path of the cache completion marker, whose name contains a checksum of the warm-up modules."""
    specs = map(importlib.util.find_spec, get_warm_up_module_names())
    checksum = compute_checksum(Path(spec.origin) for spec in specs if spec and spec.origin)
    return get_cache_directory() / f"complete-{checksum[:16].decode()}"


def _compute_cache_checksum() -> bytes:
    return compute_checksum(get_cache_directory().rglob("*.nb[ic]"))


def _mark_cache_complete() -> None:
    _get_marker_path().write_bytes(_compute_cache_checksum())


def _is_cache_complete() -> bool:
    """Return whether the completion marker of `fill_cache` exists and matches the checksum of the cache files."""
    try:
        return _get_marker_path().read_bytes() == _compute_cache_checksum()
    except OSError:
        return False
