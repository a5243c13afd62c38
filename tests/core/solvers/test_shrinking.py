"""SMO with shrinking, against scikit-learn and a Gram matrix from SciPy."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.svm import SVC

from marginlab.core.kernels import LaplacianKernel
from marginlab.core.progress import Monitor
from marginlab.core.solvers.dual.kernel_cache import create_row_cache
from marginlab.core.solvers.dual.shrinking import run_smo_with_shrinking
from marginlab.core.solvers.dual.working_set import compute_box_bounds
from tests.support.reference_data import make_blobs

ROW_COUNT, GAMMA, COST = 300, 0.2, 1.0


def solve_in_two_runs(X, y, cached_row_count):
    """Return β, g and the step count of a second run, which starts near the optimum, where shrinking applies."""
    cache = create_row_cache(X, LaplacianKernel(GAMMA), np.empty((cached_row_count, len(X))))
    beta, g, bounds = np.zeros(len(X)), y.copy(), compute_box_bounds(y, COST)
    for tolerance in 0.04, 1e-10:
        step_count, violation = run_smo_with_shrinking(cache, beta, g, *bounds, tolerance, 10**6, Monitor().cancel_flag)
        assert violation <= tolerance
    return beta, g, step_count


@pytest.mark.parametrize("seed", range(4))
def test_shrinking_reaches_the_optimum_with_less_work(seed):
    X, labels = make_blobs(seed, ROW_COUNT, 4, distance=2.0)
    y = np.where(labels == labels.max(), 1.0, -1.0)
    gram_matrix = np.exp(-GAMMA * cdist(X, X, "cityblock"))
    reference = SVC(C=COST, kernel="precomputed", tol=1e-9).fit(gram_matrix, y)
    expected_beta = np.bincount(reference.support_, reference.dual_coef_[0], len(X))
    step_counts = []
    for cached_row_count in len(X), len(X) - 1:  # A cache that may evict rows disables shrinking.
        beta, g, step_count = solve_in_two_runs(X, y, cached_row_count)
        np.testing.assert_allclose(beta, expected_beta, atol=1e-4)
        np.testing.assert_allclose(g, y - gram_matrix @ beta, atol=1e-11)
        step_counts.append(step_count)
    assert step_counts[0] < 0.7 * step_counts[1]
