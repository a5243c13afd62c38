"""Lesson editing operations, each of which updates `SessionState` immediately."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal

from marginlab.app.document.document import Document
from marginlab.app.document.lesson import Slide, create_slide
from marginlab.app.document.questions import Question, StudentAnswer
from marginlab.app.gui.session.player import TimelinePlayer
from marginlab.app.gui.session.state import SessionState
from marginlab.app.gui.session.window_session import Session
from marginlab.app.lessons.question_templates import attach_question, sync_default_prompt
from marginlab.app.lessons.session import SlideMode, SlideState

_DEFAULT_LESSON_TITLE = "My lesson"


def _toggle_name(names: tuple[str, ...], name: str) -> tuple[str, ...]:
    return tuple(other_name for other_name in names if other_name != name) if name in names else (*names, name)


def _remove_slide_annotations(state: SessionState) -> Document:
    """Return `state.document` without the notes and frozen boundaries that belong to the current slide."""
    document, slide = state.document, state.effective_slide
    slide_problems = [source.problem for source in (slide.document, slide.outcome) if source] if slide else []
    return document.with_annotations(
        notes=tuple(
            note for note in document.problem.notes if all(note not in problem.notes for problem in slide_problems)
        ),
        frozen=tuple(
            boundary
            for boundary in document.problem.frozen
            if all(boundary not in problem.frozen for problem in slide_problems)
        ),
    )


class LessonEditor(QObject):
    slide_added = Signal()  # Emitted for a new slide that has no title yet.

    def __init__(self, session: Session, player: TimelinePlayer) -> None:
        super().__init__(session.store)
        self.session, self._player = session, player
        self._state_before_preview: SessionState | None = None  # Set while presenting from the editor.
        self._is_presenting = False
        session.store.state_changed.connect(self._on_state_changed)

    # Entering and leaving the editor

    def toggle_editing(self) -> None:
        self.set_slide_mode(
            SlideMode.VIEWING if self.session.store.lesson_session.is_editing else SlideMode.EDITING_SLIDE
        )

    def set_slide_mode(self, mode: SlideMode) -> None:
        self._player.stop()
        self.session.store.set_state(self.session.store.state.with_slide_mode(mode))

    def open_slide(self, slide_index: int) -> None:
        state = self.session.store.state
        if slide_index >= 0 and slide_index != state.lesson_session.slide_index:
            self._player.stop()
            self.session.store.set_state(state.with_slides(state.get_slide_states(), slide_index))

    def on_presentation_started(self) -> None:
        state = self.session.store.state
        self._is_presenting = True
        is_editing = state.lesson_session.is_editing
        self._state_before_preview = state.with_slide_mode(SlideMode.VIEWING) if is_editing else None
        self._on_state_changed()

    def on_presentation_stopped(self) -> None:
        """Return to the editor if the presentation started there, and clear the answers that the author entered."""
        earlier_state, self._state_before_preview, self._is_presenting = self._state_before_preview, None, False
        if earlier_state:
            self.session.store.edit_state("Clear trial answers", lambda state: state.with_answers_from(earlier_state))
            self.set_slide_mode(SlideMode.EDITING_SLIDE)

    def _on_state_changed(self) -> None:
        state, undo_stack = self.session.store.state, self.session.store.history.undo_stack
        if state.lesson_session.is_editing and self._is_presenting:  # Undo can restore an editing state.
            self.set_slide_mode(SlideMode.VIEWING)
        elif (
            state.lesson_session.is_editing
            and state.lesson_file
            and undo_stack
            and undo_stack[-1].state.lesson_session.is_editing
        ):
            # Clear `is_built_in` after an edit, so that a parameter change also counts as unsaved.
            state.lesson_file.is_built_in &= undo_stack[-1].state.lesson_file is not state.lesson_file

    # The slide list

    def add_slide(self) -> None:
        """Add a slide with `state.document`. Unless `is_editing`, the current slide's changes move to the new slide."""
        state = self.session.store.state
        self._insert_slides(
            "Add slide",
            [create_slide(_remove_slide_annotations(state))],
            moves_changes=not state.lesson_session.is_editing,
        )
        self.slide_added.emit()

    def add_text_slide(self) -> None:
        self._insert_slides(
            "Add slide",
            [Slide(self.session.store.document.with_annotations(notes=(), frozen=()), show=(), has_plot=False)],
        )
        self.slide_added.emit()

    def duplicate_slide(self) -> None:
        state = self.session.store.state
        self._insert_slides("Duplicate slide", [state.get_slide_states()[state.lesson_session.slide_index].to_slide()])

    def import_slides(self, slides: Sequence[Slide]) -> None:
        self._insert_slides("Import slides", slides)

    def _insert_slides(self, undo_label: str, new_slides: Sequence[Slide], *, moves_changes: bool = False) -> None:
        def edit_state(state: SessionState) -> SessionState:
            slide_states = state.get_slide_states()
            lesson_session, slide_index = state.lesson_session, state.lesson_session.slide_index
            if moves_changes and lesson_session.slide and not lesson_session.slide.question:
                slide_states[slide_index] = SlideState(lesson_session.slide)
            slide_states[slide_index + 1 : slide_index + 1] = (
                SlideState(replace(slide, answer=StudentAnswer())) for slide in new_slides
            )
            new_index, title = (slide_index + 1, "") if lesson_session.lesson else (0, _DEFAULT_LESSON_TITLE)
            return state.with_slides(slide_states, new_index, title).with_slide_mode(SlideMode.EDITING_SLIDE)

        self._apply_edit(undo_label, edit_state)

    def move_slide(self, offset: int) -> None:
        def edit_state(state: SessionState) -> SessionState:
            slide_states, slide_index = state.get_slide_states(), max(state.lesson_session.slide_index + offset, 0)
            slide_states.insert(slide_index, slide_states.pop(state.lesson_session.slide_index))
            return state.with_slides(slide_states, slide_index)

        self._apply_edit("Move slide", edit_state)

    def delete_slide(self) -> None:
        def edit_state(state: SessionState) -> SessionState:
            slide_states = state.get_slide_states()
            del slide_states[state.lesson_session.slide_index]
            return state.with_slides(slide_states, state.lesson_session.slide_index)

        self._apply_edit("Delete slide", edit_state)

    def _apply_edit(self, undo_label: str, edit_state: Callable[[SessionState], SessionState]) -> None:
        self._player.stop()
        self.session.store.edit_state(undo_label, edit_state)

    # The current slide. Consecutive keystrokes in one field share an undo entry.

    def set_lesson_title(self, title: str) -> None:
        if lesson := self.session.store.lesson_session.lesson:
            renamed_lesson = replace(lesson, title=title.strip() or _DEFAULT_LESSON_TITLE)
            self.session.store.edit_state("Name lesson", lambda state: state.with_lesson(renamed_lesson), coalesce=True)

    def update_slide(self, undo_label: str, *, coalesce: bool = False, **changes: Any) -> None:
        if slide := self.session.store.lesson_session.authored_slide:
            updated_slide = replace(slide, **changes)
            self.session.store.edit_state(undo_label, lambda state: state.with_slide(updated_slide), coalesce=coalesce)

    def set_slide_title(self, text: str) -> None:
        self.update_slide("Type title", coalesce=True, title=text)

    def set_slide_caption(self, text: str) -> None:
        """Set the slide's caption to `text`, or the question's prompt if the question is displayed."""
        if self.session.store.lesson_session.is_question_open:
            self.update_question("Type question", coalesce=True, prompt=text)
        else:
            self.update_slide("Type caption", coalesce=True, caption=text)

    def toggle_plot(self) -> None:
        if slide := self.session.store.lesson_session.authored_slide:
            self.update_slide("Change slide", has_plot=not slide.has_plot)

    def toggle_core(self) -> None:
        if slide := self.session.store.lesson_session.authored_slide:
            self.update_slide("Change slide", is_core=not slide.is_core)

    def toggle_steps(self) -> None:
        self._player.seek_to_step(0 if self.session.store.document.view.step is None else None)

    def toggle_item(self, name: str) -> None:
        if slide := self.session.store.lesson_session.authored_slide:
            self.update_slide("Change slide", show=_toggle_name(slide.show, name))

    def toggle_control(self, name: str) -> None:
        if slide := self.session.store.lesson_session.authored_slide:
            self.update_slide("Change slide", controls=_toggle_name(slide.controls, name))

    def update_question(self, undo_label: str, *, coalesce: bool = False, **changes: Any) -> None:
        if (slide := self.session.store.lesson_session.authored_slide) and (old_question := slide.question):
            new_question = sync_default_prompt(old_question, replace(old_question, **changes))
            if new_question != old_question:
                self.update_slide(undo_label, coalesce=coalesce, question=new_question, answer=StudentAnswer())

    def clear_outcome(self) -> None:
        if slide := self.session.store.lesson_session.authored_slide:
            self.session.store.edit_document("Keep the question's plot", lambda _: slide.document)

    def set_question(self, question: Question | None) -> None:
        def edit_state(state: SessionState) -> SessionState:
            slide_states = state.get_slide_states()
            slide_states[state.lesson_session.slide_index] = SlideState(
                attach_question(slide_states[state.lesson_session.slide_index].original, question)
            )
            return state.with_slides(slide_states, state.lesson_session.slide_index)

        self._apply_edit("Ask question" if question else "Remove question", edit_state)
