"""Full-text search over the rendered pages of the manual."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from PySide6.QtGui import QTextBlock, QTextDocument


class ManualSection(NamedTuple):
    page_name: str
    start_position: int
    title: str


class SearchMatch(NamedTuple):
    """An occurrence of the query. The positions are those of a `QTextCursor` in the rendered page."""

    section: ManualSection
    start_position: int
    end_position: int


def iter_text_blocks(document: QTextDocument) -> Iterator[QTextBlock]:
    block = document.begin()
    while block.isValid():
        yield block
        block = block.next()


class ManualIndex:
    """The rendered text of each page, so that a search ignores Markdown syntax and source line breaks."""

    def __init__(self, page_paths: Iterable[Path]) -> None:
        self._pages: list[tuple[QTextDocument, list[ManualSection]]] = []
        for path in page_paths:
            document = QTextDocument()
            document.setMarkdown(path.read_text("utf-8"))
            sections = [
                ManualSection(path.name, block.position(), block.text())
                for block in iter_text_blocks(document)
                if block.blockFormat().headingLevel() or block.position() == 0
            ]
            self._pages.append((document, sections))

    def find_matches(self, query: str) -> list[SearchMatch]:
        """Return the case-insensitive matches of `query` in document order, or an empty list if `query` is empty."""
        matches = []
        for document, sections in self._pages:
            section_starts = [section.start_position for section in sections]
            cursor = document.find(query)
            while not cursor.isNull():
                section = sections[bisect_right(section_starts, cursor.selectionStart()) - 1]
                matches.append(SearchMatch(section, cursor.selectionStart(), cursor.selectionEnd()))
                cursor = document.find(query, cursor)
        return matches
