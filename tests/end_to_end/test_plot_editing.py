"""Tests of editing points on the plot with the mouse and keyboard."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QInputDialog, QWidget
from pytest import approx

from tests.support.gui_driver import LEFT_BUTTON, NO_MODIFIER, RIGHT_BUTTON, SHIFT_MODIFIER, process_events
from tests.support.scoring import compute_expected_weights


def test_startup_shows_fitted_example_and_hint(gui):
    assert gui.view_model.model.w == compute_expected_weights(gui.data)
    assert "Click to add" in gui.canvas.hint


def test_click_adds_active_class_and_right_or_shift_click_adds_other_class(gui):
    gui.click_plot((2, 2))
    gui.click_plot((-0.5, 2), RIGHT_BUTTON)
    gui.click_plot((2, -2), LEFT_BUTTON, SHIFT_MODIFIER)
    gui.click_button("Class B")
    gui.click_plot((-2, -2))
    assert gui.data.X[24:] == approx(np.array([[2, 2], [-0.5, 2], [2, -2], [-2, -2]]), abs=0.02)
    assert gui.data.codes[24:].tolist() == [0, 1, 1, 1]
    assert gui.view_model.model.w == compute_expected_weights(gui.data)


def test_rapid_clicks_each_add_point(gui):
    pixel = gui.to_canvas_pixel((2, 2))
    for offset in range(10):
        QTest.mouseClick(
            gui.window.windowHandle(),
            LEFT_BUTTON,
            NO_MODIFIER,
            gui.canvas.mapTo(gui.window, pixel + QPoint(offset, 0)),
            delay=1,
        )
    QTest.mouseDClick(
        gui.window.windowHandle(), LEFT_BUTTON, NO_MODIFIER, gui.canvas.mapTo(gui.window, pixel + QPoint(0, 40))
    )
    assert len(gui.data) == 24 + 12


def test_drag_refits_shows_previous_boundary_and_is_one_undo_step(gui):
    original_data, window, initial_weights = gui.data, gui.view_model.scenes[0].window, gui.view_model.model.w
    gui.drag_on_plot(original_data.X[0], (1.5, 1.5), release=False)
    assert gui.data.X[0] == approx([1.5, 1.5], abs=0.02)
    assert gui.view_model.model.w == compute_expected_weights(gui.data)
    assert gui.view_model.scenes[0].window == window
    assert "previous boundary" in [getattr(mark, "role", "") for mark in gui.view_model.scenes[0].background_marks]
    QTest.mouseRelease(gui.canvas, LEFT_BUTTON)
    moved_data = gui.data
    gui.press_keys("Ctrl+Z")
    assert gui.data is original_data
    assert gui.view_model.model.w == approx(initial_weights)
    gui.press_keys("Ctrl+Y")
    assert gui.data is moved_data


def test_spray_erase_and_clear_are_one_undo_step_each(gui):
    gui.press_keys("S")
    gui.drag_on_plot((-1.5, 2), (-0.5, 2))
    sprayed_count = len(gui.data)
    assert sprayed_count > 28
    assert np.abs(gui.data.X[24:, 1] - 2).max() < 0.3
    gui.click_button("Erase")
    gui.drag_on_plot(gui.data.X[0], gui.data.X[1])
    remaining_count = len(gui.data)
    assert remaining_count <= sprayed_count - 2
    gui.trigger_command("clear")
    row_counts = [len(gui.data)]
    for _ in range(3):
        gui.trigger_command("undo")
        row_counts.append(len(gui.data))
    assert row_counts == [0, remaining_count, sprayed_count, 24]


def test_selected_points_are_moved_relabeled_and_deleted(gui):
    original_data = gui.data
    gui.click_button("Select")
    gui.drag_on_plot((-2.9, 0.3), (-0.2, -2.2))
    rows = np.flatnonzero((original_data.X < [-0.2, 0.3]).all(axis=1))
    assert gui.session.store.selected_rows.tolist() == rows.tolist()
    gui.drag_on_plot(original_data.X[rows[0]], original_data.X[rows[0]] + [0.3, 0.5])
    assert gui.data.X[rows] == approx(original_data.X[rows] + [0.3, 0.5], abs=0.02)
    gui.click_button("Class B")
    assert gui.data.codes[rows].all()
    gui.press_keys("Del")
    assert gui.data.X.tolist() == np.delete(original_data.X, rows, axis=0).tolist()


def test_wheel_zooms_and_middle_drag_pans_without_undo_steps(gui):
    window, pixel = gui.view_model.scenes[0].window, gui.to_canvas_pixel((1, 1))
    data_position = gui.canvas.get_viewports()[0].to_data_coordinates(QPointF(pixel))
    wheel_event = QWheelEvent(
        QPointF(pixel),
        QPointF(),
        QPoint(),
        QPoint(0, 480),
        Qt.MouseButton.NoButton,
        NO_MODIFIER,
        Qt.ScrollPhase.NoScrollPhase,
        False,
    )
    QApplication.sendEvent(gui.canvas, wheel_event)
    assert (gui.view_model.scenes[0].window.size < 0.6 * window.size).all()
    assert gui.canvas.get_viewports()[0].to_data_coordinates(QPointF(pixel)) == approx(data_position)
    gui.drag_on_plot((0.5, 0.5), (1, 1), Qt.MouseButton.MiddleButton)
    gui.wait_until_idle()
    assert (gui.to_canvas_pixel((0.5, 0.5)) - pixel).manhattanLength() <= 2
    gui.press_keys("F")
    assert gui.view_model.scenes[0].window == window
    assert not gui.session.store.history.undo_stack


def test_keyboard_adds_and_moves_point(gui):
    for key_sequence in ("Shift+Up", *["Shift+Left"] * 10, "Return"):
        gui.press_keys(key_sequence)
    added_point = gui.data.X[24]
    gui.wait_until_idle()
    gui.press_keys("Alt+Up")
    assert len(gui.data) == 25
    assert gui.data.X[24, 1] > added_point[1]


def test_degenerate_data_shows_message(gui):
    gui.trigger_command("blank")
    assert "no points" in gui.view_model.scenes[0].message
    gui.click_plot((0, 0))
    assert "only one class" in gui.view_model.scenes[0].message
    gui.click_plot((2, 0), RIGHT_BUTTON)
    assert "one point in each class" in gui.view_model.scenes[0].footnote
    gui.click_plot((0, 0), RIGHT_BUTTON)
    assert "same point is in two classes" in gui.view_model.scenes[0].footnote
    gui.select_option("Algorithm", "Maximal margin")
    assert "same point is in both" in gui.view_model.scenes[0].message
    [conflict_markers] = [mark for mark in gui.view_model.scenes[0].foreground_marks if mark.role == "focus"]
    assert conflict_markers.points == approx(np.zeros((2, 2)), abs=0.02)


def test_classes_are_added_renamed_and_removed_with_stable_styles(gui):
    gui.click_button("Add a class")
    gui.click_plot((2, -2))
    assert gui.view_model.model.predict([[2, -2]]).tolist() == ["C"]
    gui.trigger_command("rename class")
    (dialog := gui.wait_for_dialog(QInputDialog)).setTextValue("<b>0</b>")
    dialog.accept()
    assert list(zip(gui.data.classes, gui.data.styles, strict=True)) == [("A", 0), ("B", 1), ("<b>0</b>", 2)]
    gui.trigger_command("remove class")
    assert (gui.data.classes, len(gui.data)) == (("A", "B"), 24)
    for _ in range(31):
        gui.window.toolbox.add_class()
    assert len(set(gui.data.styles)) == len(gui.data.classes) == 32


@pytest.mark.parametrize("tool", ["add", "erase"])
def test_incremental_repaint_matches_full_repaint(gui, tool):
    def grab_window_image():
        gui.wait_until_idle()
        process_events()
        return gui.window.screen().grabWindow(gui.window.winId()).toImage()

    gui.window.toolbox.set_active_tool(tool)
    support_vector_position, plot_window = (
        gui.view_model.projected_points.positions[gui.view_model.model.support[0]],
        gui.view_model.scenes[0].window,
    )
    gui.drag_on_plot(support_vector_position, (plot_window.left, plot_window.top), release=False)
    QTest.mouseMove(gui.canvas, gui.to_canvas_pixel(support_vector_position) + QPoint(30, 10))
    incremental_image = grab_window_image()
    for widget in gui.window.findChildren(QWidget):  # Updating only the window would skip opaque children.
        widget.update()
    assert incremental_image == grab_window_image()
    assert len({incremental_image.pixel(x, x) for x in range(700)}) > 10


def test_test_point_mode_is_indicated_and_resets_with_new_data(gui):
    gui.canvas.hint = ""
    initial_image = gui.canvas.grab().toImage()
    gui.press_keys("T")
    assert gui.canvas.grab().toImage() != initial_image
    gui.trigger_command("data moons")
    row_count = len(gui.data)
    gui.click_plot((0, 0))
    assert (len(gui.data), gui.data.is_test.any()) == (row_count + 1, False)


@pytest.mark.parametrize("tool", ["add", "spray"])
def test_click_or_drag_on_legend_adds_no_point(gui, tool):
    gui.trigger_command(tool)
    legend_rect = gui.canvas.get_figure_layout().groups[0].legend.rect
    legend_center = legend_rect.center().toPoint()
    QTest.mouseClick(gui.canvas, RIGHT_BUTTON, NO_MODIFIER, legend_center)
    gui.drag_on_widget(gui.canvas, legend_center, legend_center + QPoint(300, 200))
    assert len(gui.data) == 24
    gui.trigger_command("layer legend")
    QTest.mouseClick(gui.canvas, LEFT_BUTTON, NO_MODIFIER, legend_center)
    assert len(gui.data) > 24
