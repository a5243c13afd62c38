"""Divides a rectangle among subplots that share axes, and their titles, legend and footer."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, repeat
from typing import NamedTuple

from PySide6.QtCore import QRectF, QSizeF

from marginlab.app.rendering.context import RenderContext
from marginlab.app.rendering.layout.axes import LABEL_GAP, AxisLayout
from marginlab.app.rendering.layout.legend import (
    CORNER_ALIGNMENTS,
    LEGEND_ROW_HEIGHT,
    LegendLayout,
    compute_legend_slot,
    find_free_corner,
)
from marginlab.app.rendering.layout.obstacles import ObstacleMap
from marginlab.app.rendering.text.layout import TextStyle
from marginlab.app.rendering.viewport import Viewport
from marginlab.core.charts.marks import LegendEntry, Scene

OUTER_MARGIN = 4.0
_TOP_PADDING, _RIGHT_PADDING, _COLUMN_GAP, _MIN_PLOT_SIZE = 8.0, 10.0, 14.0, 12.0
_PARAMETER_VALUE_SUFFIX = re.compile(r", \w = \S+$")  # As in "tube, ε = 0.1".
_STABLE_LEFT_MARGIN = 54.0  # Fits most tick labels, so that zooming and playback do not shift the plot.
_TWO_LINE_FOOTER_MIN_HEIGHT = 450.0


@dataclass(frozen=True)
class SubplotGrid:
    available_rect: QRectF
    plot_rects: tuple[QRectF, ...]
    column_count: int
    left_margin: float  # For the y axis's ticks, labels and title.
    bottom_margin: float
    title_height: float
    footer_rect: QRectF
    row_title_width: float
    legend: LegendLayout | None = None
    legend_slot: QRectF | None = None  # The rectangle within which `legend_alignment` positions the legend.
    legend_alignment: tuple[float, float] = (0.0, 0.0)

    @property
    def center_x(self) -> float:
        """The x coordinate of the center of a row of plots."""
        return (self.plot_rects[0].left() + self.plot_rects[self.column_count - 1].right()) / 2

    @property
    def has_legend_inside(self) -> bool:
        return bool(self.legend_slot and self.plot_rects[-1].contains(self.legend_slot))


class RowAlignment(NamedTuple):
    """The vertical extent that aligns a group's plots with those of adjacent groups."""

    top: float
    height: float


def wrap_subplot_titles(
    scenes: Sequence[Scene], width: float, context: RenderContext
) -> list[tuple[tuple[str, ...], TextStyle]]:
    """Return the title lines and their style for each of `scenes`."""
    titles, user_titles = [], context.figure.panel_title_list if len(scenes) > 1 else []
    for scene, user_title in zip(scenes, chain(user_titles, repeat("")), strict=False):
        style = TextStyle(
            is_bold=True, color_name="foreground" if scene.point_marks else "muted", is_serif=context.figure.serif
        )
        style = style._replace(has_formulas=bool(user_title))
        titles.append((style.wrap_text(user_title or scene.title, width, 2), style))
    return titles


def wrap_footer_lines(
    scenes: Sequence[Scene], width: float, max_lines: int, context: RenderContext
) -> list[tuple[str, TextStyle]]:
    """Return at most `max_lines` styled lines: the messages of `scenes`, then their footnotes."""
    lines: list[tuple[str, TextStyle]] = []
    for texts, style in (
        ([scene.message for scene in scenes], TextStyle(is_bold=True, is_serif=context.figure.serif)),
        ([scene.footnote for scene in scenes], TextStyle(color_name="muted", is_serif=context.figure.serif)),
    ):
        if context.figure.remarks and len(lines) < max_lines:
            lines += [
                (line, style) for line in style.wrap_text(" ".join(dict.fromkeys(texts)), width, max_lines - len(lines))
            ]
    return lines


