"""Tests that floating-point ties are resolved as in exact rational arithmetic."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from pytest import approx
from sklearn.metrics import roc_auc_score

from marginlab.app.document.document import Document
from marginlab.app.document.learner_settings import format_learner_label
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.core import LDA, SVM, KernelPerceptron, LogisticRegression, Perceptron, Refusal, tune
from marginlab.core.datasets.dataset import Dataset
from marginlab.core.model_selection.metrics import compute_roc_curve
from tests.support.reference_data import make_blobs

GRID = np.array([[x, y] for y in range(5) for x in range(5)], float)
to_fractions = np.vectorize(lambda value: Fraction(str(value)), otypes=[object])


def make_integer_problem(seed, class_count=2):
    rng = np.random.default_rng(seed)
    row_count = rng.integers(2 * class_count, 4 * class_count + 1)
    return rng.integers(0, 5, (row_count, 2)).astype(float), rng.permutation(row_count) % class_count


def find_exact_svm_solution(model, X, y, cost):
    """Return `model`'s (w, b) as fractions, or None if they violate the KKT conditions for `X`, `y` and `cost`."""
    alpha, w, [b] = (
        np.array([Fraction(value).limit_denominator(20_000) for value in values])
        for values in (model.alpha, model.w, [model.b])
    )
    margins = y * (to_fractions(X) @ w + b)
    is_optimal = alpha @ y == 0 and (w == (alpha * y) @ to_fractions(X)).all()
    return (w, b) if is_optimal and all(margins[alpha > 0] <= 1) and all(margins[alpha < cost] >= 1) else None


@pytest.mark.parametrize("cost", ["1", "0.1", "10"])
def test_svm_predictions_errors_and_auc_match_exact_arithmetic(cost):
    checked_count, previous_model = 0, None
    for seed in range(150):
        X, labels = make_integer_problem(seed)
        previous_model = model = SVM(cost=float(cost)).fit(X, labels, start=previous_model)
        if solution := find_exact_svm_solution(model, X, 2 * labels - 1, Fraction(cost)):
            checked_count, f, training_values = (
                checked_count + 1,
                to_fractions(GRID) @ solution[0] + solution[1],
                to_fractions(X) @ solution[0] + solution[1],
            )
            assert np.sign(model.decision_function(GRID)).tolist() == np.sign(f).tolist()
            assert np.sign(model.field(range(5), range(5))).ravel().tolist() == np.sign(f).tolist()
            assert model.training_errors == ((training_values >= 0) != labels).sum()
            curve = compute_roc_curve(labels == 1, model.decision_function(X), model.compute_error_bounds(X))
            assert curve.area == approx(roc_auc_score(labels, training_values.astype(float)))
    assert checked_count > 120


@pytest.mark.parametrize("class_count", [2, 3])
@pytest.mark.parametrize(
    "learner",
    [
        SVM(),
        SVM(multiclass="one-vs-all"),
        SVM(multiclass="cascade"),
        SVM(kernel="polynomial", degree=2),
        SVM(kernel="radial", gamma=0.5),
        SVM(standardize=True),
        LDA(),
    ],
    ids=format_learner_label,
)
def test_predictions_are_independent_of_row_order_and_warm_start(learner, class_count):
    warm_started_model = None
    for seed in range(60):
        X, labels = make_integer_problem(seed, class_count)
        warm_started_model = learner.fit(X[::-1], labels[::-1], start=warm_started_model)
        model = learner.fit(X, labels)
        assert model.predict(GRID).tolist() == warm_started_model.predict(GRID).tolist(), seed
        assert model.training_errors == warm_started_model.training_errors == (model.predict(X) != labels).sum()


TENTHS = st.integers(-9, 9).map(lambda count: count / 10)


