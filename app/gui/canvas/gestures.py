"""Mouse gestures, as generators that receive a `PointerEvent` on each move and None on button release."""

import itertools
import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF

from marginlab.app.document import point_edits
from marginlab.app.document.document import Document
from marginlab.app.gui.canvas.linked_view_gestures import rotate_view
from marginlab.app.gui.canvas.pointer import BRUSH_RADII, Gesture, PointerEvent
from marginlab.app.gui.canvas.toolbox import Toolbox
from marginlab.app.gui.session import quiz
from marginlab.app.gui.session.window_session import edit_dataset
from marginlab.app.plotting.grid_snapping import drag_rows
from marginlab.app.plotting.layers.base import LineHandles, ParameterHandle
from marginlab.app.rendering.layout.legend import to_relative_position
from marginlab.core.arrays import FloatArray, IntArray, create_empty_indices
from marginlab.core.charts.marks import Box
from marginlab.core.datasets.dataset import Dataset
from marginlab.core.expressions import Equation

_SPRAY_SPACING_PX = 9


def create_gesture(toolbox: Toolbox, press_event: PointerEvent, *, force_pan: bool) -> Gesture:
    view_model = toolbox.session.scheduler.view_model
    if view_model.mode == "lift":
        return rotate_view(toolbox.session, press_event)
    if force_pan or toolbox.active_tool == "pan":
        return pan_view(toolbox, press_event)
    if parameter_handle := toolbox.find_parameter_handle(press_event):
        return drag_parameter_handle(toolbox, parameter_handle)
    if not view_model.is_editable:
        if view_model.mode != "normal":
            toolbox.session.store.notice_posted.emit("To edit points, choose the slice under Plane, on the Data tab.")
        return pan_view(toolbox, press_event)
    for handles, endpoint_index in itertools.product(view_model.handles, (0, 1)):
        if not press_event.has_moved_from(
            replace(press_event, pixel=press_event.viewport.to_pixel(np.array(handles.endpoints[endpoint_index]))), 14
        ):
            return drag_handle(toolbox, handles, endpoint_index)
    if toolbox.session.store.lesson_session.is_awaiting_prediction:
        return _toggle_answer_row(toolbox, press_event)
    return TOOL_GESTURES[toolbox.active_tool](toolbox, press_event)


def _toggle_answer_row(toolbox: Toolbox, press_event: PointerEvent) -> Gesture:
    """Toggle the row at `press_event` in the student's answer, if the active question's `kind` is "points"."""
    question = toolbox.session.store.lesson_session.active_question
    if question and question.kind == "points" and (row := toolbox.find_row_at(press_event)) is not None:
        quiz.toggle_picked_row(toolbox.session, row)
    yield


def add_point(toolbox: Toolbox, press_event: PointerEvent) -> Gesture:
    """Add a point at `press_event`. A drag that starts on an existing point moves that point instead."""
    session, rows = toolbox.session, toolbox.find_rows_at(press_event)[:1]
    if len(rows) and not press_event.is_secondary:
        while pointer := (yield):
            if pointer.has_moved_from(press_event):
                yield from move_points(toolbox, press_event, rows, rows[0], pointer)
                return
    # A click within 2 pixels of a point duplicates its exact position.
    coincident_rows, row_count = toolbox.find_rows_at(press_event, 2)[:1], len(session.store.document.data)
    with session.store.group_undo_steps("Add point"):
        toolbox.add_points(
            session.scheduler.view_model.projected_points.positions[coincident_rows]
            if len(coincident_rows)
            else toolbox.snap_to_grid(press_event)[None],
            press_event.is_secondary,
        )
        while (not len(rows) or press_event.is_secondary) and (pointer := (yield)):
            if pointer.has_moved_from(press_event) and len(session.store.document.data) > row_count:
                yield from move_points(toolbox, press_event, np.array([row_count]), row_count, pointer)
                return


def move_legend(toolbox: Toolbox, press_event: PointerEvent, center: QPointF) -> Gesture:
    """Drag the legend from `center`. A release outside the plot sets the legend position to "outside"."""
    plot_rect, last_pointer = press_event.viewport.rect, None
    while pointer := (yield):
        if last_pointer or pointer.has_moved_from(press_event):
            last_pointer = pointer
            toolbox.set_legend_position(to_relative_position(center + pointer.pixel - press_event.pixel, plot_rect))
    if last_pointer and not plot_rect.contains(last_pointer.pixel):
        toolbox.set_legend_position("outside")


def move_points(
    toolbox: Toolbox, press_event: PointerEvent, rows: IntArray, grabbed_row: int, pointer: PointerEvent | None
) -> Gesture:
    session, initial_document = toolbox.session, toolbox.session.store.document
    bounds = press_event.viewport.data_bounds

    def move_rows(offset: FloatArray, data: Dataset) -> Dataset:
        return drag_rows(data, initial_document, rows, grabbed_row, offset, bounds)

    with session.store.group_undo_steps("Move point" if len(rows) == 1 else "Move points", show_previous_model=True):
        while pointer:
            edit_dataset(session, "Move", partial(move_rows, pointer.data_position - press_event.data_position))
            pointer = yield


