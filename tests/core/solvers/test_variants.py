"""One-class and regression solutions, compared with scikit-learn, hand calculations and their own KKT conditions."""

from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import linprog
from sklearn.svm import SVR, OneClassSVM

from marginlab.core.kernels import (
    CustomKernel,
    LaplacianKernel,
    LinearKernel,
    PolynomialKernel,
    RBFKernel,
    SigmoidKernel,
)
from marginlab.core.progress import Monitor
from marginlab.core.solvers import MAX_OPTIMAL_GAP
from marginlab.core.solvers.variants import solve_one_class, solve_regression

SYLLABUS_DIRECTORY = Path(__file__).parents[2] / "data" / "syllabus"
KERNELS = [
    LinearKernel(),
    PolynomialKernel(1),
    PolynomialKernel(3, 0.5),
    RBFKernel(0.7),
    LaplacianKernel(0.5),
    CustomKernel("1/(1 + distance^2)"),
]
SEEDS = range(36)


def fit_regression(X, targets, kernel, cost=1.0, epsilon=0.1, weights=None, start=None):
    weights = np.ones(len(X)) if weights is None else weights
    X, targets = np.array(X, float), np.array(targets, float)
    return solve_regression(X, targets, weights, kernel, cost, epsilon, start, Monitor())


def fit_one_class(X, kernel, nu=0.3, weights=None, start=None):
    weights = np.ones(len(X)) if weights is None else weights
    return solve_one_class(np.array(X, float), weights, kernel, nu, start, Monitor())


def generate_problem(seed, row_count=None):
    """Return `X, targets, weights, kernel` for `seed`. Some seeds have duplicate rows, tied targets or zero weights."""
    rng = np.random.default_rng(seed)
    row_count = row_count or rng.choice([3, 8, 40, 150])
    X = rng.normal(rng.choice([0, 2]), 1, (row_count, rng.integers(1, 4))).round(rng.choice([0, 8]))
    targets = (np.sin(2 * X[:, 0]) + X[:, -1] + rng.normal(0, 0.3, row_count)).round(rng.choice([0, 8]))
    weights = np.append(1.0, rng.choice([0, 0.3, 1, 4], row_count - 1)) if rng.integers(2) else np.ones(row_count)
    return X, targets, weights, KERNELS[seed % len(KERNELS)]


def assert_expansion_matches_function(solution, X, gram_matrix):
    expected_values = gram_matrix @ solution.coefficients + solution.intercept
    error_bound = 1e-11 * (np.abs(gram_matrix) @ np.abs(solution.coefficients)).max() + 10 * solution.tolerance
    assert solution.decision_values == approx(expected_values, abs=error_bound)
    assert solution.function(X) == approx(expected_values, abs=error_bound)


def assert_regression_kkt_conditions(solution, X, targets, weights, kernel, cost, epsilon):
    assert_expansion_matches_function(solution, X, kernel.compute_gram_matrix(X, X))
    beta, residuals, bounds = solution.coefficients, targets - solution.decision_values, cost * weights
    assert beta.sum() == approx(0, abs=1e-9 * cost)
    assert (np.abs(beta) <= bounds).all()
    for sign in (1, -1):
        assert (sign * residuals[sign * beta > 1e-9 * cost] >= epsilon - 1e-6).all()
        assert (sign * residuals[sign * beta < bounds * (1 - 1e-9)] <= epsilon + 1e-6).all()


def assert_one_class_kkt_conditions(solution, X, weights, kernel, nu):
    assert_expansion_matches_function(solution, X, kernel.compute_gram_matrix(X, X))
    alpha = solution.coefficients
    assert alpha.sum() == approx(nu * weights.sum())
    assert ((alpha >= 0) & (alpha <= weights)).all()
    assert (solution.decision_values[alpha > 1e-9] <= 0).all()
    assert (solution.decision_values[alpha < weights - 1e-9] >= 0).all()


