"""Tests of the plot plane for more than two features, and of outliers outside the plot."""

import re

import numpy as np
import pytest
from pytest import approx
from sklearn import datasets
from sklearn.decomposition import PCA
from sklearn.svm import SVC

from marginlab.app.document.document import Document
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.core.charts.marks import SHADE_LEVEL_COUNT, Arrow, Shading
from marginlab.core.datasets.dataset import Dataset
from marginlab.core.expressions import Equation
from marginlab.core.learners import SVM, Perceptron


def create_document(X, y, learner=None):
    feature_names = [f"f{index}" for index in range(X.shape[1])]
    return Document.from_dataset(
        Dataset.from_arrays("", feature_names, X, [str(code) for code in np.unique(y)], y), learner
    )


def load_sklearn_dataset(name, kernel="radial", **params):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    return X, y, create_document(X, y, SVM(**{"kernel": kernel, "standardize": True, "gamma": 1 / X.shape[1]} | params))


def standardize_points(X):
    return (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)


def parse_reported_fidelity(view_model):
    return int(re.search(r"(\d+)% of the points", view_model.scenes[0].footnote)[1]) / 100


def get_shading_class_indices(view_model):
    [shading] = [mark for mark in view_model.scenes[0].background_marks if isinstance(mark, Shading)]
    box, cells = shading.box, shading.cells
    columns, rows = (
        ((view_model.projected_points.positions - [box.left, box.bottom]) / box.size * cells.shape[::-1]).astype(int).T
    )
    return cells[rows, columns] // SHADE_LEVEL_COUNT


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer"])
@pytest.mark.parametrize("kernel", ["linear", "radial"])
@pytest.mark.parametrize("projection", ["best", "components", "slice"])
def test_reported_fidelity_matches_drawn_shading(name, kernel, projection):
    X, y, document = load_sklearn_dataset(name, kernel)
    view_model = PlotPipeline().build_view_model(
        document if projection == "best" else document.with_projection(projection)
    )
    predicted_labels = (
        SVC(kernel=kernel.replace("radial", "rbf"), gamma=1 / X.shape[1])
        .fit(standardize_points(X), y)
        .predict(standardize_points(X))
    )
    drawn_fidelity = np.mean(get_shading_class_indices(view_model) == predicted_labels)
    assert parse_reported_fidelity(view_model) == approx(drawn_fidelity, abs=0.025)
    assert projection != "best" or drawn_fidelity >= 0.9
    assert view_model.is_editable == (projection == "slice")


def test_footnote_warns_if_every_plane_has_low_fidelity():
    X, y = datasets.load_digits(return_X_y=True)
    view_model = PlotPipeline().build_view_model(create_document(X[:400], y[:400], SVM(standardize=True)))
    assert "No plane was found" in view_model.scenes[0].footnote
    assert parse_reported_fidelity(view_model) < 0.7


def test_best_plane_finds_ring_among_noise_features():
    X = np.random.default_rng(0).normal(size=(400, 5))
    view_model = PlotPipeline().build_view_model(
        create_document(X, (X[:, 1] ** 2 + X[:, 3] ** 2 > 1.4) * 1, SVM(kernel="radial", gamma=0.2))
    )
    assert parse_reported_fidelity(view_model) >= 0.9
    assert np.abs(view_model.plane.projection_matrix[:, [0, 2, 4]]).max() < 0.3


def test_principal_components_match_scikit_learn():
    X, _, document = load_sklearn_dataset("wine")
    view_model, pca = PlotPipeline().build_view_model(document.with_projection("components")), PCA(2)
    assert np.abs(view_model.projected_points.positions) == approx(np.abs(pca.fit_transform(standardize_points(X))))
    assert f"{pca.explained_variance_ratio_[0]:.0%}" in view_model.scenes[0].axes[0].title


