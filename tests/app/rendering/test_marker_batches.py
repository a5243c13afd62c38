"""Overlapping classes have visible areas proportional to their point counts, on screen and in exports."""

import numpy as np
import pytest
from PySide6.QtCore import QByteArray, QRectF
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from marginlab.app.document.document import Document
from marginlab.app.plotting.document_plane import build_slice_plane
from marginlab.app.plotting.projected_points import ProjectedPoints
from marginlab.app.rendering.backends.direct import DirectRenderer
from marginlab.app.rendering.export.writers import encode_svg
from marginlab.app.rendering.theme import LIGHT_THEME
from marginlab.core.charts.marks import Markers
from marginlab.core.datasets.dataset import Dataset
from tests.support.export_rendering import OUTPUT, create_marks_drawing
from tests.support.screen_rendering import render_marks

CIRCLE, SQUARE = 0, 2  # Two styles with nearly equal areas.


def create_markers(point_counts):
    rng = np.random.default_rng(0)
    styles = (CIRCLE, SQUARE)
    return [
        Markers(rng.normal(0, 0.3, (count, 2)), "point", style, 0.4)
        for count, style in zip(point_counts, styles, strict=True)
    ]


def measure_square_fraction(bgra_pixels):
    """Return the fraction of the class-colored pixels in `bgra_pixels` that have the color of the style `SQUARE`."""
    colors = [LIGHT_THEME.get_class_color(style).getRgb()[2::-1] for style in (CIRCLE, SQUARE)]
    circle_count, square_count = ((np.abs(bgra_pixels[..., :3] - color).max(axis=-1) < 50).sum() for color in colors)
    return square_count / (circle_count + square_count)


@pytest.mark.parametrize("point_counts", [(15_000, 15_000), (24_000, 6000), (2000, 2000)])
@pytest.mark.parametrize("backend", ["direct", "qpainter", "export"])
def test_visible_area_is_proportional_to_class_size(desktop, monkeypatch, backend, point_counts):
    if backend == "qpainter":
        monkeypatch.setattr(DirectRenderer, "from_painter", lambda *_: None)
    pixels = render_marks(create_markers(point_counts), 3, is_screen=backend != "export")
    fraction = measure_square_fraction(pixels[120:300, 180:420])
    assert fraction == pytest.approx(point_counts[1] / sum(point_counts), abs=0.1)


def test_svg_interleaves_the_classes(desktop):
    markers = [Markers(mark.points / 3, mark.role, mark.style) for mark in create_markers((1500, 1500))]
    image = QImage(800, 600, QImage.Format.Format_RGB32)
    image.fill(QColor("white"))
    with QPainter(image) as painter:
        QSvgRenderer(QByteArray(encode_svg([create_marks_drawing(markers)], OUTPUT))).render(
            painter, QRectF(image.rect())
        )
    pixels = np.frombuffer(image.constBits(), np.uint8).reshape(600, 800, 4).astype(float)
    assert measure_square_fraction(pixels) == pytest.approx(0.5, abs=0.1)


def test_coincident_points_of_two_classes_are_both_visible():
    document = Document.from_dataset(
        Dataset.from_arrays("Coincident", ("a", "b"), np.zeros((4, 2)), "AB", np.array([0, 1, 0, 1]))
    )
    marks = ProjectedPoints.from_document(document, build_slice_plane(document)).build_marks()
    assert [(mark.style, mark.size) for mark in marks if mark.role == "point"] == [(0, 1.6), (1, 1.0)]
