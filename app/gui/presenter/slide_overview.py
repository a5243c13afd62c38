"""A grid of all slides over the presenter window, for jumping to one of them."""

import math

from PySide6.QtCore import QEvent, QObject, QRect, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QWidget

from marginlab.app.gui.panels.thumbnails import ThumbnailList
from marginlab.app.gui.session.window_session import Session

_MIN_COLUMNS, _MAX_COLUMNS = 3, 6  # The grid scrolls if the slides do not fit.
_SCREEN_WIDTH_FRACTION = 0.9
_SCROLL_BAR_WIDTH_PX = 20


class SlideOverview(QFrame):
    """A grid of slide thumbnails. While visible, the grid consumes all key events, so shortcuts are disabled."""

    slide_selected = Signal(int)

    def __init__(self, session: Session, presenter: QWidget) -> None:
        super().__init__(presenter)
        self.setObjectName("side")
        self._session, self._presenter = session, presenter
        self._thumbnail_list: ThumbnailList | None = None
        self._thumbnail_width = 0
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_overview(self) -> None:
        state, lesson_session = self._session.store.state, self._session.store.lesson_session
        column_count = min(max(math.ceil(math.sqrt(len(lesson_session.slides))), _MIN_COLUMNS), _MAX_COLUMNS)
        self.setGeometry(self._presenter.rect())
        thumbnail_list = self._get_thumbnail_list(round(self.width() * _SCREEN_WIDTH_FRACTION / column_count))
        thumbnail_list.show_slides(state.build_modified_slides())
        thumbnail_list.setCurrentRow(lesson_session.slide_index)
        tile_width, tile_height = thumbnail_list.tile_size.toTuple()
        grid_rect = QRect(
            0,
            0,
            tile_width * column_count + _SCROLL_BAR_WIDTH_PX,
            tile_height * math.ceil(len(lesson_session.slides) / column_count) + 4,
        )
        grid_rect.moveCenter(self.rect().center())
        thumbnail_list.setGeometry(grid_rect & self.rect())
        self.show()
        self.raise_()
        thumbnail_list.setFocus()

    def dispose(self) -> None:
        if self._thumbnail_list:
            self._thumbnail_list.dispose()
            self._thumbnail_list.deleteLater()
            self._thumbnail_list = None

    def _get_thumbnail_list(self, width_px: int) -> ThumbnailList:
        """Return a `ThumbnailList` with thumbnails of width `width_px`. The list is cached until `width_px` changes."""
        if self._thumbnail_list is None or width_px != self._thumbnail_width:
            self.dispose()
            self._thumbnail_list, self._thumbnail_width = ThumbnailList(self._session, "All slides", width_px), width_px
            self._thumbnail_list.setParent(self)
            self._thumbnail_list.setWrapping(True)
            self._thumbnail_list.setStyleSheet("QListView { border: none; outline: none; background: transparent; }")
            self._thumbnail_list.clicked.connect(self._select_current_slide)
            self._thumbnail_list.installEventFilter(self)
        return self._thumbnail_list

    def _close_overview(self) -> None:
        self.hide()
        self._presenter.setFocus()

    def _select_current_slide(self) -> None:
        self._close_overview()
        if self._thumbnail_list and self._thumbnail_list.currentRow() != self._session.store.lesson_session.slide_index:
            self.slide_selected.emit(self._thumbnail_list.currentRow())

    def mousePressEvent(self, event: QEvent) -> None:
        self._close_overview()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or event.type() == QEvent.Type.KeyRelease:
            return False
        if event.type() == QEvent.Type.ShortcutOverride:
            event.accept()
        elif event.key() in (Qt.Key.Key_Escape, Qt.Key.Key_O):
            self._close_overview()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._select_current_slide()
        else:
            return False
        return True
