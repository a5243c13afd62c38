"""The CPU time of a simulation, compared with a scikit-learn loop that fits and scores the same trials."""

import time

import numpy as np
from sklearn.linear_model import Perceptron as SklearnPerceptron
from sklearn.svm import SVC

from benchmarks.harness import print_header, print_row
from marginlab.core import SVM, MaximalMargin, Perceptron
from marginlab.core.datasets.dataset import GeneratorConfig
from marginlab.core.datasets.generators import create_source
from marginlab.core.datasets.ground_truth import QUADRATURE_POINT_COUNT
from marginlab.core.model_selection.simulation import Simulation

BASELINE_TRIAL_COUNT = 15
TRIAL_COUNT = 150
ROUND_COUNT = 7  # The two loops alternate, so that system load affects both equally.
CASES = {
    "Maximal margin": (MaximalMargin(), SVC(kernel="linear", C=1e6), "random-line", 0.0),
    "Linear SVM, 10% noise": (SVM(), SVC(kernel="linear"), "random-line", 0.1),
    "Perceptron, 1,000 epochs": (
        Perceptron(rule="y-times-x", at_zero="mistake", epochs=1000),
        SklearnPerceptron(max_iter=1000, tol=None, shuffle=False),
        "random-line",
        0.0,
    ),
    "RBF SVM, circle": (SVM(kernel="radial", gamma=1), SVC(gamma=1), "x1^2 + x2^2 = 0.5", 0.0),
}


def run_baseline_trials(simulation, estimator):
    """Fit `estimator` to `BASELINE_TRIAL_COUNT` trials of `simulation`; score on `QUADRATURE_POINT_COUNT` points."""
    rng = np.random.default_rng(0)
    for trial_number in range(1, BASELINE_TRIAL_COUNT + 1):
        X, codes, ground_truth = simulation.draw_trial(simulation.sample_sizes[0], trial_number)
        test_points = rng.uniform(-1, 1, (QUADRATURE_POINT_COUNT, 2))
        estimator.fit(X, codes).score(X, codes)
        estimator.score(test_points, ground_truth.evaluate_boundary(test_points) > 0)


def measure_cpu_ms(job):
    start_time_s = time.process_time()
    job()
    return 1000 * (time.process_time() - start_time_s)


def print_timings(title, sample_size):
    learner, estimator, boundary, label_noise = CASES[title]
    source = create_source(GeneratorConfig("uniform", boundary=boundary, label_noise=label_noise))
    simulation = Simulation(source, learners=(learner,), sample_sizes=(sample_size,), trial_count=TRIAL_COUNT)
    jobs = simulation.run_trials, lambda: run_baseline_trials(simulation, estimator)
    round_durations_ms = [list(map(measure_cpu_ms, jobs)) for _ in range(ROUND_COUNT)]
    trial_ms, baseline_ms = np.min(round_durations_ms, axis=0) / [TRIAL_COUNT, BASELINE_TRIAL_COUNT]
    print_row(title, sample_size, trial_ms, baseline_ms, baseline_ms / trial_ms)


def main():
    print_header("Learner", "Points", "Trial, ms", "scikit-learn, ms", "Speedup")
    for title in CASES:
        for sample_size in (10, 100, 1000):
            print_timings(title, sample_size)
