"""Tracks the file of each project, and which projects have unsaved changes."""

from collections.abc import Collection
from dataclasses import dataclass, fields, replace
from pathlib import Path

from marginlab.app.document.document import Document, ProblemSpec
from marginlab.app.document.lesson import Lesson
from marginlab.app.io.filesystem import compute_file_hash
from marginlab.app.io.serialization import load_project

Project = Document | Lesson
# The fields of `View` that only select what is displayed. They are saved, but changing one is not an edit.
_NAVIGATION_FIELDS = (
    *("axes", "projection", "slice_at", "frame", "zoom", "layers", "timeline", "step", "member", "mode", "lift"),
    *("panel", "drawer", "beside", "tried_weights", "roc_class"),
)


@dataclass(eq=False)
class ProjectFile:
    """The file of one project. Undo entries share this object, so Save As updates `path` in every entry."""

    saved_project: Project | None = None  # The project at the last save or load.
    path: Path | None = None
    file_hash: str = ""  # The file's hash at the last save or load, to detect writes by other programs.
    is_built_in: bool = False  # True for a bundled lesson, until the user saves or edits it.

    def is_up_to_date(self, project: Project) -> bool:
        """Return whether `project` matches `saved_project`. Learner settings are ignored for a built-in lesson."""
        if isinstance(project, Document) and isinstance(self.saved_project, Document):
            return _has_same_content(project, self.saved_project)
        if self.is_built_in and isinstance(project, Lesson) and isinstance(self.saved_project, Lesson):
            return _is_equal_except_learners(project, self.saved_project)
        return project == self.saved_project

    def has_built_in_dataset(self, document: Document) -> bool:
        """Return whether `is_built_in` is set and `document` matches a slide's document, ignoring the learner."""
        slides = self.saved_project.slides if self.is_built_in and isinstance(self.saved_project, Lesson) else ()
        original_documents = (
            original_document
            for slide in slides
            for original_document in (slide.document, slide.outcome)
            if original_document
        )
        return any(is_equal_except_learner(document, original_document) for original_document in original_documents)


def read_project_file(path: Path) -> ProjectFile:
    file_hash = compute_file_hash(path)  # Hashed first, so that a write during the load causes a prompt on save.
    return ProjectFile(load_project(path), path, file_hash)


def _has_same_content(document: Document, other_document: Document) -> bool:
    """Return whether `document` equals `other_document`, ignoring the view fields in `_NAVIGATION_FIELDS`."""
    navigation_fields = {name: getattr(other_document.view, name) for name in _NAVIGATION_FIELDS}
    return replace(document, view=replace(document.view, **navigation_fields)) == other_document


def is_equal_except_learner(document: Document, other_document: Document) -> bool:
    """Return whether `document.problem` equals `other_document.problem`, ignoring `learner` and `auto_params`."""
    field_names = (
        field.name for field in fields(ProblemSpec) if field.compare and field.name not in ("learner", "auto_params")
    )
    return all(getattr(document.problem, name) == getattr(other_document.problem, name) for name in field_names)


def _is_equal_except_learners(lesson: Lesson, saved_lesson: Lesson) -> bool:
    return (lesson.title, len(lesson.slides)) == (saved_lesson.title, len(saved_lesson.slides)) and all(
        replace(slide, document=saved_slide.document) == saved_slide
        and is_equal_except_learner(slide.document, saved_slide.document)
        for slide, saved_slide in zip(lesson.slides, saved_lesson.slides, strict=True)
    )


def _is_used_by_slide(project: Project, projects: Collection[Project]) -> bool:
    slides = (
        slide for other_project in projects if isinstance(other_project, Lesson) for slide in other_project.slides
    )
    return isinstance(project, Document) and any(_has_same_content(slide.document, project) for slide in slides)


class UnsavedChangesTracker:
    """Tracks the open and the replaced projects that have unsaved changes, so that loading needs no save prompt."""

    def __init__(self) -> None:
        self._open_projects: dict[ProjectFile, Project] = {}
        self._replaced_projects: dict[ProjectFile, Project] = {}

    def update_open_projects(
        self, projects: dict[ProjectFile, Project], undone_files: Collection[ProjectFile] = ()
    ) -> bool:
        """Record `projects` as open, and return whether this call replaced a project that has unsaved changes.

        Projects in `undone_files`, whose creation was undone, are discarded. A project file with `is_built_in` set
        does not affect the return value, because a built-in lesson reopens with its changes.
        """
        newly_replaced_projects = {
            project_file: project
            for project_file, project in self._open_projects.items()
            if project_file not in projects
            and project_file not in undone_files
            and not project_file.is_up_to_date(project)
            and not _is_used_by_slide(project, projects.values())
        }
        self._open_projects = projects
        self._replaced_projects = {
            project_file: project
            for project_file, project in (self._replaced_projects | newly_replaced_projects).items()
            if project_file not in projects
        }
        return not all(project_file.is_built_in for project_file in newly_replaced_projects)

    @property
    def is_modified(self) -> bool:
        return not all(project_file.is_up_to_date(project) for project_file, project in self._open_projects.items())

    def get_unsaved_projects(self) -> list[tuple[ProjectFile, Project]]:
        return [
            (project_file, project)
            for project_file, project in (self._open_projects | self._replaced_projects).items()
            if not project_file.is_up_to_date(project)
        ]
