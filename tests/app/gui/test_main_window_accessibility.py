"""The main window's persisted settings and keyboard accessibility."""

from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSlider,
    QComboBox,
    QDialog,
    QLabel,
    QLineEdit,
    QScrollBar,
    QWidget,
)


def test_window_size_and_theme_are_persisted(gui, create_gui):
    gui.window.resize(gui.window.minimumWidth(), 610)
    gui.trigger_command("dark")
    gui.window.close()
    assert QSettings().value("theme") == "dark"
    assert type(gui.window)().height() == 610


def test_every_control_has_accessible_name_and_tab_focus_and_fits_at_1024_by_768(gui):
    gui.window.resize(1024, 768)
    gui.trigger_command("data iris")
    for left_tab, right_tab in (("Model", "Score"), ("Data", "Tune"), ("Show", "Explain")):
        gui.click_button(left_tab)
        gui.click_button(right_tab)
        assert gui.window.size().toTuple() == (1024, 768)
        for widget in gui.window.centralWidget().findChildren(QWidget):
            is_control = isinstance(
                widget, QAbstractButton | QAbstractSlider | QComboBox | QLineEdit
            ) and not isinstance(widget, QScrollBar)
            if is_control and widget.isVisible() and not widget.objectName().startswith("qt_"):
                assert widget.accessibleName()
                assert widget.focusPolicy() & Qt.FocusPolicy.TabFocus
                assert widget.mapTo(gui.window, widget.rect().topRight()).x() < 1024
                if isinstance(widget, QAbstractButton):
                    assert (
                        QFontMetrics(widget.font()).horizontalAdvance(widget.text()) + 16 * (not widget.icon().isNull())
                        <= widget.width()
                    )


def test_question_mark_opens_shortcuts_dialog(gui):
    gui.press_keys("?")
    assert "Step forward" in [label.text() for label in gui.wait_for_dialog(QDialog).findChildren(QLabel)]
