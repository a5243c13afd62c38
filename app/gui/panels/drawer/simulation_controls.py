"""The row of controls that edits a document's `SimulationSpec`."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from PySide6.QtWidgets import QWidget

from marginlab.app.document.document import Document
from marginlab.app.document.ground_truth import has_ground_truth
from marginlab.app.document.simulation import get_curve_parameter_labels, get_effective_chart
from marginlab.app.document.simulation_spec import CHART_TITLES, LEARNING_CURVE, VALIDATION_CURVE
from marginlab.app.gui.panels.controls import NumberEdit
from marginlab.app.gui.session.store import DocumentStore
from marginlab.app.gui.widgets import Dropdown, create_hbox, create_label, set_properties
from marginlab.app.plotting.reports.simulation_report import format_learner_labels
from marginlab.core import Refusal
from marginlab.core.expressions import parse_number_list
from marginlab.core.formatting import format_full_precision, truncate_text
from marginlab.core.model_selection.simulation import COLUMN_TITLES, TRIAL_COUNT_RANGE
from marginlab.core.model_selection.simulation.experiment import SAMPLE_SIZE_RANGE


class SimulationControls(QWidget):
    """Selects the chart, the histogram's learner or the curve's points, and the number of trials."""

    def __init__(self, store: DocumentStore) -> None:
        super().__init__()
        self._store = store
        self._chart_dropdown, self._learner_dropdown = Dropdown("Chart"), Dropdown("Learner of the histogram")
        self._chart_dropdown.value_selected.connect(self._select_chart)
        self._learner_dropdown.value_selected.connect(lambda index: self._update_spec(learner_index=index))
        self._points_edit = self._create_line_edit("Points of the curve", self._apply_curve_points)
        self._points_edit.setToolTip("The values on the horizontal axis, such as 10, 30, 100.")
        self._trial_count_edit = self._create_line_edit("Trials", self._apply_trial_count)
        self._trial_count_edit.setFixedWidth(72)
        layout = create_hbox(
            self._chart_dropdown,
            self._learner_dropdown,
            self._points_edit,
            create_label("Trials"),
            self._trial_count_edit,
        )
        for index, stretch in enumerate((4, 3, 3)):
            layout.setStretch(index, stretch)
        self.setLayout(layout)

    def show_spec(self, document: Document, histogram_columns: list[str], histogram_column: str) -> None:
        """Display the `SimulationSpec` of `document`.

        `histogram_columns` lists the columns available as histograms, and `histogram_column` is the selected column.
        """
        spec, chart = document.view.simulation, get_effective_chart(document)
        is_histogram, is_generated = chart in COLUMN_TITLES, has_ground_truth(document)
        chart_names = [*histogram_columns, LEARNING_CURVE] if is_generated else [LEARNING_CURVE]
        parameter_labels = get_curve_parameter_labels(document) if is_generated else {}
        self._chart_dropdown.set_options(
            {(name, ""): CHART_TITLES[name] for name in chart_names}
            | {(VALIDATION_CURVE, name): f"Error against {label}" for name, label in parameter_labels.items()}
        )
        self._chart_dropdown.set_value(
            (histogram_column if is_histogram else chart, spec.parameter if chart == VALIDATION_CURVE else "")
        )
        learner_labels = dict(enumerate(map(truncate_text, format_learner_labels(document))))
        self._learner_dropdown.set_options(learner_labels)
        self._learner_dropdown.set_value(spec.learner_index if spec.learner_index in learner_labels else 0)
        self._learner_dropdown.setVisible(is_histogram and len(learner_labels) > 1)
        curve_points = spec.sample_sizes if chart == LEARNING_CURVE else spec.parameter_values
        self._points_edit.setPlaceholderText("default sizes" if chart == LEARNING_CURVE else "default values")
        self._points_edit.sync_text(", ".join(map(format_full_precision, curve_points)))
        self._points_edit.setVisible(not is_histogram)
        self._trial_count_edit.sync_text(str(spec.trial_count if is_histogram else spec.curve_trial_count))

    def _create_line_edit(self, accessible_name: str, apply_text: Callable[[str], None]) -> NumberEdit:
        line_edit = set_properties(NumberEdit(), accessibleName=accessible_name)

        def commit_text() -> None:
            if line_edit.isModified():
                line_edit.setModified(False)
                try:
                    apply_text(line_edit.text())
                except Refusal as refusal:
                    self._store.notice_posted.emit(str(refusal))

        line_edit.editingFinished.connect(commit_text)
        line_edit.returnPressed.connect(lambda: self.window().setFocus())
        return line_edit

    def _update_spec(self, **changes: Any) -> None:
        self._store.set_view(simulation=replace(self._store.document.view.simulation, **changes))

    def _select_chart(self, chart_and_parameter: tuple[str, str]) -> None:
        chart, parameter = chart_and_parameter
        if parameter in ("", self._store.document.view.simulation.parameter):
            self._update_spec(chart=chart)
        else:
            self._update_spec(chart=chart, parameter=parameter, parameter_values=())

    def _apply_trial_count(self, text: str) -> None:
        trial_count = TRIAL_COUNT_RANGE.validate_value("The number of trials", TRIAL_COUNT_RANGE.parse_text(text))
        is_histogram = get_effective_chart(self._store.document) in COLUMN_TITLES
        self._update_spec(**{"trial_count" if is_histogram else "curve_trial_count": trial_count})

    def _apply_curve_points(self, text: str) -> None:
        x_values = parse_number_list(text)
        if get_effective_chart(self._store.document) == VALIDATION_CURVE:
            self._update_spec(parameter_values=x_values)
        else:
            sample_sizes = tuple(SAMPLE_SIZE_RANGE.validate_value("Each sample size", number) for number in x_values)
            self._update_spec(sample_sizes=sample_sizes)
