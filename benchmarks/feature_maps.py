"""Compare the CPU time of fits with a feature map against scikit-learn, and of frames with the feature space view."""

import itertools
import statistics
import time

from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.svm import SVC

from benchmarks.harness import make_dataset, print_header, print_row
from marginlab.app.document.document import Document
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.core import SVM
from marginlab.core.datasets.dataset import Dataset


def measure_cpu_ms(*jobs, round_count=7):
    """Return the median CPU time in ms of each of `jobs`, over `round_count` interleaved rounds."""

    def measure_call(job):
        start_time = time.process_time()
        job()
        return 1000 * (time.process_time() - start_time)

    durations_ms = [list(map(measure_call, jobs)) for _ in range(1 + round_count)][1:]
    return [statistics.median(column) for column in zip(*durations_ms, strict=True)]


def create_frame_job(X, y, view_name):
    """Return a job that moves `X[0]`, refits with a three-term feature map, and builds the linked view `view_name`."""
    pipeline, offsets, learner = PlotPipeline(), itertools.count(), SVM(feature_map="x1^2, sqrt(2)*x1*x2, x2^2")

    def build_frame():
        points = X.copy()
        points[0] += 0.01 * next(offsets)
        document = Document.from_dataset(Dataset.from_arrays("circles", ("x1", "x2"), points, ("A", "B"), y), learner)
        pipeline.build_view_model(document.with_view(beside=view_name), is_draft=True)

    return build_frame


def benchmark_row_count(row_count):
    X, y = make_dataset("circles", row_count)
    baseline_model = make_pipeline(PolynomialFeatures(3, include_bias=False), SVC(kernel="linear"))
    fit_ms = measure_cpu_ms(lambda: SVM(polynomial_features=3).fit(X, y), lambda: baseline_model.fit(X, y))
    frame_ms = measure_cpu_ms(create_frame_job(X, y, None), create_frame_job(X, y, "features"))
    print_row(f"{row_count:,}", *fit_ms, *frame_ms)


def main():
    print_header("Points", "Cubic features, ms", "scikit-learn, ms", "Frame, ms", "With the feature space view, ms")
    for row_count in (200, 5000):
        benchmark_row_count(row_count)
