"""Tests of keyboard and mouse editing in the points table."""

import pytest
from PySide6.QtCore import QItemSelection, QItemSelectionModel, QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QMessageBox

from marginlab.app.io.serialization import load_project
from tests.support.gui_driver import LEFT_BUTTON, NO_MODIFIER
from tests.support.widget_queries import trigger_refit

CONTROL_MODIFIER = Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def table_gui(gui):
    gui.trigger_command("blank")
    gui.click_button("Points")
    return gui


def get_labels(data):
    return [data.classes[code] if code >= 0 else None for code in data.codes]


def get_row_cells(gui, row):
    gui.wait_until_idle()
    model = gui.points_page.model
    return {
        model.headerData(column, Qt.Orientation.Horizontal): model.index(row, column).data()
        for column in range(model.columnCount())
    }


def press_key(gui, key, modifier=NO_MODIFIER):
    QTest.keyClick(gui.window.windowHandle(), key, modifier)
    gui.wait_until_idle()


def paste_text(gui, text):
    QApplication.clipboard().setText(text)
    press_key(gui, Qt.Key.Key_V, CONTROL_MODIFIER)


def select_cell_range(gui, first_cell, last_cell):
    view, model = gui.points_page.view, gui.points_page.model
    view.select_cell(*first_cell)
    view.selectionModel().select(
        QItemSelection(model.index(*first_cell), model.index(*last_cell)),
        QItemSelectionModel.SelectionFlag.ClearAndSelect,
    )


def open_cell_editor(gui, row, column):
    gui.trigger_command("drawer points")
    view = gui.points_page.view
    view.setFocus()
    view.setCurrentIndex(index := view.model().index(row, column))
    view.edit(index)


def test_typed_classes_replace_defaults_and_trigger_no_shortcuts(table_gui):
    table_gui.type_text("3\t4\tsun\n-1/4\t1,5\train\n0\t0\tSun\n5\t5\tfog\n")
    assert table_gui.data.X.tolist() == [[3, 4], [-0.25, 1.5], [0, 0], [5, 5]]
    assert get_labels(table_gui.data) == ["sun", "rain", "sun", "fog"]
    assert (table_gui.data.classes, table_gui.window.toolbox.active_tool) == (("fog", "rain", "sun"), "add")


def test_unlabeled_row_is_predicted_and_excluded_from_metrics(table_gui):
    table_gui.type_text("0\t0\tA\n2\t0\tB\n5\t1\n")
    assert get_row_cells(table_gui, 2) == {
        "x₁": "5",
        "x₂": "1",
        "label": "?",
        "set": "predict",
        "predicted": "B",
        "f": "4",
        "α": "",
        "ξ": "",
    }
    table_gui.click_button("Score")
    assert table_gui.view_model.metrics[0].rows.tolist() == [0, 1]
    for name in ("Tune", "Data", "Show", "Trace", "Worked solution"):
        table_gui.click_button(name)
    assert table_gui.view_model.worked_cards[3].lines == (
        "Row 1: (0, 0), y = −1, on its margin",
        "Row 2: (2, 0), y = +1, on its margin",
    )


def test_save_export_and_class_changes_preserve_unlabeled_row(table_gui, tmp_path):
    table_gui.type_text("0\t0\tA\n2\t0\tB\n5\t1\n7\t7\tC\n")
    table_gui.window.toolbox.remove_class()
    table_gui.trigger_command("save")
    table_gui.select_file(tmp_path / "a.marginlab")
    assert get_labels(load_project(tmp_path / "a.marginlab").data) == ["B", None, "C"]
    table_gui.trigger_command("export points")
    table_gui.select_file(tmp_path / "a.csv")
    table_gui.window.file_controller.open_file(tmp_path / "a.csv")
    table_gui.wait_until_idle()
    assert (table_gui.data.name, table_gui.data.X.tolist()) == ("a", [[2, 0], [5, 1], [7, 7]])
    assert get_labels(table_gui.data) == ["B", None, "C"]
    table_gui.trigger_command("select all")
    table_gui.click_button("Class C")
    assert get_labels(table_gui.data) == ["C", "C", "C"]


