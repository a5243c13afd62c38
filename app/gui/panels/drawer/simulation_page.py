"""The Simulate page. While it is open, it runs the document's simulation on a worker thread."""

from functools import partial

from PySide6.QtCore import QModelIndex, Signal
from PySide6.QtGui import QHideEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QSplitter

from marginlab.app.document.ground_truth import has_ground_truth
from marginlab.app.document.simulation import (
    SimulationOutput,
    SimulationRequest,
    create_chart_request,
    create_trials_request,
    get_effective_chart,
    load_trial,
)
from marginlab.app.document.simulation_spec import TRIALS_LAYER_NAME
from marginlab.app.gui.panels.drawer.page import DrawerPage, ElidedLabel
from marginlab.app.gui.panels.drawer.simulation_controls import SimulationControls
from marginlab.app.gui.panels.drawer.simulation_views import EMPTY_TABLE, SimulationChartStack, TextTableView
from marginlab.app.gui.session.player import TimelinePlayer
from marginlab.app.gui.session.window_session import Session
from marginlab.app.gui.widgets import (
    OptionSelector,
    create_button,
    create_hbox,
    create_vbox,
    format_tooltip,
)
from marginlab.app.io.table_formatting import format_table
from marginlab.app.plotting.reports.simulation_report import (
    build_means_table,
    build_simulation_chart,
    build_trials_table,
    describe_failures,
    get_histogram_column,
    get_selected_summary,
)
from marginlab.app.plotting.view_model import ViewModel
from marginlab.core import Monitor, Refusal
from marginlab.core.formatting import format_count
from marginlab.core.model_selection.simulation import COLUMN_TITLES

_MIN_TWO_PANE_WIDTH = 600  # A narrower page shows either the table or the chart.


