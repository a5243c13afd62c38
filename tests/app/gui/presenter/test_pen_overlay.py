"""The presenter's pen draws over a slide without editing it."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

from marginlab.app.document.lesson import Lesson, Slide
from tests.support.example_documents import create_four_point_document
from tests.support.gui_driver import RIGHT_BUTTON


@pytest.fixture
def gui(create_gui):
    return create_gui(create_four_point_document())


def test_pen_strokes_are_per_slide_and_do_not_edit_document(gui):
    gui.window.lesson_controller.open_lesson(
        Lesson("Two", (Slide(create_four_point_document()), Slide(create_four_point_document())))
    )
    gui.trigger_command("present")
    presenter, probe_pixel = gui.window.presenter, QPoint(200, 30)

    def has_stroke():
        gui.wait_until_idle()
        return presenter.grab().toImage().pixelColor(probe_pixel).lightness() < 100

    def draw_stroke():
        gui.drag_on_widget(presenter.childAt(probe_pixel), QPoint(150, 30), QPoint(250, 30))

    undo_count, initial_points = len(gui.session.store.history.undo_stack), gui.data.X
    gui.press_keys("D")
    draw_stroke()
    assert has_stroke()
    gui.trigger_command("next")
    assert not has_stroke()
    gui.trigger_command("previous")
    assert has_stroke()
    for clear_strokes in (
        lambda: gui.press_keys("X"),
        lambda: gui.press_keys("Ctrl+Z"),
        lambda: QTest.mouseClick(presenter.pen_overlay, RIGHT_BUTTON),
    ):
        clear_strokes()
        assert not has_stroke()
        draw_stroke()
    gui.press_keys("Esc")
    assert gui.window.presenter is presenter
    assert has_stroke()
    assert presenter.childAt(presenter.canvas.geometry().center()) is presenter.canvas
    assert len(gui.session.store.history.undo_stack) == undo_count
    assert np.array_equal(gui.data.X, initial_points)
