"""Builds a view model for each state on a worker thread, and discards stale results."""

import copy
import gc
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, QRectF, Qt, QTimer, Signal

from marginlab.app.document.lesson import Slide
from marginlab.app.document.questions import FitVisibility
from marginlab.app.gui.session.job_runner import JobRunner
from marginlab.app.gui.session.state import SessionState
from marginlab.app.gui.session.store import DocumentStore
from marginlab.app.gui.session.worker import DEFAULT_PREEMPT_AFTER_S, BackgroundWorker
from marginlab.app.lessons.page_builder import SlidePageBuilder
from marginlab.app.lessons.pages import SlidePage
from marginlab.app.lessons.session import SlideMode
from marginlab.app.plotting.axis_limits import PlotSize
from marginlab.app.plotting.layers import get_slow_layer_names
from marginlab.app.plotting.pipeline import PlotPipeline, build_unfitted_view_model
from marginlab.app.plotting.redaction import redact_document
from marginlab.app.plotting.view_model import ViewModel, has_same_plane
from marginlab.app.rendering.layout.figure_layout import estimate_plot_size
from marginlab.core import Model, Monitor
from marginlab.core.arrays import IntArray
from marginlab.core.jit.runner import run_job

# The fraction of the default decision function samples that is evaluated during a gesture.
_GESTURE_SAMPLE_FRACTION = 0.25
# The GUI thread blocks this long for a result, so that a fast fit is painted once instead of twice.
_WAIT_TIMEOUT_S, _GESTURE_WAIT_TIMEOUT_S = 0.02, 0.03
_INTERIM_FRAME_INTERVAL_S = 0.015  # The shorter timeout after a first one, so that points follow the pointer.
_MAX_BLOCKING_ROW_COUNT = 5000
_PANEL_INTERVAL_S = 0.1  # The panels are updated at this interval during a pipelined drag.


@dataclass(frozen=True)
class RenderRequest:
    """The inputs of one view model. Later requests have larger ids."""

    id: int
    state: SessionState
    slide: Slide | None
    size: PlotSize
    previous_model: Model | None
    is_draft: bool
    cancels_fits: bool
    is_pipelined: bool = False

    @property
    def visibility(self) -> FitVisibility:
        question = self.state.lesson_session.active_question
        return question.shows if question else "everything"


@dataclass(frozen=True)
class RenderResponse:
    request_id: int
    view_model: ViewModel
    slide_page: SlidePage | None
    needs_refinement: bool


def _execute_request(
    pipeline: PlotPipeline, page_builder: SlidePageBuilder, request: RenderRequest, monitor: Monitor
) -> RenderResponse:
    document = request.state.document
    if request.cancels_fits:
        pipeline.cancel_fits(document.problem)
    view_model = pipeline.build_view_model(
        document,
        request.size,
        monitor,
        is_draft=request.is_draft,
        previous_model=request.previous_model,
        visibility=request.visibility,
        max_panel_age_s=_PANEL_INTERVAL_S if request.is_pipelined and not request.slide else 0.0,
    )
    page = None
    if request.slide:
        is_question_open = request.state.lesson_session.is_question_open
        page = page_builder.build_page(
            request.slide, view_model, monitor, is_question_open=is_question_open, is_draft=request.is_draft
        )
    is_complete = view_model.is_complete and (page is None or page.is_complete)
    return RenderResponse(request.id, view_model, page, not (is_complete or request.cancels_fits))


def _collect_garbage() -> None:
    """Run `gc.collect` on the GUI thread. `_gc_timer` starts only after a request, to avoid CPU use while idle."""
    gc.collect(2 if gc.get_count()[2] >= 30 else 1)


