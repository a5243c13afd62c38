"""Adapts menus and shortcuts to macOS conventions. Qt maps Ctrl to ⌘ there."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QApplication, QLineEdit, QMainWindow, QMenu

from marginlab.app.gui.commands.command import StandardKey

_SHORTCUT_OVERRIDES: dict[str, list[str | StandardKey]] = {
    "add slide": ["Ctrl+Shift+M"],  # ⌘M is reserved for minimizing the window.
    "close": [StandardKey.Close],  # ⌘Q belongs to the application menu, and closes every window.
    "present": ["Ctrl+Return", "F5", "Shift+F5"],  # The menu shows the first shortcut, and F5 needs the fn key.
    "copy": [],  # The Edit menu's Copy and Paste take these shortcuts.
    "paste": [],
}


def apply_macos_conventions(window: QMainWindow, actions: dict[str, QAction], menus: Mapping[str, QMenu]) -> None:
    for name, shortcuts in _SHORTCUT_OVERRIDES.items():
        actions[name].setShortcuts([QKeySequence(key) for key in shortcuts])
    # Native dialogs receive ⌘X, ⌘C and ⌘V only through top-level menu entries with exactly these names.
    for method_name, key in (("cut", StandardKey.Cut), ("copy", StandardKey.Copy), ("paste", StandardKey.Paste)):
        action = actions[f"edit {method_name}"] = QAction(method_name.capitalize(), window, shortcut=QKeySequence(key))
        action.triggered.connect(partial(_dispatch_clipboard_command, method_name, actions.get(method_name)))
        menus["Edit"].insertAction(actions["select all"], action)
    window_menu = QMenu("Window", window)
    window.menuBar().insertMenu(menus["Help"].menuAction(), window_menu)
    actions["minimize"] = window_menu.addAction("Minimize", QKeySequence("Ctrl+M"), window.showMinimized)


def _dispatch_clipboard_command(method_name: str, fallback_action: QAction | None) -> None:
    if isinstance(line_edit := QApplication.focusWidget(), QLineEdit):
        getattr(line_edit, method_name)()
    elif fallback_action:
        fallback_action.trigger()
