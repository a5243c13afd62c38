"""The active tool and class, and the document edits that depend on them."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QObject, QPointF, Signal

from marginlab.app.document import point_edits
from marginlab.app.document.document import Document
from marginlab.app.document.figure_options import LegendPosition
from marginlab.app.gui.canvas.pointer import HIT_RADIUS, PointerEvent
from marginlab.app.gui.session.window_session import Session, edit_dataset
from marginlab.app.plotting.grid_snapping import compute_grid_spacing, snap_to_grid
from marginlab.app.plotting.layers.base import ParameterHandle
from marginlab.app.plotting.user_curves import create_default_line
from marginlab.core.arrays import FloatArray, IntArray, create_empty_indices
from marginlab.core.charts.marks import Box, Point

_CURSOR_STEP_PX = 14


class Toolbox(QObject):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session.store)
        self.session = session
        self.active_tool, self.is_adding_test_points = "add", False
        self.is_adding_note = False  # Applies to the next press only, with any tool.
        self.rubber_band: Box | None = None  # The selection rectangle during a drag.
        self._active_class_style: int | None = None  # Identifies the class: a style index is unchanged by renaming.
        session.store.document_loaded.connect(lambda: self.set_adding_test_points(False))

    def set_active_tool(self, tool: str) -> None:
        self.active_tool, self.is_adding_note = tool, False
        self.changed.emit()

    def set_active_class(self, class_code: int) -> None:
        """Activate the class `class_code`. With the select tool, also relabel the selected points."""
        self._active_class_style = self.session.store.document.data.styles[class_code]
        if len(self.session.store.selected_rows) and self.active_tool == "select":
            self.relabel_selected()
        self.changed.emit()

    def set_adding_test_points(self, is_enabled: bool) -> None:
        self.is_adding_test_points = is_enabled
        self.changed.emit()

    def set_adding_note(self, is_enabled: bool) -> None:
        self.is_adding_note = is_enabled
        self.changed.emit()

    def get_included_class_codes(self) -> list[int]:
        problem = self.session.store.document.problem
        return [
            class_code for class_code, name in enumerate(problem.data.classes) if name not in problem.selection.left_out
        ]

    def get_active_class_code(self, is_secondary: bool = False) -> int:
        """Return the code of the active class or, with `is_secondary`, of the next included class."""
        class_codes, styles = self.get_included_class_codes(), self.session.store.document.data.styles
        index = next(
            (index for index, class_code in enumerate(class_codes) if styles[class_code] == self._active_class_style), 0
        )
        return class_codes[(index + is_secondary) % len(class_codes)]

    def add_class(self) -> None:
        name = self.session.store.document.data.find_unused_class_name()
        edit_dataset(self.session, "Add class", lambda data: data.with_class(name))
        if name in (data := self.session.store.document.data).classes:
            self._active_class_style = data.styles[data.classes.index(name)]
            self.set_active_tool(
                self.active_tool
                if self.active_tool in ("add", "spray") or len(self.session.store.selected_rows)
                else "add"
            )

    def rename_class(self, name: str) -> None:
        self.session.store.edit_document(
            "Rename class", lambda document: document.with_class_renamed(self.get_active_class_code(), name)
        )

    def remove_class(self) -> None:
        self.session.store.edit_document(
            "Remove class", lambda document: document.without_class(self.get_active_class_code())
        )

    def select_all(self) -> None:
        self.session.store.select_rows(self.session.store.document.visible_rows)
        self.set_active_tool("select")

    def clear_selection(self) -> None:
        self.session.store.select_rows(create_empty_indices())

    def relabel_selected(self) -> None:
        edit_dataset(
            self.session,
            "Relabel points",
            lambda data: data.with_rows_labeled(self.session.store.selected_rows, self.get_active_class_code()),
        )

    def delete_selected(self) -> None:
        edit_dataset(self.session, "Delete points", lambda data: data.without_rows(self.session.store.selected_rows))

    def clear_points(self) -> None:
        edit_dataset(self.session, "Clear points", lambda data: data.without_rows(np.arange(len(data))))

    def toggle_graph_paper(self) -> None:
        """Toggle the "paper" layer, and reset `view.frame` because that layer's axis limits include the origin."""
        self.session.store.set_view(layers=self.session.store.document.view.layers ^ {"paper"}, frame=None)

    def set_legend_position(self, position: LegendPosition | Point) -> None:
        self.session.store.set_view(figure=replace(self.session.store.document.view.figure, legend=position))

    def add_line(self) -> None:
        def append_line(document: Document) -> Document:
            return document.with_equation(len(document.problem.equations), create_default_line(document))

        self.session.store.edit_document("Add line", append_line)

    def remove_equations(self) -> None:
        self.session.store.edit_document(
            "Remove equations", lambda document: document.with_problem(equations=()).with_layer("hand", False)
        )

    def snap_to_grid(self, pointer: PointerEvent) -> FloatArray:
        """Return `pointer.data_position`, rounded to the nearest grid point if the "paper" layer is enabled."""
        return snap_to_grid(self.session.store.document, pointer.data_position, pointer.viewport.data_bounds)

    def compute_next_cursor_position(self, cursor: PointerEvent, x_steps: int, y_steps: int) -> QPointF:
        """Return the pixel position of `cursor` after a move by `x_steps` to the right and `y_steps` down.

        A step is one grid cell if the "paper" layer is enabled, and otherwise `_CURSOR_STEP_PX` pixels.
        """
        viewport = cursor.viewport
        if "paper" not in self.session.store.document.view.layers:
            return cursor.pixel + QPointF(x_steps, y_steps) * _CURSOR_STEP_PX
        grid_point = self.snap_to_grid(cursor)
        next_pixel = viewport.to_pixel(grid_point + compute_grid_spacing(viewport.data_bounds) * [x_steps, -y_steps])
        return next_pixel if viewport.rect.contains(next_pixel) else viewport.to_pixel(grid_point)

    def find_rows_at(self, pointer: PointerEvent, radius_px: float = HIT_RADIUS) -> IntArray:
        view_model = self.session.scheduler.view_model
        is_current = view_model.projected_points.document.data is self.session.store.document.data
        return (
            view_model.projected_points.find_rows_in_ellipse(pointer.data_position, pointer.to_data_radius(radius_px))
            if is_current and view_model.mode != "lift"
            else create_empty_indices()
        )

    def find_row_at(self, pointer: PointerEvent) -> int | None:
        return next(iter(self.find_rows_at(pointer).tolist()), None)

    def find_parameter_handle(self, pointer: PointerEvent) -> ParameterHandle | None:
        """Return the handle under `pointer`, or None if there is no handle or `is_awaiting_prediction` is True."""
        if self.session.store.lesson_session.is_awaiting_prediction:
            return None
        radii = pointer.to_data_radius(HIT_RADIUS)
        handles = self.session.scheduler.view_model.parameter_handles
        return next(
            (handle for handle in handles if np.hypot(*((pointer.data_position - handle.position) / radii)) <= 1), None
        )

    def add_points(self, positions: FloatArray, is_secondary: bool) -> None:
        class_code, session = self.get_active_class_code(is_secondary), self.session
        X = point_edits.embed_plot_positions(session.store.document, positions)
        if self.is_adding_test_points:
            session.store.set_view(layers=session.store.document.view.layers | {"test"})
        edit_dataset(session, "Add point", lambda data: data.with_points(X, class_code, self.is_adding_test_points))
