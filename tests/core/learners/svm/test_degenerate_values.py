"""Tests of SVM results where a kernel value underflows or a dual coefficient α is 0."""

import numpy as np
from pytest import approx

from marginlab.core import SVM


def test_field_matches_predict_where_rbf_kernel_underflows():
    X, labels = [[0, 0], [1, 3], [2, 9], [7, 1], [8, 6], [9, 12]], list("aaabbb")
    model, xs = SVM(kernel="radial", cost=0.1, gamma=20).fit(X, labels), np.linspace(-5, 15, 201)
    grid = np.stack(np.meshgrid(xs, xs), axis=-1).reshape(-1, 2)
    is_first_class = model.predict(grid) == "a"
    assert ((model.field(xs, xs).ravel() < 0) == is_first_class).all()
    squared_distances = np.square(grid[:, None] - X).sum(axis=2)
    distance_difference = squared_distances[:, 3:].min(axis=1) - squared_distances[:, :3].min(axis=1)
    assert (is_first_class == (distance_difference > 0))[
        np.abs(distance_difference) > 0.1
    ].all()  # With b = 0, the nearest point decides.


def test_point_on_margin_with_zero_alpha_reports_exact_zero():
    """Analytically, α = 2/5 for the first and third points, and the fourth point is on the margin with α = 0."""
    model = SVM().fit([[1, 1], [2, 3], [-1, 0], [0, -2]], [1, 1, -1, -1])
    assert model.get_row_values()["alpha"].values.tolist() == [approx(0.4), 0, approx(0.4), 0]


def test_zero_alpha_is_unaffected_by_margin_perturbation():
    """Analytically, w = α₁·(2, 2) + α₂·(1, 3) = (1/2, 1/2), so the second point is on the margin with α = 0."""
    model = SVM().fit([[1, 1], [2, 0], [3, 3], [4, 5]], [-1, -1, 1, 1])
    assert model.alpha == approx([0.25, 0, 0.25, 0], abs=1e-14)
    assert model.figures()["nonzero_alpha_count"] == 2
