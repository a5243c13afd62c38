"""The bundled fonts cover the text that the application shows."""

from pathlib import Path

import numpy as np
import pytest
from PySide6.QtGui import QFontMetricsF, QRawFont, QTextLayout

from marginlab.app.document.document import Document
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.app.rendering.theme import get_font, load_fonts
from marginlab.core import SVM
from marginlab.core.datasets.dataset import Dataset
from marginlab.resources import RESOURCES


@pytest.fixture(autouse=True)
def _load_bundled_fonts(qapp):
    load_fonts()


def test_serif_font_is_bundled_in_two_weights():
    fonts = get_font(serif=True), get_font(serif=True, bold=True)
    assert [QRawFont.fromFont(font).familyName() for font in (*fonts, get_font())] == ["STIXGeneral"] * 2 + ["Inter"]
    assert QFontMetricsF(fonts[1]).horizontalAdvance("Margin") > QFontMetricsF(fonts[0]).horizontalAdvance("Margin")


def test_bundled_fonts_cover_all_letters_in_source_and_lessons():
    project_directory = Path(__file__).parents[3]
    source_paths = [
        *project_directory.glob("core/**/*.py"),
        *project_directory.glob("app/**/*.py"),
        *project_directory.glob("resources/lessons/*"),
    ]
    letters = {letter for path in source_paths for letter in path.read_text("utf-8") if letter.isalpha()}
    letters |= set("αβγδεζηθικλμνξοπρστυφχψωΓΔΘΛΞΠΣΦΨΩ")
    fonts = [QRawFont(str(RESOURCES / "fonts" / name), 12) for name in ("Inter-Regular.otf", "DejaVuSerif.ttf")]
    assert not {letter for letter in letters if not any(font.supportsCharacter(ord(letter)) for font in fonts)}


def test_sign_after_right_to_left_class_name_stays_left_to_right():
    data = Dataset.from_arrays("two", ("x1", "x2"), np.array([[0.0, 0], [1, 1]]), ["אדום", "أزرق"], np.arange(2))
    for entry in PlotPipeline().build_view_model(Document.from_dataset(data, SVM())).scenes[0].legend[:2]:
        layout = QTextLayout(entry.label, get_font())
        layout.beginLayout()
        line = layout.createLine()
        layout.endLayout()
        x_positions = [
            line.cursorToX(len(entry.label) - offset_from_end)[0] for offset_from_end in (9, 4, 3, 2, 1)
        ]  # The name, then "(−1)".
        assert x_positions == sorted(x_positions)
