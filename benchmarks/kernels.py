"""Compare the CPU time of fits with SVC's, and of warm-started refits with a custom kernel and the RBF kernel."""

import statistics
import time

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.svm import SVC

from benchmarks.gui_timing import RBF_SVM, TimedGuiDriver, initialize_benchmark_gui
from benchmarks.harness import make_clusters, make_dataset, print_header, print_row
from marginlab.app.document.document import Document
from marginlab.core import SVM

CUSTOM_KERNELS = {
    "1/(1 + distance^2)": lambda A, B: 1 / (1 + cdist(A, B, "sqeuclidean")),
    "(1 + dot)^2": lambda A, B: (1 + A @ B.T) ** 2,
    "(1 + dot)^2 + exp(-distance^2)": lambda A, B: (1 + A @ B.T) ** 2 + np.exp(-cdist(A, B, "sqeuclidean")),
    "exp(-distance)": lambda A, B: np.exp(-cdist(A, B)),
    "cos(x1 - z1)*cos(x2 - z2)": lambda A, B: np.cos(A[:, :1] - B[:, 0]) * np.cos(A[:, 1:2] - B[:, 1]),
    "min(x1, z1) + min(x2, z2)": lambda A, B: np.minimum(A[:, :1], B[:, 0]) + np.minimum(A[:, 1:2], B[:, 1]),
    "(1 + distance)*exp(-distance)": lambda A, B: (1 + (distances := cdist(A, B))) * np.exp(-distances),
    "-log(1 + distance^2)": lambda A, B: -np.log1p(cdist(A, B, "sqeuclidean")),
    "tanh(dot/2 - 1)": lambda A, B: np.tanh(A @ B.T / 2 - 1),
}
CASES = {
    "polynomial": (SVM(kernel="poly", gamma=0.5, coef0=0), SVC(kernel="poly", gamma=0.5)),
    "Laplacian": (SVM(kernel="laplacian", gamma=0.5), SVC(kernel=lambda A, B: laplacian_kernel(A, B, 0.5))),
    "sigmoid": (SVM(kernel="sigmoid", gamma=0.5, coef0=-1), SVC(kernel="sigmoid", gamma=0.5, coef0=-1)),
    **{
        text: (SVM(kernel="custom", kernel_formula=text), SVC(kernel=compute_gram))
        for text, compute_gram in CUSTOM_KERNELS.items()
    },
}


def measure_cpu_ms(job, *arguments):
    start_time_s = time.process_time()
    job(*arguments)
    return 1000 * (time.process_time() - start_time_s)


def measure_drag_cpu_ms(learner):
    with TimedGuiDriver(Document.from_dataset(make_clusters(200, 2), learner)) as gui:
        gui.wait_until_idle()
        return measure_cpu_ms(gui.measure_point_drag)


def main():
    print_header("Kernel", "Rows", "Features", "marginlab, ms", "SVC, ms", "×")
    for name, estimators in CASES.items():
        for row_count, feature_count in (200, 2), (2000, 2), (2000, 10):
            X, y = make_dataset("moons", row_count, feature_count)
            durations_ms = [[measure_cpu_ms(estimator.fit, X, y) for estimator in estimators] for _ in range(4)][1:]
            marginlab_ms, baseline_ms = map(statistics.median, zip(*durations_ms, strict=True))
            print_row(name, f"{row_count:,}", feature_count, marginlab_ms, baseline_ms, baseline_ms / marginlab_ms)
    initialize_benchmark_gui()
    print_header("Custom kernel", "Drag on 200 points, × RBF")
    for text in CUSTOM_KERNELS:
        ratios = [measure_drag_cpu_ms(CASES[text][0]) / measure_drag_cpu_ms(RBF_SVM) for _ in range(3)]
        print_row(text, statistics.median(ratios))
