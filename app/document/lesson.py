"""Lessons and their slides. A slide is a document with a title, a caption and an optional question."""

from dataclasses import dataclass, field, replace

from marginlab.app.document.document import Document
from marginlab.app.document.questions import PracticeAttempt, Question, StudentAnswer
from marginlab.core.learners import MaximalMargin

SIMULATION_TABLE_ITEM, SIMULATION_CHART_ITEM = "simulation table", "simulation chart"
# The items that a slide can show in its sidebar.
SIDEBAR_ITEM_TITLES = {
    "stats": "Counts",
    "card": "The formula, or the step",
    "second card": "The second card",
    "charts": "Timeline charts",
    "confusion": "Confusion matrix",
    "roc": "ROC curve",
    "calibration": "Calibration chart",
    "tuning": "Cross-validation of C",
    "grid search": "Grid search heat map",
    "points": "Table of the points",
    "trace": "Trace",
    "worked": "Worked solution",
    "results": "Results table",
    SIMULATION_TABLE_ITEM: "Simulation: the means",
    SIMULATION_CHART_ITEM: "Simulation: the chart",
    "weights": "Table of the weights",
}
CARD_ITEM_PREFIX, CHART_ITEM_PREFIX = "card: ", "chart: "  # A prefix followed by a title is also a sidebar item.


@dataclass(frozen=True)
class Slide:
    document: Document
    title: str = ""
    caption: str = ""  # Markup, like `title`. Each {placeholder} is replaced by a value from the fit.
    controls: tuple[str, ...] = ()
    show: tuple[str, ...] = ("stats",)
    question: Question | None = None
    answer: StudentAnswer = field(default_factory=StudentAnswer)
    has_plot: bool = True  # If False, the text and the sidebar items fill the slide.
    is_core: bool = False  # Whether the slide is on the core path: the selection for one 90-minute lecture.

    @property
    def outcome(self) -> Document | None:
        return self.question.outcome if self.question else None

    def reveal_solution(self, submission: Document) -> Document:
        """Return the solution document that replaces `submission` when the student clicks "Show me".

        The student's line is hidden if it is unedited and the learner is `MaximalMargin`.
        """
        is_line_question = self.question is not None and self.question.kind == "line"
        is_unedited = is_line_question and submission.problem == self.document.problem
        is_line_hidden = is_unedited and isinstance(submission.problem.learner, MaximalMargin)
        return self.outcome or (submission.with_layer("hand", False) if is_line_hidden else submission)

    @property
    def initial_document(self) -> Document:
        """The first available of `answer.work`, `outcome` (only if `answer.is_right`) and `document`."""
        return self.answer.work or (self.outcome if self.answer.is_right else None) or self.document

    @property
    def active_variant(self) -> "Slide":
        """The slide that is displayed: the latest practice attempt if there is one, and otherwise this slide."""
        if not self.answer.practice:
            return self
        attempt = self.answer.practice[-1]
        return replace(self, document=attempt.document, question=attempt.question, answer=attempt.answer)

    def with_active_answer(self, answer: StudentAnswer) -> "Slide":
        """Return a copy in which `answer` is the answer to `active_variant`."""
        if not (attempts := self.answer.practice):
            return replace(self, answer=answer)
        return self._with_attempts(*attempts[:-1], replace(attempts[-1], answer=answer))

    def with_practice(self, variant: "Slide") -> "Slide":
        """Return a copy with `variant` as its `active_variant`. The author's question and all answers are kept."""
        assert variant.question
        attempt = PracticeAttempt(variant.question, variant.document)
        return self._with_attempts(*self.without_unanswered_practice().answer.practice, attempt)

    def without_unanswered_practice(self) -> "Slide":
        """Return a copy without the unanswered practice attempts, which can be regenerated from their seeds."""
        answered_attempts = [attempt for attempt in self.answer.practice if attempt.answer != StudentAnswer()]
        return self if len(answered_attempts) == len(self.answer.practice) else self._with_attempts(*answered_attempts)

    def _with_attempts(self, *attempts: PracticeAttempt) -> "Slide":
        return replace(self, answer=replace(self.answer, practice=attempts))


@dataclass(frozen=True)
class Lesson:
    title: str
    slides: tuple[Slide, ...]
    slide_index: int = field(default=0, compare=False)  # The slide that opens first. Navigation is not an edit.

    @property
    def core_indices(self) -> list[int]:
        """The indices of the slides whose `is_core` is True."""
        return [index for index, slide in enumerate(self.slides) if slide.is_core]


def create_slide(document: Document) -> Slide:
    """Return a slide for `document`, with controls for the kernel and for every parameter that can be swept."""
    learner = document.problem.learner
    controls = tuple(
        name for name, spec in learner.get_active_parameters().items() if spec.sweep_range or name == "kernel"
    )
    return Slide(document, learner.title, "", controls, ("stats", "card", "charts"))
