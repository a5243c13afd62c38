"""Line charts and heatmaps. Each has a scene to render, a data table, and click targets."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from marginlab.core.arrays import FloatArray
from marginlab.core.charts.marks import (
    Area,
    Axis,
    Box,
    Heatmap,
    LegendEntry,
    Lines,
    Mark,
    Markers,
    Scene,
    Segments,
    TextMark,
)
from marginlab.core.formatting import format_number

_MAX_MARKER_COUNT = 25
_MAX_READOUT_LINES = 7


class ChartData(NamedTuple):
    """A chart's values as a table."""

    titles: tuple[str, ...]
    columns: tuple[NDArray[Any], ...]
    positions: FloatArray  # Each row's chart coordinates. It has one column if rows are selected by x alone.

    def format_rows(self) -> Iterator[tuple[str, ...]]:
        return (tuple(_format_cell(value, 10) for value in row) for row in zip(*self.columns, strict=True))


@dataclass(frozen=True, eq=False)
class Chart:
    """A scene with its data. A click near `target_positions[i]` selects `targets[i]`: a step, or a heatmap cell."""

    scene: Scene
    data: ChartData
    target_positions: FloatArray | None = None
    targets: Sequence[Any] = ()
    is_square: bool = False
    drag_handle: FloatArray | None = None  # The position of a marker that can be dragged from target to target.

    def find_target(self, point: FloatArray) -> Any:
        """Return the target nearest to `point`, or None if the chart has no targets."""
        return (
            None
            if self.target_positions is None or not len(self.targets)
            else self.targets[self.find_nearest_index(self.target_positions, point)]
        )

    def format_readout(self, point: FloatArray) -> tuple[str, ...]:
        """Return a "title: value" line for each column of the data row nearest to `point`."""
        titles, columns, positions = self.data
        row = self.find_nearest_index(positions, point)
        formatted_cells = [(title, _format_cell(column[row], 4)) for title, column in zip(titles, columns, strict=True)]
        return tuple(f"{title}: {text}" for title, text in formatted_cells if text)[:_MAX_READOUT_LINES]

    def find_nearest_index(self, positions: FloatArray, point: FloatArray) -> int:
        """Return the index of the row of `positions` nearest to `point`, in units of `scene.window.size`."""
        dimension_count = positions.shape[1]
        return int(
            np.nanargmin(
                np.square((positions - point[:dimension_count]) / self.scene.window.size[:dimension_count]).sum(axis=1)
            )
        )


def _format_cell(value: Any, digits: int) -> str:
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else format_number(float(value), digits)
    return str(value)


class Series(NamedTuple):
    """The y `values` of one line of a chart, with optional standard `errors`."""

    values: FloatArray
    label: str = ""
    role: str = "series"
    errors: FloatArray | None = None
    style: int | None = None  # A class style index. If it is set, the series has no legend entry.
    has_legend_entry: bool = True


def get_box_corners(box: Box) -> FloatArray:
    return np.array([[box.left, box.bottom], [box.right, box.bottom], [box.right, box.top], [box.left, box.top]])


