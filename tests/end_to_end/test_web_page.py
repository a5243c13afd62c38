"""Exported web pages, operated in Chromium at phone and projector sizes."""

import numpy as np
import pytest
from PIL import Image
from sklearn.svm import SVC

from marginlab.app.document.document import Document
from marginlab.app.document.lesson import Lesson, Slide
from marginlab.app.document.questions import Question
from marginlab.app.rendering.export.web.pages import write_lesson_page
from marginlab.core import SVM, MaximalMargin, Monitor, Perceptron
from marginlab.core.datasets.dataset import Dataset
from marginlab.resources import RESOURCES
from tests.support.browser import PHONE_SIZE, PROJECTOR_SIZE, Browser

# The maximal margin boundary is x1 = 1, with w = (1, 0) and the first four points on its margins.
X, Y = np.array([[0.0, 0], [0, 2], [2, 0], [2, 2], [5, 1]]), np.array([0, 0, 1, 1, 1])
HTML_TEXT = """</script><i id="injected">"a" & 'b'</i><!--"""
BLUE = (0, 114, 178)
DERIVATION, SLIDER, TIMELINE, CHOICE, NUMBER, VECTOR, POINTS, EQUATION, ESCAPING = range(9)


def create_document(learner, classes="AB", features=("x1", "x2")):
    return Document.from_dataset(Dataset.from_arrays("Square", features, X, classes, Y), learner)


def create_lesson():
    document = create_document(MaximalMargin(standardize=False))
    choice_question = Question("choice", "Which?", choices=("First", "Second"), right=1, hint="Count.")
    slides = (
        Slide(document, "Derivation", "Given $x$:\n>> first line\n>> - second line"),
        Slide(create_document(SVM(standardize=False)), "Slider", "{margin}", controls=("cost",)),
        Slide(create_document(Perceptron()).with_view(step=0), "Timeline"),
        Slide(document, "Choice", "Explained.", question=choice_question),
        Slide(document, "Number", question=Question("number", "Margin?", "margin")),
        Slide(document, "Vector", question=Question("number", "Weights?", "w")),
        Slide(document, "Points", question=Question("points", "Pick.", "support vectors")),
        Slide(document, "Equation", question=Question("equation", "Boundary?")),
        Slide(
            create_document(SVM(), (HTML_TEXT, "B"), (HTML_TEXT, "x2")),
            HTML_TEXT,
            HTML_TEXT + ' $a<b"$',
            show=("stats", "card", "points"),
            question=Question("choice", HTML_TEXT, choices=(HTML_TEXT, "No"), right=0, hint=HTML_TEXT),
        ),
    )
    return Lesson(HTML_TEXT, slides)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.driver.quit()


