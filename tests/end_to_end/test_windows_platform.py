"""Thread switching, raster exports and copied commands, with Windows simulated."""

import shutil
import sys

import numpy as np
import pytest
from PySide6.QtCore import QPointF
from PySide6.QtGui import QGuiApplication, QImage

from marginlab.app import platform_info
from marginlab.app.gui.dialogs.export import copy_image_to_clipboard
from marginlab.app.gui.startup import launch
from marginlab.app.options.command_builder import format_command_line
from marginlab.app.rendering.export.drawings import render_image
from marginlab.app.rendering.export.output_settings import OutputSettings
from marginlab.app.rendering.theme import get_font


def test_switch_interval_is_one_millisecond_on_windows(desktop, monkeypatch):
    intervals = []
    monkeypatch.setattr(platform_info, "IS_WINDOWS", True)
    monkeypatch.setattr(sys, "setswitchinterval", intervals.append)
    launch.initialize_gui()
    assert [int(interval * 1e6) // 1000 for interval in intervals] == [1]


def test_windows_export_uses_an_image_format_without_cleartype(desktop, monkeypatch):
    image_formats = []

    def draw_test_pattern(painter):
        image_formats.append(painter.device().format())
        painter.fillRect(0, 0, 20, 20, "#1060c0")
        painter.setFont(get_font(14))
        painter.drawText(QPointF(10, 50), "margin")

    expected_image = render_image(draw_test_pattern, OutputSettings(100, 100))
    monkeypatch.setattr(platform_info, "IS_WINDOWS", True)
    actual_image = render_image(draw_test_pattern, OutputSettings(100, 100))
    assert image_formats[1] not in (QImage.Format.Format_ARGB32_Premultiplied, QImage.Format.Format_RGB32)
    actual_bytes, expected_bytes = (
        np.frombuffer(image.constBits(), np.uint8).astype(int) for image in (actual_image, expected_image)
    )
    assert np.abs(actual_bytes - expected_bytes).max() <= 2


def test_copied_figure_preserves_its_dpi(gui):
    copy_image_to_clipboard(gui.window.session, output=OutputSettings(900, 600, dpi=300))
    gui.wait_until_idle()
    image = QGuiApplication.clipboard().image()
    assert (image.dotsPerMeterX(), image.dotsPerMeterY()) == (11811, 11811)


@pytest.mark.parametrize(
    ("which_result", "expected_program"),
    [
        (r"C:\venv\Scripts\marginlab.EXE", "marginlab"),
        (r"C:\Programs\marginlab\marginlab.cmd", r"& 'C:\Ann''s PC\python.exe' -P -m marginlab.app.cli"),
        (None, r"& 'C:\Ann''s PC\python.exe' -P -m marginlab.app.cli"),
    ],
)
def test_windows_copied_command_bypasses_cmd(monkeypatch, which_result, expected_program):
    monkeypatch.setattr(platform_info, "IS_WINDOWS", True)
    monkeypatch.setattr(sys, "executable", r"C:\Ann's PC\pythonw.exe")
    monkeypatch.setattr(shutil, "which", lambda _: which_result)
    assert format_command_line(["--equation", "x1^2=1"]) == f"{expected_program} plot --equation 'x1^2=1'"
