"""Import of realistic data files through the `fit` command."""

import json

import pytest

from marginlab.core.jit import runner
from tests.support.reference_data import DATA_DIRECTORY

TABLE_DIRECTORY = DATA_DIRECTORY / "tables"
CASES = [case for case in json.loads((TABLE_DIRECTORY / "cases.json").read_text("utf-8")) if case["group"] == "tables"]


@pytest.fixture(autouse=True)
def working_directory(monkeypatch):
    monkeypatch.chdir(TABLE_DIRECTORY)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_table_gives_the_expected_report_or_refusal(run_fit, case):
    report, stderr = run_fit(case["file"], *case["args"])
    if report is None:
        assert case.get("refusal_naming", "no refusal is allowed") in stderr
    else:
        assert {key: report[key] for key in case["expect"]} == case["expect"]


@pytest.mark.parametrize(
    ("file_name", "option", "expected"),
    [
        ("genotypes.csv", "--spelling exact", {"classes": {"AA": 8, "Aa": 9, "aa": 10}}),
        ("region_na.csv", "--spelling exact", {"classes": {"AS": 8, "EU": 9, "NA": 10}}),
        ("region_na.csv", "--spelling loose", {"classes": {"AS": 8, "EU": 9}, "dropped_rows": 10}),
        ("get_dummies.csv", "--label churn", {"features": ["tenure", "bill", "plan_basic", "plan_plus"]}),
        ("one_hot_label.csv", "--label is_b", {"features": ["x1", "x2"]}),
    ],
)
def test_option_named_in_the_error_resolves_the_ambiguity(run_fit, file_name, option, expected):
    assert option.split()[0] in run_fit(file_name)[1]
    report, _ = run_fit(file_name, *option.split())
    assert {key: report[key] for key in expected} == expected


@pytest.mark.parametrize("file_name", ["gbk.csv", "shift_jis.csv", "cp1251.csv"])
def test_detected_encoding_is_reported(run_fit, file_name):
    report, stderr = run_fit(file_name)
    assert report["label"] == next(case["expect"]["label"] for case in CASES if case["file"] == file_name)
    assert "The encoding was detected as" in stderr


def test_numeric_label_uses_one_threshold_for_training_and_test_files(run_fit, tmp_path):
    (train_path := tmp_path / "train.csv").write_text("x,mpg\n" + "".join(f"{i * i},{i}.5\n" for i in range(1, 11)))
    (test_path := tmp_path / "test.csv").write_text("x,mpg\n0,0.1\n2,1.9\n3,2.2\n99,30.5\n")
    assert "--split median" in run_fit(train_path, "--label", "mpg")[1]
    report, _ = run_fit(train_path, "--label", "mpg", "--split", "median", "--test", test_path)
    assert (report["classes"], report["test_confusion"]) == ({"at most 6": 5, "over 6": 5}, [[3, 0], [0, 1]])
    assert run_fit(train_path, "--label", "mpg", "--split", "2,5")[0]["classes"] == {"at most 2.5": 2, "over 2.5": 8}
    assert "Every row is at most 99" in run_fit(train_path, "--label", "mpg", "--split", "99")[1]


def test_test_fraction_split_depends_on_the_seed(run_fit, monkeypatch):
    # The interpreter's timeout depends on system load, and the two execution modes round differently.
    monkeypatch.setattr(runner, "_MAX_INTERPRETED_VALUE_COUNT", 0)
    first_report, repeated_report, other_seed_report = (
        run_fit("iris", "--test-share", "0.3", "--seed", seed)[0] for seed in (1, 1, 2)
    )
    assert first_report["classes"] == {"setosa": 35, "versicolor": 35, "virginica": 35}
    assert sum(map(sum, first_report["test_confusion"])) == 45
    assert first_report == repeated_report != other_seed_report


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("iris --test-share 0.95", "0.9"),
        ("iris --test-share nan", "0.9"),
        ("iris --split median", "cannot be split"),
        ("mileage.csv --split half", "median"),
        ("genotypes.csv --split 3", "is not numeric"),
        ("gbk.csv --encoding klingon", "Unknown encoding klingon"),
        ("gbk.csv --encoding utf-8", "not in the encoding utf-8"),
    ],
)
def test_invalid_option_error_names_the_cause(run_fit, arguments, expected_message):
    report, stderr = run_fit(*arguments.split())
    assert report is None
    assert expected_message in stderr


def test_document_with_json_suffix_is_not_read_as_a_table(run_fit, tmp_path):
    document = json.loads((DATA_DIRECTORY / "format-1.marginlab").read_text("utf-8"))
    (path := tmp_path / "work.json").write_text(json.dumps(document, sort_keys=True, indent=40))
    assert run_fit(path)[0] == run_fit(DATA_DIRECTORY / "format-1.marginlab")[0] is not None
