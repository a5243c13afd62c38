"""Mouse gestures in the linked (second) view."""

import numpy as np

from marginlab.app.gui.canvas.pointer import HIT_RADIUS, Gesture, PointerEvent
from marginlab.app.gui.session.window_session import Session
from marginlab.app.plotting.grid_snapping import snap_to_grid
from marginlab.app.plotting.linked_views.base import LinkedView
from marginlab.core.arrays import create_empty_indices


def find_linked_view_row(linked_view: LinkedView, pointer: PointerEvent) -> int | None:
    return linked_view.find_row_at(pointer.data_position, pointer.to_data_radius(HIT_RADIUS))


def create_linked_view_gesture(session: Session, press_event: PointerEvent) -> Gesture:
    """Return the gesture that `press_event` starts in the linked view.

    A click selects a row, or toggles it if `press_event.is_secondary`. A drag sets `view.tried_weights` if the view
    has `can_edit_weights` set, and rotates the view if it has `is_rotatable` set.
    """
    if (linked_view := session.scheduler.view_model.linked_view) is None:
        return
    while pointer := (yield):
        if linked_view.can_edit_weights and pointer.has_moved_from(press_event):
            yield from _drag_weights(session, pointer)
            return
        if linked_view.is_rotatable and pointer.has_moved_from(press_event):
            yield from rotate_view(session, press_event)
            return
    row = find_linked_view_row(linked_view, press_event)
    session.store.select_rows(
        np.setxor1d(
            session.store.selected_rows if press_event.is_secondary else create_empty_indices(),
            create_empty_indices() if row is None else [row],
        )
    )


def rotate_view(session: Session, press_event: PointerEvent) -> Gesture:
    initial_lift = session.store.document.view.lift
    while pointer := (yield):
        rotation_angles = (pointer.pixel - press_event.pixel) * 0.4
        session.store.set_view(
            lift=session.store.document.view.lift.with_rotation(initial_lift, rotation_angles.x(), rotation_angles.y())
        )


def _drag_weights(session: Session, pointer: PointerEvent | None) -> Gesture:
    member_index = (
        (session.scheduler.view_model.member or 0) if len(session.store.document.problem.split.classes) > 2 else None
    )
    with session.store.group_undo_steps("Try weights"):
        while pointer:
            [weights] = snap_to_grid(
                session.store.document, pointer.data_position[None], pointer.viewport.data_bounds
            ).tolist()
            session.store.set_view(member=member_index, tried_weights=tuple(weights))
            pointer = yield
