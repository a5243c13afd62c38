"""The form for editing a slide's question, which also displays the computed solution."""

import contextlib
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QRadioButton, QWidget

from marginlab.app.document.lesson import Slide
from marginlab.app.document.questions import MAX_CHOICES, Question
from marginlab.app.gui.editor.fields import BoundLineEdit
from marginlab.app.gui.session.lesson_editor import LessonEditor
from marginlab.app.gui.widgets import (
    Dropdown,
    SessionPanel,
    create_button,
    create_hbox,
    create_label,
    create_vbox,
    set_properties,
    wrap_in_frame,
)
from marginlab.app.lessons.question_templates import QuestionValidation, get_question_quantities, validate_question
from marginlab.app.lessons.question_variants import has_variant_generator
from marginlab.app.lessons.worksheets import is_computer_only
from marginlab.core import Refusal
from marginlab.core.expressions import evaluate_constant_expression
from marginlab.core.formatting import format_count, format_number
from marginlab.core.validation import MAX_ABS_VALUE

_INSTRUCTIONS = {
    "slide": "Write the question on the slide. Only you see the whole fit now.",
    "outcome": "Write the explanation on the slide, and change the plot if the answer needs it.",
}
_VISIBILITY_TITLES = {
    "points": "The points only",
    "boundary": "The points and the boundary",
    "everything": "Everything",
}
_RELATION_TITLES = {"equals": "Equal to", "at most": "At most", "at least": "At least"}
_CONSTRAINT_TITLES = {
    0: "Changing the settings",
    **{count: f"Adding {format_count(count, 'point')}" for count in (1, 2, 3, 5)},
}


def _create_section(heading: str, *widgets: Any) -> QWidget:
    return wrap_in_frame(create_vbox(create_label(heading, "heading"), *widgets, spacing=4))


def _create_checkbox(text: str) -> QCheckBox:
    return set_properties(QCheckBox(text), accessibleName=text, focusPolicy=Qt.FocusPolicy.TabFocus)


class _ChoiceList(QWidget):
    """An editor for `Question.choices`. Text in the last row appends a choice, and blank choices are removed."""

    def __init__(self, lesson_editor: LessonEditor) -> None:
        super().__init__()
        self._lesson_editor, self._question = lesson_editor, Question("equation", "")
        self._radio_buttons = [
            set_properties(QRadioButton(), accessibleName=f"Choice {index + 1} is right")
            for index in range(MAX_CHOICES)
        ]
        self._fields = [
            BoundLineEdit(f"Choice {index + 1}", partial(self._set_choice_text, index), "Another choice")
            for index in range(MAX_CHOICES)
        ]
        self._rows = [
            wrap_in_frame(create_hbox(*pair, spacing=2)) for pair in zip(self._radio_buttons, self._fields, strict=True)
        ]
        self.setLayout(create_vbox(*self._rows, spacing=4))
        for index, (radio_button, field) in enumerate(zip(self._radio_buttons, self._fields, strict=True)):
            radio_button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            radio_button.clicked.connect(partial(self._set_correct_choice, index))
            field.editingFinished.connect(self._remove_blank_choices)

    def sync_question(self, question: Question) -> None:
        self._question, choice_count = question, len(question.choices)
        for index, (radio_button, field, row) in enumerate(
            zip(self._radio_buttons, self._fields, self._rows, strict=True)
        ):
            set_properties(radio_button, checked=index == question.right, enabled=index < choice_count)
            field.sync_text(question.choices[index] if index < choice_count else "")
            row.setVisible(index <= choice_count)

    def _set_correct_choice(self, choice_index: int, *_: object) -> None:
        self._lesson_editor.update_question("Mark the right choice", right=choice_index)
        self.sync_question(self._question)

    def _set_choice_text(self, choice_index: int, text: str) -> None:
        choices = self._question.choices
        self._lesson_editor.update_question(
            "Type choices", coalesce=True, choices=(*choices[:choice_index], text, *choices[choice_index + 1 :])
        )

    def _remove_blank_choices(self) -> None:
        choices, correct_index = self._question.choices, self._question.right
        kept_indices = [index for index, text in enumerate(choices) if text.strip() or index == correct_index]
        if 2 <= len(kept_indices) < len(choices) and self.isVisible():
            kept_choices = tuple(choices[index] for index in kept_indices)
            self._lesson_editor.update_question(
                "Type choices", coalesce=True, choices=kept_choices, right=kept_indices.index(correct_index)
            )


