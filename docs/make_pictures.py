"""Regenerate the images in the README and the manual."""

import os
import re
import shlex
import tempfile
import time
from pathlib import Path

os.environ.update(QT_QPA_PLATFORM="offscreen", XDG_CONFIG_HOME=tempfile.mkdtemp(), XDG_STATE_HOME=tempfile.mkdtemp())

from PySide6.QtGui import QColor, QImage, QPainter

from marginlab.app.cli.commands import run_cli
from marginlab.app.document.document import Document
from marginlab.app.gui.main_window import MainWindow
from marginlab.app.gui.session.worker import BackgroundWorker
from marginlab.app.gui.startup.launch import initialize_gui
from marginlab.app.io.serialization import load_lesson
from marginlab.app.rendering.export.lesson_drawings import create_slide_drawing
from marginlab.app.rendering.export.output_settings import OutputSettings
from marginlab.app.rendering.export.writers import render_image, write_drawings
from marginlab.core import Monitor
from marginlab.core.datasets import built_in

IMAGE_DIRECTORY = Path(__file__).parent / "pictures"
application = initialize_gui()


def save_screenshot(file_name: str) -> None:
    for _ in range(3):  # One pass each for the layout, the fit and the thumbnails.
        time.sleep(0.3)
        application.processEvents()
        while not window.session.scheduler.is_idle or any(
            worker.is_busy for worker in window.findChildren(BackgroundWorker)
        ):
            application.processEvents()
    window.grab().save(str(IMAGE_DIRECTORY / file_name))


window = MainWindow(Document.from_dataset(built_in("lab")).with_layer("slack", True))
window.resize(1440, 800)
window.show()
save_screenshot("window.png")
window.lesson_controller.open_lesson(load_lesson("widest-margin"))
window.lesson_editor.toggle_editing()
save_screenshot("editor.png")
window.discard_changes_and_close()

output_settings, slide_output_settings, gap_px = OutputSettings(1600, 900), OutputSettings(794, 444), 12


def render_slide(lesson_name: str, slide_number: int, step: int | None = None) -> QImage:
    slide = load_lesson(lesson_name).slides[slide_number - 1]
    document = None if step is None else slide.document.with_view(step=step)
    return render_image(
        create_slide_drawing(slide, "", slide_output_settings, Monitor(), document=document), slide_output_settings
    )


def draw_slide_grid(painter: QPainter) -> None:
    painter.fillRect(0, 0, output_settings.width, output_settings.height, QColor(output_settings.theme.separator))
    slide_specs = ("widest-margin", 9), ("by-hand", 5, 5), ("kernels", 3), ("kernels", 8)
    for index, slide_spec in enumerate(slide_specs):
        painter.drawImage(
            index % 2 * (slide_output_settings.width + gap_px),
            index // 2 * (slide_output_settings.height + gap_px),
            render_slide(*slide_spec),
        )


write_drawings(IMAGE_DIRECTORY / "lessons.png", [draw_slide_grid], output_settings)

output_settings = OutputSettings(1280, 720)
write_drawings(
    IMAGE_DIRECTORY / "slide.png",
    [create_slide_drawing(load_lesson("far-point").slides[1], "2 / 4", output_settings, Monitor())],
    output_settings,
)

for command in re.findall(
    r"^marginlab (plot .*)$", (IMAGE_DIRECTORY.parent / "figures.md").read_text("utf-8"), re.MULTILINE
):
    *arguments, name = shlex.split(command)
    assert run_cli([*arguments, str(IMAGE_DIRECTORY / name), "--dpi", "150"]) == 0
