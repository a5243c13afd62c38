"""Authoring support: a template for each kind of question, and validation of a question against its slide."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from marginlab.app.document.document import Document
from marginlab.app.document.fitting import FitResult
from marginlab.app.document.lesson import Slide, create_slide
from marginlab.app.document.questions import Goal, Question, StudentAnswer
from marginlab.app.lessons.captions import collect_placeholder_values
from marginlab.app.lessons.grading import Grader, create_grader
from marginlab.app.lessons.quantities import QUANTITY_DESCRIPTIONS, describe_quantity
from marginlab.app.plotting.user_curves import create_default_line
from marginlab.core.errors import Refusal
from marginlab.core.formatting import format_count, format_number
from marginlab.core.progress import Monitor

_SUBJECT_PROMPTS = {
    "support vectors": "Click the support vectors.",
    "mistakes": "Click the misclassified points.",
    "next mistake": "Click the point that causes the next update.",
    "separating": "Drag the line so that it separates the classes.",
    "widest": "Drag the line as far as you can from both classes.",
}
_PAPER_PROMPTS = {
    "support vectors": "Circle the support vectors.",
    "mistakes": "Circle the misclassified points.",
    "next mistake": "Circle the point that causes the next update.",
    "separating": "Draw a line that separates the classes.",
    "widest": "Draw the separating line that is farthest from both classes.",
}


def get_question_quantities(fit: FitResult, current_quantity: str = "") -> dict[str, str]:
    """Return the description of each quantity that applies to `fit`, by name. `current_quantity` is always included."""
    figures = collect_placeholder_values(fit)

    def is_applicable(name: str) -> bool:
        if name.startswith("test_"):
            return len(fit.split.test_rows) > 0 and fit.learner.task.has_labels(fit.split)
        is_required = name == "errors" and (fit.model is None or fit.learner.task.has_classes)
        return is_required or figures.get(name) is not None

    names = [*filter(is_applicable, QUANTITY_DESCRIPTIONS), *filter(None, [current_quantity])]
    return {name: QUANTITY_DESCRIPTIONS.get(name, name) for name in names}


def build_question_templates(fit: FitResult) -> dict[str, Question]:
    """Return the questions that apply to `fit`, keyed by menu label."""
    quantities = get_question_quantities(fit)
    goal_quantity, goal = _choose_default_goal(fit, quantities)
    questions = {
        "A choice": Question("choice", "", shows="everything", choices=("It moves", "It stays where it is")),
        "A number": Question("number", "", next(iter(quantities))),
        "The boundary's equation": Question("equation", ""),
        "Pick the support vectors": Question("points", "", "support vectors"),
        "Pick the mistakes": Question("points", "", "mistakes", "boundary"),
        "Pick the next mistake": Question("points", "", "next mistake", "boundary"),
        "Place a separating line": Question("line", "", "separating"),
        "Place the widest line": Question("line", "", "widest"),
        "Make it so": Question("goal", "", goal_quantity, "everything", goal=goal),
    }
    required_quantities = {"support vectors": "support_vectors", "next mistake": "updates"}
    return {
        name: replace(question, prompt=_build_default_prompt(question))
        for name, question in questions.items()
        if question.about not in required_quantities or required_quantities[question.about] in quantities
        if fit.learner.task.has_classes or not _is_classification_question(question)
    }


def _is_classification_question(question: Question) -> bool:
    """Return whether `question` refers to a decision boundary or to misclassified points."""
    return question.kind in ("equation", "line") or question.about in ("mistakes", "errors")


def _choose_default_goal(fit: FitResult, quantities: Collection[str]) -> tuple[str, Goal]:
    if "test_errors" in quantities:
        return "test_errors", Goal("at most")
    if "margin" in quantities:
        return "margin", Goal("at most", 0.5, is_relative=True, added_points=1)
    has_errors = fit.model is not None and fit.model.training_errors > 0
    return "errors", Goal("at most") if has_errors else Goal("at least", 1.0, added_points=1)


def _build_default_prompt(question: Question) -> str:
    quantity = describe_quantity(question.about)
    match question.kind:
        case "choice":
            return "What will happen to the boundary?"
        case "number":
            return f"What is {quantity}?"
        case "equation":
            return "What is the equation of the boundary?"
        case "goal":
            goal = question.goal
            subject = goal.setting.replace("_", " ") or "the settings"
            action_text = (
                f"Add {format_count(goal.added_points, 'point')}" if goal.added_points else f"Change {subject}"
            )
            relation_text = "" if goal.relation == "equals" else f"{goal.relation} "
            relative_suffix = " times what it is now" if goal.is_relative else ""
            return f"{action_text} so that {quantity} is {relation_text}{format_number(goal.value)}{relative_suffix}."
    return _SUBJECT_PROMPTS[question.about]


def get_paper_prompt(question: Question) -> str:
    """Return the worksheet prompt of `question`.

    It is `question.paper_prompt` if set, the `_PAPER_PROMPTS` entry for a default prompt, or else `question.prompt`.
    """
    is_default = question.prompt == _SUBJECT_PROMPTS.get(question.about)
    return question.paper_prompt or (_PAPER_PROMPTS[question.about] if is_default else question.prompt)


def sync_default_prompt(old_question: Question, new_question: Question) -> Question:
    """Return `new_question`, with its prompt regenerated unless the author has edited the default prompt."""
    return (
        replace(new_question, prompt=_build_default_prompt(new_question))
        if new_question.prompt == old_question.prompt == _build_default_prompt(old_question)
        else new_question
    )


def attach_question(slide: Slide, question: Question | None) -> Slide:
    """Return `slide` with `question` and the plot state that it requires. An edited prompt and the hint are kept."""
    document, old_question = slide.document, slide.question
    if (
        old_question
        and old_question.kind == "line"
        and not (question and question.kind == "line")
        and _has_draggable_line(document)
    ):
        document = document.with_equation(len(document.problem.equations) - 1, None)
    if question is None:
        return replace(slide, document=document, question=None, answer=StudentAnswer())
    if question.kind == "line" and len(document.axes) > 1 and not _has_draggable_line(document):
        document = document.with_projection("slice")
        document = document.with_equation(len(document.problem.equations), create_default_line(document))
    if question.about == "next mistake" and document.view.step is None:
        document = document.with_view(step=0)
    if old_question:
        prompt = question.prompt if old_question.prompt == _build_default_prompt(old_question) else old_question.prompt
        question = replace(
            question,
            prompt=prompt,
            hint=old_question.hint,
            outcome=old_question.outcome,
            paper_prompt=old_question.paper_prompt,
            is_on_worksheet=old_question.is_on_worksheet,
        )
        if old_question.kind == question.kind == "choice":
            question = old_question
    elif slide.show == (default_slide := create_slide(document)).show and slide.controls == default_slide.controls:
        # Remove the default sidebar items to leave space for the question. A goal keeps its statistics and controls.
        is_goal = question.kind == "goal"
        controls = slide.controls if is_goal and not question.goal.added_points else ()
        slide = replace(slide, show=("stats",) if is_goal else (), controls=controls)
    has_plot = slide.has_plot or question.kind != "choice"
    return replace(slide, document=document, question=question, answer=StudentAnswer(), has_plot=has_plot)


def _has_draggable_line(document: Document) -> bool:
    return bool(document.problem.equations and document.problem.equations[-1].handles)


class QuestionValidation(NamedTuple):
    solution: str = ""
    error_message: str = ""  # The authoring error, or "" if the question is valid.


def validate_question(slide: Slide, monitor: Monitor) -> QuestionValidation:
    try:
        grader = create_grader(slide, monitor)
    except Refusal as refusal:
        return QuestionValidation(error_message=str(refusal))
    return QuestionValidation(grader.solution, _find_authoring_error(slide, grader))


def _find_authoring_error(slide: Slide, grader: Grader) -> str:
    question, document = slide.question, slide.document
    assert question
    if question.kind == "choice" and not all(map(str.strip, question.choices)):
        return "Every choice must have text, but one is blank."
    if question.kind == "line" and not (_has_draggable_line(document) and "hand" in document.view.layers):
        return "A line question requires a draggable line. Add one with Draw → A line to drag."
    if question.kind in ("line", "goal") and grader.grade_answer(StudentAnswer(), document).is_right:
        return "The slide's initial state already solves the question. " + (
            "Move the line." if question.kind == "line" else "Set a stricter goal."
        )
    if question.kind == "goal" and question.outcome:
        graded_outcome = grader.grade_answer(StudentAnswer(), question.outcome)
        return "" if graded_outcome.is_right else f"The solution does not meet the goal. {graded_outcome.feedback}"
    return ""
