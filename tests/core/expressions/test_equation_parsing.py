"""Parsing and evaluating equations, compared with hand calculations."""

import numpy as np
import pytest

from marginlab.core import Refusal
from marginlab.core.expressions import Equation, parse_equation


@pytest.mark.parametrize(
    ("text", "expected_value"),
    [
        ("1 + 3X1 − X2 = 0", 4),
        ("(1+x₁)² + (2−x₂)² = 4", 6),
        ("-x1^2", -4),
        ("2^x2^2", 512),
        ("x1x2 - 1/2x1", 5),
        ("x2 < 2(x1 + 1)", 3),
        ("0,5x1 = sqrt(x2 + 1)", -1),
        ("0.1x2 - 0.15x1", 0),
    ],
)
def test_equation_is_parsed_with_mathematical_precedence(text, expected_value):
    assert parse_equation(text).evaluate_at({"x1": np.array(2.0), "x2": np.array(3.0)}) == expected_value


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("", "is incomplete"),
        ("x1 +", "is incomplete"),
        ("(x1", "not closed"),
        ("x1 = 1 = 2", "“=2”"),
        ("1 + 1 = 2", "needs a variable"),
        ("__import__('os')", "syntax error"),
        ("x1 = 9^9^9^9", "too large"),
        ("x1 = 1,000", "comma"),
        ("(" * 100 + "x" + ")" * 100, "nested"),
        ("-" * 200 + "x", "nested"),
        pytest.param("x+" * 1_000_000, "300 characters", id="enormous"),
    ],
)
def test_invalid_equation_is_refused_with_its_cause(text, expected_message):
    with pytest.raises(Refusal, match=expected_message):
        Equation(text)
