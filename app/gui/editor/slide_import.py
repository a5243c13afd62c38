"""A dialog for importing slides from a built-in lesson or a lesson file."""

import itertools
from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtWidgets import QDialog, QListWidget, QWidget

from marginlab.app.document.lesson import Lesson, Slide
from marginlab.app.gui.dialogs.prompts import prompt_path
from marginlab.app.gui.panels.thumbnails import ThumbnailList
from marginlab.app.gui.session.window_session import Session
from marginlab.app.gui.widgets import create_button, create_hbox, create_label, create_vbox, set_properties
from marginlab.app.io import PROJECT_SUFFIX
from marginlab.app.io.lesson_catalog import load_courses
from marginlab.app.io.serialization import load_lesson
from marginlab.core.formatting import format_count


class SlideImportDialog(QDialog):
    def __init__(self, parent: QWidget, session: Session, on_accepted: Callable[[Sequence[Slide]], None]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Import slides")
        self._session, self._lessons = session, [*itertools.chain(*load_courses().values())]
        self._worker = session.jobs.create_worker()
        self.lesson_list = set_properties(QListWidget(), objectName="titles", accessibleName="Lessons", fixedWidth=250)
        self.lesson_list.ensurePolished()  # Polishing applies the style sheet's row padding before layout.
        self.lesson_list.addItems([lesson.title for lesson in self._lessons])
        self.thumbnail_list = set_properties(
            ThumbnailList(session, "Slides of the lesson", 208),
            wrapping=True,
            resizeMode=QListWidget.ResizeMode.Adjust,
            selectionMode=QListWidget.SelectionMode.MultiSelection,
        )
        self._add_button = set_properties(create_button("", self.accept), default=True)
        footer_layout = create_hbox(
            create_button("A file…", self._prompt_lesson_file),
            create_label("Click the slides that you want.", "muted"),
            spacing=12,
        )
        self.setLayout(
            create_vbox(
                create_hbox(self.lesson_list, self.thumbnail_list, spacing=10),
                create_hbox(footer_layout, None, create_button("Cancel", self.reject), self._add_button),
                spacing=10,
                margins=(16, 14),
            )
        )
        self.resize(970, 560)

        self.lesson_list.currentRowChanged.connect(self._show_lesson)
        self.thumbnail_list.itemSelectionChanged.connect(self._update_add_button)
        self.accepted.connect(lambda: on_accepted(self._get_selected_slides()))
        self.finished.connect(self.thumbnail_list.dispose)
        self.finished.connect(self._worker.dispose)
        self.lesson_list.setCurrentRow(0)

    def _get_selected_slides(self) -> list[Slide]:
        """Return the selected slides, or all slides if none is selected."""
        rows = sorted(index.row() for index in self.thumbnail_list.selectedIndexes())
        return [self.thumbnail_list.slides[row] for row in rows or range(self.thumbnail_list.count())]

    def _update_add_button(self) -> None:
        text = (
            f"Add {format_count(len(self._get_selected_slides()), 'slide')}"
            if self.thumbnail_list.selectedIndexes()
            else "Add all"
        )
        set_properties(self._add_button, text=text, accessibleName=text)

    def _show_lesson(self, row: int) -> None:
        self.thumbnail_list.clearSelection()
        self.thumbnail_list.clear_slides()
        self.thumbnail_list.show_slides(self._lessons[row].slides)
        self._update_add_button()

    def _prompt_lesson_file(self) -> None:
        def load_file(path: Path) -> None:
            self._session.jobs.submit_job(lambda _: load_lesson(str(path)), self._append_lesson, self._worker)

        prompt_path(self, "Import slides", f"marginlab (*{PROJECT_SUFFIX})", load_file)

    def _append_lesson(self, lesson: Lesson) -> None:
        self._lessons.append(lesson)
        self.lesson_list.addItem(lesson.title)
        self.lesson_list.setCurrentRow(len(self._lessons) - 1)
