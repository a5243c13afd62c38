"""Construction of a `SlidePage` from the fits that a `PlotPipeline` has cached."""

from collections.abc import Sequence
from dataclasses import replace

from marginlab.app.document.lesson import Slide
from marginlab.app.lessons.captions import find_placeholders
from marginlab.app.lessons.grading import create_grader, describe_answer_format, describe_permitted_changes
from marginlab.app.lessons.markup import escape_markup
from marginlab.app.lessons.pages import SlidePage, build_slide_page, get_slide_analyses
from marginlab.app.lessons.slide_simulation import compute_slide_simulation
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.app.plotting.view_model import ViewModel
from marginlab.core.errors import Refusal
from marginlab.core.progress import Monitor


class SlidePageBuilder:
    """Builds slide pages from the fits of `pipeline`, and caches the last question's text and solution.

    It must be used on the same thread as `pipeline`.
    """

    def __init__(self, pipeline: PlotPipeline) -> None:
        self._pipeline = pipeline
        self._solution_cache: tuple[Slide | None, tuple[str, tuple[int, ...]]] = None, ("", ())
        self._question_text_cache: tuple[object, list[str]] = None, []

    def build_page(
        self,
        slide: Slide,
        view_model: ViewModel,
        monitor: Monitor,
        *,
        is_question_open: bool = False,
        is_draft: bool = False,
    ) -> SlidePage:
        """Return the page of `slide`. `view_model` must be the one that the pipeline built last.

        If `is_draft`, a simulation is displayed only if its results are cached.
        """
        if not (question := slide.question):
            return self._build_base_page(slide, view_model, monitor, is_draft)
        if self._question_text_cache[0] != (cache_key := (question, slide.document)):
            texts = _substitute_saved_values(slide, (question.prompt, *question.choices), monitor)
            self._question_text_cache = cache_key, texts
        prompt, *choices = self._question_text_cache[1]
        if is_question_open:
            prompt_slide = replace(slide, caption=question.prompt, show=() if view_model.is_redacted else slide.show)
            page = self._build_base_page(prompt_slide, view_model, monitor, is_draft)
            page = replace(
                page,
                step_description="",
                permitted_changes=escape_markup(describe_permitted_changes(slide)) if question.kind == "goal" else "",
                cards=view_model.explanation.cards[:2] if view_model.is_redacted else page.cards,
                answer_format_hint=describe_answer_format(question, self._pipeline.fits[0], monitor),
            )
        else:
            if self._solution_cache[0] is not slide:
                self._solution_cache = slide, _compute_solution(slide, monitor)
            solution, solution_rows = self._solution_cache[1]
            page = self._build_base_page(slide, view_model, monitor, is_draft)
            page = replace(
                page,
                caption=page.caption or prompt,
                solution=solution,
                solution_rows=solution_rows,
                correct_choice_index=question.right,
            )
        displayed_choices = tuple(choices) if question.kind == "choice" else ()
        return replace(page, prompt=prompt, choices=displayed_choices, is_question_open=is_question_open)

    def _build_base_page(self, slide: Slide, view_model: ViewModel, monitor: Monitor, is_draft: bool) -> SlidePage:
        """Run the analyses that `slide` needs, and return its page without the question fields."""
        # A prompt's placeholders need the unredacted fits, even while `view_model` is redacted.
        fits = list(self._pipeline.fits) if view_model.is_redacted else [view_model.final_fit, *view_model.pinned_fits]
        for fit_index, analysis in get_slide_analyses(slide, view_model):
            if fit_index < len(fits) and fits[fit_index].model:
                fits[fit_index] = fits[fit_index].with_analysis(analysis, monitor)
                if fit_index or not view_model.is_sweeping:
                    self._pipeline.store_fit(fit_index, fits[fit_index])
        document = view_model.document
        if view_model.sweep_fit:
            document = document.with_problem(learner=view_model.sweep_fit.learner)
        return build_slide_page(slide, view_model, fits, compute_slide_simulation(slide, document, monitor, is_draft))


def _compute_solution(slide: Slide, monitor: Monitor) -> tuple[str, tuple[int, ...]]:
    """Return the solution text and rows of the question on `slide`, or the refusal message and no rows."""
    try:
        grader = create_grader(slide, monitor)
    except Refusal as refusal:
        return str(refusal), ()
    return grader.solution, tuple(grader.solution_rows.tolist())


def _substitute_saved_values(slide: Slide, texts: Sequence[str], monitor: Monitor) -> list[str]:
    """Substitute the placeholders in `texts` from `slide.document`, so that they are independent of later edits."""
    if not any(map(find_placeholders, texts)):
        return list(texts)
    pipeline = PlotPipeline()
    view_model = pipeline.build_view_model(slide.document, monitor=monitor, is_draft=True)
    builder = SlidePageBuilder(pipeline)
    return [builder.build_page(Slide(slide.document, text, show=()), view_model, monitor).title for text in texts]
