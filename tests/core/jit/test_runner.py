"""The choice of a job's execution mode, and the timeout of interpreted loops."""

import threading

import numpy as np
import pytest

from marginlab.core import Canceled, Monitor, jit
from marginlab.core.jit import runner
from marginlab.core.learners import LEARNERS


def test_timeout_stops_an_interpreted_loop_that_never_polls():
    @jit.jit_compile
    def increment_to_limit(limit, counter):
        while counter[0] < limit:
            counter[0] += 1
        return True

    counter = np.zeros(1)
    assert runner.run_without_jit(lambda _: increment_to_limit(1e8, counter), 0.01) is None
    assert counter[0] < 1e8
    assert runner.run_without_jit(lambda _: increment_to_limit(0, counter), 60) is True


def test_timeout_does_not_interrupt_code_outside_a_loop():
    def wait_for_timeout(monitor):
        while not monitor.cancel_flag[0]:
            threading.Event().wait(0.01)
        threading.Event().wait(0.05)
        return "finished"

    assert runner.run_without_jit(wait_for_timeout, 0.01) == "finished"


@pytest.mark.parametrize("name", ["perceptron", "kernel-perceptron", "adaline"])
def test_long_interpreted_training_times_out(name):
    learner = LEARNERS[name](epochs=100_000)
    X, y = [[0.0], [0.0], [1.0], [1.0]], [0, 1, 0, 1]
    assert runner.run_without_jit(lambda monitor: learner.fit(X, y, monitor=monitor), 0.02) is None


@pytest.fixture
def compiler_done_event(monkeypatch):
    """Reset `runner._warm_up`, and yield the event that the stub of `load_compiled_loops` waits for."""
    done_event = threading.Event()
    monkeypatch.setattr(runner, "_warm_up", runner._BackgroundWarmUp())
    monkeypatch.setattr(runner, "load_compiled_loops", done_event.wait)
    yield done_event
    done_event.set()


def get_execution_mode(monitor):
    return "interpreted" if jit.is_jit_disabled() else "compiled"


@pytest.mark.parametrize(("value_count", "expected"), [(1000, "interpreted"), (1001, "compiled"), (None, "compiled")])
def test_only_a_small_job_is_interpreted(compiler_done_event, value_count, expected):
    runner.enable_background_warm_up()
    monitor = Monitor()
    monitor.report_progress = lambda *_: compiler_done_event.set()  # The warm-up ends only once the job waits for it.
    assert runner.run_job(get_execution_mode, monitor, value_count=value_count) == expected


def test_job_runs_once_without_the_background_warm_up(compiler_done_event):
    assert runner.run_job(get_execution_mode, Monitor(), value_count=10) == "compiled"


def test_small_job_is_interpreted_only_until_the_warm_up_is_done(compiler_done_event):
    runner.enable_background_warm_up()
    assert runner.run_job(get_execution_mode, Monitor(), value_count=10) == "interpreted"
    compiler_done_event.set()
    runner.wait_for_warm_up()
    assert runner.run_job(get_execution_mode, Monitor(), value_count=10) == "compiled"


def test_large_job_waits_for_the_warm_up_and_can_be_canceled(compiler_done_event):
    runner.enable_background_warm_up()
    (monitor := Monitor()).cancel()
    with pytest.raises(Canceled):
        runner.run_job(lambda _: pytest.fail("The job ran before the warm-up was done."), monitor)
