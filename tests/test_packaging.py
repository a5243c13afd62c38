"""Offline tests of the launcher, the pinned versions, the macOS bundle and the installer's notices."""

import importlib
import plistlib
import re
import runpy
import shlex
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest
import ziamath
from packaging.requirements import Requirement
from PIL import Image

ROOT = Path(__file__).parent.parent


@pytest.fixture
def import_script(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "packaging")
    return importlib.import_module


@pytest.mark.parametrize(
    ("minor_version", "installed_versions", "expected"),
    [
        (12, {"3.13"}, sys.executable),
        (9, {"3.12", "3.13", "3.14"}, "3.13"),  # The macOS system Python.
        (14, {"3.11"}, "3.11"),
        (14, set(), sys.executable),  # pip then reports the missing wheels.
        (9, set(), None),
    ],
)
def test_launcher_selects_python_with_wheels_on_intel_mac(
    import_script, monkeypatch, capsys, minor_version, installed_versions, expected
):
    launcher = import_script("run")
    monkeypatch.setattr(launcher, "detect_system", lambda: import_script("systems").MAC_INTEL)
    monkeypatch.setattr(
        launcher, "sys", SimpleNamespace(**vars(sys) | {"version_info": SimpleNamespace(minor=minor_version)})
    )
    monkeypatch.setattr(
        launcher, "try_command", lambda *arguments, **_: any(name in str(arguments) for name in installed_versions)
    )
    if expected:
        assert launcher.find_supported_python()[-1].endswith(expected)
    else:
        with pytest.raises(SystemExit, match="2"):
            launcher.find_supported_python()
        assert "needs Python 3.11 to 3.13" in capsys.readouterr().err


def test_failed_setup_removes_partial_environment(import_script, monkeypatch, tmp_path, capsys):
    launcher = import_script("run")
    for name, path in {"VENV": "venv", "PYTHON": "venv/python", "PIP": "venv/pip"}.items():
        monkeypatch.setattr(launcher, name, tmp_path / path)
    monkeypatch.setattr(
        launcher, "try_command", lambda *arguments, **_: "venv" in arguments and not launcher.VENV.mkdir()
    )
    with pytest.raises(SystemExit, match="2"):
        launcher.ensure_environment("")
    assert (list(tmp_path.iterdir()), "The setup failed" in capsys.readouterr().err) == ([], True)


def test_each_platform_has_one_compatible_pin_per_package(import_script):
    pins = [Requirement(line) for line in (ROOT / "constraints.txt").read_text().splitlines() if line[0] != "#"]
    requirements = map(
        Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    )
    requirements = [(requirement.name.replace("-", "_"), requirement) for requirement in requirements]
    for system in import_script("systems").SYSTEMS:
        platform_name = next((name for name in ("darwin", "linux") if name in system.target), "win32")
        for python_version in system.pythons:
            environment = {
                "sys_platform": platform_name,
                "platform_machine": system.target.split("-")[0],
                "python_version": python_version,
            }
            active_pins = [pin for pin in pins if not pin.marker or pin.marker.evaluate(environment)]
            assert sorted(pin.name for pin in active_pins) == sorted({pin.name for pin in pins})
            versions = {pin.name.replace("-", "_"): str(pin.specifier).removeprefix("==") for pin in active_pins}
            for name, requirement in requirements:
                assert versions[name] in requirement.specifier or not requirement.marker.evaluate(environment)


@pytest.mark.parametrize(("platform", "expected"), [("darwin", "venv"), ("linux", ".venv"), ("win32", ".venv")])
def test_environment_is_not_dot_directory_on_macos(import_script, monkeypatch, platform, expected):
    import_script("run")  # Import the launcher's dependencies before `sys.platform` is patched.
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        environment_directory = runpy.run_path(str(ROOT / "packaging" / "run.py"))["VENV"]
    assert environment_directory == ROOT.resolve() / expected


def simulate_macos_tool(command, check):
    if command[0].endswith("osacompile"):
        (contents_directory := command[command.index("-o") + 1] / "Contents").mkdir(parents=True)
        (contents_directory / "Info.plist").write_bytes(
            plistlib.dumps({"CFBundleExecutable": "droplet", "CFBundleIconName": "droplet"})
        )


def test_mac_bundle_registers_documents_and_keeps_native_executable(import_script, monkeypatch, tmp_path):
    mac_app = import_script("mac_app")
    if sys.platform != "darwin":
        monkeypatch.setattr(mac_app, "subprocess", SimpleNamespace(run=simulate_macos_tool))
    (stale_script_path := tmp_path / "marginlab.app" / "Contents" / "MacOS" / "marginlab").parent.mkdir(parents=True)
    stale_script_path.write_text("#!/bin/sh")
    mac_app.write_app(app_path := tmp_path / "marginlab.app")
    properties = plistlib.loads((app_path / "Contents" / "Info.plist").read_bytes())
    assert properties["CFBundleDocumentTypes"][0]["CFBundleTypeExtensions"] == ["marginlab"]
    assert Image.open(app_path / "Contents" / "Resources" / f"{properties['CFBundleIconFile']}.icns").size == (
        1024,
        1024,
    )
    assert properties["CFBundleExecutable"] in ("applet", "droplet")
    assert "CFBundleIconName" not in properties
    assert not stale_script_path.exists()


@pytest.mark.parametrize("python", [sys.executable, """/Users/a b/it's "$x" \\ {y}/python"""], ids=["this", "quoted"])
def test_applet_passes_python_path_as_one_argument(import_script, python):
    [literal] = re.findall(
        r'do shell script "((?:[^"\\]|\\.)*)" &', import_script("mac_app").build_applet_source(python)
    )
    assert shlex.split(re.sub(r"\\(.)", r"\1", literal)) == [python, "-P", "-m", "marginlab.app.cli"]


def test_installer_includes_math_font_notices(import_script, tmp_path):
    import_script("font_notices").write_font_notices(Path(ziamath.__file__).parent.parent, tmp_path)
    notice_texts = {path.stem: path.read_text("utf-8") for path in tmp_path.iterdir()}
    assert notice_texts.keys() == {"DejaVuSans", "STIXTwoMath-Regular"}
    assert all(
        text in notice_texts["DejaVuSans"] for text in ("Bitstream, Inc.", "Tavmjong Bah", "Permission is hereby")
    )
    assert all(
        text in notice_texts["STIXTwoMath-Regular"] for text in ("STIX Fonts Project", "PERMISSION & CONDITIONS")
    )
    assert "Inter" not in notice_texts["STIXTwoMath-Regular"]


def test_windows_test_tools_include_nested_extras_and_not_marginlab(import_script):
    names = {Requirement(text).name for text in import_script("build_windows").expand_extra("test")}
    assert {"pytest", "rdata", "scikit-learn"} <= names
    assert "marginlab" not in names
