"""Implement ./run and run.cmd: create a pinned virtual environment, and start the app, the tests or Python in it.

This file must run on Python 3.6 and later, so that an unsupported interpreter can locate a supported one.
"""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import zlib
from pathlib import Path
from typing import NoReturn

from systems import detect_system

ROOT = Path(__file__).resolve().parent.parent
# In iCloud, macOS flags the files of a dot-directory as hidden. Python then skips .pth files, and Qt skips plugins.
VENV = ROOT / ("venv" if sys.platform == "darwin" else ".venv")
IS_WINDOWS = sys.platform == "win32"
PYTHON = VENV / ("Scripts/python.exe" if IS_WINDOWS else "bin/python")
PIP = PYTHON.with_name("pip" + PYTHON.suffix)
EXTRAS = {"test": "[test]", "benchmark": "[dev]", "python": "[dev]"}

_XCB = "cursor0 icccm4 image0 keysyms1 randr0 render0 render-util0 shape0 shm0 sync1 util1 xfixes0 xkb1"
QT_LIBRARIES = {  # Maps each shared library to its Debian package.
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libX11-xcb.so.1": "libx11-xcb1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    **{f"libxcb-{name[:-1]}.so": f"libxcb-{name}" for name in _XCB.split()},
}


def print_message(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def exit_with_error(message: str) -> NoReturn:
    print_message(message)
    sys.exit(2)


def try_command(*command: object, is_quiet: bool = False) -> bool:
    """Run `command` and return whether it succeeded. Its output goes to stderr, or is discarded if `is_quiet`."""
    output_stream = subprocess.DEVNULL if is_quiet else sys.stderr
    try:
        return (
            subprocess.call(
                [str(argument) for argument in command], cwd=str(ROOT), stdout=output_stream, stderr=output_stream
            )
            == 0
        )
    except OSError:
        return False


def find_missing_debian_packages() -> "list[str]":
    ldconfig = shutil.which("ldconfig") or "/sbin/ldconfig"
    ldconfig_output = subprocess.check_output([ldconfig, "-p"]).decode(errors="replace")
    has_venv_support = PIP.exists() or try_command(sys.executable, "-c", "import ensurepip", is_quiet=True)
    missing_packages = [package for library, package in QT_LIBRARIES.items() if library not in ldconfig_output]
    return missing_packages if has_venv_support else ["python3-venv", *missing_packages]


def install_debian_packages(packages: str) -> bool:
    install_command = f"apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq {packages}"
    if os.geteuid() == 0:
        return try_command("sh", "-c", install_command)
    if try_command("sudo", "-n", "true", is_quiet=True):
        return try_command("sudo", "sh", "-c", install_command)
    print_message(
        f"Some system packages are missing. To install them: sudo apt-get update && sudo apt-get install {packages}"
    )
    return False


def describe_python_requirement() -> str:
    system = detect_system()
    return f"marginlab needs Python {system.pythons[0]} to {system.pythons[-1]} for {system.name}"


def find_supported_python() -> "list[str]":
    """Return the command of an interpreter for which all wheels exist, preferring the current one.

    The fallback is an interpreter newer than the supported range, because wheels for it may have been published.
    """
    system = detect_system()
    if f"3.{sys.version_info.minor}" in system.pythons:
        return [sys.executable]
    for version in reversed(system.pythons):
        command = ["py", f"-{version}"] if IS_WINDOWS else [f"python{version}"]
        if try_command(*command, "-c", "import sys", is_quiet=True):
            return command
    if sys.version_info.minor < system.oldest_python:
        exit_with_error(
            f"{describe_python_requirement()}, and this is 3.{sys.version_info.minor}. See docs/installing.md."
        )
    return [sys.executable]


def ensure_environment(extras: str) -> None:
    """Install the project with `extras`, unless the pinned versions and the project's path are unchanged."""
    fingerprint_input = os.fsencode(ROOT) + b"".join(
        (ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt")
    )
    fingerprint, fingerprint_path = str(zlib.crc32(fingerprint_input)), VENV / f"stamp{extras}"
    if PYTHON.exists() and fingerprint_path.exists() and fingerprint_path.read_text() == fingerprint:
        return
    is_new_environment = not PYTHON.exists()  # Also true if the target of the `PYTHON` symlink was removed.
    create_command = (
        []
        if PIP.exists() and not is_new_environment
        else [*find_supported_python(), "-m", "venv", VENV, *["--clear"] * is_new_environment]
    )
    print_message(f"Setting up {VENV}. This takes a minute, once.")
    install_arguments = shlex.split(
        f"-m pip install --quiet --only-binary :all: -c constraints.txt --editable .{extras}"
    )
    if (create_command and not try_command(*create_command)) or not try_command(PYTHON, *install_arguments):
        if is_new_environment:  # Remove the partial environment, so that the next run can select another Python.
            shutil.rmtree(str(VENV), ignore_errors=True)
        exit_with_error(
            f"The setup failed. {describe_python_requirement()}, and internet access. See docs/installing.md."
        )
    try_command(PYTHON, "-m", "compileall", "-q", "app", "core")
    if sys.platform == "darwin":
        try_command(PYTHON, "packaging/mac_app.py", "marginlab.app")
    for stamp_path in (fingerprint_path, VENV / "stamp"):
        stamp_path.write_text(fingerprint)


def exec_python(*arguments: str) -> NoReturn:
    command = [str(PYTHON), *arguments]
    if IS_WINDOWS:  # exec on Windows returns to the prompt immediately. The child receives Ctrl+C too, and handles it.
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)


def main(arguments: "list[str]") -> None:
    subcommand = arguments[0] if arguments else ""
    missing_packages = find_missing_debian_packages() if sys.platform == "linux" and shutil.which("apt-get") else []
    needs_qt = subcommand not in ("fit", "tune")
    if missing_packages and not install_debian_packages(" ".join(missing_packages)) and needs_qt:
        sys.exit(2)
    ensure_environment(EXTRAS.get(subcommand, ""))
    if subcommand in ("test", "benchmark"):
        os.chdir(ROOT)
        exec_python("-m", "pytest" if subcommand == "test" else "benchmarks", *arguments[1:])
    if subcommand == "python":
        exec_python(*arguments[1:])
    exec_python("-P", "-m", "marginlab.app.cli", *arguments)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
