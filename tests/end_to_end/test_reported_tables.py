"""Tests of the tables in data/reported, and of the CLI options for label files, test sheets and group columns."""

import json

import numpy as np
import openpyxl
import pytest

from marginlab.app.options.problem import build_document
from tests.support.reference_data import DATA_DIRECTORY

REPORTED_DIRECTORY = DATA_DIRECTORY / "reported"
CASES = [
    case
    for case in json.loads((REPORTED_DIRECTORY / "cases.json").read_text("utf-8"))
    if case["group"] == "tables" or case["file"] in ("levels.csv", "true_and_observed.csv")
]


@pytest.fixture(autouse=True)
def working_directory(monkeypatch):
    monkeypatch.chdir(REPORTED_DIRECTORY)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_reported_table_gives_the_expected_report_or_refusal(run_fit, case):
    report, stderr = run_fit(case["file"], *case["args"])
    if report is None:
        assert case["refusal_naming"] in stderr
        if "label" not in case.get("expect", {}):
            return
        report, stderr = run_fit(case["file"], "--label", case["expect"]["label"])
    assert {key: report[key] for key in case["expect"]} == case["expect"]
    assert case.get("warning_naming", "") in stderr


def test_sheet_option_does_not_select_the_training_rows_as_test_set(run_fit, tmp_path):
    report, _ = run_fit("with_validation.mat", "--sheet", "X", "--test", "with_validation.mat")
    assert (report["rows"], np.sum(report["test_confusion"]), report["test_accuracy"]) == (40, 25, 0.88)

    workbook = openpyxl.Workbook()
    for name, row_count in (("first", 10), ("second", 6)):
        sheet = workbook.create_sheet(name)
        for row in [["u", "v", "class"], *([i + 0.5, i % 3, "ab"[i % 2]] for i in range(row_count))]:
            sheet.append(row)
    workbook.save(path := tmp_path / "book.xlsx")
    assert "--test-sheet" in run_fit(path, "--sheet", "first", "--test", path)[1]
    report, _ = run_fit(path, "--sheet", "first", "--test", path, "--test-sheet", "second")
    assert (report["rows"], np.sum(report["test_confusion"])) == (10, 6)


def test_test_file_requires_a_separate_label_file(run_fit):
    arguments = ["points_x.txt", "--label-file", "points_y.txt", "--test", "points_x.txt"]
    assert "--test-label-file" in run_fit(*arguments)[1]
    report, _ = run_fit(*arguments, "--test-label-file", "points_y.txt")
    assert np.sum(report["test_confusion"], axis=1).tolist() == [18, 19]


def test_unseen_value_of_a_binary_category_is_reported(run_fit, tmp_path):
    (path := tmp_path / "test.csv").write_text("tint,size,class\nred,huge,sound\nblue,small,split\ngreen,small,split\n")
    assert "size has values that are not in the training data: huge." in run_fit("levels.csv", "--test", path)[1]
    assert "training data" not in run_fit("levels.csv", "--test", "levels.csv")[1]


def test_group_column_option_overrides_the_default():
    path = str(REPORTED_DIRECTORY / "repeated_subjects.csv")
    assert build_document(path, {})[0].data.groups.tolist() == np.repeat(np.arange(18), 5).tolist()
    assert build_document(path, {"group_column": "none"})[0].data.groups is None
    data = build_document(path, {"group_column": "m4"})[0].data
    assert (data.group_name, data.features) == ("m4", ("m1", "m2", "m3"))


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("repeated_subjects.csv --group-column site", "no column called site"),
        ("repeated_subjects.csv --label class --group-column class", "cannot be the group column"),
        ("iris --group-column species", "--group-column"),
        ("iris --label-file points_y.txt", "--label-file"),
        ("hours.csv --label-file points_y.txt", "37 labels, but the data has 6 rows"),
        ("hours.csv --test-sheet X", "need --test"),
        ("blank_last_column.csv --label species", "species is empty"),
    ],
)
def test_invalid_option_is_rejected(run_fit, arguments, expected_message):
    report, stderr = run_fit(*arguments.split())
    assert report is None
    assert expected_message in stderr
