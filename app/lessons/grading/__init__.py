"""Grade answers by fitting the slide, so that any valid answer passes. A wrong answer gets a hint based on the fit."""

from marginlab.app.document.lesson import Slide
from marginlab.app.lessons.grading.base import ChoiceGrader, Grader
from marginlab.app.lessons.grading.goals import GoalGrader, describe_permitted_changes
from marginlab.app.lessons.grading.plot_answers import LineGrader, PointsGrader
from marginlab.app.lessons.grading.typed_answers import (
    NEAR_MISS_FEEDBACK,
    EquationGrader,
    NumberGrader,
    describe_answer_format,
)
from marginlab.core.progress import Monitor

__all__ = ["NEAR_MISS_FEEDBACK", "Grader", "create_grader", "describe_answer_format", "describe_permitted_changes"]

_GRADERS: dict[str, type[Grader]] = {
    "choice": ChoiceGrader,
    "number": NumberGrader,
    "equation": EquationGrader,
    "points": PointsGrader,
    "line": LineGrader,
    "goal": GoalGrader,
}


def create_grader(slide: Slide, monitor: Monitor | None = None) -> Grader:
    """Return the grader for the question on `slide`. Raise `Refusal` if the question does not apply to its fit."""
    assert slide.question
    return _GRADERS[slide.question.kind](slide, monitor or Monitor())
