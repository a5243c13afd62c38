"""Grading of answers, solution texts, and generated question variants."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from sklearn.svm import SVC

from marginlab.app.document.document import Document
from marginlab.app.document.lesson import Slide
from marginlab.app.document.questions import Goal, Question, StudentAnswer
from marginlab.app.io.serialization import load_lesson
from marginlab.app.lessons.grading import create_grader
from marginlab.app.lessons.question_variants import generate_variant, has_variant_generator
from marginlab.core import SVM, MaximalMargin, Monitor, Perceptron, Refusal
from marginlab.core.datasets import built_in
from marginlab.core.datasets.dataset import Dataset

# The maximal margin boundary is x1 = 1, with all four corners on its margins.
SQUARE_DATASET = Dataset.from_arrays(
    "Square", ("x1", "x2"), np.array([[0.0, 0], [0, 2], [2, 0], [2, 2], [5, 1]]), "AB", np.array([0, 0, 1, 1, 1])
)
MAX_MARGIN_DOCUMENT = Document.from_dataset(SQUARE_DATASET, MaximalMargin())


def grade_answer(question, text="", picks=(), submission=MAX_MARGIN_DOCUMENT):
    return create_grader(Slide(MAX_MARGIN_DOCUMENT, question=question)).grade_answer(
        StudentAnswer(text, picks), submission
    )


@pytest.mark.parametrize("text", ["x1 = 1", "1 − x₁ = 0", "3x - 3 = 0", "x1/2 + 0x2 = 1/2", "2,5x1 = 2,5"])
def test_equivalent_forms_of_equation_are_accepted(text):
    assert grade_answer(Question("equation", ""), text).is_right


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("x1 = 1.2", "shift"),
        ("x1 + x2 = 1", "slope"),
        ("x1^2 = 1", "equation is not linear"),
        ("x3 = 1", "no x3"),
        ("", "Type"),
    ],
)
def test_incorrect_equation_feedback_contains_specific_hint(text, hint):
    answer = grade_answer(Question("equation", ""), text)
    assert (answer.is_right, hint in answer.feedback) == (False, True)


def test_answer_is_never_executed(tmp_path):
    answer = grade_answer(Question("number", "", "margin"), f"open('{tmp_path / 'ran'}', 'w')")
    assert ("is not a number" in answer.feedback, list(tmp_path.iterdir())) == (True, [])


@pytest.mark.parametrize(
    ("picks", "is_right"), [((0, 1, 2, 3), True), ((0, 2), True), ((0, 3), False), ((0, 2, 4), False)]
)
def test_any_subset_that_gives_same_fit_is_accepted_as_support_vectors(picks, is_right):
    assert grade_answer(Question("points", "", "support vectors"), picks=picks).is_right == is_right


def test_goal_cannot_be_met_by_moving_existing_points():
    halve_margin_question = Question("goal", "", "margin", goal=Goal(value=0.5, is_relative=True, added_points=1))
    scaled_document = MAX_MARGIN_DOCUMENT.with_problem(data=replace(SQUARE_DATASET, X=SQUARE_DATASET.X / 2))
    assert (
        "original points must not be changed"
        in grade_answer(halve_margin_question, submission=scaled_document).feedback
    )


@pytest.mark.parametrize(
    ("learner", "question", "expected_cause"),
    [
        (SVM(kernel="radial"), Question("equation", ""), "boundary is not linear"),
        (Perceptron(), Question("number", "", "margin"), "no quantity called"),
        (SVM(), Question("line", "", "widest"), "not separable"),
    ],
)
def test_inapplicable_question_is_refused(learner, question, expected_cause):
    with pytest.raises(Refusal, match=expected_cause):
        create_grader(Slide(Document.from_dataset(built_in("lab"), learner), question=question))


@pytest.mark.parametrize(
    "slide", [*filter(has_variant_generator, load_lesson("exercises").slides)], ids=lambda slide: slide.title
)
def test_variant_is_new_reproducible_and_integer_valued(slide):
    first_variant = generate_variant(slide, Monitor())
    second_variant = generate_variant(first_variant, Monitor())
    data = first_variant.document.data
    assert np.array_equal(data.X, generate_variant(slide, Monitor()).document.data.X)
    assert not np.array_equal(data.X, second_variant.document.data.X)
    assert np.array_equal(data.X, data.X.round())
    if slide.question.about == "margin":
        margin = 1 / np.linalg.norm(SVC(kernel="linear", C=1e6, tol=1e-8).fit(data.X, data.codes).coef_)
        assert float(create_grader(first_variant).solution) == approx(margin, rel=5e-3)


def test_solution_lists_row_numbers_only_if_plot_labels_them():
    question = Question("points", "", "support vectors")
    three_point_document = Document.from_dataset(
        Dataset.from_arrays("", ("x1", "x2"), SQUARE_DATASET.X[[0, 2, 4]], "AB", np.array([0, 1, 1])), MaximalMargin()
    )
    assert create_grader(Slide(three_point_document, question=question)).solution == "The 2 ringed points"
    assert (
        create_grader(Slide(three_point_document.with_layer("paper", True), question=question)).solution
        == "Points 1, 2"
    )


def test_goal_solution_describes_changes():
    def get_solution(initial_document, outcome_document):
        question = Question("goal", "", "margin", goal=Goal("at most", 0.5, is_relative=True), outcome=outcome_document)
        return create_grader(Slide(initial_document, question=question)).solution

    extended_data = Dataset.from_arrays(
        "", ("x1", "x2"), np.vstack([SQUARE_DATASET.X, [1, 1]]), "AB", np.append(SQUARE_DATASET.codes, 1)
    )
    soft_margin_document = Document.from_dataset(SQUARE_DATASET, SVM(cost=0.01))
    assert (
        get_solution(MAX_MARGIN_DOCUMENT, MAX_MARGIN_DOCUMENT.with_problem(data=extended_data))
        == "For example, a point of class B at (1, 1)"
    )
    assert get_solution(soft_margin_document, soft_margin_document.with_params(cost=20.0)) == "For example, C = 20"
    assert get_solution(MAX_MARGIN_DOCUMENT, None) == "Whatever makes the margin at most 0.5"


@pytest.mark.parametrize(
    ("lesson", "slide_number", "solution", "other_change"),
    [
        ("exercises", 15, {"cost": 0.005}, {"kernel": "radial", "gamma": 100.0}),
        ("exercises", 15, {"cost": 0.005}, {"square_terms": True}),
        ("exercises", 16, {"gamma": 2.0}, {"cost": 5.0}),
        ("learning-rate", 5, {"eta": 0.03}, {"epochs": 1000}),
    ],
)
def test_built_in_goal_accepts_only_requested_parameter(lesson, slide_number, solution, other_change):
    slide = load_lesson(lesson).slides[slide_number - 1]
    grader, solved_document = create_grader(slide), slide.document.with_params(**solution)
    assert grader.grade_answer(StudentAnswer(), solved_document).is_right
    for document in (slide.document, solved_document):
        answer = grader.grade_answer(StudentAnswer(), document.with_params(**other_change))
        assert (answer.is_right, answer.feedback[:11]) == (False, "Change only")


@pytest.mark.parametrize(
    ("initial_learner", "setting", "controls", "changes", "is_accepted"),
    [
        (SVM(), "cost", ("kernel", "cost"), {"cost": 5.0}, True),
        (SVM(), "cost", ("kernel", "cost"), {"kernel": "radial"}, False),
        (SVM(), "", ("kernel", "cost"), {"kernel": "radial"}, True),
        (SVM(), "", ("kernel", "cost"), {"balance": True}, False),
        (SVM(), "", (), {"balance": True}, True),
        (SVM(budget=1), "cost", (), {"cost": 5.0}, True),
        (SVM(kernel="radial"), "gamma", (), {"gamma": 5.0}, True),
        (SVM(kernel="radial"), "cost", (), {"gamma": 5.0}, False),
    ],
)
def test_authored_goal_restricts_adjustable_parameters(initial_learner, setting, controls, changes, is_accepted):
    document = Document.from_dataset(SQUARE_DATASET, initial_learner)
    always_satisfied_question = Question("goal", "", "errors", goal=Goal("at least", 0, setting=setting))
    grader = create_grader(Slide(document, controls=controls, question=always_satisfied_question))
    assert grader.grade_answer(StudentAnswer(), document.with_params(**changes)).is_right == is_accepted
    assert (
        "algorithm must not be changed"
        in grader.grade_answer(StudentAnswer(), document.with_learner(Perceptron())).feedback
    )


def test_goal_for_added_points_refuses_changed_parameter():
    question = Question("goal", "", "errors", goal=Goal("at least", 0, added_points=1))
    assert grade_answer(question).is_right
    assert (
        "Keep the slide's parameters"
        in grade_answer(question, submission=MAX_MARGIN_DOCUMENT.with_params(kernel="radial")).feedback
    )
