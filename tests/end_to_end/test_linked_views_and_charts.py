"""The linked view and the chart dialog in the main window."""

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from pytest import approx

from marginlab.app.gui.panels.chart_dialog import ChartDialog
from tests.support.gui_driver import LEFT_BUTTON, NO_MODIFIER, to_chart_pixel


def trigger_linked_view_action(gui, title):
    menu = gui.window.menu_manager.menus["Second view"]
    menu.aboutToShow.emit()
    next(action for action in menu.actions() if action.text() == title).trigger()
    gui.wait_until_idle()


def to_linked_view_pixel(gui, position):
    return gui.canvas.get_linked_viewport().to_pixel(np.array(position, float)).toPoint()


def test_loss_view_selects_point_on_click_and_updates_on_plot_drag(gui):
    trigger_linked_view_action(gui, "Loss")
    initial_positions = gui.view_model.linked_view.positions
    row = int(initial_positions[:, 0].argmax())
    QTest.mouseClick(gui.canvas, LEFT_BUTTON, NO_MODIFIER, to_linked_view_pixel(gui, initial_positions[row]))
    assert gui.session.store.selected_rows.tolist() == [row]
    positions = gui.view_model.projected_points.positions
    gui.drag_on_plot(positions[row], positions.mean(axis=0))
    assert gui.view_model.linked_view.positions[row, 0] < 1.5 < initial_positions[row, 0]
    trigger_linked_view_action(gui, "Enlarge it…")
    assert gui.wait_for_dialog(ChartDialog).chart is gui.view_model.linked_view.chart
    trigger_linked_view_action(gui, "Nothing")
    assert gui.view_model.linked_view is None


def test_dragged_weights_move_boundary_until_end_key(gui):
    trigger_linked_view_action(gui, "Weight space")
    fitted_w, window = gui.view_model.model.w, gui.view_model.linked_view.window
    target_w = window.center + 0.2 * window.size
    gui.drag_on_widget(gui.canvas, to_linked_view_pixel(gui, window.center), to_linked_view_pixel(gui, target_w))
    assert gui.view_model.model.w == approx(target_w, abs=0.01 * window.size.max())
    gui.press_keys("End")
    assert gui.view_model.model.w == approx(fitted_w)


def test_chart_dialog_shows_readout_zooms_copies_and_updates_with_fit(gui):
    gui.trigger_command("data xor-corners")
    gui.click_button("Score")
    QTest.mouseClick(gui.window.score_panel.chart_stack.chart_views[0], LEFT_BUTTON)
    dialog = gui.wait_for_dialog(ChartDialog)
    assert dialog.color_bar.isVisible()
    pixel, viewport = to_chart_pixel(dialog, np.zeros(2)), dialog.plot_widget.viewport()
    QTest.mouseMove(dialog.windowHandle(), viewport.mapTo(dialog, pixel.toPoint()))
    gui.wait_until_idle()
    assert "true class" in dialog.readout_label.text()

    width = np.ptp(dialog.plot_widget.viewRange()[0])
    angle_delta, scroll_phase = QPointF(0, 120).toPoint(), Qt.ScrollPhase.NoScrollPhase
    wheel_event = QWheelEvent(
        pixel,
        viewport.mapToGlobal(pixel),
        angle_delta,
        angle_delta,
        Qt.MouseButton.NoButton,
        NO_MODIFIER,
        scroll_phase,
        False,
    )
    QApplication.sendEvent(viewport, wheel_event)
    assert np.ptp(dialog.plot_widget.viewRange()[0]) < width

    for expected_point_count in (4, 5):
        gui.click_button("Copy numbers", parent=dialog)
        titles, *rows = (line.split("\t") for line in QApplication.clipboard().text().splitlines())
        assert (titles[-1], sum(int(row[-1]) for row in rows)) == ("points", expected_point_count)
        gui.click_plot(gui.view_model.projected_points.positions[:4].mean(axis=0))
    gui.click_button("Tune")
    assert not any(dialog.isVisible() for dialog in gui.window.findChildren(ChartDialog))
