"""The supported systems, each with the Python versions for which every dependency has a wheel."""

import platform
import sys
import sysconfig
from typing import NamedTuple


class System(NamedTuple):
    name: str
    oldest_python: int  # The minor version: 11 means Python 3.11.
    newest_python: int
    target: str  # uv's platform name.
    tag: str  # The wheel platform tag.

    @property
    def pythons(self) -> "list[str]":
        return [f"3.{minor}" for minor in range(self.oldest_python, self.newest_python + 1)]


SYSTEMS = WINDOWS, WINDOWS_ARM, MAC_INTEL, MAC_13, MAC, LINUX, LINUX_ARM = (
    System("Windows on x64", 11, 15, "x86_64-pc-windows-msvc", "win_amd64"),
    System("Windows on ARM", 12, 14, "aarch64-pc-windows-msvc", "win_arm64"),
    System("macOS 13 or later on Intel", 11, 13, "x86_64-apple-darwin", "macosx_13_0_x86_64"),
    System("macOS 13 on Apple silicon", 11, 14, "aarch64-apple-darwin", "macosx_13_0_arm64"),
    System("macOS 14 or later on Apple silicon", 11, 15, "aarch64-apple-darwin", "macosx_14_0_arm64"),
    System("Linux on x64", 11, 15, "x86_64-manylinux_2_34", "manylinux_2_34_x86_64"),
    System("Linux on ARM", 11, 15, "aarch64-manylinux_2_39", "manylinux_2_39_aarch64"),
)


def detect_system() -> System:
    if sys.platform == "win32":  # Windows on ARM can run an x64 Python, so test the interpreter's build.
        return WINDOWS_ARM if sysconfig.get_platform() == "win-arm64" else WINDOWS
    if sys.platform == "darwin" and platform.machine() == "x86_64":
        return MAC_INTEL
    if sys.platform == "darwin":
        return MAC_13 if platform.mac_ver()[0].startswith("13.") else MAC
    return LINUX_ARM if platform.machine() == "aarch64" else LINUX
