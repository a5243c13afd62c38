"""Computes the layout of a figure, for the screen, slides and exports. It measures text but paints nothing."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from PySide6.QtCore import QPointF, QRectF, QSizeF

from marginlab.app.document.document import Document
from marginlab.app.document.figure_options import FigureOptions
from marginlab.app.plotting.axis_limits import PlotSize
from marginlab.app.plotting.linked_views import get_enabled_linked_view
from marginlab.app.plotting.pipeline import count_panels
from marginlab.app.rendering.context import RenderContext
from marginlab.app.rendering.layout.axes import AxisLayout
from marginlab.app.rendering.layout.labels import PlacedLabel, lay_out_labels
from marginlab.app.rendering.layout.legend import LegendLayout, compute_legend_slot
from marginlab.app.rendering.layout.notes import PlacedNote, lay_out_notes
from marginlab.app.rendering.layout.obstacles import ObstacleMap, count_overlaps, to_bounds_array
from marginlab.app.rendering.layout.subplot_grid import (
    OUTER_MARGIN,
    RowAlignment,
    SubplotGrid,
    arrange_subplots,
    choose_column_count,
    collect_legend_entries,
    compute_reserved_footer_height,
    have_same_axes,
    wrap_footer_lines,
    wrap_subplot_titles,
)
from marginlab.app.rendering.text.layout import TextStyle
from marginlab.app.rendering.text.text_box import TextBox, stack_lines
from marginlab.app.rendering.viewport import Viewport
from marginlab.core.charts.marks import Scene

TickPositions = tuple[list[float], list[float]]  # The x and the y tick positions, in pixels.
_TYPICAL_MARGINS = QSizeF(70, 58)
_MIN_ALIGNED_HEIGHT_RATIO = 0.75  # The minimum height ratio at which adjacent groups are aligned.


@dataclass(frozen=True)
class SubplotLayout:
    scene: Scene
    viewport: Viewport
    tick_positions: TickPositions
    labels: list[PlacedLabel]
    notes: list[PlacedNote]


@dataclass(frozen=True)
class SubplotGroup:
    """Subplots that share their axes and one legend."""

    grid: SubplotGrid
    subplots: list[SubplotLayout]
    text_boxes: list[TextBox]  # Titles and tick labels.
    footer_boxes: list[TextBox]
    legend: LegendLayout | None

    @property
    def occluded_point_count(self) -> int:
        """The number of points whose centers the legend covers."""
        if not (self.legend and self.grid.has_legend_inside):
            return 0
        subplot = self.subplots[-1]
        marker_centers = ObstacleMap(
            replace(subplot.scene, background_marks=(), foreground_marks=()), subplot.viewport
        ).marker_squares * [1, 1, 0]
        return int(count_overlaps(to_bounds_array([self.legend.rect]), marker_centers)[0])

    @property
    def banner_top(self) -> float:
        """The top y coordinate of a banner: below `footer_boxes` if one line fits, else `grid.footer_rect.top()`."""
        footer_rect, line_height = self.grid.footer_rect, TextStyle().line_height
        has_free_line = (
            self.footer_boxes
            and self.grid.available_rect.bottom() - self.footer_boxes[-1].rect.bottom() > line_height + 3
        )
        return self.footer_boxes[-1].rect.bottom() + 1 if has_free_line else footer_rect.top()


@dataclass(frozen=True, eq=False)
class FigureLayout:
    available_rect: QRectF
    title_boxes: list[TextBox]
    groups: list[SubplotGroup]

    @property
    def subplots(self) -> list[SubplotLayout]:
        return [subplot for group in self.groups for subplot in group.subplots]

    def has_same_decorations(self, other: "FigureLayout") -> bool:
        """Return whether the titles and tick labels are those of `other`, reused through `locked_layout`."""
        return len(self.groups) == len(other.groups) and all(
            group.text_boxes is other_group.text_boxes and group.subplots[-1].scene.axes
            for group, other_group in zip(self.groups, other.groups, strict=True)
        )

    def iter_subplot_layouts(self) -> Iterator["FigureLayout"]:
        """Yield one layout for each subplot, containing only the content inside the subplot's plot rectangle."""
        for group in self.groups:
            for subplot in group.subplots:
                legend = group.legend if group.grid.has_legend_inside and subplot is group.subplots[-1] else None
                yield FigureLayout(subplot.viewport.rect, [], [SubplotGroup(group.grid, [subplot], [], [], legend)])


