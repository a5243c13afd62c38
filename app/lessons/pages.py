"""The text and sidebar items of a slide's page, and the timeline steps that navigation stops at."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from marginlab.app.document.document import Document
from marginlab.app.document.evaluation import CrossValidationAnalysis, ScoreAnalysis, evaluate_fit, get_held_out_name
from marginlab.app.document.fitting import Analysis, FitResult, tune_default_grid, tune_two_parameters
from marginlab.app.document.lesson import CARD_ITEM_PREFIX, CHART_ITEM_PREFIX, SIDEBAR_ITEM_TITLES, Slide
from marginlab.app.document.probabilities import get_effective_threshold
from marginlab.app.lessons.captions import MISSING_VALUE_TEXT, get_caption_analyses, substitute_placeholders
from marginlab.app.lessons.markup import escape_markup
from marginlab.app.lessons.slide_simulation import SlideSimulation
from marginlab.app.lessons.slide_tables import (
    SlideTable,
    build_errors_table,
    build_points_table,
    build_trace_table,
    build_weights_table,
)
from marginlab.app.plotting.layers import get_available_layers
from marginlab.app.plotting.reports.score_charts import build_calibration_chart, build_confusion_chart, build_roc_chart
from marginlab.app.plotting.reports.tuning_charts import build_error_curve_chart, build_tuning_charts
from marginlab.app.plotting.reports.worked_solution import WorkedSolutionAnalysis
from marginlab.app.plotting.view_model import ViewModel
from marginlab.core.charts.chart import Chart
from marginlab.core.formatting import Card, Explanation, Stat, join_sentences
from marginlab.core.learners.svm.worked_solution import SOLUTION_CARD_COUNT
from marginlab.core.model_selection.grid_search import Tuning
from marginlab.core.model_selection.parameter_grids import get_tunable_parameters

_MAX_NAVIGATION_STEPS = 12
_NUMBER = re.compile(r"−?\d[\d.,]*(?:e[−+]?\d+)?")
_MODIFIED_NOTICE = "Changed since written. R restores it."  # Short enough for the narrowest column beside a plot.


@dataclass(frozen=True, eq=False)
class SlidePage:
    """The text and sidebar items of a slide. All text fields except `modified_notice` and `score_text` are markup."""

    title: str
    caption: str
    stats: tuple[Stat, ...] = ()
    cards: tuple[Card, ...] = ()
    charts: tuple[Chart, ...] = ()
    tables: tuple[SlideTable, ...] = ()
    optional_charts: tuple[Chart, ...] = ()  # Timeline charts, shown only if space remains.
    tuning: Tuning | None = None
    step_description: str = ""  # Describes the displayed step.
    modified_notice: str = ""  # Set if the slide's problem has been edited.
    prompt: str = ""  # Placeholders here and in `choices` use the slide's saved document.
    choices: tuple[str, ...] = ()
    is_question_open: bool = False
    answer_format_hint: str = ""
    permitted_changes: str = ""  # What the student may change to meet an open goal.
    student_answer: str = ""  # The answer and its verdict, on a printed solution page.
    score_text: str = ""  # The score for the whole lesson, on a printed page.
    answer_box_label: str = ""  # The heading of a worksheet's answer box.
    solution: str = ""  # Set once the question is closed.
    solution_rows: tuple[int, ...] = ()
    correct_choice_index: int | None = None
    evaluation_charts: tuple[Chart, ...] = ()  # The subset of `charts` that score or tune the fit.
    is_complete: bool = True  # False if a draft skipped the simulation.
    passed_pause_count: int | None = None  # The pauses of `caption` that the presenter has passed. None shows all.

    @property
    def solution_markup(self) -> str:
        return f"**Answer:** {escape_markup(self.solution)}" if self.solution and not self.choices else ""


def get_slide_analyses(slide: Slide, view_model: ViewModel) -> list[tuple[int, Analysis[Any]]]:
    """Return (fit index, analysis) for each analysis that `slide` requires. Index 0 is the displayed fit."""
    analyses = get_caption_analyses(slide.title) + get_caption_analyses(slide.caption)
    if {"confusion", "roc", "calibration"} & set(slide.show):
        analyses.append((0, _create_score_analysis(slide, view_model)))
    if {"tuning", "grid search"} & set(slide.show):
        analyses.append((0, _get_tuning_analysis(slide)))
    if "worked" in slide.show or set(_get_named_items(CARD_ITEM_PREFIX, slide)) - {
        card.title for card in view_model.explanation.cards
    }:
        analyses.append((0, WorkedSolutionAnalysis(view_model.member)))
    for fit_index in range(1 + len(view_model.pinned_fits)) if "results" in slide.show else ():
        analyses += [(fit_index, evaluate_fit), (fit_index, CrossValidationAnalysis.from_document(view_model.document))]
    return [
        (fit_index, analysis)
        for fit_index, analysis in analyses
        if analysis not in (tune_default_grid, tune_two_parameters)
        or get_tunable_parameters(view_model.final_fit.learner)
    ]


def build_slide_page(
    slide: Slide, view_model: ViewModel, fits: Sequence[FitResult], simulation: SlideSimulation
) -> SlidePage:
    """Build the page of `slide`. `fits` are the displayed fit and the pins, with `get_slide_analyses` already run."""
    fit, explanation = fits[0], view_model.explanation
    tuning = fit.get_analysis_result(_get_tuning_analysis(slide))
    named_charts = _find_named_charts(slide, view_model.charts)
    timeline_charts = [*dict.fromkeys([*named_charts, *(view_model.charts if "charts" in slide.show else ())])]
    charts: list[Chart | None] = [*(named_charts or timeline_charts[:1])]
    optional_charts = tuple(timeline_charts[len(charts) :])
    split_metrics = fit.get_analysis_result(_create_score_analysis(slide, view_model))
    if split_metrics and (metrics := split_metrics.displayed_metrics) and view_model.member is None:
        set_name = get_held_out_name(view_model.document) if len(fit.split.test_rows) else "training"
        charts.append(build_confusion_chart(metrics, set_name) if "confusion" in slide.show else None)
        positive_index = len(metrics.classes) - 1
        if "roc" in slide.show:
            has_threshold = get_effective_threshold(view_model.document) != 0
            charts.append(build_roc_chart(metrics, positive_index, is_handle_highlighted=has_threshold))
        charts.append(build_calibration_chart(metrics, positive_index))
    if tuning and "grid search" in slide.show:  # The heat map, or the error curve if only one parameter is tunable.
        grid_charts = build_tuning_charts(tuning, fit.learner, None)
        charts += grid_charts if "tuning" in slide.show else grid_charts[:1]
    elif tuning and "tuning" in slide.show:
        charts.append(build_error_curve_chart(tuning, fit.learner))
    charts.append(simulation.chart)
    tables = (
        build_points_table(view_model) if "points" in slide.show else None,
        build_trace_table(view_model) if "trace" in slide.show else None,
        build_errors_table(view_model, fits) if "results" in slide.show else None,
        simulation.table,
        build_weights_table(view_model) if "weights" in slide.show else None,
    )

    caption = substitute_placeholders(slide.caption, fits, simulation.placeholder_values)
    if fit.refusal and caption.count(MISSING_VALUE_TEXT) > slide.caption.count(MISSING_VALUE_TEXT):
        caption = escape_markup(str(fit.refusal))
    is_step = view_model.document.view.step is not None
    is_modified = view_model.document.problem != slide.document.problem and not slide.question
    return SlidePage(
        substitute_placeholders(slide.title, fits, simulation.placeholder_values),
        caption,
        explanation.stats if "stats" in slide.show else (),
        _select_cards(
            slide, explanation.cards, fit.get_analysis_result(WorkedSolutionAnalysis(view_model.member)) or ()
        )
        + simulation.cards,
        tuple(filter(None, charts)),
        tuple(filter(None, tables)),
        optional_charts,
        tuning,
        step_description=_format_explanation(explanation) if is_step else "",
        modified_notice=_MODIFIED_NOTICE if is_modified else "",
        evaluation_charts=tuple(chart for chart in charts if chart and chart not in timeline_charts),
        is_complete=simulation.is_complete,
    )


def _get_tuning_analysis(slide: Slide) -> Analysis[Tuning]:
    """Return the grid search analysis for `slide`.

    All tuning charts of `slide` use the same analysis, because their click targets are cell indices of its grid.
    """
    return tune_two_parameters if "grid search" in slide.show else tune_default_grid


def _create_score_analysis(slide: Slide, view_model: ViewModel) -> ScoreAnalysis:
    return ScoreAnalysis(get_effective_threshold(view_model.document), "calibration" in slide.show)


def _get_named_items(prefix: str, slide: Slide) -> list[str]:
    return [item.removeprefix(prefix) for item in slide.show if item.startswith(prefix)]


def _find_named_charts(slide: Slide, charts: Sequence[Chart]) -> list[Chart]:
    """Return the `charts` whose titles are in `slide.show`.

    A title without an exact match is compared without its numbers, which can change with the fit.
    """
    named_charts = []
    for title in _get_named_items(CHART_ITEM_PREFIX, slide):
        named_charts += [chart for chart in charts if chart.scene.title == title] or [
            chart for chart in charts if _NUMBER.sub("", chart.scene.title) == _NUMBER.sub("", title)
        ]
    return named_charts


def _select_cards(slide: Slide, explanation_cards: Sequence[Card], worked_cards: Sequence[Card]) -> tuple[Card, ...]:
    leading_cards = [
        card for card, item in zip(explanation_cards, ("card", "second card"), strict=False) if item in slide.show
    ]
    named_cards = [
        card
        for title in _get_named_items(CARD_ITEM_PREFIX, slide)
        for card in (*explanation_cards, *worked_cards)
        if card.title == title
    ]
    if slide.has_plot:  # Beside a plot there is space only for the solution cards and the named cards.
        worked_cards = worked_cards[-SOLUTION_CARD_COUNT:]
    return tuple(dict.fromkeys([*leading_cards, *named_cards, *(worked_cards if "worked" in slide.show else ())]))


def _format_explanation(explanation: Explanation) -> str:
    return join_sentences(
        explanation.headline.strip() and f"**{escape_markup(explanation.headline.strip())}**",
        escape_markup(explanation.sentence),
    )


def build_default_page(view_model: ViewModel) -> SlidePage:
    explanation = view_model.explanation
    return SlidePage(
        view_model.fit.learner.title,
        _format_explanation(explanation),
        explanation.stats,
        explanation.cards[:1],
        optional_charts=view_model.charts,
    )


def get_available_items(slide: Slide, view_model: ViewModel) -> dict[str, str]:
    """Return the title of each sidebar item that `slide` can display, by item key.

    The keys are those of `SIDEBAR_ITEM_TITLES`, plus the cards and charts in `view_model` or `slide.show`.
    """
    card_titles = [
        *(card.title for card in view_model.explanation.cards[2:]),
        *_get_named_items(CARD_ITEM_PREFIX, slide),
    ]
    named_charts = _find_named_charts(slide, view_model.charts)
    chart_titles = [
        *(chart.scene.title for chart in view_model.charts if chart not in named_charts),
        *_get_named_items(CHART_ITEM_PREFIX, slide),
    ]
    return (
        SIDEBAR_ITEM_TITLES
        | {CARD_ITEM_PREFIX + title: title for title in card_titles}
        | {CHART_ITEM_PREFIX + title: title for title in chart_titles}
    )


def get_available_controls(document: Document) -> dict[str, str]:
    parameter_labels = {name: spec.label for name, spec in document.problem.learner.get_active_parameters().items()}
    layer_labels = {
        f"show {name}": f"Show: {layer.title.lower()}" for name, layer in get_available_layers(document).items()
    }
    return {"algorithm": "Algorithm", **parameter_labels, "member": "Binary classifier", **layer_labels}


def compute_navigation_steps(first_step: int, view_model: ViewModel) -> list[int]:
    """Return the timeline steps that navigation stops at, from `first_step` on.

    A timeline longer than `_MAX_NAVIGATION_STEPS` is subsampled: linearly for a sweep, and geometrically for a solver.
    """
    last_step = view_model.timeline_position.last_step
    spacing_function = np.linspace if view_model.is_sweeping or last_step <= _MAX_NAVIGATION_STEPS else np.geomspace
    steps = {first_step, *np.rint(spacing_function(1, max(last_step, 1), _MAX_NAVIGATION_STEPS)).astype(int).tolist()}
    return sorted(candidate for candidate in steps if first_step <= candidate <= last_step)


def find_next_navigation_step(slide: Slide, document: Document, view_model: ViewModel, direction: int) -> int | None:
    """Return the next navigation step in `direction` (±1), or None if navigation should change the slide."""
    first_step, step, last_step = (
        (slide.outcome or slide.document).view.step,
        document.view.step,
        view_model.timeline_position.last_step,
    )
    if first_step is None or step is None or not slide.has_plot:
        return None
    if view_model.document.problem != document.problem:  # The slide's timeline is still being computed.
        return step + direction if (step + direction < 0) == (step < 0) else None
    current_step = last_step if step < 0 else min(step, last_step)
    candidate_steps = [
        candidate_step
        for candidate_step in compute_navigation_steps(first_step, view_model)
        if (candidate_step - current_step) * direction > 0
    ]
    return min(candidate_steps, key=lambda candidate_step: abs(candidate_step - current_step), default=None)
