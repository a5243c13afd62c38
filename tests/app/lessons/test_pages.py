"""The text and sidebar items of slide pages and worksheets."""

import pytest

from marginlab.app.document.lesson import Lesson, Slide
from marginlab.app.document.questions import Question
from marginlab.app.lessons.handouts import HandoutOptions
from marginlab.app.lessons.markup import TextSpan, parse_markup, strip_markup
from marginlab.core import SVM, Monitor, Perceptron, Refusal
from tests.support.released_files import load_format_1_slide
from tests.support.slide_pages import build_page, create_three_point_document


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("{w} and {b}", "(0.5, 0) and −1.5"),
        ("$M = {margin}$", "$M = {2}$"),
        (r"$\hat{w} \approx {w}$", r"$\hat{w} \approx {(0.5, 0)}$"),
        (r"$\frac{w}{b} x_{b}^{w} \{w\} \sqrt[3]{b}$", r"$\frac{w}{b} x_{b}^{w} \{w\} \sqrt[3]{b}$"),
        (r"$\frac{1}{{margin}}$", r"$\frac{1}{{2}}$"),
        (r"\{w}", "{w}"),
    ],
)
def test_placeholders_are_substituted_but_latex_braces_are_kept(markup, expected):
    page = build_page(Slide(create_three_point_document(), markup, markup))
    assert strip_markup(page.title) == strip_markup(page.caption) == expected


def test_class_name_is_not_parsed_as_markup():
    name = "*$x$* {w}"
    page = build_page(Slide(create_three_point_document(Perceptron(), (name, "B")).with_view(step=1)))
    assert name in parse_markup(page.step_description)[-1].text


def test_format_1_title_stays_plain_text():
    slide = load_format_1_slide("", title="*$x$* {rows}", data="lab", learner={"name": "svm"})
    assert parse_markup(build_page(slide).title) == [TextSpan("*$x$* {rows}")]


def test_prompt_and_choices_use_saved_fit_before_and_after_reveal():
    outcome = create_three_point_document(SVM(cost=0.01))
    question = Question("choice", "It is {margin}.", choices=("Still {margin}", "More"), right=1, outcome=outcome)
    slide = Slide(create_three_point_document(), question=question)
    open_page, revealed_page = build_page(slide, is_question_open=True), build_page(slide, outcome)
    assert (open_page.caption, open_page.correct_choice_index, revealed_page.correct_choice_index) == (
        "It is 2.",
        None,
        1,
    )
    assert open_page.choices == revealed_page.choices == ("Still 2", "More")


def test_page_includes_tables_and_named_cards():
    page = build_page(Slide(create_three_point_document(), show=("points", "results", "card: 3. Their α")))
    points_table, results_table = page.tables
    assert [row[points_table.column_titles.index("α")] for row in points_table.rows] == ["0.125", "0.125", "0"]
    assert [row[1] for row in results_table.rows] == ["0.000", "0.333"]
    assert page.cards[0].lines[:2] == ("α₁ = 1/8", "α₂ = 1/8")
    assert len(build_page(Slide(create_three_point_document(), show=("worked",))).cards) == 5
    assert len(build_page(Slide(create_three_point_document(), show=("worked",), has_plot=False)).cards) == 8


def test_trace_table_ends_at_displayed_step():
    slide = Slide(create_three_point_document(Perceptron()), show=("trace",))
    rows_by_step = [build_page(slide, slide.document.with_view(step=step)).tables[0].rows for step in (0, 1, 2)]
    assert [len(table_rows) for table_rows in rows_by_step] == [0, 1, 2]


def test_worksheet_has_one_page_per_question_and_no_other_slides():
    timeline_slide = Slide(create_three_point_document(Perceptron()).with_view(step=0))
    question_slide = Slide(timeline_slide.document, question=Question("points", "Which is next?", "next mistake"))
    worksheet_options = HandoutOptions(is_worksheet=True, has_each_step=True)
    assert worksheet_options.select_slides(Lesson("", (timeline_slide, question_slide))) == [question_slide]
    assert worksheet_options.build_page_documents(question_slide, Monitor()) == [question_slide.document]
    with pytest.raises(Refusal, match="no questions"):
        worksheet_options.select_slides(Lesson("", (timeline_slide,)))


def test_named_chart_is_found_after_number_in_its_title_changes():
    slide = Slide(create_three_point_document(Perceptron(epochs=50)), show=("chart: The bound: they meet at k = 0.5",))
    [chart] = build_page(slide).charts
    assert chart.scene.title.startswith("The bound: they meet at k = ")
