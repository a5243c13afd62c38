"""Builds the drawings of plots, panel grids and charts, and selects the frames of an animation."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from marginlab.app.document.document import Document
from marginlab.app.document.figure_options import FigureOptions
from marginlab.app.document.figure_syntax import parse_text_replacements
from marginlab.app.plotting.axis_limits import PlotSize
from marginlab.app.plotting.description import describe_plot, describe_scenes
from marginlab.app.plotting.linked_views import is_feature_space_shown
from marginlab.app.plotting.linked_views.base import LinkedView
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.app.plotting.view_model import ViewModel
from marginlab.app.rendering.context import RenderContext
from marginlab.app.rendering.export.drawings import Drawing
from marginlab.app.rendering.export.output_settings import (
    PLOT_LOGICAL_SIDE,
    OutputSettings,
    estimate_export_plot_size,
)
from marginlab.app.rendering.export.panel_grid import PanelGrid
from marginlab.app.rendering.export.text_replacement import TextReplacer
from marginlab.app.rendering.layout.figure_layout import FigureLayout, lay_out_figure
from marginlab.app.rendering.marks import paint_marks
from marginlab.app.rendering.scenes import configure_painter, paint_layout
from marginlab.app.rendering.text.math_text import find_formula_errors
from marginlab.app.rendering.theme import SMALL_FONT_SIZE
from marginlab.app.rendering.viewport import Viewport
from marginlab.core import Monitor, Refusal
from marginlab.core.charts.chart import Chart
from marginlab.core.charts.marks import Scene
from marginlab.core.formatting import format_count

MAX_FRAMES = 120
_LIFT_FRAME_COUNT = 30
_CHART_LOGICAL_SIDE, _GRID_LOGICAL_SIDE = 340, 720
_MIN_GRID_MARK_SCALE = 0.35
_MIN_PLOT_SIDE = 8 * SMALL_FONT_SIZE  # A plot whose longer side is below this value causes a warning.


@dataclass(frozen=True)
class FigureDrawing:
    """A `Drawing` with a precomputed layout, so that it can report warnings before it is painted."""

    layout: FigureLayout
    scale: float
    render_context: RenderContext
    input_warnings: tuple[str, ...] = ()
    description: str = ""  # The alt text.

    @classmethod
    def from_scenes(
        cls,
        scenes: tuple[Scene, ...],
        scale: float,
        rect: QRectF,
        output_settings: OutputSettings,
        panel_grid: PanelGrid | None = None,
        description: str = "",
    ) -> "FigureDrawing":
        """Lay out `scenes` in `rect`. `description` is the alt text, which defaults to the titles and the axes."""
        context = output_settings.render_context
        replacer = TextReplacer(parse_text_replacements(context.figure.text_replacements))
        if panel_grid:
            row_titles = tuple(map(replacer.replace_text, panel_grid.row_titles))
            context = replace(context, column_count=panel_grid.column_count, row_titles=row_titles)
        layout = lay_out_figure(rect, tuple(map(replacer.replace_scene_text, scenes)), context)
        description = description or describe_scenes([subplot.scene for subplot in layout.subplots])
        return cls(layout, scale, context, replacer.warnings, description)

    def __call__(self, painter: QPainter) -> None:
        configure_painter(painter, self.scale)
        paint_layout(painter, self.layout, self.render_context)

    @property
    def warnings(self) -> list[str]:
        """Warnings about invalid formulas, occluded points, truncated titles and plots below `_MIN_PLOT_SIDE`."""
        warnings = find_formula_errors(*self.render_context.figure.user_texts)
        warnings += self.input_warnings
        warnings += [warning for subplot in self.layout.subplots for warning in subplot.scene.warnings]
        if occluded_count := self.layout.groups[0].occluded_point_count:
            warnings.append(f"At the chosen position, the legend hides {format_count(occluded_count, 'point')}.")
        if self._has_truncated_title:
            warnings.append("A title does not fit, so it is truncated or scaled down.")
        if min(max(subplot.viewport.rect.size().toTuple()) for subplot in self.layout.subplots) < _MIN_PLOT_SIDE:
            warnings.append("The text leaves little space for the plot. Use a larger page, smaller text or no legend.")
        return warnings

    @property
    def _has_truncated_title(self) -> bool:
        user_text = "".join(self.render_context.figure.user_texts)
        user_titles = [
            text_box
            for text_box in (*self.layout.title_boxes, *self.layout.groups[0].text_boxes)
            if text_box.text_style.has_formulas
        ]
        return any(text_box.scale < 0.9 or ("…" in text_box.text and "…" not in user_text) for text_box in user_titles)


def create_plot_drawing(
    pipeline: PlotPipeline,
    document: Document,
    output: OutputSettings,
    monitor: Monitor,
    *,
    linked_view_only: bool = False,
) -> FigureDrawing:
    """Return a drawing of `document`'s plots. The footnote names the timeline step, if one is selected."""
    output = replace(output, figure=document.view.figure)
    scale, rect = output.compute_logical_rect_for_text(PLOT_LOGICAL_SIDE)
    if output.figure.panel_grid and not linked_view_only:
        return create_grid_drawing(PanelGrid.from_document(document), output, monitor)
    # The pipeline gives a linked view half of the width.
    composition_rect = QRectF(0, 0, 2 * rect.width(), rect.height()) if linked_view_only else rect
    plot_size = estimate_export_plot_size(
        document, composition_rect, scale, None if linked_view_only else output.figure
    )
    view_model = pipeline.build_view_model(document, plot_size, monitor)
    if linked_view_only:
        return FigureDrawing.from_scenes(
            (_build_standalone_linked_scene(view_model, output.figure),),
            scale,
            rect,
            output.with_scaled_marks(rect, 1),
        )
    output = output.with_scaled_marks(rect, len(view_model.all_scenes))
    *leading_scenes, last_scene = view_model.scenes
    linked_scenes = view_model.all_scenes[len(view_model.scenes) :]
    footnote = ". ".join(filter(None, [view_model.timeline_position.step_label, last_scene.footnote]))
    return FigureDrawing.from_scenes(
        (*leading_scenes, replace(last_scene, footnote=footnote), *linked_scenes),
        scale,
        rect,
        output,
        description=describe_plot(view_model),
    )


