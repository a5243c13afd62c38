"""Measures the text that the presenter displays."""

import math
from unittest.mock import patch

from PySide6.QtWidgets import QAbstractButton, QComboBox, QLabel, QLineEdit

from marginlab.app.rendering.text import layout


def measure_text_sizes(presenter):
    """Return (text, font size in device pixels) for each painted text run and each visible widget of `presenter`."""
    text_sizes, draw_run = [], layout._draw_run

    def record_run(painter, origin, run):
        painter_scale = math.sqrt(abs(painter.transform().determinant()))
        text_sizes.append((run.text, run.style.font_size * run.scale * painter_scale))
        draw_run(painter, origin, run)

    presenter.canvas._backdrop_key = None  # Invalidates the cached image, so that the plot's text is painted.
    with patch.object(layout, "_draw_run", record_run):
        presenter.grab()
    for widget_type in (QAbstractButton, QComboBox, QLabel, QLineEdit):
        for widget in presenter.findChildren(widget_type):
            text = widget.currentText() if widget_type is QComboBox else widget.text()
            if widget.isVisible() and text:
                text_sizes.append((text, widget.fontInfo().pixelSize()))
    return text_sizes
