"""The immutable state of a window: the displayed document, the open lesson, and the file of each project."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from marginlab.app.document.document import Document
from marginlab.app.document.lesson import Lesson, Slide
from marginlab.app.document.questions import StudentAnswer
from marginlab.app.gui.session.project_file import Project, ProjectFile, is_equal_except_learner
from marginlab.app.lessons.session import LessonSession, SlideMode, SlideState, replace_edited_document

StashedDocuments = tuple[tuple[ProjectFile, Document], ...]


@dataclass(frozen=True)
class SessionState:
    document: Document  # The displayed document. In a lesson, this is the document of the current slide.
    document_file: ProjectFile  # The file of `user_document`.
    lesson_session: LessonSession = field(default_factory=LessonSession)
    lesson_file: ProjectFile | None = None
    suspended_document: Document | None = None  # The user's document, while a lesson is open.
    stashed_documents: StashedDocuments = ()  # Unsaved documents that another dataset replaced on their slide.

    @property
    def user_document(self) -> Document:
        return self.suspended_document or self.document

    @property
    def effective_slide(self) -> Slide | None:
        """The displayed slide. In the editor, it includes the edits to `document`, with its zoom, layers and step."""
        slide, mode = self.lesson_session.slide, self.lesson_session.mode
        return replace_edited_document(slide, mode, self.document) if slide and mode.is_editing else slide

    @property
    def slide_key(self) -> tuple[ProjectFile | None, int, bool]:
        """A key for the displayed slide: the tuple of `lesson_file`, `slide_index` and `is_question_open`."""
        return self.lesson_file, self.lesson_session.slide_index, self.lesson_session.is_question_open

    def with_slide(self, slide: Slide) -> "SessionState":
        """Return a copy in which `slide` replaces the current authored slide. `document` is unchanged."""
        return replace(self, lesson_session=self.lesson_session.with_slide(slide))

    def with_lesson(self, lesson: Lesson) -> "SessionState":
        """Return a copy in which `lesson` replaces the open lesson. Both lessons must have the same slide count."""
        return replace(self, lesson_session=replace(self.lesson_session, lesson=lesson))

    def with_answer(self, answer: StudentAnswer) -> "SessionState":
        """Return a copy with `answer` on the current slide. The solution is revealed if a prediction is correct."""
        slide = self.lesson_session.slides[self.lesson_session.slide_index]
        state = self.with_slide(slide.with_active_answer(replace(answer, work=slide.active_variant.answer.work)))
        is_prediction = slide.question is not None and slide.question.kind != "goal"
        return state.with_answer_revealed() if answer.is_right and is_prediction else state

    def with_answer_revealed(self) -> "SessionState":
        slide = self.lesson_session.slide
        state = replace(self, document=slide.reveal_solution(self.document)) if slide else self
        return state if self.lesson_session.is_editing else state._with_mode(SlideMode.REVEALED)

    def _with_mode(self, mode: SlideMode) -> "SessionState":
        return replace(self, lesson_session=replace(self.lesson_session, mode=mode))

    def _is_slide_modified(self, slide: Slide) -> bool:
        outcome = slide.outcome if self.lesson_session.mode is SlideMode.REVEALED else None
        original_documents = filter(None, (slide.initial_document, outcome))
        return all(self.document.problem != original_document.problem for original_document in original_documents)

    def get_slide_states(self) -> list[SlideState]:
        """Return the state of every slide, including the changes to the displayed document."""
        lesson_session, index = self.lesson_session, self.lesson_session.slide_index
        slide_states = list(map(SlideState, lesson_session.slides, lesson_session.modified_documents))
        if lesson_session.is_editing and (edited_slide := self.effective_slide):
            slide_states[index] = SlideState(edited_slide)
        elif lesson_session.slide and self._is_slide_modified(lesson_session.slide):
            slide_states[index] = SlideState(lesson_session.slides[index], self.document)
        return slide_states

    def count_changed_slides(self) -> int:
        state_slide_pairs = zip(self.get_slide_states(), self.lesson_session.slides, strict=True)
        return sum(
            slide_state.modified_document is not None or slide_state.original is not slide
            for slide_state, slide in state_slide_pairs
        )

    def build_modified_slides(self) -> tuple[Slide, ...]:
        return tuple(slide_state.to_slide() for slide_state in self.get_slide_states())

    def build_modified_lesson(self) -> Lesson | None:
        """Return the open lesson with all slide changes applied, for saving or export, or None if no lesson is open."""
        lesson = self.lesson_session.lesson
        slides = tuple(slide.without_unanswered_practice() for slide in self.build_modified_slides())
        # A lesson that its author saves from the editor opens on its first slide for the students.
        slide_index = 0 if self.lesson_session.is_editing else self.lesson_session.slide_index
        return replace(lesson, slides=slides, slide_index=slide_index) if lesson else None

    def get_open_projects(self) -> dict[ProjectFile, Project]:
        """Return the open projects, keyed by `ProjectFile`. The Save command writes the first entry."""
        lesson = self.build_modified_lesson()
        lessons: dict[ProjectFile, Project] = {self.lesson_file: lesson} if self.lesson_file and lesson else {}
        return lessons | {self.document_file: self.user_document} | dict(self.stashed_documents)

    def get_project_files(self) -> set[ProjectFile]:
        return {self.document_file, *filter(None, [self.lesson_file]), *dict(self.stashed_documents)}

    def has_undoable_changes_from(self, other_state: "SessionState") -> bool:
        """Return whether this state differs from `other_state`. `document.view` is compared only if `is_editing`."""
        if self.lesson_session.is_editing:
            has_same_document = self.document == other_state.document
        else:
            has_same_document = self.document.problem == other_state.document.problem
        return not (has_same_document and self.lesson_session.is_on_same_slide_as(other_state.lesson_session))

    def with_project(self, project: Project, project_file: ProjectFile) -> "SessionState":
        if isinstance(project, Document):
            return SessionState(project, project_file)
        state = replace(self, lesson_file=project_file)._with_mode(SlideMode.VIEWING)
        return state.with_slides(list(map(SlideState, project.slides)), project.slide_index, project.title)

    def with_resumed_lesson(self, earlier_state: "SessionState") -> "SessionState":
        """Return a copy with the lesson and the slide changes of `earlier_state`, opened at slide index 0."""
        lesson_session = LessonSession(earlier_state.lesson_session.lesson)
        state = replace(self, lesson_session=lesson_session, lesson_file=earlier_state.lesson_file)
        return state.with_slides(earlier_state.get_slide_states(), 0)

    def without_lesson(self) -> "SessionState":
        return SessionState(self.user_document, self.document_file)

    def with_slides(self, slide_states: Sequence[SlideState], slide_index: int, title: str = "") -> "SessionState":
        """Return a copy with a lesson built from `slide_states` and opened at `slide_index`.

        If `title` is empty, the lesson title is unchanged. If `slide_states` is empty, the lesson is closed.
        """
        if not slide_states:
            return self.without_lesson()
        slide_index = min(slide_index, len(slide_states) - 1)
        old_lesson = self.lesson_session.lesson
        lesson = Lesson(
            title or (old_lesson.title if old_lesson else ""),
            tuple(slide_state.original for slide_state in slide_states),
        )
        modified_documents = tuple(
            None if index == slide_index else slide_state.modified_document
            for index, slide_state in enumerate(slide_states)
        )
        state = SessionState(
            document=slide_states[slide_index].document,
            document_file=self.document_file,
            lesson_session=LessonSession(lesson, slide_index, modified_documents),
            lesson_file=self.lesson_file or ProjectFile(),
            suspended_document=self.user_document,
            stashed_documents=self._filter_stashed_documents(slide_states),
        )
        if self.lesson_session.is_editing:
            return state._enter_editor(slide_states[slide_index], SlideMode.EDITING_SLIDE)
        return state

    def _enter_editor(self, slide_state: SlideState, mode: SlideMode) -> "SessionState":
        slide, document = slide_state.prepare_for_editing(mode)
        return replace(self.with_slide(slide), document=document)._with_mode(mode)

    def with_slide_mode(self, mode: SlideMode) -> "SessionState":
        """Return a copy with the current slide in `mode`, which is `VIEWING` or an editing mode. Edits are kept."""
        if not self.lesson_session.lesson:
            return self
        slide_states, index = self.get_slide_states(), self.lesson_session.slide_index
        state = self._with_mode(SlideMode.VIEWING).with_slides(slide_states, index)
        return state._enter_editor(slide_states[index], mode) if mode.is_editing else state

    def with_answers_from(self, earlier_state: "SessionState") -> "SessionState":
        """Return a copy with each question slide restored from `earlier_state`, including slides with a variant."""
        slide_states = self.get_slide_states()
        for index, (new_slide_state, old_slide_state) in enumerate(
            zip(slide_states, earlier_state.get_slide_states(), strict=False)
        ):
            new_question, old_question = new_slide_state.original.question, old_slide_state.original.question
            has_same_prompt = new_question and old_question and new_question.prompt == old_question.prompt
            if has_same_prompt and new_slide_state.original.title == old_slide_state.original.title:
                slide_states[index] = old_slide_state
        return self.with_slides(slide_states, self.lesson_session.slide_index)

    def with_slides_restored(
        self, slide_indices: Collection[int], *, keep_original_answer: bool = False
    ) -> "SessionState":
        slide_states = self.get_slide_states()
        for index in slide_indices:
            slide_states[index] = SlideState(self.lesson_session.slides[index]).with_changes_discarded(
                keep_original_answer=keep_original_answer
            )
        return self.with_slides(slide_states, self.lesson_session.slide_index)

    def _filter_stashed_documents(self, slide_states: Sequence[SlideState]) -> StashedDocuments:
        """Return the stashed documents that none of `slide_states` contains."""
        slide_problems = [
            document.problem
            for slide_state in slide_states
            for document in (slide_state.document, slide_state.original.outcome)
            if document
        ]
        return tuple(
            (project_file, document)
            for project_file, document in self.stashed_documents
            if document.problem not in slide_problems
        )

    def with_stashed_data(self, document: Document, last_loaded_document: Document | None = None) -> "SessionState":
        """Return a copy that displays `document`, adding `self.document` to `stashed_documents` if it has user edits.

        An unedited `last_loaded_document`, the result of the previous load, is not stashed because it can be reloaded.
        """
        old_problem, slide, stashed_documents = self.document.problem, self.lesson_session.slide, self.stashed_documents
        if last_loaded_document and last_loaded_document.data is old_problem.data:
            would_lose_edits = not is_equal_except_learner(self.document, last_loaded_document)
        else:
            has_user_points = len(old_problem.data) > 0 and old_problem.data.generator_config is None
            has_annotations = bool(old_problem.equations or old_problem.notes or old_problem.frozen)
            is_edited = slide is not None and not is_equal_except_learner(self.document, slide.document)
            would_lose_edits = has_user_points or has_annotations or is_edited
        if would_lose_edits and self.lesson_file and not self.lesson_file.has_built_in_dataset(self.document):
            stashed_documents = (*stashed_documents, (ProjectFile(), self.document))
        state = replace(self, document=document, stashed_documents=stashed_documents)
        return replace(state, stashed_documents=state._filter_stashed_documents(state.get_slide_states()))

    def with_changes_committed(self) -> "SessionState":
        """Return a copy in which `modified_documents` are merged into the slides, as the baseline for a slide reset."""
        lesson = self.lesson_session.lesson
        if not lesson:
            return self
        lesson_session = replace(
            self.lesson_session,
            lesson=replace(lesson, slides=self.build_modified_slides()),
            modified_documents=(None,) * len(lesson.slides),
        )
        return replace(self, lesson_session=lesson_session)