def build_line_chart(
    title: str,
    x_title: str,
    xs: NDArray[Any],
    series: Sequence[Series],
    *,
    steps: Any = (),
    cursor: float | None = None,
    is_log: bool = False,
    y_max: float = math.inf,
    y_min: float = 0.0,
) -> Chart:
    """Return a chart of each of `series` against `xs`. A click at `xs[i]` selects `steps[i]`."""
    positions = np.log10(xs) if is_log else xs.astype(float)
    y_values = np.concatenate(
        [line_series.values + (0 if line_series.errors is None else line_series.errors) for line_series in series]
    )
    y_values = y_values[np.isfinite(y_values)]
    y_max = min(y_max, float(y_values.max(initial=y_min)))
    y_max = y_max if y_max > y_min + 1e-9 * abs(y_min) else y_min + 1.0
    x_padding = float(np.ptp(positions)) * 0.04 or 0.5
    window = Box(
        positions.min() - x_padding,
        positions.max() + x_padding,
        y_min - 0.06 * (y_max - y_min),
        y_max + 0.08 * (y_max - y_min),
    )

    marks: list[Mark] = []
    if cursor is not None and (cursor > 0 or not is_log):
        cursor_x = math.log10(cursor) if is_log else cursor
        marks.append(
            Area(
                get_box_corners(window._replace(left=cursor_x - x_padding * 0.7, right=cursor_x + x_padding * 0.7)),
                "cursor",
            )
        )
    for line_series in series:
        is_defined = ~np.isnan(line_series.values)
        path = np.column_stack([positions, np.minimum(line_series.values, y_max + 10 * (y_max - y_min))])[is_defined]
        if line_series.errors is not None:
            error_offsets = np.outer(line_series.errors[is_defined], [0.0, 1.0])
            marks.append(Segments(np.stack([path - error_offsets, path + error_offsets], axis=1), "whisker"))
        marks.append(Lines([path], line_series.role, line_series.style))
        if len(path) <= _MAX_MARKER_COUNT and line_series.role == "series":
            marks.append(Markers(path, "dot"))

    axes = (
        Axis(x_title, _build_log_ticks(window, xs) if is_log else None, _get_min_tick_step(xs)),
        Axis(min_tick_step=_get_min_tick_step(y_values)),
    )
    legend = tuple(
        LegendEntry(line_series.label, line_series.role)
        for line_series in series
        if line_series.label and line_series.style is None and line_series.has_legend_entry
    )
    columns = {x_title: xs}
    for line_series in series:
        columns[line_series.label or title] = line_series.values
        columns |= (
            {}
            if line_series.errors is None
            else {f"standard error of {line_series.label}".removesuffix(" of "): line_series.errors}
        )
    scene = Scene(window, axes, tuple(marks), legend=legend, title=title)
    chart_data = ChartData(tuple(columns), tuple(columns.values()), positions[:, None])
    return Chart(scene, chart_data, positions[:, None], np.asarray(steps).tolist())


def build_heatmap_chart(
    title: str,
    axes: tuple[Axis, Axis],
    values: NDArray[Any],
    value_range: tuple[float, float],
    value_label: str,
    index_labels: tuple[Sequence[Any], Sequence[Any]],
    shows_values: bool,
    contrast: float = 1.0,
    digits: int = 2,
) -> Chart:
    """Return a heatmap with cell (i, j) of `values` centered on x = i, y = j. A click on the cell selects (i, j).

    `index_labels` holds the labels of the i and j indices. `shows_values` prints each value in its cell,
    with `digits` significant digits.
    """
    heatmap, cell_indices = (
        Heatmap(values.astype(float), value_range, contrast, value_label),
        np.indices(values.shape).reshape(2, -1).T,
    )
    marks: list[Mark] = [heatmap]
    for i, j in cell_indices if shows_values else ():
        intensity = float(heatmap.compute_intensity(heatmap.values[i, j]))
        marks.append(TextMark(np.array([i, j], float), _format_cell(values[i, j], digits), cell_intensity=intensity))
    columns = (
        np.asarray(index_labels[0])[cell_indices[:, 0]],
        np.asarray(index_labels[1])[cell_indices[:, 1]],
        values.ravel(),
    )
    chart_data = ChartData((axes[0].title, axes[1].title, value_label), columns, cell_indices.astype(float))
    return Chart(
        Scene(heatmap.box, axes, tuple(marks), title=title),
        chart_data,
        chart_data.positions,
        _CellIndices(values.shape),
        True,
    )


@dataclass(frozen=True)
class _CellIndices(Sequence[Any]):
    """A lazy sequence of every index pair (i, j) of `shape`, which avoids thousands of tuples in each frame."""

    shape: tuple[int, ...]

    def __len__(self) -> int:
        return math.prod(self.shape)

    def __getitem__(self, index: Any) -> Any:
        return divmod(range(len(self))[index], self.shape[1])


def build_tick_labels(positions: Any, values: Any) -> tuple[tuple[float, str], ...]:
    return tuple((float(position), format_number(value, 2)) for position, value in zip(positions, values, strict=True))


def _build_log_ticks(window: Box, xs: NDArray[Any]) -> tuple[tuple[float, str], ...]:
    """Return ticks at the powers of 10 in `window`, or at `xs` if `window` has fewer than three such powers."""
    exponents = np.arange(math.ceil(window.left), math.floor(window.right) + 1)
    return build_tick_labels(exponents, 10.0**exponents) if len(exponents) > 2 else build_tick_labels(np.log10(xs), xs)


def _get_min_tick_step(axis_values: NDArray[Any]) -> float:
    return 1.0 if (axis_values == np.round(axis_values)).all() else 0.0
