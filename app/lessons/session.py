"""The user's progress through a lesson: the current slide, its mode, and the changes made to each slide."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from marginlab.app.document.document import Document
from marginlab.app.document.lesson import Lesson, Slide
from marginlab.app.document.questions import Question, StudentAnswer
from marginlab.app.lessons.markup import count_pauses


class SlideMode(StrEnum):
    """How the current slide is displayed. It is not saved, so revealing an answer does not modify the lesson."""

    VIEWING = "viewing"
    REVEALED = "revealed"  # The solution of the slide's question is displayed.
    EDITING_SLIDE = "slide"
    EDITING_OUTCOME = "outcome"  # The editor shows the document that follows the question's answer.

    @property
    def is_editing(self) -> bool:
        return self in (SlideMode.EDITING_SLIDE, SlideMode.EDITING_OUTCOME)


class SlideState(NamedTuple):
    """The authored slide `original`, and `modified_document`, which holds the user's edits to its document."""

    original: Slide
    modified_document: Document | None = None

    @property
    def document(self) -> Document:
        """`modified_document` if set, and otherwise the initial document of `original`.

        The initial `view.step` is restored if the learner type and `view.timeline` are unchanged.
        """
        original_document = self.original.active_variant.initial_document
        if self.modified_document is None:
            return original_document
        has_same_steps = (
            type(self.modified_document.problem.learner) is type(original_document.problem.learner)
            and self.modified_document.view.timeline == original_document.view.timeline
        )
        return (
            self.modified_document.with_view(step=original_document.view.step)
            if has_same_steps
            else self.modified_document
        )

    def to_slide(self) -> Slide:
        """Return `original` with `modified_document` applied. A question slide stores it in `answer.work`."""
        if self.modified_document and self.original.question:
            return self.original.with_active_answer(replace(self.original.active_variant.answer, work=self.document))
        return replace(self.original, document=self.document) if self.modified_document else self.original

    def with_changes_discarded(self, *, keep_original_answer: bool = False) -> "SlideState":
        """Return a copy without `modified_document` and without answers.

        If `keep_original_answer` is True and there are practice attempts, the original question's answer is kept.
        """
        answer = self.original.answer
        is_kept = keep_original_answer and bool(answer.practice)
        return SlideState(replace(self.original, answer=replace(answer, practice=()) if is_kept else StudentAnswer()))

    def prepare_for_editing(self, mode: SlideMode) -> tuple[Slide, Document]:
        """Return the slide and the document to edit in `mode`. A question slide stores changes in `answer.work`."""
        if not self.original.question:
            return self.original, self.document
        return self.to_slide(), _get_edited_document(self.original, mode)


def _get_edited_document(slide: Slide, mode: SlideMode) -> Document:
    return (slide.outcome if mode is SlideMode.EDITING_OUTCOME else None) or slide.document


def replace_edited_document(slide: Slide, mode: SlideMode, document: Document) -> Slide:
    """Return `slide` with the document that `mode` edits replaced by `document`. A change clears `slide.answer`."""
    if document == _get_edited_document(slide, mode):
        return slide
    if mode is SlideMode.EDITING_OUTCOME and slide.question:
        outcome = None if document == slide.document else document
        return replace(slide, question=replace(slide.question, outcome=outcome), answer=StudentAnswer())
    return replace(slide, document=document, answer=StudentAnswer())


@dataclass(frozen=True)
class LessonSession:
    """An open `lesson` and its current `slide_index`. `lesson` is None if no lesson is open."""

    lesson: Lesson | None = None  # The lesson as authored, with the student's answers.
    slide_index: int = 0
    modified_documents: tuple[Document | None, ...] = ()  # One per slide. The current slide's entry is None.
    mode: SlideMode = SlideMode.VIEWING
    passed_pause_count: int = 0  # The number of pauses in the caption that the presenter has clicked past.

    @property
    def is_editing(self) -> bool:
        return self.mode.is_editing

    @property
    def slides(self) -> tuple[Slide, ...]:
        return self.lesson.slides if self.lesson else ()

    @property
    def authored_slide(self) -> Slide | None:
        """The current slide with the author's question, even while a practice variant is displayed."""
        return self.lesson.slides[self.slide_index] if self.lesson else None

    @cached_property
    def slide(self) -> Slide | None:
        """The displayed slide: `authored_slide` if `is_editing`, and otherwise its `active_variant`."""
        slide = self.authored_slide
        return slide.active_variant if slide and not self.is_editing else slide

    @property
    def is_question_open(self) -> bool:
        """Whether the slide displays its question's prompt instead of its caption."""
        if not (self.slide and self.slide.question):
            return False
        if self.mode is SlideMode.VIEWING:
            return not self.slide.answer.is_right
        return self.mode is SlideMode.EDITING_SLIDE

    @property
    def active_question(self) -> Question | None:
        """The current slide's question if `is_question_open` and not `is_editing`, and otherwise None."""
        return self.slide.question if self.slide and self.is_question_open and not self.is_editing else None

    @property
    def pause_count(self) -> int:
        """The number of `PAUSE_MARK` lines in the slide's caption, or 0 if `is_question_open`."""
        return count_pauses(self.slide.caption) if self.slide and not self.is_question_open else 0

    @property
    def has_hidden_lines(self) -> bool:
        """Whether caption lines are hidden because `passed_pause_count` is less than `pause_count`."""
        return self.passed_pause_count < self.pause_count

    @property
    def is_awaiting_prediction(self) -> bool:
        """Whether parameter edits are disabled, because `active_question` is set and is not a goal question."""
        return self.active_question is not None and self.active_question.kind != "goal"

    @property
    def is_locked(self) -> bool:
        """Whether results and playback are disabled.

        This is True if `active_question` is set, unless its `kind` is "goal" and its `shows` is "everything".
        """
        return bool((question := self.active_question) and (question.kind != "goal" or question.shows != "everything"))

    @property
    def is_text_only_slide(self) -> bool:
        """Whether `slide.has_plot` and `is_editing` are both False.

        The fit of such a slide is hidden, because it may reveal an answer.
        """
        return bool(self.slide and not self.slide.has_plot and not self.is_editing)

    def with_slide(self, slide: Slide) -> "LessonSession":
        """Return a copy in which `slide` replaces `authored_slide`."""
        assert self.lesson
        slides = (*self.slides[: self.slide_index], slide, *self.slides[self.slide_index + 1 :])
        return replace(self, lesson=replace(self.lesson, slides=slides))

    def is_on_same_slide_as(self, other_session: "LessonSession") -> bool:
        """Return whether every field except `mode` and `passed_pause_count` equals that of `other_session`."""
        return (self.lesson, self.slide_index, self.modified_documents) == (
            other_session.lesson,
            other_session.slide_index,
            other_session.modified_documents,
        )
