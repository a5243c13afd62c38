"""The background jobs of one window: submission, progress and cancellation."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

from marginlab.app.gui.session.worker import BackgroundWorker
from marginlab.core import Monitor
from marginlab.core.datasets.dataset import Dataset
from marginlab.core.jit.runner import run_job

T = TypeVar("T")


class JobRunner(QObject):
    """Owns every `BackgroundWorker` of a window, as its Qt descendants."""

    job_failed = Signal(str)  # The message of a `Refusal`, which the user must acknowledge.
    export_finished = Signal(Path)
    progress_updated = Signal()
    worker_canceled = Signal(BackgroundWorker)

    @property
    def is_idle(self) -> bool:
        return not any(worker.is_busy for worker in self.findChildren(BackgroundWorker))

    def create_worker(self) -> BackgroundWorker:
        worker = BackgroundWorker(self)
        worker.progress_updated.connect(self.progress_updated)
        worker.job_refused.connect(lambda refusal: self.job_failed.emit(str(refusal)))
        return worker

    def submit_job(
        self, job: Callable[[Monitor], T], on_done: Callable[[T], None], worker: BackgroundWorker | None = None
    ) -> None:
        """Run `job` on `worker`, or on a temporary worker, and pass its result to `on_done` on the GUI thread."""
        if worker is None:
            worker = temporary_worker = self.create_worker()
            temporary_worker.progress_updated.connect(
                lambda: None if temporary_worker.is_busy else temporary_worker.deleteLater()
            )
        worker.submit_job(job, on_done)

    def submit_jit_job(
        self, job: Callable[[Monitor], T], on_done: Callable[[T], None], worker: BackgroundWorker | None = None
    ) -> None:
        """Submit a `job` that needs the JIT-compiled loops. The parameters are those of `submit_job`."""
        self.submit_job(partial(run_job, job), on_done, worker)

    def submit_interactive_job(self, job: Callable[[Monitor], T], on_done: Callable[[T], None], data: Dataset) -> None:
        """Submit a restartable `job`. If `data.X.size` is small, `job` runs without waiting for JIT compilation."""
        self.submit_job(partial(run_job, job, value_count=data.X.size), on_done)

    def submit_export_job(self, job: Callable[[Monitor], None], path: Path) -> None:
        self.submit_jit_job(job, lambda _: self.export_finished.emit(path))

    def find_active_worker(self) -> BackgroundWorker | None:
        """Return the most recently created worker that has a `progress_monitor`, or None."""
        workers = reversed(self.findChildren(BackgroundWorker))
        return next((worker for worker in workers if worker.progress_monitor), None)

    def cancel_active_job(self) -> None:
        if worker := self.find_active_worker():
            worker.cancel_jobs()
            self.worker_canceled.emit(worker)

    def shut_down(self) -> None:
        for worker in self.findChildren(BackgroundWorker):
            worker.shut_down()
