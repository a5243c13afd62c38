"""The pipeline from a `Document` to a `ViewModel`: it runs the fits and analyses, and then composes the scenes."""

import itertools
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from marginlab.app.document.diagnostics import add_warnings, detect_fit_diagnostics, diagnose_fit, has_fix_candidates
from marginlab.app.document.document import Document, ProblemSpec
from marginlab.app.document.evaluation import (
    add_probabilities,
    evaluate_fit,
    evaluate_model,
    get_cached_metrics,
    get_held_out_name,
)
from marginlab.app.document.fitting import Analysis, FitResult, fit_or_reuse
from marginlab.app.document.probabilities import (
    PROBABILITY_LAYER_NAME,
    calibrate_fit,
    find_probability_model,
    get_effective_threshold,
)
from marginlab.app.document.questions import FitVisibility
from marginlab.app.document.sweep import SweepFrame, get_sweep_titles
from marginlab.app.plotting.axis_limits import PlotSize
from marginlab.app.plotting.composition import AnalysisResults, compose_view_model
from marginlab.app.plotting.layers import get_enabled_layers
from marginlab.app.plotting.linked_views import get_enabled_linked_view
from marginlab.app.plotting.presentations import get_presentation
from marginlab.app.plotting.redaction import redact_results
from marginlab.app.plotting.reports.row_results import compute_row_results
from marginlab.app.plotting.reports.worked_solution import WorkedSolutionAnalysis
from marginlab.app.plotting.threshold import apply_threshold_to_frame
from marginlab.app.plotting.timeline_selection import (
    TimelineAnalysis,
    TimelinePosition,
    clamp_step,
    get_member_model,
    resolve_member_index,
    resolve_timeline,
)
from marginlab.app.plotting.user_curves import build_user_curves
from marginlab.app.plotting.view_model import ViewModel
from marginlab.core.errors import Refusal
from marginlab.core.formatting import Explanation
from marginlab.core.geometry.contours import FrameCache, FrameCacheEntries
from marginlab.core.learners.timeline import Timeline, TimelineFrame
from marginlab.core.models import Model
from marginlab.core.progress import Monitor
from marginlab.core.tasks import Task

_MAX_DRAFT_REFIT_ROWS = 300  # With more training rows, a draft skips the layers' refits, which would delay a drag.


class _PanelUpdate(NamedTuple):
    """The results of the last view model for which the diagnostics and the scores were computed."""

    results: AnalysisResults
    key: tuple[object, ...]  # The results may be reused only for a document with an equal `_get_panel_key`.
    monotonic_time: float


