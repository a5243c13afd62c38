"""Layout, painting and error messages of text that contains LaTeX formulas."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QImage, QPainter
from pytest import approx

from marginlab.app.rendering.text.layout import TextStyle, lay_out_line, paint_text_runs
from marginlab.app.rendering.text.math_text import find_formula_errors
from marginlab.app.rendering.theme import get_font, load_fonts

STYLE = TextStyle(40, has_formulas=True)


@pytest.fixture(autouse=True)
def _load_bundled_fonts(qapp):
    load_fonts()


def render_text(text):
    """Return BGRA pixels with `text` in red, centered on (400, 100)."""
    image = QImage(800, 200, QImage.Format.Format_ARGB32)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        paint_text_runs(painter, QPointF(400, 100), lay_out_line(text, STYLE).runs, QColor("red"))
    return np.frombuffer(image.constBits(), np.uint8).reshape(200, 800, 4).copy()


def is_shown_verbatim(text):
    return STYLE.measure_size(text).width() == approx(QFontMetricsF(get_font(40)).horizontalAdvance(text), abs=1)


@pytest.mark.parametrize(
    "text", [r"$X_1$", r"Margin $\frac{2}{\|w\|}$ here", r"$\hat\beta_0 + \sum_{i=1}^n \alpha_i y_i$", r"$\sqrt{x^2}$"]
)
def test_formula_fills_measured_box_in_given_color(text):
    size, pixels = STYLE.measure_size(text), render_text(text)
    rows, columns = (pixels[..., 3] > 128).nonzero()
    assert not find_formula_errors(text)
    assert not is_shown_verbatim(text)
    assert (columns.min(), columns.max()) == approx((400 - size.width() / 2, 400 + size.width() / 2), abs=10)
    assert np.abs(rows - 100).max() <= size.height() / 2 + 1
    assert (pixels[rows, columns, :3] == [0, 0, 255]).all()


@pytest.mark.parametrize(
    ("text", "expected_cause"),
    [
        (r"$\gama = 1$", r"\gama is not a known command"),
        (r"a $\frac{1}{2$ b", "braces"),
        ("$x^$", "not valid"),
        ("$5% x$", "percent"),
        (r"$\text{中}$", "outside"),
        (r"$\,$", "nothing"),
    ],
)
def test_invalid_formula_is_shown_verbatim_with_cause(text, expected_cause):
    [message] = find_formula_errors(text, text)
    assert expected_cause in message
    assert is_shown_verbatim(text)


@pytest.mark.parametrize("text", ["From $5 to $10", "$5-$10", "cost ($) and gain ($)", "US$", "$$"])
def test_currency_dollar_signs_are_not_parsed_as_formulas(text):
    assert is_shown_verbatim(text)
    assert not find_formula_errors(text)


def test_backslash_escapes_dollar_sign():
    assert STYLE.measure_size(r"\$x\$").width() == QFontMetricsF(get_font(40)).horizontalAdvance("$x$")
