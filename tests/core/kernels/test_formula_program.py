"""Tests of the compiled formula program against NumPy."""

import numpy as np
import pytest

from marginlab.core import SVM
from marginlab.core.errors import Refusal
from marginlab.core.expressions import parse_formula
from marginlab.core.kernels import CustomKernel
from marginlab.core.kernels.formula_analysis import prove_symmetric
from marginlab.core.kernels.jit_loops import PRECOMPUTED_MODE, PROGRAM_MODE, fill_kernel_rows
from tests.core.kernels.test_formula_analysis import generate_formula

# Each function receives x and z with the features on the first axis, the dot product and the distance.
FORMULAS = {
    "(1 + distance)*exp(-distance)": lambda x, z, dot, distance: (1 + distance) * np.exp(-distance),
    "(1 + dot)^7 - distance^0": lambda x, z, dot, distance: (1 + dot) ** 7 - 1,
    "(2 + distance^1.3)^-2.5": lambda x, z, dot, distance: (2 + distance**1.3) ** -2.5,
    "2^dot + distance^0.01": lambda x, z, dot, distance: 2**dot + distance**0.01,
    "-log(1e-9 + distance^2)": lambda x, z, dot, distance: -np.log(1e-9 + distance**2),
    "min(x1, z1)/max(exp(x2), exp(z2))": lambda x, z, *_: np.minimum(x[0], z[0]) / np.exp(np.maximum(x[1], z[1])),
    "cos(50*(x1 - z1)) + sin(dot)": lambda x, z, dot, distance: np.cos(50 * (x[0] - z[0])) + np.sin(dot),
    "tanh(dot - 1)*abs(x3 - z3)": lambda x, z, dot, distance: np.tanh(dot - 1) * np.abs(x[2] - z[2]),
    "exp(-40*distance^2)^0.01": lambda x, z, dot, distance: np.exp(-40 * distance**2) ** 0.01,
}


def compute_program_matrix(kernel, X):
    """Return the Gram matrix of `kernel` on `X`, or None if its dual operands do not use `PROGRAM_MODE`."""
    (centers, columns, params), _ = kernel.build_dual_operands(X)
    if params[0] != PROGRAM_MODE:
        return None
    gram_matrix = np.empty((len(X), len(X)))
    fill_kernel_rows(columns, centers, (*params[:4], 0.0), gram_matrix)
    return gram_matrix


@pytest.mark.parametrize("text", FORMULAS)
def test_program_matches_numpy(text):
    X, kernel = np.random.default_rng(0).uniform(-1, 1, (300, 3)), CustomKernel(text)  # 300 rows are two blocks.
    x, z = X.T[:, :, None], X.T[:, None, :]
    expected = FORMULAS[text](x, z, X @ X.T, np.linalg.norm(x - z, axis=0))
    np.testing.assert_allclose(compute_program_matrix(kernel, X), expected, rtol=1e-13, atol=1e-14)
    weighted_sum = kernel.compute_weighted_sum(X.T.copy(), X[:7], np.arange(7.0))
    np.testing.assert_allclose(weighted_sum, np.arange(7.0) @ expected[:7], rtol=1e-12, atol=1e-12)


def test_random_programs_are_finite_symmetric_and_match_numpy():
    rng, program_count = np.random.default_rng(0), 0
    X = rng.uniform(-1, 1, (12, 2))
    for _ in range(1000):
        kernel = CustomKernel(generate_formula(rng, 3))
        try:
            gram_matrix = compute_program_matrix(kernel, X)
        except Refusal:
            continue
        if gram_matrix is not None:
            expected = kernel.compute_gram_matrix(X, X)
            tolerance = 1e-11 * (1 + np.abs(expected).max())
            assert np.abs(gram_matrix - expected).max() <= tolerance, kernel.text
            assert np.abs(expected - expected.T).max() <= tolerance, kernel.text
            program_count += 1
    assert program_count > 300


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *((text, True) for text in ("x1*z2 + x2*z1", "sin(2*(x1 - z1))^2", "cos(3*x1 - 3*z1)", "max(x1, z1)")),
        *((text, False) for text in ("x1*z2", "sin(x1 - z1)", "(x1 - z1)^3", "abs(x1 - 2*z1)", "x1/z1", "x1^z1")),
    ],
)
def test_symmetry_proof_matches_hand_calculation(text, expected):
    assert prove_symmetric(parse_formula(text, (), ("x", "z")).root) == expected


@pytest.mark.parametrize("text", ["sqrt(1 + dot)", "1/(1 + dot)", "cos(1e7*distance)"])
def test_formula_without_proven_bounds_is_precomputed(text):
    assert CustomKernel(text).build_dual_operands(np.array([[1.0], [2.0]]))[0].params[0] == PRECOMPUTED_MODE


def test_undefined_pair_outside_the_sample_is_refused():
    X = np.random.default_rng(0).normal(size=(600, 2))
    X[[1, 3], 0] = 50, -50
    with pytest.raises(Refusal, match="not finite"):
        SVM(kernel="custom", kernel_formula="sqrt(1000 + dot)", standardize=False).fit(X, X[:, 1] > 0)
