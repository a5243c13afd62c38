"""Convex and reduced hulls, compared with SciPy."""

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import linprog
from scipy.spatial import ConvexHull

from marginlab.core.geometry.hulls import compute_reduced_hull
from tests.support.view_models import make_gaussian_classes


def test_hull_matches_scipy_and_reduced_hull_matches_linear_program():
    X, _ = make_gaussian_classes(0.8)
    assert ConvexHull(compute_reduced_hull(X)).volume == approx(ConvexHull(X).volume)
    reduced_hull = compute_reduced_hull(X, 0.15)
    for angle in np.arange(0, 6.2, 0.4):
        direction = np.array([np.cos(angle), np.sin(angle)])
        max_projection = -linprog(-X @ direction, A_eq=np.ones((1, len(X))), b_eq=[1], bounds=(0, 0.15)).fun
        assert (reduced_hull @ direction).max() == approx(max_projection, abs=0.005)


@pytest.mark.parametrize(("detail", "relative_tolerance"), [(1.0, 1e-3), (0.25, 4e-3)])
@pytest.mark.parametrize("active_count", [1, 100])
@pytest.mark.parametrize("noise", [0.0, 0.01, 1.0])
def test_approximated_hull_is_within_tolerance_of_mean_of_top_projections(
    noise, active_count, detail, relative_tolerance
):
    xs, offsets = np.random.default_rng(0).normal(size=(2, 1000))
    X, angles = np.column_stack([xs, xs + noise * offsets]), np.arange(0, 6.28, 0.01)
    directions = np.array([np.cos(angles), np.sin(angles)])
    expected_projections = np.sort(X @ directions, axis=0)[-active_count:].mean(axis=0)
    projections = (compute_reduced_hull(X, 1 / active_count, detail) @ directions).max(axis=0)
    assert projections == approx(expected_projections, abs=relative_tolerance * np.ptp(X))


def test_hull_with_equal_weights_is_the_centroid():
    X = np.random.default_rng(0).normal(size=(50, 2))
    assert compute_reduced_hull(X, 1 / 50) == approx(np.array([X.mean(axis=0)] * 2))
