"""Precomputes the frames of a slide or a plot, as the JSON objects that resources/web/page.js displays."""

from collections.abc import Sequence
from dataclasses import replace
from html import escape
from typing import Any

import numpy as np
from PySide6.QtCore import QRectF

from marginlab.app.document.document import Document
from marginlab.app.document.lesson import CHART_ITEM_PREFIX, Slide
from marginlab.app.document.questions import FitVisibility
from marginlab.app.lessons.answer_keys import build_answer_key
from marginlab.app.lessons.control_samples import SampledControl, iter_control_states, sample_controls
from marginlab.app.lessons.handouts import build_solution_scenes
from marginlab.app.lessons.page_builder import SlidePageBuilder
from marginlab.app.lessons.pages import SlidePage, compute_navigation_steps
from marginlab.app.plotting.description import describe_axes, describe_plot
from marginlab.app.plotting.layers import get_enabled_layers
from marginlab.app.plotting.pipeline import PlotPipeline, count_panels
from marginlab.app.plotting.redaction import redact_document
from marginlab.app.plotting.view_model import ViewModel
from marginlab.app.rendering.export.figure_drawings import FigureDrawing
from marginlab.app.rendering.export.output_settings import OutputSettings
from marginlab.app.rendering.export.web.fragments import FragmentTable
from marginlab.app.rendering.export.web.html_text import MarkupConverter, format_card, format_stats, format_table
from marginlab.app.rendering.layout.figure_layout import estimate_plot_size
from marginlab.core import Monitor
from marginlab.core.charts.chart import Chart
from marginlab.core.formatting import join_sentences

JsonObject = dict[str, Any]
_MAX_EVENLY_SPACED_STEPS = 40
_PHONE_WIDTH = 440  # In logical pixels. Tick labels are then about 10 px high on a phone.


def choose_plot_rects(document: Document) -> list[QRectF]:
    """Return the landscape plot rectangle for `document`, followed by the portrait one if it has several panels."""
    if (panel_count := count_panels(document)) == 1:
        return [QRectF(0, 0, _PHONE_WIDTH, 260 if len(document.axes) == 1 else 400)]
    return [QRectF(0, 0, 720, 400 if panel_count == 2 else 540), QRectF(0, 0, _PHONE_WIDTH, 300 * panel_count)]


class FrameEncoder:
    """Encodes the plots and the text of frames as indices into one `FragmentTable`."""

    def __init__(self) -> None:
        self.fragment_table = FragmentTable()
        self.markup_converter = MarkupConverter(self.fragment_table)

    def encode_frame(self, drawings: Sequence[FigureDrawing], page: SlidePage, view_model: ViewModel) -> JsonObject:
        """Return the frame that shows `page` beside one of `drawings`, ordered as in `choose_plot_rects`."""
        converter, add_fragment = self.markup_converter, self.fragment_table.add_fragment
        description = describe_plot(view_model) if drawings else ""
        highlights = "".join(
            f'<p class="highlight">{converter.convert_line(markup)}</p>'
            for markup in (page.solution_markup, page.step_description)
            if markup
        )
        sidebar_items = [
            format_stats(page.stats),
            *map(format_card, page.cards),
            *map(self._encode_chart, page.charts),
            *map(format_table, page.tables),
        ]
        return {
            "plots": [add_fragment(self._encode_drawing(drawing, description)) for drawing in drawings],
            "title": add_fragment(converter.convert_line(page.title)),
            "caption": add_fragment(converter.convert_paragraphs(page.caption)),
            "highlights": add_fragment(highlights),
            "sidebar": [add_fragment(item) for item in sidebar_items if item],
            "step": view_model.timeline_position.step,
            "stepLabel": "The fit"
            if view_model.document.view.step is None
            else view_model.timeline_position.step_label,
        }

    def _encode_drawing(self, drawing: FigureDrawing, description: str) -> str:
        return self.fragment_table.add_drawing(replace(drawing, scale=1.0), drawing.layout.available_rect, description)

    def _encode_chart(self, chart: Chart) -> str:
        rect = QRectF(0, 0, 360, 260 if chart.scene.is_square else 190)
        drawing = FigureDrawing.from_scenes((chart.scene,), 1.0, rect, OutputSettings())
        description = join_sentences(chart.scene.title, describe_axes(chart.scene))
        return f'<div class="chart">{self._encode_drawing(drawing, description)}</div>'


def encode_slide(slide: Slide, encoder: FrameEncoder, monitor: Monitor) -> JsonObject:
    """Return the views of `slide`: "main", and "question" if the slide has a question."""
    main_view = _SlideViewBuilder(slide, encoder, monitor, is_question_open=False).build_view()
    if not slide.question:
        return {"main": main_view}
    if slide.question.kind == "line":  # The web page has no draggable line, so it uses `paper_prompt`.
        question = replace(slide.question, prompt=slide.question.paper_prompt or slide.question.prompt)
        slide = replace(slide, document=slide.document.with_layer("hand", False), question=question)
    question_view = _SlideViewBuilder(slide, encoder, monitor, is_question_open=True).build_view()
    return {"main": main_view, "question": question_view, "answerKey": build_answer_key(slide, monitor)}


