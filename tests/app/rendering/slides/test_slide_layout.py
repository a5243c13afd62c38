"""The plot and the elements of a slide fit the screen without overlap."""

import itertools
from dataclasses import replace

import pytest
from PySide6.QtCore import QSizeF

from marginlab.app.document.lesson import Lesson, Slide
from marginlab.app.io.serialization import get_lesson_paths, load_lesson
from marginlab.app.lessons.handouts import get_final_document
from marginlab.app.rendering.slides.content_layout import SlideLayout, lay_out_slide_content
from marginlab.core import Perceptron
from tests.support.sample_lesson import LESSON, extract_handout_texts
from tests.support.slide_pages import build_page, create_three_point_document

SCREEN_SIZES = QSizeF(1920, 1080), QSizeF(1024, 768)


@pytest.mark.parametrize("name", get_lesson_paths())
def test_built_in_slides_fit_both_screen_sizes_without_overlap(desktop, name):
    for slide in load_lesson(name).slides:
        for is_question_open in {False, bool(slide.question)}:
            document = slide.document if is_question_open else get_final_document(slide)
            page = replace(
                build_page(slide, document, is_question_open=is_question_open),
                answer_box_label="Your answer" * is_question_open,
            )
            for screen_size in SCREEN_SIZES:
                layout = SlideLayout.from_slide(
                    screen_size, slide, document, is_question_open=is_question_open, is_printed=True
                )
                content_layout = lay_out_slide_content(layout, page)
                rects = [layout.plot_rect, *(rect for rect, _ in content_layout.placements.values())]
                assert not content_layout.omitted_names, slide.title
                assert all(layout.slide_rect.contains(rect) for rect in rects if not rect.isEmpty())
                assert not any(
                    first_rect.intersects(second_rect) for first_rect, second_rect in itertools.combinations(rects, 2)
                )


@pytest.mark.parametrize("screen_size", SCREEN_SIZES)
def test_caption_is_right_of_tall_plot_and_below_wide_plot(screen_size):
    slide = LESSON.slides[0]
    tall_layout, wide_layout = (
        SlideLayout.from_slide(screen_size, slide, slide.document.with_view(beside=name)) for name in (None, "loss")
    )
    assert tall_layout.caption_rect.left() > tall_layout.plot_rect.right()
    assert tall_layout.plot_rect.height() * tall_layout.scale > 0.85 * screen_size.height()
    assert wide_layout.caption_rect.top() > wide_layout.plot_rect.bottom()
    assert wide_layout.plot_rect.width() * wide_layout.scale > 0.9 * screen_size.width()


def test_table_wider_than_its_column_is_scaled_down_and_reported(desktop):
    document = create_three_point_document(Perceptron(keep="average", eta=0.123))
    slide = Slide(document, "Trace", "The updates.", show=("trace",))
    content_layout = lay_out_slide_content(SlideLayout.from_slide(QSizeF(1024, 768), slide), build_page(slide))
    assert content_layout.find_layout_warnings() == ["Too small for a projector, for lack of space: The trace."]
    assert "(b, w) after" in extract_handout_texts(Lesson("Wide table", (slide,)))[0]
