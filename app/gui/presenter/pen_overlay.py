"""Freehand drawing over a slide. Strokes are kept per slide until the presentation ends, and are never saved."""

import itertools
from collections import defaultdict

from PySide6.QtCore import QEvent, QObject, QPointF, QRect, Qt
from PySide6.QtGui import (
    QColor,
    QCursor,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QPen,
    QPixmap,
)
from PySide6.QtWidgets import QWidget

from marginlab.app.gui.session.store import DocumentStore
from marginlab.app.rendering import theme
from marginlab.app.rendering.scenes import configure_painter
from marginlab.app.rendering.styles import SELECTION_COLOR, with_opacity

_STROKE_WIDTH, _HALO_WIDTH = 0.0055, 0.013  # Fractions of the screen height, like stroke coordinates.
_MIN_STROKE_OFFSET = QPointF(1e-5, 0)  # Qt does not paint a zero-length stroke.

PenStroke = list[QPointF]


class PenOverlay(QWidget):
    """A drawing overlay that handles mouse, Esc and Undo events if `is_active`, and otherwise passes them through."""

    def __init__(self, store: DocumentStore, presenter: QWidget) -> None:
        super().__init__(presenter)
        self._store, self._slide_index = store, store.lesson_session.slide_index
        self._strokes_by_slide: defaultdict[int, list[PenStroke]] = defaultdict(list)
        self._active_stroke: PenStroke | None = None
        self.setAccessibleName("Pen")
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.is_active = False
        self._update_visibility()
        presenter.installEventFilter(self)
        presenter.addAction("Pen", QKeySequence("D"), self.toggle_active)
        presenter.addAction("Clear the drawing", QKeySequence("X"), self.clear_strokes)
        store.state_changed.connect(self._on_state_changed)

    @property
    def strokes(self) -> list[PenStroke]:
        return self._strokes_by_slide[self._slide_index]

    def toggle_active(self) -> None:
        self.is_active, self._active_stroke = not self.is_active, None
        self.setCursor(self._create_cursor())
        self._update_visibility()

    def clear_strokes(self) -> None:
        self.strokes.clear()
        self._update_visibility()

    def _remove_last_stroke(self) -> None:
        del self.strokes[-1:]
        self._update_visibility()

    def _on_state_changed(self) -> None:
        if self._slide_index != self._store.lesson_session.slide_index:
            self._slide_index, self._active_stroke = self._store.lesson_session.slide_index, None
            self._update_visibility()

    def _update_visibility(self) -> None:
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents, not self.is_active)
        self.setVisible(self.is_active or bool(self.strokes))
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.RightButton:
            self._remove_last_stroke()
        else:
            self._active_stroke = [event.position() / self.height()]
            self.strokes.append(self._active_stroke)
            self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._active_stroke:
            self._active_stroke.append(event.position() / self.height())
            self.update(self._compute_dirty_rect(self._active_stroke[-3:]))
        event.ignore()  # Propagate the event, so that the spotlight moves too.

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._active_stroke = None

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not (self.is_active and isinstance(event, QKeyEvent)):
            return False
        is_undo = event.matches(QKeySequence.StandardKey.Undo)
        if not (is_undo or event.key() == Qt.Key.Key_Escape):
            return False
        if event.type() == QEvent.Type.KeyPress:
            self._remove_last_stroke() if is_undo else self.toggle_active()
        event.accept()
        return True

    def _compute_dirty_rect(self, stroke: PenStroke) -> QRect:
        bounds = (
            _build_smooth_path(stroke).controlPointRect().adjusted(-_HALO_WIDTH, -_HALO_WIDTH, _HALO_WIDTH, _HALO_WIDTH)
        )
        return QRect((bounds.topLeft() * self.height()).toPoint(), (bounds.bottomRight() * self.height()).toPoint())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            configure_painter(painter, self.height())
            _paint_strokes(painter, self.strokes)

    def _create_cursor(self) -> QCursor:
        size_px = round(self.height() * _HALO_WIDTH) + 4
        pixmap = QPixmap(size_px, size_px)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            configure_painter(painter, self.height())
            _paint_strokes(painter, [[QPointF(size_px, size_px) / 2 / self.height()]])
        return QCursor(pixmap)


def _build_smooth_path(stroke: PenStroke) -> QPainterPath:
    """Return a path of quadratic curves through the segment midpoints of `stroke`, which rounds its corners."""
    path = QPainterPath(stroke[0])
    for point, next_point in itertools.pairwise(stroke[1:]):
        path.quadTo(point, (point + next_point) / 2)
    path.lineTo(stroke[-1] + _MIN_STROKE_OFFSET)
    return path


def _paint_strokes(painter: QPainter, strokes: list[PenStroke]) -> None:
    """Paint `strokes` with an outline in `SELECTION_COLOR`, which distinguishes them from decision boundaries."""
    paths = list(map(_build_smooth_path, strokes))
    for color, width in (
        (with_opacity(SELECTION_COLOR, 0.7), _HALO_WIDTH),
        (QColor(theme.LIGHT_THEME.foreground), _STROKE_WIDTH),
    ):
        for path in paths:
            painter.strokePath(path, QPen(color, width, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin))
