"""The layers that show the decision function and its errors."""

import numpy as np
import pytest
from pytest import approx

from marginlab.app.document.document import Document
from marginlab.core import SVM, MaximalMargin
from marginlab.core.charts.marks import SHADE_LEVEL_COUNT, Box, Shading
from marginlab.core.datasets import built_in
from marginlab.core.datasets.dataset import Dataset
from tests.support.view_models import (
    build_view_model,
    create_iris_perceptron_document,
    find_marks,
    get_vertices,
    load_document,
)


@pytest.mark.parametrize("kernel", ["linear", "polynomial", "radial"])
def test_boundary_and_margins_are_level_curves_of_f(kernel):
    view_model = build_view_model(Document.from_dataset(built_in("lab"), SVM(kernel=kernel, degree=2)))
    assert view_model.model.decision_function(get_vertices(view_model, "boundary")) == approx(0, abs=0.01)
    assert np.abs(view_model.model.decision_function(get_vertices(view_model, "margin"))) == approx(1, abs=0.01)


def test_vertical_boundary_is_drawn_with_both_margins():
    view_model = build_view_model(load_document("vertical_boundary.csv", MaximalMargin()))
    assert get_vertices(view_model, "boundary")[:, 0] == approx([3, 3])
    assert sorted(get_vertices(view_model, "margin")[:, 0]) == approx([2, 2, 4, 4])


@pytest.mark.parametrize("strategy", ["one-vs-one", "one-vs-all", "cascade"])
@pytest.mark.parametrize("zoom", [None, Box(4.79, 4.81, 5.29, 5.31), Box(3, 7, 3, 7)])
def test_region_shading_matches_predict(strategy, zoom):
    view_model = build_view_model(load_document("three_way_tie.csv", SVM(cost=10, multiclass=strategy)), zoom=zoom)
    [shading], window = (
        [mark for mark in view_model.scenes[0].background_marks if isinstance(mark, Shading)],
        view_model.scenes[0].window,
    )
    row_count, column_count = shading.cells.shape
    grid = np.meshgrid(
        np.linspace(window.left, window.right, column_count), np.linspace(window.bottom, window.top, row_count)
    )
    predicted_labels = view_model.model.predict(np.stack(grid, axis=-1).reshape(-1, 2))
    assert (view_model.model.classes[shading.cells.ravel() // SHADE_LEVEL_COUNT] == predicted_labels).all()


def test_multiclass_boundaries_have_subpixel_accuracy_and_ties_are_hatched():
    view_model = build_view_model(load_document("three_way_tie.csv", SVM(cost=10)))
    points, radius = (
        get_vertices(view_model, "boundary"),
        view_model.scenes[0].window.size[0] / view_model.size.width / 4,
    )
    neighbor_predictions = [
        view_model.model.predict(points + radius * np.array(direction))
        for direction in ((1, 0), (-1, 0), (0, 1), (0, -1))
    ]
    assert (np.array(neighbor_predictions) != neighbor_predictions[0]).any(axis=0).all()
    [hatch] = find_marks(view_model, "hatch")
    assert (np.rint(view_model.model.decision_function(hatch.endpoints[:, 0])) == 1).all()


def test_dense_plot_draws_boundary_on_top_and_shows_markers_after_zoom():
    codes = np.arange(12_000) % 2
    X = np.random.default_rng(0).normal(size=(12_000, 2)) + 0.7 * codes[:, None]
    document = Document.from_dataset(Dataset.from_arrays("crowd", ("x1", "x2"), X, ["a", "b"], codes), SVM())
    full_view_model, zoomed_view_model = (
        build_view_model(document),
        build_view_model(document, zoom=Box(0, 0.6, 0, 0.6)),
    )
    assert find_marks(full_view_model, "boundary")[0] in full_view_model.scenes[0].foreground_marks
    assert not find_marks(full_view_model, "ring") + find_marks(full_view_model, "misclassified")
    assert "Zoom in" in full_view_model.scenes[0].footnote
    assert find_marks(zoomed_view_model, "ring")
    assert find_marks(zoomed_view_model, "misclassified")


def test_misclassified_markers_include_test_points_and_overlay_focus_markers():
    view_model = build_view_model(Document.from_dataset(built_in("lab"), SVM(cost=0.01)), "test")
    data = view_model.document.data
    is_misclassified = view_model.model.predict(data.X) != np.array(data.classes)[data.codes]
    assert (is_misclassified & data.is_test).sum() == 6
    assert sorted(find_marks(view_model, "misclassified")[0].points.tolist()) == sorted(
        data.X[is_misclassified].tolist()
    )
    roles = [
        getattr(mark, "role", "")
        for mark in build_view_model(create_iris_perceptron_document(), step=3).scenes[0].foreground_marks
    ]
    assert roles.index("misclassified") > roles.index("focus")
