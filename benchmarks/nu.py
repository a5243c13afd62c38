"""Compare the CPU time of ν-SVM fits and of weighted fits against scikit-learn."""

from functools import partial

import numpy as np
from sklearn.svm import SVC, NuSVC

from benchmarks.feature_maps import measure_cpu_ms
from benchmarks.harness import make_dataset, print_header, print_row
from marginlab.core import SVM


def main():
    """Print the times for 200 to 20,000 rows. scikit-learn runs at its default tolerance, which is less accurate."""
    print_header("Fit", "Rows", "marginlab, ms", "scikit-learn, ms", "Speedup")
    for row_count in (200, 2000, 20_000):
        X, y = make_dataset("moons", row_count)
        weights = np.random.default_rng(0).uniform(0.2, 3, row_count)
        for title, learner, estimator, sample_weight in (
            ("Linear, ν = 0.7", SVM(nu=0.7), NuSVC(kernel="linear", nu=0.7), None),
            ("RBF, ν = 0.5", SVM(kernel="radial", gamma=1, nu=0.5), NuSVC(gamma=1, nu=0.5), None),
            ("RBF, row weights", SVM(kernel="radial", gamma=1), SVC(gamma=1), weights),
        ):
            jobs = (partial(classifier.fit, X, y, sample_weight=sample_weight) for classifier in (learner, estimator))
            duration_ms, baseline_ms = measure_cpu_ms(*jobs, round_count=7 if row_count < 20_000 else 1)
            print_row(title, f"{row_count:,}", duration_ms, baseline_ms, baseline_ms / duration_ms)
