"""The Tune tab: a cross-validated grid search, displayed as a curve or heat map that updates while it runs."""

from functools import partial

import numpy as np
from PySide6.QtCore import QSignalBlocker, QTimer, Signal
from PySide6.QtWidgets import QCheckBox, QLayout, QLineEdit, QScrollArea, QWidget

from marginlab.app.document.diagnostics import diagnose_sample_tuning
from marginlab.app.document.evaluation import GridErrors, compute_grid_errors
from marginlab.app.document.fitting import tune_on_split
from marginlab.app.document.tuning import apply_tuned_params, get_search_learner
from marginlab.app.gui.panels.charts import ChartStack
from marginlab.app.gui.panels.clipboard import copy_text, create_table_style_menu
from marginlab.app.gui.panels.explanation_panel import CardListWidget
from marginlab.app.gui.panels.sortable_table import SortableTable
from marginlab.app.gui.session.window_session import Session
from marginlab.app.gui.spin_box import ExpressionSpinBox
from marginlab.app.gui.widgets import (
    OptionSelector,
    SessionPanel,
    create_button,
    create_hbox,
    create_label,
    create_menu_button,
    create_vbox,
    set_properties,
)
from marginlab.app.io.table_formatting import format_table
from marginlab.app.plotting.presentations import get_presentation
from marginlab.app.plotting.reports.tuning_charts import (
    build_tuning_charts,
    build_tuning_data,
    build_tuning_summary,
    get_error_label,
)
from marginlab.core import Diagnostic, Learner, Monitor, Refusal, Tuning
from marginlab.core.datasets.split import DataSplit
from marginlab.core.formatting import Stat, format_number, join_sentences
from marginlab.core.model_selection.grid_search import FOLD_COUNT_RANGE, LEAVE_ONE_OUT
from marginlab.core.model_selection.parameter_grids import (
    get_tunable_parameters,
    parse_grid_values,
    suggest_grid_values,
)
from marginlab.core.model_selection.validation_set import SELECTION_BIAS_NOTE, VALIDATION_SET
from marginlab.core.parameters import SEED_RANGE, NumericRange, ParameterSpec, get_parameter_specs

_STALE_MESSAGE = "Stale: the points, the folds or the settings have changed. Run the search again."
_UNSTANDARDIZED_NOTE = "Typed values of γ apply to the original units, so automatic standardization is off."
_MAX_VISIBLE_TABLE_ROWS = 12
_MAX_TUNED_COUNT = 3
_SCROLL_DELAY_MS = 50  # Lets the layout update before scrolling.


def _create_spin_box(accessible_name: str, value_range: NumericRange, session: Session) -> ExpressionSpinBox:
    spin_box = set_properties(ExpressionSpinBox(accessible_name, value_range), maximumWidth=64)
    spin_box.text_refused.connect(session.store.notice_posted)
    return spin_box


def _format_diagnostic(diagnostic: Diagnostic) -> str:
    return join_sentences(diagnostic.message, f"Suggested fix: {diagnostic.fix.label}." if diagnostic.fix else "")


class _GridValuesEdit(QWidget):
    """A line edit for one parameter's grid values. It displays the default values if the user has entered none."""

    def __init__(self, typed_texts: dict[str, str]) -> None:
        super().__init__()
        self._typed_texts, self._name, self._default_text = typed_texts, "", ""
        self.title_label, self.line_edit = (
            create_label(),
            set_properties(
                QLineEdit(), toolTip="Separate the values with spaces or commas. Clear it for the defaults."
            ),
        )
        self.line_edit.textEdited.connect(lambda text: typed_texts.update({self._name: text.strip()}))
        self.line_edit.editingFinished.connect(self._sync_text)
        self.setLayout(create_vbox(self.title_label, self.line_edit, spacing=3))

    @property
    def is_typed(self) -> bool:
        return bool(self._typed_texts.get(self._name))

    @property
    def text(self) -> str:
        return self._typed_texts.get(self._name) or self._default_text

    def set_parameter(self, name: str, spec: ParameterSpec, values: tuple[float, ...]) -> None:
        is_typing = self.line_edit.hasFocus() and name == self._name
        self._name, self._default_text = name, " ".join(map(format_number, values))
        self.title_label.setText(f"Values of {spec.short_label}")
        self.line_edit.setAccessibleName(self.title_label.text())
        if not is_typing:
            self._sync_text()

    def _sync_text(self) -> None:
        if self.line_edit.text() != self.text:
            self.line_edit.setText(self.text)
            self.line_edit.setCursorPosition(0)


