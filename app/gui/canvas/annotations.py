"""Creates, moves and deletes notes on the plot, and freezes the decision boundary."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QPointF
from PySide6.QtWidgets import QWidget

from marginlab.app.document.annotations import FrozenBoundary, Note, find_unused_boundary_name
from marginlab.app.document.document import Document
from marginlab.app.gui.canvas.note_editor import NoteEditor
from marginlab.app.gui.canvas.pointer import HIT_RADIUS, Gesture, PointerEvent
from marginlab.app.gui.canvas.toolbox import Toolbox
from marginlab.app.gui.session.window_session import Session
from marginlab.app.plotting.frozen_boundaries import freeze_boundary
from marginlab.app.rendering.layout.notes import PlacedNote
from marginlab.app.rendering.text.math_text import find_formula_errors
from marginlab.core import Monitor, Refusal
from marginlab.core.charts.marks import Point

NOTE_PLACEMENT_HINT = "Click to write, click a point to label it, or drag an arrow. Esc cancels."
_MIN_ARROW_LENGTH_PX, _SHAFT_HIT_RADIUS_PX, _LABEL_SNAP_RADIUS_PX = 16, 5, 24


class HitResult(NamedTuple):
    note: PlacedNote
    part: str  # "text" (also the tail of an arrow without text), "head" or "shaft".


class NoteController:
    """Handles the note gestures of one canvas.

    `get_placed_notes` returns the notes as currently laid out, and `get_scale` returns the canvas's scale factor.
    """

    def __init__(
        self,
        toolbox: Toolbox,
        canvas: QWidget,
        get_placed_notes: Callable[[], Sequence[PlacedNote]],
        get_scale: Callable[[], float],
    ) -> None:
        self._toolbox, self._session, self._get_placed_notes, self._get_scale = (
            toolbox,
            toolbox.session,
            get_placed_notes,
            get_scale,
        )
        self.editor = NoteEditor(canvas)
        self._state_at_edit_start = self._session.store.state

    def hit_test(self, pointer: PointerEvent) -> HitResult | None:
        """Return the note part under `pointer`. Return None on a data point, or if the displayed notes are stale."""
        displayed_notes, pixel = self._session.scheduler.view_model.notes, pointer.pixel
        if (
            not displayed_notes
            or displayed_notes != self._session.store.document.problem.notes
            or len(self._toolbox.find_rows_at(pointer))
        ):
            return None
        for note in reversed(self._get_placed_notes()):
            if note.rect.contains(pixel) or QLineF(note.rect.center(), pixel).length() <= HIT_RADIUS:
                return HitResult(note, "text")
            if note.arrow is not None and QLineF(note.arrow.p2(), pixel).length() <= 1.5 * HIT_RADIUS:
                return HitResult(note, "head")
            if note.arrow is not None and _compute_segment_distance(note.arrow, pixel) <= _SHAFT_HIT_RADIUS_PX:
                return HitResult(note, "shaft")
        return None

    def create_gesture(self, press_event: PointerEvent) -> Gesture | None:
        """Return the note gesture that `press_event` starts, or None if it does not involve a note."""
        toolbox = self._toolbox
        if toolbox.is_adding_note and self._session.scheduler.view_model.mode != "lift":
            toolbox.set_adding_note(False)
            return self._create_note(press_event)
        if toolbox.active_tool in ("spray", "pan") or not (hit_result := self.hit_test(press_event)):
            return None
        return (
            self._erase_note(hit_result)
            if toolbox.active_tool == "erase"
            else self._drag_or_edit_note(press_event, hit_result)
        )

    def close_stale_editor(self) -> None:
        """Cancel the text edit if the dataset, the notes or the slide changed, because its note index may be stale."""
        state, old_state = self._session.store.state, self._state_at_edit_start
        has_same_notes = (state.document.data, state.document.problem.notes) == (
            old_state.document.data,
            old_state.document.problem.notes,
        )
        if not (has_same_notes and state.lesson_session.is_on_same_slide_as(old_state.lesson_session)):
            self.editor.cancel_edit()

    def _create_note(self, press_event: PointerEvent) -> Gesture:
        notes, row = self._session.store.document.problem.notes, self._toolbox.find_row_at(press_event)
        note_index, note = (
            len(notes),
            Note(at=_to_clamped_position(press_event), axes=self._session.scheduler.view_model.axes),
        )
        with self._session.store.group_undo_steps("Add arrow"):
            while pointer := (yield):
                if note.has_arrow or pointer.has_moved_from(press_event, _MIN_ARROW_LENGTH_PX):
                    self._set_note("Add arrow", note_index, note := self._with_arrow_target(note, pointer))
        if row is not None and not note.has_arrow:
            label_matches = (other_note.row == row and other_note.at is None for other_note in notes)
            note_index = next((index for index, is_match in enumerate(label_matches) if is_match), note_index)
            note = notes[note_index] if note_index < len(notes) else replace(note, at=None, row=row)
        self._open_editor(note_index, note, press_event.pixel - QPointF(0, 28 * (note.at is None)))

    def _drag_or_edit_note(self, press_event: PointerEvent, hit_result: HitResult) -> Gesture:
        """Move the part in `hit_result` on a drag, or open the text editor on a click."""
        note_index, has_moved = hit_result.note.callout.note_index, False
        note = self._session.store.document.problem.notes[note_index]
        with self._session.store.group_undo_steps("Move note"):
            while pointer := (yield):
                if has_moved := has_moved or pointer.has_moved_from(press_event):
                    self._set_note(
                        "Move note", note_index, self._compute_moved_note(note, hit_result, press_event, pointer)
                    )
        if not has_moved:
            self._open_editor(note_index, note, hit_result.note.rect.center())

    def _erase_note(self, hit_result: HitResult) -> Gesture:
        self._set_note("Delete note", hit_result.note.callout.note_index, None)
        yield

    def _compute_moved_note(
        self, note: Note, hit_result: HitResult, press_event: PointerEvent, pointer: PointerEvent
    ) -> Note:
        """Return `note` after a drag from `press_event` to `pointer`.

        A point label has an arrow only if it is dragged at least `_LABEL_SNAP_RADIUS_PX` from its point.
        """
        offset, tip = pointer.pixel - press_event.pixel, hit_result.note.callout.tip
        text_pointer = replace(
            press_event, pixel=hit_result.note.rect.center() + (QPointF() if hit_result.part == "head" else offset)
        )
        note = replace(note, at=_to_clamped_position(text_pointer), axes=self._session.scheduler.view_model.axes)
        if tip is None:
            return note
        head_pointer = replace(press_event, pixel=press_event.viewport.to_pixel(tip))
        if hit_result.part == "head":
            return self._with_arrow_target(note, pointer)
        if note.row is None:
            return replace(
                note,
                tip=_to_clamped_position(
                    replace(head_pointer, pixel=head_pointer.pixel + offset)
                    if hit_result.part == "shaft"
                    else head_pointer
                ),
            )
        return (
            note
            if pointer.has_moved_from(head_pointer, _LABEL_SNAP_RADIUS_PX) or not note.text
            else replace(note, at=None)
        )

    def _with_arrow_target(self, note: Note, pointer: PointerEvent) -> Note:
        row = self._toolbox.find_row_at(pointer)
        return replace(note, row=row, tip=_to_clamped_position(pointer) if row is None else None)

    def _open_editor(self, note_index: int, note: Note, center: QPointF) -> None:
        def apply_text(text: str | None) -> None:
            if text is None or not (text or note.has_arrow):
                self._set_note("Delete note", note_index, None)
                return
            self._set_note("Edit note" if note.text else "Write note", note_index, replace(note, text=text))
            for error_message in find_formula_errors(text)[:1]:
                self._session.store.notice_posted.emit(error_message)

        placeholder = "Point label" if note.at is None else "Optional text" if note.has_arrow else "Text or $math$"
        self._state_at_edit_start = self._session.store.state
        self.editor.open_editor(center, self._get_scale(), note.text, placeholder, apply_text)

    def _set_note(self, undo_label: str, note_index: int, note: Note | None) -> None:
        self._session.store.edit_document(undo_label, lambda document: document.with_note(note_index, note))


def _to_clamped_position(pointer: PointerEvent) -> Point:
    """Return the data position of `pointer`, clamped to the plot so that the note remains reachable."""
    inset_bounds = pointer.viewport.data_bounds.with_scale(0.99)
    x, y = np.clip(
        pointer.data_position, [inset_bounds.left, inset_bounds.bottom], [inset_bounds.right, inset_bounds.top]
    ).tolist()
    return x, y


def _compute_segment_distance(line: QLineF, pixel: QPointF) -> float:
    direction = line.p2() - line.p1()
    fraction = QPointF.dotProduct(pixel - line.p1(), direction) / max(line.length() ** 2, 1e-9)
    return QLineF(line.pointAt(min(max(fraction, 0), 1)), pixel).length()


def freeze_current_boundary(session: Session) -> None:
    """Compute the decision boundary in a background job, and add it to the document as a `FrozenBoundary`.

    The result is discarded if the project, the slide or the features change before the job finishes.
    """
    view_model, request_state = session.scheduler.view_model, session.store.state

    def trace_boundary(monitor: Monitor) -> FrozenBoundary | Refusal:
        try:
            return freeze_boundary(view_model, "")
        except Refusal as refusal:
            return refusal

    def add_boundary(document: Document, boundary: FrozenBoundary | Refusal) -> Document:
        if isinstance(boundary, Refusal):
            raise boundary
        frozen_boundaries = document.problem.frozen
        if any(
            (other_boundary.paths, other_boundary.axes) == (boundary.paths, boundary.axes)
            for other_boundary in frozen_boundaries
        ):
            raise Refusal("This boundary is frozen already. Change the data or a parameter before freezing another.")
        return document.with_frozen_boundary(
            len(frozen_boundaries), replace(boundary, name=find_unused_boundary_name(frozen_boundaries))
        )

    def on_boundary_traced(boundary: FrozenBoundary | Refusal) -> None:
        state = session.store.state
        is_same_project = (state.lesson_session.slide_index, state.get_project_files()) == (
            request_state.lesson_session.slide_index,
            request_state.get_project_files(),
        )
        if is_same_project and state.document.data.features == request_state.document.data.features:
            session.store.edit_document("Freeze boundary", partial(add_boundary, boundary=boundary))

    session.jobs.submit_jit_job(trace_boundary, on_boundary_traced)
