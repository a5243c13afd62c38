import os
import sys
import tempfile

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.configuration import set_hypothesis_home_dir

from marginlab.core.jit import disable_interpreter_budget

set_hypothesis_home_dir(tempfile.gettempdir() + "/marginlab-hypothesis")
settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
disable_interpreter_budget()  # Otherwise a loop's execution mode would depend on the tests that ran earlier.


@pytest.fixture(autouse=True)
def reset_metadata_routing():
    """Disable scikit-learn's metadata routing after each test: a generated script with weights enables it globally."""
    yield
    if sklearn := sys.modules.get("sklearn"):
        sklearn.set_config(enable_metadata_routing=False)


# The GUI fixtures import inside their bodies, so that the tests of `core` do not load the window's modules.


@pytest.fixture(scope="session")
def desktop(qapp):
    """Initialize the application's fonts and theme, and wait for JIT compilation."""
    from marginlab.app.gui.startup.launch import initialize_gui
    from marginlab.core.jit.runner import wait_for_warm_up

    initialize_gui()
    wait_for_warm_up()


@pytest.fixture
def create_gui(desktop, qtbot, tmp_path, monkeypatch):
    """Yield a factory of `GuiDriver`s, with temporary settings and recovery directories.

    pytest-qt fails the test if any slot raises an exception.
    """
    from PySide6.QtCore import QSettings

    from marginlab.app.gui.main_window import MainWindow
    from marginlab.app.gui.session import autosave
    from marginlab.app.rendering import theme
    from tests.support.gui_driver import GuiDriver, process_events

    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "settings"))
    monkeypatch.setattr(autosave, "_get_recovery_directory", lambda: tmp_path / "recovery")

    def create_driver(document=None):
        window = MainWindow(document)
        window.resize(1280, 800)
        return GuiDriver(window)

    yield create_driver
    for window in list(MainWindow.open_windows):
        window.discard_changes_and_close()
    process_events()
    if theme.get_current_theme() is not theme.LIGHT_THEME:
        theme.apply_theme(theme.LIGHT_THEME)


@pytest.fixture
def gui(create_gui):
    return create_gui()
