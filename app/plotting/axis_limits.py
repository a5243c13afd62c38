"""Computing a plot's axis limits from the data bounds and the size of the drawing area."""

from typing import NamedTuple

import numpy as np

from marginlab.app.document.figure_options import FigureOptions
from marginlab.core.charts.marks import Box
from marginlab.core.errors import Refusal
from marginlab.core.formatting import format_number
from marginlab.core.geometry.plane import Plane

_MAX_ASPECT_RATIO = 20.0  # The maximum ratio of the plot's long side to its short side.
_MIN_SIDE_FRACTION = 0.2  # A fraction of the long side. A shorter side is extended unless its range is fixed.


class PlotSize(NamedTuple):
    """The size of one plot's drawing area in pixels, with the options that affect its axis limits."""

    width: float = 960
    height: float = 540
    detail: float = 1.0  # The sample count of f, as a multiple of the count at screen resolution.
    figure: FigureOptions | None = None  # Overrides the axis ranges and the equal scale.
    max_axis_expansion: float = 1.5  # The largest factor by which an axis grows to fill the area at equal scale.


def compute_plot_window(plane: Plane, data_bounds: Box, zoom: Box | None, size: PlotSize) -> tuple[Box, bool]:
    """Return the axis limits, and whether both axes have the same scale.

    `zoom` and the ranges in `size.figure` are kept exactly.
    """
    figure = size.figure or FigureOptions()
    window_bounds = figure.apply_ranges(zoom or data_bounds)
    if plane.is_line:
        return window_bounds._replace(bottom=-1.0, top=1.0), False
    if not (plane.is_equal_scale_usable(window_bounds) if figure.equal_scale is None else figure.equal_scale):
        return window_bounds, False
    pixel_size = np.array([max(size.width, 1.0), max(size.height, 1.0)])
    side_lengths = np.minimum(
        pixel_size * (window_bounds.size / pixel_size).max(),
        window_bounds.size * (1.0 if zoom else size.max_axis_expansion),
    )
    expanded_box = Box.from_center(
        window_bounds.center, np.maximum(side_lengths, _MIN_SIDE_FRACTION * side_lengths.max())
    )
    window = figure.apply_ranges(expanded_box)
    if (aspect_ratio := window.size.max() / window.size.min()) > _MAX_ASPECT_RATIO:
        raise Refusal(
            f"At equal scale the plot would be {format_number(aspect_ratio)} times as long as it is wide. "
            "Change the ranges, or turn equal scale off."
        )
    return window, True
