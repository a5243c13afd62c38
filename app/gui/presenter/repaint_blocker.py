"""Suppresses repaints during a slide change, so that the new slide appears in one frame."""

from PySide6.QtCore import QCoreApplication, QEvent, QObject, QTimer
from PySide6.QtWidgets import QWidget

from marginlab.app.gui.session.window_session import Session

_TIMEOUT_MS = 600  # After this timeout, repaints resume even if the slide's fit has not finished.


class RepaintBlocker(QTimer):
    """Blocks repaints of `window` until `scheduler.slide_page` is built, for at most `_TIMEOUT_MS` milliseconds.

    An event filter discards the `UpdateRequest` events. With `setUpdatesEnabled`, Qt would drop a pending request and
    never send another request.
    """

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window, singleShot=True, interval=_TIMEOUT_MS)
        self._session, self._window, self._was_waiting = session, window, False
        self.timeout.connect(self._unblock_repaints)
        session.store.state_changed.connect(self._on_session_changed)
        session.scheduler.view_model_changed.connect(self._on_session_changed)

    def _on_session_changed(self) -> None:
        is_waiting = self._session.store.lesson_session.slide is not None and self._session.scheduler.slide_page is None
        if is_waiting and not self._was_waiting and self._window.isVisible():
            self._window.installEventFilter(self)
            self.start()
        elif self.isActive() and not is_waiting:
            self._unblock_repaints()
        self._was_waiting = is_waiting

    def _unblock_repaints(self) -> None:
        self.stop()
        self._window.removeEventFilter(self)
        QCoreApplication.postEvent(self._window, QEvent(QEvent.Type.UpdateRequest))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        return event.type() == QEvent.Type.UpdateRequest
