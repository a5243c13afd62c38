"""Tests of the manual dialog and its search."""

import pytest
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest

from marginlab.app.gui.dialogs import manual
from marginlab.app.gui.dialogs.manual import ManualDialog
from tests.support.gui_driver import LEFT_BUTTON, NO_MODIFIER, SHIFT_MODIFIER, process_events, wait_until

FILLER = "A paragraph of filler.\n\n" * 80
PAGES = {
    "using.md": f"# Usage\n\n{FILLER}## Margins\n\nThe **hinge**\nloss of 𝐱, and the Hinge loss again.\n\n{FILLER}",
    "formats.md": f"# Formats\n\nSee [usage](using.md).\n\n{FILLER}## Keys\n\n| Key |\n|---|\n| hinge loss (γ*) |\n",
}


def open_manual(gui):
    gui.trigger_command("manual")
    dialog = gui.wait_for_dialog(ManualDialog)
    dialog.activateWindow()
    process_events()
    return dialog


@pytest.fixture
def dialog(gui, tmp_path, monkeypatch):
    for page_name, markdown in PAGES.items():
        (tmp_path / page_name).write_text(markdown, "utf-8")
    monkeypatch.setattr(manual, "MANUAL_DIRECTORY", tmp_path)
    return open_manual(gui)


def get_highlighted_texts(dialog):
    return [selection.cursor.selectedText() for selection in dialog.text_browser.extraSelections()]


def get_visible_text_from_cursor(dialog):
    """Return the text from the cursor of `dialog` to the end of its block. Assert that the cursor is visible."""
    process_events()
    browser = dialog.text_browser
    assert browser.viewport().rect().contains(browser.cursorRect())
    cursor = browser.textCursor()
    cursor.movePosition(cursor.MoveOperation.EndOfBlock, cursor.MoveMode.KeepAnchor)
    return cursor.selectedText()


def test_typing_lists_sections_of_all_pages_and_highlights_matches(dialog):
    QTest.keyClicks(dialog.search_edit, "HINGE  loss")
    item_texts = [dialog.section_list.item(row).text() for row in range(dialog.section_list.count())]
    assert item_texts == ["Margins\nUsage · 2", "Keys\nFormats · 1"]
    assert get_highlighted_texts(dialog) == ["hinge loss", "Hinge loss"]
    assert get_visible_text_from_cursor(dialog).startswith(" of 𝐱")
    assert dialog.status_label.text().startswith("Match 1 of 3.")


def test_enter_cycles_through_matches_across_pages(dialog):
    QTest.keyClicks(dialog.search_edit, "hinge loss")
    for modifier, match_number, expected_text in [
        (NO_MODIFIER, 2, " again."),
        (NO_MODIFIER, 3, " (γ*)"),
        (NO_MODIFIER, 1, " of 𝐱"),
        (SHIFT_MODIFIER, 3, " (γ*)"),
    ]:
        QTest.keyClick(dialog.search_edit, Qt.Key.Key_Return, modifier)
        assert get_visible_text_from_cursor(dialog).startswith(expected_text)
        assert dialog.status_label.text().startswith(f"Match {match_number} of 3.")
        assert dialog.section_list.currentRow() == (match_number == 3)


def test_clicking_section_shows_its_first_match(dialog):
    QTest.keyClicks(dialog.search_edit, "hinge")
    process_events()
    item_rect = dialog.section_list.visualItemRect(dialog.section_list.item(1))
    QTest.mouseClick(dialog.section_list.viewport(), LEFT_BUTTON, NO_MODIFIER, item_rect.center())
    assert get_visible_text_from_cursor(dialog) == " loss (γ*)"
    assert get_highlighted_texts(dialog) == ["hinge"]


def test_query_is_literal_text(dialog):
    dialog.search_edit.setText("(γ*)")
    assert get_highlighted_texts(dialog) == ["(γ*)"]


def test_query_without_matches_is_reported_and_clearing_restores_contents(dialog):
    QTest.keyClicks(dialog.search_edit, "hingez")
    QTest.keyClick(dialog.search_edit, Qt.Key.Key_Return)
    assert dialog.status_label.isVisible()
    assert dialog.status_label.text() == "No matches for “hingez”."
    assert get_highlighted_texts(dialog) == []
    assert not dialog.section_list.isVisible()

    QTest.keyClick(dialog.search_edit, Qt.Key.Key_Backspace)
    assert not dialog.page_selector.isVisible()
    dialog.search_edit.clear()
    assert dialog.page_selector.isVisible()
    assert not dialog.status_label.isVisible()
    assert get_highlighted_texts(dialog) == []


def test_find_shortcut_focuses_search_box(dialog):
    dialog.search_edit.setText("hinge")
    dialog.text_browser.setFocus()
    wait_until(dialog.text_browser.hasFocus, timeout_s=10)
    QTest.keySequence(dialog.text_browser, QKeySequence(QKeySequence.StandardKey.Find))
    assert dialog.search_edit.hasFocus()
    assert dialog.search_edit.selectedText() == "hinge"


def test_search_highlights_query_in_every_installed_page(gui):
    dialog = open_manual(gui)
    dialog.search_edit.setText("marginlab")
    assert dialog.section_list.count() > 5
    for row in range(dialog.section_list.count()):
        dialog.section_list.setCurrentRow(row)
        assert {text.lower() for text in get_highlighted_texts(dialog)} == {"marginlab"}


def test_f1_opens_modeless_manual_and_links_navigate(gui):
    gui.press_keys("F1")
    manual_dialog = gui.wait_for_dialog(ManualDialog)
    assert "Graph paper" in manual_dialog.text_browser.toPlainText()
    assert not manual_dialog.isModal()
    manual_dialog.text_browser.anchorClicked.emit(QUrl("formats.md"))
    assert "ARFF" in manual_dialog.text_browser.toPlainText()
