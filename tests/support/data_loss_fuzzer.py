"""A fuzzer that checks for data loss across two windows, slides, files and simulated crashes.

Every point, word and field value that it enters must remain in a file, a recovery snapshot or an undo stack until
it is overwritten or discarded. For a long run: ./run python -m tests.support.data_loss_fuzzer ACTIONS [SEED]
"""

import re
import sys
from dataclasses import fields, is_dataclass, replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPoint
from PySide6.QtGui import QTextCursor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit, QMessageBox

from marginlab.app.document.document import Document
from marginlab.app.document.lesson import Lesson
from marginlab.app.gui.editor.slide_import import SlideImportDialog
from marginlab.app.gui.main_window import MainWindow
from marginlab.app.gui.session import autosave
from marginlab.app.gui.session.worker import BackgroundWorker
from marginlab.app.gui.startup.recovery import prompt_recovery
from marginlab.app.io.serialization import load_lesson, load_project
from marginlab.app.lessons.session import SlideMode
from tests.support.gui_driver import process_events, wait_until
from tests.support.gui_fuzzer import GuiFuzzer, main

# Actions are classified by the labels of their undo entries.
_DATA_ENTRY_LABELS = {"Add point", "Spray points", "Move point", "Move points", "Edit point", "Paste cells"}
_DISCARDING_LABELS = {
    *("Move point", "Move points", "Edit point", "Erase points", "Delete points", "Clear points", "Remove class"),
    *("Restore slide", "Restore all slides", "Delete slide", "Open test points", "Paste cells"),
    *("Remove question", "Keep the question's plot", "Clear trial answers"),
}
# Actions that replace the displayed document. They must preserve edits, and loaded content is not tracked.
_REPLACING_LABELS = {"Open", "Open data", "Load data", "Close lesson", "Another one"}
_COMMON_COMMANDS = [
    *("pin", "freeze", "algorithm perceptron", "algorithm svm"),
    *("save", "save", "save as", "open", "open", "undo", "redo", "add", "add", "data moons", "data iris"),
    *("add slide", "next", "next", "previous", "previous", "restore", "close lesson", "slide later"),
    *("edit slide", "edit slide", "add text slide", "duplicate slide", "delete slide", "bring in", "present"),
]


# The only fields of a document whose changes may be lost. Any other field, including a new one, is tracked.
_UNTRACKED_VIEW_FIELDS = {
    *("axes", "projection", "slice_at", "frame", "zoom", "layers", "timeline", "step", "member", "mode", "lift"),
    *("panel", "drawer", "beside", "tried_weights", "roc_class"),
}
CONTENT_FIELDS = [
    (part.name, field.name)
    for part in fields(Document)
    for field in fields(part.type)
    if field.compare and not (part.name == "view" and field.name in _UNTRACKED_VIEW_FIELDS)
]


# This field tracks row identity across deletions within one session, and is empty after loading.
_UNSAVED_DATASET_FIELD = "deleted_row_ids"


def to_hashable(value):
    """Convert `value` to nested tuples that compare equal after saving and loading."""
    if is_dataclass(value):
        field_names = (field.name for field in fields(value) if field.name != _UNSAVED_DATASET_FIELD)
        return (type(value).__name__, *(to_hashable(getattr(value, name)) for name in field_names))
    if isinstance(value, np.ndarray):
        return value.shape, hash(value.astype(float).tobytes())
    return tuple(map(to_hashable, value)) if isinstance(value, tuple | list) else value


def get_field_entries(document, excluded_names=()):
    """Return a (field name, value) pair for each content field of `document` that is not in `excluded_names`."""
    return {
        (name, to_hashable(getattr(getattr(document, section_name), name)))
        for section_name, name in CONTENT_FIELDS
        if section_name not in excluded_names and name not in excluded_names
    }


def get_slide_documents(slide):
    attempts = [slide, *slide.answer.practice]
    documents = [document for attempt in attempts for document in (attempt.document, attempt.answer.work)]
    return list(filter(None, [*documents, slide.outcome]))


