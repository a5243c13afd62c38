"""Detection of missing Qt system libraries on Linux, where Qt aborts and always reports libxcb-cursor as the cause."""

import contextlib
import ctypes
import importlib.util
import os
import re
import subprocess
from pathlib import Path

from marginlab.core import Refusal

XCB_PLUGIN = "plugins/platforms/libqxcb.so"
GUI_LIBRARY = "lib/libQt6Gui.so.6"
_IRREGULAR_PACKAGES = dict.fromkeys(("libglib-2.0.so.0", "libgthread-2.0.so.0"), "libglib2.0-0")


def check_qt_dependencies(relative_path: str) -> None:
    """Raise `Refusal` if the file at `relative_path` in PySide6's Qt directory needs a missing library."""
    spec = importlib.util.find_spec("PySide6")
    if spec and spec.origin:
        check_dependencies(Path(spec.origin).parent / "Qt" / relative_path)


def check_dependencies(library_path: Path) -> None:
    if missing_libraries := _find_missing_libraries(library_path):
        packages = " ".join(dict.fromkeys(map(get_debian_package, missing_libraries)))
        raise Refusal(
            f"Qt needs system libraries that are not installed: {', '.join(missing_libraries)}. "
            f"On Debian or Ubuntu: sudo apt-get install {packages}"
        )


def get_debian_package(soname: str) -> str:
    """Return the Debian package for `soname` by Debian's naming policy: libxcb-icccm.so.4 is in libxcb-icccm4."""
    name, _, version = soname.lower().partition(".so.")
    return _IRREGULAR_PACKAGES.get(soname, f"{name}{'-' * name[-1].isdigit()}{version}")


def _find_missing_libraries(library_path: Path) -> list[str]:
    if not library_path.exists():  # Another platform, or a Qt whose package manager installs its dependencies.
        return []
    try:
        ctypes.CDLL(str(library_path))
    except OSError as error:
        sonames = re.findall(r"^(\S+): cannot open shared object", str(error))
        with contextlib.suppress(OSError):  # The loader reports only the first missing library, and ldd lists all.
            environment = os.environ | {"LC_ALL": "C"}
            ldd_output = subprocess.run(["ldd", library_path], capture_output=True, env=environment, check=False).stdout
            sonames += re.findall(r"(\S+) => not found", os.fsdecode(ldd_output))
        return sorted(set(sonames))
    return []
