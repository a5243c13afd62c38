"""Build the Windows installer into dist/, on Debian or Ubuntu.

    ./run python packaging/build_windows.py

Requires Debian's nsis, and micromamba to fetch a Windows Python from conda-forge.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from importlib.metadata import distributions
from pathlib import Path

from font_notices import write_font_notices
from icon import write_icon

ROOT = Path(__file__).resolve().parent.parent
WINDOWS_DIRECTORY = ROOT / "packaging" / "windows"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
PYTHON_VERSION = "3.12"
MAX_INSTALLER_BYTES = 130 * 10**6

# Excluded from the bundle: Windows provides the C runtime, and marginlab neither compiles C nor uses Tk.
EXCLUDED_PYTHON_PATTERNS = (
    *("api-ms-win-*", "ucrtbase.dll", "tcl*.dll", "tk*.dll", "zlib1.dll", "DLLs/_tkinter.pyd", "DLLs/_test*"),
    *("Lib/ensurepip", "Lib/idlelib", "Lib/lib2to3", "Lib/tkinter", "Lib/turtledemo", "Lib/venv", "Lib/test"),
    "**/__pycache__",
)
EXCLUDED_PACKAGE_PATTERNS = (
    "bin",
    "*.whl",
    "scipy/**/tests",
    "numpy/**/tests",
    "numba/**/tests",
    "**/*.lib",
    "*/include",
)
# The only Qt modules in the bundle. pyqtgraph imports OpenGL, OpenGLWidgets and Test.
QT_MODULES = ("Core", "Gui", "Widgets", "Svg", "OpenGL", "OpenGLWidgets", "Test")
INCLUDED_QT_PATTERNS = (
    *(name for module in QT_MODULES for name in (f"Qt{module}.pyd", f"Qt6{module}.dll")),
    *("*.py", "support", "pyside6.abi3.dll", "msvcp*.dll", "vcruntime*.dll", "plugins/iconengines"),
    *(f"plugins/platforms/q{name}.dll" for name in ("windows", "offscreen")),
    *(f"plugins/imageformats/q{name}.dll" for name in ("gif", "ico", "jpeg", "svg")),
)
QT_LICENSE_NOTICE = """\
Qt and Qt for Python (PySide6 and Shiboken) are used unchanged, under the GNU Lesser General Public License, version 3.
Their libraries are in python\\Lib\\site-packages, where you may replace them.
Their source code is at https://code.qt.io.
https://doc.qt.io/qt-6/licenses-used-in-qt.html lists what Qt itself uses.
"""


def run_command(*command: object) -> None:
    subprocess.run([str(argument) for argument in command], check=True)


def copy_path(source_path: Path, target_path: Path) -> None:
    target_path.parent.mkdir(parents=True, exist_ok=True)
    if source_path.is_dir():
        shutil.copytree(source_path, target_path)
    else:
        shutil.copy(source_path, target_path)


def remove_matching_paths(directory: Path, patterns: tuple[str, ...]) -> None:
    for path in [path for pattern in patterns for path in directory.glob(pattern)]:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def bundle_python(conda_directory: Path, python_directory: Path) -> None:
    """Install a Windows Python into `conda_directory`, and copy its runtime files to `python_directory`."""
    run_command(
        "micromamba",
        "create",
        "-qy",
        "-p",
        conda_directory,
        "--platform=win-64",
        "-c",
        "conda-forge",
        f"python={PYTHON_VERSION}",
    )
    # Windows finds DLLs next to python.exe without PATH.
    for pattern in ("python*.exe", "*.dll", "Library/bin/*.dll", "DLLs", "Lib"):
        for path in conda_directory.glob(pattern):
            copy_path(path, python_directory / path.name)
    remove_matching_paths(python_directory, EXCLUDED_PYTHON_PATTERNS)
    # The ._pth file isolates this interpreter from other Python installations.
    (python_directory / f"python{PYTHON_VERSION.replace('.', '')}._pth").write_text("Lib\nDLLs\nLib\\site-packages\n")


def install_windows_wheels(target_directory: Path, *requirements: object) -> None:
    run_command(
        *(sys.executable, "-m", "uv", "pip", "install", "--quiet", "--link-mode=copy", "--only-binary=:all:"),
        *("--python", sys.executable, "--python-version", PYTHON_VERSION, "--python-platform=x86_64-pc-windows-msvc"),
        *("--constraint", ROOT / "constraints.txt", "--target", target_directory, *requirements),
    )


def bundle_packages(temporary_directory: Path, packages_directory: Path) -> None:
    """Install marginlab and its dependencies into `packages_directory`, without the unused Qt modules."""
    # Build from a copy, because setuptools would include stale files from build/.
    shutil.copytree(
        ROOT, temporary_directory / "source", ignore=shutil.ignore_patterns(".*", "build", "dist", "*.egg-info")
    )
    run_command(
        sys.executable,
        "-m",
        "pip",
        "wheel",
        "--quiet",
        "--no-deps",
        "--wheel-dir",
        temporary_directory,
        temporary_directory / "source",
    )
    install_windows_wheels(packages_directory, *temporary_directory.glob("marginlab-*.whl"))
    remove_matching_paths(packages_directory, (*EXCLUDED_PACKAGE_PATTERNS, "marginlab-*/direct_url.json"))
    full_qt_directory = (packages_directory / "PySide6").rename(temporary_directory / "PySide6")
    for path in [path for pattern in INCLUDED_QT_PATTERNS for path in full_qt_directory.glob(pattern)]:
        copy_path(path, packages_directory / "PySide6" / path.relative_to(full_qt_directory))


def bundle_licenses(conda_directory: Path, python_directory: Path, licenses_directory: Path) -> None:
    """Copy the license texts of every bundled package into a subdirectory of `licenses_directory`."""
    bundled_file_names = {path.name for path in python_directory.glob("*.dll")} | {"python.exe"}
    for package_record in (json.loads(path.read_text()) for path in conda_directory.glob("conda-meta/*.json")):
        if bundled_file_names & {Path(file).name for file in package_record["files"]}:
            license_directory = Path(package_record["extracted_package_dir"], "info", "licenses")
            output_directory = licenses_directory / f"{package_record['name']}-{package_record['version']}"
            if license_directory.exists():
                copy_path(license_directory, output_directory)
            elif package_record["license"] != "blessing":  # SQLite's license name. It is in the public domain.
                sys.exit(f"{package_record['name']} has no license text.")
    for package in distributions(path=[str(python_directory / "Lib" / "site-packages")]):
        output_directory = licenses_directory / f"{package.name}-{package.version}"
        for file in package.files or ():
            is_license_text = (
                file.name.upper().startswith(("LICEN", "COPYING", "NOTICE", "METADATA")) or "LICENSE" in file.name
            )
            if is_license_text and "Qt-Commercial" not in file.name and (path := Path(file.locate())).exists():
                copy_path(path, output_directory.joinpath(*file.parts[1:]))
    write_font_notices(python_directory / "Lib" / "site-packages", licenses_directory / "fonts")
    copy_path(ROOT / "resources" / "CREDITS.md", licenses_directory / "CREDITS.md")
    for name in ("LGPL-3", "GPL-3"):  # Qt's wheels do not include these license texts.
        copy_path(Path("/usr/share/common-licenses", name), licenses_directory / "Qt" / f"{name}.txt")
    (licenses_directory / "Qt" / "README.txt").write_text(QT_LICENSE_NOTICE)


def build_installer() -> None:
    if missing_tools := [tool for tool in ("micromamba", "makensis") if not shutil.which(tool)]:
        sys.exit(f"This needs {' and '.join(missing_tools)}. docs/installing.md says more.")
    version = PROJECT["version"]
    installer_path = ROOT / "dist" / f"marginlab-{version}-setup.exe"
    installer_path.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as directory_name:
        temporary_directory = Path(directory_name)
        conda_directory, bundle_directory = temporary_directory / "conda", temporary_directory / "bundle"
        bundle_python(conda_directory, bundle_directory / "python")
        bundle_packages(temporary_directory, bundle_directory / "python" / "Lib" / "site-packages")
        bundle_licenses(conda_directory, bundle_directory / "python", bundle_directory / "licenses")
        write_icon(bundle_directory / "marginlab.ico")
        copy_path(WINDOWS_DIRECTORY / "marginlab.cmd", bundle_directory / "marginlab.cmd")
        installed_kb = sum(path.stat().st_size for path in bundle_directory.rglob("*")) // 1024
        nsis_defines = {
            "BUNDLE": bundle_directory,
            "VERSION": version,
            "KILOBYTES": installed_kb,
            "INSTALLER": installer_path,
        }
        print("Compressing. This takes some minutes.", flush=True)
        run_command(
            "makensis",
            "-V2",
            "-WX",
            *(f"-D{key}={value}" for key, value in nsis_defines.items()),
            WINDOWS_DIRECTORY / "installer.nsi",
        )
    size_bytes = installer_path.stat().st_size
    print(f"{installer_path}: {size_bytes / 1e6:.0f} MB, and {installed_kb * 1024 / 1e6:.0f} MB once installed.")
    if size_bytes > MAX_INSTALLER_BYTES:
        sys.exit(f"That is over the limit of {MAX_INSTALLER_BYTES // 10**6} MB.")


def expand_extra(extra_name: str) -> list[str]:
    """Return the requirements of `extra_name`, with each `marginlab[...]` replaced by those of its extras."""
    requirements = []
    for requirement in PROJECT["optional-dependencies"][extra_name]:
        if self_reference := re.fullmatch(r"marginlab\[(.*)\]", requirement):
            for included_name in self_reference[1].split(","):
                requirements += expand_extra(included_name)
        else:
            requirements.append(requirement)
    return requirements


if __name__ == "__main__":
    if sys.argv[1:2] == ["--test-tools"]:  # For try_in_wine.sh: the test dependencies, in a separate directory.
        install_windows_wheels(Path(sys.argv[2]), *expand_extra("test"))
    else:
        build_installer()