def collect_entries(*projects):
    """Return the points, the field values and the words from `type_random_word` that are in `projects`."""
    slides = [slide for project in projects if isinstance(project, Lesson) for slide in project.slides]
    documents = [project for project in projects if not isinstance(project, Lesson)]
    documents += [document for slide in slides for document in get_slide_documents(slide)]
    slide_texts = (f"{slide.title} {slide.caption} {slide.question and slide.question.prompt}" for slide in slides)
    points = {tuple(row) for data in {document.data for document in documents} for row in data.X.tolist()}
    field_entries = {entry for document in documents for entry in get_field_entries(document)}
    return points | field_entries | set(re.findall(r"w\d{5}", " ".join(slide_texts)))


def is_field_entry(entry):
    return isinstance(entry, tuple) and isinstance(entry[0], str)


def get_open_projects(state):
    """Return the document and the lesson of `state`, with each slide's modified document in place of its original."""
    slides = []
    for index, (slide, modified_document) in enumerate(
        zip(state.lesson_session.slides, state.lesson_session.modified_documents, strict=True)
    ):
        document = state.document if index == state.lesson_session.slide_index else modified_document
        if index == state.lesson_session.slide_index and state.lesson_session.mode is SlideMode.EDITING_OUTCOME:
            slide = replace(slide, question=replace(slide.question, outcome=document))
        elif (
            document
            and slide.question
            and not (index == state.lesson_session.slide_index and state.lesson_session.is_editing)
        ):
            slide = slide.with_active_answer(replace(slide.active_variant.answer, work=document))
        elif document:
            slide = replace(slide, document=document)
        slides.append(slide)
    return [state.user_document, Lesson("", tuple(slides))]


