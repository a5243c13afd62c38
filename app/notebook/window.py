"""The main window inside another program, whose interpreter settings and Qt style are restored afterwards."""

import contextlib
import gc
import signal
import sys
import threading
from collections.abc import Iterator

from PySide6.QtCore import QEvent, QEventLoop, QTimer
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QApplication

from marginlab.app.document.document import Document
from marginlab.app.gui.main_window import STARTUP_HINT, MainWindow
from marginlab.app.gui.startup.launch import handle_uncaught_exception, initialize_gui

_POLL_INTERVAL_MS = 50


class EmbeddedWindow(MainWindow):
    """A `MainWindow` that closes without a save prompt for its document, which is returned to the caller."""

    def closeEvent(self, event: QCloseEvent) -> None:
        self.commit_pending_input()
        store = self.session.store
        if all(project is store.document for _, project in store.unsaved_changes.get_unsaved_projects()):
            self._is_close_confirmed = True
        super().closeEvent(event)


@contextlib.contextmanager
def _preserve_interpreter_settings() -> Iterator[None]:
    """Restore the garbage collector, the switch interval, the exception hook and the SIGINT handler on exit."""
    was_gc_enabled, was_frozen = gc.isenabled(), gc.get_freeze_count() > 0
    switch_interval_s, exception_hook = sys.getswitchinterval(), sys.excepthook
    sigint_handler = signal.getsignal(signal.SIGINT)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, sigint_handler)
        sys.excepthook = exception_hook
        sys.setswitchinterval(switch_interval_s + 1e-7)  # The setter truncates to microseconds.
        gc.collect()  # The window's Qt objects must be destroyed on this thread.
        if was_gc_enabled:
            gc.enable()
        if not was_frozen:
            gc.unfreeze()


@contextlib.contextmanager
def _preserve_application_style(application: QApplication) -> Iterator[None]:
    """Restore the style, the palette and the font of `application` on exit, because matplotlib may share it."""
    style_sheet, palette, font = application.styleSheet(), application.palette(), application.font()
    style_name = application.style().name()
    try:
        yield
    finally:
        application.setStyleSheet(style_sheet)
        if style_name:
            application.setStyle(style_name)
        application.setPalette(palette)
        application.setFont(font)


def run_embedded_window(application: QApplication, document: Document) -> Document:
    """Show `document` in `application` until every new window is closed, and return the first window's document.

    SIGINT closes the windows with recovery snapshots, and then raises `KeyboardInterrupt`.
    """
    interrupt_event, previous_windows = threading.Event(), set(MainWindow.open_windows)
    with _preserve_interpreter_settings(), _preserve_application_style(application):
        signal.signal(signal.SIGINT, lambda *_: interrupt_event.set())
        initialize_gui()
        sys.excepthook = handle_uncaught_exception
        window, timer = EmbeddedWindow(document), QTimer(interval=_POLL_INTERVAL_MS)
        event_loop = QEventLoop() if application.thread().loopLevel() else application
        store = window.session.store
        window.canvas.hint = "" if len(document.data) else STARTUP_HINT

        def exit_loop_if_finished() -> None:
            if interrupt_event.is_set() or previous_windows.issuperset(MainWindow.open_windows):
                event_loop.exit()

        timer.timeout.connect(exit_loop_if_finished)
        timer.start()
        window.show()
        window.raise_()
        window.activateWindow()
        event_loop.exec()
        timer.stop()
        timer.timeout.disconnect()
        for open_window in set(MainWindow.open_windows) - previous_windows:
            open_window.close_with_recovery_snapshot()
            open_window.discard_changes_and_close()  # No event loop remains for a prompt if the snapshot failed.
        edited_document = store.document
        application.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    if interrupt_event.is_set():
        raise KeyboardInterrupt
    return edited_document
