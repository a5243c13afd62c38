"""Compare the CPU time and the objective of one-class and regression fits with scikit-learn's."""

import statistics

import numpy as np
from sklearn import svm
from sklearn.metrics.pairwise import pairwise_kernels

from benchmarks.harness import print_header, print_row
from benchmarks.kernels import measure_cpu_ms
from marginlab.core import SVR, OneClassSVM

SHAPES = (200, 1), (200, 2), (200, 10), (500, 1), (2000, 2), (2000, 10), (20_000, 2)
KERNEL_NAMES = {"linear": "linear", "radial": "rbf"}
EPSILON, NU = 0.1, 0.1


def make_regression_dataset(row_count, feature_count):
    """Return (X, targets): normally distributed points with mean 3, and a noisy nonlinear function of each point."""
    rng = np.random.default_rng(11)
    X = rng.normal(size=(row_count, feature_count))
    return X + 3, np.sin(2 * X[:, 0]) + 0.3 * X.sum(axis=1) + rng.normal(0, 0.2, row_count)


def compute_baseline_objective(baseline, X, targets=None):
    """Return the primal objective of the fitted `baseline` on `X` and `targets`, or ½αᵀKα if `targets` is None."""
    kernel_sums = np.concatenate(
        [
            pairwise_kernels(
                batch, baseline.support_vectors_, baseline.kernel, filter_params=True, gamma=baseline.gamma
            )
            @ baseline.dual_coef_[0]
            for batch in np.array_split(X, 1 + len(X) // 500)
        ]
    )
    half_norm_squared = baseline.dual_coef_[0] @ kernel_sums[baseline.support_] / 2
    if targets is None:
        return half_norm_squared
    return half_norm_squared + np.maximum(np.abs(targets - kernel_sums - baseline.intercept_) - EPSILON, 0).sum()


def print_comparison(learner, baseline, X, *targets):
    """Print the fit times of `learner` and `baseline`, and the relative excess of the baseline's objective."""
    objective, round_count = learner.fit(X, *targets).objective, max(1, 14_000 // len(X))
    durations_ms = [
        [measure_cpu_ms(estimator.fit, X, *targets) for estimator in (learner, baseline)] for _ in range(round_count)
    ]
    marginlab_ms, baseline_ms = map(statistics.median, zip(*durations_ms, strict=True))
    relative_excess = compute_baseline_objective(baseline, X, *targets) / objective - 1
    timing_cells = marginlab_ms, baseline_ms, baseline_ms / marginlab_ms
    print_row(learner.name, baseline.kernel, f"{len(X):,}", X.shape[1], *timing_cells, f"{relative_excess:.0e}")


def main(shapes=SHAPES):
    print_header(
        "Learner", "Kernel", "Rows", "Features", "marginlab, ms", "scikit-learn, ms", "×", "Its objective's excess"
    )
    for row_count, feature_count in shapes:
        (X, targets), gamma = make_regression_dataset(row_count, feature_count), 1 / feature_count
        for kernel, baseline_kernel in KERNEL_NAMES.items():
            settings, baseline_settings = (
                {"kernel": kernel, "gamma": gamma},
                {"kernel": baseline_kernel, "gamma": gamma},
            )
            print_comparison(OneClassSVM(nu=NU, **settings), svm.OneClassSVM(nu=NU, **baseline_settings), X)
            print_comparison(
                SVR(epsilon=EPSILON, **settings), svm.SVR(epsilon=EPSILON, **baseline_settings), X, targets
            )
