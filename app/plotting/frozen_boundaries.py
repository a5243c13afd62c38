"""Tracing a decision boundary into stored paths, and drawing the stored boundaries."""

import math
from functools import partial

import numpy as np

from marginlab.app.document.annotations import AxesKey, FrozenBoundary
from marginlab.app.plotting.callouts import get_axis_permutation
from marginlab.app.plotting.layers.base import LayerOutput
from marginlab.app.plotting.presentations import get_presentation
from marginlab.app.plotting.view_model import ViewModel
from marginlab.core.arrays import FloatArray
from marginlab.core.charts.marks import Box, LegendEntry, Lines, TextMark
from marginlab.core.errors import Refusal
from marginlab.core.formatting import format_list, truncate_text
from marginlab.core.geometry.contours import SamplingGrid
from marginlab.core.geometry.paths import clip_path, compute_arc_lengths, interpolate_path, select_segments
from marginlab.core.models import Model

_GRID_CELL_COUNT = 250_000
_TRACE_SCALES = (1.6, 6.0, 30.0)  # Multiples of the window size. The larger scales use coarser grids.
_LINE_BOUNDS_SCALE = 1000.0


def freeze_boundary(view_model: ViewModel, name: str) -> FrozenBoundary:
    """Return the decision boundary that `view_model` displays, as a `FrozenBoundary` named `name`."""
    if view_model.mode == "lift":
        raise Refusal("Freezing a boundary requires the 2D view. Choose View → The plane first.")
    if view_model.axes in ("best", "normal"):
        raise Refusal("This projection depends on the fit. To freeze a boundary, choose another Plane on the Data tab.")
    window = view_model.scenes[-1].window
    with np.errstate(all="ignore"):
        paths = _trace_boundary(view_model.model, view_model, window) if view_model.model else []
    if not paths:
        raise Refusal("The view has no decision boundary to freeze.")
    decimal_count = 6 - math.floor(math.log10(window.size.min()))
    rounded_paths = (
        tuple((round(x, decimal_count), round(y, decimal_count)) for x, y in path.tolist()) for path in paths
    )
    return FrozenBoundary(name, tuple(rounded_paths), view_model.axes)


def _trace_boundary(model: Model, view_model: ViewModel, window: Box) -> list[FloatArray]:
    plane, data_bounds = view_model.plane, view_model.data_bounds
    compute_paths = partial(get_presentation(view_model.document).compute_fit_paths, model, split=view_model.fit.split)
    if model.is_constant:
        return []
    if model.linear_function:
        return compute_paths(SamplingGrid.from_window(plane, data_bounds.with_scale(_LINE_BOUNDS_SCALE), 64))
    paths, traced_box = list[FloatArray](), None
    for scale in _TRACE_SCALES:
        # The outer boxes include `data_bounds`, so that they cover all points when zoomed in.
        box = (
            window.with_scale(scale)
            if traced_box is None
            else _compute_union_box(window, data_bounds).with_scale(scale)
        )
        for path in compute_paths(
            SamplingGrid.from_window(plane, box, _GRID_CELL_COUNT if traced_box is None else _GRID_CELL_COUNT / 2),
        ):
            is_new = np.ones(len(path), bool) if traced_box is None else ~traced_box.contains_points(path)
            paths += select_segments(path, is_new[:-1] | is_new[1:])
        traced_box = box
    return paths


def _compute_union_box(first_box: Box, second_box: Box) -> Box:
    return Box(
        *(
            min_or_max(*edge_coordinates)
            for min_or_max, *edge_coordinates in zip((min, max, min, max), first_box, second_box, strict=True)
        )
    )


def draw_frozen_boundaries(frozen_boundaries: tuple[FrozenBoundary, ...], axes: AxesKey, window: Box) -> LayerOutput:
    """Draw each of `frozen_boundaries` with its name. A boundary that does not match `axes` is listed in a footnote."""
    output, hidden_names = LayerOutput(), []
    for index, boundary in enumerate(frozen_boundaries):
        name, role = truncate_text(boundary.name, 40), f"frozen {index + 1}"
        if not (axis_permutation := get_axis_permutation(boundary.axes, axes)):
            hidden_names.append(f"“{name}”")
            continue
        paths = [
            clipped_path
            for path in boundary.path_arrays
            for clipped_path in clip_path(path[:, axis_permutation], window)
        ]
        output.background_marks.append(Lines(paths, role))
        output.legend_entries.append(LegendEntry(name, role))
        output.foreground_marks += [
            TextMark(position, name, "frozen") for position in _find_label_positions(paths, window, index)
        ]
    output.footnotes += [f"Frozen on other axes: {format_list(hidden_names, 3)}."] if hidden_names else []
    return output


def _find_label_positions(paths: list[FloatArray], window: Box, index: int) -> list[FloatArray]:
    """Return a list with one label position near an end of the longest of `paths`, or [] if `paths` is empty."""
    if not paths:
        return []
    longest_path = max(paths, key=lambda path: compute_arc_lengths(path, window.size)[-1])
    return [interpolate_path(longest_path, (0.88, 0.12, 0.7)[index], window.size)]
