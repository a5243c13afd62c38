"""The results table page. Cross-validation runs on a worker thread and fills in one row at a time."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from marginlab.app.document.document import Document
from marginlab.app.document.evaluation import CrossValidationAnalysis, evaluate_fit
from marginlab.app.document.fitting import FitResult
from marginlab.app.document.learner_settings import format_learner_label
from marginlab.app.gui.panels.drawer.page import ALIGN_LEFT, ALIGN_RIGHT, DrawerPage, configure_table_view
from marginlab.app.gui.session.player import TimelinePlayer
from marginlab.app.gui.session.window_session import Session
from marginlab.app.gui.widgets import create_button, create_vbox, format_tooltip, set_properties
from marginlab.app.io.table_formatting import format_table
from marginlab.app.plotting.reports.results_table import ResultsTable, build_results_table


class ResultsPage(DrawerPage):
    help_text = "The training, cross-validated and test error of this fit and of each pin. The Tune tab sets the folds."

    def __init__(self, session: Session, player: TimelinePlayer) -> None:
        super().__init__(session, player)
        self.table: ResultsTable | None = None
        self._fits: list[FitResult] = []  # Each fit caches its analysis results.
        self._submitted_request: object = None  # Prevents resubmitting a running or canceled job.
        self._worker = session.jobs.create_worker()
        self.view = set_properties(QTableWidget(), showGrid=False)
        configure_table_view(self.view, "Results table")
        self.view.verticalHeader().hide()
        self.view.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.view.setSelectionMode(QTableWidget.SelectionMode.NoSelection)
        self.view.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.button_layout.addWidget(
            create_button("Pin as a row", partial(session.store.edit_document, "Pin", Document.with_pin), "flat")
        )
        self._copy_button = self.add_copy_menu(self._copy_results)
        self.setLayout(create_vbox(self.view))

    def sync_with_session(self) -> None:
        view_model, document = self.session.scheduler.view_model, self.session.store.document
        cv_analysis, fits = CrossValidationAnalysis.from_document(document), [view_model.final_fit]
        is_fitted = self.session.scheduler.has_current_fit and (view_model.fit.model or view_model.fit.refusal)
        for widget in (self.view, self._copy_button):
            widget.setEnabled(bool(is_fitted))
        if not is_fitted:
            self.status_label.setText("Fitting…")
            return
        self._fits = [self._get_cached_fit(fit) for fit in (*fits, *view_model.pinned_fits)]
        row_names = [f"Now: {format_learner_label(fits[0].learner)}", *(pin.name for pin in document.problem.pins)]
        pending_requests = [
            (fit, analysis)
            for analysis in (evaluate_fit, cv_analysis)
            for fit in self._fits
            if analysis not in fit.analysis_results
        ]
        self._show_table(build_results_table(self._fits, row_names, cv_analysis))
        if pending_requests and pending_requests[0] != self._submitted_request:
            self._submitted_request = fit, analysis = pending_requests[0]
            # A drag produces fits faster than they can be cross-validated, so defer until it ends.
            if analysis is cv_analysis and self.session.store.is_in_gesture:
                self._submitted_request = None
            else:
                self.session.jobs.submit_jit_job(
                    partial(fit.with_analysis, analysis), self._store_analyzed_fit, self._worker
                )

    def hideEvent(self, event: object) -> None:
        self._worker.cancel_jobs()
        self._submitted_request = self._last_synced = None

    def _get_cached_fit(self, fit: FitResult) -> FitResult:
        candidates = (cached_fit for cached_fit in self._fits if bool(cached_fit.model) == bool(fit.model))
        return next((cached_fit for cached_fit in candidates if cached_fit.is_result_for(fit.split, fit.learner)), fit)

    def _store_analyzed_fit(self, analyzed_fit: FitResult) -> None:
        self._fits.insert(0, analyzed_fit)
        if self.isVisible():
            self.sync_with_session()

    def _show_table(self, table: ResultsTable) -> None:
        self.status_label.setText(table.footnote)
        self.status_label.setToolTip(format_tooltip(table.footnote))
        if table == self.table:
            return
        self.table, header = table, self.view.horizontalHeader()
        self.view.setColumnCount(len(table.column_titles))
        self.view.setRowCount(len(table.rows))
        for column, item in enumerate(_create_row_items(table.column_titles)):
            self.view.setHorizontalHeaderItem(column, item)
            header.setSectionResizeMode(
                column, QHeaderView.ResizeMode.ResizeToContents if column else QHeaderView.ResizeMode.Stretch
            )
        for row, texts in enumerate(table.rows):
            for column, item in enumerate(_create_row_items(texts)):
                self.view.setItem(row, column, item)

    def _copy_results(self, style: str) -> None:
        if table := self.table:
            self.copy_text(format_table(table.column_titles, table.rows, style))


def _create_row_items(texts: Sequence[str]) -> list[QTableWidgetItem]:
    items = [QTableWidgetItem(text) for text in texts]
    for column, item in enumerate(items):
        item.setTextAlignment(ALIGN_RIGHT if column else ALIGN_LEFT)
    items[0].setToolTip(format_tooltip(texts[0]))
    return items
