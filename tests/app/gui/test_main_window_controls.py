"""Tests of the number, size and appearance of the main window's controls."""

from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton

from tests.support.widget_queries import find_visible_controls, get_control_names


def test_initial_window_has_at_most_40_controls_and_plot_covers_40_percent(gui):
    gui.window.resize(1366, 734)
    gui.wait_until_idle()
    assert len(find_visible_controls(gui.window)) <= 40
    assert gui.window.drawer.height() < 40
    assert gui.canvas.width() * gui.canvas.height() > 0.4 * 1366 * 734


def test_toolbar_and_drawer_controls_are_not_clipped_at_1024_pixels(gui):
    gui.window.resize(1024, 734)
    for command_name in ("data lab-three-classes", "spray", "drawer points"):
        gui.trigger_command(command_name)
    for widget in (*find_visible_controls(gui.window.toolbar), *find_visible_controls(gui.window.drawer)):
        assert widget.width() >= widget.sizeHint().width(), widget.accessibleName()
    assert gui.canvas.height() > gui.window.drawer.height()


def test_drawer_shows_only_applicable_tabs(gui):
    assert get_control_names(gui, "tab") == ["Points", "Trace", "Worked solution", "Results table"]
    gui.select_option("Kernel", "RBF")
    assert get_control_names(gui, "tab") == ["Points", "Trace", "Results table"]
    gui.select_option("Algorithm", "Logistic regression")
    assert get_control_names(gui, "tab") == ["Points", "Results table"]


def test_menu_button_loses_hover_state_when_menu_closes(gui):
    draw_button = gui.find_widget("Draw", QAbstractButton)
    initial_image = draw_button.grab().toImage()
    for position in (QPoint(10, 10), QPoint(14, 12)):
        QTest.mouseMove(gui.window.windowHandle(), draw_button.mapTo(gui.window, position))
    assert draw_button.grab().toImage() != initial_image
    draw_button.menu().popup(QPoint(300, 300))
    draw_button.menu().close()
    assert draw_button.grab().toImage() == initial_image