def test_refit_and_closing_drawer_preserve_incomplete_row(table_gui):
    table_gui.type_text("7\n")
    assert "needs x₂" in table_gui.points_page.status_label.text()
    table_gui.click_button("Points")
    table_gui.click_plot((1, 1))
    table_gui.click_button("Points")
    table_gui.type_text("8\tB\n")
    assert (table_gui.data.X[1].tolist(), get_labels(table_gui.data)) == ([7, 8], ["A", "B"])


def test_invalid_number_keeps_cell_editor_open(table_gui, qtbot):
    with qtbot.waitSignal(table_gui.session.store.notice_posted) as notice:
        table_gui.type_text("12o\t")
    assert "“12o” is not a number" in notice.args[0]
    press_key(table_gui, Qt.Key.Key_Backspace)
    table_gui.type_text("0\t1\n")
    assert table_gui.data.X.tolist() == [[120, 1]]


def test_view_expands_only_for_point_outside_it(gui):
    gui.click_button("Points")
    initial_window = gui.view_model.scenes[0].window
    gui.points_page.view.select_cell(24, 0)
    gui.type_text("0\t1\tA\n")
    assert gui.view_model.scenes[0].window == initial_window
    gui.type_text("40\t-30\tA\n")
    assert gui.view_model.scenes[0].window.contains_points(gui.data.X).all()


def test_cells_show_full_precision_and_set_column_marks_test_point(table_gui):
    table_gui.type_text("1234567.125\t0.000012345\tA\n")
    table_gui.points_page.view.select_cell(0, 3)
    table_gui.type_text("test\n")
    assert list(get_row_cells(table_gui, 0).values())[:4] == ["1234567.125", "1.2345e−5", "A", "test"]
    assert table_gui.view_model.projected_points.test_rows.tolist() == [0]


def test_paste_appends_or_overwrites_as_one_undo_step(table_gui):
    paste_text(table_gui, "mass\tsize\tkind\n1\t2\t=cat\n3\t4\tdog\n")
    assert (table_gui.data.features, table_gui.data.label, get_labels(table_gui.data)) == (
        ("mass", "size"),
        "kind",
        ["=cat", "dog"],
    )
    select_cell_range(table_gui, (0, 0), (1, 2))
    press_key(table_gui, Qt.Key.Key_C, CONTROL_MODIFIER)
    assert QApplication.clipboard().text() == "1\t2\t'=cat\n3\t4\tdog\n"
    table_gui.points_page.view.select_cell(2, 0)
    press_key(table_gui, Qt.Key.Key_V, CONTROL_MODIFIER)
    table_gui.points_page.view.select_cell(1, 1)
    paste_text(table_gui, "0,5\n-6")
    assert table_gui.data.X.tolist() == [[1, 2], [3, 0.5], [1, -6], [3, 4]]
    assert get_labels(table_gui.data) == ["=cat", "dog", "=cat", "dog"]
    table_gui.trigger_command("undo")
    table_gui.trigger_command("undo")
    assert table_gui.data.X.tolist() == [[1, 2], [3, 4]]


def test_paste_with_invalid_cell_names_it_and_preserves_data(table_gui):
    paste_text(table_gui, "1\t2\tA\n3\tfour\tB\n")
    assert table_gui.wait_for_dialog(QMessageBox).text() == "Row 2, x₂: “four” is not a number."
    assert len(table_gui.data) == 0


def test_delete_removes_selected_rows_or_clears_single_cell(table_gui):
    table_gui.type_text("1\t1\tA\n2\t2\tB\n3\t3\tA\n")
    table_gui.points_page.view.selectRow(1)
    press_key(table_gui, Qt.Key.Key_Delete)
    table_gui.points_page.view.select_cell(1, 2)
    press_key(table_gui, Qt.Key.Key_Delete)
    table_gui.type_text("\n")
    assert (table_gui.data.X.tolist(), get_labels(table_gui.data)) == ([[1, 1], [3, 3]], ["A", None])


def test_double_click_renames_column_and_duplicate_name_keeps_editor_open(table_gui):
    header = table_gui.points_page.view.horizontalHeader()
    for column, name in ((0, "age\n"), (2, "age\n")):
        position = QPoint(header.sectionViewportPosition(column) + 30, 8)
        QTest.mouseClick(header.viewport(), LEFT_BUTTON, NO_MODIFIER, position)
        QTest.mouseDClick(header.viewport(), LEFT_BUTTON, NO_MODIFIER, position)
        table_gui.type_text(name)
    assert table_gui.find_widget("Name of the column", QLineEdit).text() == "age"
    table_gui.type_text("d\n")
    assert (table_gui.data.features, table_gui.data.label) == (("age", "x2"), "aged")
    assert table_gui.view_model.scenes[0].axes[0].title == "age"


