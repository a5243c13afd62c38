"""`explore_data`, which runs the window inside the caller's interpreter."""

from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from marginlab.app.document.document import Document
from marginlab.app.gui.startup.launch import require_display
from marginlab.app.notebook.datasets import create_points_formatter, export_arrays, import_arrays
from marginlab.app.notebook.qt_session import open_application
from marginlab.core import Learner, Refusal
from marginlab.core.arrays import LabelArray
from marginlab.core.datasets import create_blank_dataset
from marginlab.core.learners.external.adapter import EstimatorAdapter
from marginlab.core.learners.external.learner import ExternalLearner
from marginlab.core.tasks import CLASSIFICATION
from marginlab.core.validation import get_column_names

_SIGNED_CLASS_NAMES = ("-1", "1")  # The labels that a textbook perceptron expects.


def explore_data(X: ArrayLike | None = None, y: ArrayLike | None = None, learner: Any = None) -> tuple[Any, LabelArray]:
    """Open the main window with `X` and `y`, block until it is closed, and return the edited data.

    Parameters
    ----------
    X : array-like or data frame of shape (n_rows, n_features), optional
        The points, which are not modified. By default the window opens with none.
    y : array-like of shape (n_rows,), optional
        The class of each row or, if `learner` is a regressor, its target. By default the rows are unlabeled.
    learner : Learner or estimator, optional
        The initial learner: one from `marginlab.core`, or any classifier with `fit` and `predict`, which is copied
        for each fit. By default it is a linear SVM.

    Returns
    -------
    X : ndarray or data frame of shape (n_rows, n_features)
        The points when the window closed. It is a data frame if the argument `X` was one.
    y : ndarray of shape (n_rows,)
        Their labels, with None for an unlabeled row, or their targets.

    Raises
    ------
    Refusal
        If the arguments are invalid, or there is no display.
    """
    if X is None and y is not None:
        raise Refusal("y is given, but X is None. Pass both, or neither for a blank page.")
    is_external = not (learner is None or isinstance(learner, Learner))
    task = learner.task if isinstance(learner, Learner) else CLASSIFICATION
    dataset, label_by_name = (create_blank_dataset(), {}) if X is None else import_arrays(X, y, task)
    if is_external:
        dataset = replace(dataset, classes=_SIGNED_CLASS_NAMES) if y is None else dataset
        format_points = create_points_formatter(X, get_column_names(X))
        learner = ExternalLearner.from_adapter(EstimatorAdapter(learner, label_by_name, format_points))
    document = Document.from_dataset(dataset, learner)
    require_display()
    with open_application(headless=False) as application:
        from marginlab.app.notebook.window import run_embedded_window

        edited_document = run_embedded_window(application, document)
    edited_dataset = edited_document.data
    target_feature = _find_target_feature(edited_document, dataset.features[-1]) if task.has_target else None
    edited_points, labels = export_arrays(edited_dataset, target_feature, label_by_name)
    column_names = tuple(name for index, name in enumerate(edited_dataset.features) if index != target_feature)
    if column_names == dataset.features[: len(dataset.features) - task.has_target]:
        return create_points_formatter(X, get_column_names(X))(edited_points), labels
    return create_points_formatter(X, column_names)(edited_points), labels


def _find_target_feature(document: Document, target_name: str) -> int:
    """Return the index of the feature `target_name` in `document`, or `selection.target_feature` if absent."""
    features = document.data.features
    return features.index(target_name) if target_name in features else document.problem.selection.target_feature
