"""Formatting of fractions, square roots and linear combinations, in exact mathematical notation."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Self

from marginlab.core.formatting import format_number
from marginlab.core.solvers.rational import recognize_fraction

FractionOrFloat = Fraction | float
_MAX_RADICAND = 10**6
_MAX_LINE_LENGTH = 34
_MAX_DIGITS = 11


class ExactRoot(float):
    """The float `factor`·√`radicand`, which retains both fractions for `format_value`."""

    factor: Fraction
    radicand: Fraction

    def __new__(cls, factor: Fraction, radicand: Fraction) -> Self:
        root = super().__new__(cls, factor * math.sqrt(radicand))
        root.factor, root.radicand = factor, radicand
        return root

    def __neg__(self) -> "ExactRoot":
        return ExactRoot(-self.factor, self.radicand)


def sum_root_multiples(weights: Sequence[Fraction], values: Sequence[FractionOrFloat]) -> ExactRoot | None:
    """Return Σ weight·value if all `values` are rational multiples of one square root, and otherwise None.

    >>> format_value(sum_root_multiples([Fraction(1, 9001), Fraction(1)], [math.sqrt(8), 0.0]))
    '2√2/9001'
    """
    max_abs_value = max(abs(float(value)) for value in values) or 1.0
    radicand, ratios = (
        recognize_fraction(max_abs_value**2),
        [recognize_fraction(value / max_abs_value) for value in values],
    )
    if radicand is None or None in ratios:
        return None
    return ExactRoot(
        Fraction(sum(weight * (ratio or 0) for weight, ratio in zip(weights, ratios, strict=True))), radicand
    )


def format_value(value: FractionOrFloat, is_exact: bool = False) -> str:
    """Format `value`. With `is_exact`, a float whose square is a simple fraction is written with a square root.

    >>> format_value(Fraction(-11, 9)), format_value(11 / 9), format_value(math.sqrt(8) / 3, is_exact=True)
    ('−11/9', '1.2222', '2√2/3')
    """
    if not isinstance(value, float):
        return str(value).replace("-", "−")
    multiplier, square = Fraction(1), recognize_fraction(value * value) if is_exact else None
    if isinstance(value, ExactRoot) and value:
        multiplier, square = abs(value.factor), value.radicand
    if not square or (radicand := square.numerator * square.denominator) > _MAX_RADICAND:
        # A terminating decimal keeps every digit: the equations of unscaled data are too ill-conditioned to round.
        is_terminating = math.isclose(float(f"{value:.{_MAX_DIGITS}g}"), value, rel_tol=1e-15)
        return format_number(value, _MAX_DIGITS if is_terminating else 5)
    root = max(root for root in range(1, math.isqrt(radicand) + 1) if radicand % root**2 == 0)
    factor, radicand = multiplier * Fraction(root, square.denominator), radicand // root**2
    magnitude_text = str(factor)
    if radicand > 1:
        numerator, slash, denominator = magnitude_text.partition("/")
        magnitude_text = f"{'' if numerator == '1' else numerator}√{radicand}{slash}{denominator}"
    return f"−{magnitude_text}" if value < 0 else magnitude_text


def format_point(values: Iterable[FractionOrFloat], is_exact: bool = False) -> str:
    return f"({', '.join(format_value(value, is_exact) for value in values)})"


def format_terms(factors: Iterable[FractionOrFloat], names: Iterable[str], is_exact: bool = False) -> list[str]:
    """Return each nonzero product of `factors` and `names`, preceded by its sign and a space."""
    terms = []
    for factor, name in zip(factors, names, strict=True):
        if factor:
            magnitude_text = format_value(-factor if factor < 0 else factor, is_exact)
            if name and magnitude_text == "1":
                magnitude_text = ""
            elif name and set(magnitude_text) & set("/e"):
                magnitude_text = f"({magnitude_text})"
            terms.append(f"{'−' if factor < 0 else '+'} {magnitude_text}{name}")
    return terms


def format_sum(factors: Iterable[FractionOrFloat], names: Iterable[str], is_exact: bool = False) -> str:
    """Format the linear combination of `names` with the coefficients `factors`, omitting zero terms.

    >>> format_sum([Fraction(-1, 2), 1, 0, -3], ["x", "y", "z", ""])
    '−(1/2)x + y − 3'
    """
    sum_text = " ".join(format_terms(factors, names, is_exact))
    return (sum_text[2:] if sum_text[0] == "+" else "−" + sum_text[2:]) if sum_text else "0"


def wrap_terms(terms: Sequence[str]) -> list[str]:
    """Join `terms` with spaces into lines of at most `_MAX_LINE_LENGTH` characters. A longer term is not split."""
    lines: list[str] = []
    for term in terms:
        if lines and len(lines[-1]) + len(term) < _MAX_LINE_LENGTH:
            lines[-1] += f" {term}"
        else:
            lines.append(term)
    return lines


def format_inverse_sqrt(square: FractionOrFloat) -> str:
    """Format 1/√`square`, in exact form if `square` is a fraction.

    >>> format_inverse_sqrt(Fraction(34, 49)), format_inverse_sqrt(Fraction(4, 9))
    ('7/√34 ≈ 1.2005', '3/2')
    """
    decimal_text = format_number(float(square) ** -0.5, 5)
    if isinstance(square, float):
        return decimal_text
    numerator, denominator = (
        str(root) if (root := math.isqrt(part)) ** 2 == part else f"√{part}"
        for part in (square.denominator, square.numerator)
    )
    fraction_text = numerator if denominator == "1" else f"{numerator}/{denominator}"
    return f"{fraction_text} ≈ {decimal_text}" if "√" in fraction_text else fraction_text
