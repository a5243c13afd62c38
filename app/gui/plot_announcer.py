"""Keeps a canvas's accessible description current, and announces changes to screen readers."""

from PySide6.QtCore import QTimer
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QWidget

from marginlab.app.gui.session.window_session import Session
from marginlab.app.gui.stale_result_overlay import is_result_stale
from marginlab.app.plotting.description import describe_plot
from marginlab.core.formatting import join_sentences

_DEBOUNCE_INTERVAL_MS = 250
_KEYBOARD_HINT = "Shift with the arrow keys moves a cursor, and Enter clicks there."


def announce_text(widget: QWidget, text: str) -> None:
    """Ask the screen reader, if one is running, to speak `text` on behalf of `widget`."""
    if QAccessible.isActive() and widget.isVisible():
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(widget, text))


class PlotAnnouncer(QTimer):
    """Sets the accessible description of `canvas` after each edit or step in `session`, except during a gesture."""

    def __init__(self, session: Session, canvas: QWidget) -> None:
        super().__init__(canvas, singleShot=True, interval=_DEBOUNCE_INTERVAL_MS)
        self._session, self._canvas, self._description = session, canvas, ""
        canvas.setAccessibleDescription(_KEYBOARD_HINT)
        self.timeout.connect(self._update_description)
        session.scheduler.view_model_changed.connect(self._schedule_update)
        session.store.state_changed.connect(self._schedule_update)
        session.store.notice_posted.connect(self._announce_notice)
        self.start()

    def _schedule_update(self) -> None:
        if self._session.store.lesson_session.active_question:  # The previous description could reveal the answer.
            self._canvas.setAccessibleDescription(_KEYBOARD_HINT)
        self.start()

    def _update_description(self) -> None:
        if self._session.store.is_in_gesture or is_result_stale(self._session):
            return
        previous_description, self._description = self._description, describe_plot(self._session.scheduler.view_model)
        self._canvas.setAccessibleDescription(join_sentences(self._description, _KEYBOARD_HINT))
        if previous_description not in ("", self._description):
            announce_text(self._canvas, self._description)

    def _announce_notice(self, text: str) -> None:
        announce_text(self._canvas, text)
