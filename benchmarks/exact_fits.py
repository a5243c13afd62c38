"""Time logistic regression against scikit-learn's fastest solver, and the squared hinge against the hinge."""

import itertools
from functools import partial

import numpy as np
from sklearn.linear_model import LogisticRegression as SklearnLogisticRegression

from benchmarks.feature_maps import measure_cpu_ms
from benchmarks.harness import make_dataset, print_header, print_row
from marginlab.core import SVM, LogisticRegression

SOLVERS = ("lbfgs", "newton-cholesky", "newton-cg", "liblinear")  # sag and saga are slower on every input here.


def compute_logistic_objective(w, b, X, y, cost):
    return w @ w / (2 * cost) + np.logaddexp(0, -(2 * y - 1) * (X @ w + b)).sum()


def measure_logistic_fits(X, y, cost):
    """Return marginlab's fit time in ms, and the fit time and name of the fastest of `SOLVERS`."""
    learner = LogisticRegression(cost=None if np.isinf(cost) else cost)
    solvers = SOLVERS[: -1 if np.isinf(cost) else None]  # liblinear always has a penalty.
    baselines = [SklearnLogisticRegression(C=cost, solver=solver) for solver in solvers]
    marginlab_ms, *baselines_ms = measure_cpu_ms(*(partial(estimator.fit, X, y) for estimator in (learner, *baselines)))
    model = learner.fit(X, y)
    objective = compute_logistic_objective(model.w, model.b, X, y, cost)
    for baseline in baselines:
        baseline_objective = compute_logistic_objective(baseline.coef_[0], baseline.intercept_[0], X, y, cost)
        assert objective <= baseline_objective * (1 + 1e-12), "Our objective must be equal or better."
    return marginlab_ms, *min(zip(baselines_ms, solvers, strict=True))


def print_logistic_table():
    print_header("Rows", "Features", "Cost", "Logistic regression, ms", "scikit-learn, ms", "Fastest solver", "×")
    for row_count, feature_count, cost in itertools.product((200, 2000, 20_000), (2, 10, 50, 100), (1, np.inf)):
        marginlab_ms, baseline_ms, solver = measure_logistic_fits(
            *make_dataset("overlapping", row_count, feature_count), cost
        )
        cost_text = "none" if np.isinf(cost) else cost
        print_row(
            f"{row_count:,}", feature_count, cost_text, marginlab_ms, baseline_ms, solver, baseline_ms / marginlab_ms
        )


def print_squared_hinge_table():
    print_header("Rows", "Features", "Kernel", "Squared hinge, ms", "Hinge, ms")
    for row_count, feature_count, kernel in itertools.product((200, 2000, 20_000), (2, 10), ("linear", "radial")):
        X, y = make_dataset("moons", row_count, feature_count)
        learners = [SVM(kernel=kernel, loss=loss) for loss in ("squared-hinge", "hinge")]
        jobs = (partial(learner.fit, X, y) for learner in learners)
        durations_ms = measure_cpu_ms(*jobs, round_count=3 if row_count <= 2000 else 1)
        print_row(f"{row_count:,}", feature_count, kernel, *durations_ms)


def main():
    print_logistic_table()
    print_squared_hinge_table()
