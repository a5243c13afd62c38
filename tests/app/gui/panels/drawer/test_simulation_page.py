"""The Simulate page runs the document's simulation, loads its trials, and never displays stale results."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from sklearn.svm import SVC

from marginlab.app.document.document import Document
from marginlab.app.document.ground_truth import compute_error_rates
from marginlab.app.document.lesson import Lesson, Slide
from marginlab.app.document.simulation import create_chart_request, create_trials_request, load_trial
from marginlab.app.document.simulation_spec import SimulationSpec
from marginlab.app.gui.dialogs.export import ExportDialog
from marginlab.app.gui.session.project_file import ProjectFile
from marginlab.app.io.serialization import decode_project, encode_project
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.core import SVM, MaximalMargin, Monitor, Perceptron, run_simulation
from marginlab.core.charts.marks import Lines
from marginlab.core.datasets import built_in
from marginlab.core.datasets.dataset import GeneratorConfig
from marginlab.core.datasets.generators import generate_dataset
from tests.support.gui_driver import process_events, wait_until


def create_simulation_document(learner, trial_count=20, **generator_arguments):
    data = generate_dataset(GeneratorConfig("uniform", size=20, **generator_arguments))
    spec = SimulationSpec(trial_count=trial_count, curve_trial_count=5)
    return Document.from_dataset(data, learner).with_view(simulation=spec)


def open_simulation_page(gui):
    gui.trigger_command("simulate")
    gui.wait_until_idle()
    return gui.window.drawer.simulation_page


def get_trial_paths(scene):
    [lines] = [mark for mark in scene.background_marks if isinstance(mark, Lines) and mark.role == "trial boundary"]
    return lines.paths


def test_page_result_matches_run_simulation_and_table_is_copied(create_gui):
    gui = create_gui(create_simulation_document(MaximalMargin(), seed=5).with_pin().with_learner(Perceptron(epochs=2)))
    page = open_simulation_page(gui)
    expected_result = run_simulation(Perceptron(epochs=2), compare=MaximalMargin(), sample_size=20, trials=20, seed=5)
    assert page.output.result.to_dict() == expected_result.to_dict()
    assert "stopped by the epoch cap" in page.message_label.text()
    page.copy_menu.actions()[0].trigger()
    row_titles = [line.partition("\t")[0] for line in QGuiApplication.clipboard().text().splitlines()]
    assert {"True error", "Win rate", "Epoch-capped"} <= set(row_titles)


def test_click_on_histogram_loads_trial_and_undo_restores_points(create_gui):
    gui = create_gui(create_simulation_document(SVM(cost=10), boundary="x2 = 0"))
    page = open_simulation_page(gui)
    initial_points, output = gui.data.X, page.output
    assert len(get_trial_paths(gui.view_model.scenes[0])) == 20
    largest_error, chart_view = output.result.get_summary().trial_rows[:, 1].max(), page.chart_stack.chart_views[0]
    QTest.mouseClick(chart_view, Qt.MouseButton.LeftButton, pos=chart_view.rect().adjusted(0, 0, -2, 0).topRight())
    gui.wait_until_idle()
    test_points = np.random.default_rng(0).uniform(-1, 1, (40_000, 2))
    accuracy = SVC(kernel="linear", C=10).fit(gui.data.X, gui.data.codes).score(test_points, test_points[:, 1] > 0)
    assert 1 - accuracy == pytest.approx(largest_error, abs=0.006)
    assert page.output is output
    gui.trigger_command("undo")
    assert np.array_equal(gui.data.X, initial_points)


@pytest.mark.parametrize("learner", [Perceptron(shuffle=True), SVM(kernel="radial")])
def test_loaded_trial_reproduces_its_row_and_keeps_request(learner):
    document = create_simulation_document(learner, trial_count=4, label_noise=0.1).with_selection(
        test_share=0.3, positive="A"
    )
    request, trial_document = create_trials_request(document), load_trial(document, 3)
    model = PlotPipeline().build_view_model(trial_document).model
    expected_errors = request.run_trials(Monitor()).result.get_summary().trial_rows[2, :2]
    assert compute_error_rates(trial_document.problem.split, model)[:2] == pytest.approx(expected_errors)
    assert create_trials_request(trial_document) == request


def test_results_are_cleared_while_setting_is_dragged(create_gui):
    gui = create_gui(create_simulation_document(SVM(cost=1), seed=6))
    page, store = open_simulation_page(gui), gui.window.session.store
    with store.group_undo_steps("Change C"):
        store.edit_document("Change C", lambda document: document.with_params(cost=7))
        assert (page.table_view.table.rows, page.chart_stack.charts) == ([], [])
    gui.wait_until_idle()
    assert page.output.result.get_summary().learner.cost == 7


def test_canceled_run_shows_finished_trials_as_partial(create_gui):
    gui = create_gui(create_simulation_document(SVM(), trial_count=1_000_000))
    gui.window.toggle_drawer_page("simulation")
    page = gui.window.drawer.simulation_page
    wait_until(lambda: page.output)
    page.cancel_button.click()
    gui.wait_until_idle()
    process_events()
    assert page.status_label.text() == f"Canceled. {page.output.result.completed_trial_count:,} of 1,000,000 trials"


def test_validation_curve_uses_typed_values(create_gui):
    gui = create_gui(create_simulation_document(SVM()))
    page = open_simulation_page(gui)
    gui.select_option("Chart", "Error against Cost C")
    gui.fill_field("Points of the curve", "0.1, 10")
    gui.wait_until_idle()
    assert [row[0] for row in page.table_view.table.rows] == ["0.1", "10"]


def test_learning_curve_of_table_excludes_test_rows():
    document = Document.from_dataset(built_in("lab-radial")).with_view(simulation=SimulationSpec(curve_trial_count=2))
    curve = create_chart_request(document).run_trials(Monitor()).curve
    assert curve.xs.max() == pytest.approx(75, abs=1)  # Three quarters of the 100 training rows.


def test_each_panel_draws_trial_boundaries_of_its_learner():
    document = create_simulation_document(SVM(cost=0.5), boundary="x2 = 0").with_pin().with_params(cost=100)
    scenes = PlotPipeline().build_view_model(document.with_view(mode="panels").with_layer("trials", True)).scenes
    for scene, cost in zip(scenes, (0.5, 100), strict=True):
        data = load_trial(document, 20).data
        reference_model = SVC(kernel="linear", C=cost, tol=1e-8).fit(data.X, data.codes)
        assert reference_model.decision_function(get_trial_paths(scene)[-1]) == pytest.approx(0, abs=1e-3)


def test_export_dialog_selects_histogram(create_gui):
    gui = create_gui(create_simulation_document(SVM()))
    chart_stack = open_simulation_page(gui).chart_stack
    chart_stack.export_requested.emit(chart_stack.charts[0])
    assert gui.wait_for_dialog(ExportDialog).target_dropdown.currentText() == "True error in 20 trials"


def test_slide_in_window_replaces_pending_placeholder(gui):
    slide = Slide(
        create_simulation_document(SVM(), trial_count=7), caption="{trials} trials", show=("simulation chart",)
    )
    gui.window.session.store.open_project(Lesson("Simulation", (slide,)), ProjectFile())
    gui.wait_until_idle()
    page = gui.window.session.scheduler.slide_page
    assert (page.caption, len(page.charts)) == ("7 trials", 1)


def test_regression_learner_shows_error_message(create_gui):
    gui = create_gui(create_simulation_document(SVM()))
    page = open_simulation_page(gui)
    gui.window.session.store.switch_learner("svr")
    gui.wait_until_idle()
    assert page.output is None
    assert "classif" in page.message_label.text()


def test_pin_estimates_automatic_gamma_in_each_trial():
    document = create_simulation_document(SVM(kernel="radial"), trial_count=4, label_noise=0.1).with_pin()
    document = decode_project(encode_project(document))
    request, trial_document = create_trials_request(document), load_trial(document, 3)
    current_summary, pin_summary = request.run_trials(Monitor()).result.summaries
    assert pin_summary.means == current_summary.means
    assert trial_document.problem.pins[0].learner == trial_document.problem.learner != document.problem.learner
    assert create_trials_request(trial_document) == request


def test_validation_curve_includes_pins(create_gui):
    document = create_simulation_document(Perceptron(), seed=5).with_pin().with_learner(SVM())
    spec = SimulationSpec(20, 5, "validation_curve", parameter="cost", parameter_values=(0.1, 10))
    page = open_simulation_page(create_gui(document.with_view(simulation=spec)))
    expected_summary = run_simulation(Perceptron(), sample_size=20, trials=5, seed=5).get_summary()
    assert page.output.curve.get_means("true_error", 1) == pytest.approx([expected_summary.means["true_error"]] * 2)
    assert [row[1] for row in page.table_view.table.rows] == ["0.1", "10"] * 2


def test_learning_curve_of_table_includes_pins():
    document = Document.from_dataset(built_in("lab"), SVM(cost=0.01)).with_view(simulation=SimulationSpec(5, 2))
    expected_curve = create_chart_request(document).run_trials(Monitor()).curve
    curve = create_chart_request(document.with_pin().with_params(cost=100)).run_trials(Monitor()).curve
    assert curve.get_means("true_error", 1) == pytest.approx(expected_curve.get_means("true_error"))


def test_class_weights_apply_to_renamed_classes():
    learner = SVM(class_weight={"A": 9})
    document = (
        create_simulation_document(learner, label_noise=0.2)
        .with_class_renamed(0, "spam")
        .with_selection(positive="spam")
    )
    expected_result = run_simulation(
        learner, label_noise=0.2, sample_size=20, trials=20, seed=document.data.generator_config.seed
    )
    assert create_trials_request(document).run_trials(Monitor()).result.to_dict() == expected_result.to_dict()