@pytest.fixture(scope="module")
def page_path(browser, desktop, tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "lesson.html"
    write_lesson_page(path, create_lesson(), Monitor())
    return path


@pytest.fixture
def open_slide(browser, page_path):
    """Yield a function that opens the slide at `slide_index`. On teardown, assert that `browser` logged no error."""

    def open_slide_at(slide_index, size=PROJECTOR_SIZE):
        browser.open_page(page_path, size)
        browser.select_slide(slide_index)

    yield open_slide_at
    assert browser.read_errors() == []


def submit_answer(browser):
    """Click the Check button in `browser`, and return the feedback text."""
    browser.click_element("#check")
    return browser.get_text("#feedback")


def test_keys_reveal_derivation_lines_before_advancing_slide(browser, open_slide):
    open_slide(DERIVATION)
    browser.click_element("#title")
    assert "line" not in browser.get_text("#caption")
    browser.press_key("RIGHT")
    assert browser.get_text("#caption").endswith("first line")
    browser.press_key("PAGE_DOWN")
    assert browser.get_text("#caption").endswith("second line")
    browser.press_key("RIGHT")
    assert browser.get_text("#title") == "Slider"
    browser.press_key("LEFT")
    assert browser.get_text("#title") == "Derivation"


def test_swipe_changes_slide_without_revealing_answer(browser, open_slide):
    open_slide(CHOICE, PHONE_SIZE)
    browser.swipe_horizontally(300, 100)
    assert browser.get_text("#title") == "Number"
    browser.swipe_horizontally(100, 300)
    assert browser.get_text("#caption") == "Which?"


def test_margin_matches_sklearn_at_slider_minimum_and_maximum(browser, open_slide):
    open_slide(SLIDER)
    for key in ("HOME", "END"):
        browser.press_key(key, "#controls input")
        estimator = SVC(kernel="linear", C=float(browser.get_text("#controls output").replace(",", "")), tol=1e-9)
        expected_margin = 1 / np.linalg.norm(estimator.fit(X, Y).coef_)
        assert float(browser.get_text("#caption")) == pytest.approx(expected_margin, rel=0.01)


def test_timeline_scrubs_and_plays_to_last_step(browser, open_slide):
    open_slide(TIMELINE)
    first_description = browser.find_element("#plot svg").accessible_name
    browser.press_key("END", "#step")
    last_label = browser.get_text("#step-label")
    assert browser.find_element("#plot svg").accessible_name != first_description
    browser.press_key("LEFT", "#step")
    assert browser.get_text("#step-label") != last_label
    browser.click_element("#play")
    browser.wait_until(lambda: browser.get_text("#play") == "Play")
    assert browser.get_text("#step-label") == last_label


def test_multiple_choice_answer_is_graded(browser, open_slide):
    open_slide(CHOICE, PHONE_SIZE)
    browser.click_element('#answer [value="0"]')
    assert submit_answer(browser) == "Not that one. Count."
    browser.click_element('#answer [value="1"]')
    assert (submit_answer(browser), browser.get_text("#caption")) == ("Right.", "Explained.")


@pytest.mark.parametrize(
    ("slide_index", "feedback_by_text"),
    [
        (NUMBER, {"-1": "sign", "2^3/4": "twice", "1,02": "too large", "1 +": "not a number", "M = 2/√(4)": "Right"}),
        (VECTOR, {"1": "Expected 2 numbers", "(1, 3)": "entry 2", "(1.005, 0)": "Right"}),
    ],
)
def test_numeric_answer_is_graded(browser, open_slide, slide_index, feedback_by_text):
    open_slide(slide_index)
    for text, expected_feedback in feedback_by_text.items():
        browser.find_element("#answer input").clear()
        browser.find_element("#answer input").send_keys(text)
        assert expected_feedback in submit_answer(browser)


def test_low_precision_answer_prompts_for_more_digits(browser, open_slide):
    open_slide(NUMBER)
    answer_key = {"expectedValues": [0.7071], "tolerance": 0.007, "nearMisses": [], "hint": ""}
    script = (RESOURCES / "web" / "answers.js").read_text("utf-8") + "return checkNumber(...arguments);"
    assert "digits" in browser.driver.execute_script(script, answer_key, {"text": "0.7"})
    assert browser.driver.execute_script(script, answer_key, {"text": "0.8"}) == "That is too large."


def test_point_selection_is_graded_and_sufficient_subset_is_accepted(browser, open_slide):
    open_slide(POINTS, PHONE_SIZE)
    assert "support vector" not in browser.find_element("#plot svg").accessible_name
    browser.click_element('[data-row="4"]')
    assert "(5, 1) is outside the margin" in submit_answer(browser)
    browser.press_key("SPACE", '[data-row="4"]')
    browser.click_element('[data-row="0"]')
    assert "3 points to go" in submit_answer(browser)
    browser.click_element('[data-row="2"]')  # (0, 0) and (2, 0) alone give the boundary x1 = 1.
    assert submit_answer(browser) == "Right."


def test_equation_question_reveals_its_answer(browser, open_slide):
    open_slide(EQUATION)
    assert not browser.find_element("#check").is_displayed()
    assert "Answer" not in browser.get_text("#text")
    browser.click_element("#reveal")
    assert browser.get_text("#highlights").startswith("Answer:")


def test_user_text_is_html_escaped(browser, open_slide):
    open_slide(ESCAPING)
    browser.click_element('#answer [value="1"]')
    assert HTML_TEXT in submit_answer(browser)
    assert HTML_TEXT in browser.get_text("#answer")
    browser.click_element("#reveal")
    assert browser.driver.title == browser.get_text("#title") == HTML_TEXT
    for selector in ("#prompt", "#caption", "#plot", "#sidebar", "#slide-list"):
        assert "</script>" in browser.find_element(selector).get_attribute("textContent")
    assert "</script>" in browser.find_element("#plot svg").accessible_name
    assert browser.driver.find_elements("css selector", "i") == []


@pytest.mark.parametrize("size", [PHONE_SIZE, PROJECTOR_SIZE])
def test_plot_fits_viewport_and_hit_targets_align_with_markers(browser, open_slide, tmp_path, size):
    open_slide(POINTS, size)
    assert browser.driver.execute_script("return document.documentElement.scrollWidth") == size[0]
    assert browser.find_element("#plot svg").rect["width"] > size[0] / 2
    browser.driver.save_screenshot(tmp_path / "slide.png")
    target_rect = browser.find_element('[data-row="1"]').rect
    center = int(target_rect["x"] + target_rect["width"] / 2), int(target_rect["y"] + target_rect["height"] / 2)
    assert Image.open(tmp_path / "slide.png").convert("RGB").getpixel(center) == BLUE
