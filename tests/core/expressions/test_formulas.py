"""Formulas over named variables, compared with NumPy expressions written by hand."""

import numpy as np
import pytest

from marginlab.core import Refusal
from marginlab.core.expressions import parse_formula, parse_formula_list

X1, Z1 = np.array([[-1.5], [0.5], [2.0]]), np.array([[0.25, -3.0]])
DOT, DISTANCE = X1 * Z1, np.abs(X1 - Z1)


def parse_kernel_formula(text):
    return parse_formula(text, ("dot", "distance"), ("x", "z"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(1 + dot)^7 + exp(-distance^2)", (1 + DOT) ** 7 + np.exp(-(DISTANCE**2))),
        ("(x·z)² + e^(−‖x − z‖/2)", DOT**2 + np.exp(-DISTANCE / 2)),
        ("tanh(0,5x1z1 - 1)", np.tanh(0.5 * DOT - 1)),
        ("min(x1,z1) - (max(0,1-dot) - 2)", np.minimum(X1, Z1) - np.maximum(0, 1 - DOT) + 2),
        ("(-x1)^2 / (2 z1) + sqrt(2)^3 + (2^x1)^2", X1**2 / (2 * Z1) + 2**1.5 + 4**X1),
        ("dot", DOT),
        ("2pi", np.full((3, 2), 2 * np.pi)),
    ],
)
def test_values_numpy_source_and_display_text_agree(text, expected):
    formula, variables = (
        parse_kernel_formula(text),
        {"x1": X1, "z1": Z1, "dot": DOT.copy(), "distance": DISTANCE.copy()},
    )
    formula_values = formula.evaluate_at(variables, (3, 2))
    np.testing.assert_allclose(formula_values, expected)
    np.testing.assert_allclose(eval(formula.to_numpy_source(), {"np": np} | variables), expected)
    assert parse_kernel_formula(formula.format_text()) == formula
    assert not np.shares_memory(formula_values, variables["dot"])
    np.testing.assert_array_equal(variables["dot"], DOT)


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("x0", "syntax error at “x0”"),
        ("gamma*dot", "syntax error at “gamma"),
        ("1/(1-1) + dot", "divides by 0"),
        ("sqrt(-1)*dot", "undefined"),
        ("9^9^9", "too large"),
        ("min(dot)", "two arguments"),
        ("1e*dot", "syntax error"),
    ],
)
def test_invalid_formula_is_refused_with_its_cause(text, expected_message):
    with pytest.raises(Refusal, match=expected_message):
        parse_kernel_formula(text)


def test_maximum_length_formula_does_not_exceed_recursion_limit():
    formula = parse_formula("x" * 300, ("x",))
    assert formula.evaluate_at({"x": np.array(2.0)}) == 2.0**300


def test_list_is_split_at_top_level_commas():
    formulas = parse_formula_list("(x1+1)*x3,max(0,x2), (x1)")
    assert [formula.get_indices("x") for formula in formulas] == [[1, 3], [2], [1]]
    with pytest.raises(Refusal, match="ambiguous"):
        parse_formula_list("x1, 0,5*x2")
