"""Opens, saves and exports the files of one window."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, QSettings
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from marginlab.app.document.external_learners import remove_external_learners
from marginlab.app.document.lesson import Lesson
from marginlab.app.document.probabilities import (
    PROBABILITY_LAYER_NAME,
    apply_threshold,
    calibrate_fit,
    find_probability_model,
    get_effective_threshold,
)
from marginlab.app.gui.dialogs.prompts import prompt_choice, prompt_path, prompt_replace_read_only, show_message
from marginlab.app.gui.session.project_file import Project, ProjectFile, read_project_file
from marginlab.app.gui.session.window_session import Session
from marginlab.app.gui.table_importer import TABLE_FILE_PATTERNS, TableImporter
from marginlab.app.io import PROJECT_SUFFIX, is_project_file
from marginlab.app.io.csv_export import encode_points_csv
from marginlab.app.io.filesystem import check_writable, compute_file_hash, is_read_only, write_bytes
from marginlab.app.io.script_export import generate_sklearn_script
from marginlab.app.io.script_probabilities import generate_probability_source
from marginlab.app.io.serialization import save_project
from marginlab.core import Monitor
from marginlab.core.formatting import format_count, truncate_text

_OPEN_FILE_FILTER = f"Documents and data (*{PROJECT_SUFFIX} {TABLE_FILE_PATTERNS});;All files (*)"
_MAX_RECENT_FILES = 8
_SAVE_EXECUTOR = ThreadPoolExecutor(1)  # One thread, so that an older save never overwrites a newer one.


def get_recent_files() -> list[Path]:
    stored_paths = QSettings().value("recent") or []
    return [Path(path) for path in ([stored_paths] if isinstance(stored_paths, str) else stored_paths)]


def _add_recent_file(path: Path) -> None:
    QSettings().setValue(
        "recent", list(map(str, dict.fromkeys([path.resolve(), *get_recent_files()])))[:_MAX_RECENT_FILES]
    )


def _get_project_title(project: Project) -> str:
    return project.title if isinstance(project, Lesson) else project.data.name


def _write_project(project: Project, project_file: ProjectFile, path: Path, force_overwrite: bool) -> bool:
    """Write `project` to `path`, and return whether it was written.

    Unless `force_overwrite` is set, the write is skipped if the file no longer matches `project_file.file_hash`.
    This function runs on `_SAVE_EXECUTOR`, so that the check and the write are serialized with other saves.
    """
    is_same_file = project_file.path is not None and os.path.realpath(project_file.path) == os.path.realpath(path)
    if is_same_file and not force_overwrite and compute_file_hash(path) not in ("", project_file.file_hash):
        return False
    save_project(remove_external_learners(project), path)
    project_file.file_hash = compute_file_hash(path)
    return True


class FileController:
    def __init__(self, window: QWidget, session: Session) -> None:
        self._window, self._session = window, session
        self.table_importer = TableImporter(window, session)

    def prompt_open_file(self) -> None:
        prompt_path(self._window, "Open", _OPEN_FILE_FILTER, self.open_file)

    def open_file(self, path: Path) -> None:
        def on_project_loaded(project_file: ProjectFile) -> None:
            _add_recent_file(path)
            self.open_loaded_project(project_file)

        if is_project_file(path):
            self._session.jobs.submit_job(lambda _: read_project_file(path), on_project_loaded)
        else:
            self.table_importer.import_file(path, lambda: _add_recent_file(path))

    def open_loaded_project(self, project_file: ProjectFile) -> None:
        assert project_file.saved_project
        self._session.store.open_project(project_file.saved_project, project_file)

    def open_mime_data(self, mime_data: QMimeData | None) -> None:
        """Open the dropped or pasted `mime_data`, which holds a file URL or spreadsheet cells."""
        if mime_data and (file_paths := [url.toLocalFile() for url in mime_data.urls() if url.isLocalFile()]):
            self.open_file(Path(file_paths[0]))
        elif mime_data and (text := mime_data.text()).strip():
            self.table_importer.import_text(text)
        else:
            self._session.store.notice_posted.emit("There is nothing to paste. Copy some cells in a spreadsheet first.")

    def save_project(self, *, prompt_for_path: bool = False) -> None:
        """Save the lesson if one is open, and otherwise the document."""
        session = self._session
        project_file, project = next(iter(session.store.state.get_open_projects().items()))

        def commit_slide_changes() -> None:
            state = session.store.state
            if (
                state.get_open_projects().get(project_file) == project
                and isinstance(project, Lesson)
                and (slide_count := state.count_changed_slides())
            ):
                session.store.set_state(state.with_changes_committed())
                session.store.notice_posted.emit(f"Saved, with the changes to {format_count(slide_count, 'slide')}.")

        self._write_file_or_prompt(project_file, project, commit_slide_changes, prompt_for_path=prompt_for_path)

    def _write_file_or_prompt(
        self,
        project_file: ProjectFile,
        project: Project,
        on_saved: Callable[[], object],
        *,
        prompt_for_path: bool = False,
    ) -> None:
        def prompt_save_path() -> None:
            prompt_path(
                self._window,
                "Save",
                f"marginlab (*{PROJECT_SUFFIX})",
                save_to_path,
                _get_project_title(project) + PROJECT_SUFFIX,
            )

        def save_to_path(path: Path, force_overwrite: bool = False) -> None:
            if is_read_only(path):
                prompt_replace_read_only(
                    self._window, path, lambda: save_to_path(path, force_overwrite), prompt_save_path
                )
                return
            future = _SAVE_EXECUTOR.submit(_write_project, project, project_file, path, force_overwrite)
            self._session.jobs.submit_job(lambda _: future.result(), partial(on_write_finished, path))

        def on_write_finished(path: Path, is_written: bool) -> None:
            if is_written:
                _add_recent_file(path)
                project_file.saved_project, project_file.path, project_file.is_built_in = project, path, False
                self._session.store.state_changed.emit()
                on_saved()
                if (learner := self._session.store.external_learner) and remove_external_learners(project) != project:
                    show_message(
                        self._window,
                        f"The points are saved, but {learner.title} is not, because opening a file never runs code.",
                    )
            else:
                prompt_choice(
                    self._window,
                    f"{truncate_text(path.name, 60)} may have changed since this work was opened or saved. "
                    "Replacing it would lose those changes.",
                    {
                        "Save as…": prompt_save_path,
                        "Replace": lambda: save_to_path(path, force_overwrite=True),
                        "Cancel": None,
                    },
                )

        if project_file.path and not prompt_for_path:
            save_to_path(project_file.path)
        else:
            prompt_save_path()

    def prompt_save_changes(
        self, on_confirmed: Callable[[], object], projects: list[tuple[ProjectFile, Project]] | None = None
    ) -> None:
        """Prompt to save each entry of `projects`, and then call `on_confirmed` unless the user cancels.

        `projects` defaults to all unsaved projects.
        """
        projects = self._session.store.unsaved_changes.get_unsaved_projects() if projects is None else projects
        if not projects:
            on_confirmed()
            return
        (project_file, project), *remaining_projects = projects
        prompt_remaining = partial(self.prompt_save_changes, on_confirmed, remaining_projects)
        choices = {
            "Save": partial(self._write_file_or_prompt, project_file, project, prompt_remaining),
            "Discard": prompt_remaining,
        }
        discard_all_choice = {f"Discard all {len(projects)}": on_confirmed} if remaining_projects else {}
        prompt_choice(
            self._window,
            f"Save the changes to “{truncate_text(_get_project_title(project))}”?",
            {**choices, **discard_all_choice, "Cancel": None},
        )

    def export_points(self) -> None:
        session = self._session
        document, pipeline = session.store.document, session.scheduler.copy_pipeline()

        def export_to_path(path: Path) -> None:
            def write_csv(monitor: Monitor) -> None:
                check_writable(path)
                fit, probability_model = pipeline.fit(document.problem, monitor), None
                if PROBABILITY_LAYER_NAME in document.view.layers:
                    probability_model = find_probability_model(fit.with_analysis(calibrate_fit, monitor), fit.model)
                model = apply_threshold(fit.model, get_effective_threshold(document))
                write_bytes(
                    path, encode_points_csv(document.data, document.problem.split, model, monitor, probability_model)
                )

            session.jobs.submit_export_job(write_csv, path)

        # The dataset is named after its source file, which the suggested name must not overwrite.
        prompt_path(
            self._window, "Export the points", "CSV (*.csv)", export_to_path, f"{document.data.name} with fit.csv"
        )

    def copy_script(self) -> None:
        document, pipeline = self._session.store.document, self._session.scheduler.copy_pipeline()

        def generate_script(monitor: Monitor) -> str:
            fit = pipeline.fit(document.problem, monitor)
            script = generate_sklearn_script(fit, get_effective_threshold(document))
            if PROBABILITY_LAYER_NAME in document.view.layers:
                script += f"\n{generate_probability_source(fit, monitor)}\n"
            return script

        def on_script_generated(script: str) -> None:
            QGuiApplication.clipboard().setText(script)
            self._session.store.notice_posted.emit("A scikit-learn script for this fit is on the clipboard.")

        self._session.jobs.submit_jit_job(generate_script, on_script_generated)
