"""Describes a student's answers and score, for a printed lesson."""

from collections.abc import Sequence

from marginlab.app.document.lesson import Slide
from marginlab.app.lessons.markup import escape_markup


def describe_student_answer(slide: Slide, choices: Sequence[str]) -> str:
    """Return markup with the student's answer to `slide` and its verdict, or "" if the question is unanswered.

    `choices` are the question's choices, with their placeholders substituted.
    """
    answer = slide.answer
    if not _is_attempted(slide):
        return ""
    if answer.picks and choices:
        answer_markup = ", ".join(choice for index, choice in enumerate(choices) if index in answer.picks)
    elif answer.picks:
        answer_markup = f"point{'s' * (len(answer.picks) > 1)} {', '.join(str(row + 1) for row in answer.picks)}"
    else:
        answer_markup = escape_markup(answer.text) or ("as plotted" if answer.work else "none")
    verdict = "correct" if answer.is_right else "incorrect" if answer.feedback else "not checked"
    if answer.has_correct_attempt and not answer.is_right:
        verdict += "; correct in a practice attempt"
    return f"**Your answer:** {answer_markup} ({verdict})"


def format_score(slides: Sequence[Slide]) -> str:
    """Return the number of correctly answered questions among `slides` as text, or "" if none was attempted."""
    if not any(map(_is_attempted, slides)):
        return ""
    correct_count = sum(slide.answer.has_correct_attempt for slide in slides)
    return f"Score: {correct_count} of {sum(slide.question is not None for slide in slides)}"


def _is_attempted(slide: Slide) -> bool:
    answer = slide.answer
    return bool(slide.question and (answer.text or answer.picks or answer.feedback or answer.has_correct_attempt))
