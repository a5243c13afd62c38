"""Formats the versions, platform and paths that `marginlab --info` prints for a bug report."""

import os
import platform
import sys
from importlib import metadata

from marginlab.app.log import get_log_path
from marginlab.core.jit import get_cache_directory

_PACKAGES = ("numpy", "scipy", "numba", "llvmlite", "PySide6-Essentials", "pyqtgraph", "ziamath")


def format_system_info() -> str:
    values_by_name = {
        "marginlab": _get_version("marginlab"),
        "Python": f"{platform.python_version()} ({sys.executable})",
        "platform": f"{platform.platform()}, {platform.machine()}, {os.cpu_count()} CPUs",
        **{package: _get_version(package) for package in _PACKAGES},
        "cache": _describe_cache(),
        "log": str(get_log_path()),
    }
    name_width = max(map(len, values_by_name))
    return "\n".join(f"{name:<{name_width}}  {value}" for name, value in values_by_name.items())


def _get_version(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "not installed"


def _describe_cache() -> str:
    try:
        return str(get_cache_directory())
    except (ImportError, OSError) as error:  # `--info` must also work if the installation is broken.
        return f"unknown, since numba cannot be loaded: {error}"
