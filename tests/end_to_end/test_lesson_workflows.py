"""Tests of the perceptron and SVM exercises, driven by mouse and keyboard events."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit
from pytest import approx

from marginlab.app.gui.panels.chart_dialog import ChartDialog
from tests.support.gui_driver import LEFT_BUTTON, NO_MODIFIER, to_chart_pixel, wait_until
from tests.support.reference_data import EXPECTED, load_table


def click_chart(gui, chart_view, position):
    QTest.mouseClick(chart_view, LEFT_BUTTON)
    dialog = gui.wait_for_dialog(ChartDialog)
    QTest.mouseClick(
        dialog.plot_widget.viewport(),
        LEFT_BUTTON,
        NO_MODIFIER,
        to_chart_pixel(dialog, np.array(position, float)).toPoint(),
    )
    gui.click_button("Close", parent=dialog)


def get_displayed_weights(gui):
    return [gui.view_model.model.b, *gui.view_model.model.w]


@pytest.fixture
def iris_gui(gui):
    gui.trigger_command("algorithm perceptron")
    gui.trigger_command("data iris")
    return gui


def test_perceptron_steps_with_keys_buttons_slider_and_chart(iris_gui):
    gui, playback_bar = iris_gui, iris_gui.window.playback_bar
    assert gui.view_model.model.updates_per_epoch == EXPECTED["perceptron"][0]["updates_per_epoch"]
    assert "Converged" in playback_bar.description_label.text()
    gui.press_keys("Home")
    gui.press_keys("Right")
    assert get_displayed_weights(gui) == approx([-2, -10.2, -2.8])
    assert gui.view_model.explanation.cards[0].lines[-2:] == (
        "\N{EM SPACE}+ 1 · (−2) · (1, 5.1, 1.4)",
        "= (−2, −10.2, −2.8)",
    )
    first_image = gui.canvas.grab().toImage()
    gui.click_button("Step forward")
    assert get_displayed_weights(gui) == approx([0, 3.8, 6.6])
    gui.press_keys("Left")
    gui.wait_until_idle()
    assert gui.canvas.grab().toImage() == first_image
    click_chart(gui, gui.window.explanation_panel.chart_stack.chart_views[0], (3, 1))
    assert gui.view_model.timeline_position.step == 2 + 2 + 3
    gui.drag_on_widget(playback_bar.slider, QPoint(5, 8), QPoint(playback_bar.slider.width(), 8))
    assert get_displayed_weights(gui) == approx([-4, -6.8, 18.2])


def test_playback_stops_at_final_fit(gui):
    final_model = gui.view_model.model
    gui.press_keys("]")
    gui.select_option("Speed", "64×")
    gui.press_keys("Space")
    assert gui.window.player.is_playing
    wait_until(lambda: not gui.window.player.is_playing)
    assert gui.view_model.timeline_position.step == gui.view_model.timeline_position.last_step > 2
    assert gui.view_model.model is final_model


def test_virginica_run_matches_reference(iris_gui):
    gui, expected = iris_gui, EXPECTED["perceptron"][1]
    for name in ("virginica", "sepal width", "petal width"):
        gui.click_button(name)
    gui.select_option("Grouping", "virginica against the rest")
    gui.click_button("Model")
    gui.fill_field("Learning rate η", "0.01")
    gui.fill_field("Epochs", "50")
    assert gui.view_model.model.updates_per_epoch == expected["updates_per_epoch"]
    assert "Epoch limit reached" in gui.window.playback_bar.description_label.text()
    gui.click_button("Show")
    gui.click_button("Along the normal")
    gui.press_keys("Home")
    gui.press_keys("End")
    gui.press_keys("Left")
    assert gui.view_model.timeline_position.step == 101
    gui.press_keys("Right")
    gui.wait_until_idle()
    assert "Epoch limit reached" in gui.window.playback_bar.description_label.text()
    assert get_displayed_weights(gui) == approx([expected["b"], *expected["w"]])
    assert gui.view_model.model.training_errors == expected["training_errors"]


def test_cascade_order_changes_errors_and_binary_classifier_can_be_stepped(iris_gui):
    gui = iris_gui
    for name in ("virginica", "sepal width", "petal width", "Model"):
        gui.click_button(name)
    gui.fill_field("Epochs", "50")
    gui.select_option("Multiclass", "Cascade")
    gui.select_option("Split off first", "virginica")
    assert gui.view_model.model.training_errors == 20
    gui.select_option("Split off first", "setosa")
    assert gui.view_model.model.training_errors == 26
    gui.select_option("Show one binary classifier", "virginica vs versicolor")
    gui.press_keys("Home")
    gui.press_keys("Right")
    assert gui.view_model.explanation.headline == "Epoch 1, row 51"


def test_iris_axes_can_be_selected(iris_gui):
    iris_gui.select_option("Vertical axis", "petal width")
    assert iris_gui.view_model.fit.split.X[:100].tolist() == load_table("iris.csv")[0][:100, [0, 3]].tolist()
    assert iris_gui.view_model.scenes[0].axes[1].title == "petal width"


@pytest.mark.parametrize(("data", "case"), [("lab", 3), ("lab", 4), ("lab-separable", 5), ("lab-separable", 6)])
def test_lab_accuracies_and_confusion_matrices_match_reference(gui, data, case):
    expected = EXPECTED["svm"][case]
    gui.trigger_command(f"data {data}")
    gui.fill_field("Cost C", str(expected["cost"]))
    gui.click_button("Score")
    assert float(gui.window.score_panel.summary_cards.stats[1].value) == expected["test_accuracy"]
    chart_view = gui.window.score_panel.chart_stack.chart_views[0]
    cell_counts = {
        tuple(mark.point): int(mark.text) for mark in chart_view.chart.scene.background_marks if hasattr(mark, "text")
    }
    assert [[cell_counts[true_index, 1], cell_counts[true_index, 0]] for true_index in (0, 1)] == expected[
        "test_confusion"
    ]
    click_chart(gui, chart_view, (1, 1))
    selected_rows = gui.session.store.selected_rows
    assert len(selected_rows) == expected["test_confusion"][1][0]
    assert gui.data.is_test[selected_rows].all()
    assert gui.data.codes[selected_rows].all()


def test_tuning_ignores_test_points_applies_cell_and_becomes_stale(gui):
    gui.trigger_command("data lab")
    gui.click_button("Tune")
    gui.click_button("Cross-validate")
    panel = gui.window.tuning_panel
    assert len(panel.tuning.folds) == 20
    click_chart(gui, panel.chart_stack.chart_views[0], (np.log10(100), 0.2))
    assert gui.view_model.model.equivalent_cost == 100
    gui.click_button("Use the best settings")
    assert gui.view_model.model.equivalent_cost == 0.1
    gui.trigger_command("test points")
    gui.click_plot((0, -1.5))
    assert gui.data.is_test[-1]
    assert not panel.is_stale
    gui.trigger_command("test points")
    gui.click_plot((-1, -1.5))
    assert "Stale" in panel.status_label.text()


def test_cost_and_budget_are_linked_and_cost_is_fixed_during_drag(gui):
    gui.trigger_command("data lab")
    gui.click_button("More")
    assert float(gui.find_widget("Slack budget", QLineEdit).text()) == approx(5.48, abs=0.01)
    gui.fill_field("Slack budget", "7")
    assert float(gui.find_widget("Cost C", QLineEdit).text()) == approx(0.267865, rel=1e-3)
    gui.drag_on_plot(gui.data.X[13], (2, 2))
    assert gui.view_model.model.equivalent_cost == approx(0.267865, rel=1e-4)
    assert float(gui.find_widget("Slack budget", QLineEdit).text()) < 6


def test_user_line_is_dragged_by_handles(gui):
    gui.trigger_command("layer hand")
    gui.drag_on_plot(gui.view_model.handles[0].endpoints[0], (-2, 1.6))
    gui.drag_on_plot(gui.view_model.handles[0].endpoints[1], (2, -1.6))
    assert np.array(gui.view_model.handles[0].endpoints) == approx(np.array([[-2, 1.6], [2, -1.6]]), abs=0.02)
    (x1, y1), (x2, y2) = gui.view_model.handles[0].endpoints
    min_distance = np.abs((gui.data.X - [x1, y1]) @ [y1 - y2, x2 - x1]).min() / np.hypot(x2 - x1, y2 - y1)
    assert gui.view_model.explanation.cards[1].lines[1] == f"Yours\t0\t{min_distance:.3}"
    assert len(gui.data) == 24


def test_feature_space_view_animates_and_rotates(gui):
    gui.trigger_command("data circles")
    gui.click_button("Model")
    gui.select_option("Kernel", "RBF")
    gui.window.menu_manager.actions["mode lift"].trigger()
    assert gui.session.store.document.view.lift.height == 0
    wait_until(lambda: gui.session.store.document.view.lift.height == 1)
    gui.drag_on_widget(gui.canvas, QPoint(200, 200), QPoint(300, 225))
    assert (
        gui.view_model.mode,
        gui.view_model.document.view.lift.azimuth,
        gui.view_model.document.view.lift.elevation,
    ) == (
        "lift",
        10,
        30,
    )
