"""Tests of `parse_number`, `parse_number_list` and `parse_integer` against analytically derived values."""

import math

import pytest

from marginlab.core import Refusal
from marginlab.core.expressions import parse_integer, parse_number, parse_number_list


@pytest.mark.parametrize(
    ("text", "expected"),
    [("sqrt(2)", math.sqrt(2)), ("1/(2*0,1^2)", 50), ("10⁻³", 0.001), ("-2^2", -4), ("1 000", 1000), ("½", 0.5)],
)
def test_number_may_be_an_expression(text, expected):
    assert parse_number(text) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("1/0", "divides by 0"),
        ("log(0)", "undefined"),
        ("9^9^9^9", "too large"),
        ("1e999", "too large"),
        ("nan", "not a number"),
        ("1e", "not a number"),
        ("1½", "not a number"),
        ("1 1/2", "syntax error"),
        ("sqrt(2", "not closed"),
        ("1,000", "comma"),
        ("__import__('os')", "syntax error"),
        pytest.param("1+" * 100_000, "300 characters", id="enormous"),
    ],
)
def test_invalid_number_is_refused_with_its_cause(text, expected_message):
    with pytest.raises(Refusal, match=expected_message):
        parse_number(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 -2 sqrt(4)", (1, -2, 2)),
        ("(1+2)/3, 2 sqrt(4), max(1,5)", (1, 4, 5)),
        ("[2 ^ -1  1 / 4 sqrt (9)]", (0.5, 0.25, 3)),
        ("sqrt(0,25); 1,5", (0.5, 1.5)),
    ],
)
def test_list_entries_may_be_expressions(text, expected):
    assert parse_number_list(text) == expected


def test_integer_tolerates_only_rounding_error():
    assert parse_integer("sqrt(2)^2") == 2
    with pytest.raises(Refusal, match="whole number"):
        parse_integer("5/2")
