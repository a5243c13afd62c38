"""A chart of an objective's distance from its minimum during training, on a logarithmic scale."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.charts.chart import Chart, ChartData, build_tick_labels, get_box_corners
from marginlab.core.charts.marks import Area, Axis, Box, LegendEntry, Lines, Mark, Scene
from marginlab.core.formatting import truncate_text

_MIN_DISTANCE = 1e-12  # A smaller distance is rounding error, and is drawn at this value.
_MAX_TICK_INTERVALS = 4


class ConvergenceCurve(NamedTuple):
    """The objective minus its minimum, at increasing and possibly fractional numbers of `epochs`."""

    epochs: FloatArray
    distances: FloatArray

    @property
    def log_path(self) -> FloatArray:
        return np.column_stack([self.epochs, np.log10(np.maximum(self.distances, _MIN_DISTANCE))])


def build_convergence_chart(
    title: str,
    curve: ConvergenceCurve,
    pinned_curves: Sequence[tuple[int, str, ConvergenceCurve]],
    steps: IntArray,
    cursor: float | None,
) -> Chart:
    """Return the chart of `curve`. A click on vertex i of `curve` selects `steps[i]`.

    Each of `pinned_curves` is (1-based pin number, name, curve). `cursor` is the epoch to highlight, or None.
    """
    lines = [Lines([pinned_curve.log_path], f"pin {pin_number}") for pin_number, _, pinned_curve in pinned_curves]
    lines.append(Lines([curve.log_path], "series"))
    vertices = np.vstack([line.paths[0] for line in lines])
    max_epoch, min_exponent = float(vertices[:, 0].max()), math.floor(vertices[:, 1].min())
    max_exponent = max(math.ceil(vertices[:, 1].max()), min_exponent + 1)
    window = Box(
        -0.04 * max_epoch,
        1.04 * max_epoch,
        min_exponent - 0.06 * (max_exponent - min_exponent),
        max_exponent + 0.08 * (max_exponent - min_exponent),
    )
    marks: list[Mark] = [*lines]
    if cursor is not None:
        cursor_box = window._replace(left=cursor - 0.02 * max_epoch, right=cursor + 0.02 * max_epoch)
        marks.insert(0, Area(get_box_corners(cursor_box), "cursor"))
    tick_exponents = np.arange(
        min_exponent, max_exponent + 1, math.ceil((max_exponent - min_exponent) / _MAX_TICK_INTERVALS)
    )
    axes = (
        Axis("epoch", min_tick_step=float(max_epoch >= 2)),
        Axis(ticks=build_tick_labels(tick_exponents, 10.0**tick_exponents)),
    )
    pin_legend_entries = [
        LegendEntry(truncate_text(name), f"pin {pin_number}") for pin_number, name, _ in pinned_curves
    ]
    scene = Scene(
        window,
        axes,
        tuple(marks),
        legend=(LegendEntry("this fit", "series"), *pin_legend_entries) if pin_legend_entries else (),
        title=title,
    )
    positions = curve.epochs[:, None]
    chart_data = ChartData(("epoch", title), (curve.epochs, np.maximum(curve.distances, 0)), positions)
    return Chart(scene, chart_data, positions, steps.tolist())