@given(
    st.integers(0, 10_000),
    st.sampled_from([0.1, 0.3, 1]),
    st.sampled_from([("plus-minus", 2), ("zero-one", 1), ("y-times-x", 1)]),
    st.sampled_from([("positive", 1), ("negative", -1), ("mistake", 0)]),
    st.tuples(TENTHS, TENTHS, TENTHS),
    st.sampled_from(["last", "best", "average"]),
    st.sampled_from([1, 10]),
)
def test_perceptron_updates_match_exact_arithmetic(seed, eta, rule, tie_rule, start, keep, divisor):
    X, labels = make_integer_problem(seed)
    X, y = X / divisor, 2 * labels - 1
    inputs, w = to_fractions(np.column_stack([np.ones(len(X)), X])), to_fractions(start)

    def compute_misclassified_mask(weights):
        return [(np.sign(f) or tie_rule[1]) != sign for f, sign in zip(inputs @ weights, y, strict=True)]

    visited_weights, update_counts = [], [0] * 12
    for epoch, row in np.ndindex(12, len(X)):
        if compute_misclassified_mask(w)[row]:
            w, update_counts[epoch] = (
                w + rule[1] * Fraction(str(eta)) * int(y[row]) * inputs[row],
                update_counts[epoch] + 1,
            )
        visited_weights.append(w)
    best_weights = min(
        [to_fractions(start), *visited_weights], key=lambda weights: sum(compute_misclassified_mask(weights))
    )
    expected_weights = {"last": w, "best": best_weights, "average": sum(visited_weights) / len(visited_weights)}[keep]
    params = {"eta": eta, "rule": rule[0], "at_zero": tie_rule[0], "initial_weights": start, "keep": keep}
    model = Perceptron(epochs=12, **params).fit(X, labels)
    assert model.updates_per_epoch == update_counts
    assert [model.b, *model.w] == approx(expected_weights.astype(float), abs=1e-12)
    assert model.training_errors == sum(compute_misclassified_mask(expected_weights))


@given(st.integers(0, 10_000))
def test_kernel_perceptron_updates_match_exact_arithmetic(seed):
    X, labels = make_integer_problem(seed)
    X, y, alpha = X / 10, 2 * labels - 1, np.zeros(len(X), int)
    K = (1 + to_fractions(X) @ to_fractions(X).T) ** 2 + 1
    for _, row in np.ndindex(15, len(X)):
        alpha[row] += (K[row] @ (alpha * y).astype(object) >= 0) != (y[row] > 0)
    assert KernelPerceptron(kernel="polynomial", degree=2, epochs=15).fit(X, labels).alpha.tolist() == alpha.tolist()


@pytest.mark.parametrize("learner", [LDA(), LogisticRegression(), SVM(), LDA(standardize=True)])
@given(st.tuples(TENTHS, TENTHS, TENTHS, TENTHS))
def test_xor_on_any_rectangle_has_no_boundary(learner, bounds):
    left, right, bottom, top = bounds
    assume(left != right and bottom != top)
    model = learner.fit([[left, bottom], [right, top], [left, top], [right, bottom]], [0, 0, 1, 1])
    assert (model.w.tolist(), model.b, model.training_errors) == ([0, 0], 0, 2)


@pytest.mark.parametrize("gamma", [0.01, 1, 10, 1e4])
def test_boundary_of_two_points_is_their_bisector_for_every_gamma(gamma):
    data = Dataset.from_arrays("", ("x1", "x2"), np.array([[-2, -1], [2, 1.0]]), "AB", np.arange(2))
    view_model = PlotPipeline().build_view_model(Document.from_dataset(data, SVM(kernel="radial", gamma=gamma)))
    [[path]] = [mark.paths for mark in view_model.scenes[0].background_marks if getattr(mark, "role", "") == "boundary"]
    assert path @ [2, 1] == approx(0, abs=1e-3)
    points = np.array([[-1, 2], [-1, 1.999], [-1, 2.001], [50, -100], [50, -100.1], [50, -99.9]])
    assert np.sign(view_model.model.decision_function(points)).tolist() == [0, -1, 1] * 2


def test_cross_validation_breaks_ties_like_direct_fit():
    for seed in range(20):
        X, labels = make_integer_problem(seed)
        learner = SVM(kernel="radial", gamma=30, cost=0.5)
        tuning = tune(learner, X, labels, {"cost": [0.5]}, folds=2)
        for fold, score in enumerate(tuning.fold_scores[0]):
            is_held_out = tuning.folds == fold
            assert score == np.mean(
                learner.fit(X[~is_held_out], labels[~is_held_out]).predict(X[is_held_out]) == labels[is_held_out]
            )


@pytest.mark.parametrize("degree", [1, 2, 3])
def test_dual_coefficients_reproduce_decision_values_with_outlier(degree):
    fit_count = 0
    for seed in range(40):
        X, y = make_blobs(seed, 12)
        X[0] *= 10 ** (1.5 + seed / 12)
        try:
            model = SVM(kernel="polynomial", degree=degree, cost=10.0 ** (seed % 4)).fit(X, y)
        except Refusal:
            continue
        fit_count, K, weights = (
            fit_count + 1,
            (1 + to_fractions(X) @ to_fractions(X).T) ** degree,
            to_fractions(model.alpha) * y,
        )
        f, absolute_sums = (K @ weights).astype(float) + model.b, (abs(K) @ abs(weights)).astype(float)
        assert (np.abs(f - model.decision_function(X)) <= 2e-6 * np.maximum(np.abs(f), 1) + 1e-12 * absolute_sums).all()
    assert fit_count > 25
