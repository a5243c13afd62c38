"""The form for the fields of `FigureOptions`, in the collapsible section of the export dialog."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, get_args

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QGridLayout, QLabel, QLineEdit, QWidget

from marginlab.app.document.figure_options import (
    PLOT_SPECIFIC_FIELDS,
    FigureOptions,
    LegendPosition,
    PageSize,
    format_number_pair,
    parse_axis_range,
)
from marginlab.app.gui.dialogs.panel_sources import PanelSourcesField
from marginlab.app.gui.widgets import Dropdown, create_hbox, create_label, set_properties
from marginlab.core import Refusal
from marginlab.core.expressions import parse_number
from marginlab.core.formatting import format_full_precision

_LEGEND_POSITION_LABELS = {
    position: position.replace("-", " ").capitalize() for position in get_args(LegendPosition)
} | {"auto": "Automatic"}
_SCALE_LABELS = {None: "Equal if the ranges are similar", True: "Equal on both axes", False: "Independent axes"}
_CHECKBOX_LABELS = {"ticks": "Tick marks", "grid": "Grid", "remarks": "Remarks", "serif": "Serif", "gray": "Grayscale"}


def _parse_axis_title(text: str) -> str | None:
    """Return `text` stripped of whitespace, or None if `text` is empty. None selects the feature name."""
    return text.strip() if text else None


def _parse_optional_number(text: str) -> float | None:
    return parse_number(text) if text.strip() else None


# The label, placeholder and parser of each text field.
_TEXT_FIELDS: dict[str, tuple[str, str, Callable[[str], Any]]] = {
    "size": ("Width × height", "8.5x6cm, 3.5x2.5in, 1920x1080", PageSize.from_text),
    "text_size": ("Text size", "auto", _parse_optional_number),
    "dpi": ("Dots per inch", "auto", lambda text: round(min(parse_number(text), 1e9)) if text.strip() else None),
    "title": ("Title", r"Mathematics goes in $…$", str),
    "panel_titles": ("Panels", "One title; another", str),
    "panel_grid": ("Panel grid", "cost=0.1,1,10 gamma=0.1,1,10", str),
    "colors": ("Colors", "red, #0072b2", str),
    "text_replacements": ("Replace", "Margin -> Rand; old -> new", str),
    "fps": ("Frames per second", "auto", _parse_optional_number),
    "x_title": ("x label", "auto", _parse_axis_title),
    "y_title": ("y label", "auto", _parse_axis_title),
    "x_range": ("x range", "from, to", parse_axis_range),
    "y_range": ("y range", "from, to", parse_axis_range),
}


def _format_field_value(value: object) -> str:
    if isinstance(value, tuple):
        return format_number_pair(value)
    return "" if value is None else format_full_precision(value)


class FigureForm(QWidget):
    edited = Signal()

    def __init__(self, figure: FigureOptions) -> None:
        super().__init__()
        self._line_edits = {
            field_name: set_properties(QLineEdit(placeholderText=placeholder, maxLength=2000), accessibleName=name)
            for field_name, (name, placeholder, _) in _TEXT_FIELDS.items()
        }
        self._checkboxes = {
            field_name: set_properties(QCheckBox(name), accessibleName=name)
            for field_name, name in _CHECKBOX_LABELS.items()
        }
        self.transparent_checkbox, self.dark_checkbox = (
            set_properties(QCheckBox(name), accessibleName=f"{name} background") for name in ("Transparent", "Dark")
        )
        self._dropdowns = {
            "equal_scale": Dropdown("Scale", _SCALE_LABELS),
            "legend": Dropdown("Legend", _LEGEND_POSITION_LABELS),
        }

        line_edits, form = self._line_edits, QFormLayout(verticalSpacing=6)
        form.setContentsMargins(0, 0, 0, 0)
        self._form = form
        form.addRow(self.create_row_label("Page"), line_edits["size"])
        form.addRow(
            "Text", create_hbox(line_edits["text_size"], create_label("pt, at"), line_edits["dpi"], create_label("dpi"))
        )
        for field_name in ("title", "text_replacements", "panel_titles", "panel_grid"):
            form.addRow(_TEXT_FIELDS[field_name][0], line_edits[field_name])
        self.panel_sources_field = PanelSourcesField()
        self.panel_sources_field.edited.connect(self.edited)
        form.addRow("Other data", self.panel_sources_field)
        form.addRow(
            "Labels", create_hbox(create_label("x"), line_edits["x_title"], create_label("y"), line_edits["y_title"])
        )
        form.addRow("Colors", create_hbox(line_edits["colors"], create_label("GIF fps"), line_edits["fps"]))
        form.addRow(
            "Ranges", create_hbox(create_label("x"), line_edits["x_range"], create_label("y"), line_edits["y_range"])
        )
        for dropdown in self._dropdowns.values():
            form.addRow(dropdown.accessibleName(), dropdown)
            dropdown.value_selected.connect(self.edited)
        checkboxes = [*self._checkboxes.values(), self.transparent_checkbox, self.dark_checkbox]
        grid = QGridLayout()
        grid.setHorizontalSpacing(14)
        for index, checkbox in enumerate(checkboxes):
            grid.addWidget(checkbox, *divmod(index, 3))
        form.addRow("", grid)
        self.setLayout(form)

        for field_name, line_edit in line_edits.items():
            value = getattr(figure, field_name)
            line_edit.setText(
                " " if value == "" and field_name in ("x_title", "y_title") else _format_field_value(value)
            )
            line_edit.textEdited.connect(self.edited)
        for field_name, checkbox in self._checkboxes.items():
            checkbox.setChecked(getattr(figure, field_name))
        self._dropdowns["equal_scale"].set_value(figure.equal_scale)
        self.set_legend_position(figure.legend)
        for checkbox in checkboxes:
            checkbox.clicked.connect(self.edited)

    def create_row_label(self, text: str) -> QLabel:
        """Create a label as wide as this form's label column, to align the fields of an adjacent form."""
        return set_properties(create_label(text), minimumWidth=self.fontMetrics().horizontalAdvance("Other data") + 4)

    def set_legend_position(self, position: LegendPosition | tuple[float, float]) -> None:
        custom_labels = {position: "Custom position"} if isinstance(position, tuple) else {}
        self._dropdowns["legend"].set_options({**_LEGEND_POSITION_LABELS, **custom_labels})
        self._dropdowns["legend"].set_value(position)
        self.edited.emit()

    def set_page_settings(self, page_options: FigureOptions) -> None:
        for field_name in ("size", "text_size", "dpi"):
            self._line_edits[field_name].setText(_format_field_value(getattr(page_options, field_name)))

    def set_enabled_fields(self, enabled_fields: set[str]) -> None:
        for field_name in PLOT_SPECIFIC_FIELDS:
            (self._line_edits.get(field_name) or self._dropdowns[field_name]).setEnabled(field_name in enabled_fields)
        self._form.setRowVisible(self._line_edits["panel_titles"], "panel_titles" in enabled_fields)

    def parse_figure(self) -> FigureOptions:
        """Parse the form into `FigureOptions`. Raise `Refusal` with the field's label if a field is invalid."""
        checkbox_values: dict[str, Any] = {
            field_name: checkbox.isChecked() for field_name, checkbox in self._checkboxes.items()
        }
        figure = FigureOptions(
            **checkbox_values, **{field_name: dropdown.get_value() for field_name, dropdown in self._dropdowns.items()}
        )
        for field_name, (field_label, _, parse_text) in _TEXT_FIELDS.items():
            try:
                figure = replace(figure, **{field_name: parse_text(self._line_edits[field_name].text())})
            except Refusal as error:
                raise Refusal(f"{field_label}: {error}") from None
        return figure
