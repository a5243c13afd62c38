"""Tests of external estimators, as learners and in the window."""

import threading

import numpy as np
import pytest
from PySide6.QtWidgets import QMessageBox
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from marginlab.app.document.document import Document
from marginlab.app.gui.session.autosave import RecoverySnapshot, _read_snapshot, _write_snapshot
from marginlab.app.io.serialization import load_project
from marginlab.app.notebook.datasets import import_arrays
from marginlab.core import SVM, Canceled, Monitor, Refusal, tune
from marginlab.core.charts.marks import Box
from marginlab.core.decision_regions import compute_decision_boundary
from marginlab.core.geometry.contours import SamplingGrid
from marginlab.core.learners.external.adapter import EstimatorAdapter
from marginlab.core.learners.external.learner import ExternalLearner
from marginlab.core.tasks import CLASSIFICATION
from tests.core.decision_functions.test_base import PLANE
from tests.support.gui_driver import wait_until

POINTS = np.random.default_rng(0).normal(size=(30, 2))
PROBE_POINTS = np.random.default_rng(1).normal(size=(200, 2))


class StudentPerceptron:
    """A minimal estimator that requires the labels ±1.

    Its `fit` returns None, and does not terminate if the data are not linearly separable.
    """

    def fit(self, X, y):
        self.w = np.zeros(X.shape[1])
        while len(misclassified_rows := np.flatnonzero(y * (X @ self.w) <= 0)):
            self.w += y[misclassified_rows[0]] * X[misclassified_rows[0]]

    def predict(self, X):
        return np.where(X @ self.w >= 0, 1, -1)


def create_learner(estimator):
    return ExternalLearner.from_adapter(EstimatorAdapter(estimator))


def create_document(estimator, class_count=2):
    dataset = import_arrays(POINTS, np.arange(30) % class_count, CLASSIFICATION).dataset
    return Document.from_dataset(dataset, create_learner(estimator))


@pytest.mark.parametrize("class_names", [[-1, 1], ["b10", "b9"], ["c10", "c9", "d"]])
@pytest.mark.parametrize(
    "estimator", [KNeighborsClassifier(4), DecisionTreeClassifier(random_state=0), SVC(decision_function_shape="ovo")]
)
def test_predictions_and_fold_scores_equal_those_of_estimator(estimator, class_names):
    labels, learner = np.resize(class_names, 30), create_learner(estimator)
    predictions = learner.fit(POINTS, labels).predict(PROBE_POINTS)
    assert not hasattr(estimator, "classes_")
    reference_estimator = type(estimator)(**estimator.get_params())
    assert predictions.tolist() == reference_estimator.fit(POINTS, labels).predict(PROBE_POINTS).tolist()
    tuning = tune(learner, POINTS, labels, folds=3)
    expected_scores = cross_val_score(reference_estimator, POINTS, labels, cv=PredefinedSplit(tuning.folds))
    assert tuning.fold_scores.ravel() == pytest.approx(expected_scores)


def test_leave_one_out_scores_equal_those_of_estimator():
    labels = np.arange(12) % 3
    tuning = tune(create_learner(KNeighborsClassifier(2)), POINTS[:12], labels, folds="all")
    expected_scores = cross_val_score(KNeighborsClassifier(2), POINTS[:12], labels, cv=PredefinedSplit(np.arange(12)))
    assert tuning.fold_scores.tolist() == expected_scores.tolist()


def test_binary_decision_function_is_that_of_estimator():
    labels = np.resize(["b", "a"], 30)
    decision_values = create_learner(SVC()).fit(POINTS, labels).decision_function(PROBE_POINTS)
    assert decision_values == pytest.approx(SVC().fit(POINTS, labels).decision_function(PROBE_POINTS))


@pytest.mark.parametrize("class_count", [2, 3])
def test_nearest_neighbor_boundary_lies_on_bisector(class_count):
    X = np.array([[0.0, 0.0], [2.0, 1.0], [50.0, 50.0]])[:class_count]
    model = create_learner(KNeighborsClassifier(1)).fit(X, range(class_count))
    grid = SamplingGrid.from_window(PLANE, Box(-1, 3, -1, 3), 400)
    vertices = np.concatenate(compute_decision_boundary(model, grid))
    assert np.abs(vertices @ [2, 1] - 2.5).max() < 0.01  # A cell is 0.2 wide.


def test_duck_typed_estimator_is_copied_and_its_fit_can_be_canceled():
    learner = create_learner(estimator := StudentPerceptron())
    assert learner.fit([[-1], [2]], [-1, 1]).predict([[5], [-5]]).tolist() == [1, -1]
    assert vars(estimator) == {}
    threading.Timer(0.05, (monitor := Monitor()).cancel).start()
    with pytest.raises(Canceled):
        learner.fit([[1], [2]], [-1, 1], monitor=monitor)


def test_unknown_predicted_label_is_refused():
    with pytest.raises(Refusal, match="predict returned -1, but the classes are 1, 2"):
        create_learner(StudentPerceptron()).fit([[1], [2]], [1, 2]).predict([[-5]])


def test_estimator_is_refitted_when_point_is_dragged(create_gui):
    dataset = import_arrays([[0, 0], [0, 2], [2, 0], [2, 2]], list("aabb"), CLASSIFICATION).dataset
    gui = create_gui(Document.from_dataset(dataset, create_learner(KNeighborsClassifier(1))))
    gui.drag_on_plot((2, 2), (0.5, 1))
    gui.wait_until_idle()
    assert gui.view_model.fit.model.predict([[0.4, 1]]).tolist() == ["b"]


def test_exception_is_shown_in_window(create_gui):
    scheduler = create_gui(create_document(KNeighborsClassifier(99))).window.session.scheduler
    wait_until(lambda: scheduler.is_idle)
    assert "KNeighborsClassifier.predict raised ValueError" in scheduler.view_model.explanation.text


@pytest.mark.parametrize("class_count", [2, 3])
def test_estimator_is_pinned_and_selected_but_never_saved(class_count, create_gui, tmp_path):
    window = create_gui(create_document(KNeighborsClassifier(1), class_count)).window
    store, scheduler = window.session.store, window.session.scheduler
    window.menu_manager.actions["pin"].trigger()
    store.switch_learner("svm")
    window.show_panel("score")
    wait_until(lambda: scheduler.is_idle)
    assert [pin.name for pin in store.document.problem.pins] == ["KNeighborsClassifier"]
    store.switch_learner("external")
    wait_until(lambda: scheduler.is_idle)
    assert scheduler.view_model.fit.model.training_errors == 0

    store.state.document_file.path = path = tmp_path / "points.marginlab"
    window.file_controller.save_project()
    wait_until(lambda: window.findChild(QMessageBox))
    assert "but KNeighborsClassifier is not" in window.findChild(QMessageBox).text()
    _write_snapshot(RecoverySnapshot(store.document, None, ""), snapshot_path := tmp_path / "0.marginlab")
    for document in (load_project(path), _read_snapshot(snapshot_path).project):
        assert (document.problem.learner, document.problem.pins) == (SVM(), ())
        assert np.array_equal(document.data.X, POINTS)
