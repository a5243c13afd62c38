"""Tests that keyboard shortcuts are unique on each desktop environment."""

import json
import os
import shutil
import subprocess
import sys

import pytest

LIST_SHORTCUTS_SCRIPT = """
import json
from marginlab.app.cli import exit_immediately
from marginlab.app.gui.startup.launch import initialize_gui
initialize_gui()
from PySide6.QtGui import QAction, QKeySequence
from marginlab.app.gui.main_window import MainWindow
def list_shortcuts(actions):
    return [keys.toString() for action in actions for keys in action.shortcuts()]
window = MainWindow()
menu_keys = [QKeySequence.mnemonic(menu.text()).toString() for menu in window.menuBar().actions()]
window.toggle_presentation()
window_keys = list_shortcuts(window.menu_manager.actions.values()) + menu_keys
print(json.dumps([window_keys, list_shortcuts(window.presenter.actions())]), flush=True)
exit_immediately(0)
"""


@pytest.mark.parametrize("desktop_name", [None, "XFCE", "GNOME", "KDE", "generic"])
def test_shortcuts_are_unique_on_each_desktop(tmp_path, desktop_name):
    """Qt's standard key bindings depend on `desktop_name`. None selects the Windows bindings."""
    command, environment = (
        [sys.executable, "-c", LIST_SHORTCUTS_SCRIPT],
        os.environ | {"XDG_CONFIG_HOME": str(tmp_path)},
    )
    if desktop_name:
        if not shutil.which("xvfb-run"):
            pytest.skip("X11's keys need an X server.")
        command = ["xvfb-run", "--auto-servernum", *command]
        environment |= {"QT_QPA_PLATFORM": "xcb", "XDG_CURRENT_DESKTOP": desktop_name, "KDE_SESSION_VERSION": "6"}
    stdout = subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout
    window_keys, presenter_keys = json.loads(stdout)
    assert {"Ctrl+D", "Del", "Ctrl+S"} <= set(window_keys)
    assert {"B", "Del"} <= set(presenter_keys)
    for keys in (window_keys, presenter_keys):
        assert sorted(keys) == sorted(set(keys))