def create_grid_drawing(panel_grid: PanelGrid, output: OutputSettings, monitor: Monitor) -> FigureDrawing:
    """Return a drawing of the panels of `panel_grid`, with one legend."""
    scale, rect = output.compute_logical_rect_for_text(_GRID_LOGICAL_SIDE)
    figure_size = estimate_export_plot_size(panel_grid.documents[0].to_single_plot(), rect, scale, output.figure)
    scenes = panel_grid.build_scenes(figure_size, monitor)
    output = output.with_scaled_marks(rect, len(scenes), _MIN_GRID_MARK_SCALE)
    return FigureDrawing.from_scenes(scenes, scale, rect, output, panel_grid)


def _build_standalone_linked_scene(view_model: ViewModel, figure: FigureOptions) -> Scene:
    """Return the linked view's scene, with the user's title and, if it supports them, the user's axis ranges."""
    scene = view_model.all_scenes[-1]
    if isinstance(view_model.linked_content, LinkedView) and view_model.linked_content.can_use_axis_ranges:
        scene = replace(scene, window=figure.apply_ranges(scene.window))
    return replace(scene, title="") if figure.title else scene


def create_thumbnail_drawing(document: Document, output_settings: OutputSettings, monitor: Monitor) -> Drawing:
    """Return a drawing of the final fit of `document`, without axes or text."""
    scale, rect = output_settings.compute_logical_rect(210)
    plain_document = document.with_view(step=None, timeline=None, mode="plane", beside=None, zoom=None)
    scene = (
        PlotPipeline()
        .build_view_model(
            plain_document, PlotSize(rect.width(), rect.height(), scale, max_axis_expansion=math.inf), monitor
        )
        .scenes[0]
    )

    def paint_thumbnail(painter: QPainter) -> None:
        configure_painter(painter, scale)
        paint_marks(
            painter,
            (*scene.background_marks, *scene.point_marks, *scene.foreground_marks),
            Viewport(scene.window, rect),
            output_settings.render_context,
        )

    return paint_thumbnail


def create_chart_drawing(chart: Chart, output_settings: OutputSettings) -> FigureDrawing:
    output_settings = replace(output_settings, figure=output_settings.figure.without_plot_specific_fields())
    return FigureDrawing.from_scenes(
        (chart.scene,), *output_settings.compute_logical_rect_for_text(_CHART_LOGICAL_SIDE), output_settings
    )


def iter_frame_documents(pipeline: PlotPipeline, document: Document, monitor: Monitor) -> Iterator[Document]:
    """Yield `document` at up to `MAX_FRAMES` evenly spaced timeline steps, or at each height of the 3-D lift.

    With the feature space view, the frames move the points from x to φ(x), unless a timeline or a step is selected.
    """
    if panel_grid := document.view.figure.panel_grid:
        raise Refusal(f"The panel grid {panel_grid!r} shows final fits, so it cannot be animated.")
    animates_map = is_feature_space_shown(document) and document.view.timeline is None and document.view.step is None
    view_model = pipeline.build_view_model(document.with_view(step=0), monitor=monitor)
    if animates_map or pipeline.build_view_model(document, monitor=monitor, is_draft=True).mode == "lift":
        lift_heights = (step / (_LIFT_FRAME_COUNT - 1) for step in range(_LIFT_FRAME_COUNT))
        documents = [document.with_lift(height) for height in lift_heights]
    elif last_step := view_model.timeline_position.last_step:
        frame_count = min(last_step + 1, MAX_FRAMES)
        documents = [
            document.with_view(step=round(frame * last_step / (frame_count - 1))) for frame in range(frame_count)
        ]
    else:
        raise Refusal(
            "This fit has no steps to animate. Show one binary classifier, or choose an algorithm with a timeline."
        )
    for index, frame in enumerate(documents):
        monitor.report_progress("Exporting", index / len(documents))
        yield frame
