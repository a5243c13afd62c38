"""The CPU time of a fit with and without Platt scaling, compared with scikit-learn's sigmoid calibration."""

import time

from sklearn.calibration import CalibratedClassifierCV
from sklearn.svm import SVC

from benchmarks.harness import make_dataset, print_header, print_row
from marginlab.core import SVM


def measure_cpu_ms(job):
    """Return the minimum CPU time in ms over three calls of `job`."""
    durations_ms = []
    for _ in range(3):
        start_time_s = time.process_time()
        job()
        durations_ms.append(1000 * (time.process_time() - start_time_s))
    return min(durations_ms)


def print_timings(kernel, row_count):
    X, y = make_dataset("spirals", row_count)
    learner = SVM(kernel="radial" if kernel == "rbf" else kernel, gamma=1, standardize=False)
    baseline_model = CalibratedClassifierCV(SVC(kernel=kernel, gamma=1), cv=5, ensemble=False)
    jobs = (
        lambda: learner.fit(X, y),
        lambda: learner.fit(X, y).predict_proba(X),
        lambda: baseline_model.fit(X, y).predict_proba(X),
    )
    print_row(kernel, row_count, *map(measure_cpu_ms, jobs))


def main():
    print_header("Kernel", "Rows", "Fit, ms", "Fit and predict_proba, ms", "scikit-learn, ms")
    for kernel in ("linear", "rbf"):
        for row_count in (200, 2000):
            print_timings(kernel, row_count)