def spray_points(toolbox: Toolbox, press_event: PointerEvent) -> Gesture:
    pointer: PointerEvent | None = press_event
    with toolbox.session.store.group_undo_steps("Spray points"):
        while pointer:
            last_pointer = pointer
            toolbox.add_points(
                point_edits.sample_spray_positions(
                    toolbox.session.store.document,
                    pointer.data_position,
                    pointer.to_data_radius(BRUSH_RADII["spray"]),
                    3 if pointer is press_event else 1,
                ),
                press_event.is_secondary,
            )
            while (pointer := (yield)) and not pointer.has_moved_from(last_pointer, _SPRAY_SPACING_PX):
                pass


def erase_points(toolbox: Toolbox, press_event: PointerEvent) -> Gesture:
    pointer: PointerEvent | None = press_event
    with toolbox.session.store.group_undo_steps("Erase points"):
        while pointer:
            if len(rows := toolbox.find_rows_at(pointer, BRUSH_RADII["erase"])):
                edit_dataset(toolbox.session, "Erase", partial(Dataset.without_rows, rows=rows))
            pointer = yield


def select_points(toolbox: Toolbox, press_event: PointerEvent) -> Gesture:
    """Select rows by click or rubber band, or drag the selection. `press_event.is_secondary` extends the selection."""
    session, rows = toolbox.session, toolbox.find_rows_at(press_event)[:1]
    retained_rows = session.store.selected_rows if press_event.is_secondary else create_empty_indices()
    if len(rows):
        if press_event.is_secondary or rows[0] not in session.store.selected_rows:
            session.store.select_rows(np.setxor1d(retained_rows, rows))
        while pointer := (yield):
            if pointer.has_moved_from(press_event) and len(session.store.selected_rows):
                yield from move_points(toolbox, press_event, session.store.selected_rows, rows[0], pointer)
                return
        return
    try:
        session.store.select_rows(retained_rows)
        while pointer := (yield):
            toolbox.rubber_band = Box.from_center(
                (press_event.data_position + pointer.data_position) / 2,
                np.abs(pointer.data_position - press_event.data_position),
            )
            session.store.select_rows(
                np.union1d(
                    retained_rows, session.scheduler.view_model.projected_points.find_rows_in_box(toolbox.rubber_band)
                )
            )
    finally:
        toolbox.rubber_band = None


def pan_view(toolbox: Toolbox, press_event: PointerEvent) -> Gesture:
    bounds = press_event.viewport.data_bounds
    while pointer := (yield):
        toolbox.session.store.set_view(
            zoom=Box.from_center(bounds.center + press_event.data_position - pointer.data_position, bounds.size)
        )


def dispatch_click_or_drag(press_event: PointerEvent, click_gesture: Gesture, drag_gesture: Gesture) -> Gesture:
    """Run `drag_gesture` if the pointer moves from `press_event` before release, and otherwise `click_gesture`."""
    while pointer := (yield):
        if pointer.has_moved_from(press_event):
            yield from drag_gesture
            return
    for _ in click_gesture:  # Each iteration sends None, which signals the release.
        pass


def _replace_equation(equation_index: int, equation: Equation, document: Document) -> Document:
    return document.with_equation(equation_index, equation)


def drag_handle(toolbox: Toolbox, handles: LineHandles, endpoint_index: int) -> Gesture:
    session, (first_endpoint, second_endpoint) = toolbox.session, handles.endpoints
    with session.store.group_undo_steps("Move your line"):
        while pointer := (yield):
            x, y = toolbox.snap_to_grid(pointer).tolist()
            if (x, y) == handles.endpoints[1 - endpoint_index]:  # Coincident endpoints do not define a line.
                continue
            line_equation = Equation(handles=(first_endpoint, (x, y)) if endpoint_index else ((x, y), second_endpoint))
            session.store.edit_document(
                "Move your line", partial(_replace_equation, handles.equation_index, line_equation)
            )


def drag_parameter_handle(toolbox: Toolbox, handle: ParameterHandle) -> Gesture:
    """Set the parameter `handle.name` to the pointer's distance from `handle.origin_height`, at pixel precision."""
    store = toolbox.session.store
    spec = store.document.problem.learner.get_active_parameters().get(handle.name)
    if spec is None:  # The displayed handle belongs to the previous learner.
        return
    with store.group_undo_steps(undo_label := f"Change {spec.short_label}"):
        while pointer := (yield):
            decimal_count = -math.floor(math.log10(pointer.to_data_radius(1)[1]))
            distance = round(handle.compute_distance(float(pointer.data_position[1])), decimal_count)
            store.edit_document(undo_label, partial(Document.with_params, **{handle.name: distance}))


TOOL_GESTURES: dict[str, Callable[[Toolbox, PointerEvent], Gesture]] = {
    "add": add_point,
    "spray": spray_points,
    "select": select_points,
    "erase": erase_points,
    "pan": pan_view,
}
