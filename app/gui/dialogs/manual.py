"""The dialog that displays and searches the manual's installed Markdown pages."""

from collections import Counter
from functools import cached_property
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, QUrl
from PySide6.QtGui import (
    QColor,
    QDesktopServices,
    QKeyEvent,
    QKeySequence,
    QShortcut,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextTable,
)
from PySide6.QtWidgets import QDialog, QLineEdit, QListWidget, QTextBrowser, QTextEdit, QWidget

from marginlab.app.gui.dialogs.manual_index import ManualIndex, ManualSection, SearchMatch, iter_text_blocks
from marginlab.app.gui.widgets import (
    OptionSelector,
    create_hbox,
    create_label,
    create_vbox,
    set_properties,
    wrap_in_frame,
)
from marginlab.app.rendering import theme
from marginlab.core.formatting import truncate_text
from marginlab.resources import RESOURCES

MANUAL_DIRECTORY = RESOURCES.parent / "docs"
_START_PAGE_NAME = "using.md"
_MIN_SIDEBAR_WIDTH = 220


def _read_page_title(path: Path) -> str:
    return path.read_text("utf-8").partition("\n")[0].lstrip("# ")


class ManualDialog(QDialog):
    """A modeless viewer for the manual. During a search, the result list replaces the table of contents."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("The manual")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        paths = sorted(MANUAL_DIRECTORY.glob("*.md"), key=lambda path: (path.name != _START_PAGE_NAME, path.name))
        self._page_titles = {path.name: _read_page_title(path) for path in paths}
        self._page_name = ""
        self._matches: list[SearchMatch] = []
        self._match_index = 0
        self._matching_sections: list[ManualSection] = []

        self.search_edit = set_properties(
            QLineEdit(placeholderText="Search the manual", clearButtonEnabled=True), accessibleName="Search the manual"
        )
        self.status_label = create_label("", "muted", word_wrap=True)
        self.section_list = set_properties(
            QListWidget(),
            accessibleName="Matching sections",
            horizontalScrollBarPolicy=Qt.ScrollBarPolicy.ScrollBarAlwaysOff,
            spacing=2,
        )
        self.page_selector = OptionSelector(self._page_titles, "Contents", is_vertical=True)
        self.text_browser = set_properties(
            QTextBrowser(openLinks=False), accessibleName="Page", searchPaths=[str(MANUAL_DIRECTORY)]
        )
        sidebar_layout = create_vbox(self.search_edit, self.status_label, self.section_list, self.page_selector, None)
        sidebar_layout.setStretchFactor(self.section_list, 1)
        sidebar = wrap_in_frame(sidebar_layout)
        sidebar.setFixedWidth(max(self.page_selector.sizeHint().width(), _MIN_SIDEBAR_WIDTH))
        self.setLayout(create_hbox(sidebar, self.text_browser, spacing=16, margins=(16, 14)))
        self.resize(min(940, parent.width()), min(660, parent.height()))

        self.page_selector.value_selected.connect(self.show_page)
        self.text_browser.anchorClicked.connect(self._open_link)
        self.search_edit.textChanged.connect(self._run_search)
        self.section_list.currentRowChanged.connect(self._show_section)
        self.section_list.clicked.connect(lambda index: self._show_section(index.row()))
        QShortcut(QKeySequence.StandardKey.Find, self).activated.connect(self._focus_search)
        self.show_page(_START_PAGE_NAME)
        self._run_search("")

    def show_page(self, page_name: str) -> None:
        self._page_name = page_name
        self.page_selector.set_value(page_name)
        self.text_browser.setMarkdown((MANUAL_DIRECTORY / page_name).read_text("utf-8"))
        self._apply_spacing()
        self._highlight_matches()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Show the next search match if `event` is Enter, or the previous match if it is Shift+Enter."""
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self._matches:
            step = -1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1
            self._show_match((self._match_index + step) % len(self._matches))
        else:
            super().keyPressEvent(event)

    @cached_property
    def _search_index(self) -> ManualIndex:
        return ManualIndex(MANUAL_DIRECTORY / page_name for page_name in self._page_titles)

    def _focus_search(self) -> None:
        self.search_edit.setFocus()
        self.search_edit.selectAll()

    def _run_search(self, text: str) -> None:
        query = " ".join(text.split())
        self._matches, self._match_index = self._search_index.find_matches(query) if query else [], 0
        match_counts = Counter(match.section for match in self._matches)
        self._matching_sections = list(match_counts)
        with QSignalBlocker(self.section_list):
            self.section_list.clear()
            for section, match_count in match_counts.items():
                self.section_list.addItem(f"{section.title}\n{self._page_titles[section.page_name]} · {match_count}")
        self.section_list.setVisible(bool(self._matches))
        self.page_selector.setVisible(not self._matches)
        self.status_label.setVisible(bool(query))
        if self._matches:
            self._show_match(0)
        else:
            self.status_label.setText(f"No matches for “{truncate_text(query)}”." if query else "")
            self._highlight_matches()

    def _show_section(self, row: int) -> None:
        if row >= 0:
            self._show_match([match.section for match in self._matches].index(self._matching_sections[row]))

    def _show_match(self, match_index: int) -> None:
        self._match_index, match = match_index, self._matches[match_index]
        if match.section.page_name == self._page_name:
            self._highlight_matches()
        else:
            self.show_page(match.section.page_name)
        self.status_label.setText(f"Match {match_index + 1:,} of {len(self._matches):,}. Enter goes to the next.")
        with QSignalBlocker(self.section_list):
            self.section_list.setCurrentRow(self._matching_sections.index(match.section))
        cursor = self._create_match_cursor(match)
        cursor.clearSelection()  # A selection would be painted over the highlight.
        self.text_browser.setTextCursor(cursor)
        scroll_bar = self.text_browser.verticalScrollBar()
        scroll_bar.setValue(scroll_bar.value() + self.text_browser.cursorRect().top() - self.text_browser.height() // 3)

    def _create_match_cursor(self, match: SearchMatch) -> QTextCursor:
        cursor = QTextCursor(self.text_browser.document())
        cursor.setPosition(match.start_position)
        cursor.setPosition(match.end_position, QTextCursor.MoveMode.KeepAnchor)
        return cursor

    def _highlight_matches(self) -> None:
        """Highlight the matches on the displayed page, with the current match in a stronger color."""
        current_theme = theme.get_current_theme()
        match_format = set_properties(QTextCharFormat(), background=QColor(current_theme.highlight))
        current_match_format = set_properties(
            QTextCharFormat(), background=QColor(current_theme.focus), foreground=QColor(current_theme.background)
        )
        selections = []
        for index, match in enumerate(self._matches):
            if match.section.page_name == self._page_name:
                selection = QTextEdit.ExtraSelection()
                selection.cursor = self._create_match_cursor(match)
                selection.format = current_match_format if index == self._match_index else match_format
                selections.append(selection)
        self.text_browser.setExtraSelections(selections)

    def _open_link(self, url: QUrl) -> None:
        if url.scheme() == "https":
            QDesktopServices.openUrl(url)
        elif url.fileName() in self._page_titles:
            self.show_page(url.fileName())

    def _apply_spacing(self) -> None:
        """Add paragraph margins and table cell padding, which Qt's Markdown renderer omits."""
        document = self.text_browser.document()
        for block in list(iter_text_blocks(document))[1:]:
            if block.blockFormat().headingLevel():
                QTextCursor(block).mergeBlockFormat(set_properties(QTextBlockFormat(), topMargin=20, bottomMargin=6))
            elif not (QTextCursor(block).currentTable() or block.blockFormat().nonBreakableLines()):
                QTextCursor(block).mergeBlockFormat(set_properties(QTextBlockFormat(), topMargin=9, bottomMargin=6))
        border_color = QColor(theme.get_current_theme().separator)
        for table in document.rootFrame().childFrames():
            if isinstance(table, QTextTable):
                table.setFormat(
                    set_properties(table.format(), cellPadding=5, borderBrush=border_color, borderCollapse=True)
                )
