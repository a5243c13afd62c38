"""One-class and regression workflows through documents and the CLI. The expected values come from scikit-learn."""

import csv
import io
import json
import shlex

import numpy as np
import pytest
from pytest import approx
from sklearn import svm
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score, roc_auc_score, root_mean_squared_error
from sklearn.model_selection import PredefinedSplit, cross_val_score

from marginlab.app.cli.commands import run_cli
from marginlab.app.document.document import Document
from marginlab.app.document.evaluation import CrossValidationAnalysis, evaluate_fit
from marginlab.app.document.fitting import fit_or_reuse, fit_problem
from marginlab.app.io.csv_export import encode_points_csv
from marginlab.app.io.script_export import generate_sklearn_script
from marginlab.app.io.serialization import decode_project, encode_project
from marginlab.app.options.command_builder import build_plot_command
from marginlab.app.plotting.reports.results_table import build_results_table
from marginlab.core import SVM, SVR, LeastSquares, Monitor, OneClassSVM
from marginlab.core.datasets import built_in

RNG = np.random.default_rng(0)
X = RNG.normal(size=(40, 2)).round(3)
TARGETS = (X @ [2, -1] + RNG.normal(size=40)).round(3)
IS_ANOMALY = np.linalg.norm(X, axis=1) > 1.8
COLUMNS = {
    "u": X[:, 0],
    "price": TARGETS,
    "v": X[:, 1],
    "rooms": np.arange(40) % 3 + 1,
    "kind": np.where(IS_ANOMALY, "fault", "normal"),
    "year": np.arange(40) + 1980,
    "count": np.arange(40) % 4,
}


@pytest.fixture
def write_table(tmp_path):
    """Return a function that writes `rows` of the `COLUMNS` in `column_names` to a CSV file, and returns its path."""

    def write_columns(column_names, rows=slice(None), has_header=True):
        path = tmp_path / f"table{len(list(tmp_path.iterdir()))}.csv"
        records = list(zip(*(COLUMNS[name][rows].tolist() for name in column_names.split()), strict=True))
        header_rows = [column_names.split()] if has_header else []
        path.write_text("".join(",".join(map(str, row)) + "\n" for row in [*header_rows, *records]))
        return str(path)

    return write_columns


@pytest.fixture
def run_report(capsys):
    """Return a function that runs the CLI with `arguments` and `--json`, and returns the parsed report."""

    def run_command(*arguments):
        assert run_cli([*arguments, "--json"]) == 0, capsys.readouterr().err
        return json.loads(capsys.readouterr().out)

    return run_command


@pytest.mark.parametrize("has_header", [True, False])
def test_regression_is_scored_on_a_test_file_without_a_label(write_table, run_report, has_header):
    training_path, test_path = (write_table("u price v", rows, has_header) for rows in (slice(30), slice(30, 40)))
    report = run_report("fit", training_path, "--learner", "svr", "--target", "1", "--test", test_path)
    predictions = svm.SVR(kernel="linear", tol=1e-9).fit(X[:30], TARGETS[:30]).predict(X[30:])
    assert report["test_rmse"] == approx(root_mean_squared_error(TARGETS[30:], predictions), rel=1e-5)
    assert report["test_r2"] == approx(r2_score(TARGETS[30:], predictions), rel=1e-5)
    assert (report["target"], report["features"]) == (("price", ["u", "v"]) if has_header else (1, [0, 2]))
    assert not report.keys() & {"label", "classes", "training_errors"}


def test_integer_column_is_an_input_and_the_weight_column_is_not(write_table, run_report):
    path = write_table("u price kind count rooms")
    report = run_report("fit", path, "--learner", "least-squares", "--target", "price", "--weight-column", "count")
    inputs = np.column_stack([X[:, 0], COLUMNS["rooms"]])
    assert report["features"] == ["u", "rooms"]
    assert report["w"] == approx(LinearRegression().fit(inputs, TARGETS, COLUMNS["count"]).coef_)


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("fit --learner svr --target kind", "The target kind holds text"),
        ("fit --learner svr --target price --features price", "the only selected column is price"),
        ("fit --target price", "--target price needs --learner svr"),
        ("tune --learner one-class --classes normal", "needs labeled inliers and outliers"),
    ],
)
def test_invalid_task_options_are_refused(write_table, capsys, arguments, expected_message):
    command, *options = arguments.split()
    assert run_cli([command, write_table("u price kind"), *options]) == 2
    assert expected_message in capsys.readouterr().err


def test_one_class_label_is_used_for_scoring_but_not_training(write_table, run_report):
    options = "--learner", "one-class", "--nu", "0.3", "--gamma", "0.1"
    report, unlabeled_report = (run_report("fit", write_table(names), *options) for names in ("u v kind", "u v"))
    decision_values = svm.OneClassSVM(nu=0.3, gamma=0.1, tol=1e-9).fit(X).decision_function(X).round(5)
    assert report["objective"] == unlabeled_report["objective"]
    assert report["inlier_class"] == "normal"
    assert report["training_accuracy"] == approx(np.mean((decision_values < 0) == IS_ANOMALY))
    assert report["training_roc_area"] == approx(roc_auc_score(~IS_ANOMALY, decision_values))
    assert "training_accuracy" not in unlabeled_report


