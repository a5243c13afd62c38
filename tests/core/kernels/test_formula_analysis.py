"""Tests of the semidefiniteness proof against eigenvalues, and of compiled kernel operands against scikit-learn."""

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.distance import cdist
from sklearn.svm import SVC

from marginlab.core import SVM
from marginlab.core.errors import Refusal
from marginlab.core.kernels import CustomKernel
from marginlab.core.kernels.jit_loops import PRECOMPUTED_MODE

LEAVES = [
    *("dot", "distance", "distance^2", "distance^3", "distance^0.5", "1", "0.5", "(-1)", "x1", "z1", "x1*z1", "x1*z2"),
    *("sin(x2)*sin(z2)", "exp(-distance)", "exp(-distance^3)", "(1 + distance^2)", "(1 + distance^4)", "(2 - dot)"),
    *("(x1 - z1)", "(z1 - x2)", "(x1 + z1)", "abs(x1 - z1)", "(x2^2 - z2^2)^2", "sin(3*(x1 - z1))^2", "min(x1, z1)"),
]
TEMPLATES = [
    *("({} + {})", "({} - {})", "({} * {})", "({} / {})", "(-{})", "exp({})", "exp(-{})", "sqrt({})", "tanh({})"),
    *("({})^2", "({})^3", "({})^1.5", "({})^(-1)", "({})^(-0.5)", "(1/{})", "(1/(1 + {}))"),
    *("cos(3*{})", "abs({})", "exp(-({})^0.7)", "max({}, {})", "log(2 + {})"),
]
COMPILED_FORMULAS = {
    "(1 + dot)^2": lambda A, B: (1 + A @ B.T) ** 2,
    "(dot/2)^3": lambda A, B: (A @ B.T / 2) ** 3,
    "dot": lambda A, B: A @ B.T,
    "exp(-distance^2/4)": lambda A, B: np.exp(-cdist(A, B, "sqeuclidean") / 4),
    "2*x1*z1 + x2^2*z2^2": lambda A, B: 2 * np.outer(A[:, 0], B[:, 0]) + np.outer(A[:, 1], B[:, 1]) ** 2,
    "3 + x1*z1/(2*exp(x2)*exp(z2))": lambda A, B: 3 + np.outer(*(P[:, 0] / np.exp(P[:, 1]) for P in (A, B))) / 2,
}


def generate_formula(rng, depth):
    if depth == 0:
        return f"({rng.choice(LEAVES)})"
    return rng.choice(TEMPLATES).format(*(generate_formula(rng, rng.integers(depth)) for _ in range(2)))


def test_proven_formulas_have_no_negative_eigenvalue():
    rng, proven_count = np.random.default_rng(0), 0
    X = rng.uniform(-1, 1, (30, 2))
    for _ in range(3000):
        kernel = CustomKernel(generate_formula(rng, 3))
        try:
            if not kernel.is_proven_semidefinite:
                continue
        except Refusal:  # A constant subexpression is undefined.
            continue
        gram_matrix = kernel.compute_gram_matrix(X, X)
        if np.isfinite(gram_matrix).all():
            tolerance = 1e-10 * np.abs(gram_matrix).max()
            assert np.abs(gram_matrix - gram_matrix.T).max() <= tolerance, kernel.text
            assert np.linalg.eigvalsh(gram_matrix)[0] >= -tolerance, kernel.text
            proven_count += 1
    assert proven_count > 200


@pytest.mark.parametrize(
    "text",
    [
        *("1/(1 + distance^2)", "1/sqrt(2 + distance)", "(1 + dot)^2 + exp(-distance^2)", "cos(2*(x1 - z1))"),
        *("exp(-((x1 - z1)^2 + abs(x2 - z2))/2)", "exp(-2*sin(x1 - z1)^2)", "exp(-sqrt(1 + distance^2))"),
        "(1 + sqrt(3)*distance)*exp(-sqrt(3)*distance)",
        "exp(-sqrt(5)*distance/2)*(1 + sqrt(5)*distance/2 + 5*distance^2/12)",
    ],
)
def test_standard_kernels_are_proven_semidefinite(text):
    assert CustomKernel(text).is_proven_semidefinite


@pytest.mark.parametrize("polynomial", ["1 + 1.1*distance", "1 + distance + distance^2", "1 + distance - distance^2"])
def test_indefinite_variants_of_matern_kernel_are_not_proven(polynomial):
    kernel, X = CustomKernel(f"({polynomial})*exp(-distance)"), np.random.default_rng(0).uniform(-5, 5, (200, 2))
    assert np.linalg.eigvalsh(kernel.compute_gram_matrix(X, X))[0] < -1e-4
    assert not kernel.is_proven_semidefinite


@pytest.mark.parametrize("text", COMPILED_FORMULAS)
def test_compiled_operands_match_svc(text):
    rng = np.random.default_rng(1)
    X = np.vstack([np.zeros(2), rng.uniform(-1, 1, (59, 2))])  # K(0, 0) = 0 requires a shift.
    y = np.where(X[:, 0] + X[:, 1] ** 2 + rng.normal(0, 0.3, 60) > 0.3, 1, -1)
    expected = SVC(kernel=COMPILED_FORMULAS[text], tol=1e-9).fit(X, y).decision_function(X)
    assert CustomKernel(text).build_dual_operands(X)[0].params[0] != PRECOMPUTED_MODE
    assert SVM(kernel="custom", kernel_formula=text).fit(X, y).decision_function(X) == approx(expected, abs=1e-4)


@pytest.mark.parametrize(("text", "cause"), [("(1 + dot)^10", "too large"), ("log(x1)*log(z1)", "not finite")])
def test_compiled_operands_refuse_invalid_values(text, cause):
    with pytest.raises(Refusal, match=cause):
        CustomKernel(text).build_dual_operands(np.array([[-1.0], [1e6]]))


def test_tiled_matrix_matches_direct_evaluation():
    X = np.random.default_rng(2).normal(size=(500, 3))
    gram_matrix = CustomKernel("1/(1 + distance^2)").compute_training_matrix(X)
    np.testing.assert_allclose(gram_matrix, 1 / (1 + cdist(X, X) ** 2), rtol=1e-13)
