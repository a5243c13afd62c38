"""Writes snapshots of unsaved projects, for recovery after the process crashes or is terminated.

Each window holds a lock file in a separate directory. An unlocked directory belongs to a terminated window.
"""

import contextlib
import os
import shutil
import uuid
from pathlib import Path
from typing import NamedTuple

import platformdirs
from PySide6.QtCore import QLockFile, QObject, QTimer

from marginlab.app.document.external_learners import remove_external_learners
from marginlab.app.gui.session.job_runner import JobRunner
from marginlab.app.gui.session.project_file import Project
from marginlab.app.gui.session.store import DocumentStore
from marginlab.app.gui.session.worker import BackgroundWorker
from marginlab.app.io import PROJECT_SUFFIX
from marginlab.app.io.filesystem import is_existing_path, read_bytes, write_bytes
from marginlab.app.io.serialization import load_project, save_project

_AUTOSAVE_DELAY_MS = 1500


class RecoverySnapshot(NamedTuple):
    project: Project
    source_path: Path | None  # The project's file, if it has one.
    file_hash: str  # The file's hash at the last read or write. If empty, saving asks for confirmation.


def _get_recovery_directory() -> Path:
    return platformdirs.user_state_path("marginlab", appauthor=False) / "recovery"


def _read_snapshot(path: Path) -> RecoverySnapshot:
    sidecar_paths = path.with_suffix(".origin"), path.with_suffix(".fingerprint")
    source_path, file_hash = (
        os.fsdecode(read_bytes(sidecar_path)) if is_existing_path(sidecar_path) else ""
        for sidecar_path in sidecar_paths
    )
    return RecoverySnapshot(load_project(path), Path(source_path) if source_path else None, file_hash)


def _write_snapshot(snapshot: RecoverySnapshot, path: Path) -> None:
    origin_path = path.with_suffix(".origin")
    write_bytes(origin_path, b"")  # Cleared first, so that a crash cannot leave a stale source path.
    save_project(remove_external_learners(snapshot.project), path)
    write_bytes(path.with_suffix(".fingerprint"), snapshot.file_hash.encode())
    write_bytes(origin_path, os.fsencode(snapshot.source_path.absolute() if snapshot.source_path else ""))


class RecoveryDirectory:
    def __init__(self, path: Path) -> None:
        self.path, self._lock = path, QLockFile(str(path / "lock"))
        self._lock.setStaleLockTime(0)  # The lock never expires by age, and is stale only if its process has exited.

    def acquire_lock(self) -> bool:
        return self._lock.isLocked() or self._lock.tryLock(0)

    def release_lock(self) -> None:
        self._lock.unlock()

    def delete_directory(self) -> None:
        self.release_lock()
        shutil.rmtree(self.path, ignore_errors=True)

    def list_snapshot_paths(self) -> list[Path]:
        return sorted(self.path.glob(f"[0-9]*{PROJECT_SUFFIX}"))

    def read_snapshots(self) -> list[RecoverySnapshot]:
        return list(map(_read_snapshot, self.list_snapshot_paths()))

    def write_snapshots(self, snapshots: list[RecoverySnapshot]) -> None:
        for index, snapshot in enumerate(snapshots):
            _write_snapshot(snapshot, self.path / f"{index:03}{PROJECT_SUFFIX}")
        for path in self.list_snapshot_paths()[len(snapshots) :]:
            path.unlink()


def claim_orphaned_directories() -> list[RecoveryDirectory]:
    """Lock and return the recovery directories of terminated windows. Delete those that contain no snapshot."""
    directories = [
        directory
        for path in sorted(_get_recovery_directory().glob("*"))
        if (directory := RecoveryDirectory(path)).acquire_lock()
    ]
    for directory in directories:
        if not directory.list_snapshot_paths():
            directory.delete_directory()
    return [directory for directory in directories if directory.list_snapshot_paths()]


class Autosaver(QObject):
    def __init__(self, store: DocumentStore, jobs: JobRunner) -> None:
        super().__init__(jobs)  # JobRunner finds its workers among its descendants.
        self._store, self._directory = store, RecoveryDirectory(_get_recovery_directory() / uuid.uuid4().hex)
        self._saved_snapshots: list[RecoverySnapshot] = []
        self._has_warned = False
        self._worker = BackgroundWorker(self)
        self._worker.job_refused.connect(self._on_save_failed)
        self._timer = QTimer(self, singleShot=True, interval=_AUTOSAVE_DELAY_MS)
        self._timer.timeout.connect(self.save_snapshots)
        store.state_changed.connect(lambda: self._timer.isActive() or self._timer.start())

    def save_snapshots(self, *, blocking: bool = False) -> bool:
        """Write a snapshot of each unsaved project. Return True only if `blocking` is set and the write succeeded."""
        snapshots = [
            RecoverySnapshot(project, project_file.path, project_file.file_hash)
            for project_file, project in self._store.unsaved_changes.get_unsaved_projects()
        ]
        if snapshots != self._saved_snapshots:
            with contextlib.suppress(OSError):  # `write_snapshots` reports the error if `mkdir` fails.
                self._directory.path.mkdir(parents=True, exist_ok=True)
            self._directory.acquire_lock()
            self._saved_snapshots = snapshots
            self._worker.submit_job(lambda _: self._directory.write_snapshots(snapshots), lambda _: None)
        return blocking and self._worker.wait_until_idle() and snapshots == self._saved_snapshots

    def shut_down(self, *, keep_snapshots: bool) -> None:
        self._timer.stop()
        self._worker.shut_down()
        if keep_snapshots:
            self._directory.release_lock()
        else:
            self._directory.delete_directory()

    def _on_save_failed(self) -> None:
        self._saved_snapshots = []
        if not self._has_warned:
            self._has_warned = True
            self._store.notice_posted.emit("No recovery copy can be written, so save your work yourself.")
