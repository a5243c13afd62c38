"""Tests of `compute_intercept`, which computes the intercept for a solver's result."""

import numpy as np
import pytest

from marginlab.core.solvers.certificate import compute_intercept


@pytest.mark.parametrize("seed", range(40))
def test_intercept_is_midpoint_of_minimal_slack_interval(seed):
    rng = np.random.default_rng(seed)
    y = np.append([1.0, -1.0], rng.choice([1.0, -1.0], rng.integers(30)))
    kernel_sums = rng.normal(size=len(y)).round(rng.integers(3))  # Rounding produces ties.
    weights = len(y) / (len(y) + y * y.sum()) if seed % 2 else np.ones(len(y))
    breakpoints = y - kernel_sums
    slack = np.maximum(1 - y * (kernel_sums + breakpoints[:, None]), 0) @ weights
    optimal_intercepts = breakpoints[slack < slack.min() + 1e-9]
    assert compute_intercept(kernel_sums, y, weights) == pytest.approx(
        (optimal_intercepts.min() + optimal_intercepts.max()) / 2
    )
