"""Opens a `ChartDialog`. pyqtgraph is slow to import, so it is imported on first use in a background thread."""

import functools
import importlib
import threading
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from marginlab.core.charts.chart import Chart

if TYPE_CHECKING:
    from marginlab.app.gui.panels.chart_dialog import ChartDialog


@functools.cache
def _start_import_thread() -> threading.Thread:
    """Start importing pyqtgraph once, and return the thread.

    The thread is not a daemon: exit must wait for it, or Qt would be destroyed during the import.
    """
    thread = threading.Thread(target=importlib.import_module, args=["pyqtgraph"], daemon=False)
    thread.start()
    return thread


class ChartDialogLauncher(QObject):
    """Opens at most one `ChartDialog`, and updates that dialog when the chart changes."""

    target_clicked = Signal(object)
    handle_dragged = Signal(object)
    export_requested = Signal(object)

    def __init__(self, owner: QWidget) -> None:
        super().__init__(owner)
        self._owner = owner
        self._dialog: ChartDialog | None = None
        self._pending_chart: Chart | None = None

    def open_chart(self, chart: Chart) -> None:
        self._pending_chart = chart
        self._open_when_loaded()

    def _open_when_loaded(self) -> None:
        if _start_import_thread().is_alive():
            QTimer.singleShot(20, self, self._open_when_loaded)
        elif chart := self._pending_chart:
            self._pending_chart = None
            self._show_dialog(chart)

    def _show_dialog(self, chart: Chart) -> None:
        from marginlab.app.gui.panels.chart_dialog import ChartDialog

        if not self._dialog:
            self._dialog = ChartDialog(self._owner.window(), chart)
            self._dialog.target_clicked.connect(self.target_clicked)
            self._dialog.handle_dragged.connect(self.handle_dragged)
            self._dialog.export_requested.connect(self.export_requested)
            self._dialog.finished.connect(self._clear_dialog)
        self._dialog.show()
        self._dialog.raise_()

    def update_chart(self, chart: Chart | None) -> None:
        """Update the open or pending dialog with `chart`, or close it if `chart` is None."""
        self._pending_chart = self._pending_chart and chart
        if self._dialog and chart:
            self._dialog.show_chart(chart)
        elif self._dialog:
            self._dialog.reject()

    def _clear_dialog(self) -> None:
        self._dialog = None
