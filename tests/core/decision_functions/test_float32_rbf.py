"""The float32 estimate of an RBF expansion is within its error bound, and never changes a predicted class."""

import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel

from marginlab.core.decision_functions.float32_rbf import estimate_rbf_sums
from marginlab.core.decision_functions.kernel_expansions import create_kernel_expansion
from marginlab.core.kernels import RBFKernel

RNG = np.random.default_rng(0)
POINTS, CENTERS, WEIGHTS = RNG.uniform(-1, 1, (500, 2)), RNG.uniform(-1, 1, (50, 2)), RNG.normal(0, 1e4, 50)


@pytest.mark.parametrize("gamma", [1e-4, 1, 7])
def test_estimate_is_within_error_bound(gamma):
    kernel_sums, error_bound = estimate_rbf_sums(POINTS, CENTERS, WEIGHTS, gamma)
    assert np.abs(kernel_sums - rbf_kernel(POINTS, CENTERS, gamma) @ WEIGHTS).max() <= error_bound


@pytest.mark.parametrize("gamma", [1e-4, 1, 100])
def test_values_are_on_correct_side_of_nearby_threshold(gamma):
    function = create_kernel_expansion(RBFKernel(gamma), CENTERS, WEIGHTS, 0.5)
    expected_values = rbf_kernel(POINTS, CENTERS, gamma) @ WEIGHTS + 0.5
    for threshold in expected_values[:20] + 1e-6:
        is_positive = function.evaluate_for_threshold(POINTS, threshold) > threshold
        assert np.array_equal(is_positive, expected_values > threshold)
