"""Builds the drawings of slides, for handouts and thumbnails."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSizeF
from PySide6.QtGui import QPainter

from marginlab.app.document.document import Document
from marginlab.app.document.lesson import Slide
from marginlab.app.lessons.handouts import HandoutOptions, build_solution_scenes, get_final_document
from marginlab.app.lessons.page_builder import SlidePageBuilder
from marginlab.app.lessons.student_results import describe_student_answer, format_score
from marginlab.app.plotting.description import describe_plot
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.app.plotting.redaction import redact_document
from marginlab.app.rendering.export.alt_text import DescribedDrawing
from marginlab.app.rendering.export.drawings import Drawing
from marginlab.app.rendering.export.output_settings import OutputSettings, estimate_export_plot_size
from marginlab.app.rendering.scenes import configure_painter, paint_scenes
from marginlab.app.rendering.slides.content_layout import SlideLayout, paint_slide_page
from marginlab.app.rendering.slides.slide_layout import choose_mark_scale
from marginlab.core import Monitor


def create_slide_drawing(
    slide: Slide,
    slide_number_text: str,
    output_settings: OutputSettings,
    monitor: Monitor,
    *,
    is_question_open: bool = False,
    document: Document | None = None,
    answer_box_label: str = "",
    score_text: str = "",
) -> Drawing:
    """Return a drawing of `slide`.

    `document` defaults to the slide's initial state if `is_question_open`, and otherwise to its final state.
    """
    question = slide.question if is_question_open else None
    document = document or (slide.document if is_question_open else get_final_document(slide))
    output_settings = replace(
        output_settings,
        figure=document.view.figure,
        theme=replace(output_settings.theme, mark_scale=choose_mark_scale(document)),
    )
    layout = SlideLayout.from_slide(
        QSizeF(output_settings.width, output_settings.height),
        slide,
        document,
        is_question_open=is_question_open,
        is_printed=True,
    )
    visibility = question.shows if question else "everything"
    plot_size = estimate_export_plot_size(
        redact_document(document, visibility), layout.plot_rect if slide.has_plot else layout.slide_rect, layout.scale
    )
    view_model = (pipeline := PlotPipeline()).build_view_model(document, plot_size, monitor, visibility=visibility)
    page = SlidePageBuilder(pipeline).build_page(slide, view_model, monitor, is_question_open=is_question_open)
    page = replace(
        page,
        answer_box_label=answer_box_label,
        score_text=score_text,
        student_answer="" if is_question_open else describe_student_answer(slide, page.choices),
    )

    def paint_slide(painter: QPainter) -> None:
        configure_painter(painter, layout.scale)
        if slide.has_plot:
            paint_scenes(
                painter, layout.plot_rect, build_solution_scenes(view_model, page), output_settings.render_context
            )
        paint_slide_page(painter, layout, page, slide_number_text, output_settings.render_context)

    return DescribedDrawing(paint_slide, describe_plot(view_model) if slide.has_plot else slide.title)


def iter_lesson_drawings(
    slides: Sequence[Slide], handout: HandoutOptions, output_settings: OutputSettings, monitor: Monitor
) -> Iterator[Drawing]:
    for index, slide in enumerate(slides):
        monitor.report_progress("Exporting", index / len(slides))
        slide_number_text, child_monitor = f"{index + 1} / {len(slides)}", monitor.create_child()
        create_drawing = partial(
            create_slide_drawing,
            is_question_open=handout.is_worksheet,
            answer_box_label=handout.get_answer_box_label(slide),
            score_text="" if handout.is_worksheet else format_score(slides),
        )
        for document in handout.build_page_documents(slide, child_monitor):
            yield create_drawing(slide, slide_number_text, output_settings, child_monitor, document=document)
