"""Textbook exercises solved in the GUI. The expected values are derived analytically."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel, QLineEdit
from pytest import approx

from marginlab.app.gui.canvas.pointer import PointerEvent


@pytest.fixture
def graph_paper_gui(gui):
    gui.trigger_command("blank")
    gui.click_button("Graph paper")
    return gui


def get_equation_texts(gui):
    return [equation.text for equation in gui.session.store.document.problem.equations]


def test_clicks_and_drags_snap_to_grid(graph_paper_gui):
    graph_paper_gui.click_plot((0.2, -0.3))
    graph_paper_gui.drag_on_plot((2.3, 2.8), (3.2, 0.9))
    assert graph_paper_gui.data.X.tolist() == [[0, 0], [3, 1]]
    graph_paper_gui.click_button("Graph paper")
    graph_paper_gui.click_plot((1.3, 0.6))
    graph_paper_gui.click_button("Graph paper")
    graph_paper_gui.trigger_command("select all")
    unsnapped_point = graph_paper_gui.data.X[2].copy()
    graph_paper_gui.drag_on_plot(unsnapped_point, (2.1, 0.9))
    assert graph_paper_gui.data.X[2].tolist() == [2, 1]
    assert graph_paper_gui.data.X[0] == approx([2, 1] - unsnapped_point)


def test_keyboard_cursor_moves_on_grid_and_stays_in_view(graph_paper_gui):
    viewport, toolbox = graph_paper_gui.canvas.get_viewports()[0], graph_paper_gui.window.toolbox
    for start_position, direction, expected_position in (
        ((0.2, 0.1), (1, 0), (1, 0)),
        ((1, 0), (0, -1), (1, 1)),
        ((1, 5), (0, -1), (1, 5)),
    ):
        next_position = toolbox.compute_next_cursor_position(
            PointerEvent(QPointF(graph_paper_gui.to_canvas_pixel(start_position)), viewport), *direction
        )
        assert viewport.to_data_coordinates(next_position) == approx(np.array(expected_position, float), abs=1e-9)


def test_dragged_line_snaps_to_grid_and_equation_is_editable(graph_paper_gui):
    graph_paper_gui.trigger_command("line")
    for endpoint_index, target_position in enumerate([(0.1, 1.2), (1.1, 3.9)]):
        graph_paper_gui.drag_on_plot(graph_paper_gui.view_model.handles[0].endpoints[endpoint_index], target_position)
    assert graph_paper_gui.session.store.document.problem.equations[0].handles == ((0, 1), (1, 4))
    graph_paper_gui.fill_field("Equation 1", "x1 = 2")
    assert (get_equation_texts(graph_paper_gui), graph_paper_gui.view_model.handles) == (["x1 = 2"], ())


def test_islr_9_1_equations_are_added_removed_and_undone(graph_paper_gui):
    graph_paper_gui.press_keys("Q")
    graph_paper_gui.type_text("1+3X1-X2=0\n-2+X1+2X2=0\n")
    assert {"1 + 3X₁ − X₂ = 0", "−2 + X₁ + 2X₂ = 0"} <= {
        key.label for key in graph_paper_gui.view_model.scenes[0].legend
    }
    graph_paper_gui.click_button("Remove equation 1")
    assert (
        get_equation_texts(graph_paper_gui)
        == [graph_paper_gui.find_widget("Equation 1", QLineEdit).text()]
        == ["-2+X1+2X2=0"]
    )
    for _ in range(3):
        graph_paper_gui.trigger_command("undo")
    assert (get_equation_texts(graph_paper_gui), graph_paper_gui.view_model.handles) == ([], ())
    graph_paper_gui.trigger_command("redo")
    assert graph_paper_gui.view_model.explanation.cards[0].lines == ("1+3X1-X2=0",)
    graph_paper_gui.trigger_command("blank")
    assert graph_paper_gui.view_model.explanation.cards == ()


def test_invalid_equation_shows_error_until_corrected_or_canceled(graph_paper_gui):
    graph_paper_gui.trigger_command("equation")
    graph_paper_gui.type_text("x2 = (x1\n")
    assert graph_paper_gui.find_widget("A bracket in the equation is not closed.", QLabel)
    graph_paper_gui.session.store.switch_learner("perceptron")
    graph_paper_gui.type_text(")\noops\n")
    QTest.keyClick(graph_paper_gui.window.windowHandle(), Qt.Key.Key_Escape)
    assert (get_equation_texts(graph_paper_gui), graph_paper_gui.find_widget("New equation", QLineEdit).text()) == (
        ["x2 = (x1)"],
        "",
    )


def test_islr_9_2_circle_classifies_four_points(graph_paper_gui):
    graph_paper_gui.trigger_command("equation")
    graph_paper_gui.type_text("(1+X1)^2+(2-X2)^2=4\n")
    graph_paper_gui.click_button("Points")
    graph_paper_gui.type_text("0\t0\n-1\t1\n2\t2\n3\t8\n")
    assert [graph_paper_gui.points_page.model.index(row, 5).data() for row in range(4)] == ["1", "−3", "5", "48"]
    assert graph_paper_gui.view_model.scenes[0].window.contains_points(graph_paper_gui.data.X).all()


def test_islr_9_3_worked_solution_is_displayed_and_copied(graph_paper_gui):
    graph_paper_gui.click_button("Points")
    graph_paper_gui.type_text("3\t4\tR\n2\t2\tR\n4\t4\tR\n1\t4\tR\n2\t1\tB\n4\t3\tB\n4\t1\tB\n")
    graph_paper_gui.select_option("Algorithm", "Maximal margin")
    graph_paper_gui.click_button("Worked solution")
    graph_paper_gui.click_button("Copy")
    for text in (
        graph_paper_gui.window.drawer.pages["worked"].text_browser.toPlainText(),
        QApplication.clipboard().text(),
    ):
        assert "f(x) = 1 − 2x₁ + 2x₂" in text
        assert "1/√8" in text
