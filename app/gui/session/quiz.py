"""Actions on a slide's question: answering, grading, revealing the solution and loading a variant."""

from dataclasses import replace

import numpy as np

from marginlab.app.document.lesson import Slide
from marginlab.app.document.questions import StudentAnswer
from marginlab.app.gui.session.state import SessionState
from marginlab.app.gui.session.window_session import Session
from marginlab.app.lessons.grading import create_grader
from marginlab.app.lessons.question_variants import generate_variant
from marginlab.app.lessons.session import SlideState


def set_answer(session: Session, answer: StudentAnswer) -> None:
    session.store.edit_state("Answer", lambda state: state.with_answer(answer))


def toggle_picked_row(session: Session, row: int) -> None:
    if slide := session.store.lesson_session.slide:
        set_answer(session, StudentAnswer(picks=tuple(np.setxor1d(slide.answer.picks, [row]).astype(int).tolist())))


def check_answer(session: Session) -> None:
    request_state = session.store.state
    if not (request_state.lesson_session.active_question and (slide := request_state.lesson_session.slide)):
        return

    def on_answer_graded(answer: StudentAnswer) -> None:
        if not session.store.state.has_undoable_changes_from(request_state):
            set_answer(session, answer)

    session.jobs.submit_interactive_job(
        lambda monitor: create_grader(slide, monitor).grade_answer(slide.answer, request_state.document),
        on_answer_graded,
        request_state.document.data,
    )


def reveal_answer(session: Session) -> None:
    session.store.edit_state("Show me", SessionState.with_answer_revealed)


def load_question_variant(session: Session) -> None:
    request_state = session.store.state

    def on_variant_generated(variant: Slide) -> None:
        if not session.store.state.has_undoable_changes_from(request_state):
            slide_states = request_state.get_slide_states()
            slide_states[request_state.lesson_session.slide_index] = SlideState(
                slide_states[request_state.lesson_session.slide_index].to_slide().with_practice(variant)
            )
            session.store.edit_state(
                "Another one", lambda state: state.with_slides(slide_states, state.lesson_session.slide_index)
            )

    if slide := request_state.lesson_session.slide:
        session.jobs.submit_interactive_job(
            lambda monitor: generate_variant(slide, monitor), on_variant_generated, request_state.document.data
        )


def set_answer_text(session: Session, text: str) -> None:
    """Store `text` as the current slide's answer, without an undo entry. This is called on each keystroke."""
    if slide := session.store.lesson_session.slide:
        session.store.set_state(session.store.state.with_answer(replace(slide.answer, text=text, feedback="")))