class _SlideViewBuilder:
    """Builds one view of a slide: a variant for each state of the controls, each with a frame for each stored step."""

    def __init__(self, slide: Slide, encoder: FrameEncoder, monitor: Monitor, *, is_question_open: bool) -> None:
        self._slide, self._encoder, self._monitor, self._is_question_open = slide, encoder, monitor, is_question_open
        self._question = slide.question if is_question_open else None
        self._visibility: FitVisibility = self._question.shows if self._question else "everything"
        self._document = slide.document if is_question_open else slide.reveal_solution(slide.document)
        self._pipeline = PlotPipeline()
        self._page_builder = SlidePageBuilder(self._pipeline)

    def build_view(self) -> JsonObject:
        view_model = self._build_view_model(self._document)
        page = self._build_page(view_model)
        is_locked = self._question is not None and self._question.kind != "goal"
        controls = [] if is_locked else sample_controls(self._slide.controls, view_model)
        converter = self._encoder.markup_converter
        return {
            "controls": [
                {"label": control.label, "options": control.option_texts, "isSlider": control.is_slider}
                for control in controls
            ],
            "initialState": [control.initial_index for control in controls],
            "variants": {
                ",".join(map(str, state)): self._build_variant(document, controls)
                for state, document in iter_control_states(controls, self._document)
            },
            "prompt": converter.convert_paragraphs(page.prompt)
            if page.prompt != page.caption and not self._question
            else "",
            "choices": list(map(converter.convert_line, page.choices)),
            "formatHint": escape(page.answer_format_hint),
        }

    def _build_variant(self, document: Document, controls: Sequence[SampledControl]) -> JsonObject:
        view_model = self._build_view_model(document)
        initial_step, last_step = view_model.timeline_position.step, view_model.timeline_position.last_step
        variant = {"readings": [control.read_value(view_model) for control in controls]}
        if document.view.step is None or self._is_question_open or not self._slide.has_plot:
            return variant | {"frames": [self._build_frame(view_model)], "stops": [0]}
        navigation_steps = compute_navigation_steps(initial_step, view_model)
        # Each control multiplies the frame count, so only the initial control state has evenly spaced steps.
        step_count = _MAX_EVENLY_SPACED_STEPS if document is self._document else 2
        steps = sorted({*navigation_steps, *np.linspace(0, last_step, step_count).round().astype(int).tolist()})
        frames = [self._build_frame(self._build_view_model(document.with_view(step=step))) for step in steps]
        return variant | {"frames": frames, "stops": list(map(steps.index, navigation_steps))}

    def _choose_rects(self, document: Document) -> list[QRectF]:
        return choose_plot_rects(redact_document(document, self._visibility))

    def _build_view_model(self, document: Document, rect: QRectF | None = None) -> ViewModel:
        """Return the view model of `document` for `rect`, which defaults to the landscape rectangle."""
        self._monitor.raise_if_canceled()
        plot_size = estimate_plot_size(
            rect or self._choose_rects(document)[0], redact_document(document, self._visibility), 1.5, None
        )
        return self._pipeline.build_view_model(
            document, plot_size, self._monitor, is_draft=self._is_draft_complete(document), visibility=self._visibility
        )

    def _is_draft_complete(self, document: Document) -> bool:
        """Return whether `document` renders identically with `is_draft`, which skips the SVM solver's history."""
        return (
            document.problem.learner.has_support_vectors
            and not any(name in ("charts", "trace") or name.startswith(CHART_ITEM_PREFIX) for name in self._slide.show)
            and not any(layer.get_analyses(document) for layer in get_enabled_layers(document))
        )

    def _build_page(self, view_model: ViewModel) -> SlidePage:
        return self._page_builder.build_page(
            self._slide, view_model, self._monitor, is_question_open=self._is_question_open
        )

    def _build_frame(self, view_model: ViewModel) -> JsonObject:
        page, document, drawings = self._build_page(view_model), view_model.document, list[FigureDrawing]()
        for rect in self._choose_rects(document) if self._slide.has_plot else ():
            scenes = build_solution_scenes(self._build_view_model(document, rect) if drawings else view_model, page)
            output_settings = OutputSettings(figure=document.view.figure).with_scaled_marks(rect, len(scenes))
            drawings.append(FigureDrawing.from_scenes(scenes, 1.0, rect, output_settings))
        frame = self._encoder.encode_frame(drawings, page, view_model)
        if self._question and self._question.kind == "points" and view_model.mode != "lift":
            frame["targets"] = [_locate_points(drawing, view_model) for drawing in drawings]
        return frame


def _locate_points(drawing: FigureDrawing, view_model: ViewModel) -> list[tuple[int, float, float]]:
    """Return (row, x, y) for each point of `view_model` that is inside the main plot of `drawing`."""
    viewport, points = drawing.layout.subplots[len(view_model.scenes) - 1].viewport, view_model.projected_points
    rows = points.rows[viewport.data_bounds.contains_points(points.positions[points.rows])]
    pixels = viewport.to_pixels(points.positions[rows]).round(1).tolist()
    return [(row, x, y) for row, (x, y) in zip(rows.tolist(), pixels, strict=True)]
