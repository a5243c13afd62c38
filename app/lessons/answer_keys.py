"""Precomputed grading results, with which an exported web page checks answers without fitting."""

import math
from typing import Any

from marginlab.app.document.lesson import Slide
from marginlab.app.document.questions import StudentAnswer
from marginlab.app.lessons.grading import NEAR_MISS_FEEDBACK, Grader, create_grader
from marginlab.core.errors import Refusal
from marginlab.core.progress import Monitor

_MAX_GRADED_SUBSETS = 300


def build_answer_key(slide: Slide, monitor: Monitor) -> dict[str, Any]:
    """Return the JSON-serializable answer key for `slide.question`.

    Its "kind" is "reveal" if grading requires a fit, or if `create_grader` raises `Refusal`.
    """
    question = slide.question
    assert question
    try:
        grader = create_grader(slide, monitor)
    except Refusal:
        return {"kind": "reveal"}
    answer_key: dict[str, Any] = {"kind": question.kind, "hint": question.hint}
    match question.kind:
        case "choice":
            return answer_key | {"correctIndex": question.right}
        case "number" if all(map(math.isfinite, grader.expected_values)):  # JSON has no infinity.
            return answer_key | {
                "expectedValues": grader.expected_values,
                "tolerance": grader.tolerance,
                "nearMisses": NEAR_MISS_FEEDBACK,
            }
        case "points":
            incorrect_rows = set(slide.document.visible_rows.tolist()) - set(grader.solution_rows.tolist())
            return answer_key | {
                "acceptedSets": _find_accepted_sets(grader, slide),
                "feedbackByRow": {row: _grade_rows(grader, slide, (row,)).feedback for row in sorted(incorrect_rows)},
            }
    return {"kind": "reveal"}


def _grade_rows(grader: Grader, slide: Slide, rows: tuple[int, ...]) -> StudentAnswer:
    return grader.grade_answer(StudentAnswer(picks=rows), slide.document)


def _find_accepted_sets(grader: Grader, slide: Slide) -> list[tuple[int, ...]]:
    """Return the solution rows of `grader`, followed by the subsets of them that `grader` also accepts.

    The search is breadth-first, and stops after `_MAX_GRADED_SUBSETS` subsets.
    """
    accepted_sets, graded_sets = [tuple(sorted(grader.solution_rows.tolist()))], set[tuple[int, ...]]()
    for rows in accepted_sets:  # The list grows during the iteration.
        for index in range(len(rows)):
            if (subset := rows[:index] + rows[index + 1 :]) in graded_sets:
                continue
            if len(graded_sets) == _MAX_GRADED_SUBSETS:
                return accepted_sets
            graded_sets.add(subset)
            if _grade_rows(grader, slide, subset).is_right:
                accepted_sets.append(subset)
    return accepted_sets
