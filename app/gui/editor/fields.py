"""Text fields that write to the lesson on every keystroke."""

from collections.abc import Callable

from PySide6.QtCore import QEvent
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QLineEdit


def is_undo_redo_shortcut(event: QEvent) -> bool:
    """Return whether `event` is a shortcut override for Undo or Redo, which the window handles for all fields."""
    return (
        isinstance(event, QKeyEvent)
        and event.type() == QEvent.Type.ShortcutOverride
        and (event.matches(QKeySequence.StandardKey.Undo) or event.matches(QKeySequence.StandardKey.Redo))
    )


class BoundLineEdit(QLineEdit):
    def __init__(self, accessible_name: str, on_edited: Callable[[str], None], placeholder: str = "") -> None:
        super().__init__(placeholderText=placeholder)
        self.setAccessibleName(accessible_name)
        self._model_text = ""
        self.textEdited.connect(on_edited)
        self.returnPressed.connect(lambda: self.window().setFocus())
        self.editingFinished.connect(lambda: self._display_text(self._model_text))

    def sync_text(self, text: str) -> None:
        """Store `text` in `_model_text`, and display it unless the field has focus and is modified.

        The lesson may store a normalized form of the input, which must not overwrite the text during typing.
        """
        self._model_text = text
        if not (self.hasFocus() and self.isModified()):
            self._display_text(text)

    def _display_text(self, text: str) -> None:
        if text != self.text():
            self.setText(text)
            self.home(False)
        self.setModified(False)

    def event(self, event: QEvent) -> bool:
        return False if is_undo_redo_shortcut(event) else super().event(event)
