"""Runs jobs off the GUI thread."""

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from marginlab.core import Canceled, Monitor, Refusal

T = TypeVar("T")
DEFAULT_PREEMPT_AFTER_S = 0.25  # Short jobs must finish during a drag, or no frame would be drawn.
_PROGRESS_DELAY_S = 0.25


@dataclass
class _Job:
    function: Callable[[Monitor], Any]
    on_done: Callable[[Any], None]
    key: object
    preempt_after_s: float
    monitor: Monitor = field(default_factory=Monitor)
    start_time_s: float = 0.0
    result: Any = None
    error: BaseException | None = None
    end_event: threading.Event = field(default_factory=threading.Event)


class BackgroundWorker(QObject):
    """Runs jobs sequentially on a background thread, and delivers their results on the GUI thread.

    The queue holds at most one pending job, which `submit_job` replaces.
    """

    job_refused = Signal(object)
    progress_updated = Signal()  # Emitted periodically while busy, and once on becoming idle.
    _job_finished = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._lock = threading.Lock()
        self._pending_job: _Job | None = None
        self._running_job: _Job | None = None
        self._finished_jobs: deque[_Job] = deque()
        self._idle_event = threading.Event()
        self._idle_event.set()
        self._is_stopped = self._is_disposed = False
        self._thread: threading.Thread | None = None
        self._timer = QTimer(self, interval=50)
        self._timer.timeout.connect(self._on_timer_tick)
        self._job_finished.connect(self._deliver_results, Qt.ConnectionType.QueuedConnection)

    @property
    def is_busy(self) -> bool:
        with self._lock:
            return not self._idle_event.is_set() or bool(self._finished_jobs)

    @property
    def progress_monitor(self) -> Monitor | None:
        """The running job's monitor, once the job has run for `_PROGRESS_DELAY_S` seconds."""
        job = self._running_job
        return job.monitor if job and time.monotonic() - job.start_time_s > _PROGRESS_DELAY_S else None

    def submit_job(
        self,
        job: Callable[[Monitor], T],
        on_done: Callable[[T], None],
        job_key: object = None,
        preempt_after_s: float = DEFAULT_PREEMPT_AFTER_S,
    ) -> None:
        """Queue `job`, and pass its result to `on_done`.

        A later job with a different `job_key` cancels `job` after `job` has run for `preempt_after_s` seconds.
        """
        if self._is_stopped:
            return
        with self._lock:
            self._pending_job = _Job(job, on_done, object() if job_key is None else job_key, preempt_after_s)
            if self._idle_event.is_set():
                self._idle_event.clear()
                self._thread = threading.Thread(target=self._run_jobs)
                self._thread.start()
        self._preempt_running_job()
        if not self._timer.isActive():
            self._timer.start()

    def wait_until_idle(self, timeout_s: float | None = None) -> bool:
        """Block for up to `timeout_s` seconds, deliver the finished results, and return whether all jobs ended."""
        is_idle = self._idle_event.wait(timeout_s)
        self._deliver_results()
        return is_idle

    def wait_for_running_job(self, timeout_s: float) -> bool:
        """Block for up to `timeout_s` seconds until the running job ends, and deliver the finished results.

        Return False on a timeout. `_pending_job` is not awaited, and may run concurrently with `_deliver_results`.
        """
        job = None if self._finished_jobs else self._running_job
        has_ended = job is None or job.end_event.wait(timeout_s)
        self._deliver_results()
        return has_ended

    def cancel_jobs(self) -> None:
        with self._lock:
            self._pending_job = None
            if self._running_job:
                self._running_job.monitor.cancel()

    def shut_down(self) -> None:
        """Cancel all jobs and join the thread. No further job is accepted, and no result is delivered."""
        self._is_stopped = True
        self.cancel_jobs()
        if self._thread:
            self._thread.join()
        self._finished_jobs.clear()
        self._timer.stop()

    def dispose(self) -> None:
        """Cancel all jobs, discard their results, and delete this object once the thread has ended."""
        self._is_disposed = True
        self.cancel_jobs()
        self._deliver_results()

    def _run_jobs(self) -> None:
        while True:
            with self._lock:
                job = self._running_job = self._pending_job
                self._pending_job = None
                if job is None:
                    self._idle_event.set()
                    self._job_finished.emit()
                    return
                job.start_time_s = time.monotonic()
            try:
                job.result = job.function(job.monitor)
            except Canceled:
                job.end_event.set()
                continue
            except BaseException as error:
                job.error = error
            self._finished_jobs.append(job)
            job.end_event.set()
            if self._pending_job:
                self._job_finished.emit()

    def _preempt_running_job(self) -> None:
        running_job, pending_job = self._running_job, self._pending_job
        if (
            running_job
            and pending_job
            and running_job.key != pending_job.key
            and time.monotonic() - running_job.start_time_s >= running_job.preempt_after_s
        ):
            running_job.monitor.cancel()

    def _on_timer_tick(self) -> None:
        self._preempt_running_job()
        self.progress_updated.emit()

    def _deliver_results(self) -> None:
        try:
            while self._finished_jobs:
                job = self._finished_jobs.popleft()
                if self._is_disposed:
                    continue
                if isinstance(job.error, Refusal):
                    self.job_refused.emit(job.error)
                elif job.error:
                    raise job.error
                else:
                    job.on_done(job.result)
        finally:
            if not self.is_busy and self._timer.isActive():
                self._timer.stop()
                self.progress_updated.emit()
            if self._is_disposed and not self.is_busy:
                self.deleteLater()