def test_table_sorts_edits_and_synchronizes_selection(gui):
    gui.trigger_command("drawer points")
    view, model = gui.points_page.view, gui.points_page.model
    model.sort(5, Qt.SortOrder.DescendingOrder)
    farthest_row = gui.view_model.model.decision_function(gui.data.X).argmax()
    QTest.mouseClick(view.viewport(), LEFT_BUTTON, NO_MODIFIER, view.visualRect(model.index(0, 0)).center())
    assert gui.session.store.selected_rows.tolist() == [farthest_row]
    model.setData(model.index(0, 0), "-2,5")
    assert gui.data.X[farthest_row, 0] == -2.5
    gui.click_button("Select")
    gui.click_plot(gui.data.X[3])
    assert [
        model.headerData(index.row(), Qt.Orientation.Vertical) for index in view.selectionModel().selectedRows()
    ] == ["4"]


def test_concurrent_refits_preserve_cell_input(gui):
    open_cell_editor(gui, 0, 0)
    gui.type_text("40\t")
    trigger_refit(gui)
    gui.type_text("500")
    gui.session.store.switch_learner("perceptron")  # This removes two table columns.
    gui.type_text("00\n")
    assert gui.data.X[0].tolist() == [40, 50000]
    assert gui.points_page.model.columnCount() == 6


def test_save_commits_pending_input(gui, tmp_path):
    open_cell_editor(gui, 0, 0)
    gui.type_text("40")
    gui.trigger_command("save")
    gui.select_file(tmp_path / "a.marginlab")
    assert load_project(tmp_path / "a.marginlab").data.X[0, 0] == 40
    gui.window.activateWindow()
    (line_edit := gui.find_widget("Cost C", QLineEdit)).setFocus()
    line_edit.selectAll()
    gui.type_text("3")
    gui.trigger_command("save")
    assert load_project(tmp_path / "a.marginlab").problem.learner.cost == 3


def test_header_click_commits_pending_input(gui):
    open_cell_editor(gui, 0, 0)
    gui.type_text("40")
    QTest.mouseClick(gui.points_page.view.horizontalHeader().viewport(), LEFT_BUTTON, NO_MODIFIER, QPoint(15, 8))
    assert gui.data.X[0, 0] == 40


@pytest.mark.parametrize("sort_column", [-1, 0])
def test_drag_signals_exactly_the_visible_cells_whose_text_changes(gui, sort_column):
    gui.click_button("Points")
    model, view = gui.points_page.model, gui.points_page.view
    model.sort(sort_column)
    start_position = gui.data.X[model.row_order[0]]
    gui.drag_on_plot(start_position, start_position + 0.5, release=False)
    gui.wait_until_idle()
    old_texts = {cell: model.index(*cell).data() for cell in view.get_visible_cells()}
    signaled_cells, header_orientations = set(), set()
    model.dataChanged.connect(lambda _, last_index: signaled_cells.add((last_index.row(), last_index.column())))
    model.headerDataChanged.connect(lambda orientation: header_orientations.add(orientation))
    QTest.mouseMove(gui.canvas, gui.to_canvas_pixel(gui.data.X.mean(axis=0)))
    gui.wait_until_idle()
    changed_cells = {cell for cell, text in old_texts.items() if model.index(*cell).data() != text}
    assert 0 < len(changed_cells) < len(old_texts)
    assert signaled_cells == changed_cells
    assert header_orientations == (set() if sort_column < 0 else {Qt.Orientation.Vertical})
    QTest.mouseRelease(gui.canvas, LEFT_BUTTON)


def test_typing_does_not_edit_class_column_hidden_by_regression(gui):
    gui.click_button("Points")
    gui.points_page.view.select_cell(0, 2)
    gui.trigger_command("algorithm svr")
    gui.points_page.view.setFocus()
    gui.type_text("35\n")
    assert (gui.data.classes, gui.data.X[0, 0]) == (("A", "B"), 35)
