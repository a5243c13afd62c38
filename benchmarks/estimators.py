"""Time the drop-in estimators against scikit-learn's classes, including input validation."""

from functools import partial

from sklearn import svm
from sklearn.datasets import load_digits, load_iris
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, cross_val_score

from benchmarks.harness import make_dataset, measure_interleaved, print_header, print_row
from marginlab.core import estimators


def fit_estimator(estimator, X, y):
    estimator.fit(X, y)


def search_grid(estimator, X, y):
    GridSearchCV(estimator, {"C": [1, 10], "gamma": [0.3, 3]}, cv=3).fit(X, y)


def print_comparison(class_name, params, call_title, run_call, X, y):
    """Print the times of `run_call(estimator, X, y)` for marginlab's and scikit-learn's `class_name(**params)`."""
    jobs = (partial(run_call, getattr(module, class_name)(**params), X, y) for module in (estimators, svm))
    duration_ms, baseline_ms = measure_interleaved(*jobs, round_count=max(1, min(15, 12_000 // len(X))))
    title = f"{class_name}({', '.join(getattr(value, '__name__', value) for value in params.values())})"
    print_row(title, call_title, f"{len(X):,}", duration_ms, baseline_ms, baseline_ms / duration_ms)


def main(row_counts=(200, 2000, 20_000)):
    """Print the times for each of `row_counts`. scikit-learn runs at its default tolerance, which is less accurate."""
    print_header("Estimator", "Call", "Rows", "marginlab, ms", "scikit-learn, ms", "Speedup")
    for row_count in row_counts:
        X, y = make_dataset("moons", row_count)
        for class_name, params, call_title, run_call in (
            ("SVC", {}, "fit", fit_estimator),
            ("SVC", {"kernel": "linear"}, "fit", fit_estimator),
            ("NuSVC", {}, "fit", fit_estimator),
            ("SVR", {}, "fit", fit_estimator),
            ("OneClassSVM", {}, "fit", fit_estimator),
            ("SVC", {}, "cross_val_score", cross_val_score),
            ("SVC", {}, "GridSearchCV", search_grid),
        ):
            if row_count > 2000 and run_call is not fit_estimator:
                continue  # scikit-learn would take minutes.
            print_comparison(class_name, params, call_title, run_call, X, y)
        if row_count <= 2000:
            print_comparison("SVC", {"kernel": "precomputed"}, "fit", fit_estimator, rbf_kernel(X), y)
            print_comparison("SVC", {"kernel": rbf_kernel}, "fit", fit_estimator, X, y)
    for kernel in ("rbf", "linear", "poly"):
        print_comparison("SVC", {"kernel": kernel}, "fit, 3 iris classes", fit_estimator, *load_iris(return_X_y=True))
    X, y = load_digits(return_X_y=True)
    for kernel in ("rbf", "linear", "poly", "precomputed"):
        inputs = rbf_kernel(X, gamma=0.001) if kernel == "precomputed" else X
        print_comparison("SVC", {"kernel": kernel}, "fit, 10 digit classes", fit_estimator, inputs, y)
