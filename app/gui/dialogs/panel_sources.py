"""The export dialog's field that lists other data sets to draw as panels."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QMenu, QWidget

from marginlab.app.document.figure_syntax import split_entries
from marginlab.app.gui.dialogs.prompts import prompt_path
from marginlab.app.gui.widgets import create_button, create_hbox, set_properties
from marginlab.core.datasets import DATASET_TITLES


class PanelSourcesField(QWidget):
    """An input for built-in dataset names and file paths.

    The entries are not saved in the document, so opening a document never reads another file.
    """

    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._line_edit = set_properties(
            QLineEdit(placeholderText="moons; circles; a file's path"),
            accessibleName="Other data",
            toolTip="Draws each data set as another panel, with the same learner. This list is not saved.",
        )
        self._line_edit.textEdited.connect(self.edited)
        self.menu = QMenu(self)
        self.menu.addAction("File…", lambda: prompt_path(self, "Add a panel", "All files (*)", self._append_source))
        self.menu.addSeparator()
        for name, title in DATASET_TITLES.items():
            self.menu.addAction(title, partial(self._append_source, name))
        add_button = create_button(
            "Add", lambda: self.menu.popup(add_button.mapToGlobal(add_button.rect().bottomLeft()))
        )
        self.setLayout(create_hbox(self._line_edit, add_button))

    @property
    def sources(self) -> tuple[str, ...]:
        """The built-in dataset names and file paths parsed from the line edit."""
        return tuple(split_entries(self._line_edit.text()))

    def _append_source(self, source: str | Path) -> None:
        self._line_edit.setText("; ".join(entry.replace(";", "\\;") for entry in (*self.sources, str(source))))
        self.edited.emit()
