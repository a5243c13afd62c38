"""Arrow key navigation within a group of buttons."""

from collections.abc import Iterable

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QAbstractButton

ARROW_KEY_OFFSETS: dict[int, int] = {Qt.Key.Key_Left: -1, Qt.Key.Key_Up: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_Down: 1}
_GROUP_PROPERTY = "arrow_key_group"


class ArrowKeyGroup(QObject):
    """Makes `buttons` a single tab stop, within which the arrow keys move the focus cyclically.

    If `selects_on_focus`, an arrow key also clicks the button that receives the focus, as in a radio group.
    """

    def __init__(self, buttons: Iterable[QAbstractButton], *, selects_on_focus: bool = True) -> None:
        self._buttons = list(buttons)
        super().__init__(self._buttons[0] if self._buttons else None)
        self._selects_on_focus = selects_on_focus
        for button in self._buttons:
            button.setProperty(_GROUP_PROPERTY, self)
            button.installEventFilter(self)

    def _get_available_buttons(self) -> list[QAbstractButton]:
        return [button for button in self._buttons if button.isVisible() and button.isEnabled()]

    def find_tab_stop(self) -> QAbstractButton:
        """Return the focused button, or else the checked button, or else the first available button."""
        return max(self._get_available_buttons(), key=lambda button: (button.hasFocus(), button.isChecked()))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not (isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress):
            return False
        if event.key() not in ARROW_KEY_OFFSETS or watched not in (buttons := self._get_available_buttons()):
            return False
        assert isinstance(watched, QAbstractButton)
        next_button = buttons[(buttons.index(watched) + ARROW_KEY_OFFSETS[event.key()]) % len(buttons)]
        next_button.setFocus(Qt.FocusReason.TabFocusReason)
        if self._selects_on_focus and not next_button.isChecked():
            next_button.click()
        return True


def is_skipped_by_tab(widget: QObject) -> bool:
    """Return whether `widget` is in an `ArrowKeyGroup` whose tab stop is another button."""
    group: ArrowKeyGroup | None = widget.property(_GROUP_PROPERTY)
    return group is not None and group.find_tab_stop() is not widget
