"""The full-screen window that displays the session as a slide."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QCloseEvent,
    QColor,
    QCursor,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QWidget

from marginlab.app.gui.canvas.toolbox import Toolbox
from marginlab.app.gui.focus_navigation import FocusNavigator
from marginlab.app.gui.presenter.pen_overlay import PenOverlay
from marginlab.app.gui.presenter.repaint_blocker import RepaintBlocker
from marginlab.app.gui.presenter.slide_overview import SlideOverview
from marginlab.app.gui.presenter.slide_view import SlideView
from marginlab.app.gui.session.player import TimelinePlayer
from marginlab.app.gui.widgets import accept_shortcut_override
from marginlab.app.lessons.pages import SlidePage
from marginlab.app.rendering.scenes import configure_painter

_SPOTLIGHT_RADIUS = 0.17  # A fraction of the screen height.


class _DimmingOverlay(QWidget):
    """An overlay that blanks the screen if `is_blank`, or dims it outside a circle at the pointer if `is_spotlight`."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.is_blank = self.is_spotlight = False
        self.hide()

    def set_state(self, *, is_blank: bool, is_spotlight: bool) -> None:
        self.is_blank, self.is_spotlight = is_blank, is_spotlight
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents, not is_blank)
        self.setVisible(is_blank or is_spotlight)
        self.raise_()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        dimmed_area = QPainterPath()
        dimmed_area.addRect(QRectF(self.rect()))
        if not self.is_blank:
            dimmed_area.addEllipse(QPointF(self.mapFromGlobal(QCursor.pos())), *[self.height() * _SPOTLIGHT_RADIUS] * 2)
        with QPainter(self) as painter:
            configure_painter(painter)
            painter.fillPath(dimmed_area, QColor(0, 0, 0, 255 if self.is_blank else 140))


class PresenterWindow(SlideView):
    closed = Signal()
    jump_requested = Signal(int)  # The offset, in slides.
    navigation_requested = Signal(int)  # 1 for forward or −1 for back. Some remotes send arrow keys.

    def __init__(self, toolbox: Toolbox, player: TimelinePlayer) -> None:
        super().__init__(toolbox, player)
        self.setWindowTitle("marginlab")
        self.setMouseTracking(True)
        RepaintBlocker(self._session, self)
        self.dimming_overlay = _DimmingOverlay(self)
        self.pen_overlay = PenOverlay(self._session.store, self)
        self.pen_overlay.stackUnder(self.dimming_overlay)
        self.overview: SlideOverview | None = None
        self.canvas.installEventFilter(self)
        self.addAction("Stop presenting", QKeySequence("Esc"), self.close)
        self.addAction("Blank", QKeySequence("B"), self._toggle_blank).setShortcuts(
            [QKeySequence("B"), QKeySequence(".")]
        )
        self.addAction("Spotlight", QKeySequence("L"), self._toggle_spotlight)
        self.addAction("All slides", QKeySequence("O"), self._open_overview)
        for direction, arrow_keys, step_key in ((1, ("Right", "Down"), ">"), (-1, ("Left", "Up"), "<")):
            for arrow_key in arrow_keys:
                self.addAction("Click", QKeySequence(arrow_key), partial(self.navigation_requested.emit, direction))
            self.addAction("One step", QKeySequence(step_key), partial(self._step_timeline, direction))

    def unblank_screen(self) -> bool:
        """Clear `dimming_overlay.is_blank`, and return its previous value."""
        if was_blank := self.dimming_overlay.is_blank:
            self._toggle_blank()
        return was_blank

    def _get_slide_page(self) -> SlidePage:
        page, lesson_session = super()._get_slide_page(), self._session.store.lesson_session
        if lesson_session.has_hidden_lines:
            return replace(page, passed_pause_count=lesson_session.passed_pause_count)
        return page

    def _step_timeline(self, direction: int) -> None:
        if not self._session.store.lesson_session.is_locked:
            self._player.move_by_steps(direction)

    def _open_overview(self) -> None:
        if self._session.store.lesson_session.lesson:
            self.unblank_screen()
            self.canvas.end_gesture()
            if not self.overview:
                self.overview = SlideOverview(self._session, self)
                self.overview.slide_selected.connect(
                    lambda slide_index: self.jump_requested.emit(
                        slide_index - self._session.store.lesson_session.slide_index
                    )
                )
            self.overview.show_overview()

    def _toggle_blank(self) -> None:
        self.dimming_overlay.set_state(
            is_blank=not self.dimming_overlay.is_blank, is_spotlight=self.dimming_overlay.is_spotlight
        )

    def _toggle_spotlight(self) -> None:
        self.dimming_overlay.set_state(is_blank=False, is_spotlight=not self.dimming_overlay.is_spotlight)
        self.canvas.is_readout_enabled = not self.dimming_overlay.is_spotlight

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.dimming_overlay.setGeometry(self.rect())
        self.pen_overlay.setGeometry(self.rect())
        super().resizeEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not self.unblank_screen():
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        self.dimming_overlay.update()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.MouseMove:
            self.dimming_overlay.update()
        return False

    def event(self, event: QEvent) -> bool:
        return accept_shortcut_override(event) or super().event(event)

    def focusNextPrevChild(self, is_forward: bool) -> bool:
        navigator = FocusNavigator(self, self.panes)  # The panes are recreated whenever the scale changes.
        return navigator.focus_next_control(1 if is_forward else -1) or super().focusNextPrevChild(is_forward)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.overview:
            self.overview.dispose()
        self.closed.emit()
