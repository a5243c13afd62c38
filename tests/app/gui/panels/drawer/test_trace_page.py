"""Tests of the trace page. The expected rows are derived from the update rule."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from marginlab.app.document.document import Document
from marginlab.app.gui.panels.drawer import trace_page
from marginlab.core import Perceptron
from marginlab.core.datasets import built_in
from tests.support.gui_driver import LEFT_BUTTON, NO_MODIFIER

# From (b, w) = (0.5, 1, −1), with w ← w + yx whenever y·f ≤ 0.
AND_EPOCH_1 = [
    ["1", "1", "(1, 0, 0)", "−1", "0.5", "yes", "(−0.5, 1, −1)"],
    ["1", "2", "(1, 0, 1)", "−1", "−1.5", "no", "(−0.5, 1, −1)"],
    ["1", "3", "(1, 1, 0)", "−1", "0.5", "yes", "(−1.5, 0, −1)"],
    ["1", "4", "(1, 1, 1)", "+1", "−2.5", "yes", "(−0.5, 1, 0)"],
]


@pytest.fixture
def and_trace_gui(gui):
    gui.trigger_command("data and")
    gui.select_option("Algorithm", "Perceptron")
    gui.select_option("Convention", "MIT 6.036, scikit-learn")
    gui.fill_field("Starting weights", "0.5, 1, -1")
    gui.click_button("Trace")
    return gui


def get_trace_row(gui, row):
    gui.wait_until_idle()
    model = gui.window.drawer.pages["trace"].model
    return [model.index(row, column).data() for column in range(model.columnCount())]


def test_trace_highlights_current_step_and_click_seeks(and_trace_gui):
    gui, page = and_trace_gui, and_trace_gui.window.drawer.pages["trace"]
    assert [get_trace_row(gui, row) for row in range(4)] == AND_EPOCH_1
    for keys in ("Home", "Right", "Right"):
        gui.press_keys(keys)
    gui.wait_until_idle()
    assert [row for row in range(8) if page.model.index(row, 0).data(Qt.ItemDataRole.BackgroundRole)] == [2]
    QTest.mouseClick(
        page.view.viewport(), LEFT_BUTTON, NO_MODIFIER, page.view.visualRect(page.model.index(3, 2)).center()
    )
    assert [gui.view_model.model.b, *gui.view_model.model.w] == [-0.5, 1, 0]


def test_trace_hides_row_results_until_update_step(and_trace_gui):
    and_trace_gui.select_option("Timeline", "Mistake, then update")
    and_trace_gui.press_keys("Home")
    and_trace_gui.press_keys("Right")
    assert get_trace_row(and_trace_gui, 0) == ["1", "1", "", "", "", "", ""]
    and_trace_gui.press_keys("Right")
    assert get_trace_row(and_trace_gui, 0) == AND_EPOCH_1[0]


@pytest.mark.parametrize(
    ("style", "expected_line"),
    [
        ("As cells", "1\t1\t(1, 0, 0)\t-1\t0.5\tyes\t(-0.5, 1, -1)"),
        ("As Markdown", "| 1 | 1 | (1, 0, 0) | −1 | 0.5 | yes | (−0.5, 1, −1) |"),
        ("As LaTeX", r"1 & 1 & (1, 0, 0) & $-$1 & 0.5 & yes & ($-$0.5, 1, $-$1) \\"),
    ],
)
def test_trace_is_copied_in_each_style(and_trace_gui, style, expected_line):
    next(
        action for action in and_trace_gui.window.drawer.pages["trace"].copy_menu.actions() if action.text() == style
    ).trigger()
    and_trace_gui.wait_until_idle()
    assert expected_line in QApplication.clipboard().text().splitlines()


def test_long_trace_computes_only_visible_rows(create_gui, monkeypatch):
    monkeypatch.setattr(trace_page, "MAX_LISTED_ROWS", 300_000)
    gui = create_gui(
        Document.from_dataset(built_in("xor-corners"), Perceptron(epochs=100_000)).with_view(drawer="trace")
    )
    page = gui.window.drawer.pages["trace"]
    page.view.scrollToBottom()
    assert get_trace_row(gui, 299_999)[:2] == ["75000", "4"]
    assert len(page.model.row_cache) < 100
    gui.window.player.seek_in_timeline("rows", 400_000)
    assert get_trace_row(gui, 99_999)[:2] == ["100000", "4"]
    assert "300,001 to 400,000" in page.status_label.text()


def test_missing_trace_shows_reason(and_trace_gui):
    gui, message_label = and_trace_gui, and_trace_gui.window.drawer.pages["trace"].message_label
    gui.window.player.set_step_unit("eta")
    gui.wait_until_idle()
    assert "sweep" in message_label.text()
    gui.select_option("Algorithm", "Linear discriminant")
    assert "no steps" in message_label.text()
    gui.trigger_command("data lab-three-classes")
    gui.select_option("Algorithm", "Support vector machine")
    assert message_label.isVisible()
    assert "Show one binary classifier" in message_label.text()
