"""Tests of decision regions that are smaller than a cell of the sampling grid."""

import numpy as np
import pytest
from pytest import approx

from marginlab.app.document.document import Document
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.core import SVM
from marginlab.core.datasets.dataset import Dataset


def compute_boundary_paths(codes, gamma):
    """Return `(X, paths)`: 12 points on a circle, and the boundary paths of an RBF SVM fitted to them.

    `codes` holds the class indices of the points, and `gamma` is the kernel parameter.
    """
    X = np.column_stack([np.cos(np.arange(12) / 2), np.sin(np.arange(12) / 2)])
    data = Dataset.from_arrays("ring", ("x1", "x2"), X, list("abc")[: max(codes) + 1], np.array(codes))
    document = Document.from_dataset(data, SVM(kernel="radial", gamma=gamma, cost=100, standardize=False))
    marks = PlotPipeline().build_view_model(document).scenes[0].background_marks
    return X, [path for mark in marks if getattr(mark, "role", "") == "boundary" for path in mark.paths]


@pytest.mark.parametrize("gamma", [1e3, 3e4, 1e6])
@pytest.mark.parametrize("codes", [[0, 0, 0, 1] * 3, [0, 0, 0, 1, 0, 2] * 2])
def test_each_point_of_minority_class_has_one_island(codes, gamma):
    X, paths = compute_boundary_paths(codes, gamma)
    nearest_rows = [np.linalg.norm(X - path.mean(axis=0), axis=1).argmin() for path in paths]
    assert sorted(nearest_rows) == np.nonzero(codes)[0].tolist()


def test_island_radius_matches_analytic_value():
    """With K = I and class sizes 9 and 3, b = −½ and each minority row has α = 3/2, so f = 0 at exp(−γr²) = ⅓."""
    X, paths = compute_boundary_paths([0, 0, 0, 1] * 3, 1e6)
    distances = np.linalg.norm(np.vstack(paths)[:, None] - X, axis=2).min(axis=1)
    assert distances == approx(np.sqrt(np.log(3) / 1e6), rel=0.02)
