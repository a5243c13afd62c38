"""The state of one window, with its edits, undo history and row selection."""

import contextlib
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal

from marginlab.app.document.document import Document
from marginlab.app.gui.session.project_file import Project, ProjectFile, UnsavedChangesTracker
from marginlab.app.gui.session.state import SessionState
from marginlab.app.gui.session.undo_history import UndoHistory
from marginlab.app.lessons.session import LessonSession
from marginlab.core import Learner, Refusal
from marginlab.core.arrays import IntArray, create_empty_indices
from marginlab.core.learners import LEARNERS


class DocumentStore(QObject):
    """Owns the current `SessionState`. All state changes go through `set_state`.

    `edit_state` and its callers push an undo entry, unless only `document.view` changes outside the editor.
    """

    state_changed = Signal()
    selection_changed = Signal()
    hovered_rows_changed = Signal()
    document_loaded = Signal()
    gesture_started = Signal(bool)  # The argument is `show_previous_model`.
    notice_posted = Signal(str)  # A transient message to display on the plot.

    def __init__(self, document: Document, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.state = SessionState(document, ProjectFile(document))
        self.history = UndoHistory()
        self.unsaved_changes = UnsavedChangesTracker()
        self.unsaved_changes.update_open_projects(self.state.get_open_projects())
        self.selected_rows: IntArray = create_empty_indices()
        self.hovered_rows: IntArray = create_empty_indices()  # The rows of the card line under the pointer.
        self.is_in_gesture = False
        self._last_loaded_document: Document | None = None
        self._cached_learners: dict[str, Learner] = {}
        self.external_learner = document.problem.learner if document.problem.learner.is_external else None
        if self.external_learner:  # An external learner is not in `LEARNERS`, so caching keeps it selectable.
            self._cached_learners[self.external_learner.name] = self.external_learner

    @property
    def document(self) -> Document:
        return self.state.document

    @property
    def lesson_session(self) -> LessonSession:
        return self.state.lesson_session

    def set_state(self, state: SessionState, *, undone_files: Collection[ProjectFile] = ()) -> None:
        """Make `state` current without an undo entry. `undone_files` are the projects whose creation was undone."""
        old_data, new_data = self.document.data, state.document.data
        self.state = state
        if self.unsaved_changes.update_open_projects(state.get_open_projects(), undone_files):
            self.notice_posted.emit("Your earlier work is not saved, but Undo brings it back.")
        if len(self.selected_rows) and (len(old_data), old_data.name) != (len(new_data), new_data.name):
            self.select_rows(create_empty_indices())
        self.state_changed.emit()

    def edit_state(
        self, undo_label: str, transform: Callable[[SessionState], SessionState], *, coalesce: bool = False
    ) -> None:
        """Apply `transform` as one undo entry. On `Refusal`, emit `notice_posted` and leave `state` unchanged.

        If `coalesce` is set, consecutive edits that have the same `undo_label` share one entry.
        """
        try:
            state = transform(self.state)
        except Refusal as refusal:
            self.notice_posted.emit(str(refusal))
            state = self.state
        has_undo_entry = self.is_in_gesture or (coalesce and self.history.is_coalescible(undo_label, self.state))
        if not has_undo_entry and state.has_undoable_changes_from(self.state):
            self.history.push_entry(undo_label, self.state)
        self.set_state(state)

    def edit_document(self, undo_label: str, transform: Callable[[Document], Document]) -> None:
        self.edit_state(undo_label, lambda state: replace(state, document=transform(state.document)))

    def set_view(self, **view_fields: Any) -> None:
        """Replace the `View` fields in `view_fields`. An undo entry is pushed only while a slide is being edited."""
        new_state = replace(self.state, document=self.document.with_view(**view_fields))
        self.edit_state("Change view", lambda _: new_state, coalesce=True)

    def load_document(self, undo_label: str, loader: Callable[[Document], Document]) -> None:
        """Replace the document with the result of `loader`, which has a different dataset.

        The result gets a new `ProjectFile`, so that saving does not overwrite the old document's file.
        In a lesson, it replaces only the current slide's document.
        """
        document = loader(self.document)
        if self.document.problem.equations and not document.problem.equations:
            document = document.with_layer("hand", False)  # Otherwise the layer would show its default line.
        if self.lesson_session.lesson:
            new_state = self.state.with_stashed_data(document, self._last_loaded_document)
        else:
            new_state = SessionState(document, ProjectFile(document))
        self._last_loaded_document = document
        self.edit_state(undo_label, lambda _: new_state)
        self.document_loaded.emit()

    def open_project(self, project: Project, project_file: ProjectFile) -> None:
        self.edit_state("Open", lambda state: state.with_project(project, project_file))
        self.document_loaded.emit()

    def restore_project(self, project: Project, project_file: ProjectFile) -> None:
        """Open the recovered `project` without an undo entry, because an undo would discard `project`."""
        self.set_state(self.state.with_project(project, project_file))
        self.document_loaded.emit()

    def apply_cached_learner(self, document: Document, learner_name: str) -> Document:
        """Return `document` with the learner `learner_name`, using its cached parameters or else its defaults."""
        self._cached_learners[document.problem.learner.name] = document.problem.requested_learner
        return document.with_learner(self._cached_learners.get(learner_name) or LEARNERS[learner_name]())

    def switch_learner(self, learner_name: str) -> None:
        self.edit_document("Change algorithm", lambda document: self.apply_cached_learner(document, learner_name))

    @contextlib.contextmanager
    def group_undo_steps(self, undo_label: str, *, show_previous_model: bool = False) -> Iterator[None]:
        """Treat the edits inside the block as one gesture, with one undo entry. Nested blocks join the outermost.

        With `show_previous_model`, the plot also shows the model from before the gesture.
        """
        if self.is_in_gesture:
            yield
            return
        initial_state, self.is_in_gesture = self.state, True
        self.gesture_started.emit(show_previous_model)
        try:
            yield
        finally:
            self.is_in_gesture = False
            if self.state.has_undoable_changes_from(initial_state):
                self.history.push_entry(undo_label, initial_state)
            self.set_state(self.state)

    def undo(self) -> None:
        if not self.is_in_gesture and self.history.undo_stack:
            undone_files = self.state.get_project_files().difference(
                *(entry.state.get_project_files() for entry in self.history.undo_stack)
            )
            self.set_state(self.history.undo_or_redo(self.state, is_undo=True), undone_files=undone_files)

    def redo(self) -> None:
        if not self.is_in_gesture and self.history.redo_stack:
            self.set_state(self.history.undo_or_redo(self.state, is_undo=False))

    def set_hovered_rows(self, rows: IntArray) -> None:
        if rows.tolist() != self.hovered_rows.tolist():
            self.hovered_rows = rows
            self.hovered_rows_changed.emit()

    def select_rows(self, rows: IntArray) -> None:
        self.selected_rows = rows
        self.selection_changed.emit()
