"""The adapter that converts labels and points for an external estimator, and converts its exceptions to `Refusal`."""

import contextlib
import copy
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray, LabelArray
from marginlab.core.errors import Canceled, Refusal
from marginlab.core.formatting import format_list, truncate_text
from marginlab.core.jit.interrupter import LoopInterrupter
from marginlab.core.progress import Monitor

_SCORE_METHOD_NAMES = ("decision_function", "predict_proba")
_MIN_SCORE_AGREEMENT = 0.9  # The fraction of rows at which a method's largest score must be the predicted class.
_MAX_AGREEMENT_ROWS = 500
_SCORE_LEAD = 1e-9  # The minimum relative difference between the predicted class's score and any other score.
_CANCEL_POLL_INTERVAL_S = 0.2
_MAX_ERROR_LENGTH = 300


def restore_labels(class_names: Sequence[object], label_by_name: Mapping[str, Any]) -> LabelArray:
    """Return the labels of `class_names`: their values in `label_by_name`, or else integers, or else strings.

    All the labels come from one of these three sources, so that their types are not mixed.

    >>> restore_labels(["1.5"], {"1.5": 1.5}).tolist(), restore_labels(["-1", "2"], {}).tolist()
    ([1.5], [-1, 2])
    """
    names = list(map(str, class_names))
    if all(name in label_by_name for name in names):
        return np.array([label_by_name[name] for name in names])
    with contextlib.suppress(ValueError, OverflowError):
        if all(str(int(name)) == name for name in names):
            return np.array(list(map(int, names)), np.int64)
    return np.array(names)


@dataclass(frozen=True, eq=False)
class EstimatorAdapter:
    """An external `estimator`, with the format of the data that it expects.

    `label_by_name` maps each class name to its original label. `format_points` converts an array of points to the
    estimator's input, such as a data frame, and must not return a view of that array.
    """

    estimator: Any
    label_by_name: Mapping[str, Any] = field(default_factory=dict)
    format_points: Callable[[FloatArray], Any] = np.array

    @property
    def title(self) -> str:
        return truncate_text(type(self.estimator).__name__)

    @contextlib.contextmanager
    def convert_errors(self, method_name: str) -> Iterator[None]:
        """Raise any exception of the estimator's method `method_name` as a `Refusal` that names the method."""
        try:
            yield
        except Canceled:
            raise
        except (Exception, SystemExit) as error:
            error_text = truncate_text(" ".join(str(error).split()), _MAX_ERROR_LENGTH)
            raise Refusal(f"{self.title}.{method_name} raised {type(error).__name__}: {error_text}") from error

    def fit_copy(self, X: FloatArray, codes: IntArray, classes: LabelArray, monitor: Monitor) -> "EstimatorScorer":
        """Fit a copy of `estimator` to `X` and `codes`, which index `classes`. `monitor` can interrupt the fit."""
        labels = restore_labels(classes.tolist(), self.label_by_name)
        with self.convert_errors("fit"):
            estimator = getattr(self.estimator, "__sklearn_clone__", lambda: copy.deepcopy(self.estimator))()
            _run_cancelable(lambda: estimator.fit(self.format_points(X), labels[codes]), monitor)
        return EstimatorScorer(self, estimator, labels, X)


def _run_cancelable(job: Callable[[], object], monitor: Monitor) -> None:
    """Run `job`, which may not terminate, and raise `Canceled` inside `job` when `monitor` is canceled."""
    interrupter, done_event = LoopInterrupter(), threading.Event()

    def poll_monitor() -> None:
        while not done_event.wait(_CANCEL_POLL_INTERVAL_S):
            if monitor.cancel_flag[0]:
                interrupter.interrupt_loops()

    threading.Thread(target=poll_monitor, daemon=True).start()
    try:
        interrupter.run_loop(job)
    finally:
        done_event.set()


