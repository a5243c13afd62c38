"""Tests of the subcommands' reports, output files and errors."""

import json
import os
import subprocess
import sys

import pytest
from PIL import Image
from pytest import approx

from marginlab.app.cli.commands import run_cli
from marginlab.app.document.document import Document
from marginlab.app.io.serialization import save_project
from marginlab.core import SVM, MaximalMargin, Perceptron, tune
from marginlab.core.datasets import built_in
from tests.support.reference_data import DATA_DIRECTORY, EXPECTED, HARD_CASES, get_data_path


@pytest.fixture
def run_json_command(capsys):
    def run_json_command(command_line, *extra_arguments):
        assert run_cli([*command_line.split(), *map(str, extra_arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return run_json_command


def run_without_display(*arguments, cwd):
    display_variables = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    environment = {name: value for name, value in os.environ.items() if name not in display_variables}
    command = [sys.executable, "-m", "marginlab.app.cli", *arguments]
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, check=False)


def test_fit_reports_islr_lab_values(run_json_command):
    expected = EXPECTED["svm"][0]
    report = run_json_command("fit --cost 10 --test", get_data_path("lab_test.csv"), get_data_path("lab_train.csv"))
    assert (report["rows"], report["dropped_rows"], report["label"], report["features"]) == (
        20,
        0,
        "label",
        ["x1", "x2"],
    )
    assert (report["classes"], report["test_confusion"]) == ({"-1": 10, "1": 10}, expected["test_confusion"])
    for key in ("w", "b", "margin", "support_vectors", "training_errors", "test_accuracy"):
        assert report[key] == approx(expected[key], rel=1e-4)


def test_fit_reports_perceptron_cascade_and_budget_results(run_json_command):
    setosa_report = run_json_command(
        "fit iris --learner perceptron --classes setosa,versicolor --features sepal_length,petal_length"
    )
    virginica_report = run_json_command("fit iris --learner perceptron --positive virginica --eta 0.01 --epochs 50")
    for report, expected in zip((setosa_report, virginica_report), EXPECTED["perceptron"], strict=True):
        assert (report["w"], report["updates_per_epoch"]) == (approx(expected["w"]), expected["updates_per_epoch"])
    cascade_report = run_json_command(
        "fit iris --learner perceptron --epochs 50 --multiclass cascade --order setosa,virginica"
    )
    assert cascade_report["training_errors"] == 26
    assert run_json_command("fit lab --budget 7")["equivalent_cost"] == approx(0.267865, rel=1e-4)
    assert run_json_command("fit lab-radial --square-terms")["w"] == approx(EXPECTED["svm"][7]["w"], rel=1e-4)


@pytest.mark.parametrize(
    "case", [case for case in HARD_CASES if "training_errors" in case["expect"]], ids=lambda case: case["file"]
)
def test_fit_solves_hard_case_files(run_json_command, case):
    options = " ".join(f"--{name} {value}" for name, value in case["model"].items())
    report = run_json_command(f"fit {options}", get_data_path(case["file"]))
    assert report["training_errors"] == case["expect"]["training_errors"]
    assert report.get("objective", 0) == approx(case["expect"].get("objective", 0), rel=1e-4)


def test_tune_reports_all_cells_and_best_parameters(run_json_command):
    assert [cell["cost"] for cell in run_json_command("tune lab")["scores"]] == approx(EXPECTED["cost_grid"], rel=1e-6)
    report = run_json_command("tune lab-radial --kernel radial --folds 5 --grid cost=0.001,1 --grid gamma=0.5,500")
    assert (len(report["scores"]), report["best"]) == (4, {"cost": 1, "gamma": 0.5})


@pytest.mark.parametrize(
    ("command_line", "expected_message"),
    [
        ("fit nowhere.csv", "no file called nowhere.csv"),
        ("fit iris --cost -1", "Cost C must be"),
        ("fit iris --kernel cubic", "--kernel"),
        ("fit iris --features petals", "no feature called petals"),
        ("fit iris --classes setosa", "only one class"),
        ("fit lab --learner maximal-margin", "not separable"),
        ("fit lab --budget 2", "4.99385"),
        ("tune lab --grid gamma=1,2", "no effect"),
        ("plot lab -o a.bmp", "format"),
        ("plot lab -o a.png --size 9x9", "pixels"),
        ("plot lab -o a.png --step 999", "no step 999"),
        ("plot lab -o nowhere/a.png", "Cannot write"),
        ("lessons algebra", "no lesson called algebra"),
    ],
)
def test_refusal_prints_one_line_and_exits_with_status_2(
    desktop, capsys, tmp_path, monkeypatch, command_line, expected_message
):
    monkeypatch.chdir(tmp_path)
    assert run_cli(command_line.split()) == 2
    captured_output = capsys.readouterr()
    assert (captured_output.out, captured_output.err.count("\n"), list(tmp_path.iterdir())) == ("", 1, [])
    assert expected_message in captured_output.err


def test_ambiguous_file_error_names_resolving_option(capsys, run_json_command, tmp_path):
    (path := tmp_path / "a.csv").write_text("1,500;a\n2,500;b\n")
    assert run_cli(["fit", str(path)]) == 2
    assert "--decimal comma" in capsys.readouterr().err
    report = run_json_command("fit --decimal comma --learner maximal-margin", path)
    assert (report["label"], report["features"], report["margin"]) == (1, [0], approx(0.5))


@pytest.mark.skipif(sys.platform in ("win32", "darwin"), reason="There is always a display.")
def test_missing_display_error_suggests_working_command(tmp_path):
    completed_process = run_without_display(cwd=tmp_path)
    assert (completed_process.returncode, completed_process.stderr.count("\n")) == (2, 1)
    assert run_without_display(*completed_process.stderr.split()[-4:], cwd=tmp_path).returncode == 0
    assert Image.open(tmp_path / "iris.png").size == (1920, 1080)


def test_lessons_and_document_steps_are_exported(desktop, capsys, tmp_path):
    assert run_cli(["lessons"]) == 0
    assert len(lesson_names := capsys.readouterr().out.split()) == 22
    assert run_cli(["lessons", lesson_names[0], "--export", str(tmp_path / "slides"), "--size", "640x360"]) == 0
    assert len(list((tmp_path / "slides").glob("*.png"))) == 3
    for step in "13":
        assert (
            run_cli(
                [
                    "plot",
                    str(DATA_DIRECTORY / "format-1.marginlab"),
                    "--step",
                    step,
                    "-o",
                    str(tmp_path / f"{step}.png"),
                ]
            )
            == 0
        )
    assert (tmp_path / "1.png").read_bytes() != (tmp_path / "3.png").read_bytes()


def test_dropped_test_rows_are_reported(capsys, tmp_path):
    (path := tmp_path / "test.csv").write_text("x1,x2,label\nNA,NA,1\n0,0,-1\n2,2,1\n?,1,1\n")
    assert run_cli(["fit", "lab", "--test", str(path)]) == 0
    assert "In the test file: 2 rows left out" in capsys.readouterr().err


@pytest.mark.parametrize("file_name", ["repeated_rows.csv", "repeated_subjects.csv"])
def test_tune_groups_dependent_rows_to_prevent_leakage(capsys, file_name):
    assert run_cli(["tune", str(DATA_DIRECTORY / "reported" / file_name), "--kernel", "radial", "--json"]) == 0
    captured_output = capsys.readouterr()
    assert json.loads(captured_output.out)["best_accuracy"] < 0.8
    assert "stay together in one fold" in captured_output.err


def test_fit_reports_grouped_test_split(capsys):
    assert run_cli(["fit", str(DATA_DIRECTORY / "reported" / "repeated_rows.csv"), "--test-share", "0.2"]) == 0
    assert "Identical rows stay together in the training set or the test set" in capsys.readouterr().err


@pytest.mark.parametrize("learner", [SVM(), SVM(kernel="radial"), MaximalMargin(kernel="radial"), Perceptron()])
def test_tune_command_and_python_api_share_default_grid(capsys, tmp_path, learner):
    data = built_in("animals")
    save_project(Document.from_dataset(data, learner), tmp_path / "animals.marginlab")
    assert run_cli(["tune", str(tmp_path / "animals.marginlab"), "--folds", "2", "--json"]) == 0
    [(parameter_name, grid_values)] = tune(learner, data.X, data.codes, folds=2).grid.items()
    assert [cell[parameter_name] for cell in json.loads(capsys.readouterr().out)["scores"]] == list(grid_values)