class PlotPipeline:
    """Builds view models and caches the last fits, so that a view change needs no refit and an edit warm-starts.

    It is not thread-safe, but it never mutates a cached value, so a shallow copy can be passed to another thread.
    """

    def __init__(self, *, skip_unused_timeline: bool = False) -> None:
        """With `skip_unused_timeline`, a timeline is recorded only if the plot shows a step or a weight path."""
        self._skip_unused_timeline = skip_unused_timeline
        self._fits: tuple[FitResult, ...] = ()  # The current learner's fit, then one for each pin.
        self._displayed_model: Model | None = None
        self._frame_cache_entries: FrameCacheEntries = {}
        self._panel_update: _PanelUpdate | None = None

    @property
    def fits(self) -> tuple[FitResult, ...]:
        """The cached fits: index 0 is the fit of the current learner, and index n is the fit of pin n."""
        return self._fits

    def fit(self, problem: ProblemSpec, monitor: Monitor) -> FitResult:
        """Return the fit of `problem.learner`, reusing or warm-starting from the cached fit."""
        self.store_fit(0, fit_or_reuse(problem.split, problem.learner, self._fits[0] if self._fits else None, monitor))
        return self._fits[0]

    def build_view_model(
        self,
        document: Document,
        size: PlotSize | None = None,
        monitor: Monitor | None = None,
        *,
        is_draft: bool = False,
        previous_model: Model | None = None,
        visibility: FitVisibility = "everything",
        max_panel_age_s: float = 0.0,
    ) -> ViewModel:
        """Fit `document` if needed, and return its view model for a plot of `size`.

        `is_draft` skips slow analyses. `previous_model` is the model from before the current gesture.
        `visibility` selects the parts of the fit that are displayed while a question is open.
        Within `max_panel_age_s` seconds of computing the scores and diagnostics, the view model reuses the scores,
        skips the diagnostics if there were none, and is marked as incomplete.
        """
        monitor, frame_cache = monitor or Monitor(), FrameCache(self._frame_cache_entries)
        self._fit_all_learners(document.problem, monitor)
        with np.errstate(all="ignore"):  # Far from the data a polynomial may overflow, but its sign remains valid.
            # A question is graded at f = 0, so its boundary must not be drawn at another threshold.
            analyzed_document = document if visibility == "everything" else document.with_view(threshold=0.0)
            panel_key = _get_panel_key(analyzed_document, self._fits[0])
            recent_results = self._get_recent_results(panel_key, max_panel_age_s)
            results = self._compute_results(analyzed_document, monitor, is_draft, recent_results)
            if recent_results is None:
                self._panel_update = _PanelUpdate(results, panel_key, time.monotonic())
            if visibility == "everything":
                view_model = compose_view_model(
                    document, size or PlotSize(), replace(results, previous_model=previous_model), frame_cache, monitor
                )
            else:
                redacted_document, results = redact_results(document, results, visibility)
                view_model = compose_view_model(redacted_document, size or PlotSize(), results, frame_cache, monitor)
                view_model = replace(view_model, document=document, model=None, is_redacted=True)
        self._displayed_model, self._frame_cache_entries = view_model.model, frame_cache.used_entries
        return view_model

    def cancel_fits(self, problem: ProblemSpec) -> None:
        """Cache a refusal for each unfinished fit of `problem`, so that the next view model needs no fitting."""
        split, refusal = problem.split, Refusal("The fit was canceled. Change a parameter or a point to refit.")
        self._fits = tuple(
            next(
                (fit for fit in self._fits if fit.is_result_for(split, learner)),
                FitResult(split, learner, None, refusal),
            )
            for learner in (problem.learner, *(pin.learner for pin in problem.pins))
        )

    def store_fit(self, fit_index: int, result: FitResult) -> None:
        """Replace the cached fit at `fit_index` with `result`."""
        self._fits = (*self._fits[:fit_index], result, *self._fits[fit_index + 1 :])

    def _fit_all_learners(self, problem: ProblemSpec, monitor: Monitor) -> None:
        learners = problem.learner, *(pin.learner for pin in problem.pins)
        previous_fits = itertools.chain(self._fits, itertools.repeat(None))
        for fit_index, (learner, previous_fit) in enumerate(zip(learners, previous_fits, strict=False)):
            self.store_fit(fit_index, fit_or_reuse(problem.split, learner, previous_fit, monitor))
        self._fits = self._fits[: len(learners)]

    def _run_analyses(
        self, analyses: Sequence[Analysis[Any]], monitor: Monitor, cached_only: bool = False, fit_index: int = 0
    ) -> bool:
        """Run and cache `analyses` on one fit, and return whether all are cached. `fit_index` 0 is the current fit."""
        for analysis in () if cached_only else analyses:
            self.store_fit(fit_index, self._fits[fit_index].with_analysis(analysis, monitor))
        return all(analysis in self._fits[fit_index].analysis_results for analysis in analyses)

    def _get_recent_results(self, panel_key: tuple[object, ...], max_age_s: float) -> AnalysisResults | None:
        """Return the results of the last panel update, if it has `panel_key` and is under `max_age_s` seconds old."""
        update = self._panel_update
        if update and update.key == panel_key and time.monotonic() - update.monotonic_time < max_age_s:
            return update.results
        return None

    def _compute_results(
        self, document: Document, monitor: Monitor, is_draft: bool, recent_results: AnalysisResults | None
    ) -> AnalysisResults:
        """Run the analyses that `document.view` requires, and select the step. `is_draft` skips slow analyses.

        If `recent_results` is not None, its scores are reused.
        """
        view, member = document.view, resolve_member_index(document.view, self._fits[0])
        position, timeline_analysis = resolve_timeline(view, self._fits[0], member, get_held_out_name(document))
        linked_view_type, learner = get_enabled_linked_view(document), document.problem.learner
        needs_weight_path = bool(
            linked_view_type
            and linked_view_type.can_edit_weights
            and learner.has_primal_updates
            and position.unit not in get_sweep_titles(learner)
        )
        needs_timeline = view.step is not None or needs_weight_path
        if self._skip_unused_timeline and not needs_timeline:
            timeline_analysis = None
        is_complete = self._run_analyses(
            [timeline_analysis] if timeline_analysis else [], monitor, cached_only=is_draft and not needs_timeline
        )
        is_refit_slow = len(document.problem.split.train_rows) > _MAX_DRAFT_REFIT_ROWS
        for layer in get_enabled_layers(document.with_view(member=member)):
            for fit_index in range(len(self._fits) if layer.is_drawn_on_pins and view.mode == "panels" else 1):
                is_complete &= self._run_analyses(
                    layer.get_analyses(document),
                    monitor,
                    is_draft and (is_refit_slow or layer.is_skipped_in_drafts),
                    fit_index,
                )
        recent_diagnostics = recent_results.fit.get_analysis_result(detect_fit_diagnostics) if recent_results else None
        if recent_results is None or recent_diagnostics:
            self._run_analyses([detect_fit_diagnostics], monitor)  # A displayed warning must not flicker.
        if member is None and view.step is None and has_fix_candidates(self._fits[0]):
            is_complete &= self._run_analyses([diagnose_fit], monitor, cached_only=is_draft)

        current_fit, timeline = (
            self._fits[0],
            self._fits[0].get_analysis_result(timeline_analysis) if timeline_analysis else None,
        )
        model = get_member_model(current_fit.model, member)
        timeline_frame = TimelineFrame(
            model, model.build_explanation() if model else _explain_missing_fit(current_fit, document)
        )
        if model and member is None and (diagnostics := current_fit.get_analysis_result(detect_fit_diagnostics)):
            timeline_frame = replace(
                timeline_frame, explanation=add_warnings(timeline_frame.explanation, diagnostics, model)
            )
        pinned_timelines = (
            self._record_pinned_timelines(document, member, monitor) if timeline and timeline.convergence_curve else ()
        )
        if timeline:
            timeline = timeline.with_pins(pinned_timelines)
            step = timeline.last_step if view.step is None else clamp_step(view.step, timeline)
            timeline_frame = (
                timeline.build_final_frame(timeline_frame)
                if view.step is None
                else timeline.compute_frame(step, monitor, self._displayed_model)
            )
            position = position._replace(
                step=step, last_step=timeline.last_step, step_label=timeline_frame.step_label, is_recorded=True
            )
        if isinstance(timeline_frame, SweepFrame) and PROBABILITY_LAYER_NAME in view.layers:
            timeline_frame = replace(timeline_frame, fit=timeline_frame.fit.with_analysis(calibrate_fit, monitor))
        if view.step is None or isinstance(timeline_frame, SweepFrame):
            timeline_frame = apply_threshold_to_frame(timeline_frame, get_effective_threshold(document))
        for fit_index in range(1, len(self._fits)) if view.panel == "score" else ():
            self.store_fit(fit_index, self._fits[fit_index].with_analysis(evaluate_fit, monitor))
        results = AnalysisResults(
            current_fit,
            tuple(_restrict_to_task(pinned_fit, learner.task) for pinned_fit in self._fits[1:]),
            member,
            timeline_frame,
            position,
            timeline,
            is_complete and recent_results is None,
            pinned_timelines=pinned_timelines,
        )
        return self._add_panel_results(results, document, monitor, recent_results)

    def _record_pinned_timelines(
        self, document: Document, member: int | None, monitor: Monitor
    ) -> tuple[tuple[int, str, Timeline], ...]:
        """Return the 1-based number, the name and the timeline of each pin whose training has a weight path."""
        pinned_timelines, analysis = [], TimelineAnalysis(member or 0, "epochs")
        for pin_number, pin in enumerate(document.problem.pins, 1):
            has_same_members = member is None or pin.learner.multiclass == document.problem.learner.multiclass
            if pin.learner.has_primal_updates and has_same_members and self._fits[pin_number].model:
                self._run_analyses([analysis], monitor, fit_index=pin_number)
                if timeline := self._fits[pin_number].get_analysis_result(analysis):
                    pinned_timelines.append((pin_number, pin.name, timeline))
        return tuple(pinned_timelines)

    @staticmethod
    def _add_panel_results(
        results: AnalysisResults, document: Document, monitor: Monitor, recent_results: AnalysisResults | None
    ) -> AnalysisResults:
        """Return `results` with the contents of the open side panel and drawer, and any scores of `recent_results`."""
        split, displayed_model = document.problem.split, results.timeline_frame.model
        full_model = displayed_model if results.member is None else results.fit.model
        fit, has_probability_layer = results.final_fit, PROBABILITY_LAYER_NAME in document.view.layers
        if recent_results:
            results = replace(results, metrics=recent_results.metrics, score_summary=recent_results.score_summary)
        elif full_model and document.view.panel == "score":
            metrics = evaluate_model(split, full_model, monitor)
            has_probabilities = has_probability_layer or fit.learner.has_log_odds
            if has_probabilities and (probability_model := find_probability_model(fit, full_model)):
                metrics = add_probabilities(metrics, split, probability_model, monitor)
            score_summary = get_presentation(document).build_score_summary(
                document, full_model, results.pinned_fits, monitor
            )
            results = replace(results, metrics=(metrics.train, metrics.test), score_summary=score_summary)
            for displayed_metrics in filter(
                None,
                (
                    fit_metrics.displayed_metrics
                    for fit_metrics in (metrics, *map(get_cached_metrics, results.pinned_fits))
                ),
            ):
                displayed_metrics.precompute_error_bounds(monitor)  # Otherwise the GUI thread would compute them.
        if document.view.drawer == "points":
            results = replace(
                results,
                row_results=compute_row_results(
                    displayed_model,
                    split,
                    build_user_curves(document) if document.problem.equations else [],
                    find_probability_model(fit, displayed_model, results.member) if has_probability_layer else None,
                ),
            )
        if document.view.drawer == "worked":
            results = replace(results, worked_cards=WorkedSolutionAnalysis(results.member)(results.fit, monitor))
        return results


