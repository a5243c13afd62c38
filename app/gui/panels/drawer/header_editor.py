"""An inline editor that renames a table column in its header."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QHeaderView, QLineEdit

_MIN_WIDTH = 120


class HeaderEditor(QLineEdit):
    def __init__(self, header: QHeaderView) -> None:
        super().__init__(header)
        self._header = header
        self._rename_callback: Callable[[str], bool] | None = None
        self.setAccessibleName("Name of the column")
        self.hide()
        self.editingFinished.connect(lambda: self.commit_edit(keep_open_if_invalid=self.hasFocus()))

    def open_editor(self, column: int, name: str, rename_callback: Callable[[str], bool]) -> None:
        """Open the editor on `column` with the text `name`. `rename_callback` returns whether a name was accepted."""
        header, self._rename_callback = self._header, rename_callback
        width = max(header.sectionSize(column), _MIN_WIDTH)
        self.setGeometry(header.sectionViewportPosition(column), 0, width, header.height())
        self.setText(name)
        self.selectAll()
        self.show()
        self.setFocus()

    def commit_edit(self, *, keep_open_if_invalid: bool = False) -> None:
        rename_callback, self._rename_callback = self._rename_callback, None
        if rename_callback and not rename_callback(self.text()) and keep_open_if_invalid:
            self._rename_callback = rename_callback
            return
        if self.hasFocus() and (table := self._header.parentWidget()):
            table.setFocus()
        self.hide()

    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent):
            return super().event(event)
        if event.key() == Qt.Key.Key_Escape and event.type() == QEvent.Type.KeyPress:
            self._rename_callback = None
            self.commit_edit()
        is_handled = super().event(event)
        if event.key() in (Qt.Key.Key_Escape, Qt.Key.Key_Return, Qt.Key.Key_Enter):
            event.accept()  # Otherwise the key would propagate to the table or trigger a shortcut.
            return True
        return is_handled