def estimate_plot_size(
    rect: QRectF, document: Document, detail: float = 1.0, figure: FigureOptions | None = None
) -> PlotSize:
    """Estimate the size of one subplot for `PlotPipeline`. The layout later narrows a plot with equal axis scales."""
    has_linked_view = get_enabled_linked_view(document) is not None
    subplot_count = count_panels(document) - has_linked_view
    available_rect = _split_rect(rect, [subplot_count, 1] if has_linked_view else [subplot_count])[0]
    free_size = available_rect.size() - _TYPICAL_MARGINS - QSizeF(0, compute_reserved_footer_height(available_rect))
    column_count = choose_column_count(free_size, subplot_count)
    width, height = free_size.width() / column_count, free_size.height() / math.ceil(subplot_count / column_count)
    return PlotSize(max(round(width), 20), max(round(height), 20), detail, figure)


def lay_out_figure(
    rect: QRectF,
    scenes: Sequence[Scene],
    context: RenderContext,
    *,
    is_interactive: bool = False,
    locked_layout: FigureLayout | None = None,
) -> FigureLayout:
    """Lay out `scenes` in `rect`.

    If `is_interactive`, margins are reserved so that edits do not move the plots. The plot rectangles of
    `locked_layout` are reused if they are compatible with `rect` and `scenes`.
    """
    available_rect, title_boxes = QRectF(rect), []
    if context.figure.title:
        style = TextStyle(15, True, is_serif=context.figure.serif, has_formulas=True)
        width, max_lines = rect.width() - 2 * OUTER_MARGIN, max(1, int(0.2 * rect.height() / style.line_height))
        lines = style.wrap_text(context.figure.title, width, max_lines)
        title_boxes = stack_lines(lines, style, QPointF(rect.center().x(), rect.top() + OUTER_MARGIN), width)
        available_rect.setTop(rect.top() + OUTER_MARGIN + style.measure_height(lines))

    scene_groups, grids = [list(scenes)] if context.column_count else _group_by_axes(scenes), []
    contexts = [context, *(_derive_secondary_context(context) for _ in scene_groups[1:])]
    group_rects = _split_rect(available_rect, [len(scene_group) for scene_group in scene_groups])
    has_titles = any(scene.title for scene in scenes) and group_rects[0].top() == group_rects[-1].top()
    previous_groups = (
        locked_layout.groups
        if locked_layout and len(locked_layout.groups) == len(scene_groups)
        else [None] * len(scene_groups)
    )
    for index, (scene_group, group_rect, previous_group) in enumerate(
        zip(scene_groups, group_rects, previous_groups, strict=True)
    ):
        if previous_group and _is_grid_reusable(previous_group, group_rect, scene_group):
            grids.append(_update_legend(previous_group, scene_group, contexts[index]))
        else:
            grids.append(arrange_subplots(group_rect, scene_group, contexts[index], is_interactive, has_titles))
    # Two passes: shrinking a plot can move its legend outside. Skipped on screen, where it would cause jitter.
    for _ in range(0 if context.is_screen else 2):
        if row_alignment := _compute_row_alignment(grids):
            group_arguments = zip(group_rects, scene_groups, contexts, strict=True)
            grids = [
                arrange_subplots(*arguments, is_interactive, has_titles, row_alignment) for arguments in group_arguments
            ]
    return FigureLayout(rect, title_boxes, list(map(_lay_out_group, grids, scene_groups, contexts, previous_groups)))


def _derive_secondary_context(context: RenderContext) -> RenderContext:
    """Return `context` without the user's titles and legend position, which apply only to the main plot."""
    legend_position = context.figure.legend if context.figure.legend in ("none", "outside") else "auto"
    return replace(context, figure=replace(context.figure.without_plot_specific_fields(), legend=legend_position))


def _compute_row_alignment(grids: list[SubplotGrid]) -> RowAlignment | None:
    """Return a vertical extent that fits within the margins of all `grids`, or None if they cannot be aligned."""
    available_rect = grids[0].available_rect
    if len(grids) < 2 or any(
        grid.available_rect.top() != available_rect.top() or len(grid.plot_rects) > grid.column_count for grid in grids
    ):
        return None
    heights = [grid.plot_rects[0].height() for grid in grids]
    top_margin = max(grid.title_height for grid in grids) + 3 * OUTER_MARGIN
    bottom_margin = max(grid.footer_rect.bottom() - grid.plot_rects[0].bottom() for grid in grids) + OUTER_MARGIN
    height = math.floor(min(*heights, free_height := available_rect.height() - top_margin - bottom_margin))
    return (
        RowAlignment(available_rect.top() + top_margin + (free_height - height) / 2, height)
        if height >= _MIN_ALIGNED_HEIGHT_RATIO * max(heights)
        else None
    )


