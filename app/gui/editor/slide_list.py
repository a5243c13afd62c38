"""The column of slide thumbnails in the editor. A click opens a slide, and a drag reorders it."""

import contextlib
from collections.abc import Mapping

from PySide6.QtCore import QEvent, QPoint, QSignalBlocker, Qt
from PySide6.QtGui import QAction, QContextMenuEvent, QHideEvent, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QListWidget, QMenu

from marginlab.app.gui.panels.thumbnails import ThumbnailList
from marginlab.app.gui.session.lesson_editor import LessonEditor
from marginlab.app.gui.widgets import SessionPanel, create_action_button, create_vbox

_ADD_BUTTON_LABELS = {"add slide": "Slide", "add text slide": "Text slide", "bring in": "From a lesson…"}


class _ReorderableThumbnailList(ThumbnailList):
    def __init__(self, lesson_editor: LessonEditor, actions: Mapping[str, QAction]) -> None:
        super().__init__(lesson_editor.session, "Slides", 128)
        self._lesson_editor, self._delete_action = lesson_editor, actions["delete slide"]
        self._drag_context, self._is_dragging = contextlib.ExitStack(), False
        self._context_menu = QMenu(self)
        self._context_menu.addActions(
            [actions[name] for name in ("duplicate slide", "slide earlier", "slide later", "delete slide")]
        )
        self.setObjectName("strip")
        self.setFlow(QListWidget.Flow.TopToBottom)
        self.setFixedWidth(self.tile_size.width() + 12)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.currentRowChanged.connect(lesson_editor.open_slide)

    def _get_slide_index_at(self, pixel: QPoint) -> int:
        return (pixel.y() + self.verticalOffset()) // self.tile_size.height()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._end_drag()
        if 0 <= (slide_index := self._get_slide_index_at(event.position().toPoint())) < self.count():
            self._lesson_editor.open_slide(slide_index)
            self._is_dragging = event.button() == Qt.MouseButton.LeftButton

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        slide_index = min(max(self._get_slide_index_at(event.position().toPoint()), 0), self.count() - 1)
        if self._is_dragging and (offset := slide_index - self._session.store.lesson_session.slide_index):
            self._drag_context.enter_context(self._session.store.group_undo_steps("Move slide"))
            self.viewport().setCursor(Qt.CursorShape.ClosedHandCursor)
            self._lesson_editor.move_slide(offset)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._end_drag()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._end_drag()

    def _end_drag(self) -> None:
        self._is_dragging = False
        self.viewport().unsetCursor()
        self._drag_context.close()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self._context_menu.popup(event.globalPos())

    def event(self, event: QEvent) -> bool:
        """Make the Delete key delete the slide, instead of the selected points, while the list has focus."""
        if not (isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Delete):
            return super().event(event)
        if event.type() == QEvent.Type.KeyPress:
            self._delete_action.trigger()
        event.accept()
        return True


class SlideList(SessionPanel):
    def __init__(self, lesson_editor: LessonEditor, actions: Mapping[str, QAction]) -> None:
        super().__init__(lesson_editor.session)
        self.thumbnail_list = _ReorderableThumbnailList(lesson_editor, actions)
        add_buttons = [create_action_button(actions[name], text, "option") for name, text in _ADD_BUTTON_LABELS.items()]
        self.setLayout(create_vbox(self.thumbnail_list, *add_buttons, spacing=0, margins=(2, 5)))

    def sync_with_session(self) -> None:
        state, lesson_session = self.session.store.state, self.session.store.lesson_session
        if lesson_session.is_editing:
            with QSignalBlocker(self.thumbnail_list):
                self.thumbnail_list.show_slides(state.build_modified_slides())
                self.thumbnail_list.setCurrentRow(lesson_session.slide_index)
