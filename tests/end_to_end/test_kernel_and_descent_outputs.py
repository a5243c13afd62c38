"""Sweeps, slides, copied commands, scripts and exports with general kernels, feature maps and gradient descent."""

import csv
import shlex

import numpy as np
import pytest
from PIL import Image
from pytest import approx
from sklearn.linear_model import LogisticRegression as ReferenceLogisticRegression
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.multiclass import OneVsOneClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, PolynomialFeatures
from sklearn.svm import SVC

from marginlab.app import platform_info
from marginlab.app.cli.commands import run_cli
from marginlab.app.document.document import Document
from marginlab.app.document.fitting import fit_problem
from marginlab.app.document.lesson import SIDEBAR_ITEM_TITLES, Lesson, Slide
from marginlab.app.document.sweep import SweepTimeline
from marginlab.app.io.script_export import generate_sklearn_script
from marginlab.app.io.serialization import load_project, save_project
from marginlab.app.options.command_builder import build_plot_command
from marginlab.core import SVM, GradientDescent, KernelPerceptron, LogisticRegression, Monitor
from marginlab.core.datasets import built_in
from tests.app.plotting.test_probability_layer import create_document
from tests.support.sample_lesson import extract_handout_texts
from tests.support.slide_pages import build_page, create_three_point_document


def create_mapped_svc(transformer, cost):
    return make_pipeline(transformer, SVC(kernel="linear", C=cost, tol=1e-8))


# Each case is a learner, the parameter to sweep, and a factory of the scikit-learn estimator at a value of it.
CASES = {
    "polynomial": (
        SVM(kernel="polynomial", degree=2, gamma=0.5, coef0=2),
        "coef0",
        lambda coef0: SVC(kernel="poly", degree=2, gamma=0.5, coef0=coef0, tol=1e-8),
    ),
    "laplacian": (
        SVM(kernel="laplacian", gamma=0.5),
        "gamma",
        lambda gamma: SVC(kernel=lambda X, Z: laplacian_kernel(X, Z, gamma), tol=1e-8),
    ),
    "sigmoid": (
        SVM(kernel="sigmoid", gamma=0.1, coef0=-0.5),
        "cost",
        lambda cost: SVC(kernel="sigmoid", gamma=0.1, coef0=-0.5, C=cost, tol=1e-8),
    ),
    "custom": (
        SVM(kernel="custom", kernel_formula="(2 + dot)^2 + x1*z1"),
        "cost",
        lambda cost: SVC(kernel=lambda X, Z: (2 + X @ Z.T) ** 2 + np.outer(X[:, 0], Z[:, 0]), C=cost, tol=1e-8),
    ),
    "custom map": (
        SVM(feature_map="x1, x1*x2"),
        "cost",
        lambda cost: create_mapped_svc(FunctionTransformer(lambda X: np.c_[X[:, 0], X.prod(axis=1)]), cost),
    ),
    "polynomial map": (
        SVM(polynomial_features=3),
        "cost",
        lambda cost: create_mapped_svc(PolynomialFeatures(3, include_bias=False), cost),
    ),
}
LEARNERS = {name: learner for name, (learner, *_) in CASES.items()} | {
    "kernel perceptron": KernelPerceptron(kernel="laplacian", gamma=0.5),
    "gradient descent": GradientDescent(feature_map="x1, x1*x2", schedule="pegasos", batch_size=4, epochs=5),
}


def create_lab_document(learner):
    return Document.from_dataset(built_in("lab"), learner)


@pytest.mark.parametrize("case_name", CASES)
def test_sweep_step_matches_scikit_learn(case_name):
    learner, parameter_name, create_reference = CASES[case_name]
    fit = fit_problem(create_lab_document(learner).problem)
    timeline, rows = SweepTimeline(fit, parameter_name, Monitor()), fit.split.train_rows
    X, frame = fit.split.X[rows], timeline.compute_frame(20, Monitor(), fit.model)
    reference = create_reference(timeline.values[20]).fit(X, fit.split.codes[rows])
    assert frame.model.decision_function(X) == approx(reference.decision_function(X), abs=1e-3)
    assert frame.charts


@pytest.mark.parametrize("learner_name", LEARNERS)
def test_script_reproduces_the_decision_function(learner_name):
    fit, namespace = fit_problem(create_lab_document(LEARNERS[learner_name]).problem), {}
    exec(generate_sklearn_script(fit), namespace)
    expected_scores = fit.model.decision_function(fit.split.X[fit.split.train_rows])
    assert namespace["model"].decision_function(namespace["X"]) == approx(expected_scores, abs=1e-3)


