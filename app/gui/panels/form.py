"""The base class of forms: a column of controls that is synchronized with the document."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from marginlab.app.gui.panels.controls import BoundControl, SettingBinding
from marginlab.app.gui.session.window_session import Session
from marginlab.app.gui.widgets import SessionPanel, create_label, create_vbox

# A row is a binding, a heading or a widget factory. Its key identifies it across rebuilds.
FormRows = dict[Any, SettingBinding | str | Callable[[], QWidget]]


@dataclass
class _Row:
    widget: QWidget
    control: BoundControl | None = None


class SettingsForm(SessionPanel):
    """A form whose rows are listed by `build_rows`. Rows with unchanged keys keep their widgets and the focus."""

    def __init__(self, session: Session, margins: tuple[int, int] = (14, 4), scale: float = 1.0) -> None:
        super().__init__(session)
        self._rows: dict[Hashable, _Row] = {}
        self._scale = scale
        self._layout = create_vbox(None, spacing=round(7 * scale), margins=margins)
        self.setLayout(self._layout)

    def build_rows(self) -> FormRows:
        raise NotImplementedError

    def sync_with_session(self) -> None:
        row_specs = self.build_rows()
        if list(row_specs) != list(self._rows):
            self._rebuild_layout(row_specs)
        for row in self._rows.values():
            if row.control:
                row.control.sync_value()

    def _rebuild_layout(self, row_specs: FormRows) -> None:
        previous_rows = self._rows
        self._rows = {key: self._rows.get(key) or self._create_row(row_spec) for key, row_spec in row_specs.items()}
        for key, row in previous_rows.items():
            self._layout.removeWidget(row.widget)
            if key not in row_specs:
                row.widget.hide()
                row.widget.deleteLater()
        for index, row in enumerate(self._rows.values()):
            self._layout.insertWidget(index, row.widget)
            row.widget.show()
        tab_stops = [
            child
            for row in self._rows.values()
            for child in (row.widget, *row.widget.findChildren(QWidget))
            if child.focusPolicy() & Qt.FocusPolicy.TabFocus and child.window() is self.window()
        ]
        for previous_widget, next_widget in zip([self, *tab_stops], tab_stops, strict=False):
            QWidget.setTabOrder(previous_widget, next_widget)

    def _create_row(self, row_spec: SettingBinding | str | Callable[[], QWidget]) -> _Row:
        if isinstance(row_spec, SettingBinding):
            control = BoundControl(row_spec, self.session, self._scale)
            return _Row(control.widget, control)
        if isinstance(row_spec, str):
            heading = create_label(row_spec, "heading")
            heading.setContentsMargins(0, 8, 0, 0)
            return _Row(heading)
        return _Row(row_spec())
