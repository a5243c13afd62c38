"""Dims a widget that displays the previous fit while a slow refit is running."""

from PySide6.QtCore import QTimer
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from marginlab.app.gui.overlay_widget import OverlayWidget
from marginlab.app.gui.session.window_session import Session
from marginlab.app.rendering.styles import with_opacity
from marginlab.app.rendering.theme import get_current_theme

_DELAY_MS = 400
_OPACITY = 0.55


def is_result_stale(session: Session) -> bool:
    """Return whether `session` is refitting and its view model is for a `ProblemSpec` other than the current one."""
    scheduler = session.scheduler
    return not scheduler.is_idle and scheduler.view_model.document.problem != session.store.document.problem


class StaleResultOverlay(OverlayWidget):
    """Dims `target` if a refit produces no result within `_DELAY_MS`, until the current `ProblemSpec` is fitted.

    During a drag, `target` is dimmed only if a fit takes longer than `_DELAY_MS`, and then stays dimmed between fits.
    """

    def __init__(self, session: Session, target: QWidget, color_name: str = "background") -> None:
        """Create the overlay. `color_name` is the `Theme` field that holds the background color of `target`."""
        super().__init__(target)
        self._session, self._color_name, self._displayed_fit = session, color_name, session.scheduler.view_model.fit
        self._delay_timer = QTimer(self, singleShot=True, interval=_DELAY_MS)
        self._delay_timer.timeout.connect(self._dim_if_stale)
        session.store.state_changed.connect(self._on_session_changed)
        session.scheduler.view_model_changed.connect(self._on_session_changed)
        session.jobs.job_failed.connect(self._remove_dimming)

    def _on_session_changed(self) -> None:
        previous_fit, self._displayed_fit = self._displayed_fit, self._session.scheduler.view_model.fit
        if not is_result_stale(self._session):
            self._remove_dimming()
        elif self._displayed_fit is not previous_fit or not self._delay_timer.isActive():
            self._delay_timer.start()

    def _dim_if_stale(self) -> None:
        self.set_active(is_result_stale(self._session))

    def _remove_dimming(self) -> None:
        self._delay_timer.stop()
        self.set_active(False)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), with_opacity(getattr(get_current_theme(), self._color_name), _OPACITY))
