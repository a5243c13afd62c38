"""Tests of the default methods of a `DecisionFunction` subclass that defines only `__call__`."""

import numpy as np
import pytest
from pytest import approx

from marginlab.core.charts.marks import Axis, Box
from marginlab.core.decision_functions import DecisionFunction, FeatureGrid
from marginlab.core.decision_functions.feature_maps import MonomialMap
from marginlab.core.geometry.contours import SamplingGrid, compute_level_curves
from marginlab.core.geometry.islands import find_missed_islands
from marginlab.core.geometry.oblique_plane import ObliquePlane
from marginlab.core.geometry.plane import Plane
from marginlab.core.models import BinaryModel, BinaryProblem
from marginlab.core.preprocessing import Preprocessor

XS, YS = np.linspace(-2, 2, 9), np.linspace(-1, 3, 5)
PLANE = Plane((0, 1), np.zeros(2), (Axis(), Axis()))


class WaveFunction(DecisionFunction):
    def __call__(self, X, monitor=None):
        return np.sin(3 * X[:, 0]) + X[:, 1] * X[:, -1]


class DiskFunction(DecisionFunction):
    """A function that is positive within `radius` of the origin."""

    def __init__(self, radius):
        self.radius = radius

    def __call__(self, X, monitor=None):
        return self.radius - np.linalg.norm(X, axis=1)


def test_axis_aligned_grid_matches_formula():
    grid_values = WaveFunction().evaluate_grid(FeatureGrid(XS, YS, (2, 0), np.array([9.0, 0.5, 9.0])))
    assert grid_values == approx(np.sin(3 * YS)[:, None] + 0.5 * XS)


def test_oblique_grid_and_gradient_match_formula():
    directions = np.array([[1.0, 1, 0], [0, 0, 2]])
    plane = ObliquePlane.from_basis(np.array([0.0, 1, 0]), np.linalg.pinv(directions).T, directions, "", "")
    assert plane.evaluate_function(WaveFunction(), XS, YS) == approx(np.sin(3 * XS) + (1 + XS) * 2 * YS[:, None])
    assert plane.compute_gradient(WaveFunction(), np.array([1.0, 2])) == approx([3 * np.cos(3) + 4, 4])


@pytest.mark.parametrize("standardize", [False, True])
def test_function_composes_with_added_terms_and_standardization(standardize):
    X = np.random.default_rng(0).normal(3, 2, (20, 2))
    features = np.column_stack([X, X[:, 0] * X[:, 1]])
    if standardize:
        features = (features - features.mean(axis=0)) / features.std(axis=0, ddof=1)
    preprocessor = Preprocessor.from_points(
        X, MonomialMap.from_quadratic_terms(X.shape[1], False, True), standardize=standardize
    )
    assert preprocessor.to_original_features(WaveFunction())(X) == approx(WaveFunction()(features))
    assert preprocessor.restore_points(features) == approx(X)


def test_level_curve_of_disk_is_circle():
    grid = SamplingGrid.from_window(PLANE, Box(-2, 2, -2, 2), 10_000)
    [[path]] = compute_level_curves(DiskFunction(1.0), grid, [0.0])
    assert np.linalg.norm(path, axis=1) == approx(1, abs=1e-3)


def test_region_smaller_than_grid_cell_is_found_around_training_point():
    X, y = np.array([[0.0, 0], [1, 1]]), np.array([1.0, -1])
    model = BinaryModel(BinaryProblem(X, y, np.array(["a", "b"]), Preprocessor(2), np.arange(2)), DiskFunction(0.01))
    grid = SamplingGrid.from_window(PLANE, Box(-2, 2, -2, 2), 1600)
    grid_classes = grid.evaluate_function(model.function) >= 0
    assert not grid_classes.any()
    [path] = find_missed_islands(model, grid, lambda: grid_classes)
    assert np.linalg.norm(path, axis=1) == approx(0.01, rel=0.02)
