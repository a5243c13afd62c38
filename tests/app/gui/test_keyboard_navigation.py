"""Operating the main window with the keyboard alone."""

import pytest
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from marginlab.app.document.lesson import Lesson
from marginlab.app.document.simulation_spec import SimulationSpec
from marginlab.app.gui.focus_navigation import FocusRing
from marginlab.app.gui.panels.drawer import DRAWER_PAGE_TYPES
from tests.support.sample_lesson import LESSON
from tests.support.widget_queries import find_visible_controls


def press_keys(gui, *shortcut_texts):
    """Press each of `shortcut_texts` in `gui`, and return the widget that has the focus afterward."""
    for shortcut_text in shortcut_texts:
        QTest.keySequence(gui.active_window.windowHandle(), QKeySequence(shortcut_text))
        gui.wait_until_idle()
    return QApplication.focusWidget()


def collect_tab_stops(gui):
    """Press Tab in `gui` until the focus returns to the plot, and return the widgets that had the focus."""
    gui.canvas.setFocus()
    tab_stops = []
    while (focus_widget := press_keys(gui, "Tab")) is not gui.canvas:
        assert focus_widget not in tab_stops, f"Tab is trapped at {focus_widget.accessibleName()!r}."
        tab_stops.append(focus_widget)
    return tab_stops


def focus_control(gui, name):
    """Press Tab in `gui` until the control whose accessible name starts with `name` has the focus."""
    assert any(press_keys(gui, "Tab").accessibleName().startswith(name) for _ in range(80)), f"Tab skips {name!r}."


def test_cost_control_is_within_four_tab_stops_of_plot(gui):
    assert "Cost" in " ".join(widget.accessibleName() for widget in collect_tab_stops(gui)[:4])


def test_arrow_keys_switch_sidebar_tabs(gui):
    assert press_keys(gui, "Tab").accessibleName() == "Model"
    assert press_keys(gui, "Right").accessibleName() == "Data"
    assert gui.window.data_form.isVisible()
    assert press_keys(gui, "Shift+Tab") is gui.canvas
    assert gui.canvas.findChild(FocusRing).isVisible()


def test_f6_cycles_through_panes(gui):
    assert [press_keys(gui, "F6").accessibleName() for _ in range(3)] == ["Model", "Explain", "Points"]
    assert press_keys(gui, "Shift+F6").accessibleName() == "Explain"


@pytest.mark.parametrize("page_name", DRAWER_PAGE_TYPES)
def test_drawer_page_fits_1024_pixels_and_tab_reaches_named_controls(gui, page_name):
    gui.window.resize(1024, 734)
    gui.trigger_command("data overlapping")
    gui.session.store.set_view(simulation=SimulationSpec(trial_count=20))
    gui.window.toggle_drawer_page(page_name)
    gui.wait_until_idle()
    tab_stops = collect_tab_stops(gui)
    assert gui.window.size().toTuple() == (1024, 734)
    assert [type(widget) for widget in tab_stops if not widget.accessibleName()] == []
    for control in find_visible_controls(gui.window.drawer):
        if control.accessibleName():
            assert control in tab_stops or control.property("arrow_key_group") or not control.isEnabled()
            assert control.width() >= control.minimumSizeHint().width(), control.accessibleName()


def test_arrow_key_on_roc_chart_moves_threshold(gui):
    gui.trigger_command("panel score")
    focus_control(gui, "ROC")
    press_keys(gui, "Right")
    assert gui.session.store.document.view.threshold < 0  # A higher positive rate needs a lower threshold.
    press_keys(gui, "Left", "Left")
    assert gui.session.store.document.view.threshold > 0


def test_arrow_key_on_slider_increases_epsilon(gui):
    gui.trigger_command("data sine")
    press_keys(gui, "Tab", "Left")
    initial_epsilon = gui.session.store.document.problem.learner.epsilon
    focus_control(gui, gui.session.store.document.problem.learner.get_active_parameters()["epsilon"].label)
    press_keys(gui, "Tab", "Right")
    assert gui.session.store.document.problem.learner.epsilon > initial_epsilon


def test_means_table_does_not_scroll_horizontally_at_1024_pixels(gui):
    gui.window.resize(1024, 734)
    for command_name in ("data overlapping", "pin", "algorithm lda"):
        gui.trigger_command(command_name)
    gui.session.store.set_view(simulation=SimulationSpec(trial_count=20))
    gui.trigger_command("simulate")
    page = gui.window.drawer.simulation_page
    assert page.table_view.model().columnCount() == 3
    assert page.table_view.horizontalScrollBar().maximum() == 0
    focus_control(gui, "Show the chart")
    press_keys(gui, "Space")
    assert page.chart_stack.isVisible()


def test_arrow_keys_move_among_answer_choices(gui):
    gui.window.lesson_controller.open_lesson(Lesson("Choice", LESSON.slides[1:2]))
    gui.wait_until_idle()
    focus_control(gui, "It turns")
    press_keys(gui, "Down")
    assert gui.session.store.lesson_session.slide.answer.picks == (1,)
    assert press_keys(gui, "Tab").accessibleName() == "Check"
    assert press_keys(gui, "Space") is gui.canvas
    assert gui.session.store.lesson_session.slide.answer.is_right


def test_presenter_tab_order_has_choices_before_check_button(gui):
    gui.window.lesson_controller.open_lesson(Lesson("Choice", LESSON.slides[1:2]))
    gui.trigger_command("present")
    assert [widget.accessibleName() for widget in collect_tab_stops(gui)] == ["It turns", "Check", "Show me"]
    press_keys(gui, "Tab", "Down", "Tab", "Space")
    assert gui.session.store.lesson_session.slide.answer.is_right