class EstimatorScorer:
    """Computes a score for each of `labels` from `fitted_estimator`. The largest score is always the prediction.

    The scores come from the first of `_SCORE_METHOD_NAMES` that agrees with `predict` on the points `X`. Without such
    a method, the score is 1 for the predicted class and 0 for the others.
    """

    def __init__(self, adapter: EstimatorAdapter, fitted_estimator: Any, labels: LabelArray, X: FloatArray) -> None:
        self._adapter, self._estimator, self._labels = adapter, fitted_estimator, labels.tolist()
        self._lock = threading.Lock()  # The estimator may not be thread-safe.
        self._cached_scores: tuple[FloatArray, FloatArray] | None = None
        sampled_points = X[:: 1 + len(X) // _MAX_AGREEMENT_ROWS]
        predicted_indices = self._predict_indices(sampled_points)
        self.method_name = next(
            (name for name in _SCORE_METHOD_NAMES if self._is_consistent(name, sampled_points, predicted_indices)),
            "predict",
        )

    def compute_scores(self, X: FloatArray) -> FloatArray:
        """Return the scores at `X`, with shape (row count, class count). The last result is cached."""
        with self._lock:
            if self._cached_scores is None or not np.array_equal(self._cached_scores[0], X):
                self._cached_scores = X.copy(), self._compute_uncached_scores(X)
            return self._cached_scores[1]

    def _compute_uncached_scores(self, X: FloatArray) -> FloatArray:
        if not len(X):
            return np.empty((0, len(self._labels)))
        is_predicted = np.eye(len(self._labels), dtype=bool)[self._predict_indices(X)]
        if self.method_name == "predict":
            return is_predicted.astype(float)
        scores = self._call_score_method(self.method_name, X)
        best_other_scores = np.where(is_predicted, -np.inf, scores).max(axis=1, keepdims=True)
        min_scores = best_other_scores + _SCORE_LEAD * np.maximum(np.abs(best_other_scores), _SCORE_LEAD)
        return np.where(is_predicted, np.maximum(scores, min_scores), scores)

    def _is_consistent(self, method_name: str, X: FloatArray, predicted_indices: IntArray) -> bool:
        """Return whether the method `method_name` exists, and its scores at `X` agree with `predicted_indices`."""
        try:
            scores = self._call_score_method(method_name, X)
        except Refusal:
            return False
        return bool(np.mean(scores[np.arange(len(X)), predicted_indices] == scores.max(axis=1)) >= _MIN_SCORE_AGREEMENT)

    def _call_score_method(self, method_name: str, X: FloatArray) -> FloatArray:
        """Return the result of the method `method_name` at `X`, with one column for each label, in order."""
        with self._adapter.convert_errors(method_name):
            raw_scores = getattr(self._estimator, method_name)(self._adapter.format_points(X))
            scores = np.nan_to_num(np.asarray(raw_scores, float).reshape(len(X), -1), posinf=1e100, neginf=-1e100)
            if scores.shape[1] == 1:
                scores = np.hstack([-scores, scores]) / 2
            column_labels = list(getattr(self._estimator, "classes_", sorted(self._labels)))
            scores = scores.reshape(len(X), len(column_labels))
            return np.asarray(scores[:, [column_labels.index(label) for label in self._labels]], float)

    def _predict_indices(self, X: FloatArray) -> IntArray:
        """Return the index of the predicted label at each row of `X`, or raise `Refusal` for an invalid result."""
        with self._adapter.convert_errors("predict"):
            predictions = np.asarray(self._estimator.predict(self._adapter.format_points(X))).ravel()
        if len(predictions) != len(X):
            raise Refusal(f"{self._adapter.title}.predict returned {len(predictions):,} labels for {len(X):,} points.")
        is_match = np.array([predictions == label for label in self._labels])
        if len(unknown_labels := predictions[~is_match.any(axis=0)][:1].tolist()):
            raise Refusal(
                f"{self._adapter.title}.predict returned {truncate_text(repr(unknown_labels[0]))}, "
                f"but the classes are {format_list(list(map(repr, self._labels)))}."
            )
        return np.asarray(is_match.argmax(axis=0), np.int64)
