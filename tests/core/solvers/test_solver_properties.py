"""Property-based tests of the invariants of an SVM solution, for every solver."""

import math
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from sklearn.svm import SVC

from marginlab.core import SVM, Canceled, Monitor
from marginlab.core.jit import disable_jit
from marginlab.core.solvers import certify_result, solve_dual_problem, solve_primal
from marginlab.core.solvers.problem import SvmProblem
from tests.support.reference_data import compute_gram_matrix, load_table, make_blobs

seeds = st.integers(0, 10_000)
problems = st.builds(
    make_blobs, seeds, st.sampled_from([6, 40, 150, 500]), st.sampled_from([1, 2, 2, 5]), st.floats(0, 4)
)
rounded_problems = problems.map(lambda data: (np.round(data[0]), data[1]))  # Many points coincide, as on iris.
any_problems = problems | rounded_problems


def create_learner_strategy(kernels=("linear", "polynomial", "radial")):
    return st.builds(
        SVM,
        kernel=st.sampled_from(kernels),
        cost=st.sampled_from([0.01, 1.0, 100.0]),
        gamma=st.sampled_from([0.1, 1.0, 10.0]),
        degree=st.integers(2, 3),
    )


def assert_same_fit(actual_model, expected_model, X, tolerance=1e-5):
    assert actual_model.objective == approx(expected_model.objective, rel=1e-7)
    assert actual_model.decision_function(X) == approx(
        expected_model.decision_function(X), abs=tolerance, rel=tolerance
    )
    assert actual_model.support.tolist() == expected_model.support.tolist()


@given(create_learner_strategy(), any_problems)
def test_kkt_conditions_hold(learner, data):
    X, y = data
    model, K = learner.fit(X, y), compute_gram_matrix(learner, X, X)
    alpha, margins = model.alpha, y * (K @ (model.alpha * y) + model.b)
    assert ((alpha >= 0) & (alpha <= learner.cost)).all()
    assert alpha @ y == approx(0, abs=1e-8 * alpha.sum())
    assert margins == approx(y * model.decision_function(X), abs=1e-5)
    assert (margins[alpha < learner.cost] >= 1 - 1e-5).all()
    assert (margins[alpha > 0] <= 1 + 1e-5).all()
    assert model.objective == approx(alpha.sum() - (alpha * y) @ K @ (alpha * y) / 2, rel=1e-6)
    assert model.gap <= 1e-6


@given(create_learner_strategy(), any_problems, seeds)
def test_row_order_does_not_change_solution(learner, data, seed):
    X, y = data
    order = np.random.default_rng(seed).permutation(len(X))
    model, shuffled_model = learner.fit(X, y), learner.fit(X[order], y[order])
    assert shuffled_model.decision_function(X) == approx(model.decision_function(X), abs=1e-5)
    assert sorted(order[shuffled_model.support]) == model.support.tolist()


@given(create_learner_strategy(), any_problems)
def test_swapping_labels_negates_decision_function(learner, data):
    X, y = data
    assert learner.fit(X, -y).decision_function(X) == approx(-learner.fit(X, y).decision_function(X), abs=1e-5)


@given(create_learner_strategy(("linear", "radial")), problems, st.sampled_from([10.0, -2000.0, 1.7e9]))
def test_translating_points_translates_decision_function(learner, data, shift):
    X, y = (data[0] + shift) - shift, data[1]  # Keep only the digits that the shift preserves.
    assert learner.fit(X + shift, y).decision_function(X + shift) == approx(
        learner.fit(X, y).decision_function(X), abs=1e-5
    )


@given(create_learner_strategy(), any_problems, st.sampled_from(["move", "add", "remove", "relabel", "cost", "kernel"]))
def test_warm_start_matches_cold_start(learner, data, change):
    X, y = data
    previous_learner, previous_X, previous_y = learner, X.copy(), y.copy()
    if change == "move":
        previous_X[0] += 0.7
    elif change == "add":
        previous_X, previous_y = X[:-1], y[:-1]
    elif change == "remove":
        previous_X, previous_y = np.vstack([X[:1] + 1, X]), np.append(1, y)
    elif change == "relabel":
        previous_y[0] *= -1
    else:
        previous_learner = learner.with_settings(
            **({"cost": learner.cost * 3} if change == "cost" else {"kernel": "radial", "gamma": 2})
        )
    assert_same_fit(learner.fit(X, y, start=previous_learner.fit(previous_X, previous_y)), learner.fit(X, y), X)


@pytest.mark.parametrize("kernel", ["linear", "polynomial", "radial"])
def test_support_set_is_stable_while_non_support_vector_moves(kernel):
    X, species = load_table("iris.csv")
    X, labels, learner = X[50:, 2:], species[50:], SVM(kernel=kernel, gamma=0.1)
    initial_model = model = learner.fit(X, labels)
    farthest_row = np.abs(model.decision_function(X)).argmax()
    for _ in range(200):
        X[farthest_row] += 0.0005
        model = learner.fit(X, labels, start=model)
        assert model.support.tolist() == initial_model.support.tolist()


