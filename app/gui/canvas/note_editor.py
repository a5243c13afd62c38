"""An inline text field for editing a note."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QAction, QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from marginlab.app.document.annotations import MAX_NOTE_LENGTH
from marginlab.app.rendering import theme
from marginlab.app.rendering.layout.notes import NOTE_FONT_SIZE

_CLOSING_KEYS = (Qt.Key.Key_Escape, Qt.Key.Key_Return, Qt.Key.Key_Enter)


class NoteEditor(QLineEdit):
    """A line edit for a note's text. Enter or focus loss commits, Esc cancels, and `delete_action` deletes the note."""

    def __init__(self, canvas: QWidget) -> None:
        super().__init__(canvas)
        self._canvas, self._center = canvas, QPointF()
        self._on_finished: Callable[[str | None], None] | None = None
        self.setAccessibleName("Note text")
        self.setMaxLength(MAX_NOTE_LENGTH)
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.delete_action = QAction("Delete the note", self)
        self.delete_action.triggered.connect(lambda: self._finish_edit(None))
        theme.set_icon(self.delete_action, "x")
        self.addAction(self.delete_action, QLineEdit.ActionPosition.TrailingPosition)
        self.textChanged.connect(self._update_geometry)
        self.hide()

    def open_editor(
        self, center: QPointF, scale: float, text: str, placeholder: str, on_finished: Callable[[str | None], None]
    ) -> None:
        """Show the field at `center`. `on_finished` receives the new text, or None if the note is to be deleted."""
        self._center, self._on_finished = center * scale, on_finished
        self.setStyleSheet(f"font-size: {round(NOTE_FONT_SIZE * scale)}px;")
        self.setPlaceholderText(placeholder)
        self.setText(text)
        self.selectAll()
        self._update_geometry()
        self.show()
        self.setFocus()

    def commit_edit(self) -> bool:
        """Pass the whitespace-normalized text to `_on_finished`, and return whether the editor was open."""
        if was_open := self._on_finished is not None:
            self._finish_edit(" ".join(self.text().split()))
        return was_open

    def cancel_edit(self) -> None:
        self._on_finished = None
        if self.hasFocus():
            self._canvas.setFocus()
        self.hide()

    def _finish_edit(self, text: str | None) -> None:
        on_finished = self._on_finished
        self.cancel_edit()
        if on_finished:
            on_finished(text)

    def _update_geometry(self) -> None:
        self.ensurePolished()
        text_width = max(map(self.fontMetrics().horizontalAdvance, (self.text(), self.placeholderText())))
        rect = QRectF(0, 0, min(text_width + 70, self._canvas.width()), self.sizeHint().height())
        rect.moveCenter(self._center)
        rect.moveLeft(min(max(rect.left(), 0), self._canvas.width() - rect.width()))
        rect.moveTop(min(max(rect.top(), 0), self._canvas.height() - rect.height()))
        self.setGeometry(rect.toRect())

    def focusOutEvent(self, event: QFocusEvent) -> None:
        """Commit the text, unless the focus loss is temporary or caused by a click on the canvas.

        `PlotCanvas.mousePressEvent` commits in the latter case, so that the click does not also add a point.
        """
        super().focusOutEvent(event)
        is_canvas_click = event.reason() == Qt.FocusReason.MouseFocusReason and self._canvas.hasFocus()
        is_temporary = event.reason() in (Qt.FocusReason.PopupFocusReason, Qt.FocusReason.ActiveWindowFocusReason)
        if not (is_canvas_click or is_temporary):
            self.commit_edit()

    def event(self, event: QEvent) -> bool:
        if not (isinstance(event, QKeyEvent) and event.key() in _CLOSING_KEYS):
            return super().event(event)
        if event.type() == QEvent.Type.KeyPress:
            self.cancel_edit() if event.key() == Qt.Key.Key_Escape else self.commit_edit()
        event.accept()  # Accepting the event prevents the key from also triggering a shortcut.
        return True