class QuestionForm(SessionPanel):
    def __init__(self, lesson_editor: LessonEditor) -> None:
        super().__init__(session := lesson_editor.session)
        self._lesson_editor, self._validation_worker, self._validated_key = (
            lesson_editor,
            session.jobs.create_worker(),
            object(),
        )
        update_question = partial(lesson_editor.update_question, "Change question")
        self._instructions_label = create_label("", "muted", word_wrap=True)
        self._choice_list = _ChoiceList(lesson_editor)
        self._quantity_dropdown, self._visibility_dropdown = (
            Dropdown("Ask for"),
            Dropdown("Shown before the answer", _VISIBILITY_TITLES),
        )
        self._quantity_dropdown.value_selected.connect(lambda name: update_question(about=name))
        self._visibility_dropdown.value_selected.connect(lambda visibility: update_question(shows=visibility))
        self._relation_dropdown, self._constraint_dropdown = Dropdown("Comparison", _RELATION_TITLES), Dropdown("By")
        self._relation_dropdown.setMinimumContentsLength(8)
        self._relation_dropdown.value_selected.connect(lambda relation: self._update_goal(relation=relation))
        self._constraint_dropdown.value_selected.connect(self._set_goal_constraint)
        self._goal_edit, self._relative_checkbox = (
            BoundLineEdit("Goal", self._set_goal_from_text),
            _create_checkbox("Times its current value"),
        )
        self._relative_checkbox.clicked.connect(lambda is_checked: self._update_goal(is_relative=is_checked))
        self._hint_edit = BoundLineEdit(
            "Hint", lambda text: lesson_editor.update_question("Type hint", coalesce=True, hint=text), "None"
        )
        self._worksheet_checkbox = _create_checkbox("Print on worksheets")
        self._worksheet_checkbox.clicked.connect(lambda is_checked: update_question(is_on_worksheet=is_checked))
        self._paper_prompt_edit = BoundLineEdit(
            "Wording for paper",
            lambda text: lesson_editor.update_question("Type wording for paper", coalesce=True, paper_prompt=text),
        )
        self._variants_checkbox = set_properties(
            _create_checkbox("Offer “Another one”"), toolTip="Students can try again on fresh points"
        )
        self._variants_checkbox.clicked.connect(lambda is_checked: update_question(seed=0 if is_checked else None))
        self._clear_outcome_button = create_button("Keep the question's plot", lesson_editor.clear_outcome)
        self.solution_label = create_label("", "sentence", word_wrap=True)
        self.error_label = create_label("", "fault", word_wrap=True)

        goal_widgets = (
            create_hbox(self._relation_dropdown, self._goal_edit),
            self._relative_checkbox,
            create_label("By", "heading"),
            self._constraint_dropdown,
        )
        self._kinds_by_section = {
            _create_section("Choices, with the right one marked", self._choice_list): ("choice",),
            _create_section("Ask for", self._quantity_dropdown): ("number", "goal"),
            _create_section("Goal condition", *goal_widgets): ("goal",),
        }
        self._question_settings = wrap_in_frame(
            create_vbox(
                *self._kinds_by_section,
                _create_section("Shown before the answer", self._visibility_dropdown),
                _create_section("Hint after a wrong answer", self._hint_edit),
                self._variants_checkbox,
                wrap_in_frame(create_vbox(self._worksheet_checkbox, self._paper_prompt_edit, spacing=4)),
                spacing=10,
            )
        )
        answer_section = _create_section("Answer", self.solution_label, self.error_label)
        widgets = self._instructions_label, answer_section, self._question_settings, self._clear_outcome_button, None
        self.setLayout(create_vbox(*widgets, spacing=10, margins=(14, 4)))

    def sync_with_session(self) -> None:
        state, lesson_session = self.session.store.state, self.session.store.lesson_session
        if not (lesson_session.is_editing and (slide := state.effective_slide) and (question := slide.question)):
            return
        self._instructions_label.setText(_INSTRUCTIONS[lesson_session.mode])
        self._question_settings.setVisible(lesson_session.is_question_open)
        self._clear_outcome_button.setVisible(not lesson_session.is_question_open and question.outcome is not None)
        for section, kinds in self._kinds_by_section.items():
            section.setVisible(question.kind in kinds)
        self._choice_list.sync_question(question)
        quantities = get_question_quantities(self.session.scheduler.view_model.final_fit, question.about)
        self._quantity_dropdown.set_options(
            {name: description[0].upper() + description[1:] for name, description in quantities.items()}
        )
        self._quantity_dropdown.set_value(question.about)
        self._relation_dropdown.set_value(question.goal.relation)
        self._goal_edit.sync_text(format_number(question.goal.value, 15))
        self._relative_checkbox.setChecked(question.goal.is_relative)
        settings = slide.document.problem.learner.get_active_parameters()
        single_settings = {name: f"Changing only: {setting.label}" for name, setting in settings.items()}
        self._constraint_dropdown.set_options({**_CONSTRAINT_TITLES, **single_settings})
        self._constraint_dropdown.set_value(question.goal.added_points or question.goal.setting or 0)
        self._visibility_dropdown.set_value(question.shows)
        self._hint_edit.sync_text(question.hint)
        self._worksheet_checkbox.setChecked(question.is_on_worksheet)
        self._paper_prompt_edit.sync_text(question.paper_prompt)
        set_properties(
            self._paper_prompt_edit,
            visible=question.is_on_worksheet,
            placeholderText="Needs wording for paper" if is_computer_only(question) else "Wording for paper (optional)",
        )
        supports_variants = has_variant_generator(replace(slide, question=replace(question, seed=0)))
        set_properties(self._variants_checkbox, visible=supports_variants, checked=question.seed is not None)
        self._start_validation(slide, question)

    def _start_validation(self, slide: Slide, question: Question) -> None:
        validation_key = slide.document, replace(question, prompt="", hint="", paper_prompt="")
        if validation_key != self._validated_key and not self.session.store.is_in_gesture:
            self._validated_key = validation_key
            self._show_validation(QuestionValidation("…"))
            self.session.jobs.submit_jit_job(
                partial(validate_question, slide), self._show_validation, self._validation_worker
            )

    def _show_validation(self, validation: QuestionValidation) -> None:
        set_properties(self.solution_label, text=validation.solution, visible=bool(validation.solution))
        set_properties(self.error_label, text=validation.error_message, visible=bool(validation.error_message))

    def _update_goal(self, *, coalesce: bool = False, **changes: Any) -> None:
        if (slide := self.session.store.lesson_session.slide) and slide.question:
            self._lesson_editor.update_question(
                "Change goal", coalesce=coalesce, goal=replace(slide.question.goal, **changes)
            )

    def _set_goal_constraint(self, option: int | str) -> None:
        """Set the goal's `added_points` to `option` if it is an integer, and otherwise the goal's `setting`."""
        if isinstance(option, int):
            self._update_goal(added_points=option, setting="")
            return
        with self.session.store.group_undo_steps("Change goal"):
            self._update_goal(added_points=0, setting=option)
            if (slide := self.session.store.lesson_session.slide) and option not in slide.controls:
                self._lesson_editor.toggle_control(option)  # Presenter mode shows only the slide's controls.

    def _set_goal_from_text(self, text: str) -> None:
        with contextlib.suppress(Refusal):  # The text may be an incomplete number.
            if abs(value := evaluate_constant_expression(text)) <= MAX_ABS_VALUE:
                self._update_goal(coalesce=True, value=value)