@given(create_learner_strategy(("linear", "polynomial")), any_problems, st.sampled_from([1.0, 7 / 3]))
def test_primal_and_dual_solvers_find_same_support_vectors(learner, data, positive_weight):
    X, y = data[0], data[1].astype(float)
    weights = np.where(y > 0, positive_weight, 1.0)
    problem = SvmProblem.from_labels(X, y, weights, learner.kernel_function, learner.cost)
    primal_solution = certify_result(next(solve_primal(problem, problem.kernel, None, Monitor())), problem)
    dual_solution = certify_result(solve_dual_problem(problem, None, Monitor(), operation_budget=math.inf), problem)
    assert primal_solution.objective == approx(dual_solution.objective, rel=1e-6)
    assert (
        (primal_solution.margins <= 1 + primal_solution.tolerance)
        == (dual_solution.margins <= 1 + dual_solution.tolerance)
    ).all()


@given(create_learner_strategy(), problems, st.booleans(), st.booleans())
def test_field_equals_decision_function(learner, data, standardize, square_terms):
    X, y = data
    model = learner.with_settings(standardize=standardize, square_terms=square_terms).fit(X, y)
    xs, ys, base_point = np.linspace(-3, 3, 7), np.linspace(-2, 4, 5), np.full(X.shape[1], 0.3)
    points = np.tile(base_point, (35, 1))
    points[:, :2] = np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)[:, : X.shape[1]]
    assert model.field(xs, ys, at=base_point) == approx(
        model.decision_function(points).reshape(5, 7), abs=1e-7, rel=1e-8
    )


@given(create_learner_strategy(), st.builds(make_blobs, seeds, st.just(80), st.sampled_from([2, 10])))
def test_decision_function_matches_sklearn_on_well_scaled_data(learner, data):
    X, y = data
    learner = learner.with_settings(cost=min(learner.cost, 1))
    reference_estimator = SVC(kernel="precomputed", C=learner.cost, tol=1e-9).fit(
        K := compute_gram_matrix(learner, X, X), y
    )
    assert learner.fit(X, y).decision_function(X) == approx(
        reference_estimator.decision_function(K), abs=2e-3, rel=2e-3
    )


@pytest.mark.parametrize(
    ("kernel", "row_count", "feature_count"), [("polynomial", 1200, 6), ("linear", 30, 200), ("radial", 3000, 8)]
)
def test_large_problems_close_duality_gap(kernel, row_count, feature_count):
    X, y = make_blobs(3, row_count, feature_count, distance=0.8)
    model = (learner := SVM(kernel=kernel, gamma=0.2, cost=10)).fit(X, y)
    beta, support_vectors = (model.alpha * y)[model.support], X[model.support]
    half_squared_norm = beta @ compute_gram_matrix(learner, support_vectors, support_vectors) @ beta / 2
    primal_objective = half_squared_norm + learner.cost * np.maximum(1 - y * model.decision_function(X), 0).sum()
    assert primal_objective == approx(model.alpha.sum() - half_squared_norm, rel=1e-6)


@given(create_learner_strategy(), st.builds(make_blobs, seeds, st.just(12)))
def test_interpreted_and_compiled_solvers_agree(learner, data):
    with disable_jit():
        interpreted_model = learner.fit(*data)
    assert_same_fit(interpreted_model, learner.fit(*data), data[0])


def test_long_fit_reports_progress_and_can_be_canceled():
    class CancelingMonitor(Monitor):
        def report_progress(self, activity, fraction):
            super().report_progress(activity, fraction)
            threading.Timer(0.01, self.cancel).start()

    monitor = CancelingMonitor()
    with pytest.raises(Canceled):
        SVM(kernel="radial", gamma=1, cost=1000).fit(*make_blobs(0, 100_000, 6, 0.5), monitor=monitor)
    assert monitor.activity == "Fitting"


@pytest.mark.parametrize(("gamma", "cost"), [(30, 0.3), (30, 1000), (300, 10), (3000, 1)])
def test_narrow_rbf_kernel_with_large_free_set_closes_duality_gap(gamma, cost):
    X, y = make_blobs(5, 1500, 2, distance=1.0)
    model = (learner := SVM(kernel="radial", gamma=gamma, cost=cost)).fit(X, y)
    beta, K = model.alpha * y, compute_gram_matrix(learner, X, X)
    primal_objective = beta @ K @ beta / 2 + cost * np.maximum(1 - y * (K @ beta + model.b), 0).sum()
    assert np.count_nonzero((model.alpha > 0) & (model.alpha < cost)) > 200
    assert beta.sum() == approx(0, abs=1e-9 * cost)
    assert primal_objective == approx(model.alpha.sum() - beta @ K @ beta / 2, rel=1e-7)


@pytest.mark.parametrize("shift", [0.0, 1.7e9])
@pytest.mark.parametrize(("gamma", "feature_count"), [(0.01, 2), (0.5, 2), (6, 2), (0.5, 1), (0.5, 4)])
def test_dense_grid_with_many_support_vectors_equals_kernel_sum(gamma, feature_count, shift):
    X, y = make_blobs(1, 600, feature_count, distance=0.5)
    X, xs, ys = X + shift, np.linspace(-4, 5, 330) + shift, np.linspace(-3, 3, 240) + shift
    model = SVM(kernel="radial", gamma=gamma).fit(X, y)
    points = np.tile(X[0], (len(xs[::7]) * len(ys[::7]), 1))
    points[:, :2] = np.stack(np.meshgrid(xs[::7], ys[::7]), axis=-1).reshape(-1, 2)[:, :feature_count]
    expected = np.exp(-gamma * np.square(points[:, None] - X).sum(axis=2)) @ (model.alpha * y) + model.b
    assert len(model.support) > 300
    assert model.field(xs, ys, at=X[0])[::7, ::7].ravel() == approx(expected, abs=1e-11)