def _group_by_axes(scenes: Sequence[Scene]) -> list[list[Scene]]:
    """Group consecutive `scenes` that have the same data bounds and axis titles."""
    groups: list[list[Scene]] = []
    for scene in scenes:
        if groups and have_same_axes([groups[-1][0], scene]):
            groups[-1].append(scene)
        else:
            groups.append([scene])
    return groups


def _split_rect(rect: QRectF, subplot_counts: list[int]) -> list[QRectF]:
    """Split `rect` along its longer side, in proportion to `subplot_counts`."""
    is_row, group_rects, start_fraction = rect.width() >= rect.height(), [], 0.0
    for subplot_count in subplot_counts:
        fraction = subplot_count / sum(subplot_counts)
        if is_row:
            group_rects.append(
                QRectF(rect.left() + start_fraction * rect.width(), rect.top(), fraction * rect.width(), rect.height())
            )
        else:
            group_rects.append(
                QRectF(rect.left(), rect.top() + start_fraction * rect.height(), rect.width(), fraction * rect.height())
            )
        start_fraction += fraction
    return group_rects


def _is_grid_reusable(group: SubplotGroup, available_rect: QRectF, scenes: list[Scene]) -> bool:
    if group.grid.available_rect != available_rect or len(group.subplots) != len(scenes):
        return False
    x_scale, y_scale = Viewport(scenes[-1].window, group.grid.plot_rects[-1]).units_per_pixel
    return not scenes[-1].has_equal_scale or math.isclose(x_scale, y_scale, rel_tol=0.005)


def _update_legend(group: SubplotGroup, scenes: list[Scene], context: RenderContext) -> SubplotGrid:
    """Return `group.grid` with the legend entries of `scenes` and the legend position of `context`.

    The grid is unchanged if the new legend does not fit in its slot.
    """
    grid, entries, legend_position = group.grid, collect_legend_entries(scenes, context), context.figure.legend
    if not (grid.legend and grid.legend_slot and entries) or (
        entries == grid.legend.legend_entries and not isinstance(legend_position, tuple)
    ):
        return grid
    slot, alignment = grid.legend_slot, grid.legend_alignment
    if isinstance(legend_position, tuple):
        slot = compute_legend_slot(grid.plot_rects[-1])
    legend = LegendLayout.from_columns(entries, grid.legend.text_style, slot.height())
    if not legend.is_within_size_of(slot):
        return grid
    if isinstance(legend_position, tuple):
        alignment = legend.compute_alignment(legend_position, grid.plot_rects[-1])
    return replace(grid, legend=legend.with_alignment(slot, *alignment), legend_slot=slot, legend_alignment=alignment)


def _lay_out_group(
    grid: SubplotGrid, scenes: list[Scene], context: RenderContext, previous_group: SubplotGroup | None
) -> SubplotGroup:
    """Lay out the subplots and text of `grid`, reusing the text of `previous_group` if it is unchanged."""
    if previous_group and previous_group.grid is grid:
        scene_subplot_pairs = list(zip(scenes, previous_group.subplots, strict=True))
        if all(
            _get_decoration_key(scene) == _get_decoration_key(previous_subplot.scene)
            for scene, previous_subplot in scene_subplot_pairs
        ):
            subplots = [
                _lay_out_subplot(
                    scene, previous_subplot.viewport, previous_subplot.tick_positions, grid.legend, context
                )
                for scene, previous_subplot in scene_subplot_pairs
            ]
            return replace(previous_group, subplots=subplots)

    available_rect, legend, column_count, last_scene = grid.available_rect, grid.legend, grid.column_count, scenes[-1]
    plot_size = grid.plot_rects[0].size()
    has_own_axes, shared_axis_layouts = not have_same_axes(scenes), _lay_out_axes(last_scene, plot_size, context)
    subplots, title_boxes, tick_labels = [], _lay_out_subplot_titles(grid, scenes, context), list[TextBox]()
    title_boxes += _lay_out_row_titles(grid, context)
    for index, (scene, plot_rect) in enumerate(zip(scenes, grid.plot_rects, strict=True)):
        viewport = Viewport(scene.window, plot_rect)
        axis_layouts = _lay_out_axes(scene, plot_size, context) if has_own_axes else shared_axis_layouts
        if axis_layouts and (has_own_axes or index % column_count == 0):
            title_boxes += axis_layouts[1].lay_out_title(plot_rect, grid.left_margin)
            tick_labels += axis_layouts[1].lay_out_tick_labels(viewport)
        if axis_layouts and (has_own_axes or index + column_count >= len(scenes)):
            title_boxes += axis_layouts[0].lay_out_title(plot_rect, grid.bottom_margin)
            tick_labels += axis_layouts[0].lay_out_tick_labels(viewport)
        tick_positions = (
            (axis_layouts[0].compute_tick_positions(viewport), axis_layouts[1].compute_tick_positions(viewport))
            if axis_layouts
            else ([], [])
        )
        subplots.append(_lay_out_subplot(scene, viewport, tick_positions, legend, context))

    footer_boxes, text_boxes = _lay_out_footer(grid, scenes, context), list[TextBox]()
    occupied_rects = [box.rect for box in footer_boxes] + ([legend.rect] if legend else [])
    for text_box in (*title_boxes, *tick_labels):  # Omit text that would be clipped or would overlap other text.
        if available_rect.contains(text_box.rect) and not any(
            map(text_box.rect.adjusted(0.01, 0.01, -0.01, -0.01).intersects, occupied_rects)
        ):
            text_boxes.append(text_box)
            occupied_rects.append(text_box.rect)
    return SubplotGroup(grid, subplots, text_boxes, footer_boxes, legend)


