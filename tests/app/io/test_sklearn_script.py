"""The exported scikit-learn script reproduces marginlab's fit."""

import pytest
from pytest import approx

from marginlab.app.document.document import Document
from marginlab.app.document.fitting import compute_metrics, fit_problem
from marginlab.app.io.script_export import generate_sklearn_script
from marginlab.core import (
    LDA,
    SVM,
    Adaline,
    GradientDescent,
    KernelPerceptron,
    LogisticRegression,
    MaximalMargin,
    Perceptron,
)
from marginlab.core.datasets import built_in


@pytest.mark.parametrize(
    ("name", "learner"),
    [
        ("lab", SVM(budget=7)),
        ("lab-separable", MaximalMargin()),
        ("lab-radial", SVM(kernel="radial", standardize=True)),
        ("lab-radial", SVM(kernel="polynomial", degree=2)),
        ("lab-radial", LogisticRegression(square_terms=True, product_terms=True)),
        ("lab", LDA()),
        ("lab", Perceptron(eta=0.1, shuffle=True, random_start=True, seed=2)),
        ("lab", Perceptron(keep="best", no_bias=True, rule="y-times-x", at_zero="mistake")),
        ("lab", Perceptron(keep="average", eta=0.1, initial_weights=(1, 0, -0.5))),
        ("lab-radial", KernelPerceptron(kernel="radial", gamma=0.5, shuffle=True)),
        ("lab", KernelPerceptron(kernel="polynomial", degree=2, standardize=True)),
        ("lab", Adaline(eta=0.2, square_terms=True)),
        ("lab", GradientDescent(schedule="pegasos", batch_size=3, shuffle=True, seed=2)),
        ("lab", GradientDescent(loss="squared-hinge", square_terms=True, eta=0.01)),
        ("iris", GradientDescent(loss="logistic", standardize=True, batch_size=16)),
        ("lab-three-classes", SVM()),
        ("lab-three-classes", LDA()),
        ("iris", Adaline(standardize=True, eta=0.1)),
        ("iris", SVM()),
        ("iris", SVM(multiclass="one-vs-all", kernel="radial")),
        ("iris", Perceptron(eta=0.01, epochs=50, multiclass="cascade", order=("virginica",))),
    ],
)
def test_sklearn_script_reproduces_the_fit(name, learner, capsys):
    document = Document.from_dataset(built_in(name), learner).with_class_renamed(0, '"); x("\n=1+1 <b>')
    fit, variables = fit_problem(document.problem), {}
    exec(generate_sklearn_script(fit), variables)
    X = fit.split.X[fit.split.train_rows]
    assert [variables["classes"][code] for code in variables["predicted"]] == fit.model.predict(X).tolist()
    stdout = capsys.readouterr().out
    assert f"training errors: {fit.model.training_errors}" in stdout
    if len(test_rows := fit.split.test_rows):
        assert f"test accuracy: {compute_metrics(fit.model, fit.split, test_rows).accuracy}" in stdout
    if len(fit.model.classes) == 2:
        assert variables["model"].decision_function(variables["X"]) == approx(fit.model.decision_function(X), abs=1e-3)
