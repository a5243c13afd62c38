"""Removal of external learners from a project before it is saved, because loading a file must not execute code."""

from dataclasses import replace

from marginlab.app.document.document import Document
from marginlab.app.document.lesson import Lesson, Slide
from marginlab.core.learners import SVM


def remove_external_learners(project: Document | Lesson) -> Document | Lesson:
    """Return `project` without external learners.

    An external pinned learner is removed, and an external current learner is replaced by `SVM()`.
    """
    if isinstance(project, Lesson):
        return replace(project, slides=tuple(map(_remove_external_from_slide, project.slides)))
    return _remove_external_from_document(project)


def _remove_external_from_document(document: Document) -> Document:
    problem = document.problem
    pins = tuple(pin for pin in problem.pins if not pin.learner.is_external)
    return document.with_problem(learner=SVM() if problem.learner.is_external else problem.learner, pins=pins)


def _remove_external_from_slide(slide: Slide) -> Slide:
    if slide.question and slide.outcome:
        slide = replace(slide, question=replace(slide.question, outcome=_remove_external_from_document(slide.outcome)))
    return replace(slide, document=_remove_external_from_document(slide.document))
