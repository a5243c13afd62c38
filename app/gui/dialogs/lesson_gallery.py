"""The gallery of built-in lessons, grouped by course, with thumbnails."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QImage, QPixmap
from PySide6.QtWidgets import QDialog, QListWidget, QListWidgetItem, QWidget

from marginlab.app import platform_info
from marginlab.app.document.document import Document
from marginlab.app.document.lesson import Lesson
from marginlab.app.gui.session.window_session import Session
from marginlab.app.gui.widgets import create_button, create_hbox, create_label, create_vbox, set_properties
from marginlab.app.io.lesson_catalog import describe_core_slides, load_courses
from marginlab.app.rendering import theme
from marginlab.app.rendering.export.drawings import render_image
from marginlab.app.rendering.export.figure_drawings import create_thumbnail_drawing
from marginlab.app.rendering.export.output_settings import OutputSettings
from marginlab.core import Monitor
from marginlab.core.formatting import format_count

_THUMBNAIL_SIZE, _CELL_SIZE = QSize(156, 84), QSize(176, 132)
_COLUMN_COUNT = 5
_CORE_MARK = "★ "


def _select_cover_document(lesson: Lesson) -> Document:
    """Return the thumbnail document of `lesson`: that of the slide at one third of its non-question plot slides.

    If `lesson` has no such slides, return the document of its first slide.
    """
    plot_slides = [slide for slide in lesson.slides if slide.has_plot and not slide.question] or lesson.slides[:1]
    return plot_slides[(len(plot_slides) - 1) // 3].document


class LessonGalleryDialog(QDialog):
    _thumbnail_rendered = Signal(int, QImage)

    def __init__(self, parent: QWidget, session: Session, on_select: Callable[[Lesson], None]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Lessons")
        self._on_select = on_select
        self._items: list[QListWidgetItem] = []
        layout = create_vbox(spacing=4, margins=(16, 12))
        for title, lessons in load_courses().items():
            layout.addWidget(create_label(title, "title"))
            layout.addWidget(self._create_course_list(title, lessons), 1)
        present_shortcut = "⌘Return" if platform_info.IS_MAC else "F5"
        hint_label = create_label(
            f"Every slide is live. {present_shortcut} presents, → then moves on, and R restores the slide.\n"
            f"{_CORE_MARK}marks the core path, a 90-minute lecture per course: Lessons → Follow the core path.",
            "muted",
        )
        layout.addLayout(create_hbox(hint_label, None, create_button("Close", self.reject)))
        self.setLayout(layout)
        self.resize(_COLUMN_COUNT * _CELL_SIZE.width() + 50, 4 * _CELL_SIZE.height() + 140)

        image_size = _THUMBNAIL_SIZE * 2 * self.devicePixelRatioF()
        output_settings = OutputSettings(image_size.width(), image_size.height(), theme=theme.get_current_theme())
        cover_documents = [_select_cover_document(lesson) for lessons in load_courses().values() for lesson in lessons]

        def render_thumbnails(monitor: Monitor) -> None:
            for index, cover_document in enumerate(cover_documents):
                monitor.raise_if_canceled()
                self._thumbnail_rendered.emit(
                    index,
                    render_image(create_thumbnail_drawing(cover_document, output_settings, monitor), output_settings),
                )

        self._thumbnail_rendered.connect(self._show_thumbnail)
        worker = session.jobs.create_worker()
        self.finished.connect(worker.shut_down)
        self.finished.connect(worker.dispose)
        session.jobs.submit_jit_job(render_thumbnails, lambda _: None, worker)

    def _create_course_list(self, title: str, lessons: list[Lesson]) -> QListWidget:
        list_widget = set_properties(
            QListWidget(), accessibleName=title, objectName="course", viewMode=QListWidget.ViewMode.IconMode
        )
        set_properties(
            list_widget,
            iconSize=_THUMBNAIL_SIZE,
            gridSize=_CELL_SIZE,
            wordWrap=True,
            cursor=Qt.CursorShape.PointingHandCursor,
        )
        set_properties(list_widget, movement=QListWidget.Movement.Static, resizeMode=QListWidget.ResizeMode.Adjust)
        placeholder_pixmap = QPixmap(_THUMBNAIL_SIZE)
        placeholder_pixmap.fill(QColor(theme.get_current_theme().panel_background))
        for lesson in lessons:
            self._items.append(
                item := QListWidgetItem(
                    QIcon(placeholder_pixmap), _CORE_MARK * bool(lesson.core_indices) + lesson.title, list_widget
                )
            )
            item.setSizeHint(_CELL_SIZE - QSize(6, 2))
            item.setToolTip(
                "; ".join(filter(None, [format_count(len(lesson.slides), "slide"), describe_core_slides(lesson)]))
            )
        for signal in (list_widget.itemClicked, list_widget.itemActivated):
            signal.connect(lambda item: self._open_lesson(lessons[list_widget.row(item)]))
        return list_widget

    def _show_thumbnail(self, index: int, image: QImage) -> None:
        icon = QIcon()
        for mode in (QIcon.Mode.Normal, QIcon.Mode.Selected):
            icon.addPixmap(QPixmap.fromImage(image), mode)
        self._items[index].setIcon(icon)

    def _open_lesson(self, lesson: Lesson) -> None:
        if self.isVisible():
            self.accept()
            self._on_select(lesson)
