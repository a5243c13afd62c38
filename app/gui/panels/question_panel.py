"""The answer form for a slide's question, shown below the caption, or beside the plot in presentation mode."""

from functools import partial

from PySide6.QtCore import QPoint, QSize, Qt
from PySide6.QtWidgets import QLineEdit, QRadioButton, QSizePolicy

from marginlab.app.document.questions import StudentAnswer
from marginlab.app.gui.arrow_key_group import ArrowKeyGroup
from marginlab.app.gui.panels.rich_text_label import RichTextLabel
from marginlab.app.gui.plot_announcer import announce_text
from marginlab.app.gui.session import quiz
from marginlab.app.gui.session.window_session import Session
from marginlab.app.gui.widgets import (
    SessionPanel,
    clear_layout,
    create_button,
    create_hbox,
    create_vbox,
    return_focus_to_plot,
    set_properties,
)
from marginlab.app.lessons.question_variants import has_variant_generator

_TYPED_QUESTION_KINDS = ("number", "equation")
_MIN_FEEDBACK_HEIGHT, _MAX_ANSWER_WIDTH = 38, 320


class _ChoiceButton(QRadioButton):
    """A radio button with a word-wrapped label that can contain formulas."""

    def __init__(self, markup: str, scale: float) -> None:
        super().__init__()
        self._label = RichTextLabel("option-text", markup)
        self._label.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        set_properties(self, objectName="choice", accessibleName=self._label.text(), autoExclusive=False)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setLayout(layout := create_hbox(self._label))
        layout.setContentsMargins(*(round(margin * scale) for margin in (28, 3, 4, 3)))

    def set_verdict(self, verdict: str) -> None:
        for widget in (self, self._label) if verdict != (self.property("verdict") or "") else ():
            widget.setProperty("verdict", verdict)
            widget.style().polish(widget)
            widget.update()

    def hitButton(self, position: QPoint) -> bool:
        return self.rect().contains(position)

    def sizeHint(self) -> QSize:
        return self._label.sizeHint()


class QuestionPanel(SessionPanel):
    def __init__(self, session: Session, *, scale: float | None = None) -> None:
        """Create the panel. If `scale` is given, use the layout for a slide's side column at that scale."""
        super().__init__(session)
        self.setObjectName("question")
        self._scale, self._is_on_slide = scale or 1.0, scale is not None
        self._choice_buttons: list[_ChoiceButton] = []
        self._choice_texts: tuple[str, ...] = ()
        self._choice_layout, spacing = (
            create_vbox(spacing=round(2 * scale) if scale else 0),
            round(10 * scale) if scale else 6,
        )
        self._answer_edit = set_properties(QLineEdit(), accessibleName="Your answer", maxLength=300)
        self._answer_edit.textEdited.connect(partial(quiz.set_answer_text, session))
        self._answer_edit.returnPressed.connect(self._submit_answer)
        self._check_button = create_button("Check", partial(quiz.check_answer, session), "primary")
        self._reveal_button = create_button("Show me", partial(quiz.reveal_answer, session))
        self._variant_button = create_button("Another one", partial(quiz.load_question_variant, session))
        self.feedback_label = RichTextLabel("sentence")
        button_layout = create_hbox(self._check_button, self._reveal_button, self._variant_button, spacing=spacing)
        self.setLayout(layout := create_vbox(self._choice_layout, self._answer_edit, button_layout, spacing=spacing))
        if scale:
            button_layout.addStretch()
            layout.addWidget(self.feedback_label)
        else:  # Reserve space for the feedback, so that the plot does not shift between attempts.
            self.feedback_label.is_vertically_centered = True
            self.feedback_label.setMinimumHeight(_MIN_FEEDBACK_HEIGHT)
            self._answer_edit.setMaximumWidth(_MAX_ANSWER_WIDTH)
            button_layout.addWidget(self.feedback_label, 1)
        session.store.state_changed.connect(self._update_visibility)
        self._update_visibility()

    def _update_visibility(self) -> None:
        slide = self.session.store.lesson_session.slide
        if not (slide and slide.question and (slide.has_plot or self._is_on_slide)):
            self.hide()
        elif self.parentWidget():
            self.show()

    def sync_with_session(self) -> None:
        state, page = self.session.store.state, self.session.scheduler.slide_page
        if not (state.lesson_session.slide and (question := state.lesson_session.slide.question)):
            return
        answer, is_open = state.lesson_session.slide.answer, state.lesson_session.is_question_open
        self._show_choices(page.choices if page else ())
        # Otherwise Qt would move the focus from a disabled or hidden control to the next button.
        if not is_open and self.isAncestorOf(self.window().focusWidget()) and not self._variant_button.hasFocus():
            self.window().setFocus()
        correct_index = page.correct_choice_index if page and not is_open else None
        for index, button in enumerate(self._choice_buttons):
            set_properties(button, checked=index in answer.picks, enabled=is_open)
            button.set_verdict("" if correct_index is None else "right" if index == correct_index else "wrong")
        set_properties(
            self._answer_edit,
            visible=question.kind in _TYPED_QUESTION_KINDS and (is_open or bool(answer.text)),
            enabled=is_open,
        )
        self._answer_edit.setPlaceholderText(page.answer_format_hint if page else "")
        if self._answer_edit.text() != answer.text:
            self._answer_edit.setText(answer.text)
        self._check_button.setVisible(is_open)
        self._reveal_button.setVisible(is_open)
        self._variant_button.setVisible(not is_open and has_variant_generator(state.lesson_session.slide))
        verdict_markup = "**Right.**" if answer.is_right else page.solution_markup if page else ""
        previous_feedback = self.feedback_label.text()
        self.feedback_label.set_markup(answer.feedback if is_open else verdict_markup)
        if self.feedback_label.text() not in ("", previous_feedback):
            announce_text(self, self.feedback_label.text())
        self.feedback_label.setVisible(bool(self.feedback_label.text()) or not self._is_on_slide)

    def _show_choices(self, texts: tuple[str, ...]) -> None:
        if texts == self._choice_texts:
            return
        clear_layout(self._choice_layout)
        self._choice_texts = texts
        self._choice_buttons = [_ChoiceButton(text, self._scale) for text in texts]
        for index, button in enumerate(self._choice_buttons):
            button.clicked.connect(partial(self._select_choice, index))
            self._choice_layout.addWidget(button)
            button.show()
        ArrowKeyGroup(self._choice_buttons)

    def _submit_answer(self) -> None:
        if self._is_on_slide:
            self.window().setFocus()  # Otherwise the line edit would consume a presentation remote's arrow keys.
        quiz.check_answer(self.session)

    def _select_choice(self, index: int, *_: object) -> None:
        return_focus_to_plot(self._choice_buttons[index])
        quiz.set_answer(self.session, StudentAnswer(picks=(index,)))
        self.sync_with_session()
