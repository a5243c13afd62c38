"""Check that marginlab installs from wheels alone, pinned and unpinned, on every supported system and Python.

    ./run python packaging/check_wheels.py

uv resolves the requirements, because pip evaluates markers only for the host. pip then verifies the result, because uv
ignores upper bounds on the Python version.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

from systems import SYSTEMS, System

ROOT = Path(__file__).resolve().parent.parent
CONSTRAINTS_PATH = ROOT / "constraints.txt"
_verified_releases: set[tuple[str, str]] = set()


class ResolutionError(Exception):
    pass


def run_python_module(*arguments: str, **environment: str) -> str:
    command = [sys.executable, "-m", *arguments]
    result = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=False)
    if result.returncode:
        raise ResolutionError(result.stderr.strip())
    return result.stdout


def resolve_requirements(system: System, python_version: str, *options: str) -> set[str]:
    macos_match = re.match(r"macosx_(\d+)", system.tag)
    requirements_text = run_python_module(
        *("uv", "pip", "compile", str(ROOT / "pyproject.toml"), "--quiet", "--no-header", "--no-annotate"),
        *("--python", sys.executable, "--python-version", python_version, "--python-platform", system.target, *options),
        **({"MACOSX_DEPLOYMENT_TARGET": f"{macos_match[1]}.0"} if macos_match else {}),
    )
    return set(requirements_text.split())


def get_accepted_tags(system: System) -> list[str]:
    """Return the wheel tags that `system` accepts. pip derives older macOS tags, but not older glibc tags."""
    if linux_match := re.fullmatch(r"manylinux_2_(\d+)_(\w+)", system.tag):
        return [f"manylinux_2_{minor}_{linux_match[2]}" for minor in range(5, int(linux_match[1]) + 1)]
    return [system.tag]


def verify_releases(system: System, python_version: str, releases: set[str]) -> None:
    if unverified_releases := sorted(
        release for release in releases if (python_version, release) not in _verified_releases
    ):
        run_python_module(
            *("uv", "tool", "run", "--python", sys.executable, "pip>=25.3"),  # Older pip checks the host's version.
            *("install", "--dry-run", "--no-deps", "--ignore-installed", "--only-binary=:all:", "--target=none"),
            *(f"--platform={tag}" for tag in get_accepted_tags(system)),
            *(f"--python-version={python_version}", *unverified_releases),
        )
        _verified_releases.update((python_version, release) for release in unverified_releases)


def check_pinned_install(system: System, python_version: str) -> None:
    """Check that every package that ./run installs, including the extras, is pinned and has a wheel."""
    releases = resolve_requirements(
        system, python_version, "--only-binary=:all:", "--all-extras", f"--constraint={CONSTRAINTS_PATH}"
    )
    pinned_releases = {
        line.partition(";")[0].strip().lower().replace("_", "-") for line in CONSTRAINTS_PATH.read_text().splitlines()
    }
    if unpinned_releases := releases - pinned_releases:
        raise ResolutionError(f"Not pinned: {', '.join(sorted(unpinned_releases))}")
    verify_releases(system, python_version, releases)


def check_unpinned_install(system: System, python_version: str) -> None:
    """Check that each release that `pip install .` selects has a wheel for `system` and `python_version`."""
    releases = resolve_requirements(system, python_version, "--only-binary=:all:")
    if source_only_releases := resolve_requirements(system, python_version) - releases:
        raise ResolutionError(f"No wheel for {', '.join(sorted(source_only_releases))}")
    verify_releases(system, python_version, releases)


def main() -> int:
    failure_count = 0
    for system in SYSTEMS:
        for python_version in system.pythons:
            for install_mode, check_install in (("pinned", check_pinned_install), ("unpinned", check_unpinned_install)):
                try:
                    check_install(system, python_version)
                    status_text = "wheels alone"
                except ResolutionError as error:
                    failure_count, status_text = failure_count + 1, f"FAILED\n{error}"
                print(f"{system.name}, Python {python_version}, {install_mode}: {status_text}", flush=True)
    return 1 if failure_count else 0


if __name__ == "__main__":
    sys.exit(main())
