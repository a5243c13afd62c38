"""Tests that the examples in README.md and docs/ run, and that the link targets exist."""

import doctest
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from marginlab.app.io.serialization import get_lesson_paths
from marginlab.app.lessons.captions import PLACEHOLDER_ANALYSES
from marginlab.core.datasets import DATASET_TITLES

ROOT = Path(__file__).parent.parent
PAGES = {page: page.read_text("utf-8") for page in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))}
BLOCKS = "".join(block for text in PAGES.values() for block in re.findall(r"```sh\n(.*?)```", text, re.DOTALL))
COMMANDS = re.findall(r"^(?:marginlab|\./run) ((?:fit|plot|tune|lessons .*--export).*)$", BLOCKS, re.MULTILINE)


@pytest.mark.parametrize("page", [page for page, text in PAGES.items() if ">>>" in text], ids=lambda page: page.name)
def test_python_examples_pass(page):
    assert (
        doctest.testfile(str(page), module_relative=False, encoding="utf-8", globs={"__name__": __name__}).failed == 0
    )


@pytest.mark.parametrize("command", COMMANDS)
def test_command_examples_succeed(command, tmp_path):
    arguments = [sys.executable, "-m", "marginlab.app.cli", *shlex.split(command)]
    result = subprocess.run(arguments, cwd=tmp_path, capture_output=True, check=False)
    assert (result.returncode, result.stderr) == (0, b"")
    assert result.stdout or list(tmp_path.iterdir())


def test_link_targets_exist():
    links = [page.parent / link for page, text in PAGES.items() for link in re.findall(r"\]\(([^)#]+)", text)]
    assert [link for link in links if not link.exists()] == []


def test_every_data_set_lesson_and_placeholder_is_documented():
    names = [*DATASET_TITLES, *get_lesson_paths(), *(f"{{{name}}}" for name in PLACEHOLDER_ANALYSES)]
    assert [name for name in names if not any(f"`{name}`" in text for text in PAGES.values())] == []
