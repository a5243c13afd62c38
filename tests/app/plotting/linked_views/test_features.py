"""The feature space view."""

import numpy as np
import pytest
from PIL import Image
from pytest import approx

from marginlab.app.cli.commands import run_cli
from marginlab.app.document.document import create_example_document
from marginlab.core import SVM, MaximalMargin, Perceptron
from marginlab.core.charts.marks import SHADE_LEVEL_COUNT, UNDEFINED_STYLE, Lines, Shading
from marginlab.core.decision_functions import LinearFunction
from marginlab.core.geometry.feature_space import FeatureSpaceAxes
from tests.support.view_models import (
    build_view_model,
    create_document,
    find_scene_marks,
    fit_view_model,
    get_vertices,
    make_gaussian_classes,
)

XOR_POINTS = np.array([[-1.0, -1], [-1, 1], [1, -1], [1, 1]])
XOR_SIGNS = -XOR_POINTS.prod(axis=1)


def get_line_vertices(view, role):
    return np.vstack([path for mark in find_scene_marks(view.chart.scene, Lines, role) for path in mark.paths])


@pytest.mark.parametrize(("feature_map", "axis"), [("x1, x1*x2", 1), ("x1*x2", 0)])
def test_xor_boundary_and_margins_are_linear_in_feature_space(feature_map, axis):
    view = fit_view_model(XOR_POINTS, XOR_SIGNS, MaximalMargin(feature_map=feature_map), beside="features").linked_view
    assert view.positions[:, axis] == approx([1, -1, -1, 1])
    assert get_line_vertices(view, "boundary")[:, axis] == approx([0, 0], abs=1e-9)
    assert sorted(get_line_vertices(view, "margin")[:, axis]) == approx([-1, -1, 1, 1])
    assert view.find_row_at(view.positions[0], np.full(2, 0.1)) == 0


def test_3d_level_set_is_cross_section_of_bounding_box():
    function = LinearFunction.from_weights(np.ones(3), 0.0)
    axes = FeatureSpaceAxes.from_points(np.array([[-1.0] * 3, [1.0] * 3]), function)
    hexagon = axes.compute_level_set(0.0)
    assert np.sort(hexagon, axis=1) == approx(np.tile([-1, 0, 1], (6, 1)), abs=1e-9)


def test_projected_x_coordinate_equals_signed_distance_to_boundary():
    X, y = make_gaussian_classes(1.0)
    view_model = fit_view_model(X, y, SVM(polynomial_features=3), beside="features")
    distances = view_model.model.decision_function(X) / np.linalg.norm(view_model.model.w)
    assert view_model.linked_view.positions[:, 0] == approx(distances)
    assert "projection of 9 dimensions" in view_model.linked_view.chart.scene.footnote


def test_animation_starts_at_the_original_points():
    document = create_document(XOR_POINTS, XOR_SIGNS).with_params(feature_map="x1^2, x1*x2").with_lift(0.0)
    assert build_view_model(document, beside="features").linked_view.positions == approx(XOR_POINTS)


@pytest.mark.parametrize("feature_map", ["x1^2", "x1, x1^2", "x1, x1^2, 1", "x1, x1^2, x1^3, abs(x1)"])
@pytest.mark.parametrize("progress", [0.0, 0.5, 1.0])
def test_every_point_is_within_the_window_at_zero_weights_with_one_feature(feature_map, progress):
    document = create_document(*make_gaussian_classes(1.0)).with_selection(features=(0,))
    document = document.with_problem(learner=Perceptron(feature_map=feature_map)).with_lift(progress)
    view = build_view_model(document, beside="features", step=0).linked_view
    assert view.chart.scene.window.contains_points(view.positions).all()


def test_plot_is_unshaded_where_the_map_is_undefined():
    X = np.array([[0.01, 0], [0.25, 3], [4, 0], [9, 3]])
    view_model = fit_view_model(X, np.array([-1, -1, 1, 1]), MaximalMargin(feature_map="sqrt(x1)"))
    assert get_vertices(view_model, "boundary")[:, 0] == approx(1.25**2, abs=0.01)
    [shading] = [mark for mark in view_model.scenes[0].background_marks if isinstance(mark, Shading)]
    styles = np.array(shading.styles)[shading.cells // SHADE_LEVEL_COUNT]
    assert (styles[:, 0] == UNDEFINED_STYLE).all()
    assert (styles[:, -1] != UNDEFINED_STYLE).all()


def test_multiclass_boundaries_end_where_the_map_is_undefined():
    document = create_example_document().with_built_in("lab-three-classes")
    min_value = document.data.X[:, 0].min()
    vertices = get_vertices(
        build_view_model(document.with_params(feature_map=f"sqrt(x1 - ({min_value})), x2")), "boundary"
    )
    assert vertices[:, 0].min() >= min_value - 0.1


def test_animation_is_exported_as_a_gif(tmp_path):
    path = tmp_path / "map.gif"
    options = ["--feature-map", "x1^2, x1*x2, x2^2", "--beside", "features", "--size", "600x300", "-o", str(path)]
    assert run_cli(["plot", "circles", *options]) == 0
    with Image.open(path) as image:
        assert image.n_frames == 30


def test_weight_space_plots_the_weights_of_a_map_with_fewer_terms_than_features():
    view = fit_view_model(XOR_POINTS, XOR_SIGNS, MaximalMargin(feature_map="x1*x2"), beside="weights").linked_view
    assert view.chart.data.positions == approx(np.array([[-1, 0]]))
