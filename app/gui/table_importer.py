"""Imports data tables into one window."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from marginlab.app.document.document import Document
from marginlab.app.gui.dialogs.prompts import open_dialog, prompt_path
from marginlab.app.gui.session.window_session import Session
from marginlab.app.plotting.presentations import PRESENTATIONS
from marginlab.core import Monitor
from marginlab.core.datasets.dataset import Dataset
from marginlab.core.tasks import Task

if TYPE_CHECKING:
    from marginlab.app.io.readers import ImportRequest, ImportResult

TABLE_FILE_PATTERNS = (
    "*.csv *.tsv *.tab *.txt *.data *.dat *.xlsx *.xls *.ods *.arff *.libsvm *.svm *.json *.jsonl *.mat *.npy *.npz"
    " *.rda *.RData *.rds *.gz *.bz2 *.xz"
)


def _add_test_set(test_data: Dataset, document: Document) -> Document:
    return document.with_problem(data=document.data.with_test_set(test_data)).with_layer("test", True)


def _load_table(data: Dataset, task: Task, target_feature: int | None, document: Document) -> Document:
    """Return a document for `data` with a learner of `task`, and with `target_feature` as a regression's target."""
    document = document.with_new_data(data)
    if document.problem.task is not task:
        document = document.with_learner(PRESENTATIONS[task].default_learner)
    return document if target_feature is None else document.with_target(target_feature)


class TableImporter:
    """Imports a table directly if it is unambiguous, and otherwise opens the import preview dialog.

    The reader modules are imported lazily on a worker thread, because importing them would delay window start-up.
    """

    def __init__(self, window: QWidget, session: Session) -> None:
        self._window, self._session = window, session
        self._last_import: tuple[str, ImportRequest] | None = None  # The dataset's name, and its request.
        self._category_values: dict[str, Mapping[str, Sequence[str]]] = {}  # By dataset name.

    @property
    def has_reviewable_import(self) -> bool:
        """Whether the displayed dataset came from the last imported table."""
        return self._last_import is not None and self._last_import[0] == self._session.store.document.data.name

    def review_last_import(self) -> None:
        """Open the preview dialog for the last imported table, with the `ImportRequest` stored in `_last_import`."""
        if self._last_import and self.has_reviewable_import:
            request = self._last_import[1]
            if request.training_data is not None:
                request = replace(request, training_data=self._session.store.document.data)
            self._session.jobs.submit_job(
                request.run_import, lambda import_result: self._open_preview(import_result, self._apply_import)
            )

    def import_file(self, path: Path, on_imported: Callable[[], None]) -> None:
        self._start_import(path, None, on_imported)

    def import_text(self, text: str) -> None:
        self._start_import(text, None)

    def prompt_import_test_set(self) -> None:
        prompt_path(
            self._window,
            "Open test points",
            f"Data ({TABLE_FILE_PATTERNS});;All files (*)",
            lambda path: self._start_import(path, self._session.store.document.data),
        )

    def _start_import(
        self, source: Path | str, training_data: Dataset | None, on_imported: Callable[[], None] = lambda: None
    ) -> None:
        training_values = None if training_data is None else self._category_values.get(training_data.name)
        task = self._session.store.document.problem.task

        def run_import(monitor: Monitor) -> "ImportResult":
            from marginlab.app.io.readers import ImportRequest, read_table_file, read_table_text

            read_table = (
                partial(read_table_file, source) if isinstance(source, Path) else partial(read_table_text, source)
            )
            return ImportRequest(read_table, training_data, training_values=training_values, task=task).run_import(
                monitor
            )

        def apply_result(import_result: "ImportResult") -> None:
            self._apply_import(import_result)
            on_imported()

        def on_table_read(import_result: "ImportResult") -> None:
            if import_result.imported and import_result.imported.is_unambiguous:
                apply_result(import_result)
            else:
                self._open_preview(import_result, apply_result)

        self._session.jobs.submit_job(run_import, on_table_read)

    def _open_preview(self, import_result: "ImportResult", on_accepted: "Callable[[ImportResult], None]") -> None:
        from marginlab.app.gui.dialogs.import_preview import ImportPreviewDialog

        open_dialog(ImportPreviewDialog(self._window, self._session, import_result, on_accepted))

    def _apply_import(self, import_result: "ImportResult") -> None:
        if not (imported_dataset := import_result.imported):
            return
        session, old_data = self._session, self._session.store.document.data
        is_test_set = import_result.request.training_data is not None
        previous_import, self._last_import = (
            self._last_import,
            (old_data.name if is_test_set else imported_dataset.data.name, import_result.request),
        )
        warnings: list[str] = []  # Only one notice is visible at a time, so these are appended to the summary.
        connection = session.store.notice_posted.connect(lambda text: warnings.append(text))
        if is_test_set:
            session.store.edit_document("Open test points", partial(_add_test_set, imported_dataset.data))
        else:
            task, target_feature = import_result.request.task, imported_dataset.target_feature
            session.store.load_document("Open data", partial(_load_table, imported_dataset.data, task, target_feature))
        QObject.disconnect(connection)
        if session.store.document.data is old_data:  # The edit raised `Refusal`.
            self._last_import = previous_import
            return
        if not is_test_set:
            self._category_values[imported_dataset.data.name] = imported_dataset.category_values
        column_notes = (
            imported_dataset.column_notes if imported_dataset.is_unambiguous else ()
        )  # The preview dialog has already displayed the notes of an ambiguous table.
        session.store.notice_posted.emit(
            " ".join([f"{'Test points: ' * is_test_set}{imported_dataset.summary}", *column_notes, *warnings])
        )
