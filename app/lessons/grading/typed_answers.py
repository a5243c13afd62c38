"""Graders for typed answers: numbers and equations."""

import contextlib
import re
from collections.abc import Callable

import numpy as np

from marginlab.app.document.document import Document
from marginlab.app.document.fitting import FitResult
from marginlab.app.document.questions import Question, StudentAnswer
from marginlab.app.lessons.captions import compute_placeholder_value, format_placeholder_value
from marginlab.app.lessons.grading.base import Grader, format_model_equation
from marginlab.core.arrays import FloatArray
from marginlab.core.errors import Refusal
from marginlab.core.expressions import Equation, evaluate_constant_expression
from marginlab.core.formatting import format_count, join_sentences
from marginlab.core.progress import Monitor

_TYPED_RTOL = 0.01  # The relative tolerance of a typed number: three significant digits suffice.
# The feedback for a typed number that equals the solution multiplied by each factor.
NEAR_MISS_FEEDBACK = ((-1, "Check the sign."), (2, "That is twice it."), (0.5, "That is half of it."))
_DECIMAL_LITERAL = re.compile(r"\d*\.\d+")
_MORE_DIGITS_MESSAGE = "That is close, but rounded too much. Give at least 3 significant digits, or a fraction."


def _compute_rounding_bounds(text: str, evaluate_text: Callable[[str], FloatArray]) -> FloatArray:
    """Return the error bound of each entry of `evaluate_text(text)` due to rounding of the decimals in `text`."""
    typed_values = evaluate_text(text)
    bounds = np.zeros_like(typed_values)
    for literal in _DECIMAL_LITERAL.finditer(text):
        # An appended 5 adds half a unit in the last decimal place.
        with contextlib.suppress(Refusal):  # The perturbed expression may be undefined.
            bounds += np.abs(evaluate_text(f"{text[: literal.end()]}5{text[literal.end() :]}") - typed_values)
    return bounds


class NumberGrader(Grader):
    def _compute_solution(self) -> None:
        quantity = self._compute_quantity(self._fit)
        self.solution, self._is_count = (
            format_placeholder_value(self._question.about, quantity),
            isinstance(quantity, int),
        )
        self.expected_values = tuple(np.atleast_1d(np.array(quantity, float)).tolist())
        relative_tolerance = 0.0 if self._is_count else _TYPED_RTOL
        self.tolerance = relative_tolerance * max(map(abs, self.expected_values), default=0.0) + 1e-9

    def _find_error(self, answer: StudentAnswer, submission: Document) -> str:
        expected_values, text = np.array(self.expected_values), answer.text.rpartition("=")[2].strip()
        if not text:
            raise Refusal("The answer field is empty. Type an answer first.")
        actual_values = self._evaluate_numbers(text)
        for factor, feedback in ((1, ""), *NEAR_MISS_FEEDBACK):
            if (np.abs(actual_values - factor * expected_values) <= self.tolerance).all():
                return feedback
        error_bounds = np.maximum(_compute_rounding_bounds(text, self._evaluate_numbers) * (1 + 1e-9), self.tolerance)
        if not self._is_count and (np.abs(actual_values - expected_values) <= error_bounds).all():
            raise Refusal(_MORE_DIGITS_MESSAGE)
        if len(expected_values) > 1:
            return f"Check entry {np.abs(actual_values - expected_values).argmax() + 1}."
        return "That is too large." if actual_values[0] > expected_values[0] else "That is too small."

    def _evaluate_numbers(self, text: str) -> FloatArray:
        """Evaluate the expressions in `text`. Raise `Refusal` unless there is one for each of `expected_values`."""
        expected_count = len(self.expected_values)
        value_texts = [text] if expected_count == 1 else re.split(r"[,;]", re.sub(r"^[(\[](.*)[)\]]$", r"\1", text))
        if len(value_texts) != expected_count:
            raise Refusal(
                f"Expected {format_count(expected_count, 'number')}, separated by commas, but got {len(value_texts)}."
            )
        return np.array(list(map(evaluate_constant_expression, value_texts)), float)


class EquationGrader(Grader):
    def _compute_solution(self) -> None:
        model = self._require_binary_model()
        if not model.linear_function or model.is_constant:
            raise Refusal("This fit's decision boundary is not linear.")
        self._expected_coefficients, self.solution = (
            np.append(model.b, model.w) / np.linalg.norm(model.w),
            format_model_equation(model),
        )

    def _find_error(self, answer: StudentAnswer, submission: Document) -> str:
        if not answer.text.strip():
            raise Refusal("Type an equation first, such as x1 − 2x2 + 1 = 0.")
        actual_coefficients = self._compute_unit_coefficients(answer.text)
        offset_scale = max(abs(self._expected_coefficients[0]), float(np.ptp(self._split.X, axis=0).max()) / 4)
        tolerances = _TYPED_RTOL * np.append(offset_scale, np.ones(len(actual_coefficients) - 1))
        excess_errors = np.abs(actual_coefficients - self._expected_coefficients) - tolerances
        if (excess_errors <= 0).all():
            return ""
        if (excess_errors <= _compute_rounding_bounds(answer.text, self._compute_unit_coefficients)).all():
            raise Refusal(_MORE_DIGITS_MESSAGE)
        if (excess_errors[1:] <= 0).all():
            return "The slope is right, but the line has to shift."
        _, margins = self._compute_line_margins(self._build_submission(answer.text))
        is_separable = not self._require_binary_model().training_errors
        return join_sentences("The slope is not right.", self._describe_misclassification(margins) * is_separable)

    def _build_submission(self, equation_text: str) -> Document:
        return self._document.with_problem(equations=(Equation(equation_text),))

    def _compute_unit_coefficients(self, equation_text: str) -> FloatArray:
        """Return (b, w) of `equation_text`, scaled so that w is a unit vector oriented like the solution's."""
        coefficients, _ = self._compute_line_margins(self._build_submission(equation_text))
        sign = float(np.sign(coefficients[1:] @ self._expected_coefficients[1:])) or 1.0
        return coefficients * (sign / float(np.linalg.norm(coefficients[1:])))


def describe_answer_format(question: Question, fit: FitResult, monitor: Monitor) -> str:
    """Return a hint about the format of a typed answer to `question`, or "" if it takes no text input."""
    if question.kind != "number":
        return "Such as x1 − 2x2 + 1 = 0" if question.kind == "equation" else ""
    value = compute_placeholder_value(fit, question.about, monitor) if fit.model else None
    if isinstance(value, list | tuple) and len(value) > 1:
        return "Two numbers, such as (2, −1/2)" if len(value) == 2 else "Numbers, with commas between them"
    return "An integer" if isinstance(value, int) else "A number, such as 2/7 or sqrt(11)"
