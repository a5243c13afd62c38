"""`plot_model`, and the figure that it returns."""

import copy
import os
import tempfile
import threading
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import numpy as np
from numpy.typing import ArrayLike

from marginlab.app.cli.commands import add_plot_options
from marginlab.app.cli.plot_output import write_plot
from marginlab.app.document.document import Document
from marginlab.app.document.fitting import FitResult, fit_split
from marginlab.app.notebook.arguments import parse_keyword_options
from marginlab.app.notebook.datasets import create_points_formatter, emit_warnings, import_arrays
from marginlab.app.notebook.qt_session import open_application
from marginlab.app.options.view import apply_view_options
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.core import Learner, Model, Monitor, Refusal
from marginlab.core.datasets.dataset import Dataset
from marginlab.core.formatting import format_list
from marginlab.core.learners.base import require_two_classes
from marginlab.core.learners.external.adapter import EstimatorAdapter
from marginlab.core.learners.external.learner import ExternalLearner
from marginlab.core.models import FitInputs
from marginlab.core.tasks import CLASSIFICATION

_INLINE_WIDTH_PX = 720


class Figure:
    """The result of `plot_model`. A notebook displays it as a PNG image.

    Attributes
    ----------
    notes : list of str
        The warnings that `marginlab plot` would print.
    """

    def __init__(self, document: Document, fit: FitResult, options: dict[str, Any]) -> None:
        self.notes: list[str] = []
        self._document, self._options = apply_view_options(document, options, self.notes), options
        self._pipeline = PlotPipeline()
        self._pipeline.store_fit(0, fit)
        with tempfile.TemporaryDirectory() as output_directory:
            self.notes += self._write_file(path := Path(output_directory) / "figure.png")
            self._png_bytes = path.read_bytes()

    def __repr__(self) -> str:
        return f"<Figure: {self._document.problem.learner.title}, {self._document.view.figure.size}>"

    def _repr_png_(self) -> bytes:
        return self._png_bytes

    def _repr_mimebundle_(self, **_: object) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the PNG data and its metadata, which limits the display width to `_INLINE_WIDTH_PX`."""
        width_px = int.from_bytes(self._png_bytes[16:20])  # The first field of the IHDR chunk.
        return {"image/png": self._png_bytes}, {"image/png": {"width": min(width_px, _INLINE_WIDTH_PX)}}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the figure to a file.

        Parameters
        ----------
        path : str or path-like
            The output file. Its suffix selects the format, as for `marginlab plot -o`.

        Raises
        ------
        Refusal
            If the suffix is unknown, or the file cannot be written.
        """
        self._write_file(Path(path))

    def _write_file(self, path: Path) -> list[str]:
        """Write the figure to `path`, and return the warnings."""
        notes: list[str] = []
        previous_threads = set(threading.enumerate())
        with open_application(headless=True):
            try:
                write_plot(self._document, self._pipeline, path, self._options, notes, requires_model=True)
            except click.Abort:
                for thread in set(threading.enumerate()) - previous_threads:  # The canceled job may still use Qt.
                    thread.join()
                raise KeyboardInterrupt from None
        return notes


def plot_model(model: Any, X: ArrayLike, y: ArrayLike | None = None, **plot_options: Any) -> Figure:
    """Plot a fitted model with its points, as `marginlab plot` does. No display is needed.

    Parameters
    ----------
    model : Model or estimator
        The result of a learner's `fit`, or any fitted classifier with `predict`, such as a scikit-learn pipeline.
    X : array-like or data frame of shape (n_rows, n_features)
        The points. Column names become the axis titles. If `model` is a `Model` that was fitted on other points,
        `X` is drawn as a test set, together with the training points.
    y : array-like of shape (n_rows,)
        The class or the numeric target of each row. It is optional for a one-class model.
    **plot_options
        The view and figure options of `marginlab plot`, with underscores, such as `show="hulls"` or `x_range=(0, 1)`.

    Returns
    -------
    Figure
        An image that a notebook displays, with a `save(path)` method.

    Raises
    ------
    Refusal
        If `model` is not fitted, the data do not match it, or an option is invalid.
    """
    options = parse_keyword_options("plot_model", add_plot_options, plot_options)
    if isinstance(model, Learner):
        raise Refusal(f"model is the learner {type(model).__name__}, which is not fitted. Pass model.fit(X, y).")
    if y is None and getattr(model, "task", CLASSIFICATION) is CLASSIFICATION:
        raise Refusal("y is None, but plotting a classifier needs the class of each row of X.")
    if isinstance(model, Model) and model.fit_inputs:
        document = _build_model_document(model, model.fit_inputs, X, y)
        fit = fit_split(document.problem.split, document.problem.learner, model, Monitor())
    else:
        document, fit = _wrap_estimator(model, X, y)
    figure = Figure(document, fit, options)
    emit_warnings(figure.notes)
    return figure


def _build_model_document(model: Model, inputs: FitInputs, X: ArrayLike, y: ArrayLike | None) -> Document:
    """Return the document whose fit is `model`. `X` and `y` are its test set, unless they equal `inputs`."""
    task, learner = model.task, inputs.learner
    dataset = import_arrays(X, y, task, model.feature_names).dataset
    if (feature_count := len(dataset.features) - task.has_target) != model.feature_count:
        raise Refusal(f"model was fitted on {model.feature_count} features, but X has {feature_count}.")
    training_y = model.classes[inputs.targets] if task.has_classes else inputs.targets if task.has_target else None
    training_set = import_arrays(inputs.X, training_y, task).dataset
    training_set = replace(training_set, features=dataset.features, label=dataset.label)
    is_training_set = np.array_equal(dataset.X, training_set.X) and (
        not task.has_classes or (dataset.classes, dataset.codes.tolist()) == _get_classes_and_codes(training_set)
    )
    if is_training_set:
        return Document.from_dataset(replace(dataset, weights=inputs.sample_weights), learner)
    combined_dataset = replace(training_set, weights=inputs.sample_weights).with_test_set(dataset)
    return Document.from_dataset(combined_dataset, learner).with_layer("test", True)


def _get_classes_and_codes(dataset: Dataset) -> tuple[tuple[str, ...], list[int]]:
    return dataset.classes, dataset.codes.tolist()


def _wrap_estimator(estimator: Any, X: ArrayLike, y: ArrayLike | None) -> tuple[Document, FitResult]:
    """Return a `Document` for `X` and `y`, and a `FitResult` that wraps a copy of the fitted `estimator`."""
    fitted_names = tuple(getattr(estimator, "feature_names_in_", ())) or None
    dataset, label_by_name = import_arrays(X, y, CLASSIFICATION, fitted_names)
    estimator_labels = np.asarray(getattr(estimator, "classes_", [])).tolist()
    if len(estimator_labels) and not any(label in estimator_labels for label in label_by_name.values()):
        raise Refusal(
            f"y has the classes {format_list(list(map(repr, label_by_name.values())))}, "
            f"but model predicts {format_list(list(map(repr, estimator_labels)))}."
        )
    for label in estimator_labels:
        if label not in label_by_name.values():
            label_by_name[str(label)] = label
            dataset = dataset if str(label) in dataset.classes else dataset.with_class(str(label))
    format_points = create_points_formatter(X, fitted_names)
    learner = ExternalLearner.from_adapter(EstimatorAdapter(copy.deepcopy(estimator), label_by_name, format_points))
    document = Document.from_dataset(dataset, learner)
    split = document.problem.split
    require_two_classes(classes := np.array([name for name in split.class_names if name in label_by_name], object))
    return document, FitResult(split, learner, learner.wrap_fitted_estimator(split.X, split.codes, classes))