class SimulationPage(DrawerPage):
    help_text = "Repeats this fit and each pin on new samples from the generator, or draws a learning curve."
    min_height_fraction = 0.43
    _output_received = Signal(object, object)  # A request, and its partial or final output or its `Refusal`.

    def __init__(self, session: Session, player: TimelinePlayer) -> None:
        super().__init__(session, player)
        self.output: SimulationOutput | None = None  # The partial or final output of `_request`.
        self._request: SimulationRequest | None = None
        self._refusal_message = ""
        self._is_started = self._is_trial_list_selected = False
        self._worker = session.jobs.create_worker()
        self._worker.progress_updated.connect(self._on_worker_progress)
        self._output_received.connect(self._store_output)
        self._create_widgets()

    def _create_widgets(self) -> None:
        self._controls = SimulationControls(self.session.store)
        self._table_selector = OptionSelector({False: "Means", True: "Each trial"}, "Table")
        self._table_selector.value_selected.connect(self._select_table)
        self._run_button = create_button("Run", self._restart_simulation, "flat")
        self.cancel_button = create_button("Cancel", self._worker.cancel_jobs, "flat")
        self._chart_button = create_button(
            "Chart", self._update_pane_visibility, "flat", accessible_name="Show the chart"
        )
        self._chart_button.setCheckable(True)
        self.button_layout.addWidget(self._chart_button)
        self._copy_button = self.add_copy_menu(self._copy_displayed_table)
        self.table_view, self.chart_stack = TextTableView("Simulation table"), SimulationChartStack()
        self.table_view.clicked.connect(self._on_row_clicked)
        self.table_view.activated.connect(self._on_row_clicked)
        self.chart_stack.target_clicked.connect(self._load_trial)
        self.message_label = ElidedLabel()
        splitter = QSplitter(childrenCollapsible=False, handleWidth=3)
        for pane in (self.table_view, self.chart_stack):
            pane.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            splitter.addWidget(pane)
        splitter.setSizes([1100, 1000])
        control_row = create_hbox(self._table_selector, self._controls, self._run_button, self.cancel_button)
        control_row.setStretch(1, 1)
        self.setLayout(layout := create_vbox(control_row, splitter, self.message_label, spacing=4, margins=(0, 2)))
        layout.setStretch(1, 1)

    @staticmethod
    def is_applicable(view_model: ViewModel) -> bool:
        return view_model.document.problem.task.has_classes

    def has_tab(self, view_model: ViewModel) -> bool:
        return False

    def take_focus(self) -> None:
        self._set_boundaries_visible(True)

    def sync_with_session(self) -> None:
        store = self.session.store
        if (request := create_chart_request(store.document)) != self._request:
            self._worker.cancel_jobs()
            self._request, self.output, self._refusal_message = request, request.get_cached_output(), ""
            self._is_started = self.output is not None
        if not (self._is_started or store.is_in_gesture):
            self._start_simulation()
        self._show_output()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_pane_visibility()

    def _update_pane_visibility(self) -> None:
        has_two_panes, is_chart_selected = self.width() >= _MIN_TWO_PANE_WIDTH, self._chart_button.isChecked()
        self._chart_button.setVisible(not has_two_panes)
        self.table_view.setVisible(has_two_panes or not is_chart_selected)
        self.chart_stack.setVisible(has_two_panes or is_chart_selected)

    def hideEvent(self, event: QHideEvent) -> None:
        if event.spontaneous():  # A run continues while the window is minimized.
            return
        self._worker.cancel_jobs()
        self._request = self._last_synced = self.output = None

    def _start_simulation(self) -> None:
        if (request := self._request) is None:
            return
        emit_output = partial(self._output_received.emit, request)

        def run_request(monitor: Monitor) -> SimulationOutput | Refusal:
            try:
                return request.run_trials(monitor, emit_output)
            except Refusal as refusal:
                return refusal.with_traceback(None)

        self._is_started = True
        self.session.jobs.submit_jit_job(run_request, emit_output, self._worker)
        self._on_worker_progress()

    def _restart_simulation(self) -> None:
        self._start_simulation()
        self._set_boundaries_visible(True)

    def _store_output(self, request: SimulationRequest, output: SimulationOutput | Refusal) -> None:
        if request != self._request:
            return
        if isinstance(output, Refusal):
            self._refusal_message = str(output)
        elif self.output is None or output.result.completed_trial_count >= self.output.result.completed_trial_count:
            self.output = output
        if self.session.scheduler.is_refinement_suspended:
            self.session.scheduler.request_draft()  # Draws the boundaries of the newly finished trials.
        self._show_output()

    def _has_unfinished_boundaries(self) -> bool:
        """Return whether the trials layer is enabled for `_request` and has fewer than `boundary_count` models."""
        document = self.session.store.document
        if not (has_ground_truth(document) and TRIALS_LAYER_NAME in document.view.layers):
            return False
        request = create_trials_request(document)
        return request == self._request and len(request.get_cached_models()) < request.boundary_count

    def _on_worker_progress(self) -> None:
        """Update the status, and suspend the scheduler's refinement while `_worker` fits the same trials."""
        is_running, scheduler = self._worker.is_busy, self.session.scheduler
        has_unfinished_boundaries = self._has_unfinished_boundaries()
        if (
            has_unfinished_boundaries and self._is_started and not is_running
        ):  # Otherwise the plot would resume the run.
            self._set_boundaries_visible(False)
        scheduler.set_refinement_suspended(is_running and has_unfinished_boundaries)
        self._show_status()

    def _set_boundaries_visible(self, is_visible: bool) -> None:
        if has_ground_truth(document := self.session.store.document):
            self.session.store.set_view(layers=document.with_layer(TRIALS_LAYER_NAME, is_visible).view.layers)

    def _show_output(self) -> None:
        document, output = self.session.store.document, self.output
        if create_chart_request(document) != self._request:  # `sync_with_session` is about to run.
            return
        is_histogram = get_effective_chart(document) in COLUMN_TITLES
        columns, column = list(COLUMN_TITLES), document.view.simulation.chart
        table = build_means_table(document, output) if output else EMPTY_TABLE
        if output and is_histogram:
            summary = get_selected_summary(document, output.result)
            column = get_histogram_column(document, summary)
            columns = [name for name in columns if name in summary.moments or name == column]
            table = build_trials_table(summary) if self._is_trial_list_selected else table
        self._controls.show_spec(document, columns, column)
        self._table_selector.set_value(self._is_trial_list_selected)
        self._table_selector.setVisible(is_histogram)
        self.table_view.show_table(table)
        self._copy_button.setEnabled(output is not None)
        chart = output and build_simulation_chart(document, output)
        self.chart_stack.show_charts([chart] if chart else [])
        messages = describe_failures(document, output) if output else [*filter(None, [self._refusal_message])]
        self.message_label.setText(" ".join(messages))
        self.message_label.setToolTip(format_tooltip(*messages))
        self.message_label.setVisible(bool(messages))
        self._show_status()

    def _show_status(self) -> None:
        result, is_running = self.output and self.output.result, self._worker.is_busy
        is_finished = bool(self._refusal_message or (result and result.is_complete))
        is_canceled = self._is_started and not (is_running or is_finished)
        self.cancel_button.setVisible(is_running and not is_finished)
        self._run_button.setVisible(is_canceled)
        status_text = format_count(result.requested_trial_count, "trial") if result else ""
        if result and not is_finished:
            status_text = f"{result.completed_trial_count:,} of {status_text}"
        self.status_label.setText(f"Canceled. {status_text}" if is_canceled else status_text)

    def _select_table(self, is_trial_list_selected: bool) -> None:
        self._is_trial_list_selected = is_trial_list_selected
        self._show_output()

    def _on_row_clicked(self, index: QModelIndex) -> None:
        if self._is_trial_list_selected and self.output and not self.output.curve:
            self._load_trial(index.row() + 1)

    def _load_trial(self, trial_number: int | None) -> None:
        if trial_number is not None:
            self.session.store.edit_document("Load trial", partial(load_trial, trial_number=trial_number))
            self.session.store.notice_posted.emit(f"Trial {trial_number:,} is loaded.")

    def _copy_displayed_table(self, style: str) -> None:
        self.copy_text(format_table(*self.table_view.table, style))