def have_same_axes(scenes: Sequence[Scene]) -> bool:
    """Return whether all `scenes` have the same data bounds and axis titles."""
    return len({(scene.window, tuple(axis.title for axis in scene.axes or ())) for scene in scenes}) == 1


def choose_column_count(size: QSizeF, subplot_count: int) -> int:
    """Return the column count that maximizes the shorter side of each subplot."""
    return max(
        range(1, subplot_count + 1),
        key=lambda column_count: min(
            size.width() / column_count, size.height() / math.ceil(subplot_count / column_count)
        ),
    )


def compute_reserved_footer_height(available_rect: QRectF) -> float:
    """Return the height reserved below an interactive plot, so that a new footnote or legend does not move it."""
    return TextStyle().line_height + (LEGEND_ROW_HEIGHT + LABEL_GAP) * (
        available_rect.height() > _TWO_LINE_FOOTER_MIN_HEIGHT
    )


def arrange_subplots(
    available_rect: QRectF,
    scenes: Sequence[Scene],
    context: RenderContext,
    is_interactive: bool,
    has_titles: bool,
    row_alignment: RowAlignment | None = None,
) -> SubplotGrid:
    """Arrange `scenes` and their legend in `available_rect`.

    The legend is inside the plot if `context.figure.legend` specifies a position or a corner is unoccupied.
    Otherwise it is below or beside the plots, whichever gives the higher `_score_plot_size`.
    """
    last_scene, legend_position, style = scenes[-1], context.figure.legend, TextStyle(is_serif=context.figure.serif)
    compute_grid = partial(_compute_grid, available_rect, scenes, context, is_interactive, has_titles, row_alignment)
    full_grid = compute_grid(QSizeF(0, 0))
    if not (entries := collect_legend_entries(scenes, context)):
        return full_grid
    plot_rect = full_grid.plot_rects[-1]
    legend, alignment = LegendLayout.from_columns(entries, style, compute_legend_slot(plot_rect).height()), None
    if not legend.is_within_size_of(compute_legend_slot(plot_rect)):
        pass
    elif isinstance(legend_position, tuple):
        alignment = legend.compute_alignment(legend_position, plot_rect)
    elif legend_position in CORNER_ALIGNMENTS:
        alignment = CORNER_ALIGNMENTS[legend_position]
    elif legend_position == "auto" and len(scenes) == 1 and (context.is_screen or not last_scene.is_step):
        # During playback, a legend that avoided lines would move at every step.
        alignment = find_free_corner(
            legend, plot_rect, ObstacleMap(last_scene, Viewport(last_scene.window, plot_rect)), not last_scene.is_step
        )
    if alignment:
        return replace(
            full_grid,
            legend=legend.with_alignment(compute_legend_slot(plot_rect), *alignment),
            legend_slot=compute_legend_slot(plot_rect),
            legend_alignment=alignment,
        )
    return _arrange_with_outside_legend(full_grid, compute_grid, entries, style)


