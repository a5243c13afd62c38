"""The grader of goal questions, which are answered by adding points or changing parameters."""

import contextlib

import numpy as np

from marginlab.app.document.document import Document, ProblemSpec
from marginlab.app.document.fitting import FitResult, fit_problem
from marginlab.app.document.learner_settings import freeze_implied_params
from marginlab.app.document.lesson import Slide
from marginlab.app.document.questions import StudentAnswer
from marginlab.app.lessons.captions import format_placeholder_value
from marginlab.app.lessons.grading.base import DRAGGED_RTOL, Grader
from marginlab.app.lessons.quantities import describe_quantity
from marginlab.core.errors import Refusal
from marginlab.core.formatting import format_count, format_list, format_number, format_vector
from marginlab.core.parameters import get_parameter_specs


class GoalGrader(Grader):
    def _compute_solution(self) -> None:
        goal, outcome = self._question.goal, self._question.outcome
        self._adjustable_parameters = _get_adjustable_parameters(self._slide)
        self._target = goal.value * (self._compute_scalar_quantity(self._fit) if goal.is_relative else 1)
        self._target_text = f"{goal.relation.replace('equals', 'about')} {format_number(self._target)}"
        self._quantity_text = describe_quantity(self._question.about)
        changes = _describe_changes(self._document.problem, outcome.problem) if outcome else []
        self.solution = (
            f"For example, {' and '.join(changes)}"
            if changes
            else f"Whatever makes {self._quantity_text} {self._target_text}"
        )

    def _check_learner(self, submitted_problem: ProblemSpec) -> None:
        """Raise `Refusal` if `submitted_problem` changes the algorithm or a non-adjustable parameter."""
        initial_learner, learner = self._document.problem.learner, submitted_problem.learner
        if learner.name != initial_learner.name:
            raise Refusal("The slide's algorithm must not be changed. Press R to restore it.")
        # One edit can imply another: a cost clears the budget, and a new point replaces the budget by its cost.
        reference_learners = (
            [initial_learner, freeze_implied_params(initial_learner, self._fit.model)]
            if self._fit.model
            else [initial_learner]
        )
        for name in self._adjustable_parameters:
            with contextlib.suppress(Refusal):  # The value is valid only together with another change.
                reference_learners.append(self._document.with_params(**{name: getattr(learner, name)}).problem.learner)
        for name, spec in learner.get_active_parameters().items():
            value = spec.normalize_value(getattr(learner, name))
            is_exempt = name in self._adjustable_parameters or name in dict(submitted_problem.auto_params)
            if not is_exempt and all(
                spec.normalize_value(getattr(reference_learner, name)) != value
                for reference_learner in reference_learners
            ):
                labels = [
                    _get_label_symbol(get_parameter_specs(type(initial_learner))[adjustable_name].label)
                    for adjustable_name in self._adjustable_parameters
                ]
                constraint_text = f"Change only {format_list(labels)}" if labels else "Keep the slide's parameters"
                raise Refusal(f"{constraint_text}: “{spec.label}” must not be changed. Press R to restore it.")

    def _compute_scalar_quantity(self, fit: FitResult) -> float:
        if isinstance(value := self._compute_quantity(fit), list | tuple):
            raise Refusal(
                f"The goal's quantity must be a scalar, but “{self._question.about}” has {len(value)} entries."
            )
        return float(value)

    def _find_error(self, answer: StudentAnswer, submission: Document) -> str:
        goal, initial_problem, submitted_problem = self._question.goal, self._document.problem, submission.problem
        row_count = len(initial_problem.data)
        array_pairs = zip(
            *(
                (data.X[:row_count], data.codes[:row_count], data.is_test[:row_count])
                for data in (initial_problem.data, submitted_problem.data)
            ),
            strict=True,
        )
        if (
            not all(np.array_equal(*pair) for pair in array_pairs)
            or submitted_problem.selection != initial_problem.selection
        ):
            raise Refusal("The slide's original points must not be changed. Press R to restore them.")
        if len(submitted_problem.data) > row_count + goal.added_points:
            raise Refusal(
                f"You may add {format_count(goal.added_points, 'point') if goal.added_points else 'no points'}."
            )
        self._check_learner(submitted_problem)
        value, target = self._compute_scalar_quantity(fit_problem(submitted_problem, self._monitor)), self._target
        tolerance = (DRAGGED_RTOL if goal.relation == "equals" else 1e-9) * abs(target) + 1e-9
        is_above_target, is_below_target = value > target + tolerance, value < target - tolerance
        if (is_above_target and goal.relation != "at least") or (is_below_target and goal.relation != "at most"):
            subject_text = self._quantity_text[0].upper() + self._quantity_text[1:]
            return f"{subject_text} is {format_number(value)} now, and has to be {self._target_text}."
        return ""


