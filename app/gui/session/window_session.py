"""The store, scheduler and job runner of a window. Data flows from the store to the scheduler to the widgets."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from PySide6.QtCore import QObject

from marginlab.app.document.document import Document
from marginlab.app.document.edit_validation import check_point_edit
from marginlab.app.gui.session.job_runner import JobRunner
from marginlab.app.gui.session.render_scheduler import RenderScheduler
from marginlab.app.gui.session.store import DocumentStore
from marginlab.core.datasets.dataset import Dataset


@dataclass(frozen=True)
class Session:
    """Groups a window's store, scheduler and job runner, for the widgets that need more than one of them."""

    store: DocumentStore
    scheduler: RenderScheduler
    jobs: JobRunner


def create_session(document: Document, parent: QObject) -> Session:
    store, jobs = DocumentStore(document, parent), JobRunner(parent)
    jobs.export_finished.connect(lambda path: store.notice_posted.emit(f"Exported {path.name}."))
    return Session(store, RenderScheduler(store, jobs, parent), jobs)


def edit_dataset(session: Session, undo_label: str, transform: Callable[[Dataset], Dataset]) -> None:
    """Apply `transform` to the dataset as one undo entry, keeping the axis limits and the effective cost C fixed.

    `generator_config` is cleared, because regenerating the dataset would discard the edit. If a user-defined feature
    map or kernel is undefined at an edited point, `notice_posted` is emitted and the document is unchanged.
    """

    def apply_transform(document: Document) -> Document:
        edited_document = session.scheduler.view_model.fix_bounds_and_params(document).with_problem(
            data=replace(transform(document.data), generator_config=None)
        )
        check_point_edit(document.problem, edited_document.problem)
        return edited_document

    session.store.edit_document(undo_label, apply_transform)


def apply_view_threshold(session: Session, document: Document, threshold: float) -> Document:
    """Return `document` with `threshold` set. `view.step` is cleared unless `session` displays a sweep."""
    step = document.view.step if session.scheduler.view_model.is_sweeping else None
    return document.with_view(threshold=threshold, step=step)


def set_threshold(session: Session, threshold: float) -> None:
    """Set the decision threshold of `session` to `threshold`, as a view change."""
    view = apply_view_threshold(session, session.store.document, threshold).view
    if view != session.store.document.view:
        session.store.set_view(threshold=view.threshold, step=view.step)