def _arrange_with_outside_legend(
    full_grid: SubplotGrid,
    compute_grid: Callable[[QSizeF], SubplotGrid],
    entries: tuple[LegendEntry, ...],
    style: TextStyle,
) -> SubplotGrid:
    """Return a grid with the legend below or beside the plots.

    `compute_grid` takes the size to reserve for the legend and returns the resulting grid.
    """
    plot_rect = full_grid.plot_rects[-1]
    inner_rect = full_grid.available_rect.adjusted(OUTER_MARGIN, OUTER_MARGIN, -OUTER_MARGIN, -OUTER_MARGIN)
    row_legend = LegendLayout.from_rows(entries, style, QSizeF(inner_rect.width(), inner_rect.height() * 0.35))
    short_grid = compute_grid(QSizeF(0, row_legend.rect.height() + LABEL_GAP))
    top, bottom = full_grid.plot_rects[0].top(), plot_rect.bottom() + full_grid.bottom_margin
    column_legend = LegendLayout.from_columns(entries, style, bottom - top)
    if column_legend.rect.width() < inner_rect.width() * 0.45 and column_legend.rect.height() <= bottom - top:
        narrow_grid = compute_grid(QSizeF(column_legend.rect.width(), 0))
        left = narrow_grid.plot_rects[narrow_grid.column_count - 1].right() + _RIGHT_PADDING + full_grid.row_title_width
        top = min(narrow_grid.plot_rects[0].top(), narrow_grid.footer_rect.top() - column_legend.rect.height())
        if top >= inner_rect.top() and (
            _score_plot_size(narrow_grid) > _score_plot_size(short_grid)
            or row_legend.positioned_entries[-1][0].role == ""
        ):
            slot = QRectF(
                left,
                top,
                max(inner_rect.right() - left, column_legend.rect.width()),
                narrow_grid.footer_rect.top() - top,
            )
            return replace(narrow_grid, legend=column_legend.with_alignment(slot, 0, 0), legend_slot=slot)
    slot = QRectF(
        inner_rect.left(),
        short_grid.plot_rects[-1].bottom() + short_grid.bottom_margin + LABEL_GAP,
        inner_rect.width(),
        row_legend.rect.height(),
    )
    x_fraction = (short_grid.center_x - row_legend.rect.width() / 2 - slot.left()) / max(
        slot.width() - row_legend.rect.width(), 1e-9
    )
    alignment = min(max(x_fraction, 0.0), 1.0), 0.0
    return replace(
        short_grid,
        legend=row_legend.with_alignment(slot, *alignment),
        legend_slot=slot,
        legend_alignment=alignment,
    )


def collect_legend_entries(scenes: Sequence[Scene], context: RenderContext) -> tuple[LegendEntry, ...]:
    """Return the distinct legend entries of `scenes`. Entries that differ only in a parameter value are merged."""
    if context.figure.legend == "none":
        return ()
    variants_by_entry: dict[LegendEntry, set[LegendEntry]] = {}
    for scene in reversed(scenes):
        for entry in scene.legend:
            is_shared = len(scenes) > 1 and entry.style is None  # An entry with a style names a class.
            generic_entry = entry._replace(label=_PARAMETER_VALUE_SUFFIX.sub("", entry.label)) if is_shared else entry
            variants_by_entry.setdefault(generic_entry, set()).add(entry)
    return tuple(variants.pop() if len(variants) == 1 else entry for entry, variants in variants_by_entry.items())


def _score_plot_size(grid: SubplotGrid) -> float:
    """Return the area of a plot in `grid` multiplied by its shorter side, which penalizes narrow plots."""
    size = grid.plot_rects[0].size()
    return size.width() * size.height() * min(size.width(), size.height())


