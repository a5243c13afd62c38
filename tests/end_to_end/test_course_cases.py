"""Tests of course exercises through the CLI. The expected values are exact fractions or come from scikit-learn."""

import json
from dataclasses import dataclass

import pytest
from pytest import approx

from marginlab.app.cli.commands import run_cli
from marginlab.app.document.document import create_example_document
from marginlab.app.options.learner import apply_learner_options
from marginlab.core import Adaline, Refusal
from marginlab.core.learners import LEARNERS
from marginlab.core.parameters import NumericRange, declare_parameter
from tests.support.reference_data import DATA_DIRECTORY

CASES = [
    case
    for case in json.loads((DATA_DIRECTORY / "course" / "cases.json").read_text("utf-8"))
    if case["group"] in ("ties", "learners", "traces", "worked", "scores")
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['group']}-{case['file']}")
def test_course_case_matches_expected_values(case, capsys, monkeypatch):
    monkeypatch.chdir(DATA_DIRECTORY / "course")
    assert run_cli([case["command"], case["file"], *case["args"], "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    for name, value in case["expect"].items():
        assert report[name] == (value if name == "exact" else approx(value, rel=1e-4, abs=0))


def test_option_is_validated_by_selected_learner(monkeypatch):
    @dataclass(frozen=True, kw_only=True)
    class SmallStepAdaline(Adaline):
        eta: float = declare_parameter(0.1, "η", NumericRange(0, 1), "")

    monkeypatch.setitem(LEARNERS, "small-step", SmallStepAdaline)
    assert (
        apply_learner_options(create_example_document(), {"learner": "perceptron", "eta": "5"}, []).problem.learner.eta
        == 5
    )
    with pytest.raises(Refusal, match="from 0 to 1"):
        apply_learner_options(create_example_document(), {"learner": "small-step", "eta": "5"}, [])