@pytest.mark.parametrize("learner_name", LEARNERS)
def test_copied_command_draws_the_figure(learner_name, tmp_path, monkeypatch):
    """`build_plot_command` returns None unless the command parses back into the same document."""
    monkeypatch.setattr(platform_info, "IS_WINDOWS", False)
    output_path = tmp_path / "figure.svg"
    command = build_plot_command(create_lab_document(LEARNERS[learner_name]), None, ["-o", str(output_path)])
    assert run_cli(shlex.split(command)[1:]) == 0
    assert "<svg" in output_path.read_text(encoding="utf-8")


@pytest.mark.parametrize("learner_name", LEARNERS)
def test_slide_with_every_sidebar_item_is_reloaded_and_exported(learner_name, tmp_path, desktop):
    document, path = create_lab_document(LEARNERS[learner_name]), tmp_path / "lesson.marginlab"
    lesson = Lesson("Kernels", (Slide(document, "Title", "Errors: {errors}.", show=tuple(SIDEBAR_ITEM_TITLES)),))
    save_project(lesson, path)
    reopened_lesson = load_project(path)
    assert reopened_lesson.slides[0].document.problem.learner == LEARNERS[learner_name]
    assert f"Errors: {fit_problem(document.problem).model.training_errors}" in extract_handout_texts(reopened_lesson)[0]


def test_gradient_descent_slide_shows_the_weights_of_its_step():
    """Row 1 is x = (1, 0) with y = −1, so the first hinge update at η = 0.5 gives w = (−0.5, 0) and b = −0.5."""
    document = create_three_point_document(GradientDescent(eta=0.5, epochs=2)).with_view(timeline="steps", step=1)
    page = build_page(Slide(document, show=("charts", "trace", "weights")))
    assert page.charts
    assert [weight_text for _, weight_text in page.tables[1].rows] == ["−0.5", "0", "−0.5"]


def test_gradient_descent_gif_has_one_frame_per_update(tmp_path):
    path = tmp_path / "descent.gif"
    options = ["--learner", "gradient-descent", "--epochs", "2", "--batch-size", "10", "--beside", "weights"]
    assert run_cli(["plot", "lab", *options, "--size", "600x300", "-o", str(path)]) == 0
    with Image.open(path) as image:
        assert image.n_frames == 6  # The start, two batches of the 20 rows in each epoch, and the fit.


def test_weights_table_on_a_slide_is_sorted_by_magnitude():
    """The boundary is x₁ = 3, so x₁ has the largest weight although it is second in `feature_map`."""
    document = create_three_point_document(SVM(cost=100, feature_map="x2, x1"))
    [table] = build_page(Slide(document, show=("weights",))).tables
    assert table.rows == (("x₁", "0.5"), ("x₂", "0"), ("(intercept b)", "−1.5"))
    assert not build_page(Slide(document.with_params(kernel="radial"), show=("weights",))).tables


def test_multiclass_cost_sweep_charts_the_weights_of_every_binary_classifier():
    fit = fit_problem(create_document(LogisticRegression(cost=1), class_count=3, row_count=30).problem)
    timeline = SweepTimeline(fit, "cost", Monitor())
    weight_chart, norm_chart, *_ = timeline.compute_frame(0, Monitor()).charts
    reference = OneVsOneClassifier(ReferenceLogisticRegression(C=timeline.values[20], tol=1e-10))
    expected_weights = np.vstack([member.coef_ for member in reference.fit(fit.split.X, fit.split.codes).estimators_])
    weights, norms = (np.array(chart.data.columns[1:])[:, 20] for chart in (weight_chart, norm_chart))
    assert weights == approx(expected_weights.ravel(), abs=1e-4)
    assert norms == approx(np.linalg.norm(expected_weights, axis=1), abs=1e-4)


def test_exported_csv_probabilities_match_sklearn(create_gui, tmp_path):
    gui, path = create_gui(create_document(LogisticRegression(cost=1))), tmp_path / "points.csv"
    gui.window.file_controller.export_points()
    gui.select_file(path)
    titles, *rows = csv.reader(path.read_text(encoding="utf-8-sig").splitlines())
    reference = ReferenceLogisticRegression(tol=1e-10).fit(gui.data.X, gui.data.codes)
    probabilities = [float(row[titles.index("fit: probability of b")]) for row in rows]
    assert probabilities == approx(reference.predict_proba(gui.data.X)[:, 1], abs=1e-5)
