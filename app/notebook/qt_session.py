"""A Qt application that exists only during one call from Python.

A persistent application would fix the platform plugin, so a headless plot would prevent a later window. It would also
make matplotlib select its Qt backend, and refuse the others.
"""

import contextlib
import gc
import locale
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING

from marginlab.app.gui.startup.launch import ensure_application
from marginlab.core import Refusal

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication


@contextlib.contextmanager
def open_application(*, headless: bool) -> Iterator["QApplication"]:
    """Yield the existing `QApplication`, or a temporary one that is shut down on exit.

    If `headless` is True, the temporary application requires no display.
    """
    if threading.current_thread() is not threading.main_thread():
        raise Refusal(f"Qt must run on the main thread, but the current thread is {threading.current_thread().name}.")
    from PySide6.QtCore import QCoreApplication

    from marginlab.app.rendering.thread_cache import clear_qt_caches

    is_temporary, previous_locale = QCoreApplication.instance() is None, locale.setlocale(locale.LC_ALL)
    previous_names = QCoreApplication.organizationName(), QCoreApplication.applicationName()
    application = ensure_application(headless=headless)
    try:
        yield application
    finally:
        if is_temporary:
            clear_qt_caches()
            gc.collect()  # Fonts and pixmaps must be destroyed before their application.
            application.shutdown()
            locale.setlocale(locale.LC_ALL, previous_locale)
        else:
            application.setOrganizationName(previous_names[0])
            application.setApplicationName(previous_names[1])
