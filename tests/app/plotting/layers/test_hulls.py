"""The convex hulls layer, compared with SciPy."""

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import minimize

from marginlab.core import SVM
from marginlab.core.charts.marks import Lines
from tests.support.view_models import find_scene_marks, fit_reference_svc, fit_view_model, make_gaussian_classes


@pytest.mark.parametrize(("separation", "cost"), [(2.5, 1e6), (0.8, 0.2)])
def test_segment_joins_closest_points_of_reduced_hulls(separation, cost):
    X, y = make_gaussian_classes(separation)
    max_weight = min(1, 2 * cost / np.abs(fit_reference_svc(X, y, cost).dual_coef_).sum())
    reference_solution = minimize(
        lambda weights: np.square((weights * y) @ X).sum(),
        np.full(len(y), 2 / len(y)),
        bounds=[(0, max_weight)] * len(y),
        constraints={"type": "eq", "fun": lambda weights: [weights[y < 0].sum() - 1, weights[y > 0].sum() - 1]},
        tol=1e-13,
    )
    [segment] = find_scene_marks(fit_view_model(X, y, SVM(cost=cost), "hulls").scenes[0], Lines, "hull distance")
    assert np.diff(segment.paths[0], axis=0)[0] == approx((reference_solution.x * y) @ X, abs=1e-4)


def test_overlapping_hulls_add_footnote():
    X, y = np.array([[0.0, 0], [1, 1], [0, 1], [1, 0]]), np.array([-1.0, -1, 1, 1])
    assert "hulls overlap" in fit_view_model(X, y, SVM(), "hulls").scenes[0].footnote