@pytest.mark.parametrize("seed", SEEDS)
def test_regression_objective_is_at_most_libsvm_objective(seed):
    X, targets, weights, kernel = generate_problem(seed)
    cost, epsilon = (0.01, 1.0, 10.0, 0.3, 3.0)[seed % 5], (0.1, 0.0, 0.5, 0.1)[seed // 6 % 4]
    solution = fit_regression(X, targets, kernel, cost, epsilon, weights)
    assert solution.gap <= MAX_OPTIMAL_GAP
    assert_regression_kkt_conditions(solution, X, targets, weights, kernel, cost, epsilon)
    is_used = weights > 0
    gram_matrix, targets, weights = (
        kernel.compute_gram_matrix(X[is_used], X[is_used]),
        targets[is_used],
        weights[is_used],
    )
    reference = SVR(kernel="precomputed", C=cost, epsilon=epsilon, tol=1e-5).fit(gram_matrix, targets, weights)
    beta = np.zeros(len(targets))
    beta[reference.support_] = reference.dual_coef_[0]
    half_norm_squared = beta @ gram_matrix @ beta / 2
    slack = np.maximum(np.abs(targets - gram_matrix @ beta - reference.intercept_) - epsilon, 0)
    dual_value = targets @ beta - epsilon * np.abs(beta).sum() - half_norm_squared
    assert dual_value - 1e-7 <= solution.objective <= half_norm_squared + cost * weights @ slack + 1e-7


@pytest.mark.parametrize("seed", SEEDS)
def test_one_class_objective_matches_libsvm_objective(seed):
    X, _, weights, kernel = generate_problem(seed)
    nu = (0.01, 0.25, 0.5, 0.9, 0.13)[seed % 5]
    solution = fit_one_class(X, kernel, nu, weights)
    assert solution.gap <= MAX_OPTIMAL_GAP
    assert_one_class_kkt_conditions(solution, X, weights, kernel, nu)
    assert weights @ (solution.slack > 0) - 1e-9 <= nu * weights.sum() <= weights[solution.support].sum() + 1e-9
    gram_matrix = kernel.compute_gram_matrix(X[weights > 0], X[weights > 0])
    reference = OneClassSVM(kernel="precomputed", nu=nu, tol=1e-4).fit(gram_matrix, None, weights[weights > 0])
    alpha, support = reference.dual_coef_[0], reference.support_
    assert solution.objective == approx(alpha @ gram_matrix[np.ix_(support, support)] @ alpha / 2, rel=1e-5, abs=1e-4)


@pytest.mark.parametrize("kernel", [LinearKernel(), RBFKernel(2.0)])
def test_decomposition_of_large_problem_satisfies_kkt_conditions(kernel):
    X, targets, weights, _ = generate_problem(1, row_count=1500)
    solution = fit_regression(X, targets, kernel, 3.0, 0.2, weights)
    assert_regression_kkt_conditions(solution, X, targets, weights, kernel, 3.0, 0.2)
    assert_one_class_kkt_conditions(fit_one_class(X, kernel, 0.3, weights), X, weights, kernel, 0.3)


@pytest.mark.parametrize("cost", [0.01, 100.0])
def test_linear_regression_with_many_features_satisfies_kkt_conditions(cost):
    rng = np.random.default_rng(0)
    X, targets = rng.normal(size=(120, 40)), rng.normal(size=120)
    solution = fit_regression(X, targets, LinearKernel(), cost)
    assert_regression_kkt_conditions(solution, X, targets, np.ones(120), LinearKernel(), cost, 0.1)


@pytest.mark.parametrize("seed", range(18))
def test_warm_start_after_edits_matches_cold_start(seed):
    X, targets, weights, kernel = generate_problem(seed, row_count=60)
    regression_solution = one_class_solution = None
    for row_count, shift, parameter in (60, 0, 0.3), (60, 1, 0.3), (59, 1, 0.3), (60, 0, 0.7), (30, 0, 0.1):
        X[0] += shift
        points, row_targets, row_weights = X[:row_count], targets[:row_count], weights[:row_count]
        regression_solution = fit_regression(
            points, row_targets, kernel, 10 * parameter, parameter, row_weights, regression_solution
        )
        cold_regression = fit_regression(points, row_targets, kernel, 10 * parameter, parameter, row_weights)
        assert regression_solution.decision_values == approx(cold_regression.decision_values, abs=1e-6)
        one_class_solution = fit_one_class(points, kernel, parameter, row_weights, one_class_solution)
        assert_one_class_kkt_conditions(one_class_solution, points, row_weights, kernel, parameter)


def test_warm_start_from_other_variant_is_ignored():
    X, targets, _, kernel = generate_problem(3, row_count=20)
    regression_solution, one_class_solution = fit_regression(X, targets, kernel), fit_one_class(X, kernel)
    assert fit_regression(X, targets, kernel, start=one_class_solution).objective == regression_solution.objective
    assert fit_one_class(X, kernel, start=regression_solution).objective == one_class_solution.objective


@pytest.mark.parametrize("kernel", KERNELS)
def test_integer_weights_equal_repeated_rows(kernel):
    X, targets, _, _ = generate_problem(2, row_count=24)
    counts = np.arange(24) % 3
    rows, weights = np.repeat(np.arange(24), counts), counts.astype(float)
    expected_values = fit_regression(X[rows], targets[rows], kernel).function(X)
    assert fit_regression(X, targets, kernel, weights=weights).decision_values == approx(expected_values, abs=1e-6)
    solution = fit_one_class(X, kernel, weights=weights)
    assert solution.decision_values == approx(fit_one_class(X[rows], kernel).function(X), abs=1e-5)
    assert weights[solution.support].all()


@pytest.mark.parametrize("cost", [1e6, 1e9, 1e12])
@pytest.mark.parametrize("epsilon", [0.0, 0.2, 5.0])
def test_linear_regression_at_large_cost_minimizes_total_slack(cost, epsilon):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80, 2))
    targets = X @ [4.0, -7.0] + rng.normal(size=80)
    design_matrix, identity = np.column_stack([X, np.ones(80)]), np.eye(80)
    lp_result = linprog(
        np.append(np.zeros(3), np.ones(80)),
        np.block([[design_matrix, -identity], [-design_matrix, -identity]]),
        np.append(targets, -targets) + epsilon,
        bounds=[(None, None)] * 3 + [(0, None)] * 80,
    )
    solution = fit_regression(X, targets, LinearKernel(), cost, epsilon)
    assert solution.slack.sum() == approx(lp_result.fun, rel=1e-6)
    assert solution.objective == approx(solution.norm_squared / 2 + cost * lp_result.fun)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("distant_input", [1e6, 1e9])
