"""The presenter's scaling, blanking, spotlight and controls."""

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QLabel,
    QSlider,
)

from marginlab.app.io.serialization import load_lesson
from marginlab.app.rendering.theme import SMALL_FONT_SIZE
from tests.support.gui_driver import LEFT_BUTTON, NO_MODIFIER


@pytest.mark.parametrize("size", [(1024, 768), (1920, 1080), (3840, 2160)])
def test_presenter_scales_blanks_and_has_working_controls(gui, size):
    gui.window.lesson_controller.open_lesson(load_lesson("lab"))
    gui.press_keys("F5")
    presenter = gui.window.presenter
    presenter.showNormal()
    presenter.resize(*size)
    slider = gui.find_widget("Cost C", QSlider)
    font_sizes = [label.font().pixelSize() for label in presenter.findChildren(QLabel) if label.isVisible()]
    assert min(*font_sizes, SMALL_FONT_SIZE * presenter.canvas.scale) >= 0.02 * size[1]
    QTest.mouseClick(slider, LEFT_BUTTON, NO_MODIFIER, QPoint(1, 5))
    assert gui.view_model.model.equivalent_cost == 1e-4
    gui.press_keys("B")
    assert presenter.grab().toImage().pixelColor(size[0] // 2, size[1] // 2) == QColor("black")
    gui.press_keys("PgDown")
    assert (presenter.dimming_overlay.isVisible(), gui.session.store.lesson_session.slide_index) == (False, 0)
    QTest.mouseMove(presenter.windowHandle(), QPoint(9, 9))  # Reset the pointer position from earlier tests.
    gui.press_keys("L")
    assert 80 < presenter.grab().toImage().pixelColor(size[0] - 2, size[1] - 2).lightness() < 160
