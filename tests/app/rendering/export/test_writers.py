"""Exported files are correct in viewers that have none of the bundled fonts."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QByteArray, QPointF, QRectF, Qt
from PySide6.QtSvg import QSvgRenderer
from scipy.ndimage import binary_dilation

from marginlab.app.rendering.export.drawings import render_image
from marginlab.app.rendering.export.output_settings import OutputSettings
from marginlab.app.rendering.export.writers import encode_pdf, encode_svg
from marginlab.app.rendering.marks import paint_marks
from marginlab.app.rendering.theme import get_font, load_fonts
from marginlab.app.rendering.viewport import Viewport
from marginlab.core.charts.marks import SHADE_LEVEL_COUNT, Heatmap, Markers, Shading
from tests.support.export_rendering import OUTPUT, VIEWPORT, create_marks_drawing


@pytest.fixture(autouse=True)
def _load_bundled_fonts(qapp):
    load_fonts()


def render_pixels(drawing, output_settings=OUTPUT):
    """Return the BGRA pixels of `drawing`."""
    image = render_image(drawing, output_settings)
    return np.frombuffer(image.constBits(), np.uint8).reshape(600, 600, 4).astype(int)


def render_pixels_via_svg(drawing, output_settings=OUTPUT):
    """Return the pixels of `drawing` after an SVG round trip without `<text>` elements, so that no font is used."""
    renderer = QSvgRenderer(QByteArray(re.sub(rb"<text.*?</text>", b"", encode_svg([drawing], output_settings))))
    return render_pixels(lambda painter: renderer.render(painter, VIEWPORT.rect), output_settings)


@pytest.mark.parametrize("text", ["A caption that is long enough to wrap, with α, γ and wᵀx", "שכר 12 (abc) الراتب"])
def test_svg_text_renders_without_installed_fonts(text):
    def paint_drawing(painter):
        painter.setFont(get_font(40))
        painter.drawText(QRectF(20, 20, 560, 300), Qt.TextFlag.TextWordWrap | Qt.AlignmentFlag.AlignRight, text)
        painter.rotate(-20)
        painter.drawText(QPointF(-100, 500), text)

    expected_mask, actual_mask = (
        pixels[..., 0] < 160 for pixels in (render_pixels(paint_drawing), render_pixels_via_svg(paint_drawing))
    )
    assert expected_mask.sum() > 3000
    assert not (expected_mask & ~binary_dilation(actual_mask, iterations=2)).any()
    assert not (actual_mask & ~binary_dilation(expected_mask, iterations=2)).any()
    assert [
        element.text for element in ElementTree.fromstring(encode_svg([paint_drawing], OUTPUT)).findall(".//{*}text")
    ] == [text] * 2


def test_control_character_keeps_svg_well_formed():
    svg_root = ElementTree.fromstring(encode_svg([lambda painter: painter.drawText(QPointF(9, 30), "a\x01b")], OUTPUT))
    assert svg_root.find(".//{*}text").text == "a b"


@pytest.mark.parametrize("role", ["point", "test", "faint", "ring", "misclassified", "query"])
def test_svg_markers_match_raster_markers(role):
    marks = [Markers(np.array([[style / 5 - 0.8, 0.0]]), role, style, 2.0) for style in range(9)]
    assert (
        np.abs(render_pixels(create_marks_drawing(marks)) - render_pixels_via_svg(create_marks_drawing(marks))).max()
        < 40
    )


def test_svg_uses_under_60_bytes_per_marker():
    points = np.random.default_rng(0).uniform(-1, 1, (20_000, 2))
    content = encode_svg([create_marks_drawing([Markers(points, "point", 0)])], OUTPUT)
    assert content.count(b"<use ") == len(points)
    assert len(content) < 60 * len(points)


@pytest.mark.parametrize("is_transparent", [False, True])
@pytest.mark.parametrize("render", [render_pixels, render_pixels_via_svg])
def test_coarse_shading_has_edges_at_output_resolution(render, is_transparent):
    """The edge of a disk of radius 0.6, sampled every 15 pixels, is rendered within 1.5 pixels of its position."""
    output_settings, xs = OutputSettings(600, 600, is_transparent=is_transparent), np.linspace(-1, 1, 41)
    field = (0.6 - np.hypot(*np.meshgrid(xs, xs))) * 100
    shade_levels = np.minimum(np.abs(field), SHADE_LEVEL_COUNT - 1)
    cells = (shade_levels + (field > 0) * SHADE_LEVEL_COUNT).astype(np.uint16)
    drawing = create_marks_drawing(
        [Shading(VIEWPORT.data_bounds.with_scale(41 / 40), (0, 1), cells, shade_levels)], output_settings
    )
    pixels = render(drawing, output_settings)
    radii = np.hypot(*np.meshgrid(*[np.arange(600) - 299.5] * 2))
    is_orange = pixels[..., 2] > pixels[..., 0]
    assert is_orange[radii < 178.5].all()
    assert not is_orange[radii > 181.5].any()
    # The center has shade level 60 of 63, so it has nearly the theme's maximum opacity of 23%.
    opacity = pixels[300, 300, 3] / 255 if is_transparent else 1 - pixels[300, 300, 0] / 255
    assert opacity == pytest.approx(0.23, abs=0.01)
    assert b"/Subtype /Image" not in encode_pdf([drawing], output_settings)


def test_pdf_heatmap_is_upscaled_to_output_resolution():
    heatmap = Heatmap(np.random.default_rng(0).uniform(size=(40, 40)), (0.0, 1.0))

    def paint_drawing(painter):
        paint_marks(painter, [heatmap], Viewport(heatmap.box, VIEWPORT.rect), OUTPUT.render_context)

    assert int(re.search(rb"/Width (\d+)", encode_pdf([paint_drawing], OUTPUT))[1]) >= 600
