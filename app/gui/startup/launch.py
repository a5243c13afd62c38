"""Creation of the Qt application, with a window or headless, and its process-wide handlers."""

import contextlib
import ctypes
import gc
import importlib
import os
import sys
import threading
import traceback
from collections.abc import Callable
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING

from marginlab.app import platform_info
from marginlab.app.gui.startup.shared_libraries import GUI_LIBRARY, XCB_PLUGIN, check_qt_dependencies
from marginlab.app.log import log_exception
from marginlab.core import Refusal
from marginlab.core.jit.runner import enable_background_warm_up, wait_for_warm_up
from marginlab.resources import RESOURCES

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

    from marginlab.app.gui.main_window import MainWindow


def ensure_application(*, headless: bool = False) -> "QApplication":
    try:
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        check_qt_dependencies(GUI_LIBRARY)
        raise Refusal(f"Qt cannot start: {error}.") from None
    from marginlab.app.gui.startup.application import Application
    from marginlab.app.rendering import theme

    # By default Qt caches glyphs only up to 64 px, and would rasterize a HiDPI slide's text in every frame.
    os.environ.setdefault("QT_MAX_CACHED_GLYPH_SIZE", "256")
    if not isinstance(application := QApplication.instance(), QApplication):
        # Windows and macOS always have a display, and their fonts need the native platform plugin.
        is_offscreen = headless and not (platform_info.IS_WINDOWS or platform_info.IS_MAC)
        application = Application(["marginlab", *(["-platform", "offscreen"] if is_offscreen else [])])
    application.setOrganizationName("marginlab")
    application.setApplicationName("marginlab")
    theme.load_fonts()
    return application


def require_display() -> None:
    """Raise `Refusal` if there is no display, because Qt would abort the process."""
    if (
        platform_info.IS_WINDOWS
        or platform_info.IS_MAC
        or os.environ.get("QT_QPA_PLATFORM", "xcb") != "xcb"
        or os.environ.get("WAYLAND_DISPLAY")
    ):
        return
    if os.environ.get("DISPLAY"):
        check_qt_dependencies(XCB_PLUGIN)
    if not _has_x_server():
        command = os.environ.get("MARGINLAB_COMMAND", "marginlab")
        raise Refusal(
            f"No display is available for the window. This command runs without one: {command} plot iris -o iris.png"
        )


def _has_x_server() -> bool:
    """Return whether the X server in `DISPLAY` accepts a connection. `DISPLAY` can refer to a terminated session."""
    try:
        xcb = ctypes.CDLL("libxcb.so.1")
    except OSError:
        return False
    xcb.xcb_connect.restype = ctypes.c_void_p
    # The connection stays open, because an X server resets after its last client disconnects and would reject Qt.
    return not xcb.xcb_connection_has_error(ctypes.c_void_p(xcb.xcb_connect(None, None)))


def initialize_gui() -> "QApplication":
    # With the default interval, each call into Qt could wait 5 ms to reacquire the GIL from a worker thread.
    # Windows truncates the interval to whole milliseconds, and at 0 a thread that waits for the GIL spins.
    sys.setswitchinterval(0.001 if platform_info.IS_WINDOWS else 0.0005)
    # A collection on a worker thread would destroy Qt objects there and crash, so the GUI thread collects explicitly.
    gc.disable()
    enable_background_warm_up()
    application = ensure_application()
    from PySide6.QtCore import QSettings

    from marginlab.app.rendering import theme

    application.setStyle("Fusion")
    theme.apply_theme(theme.THEMES.get(str(QSettings().value("theme")), theme.LIGHT_THEME))
    return application


def run_window(create_window: Callable[[], "MainWindow"]) -> int:
    require_display()
    application = initialize_gui()
    from PySide6.QtCore import QTimer
    from PySide6.QtGui import QIcon

    from marginlab.app.gui.startup.application import Application
    from marginlab.app.gui.startup.recovery import prompt_recovery
    from marginlab.app.gui.startup.signals import TerminationSignalNotifier

    sys.excepthook = handle_uncaught_exception
    TerminationSignalNotifier(application).signal_received.connect(_handle_termination_signal)
    if isinstance(application, Application):
        application.file_opened.connect(_open_in_active_window)
    application.setWindowIcon(QIcon(str(RESOURCES / "icons" / "marginlab.svg")))
    window = create_window()
    if not window.presenter:
        window.show()
    gc.freeze()
    QTimer.singleShot(300, lambda: threading.Thread(target=preload_modules, daemon=True).start())
    QTimer.singleShot(200, lambda: prompt_recovery(window))
    return application.exec()


def preload_modules() -> None:
    """Load the JIT-compiled functions and `ziamath`, whose first use would otherwise block the GUI thread.

    pyqtgraph is not preloaded, because the process can crash if it exits while another thread imports Qt modules.
    """
    wait_for_warm_up()
    importlib.import_module("ziamath")


def show_refusal(text: str) -> None:
    """Show `text` in a message box, for a launch without a terminal, such as opening a corrupt file by double click."""
    require_display()
    application = initialize_gui()
    from marginlab.app.gui.dialogs.prompts import show_message

    message_box = show_message(None, text)
    message_box.finished.connect(application.quit)
    application.exec()


def _open_in_active_window(path: Path) -> None:
    from marginlab.app.gui.main_window import MainWindow

    for window in sorted(MainWindow.open_windows, key=MainWindow.isActiveWindow)[-1:]:
        window.commit_pending_input()
        window.file_controller.open_file(path)


def _print_to_stderr(text: str) -> None:
    """Print `text` to stderr if possible. pythonw has no stderr, and a terminal may have closed."""
    if sys.stderr:
        with contextlib.suppress(OSError):
            print(text, file=sys.stderr)


def _handle_termination_signal(signal_number: int) -> None:
    """Save recovery snapshots and exit with status 128 + `signal_number`.

    If a window's snapshot cannot be written, that window stays open and prompts the user to save.
    """
    from PySide6.QtWidgets import QApplication

    from marginlab.app.gui.main_window import MainWindow

    snapshot_results = [window.close_with_recovery_snapshot() for window in list(MainWindow.open_windows)]
    if any(snapshot_results):
        _print_to_stderr("Your unsaved work is kept, and will be offered at the next start.")
    if not MainWindow.open_windows:
        QApplication.exit(128 + signal_number)


def handle_uncaught_exception(
    exception_type: type[BaseException], error: BaseException, error_traceback: TracebackType | None
) -> None:
    """Log `error`, save recovery snapshots and show a message, without terminating the application."""
    from PySide6.QtWidgets import QApplication, QMessageBox

    from marginlab.app.gui.dialogs.prompts import show_message
    from marginlab.app.gui.main_window import MainWindow

    traceback_text = "".join(traceback.format_exception(exception_type, error, error_traceback))
    _print_to_stderr(traceback_text.rstrip())
    log_exception(error)
    for window in MainWindow.open_windows:
        window.autosave.save_snapshots()
    if MainWindow.open_windows and not isinstance(QApplication.activeModalWidget(), QMessageBox):
        window = MainWindow.open_windows[-1]
        message = f"Something went wrong ({exception_type.__name__}: {error})."
        if isinstance(error, MemoryError):
            message = "There is not enough memory for this operation. Try fewer rows or features."
        show_message(window.presenter or window, f"{message} Your work is still here.", traceback_text)
