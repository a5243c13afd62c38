"""Tests of kernels, feature maps, losses and SVM variants through the CLI. Expected values come from scikit-learn."""

import json

import pytest
from pytest import approx

from marginlab.app.cli.commands import run_cli
from tests.support.reference_data import DATA_DIRECTORY

SYLLABUS_DIRECTORY = DATA_DIRECTORY / "syllabus"
CASES = json.loads((SYLLABUS_DIRECTORY / "cases.json").read_text("utf-8"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: " ".join(case["args"]).replace("--", ""))
def test_syllabus_case_matches_expected_values(case, capsys, monkeypatch):
    monkeypatch.chdir(SYLLABUS_DIRECTORY)
    assert run_cli(["fit", case["file"], *case["args"], "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    for name, value in case["expect"].items():
        assert report[name] == (value if name == "features" else approx(value, rel=1e-4))
