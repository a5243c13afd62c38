"""The snapshot of the session from which a figure is exported."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Final, Literal

from marginlab.app.document.lesson import Slide
from marginlab.app.gui.session.window_session import Session
from marginlab.app.options.data_panels import build_comparison_documents
from marginlab.app.plotting.linked_views import is_feature_space_shown
from marginlab.app.rendering.export.drawings import Drawing
from marginlab.app.rendering.export.figure_drawings import (
    create_chart_drawing,
    create_grid_drawing,
    create_plot_drawing,
    iter_frame_documents,
)
from marginlab.app.rendering.export.lesson_drawings import create_slide_drawing
from marginlab.app.rendering.export.output_settings import OutputSettings
from marginlab.app.rendering.export.panel_grid import PanelGrid
from marginlab.app.rendering.export.web.pages import WEB_PAGE_SUFFIX, write_plot_page
from marginlab.core import Monitor
from marginlab.core.charts.chart import Chart

LINKED_VIEW_ONLY: Final = "alone"
TIMELINE_FORMATS = (".gif", "frames", WEB_PAGE_SUFFIX)
ExportTarget = Chart | Slide | Literal["alone"] | None  # None is the main plot; "alone" is the linked view.


class ExportSource:
    """A snapshot of the plot, a chart or a slide to export. Its methods run on a worker thread."""

    def __init__(
        self, session: Session, target: ExportTarget, panel_sources: Sequence[str] = (), timeline: str | None = None
    ) -> None:
        """`panel_sources` names the data of additional panels, and `timeline` replaces the document's timeline."""
        self.document, self._target, self._pipeline = session.store.document, target, session.scheduler.copy_pipeline()
        self._panel_sources = panel_sources
        if timeline:
            self.document = self.document.with_view(timeline=timeline, step=None)
        view_model, self._is_question_open = (
            session.scheduler.view_model,
            bool(session.store.lesson_session.active_question),
        )
        self._chart_index = (
            view_model.charts.index(target) if isinstance(target, Chart) and target in view_model.charts else None
        )
        has_steps = (
            view_model.timeline_position.unit is not None
            or view_model.mode == "lift"
            or is_feature_space_shown(self.document)
        )
        self.can_animate = self._chart_index is not None if isinstance(target, Chart | Slide) else has_steps

    def supports_format(self, file_format: str) -> bool:
        """Return whether the target can be exported as `file_format`, a key of `EXPORT_FORMATS`."""
        if self._panel_sources and file_format in TIMELINE_FORMATS:
            return False
        if file_format == WEB_PAGE_SUFFIX:
            return self._target in (None, LINKED_VIEW_ONLY)
        return self.can_animate or file_format not in (".gif", "frames")

    def write_web_page(self, path: Path, output_settings: OutputSettings, monitor: Monitor) -> None:
        document, linked_view_only = self.document.with_view(figure=output_settings.figure), bool(self._target)
        write_plot_page(path, self._pipeline, document, output_settings, monitor, linked_view_only=linked_view_only)

    def create_drawing(self, output_settings: OutputSettings, monitor: Monitor) -> Drawing:
        if isinstance(self._target, Chart):
            return create_chart_drawing(self._target, output_settings)
        document = self.document.with_view(figure=output_settings.figure)
        if self._panel_sources:
            warning_messages: list[str] = []
            panel_grid = PanelGrid.from_panel_documents(
                build_comparison_documents(document, self._panel_sources, warning_messages)
            )
            drawing = create_grid_drawing(panel_grid, output_settings, monitor)
            return replace(drawing, input_warnings=(*drawing.input_warnings, *warning_messages))
        if isinstance(self._target, Slide):
            return create_slide_drawing(
                self._target, "", output_settings, monitor, is_question_open=self._is_question_open, document=document
            )
        return create_plot_drawing(
            self._pipeline, document, output_settings, monitor, linked_view_only=self._target == LINKED_VIEW_ONLY
        )

    def iter_frame_drawings(self, output_settings: OutputSettings, monitor: Monitor) -> Iterable[Drawing]:
        for frame_document in iter_frame_documents(
            self._pipeline, self.document.with_view(figure=output_settings.figure), monitor
        ):
            if self._chart_index is None:
                yield create_plot_drawing(
                    self._pipeline,
                    frame_document,
                    output_settings,
                    monitor.create_child(),
                    linked_view_only=self._target == LINKED_VIEW_ONLY,
                )
            else:
                yield create_chart_drawing(
                    self._pipeline.build_view_model(frame_document, monitor=monitor.create_child()).charts[
                        self._chart_index
                    ],
                    output_settings,
                )
