"""The alt text of exported figures."""

import io
from xml.etree import ElementTree

from PIL import Image

from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.app.rendering.export.figure_drawings import create_plot_drawing
from marginlab.app.rendering.export.lesson_drawings import create_slide_drawing
from marginlab.app.rendering.export.output_settings import OutputSettings
from marginlab.app.rendering.export.writers import encode_png, encode_svg
from marginlab.core import Monitor
from tests.support.example_documents import create_four_point_document
from tests.support.sample_lesson import LESSON

OUTPUT_SETTINGS = OutputSettings(640, 360)


def read_svg_description(drawing):
    return ElementTree.fromstring(encode_svg([drawing], OUTPUT_SETTINGS)).findtext("{*}desc")


def test_svg_and_png_have_same_alt_text_with_literal_class_names(desktop):
    document = create_four_point_document().with_class_renamed(0, "<b>&Größe</desc>")
    drawing = create_plot_drawing(PlotPipeline(), document, OUTPUT_SETTINGS, Monitor())
    description = read_svg_description(drawing)
    assert "2 of class <b>&Größe</desc>" in description
    assert description.endswith("Support vectors: 2, margin M: 1, 0 of 4 misclassified.")
    assert Image.open(io.BytesIO(encode_png([drawing], OUTPUT_SETTINGS))).text == {"Description": description}


def test_alt_text_of_open_question_omits_fit(desktop):
    drawing = create_slide_drawing(LESSON.slides[4], "5 / 5", OUTPUT_SETTINGS, Monitor(), is_question_open=True)
    assert read_svg_description(drawing).endswith("hidden while the question is open.")
    assert "boundary" not in read_svg_description(drawing)
