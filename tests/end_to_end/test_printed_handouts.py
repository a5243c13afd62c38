"""Handouts and worksheets, exported from the dialog and the command line."""

from dataclasses import replace

from marginlab.app.cli.commands import run_cli
from marginlab.app.document.lesson import Lesson
from marginlab.app.document.questions import StudentAnswer
from marginlab.app.io.serialization import load_lesson, save_project
from marginlab.app.rendering.export.drawings import render_image
from marginlab.app.rendering.export.lesson_drawings import create_slide_drawing
from marginlab.app.rendering.export.output_settings import OutputSettings
from marginlab.core import SVM, Monitor, Perceptron
from tests.support.sample_lesson import CHOICE_QUESTION, LESSON, extract_handout_texts
from tests.support.slide_pages import create_three_point_document


def count_pdf_pages(path):
    return path.read_bytes().count(b"/Type /Page\n")


def test_worksheet_page_is_independent_of_answer(desktop):
    slide, output_settings = LESSON.slides[1], OutputSettings(960, 540)
    other_slide = replace(
        slide,
        document=create_three_point_document(SVM(cost=0.01)),
        caption="Another",
        question=replace(CHOICE_QUESTION, right=0, hint="Hint", outcome=create_three_point_document(Perceptron())),
        answer=StudentAnswer(picks=(0,), is_right=True, feedback="Right."),
    )
    for is_question_open in (True, False):
        first_image, second_image = (
            render_image(
                create_slide_drawing(variant, "", output_settings, Monitor(), is_question_open=is_question_open),
                output_settings,
            )
            for variant in (slide, other_slide)
        )
        assert (first_image == second_image) == is_question_open


def test_dialog_exports_worksheet_pdf(gui, tmp_path):
    gui.window.lesson_controller.open_lesson(LESSON)
    gui.trigger_command("handout")
    gui.click_button("Worksheet")
    gui.click_button("PDF…")
    gui.select_file(tmp_path / "sheet.pdf")
    assert count_pdf_pages(tmp_path / "sheet.pdf") == 1  # Both questions fit on one page.


def test_worksheet_has_answer_boxes_and_handout_has_solutions(desktop):
    choice_texts, number_texts = extract_handout_texts(LESSON, is_worksheet=True)
    assert ("It turns" in choice_texts, "support vectors" in choice_texts) == (True, False)
    assert ("Your answer" in number_texts, "Answer:" in number_texts, "gap" in number_texts) == (True, False, False)
    assert all(text in extract_handout_texts(LESSON)[-1] for text in ("What is b?", "Answer: −1.5", "Half of the gap."))


def test_worksheet_line_question_omits_draggable_line(desktop):
    [page_text] = extract_handout_texts(Lesson("", load_lesson("widest-margin").slides[:1]), is_worksheet=True)
    assert ("Draw your line" in page_text, "Your line" in page_text) == (True, False)


def test_command_exports_worksheet_or_each_step(desktop, tmp_path):
    save_project(LESSON, path := tmp_path / "three.marginlab")
    export_arguments = ["lessons", str(path), "--export", str(tmp_path / "a.pdf")]
    # The steps are the start, the mistakes at points 1 and 2, and the end.
    for options, expected_page_count in (([], 5), (["--each-step"], 8), (["--worksheet"], 2), (["--paper", "a4"], 3)):
        assert run_cli([*export_arguments, *options]) == 0
        assert count_pdf_pages(tmp_path / "a.pdf") == expected_page_count
    assert b"/MediaBox [0 0 595.000000 842.000000]" in (tmp_path / "a.pdf").read_bytes()
    assert run_cli([*export_arguments, "--worksheet", "--each-step"]) != 0
