"""Tests of the one-class and regression views, against scikit-learn and analytic solutions."""

import numpy as np
import pytest
from PySide6.QtWidgets import QApplication
from sklearn import metrics, model_selection, svm

from marginlab.app.gui.dialogs.import_preview import ImportPreviewDialog
from marginlab.app.plotting.hover import build_hover_info
from marginlab.core.charts.marks import Lines, Markers, Segments
from marginlab.core.datasets import create_blank_dataset

# With a high cost and ε = 0.5, the flattest line through the first three points is f = 1.5·x + 0.5.
LINE_POINTS = np.array([[0.0, 0.0], [1.0, 2.0], [2.0, 4.0]])
GAUSSIAN_POINTS = np.random.default_rng(0).normal(size=(40, 2))


def load_points(gui, X, learner_name, **params):
    dataset = create_blank_dataset(X.shape[1]).with_points(X, 0)
    gui.session.store.load_document("Load data", lambda document: document.with_new_data(dataset))
    gui.trigger_command(f"algorithm {learner_name}")
    gui.session.store.edit_document("Set parameters", lambda document: document.with_params(**params))
    gui.wait_until_idle()


def find_marks(gui, mark_type, role):
    scene = gui.view_model.scenes[-1]
    scene_marks = (*scene.background_marks, *scene.foreground_marks)
    return [mark for mark in scene_marks if isinstance(mark, mark_type) and mark.role == role]


def get_legend_labels(gui):
    return [entry.label for entry in gui.view_model.scenes[-1].legend]


def test_one_class_svm_is_suggested_and_marks_outliers(gui):
    load_points(gui, GAUSSIAN_POINTS, "svm")
    gui.click_button("Use the one-class SVM")
    gui.session.store.edit_document(
        "Set γ", lambda document: document.with_params(gamma=0.2, nu=0.3, standardize=False)
    )
    reference_model = svm.OneClassSVM(gamma=0.2, nu=0.3, tol=1e-9).fit(GAUSSIAN_POINTS)
    [outlier_markers] = find_marks(gui, Markers, "misclassified")
    assert (
        outlier_markers.points.tolist()
        == GAUSSIAN_POINTS[reference_model.decision_function(GAUSSIAN_POINTS) < -1e-5].tolist()
    )
    assert get_legend_labels(gui) == ["support vector", "outlier"]
    [boundary] = find_marks(gui, Lines, "boundary")
    assert np.abs(reference_model.decision_function(np.vstack(boundary.paths))).max() < 0.01


def test_regression_draws_the_function_and_the_tube(gui):
    load_points(gui, LINE_POINTS, "svr", cost=100, epsilon=0.5)
    [function_lines], [tube_lines] = find_marks(gui, Lines, "boundary"), find_marks(gui, Lines, "margin")
    x_values, y_values = np.vstack(function_lines.paths).T
    assert y_values == pytest.approx(1.5 * x_values + 0.5)
    x_values, y_values = np.vstack(tube_lines.paths).T
    assert np.abs(y_values - 1.5 * x_values - 0.5) == pytest.approx(0.5)
    assert build_hover_info(gui.view_model, np.array([1.0, 9.0]), None).lines == ("f(x) = 2",)


def test_slack_is_a_vertical_segment_to_the_tube(gui):
    points = np.array([[x, 0.0] for x in (0, 1, 3, 4)] + [[2.0, 5.0]])  # f = 0.5 has the least slack.
    load_points(gui, points, "svr", cost=100, epsilon=0.5)
    [slack_segments] = find_marks(gui, Segments, "slack")
    assert slack_segments.endpoints == pytest.approx(np.array([[[2.0, 5.0], [2.0, 1.0]]]))
    gui.session.store.set_view(beside="loss")
    assert gui.view_model.linked_view.positions[-1] == pytest.approx([4.5, 4.0])


def test_dragging_the_handle_sets_epsilon_in_one_undo_step(gui):
    load_points(gui, LINE_POINTS, "svr", cost=100, epsilon=0.5)
    [handle] = gui.view_model.parameter_handles
    gui.drag_on_plot(handle.position, (handle.position[0], handle.origin_height + 0.2))
    assert gui.view_model.fit.learner.epsilon == pytest.approx(0.2, abs=0.02)
    assert len(gui.data) == 3
    gui.trigger_command("undo")
    assert gui.view_model.fit.learner.epsilon == 0.5


