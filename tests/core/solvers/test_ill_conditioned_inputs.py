"""Ill-conditioned and degenerate inputs, on which common SVM libraries return wrong results."""

import mpmath
import numpy as np
import pytest
from pytest import approx
from scipy.optimize import linprog

from marginlab.core import SVM, BeyondPrecision, MaximalMargin, NotSeparable, Refusal
from marginlab.core.learners import LEARNERS
from tests.support.reference_data import HARD_CASES, load_table, make_blobs


@pytest.mark.parametrize("case", HARD_CASES, ids=lambda case: case["file"])
def test_ill_conditioned_case_matches_certified_solution(case):
    params, expected, (X, labels) = dict(case["model"]), case["expect"], load_table(case["file"])
    learner = LEARNERS[params.pop("learner")](**params)
    if "refused" in expected:
        with pytest.raises(Refusal, match=expected["refused"]):
            learner.fit(X, labels)
        return
    model = learner.fit(X, labels)
    if "training_errors" in expected:
        assert model.training_errors == (model.predict(X) != labels).sum() == expected["training_errors"]
    if "objective" in expected:
        assert model.objective == approx(expected["objective"], rel=expected["objective_rtol"])
        assert model.gap <= 1e-6
    for name in expected.keys() & {"w", "b", "margin"}:
        for actual_value, expected_value in zip(np.ravel(getattr(model, name)), np.ravel(expected[name]), strict=True):
            assert actual_value == approx(
                expected_value, rel=expected["rtol"], abs=0 if expected_value else expected["rtol"]
            )


def test_reported_conflicting_rows_are_inseparable():
    X, labels = load_table("inseparable_hard_margin.csv")
    with pytest.raises(NotSeparable) as error_info:
        MaximalMargin().fit(X, labels)
    rows = error_info.value.rows
    assert 27 in rows
    assert len(rows) <= 4
    signed_points = np.column_stack([np.ones(len(rows)), X[rows]]) * np.where(labels[rows] == "b", 1, -1)[:, None]
    assert linprog(np.zeros(3), -signed_points, -np.ones(len(rows)), bounds=(None, None)).status == 2


@pytest.mark.parametrize("kernel", ["linear", "polynomial", "radial"])
def test_duplicate_point_in_both_classes_is_not_separable(kernel):
    X, labels = load_table("same_point_both_labels.csv")
    with pytest.raises(NotSeparable, match="the same point is in both") as error_info:
        MaximalMargin(kernel=kernel).fit(X, labels)
    assert len(np.unique(X[error_info.value.rows], axis=0)) == 1


def test_three_way_vote_tie_is_broken_by_summed_decision_value():
    model = SVM(cost=10).fit(*load_table("three_way_tie.csv"))
    assert model.predict([[4.8, 5.3]]).tolist() == ["b"]
    assert model.field([4.8], [5.3])[0, 0].argmax() == 1


def test_symmetric_xor_has_zero_weights_at_any_cost():
    for cost in (1e-4, 1, 1e10):
        assert not SVM(cost=cost).fit(*load_table("xor_linear.csv")).w.any()


@pytest.mark.parametrize("gap", [1e-3, 1e-6, 1e-9])
@pytest.mark.parametrize("row_count", [20, 3000])
def test_narrow_hard_margin_is_found(gap, row_count):
    X, y = make_blobs(0, row_count)
    X[:, 0] = y * (np.abs(X[:, 0]) + gap)
    X[:4] = [[-gap, -1], [gap, -1], [-gap, 1], [gap, 1]]
    assert MaximalMargin().fit(X @ [[0.6, 0.8], [-0.8, 0.6]], y).margin == approx(gap, rel=1e-4)


@pytest.mark.parametrize(
    ("scale", "shift", "degree", "cost"),
    [(1e6, 1e12, 1, 1), (1e-5, 0, 1, 1e10), (10, 2000, 4, 1), (1e5, 0, 4, 100), (5, 10, 8, 1e6), (1e6, 1.7e9, 2, 1)],
)
def test_polynomial_fit_on_unscaled_data_meets_kkt_conditions_in_high_precision(scale, shift, degree, cost):
    """Solve the KKT system of the free support vectors with 200 digits, and compare the functional margins."""
    X, y = make_blobs(1, 70)
    X[:, 0] = X[:, 0] * scale + shift
    model = SVM(kernel="polynomial", degree=degree, cost=cost).fit(X, y)
    free_rows, bounded_rows = np.flatnonzero(model.margin_statuses == 1), np.flatnonzero(model.margin_statuses > 1)
    with mpmath.workdps(200):
        points = np.array([[mpmath.mpf(value) for value in row] for row in X])
        Q = (1 + points @ points.T) ** degree * np.outer(y, y)
        system = mpmath.matrix([[*Q[i, free_rows], int(y[i])] for i in free_rows] + [[*y[free_rows].tolist(), 0]])
        right_hand_side = [1 - cost * sum(Q[i, bounded_rows]) for i in free_rows] + [
            -mpmath.mpf(cost) * int(y[bounded_rows].sum())
        ]
        *alpha, b = mpmath.lu_solve(system, right_hand_side)
        margins = (Q[:, free_rows] @ np.array(alpha) + Q[:, bounded_rows].sum(axis=1) * cost + y * b).astype(float)
        assert all(0 <= value <= cost for value in alpha)
    assert y * model.decision_function(X) == approx(margins, rel=1e-5, abs=1e-5)


@pytest.mark.parametrize("cost", [1e-4, 1, 1e5, 1e10])
def test_fit_is_certified_across_slider_ranges(cost):
    X, labels = load_table("radial_train.csv")
    kernels = [{"kernel": "polynomial", "degree": degree} for degree in range(1, 11)]
    kernels += [{"kernel": "radial", "gamma": 10.0**power} for power in range(-4, 5)]
    for kernel in kernels:
        assert SVM(cost=cost, **kernel).fit(X, labels).gap <= 1e-6


def test_float64_overflow_is_refused_unless_standardized():
    X, y = make_blobs(0)
    with pytest.raises(BeyondPrecision, match="standardizing"):
        SVM(kernel="polynomial", degree=10).fit(X * 1e40, y)
    assert SVM(kernel="polynomial", degree=10, standardize=True).fit(X * 1e40, y).gap <= 1e-6


def test_rounding_error_is_detected_when_squared_beta_underflows():
    X, y = make_blobs(4, 8)
    X[:, 0] = X[:, 0] * 10 + 1e9
    with pytest.raises(BeyondPrecision):
        SVM(kernel="polynomial", degree=10, cost=100).fit(X, y)


def test_underflowing_weights_are_refused():
    with pytest.raises(BeyondPrecision):
        SVM(kernel="polynomial", degree=3).fit([[1e90, 0], [-1e90, 0]], ["a", "b"])