def test_extreme_input_outlier_gives_near_zero_regression_slope(seed, distant_input):
    rng = np.random.default_rng(seed)
    inputs = rng.uniform(0, 6, 300)
    targets = np.sin(inputs) + rng.normal(0, 0.2, 300)
    solution = fit_regression(np.append(inputs, distant_input)[:, None], np.append(targets, 1), LinearKernel())
    # A negligible slope reaches the distant row, so the objective is that of the best constant on the other rows.
    constants = np.append(targets - 0.1, targets + 0.1)
    expected_objective = np.maximum(np.abs(targets - constants[:, None]) - 0.1, 0).sum(axis=1).min()
    assert solution.objective == approx(expected_objective, rel=1e-4)


def test_rbf_regression_at_large_cost_interpolates_targets():
    X, targets, kernel = np.arange(12.0)[:, None], np.cos(np.arange(12.0) ** 2), RBFKernel(1.0)
    solution = fit_regression(X, targets, kernel, 1e12, 0.0)
    system = np.block([[kernel.compute_gram_matrix(X, X), np.ones((12, 1))], [np.ones(12), 0]])
    assert [*solution.coefficients, solution.intercept] == approx(np.linalg.solve(system, np.append(targets, 0)))


@pytest.mark.parametrize("kernel", [LinearKernel(), RBFKernel(0.5)])
def test_large_offsets_only_translate_regression(kernel):
    rng = np.random.default_rng(0)
    X, targets = rng.integers(0, 64, (70, 2)) / 16, rng.integers(0, 64, 70) / 16
    expected_solution = fit_regression(X, targets, kernel, 10.0, 0.25)
    solution = fit_regression(X + 1.7e9, targets + 1e9, kernel, 10.0, 0.25)
    assert solution.objective == approx(expected_solution.objective, rel=1e-9)
    assert solution.function(X + 1.7e9) - 1e9 == approx(expected_solution.decision_values, abs=1e-6)
    assert solution.support.tolist() == expected_solution.support.tolist()


@pytest.mark.parametrize("scale", [1e-9, 1e9])
@pytest.mark.parametrize("kernel", [LinearKernel(), RBFKernel(0.5)])
def test_scaling_target_cost_and_epsilon_scales_function(kernel, scale):
    X, targets, _, _ = generate_problem(4, row_count=50)
    solution = fit_regression(X, targets * scale, kernel, scale, 0.1 * scale)
    assert solution.decision_values / scale == approx(fit_regression(X, targets, kernel).decision_values, abs=1e-7)


