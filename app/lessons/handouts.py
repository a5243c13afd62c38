"""The content of a printed lesson's pages."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from marginlab.app.document.document import Document
from marginlab.app.document.lesson import Lesson, Slide
from marginlab.app.lessons.pages import SlidePage, compute_navigation_steps
from marginlab.app.lessons.worksheets import get_answer_box_label, select_worksheet_slides
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.app.plotting.view_model import ViewModel
from marginlab.core.charts.marks import Scene
from marginlab.core.errors import Refusal
from marginlab.core.progress import Monitor


@dataclass(frozen=True)
class HandoutOptions:
    is_worksheet: bool = False
    has_each_step: bool = False
    paper_size: str | None = None  # If None, each page has the size of a slide.
    is_core_only: bool = False

    def select_slides(self, lesson: Lesson) -> list[Slide]:
        """Return the slides of `lesson` to print. If `is_worksheet`, only printable question slides are returned."""
        if self.is_core_only and lesson.core_indices:
            lesson = replace(lesson, slides=tuple(lesson.slides[index] for index in lesson.core_indices))
        if not self.is_worksheet:
            return list(lesson.slides)
        if not (slides := select_worksheet_slides(lesson)):
            raise Refusal(f"Cannot export a worksheet: the lesson “{lesson.title}” has no questions for paper.")
        return slides

    def get_answer_box_label(self, slide: Slide) -> str:
        """Return the heading of the worksheet answer box for `slide`, or "" if the page has no answer box."""
        return get_answer_box_label(slide.question) if self.is_worksheet and slide.question else ""

    def build_page_documents(self, slide: Slide, monitor: Monitor) -> list[Document]:
        """Return one document per page of `slide`. If `has_each_step`, there is one page per navigation step."""
        if self.is_worksheet:
            is_line_question = slide.question and slide.question.kind == "line"  # A printed line cannot be dragged.
            return [slide.document.with_layer("hand", False) if is_line_question else slide.document]
        if slide.question and slide.question.kind in ("line", "goal") and slide.answer.work:
            return [slide.answer.work]  # The student's line, points or parameters are the answer.
        document = slide.outcome or slide.document
        if not (self.has_each_step and slide.has_plot) or (first_step := document.view.step) is None or first_step < 0:
            return [get_final_document(slide)]
        steps = compute_navigation_steps(first_step, PlotPipeline().build_view_model(document, monitor=monitor))
        return [document.with_view(step=step) for step in steps] or [document]


def check_handout_path(path: Path) -> None:
    """Raise `Refusal` if `path` has a file extension other than .pdf and is not an existing directory."""
    has_extension = any(character.isalpha() for character in path.suffix)  # "lecture-1.2" has none.
    if has_extension and path.suffix.lower() != ".pdf" and not path.is_dir():
        raise Refusal(
            f"A lesson cannot be exported as {path.suffix}. "
            "End the name in .pdf or .html, or name a directory, with no extension, for one .png file per slide."
        )


def get_final_document(slide: Slide) -> Document:
    """Return the document for the solution page of `slide`.

    `view.step` is set to the last step if it is 0 or if the answer is graded on the final fit, except for a "points"
    question.
    """
    document, kind = slide.reveal_solution(slide.document), slide.question.kind if slide.question else None
    if document.view.step is None or kind == "points":  # Selected points are graded at `document.view.step`.
        return document
    is_graded_on_final_fit = kind in ("number", "equation") and slide.outcome is None
    return document.with_view(step=-1) if document.view.step == 0 or is_graded_on_final_fit else document


def build_solution_scenes(view_model: ViewModel, page: SlidePage) -> tuple[Scene, ...]:
    """Return the scenes of `view_model`, with the solution rows of `page` highlighted as they are on screen."""
    if not page.solution_rows or view_model.mode == "lift":
        return view_model.all_scenes
    highlight = view_model.projected_points.build_highlight(
        np.intersect1d(page.solution_rows, view_model.projected_points.rows), "selected"
    )
    plot_scenes = (replace(scene, foreground_marks=(*scene.foreground_marks, highlight)) for scene in view_model.scenes)
    return (*plot_scenes, *view_model.all_scenes[len(view_model.scenes) :])