@pytest.mark.parametrize(("target", "expected_features"), [("price", ["u", "v"]), ("year", ["u", "price", "v"])])
def test_date_column_is_used_only_as_the_target(write_table, run_report, target, expected_features):
    report = run_report("fit", write_table("year u price v"), "--learner", "svr", "--target", target)
    assert (report["target"], report["features"]) == (target, expected_features)


def test_unlabeled_test_file_has_no_accuracy(write_table, run_report, capsys):
    options = "--learner", "one-class", "--test", write_table("u v")
    report = run_report("fit", write_table("u v"), *options)
    assert report["test_outlier_count"] == report["outlier_count"]
    assert "test_accuracy" not in report
    assert run_cli(["fit", write_table("u v kind"), *options]) == 2
    assert "no column called kind" in capsys.readouterr().err


def test_tune_reports_the_lowest_rmse(write_table, run_report):
    grid_options = "--grid", "cost=0.01,10", "--grid", "epsilon=0.1,5", "--folds", "all"
    report = run_report("tune", write_table("u v price"), "--learner", "svr", *grid_options)
    estimator = svm.SVR(kernel="linear", C=10, tol=1e-9)
    fold_scores = cross_val_score(estimator, X, TARGETS, cv=40, scoring="neg_mean_squared_error")
    assert report["best"] == {"cost": 10, "epsilon": 0.1}
    assert report["best_rmse"] == approx(np.sqrt(-fold_scores.mean()), rel=1e-4)


def test_switching_learners_keeps_the_points_their_classes_and_the_axes():
    document = Document.from_dataset(built_in("moons")).with_axis(0, 1)
    regression_document = document.with_learner(OneClassSVM()).with_learner(SVR())
    assert regression_document.axes == (1, 0)
    assert fit_problem(regression_document.problem).model.problem.y.tolist() == document.data.X[:, 0].tolist()
    final_document = regression_document.with_learner(SVM())
    assert (final_document.data, final_document.axes) == (document.data, (1, 0))


def test_new_target_is_refitted_saved_and_copied_as_an_option():
    document = Document.from_dataset(built_in("iris"), SVR(kernel="radial"))
    new_document = document.with_axis(1, 0)
    fit = fit_or_reuse(new_document.problem.split, document.problem.learner, fit_problem(document.problem), Monitor())
    assert fit.model.problem.y.tolist() == document.data.X[:, 0].tolist()
    assert decode_project(encode_project(new_document)).problem.selection.target_feature == 0
    sine_document = Document.from_dataset(built_in("sine"), SVR(epsilon=0.3)).with_target(0)
    assert {"svr", "--target", "x"} <= set(shlex.split(build_plot_command(sine_document, None, [])))


@pytest.mark.parametrize(
    "learner", [SVR(kernel="radial", standardize=True), LeastSquares(polynomial_features=3), OneClassSVM(nu=0.3)]
)
def test_exported_script_reproduces_the_weighted_fit(learner):
    data = built_in("sine").with_rows_weighted(np.arange(10), 3)
    fit = fit_problem(Document.from_dataset(data, learner).with_selection(test_share=0.2).problem)
    exec(generate_sklearn_script(fit), namespace := {})
    predict_values = namespace["predict"] if learner.task.has_target else namespace["model"].decision_function
    assert predict_values(namespace["X"]) == approx(fit.model.decision_values, abs=1e-4)


@pytest.mark.parametrize("learner", [SVR(), OneClassSVM(gamma=0.5)], ids=lambda learner: learner.name)
def test_exported_csv_contains_predictions_and_reproduces_fit(learner, tmp_path, run_report):
    fit = fit_problem(Document.from_dataset(built_in("sine"), learner).problem)
    (path := tmp_path / "points.csv").write_bytes(encode_points_csv(fit.split.data, fit.split, fit.model))
    predictions = [row["fit: predicted"] for row in csv.DictReader(io.StringIO(path.read_text("utf-8-sig")))]
    if learner.task.has_target:
        assert list(map(float, predictions)) == approx(fit.model.predict(fit.split.X[:, :1]))
    else:
        assert predictions.count("outlier") == fit.model.outlier_count
    report = run_report("fit", str(path), "--learner", learner.name, "--gamma", "0.5")
    assert report["objective"] == approx(fit.model.objective)


def test_results_table_includes_rmse_of_mean_baseline():
    fit, analysis = fit_problem(Document.from_dataset(built_in("sine"), SVR()).problem), CrossValidationAnalysis(5, 0)
    fit = fit.with_analysis(evaluate_fit, Monitor()).with_analysis(analysis, Monitor())
    table, targets = build_results_table([fit], ["SVR"], analysis), fit.split.X[:, 1]
    folds = PredefinedSplit(fit.get_analysis_result(analysis).folds)
    baseline_scores = cross_val_score(
        LinearRegression(), np.zeros((100, 1)), targets, cv=folds, scoring="neg_mean_squared_error"
    )
    assert table.column_titles[1:3] == ("Training RMSE", "5-fold CV RMSE")
    assert table.rows[1][1:3] == (f"{targets.std():.3g}", f"{np.sqrt(-baseline_scores.mean()):.3g}")
