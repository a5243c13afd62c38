"""Drives a real window with mouse and key events."""

import time

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QFileDialog,
    QLineEdit,
    QMessageBox,
    QRadioButton,
    QWidget,
)

LEFT_BUTTON, RIGHT_BUTTON = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
NO_MODIFIER, SHIFT_MODIFIER = Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ShiftModifier


def process_events():
    QApplication.processEvents()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def wait_until(condition, timeout_s=120):
    deadline = time.monotonic() + timeout_s
    process_events()
    while not condition():
        assert time.monotonic() < deadline, f"The condition is still false after {timeout_s} s."
        time.sleep(0.001)
        process_events()


def to_chart_pixel(chart_view, position):
    return QPointF(
        chart_view.plot_widget.mapFromScene(chart_view.plot_widget.getViewBox().mapViewToScene(QPointF(*position)))
    )


class GuiDriver:
    def __init__(self, window):
        self.window, self.session = window, window.session
        window.show()
        window.activateWindow()
        self.wait_until_idle()

    @property
    def data(self):
        return self.session.store.document.data

    @property
    def view_model(self):
        self.wait_until_idle()
        return self.session.scheduler.view_model

    @property
    def canvas(self):
        return self.window.active_canvas

    @property
    def active_window(self):
        return self.window.presenter or self.window

    @property
    def points_page(self):
        return self.window.drawer.pages["points"]

    def wait_until_idle(self):
        session = self.session
        wait_until(lambda: session.scheduler.is_idle and session.jobs.is_idle)

    def to_canvas_pixel(self, position):
        return (self.canvas.get_viewports()[-1].to_pixel(np.array(position, float)) * self.canvas.scale).toPoint()

    def click_plot(self, position, button=LEFT_BUTTON, modifier=NO_MODIFIER):
        QTest.mouseClick(self.canvas, button, modifier, self.to_canvas_pixel(position))

    def drag_on_plot(self, start, end, button=LEFT_BUTTON, release=True):
        self.drag_on_widget(self.canvas, self.to_canvas_pixel(start), self.to_canvas_pixel(end), button, release)

    def drag_on_widget(self, widget, start, end, button=LEFT_BUTTON, release=True, move_count=5):
        QTest.mousePress(widget, button, NO_MODIFIER, start)
        for move_index in range(1, move_count + 1):
            QTest.mouseMove(widget, start + (end - start) * (move_index / move_count))
            process_events()
        if release:
            QTest.mouseRelease(widget, button, NO_MODIFIER, end)

    def press_keys(self, shortcut_text):
        self.active_window.activateWindow()
        process_events()
        QTest.keySequence(self.active_window, QKeySequence(shortcut_text))

    def trigger_command(self, command_name):
        self.window.menu_manager.actions[command_name].trigger()
        self.wait_until_idle()

    def find_widget(self, name, widget_type=QWidget, parent=None):
        self.wait_until_idle()
        widgets = (parent or self.active_window).findChildren(widget_type)
        return next(
            widget
            for widget in widgets
            if widget.isVisible() and name in (widget.accessibleName(), getattr(widget, "text", str)())
        )

    def click_button(self, name, parent=None):
        QTest.mouseClick(
            widget := self.find_widget(name, QAbstractButton, parent),
            LEFT_BUTTON,
            NO_MODIFIER,
            QPoint(8, widget.height() // 2),
        )
        self.wait_until_idle()

    def fill_field(self, name, text):
        widget = self.find_widget(name, QLineEdit)
        self.active_window.activateWindow()
        widget.setFocus()
        process_events()
        widget.selectAll()
        QTest.keyClicks(widget, text)
        QTest.keyClick(widget, Qt.Key.Key_Return)
        self.wait_until_idle()

    def type_text(self, text):
        """Type `text` into the focused widget, waiting for pending fits between keystrokes."""
        for character in text:
            self.wait_until_idle()
            key = {"\t": Qt.Key.Key_Tab, "\n": Qt.Key.Key_Return}.get(character, character)
            QTest.keyClick(self.active_window.windowHandle(), key)
        self.wait_until_idle()

    def select_option(self, name, text, parent=None):
        widget = self.find_widget(name, QComboBox, parent)
        assert widget.findText(text) >= 0, f"{name} does not offer {text}."
        widget.setCurrentText(text)
        widget.activated.emit(widget.currentIndex())
        self.wait_until_idle()

    def select_answer_choice(self, choice_number):
        self.wait_until_idle()
        radio_buttons = [choice for choice in self.active_window.findChildren(QRadioButton) if choice.isVisible()]
        QTest.mouseClick(radio_buttons[choice_number - 1], LEFT_BUTTON)

    def wait_for_dialog(self, dialog_type):
        self.wait_until_idle()
        wait_until(lambda: any(dialog.isVisible() for dialog in self.active_window.findChildren(dialog_type)))
        return next(dialog for dialog in self.active_window.findChildren(dialog_type) if dialog.isVisible())

    def click_message_box_button(self, text):
        self.click_button(text, parent=self.wait_for_dialog(QMessageBox))

    def get_message_box_text(self):
        return self.wait_for_dialog(QMessageBox).text()

    def select_file(self, path):
        dialog = self.wait_for_dialog(QFileDialog)
        dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()
        self.wait_until_idle()
