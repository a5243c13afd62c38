"""A five-slide lesson, and a reader for the text of its handouts."""

from xml.etree import ElementTree

from marginlab.app.document.lesson import Lesson, Slide
from marginlab.app.document.questions import Question
from marginlab.app.lessons.handouts import HandoutOptions
from marginlab.app.rendering.export.lesson_drawings import iter_lesson_drawings
from marginlab.app.rendering.export.output_settings import OutputSettings
from marginlab.app.rendering.export.writers import encode_svg
from marginlab.core import Monitor, Perceptron
from tests.support.slide_pages import create_three_point_document

CHOICE_QUESTION = Question("choice", "What if point 3 goes?", choices=("It turns", "Nothing: $\\alpha_3 = 0$"), right=1)
LESSON = Lesson(
    "Three points",
    (
        Slide(create_three_point_document(), "Still", "The widest margin."),
        Slide(create_three_point_document(), "Predict", "Only support vectors count.", question=CHOICE_QUESTION),
        Slide(create_three_point_document(Perceptron(epochs=1)).with_view(step=0), "Steps", "One epoch."),
        Slide(create_three_point_document(), "Words", "No plot.", show=(), has_plot=False),
        Slide(
            create_three_point_document(), "Compute", "Half of the gap.", question=Question("number", "What is b?", "b")
        ),
    ),
)


def extract_handout_texts(lesson, **options):
    """Return the text of each page of the handout for `lesson`."""
    handout_options, output_settings = HandoutOptions(**options), OutputSettings()
    svg_pages = (
        encode_svg([page], output_settings)
        for page in iter_lesson_drawings(
            handout_options.select_slides(lesson), handout_options, output_settings, Monitor()
        )
    )
    return [" ".join(" ".join(ElementTree.fromstring(page).itertext()).split()) for page in svg_pages]
