"""The base class of widgets that are painted over another widget."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QWidget


class OverlayWidget(QWidget):
    """A child that covers `target` while the child is visible, and passes mouse events through."""

    def __init__(self, target: QWidget) -> None:
        super().__init__(target)
        self._target = target
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hide()

    def set_active(self, is_active: bool) -> None:
        """Show the overlay if `is_active`, and otherwise hide it. A hidden overlay filters no events."""
        if is_active:
            self.setGeometry(self._target.rect())
            self._target.installEventFilter(self)
            self.raise_()
        else:
            self._target.removeEventFilter(self)
        self.setVisible(is_active)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self.setGeometry(self._target.rect())
        return False
