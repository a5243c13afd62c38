"""The squared hinge and penalized logistic regression in the window, sweeps, the loss view and the script."""

import numpy as np
import pytest
from PySide6.QtWidgets import QLabel
from pytest import approx

from marginlab.app.document.document import Document
from marginlab.app.document.fitting import fit_problem
from marginlab.app.document.learner_settings import format_learner_label
from marginlab.app.io.script_export import generate_sklearn_script
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.core import SVM, LogisticRegression, Perceptron
from marginlab.core.charts.marks import TextMark
from marginlab.core.datasets import built_in
from marginlab.core.learners.losses import LOSSES


def build_view_model(learner, **view_fields):
    return PlotPipeline().build_view_model(Document.from_dataset(built_in("lab"), learner).with_view(**view_fields))


def test_lambda_is_shown_and_cost_is_reset_for_logistic_regression(create_gui):
    gui = create_gui(Document.from_dataset(built_in("lab"), SVM()))
    row_count = len(gui.view_model.fit.split.train_rows)
    gui.fill_field("Cost C", str(4 / row_count))
    assert gui.find_widget("λ = 0.25", QLabel)
    gui.select_option("Algorithm", "Logistic regression")
    assert gui.view_model.fit.learner == LogisticRegression()


def test_label_contains_cost_if_budget_is_inactive():
    assert "cost 2" in format_learner_label(SVM(loss="squared-hinge", cost=2, budget=3))


@pytest.mark.parametrize("learner", [LogisticRegression(), SVM(loss="squared-hinge")])
def test_weight_norm_increases_with_cost_in_sweep(learner):
    view_model = build_view_model(learner, timeline="cost", step=0)
    columns_by_title = {chart.scene.title: chart.data.columns for chart in view_model.charts}
    costs, *weight_paths = columns_by_title["Each weight"]
    norms, split = columns_by_title["Length of the weights, ‖w‖"][1], view_model.fit.split
    expected_model = learner.with_settings(cost=costs[20]).fit(split.X[split.train_rows], split.codes[split.train_rows])
    assert [path[20] for path in weight_paths] == approx(expected_model.w)
    assert norms == approx(np.hypot(*weight_paths))
    assert (np.diff(norms) > 0).all()
    assert not any("α" in title for title in columns_by_title)


@pytest.mark.parametrize("learner", [SVM(), SVM(loss="squared-hinge"), LogisticRegression(), Perceptron()])
def test_loss_view_labels_each_curve_directly(learner):
    scene = build_view_model(learner, beside="loss").linked_content.chart.scene
    anchors = {mark.text: mark.point for mark in scene.background_marks if isinstance(mark, TextMark)}
    assert not scene.legend
    for name, loss in LOSSES.items():
        x, y = anchors["0–1" if name == "mistake" else name.replace("-", " ")]
        assert y == approx(loss.compute_loss(np.array(x)), abs=1e-9)
        assert scene.window.contains_points(np.array([[x, y]])).all()


@pytest.mark.parametrize(
    "learner",
    [
        SVM(loss="squared-hinge", cost=3, balance=True),
        SVM(loss="squared-hinge", kernel="radial", gamma=0.5, cost=3, balance=True),
        LogisticRegression(cost=0.1, balance=True),
    ],
)
def test_script_reproduces_decision_values(learner):
    fit, namespace = fit_problem(Document.from_dataset(built_in("lab-radial"), learner).problem), {}
    exec(generate_sklearn_script(fit), namespace)
    X = namespace["X"]
    assert namespace["model"].decision_function(X) == approx(fit.model.decision_function(X), abs=1e-4)
