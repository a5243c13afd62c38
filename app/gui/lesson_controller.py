"""Opens lessons and navigates between their slides."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtWidgets import QWidget

from marginlab.app.document.lesson import Lesson
from marginlab.app.gui.dialogs.prompts import open_dialog
from marginlab.app.gui.session import quiz
from marginlab.app.gui.session.player import TimelinePlayer
from marginlab.app.gui.session.project_file import ProjectFile
from marginlab.app.gui.session.state import SessionState
from marginlab.app.gui.session.window_session import Session
from marginlab.app.io.lesson_catalog import find_next_lesson
from marginlab.app.lessons.pages import find_next_navigation_step


class LessonController:
    def __init__(self, window: QWidget, session: Session, player: TimelinePlayer) -> None:
        self._window, self._session, self._player = window, session, player
        self.is_core_only = False  # If True, navigation skips the slides and lessons that are not on the core path.
        self._last_states: dict[str, SessionState] = {}  # The last state of each built-in lesson, by title.
        self._state_at_last_slide: SessionState | None = None  # Set when the user navigates past the end.
        session.store.state_changed.connect(self._store_built_in_lesson_state)

    def open_lesson(self, lesson: Lesson) -> None:
        """Open the built-in `lesson`, restoring any changes made to it earlier in this window."""
        earlier_state = self._last_states.get(lesson.title)
        if earlier_state and earlier_state.lesson_file and earlier_state.lesson_file.is_built_in:
            self._session.store.edit_state("Open", lambda state: state.with_resumed_lesson(earlier_state))
            self._session.store.document_loaded.emit()
        else:
            self._session.store.open_project(lesson, ProjectFile(lesson, is_built_in=True))
        self._move_to_core_slide()

    def set_core_only(self, is_core_only: bool) -> None:
        """Set whether navigation follows the core path. If `is_core_only`, move to a slide on that path."""
        self.is_core_only = is_core_only
        self._move_to_core_slide()

    def _move_to_core_slide(self) -> None:
        lesson_session = self._session.store.lesson_session
        if lesson_session.lesson and lesson_session.slide_index not in self._get_navigable_indices():
            self.move_by_slides(self.find_slide_offset(1) or self.find_slide_offset(-1))

    def _get_navigable_indices(self) -> Sequence[int]:
        """Return `lesson.core_indices` if `is_core_only` applies and they are not empty, and otherwise all indices."""
        lesson_session = self._session.store.lesson_session
        if self.is_core_only and lesson_session.lesson and not lesson_session.is_editing:
            return lesson_session.lesson.core_indices or range(len(lesson_session.slides))
        return range(len(lesson_session.slides))

    def find_slide_offset(self, direction: int) -> int:
        """Return the offset of the nearest navigable slide in `direction` (±1), or 0 if there is no such slide."""
        offsets = (index - self._session.store.lesson_session.slide_index for index in self._get_navigable_indices())
        return min((offset for offset in offsets if offset * direction > 0), key=abs, default=0)

    def move_to_adjacent_slide(self, direction: int) -> None:
        """Move to the nearest navigable slide in `direction` (±1), if such a slide exists."""
        if offset := self.find_slide_offset(direction):
            self.move_by_slides(offset)

    def _return_to_previous_slide(self) -> None:
        if offset := self.find_slide_offset(-1):
            self.move_by_slides(offset, to_last_step=True)

    def _store_built_in_lesson_state(self) -> None:
        state = self._session.store.state
        if (
            (lesson_file := state.lesson_file)
            and lesson_file.is_built_in
            and isinstance(lesson_file.saved_project, Lesson)
        ):
            self._last_states[lesson_file.saved_project.title] = state

    def close_lesson(self) -> None:
        self._player.stop()
        self._session.store.edit_state("Close lesson", SessionState.without_lesson)

    def navigate_lesson(self, direction: int, *, is_presenting: bool = False) -> None:
        """Move one timeline step, or one slide if no step remains. `direction` is 1 (forward) or −1 (backward).

        If `is_presenting`, the question's answer and then the caption's hidden lines precede the timeline steps.
        """
        session, slide = self._session, self._session.store.lesson_session.slide
        if slide is None:
            self._player.move_by_steps(direction)
        elif session.store.lesson_session.is_editing:  # Stepping would change the slide's initial step.
            self.move_by_slides(direction)
        elif session.store.lesson_session.active_question:
            if direction < 0:
                self._return_to_previous_slide()
            elif is_presenting:
                quiz.reveal_answer(session)
            else:  # Navigation outside presenter mode must not reveal the answer.
                self._advance_to_next_slide()
        elif is_presenting and direction > 0 and session.store.lesson_session.has_hidden_lines:
            self._move_by_pauses(1)
        elif (
            step := find_next_navigation_step(slide, session.store.document, session.scheduler.view_model, direction)
        ) is not None:
            self._player.seek_to_step(step)
        elif is_presenting and direction < 0 and session.store.lesson_session.passed_pause_count:
            self._move_by_pauses(-1)
        elif direction > 0:
            self._advance_to_next_slide()
        else:
            self._return_to_previous_slide()

    def _advance_to_next_slide(self) -> None:
        if offset := self.find_slide_offset(1):
            self.move_by_slides(offset)
        else:
            self._handle_lesson_end()

    def _move_by_pauses(self, offset: int) -> None:
        state = self._session.store.state
        passed_pause_count = state.lesson_session.passed_pause_count + offset
        lesson_session = replace(state.lesson_session, passed_pause_count=passed_pause_count)
        self._session.store.set_state(replace(state, lesson_session=lesson_session))

    def _handle_lesson_end(self) -> None:
        state, next_lesson = self._session.store.state, self.get_next_lesson()
        if next_lesson and state is self._state_at_last_slide:
            self.open_lesson(next_lesson)
        else:
            self._state_at_last_slide = state
            next_lesson_hint = f" Click again for “{next_lesson.title}”." if next_lesson else ""
            self._session.store.notice_posted.emit(f"That was the last slide.{next_lesson_hint}")

    def get_next_lesson(self) -> Lesson | None:
        """Return the next built-in lesson if the last slide of a built-in lesson is displayed, or else None."""
        state, lesson_session = self._session.store.state, self._session.store.lesson_session
        is_at_end = not self.find_slide_offset(1) and not lesson_session.is_editing
        if (lesson_file := state.lesson_file) and lesson_file.is_built_in and is_at_end:
            return (
                find_next_lesson(lesson_file.saved_project, is_core_only=self.is_core_only)
                if isinstance(lesson_file.saved_project, Lesson)
                else None
            )
        return None

    def go_to_next_slide_or_lesson(self) -> None:
        if next_lesson := self.get_next_lesson():
            self.open_lesson(next_lesson)
        else:
            self.move_to_adjacent_slide(1)

    def move_by_slides(self, offset: int, *, to_last_step: bool = False) -> None:
        """Move by `offset` slides, without an undo entry. If `to_last_step`, open the slide at its last step."""
        state = self._session.store.state
        if 0 <= state.lesson_session.slide_index + offset < len(state.lesson_session.slides):
            self._player.stop()
            new_state = state.with_slides(state.get_slide_states(), state.lesson_session.slide_index + offset)
            if (
                to_last_step
                and new_state.document.view.step is not None
                and not new_state.lesson_session.active_question
            ):
                new_state = replace(new_state, document=new_state.document.with_view(step=-1))
            self._session.store.set_state(new_state)
            if to_last_step and new_state.lesson_session.pause_count:
                self._move_by_pauses(new_state.lesson_session.pause_count)

    def restore_slide(self) -> None:
        self._player.stop()
        self._session.store.edit_state(
            "Restore slide",
            lambda state: state.with_slides_restored([state.lesson_session.slide_index], keep_original_answer=True),
        )

    def restore_all_slides(self) -> None:
        self._player.stop()
        self._session.store.edit_state(
            "Restore all slides", lambda state: state.with_slides_restored(range(len(state.lesson_session.slides)))
        )

    def show_export_dialog(self) -> None:
        from marginlab.app.gui.dialogs.handout import HandoutDialog

        if lesson := self._session.store.state.build_modified_lesson():
            open_dialog(HandoutDialog(self._window, self._session, lesson))
