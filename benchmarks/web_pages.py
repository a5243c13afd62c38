"""Measure the size and the export time of each built-in lesson as a web page."""

import tempfile
import time
from pathlib import Path

from benchmarks.harness import print_header, print_row
from marginlab.app.gui.startup.launch import ensure_application
from marginlab.app.io.serialization import get_lesson_paths, load_lesson
from marginlab.app.rendering.export.web.pages import write_lesson_page
from marginlab.core import Monitor


def main():
    """Print the file size and the export CPU time of each lesson's web page. The size limit is 5,000 kB."""
    ensure_application(headless=True)
    print_header("Lesson", "Size, kB", "CPU time, s")
    with tempfile.TemporaryDirectory() as output_directory:
        path = Path(output_directory) / "lesson.html"
        for lesson_name in get_lesson_paths():
            start_time_s = time.process_time()
            write_lesson_page(path, load_lesson(lesson_name), Monitor())
            print_row(lesson_name, path.stat().st_size // 1000, time.process_time() - start_time_s)