def _lay_out_axes(scene: Scene, plot_size: QSizeF, context: RenderContext) -> list[AxisLayout]:
    return [
        AxisLayout(axis, scene.window, plot_size, bool(index), context) for index, axis in enumerate(scene.axes or ())
    ]


def _get_decoration_key(scene: Scene) -> tuple[object, ...]:
    """Return the fields of `scene` that determine the text outside its plot rectangle."""
    return scene.window, scene.axes, scene.title, scene.footnote, scene.message, bool(scene.point_marks)


def _lay_out_subplot(
    scene: Scene, viewport: Viewport, tick_positions: TickPositions, legend: LegendLayout | None, context: RenderContext
) -> SubplotLayout:
    obstacles, occupied_rects = ObstacleMap(scene, viewport), [legend.rect] if legend else []
    notes = lay_out_notes(scene.callouts, viewport, obstacles, occupied_rects, context)
    labels = lay_out_labels(scene, viewport, obstacles, occupied_rects + [note.rect for note in notes], context)
    return SubplotLayout(scene, viewport, tick_positions, labels, notes)


def _lay_out_subplot_titles(grid: SubplotGrid, scenes: list[Scene], context: RenderContext) -> list[TextBox]:
    plot_rects, text_boxes = grid.plot_rects, []
    title_rects = (
        plot_rects if len(plot_rects) > 1 else [grid.available_rect.adjusted(OUTER_MARGIN, 0, -OUTER_MARGIN, 0)]
    )
    for plot_rect, title_rect, (lines, style) in zip(
        plot_rects, title_rects, wrap_subplot_titles(scenes, title_rects[0].width(), context), strict=True
    ):
        left = min(
            plot_rect.left(),
            max(title_rect.right() - max(map(style.measure_width, lines), default=0.0), title_rect.left()),
        )
        text_boxes += stack_lines(
            lines,
            style,
            QPointF(
                plot_rect.center().x() if context.column_count else left,
                plot_rect.top() - 6 - style.measure_height(lines),
            ),
            title_rect.width(),
            anchor_x=0.5 if context.column_count else 0,
        )
    return text_boxes


def _lay_out_row_titles(grid: SubplotGrid, context: RenderContext) -> list[TextBox]:
    """Return `context.row_titles`, rotated and centered at the right of each row of `grid`."""
    style, text_boxes = TextStyle(is_bold=True, is_serif=context.figure.serif), []
    last_column_rects = grid.plot_rects[grid.column_count - 1 :: grid.column_count]
    for title, plot_rect in zip(context.row_titles, last_column_rects, strict=False):
        length = min(style.measure_width(title), plot_rect.height())
        title_rect = QRectF(plot_rect.right() + 4, plot_rect.center().y() - length / 2, style.line_height, length)
        text_boxes.append(TextBox(title, title_rect, style, is_rotated=True))
    return text_boxes


def _lay_out_footer(grid: SubplotGrid, scenes: list[Scene], context: RenderContext) -> list[TextBox]:
    """Return the footer lines, centered below the plots and clamped to the footer rectangle."""
    footer_rect, line_height = grid.footer_rect, TextStyle().line_height
    center_x, footer_boxes = grid.center_x, []
    lines = wrap_footer_lines(scenes, footer_rect.width(), round(footer_rect.height() / line_height), context)
    half_width = max((style.measure_width(text) for text, style in lines), default=0.0) / 2
    for index, (text, style) in enumerate(lines):
        x = min(max(center_x, footer_rect.left() + half_width), footer_rect.right() - half_width)
        footer_boxes.append(
            TextBox.from_anchor(text, style, QPointF(x, footer_rect.top() + index * line_height), anchor_y=0)
        )
    return footer_boxes