class RenderScheduler(QObject):
    """Keeps `view_model` and `slide_page` synchronized with a `DocumentStore`.

    The scheduler must be the first receiver of `store.state_changed`, so that later slots read the updated
    `view_model` if the fit ends within `_WAIT_TIMEOUT_S` seconds. During a drag, requests are pipelined: the GUI
    thread paints frame n while the worker computes frame n + 1.
    """

    view_model_changed = Signal()
    panel_interval_elapsed = Signal()
    _plot_rect_changed = Signal()

    def __init__(self, store: DocumentStore, jobs: JobRunner, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._store = store
        self._pipeline = PlotPipeline()
        self._page_builder = SlidePageBuilder(self._pipeline)
        self._worker = jobs.create_worker()
        self._plot_rect = QRectF(0, 0, 800, 700)
        self._is_resize_pending = self._is_cancel_pending = self.is_refinement_suspended = False
        self._is_fit_overdue = False  # Whether a wait for the running request has timed out.
        self._previous_model: Model | None = None
        self._latest_request: RenderRequest | None = None
        self._latest_request_id = 0
        self._min_valid_request_id = 0  # Earlier requests were for another slide or question.
        self._interim_request_id = 0  # The latest request whose edits were displayed without their fit.
        self._first_gesture_request_id = 0
        self._slide_page: SlidePage | None = None
        self.view_model: ViewModel = build_unfitted_view_model(store.document, self._compute_plot_size())
        self._gc_timer = QTimer(self, singleShot=True, interval=1000)
        self._gc_timer.timeout.connect(_collect_garbage)
        self._refinement_timer = QTimer(self, singleShot=True, interval=60)
        self._refinement_timer.timeout.connect(lambda: self._submit_request(is_draft=False))
        self._frame_timer = QTimer(self, singleShot=True, interval=round(1000 * _GESTURE_WAIT_TIMEOUT_S))
        self._frame_timer.timeout.connect(self._publish_interim_view_model)
        self._panel_timer = QTimer(self, singleShot=True, interval=round(1000 * _PANEL_INTERVAL_S))
        self._panel_timer.timeout.connect(self.panel_interval_elapsed)
        # A queued slot runs after the layout has finished, and still before the next paint event.
        self._plot_rect_changed.connect(self._on_plot_rect_changed, Qt.ConnectionType.QueuedConnection)
        store.state_changed.connect(self._on_state_changed)
        store.gesture_started.connect(self._on_gesture_started)
        jobs.worker_canceled.connect(self._on_worker_canceled)

    @property
    def is_idle(self) -> bool:
        has_active_timer = self._refinement_timer.isActive() or self._panel_timer.isActive()
        return not (self._worker.is_busy or has_active_timer or self._is_resize_pending)

    @property
    def is_throttling_panels(self) -> bool:
        """Whether panels should defer their updates until `panel_interval_elapsed`, which is true during a drag."""
        return self._panel_timer.isActive() and self._store.is_in_gesture

    @property
    def is_frame_pending(self) -> bool:
        """Whether a pipelined request is about to emit `view_model_changed`, which makes a repaint redundant."""
        return self._frame_timer.isActive()

    @property
    def has_current_fit(self) -> bool:
        """Whether `view_model` has the fit of the store's problem, or of the previous frame of a pipelined drag."""
        return self.is_frame_pending or self.view_model.document.problem == self._store.document.problem

    @property
    def slide_page(self) -> SlidePage | None:
        """The current slide's `SlidePage`, or None outside a lesson and before the slide's first `RenderResponse`."""
        return self._slide_page if self._is_latest_request_for_slide(self._store.state) else None

    @property
    def highlighted_rows(self) -> IntArray:
        """The indices of the selected rows or, for a "points" question, of the rows in the answer or its solution."""
        lesson_session, page = self._store.lesson_session, self.slide_page
        slide = lesson_session.slide
        if not (slide and slide.question and slide.question.kind == "points"):
            return self._store.selected_rows
        if lesson_session.mode is SlideMode.EDITING_SLIDE:
            return self._store.selected_rows
        is_solution_shown = not (lesson_session.active_question or slide.answer.is_right)
        return np.array(page.solution_rows if page and is_solution_shown else slide.answer.picks, np.int64)

    def set_plot_rect(self, rect: QRectF) -> None:
        """Set the plot's paint area to `rect`. Calls within one event loop iteration are coalesced into one render."""
        self._plot_rect, self._is_resize_pending = rect, True
        self._plot_rect_changed.emit()

    def request_draft(self) -> None:
        """Submit a draft request for the current state, so that `view_model` includes newly cached shared results."""
        self._submit_request()

    def set_refinement_suspended(self, is_suspended: bool) -> None:
        """Disable non-draft requests if `is_suspended`, because another worker computes the omitted results."""
        was_suspended, self.is_refinement_suspended = self.is_refinement_suspended, is_suspended
        if is_suspended:
            self._refinement_timer.stop()
        elif was_suspended:
            self.request_draft()

    def copy_pipeline(self) -> PlotPipeline:
        """Return a shallow copy of `_pipeline`, including its cached fits, for use on another thread."""
        return copy.copy(self._pipeline)

    def shut_down(self) -> None:
        for timer in (self._frame_timer, self._panel_timer, self._refinement_timer):
            timer.stop()

    def _on_state_changed(self) -> None:
        cancels_fits, self._is_cancel_pending = self._is_cancel_pending, False
        if not self._store.is_in_gesture:
            self._previous_model = None
            self._panel_timer.stop()
        self._submit_request(cancels_fits=cancels_fits)

    def _on_gesture_started(self, show_previous_model: bool) -> None:
        self._previous_model = self.view_model.model if show_previous_model else None
        self._first_gesture_request_id = self._latest_request_id + 1

    def _on_plot_rect_changed(self) -> None:
        self._is_resize_pending = False
        if self._latest_request is None or self._compute_plot_size() != self._latest_request.size:
            self._submit_request(timeout_s=_WAIT_TIMEOUT_S / 2)  # The layout has used part of this frame's time.

    def _on_worker_canceled(self, worker: BackgroundWorker) -> None:
        """If `worker` is `_worker`, disable the timeline and the slow layers, which would restart the canceled job."""
        if worker is self._worker:
            state = self._store.state
            layers = state.document.view.layers - get_slow_layer_names(state.document)
            document = state.document.with_view(step=None, timeline=None, layers=layers)
            self._is_cancel_pending = True
            self._store.set_state(replace(state, document=document))

    def _compute_plot_size(self) -> PlotSize:
        document, question = self._store.document, self._store.lesson_session.active_question
        if question:
            document = redact_document(document, question.shows)
        sample_fraction = _GESTURE_SAMPLE_FRACTION if self._store.is_in_gesture else 1.0
        return estimate_plot_size(self._plot_rect, document, sample_fraction)

    def _is_latest_request_for_slide(self, state: SessionState) -> bool:
        return self._latest_request is not None and self._latest_request.state.slide_key == state.slide_key

    def _create_request(self, *, is_draft: bool, cancels_fits: bool) -> RenderRequest:
        """Create the next `RenderRequest`. Raise `_min_valid_request_id` if the slide or the active question changed.

        The response to an earlier request could otherwise reveal the answer to the active question.
        """
        state, previous_request = self._store.state, self._latest_request
        self._latest_request_id += 1
        question = state.lesson_session.active_question
        if not self._is_latest_request_for_slide(state):
            self._min_valid_request_id, self._slide_page = self._latest_request_id, None
        elif previous_request and question and question is not previous_request.state.lesson_session.active_question:
            self._min_valid_request_id = self._latest_request_id
        self._latest_request = RenderRequest(
            id=self._latest_request_id,
            state=state,
            slide=state.effective_slide,
            size=self._compute_plot_size(),
            previous_model=self._previous_model,
            is_draft=is_draft,
            cancels_fits=cancels_fits,
        )
        return self._latest_request

    def _submit_request(
        self, *, is_draft: bool = True, cancels_fits: bool = False, timeout_s: float = _WAIT_TIMEOUT_S
    ) -> None:
        """Request a view model of the current state. If `is_draft`, block for up to `timeout_s` seconds."""
        request = self._create_request(is_draft=is_draft, cancels_fits=cancels_fits)
        request = replace(request, is_pipelined=is_draft and self._can_pipeline(self.view_model))
        document = request.state.document
        self._refinement_timer.stop()
        self._frame_timer.stop()
        if not self._gc_timer.isActive():
            self._gc_timer.start()
        was_busy = self._worker.is_busy
        job = partial(_execute_request, self._pipeline, self._page_builder, request)
        self._worker.submit_job(
            job if cancels_fits else partial(run_job, job, value_count=document.data.X.size),
            self._on_render_response,
            document.problem,
            preempt_after_s=DEFAULT_PREEMPT_AFTER_S if is_draft else 0.0,
        )
        if not is_draft:
            return
        if request.is_pipelined:
            self._frame_timer.start()
            # Panels are not throttled in the editor, because dragging reorders the slide list.
            if not (self._panel_timer.isActive() or request.state.lesson_session.is_editing):
                self._panel_timer.start()
            if was_busy:
                self._wait_for_previous_frame()
            return
        if len(document.data) > _MAX_BLOCKING_ROW_COUNT:
            timeout_s = 0.0
        elif self._store.is_in_gesture:
            timeout_s = _GESTURE_WAIT_TIMEOUT_S
        if was_busy or not self._worker.wait_until_idle(timeout_s):
            self._publish_interim_view_model()

    def _wait_for_previous_frame(self) -> None:
        """Block until the running request ends. On a timeout, display the latest edits with the previous fit.

        Qt merges the mouse moves that arrive meanwhile. The GUI thread therefore handles one move per frame or timeout
        at any mouse polling rate, and leaves the GIL to the worker.
        """
        timeout_s = _INTERIM_FRAME_INTERVAL_S if self._is_fit_overdue else _GESTURE_WAIT_TIMEOUT_S
        if not self._worker.wait_for_running_job(timeout_s):
            self._is_fit_overdue = True
            self._publish_interim_view_model()
        elif self._frame_timer.isActive():
            self._frame_timer.start()  # The latest request has only now started to run.

    def _can_pipeline(self, view_model: ViewModel) -> bool:
        """Return whether `view_model` may be displayed unchanged while the worker computes the latest request.

        Hit tests read row and note indices from `view_model`, so those indices must be valid for the latest request.
        A gesture's first request is not pipelined, because a click has no second request.
        """
        request = self._latest_request
        if not (request and self._store.is_in_gesture and request.id > self._first_gesture_request_id):
            return False
        document, displayed_document = request.state.document, view_model.projected_points.document
        return (
            request.visibility == "everything"
            and len(displayed_document.data) == len(document.data) <= _MAX_BLOCKING_ROW_COUNT
            and view_model.notes == document.problem.notes
            and has_same_plane(displayed_document, document)
        )

    def _publish_interim_view_model(self) -> None:
        """Set `view_model` to the document of `_latest_request` with the previous fit, if that fit is reusable."""
        request = self._latest_request
        assert request
        self._frame_timer.stop()
        document, self._interim_request_id = request.state.document, request.id
        could_reveal_answer = request.visibility != "everything" and not self.view_model.is_redacted
        interim_view_model = None if could_reveal_answer else self.view_model.with_pending_edits(document, request.size)
        if interim_view_model is not self.view_model:  # Repainting an unchanged view model would only delay the fit.
            self.view_model = interim_view_model or build_unfitted_view_model(document, request.size)
            self.view_model_changed.emit()

    def _on_render_response(self, response: RenderResponse) -> None:
        self._is_fit_overdue = False
        if response.request_id < self._min_valid_request_id:
            return
        self._slide_page = response.slide_page
        if response.request_id == self._latest_request_id:
            self._frame_timer.stop()
            self.view_model = response.view_model
            if response.needs_refinement and not self.is_refinement_suspended:
                self._refinement_timer.start()
        elif response.request_id >= self._interim_request_id and self._can_pipeline(response.view_model):
            self.view_model = response.view_model
        else:
            self._interim_request_id = self._latest_request_id
            interim_view_model = response.view_model.with_pending_edits(self._store.document, self._compute_plot_size())
            self.view_model = interim_view_model or self.view_model
        self.view_model_changed.emit()
