"""The bar above the plot that displays the current slide's title and caption."""

from collections.abc import Mapping

from PySide6.QtGui import QAction

from marginlab.app.gui.panels.question_panel import QuestionPanel
from marginlab.app.gui.panels.rich_text_label import RichTextLabel
from marginlab.app.gui.session.window_session import Session
from marginlab.app.gui.widgets import SessionPanel, create_action_button, create_hbox, create_label, create_vbox

_STEP_HINT = "Press → for the next step, or Space to play them all."


class LessonBar(SessionPanel):
    def __init__(self, session: Session, actions: Mapping[str, QAction]) -> None:
        super().__init__(session)
        self.setObjectName("bar")
        self.title_label = RichTextLabel("title")
        self.title_label.is_vertically_centered = True
        self.caption_label = RichTextLabel("sentence")
        self._slide_number_label = create_label("", "muted")
        self._hint_label = create_label("", "muted", word_wrap=True)
        self.question_panel = QuestionPanel(session)
        self.caption_label.setMinimumHeight(38)
        previous_button, next_button, *other_buttons = (
            create_action_button(actions[name])
            for name in ("previous", "next", "restore", "edit slide", "close lesson")
        )
        self._next_button = next_button
        heading_layout = create_hbox(
            self.title_label, previous_button, self._slide_number_label, next_button, *other_buttons, spacing=0
        )
        heading_layout.setStretch(0, 1)
        self.setLayout(
            create_vbox(
                heading_layout, self.caption_label, self._hint_label, self.question_panel, spacing=0, margins=(16, 4)
            )
        )
        self.hide()
        session.store.state_changed.connect(
            lambda: self.setVisible(
                bool(session.store.lesson_session.lesson and not session.store.lesson_session.is_editing)
            )
        )

    def sync_with_session(self) -> None:
        state, page = self.session.store.state, self.session.scheduler.slide_page
        if state.lesson_session.lesson and state.lesson_session.slide:
            has_plot = state.lesson_session.slide.has_plot  # Otherwise the full slide is displayed below the bar.
            self.title_label.set_markup((page.title if page else state.lesson_session.slide.title) * has_plot)
            self.caption_label.setVisible(has_plot)
            self.caption_label.set_markup(f"{page.caption} {page.permitted_changes}".strip() if page else "")
            has_steps = (
                not state.lesson_session.is_question_open
                and (state.lesson_session.slide.outcome or state.lesson_session.slide.document).view.step is not None
            )
            self._hint_label.setText((page.modified_notice if page else "") or _STEP_HINT * has_steps)
            self._hint_label.setVisible(has_plot and (has_steps or not state.lesson_session.slide.question))
            is_last_slide = state.lesson_session.slide_index + 1 == len(state.lesson_session.slides)
            self._next_button.setText("Next lesson" if is_last_slide and self._next_button.isEnabled() else "")
            correct_count = sum(slide.answer.has_correct_attempt for slide in state.lesson_session.slides)
            self._slide_number_label.setText(
                f"{state.lesson_session.slide_index + 1} / {len(state.lesson_session.slides)}"
                + (f" · {correct_count} right" if correct_count else "")
            )
