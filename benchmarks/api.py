"""Time grid evaluation, export, sweeps, tuning and CSV reading through the Python API."""

import io
import tempfile
from functools import partial
from pathlib import Path

import contourpy
import matplotlib.figure
import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.inspection import DecisionBoundaryDisplay
from sklearn.linear_model import Perceptron as SklearnPerceptron
from sklearn.model_selection import GridSearchCV, LeaveOneOut, PredefinedSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.harness import make_clusters, make_dataset, measure_median_ms, print_header, print_row, time_call
from marginlab.app.document.document import Document
from marginlab.app.gui.startup.launch import ensure_application
from marginlab.app.io.readers import build_dataset, read_table_file
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.app.rendering.export.figure_drawings import create_plot_drawing
from marginlab.app.rendering.export.output_settings import OutputSettings
from marginlab.app.rendering.export.writers import encode_png
from marginlab.core import SVM, Monitor, Perceptron, tune
from marginlab.core.datasets.dataset import Dataset

GRID_XS, GRID_YS = np.linspace(-3, 3, 480), np.linspace(-2, 2, 270)
GRID_POINTS = np.stack(np.meshgrid(GRID_XS, GRID_YS), axis=-1).reshape(-1, 2)
SVC_SETTINGS_BY_KERNEL = {
    "linear": {"kernel": "linear"},
    "polynomial": {"kernel": "poly", "coef0": 1},
    "radial": {"kernel": "rbf"},
}


def print_comparison(name, row_count, run_marginlab, run_baseline, baseline_name="SVC"):
    marginlab_ms, baseline_ms = measure_median_ms(run_marginlab), measure_median_ms(run_baseline)
    print_row(name, f"{row_count:,}", marginlab_ms, baseline_name, baseline_ms, baseline_ms / marginlab_ms)


def compute_contours(decision_values):
    generator = contourpy.contour_generator(GRID_XS, GRID_YS, decision_values.reshape(270, 480))
    return [generator.lines(level) for level in (-1, 0, 1)]


def benchmark_grid_evaluation(row_count):
    X, y = make_dataset("moons", row_count)
    for kernel, settings in SVC_SETTINGS_BY_KERNEL.items():
        model, baseline_model = SVM(kernel=kernel, gamma=1).fit(X, y), SVC(gamma=1, **settings).fit(X, y)
        print_comparison(
            f"480×270 field, {kernel}",
            row_count,
            lambda bound_model=model: bound_model.field(GRID_XS, GRID_YS),
            lambda bound_baseline=baseline_model: bound_baseline.decision_function(GRID_POINTS),
        )
    print_comparison(
        "Fit, field and contours, radial",
        row_count,
        lambda: compute_contours(SVM(kernel="radial", gamma=1).fit(X, y).field(GRID_XS, GRID_YS)),
        lambda: compute_contours(SVC(gamma=1).fit(X, y).decision_function(GRID_POINTS)),
    )


def benchmark_cost_sweep(row_count):
    (X, y), costs = make_dataset("moons", row_count), np.logspace(-3, 4, 50)

    def run_marginlab():
        model = None
        for cost in costs:
            (model := SVM(kernel="radial", gamma=1, cost=cost).fit(X, y, start=model)).field(GRID_XS, GRID_YS)

    print_comparison(
        "50 costs with fields",
        row_count,
        run_marginlab,
        lambda: [SVC(gamma=1, C=cost).fit(X, y).decision_function(GRID_POINTS) for cost in costs],
    )


def benchmark_png_export(row_count):
    (X, y), output_settings = make_dataset("moons", row_count), OutputSettings()
    document = Document.from_dataset(
        Dataset.from_arrays("Moons", ("x1", "x2"), X, "AB", y), SVM(kernel="radial", gamma=1)
    )

    def run_baseline():
        figure = matplotlib.figure.Figure(figsize=(19.2, 10.8), dpi=100)
        axes = figure.subplots()
        # The same number of grid points as marginlab uses at this size.
        display = DecisionBoundaryDisplay.from_estimator(SVC(gamma=1).fit(X, y), X, grid_resolution=330, ax=axes)
        axes.contour(display.xx0, display.xx1, display.response, [-1, 0, 1])
        axes.scatter(*X.T, c=y)
        figure.savefig(io.BytesIO())

    print_comparison(
        "1080p PNG",
        row_count,
        lambda: encode_png(
            [create_plot_drawing(PlotPipeline(), document, output_settings, Monitor())], output_settings
        ),
        run_baseline,
        "DecisionBoundaryDisplay",
    )


def benchmark_grid_search(row_count):
    (X, y), costs, gammas = make_dataset("moons", row_count), np.logspace(-2, 3, 10), np.logspace(-2, 2, 10)

    def run_marginlab():
        return tune(SVM(kernel="radial", gamma=1), X, y, {"cost": costs, "gamma": gammas})

    tuning, marginlab_ms = run_marginlab(), measure_median_ms(run_marginlab)
    grid_search = GridSearchCV(SVC(), {"C": costs, "gamma": gammas}, cv=PredefinedSplit(tuning.folds))
    baseline_ms = time_call(lambda: grid_search.fit(X, y))
    score_differences = np.abs(grid_search.cv_results_["mean_test_score"] - tuning.scores.ravel()) * row_count
    agreement_text = (
        f"{(score_differences < 0.5).sum()} scores equal, the rest within {score_differences.max():.0f} rows"
    )
    print_row(
        f"10×10 grid, 10 folds ({agreement_text})",
        f"{row_count:,}",
        marginlab_ms,
        "GridSearchCV",
        baseline_ms,
        baseline_ms / marginlab_ms,
    )


