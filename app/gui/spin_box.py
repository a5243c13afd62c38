"""An integer spin box that accepts constant expressions."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QValidator
from PySide6.QtWidgets import QSpinBox

from marginlab.core import Refusal
from marginlab.core.parameters import NumericRange


class ExpressionSpinBox(QSpinBox):
    """A spin box without buttons. Invalid text emits `text_refused` with an error message, and keeps the value."""

    text_refused = Signal(str)

    def __init__(self, name: str, value_range: NumericRange, prefix: str = "") -> None:
        super().__init__()
        self._name, self._range = name, value_range
        self.setAccessibleName(name)
        self.setRange(int(value_range.low), int(value_range.high))
        self.setPrefix(prefix)
        self.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self.setKeyboardTracking(False)

    def validate(self, text: str, position: int) -> tuple[QValidator.State, str, int]:
        try:
            self._parse_text(text)
        except Refusal:
            return QValidator.State.Intermediate, text, position
        return QValidator.State.Acceptable, text, position

    def valueFromText(self, text: str) -> int:
        try:
            return self._parse_text(text)
        except Refusal:
            return self.value()

    def fixup(self, text: str) -> str:
        """Emit `text_refused` if `text` is invalid, and return the formatted current value.

        Qt calls this method when editing ends.
        """
        try:
            self._parse_text(text)
        except Refusal as refusal:
            self.text_refused.emit(str(refusal))
        return f"{self.prefix()}{self.value()}"

    def _parse_text(self, text: str) -> int:
        return int(self._range.validate_value(self._name, self._range.parse_text(text.removeprefix(self.prefix()))))