def test_pinned_least_squares_is_overlaid_on_svr(gui):
    load_points(gui, GAUSSIAN_POINTS, "least-squares")
    gui.trigger_command("pin")
    gui.trigger_command("algorithm svr")
    x_values, y_values = np.vstack(find_marks(gui, Lines, "pin 1")[0].paths).T
    assert y_values == pytest.approx(np.polyval(np.polyfit(*GAUSSIAN_POINTS.T, 1), x_values))
    gui.trigger_command("algorithm one-class")
    assert not find_marks(gui, Lines, "pin 1")


def test_multiple_regression_plots_and_scores_predicted_against_observed(gui):
    table = np.random.default_rng(1).normal(size=(30, 3)) @ np.triu(np.ones((3, 3)))
    load_points(gui, table, "svr")
    gui.trigger_command("panel score")
    predictions = svm.SVR(kernel="linear", tol=1e-9).fit(table[:, :2], table[:, 2]).predict(table[:, :2])
    positions = gui.view_model.projected_points.positions
    assert positions == pytest.approx(np.column_stack([table[:, 2], predictions]), abs=1e-4)
    scores = {stat.label: float(stat.value) for stat in gui.view_model.score_summary.stats}
    assert scores["training R²"] == pytest.approx(metrics.r2_score(table[:, 2], predictions), rel=5e-3)
    assert scores["training RMSE"] == pytest.approx(metrics.root_mean_squared_error(table[:, 2], predictions), rel=5e-3)


def test_tuning_covers_cost_epsilon_and_gamma(gui):
    gui.trigger_command("data sine")
    gui.trigger_command("panel tune")
    gui.click_button("Leave one out")
    for label, text in (("cost", "1 10"), ("ε", "0.1 0.5"), ("γ", "0.1 1")):
        gui.fill_field(f"Values of {label}", text)
    gui.click_button("Cross-validate")
    gui.click_button("Use the best settings")
    grid = {"C": [1, 10], "epsilon": [0.1, 0.5], "gamma": [0.1, 1]}
    search = model_selection.GridSearchCV(
        svm.SVR(tol=1e-7), grid, scoring="neg_mean_squared_error", cv=model_selection.LeaveOneOut()
    ).fit(gui.data.X[:, :1], gui.data.X[:, 1])
    learner = gui.view_model.fit.learner
    assert {"C": learner.cost, "epsilon": learner.epsilon, "gamma": learner.gamma} == search.best_params_


def test_switching_tasks_keeps_the_classes(gui):
    original_dataset, original_labels = gui.data, get_legend_labels(gui)
    for learner_name in ("svr", "one-class", "least-squares", "svm"):
        gui.trigger_command(f"algorithm {learner_name}")
        assert gui.view_model.model is not None
    assert gui.data is original_dataset
    assert get_legend_labels(gui) == original_labels


def test_typed_row_is_fitted_when_class_column_is_hidden(gui):
    load_points(gui, LINE_POINTS, "svr")
    gui.trigger_command("drawer points")
    gui.type_text("3\t6\n")
    assert gui.points_page.view.isColumnHidden(2)
    assert len(gui.view_model.model.rows) == 4


@pytest.mark.parametrize(("task_title", "learner_name"), [("Regression", "svr"), ("Outliers (one-class)", "one-class")])
def test_import_preview_reads_unlabeled_table(gui, task_title, learner_name):
    QApplication.clipboard().setText("age,height\n" + "\n".join(f"{x:.4f},{y:.4f}" for x, y in GAUSSIAN_POINTS))
    gui.trigger_command("paste")
    dialog = gui.wait_for_dialog(ImportPreviewDialog)
    gui.select_option("Task", task_title, dialog)
    gui.click_button("Use these points", dialog)
    assert (gui.view_model.fit.learner.name, gui.data.features) == (learner_name, ("age", "height"))
    assert len(gui.view_model.model.rows) == 40
