"""Tests of table import and its preview dialog."""

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

from marginlab.app.gui.dialogs.import_preview import ImportPreviewDialog
from marginlab.app.gui.file_controller import get_recent_files
from tests.support.gui_driver import LEFT_BUTTON, NO_MODIFIER
from tests.support.reference_data import DATA_DIRECTORY

TABLE_DIRECTORY = DATA_DIRECTORY / "tables"


SHOP_CSV = "Id;size;price;kind\n1;1,5;3;<b>x</b>\n2;2,5;NA;=1+1\n3;3,5;5;=1+1\n4;0,5;2;<b>x</b>\n"


def find_open_previews(gui):
    gui.wait_until_idle()
    return [dialog for dialog in gui.window.findChildren(ImportPreviewDialog) if dialog.isVisible()]


def open_table_preview(gui, file_name):
    gui.window.file_controller.open_file(TABLE_DIRECTORY / file_name)
    return gui.wait_for_dialog(ImportPreviewDialog)


def select_feature(preview, feature_name):
    [item] = preview.feature_checklist.findItems(feature_name, Qt.MatchFlag.MatchExactly)
    item.setCheckState(Qt.CheckState.Checked)


def test_unambiguous_table_opens_directly_and_can_be_reviewed(gui):
    importer, notice_messages = gui.window.file_controller.table_importer, []
    gui.session.store.notice_posted.connect(notice_messages.append)
    gui.click_plot((2, 2))
    assert not importer.has_reviewable_import
    gui.window.file_controller.open_file(TABLE_DIRECTORY / "pandas_split.csv")
    assert not find_open_previews(gui)
    assert gui.data.features == ("stem", "leaf")
    assert "17 rows, 2 features" in notice_messages[-1]
    assert "not saved" in notice_messages[-1]
    assert "column 0 (an id)" in notice_messages[-1]

    importer.review_last_import()
    select_feature(preview := gui.wait_for_dialog(ImportPreviewDialog), "column 0")
    gui.click_button("Use these points", preview)
    assert gui.data.features == ("column 0", "stem", "leaf")
    importer.review_last_import()
    preview = gui.wait_for_dialog(ImportPreviewDialog)
    assert preview.feature_checklist.get_checked_values() == ("column 0", "stem", "leaf")
    gui.click_button("Cancel", preview)
    gui.trigger_command("undo")
    gui.trigger_command("undo")
    assert not importer.has_reviewable_import


@pytest.mark.parametrize(
    ("file", "control", "option_text", "classes"),
    [
        ("genotypes.csv", "The label's values", "Classes exactly as written", ("AA", "Aa", "aa")),
        ("several_flags.csv", "Label", "took_loan", ("0", "1")),
        ("cp1250.csv", "Encoding", "Central European (cp1250)", ("śliwka", "żółty")),
    ],
)
def test_ambiguity_is_resolved_in_preview(gui, file, control, option_text, classes):
    preview = open_table_preview(gui, file)
    assert preview.minimumSizeHint().width() <= preview.width() <= 1000
    gui.select_option(control, option_text, preview)
    gui.click_button("Use these points", preview)
    assert gui.data.classes == classes


def test_numeric_label_is_split_at_typed_threshold(gui):
    preview = open_table_preview(gui, "mileage.csv")
    gui.select_option("Label", "mileage", preview)
    assert not preview.accept_button.isEnabled()
    gui.select_option("The label's values", "Split at a number", preview)
    QTest.keyClicks(preview.threshold_edit, "25,5")
    gui.click_button("Use these points", preview)
    assert (gui.data.classes, gui.data.features) == (("at most 25.5", "over 25.5"), ("weight", "power"))


def test_checked_categorical_column_becomes_indicator(gui):
    select_feature(preview := open_table_preview(gui, "gender_first.csv"), "Gender")
    gui.click_button("Use these points", preview)
    assert gui.data.features == ("Gender=Male", "Age", "Salary")


def test_grouping_is_reported_and_can_be_disabled(gui):
    notice_messages = []
    gui.session.store.notice_posted.connect(notice_messages.append)
    gui.window.file_controller.open_file(DATA_DIRECTORY / "reported" / "repeated_subjects.csv")
    assert not find_open_previews(gui)
    assert gui.data.group_name == "subject"
    assert "Rows with the same subject stay together" in notice_messages[-1]
    gui.window.file_controller.table_importer.review_last_import()
    gui.select_option("Group column", "No grouping", preview := gui.wait_for_dialog(ImportPreviewDialog))
    gui.click_button("Use these points", preview)
    assert (gui.data.groups, gui.data.features) == (None, ("m1", "m2", "m3", "m4"))