class DataLossFuzzer(GuiFuzzer):
    def __init__(self, window, seed, output_directory):
        super().__init__(window, seed, output_directory)
        self.tracked_entries = set()

    def wait_until_idle(self):
        def is_idle(window):
            return window.session.scheduler.is_idle and not any(
                worker.is_busy for worker in window.findChildren(BackgroundWorker)
            )

        wait_until(lambda: all(map(is_idle, MainWindow.open_windows)))

    def activate_window(self, window):
        self.window, self.session = window, window.session
        self.active_window.show()
        self.active_window.activateWindow()

    def get_open_dialogs(self):
        return [dialog for dialog in self.active_window.findChildren(QDialog) if dialog.isVisible()]

    def perform_random_action(self):
        actions = [
            super().perform_random_action,
            self.perform_gesture,
            self.trigger_common_command,
            self.edit_points_table,
            self.start_lesson,
        ]
        actions += [self.switch_window, self.close_window, self.simulate_crash_and_restore_windows]
        actions += [self.type_equation, self.edit_annotation, self.use_random_control]
        weights = [20, 15, 45, 5, 2, 4, 2 if len(MainWindow.open_windows) <= 2 else 40, 1, 4, 4, 6]
        if self.session.store.lesson_session.is_editing:
            actions, weights = (
                [
                    *actions,
                    self.type_random_word,
                    self.drag_in_slide_list,
                    self.trigger_editor_menu_action,
                    self.interact_with_question_form,
                ],
                [*weights, 25, 8, 16, 12],
            )
        self.run_and_track_action(actions[0] if self.get_open_dialogs() else self.random.choices(actions, weights)[0])
        if not MainWindow.open_windows:
            self.activate_window(MainWindow())

    def run_and_track_action(self, action):
        session, history, old_windows = self.session, self.session.store.history, list(MainWindow.open_windows)
        old_entries, old_undo_stack = collect_entries(*get_open_projects(session.store.state)), list(history.undo_stack)
        old_redo_stack, old_state = list(history.redo_stack), session.store.state
        action()
        self.wait_until_idle()
        new_entries = collect_entries(*get_open_projects(session.store.state))
        undo_labels = {
            undo_entry.label
            for undo_entry in history.undo_stack
            if not any(undo_entry is old_entry for old_entry in old_undo_stack)
        }
        is_undo_or_redo = len(history.redo_stack) > len(old_redo_stack) or (
            old_redo_stack and undo_labels == {old_redo_stack[-1].label}
        )
        if is_undo_or_redo or undo_labels & _DISCARDING_LABELS:
            self.tracked_entries -= old_entries - new_entries
        if undo_labels and undo_labels <= _DATA_ENTRY_LABELS and not is_undo_or_redo:
            self.tracked_entries |= {entry for entry in new_entries - old_entries if not is_field_entry(entry)}
        if not (is_undo_or_redo or undo_labels & _REPLACING_LABELS):
            self.track_field_edits(old_state, session.store.state, old_entries, new_entries)
        elif session.store.lesson_session.lesson and undo_labels & {"Load data", "Open data"}:
            # A slide keeps its learner, but the data-dependent parameters are recomputed.
            self.tracked_entries -= {
                entry for entry in old_entries - new_entries if entry[0] in ("learner", "auto_params")
            }
        if self.window not in MainWindow.open_windows and MainWindow.open_windows:
            self.activate_window(MainWindow.open_windows[0])
        if old_windows != MainWindow.open_windows or self.random.random() < 0.1:
            self.assert_no_data_loss()

    def track_field_edits(self, old_state, new_state, old_entries, new_entries):
        """Update `tracked_entries` with the field values that changed from `old_state` to `new_state`."""
        self.tracked_entries -= set(filter(is_field_entry, old_entries - new_entries))
        project_file = new_state.lesson_file or new_state.document_file
        if (old_state.slide_key, old_state.document_file) != (new_state.slide_key, new_state.document_file):
            return
        excluded_names = ["view"] if new_state.lesson_session.lesson and not new_state.lesson_session.is_editing else []
        if project_file.is_built_in:
            excluded_names += ["learner", "auto_params"]
        loaded_entries = collect_entries(project_file.saved_project) if project_file.saved_project else set()
        self.tracked_entries |= get_field_entries(new_state.document, excluded_names) & (
            new_entries - old_entries - loaded_entries
        )

    def collect_entries_on_disk(self):
        paths = [
            *self.output_directory.glob("*.marginlab"),
            *autosave._get_recovery_directory().glob("*/[0-9]*.marginlab"),
        ]
        return collect_entries(*map(load_project, paths))

    def assert_no_data_loss(self):
        states = [window.session.store.state for window in MainWindow.open_windows]
        states += [
            undo_entry.state
            for window in MainWindow.open_windows
            for undo_entry in window.session.store.history.undo_stack
        ]
        entries_in_memory = collect_entries(*(project for state in states for project in get_open_projects(state)))
        assert not self.tracked_entries - entries_in_memory - self.collect_entries_on_disk()

    def trigger_common_command(self):
        if not self.window.presenter:
            self.window.menu_manager.actions[self.random.choice(_COMMON_COMMANDS)].trigger()
        elif self.random.random() < 0.3:
            self.window.presenter.close()

    def type_random_word(self):
        """Append a random word to the title or the caption, leaving its editor open for the next action."""
        slide_view, word = (
            self.window.central_stack.editor.slide_editor.slide_view,
            f"w{self.random.randrange(10**5):05}",
        )
        text_edit = self.random.choice([slide_view.title_edit, slide_view.caption_edit])
        text_edit.setFocus()
        text_edit.moveCursor(QTextCursor.MoveOperation.End)
        QTest.keyClicks(text_edit, self.random.choice([" ", " ", " $", " *", " {"]) + word)
        self.tracked_entries.add(word)

    def drag_in_slide_list(self):
        viewport = self.window.central_stack.editor.slide_list.thumbnail_list.viewport()
        max_y = min(viewport.height(), 100 * len(self.session.store.lesson_session.slides))
        self.drag_on_widget(viewport, *(QPoint(30, self.random.randrange(max_y)) for _ in range(2)), move_count=2)

    def trigger_editor_menu_action(self):
        editor_bar = self.window.central_stack.editor.editor_bar
        menu = self.random.choice([editor_bar.contents_menu, editor_bar.questions_menu, editor_bar.questions_menu])
        menu.aboutToShow.emit()
        self.random.choice(
            menu.actions() + (editor_bar.controls_menu.actions()[:4] if menu is editor_bar.contents_menu else [])
        ).trigger()

    def interact_with_question_form(self):
        self.use_random_control(self.window.central_stack.question_page)

    def edit_points_table(self):
        self.window.session.store.set_view(drawer="points")
        self.wait_until_idle()
        view, model = self.points_page.view, self.points_page.model
        if view.isVisible() and model.rowCount():
            self.type_in_cells(view, model.index(self.random.randrange(model.rowCount()), 0))

    def start_lesson(self):
        self.window.lesson_controller.open_lesson(load_lesson(self.random.choice(["threshold", "widest-margin"])))

    def switch_window(self):
        self.run_and_track_action(self.window.commit_pending_input)
        other_windows = [window for window in MainWindow.open_windows if window is not self.window]
        self.activate_window(self.random.choice(other_windows) if other_windows else self.window.open_window())

    def close_window(self):
        if self.window.presenter:
            self.window.presenter.close()
        self.window.close()

    def simulate_crash_and_restore_windows(self):
        self.run_and_track_action(self.window.commit_pending_input)
        for window in list(MainWindow.open_windows):
            window.close_with_recovery_snapshot()
        assert not self.tracked_entries - self.collect_entries_on_disk()
        self.activate_window(MainWindow())
        prompt_recovery(self.window)
        for dialog in self.get_open_dialogs():
            dialog.defaultButton().click()

    def respond_to_dialog(self, dialog):
        if isinstance(dialog, QMessageBox):
            self.click_dialog_button(
                self.random.choice([dialog.defaultButton() or dialog.buttons()[0], *dialog.buttons()])
            )
        elif isinstance(dialog, QFileDialog) and dialog.defaultSuffix() == "marginlab":
            self.accept_save_dialog(dialog, self.output_directory / f"{self.random.randrange(3)}.marginlab")
        elif isinstance(dialog, SlideImportDialog):
            dialog.thumbnail_list.item(self.random.randrange(dialog.thumbnail_list.count())).setSelected(True)
            dialog.accept()
        else:
            super().respond_to_dialog(dialog)

    def accept_save_dialog(self, dialog, path):
        if path.exists():  # The fuzzer confirms the dialog's overwrite prompt.
            self.tracked_entries -= collect_entries(load_project(path))
        dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()

    def click_dialog_button(self, button):
        message = button.window().text()
        if button.text().startswith("Discard"):
            self.tracked_entries -= collect_entries(
                *(project for _, project in self.session.store.unsaved_changes.get_unsaved_projects())
            )
        elif button.text() == "Replace":
            self.tracked_entries -= collect_entries(load_project(self.output_directory / Path(message.split()[0])))
        button.click()

    def run_actions(self, action_count):
        for _ in range(action_count):
            self.perform_random_action()
        self.save_and_close_all_windows()
        assert not self.tracked_entries - self.collect_entries_on_disk()

    def save_and_close_all_windows(self):
        self.run_and_track_action(self.window.commit_pending_input)
        for window in MainWindow.open_windows:
            self.activate_window(window)
            while dialogs := self.get_open_dialogs():
                dialogs[-1].reject()
                process_events()
        while MainWindow.open_windows:
            self.activate_window(MainWindow.open_windows[0])
            dialog = next(reversed(self.get_open_dialogs()), None)
            if isinstance(dialog, QFileDialog):
                self.accept_save_dialog(
                    dialog, self.output_directory / f"last {len(list(self.output_directory.iterdir()))}.marginlab"
                )
            elif dialog:
                (dialog.defaultButton() or dialog.buttons()[0]).click()
            else:
                self.close_window()
            self.wait_until_idle()


if __name__ == "__main__":
    sys.exit(main(DataLossFuzzer, *map(int, sys.argv[1:])))
