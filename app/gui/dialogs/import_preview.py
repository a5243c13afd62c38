"""The dialog that previews how a table is parsed and lets the user change the import options."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFrame, QLineEdit, QScrollArea, QTableView, QWidget

from marginlab.app.gui.dialogs.import_table_model import PreviewTableModel, get_target_name
from marginlab.app.gui.dialogs.prompts import prompt_path
from marginlab.app.gui.session.window_session import Session
from marginlab.app.gui.spin_box import ExpressionSpinBox
from marginlab.app.gui.widgets import (
    Checklist,
    Dropdown,
    create_button,
    create_hbox,
    create_label,
    create_vbox,
    set_properties,
    wrap_in_frame,
)
from marginlab.app.io.readers import NO_GROUP_COLUMN, ColumnOptions, ImportRequest, ImportResult
from marginlab.app.io.readers.dataset_builder import NO_WEIGHT_COLUMN
from marginlab.app.plotting.presentations import PRESENTATIONS
from marginlab.core import Refusal
from marginlab.core.expressions import parse_number
from marginlab.core.formatting import truncate_text
from marginlab.core.parameters import NumericRange
from marginlab.core.tasks import Task

_DISAMBIGUATION_PROMPTS = {
    "decimal": "Choose the decimal mark.",
    "encoding": "Choose the encoding.",
    "header": "Choose whether there is a header.",
    "label": "Choose the label.",
    "sheet": "Choose a sheet.",
    "spelling": "Choose, under the label, how to interpret its values.",
}
_ENCODING_LABELS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western",
    "mac-roman": "Western, old Mac",
    "cp1256": "Arabic",
    "cp1257": "Baltic",
    "cp1250": "Central European",
    "gb18030": "Chinese, simplified",
    "cp950": "Chinese, traditional",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1255": "Hebrew",
    "cp932": "Japanese",
    "cp949": "Korean",
    "cp874": "Thai",
    "cp1254": "Turkish",
    "cp1258": "Vietnamese",
}
_SPELLING_LABELS = {
    None: "Its values are classes",
    "exact": "Classes exactly as written",
    "loose": "Ignore case; NA is missing",
}
_SPLIT_LABELS = {"median": "Split at the median", "number": "Split at a number"}
_SUMMARY_LINE_COUNT = 5
_MAX_AUTO_SIZED_COLUMNS = 200


class ImportPreviewDialog(QDialog):
    """The import dialog. It calls `on_accept` with the `ImportResult` that the user accepts."""

    def __init__(
        self, parent: QWidget, session: Session, result: ImportResult, on_accept: Callable[[ImportResult], None]
    ) -> None:
        super().__init__(parent)
        self.import_result, self._request, self._worker = result, result.request, session.jobs.create_worker()
        self._is_test_set = result.request.training_data is not None
        self.setWindowTitle("Open test points" if self._is_test_set else "Open data")

        self.table_view = set_properties(
            QTableView(showGrid=False),
            accessibleName="The file's table",
            selectionMode=QTableView.SelectionMode.NoSelection,
            tabKeyNavigation=False,
        )
        self.table_view.verticalHeader().setDefaultSectionSize(22)
        self.table_view.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.summary_label, self.accept_button = (
            create_label(word_wrap=True),
            create_button("Use these points", self.accept),
        )
        self.summary_label.setAlignment(Qt.AlignmentFlag.AlignTop)
        summary_area = QScrollArea(widgetResizable=True)  # The summary names every unused column, so it can be long.
        summary_area.setAccessibleName("Summary")
        summary_area.setFrameShape(QFrame.Shape.NoFrame)
        summary_area.setFixedHeight(_SUMMARY_LINE_COUNT * self.fontMetrics().lineSpacing())
        summary_area.setWidget(self.summary_label)
        self.summary_label.setAutoFillBackground(False)
        self.accept_button.setDefault(True)
        top_layout = create_hbox(
            self._create_column_controls(),
            create_vbox(self._create_file_controls(), self.table_view, spacing=8),
            spacing=14,
        )
        top_layout.setStretch(1, 1)
        self.label_file_button = create_button("Labels from a file…", self._select_label_file)
        button_layout = create_hbox(
            self.label_file_button, None, create_button("Cancel", self.reject), self.accept_button
        )
        self.setLayout(layout := create_vbox(top_layout, summary_area, button_layout, spacing=10, margins=(16, 16)))
        layout.setStretch(0, 1)
        self.resize(960, 600)

        self.accepted.connect(lambda: on_accept(self.import_result))
        self.finished.connect(self._worker.dispose)
        self._show_result(result)

    def _create_file_controls(self) -> QWidget:
        parse_options = self._request.parse_options
        self.header_dropdown = Dropdown(
            "Header", {None: "Header: auto", True: "First row is a header", False: "There is no header"}
        )
        self.decimal_dropdown = Dropdown(
            "Decimal mark",
            {None: "Decimals: auto", "point": "Decimal point: 1,234.5", "comma": "Decimal comma: 1.234,5"},
        )
        self.encoding_dropdown = set_properties(Dropdown("Encoding"), placeholderText="Choose the encoding")
        self.sheet_dropdown = set_properties(Dropdown("Sheet"), placeholderText="Choose a sheet")
        self.first_line_spin_box = ExpressionSpinBox("First line", NumericRange(1, 9999, is_integer=True), "From line ")
        self.first_line_spin_box.setValue(parse_options.skip + 1)
        self.first_line_spin_box.text_refused.connect(lambda message: self.summary_label.setText(message))
        self.header_dropdown.set_value(parse_options.header)
        self.decimal_dropdown.set_value(parse_options.decimal)
        dropdowns = {
            "sheet": self.sheet_dropdown,
            "encoding": self.encoding_dropdown,
            "header": self.header_dropdown,
            "decimal": self.decimal_dropdown,
        }
        for option_name, dropdown in dropdowns.items():
            dropdown.value_selected.connect(
                lambda value, option_name=option_name: self._update_parse_options(**{option_name: value})
            )
        self.first_line_spin_box.valueChanged.connect(lambda line: self._update_parse_options(skip=line - 1))
        layout = create_hbox(*dropdowns.values(), self.first_line_spin_box)
        for index in range(len(dropdowns)):
            layout.setStretch(index, 1)
        return wrap_in_frame(layout)

    def _create_column_controls(self) -> QWidget:
        self.label_dropdown = set_properties(Dropdown("Label"), placeholderText="Choose the label")
        self.label_mode_dropdown = set_properties(
            Dropdown("The label's values"), placeholderText="Choose how to read it"
        )
        self.threshold_edit = set_properties(QLineEdit(placeholderText="The number"), accessibleName="Split at")
        self.feature_checklist = set_properties(Checklist("Features", {}), enabled=not self._is_test_set)
        self.feature_checklist.setToolTip("A checked categorical column is encoded as indicator columns of 0 and 1.")
        if isinstance(split_threshold := self._request.column_options.split, float):
            self.threshold_edit.setText(f"{split_threshold:.15g}")
        self.label_dropdown.value_selected.connect(self._select_label)
        self.label_mode_dropdown.value_selected.connect(self._apply_label_mode)
        self.threshold_edit.textEdited.connect(self._apply_label_mode)
        self.feature_checklist.itemChanged.connect(
            lambda: self._update_column_options(
                label=self.label_dropdown.get_value(), features=self.feature_checklist.get_checked_values()
            )
        )
        self.group_columns = set_properties(Dropdown("Group column"), enabled=not self._is_test_set)
        self.group_columns.setToolTip("Rows that share this column's value stay together in folds and test splits.")
        self.group_columns.value_selected.connect(lambda name: self._update_column_options(group_column=name))
        group_controls = create_label("Group rows by", "heading"), self.group_columns
        self.weight_dropdown = set_properties(Dropdown("Weight column"), enabled=not self._is_test_set)
        self.weight_dropdown.setToolTip("A row of weight 2 counts twice in the fit, and a row of weight 0 is left out.")
        self.weight_dropdown.value_selected.connect(self._select_weight_column)
        task_titles = {task: presentation.title for task, presentation in PRESENTATIONS.items()}
        self.task_dropdown = set_properties(Dropdown("Task", task_titles), enabled=not self._is_test_set)
        self.task_dropdown.set_value(self._request.task)
        self.task_dropdown.value_selected.connect(self._select_task)
        self.target_dropdown = set_properties(
            Dropdown("Target"), placeholderText="Choose the target", enabled=not self._is_test_set
        )
        self.target_dropdown.value_selected.connect(lambda name: self._update_options_and_infer_features(target=name))
        self._label_heading = create_label("Label", "heading")
        label_controls = (
            self.task_dropdown,
            self._label_heading,
            self.target_dropdown,
            self.label_dropdown,
            self.label_mode_dropdown,
            self.threshold_edit,
        )
        return set_properties(
            wrap_in_frame(
                create_vbox(
                    *label_controls,
                    create_label("Features", "heading"),
                    self.feature_checklist,
                    *group_controls,
                    self.weight_dropdown,
                )
            ),
            fixedWidth=215,
        )

    def _select_label_file(self) -> None:
        if self._request.parse_options.label_file:
            self._update_parse_options(label_file=None)
        else:
            prompt_path(self, "Open labels", "All files (*)", lambda path: self._update_parse_options(label_file=path))

    def _update_parse_options(self, **changes: Any) -> None:
        request = self._request
        self._submit_import(
            replace(request, parse_options=replace(request.parse_options, **changes), column_options=ColumnOptions())
        )

    def _update_column_options(self, **changes: Any) -> None:
        self._submit_import(replace(self._request, column_options=replace(self._request.column_options, **changes)))

    def _select_task(self, task: Task) -> None:
        self._submit_import(replace(self._request, task=task, column_options=ColumnOptions()))

    def _update_options_and_infer_features(self, **changes: Any) -> None:
        """Apply `changes` to the column options, and infer the features again."""
        self._update_column_options(features=None, **changes)

    def _select_label(self, column_name: str) -> None:
        group_column = self._request.column_options.group_column
        column_options = ColumnOptions(
            label=column_name, group_column=None if group_column == column_name else group_column
        )
        if (weight_column := self._request.column_options.weight_column) != column_name:
            column_options = replace(column_options, weight_column=weight_column)
        self._submit_import(replace(self._request, column_options=column_options))

    def _select_weight_column(self, column_name: str) -> None:
        """Use `column_name` as the row weight column, and remove it from the selected feature columns."""
        feature_names = self._request.column_options.features
        remaining_names = feature_names and [
            feature_name for feature_name in feature_names if feature_name != column_name
        ]
        self.feature_checklist.clear()  # `_sync_column_controls` refills an empty list.
        self._update_column_options(weight_column=column_name, features=remaining_names)

    def _apply_label_mode(self) -> None:
        label_mode = self.label_mode_dropdown.get_value()
        self.threshold_edit.setVisible(label_mode == "number")
        if label_mode != "number":
            self._update_column_options(
                split=label_mode if label_mode in _SPLIT_LABELS else None,
                spelling=None if label_mode in _SPLIT_LABELS else label_mode,
            )
            return
        self.threshold_edit.setFocus()
        try:
            self._update_column_options(
                label=self.label_dropdown.get_value(), split=parse_number(self.threshold_edit.text()), spelling=None
            )
        except Refusal as error:
            self._worker.cancel_jobs()
            self.accept_button.setEnabled(False)
            self.summary_label.setText(str(error) if self.threshold_edit.text() else "Type the number to split at.")

    def _submit_import(self, request: ImportRequest) -> None:
        cached_table = (
            self.import_result.table if request.parse_options == self.import_result.request.parse_options else None
        )
        self._request = request
        self.accept_button.setEnabled(False)
        self._worker.submit_job(lambda monitor: request.run_import(monitor, cached_table), self._show_result)

    def _show_result(self, result: ImportResult) -> None:
        if result.request is not self._request:
            return
        self.import_result, previous_model = result, self.table_view.model()
        self.table_view.setModel(PreviewTableModel(result, self))
        if previous_model:
            previous_model.deleteLater()
        header = self.table_view.horizontalHeader()
        for index in range(min(header.count(), _MAX_AUTO_SIZED_COLUMNS)):
            header.resizeSection(index, max(header.sectionSizeHint(index), header.defaultSectionSize()))
        self._sync_file_controls(result)
        self._sync_column_controls(result)
        self.accept_button.setEnabled(result.imported is not None)
        if result.imported:
            self.summary_label.setText("\n".join([result.imported.summary, *result.imported.warnings]))
        else:
            self.summary_label.setText(
                f"{result.refusal} {_DISAMBIGUATION_PROMPTS.get(result.ambiguous_option, '')}".strip()
            )

    def _sync_file_controls(self, result: ImportResult) -> None:
        table, parse_options = result.table, result.request.parse_options
        self.label_file_button.setText("Remove the label file" if parse_options.label_file else "Labels from a file…")
        if (
            sheet_names := table.sheet_names
            if table
            else result.candidates
            if result.ambiguous_option == "sheet"
            else ()
        ):
            self.sheet_dropdown.set_options({name: truncate_text(name) for name in sheet_names})
        self.sheet_dropdown.set_value(table.sheet_name if table else parse_options.sheet)
        self.sheet_dropdown.setVisible(self.sheet_dropdown.count() > 1)
        encoding = table.encoding if table else parse_options.encoding or ""
        encoding = "utf-8" if encoding in ("ascii", "utf-8-sig") else encoding
        encoding_labels = {
            codec_name: name if codec_name.startswith("utf") else f"{name} ({codec_name})"
            for codec_name, name in _ENCODING_LABELS.items()
        }
        self.encoding_dropdown.set_options(
            encoding_labels | ({encoding: encoding} if encoding and encoding not in encoding_labels else {})
        )
        self.encoding_dropdown.set_value(encoding)
        self.encoding_dropdown.setVisible(bool(encoding) or (table is None and not self.sheet_dropdown.count()))

    def _sync_column_controls(self, result: ImportResult) -> None:
        table, imported_dataset, column_options = result.table, result.imported, result.request.column_options
        column_names = table.column_names if table else []
        ambiguous_column = result.candidates[0] if result.ambiguous_option in ("split", "spelling") else None
        label_name = (
            column_names[imported_dataset.label_index]
            if imported_dataset and imported_dataset.label_index is not None
            else column_options.label or ambiguous_column
        )
        task = result.request.task
        target_name = get_target_name(imported_dataset) if imported_dataset else column_options.target
        candidate_names = result.candidates if result.ambiguous_option == "label" else []
        self.label_dropdown.set_options({name: truncate_text(name) for name in (*candidate_names, *column_names)})
        self.label_dropdown.set_value(label_name)
        self.label_dropdown.setPlaceholderText("Choose the label" if task.has_classes else "No label column")
        self._label_heading.setText("Target" if task.has_target else "Label")
        self.target_dropdown.setVisible(task.has_target)
        for label_control in (self.label_dropdown, self.label_mode_dropdown):
            label_control.setVisible(not task.has_target)
        self.group_columns.set_options(
            {NO_GROUP_COLUMN: "No grouping"}
            | {name: truncate_text(name) for name in column_names if name != label_name}
        )
        self.group_columns.set_value(
            imported_dataset.group_column if imported_dataset else column_options.group_column or NO_GROUP_COLUMN
        )
        numeric_names = [column.name for column in table.columns if column.numbers is not None] if table else []
        self.target_dropdown.set_options({name: truncate_text(name) for name in numeric_names})
        self.target_dropdown.set_value(target_name)
        self.weight_dropdown.set_options(
            {NO_WEIGHT_COLUMN: "No row weights"}
            | {
                name: f"Weight by {truncate_text(name)}"
                for name in numeric_names
                if name not in (label_name, target_name)
            }
        )
        self.weight_dropdown.set_value(
            imported_dataset.weight_column if imported_dataset else column_options.weight_column or NO_WEIGHT_COLUMN
        )

        is_numeric = (
            table is not None
            and label_name in column_names
            and table.columns[column_names.index(label_name)].numbers is not None
        )
        self.label_mode_dropdown.set_options(
            _SPELLING_LABELS | _SPLIT_LABELS if is_numeric and not self._is_test_set else _SPELLING_LABELS
        )
        label_mode = (
            column_options.spelling
            if column_options.split is None
            else "median"
            if column_options.split == "median"
            else "number"
        )
        self.label_mode_dropdown.set_value("unanswered" if ambiguous_column else label_mode)
        self.label_mode_dropdown.setEnabled(label_name is not None)
        self.threshold_edit.setVisible(label_mode == "number")

        # The checklist is not rebuilt if `column_options.features` was set explicitly.
        if column_options.features is None or not self.feature_checklist.count():
            checked_names = (
                {column_names[index] for index in imported_dataset.feature_indices}
                if imported_dataset
                else set(column_options.features or ())
            )
            self.feature_checklist.set_options(
                {name: truncate_text(name, 24) for name in column_names if name not in (label_name, target_name)},
                checked_names,
            )
