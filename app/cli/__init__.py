"""The entry point of the `marginlab` command."""

import gc
import os
import signal
import sys

SIGINT_EXIT_STATUS = 130  # By shell convention, 128 + SIGINT.


def main() -> None:
    # A KeyboardInterrupt could surface as any error in any import. Jobs that need cleanup replace this handler.
    signal.signal(signal.SIGINT, lambda *_: exit_immediately(SIGINT_EXIT_STATUS))
    # The matrices are small, so BLAS threads would only compete with the GUI and grid search threads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()  # Imports create no garbage, and collection would take 10% of the startup time.
    from marginlab.app.cli.commands import run_cli
    from marginlab.app.log import start_logging

    start_logging()
    gc.freeze()
    gc.enable()
    exit_status = run_cli(sys.argv[1:])
    _discard_unwritable_output()
    if exit_status >= SIGINT_EXIT_STATUS:
        exit_immediately(exit_status)  # Terminated by a signal. A normal exit would wait for JIT compilation threads.
    sys.exit(exit_status)


def exit_immediately(exit_status: int) -> None:
    if sys.platform == "win32":  # On Windows, `os._exit` unloads each DLL, which can block on a terminated thread.
        import _winapi

        _winapi.TerminateProcess(_winapi.GetCurrentProcess(), exit_status)
    os._exit(exit_status)


def _discard_unwritable_output() -> None:
    """Redirect each stream that cannot be flushed to the null device, so that the flush at exit prints no error."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
