"""The undo and redo stacks of a window."""

from dataclasses import replace
from typing import NamedTuple

from marginlab.app.document.document import Document
from marginlab.app.gui.session.state import SessionState
from marginlab.app.plotting.view_model import has_same_plane

_MAX_ENTRIES = 1000
_MAX_BYTES = 400_000_000


class UndoEntry(NamedTuple):
    label: str
    state: SessionState


class UndoHistory:
    def __init__(self) -> None:
        self.undo_stack: list[UndoEntry] = []
        self.redo_stack: list[UndoEntry] = []

    def push_entry(self, label: str, previous_state: SessionState) -> None:
        self.undo_stack.append(UndoEntry(label, previous_state))
        self.redo_stack.clear()
        splits = {id(split := entry.state.document.problem.split): split for entry in self.undo_stack}.values()
        array_sizes = {
            id(array): array.nbytes
            for split in splits
            for array in (split.data.X, split.X, split.codes, split.train_rows)
        }
        if len(self.undo_stack) > _MAX_ENTRIES or (sum(array_sizes.values()) > _MAX_BYTES and len(self.undo_stack) > 3):
            del self.undo_stack[0]

    def is_coalescible(self, label: str, current_state: SessionState) -> bool:
        """Return whether the last undo entry has `label`, and the slide index and editing mode of `current_state`."""
        if self.redo_stack or not self.undo_stack:
            return False
        last_entry = self.undo_stack[-1]
        previous_session, current_session = last_entry.state.lesson_session, current_state.lesson_session
        has_same_mode = previous_session.mode is current_session.mode or not (
            previous_session.is_editing or current_session.is_editing
        )
        return (
            last_entry.label == label and previous_session.slide_index == current_session.slide_index and has_same_mode
        )

    def undo_or_redo(self, current_state: SessionState, *, is_undo: bool) -> SessionState:
        """Pop and return a state from `undo_stack` if `is_undo`, and otherwise from `redo_stack`.

        Outside the editor, the view of `current_state` is kept if the slide and the plotted plane are unchanged.
        """
        source_stack, target_stack = (
            (self.undo_stack, self.redo_stack) if is_undo else (self.redo_stack, self.undo_stack)
        )
        label, state = source_stack.pop()
        target_stack.append(UndoEntry(label, current_state))
        restored_session, current_session = state.lesson_session, current_state.lesson_session
        is_same_slide = state.document_file is current_state.document_file and restored_session.is_on_same_slide_as(
            current_session
        )
        is_editing = restored_session.is_editing or current_session.is_editing
        if is_editing or not is_same_slide or not has_same_plane(state.document, current_state.document):
            return state
        document = Document(state.document.problem, current_state.document.view)
        if document.problem.unannotated_problem != current_state.document.problem.unannotated_problem:
            document = document.with_view(step=None)
        if document.problem.equations != current_state.document.problem.equations:  # Restore their layer too.
            document = document.with_layer("hand", "hand" in state.document.view.layers)
        return replace(state, document=document)
