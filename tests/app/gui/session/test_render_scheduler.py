"""Tests of the handling of out-of-order responses in `RenderScheduler`."""

import threading
from dataclasses import replace

import numpy as np
import pytest

from marginlab.app.document.document import Document
from marginlab.app.gui.session import render_scheduler
from marginlab.app.gui.session.window_session import edit_dataset
from marginlab.app.io.serialization import load_lesson
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.core import SVM, Monitor
from marginlab.core.datasets.dataset import Dataset
from tests.support.gui_driver import process_events, wait_until


@pytest.fixture
def delay_next_response(monkeypatch):
    """Yield a function that calls `action` and blocks the computed response until the returned event is set."""
    execute_request = render_scheduler._execute_request
    computed_event, release_event = threading.Event(), threading.Event()

    def execute_and_block(pipeline, page_builder, request, monitor):
        response = execute_request(pipeline, page_builder, request, Monitor())
        computed_event.set()
        release_event.wait(60)
        return response

    def run_with_blocked_response(action):
        monkeypatch.setattr(render_scheduler, "_execute_request", execute_and_block)
        action()
        wait_until(computed_event.is_set)
        return release_event

    yield run_with_blocked_response
    release_event.set()


def test_response_for_previous_slide_is_discarded(gui, delay_next_response):
    scheduler, controller = gui.session.scheduler, gui.window.lesson_controller
    controller.open_lesson(lesson := load_lesson("lab"))
    gui.wait_until_idle()
    release_event = delay_next_response(lambda: controller.move_by_slides(1))
    controller.move_by_slides(1)
    pages = []
    scheduler.view_model_changed.connect(lambda: pages.append(scheduler.slide_page))
    release_event.set()
    gui.wait_until_idle()
    assert {page.title for page in pages} == {lesson.slides[2].title}


def test_late_response_does_not_remove_point_added_after_its_request(gui, delay_next_response):
    scheduler, toolbox, row_count = gui.session.scheduler, gui.window.toolbox, len(gui.data)
    release_event = delay_next_response(lambda: toolbox.add_points(np.array([[0.0, 1.0]]), False))
    toolbox.add_points(np.array([[1.0, 0.0]]), False)
    row_counts = []
    scheduler.view_model_changed.connect(lambda: row_counts.append(len(scheduler.view_model.projected_points.rows)))
    release_event.set()
    gui.wait_until_idle()
    assert len(row_counts) >= 2
    assert set(row_counts) == {row_count + 2}


def move_first_point(store, x):
    X = store.document.data.X.copy()
    X[0, 0] = x
    store.edit_document("Move", lambda document: document.with_problem(data=replace(document.data, X=X)))


def get_displayed_x(scheduler):
    return scheduler.view_model.projected_points.positions[0, 0]


def test_drag_publishes_each_frame_after_next_request_is_submitted(gui, monkeypatch):
    store, scheduler, displayed_frames = gui.session.store, gui.session.scheduler, []
    monkeypatch.setattr(render_scheduler, "_GESTURE_WAIT_TIMEOUT_S", 60)
    request_semaphore, start_event = threading.Semaphore(0), threading.Event()
    execute_request = render_scheduler._execute_request

    def execute_when_released(*arguments):
        start_event.set()
        request_semaphore.acquire(timeout=60)
        return execute_request(*arguments)

    with store.group_undo_steps("Move"):
        move_first_point(store, 1.0)
        gui.wait_until_idle()
        monkeypatch.setattr(render_scheduler, "_execute_request", execute_when_released)
        scheduler.view_model_changed.connect(
            lambda: displayed_frames.append((get_displayed_x(scheduler), scheduler.view_model.fit.split.X[0, 0]))
        )
        move_first_point(store, 2.0)
        assert start_event.wait(60)
        assert displayed_frames == []
        request_semaphore.release()
        move_first_point(store, 3.0)
        assert displayed_frames == [(2.0, 2.0)]
        request_semaphore.release(100)
    gui.wait_until_idle()
    assert displayed_frames[-1] == (3.0, 3.0)


def test_drag_never_reorders_frames_and_ends_with_complete_final_frame(gui):
    store, scheduler, displayed_xs = gui.session.store, gui.session.scheduler, []
    store.set_view(panel="score")
    move_first_point(store, 0.0)
    gui.wait_until_idle()
    scheduler.view_model_changed.connect(lambda: displayed_xs.append(get_displayed_x(scheduler)))
    with store.group_undo_steps("Move"):
        for step_index in range(1, 21):
            move_first_point(store, step_index / 4)
            if step_index % 3 == 0:
                process_events()
        paused_view_model = gui.view_model
    assert displayed_xs == sorted(displayed_xs)
    for view_model in (paused_view_model, gui.view_model):
        assert view_model.is_complete
        assert view_model.fit.split.X[0, 0] == 5.0


def test_erasing_rows_updates_hit_test_indices_immediately(gui):
    store, scheduler = gui.session.store, gui.session.scheduler
    with store.group_undo_steps("Erase"):
        for _ in range(4):
            edit_dataset(gui.session, "Erase", lambda data: data.without_rows(np.array([0])))
            np.testing.assert_allclose(scheduler.view_model.projected_points.positions, store.document.data.X)


@pytest.mark.parametrize(("max_panel_age_s", "expected_accuracy"), [(3600, 1.0), (0, 0.75)])
def test_scores_are_reused_only_within_max_panel_age(max_panel_age_s, expected_accuracy):
    def create_document(x_values):
        data = Dataset.from_arrays(
            "Line", ("x", "y"), np.column_stack([x_values, x_values]), "ab", np.array([0, 0, 1, 1])
        )
        return Document.from_dataset(data, SVM()).with_view(panel="score")

    pipeline = PlotPipeline()
    pipeline.build_view_model(create_document([-2.0, -1.0, 1.0, 2.0]))
    view_model = pipeline.build_view_model(create_document([-2.0, 2.0, 2.0, 2.0]), max_panel_age_s=max_panel_age_s)
    assert view_model.metrics[0].accuracy == expected_accuracy
    assert view_model.is_complete == (max_panel_age_s == 0)


def test_each_edit_during_slow_fit_waits_for_worker_and_no_edit_is_lost(gui, delay_next_response, monkeypatch):
    store, scheduler, timeouts_s = gui.session.store, gui.session.scheduler, []
    initial_x = gui.data.X[0, 0]
    with store.group_undo_steps("Move"):
        move_first_point(store, 1.0)
        gui.wait_until_idle()
        release_event = delay_next_response(lambda: move_first_point(store, 2.0))
        monkeypatch.setattr(scheduler._worker._running_job.end_event, "wait", timeouts_s.append)
        for x in (3.0, 4.0, 5.0):
            move_first_point(store, x)
            assert get_displayed_x(scheduler) == x
        assert timeouts_s == [0.03, 0.015, 0.015]
    release_event.set()
    assert gui.view_model.fit.split.X[0, 0] == 5.0
    store.undo()
    assert gui.view_model.fit.split.X[0, 0] == initial_x
