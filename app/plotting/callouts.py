"""Converting the user's notes to callouts on the displayed plane."""

import numpy as np

from marginlab.app.document.annotations import AxesKey, Note
from marginlab.app.document.document import Document
from marginlab.app.plotting.axis_limits import PlotSize, compute_plot_window
from marginlab.app.plotting.projected_points import ProjectedPoints
from marginlab.core.arrays import FloatArray
from marginlab.core.charts.marks import Box, Callout
from marginlab.core.geometry.plane import Plane

_MAX_BOUNDS_SCALE = 3.0  # A multiple of the data bounds. Notes outside this range do not enlarge the window.


def get_displayed_axes(document: Document, plane: Plane, mode: str) -> AxesKey:
    """Return the key of the displayed axes: feature indices, or the name of an oblique projection."""
    if not plane.is_oblique:
        return document.axes
    return "normal" if mode == "normal" else "best" if document.projection == "best" else "components"


def get_axis_permutation(source_axes: AxesKey, displayed_axes: AxesKey) -> list[int] | None:
    """Return the column order that maps coordinates on `source_axes` to `displayed_axes`.

    Return None unless `source_axes` equals `displayed_axes` or its reverse.
    """
    return [0, 1] if source_axes == displayed_axes else [1, 0] if source_axes == displayed_axes[::-1] else None


def build_callouts(notes: tuple[Note, ...], axes: AxesKey, projected_points: ProjectedPoints) -> tuple[Callout, ...]:
    """Return the callouts of the `notes` that are visible on `axes`.

    A note that is attached to a point is also visible on other axes, as that point's label.
    """
    callouts = []
    for note_index, note in enumerate(notes):
        axis_permutation = get_axis_permutation(note.axes, axes)
        position, tip = (
            np.array(point)[axis_permutation] if point and axis_permutation else None for point in (note.at, note.tip)
        )
        if note.row is None:
            callouts += [Callout(note_index, note.text, position, tip)] if axis_permutation else []
        elif note.row in projected_points.rows and (note.text or position is not None):
            callouts.append(
                Callout(
                    note_index, note.text, position, projected_points.positions[note.row], is_attached_to_point=True
                )
            )
    return tuple(callouts)


def compute_window_with_callouts(
    callouts: tuple[Callout, ...], plane: Plane, data_bounds: Box, zoom: Box | None, size: PlotSize
) -> tuple[Box, bool]:
    """Return the result of `compute_plot_window`, enlarged to include `callouts`.

    A note can lie outside the default window if it was placed on a plot with another aspect ratio.
    """
    window, has_equal_scale = compute_plot_window(plane, data_bounds, zoom, size)
    anchors = [
        position
        for callout in callouts
        if not callout.is_attached_to_point
        for position in (callout.position, callout.tip)
        if position is not None
    ]
    if not anchors:
        return window, has_equal_scale
    positions: FloatArray = np.array(anchors)
    positions = positions[data_bounds.with_scale(_MAX_BOUNDS_SCALE).contains_points(positions)]
    if window.contains_points(positions).all():
        return window, has_equal_scale
    padding = 0.03 * data_bounds.size
    min_corner = np.minimum(positions.min(axis=0) - padding, [data_bounds.left, data_bounds.bottom])
    max_corner = np.maximum(positions.max(axis=0) + padding, [data_bounds.right, data_bounds.top])
    return compute_plot_window(
        plane, Box.from_center((min_corner + max_corner) / 2, max_corner - min_corner), zoom, size
    )
