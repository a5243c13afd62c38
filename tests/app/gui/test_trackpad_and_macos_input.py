"""Trackpad gestures, macOS key bindings and small screens, tested with synthesized Qt events."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QInputDevice, QKeySequence, QNativeGestureEvent, QPointingDevice, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QLineEdit
from pytest import approx

from marginlab.app import platform_info
from marginlab.app.gui.main_window import MainWindow
from marginlab.app.gui.panels.chart_dialog import ChartDialog
from tests.support.gui_driver import LEFT_BUTTON, NO_MODIFIER, RIGHT_BUTTON, GuiDriver, to_chart_pixel

Phase, GestureType = Qt.ScrollPhase, Qt.NativeGestureType
COMMAND_KEY, MAC_CONTROL_KEY = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.MetaModifier
MOUSE, TOUCHPAD = (
    QPointingDevice("", 70, kind, QPointingDevice.PointerType.Generic, QInputDevice.Capability.Scroll, 2, 3)
    for kind in (QInputDevice.DeviceType.Mouse, QInputDevice.DeviceType.TouchPad)
)


def send_wheel_event(
    widget,
    position,
    angle_delta=(0, 0),
    pixel_delta=(0, 0),
    phase=Phase.NoScrollPhase,
    modifiers=NO_MODIFIER,
    device=MOUSE,
    timestamp_ms=1000,
):
    deltas = QPoint(*pixel_delta), QPoint(*angle_delta)
    source = Qt.MouseEventSource.MouseEventNotSynthesized
    event = QWheelEvent(
        position,
        widget.mapToGlobal(position),
        *deltas,
        Qt.MouseButton.NoButton,
        modifiers,
        phase,
        False,
        source,
        device,
    )
    event.setTimestamp(timestamp_ms)
    QApplication.sendEvent(widget, event)


def send_two_finger_scroll(widget, position, *deltas):
    """Send the phased wheel events of a macOS two-finger scroll, one for each of the pixel `deltas`."""
    send_wheel_event(widget, position, phase=Phase.ScrollBegin)
    for dx, dy in deltas:
        send_wheel_event(widget, position, (2 * dx, 2 * dy), (dx, dy), Phase.ScrollUpdate)
    send_wheel_event(widget, position, phase=Phase.ScrollEnd)


def send_pinch_gesture(widget, position, *zoom_deltas):
    zoom_events = [(GestureType.ZoomNativeGesture, zoom_delta) for zoom_delta in zoom_deltas]
    for gesture_type, value in [
        (GestureType.BeginNativeGesture, 0),
        (GestureType.RotateNativeGesture, 5),
        *zoom_events,
        (GestureType.EndNativeGesture, 0),
    ]:
        positions = position, position, widget.mapToGlobal(position)
        QApplication.sendEvent(widget, QNativeGestureEvent(gesture_type, TOUCHPAD, 2, *positions, value, QPointF()))


def get_reference_pixels(gui):
    """Return the canvas pixel positions of the data points (0, 0) and (1, 1)."""
    gui.wait_until_idle()
    return np.array([gui.to_canvas_pixel(point).toTuple() for point in ((0, 0), (1, 1))], float)


def get_origin_pixel(gui):
    return QPointF(gui.to_canvas_pixel((0, 0)))


@pytest.fixture
def mac_gui(create_gui, monkeypatch):
    monkeypatch.setattr(platform_info, "IS_MAC", True)
    return create_gui()


@pytest.mark.parametrize("is_presenting", [False, True])
def test_two_finger_scroll_pans_and_pinch_zooms_about_the_pointer(gui, is_presenting):
    if is_presenting:
        gui.trigger_command("present")
    initial_pixels = get_reference_pixels(gui)
    send_two_finger_scroll(gui.canvas, get_origin_pixel(gui), *[(3, -2)] * 10)
    moved_pixels = get_reference_pixels(gui)
    assert moved_pixels == approx(initial_pixels + np.array([30, -20]), abs=1.1)
    send_pinch_gesture(gui.canvas, get_origin_pixel(gui), 0.25, 0.2)
    assert get_reference_pixels(gui) == approx(moved_pixels[0] + 1.5 * (moved_pixels - moved_pixels[0]), abs=2.1)
    assert not gui.session.store.history.undo_stack


def test_scroll_deltas_accumulate_while_the_view_model_is_stale(gui, monkeypatch):
    initial_pixels, position = get_reference_pixels(gui), get_origin_pixel(gui)
    with monkeypatch.context() as patch:
        patch.setattr(
            type(gui.session.scheduler),
            "view_model",
            property(lambda _, stale_view_model=gui.view_model: stale_view_model, lambda *_: None),
            False,
        )
        send_two_finger_scroll(gui.canvas, position, *[(4, 0)] * 10)
    gui.session.store.set_view(panel="score")
    assert get_reference_pixels(gui) == approx(initial_pixels + np.array([40, 0]), abs=1.1)


def test_zero_delta_gestures_do_not_change_the_state(gui):
    initial_state = gui.session.store.state
    send_two_finger_scroll(gui.canvas, get_origin_pixel(gui), (0, 0))
    send_pinch_gesture(gui.canvas, get_origin_pixel(gui), 0.0)
    send_wheel_event(gui.canvas, get_origin_pixel(gui))
    assert gui.session.store.state is initial_state


@pytest.mark.parametrize(("is_windows", "device"), [(True, MOUSE), (False, TOUCHPAD)], ids=["Windows", "X11"])
def test_unphased_small_deltas_pan_and_wheel_notches_or_ctrl_zoom(gui, monkeypatch, is_windows, device):
    monkeypatch.setattr(platform_info, "IS_WINDOWS", is_windows)
    initial_pixels = get_reference_pixels(gui)
    for index, angle_delta in enumerate(
        [(0, 14), (0, 120), (-40, 6)]
    ):  # One delta of a fast scroll can equal a whole notch.
        send_wheel_event(gui.canvas, get_origin_pixel(gui), angle_delta, device=device, timestamp_ms=1000 + 10 * index)
    assert get_reference_pixels(gui) == approx(initial_pixels + np.array([-20, 70]), abs=1.1)
    for wheel_options in (
        {"angle_delta": (0, 60), "modifiers": COMMAND_KEY},
        {"angle_delta": (0, 120), "timestamp_ms": 5000},
    ):
        previous_width = gui.view_model.scenes[0].window.size[0]
        send_wheel_event(gui.canvas, get_origin_pixel(gui), device=device, **wheel_options)
        assert gui.view_model.scenes[0].window.size[0] < 0.95 * previous_width


def test_high_resolution_wheel_zooms_if_the_device_is_a_mouse(gui, monkeypatch):
    monkeypatch.setattr(platform_info, "IS_WINDOWS", False)
    initial_width = gui.view_model.scenes[0].window.size[0]
    send_wheel_event(gui.canvas, get_origin_pixel(gui), (0, 15))
    assert gui.view_model.scenes[0].window.size[0] < 0.99 * initial_width


def test_chart_dialog_supports_scroll_and_pinch(gui):
    gui.session.store.set_view(beside="loss")
    gui.wait_until_idle()
    gui.window.enlarge_linked_view()
    dialog = gui.wait_for_dialog(ChartDialog)
    point, viewport = dialog.chart.scene.window.center, dialog.plot_widget.viewport()
    position, width = to_chart_pixel(dialog, point), np.ptp(dialog.plot_widget.viewRange()[0])
    send_two_finger_scroll(viewport, position, (10, 5), (10, 5))  # Measured before the axes resize for their new ticks.
    assert (to_chart_pixel(dialog, point) - position).toTuple() == approx((20, 10), abs=1.1)
    send_pinch_gesture(viewport, position, 1.0)
    assert np.ptp(dialog.plot_widget.viewRange()[0]) == approx(width / 2)


@pytest.mark.parametrize(
    ("button", "key"), [(LEFT_BUTTON, COMMAND_KEY), (RIGHT_BUTTON, MAC_CONTROL_KEY)], ids=["Command", "Control"]
)
def test_macos_modifier_drag_pans_without_adding_a_point(gui, button, key):
    data, initial_pixels, start_pixel = gui.data, get_reference_pixels(gui), gui.to_canvas_pixel((0, -1.9))
    QTest.mousePress(gui.canvas, button, key, start_pixel)
    for dx in (2, 10, 40):
        QTest.mouseMove(gui.canvas, start_pixel + QPoint(dx, 0))
    QTest.mouseRelease(gui.canvas, button, key, start_pixel + QPoint(40, 0))
    assert get_reference_pixels(gui) == approx(initial_pixels + np.array([40, 0]), abs=1.1)
    assert gui.data is data


def test_macos_control_click_is_a_right_click(gui):
    row_count = len(gui.data)
    gui.click_plot((0, -1.9), RIGHT_BUTTON, MAC_CONTROL_KEY)
    gui.click_plot((0.5, -1.9), RIGHT_BUTTON)
    gui.click_plot((1, -1.9))
    control_code, right_code, left_code = gui.data.codes[row_count:]
    assert control_code == right_code != left_code
    assert len(gui.session.store.history.undo_stack) == 3


def test_macos_command_m_minimizes_and_shortcuts_are_unique(mac_gui):
    actions = mac_gui.window.menu_manager.actions
    shortcut_texts = [key.toString() for action in actions.values() for key in action.shortcuts()]
    assert (len(shortcut_texts), "Ctrl+Q" in shortcut_texts) == (len(set(shortcut_texts)), False)
    mac_gui.press_keys("Ctrl+M")
    assert (mac_gui.window.isMinimized(), QApplication.activeModalWidget()) == (True, None)
    assert not actions["add slide"].shortcut().isEmpty()


def test_macos_edit_menu_has_the_standard_clipboard_actions(mac_gui):
    actions_by_text = {action.text().lower(): action for action in mac_gui.window.menu_manager.menus["Edit"].actions()}
    expected_shortcuts = {"cut": "Ctrl+X", "copy": "Ctrl+C", "paste": "Ctrl+V", "select all": "Ctrl+A"}
    assert {text: actions_by_text[text].shortcut() for text in expected_shortcuts} == {
        text: QKeySequence(key) for text, key in expected_shortcuts.items()
    }

    QApplication.clipboard().clear()
    mac_gui.press_keys("Ctrl+C")
    mac_gui.wait_until_idle()
    assert not QApplication.clipboard().image().isNull()
    line_edit = next(
        line_edit for line_edit in mac_gui.window.findChildren(QLineEdit) if line_edit.isVisible() and line_edit.text()
    )
    line_edit.setFocus()
    line_edit.selectAll()
    text = line_edit.text()
    actions_by_text["cut"].trigger()
    assert (line_edit.text(), QApplication.clipboard().text()) == ("", text)
    actions_by_text["paste"].trigger()
    assert line_edit.text() == text


@pytest.mark.parametrize("fixture_name", ["gui", "mac_gui"])
@pytest.mark.parametrize("exit_key", ["Esc", "Ctrl+Return"])
def test_presenting_starts_and_ends_without_function_keys(request, fixture_name, exit_key):
    gui = request.getfixturevalue(fixture_name)
    gui.find_widget("Lessons", QAbstractButton).setFocus()  # A focused button consumes an unmodified Return.
    gui.press_keys("Ctrl+Return")
    assert gui.window.presenter
    gui.press_keys(exit_key)
    assert not gui.window.presenter


def test_window_fits_a_1024_pixel_screen(create_gui):
    window = MainWindow()
    window.resize(1024, 700)
    assert GuiDriver(window).window.width() == 1024
