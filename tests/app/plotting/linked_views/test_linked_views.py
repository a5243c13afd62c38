"""The geometry of each linked view, compared with independent implementations."""

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import linprog
from scipy.spatial import ConvexHull, HalfspaceIntersection
from sklearn import linear_model
from sklearn.metrics.pairwise import polynomial_kernel, rbf_kernel

from marginlab.app.document.document import Document
from marginlab.app.plotting.linked_views import get_available_linked_views
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.core import LDA, SVM, Adaline, LogisticRegression, Perceptron
from marginlab.core.charts.marks import Lines, Markers
from marginlab.core.datasets import built_in
from tests.support.view_models import (
    create_document,
    find_scene_marks,
    fit_reference_svc,
    fit_view_model,
    make_gaussian_classes,
)


@pytest.mark.parametrize(("name", "has_minimum"), [("separable", False), ("overlapping", True)])
def test_weight_space_marks_logistic_minimum_only_if_it_exists(name, has_minimum):
    document = Document.from_dataset(built_in(name), LogisticRegression()).with_view(beside="weights")
    scene = PlotPipeline().build_view_model(document).linked_content.chart.scene
    assert ("its minimum" in [entry.label for entry in scene.legend]) == has_minimum
    assert ("no minimum" in scene.footnote) != has_minimum


def test_loss_view_plots_each_point_on_loss_curve():
    X, y = make_gaussian_classes(0.8)
    hinge_values, logistic_values, squared_values = (
        fit_view_model(X, y, learner, beside="loss").linked_view.positions
        for learner in (SVM(), LogisticRegression(), LDA())
    )
    margins = y * fit_reference_svc(X, y, 1).decision_function(X)
    assert hinge_values == approx(np.column_stack([margins, np.maximum(0, 1 - margins)]), abs=1e-5)
    margins = y * linear_model.LogisticRegression(C=np.inf, tol=1e-12).fit(X, y).decision_function(X)
    assert logistic_values[:, 0] == approx(margins, abs=1e-4)
    assert logistic_values[:, 1] / np.log1p(np.exp(-margins)) == approx(
        logistic_values[0, 1] / np.log1p(np.exp(-margins[0])), 1e-3
    )
    assert squared_values[:, 0] == approx(y * linear_model.LinearRegression().fit(X, y).predict(X))


def test_feasible_region_is_intersection_of_half_planes():
    X, y = make_gaussian_classes(2.5)
    view = fit_view_model(X, y, Perceptron(no_bias=True), beside="weights").linked_view
    left, right, bottom, top = view.window
    window_halfspaces = [[-1, 0, left], [1, 0, -right], [0, -1, bottom], [0, 1, -top]]
    halfspaces = np.vstack([np.column_stack([-X * y[:, None], np.zeros(len(y))]), window_halfspaces])
    chebyshev_constraints = np.column_stack([halfspaces[:, :2], np.hypot(*halfspaces[:, :2].T)])
    interior_point = linprog([0, 0, -1], chebyshev_constraints, -halfspaces[:, 2], bounds=(None, None)).x[:2]
    expected_area = ConvexHull(HalfspaceIntersection(halfspaces, interior_point).intersections).volume
    assert ConvexHull(view.feasible_region).volume == approx(expected_area)


def test_weight_path_matches_perceptron_updates():
    X, y = make_gaussian_classes(2.5)
    expected_path = [np.zeros(2)]
    for _ in range(50):
        for point, label in zip(X, y, strict=True):
            expected_path += [expected_path[-1] + label * point] if label * (expected_path[-1] @ point) <= 0 else []
    learner = Perceptron(no_bias=True, eta=0.5, shuffle=False)  # The update rule adds η(y − ŷ)x.
    assert fit_view_model(X, y, learner, beside="weights").linked_view.chart.data.positions == approx(
        np.array(expected_path)
    )


@pytest.mark.parametrize("learner", [SVM(cost=0.3), LogisticRegression(), Adaline()], ids=lambda learner: learner.name)
def test_objective_is_constant_on_contours_and_minimum_matches_sklearn(learner):
    X, y = make_gaussian_classes(0.8)
    reference_model, objective = {
        "svm": (fit_reference_svc(X, y, 0.3), lambda w, m: w @ w / 2 + 0.3 * np.maximum(0, 1 - m).sum()),
        "logistic": (
            linear_model.LogisticRegression(C=np.inf, tol=1e-12).fit(X, y),
            lambda w, m: np.logaddexp(0, -m).sum(),
        ),
        "adaline": (linear_model.LinearRegression().fit(X, y), lambda w, m: np.square(1 - m).sum()),
    }[learner.name]
    scene = fit_view_model(X, y, learner, beside="weights").linked_view.chart.scene
    assert find_scene_marks(scene, Markers, "minimum")[0].points[0] == approx(reference_model.coef_.ravel(), abs=1e-4)
    [contours] = find_scene_marks(scene, Lines, "contour")
    assert len(contours.paths) >= 9
    for path in contours.paths:
        objective_values = np.array([objective(w, y * (X @ w + reference_model.intercept_)) for w in path])
        assert objective_values == approx(objective_values.mean(), rel=0.03)


def test_manual_weights_change_displayed_model_but_not_fit():
    X, y = make_gaussian_classes(0.8)
    view_model = fit_view_model(X, y, SVM(), beside="weights", tried_weights=(2.0, -1.0))
    reference_model = fit_reference_svc(X, y, 1)
    assert view_model.model.decision_function(X) == approx(X @ [2, -1] + reference_model.intercept_, abs=1e-5)
    assert view_model.final_fit.model.decision_function(X) == approx(reference_model.decision_function(X), abs=1e-5)


def test_gram_matrix_is_ordered_by_class():
    X, y = make_gaussian_classes(0.8, size=8)
    sorted_points = np.vstack([X[y < 0], X[y > 0]])
    for learner, expected_matrix in (
        (SVM(kernel="radial", gamma=0.7, standardize=False), rbf_kernel(sorted_points, gamma=0.7)),
        (
            SVM(kernel="polynomial", degree=3, gamma=1, standardize=False),
            polynomial_kernel(sorted_points, None, 3, 1, 1),
        ),
    ):
        view = fit_view_model(X, y, learner, beside="kernel").linked_view
        assert view.values == approx(expected_matrix)
        assert sum(hasattr(mark, "text") for mark in view.chart.scene.background_marks) == 64
        # The second matrix row from the top is the first class's second point.
        assert view.find_row_at(np.array([3.0, 6.0]), np.ones(2)) == 2


@pytest.mark.parametrize(
    ("name", "expected_text"), [("loss", "drawn once"), ("weights", "20,000"), ("kernel", "20,000")]
)
def test_large_dataset_is_subsampled_with_footnote(name, expected_text):
    assert (
        expected_text
        in fit_view_model(*make_gaussian_classes(2, 20_000), SVM(), beside=name).linked_view.chart.scene.footnote
    )


def test_only_applicable_linked_views_are_available():
    document = create_document(*make_gaussian_classes(1))
    assert list(get_available_linked_views(document.with_problem(learner=SVM(kernel="radial")))) == ["loss", "kernel"]
    assert list(get_available_linked_views(document.with_problem(learner=Perceptron()))) == [
        "loss",
        "weights",
        "features",
    ]