def _compute_grid(
    available_rect: QRectF,
    scenes: Sequence[Scene],
    context: RenderContext,
    is_interactive: bool,
    has_titles: bool,
    row_alignment: RowAlignment | None,
    legend_size: QSizeF,
) -> SubplotGrid:
    """Arrange `scenes`, reserving the width of `legend_size` at the right and its height at the bottom."""
    last_scene = scenes[-1]
    inner_rect = available_rect.adjusted(OUTER_MARGIN, OUTER_MARGIN, -OUTER_MARGIN, -OUTER_MARGIN)
    line_height = TextStyle().line_height
    is_stable = is_interactive or last_scene.is_step
    footer_lines = wrap_footer_lines(
        scenes, inner_rect.width(), max(1, int(inner_rect.height() * 0.25 // line_height)), context
    )
    footer_height = max(
        len(footer_lines) * line_height,
        max(compute_reserved_footer_height(available_rect) - legend_size.height(), line_height) * is_stable,
    )
    free_size = (
        inner_rect.size() - legend_size - QSizeF(_RIGHT_PADDING, footer_height + LABEL_GAP * bool(footer_height))
    )
    row_title_width = line_height * bool(context.row_titles)
    free_size -= QSizeF(row_title_width, 0)
    column_count = context.column_count or choose_column_count(free_size, len(scenes))
    row_count = math.ceil(len(scenes) / column_count)
    aspect_ratio = (
        1.0
        if last_scene.is_square
        else float(last_scene.window.size[0] / last_scene.window.size[1]) * last_scene.has_equal_scale
    )

    # Ticks and plot size depend on each other. Margins only grow, so the iteration converges.
    left_margin = _STABLE_LEFT_MARGIN * bool(is_stable and last_scene.axes)
    bottom_margin = 0.0
    title_height = line_height * has_titles
    has_own_axes = not have_same_axes(scenes)  # If True, every subplot needs margins for its own tick labels.
    for _ in range(8):
        # With row titles, only the first row has titles above it.
        header_height = title_height if context.row_titles and not context.figure.panel_titles else 0.0
        top_margin = _TOP_PADDING + title_height - header_height + 2 * LABEL_GAP * (row_count > 1)
        column_gap, row_gap = _COLUMN_GAP + left_margin * has_own_axes, bottom_margin * has_own_axes
        used_height = bottom_margin + header_height + row_gap * (row_count - 1)
        width = max((free_size.width() - left_margin - column_gap * (column_count - 1)) / column_count, _MIN_PLOT_SIZE)
        height = max((free_size.height() - used_height) / row_count - top_margin, _MIN_PLOT_SIZE)
        height = min(height, row_alignment.height) if row_alignment else height
        if aspect_ratio:
            width, height = min(width, height * aspect_ratio), min(height, width / aspect_ratio)
        plot_size = QSizeF(max(width, 1), max(height, 1)) if aspect_ratio else QSizeF(int(width), int(height))
        required_margins = [0.0, 0.0]
        for scene in scenes if has_own_axes else [last_scene]:
            for index, axis in enumerate(scene.axes or ()):
                axis_layout = AxisLayout(axis, scene.window, plot_size, bool(index), context)
                required_margins[index] = max(required_margins[index], axis_layout.required_margin)
        title_width = plot_size.width() if len(scenes) > 1 else inner_rect.width()
        required_title_height = max(
            style.measure_height(lines) for lines, style in wrap_subplot_titles(scenes, title_width, context)
        )
        if (
            required_margins[0] <= bottom_margin
            and required_margins[1] <= left_margin
            and required_title_height <= title_height
        ):
            break
        bottom_margin = max(bottom_margin, required_margins[0])
        left_margin = max(left_margin, required_margins[1])
        title_height = max(title_height, required_title_height)

    used_size = QSizeF(
        left_margin + column_count * (plot_size.width() + column_gap) - column_gap,
        row_count * (plot_size.height() + top_margin) + used_height,
    )
    padding = (free_size - used_size).expandedTo(QSizeF(0, 0)) / 2
    top_offset = (
        min(max(row_alignment.top - inner_rect.top() - top_margin, 0), 2 * padding.height())
        if row_alignment
        else padding.height()
    )
    x, y = round(inner_rect.left() + padding.width() + left_margin), round(inner_rect.top() + top_offset + top_margin)
    y += round(header_height)
    column_pitch, row_pitch = (
        math.floor(plot_size.width() + column_gap),
        math.floor(plot_size.height() + top_margin + row_gap),
    )
    plot_rects = tuple(
        QRectF(
            x + index % column_count * column_pitch,
            y + index // column_count * row_pitch,
            plot_size.width(),
            plot_size.height(),
        )
        for index in range(len(scenes))
    )
    footer_top = plot_rects[-1].bottom() + bottom_margin + legend_size.height() + LABEL_GAP * bool(footer_height)
    return SubplotGrid(
        available_rect,
        plot_rects,
        column_count,
        left_margin,
        bottom_margin,
        title_height,
        QRectF(inner_rect.left(), footer_top, inner_rect.width(), footer_height),
        row_title_width,
    )
