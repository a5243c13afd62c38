"""The `QApplication` subclass, which receives the files that macOS opens from the Finder or the Dock."""

import sys
from pathlib import Path

from PySide6.QtCore import QEvent, QTimer, Signal
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

_LAUNCH_DURATION_MS = 1000


class Application(QApplication):
    file_opened = Signal(object)  # Carries a Path.

    def __init__(self, arguments: list[str]) -> None:
        # During launch, macOS can also send the command-line arguments as file-open events.
        self._argument_paths = {Path(argument).absolute() for argument in sys.orig_argv}
        super().__init__(arguments)
        QTimer.singleShot(_LAUNCH_DURATION_MS, self._argument_paths.clear)

    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QFileOpenEvent):
            return super().event(event)
        if event.file() and (path := Path(event.file()).absolute()) not in self._argument_paths:
            self.file_opened.emit(path)
        return True
