"""Weights and ν in tables, saved files, commands and scripts."""

import shlex

import numpy as np
import pytest
from pytest import approx
from sklearn.svm import SVC

from marginlab.app.document.document import Document
from marginlab.app.document.fitting import fit_problem
from marginlab.app.io.csv_export import encode_points_csv
from marginlab.app.io.script_export import generate_sklearn_script
from marginlab.app.io.serialization import decode_project, encode_project
from marginlab.app.options.command_builder import build_plot_command
from marginlab.app.options.problem import build_document
from marginlab.core import SVM, LogisticRegression, Refusal
from marginlab.core.datasets import built_in

TABLE_TEXT = "x1,count,x2,label\n0,1,0,a\n1,3,2,a\n2,0.5,1,b\n3,1,3,b\n1,0,1,b\n2,2,2,a\n"


def import_table(tmp_path, text=TABLE_TEXT, **options):
    """Write `text` to a file in `tmp_path`, and return its document for the command-line `options`."""
    (path := tmp_path / "table.csv").write_text(text, encoding="utf-8")
    return build_document(str(path), options)[0]


def test_weight_column_is_used_as_sample_weights_and_not_as_feature(tmp_path):
    document = import_table(tmp_path, weight_column="count", class_weight="B=2")
    assert document.data.features == ("x1", "x2")
    estimator = SVC(kernel="linear", class_weight={1: 2}, tol=1e-9)
    estimator.fit(document.data.X, document.data.codes, sample_weight=[1, 3, 0.5, 1, 0, 2])
    assert fit_problem(document.problem).model.w == approx(estimator.coef_[0], abs=1e-4)


def test_project_and_csv_round_trips_preserve_weights(tmp_path):
    document = import_table(tmp_path, weight_column="count", class_weight="b=2")
    csv_text = encode_points_csv(document.data, document.problem.split, fit_problem(document.problem).model).decode()
    saved_document = decode_project(encode_project(document))
    assert saved_document.problem.learner == SVM(class_weight={"b": 2})
    for data in (saved_document.data, import_table(tmp_path, csv_text).data):
        assert (data.features, data.weight_name) == (("x1", "x2"), "count")
        assert data.weights.tolist() == [1, 3, 0.5, 1, 0, 2]


@pytest.mark.parametrize(
    ("cell", "options", "message"),
    [
        ("-3", {}, "line 3 the weight column count is “-3”"),
        ("inf", {}, "line 3 the weight column count is “inf”"),
        ("", {}, "line 3 the weight column count is empty"),
        ("3", {"features": ["x1", "count"]}, "cannot be a feature"),
        ("3", {"class_weight": "c=2"}, "--class-weight: There is no class called c"),
        ("3", {"class_weight": "a=-2"}, "weight of the class a must be"),
        ("3", {"cost": "2", "nu": "0.5"}, "--cost or --nu"),
    ],
)
def test_invalid_weight_error_names_the_column_or_option(tmp_path, cell, options, message):
    with pytest.raises(Refusal, match=message):
        import_table(tmp_path, TABLE_TEXT.replace("1,3,2", f"1,{cell},2"), weight_column="count", **options)


def test_copied_command_has_the_class_weights_and_nu():
    document = Document.from_dataset(built_in("lab"), SVM(nu=0.6, class_weight={"-1": 0.5, "1": 2}))
    command_text = " ".join(shlex.split(build_plot_command(document, None, [])))
    assert "-1=0.5,1=2" in command_text
    assert "--nu 0.6" in command_text


@pytest.mark.parametrize("has_row_weights", [False, True])
@pytest.mark.parametrize(
    ("name", "learner"),
    [
        ("lab", SVM(class_weight={1: 3}, standardize=True)),
        ("lab", SVM(nu=0.77, balance=True)),
        ("lab", SVM(nu=0.61, kernel="radial")),
        ("lab", SVM(loss="squared-hinge", class_weight={1: 3})),
        ("lab", LogisticRegression(cost=1, balance=True)),
        ("iris", SVM(nu=0.33)),
        ("iris", SVM(class_weight={"virginica": 4}, kernel="radial", multiclass="one-vs-all")),
        ("iris", SVM(class_weight={"virginica": 4}, multiclass="cascade")),
    ],
)
def test_sklearn_script_reproduces_a_weighted_fit(name, learner, has_row_weights):
    data, variables = built_in(name), {}
    if has_row_weights:
        data = data.with_rows_weighted(np.arange(len(data)), np.arange(len(data)) % 4 * 0.7)
    fit = fit_problem(Document.from_dataset(data, learner).problem)
    exec(generate_sklearn_script(fit), variables)
    X = fit.split.X[fit.split.train_rows]
    assert fit.model.classes[variables["predicted"]].tolist() == fit.model.predict(X).tolist()
    if fit.model.as_binary:
        assert variables["model"].decision_function(variables["X"]) == approx(fit.model.decision_function(X), abs=1e-3)