@pytest.mark.parametrize("projection", ["best", "components"])
@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize(
    "params", [{"kernel": "radial"}, {"kernel": "polynomial", "degree": 4}, {"square_terms": True}, {}]
)
def test_oblique_grid_values_match_decision_function(projection, standardize, params):
    X, y = datasets.load_iris(return_X_y=True)
    document = create_document(X - 3, (y == 1) * 1, SVM(standardize=standardize, **params))
    view_model = PlotPipeline().build_view_model(document.with_projection(projection))
    plane, xs, ys = view_model.plane, np.linspace(-3, 2, 11), np.linspace(-1, 2, 7)
    positions = np.array([(x, y) for y in ys for x in xs])
    expected = view_model.model.decision_function(plane.embed_positions(positions))
    assert plane.evaluate_function(view_model.model.function, xs, ys).ravel() == approx(expected, rel=1e-6, abs=1e-6)
    assert plane.project_points(plane.embed_positions(positions)) == approx(positions, abs=1e-9)


def test_plane_is_constant_across_training_steps():
    X, y = datasets.load_iris(return_X_y=True)
    document, pipeline = create_document(X, (y == 0) * 1, Perceptron()), PlotPipeline()
    assert pipeline.build_view_model(document.with_view(step=1)).projected_points.positions == approx(
        pipeline.build_view_model(document).projected_points.positions
    )


@pytest.mark.parametrize("projection", ["best", "components"])
@pytest.mark.parametrize("kernel", ["linear", "radial"])
@pytest.mark.parametrize("X", [np.ones((6, 3)), np.outer(range(6), [1.0, 2, 0]), np.eye(2, 3), np.eye(6, 9)])
def test_rank_deficient_points_are_drawn(projection, kernel, X):
    document = create_document(X, np.arange(len(X)) * 2 // len(X), SVM(kernel=kernel))
    view_model = PlotPipeline().build_view_model(document.with_projection(projection))
    assert view_model.scenes[0].window.contains_points(view_model.projected_points.positions).all()


def test_default_axes_avoid_features_with_few_distinct_values():
    rng, y = np.random.default_rng(1), np.arange(300) % 2
    X = np.column_stack([y, y * 2 + rng.integers(2, size=300), rng.normal(y[:, None], 2, (300, 2))])
    assert create_document(X, y).axes == (2, 3)


def test_adding_equation_selects_slice_projection():
    assert load_sklearn_dataset("iris")[2].with_equation(0, Equation("y = x")).projection == "slice"


@pytest.mark.parametrize(("feature_count", "projection"), [(2, "slice"), (4, "slice"), (4, "best"), (4, "components")])
@pytest.mark.parametrize("kernel", ["linear", "radial"])
def test_outlier_is_marked_at_plot_edge(feature_count, projection, kernel):
    X, y = datasets.load_iris(return_X_y=True)
    X = X[:, -feature_count:].copy()
    X[7, -1] = 99999
    document = create_document(X, y, SVM(kernel=kernel, standardize=True)).with_view(
        axes=(feature_count - 2, feature_count - 1)
    )
    view_model = PlotPipeline().build_view_model(document.with_projection(projection))
    scene, inlier_positions = view_model.scenes[0], np.delete(view_model.projected_points.positions, 7, axis=0)
    assert scene.window.contains_points(inlier_positions).all()
    assert (np.ptp(inlier_positions, axis=0) > 0.5 * scene.window.size).all()
    if (kernel, projection) == ("linear", "best"):  # This fit nearly ignores the outlying feature.
        assert scene.window.contains_points(view_model.projected_points.positions).all()
        return
    assert re.search(rf"Row 8 lies far off the plot, at f{feature_count - 1} = 99,?999", scene.footnote)
    [arrow] = [mark for mark in scene.foreground_marks if isinstance(mark, Arrow)]
    assert scene.window.contains_points(arrow.tip[None])[0]
    assert not scene.window.with_scale(0.95).contains_points(arrow.tip[None])[0]