class TuningPanel(SessionPanel):
    _partial_result_ready = Signal(object, object)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.tuning: Tuning | None = None
        self._errors: GridErrors | None = None  # Set when the search has finished.
        self._diagnostics: list[Diagnostic] = []  # Set together with `_errors`.
        self._split: DataSplit | None = None
        self._fold_options: object = None  # The fold count and seed of the last search.
        self._typed_names: set[str] = set()  # The parameters of the last search whose values were typed.
        self._suggested_names: set[str] = set()  # The parameters of the last search that used the suggested values.
        self._request_id: object = None
        self._worker = session.jobs.create_worker()
        self._worker.progress_updated.connect(self.sync_with_session)
        self._partial_result_ready.connect(self._store_partial_result)
        session.store.document_loaded.connect(self._clear_results)

        self._tuned_count = _MAX_TUNED_COUNT  # The maximum number of parameters to tune.
        self.grid_selector = OptionSelector(dict.fromkeys(range(1, _MAX_TUNED_COUNT + 1), ""), "What to tune")
        self.grid_selector.value_selected.connect(self._set_tuned_count)
        typed_texts: dict[str, str] = {}
        self._value_edits = [_GridValuesEdit(typed_texts) for _ in range(_MAX_TUNED_COUNT)]
        self.folds_spin_box, self.seed_spin_box = (
            _create_spin_box("Folds", FOLD_COUNT_RANGE, session),
            _create_spin_box("Seed of the folds", SEED_RANGE, session),
        )
        self.leave_one_out_checkbox = set_properties(QCheckBox("Leave one out"), accessibleName="Leave one out")
        self.leave_one_out_checkbox.setToolTip("Each training point is one fold.")
        self.folds_spin_box.setValue(10)
        self.folds_spin_box.valueChanged.connect(lambda folds: session.store.set_view(folds=folds))
        self.validation_checkbox = set_properties(QCheckBox("Validation set"), accessibleName="Validation set")
        self.validation_checkbox.setToolTip("Choose on the rows that the Score tab holds out, instead of on folds.")
        self._method_checkboxes = {LEAVE_ONE_OUT: self.leave_one_out_checkbox, VALIDATION_SET: self.validation_checkbox}
        for method, checkbox in self._method_checkboxes.items():
            checkbox.clicked.connect(partial(self._toggle_validation_method, method))
        self.seed_spin_box.valueChanged.connect(lambda seed: session.store.set_view(fold_seed=seed))
        self.run_button = create_button("Cross-validate", self.toggle_search, "primary")
        self.summary_cards, self.chart_stack, self.status_label = (
            CardListWidget(),
            ChartStack(),
            create_label(word_wrap=True),
        )
        self.apply_button, self.copy_menu = (
            create_button("Use the best settings", self.apply_best_settings),
            create_table_style_menu(self, self._copy_results),
        )
        self._copy_button = create_menu_button("Copy", self.copy_menu)
        self.chart_stack.target_clicked.connect(self._apply_grid_cell_params)
        self.summary_table = SortableTable("Tuning table", session)
        self.summary_table.row_clicked.connect(self._apply_table_row)
        folds_layout = create_hbox(
            create_label("Folds"), self.folds_spin_box, None, create_label("Seed"), self.seed_spin_box
        )
        method_layout = create_hbox(self.leave_one_out_checkbox, None, self.validation_checkbox)
        input_items: list[QWidget | QLayout] = [self.grid_selector, *self._value_edits]
        input_items += [folds_layout, method_layout, self.run_button]
        result_items = (
            self.status_label,
            self.summary_cards,
            create_hbox(self.apply_button, self._copy_button),
            self.chart_stack,
            self.summary_table,
        )
        self.setLayout(create_vbox(*input_items, *result_items, None, spacing=10, margins=(14, 4)))

    @property
    def is_stale(self) -> bool:
        problem = self.session.store.document.problem
        if self.tuning is None or self._split is None or type(problem.learner) is not type(self.tuning.learner):
            return self.tuning is not None
        view = self.session.store.document.view
        tuned_params = {name: getattr(self.tuning.learner, name) for name in self.tuning.grid}
        return (
            self._fold_options != (view.folds, view.fold_seed)
            or not self._split.has_same_training_data(problem.split)
            or (self.tuning.has_validation_set and not self._split.is_equivalent_to(problem.split))
            or self._get_search_learner().with_available_classes(problem.split.classes).with_settings(**tuned_params)
            != self.tuning.learner
        )

    @property
    def grid_errors(self) -> GridErrors | None:
        """The errors of each grid cell. The test errors are NaN if the test set has changed since the search."""
        if not (self._errors and self._split) or self._split.is_equivalent_to(
            self.session.store.document.problem.split
        ):
            return self._errors
        return self._errors._replace(test=np.full_like(self._errors.test, np.nan))

    def toggle_search(self) -> None:
        if self._worker.is_busy:
            self._worker.cancel_jobs()
        else:
            try:
                self._start_search()
            except Refusal as error:
                self.session.store.notice_posted.emit(str(error))
        self.sync_with_session()

    def apply_best_settings(self) -> None:
        if self.tuning and self._errors:
            self._apply_grid_cell_params(self.tuning.best_cell)

    def sync_with_session(self) -> None:
        self._sync_inputs()
        is_stale, grid_errors = self.is_stale, self.grid_errors
        tuning = None if is_stale else self.tuning
        if is_stale and self._worker.is_busy:
            self._worker.cancel_jobs()
        run_label = "Validate" if self.validation_checkbox.isChecked() else "Cross-validate"
        self.run_button.setText("Cancel" if self._worker.is_busy else run_label)
        for control in (self.apply_button, self._copy_button, self.summary_table):
            control.setVisible(bool(tuning and grid_errors))
        self.status_label.setText(_STALE_MESSAGE if is_stale else self._format_status())
        stats = []
        if tuning and grid_errors:
            cell, specs = tuning.best_cell, get_parameter_specs(type(tuning.learner))
            stats = [
                Stat(format_number(value), f"best {specs[name].short_label}")
                for name, value in tuning.get_cell_params(cell).items()
            ]
            format_loss = tuning.learner.task.format_loss
            label = f"{get_error_label(tuning)} ± {format_loss(tuning.loss_standard_errors[cell])}"
            stats.append(Stat(format_loss(tuning.losses[cell]), label))
            self.summary_table.set_columns(list(build_tuning_summary(tuning, grid_errors).items()))
            self.summary_table.fit_to_contents(_MAX_VISIBLE_TABLE_ROWS)
        self.summary_cards.show_cards(stats)
        learner = self.session.store.document.problem.learner
        self.chart_stack.show_charts(
            build_tuning_charts(tuning, learner, grid_errors) if tuning and tuning.grid else ()
        )

    def _get_search_learner(self) -> Learner:
        return get_search_learner(self.session.store.document.problem, self._typed_names, self._suggested_names)

    def _set_tuned_count(self, tuned_count: int) -> None:
        self._tuned_count = tuned_count if tuned_count < len(self._get_tunable_parameter_specs()) else _MAX_TUNED_COUNT
        self.sync_with_session()

    def _get_tunable_parameter_specs(self) -> list[tuple[str, ParameterSpec]]:
        """Return the name and spec of each tunable parameter, with those in `learner.target_unit_params` first."""
        document = self.session.store.document
        learner = document.problem.learner
        parameters = sorted(
            get_tunable_parameters(learner).items(), key=lambda item: item[0] not in learner.target_unit_params
        )
        return parameters[: get_presentation(document).max_tuned_parameter_count]

    def _get_tuned_parameters(self) -> list[tuple[str, ParameterSpec]]:
        return self._get_tunable_parameter_specs()[: self._tuned_count]

    def _sync_inputs(self) -> None:
        document, tuned_params = self.session.store.document, self._get_tuned_parameters()
        problem, view = document.problem, document.view
        parameter_labels = [spec.short_label for _, spec in self._get_tunable_parameter_specs()]
        self.grid_selector.setVisible(len(parameter_labels) > 1)
        self.grid_selector.set_value(len(tuned_params))
        for tuned_count, button in self.grid_selector.buttons.items():
            button.setText(" × ".join(parameter_labels[:tuned_count]))
            button.setVisible(tuned_count <= len(parameter_labels))
        for index, value_edit in enumerate(self._value_edits):
            value_edit.setVisible(index < len(tuned_params))
        for value_edit, (name, spec) in zip(self._value_edits, tuned_params, strict=False):
            value_edit.set_parameter(name, spec, suggest_grid_values(problem.learner, name, problem.split))
        for spin_box, value in ((self.folds_spin_box, view.folds), (self.seed_spin_box, view.fold_seed)):
            spin_box.setEnabled(isinstance(view.folds, int))
            if isinstance(value, int) and spin_box.value() != value:
                with QSignalBlocker(spin_box):
                    spin_box.setValue(value)
        for method, checkbox in self._method_checkboxes.items():
            checkbox.setChecked(view.folds == method)

    def _toggle_validation_method(self, method: str, _is_checked: bool = False) -> None:
        is_selected = self.session.store.document.view.folds == method
        self.session.store.set_view(folds=self.folds_spin_box.value() if is_selected else method)

    def _format_status(self) -> str:
        if self.tuning and not self._errors:
            progress_text = "Validating…" if self.tuning.has_validation_set else "Cross-validating…"
            return progress_text if self._worker.is_busy else "Canceled."
        if self.tuning:
            hint = "Click a chart to enlarge it and try other values."
            is_unstandardized = (
                "gamma" in self._typed_names
                and self.session.store.document.problem.learner.standardize
                and not self.tuning.learner.standardize
            )
            status = join_sentences(
                _UNSTANDARDIZED_NOTE if is_unstandardized else "",
                *map(_format_diagnostic, self._diagnostics),
                self.tuning.note,
                SELECTION_BIAS_NOTE if self.tuning.has_validation_set else "",
            )
            return status or hint * bool(self.tuning.grid)
        if self.validation_checkbox.isChecked():
            return "Each setting is fitted to the training set and scored on the rows that the Score tab holds out."
        return "Each setting is scored on held-out folds of the training set. The test set never affects the choice."

    def _start_search(self) -> None:
        for spin_box in (self.folds_spin_box, self.seed_spin_box):
            spin_box.interpretText()
        self._sync_inputs()
        problem, view, request_id = self.session.store.document.problem, self.session.store.document.view, object()
        parameter_edits = list(zip(self._get_tuned_parameters(), self._value_edits, strict=False))
        split = problem.split
        grid = {name: parse_grid_values(spec, value_edit.text) for (name, spec), value_edit in parameter_edits}
        self._typed_names = {name for (name, _), value_edit in parameter_edits if value_edit.is_typed}
        self._suggested_names = grid.keys() - self._typed_names
        learner = self._get_search_learner().with_settings(**{name: values[0] for name, values in grid.items()})

        def run_search(monitor: Monitor) -> tuple[Tuning, GridErrors, list[Diagnostic]]:
            report_progress = partial(self._partial_result_ready.emit, request_id)
            tuning = tune_on_split(
                split,
                learner,
                grid=grid,
                folds=view.folds,
                seed=view.fold_seed,
                monitor=monitor,
                on_progress=report_progress,
            )
            return tuning, compute_grid_errors(tuning, split, monitor), diagnose_sample_tuning(tuning, split, monitor)

        def store_results(results: tuple[Tuning, GridErrors, list[Diagnostic]]) -> None:
            if request_id is self._request_id:
                (self.tuning, self._errors, self._diagnostics), self._request_id = results, None
                QTimer.singleShot(_SCROLL_DELAY_MS, self, self._scroll_to_results)

        self.tuning, self._errors, self._split, self._request_id = None, None, split, request_id
        self._fold_options = view.folds, view.fold_seed
        self.session.jobs.submit_jit_job(run_search, store_results, self._worker)

    def _scroll_to_results(self) -> None:
        """Scroll the first chart into view, because it can be below the viewport on a small screen."""
        scroll_area = (viewport := self.parentWidget()) and viewport.parentWidget()
        if isinstance(scroll_area, QScrollArea) and self.chart_stack.charts:
            scroll_area.ensureWidgetVisible(self.chart_stack.chart_views[0], 0, 8)

    def _clear_results(self) -> None:
        self._worker.cancel_jobs()
        self.tuning = self._errors = self._split = self._request_id = None
        self.sync_with_session()

    def _store_partial_result(self, request_id: object, partial_tuning: Tuning) -> None:
        if request_id is self._request_id:
            self.tuning = partial_tuning

    def _apply_grid_cell_params(self, cell: tuple[int, ...]) -> None:
        if self.tuning and not self.is_stale:
            learner, params = self._get_search_learner(), self.tuning.get_cell_params(cell)
            self.session.store.edit_document(
                "Use tuned settings", lambda document: apply_tuned_params(document, learner, params)
            )

    def _apply_table_row(self, row: int) -> None:
        if self.tuning:
            self._apply_grid_cell_params(tuple(map(int, np.unravel_index(row, self.tuning.scores.shape))))

    def _copy_results(self, style: str) -> None:
        if self.tuning:
            table = build_tuning_data(self.tuning, self.grid_errors)
            copy_text(self.session, format_table(table.titles, table.format_rows(), style))
