"""The base class of graders, and the grader of multiple-choice questions."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any

import numpy as np

from marginlab.app.document.document import Document
from marginlab.app.document.fitting import FitResult, fit_problem
from marginlab.app.document.lesson import Slide
from marginlab.app.document.questions import StudentAnswer
from marginlab.app.lessons.captions import compute_placeholder_value
from marginlab.app.plotting.layers.graph_paper import MAX_NUMBERED_POINTS
from marginlab.app.plotting.user_curves import build_user_curves, format_line_equation
from marginlab.core.arrays import FloatArray, IntArray, create_empty_indices
from marginlab.core.errors import Refusal
from marginlab.core.formatting import format_vector, join_sentences
from marginlab.core.models import BinaryModel, Model
from marginlab.core.progress import Monitor

DRAGGED_RTOL = 0.02  # The relative tolerance of an answer given by dragging.


class Grader(ABC):
    """The base class of graders for one question.

    `solution` is the correct answer as text, and `solution_rows` holds the row indices of a "points" answer.
    """

    solution: str
    solution_rows: IntArray = create_empty_indices()
    expected_values: tuple[float, ...] = ()  # Set for a number question, as is the absolute `tolerance`.
    tolerance = 0.0

    def __init__(self, slide: Slide, monitor: Monitor) -> None:
        assert slide.question
        self._question, self._document, self._monitor = slide.question, slide.document, monitor
        self._slide = slide
        self._fit, self._split = fit_problem(slide.document.problem, monitor), slide.document.problem.split
        self._compute_solution()

    def grade_answer(self, answer: StudentAnswer, submission: Document) -> StudentAnswer:
        """Return `answer` with its verdict and feedback. `submission` is the student's edited document."""
        try:
            error_message = self._find_error(answer, submission)
        except Refusal as refusal:
            return replace(answer, is_right=False, feedback=str(refusal))
        feedback = join_sentences(error_message, self._question.hint) if error_message else "Right."
        return replace(answer, is_right=not error_message, feedback=feedback)

    @abstractmethod
    def _compute_solution(self) -> None: ...

    @abstractmethod
    def _find_error(self, answer: StudentAnswer, submission: Document) -> str:
        """Return a message that describes the error in `answer`, or "" if it is correct."""

    def _compute_quantity(self, fit: FitResult) -> Any:
        quantity = compute_placeholder_value(fit, self._question.about, self._monitor)
        if not isinstance(quantity, int | float | list | tuple):
            raise Refusal(f"This fit has no quantity called “{self._question.about}”.")
        return quantity

    def _require_binary_model(self) -> BinaryModel:
        if not isinstance(model := self._fit.require_model(), BinaryModel):
            raise Refusal(
                f"A {self._question.kind!r} question requires two classes, but the data has {len(self._split.classes)}."
            )
        return model

    def _compute_line_margins(self, submission: Document) -> tuple[FloatArray, FloatArray]:
        """Return the coefficients of the last line in `submission`, and each training point's signed distance to it.

        The first coefficient is the intercept.
        """
        feature_count, curves = self._split.X.shape[1], build_user_curves(submission)
        if not curves or (normal := curves[-1].compute_normal(feature_count)) is None:
            raise Refusal((curves and curves[-1].error_message) or "The equation is not linear.")
        distances = curves[-1].evaluate_points(self._split.X[self._split.train_rows]) / np.linalg.norm(normal)
        margins = distances * np.where(self._split.codes[self._split.train_rows], 1, -1)
        is_reversed = np.count_nonzero(margins < 0) > np.count_nonzero(margins > 0)
        return np.append(
            curves[-1].evaluate_points(np.zeros((1, feature_count))), normal
        ), -margins if is_reversed else margins

    def _describe_misclassification(self, margins: FloatArray) -> str:
        if margins.min() > 0:
            return ""
        position_text = "on your line" if margins.min() == 0 else "on the wrong side"
        return f"{self._describe_point(self._split.train_rows[margins.argmin()])} is {position_text}."

    @property
    def _has_point_labels(self) -> bool:
        """Whether the graph paper layer is enabled and labels the points with their row numbers."""
        return "paper" in self._document.view.layers and len(self._document.problem.data) <= MAX_NUMBERED_POINTS

    def _describe_point(self, row: int) -> str:
        if self._has_point_labels or self._split.X.shape[1] > 2:
            return f"Point {row + 1}"
        return f"The point at {format_vector(self._split.X[row])}"


class ChoiceGrader(Grader):
    def _compute_solution(self) -> None:
        self.solution = self._question.choices[self._question.right]

    def _find_error(self, answer: StudentAnswer, submission: Document) -> str:
        if not answer.picks:
            raise Refusal("No choice is selected. Choose an answer first.")
        return "" if answer.picks == (self._question.right,) else "Not that one."


def format_model_equation(model: Model) -> str:
    figures = model.figures()
    return format_line_equation(np.array(figures["w"]), figures["b"])
