"""`DirectRenderer` matches QPainter's output and stays within the clip rectangle."""

import numpy as np
import pytest
from PySide6.QtGui import QImage
from scipy.ndimage import uniform_filter

from marginlab.app.rendering.backends.direct import DirectRenderer
from marginlab.core.charts.marks import SHADE_LEVEL_COUNT, Area, Box, Lines, Markers, Segments, Shading
from tests.support.screen_rendering import render_marks

RNG = np.random.default_rng(0)
ANGLES = np.linspace(0, 12, 90)
SPIRAL = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)]) * (0.2 + ANGLES[:, None] / 10)
SHADE_LEVELS = np.add.outer(np.arange(30), np.arange(40)) % SHADE_LEVEL_COUNT
CELLS = (SHADE_LEVELS + SHADE_LEVEL_COUNT * (np.arange(40) > 25)).astype(np.uint16)
GRID_POINTS = np.stack(np.meshgrid(*[np.linspace(-1.03, 1.03, 6)] * 2), axis=-1).reshape(-1, 2)
MARKS = {
    "shading": Shading(Box(-1.1, 1.05, -0.8, 1.2), (0, 1), CELLS, SHADE_LEVELS * 1.0),
    "boundary": Lines([SPIRAL, np.array([[-2, 0.5], [2, 0.5]]), np.array([[0.3, -2], [0.3, 2]])], "boundary"),
    "margin": Lines([SPIRAL], "margin"),
    "faint": Lines([SPIRAL], "faint line"),
    "slack": Segments(RNG.uniform(-1.5, 1.5, (8, 2, 2)), "slack", 1),
    "points": Markers(GRID_POINTS, "point", 1),
    "rings": Markers(GRID_POINTS, "ring", size=0.6),
}


@pytest.mark.parametrize("pixel_ratio", [1, 1.5, 2])
@pytest.mark.parametrize("name", MARKS)
def test_mark_matches_qpainter_output(desktop, monkeypatch, name, pixel_ratio):
    actual = render_marks([MARKS[name]], pixel_ratio)
    monkeypatch.setattr(DirectRenderer, "from_painter", lambda *_: None)
    is_stroked_path = (
        isinstance(MARKS[name], Lines) and name != "margin"
    )  # A stroked path is the more accurate reference for joins.
    expected = render_marks([MARKS[name]], pixel_ratio, is_screen=not is_stroked_path)
    assert (255 - actual).sum() == pytest.approx((255 - expected).sum(), rel=0.05)
    assert np.abs(uniform_filter(actual - expected, (3, 3, 1))).max() < (40 if name in ("boundary", "margin") else 20)
    assert (actual[..., 3] == 255).all()


@pytest.mark.parametrize("pixel_ratio", [1, 2])
def test_painting_is_limited_to_clip_rect(desktop, pixel_ratio):
    extreme_points = np.array([[np.nan, 0], [0, 0], [0, 0], [np.inf, 1], [1e300, -1e300], [-1.03, -1.03], [1.03, 1.03]])
    marks = [
        *MARKS.values(),
        Segments(np.stack([extreme_points[:-1], extreme_points[1:]], axis=1), "boundary"),
        Markers(extreme_points, "halo"),
    ]
    with np.errstate(all="ignore"):
        pixels = render_marks(marks, pixel_ratio)
    clip_region = np.s_[10 * pixel_ratio : 130 * pixel_ratio, 20 * pixel_ratio : 180 * pixel_ratio]
    assert (pixels[clip_region] < 255).any(axis=2).mean() > 0.9
    pixels[clip_region] = 255
    assert (pixels == 255).all()


def test_joins_of_translucent_line_are_not_blended_twice(desktop):
    polyline = np.column_stack([np.linspace(-1, 1, 23), np.linspace(-0.4, 0.5, 23)])
    single_segment_pixels, polyline_pixels = (
        render_marks([Lines([path], "faint line")], 2) for path in (polyline[[0, -1]], polyline)
    )
    assert np.abs(single_segment_pixels - polyline_pixels).max() <= 3


def test_direct_renderer_applies_widget_offset_in_window_image(gui, monkeypatch):
    def grab_window():
        gui.canvas._backdrop, gui.canvas._last_painted = QImage(), None  # Bypass the cached image.
        gui.canvas.repaint()
        image = gui.window.screen().grabWindow(gui.window.winId()).toImage()
        return np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1, 4).astype(float)

    renderers, from_painter = [], DirectRenderer.from_painter
    monkeypatch.setattr(
        DirectRenderer, "from_painter", lambda *args: renderers.append(from_painter(*args)) or renderers[-1]
    )
    actual = grab_window()
    assert any(renderers)
    monkeypatch.setattr(DirectRenderer, "from_painter", lambda *_: None)
    assert np.abs(uniform_filter(actual - grab_window(), (3, 3, 1))).max() < 40


def test_two_threads_match_single_thread(desktop, monkeypatch):
    single_thread_pixels = render_marks(MARKS.values(), 2)
    monkeypatch.setattr("marginlab.app.rendering.backends.direct._MIN_PARALLEL_PIXELS", 0)
    assert (render_marks(MARKS.values(), 2) == single_thread_pixels).all()


def test_queued_and_qpainter_marks_keep_paint_order(desktop):
    opaque_area = Area(np.array([[-2.0, -2], [2, -2], [2, 2], [-2, 2]]), "feasible")
    assert (render_marks([MARKS["boundary"], opaque_area], 1) == 255).all()
    assert (render_marks([opaque_area, MARKS["boundary"]], 1) == render_marks([MARKS["boundary"]], 1)).all()