def benchmark_leave_one_out(row_count):
    moons_data, rbf_svm = make_dataset("moons", row_count), SVM(kernel="radial", gamma=1)
    ring_dataset, default_rbf_svm = make_clusters(row_count, 10), SVM(kernel="radial")

    def create_scaled_svc(**settings):
        return make_pipeline(StandardScaler(), SVC(**settings))

    cases = {
        row_title: (moons_data, rbf_svm.with_settings(kernel=row_title), SVC(gamma=1, **baseline))
        for row_title, baseline in SVC_SETTINGS_BY_KERNEL.items()
    }
    cases |= {
        "radial, balanced": (moons_data, rbf_svm.with_settings(balance=True), SVC(gamma=1, class_weight="balanced")),
        "linear, standardized": (moons_data, SVM(standardize=True), create_scaled_svc(kernel="linear")),
        "radial, standardized": (moons_data, rbf_svm.with_settings(standardize=True), create_scaled_svc(gamma=1)),
        "radial, γ from the data": (moons_data, default_rbf_svm, SVC()),
        "radial, ten classes": ((ring_dataset.X, ring_dataset.codes), rbf_svm, SVC(gamma=1)),
        "radial with defaults, on breast cancer": (
            load_breast_cancer(return_X_y=True),
            default_rbf_svm,
            create_scaled_svc(),
        ),
    }
    for title, ((X, y), learner, estimator) in cases.items():
        run_marginlab, baseline_scores = partial(tune, learner, X, y, {}, "all"), []
        baseline = partial(cross_val_score, estimator, X, y, cv=LeaveOneOut())
        marginlab_ms, baseline_ms = (
            measure_median_ms(run_marginlab),
            time_call(lambda baseline=baseline, baseline_scores=baseline_scores: baseline_scores.extend(baseline())),
        )
        row_title = (
            f"Leave one out, {title} ({np.count_nonzero(run_marginlab().fold_scores == baseline_scores)} rows agree)"
        )
        print_row(row_title, f"{len(X):,}", marginlab_ms, "cross_val_score", baseline_ms, baseline_ms / marginlab_ms)


def benchmark_digits(row_count):
    X, y = (array[:row_count] for array in load_digits(return_X_y=True))
    learner, baseline_model = SVM(kernel="radial", gamma=0.001), SVC(gamma=0.001)
    model = learner.fit(X, y)
    print_comparison(
        "Fit to ten digits, 64 features", row_count, lambda: learner.fit(X, y), lambda: baseline_model.fit(X, y)
    )
    print_comparison("Predicting them", row_count, lambda: model.predict(X), lambda: baseline_model.predict(X))


def benchmark_perceptron(row_count):
    X, y = make_dataset("overlapping", row_count, 10)
    baseline_model = SklearnPerceptron(max_iter=50, tol=None, shuffle=False)
    print_comparison(
        "Perceptron, 50 epochs, 10 features",
        row_count,
        lambda: Perceptron(epochs=50).fit(X, y),
        lambda: baseline_model.fit(X, y),
        "Perceptron",
    )


def benchmark_csv_reading(row_count):
    X, y = make_dataset("moons", row_count, 9)
    data_frame = pd.DataFrame(X.round(5)).add_prefix("x").assign(label=np.array(["no", "yes"])[y])
    with tempfile.TemporaryDirectory() as directory:
        for name, csv_options in (("CSV", {}), ("CSV with decimal commas", {"sep": ";", "decimal": ","})):
            data_frame.to_csv(path := Path(directory) / "table.csv", index=False, **csv_options)
            print_comparison(
                f"Reading 10 columns of {name}",
                row_count,
                lambda csv_path=path: build_dataset(read_table_file(csv_path)),
                lambda csv_path=path, read_options=csv_options: pd.read_csv(csv_path, **read_options),
                "pandas.read_csv",
            )


def main():
    ensure_application()
    print_header("Work", "Rows", "marginlab, ms", "Peer", "Peer, ms", "×")
    small_row_counts, all_row_counts = (200, 2000), (200, 2000, 20_000)
    for run_benchmark, row_counts in (
        (benchmark_grid_evaluation, small_row_counts),
        (benchmark_cost_sweep, [200]),
        (benchmark_png_export, small_row_counts),
        (benchmark_grid_search, small_row_counts),
        (benchmark_leave_one_out, [600]),
        (benchmark_digits, [1797]),
        (benchmark_perceptron, all_row_counts),
        (benchmark_csv_reading, [200_000]),
    ):
        for row_count in row_counts:
            run_benchmark(row_count)
