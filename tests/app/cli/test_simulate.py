"""Tests of the `simulate` command."""

import csv
import json
import signal

import pytest
from PIL import Image

from marginlab.app.cli.commands import run_cli
from marginlab.core import SVM, MaximalMargin, Perceptron, compute_learning_curve, run_simulation
from marginlab.core.model_selection.simulation import Simulation
from tests.support.reference_data import make_blobs

COMPARISON_ARGUMENTS = ["simulate", "--learner", "perceptron", "--compare", "learner=maximal-margin", "--trials", "12"]


def test_json_report_equals_python_api_result(capsys):
    arguments = ["--sampling", "random-mistake", "--sample-size", "10,30", "--seed", "3", "--json"]
    assert run_cli([*COMPARISON_ARGUMENTS, *arguments]) == 0
    report = json.loads(capsys.readouterr().out)
    learner = Perceptron(sampling="random-mistake")
    assert report == run_simulation(learner, compare=MaximalMargin(), sample_size=[10, 30], trials=12, seed=3).to_dict()
    assert [(entry["sample_size"], entry["learner"], "win_rate" in entry) for entry in report["results"]] == [
        (10, "perceptron", False),
        (10, "maximal-margin", True),
        (30, "perceptron", False),
        (30, "maximal-margin", True),
    ]


def test_automatic_gamma_is_estimated_in_each_trial(capsys):
    run_cli(["simulate", "--kernel", "rbf", "--compare", "cost=10", "--boundary", "x2=x1^2", "--trials", "3", "--json"])
    learners = SVM(kernel="radial"), SVM(kernel="radial", cost=10)
    expected_result = run_simulation(learners[0], compare=learners[1], boundary="x2=x1^2", trials=3)
    assert json.loads(capsys.readouterr().out) == expected_result.to_dict()


def test_refused_and_capped_trials_are_reported(capsys, tmp_path):
    assert run_cli([*COMPARISON_ARGUMENTS, "--label-noise", "0.3", "-o", str(tmp_path / "table.csv")]) == 0
    captured_output = capsys.readouterr()
    assert "Refused  Epoch-capped" in captured_output.out
    assert "12 of 12 trials refused" in captured_output.err
    assert "12 of 12 trials stopped by the epoch cap" in captured_output.err
    rows = list(csv.DictReader((tmp_path / "table.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["refused_trials"], row["capped_trials"]) for row in rows] == [("0", "12"), ("12", "0")]
    assert 0.3 < float(rows[0]["true_error"]) < 0.7


def test_sigint_prints_completed_trials(capsys, monkeypatch):
    draw_trial = Simulation.draw_trial

    def interrupt_in_fifth_trial(simulation, sample_size, trial_number):
        if trial_number == 5:
            signal.raise_signal(signal.SIGINT)
        return draw_trial(simulation, sample_size, trial_number)

    monkeypatch.setattr(Simulation, "draw_trial", interrupt_in_fifth_trial)
    assert run_cli(["simulate", "--trials", "1000000", "--json"]) == 130
    captured_output = capsys.readouterr()
    [entry] = json.loads(captured_output.out)["results"]
    assert f"Interrupted after {entry['trials']:,} of 1,000,000 trials." in captured_output.err


def test_sweep_equals_a_separate_simulation_at_each_value(capsys, tmp_path):
    arguments = ["--sweep", "cost=10,0.1", "--compare", "learner=lda", "--label-noise", "0.1", "--trials", "5"]
    assert run_cli(["simulate", *arguments, "--json", "-o", str(tmp_path / "curve.csv")]) == 0
    entries = json.loads(capsys.readouterr().out)["results"]
    for entry, cost in zip(entries[:2], (0.1, 10), strict=True):
        [expected_entry] = run_simulation(SVM(cost=cost), label_noise=0.1, trials=5).to_dict()["results"]
        assert entry == expected_entry | {"value": cost}
    assert entries[2]["true_error"] == entries[3]["true_error"]
    rows = list(csv.DictReader((tmp_path / "curve.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["label"][:3], row["value"]) for row in rows] == [
        (label, value) for label in ("SVM", "LDA") for value in ("0.1", "10.0")
    ]


def test_learning_curve_of_a_table_equals_python_api_result_and_ignores_test_rows(capsys, tmp_path):
    X, y = make_blobs(0, 40)
    for name, labels in (("train.csv", y), ("test.csv", y[::-1])):
        rows = [f"{x1!r},{x2!r},{label}" for (x1, x2), label in zip(X.tolist(), labels, strict=True)]
        (tmp_path / name).write_text("\n".join(["x1,x2,label", *rows]))
    arguments = ["simulate", str(tmp_path / "train.csv"), "--sample-size", "4,20", "--trials", "6", "--seed", "2"]
    expected_report = compute_learning_curve(SVM(), X, y, sample_sizes=[4, 20], repeats=6, seed=2).to_dict()
    for test_arguments in ([], ["--test", str(tmp_path / "test.csv")]):
        assert run_cli([*arguments, *test_arguments, "--json"]) == 0
        assert json.loads(capsys.readouterr().out) == expected_report
    assert run_cli(arguments) == 0
    assert "Held-out error" in capsys.readouterr().out


@pytest.mark.parametrize(
    "arguments", [["--sample-size", "10"], ["--sample-size", "10,30"], ["moons", "--sweep", "eta"], ["iris"]]
)
def test_figure_is_written(qapp, tmp_path, arguments):
    assert run_cli([*COMPARISON_ARGUMENTS, *arguments, "-o", str(tmp_path / "figure.png")]) == 0
    with Image.open(tmp_path / "figure.png") as image:
        assert image.size == (1920, 1080)
        assert image.convert("L").getextrema()[0] < 100


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (["--sample-size", "10,ten"], "--sample-size 10,ten"),
        (["--compare", "svm"], "--compare svm"),
        (["--label-noise", "2"], "--label-noise"),
        (["--sweep", "gamma"], "--sweep gamma: This learner can vary cost"),
        (["--sweep", "cost=1,high"], "--sweep cost=1,high"),
        (["--sweep", "cost="], "--sweep cost="),
        (["--sweep", "cost", "--sample-size", "10,20"], "takes one --sample-size, not 2"),
        (["iris", "--sweep", "cost"], "--sweep cost needs generated data"),
        (["iris", "--label-noise", "0.1"], "--label-noise 0.1 applies only to uniform"),
        (["-o", "table.docx"], "--output table.docx"),
    ],
)
def test_invalid_option_is_refused(capsys, arguments, expected_message):
    assert run_cli(["simulate", *arguments]) == 2
    assert expected_message in capsys.readouterr().err
