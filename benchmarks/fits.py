"""Time cold and warm-started SVM fits against scikit-learn's SVC at its default tolerance."""

import itertools

import numpy as np
from sklearn.svm import SVC

from benchmarks.harness import format_value, make_dataset, measure_median_ms, print_header, print_row, time_call
from marginlab.core import SVM
from marginlab.core.kernels import to_feature_major

GENERATOR_NAMES = ("moons", "xor", "overlapping", "separable")


def measure_svc_fit(learner, X, y, marginlab_ms):
    """Return (fit time in ms, objective, is_converged) of `SVC`, with a timeout that scales with `marginlab_ms`."""
    kernel = {"linear": "linear", "polynomial": "poly", "radial": "rbf"}[learner.kernel]
    svc_model = SVC(kernel=kernel, C=learner.cost, gamma=learner.gamma, coef0=1, max_iter=20_000)
    while (svc_ms := time_call(lambda: svc_model.fit(X, y))) < min(
        12 * marginlab_ms, max(1000, 3 * marginlab_ms)
    ) and svc_model.fit_status_:
        svc_model.max_iter *= 3
    beta = svc_model.dual_coef_[0].copy()
    kernel_sums = learner.kernel_function.compute_weighted_sum(to_feature_major(X), X[svc_model.support_], beta)
    total_slack = np.maximum(1 - (2 * y - 1) * (kernel_sums + svc_model.intercept_), 0).sum()
    objective = beta @ kernel_sums[svc_model.support_] / 2 + learner.cost * total_slack
    return (
        measure_median_ms(lambda: svc_model.fit(X, y)) if svc_ms < 200 else svc_ms,
        objective,
        not svc_model.fit_status_,
    )


def measure_fits(learner, X, y):
    model, cold_fit_ms = learner.fit(X, y), measure_median_ms(lambda: learner.fit(X, y))
    svc_ms, svc_objective, is_converged = measure_svc_fit(learner, X, y, cold_fit_ms)
    assert model.objective <= svc_objective * (1 + 1e-9), "Our objective must be equal or better."
    X_moved, higher_cost_learner = X.copy(), learner.with_settings(cost=learner.cost * 1.12)  # One slider step.
    X_moved[model.support[0]] += 0.02
    refit_jobs = (lambda: learner.fit(X_moved, y, start=model), lambda: higher_cost_learner.fit(X, y, start=model))
    return cold_fit_ms, svc_ms, is_converged, max(map(measure_median_ms, refit_jobs)) if len(X) <= 2000 else None


def format_speedup_range(ratios, is_exact):
    return f"{format_value(min(ratios))} to {format_value(max(ratios))}{'' if is_exact else '+'}"


def main():
    print_header("Rows", "Features", "Kernel", "Cost", "marginlab on moons, ms", "SVC, ms", "Cold fit, ×", "Refit, ×")
    cases = itertools.product((200, 2000, 20_000), (2, 10), ("linear", "polynomial", "radial"), (1, 100))
    for row_count, feature_count, kernel, cost in cases:
        if row_count > 2000 and cost > 1:  # SVC would take minutes.
            continue
        learner = SVM(kernel=kernel, cost=cost, gamma=2 / feature_count if kernel == "radial" else 1)
        cold_fit_ms, svc_ms, converged_flags, warm_fit_ms = zip(
            *(
                measure_fits(learner, *make_dataset(generator_name, row_count, feature_count))
                for generator_name in GENERATOR_NAMES
            ),
            strict=True,
        )
        refit_speedup_text = (
            format_speedup_range(np.divide(svc_ms, warm_fit_ms), all(converged_flags)) if warm_fit_ms[0] else ""
        )
        moons_svc_text = format_value(svc_ms[0]) + "+" * (not converged_flags[0])
        print_row(
            f"{row_count:,}",
            feature_count,
            kernel,
            cost,
            cold_fit_ms[0],
            moons_svc_text,
            format_speedup_range(np.divide(svc_ms, cold_fit_ms), all(converged_flags)),
            refit_speedup_text,
        )
