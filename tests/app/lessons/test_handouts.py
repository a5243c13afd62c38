import pytest

from marginlab.app.io.serialization import load_lesson
from marginlab.app.lessons.handouts import HandoutOptions, check_handout_path
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.core import Monitor, Refusal


def build_solution_view_model(lesson_name, slide_number):
    [document] = HandoutOptions().build_page_documents(load_lesson(lesson_name).slides[slide_number - 1], Monitor())
    return PlotPipeline().build_view_model(document)


@pytest.mark.parametrize(
    ("lesson", "slide_number"), [("dual", 6), ("threshold", 3), ("by-hand", 7), ("learning-rate", 4)]
)
def test_solution_page_of_a_prediction_shows_the_last_step(lesson, slide_number):
    position = build_solution_view_model(lesson, slide_number).timeline_position
    assert position.step == position.last_step > 0


@pytest.mark.parametrize(("lesson", "slide_number"), [("by-hand", 4), ("exercises", 3)])
def test_solution_page_of_next_mistake_question_shows_the_question_step(lesson, slide_number):
    assert build_solution_view_model(lesson, slide_number).timeline_position.step == 2


@pytest.mark.parametrize("name", ["a.pptx", "a.png", "a.SVG", "a.7z"])
def test_unsupported_extension_is_refused_unless_the_directory_exists(tmp_path, name):
    with pytest.raises(Refusal, match=r"\.pdf.*\.png"):
        check_handout_path(tmp_path / name)
    (tmp_path / name).mkdir()
    for accepted_name in (name, "a.PDF", "slides", "lecture-1.2"):
        check_handout_path(tmp_path / accepted_name)
