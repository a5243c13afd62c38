"""The dialog that lists the keyboard shortcuts."""

from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDialog, QGridLayout, QWidget

from marginlab.app import platform_info
from marginlab.app.gui.widgets import create_button, create_hbox, create_label, create_vbox, set_properties

_NON_ACTION_SHORTCUTS = [
    ("Add the other class", "Right or Shift click"),
    ("Zoom", "Wheel or pinch"),
    ("Pan", f"Two fingers, or {'⌘' if platform_info.IS_MAC else 'Ctrl'} drag"),
    *([] if platform_info.IS_MAC else [("Present, without F5", "Ctrl+Return")]),
    ("Leave the table", "Esc"),
    ("One step, when presenting", "< or >"),
    ("All slides, when presenting", "O"),
    ("Blank, when presenting", "B"),
    ("Spotlight, when presenting", "L"),
    ("Pen, when presenting", "D"),
    ("Clear the pen's ink", "X"),
    ("Stop presenting", "Esc"),
]
_COLUMN_COUNT = 3


class ShortcutsDialog(QDialog):
    def __init__(self, parent: QWidget, actions: Iterable[QAction]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Keys")
        native_format = QKeySequence.SequenceFormat.NativeText
        entries = [
            (action.iconText(), action.shortcut().toString(native_format))
            for action in actions
            if not action.shortcut().isEmpty()
        ] + _NON_ACTION_SHORTCUTS
        grid, row_count = (
            set_properties(QGridLayout(), horizontalSpacing=8, verticalSpacing=6),
            -(-len(entries) // _COLUMN_COUNT),
        )
        for index, (command_text, shortcut_text) in enumerate(entries):
            grid.addWidget(create_label(command_text), index % row_count, index // row_count * 2 + 1)
            grid.addWidget(
                create_label(f"    {shortcut_text}", "heading"),
                index % row_count,
                index // row_count * 2,
                Qt.AlignmentFlag.AlignRight,
            )
        self.setLayout(
            create_vbox(grid, create_hbox(None, create_button("Close", self.reject)), spacing=12, margins=(20, 18))
        )