def _get_panel_key(document: Document, fit: FitResult) -> tuple[object, ...]:
    """Return the properties of `document` and `fit` that determine the structure of the Score panel."""
    row_counts = len(fit.split.X), len(fit.split.train_rows)
    return document.view.panel, fit.learner.name, fit.model is None, tuple(fit.split.classes), row_counts


def _restrict_to_task(pinned_fit: FitResult, task: Task) -> FitResult:
    """Return `pinned_fit` if its learner's task is `task`, and otherwise a `FitResult` that holds a `Refusal`."""
    if (pin_task := pinned_fit.learner.task) is task:
        return pinned_fit
    refusal = Refusal(f"This pinned fit is for {pin_task.title}, but the current task is {task.title}.")
    return FitResult(pinned_fit.split, pinned_fit.learner, None, refusal)


def _explain_missing_fit(fit: FitResult, document: Document) -> Explanation:
    split = fit.split
    if len(split.train_rows) or not (len(split.query_rows) or len(split.test_rows) or document.problem.equations):
        return Explanation("No fit.", str(fit.refusal))
    if len(split.query_rows):
        return Explanation("Empty training set.", "Label some points. Unlabeled points are predicted.")
    if len(split.test_rows):
        return Explanation("Empty training set.", "Every point is a test point. Add training points of each class.")
    return Explanation("Your equations.", "Add points to see which side they fall on, and to compare with a fit.")


def build_unfitted_view_model(document: Document, size: PlotSize) -> ViewModel:
    """Return a view model of `document` at `size` without a model, to display while the first fit is running."""
    pending_fit = FitResult(document.problem.split, document.problem.learner, None)
    results = AnalysisResults(
        pending_fit, (), None, TimelineFrame(None, Explanation("Fitting…")), TimelinePosition({}, None), None, False
    )
    document_without_step = document.with_view(step=None, timeline=None)
    return replace(
        compose_view_model(document_without_step, size, results, FrameCache(), Monitor()),
        explanation=results.timeline_frame.explanation,
    )


def count_panels(document: Document) -> int:
    """Return the number of plots of `document`, counting the main plot, the pins' panels and the linked view."""
    return 1 + document.pin_panel_count + (get_enabled_linked_view(document) is not None)