@pytest.mark.parametrize(("offset", "scale"), [(1.7e9, 1.0), (1e-7, 1e-9)])
def test_linear_one_class_outliers_are_nearest_to_origin(offset, scale):
    solution = fit_one_class(offset + scale * np.arange(10.0)[::-1, None], LinearKernel(), 0.25)
    assert solution.coefficients == approx([0] * 7 + [0.5, 1, 1])
    assert solution.slack.nonzero()[0].tolist() == [8, 9]
    assert solution.support.tolist() == [7, 8, 9]


def test_linear_one_class_around_origin_is_constant():
    solution = fit_one_class(np.random.default_rng(0).normal(size=(50, 2)), LinearKernel(), 0.5)
    assert solution.function.is_constant
    assert not solution.decision_values.any()


def test_non_unique_intercept_is_midpoint():
    # Both α are at the cost, so w = 0.01, and every b from 1 to 8.99 is optimal.
    assert fit_regression([[0], [1]], [0, 10], LinearKernel(), 0.01, 1.0).intercept == approx(4.995)
    # α = (1, 1, 0, 0), so w = 3, and every ρ from 6 to 12 is optimal.
    assert fit_one_class([[1], [2], [4], [5]], LinearKernel(), 0.5).intercept == approx(-9)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(
    ("targets", "epsilon", "expected_value", "expected_support"),
    [([7, 7, 7], 0.1, 7, []), ([7, 7, 7], 0.0, 7, [0, 1, 2]), ([0.1, 0.3, 0.15], 0.1, 0.2, [0, 1]), ([5], 1.0, 5, [])],
)
def test_targets_within_tube_give_constant_midrange(kernel, targets, epsilon, expected_value, expected_support):
    X = np.arange(len(targets), dtype=float)[:, None]
    solution = fit_regression(X, targets, kernel, epsilon=epsilon)
    assert solution.function(X + 0.5) == approx(expected_value)
    assert (solution.objective, solution.gap, solution.support.tolist()) == (0, 0, expected_support)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(
    ("X", "nu"), [([[1.0]], 0.5), ([[2.0]] * 5, 0.3), ([[1.0], [2], [4]], 1.0), ([[1], [3]], 1e-9)]
)
def test_degenerate_one_class_problem_satisfies_kkt_conditions(kernel, X, nu):
    assert_one_class_kkt_conditions(fit_one_class(X, kernel, nu), np.array(X, float), np.ones(len(X)), kernel, nu)


@pytest.mark.parametrize("kernel", [SigmoidKernel(1.0, -1.0), CustomKernel("-distance^3")])
def test_indefinite_kernel_stops_at_uncertified_kkt_point(kernel):
    X, targets, weights, _ = generate_problem(5, row_count=50)
    regression, one_class = fit_regression(X, targets, kernel, weights=weights), fit_one_class(X, kernel, 0.3, weights)
    assert_regression_kkt_conditions(regression, X, targets, weights, kernel, 1.0, 0.1)
    assert_one_class_kkt_conditions(one_class, X, weights, kernel, 0.3)
    for solution in regression, one_class:
        assert (solution.is_indefinite, solution.has_converged, solution.gap) == (True, True, np.inf)


@pytest.mark.parametrize(("nu", "gamma", "outlier_count", "support_count"), [(0.2, 0.3, 10, 20), (0.5, 1.0, 29, 42)])
def test_one_class_counts_match_syllabus(nu, gamma, outlier_count, support_count):
    X = np.loadtxt(SYLLABUS_DIRECTORY / "unlabeled.csv", delimiter=",", skiprows=1)
    solution = fit_one_class(X, RBFKernel(gamma), nu)
    assert ((solution.function(X) < 0).sum(), len(solution.support)) == (outlier_count, support_count)


@pytest.mark.parametrize(("kernel", "objective"), [(LinearKernel(), 93.9341413865), (RBFKernel(0.5), 31.9778711567)])
def test_regression_objective_matches_syllabus(kernel, objective):
    table = np.loadtxt(SYLLABUS_DIRECTORY / "regression.csv", delimiter=",", skiprows=1)
    assert fit_regression(table[:, :-1], table[:, -1], kernel, 10.0, 0.2).objective == approx(objective, rel=1e-6)
