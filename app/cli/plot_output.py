"""Writes the figure of `marginlab plot` and `plot_model` to a file."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from marginlab.app.cli.progress import run_with_progress
from marginlab.app.cli.reports import build_diagnostics_report
from marginlab.app.document.document import Document
from marginlab.core import Monitor, Refusal

if TYPE_CHECKING:
    from marginlab.app.plotting.pipeline import PlotPipeline


def write_plot(
    document: Document,
    pipeline: "PlotPipeline",
    path: Path,
    options: dict[str, Any],
    notes: list[str],
    *,
    requires_model: bool,
    panel_documents: Sequence[Document] = (),
) -> None:
    """Draw `document` with `pipeline` and the `options` of `add_plot_options`, and write the figure to `path`.

    Warnings are appended to `notes`. With `requires_model`, a failed fit raises its `Refusal`.
    If `panel_documents` is given, the figure is a grid of their plots, with the figure options of `document`.
    """
    from marginlab.app.plotting.linked_views import get_enabled_linked_view
    from marginlab.app.rendering.export.figure_drawings import (
        FigureDrawing,
        create_grid_drawing,
        create_plot_drawing,
        iter_frame_documents,
    )
    from marginlab.app.rendering.export.output_settings import OutputSettings
    from marginlab.app.rendering.export.panel_grid import PanelGrid
    from marginlab.app.rendering.export.web.pages import is_web_page_path, write_plot_page
    from marginlab.app.rendering.export.writers import check_output_size, write_drawings

    is_dark, linked_view_only, step = options["dark"], options["alone"], options["step"]
    output_settings = OutputSettings.from_figure(document.view.figure, options["transparent"], is_dark)
    check_output_size(path, output_settings)
    if is_dark and document.view.figure.gray:
        raise Refusal("Give --dark or --grayscale, not both: a grayscale figure has a white background.")
    if linked_view_only:
        if not (linked_view := get_enabled_linked_view(document)):
            raise Refusal("--alone draws a second view. Name one with --beside.")
        if options["equal_scale"] is not None or (
            (options["x_range"] or options["y_range"]) and not linked_view.can_use_axis_ranges
        ):
            notes.append("A second view sets its own scale, and only the loss view takes axis ranges.")
    has_timeline = path.suffix.lower() == ".gif" or is_web_page_path(path)
    if panel_documents and has_timeline:
        raise Refusal(f"--panel file=PATH shows final fits, so it cannot be animated as {path.name}.")
    if options["sweep"] and step is None and not has_timeline:
        notes.append(f"--sweep {options['sweep']} has no effect without a GIF or --step.")
    if options["panel_titles"] and not (
        document.view.mode == "panels" or panel_documents or document.view.figure.panel_grid
    ):
        notes.append("--panel-titles has no effect without --panel.")

    create_drawing = partial(create_plot_drawing, pipeline, output=output_settings, linked_view_only=linked_view_only)

    def create_still_drawing(monitor: Monitor) -> FigureDrawing:
        if panel_documents:
            return create_grid_drawing(PanelGrid.from_panel_documents(panel_documents), output_settings, monitor)
        # Equations without data need no fit.
        if requires_model and (len(document.data) or not document.problem.equations):
            pipeline.fit(document.problem, monitor).require_model()
        if step is None:
            return create_drawing(document, monitor=monitor)
        timeline_position = pipeline.build_view_model(document, monitor=monitor).timeline_position
        if timeline_position.unit is None or timeline_position.step != step:
            raise Refusal(
                f"There is no step {step}: "
                + (
                    f"the last is {timeline_position.last_step}."
                    if timeline_position.unit
                    else "this fit has no steps."
                )
            )
        return create_drawing(document, monitor=monitor)

    def iter_animation_drawings(monitor: Monitor) -> Iterator[FigureDrawing]:
        pipeline.fit(document.problem, monitor).require_model()
        for frame in iter_frame_documents(pipeline, document, monitor):
            yield (drawing := create_drawing(frame, monitor=monitor.create_child()))
        notes.extend(drawing.warnings)

    def build_diagnostics(monitor: Monitor) -> dict[str, str]:
        return build_diagnostics_report(pipeline.fit(document.problem, monitor), monitor)

    if path.suffix.lower() == ".gif":
        run_with_progress(lambda monitor: write_drawings(path, iter_animation_drawings(monitor), output_settings))
    else:
        drawing = run_with_progress(create_still_drawing)
        notes += drawing.warnings
        run_with_progress(
            partial(write_plot_page, path, pipeline, document, output_settings, linked_view_only=linked_view_only)
            if is_web_page_path(path)
            else lambda _: write_drawings(path, [drawing], output_settings)
        )
    notes += run_with_progress(build_diagnostics).values()
