"""Helpers that inspect and update the main window's controls."""

from PySide6.QtWidgets import QAbstractButton, QComboBox, QLineEdit, QSlider, QWidget


def find_visible_controls(widget, widget_types=QAbstractButton | QComboBox | QLineEdit | QSlider):
    return [child for child in widget.findChildren(QWidget) if isinstance(child, widget_types) and child.isVisible()]


def get_control_names(gui, role):
    gui.wait_until_idle()
    return [widget.accessibleName() for widget in find_visible_controls(gui.window) if widget.objectName() == role]


def trigger_refit(gui):
    gui.session.store.edit_document("Change cost", lambda document: document.with_params(cost=7))
    gui.wait_until_idle()
