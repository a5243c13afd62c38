"""Tests of the options and shell quoting of a copied `marginlab plot` command."""

import shutil
import subprocess

import pytest

from marginlab.app import platform_info
from marginlab.app.document.document import Document, PinnedLearner
from marginlab.app.document.figure_options import FigureOptions
from marginlab.app.options.command_builder import build_plot_command, format_command_line
from marginlab.core import SVM, Perceptron
from marginlab.core.datasets import built_in

SHELL_METACHARACTERS = 'It\'s $\\gamma$ & "more"; `no` *'


@pytest.fixture(autouse=True)
def use_posix_quoting(monkeypatch):
    """Quote commands for a POSIX shell on every platform, so that shlex can parse them."""
    monkeypatch.setattr(platform_info, "IS_WINDOWS", False)


def test_command_for_built_in_dataset_needs_no_file():
    iris_document = Document.from_dataset(built_in("iris"), Perceptron(epochs=7)).with_selection(
        features=(0, 2), positive="setosa"
    )
    iris_document = iris_document.with_view(
        axes=(), step=2, figure=FigureOptions(x_range=(-1, 9), gray=True)
    ).with_layer("regions", False)
    assert build_plot_command(iris_document, None, ["-o", "a.pdf"]) == (
        f"{format_command_line([])} iris --learner perceptron --epochs 7 --features sepal_length,petal_length "
        "--positive setosa --hide regions --step 2 --x-range=-1,9 --grayscale -o a.pdf"
    )
    assert (
        build_plot_command(Document.from_dataset(built_in("lab"), SVM(cost=3)).with_pin(), None, ["-o", "a.pdf"])
        is None
    )


def test_shell_parses_command_into_original_arguments(monkeypatch):
    monkeypatch.setattr(platform_info, "IS_WINDOWS", False)
    arguments = ["my data.csv", "--title", SHELL_METACHARACTERS, "--x-label="]
    script = 'marginlab() { printf "%s\\n" "$@"; }; ' + format_command_line(arguments)
    if not shutil.which("sh"):
        pytest.skip("There is no POSIX shell.")
    assert subprocess.check_output(["sh", "-c", script], text=True).splitlines() == ["plot", *arguments]


def test_windows_command_is_quoted_for_powershell(monkeypatch):
    monkeypatch.setattr(platform_info, "IS_WINDOWS", True)
    monkeypatch.setattr(shutil, "which", lambda _: "marginlab.exe")
    assert format_command_line(["it's $a$", "1,2"]) == "marginlab plot 'it''s $a$' '1,2'"


def test_pinned_learners_become_panel_options():
    low_cost_svm, high_cost_svm = SVM(cost=0.1), SVM(cost=10)
    document = Document.from_dataset(built_in("lab"), high_cost_svm).with_problem(
        pins=(PinnedLearner("SVM, cost 0.1", low_cost_svm),)
    )
    command = build_plot_command(document.with_view(mode="panels"), None, ["-o", "a.svg"])
    assert command == f"{format_command_line([])} lab --panel cost=0.1 --panel cost=10 -o a.svg"
