"""Tests of the Tune tab, against scikit-learn and the `tune` command."""

import json
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtTest import QTest
from pytest import approx
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.svm import SVC

from marginlab.app.cli.commands import run_cli
from marginlab.app.document.document import Document
from marginlab.app.gui.panels.chart_dialog import ChartDialog
from marginlab.app.gui.panels.score_panel import ScorePanel
from marginlab.app.gui.panels.tuning_panel import TuningPanel
from marginlab.app.io.serialization import save_project
from marginlab.core import SVM
from marginlab.core.datasets.dataset import GeneratorConfig
from marginlab.core.datasets.generators import generate_dataset
from marginlab.core.model_selection.parameter_grids import suggest_grid_values
from tests.support.example_documents import make_subject_dataset
from tests.support.gui_driver import LEFT_BUTTON, wait_until
from tests.support.mixed_scale_data import create_mixed_scale_document
from tests.support.scoring import compute_expected_errors, copy_table_rows, get_train_test_arrays


def test_search_scrolls_chart_into_view_on_small_screen(gui):
    gui.window.resize(1366, 700)
    gui.select_option("Kernel", "RBF")
    gui.trigger_command("tune")
    chart_view = gui.window.tuning_panel.chart_stack.chart_views[0]
    wait_until(lambda: chart_view.visibleRegion().boundingRect() == chart_view.rect(), 10)


def test_heat_map_color_bar_spans_cv_errors(gui):
    gui.select_option("Kernel", "RBF")
    gui.trigger_command("tune")
    QTest.mouseClick(gui.window.tuning_panel.chart_stack.chart_views[0], LEFT_BUTTON)
    color_bar, accuracy = gui.wait_for_dialog(ChartDialog).color_bar, gui.window.tuning_panel.tuning.scores
    assert color_bar.axis.labelText == "CV error"
    assert color_bar.levels() == pytest.approx((1 - accuracy.max(), 1 - accuracy.min()))


def test_typed_grid_errors_match_sklearn_and_clear_with_new_data(split_gui):
    split_gui.click_button("Tune")
    panel = split_gui.window.tuning_panel
    split_gui.fill_field("Values of cost", "10, 0.1 1")
    split_gui.fill_field("Values of γ", "0.5 2")
    split_gui.click_button("Cross-validate")
    _, *rows = copy_table_rows(split_gui, panel.copy_menu)
    assert [row[:2] for row in rows] == [[cost, gamma] for cost in ("0.1", "1", "10") for gamma in ("0.5", "2")]
    X, y = get_train_test_arrays(split_gui)[0]
    for cost, gamma, training_error, cv_error, _, test_error, error_count, _ in np.array(rows, float):
        estimator = SVC(C=cost, gamma=gamma, tol=1e-8)
        assert [training_error, cv_error, test_error] == compute_expected_errors(estimator, split_gui)
        assert error_count == (estimator.predict(X) != y).sum()
    assert [key.label for key in panel.chart_stack.charts[1].scene.legend] == ["cross-validated", "training", "test"]
    split_gui.trigger_command("data lab")
    assert not panel.chart_stack.charts
    assert not panel.summary_cards.stats


@pytest.mark.parametrize(
    ("text", "expected_message"), [("1 ten", "“ten” is not a number"), ("-1", "must be"), (",", "Type the")]
)
def test_invalid_grid_posts_notice_with_cause(split_gui, text, expected_message):
    notice_messages = []
    split_gui.session.store.notice_posted.connect(notice_messages.append)
    split_gui.click_button("Tune")
    split_gui.fill_field("Values of cost", text)
    split_gui.click_button("Cross-validate")
    assert expected_message in notice_messages[-1]
    assert split_gui.window.tuning_panel.tuning is None


@pytest.mark.parametrize("unit", [1e-4, 1, 1e4])
def test_default_gamma_grid_brackets_sklearn_gamma_at_any_scale(unit):
    data = generate_dataset(GeneratorConfig("moons", size=90, noise=0.9, seed=1))
    split = Document.from_dataset(replace(data, X=data.X * unit)).problem.split
    gamma_values = suggest_grid_values(SVM(kernel="radial", standardize=False), "gamma", split)
    assert gamma_values[0] * 100 < 1 / (2 * split.X.var()) < gamma_values[-1] / 10
    assert {f"{value:e}"[:8] for value in gamma_values} == {"1.000000", "3.000000"}


