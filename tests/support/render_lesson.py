"""Render a lesson's slides as the presenter displays them, for visual review.

Usage: python -m tests.support.render_lesson LESSON OUTPUT_DIRECTORY [SLIDE_NUMBER ...]
"""

import os
import sys
import tempfile
from pathlib import Path

from PySide6.QtCore import QSettings

from marginlab.app.gui.main_window import MainWindow
from marginlab.app.gui.session import autosave
from marginlab.app.gui.startup.launch import ensure_application, initialize_gui
from marginlab.app.io.serialization import load_lesson
from marginlab.core.jit.runner import wait_for_warm_up
from tests.support.gui_driver import GuiDriver, process_events

SLIDE_SIZE = 1280, 720


def save_screenshot(gui, path):
    """Save the presenter's slide to `path`, and print `path` with the slide's layout warnings."""
    gui.wait_until_idle()
    process_events()
    gui.window.presenter.grab().save(str(path))
    print(path, *gui.window.presenter.find_layout_problems(), sep="  ! ")


def render_slides(lesson_name, output_directory, slide_numbers):
    """Save screenshots of the open question, first step and final state of each slide in `slide_numbers`.

    If `slide_numbers` is empty, render every slide of `lesson_name`. The files are written to `output_directory`.
    """
    lesson, gui = load_lesson(lesson_name), GuiDriver(MainWindow())
    controller, store = gui.window.lesson_controller, gui.session.store
    controller.open_lesson(lesson)
    gui.press_keys("F5")
    gui.window.presenter.showNormal()
    gui.window.presenter.resize(*SLIDE_SIZE)
    for slide_number in slide_numbers or range(1, len(lesson.slides) + 1):
        path_prefix = output_directory / f"{Path(lesson_name).stem}-{slide_number:02}"
        controller.move_by_slides(slide_number - 1 - store.lesson_session.slide_index)
        if store.lesson_session.active_question:
            save_screenshot(gui, f"{path_prefix}-a-question.png")
            gui.press_keys("PgDown")
        while store.lesson_session.has_hidden_lines:
            gui.press_keys("PgDown")
        if store.document.view.step not in (None, -1):
            save_screenshot(gui, f"{path_prefix}-b-first-step.png")
            store.edit_document("Seek", lambda document: document.with_view(step=-1))
        save_screenshot(gui, f"{path_prefix}-c-final.png")
    gui.window.discard_changes_and_close()


def main():
    lesson_name, output_directory, *slide_numbers = sys.argv[1:]
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    Path(output_directory).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as settings_directory:
        QSettings.setDefaultFormat(QSettings.Format.IniFormat)
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, settings_directory)
        autosave._get_recovery_directory = lambda: Path(settings_directory) / "recovery"
        ensure_application()
        initialize_gui()
        wait_for_warm_up()
        render_slides(lesson_name, Path(output_directory), list(map(int, slide_numbers)))


if __name__ == "__main__":
    main()