def _get_adjustable_parameters(slide: Slide) -> list[str]:
    """Return the names of the parameters that an answer to the goal on `slide` may change.

    If `goal.setting` is empty, return the slide's controls and the parameters that the author's solution changes.
    If the slide has no parameter controls, return all parameter names.
    """
    assert slide.question
    goal, outcome, learner = slide.question.goal, slide.question.outcome, slide.document.problem.learner
    if goal.added_points:
        return []
    if goal.setting:
        if goal.setting not in learner.get_active_parameters():
            raise Refusal(f"This fit has no parameter called “{goal.setting}”.")
        return [goal.setting]
    parameter_names = list(get_parameter_specs(type(learner)))
    if not set(parameter_names) & set(slide.controls):
        return parameter_names
    requested_learner = slide.document.problem.requested_learner
    solution_learner = outcome.problem.requested_learner if outcome else requested_learner
    return [
        name
        for name in parameter_names
        if name in slide.controls or getattr(solution_learner, name, None) != getattr(requested_learner, name)
    ]


def describe_permitted_changes(slide: Slide) -> str:
    """Return a sentence that names the changes that the goal on `slide` permits, or "" if the goal is invalid."""
    assert slide.question
    if point_count := slide.question.goal.added_points:
        return f"You may add {format_count(point_count, 'point')}."
    try:
        parameter_names = _get_adjustable_parameters(slide)
    except Refusal:
        return ""
    specs = get_parameter_specs(type(slide.document.problem.learner))
    if len(parameter_names) == len(specs):
        return "You may change any setting of the algorithm."
    return (
        f"You may change {format_list([_get_label_symbol(specs[name].label) for name in parameter_names], len(specs))}."
    )


def _describe_changes(initial_problem: ProblemSpec, final_problem: ProblemSpec) -> list[str]:
    """Return one phrase per point that `final_problem` adds to `initial_problem`.

    If no point is added, return one phrase per changed parameter.
    """
    data, old_learner, new_learner = final_problem.data, initial_problem.learner, final_problem.learner
    if len(data) > len(initial_problem.data):
        position_texts = (f" at {format_vector(x)}" if len(x) <= 3 else "" for x in data.X[len(initial_problem.data) :])
        codes = data.codes[len(initial_problem.data) :]
        return [
            f"a point of class {data.classes[code]}{position_text}"
            for code, position_text in zip(codes, position_texts, strict=True)
            if code >= 0
        ]
    return [
        f"{_get_label_symbol(spec.label)} = {format_placeholder_value(name, value)}"
        for name, spec in new_learner.get_active_parameters().items()
        if (value := getattr(new_learner, name)) is not None and value != getattr(old_learner, name, None)
    ]


def _get_label_symbol(label: str) -> str:
    """Return the one-letter symbol that ends `label`, or else `label` in lower case.

    >>> _get_label_symbol("Learning rate η"), _get_label_symbol("Epochs")
    ('η', 'epochs')
    """
    return label[-1] if len(label.split()[-1]) == 1 else label.lower()
