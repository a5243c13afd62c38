"""Selects and adapts the questions of a lesson for a worksheet."""

from dataclasses import replace

import numpy as np

from marginlab.app.document.lesson import Lesson, Slide
from marginlab.app.document.questions import Question
from marginlab.app.lessons.question_templates import get_paper_prompt

_ANSWER_BOX_LABELS = {"points": "Circle your answer on the plot", "line": "Draw your line on the plot"}


def select_worksheet_slides(lesson: Lesson) -> list[Slide]:
    """Return the printable question slides of `lesson`, each with its prompt set to `get_paper_prompt`.

    A slide's fit is hidden if another question on the worksheet hides the same fit.
    """
    question_slides = [
        (slide, question) for slide in lesson.slides if (question := slide.question) and is_printable(question)
    ]
    hidden_fit_slides = [slide for slide, question in question_slides if question.shows == "points"]
    worksheet_slides = []
    for slide, question in question_slides:
        reveals_answer = any(_has_same_fit(slide, other_slide) for other_slide in hidden_fit_slides)
        visibility = "points" if reveals_answer else question.shows
        paper_question = replace(question, prompt=get_paper_prompt(question), shows=visibility)
        worksheet_slides.append(replace(slide, question=paper_question, controls=()))
    return worksheet_slides


def is_computer_only(question: Question) -> bool:
    """Return whether `question` is a goal question with neither `goal.added_points` nor `paper_prompt`."""
    return question.kind == "goal" and not question.goal.added_points and not question.paper_prompt


def is_printable(question: Question) -> bool:
    """Return whether a worksheet includes `question`."""
    return question.is_on_worksheet and not is_computer_only(question)


def get_answer_box_label(question: Question) -> str:
    """Return the heading of the box in which `question` is answered on a worksheet."""
    if question.kind == "goal" and question.goal.added_points:
        return "Mark your answer on the plot"
    return _ANSWER_BOX_LABELS.get(question.kind, "Your answer")


def _has_same_fit(slide: Slide, other_slide: Slide) -> bool:
    """Return whether `slide` displays the final fit of the learner and the points of `other_slide`."""
    problem, other_problem = slide.document.problem, other_slide.document.problem
    return (
        slide.document.view.step in (None, -1)
        and (problem.learner, problem.selection) == (other_problem.learner, other_problem.selection)
        and np.array_equal(problem.data.X, other_problem.data.X)
        and np.array_equal(problem.data.codes, other_problem.data.codes)
    )