def test_learner_without_tunable_parameters_is_cross_validated(split_gui):
    split_gui.trigger_command("algorithm lda")
    split_gui.click_button("Tune")
    split_gui.click_button("Cross-validate")
    _, (training_error, cv_error, _, test_error, _) = copy_table_rows(
        split_gui, split_gui.window.tuning_panel.copy_menu
    )
    assert [float(training_error), float(cv_error), float(test_error)] == compute_expected_errors(
        LinearDiscriminantAnalysis(), split_gui
    )


def test_best_value_at_grid_boundary_is_reported(split_gui):
    split_gui.click_button("Tune")
    split_gui.click_button("cost")
    for grid_text, is_at_grid_boundary in (("0.001 1", True), ("0.001 1 1e6", False)):
        split_gui.fill_field("Values of cost", grid_text)
        split_gui.click_button("Cross-validate")
        assert ("edge of the grid for cost" in split_gui.window.tuning_panel.status_label.text()) == is_at_grid_boundary


def test_score_and_tune_tabs_report_grouping(create_gui):
    gui = create_gui(Document.from_dataset(make_subject_dataset(), SVM()).with_view(folds=3))
    gui.click_button("Score")
    gui.fill_field("Test rows", "24")
    note_label = gui.window.findChild(ScorePanel).split_note
    assert note_label.isVisible()
    assert "same subject stay together" in note_label.text()
    gui.click_button("Tune")
    gui.click_button("Cross-validate")
    assert "same subject stay together in one fold (32 groups)" in gui.window.findChild(TuningPanel).status_label.text()


def run_tune_command(capsys, document, project_path, *grid_specs):
    save_project(document, project_path)
    assert run_cli(["tune", str(project_path), "--json", *(f"--grid={grid}" for grid in grid_specs)]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize(
    ("params", "is_standardized"),
    [({}, False), ({"gamma": 2}, False), ({"standardize": True}, True)],
    ids=["auto", "gamma set by slider", "explicit standardize"],
)
def test_typed_gamma_grid_matches_command_and_applies_scored_model(
    create_gui, capsys, tmp_path, params, is_standardized
):
    document = create_mixed_scale_document().with_params(**params)
    assert document.problem.learner.standardize
    report = run_tune_command(capsys, document, tmp_path / "a.marginlab", "cost=1,10", "gamma=1e-10,0.5")
    gui = create_gui(document)
    panel = gui.window.tuning_panel
    gui.click_button("Tune")
    gui.fill_field("Values of cost", "1 10")
    gui.fill_field("Values of γ", "1e-10 0.5")
    gui.click_button("Cross-validate")
    assert panel.tuning.scores.ravel().tolist() == [cell["accuracy"] for cell in report["scores"]]
    assert ("standardization is off" in panel.status_label.text()) != is_standardized

    gui.click_button("Use the best settings")
    X, y = document.data.X, document.data.codes
    features = (X - X.mean(axis=0)) / X.std(axis=0, ddof=1) if is_standardized else X
    estimator = SVC(C=report["best"]["cost"], gamma=report["best"]["gamma"], tol=1e-8).fit(features, y)
    assert gui.view_model.fit.model.decision_function(X) == approx(estimator.decision_function(features), abs=1e-3)
    assert gui.view_model.fit.learner == panel.tuning.best
    assert not panel.is_stale


def test_suggested_gamma_grid_keeps_auto_standardization(create_gui):
    gui = create_gui(create_mixed_scale_document())
    gui.trigger_command("tune")
    gui.click_button("Use the best settings")
    assert gui.view_model.fit.learner == gui.window.tuning_panel.tuning.best
    assert gui.view_model.fit.learner.standardize
    assert not gui.window.tuning_panel.is_stale


def test_typed_cost_grid_with_auto_gamma_matches_command(create_gui, capsys, tmp_path):
    data = generate_dataset(GeneratorConfig("moons", size=40, noise=0.9, seed=1))
    data = data.with_rows_moved(np.array([0]), np.array([[15.0, 15.0]]))  # An outlier makes γ vary by fold.
    document = Document.from_dataset(data, SVM(kernel="radial"))
    report = run_tune_command(capsys, document, tmp_path / "a.marginlab", "cost=0.3,1,10,100")
    gui = create_gui(document)
    panel = gui.window.tuning_panel
    gui.click_button("Tune")
    gui.click_button("cost")
    gui.fill_field("Values of cost", "0.3 1 10 100")
    gui.click_button("Cross-validate")
    assert panel.tuning.scores.tolist() == [cell["accuracy"] for cell in report["scores"]]

    gui.click_button("Use the best settings")
    assert gui.view_model.fit.learner == panel.tuning.best.for_data(data.X)
    assert gui.session.store.document.problem.requested_learner == SVM(kernel="radial", cost=report["best"]["cost"])
    assert not panel.is_stale
