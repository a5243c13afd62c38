"""Hovering over a KKT case on the Explain tab, and copying the worked solution as LaTeX."""

import numpy as np
from PySide6.QtCore import QEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from marginlab.app.document.document import Document
from marginlab.app.gui.panels.explanation_panel import ExplanationPanel
from marginlab.app.rendering.cards import get_table_row_rect
from marginlab.core import SVM
from marginlab.core.datasets.dataset import Dataset


def load_kkt_example(gui):
    """Load a document in which row 1 is excluded, rows 3 and 6 have α = 3/40, and rows 4 and 5 have α = C = 1/10."""
    X = np.column_stack([[20.0, -9, -2, -1, 1, 2, 9], np.zeros(7)])
    data = Dataset.from_arrays("", ("x1", "x2"), X, "ABC", np.array([2, 0, 0, 0, 1, 1, 1]))
    document = Document.from_dataset(data, SVM(cost=0.1)).with_selection(left_out=frozenset("C"))
    gui.session.store.edit_document("Load", lambda _: document)
    gui.wait_until_idle()


def test_hovering_over_kkt_case_highlights_its_rows(gui):
    load_kkt_example(gui)
    gui.click_button("Explain")
    card_list, unhighlighted_image = gui.window.findChild(ExplanationPanel).top_cards, gui.canvas.grab().toImage()
    for line_index, expected_rows in enumerate([[1, 6], [2, 5], [3, 4]]):
        QTest.mouseMove(card_list, get_table_row_rect(card_list._card_layouts[-1].rect, line_index).center().toPoint())
        assert gui.session.store.hovered_rows.tolist() == expected_rows
        assert gui.canvas.grab().toImage() != unhighlighted_image
    QApplication.sendEvent(card_list, QEvent(QEvent.Type.Leave))
    assert gui.session.store.hovered_rows.tolist() == []


def test_worked_solution_is_copied_as_latex(gui):
    load_kkt_example(gui)
    gui.click_button("Worked solution")
    gui.click_button("Copy as LaTeX")
    assert r"$\alpha _{3} = \frac{3}{40}$" in QApplication.clipboard().text()