def test_label_file_is_selected_in_preview(gui):
    gui.window.file_controller.open_file(DATA_DIRECTORY / "reported" / "points_x.txt")
    gui.click_button("Labels from a file…", preview := gui.wait_for_dialog(ImportPreviewDialog))
    gui.select_file(DATA_DIRECTORY / "reported" / "points_y.txt")
    gui.click_button("Use these points", preview)
    assert (gui.data.X.shape, gui.data.classes) == ((37, 2), ("-1", "1"))


def test_held_out_matrix_of_training_file_becomes_test_set(gui):
    path = DATA_DIRECTORY / "reported" / "with_validation.mat"
    gui.window.file_controller.open_file(path)
    gui.click_button("Use these points", gui.wait_for_dialog(ImportPreviewDialog))
    gui.trigger_command("open test")
    gui.select_file(path)
    gui.click_button("Use these points", gui.wait_for_dialog(ImportPreviewDialog))
    assert (len(gui.data), gui.data.is_test.sum()) == (65, 25)


def test_ambiguous_test_file_opens_preview(gui, tmp_path):
    gui.window.file_controller.open_file(TABLE_DIRECTORY / "train_01.csv")
    gui.wait_until_idle()
    (path := tmp_path / "test.csv").write_text("v;y;u\n1,250;0;2\n2,500;1;3\n")
    gui.trigger_command("open test")
    gui.select_file(path)
    preview = gui.wait_for_dialog(ImportPreviewDialog)
    gui.select_option("Decimal mark", "Decimal comma: 1.234,5", preview)
    gui.click_button("Use these points", preview)
    assert gui.data.X[gui.data.is_test].tolist() == [[2, 1.25], [3, 2.5]]


def test_dropped_file_is_previewed_imported_and_undone(gui, tmp_path):
    gui.click_plot((2, 2))
    original_data, path, mime_data = gui.data, tmp_path / "shop.csv", QMimeData()
    path.write_text(SHOP_CSV)
    mime_data.setUrls([QUrl.fromLocalFile(path)])
    gui.window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, mime_data, LEFT_BUTTON, NO_MODIFIER))
    preview = gui.wait_for_dialog(ImportPreviewDialog)
    assert "1 row left out" in preview.summary_label.text()
    assert "Id (an id)" in preview.summary_label.text()
    preview.feature_checklist.item(2).setCheckState(Qt.CheckState.Unchecked)
    gui.click_button("Use these points", preview)
    assert (gui.data.X.tolist(), gui.data.classes) == ([[1.5], [2.5], [3.5], [0.5]], ("<b>x</b>", "=1+1"))
    assert get_recent_files() == [path]
    gui.trigger_command("algorithm perceptron")
    gui.press_keys("Home")
    gui.press_keys("Right")
    gui.wait_until_idle()
    assert "&lt;b&gt;x&lt;/b&gt;" in gui.window.playback_bar.description_label.text()
    assert {label for label in gui.window.findChildren(QLabel) if label.textFormat() != Qt.TextFormat.PlainText} == {
        gui.window.playback_bar.description_label
    }
    gui.trigger_command("undo")
    gui.trigger_command("undo")
    assert gui.data is original_data


def test_ambiguous_pasted_cells_open_preview(gui):
    QGuiApplication.clipboard().setText("x\tkind\n1,250\ta\n2,500\tb\n")
    gui.trigger_command("paste")
    preview = gui.wait_for_dialog(ImportPreviewDialog)
    assert "Choose the decimal mark" in preview.summary_label.text()
    assert not preview.accept_button.isEnabled()
    gui.select_option("Decimal mark", "Decimal comma: 1.234,5", preview)
    gui.click_button("Use these points", preview)
    assert gui.data.X.tolist() == [[1.25], [2.5]]


def test_import_opens_no_extra_window(gui):
    initial_widgets = {widget for widget in QApplication.topLevelWidgets() if widget.isVisible()}
    gui.window.file_controller.table_importer.import_text("a,b,class\n1,2,oak\n3,5,elm\n2,2,oak\n4,7,elm\n")
    assert not find_open_previews(gui)
    assert gui.data.features == ("a", "b")
    assert {widget for widget in QApplication.topLevelWidgets() if widget.isVisible()} == initial_widgets
