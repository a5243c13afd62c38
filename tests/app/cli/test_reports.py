"""Tests of the automatic parameters and diagnostics in the commands' output."""

import json

import numpy as np
import pytest
from pytest import approx

from marginlab.app.cli.commands import run_cli
from tests.support.mixed_scale_data import make_penguin_like_data
from tests.support.reference_data import DATA_DIRECTORY

REPORTED_DIRECTORY = DATA_DIRECTORY / "reported"


# The other reported cases test data import, not models.
MODEL_CASE_FILES = {
    "adaline_advice.csv",
    "adaline_diverges.csv",
    "below_chance.csv",
    "constant_within.csv",
    "quasi_separated.csv",
    "rare_tuned.csv",
    "standardize_no_help.csv",
}


ALL_CASES = json.loads((REPORTED_DIRECTORY / "cases.json").read_text(encoding="utf-8"))


CASES = [case for case in ALL_CASES if case["file"] in MODEL_CASE_FILES]


def test_fit_reports_effective_parameters_and_overfitting(capsys, tmp_path):
    path = tmp_path / "penguins.csv"
    np.savetxt(
        path,
        np.column_stack(make_penguin_like_data()),
        "%g",
        ",",
        header="bill,depth,flipper,mass,species",
        comments="",
    )

    def run_fit(*options):
        assert run_cli(["fit", str(path), "--kernel", "radial", "--json", *options]) == 0
        return json.loads(capsys.readouterr().out)

    default_report = run_fit()
    assert (default_report["gamma"], default_report["standardize"]) == (approx(1 / 4), True)
    assert "warning" not in default_report
    assert run_fit("--no-standardize")["gamma"] < 1e-5
    explicit_report = run_fit("--gamma", "1")
    assert not explicit_report["standardize"]
    assert "Overfitting." in explicit_report["warning"]
    assert "--standardize" in explicit_report["warning"]


def test_plot_warns_of_constant_prediction(capsys, desktop, tmp_path):
    assert run_cli(["plot", "lab-radial", "--size", "400x300", "-o", str(tmp_path / "flat.png")]) == 0
    assert "Constant prediction" in capsys.readouterr().err


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_warning_appears_in_json_and_on_stderr(capsys, case):
    assert run_cli([case.get("command", "fit"), str(REPORTED_DIRECTORY / case["file"]), *case["args"], "--json"]) == 0
    captured_output = capsys.readouterr()
    report = json.loads(captured_output.out)
    for key, expected in case["expect"].items():
        assert report[key] == (approx(expected) if isinstance(expected, float) else expected)
    assert case["warning_naming"] in report["warning"]
    assert report["warning"] in captured_output.err


@pytest.mark.parametrize("file_name", ["rare_tuned.csv", "standardize_no_help.csv"])
@pytest.mark.parametrize("command", ["fit", "tune"])
def test_suggested_options_remove_warning(capsys, command, file_name):
    path = str(REPORTED_DIRECTORY / file_name)
    assert run_cli([command, path]) == 0
    captured_output = capsys.readouterr()
    assert "Constant prediction" not in captured_output.out
    options = (
        captured_output.err.partition("Try ")[2].removeprefix("fit with ").partition(". ")[0].rstrip(".\n").split()
    )
    assert "--balance" in options
    assert run_cli(["fit", path, *options]) == 0
    assert "Warning" not in capsys.readouterr().err


@pytest.mark.parametrize("suffix", ["png", "gif"])
def test_plot_warns_of_divergence(capsys, desktop, tmp_path, suffix):
    options = ["--learner", "adaline", "--eta", "5", "--epochs", "2", "--size", "400x300"]
    assert run_cli(["plot", "lab", *options, "-o", str(tmp_path / f"plot.{suffix}")]) == 0
    assert "Diverging." in capsys.readouterr().err
