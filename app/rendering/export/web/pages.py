"""Assembles and writes the HTML file of a lesson or of one plot."""

import base64
import gzip
import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from html import escape
from pathlib import Path
from string import Template

from marginlab.app.document.document import Document
from marginlab.app.document.lesson import Lesson
from marginlab.app.io.filesystem import check_writable, write_bytes
from marginlab.app.lessons.handouts import HandoutOptions
from marginlab.app.lessons.markup import escape_markup
from marginlab.app.lessons.pages import build_default_page
from marginlab.app.plotting.linked_views import is_feature_space_shown
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.app.rendering.export.figure_drawings import create_plot_drawing, iter_frame_documents
from marginlab.app.rendering.export.output_settings import OutputSettings
from marginlab.app.rendering.export.web.frames import FrameEncoder, JsonObject, choose_plot_rects, encode_slide
from marginlab.app.rendering.theme import LIGHT_THEME, SMALL_FONT_SIZE, Theme
from marginlab.core import Monitor, Refusal
from marginlab.resources import RESOURCES

WEB_PAGE_SUFFIX = ".html"
_POINTS_PER_INCH = 72


def is_web_page_path(path: Path) -> bool:
    return path.suffix.lower() == WEB_PAGE_SUFFIX


def write_lesson_page(path: Path, lesson: Lesson, monitor: Monitor, *, is_core_only: bool = False) -> None:
    """Write `lesson` to `path` as a web page. With `is_core_only`, only the core path is included."""
    check_writable(path)
    encoder, slides, encoded_slides = (
        FrameEncoder(),
        HandoutOptions(is_core_only=is_core_only).select_slides(lesson),
        [],
    )
    for index, slide in enumerate(slides):
        monitor.report_progress("Exporting", index / len(slides))
        encoded_slides.append(encode_slide(slide, encoder, monitor.create_child()))
    _write_page(path, lesson.title, encoded_slides, encoder, LIGHT_THEME)


def write_plot_page(
    path: Path,
    pipeline: PlotPipeline,
    document: Document,
    output_settings: OutputSettings,
    monitor: Monitor,
    *,
    linked_view_only: bool = False,
) -> None:
    """Write the plot of `document` to `path` as a web page with its timeline.

    The plot scales with the screen, so the page size and the text size in `output_settings` are not used.
    """
    check_writable(path)
    encoder, figure, frames = FrameEncoder(), document.view.figure, []
    if figure.panel_grid:
        raise Refusal(f"The panel grid {figure.panel_grid!r} has no timeline for the web page {path.name}. Use .svg.")
    documents, initial_index = _select_plot_documents(pipeline, document, monitor.create_child())
    # At `_POINTS_PER_INCH` and `SMALL_FONT_SIZE`, a logical pixel is one pixel.
    layout_settings = [
        replace(output_settings, width=int(rect.width()), height=int(rect.height()), dpi=_POINTS_PER_INCH)
        for rect in choose_plot_rects(document.with_view(beside=None) if linked_view_only else document)
    ]
    create_drawing = partial(
        create_plot_drawing, pipeline, monitor=monitor.create_child(), linked_view_only=linked_view_only
    )
    for index, frame_document in enumerate(documents):
        monitor.report_progress("Exporting", index / len(documents))
        sized_document = frame_document.with_view(figure=replace(figure, text_size=SMALL_FONT_SIZE))
        drawings = [create_drawing(sized_document, settings) for settings in layout_settings]
        view_model = pipeline.build_view_model(frame_document, monitor=monitor.create_child(), is_draft=True)
        page = build_default_page(view_model)
        page = replace(page, title=escape_markup(f"{page.title}: {document.data.name}"))
        frames.append(encoder.encode_frame(drawings, page, view_model))
    variant = {"readings": [], "frames": frames, "stops": list(range(len(frames))), "initialIndex": initial_index}
    view = {"controls": [], "initialState": [], "variants": {"": variant}, "prompt": "", "choices": []}
    _write_page(path, figure.title or document.data.name, [{"main": view}], encoder, output_settings.theme)


def _select_plot_documents(pipeline: PlotPipeline, document: Document, monitor: Monitor) -> tuple[list[Document], int]:
    """Return the document of each frame of a plot's page, and the index of the frame that shows `document` itself."""
    view_model = pipeline.build_view_model(document, monitor=monitor)
    if not (view_model.timeline_position.last_step or view_model.mode == "lift" or is_feature_space_shown(document)):
        return [document], 0
    documents = list(iter_frame_documents(pipeline, document, monitor))
    if document.view.step is None or view_model.mode == "lift":
        return [*documents, document], len(documents)  # The last step of a sweep is not the requested fit.
    step = view_model.timeline_position.step
    earlier_documents = [frame for frame in documents if (frame.view.step or 0) < step]
    later_documents = [frame for frame in documents if (frame.view.step or 0) > step]
    return [*earlier_documents, document, *later_documents], len(earlier_documents)


def _write_page(path: Path, title: str, slides: Sequence[JsonObject], encoder: FrameEncoder, theme: Theme) -> None:
    """Write the HTML page of `slides` to `path`. The payload is Base64-encoded, so it cannot contain an end tag."""
    template, style_sheet, script = (
        (RESOURCES / "web" / f"page.{extension}").read_text("utf-8") for extension in ("html", "css", "js")
    )
    script = (RESOURCES / "web" / "answers.js").read_text("utf-8") + script
    payload = json.dumps({"slides": slides, "fragments": encoder.fragment_table.fragments}, separators=(",", ":"))
    page_html = Template(template).substitute(
        title=escape(title),
        style_sheet=Template(style_sheet).substitute(asdict(theme)),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        payload=base64.b64encode(gzip.compress(payload.encode(), 6, mtime=0)).decode(),
    )
    write_bytes(path, page_html.encode(errors="replace"))
