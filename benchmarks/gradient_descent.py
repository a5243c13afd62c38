"""Time gradient descent against SGDClassifier on the same updates, and time one timeline frame of a long run."""

import statistics
import time
from functools import partial

import numpy as np
from sklearn.linear_model import SGDClassifier

from benchmarks.harness import print_header, print_row
from marginlab.core import GradientDescent, Monitor

_SKLEARN_LOSS_NAMES = {"hinge": "hinge", "logistic": "log_loss"}
_ROUND_COUNT = 7


def make_overlapping_classes(row_count, feature_count):
    rng = np.random.default_rng(11)
    X = rng.normal(size=(row_count, feature_count))
    return X, (X[:, 0] + rng.normal(size=row_count) > 0).astype(int)


def measure_cpu_ms(job):
    start_time_s = time.process_time()
    job()
    return 1000 * (time.process_time() - start_time_s)


def main():
    print_header("Gradient descent, 20 epochs", "Rows", "Features", "marginlab, ms", "SGDClassifier, ms", "Speedup")
    for loss, sklearn_loss in _SKLEARN_LOSS_NAMES.items():
        learner = GradientDescent(loss=loss, regularization=0.01, eta=0.01, epochs=20)
        baseline_model = SGDClassifier(
            sklearn_loss, alpha=0.01, learning_rate="constant", eta0=0.01, max_iter=20, tol=None, shuffle=False
        )
        for row_count, feature_count in (200, 2), (2000, 2), (20_000, 2), (200, 20), (2000, 20), (20_000, 20):
            X, y = make_overlapping_classes(row_count, feature_count)
            jobs = partial(learner.fit, X, y), partial(baseline_model.fit, X, y)
            durations_ms = [[measure_cpu_ms(job) for job in jobs] for _ in range(1 + _ROUND_COUNT)][1:]
            marginlab_ms, baseline_ms = map(statistics.median, zip(*durations_ms, strict=True))
            print_row(loss, row_count, feature_count, marginlab_ms, baseline_ms, baseline_ms / marginlab_ms)

    model = GradientDescent(epochs=5000).fit(*make_overlapping_classes(200, 2))
    build_timeline = partial(model.build_timeline, "updates", model.rows + 1, Monitor())
    timeline = build_timeline()
    steps = np.random.default_rng(11).integers(1, timeline.last_step, 100).tolist()
    frame_ms = [measure_cpu_ms(partial(timeline.compute_frame, step, Monitor())) for step in steps]
    print_header("Updates", "Recording, ms", "Median step, ms", "Slowest step, ms")
    print_row(f"{model.update_count:,}", measure_cpu_ms(build_timeline), statistics.median(frame_ms), max(frame_ms))
