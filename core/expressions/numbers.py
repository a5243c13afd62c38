"""Parsing of user-entered numbers and lists of numbers, each of which may be a constant expression."""

import contextlib
import math
import re

from marginlab.core.errors import Refusal
from marginlab.core.expressions.formulas import strip_enclosing_brackets
from marginlab.core.expressions.parser import Grammar, Parser
from marginlab.core.expressions.syntax_tree import FUNCTIONS
from marginlab.core.formatting import create_ambiguous_comma_error, truncate_text
from marginlab.core.tolerance import ARITHMETIC_RTOL

# Whitespace that does not separate list entries: around a binary operator, and after a sign or a function name.
_INNER_WHITESPACE_PATTERN = re.compile(rf" ?([*/^·×÷]) ?| ([-+−]) |([-+−√]|{'|'.join(FUNCTIONS)}) ")


def evaluate_constant_expression(text: str) -> float:
    """Return the value of `text`, or raise `Refusal` with the cause if it is not a finite constant expression.

    >>> evaluate_constant_expression("√4/8")
    0.25
    """
    try:
        parser = Parser(text, Grammar("expression"))
        value = parser.parse_sum().value
        parser.expect_end()
    except Refusal as refusal:
        is_plain_word = re.fullmatch(r"[\w\s]*", text) and not re.fullmatch(r"[\d\s]+(e\d+)?", text.lower())
        cause_text = "" if is_plain_word else f" {refusal}"
        raise Refusal(f"“{truncate_text(text.strip())}” is not a number.{cause_text}") from None
    assert value is not None  # The grammar has no variables.
    return value


def parse_number(text: str) -> float:
    """Parse `text` as a finite number or constant expression, with a decimal point or a decimal comma.

    >>> parse_number(" 0,5"), parse_number("−1e3"), parse_number("-3/4"), parse_number("1/(2*0.5^2)")
    (0.5, -1000.0, -0.75, 2.0)
    """
    normalized_text = "".join(text.replace("−", "-").split())
    if "," in normalized_text and re.fullmatch(r"[-+]?[1-9]\d{0,2}(,\d{3})+", normalized_text):
        raise create_ambiguous_comma_error(normalized_text)
    if normalized_text.lstrip("+-").lower() in ("inf", "infinity"):
        raise Refusal(f"“{normalized_text}” is not a finite number.")
    with contextlib.suppress(ValueError):  # A pasted table has many literals, which do not need the parser.
        if math.isfinite(value := float(normalized_text.replace(",", "."))):
            return value
    return evaluate_constant_expression(text)


def parse_integer(text: str) -> int:
    """Parse `text` as an integer or an integer-valued constant expression, such as 2^10."""
    try:
        value = snap_to_integer(parse_number(text))
    except Refusal as refusal:
        raise Refusal(f"{refusal} A whole number is required.") from None
    if not value.is_integer():
        raise Refusal(f"“{truncate_text(text.strip())}” is not a whole number.")
    return int(value)


def snap_to_integer(value: float) -> float:
    """Return the nearest integer if `value` differs from it only by rounding error, as sqrt(2)^2 does from 2."""
    return float(round(value)) if math.isclose(value, round(value), rel_tol=ARITHMETIC_RTOL) else value


def parse_number_list(text: str) -> tuple[float, ...]:
    """Parse numbers separated by commas or spaces, or by semicolons, which permit decimal commas.

    >>> parse_number_list("(1, -0.5 2)"), parse_number_list("0,5; 1/4"), parse_number_list("2^3 (1 + 2)/4 1 - 3")
    ((1.0, -0.5, 2.0), (0.5, 0.25), (8.0, 0.75, -2.0))
    """
    text = strip_enclosing_brackets(" ".join(text.split()))
    entries = parts = split_outside_brackets(text, ";" if ";" in text else ",")
    if ";" not in text:
        entries = []
        for part in parts:
            # Between commas, "2 sqrt(2)" is a product, whereas "1 2" is two entries.
            is_product = len(parts) > 1 and re.search(r"[a-df-z(√π]", part.lower())
            compact_part = _INNER_WHITESPACE_PATTERN.sub(r"\1\2\3", part)
            entries += [part] if is_product else split_outside_brackets(compact_part, " ")
    return tuple(parse_number(entry) for entry in entries if entry.strip())


def split_outside_brackets(text: str, separators: str) -> list[str]:
    """Split `text` at each character of `separators` that is not inside brackets."""
    parts, start_index, bracket_depth = [], 0, 0
    for index, character in enumerate(text):
        bracket_depth += (character in "([") - (character in ")]")
        if character in separators and bracket_depth <= 0:
            parts.append(text[start_index:index])
            start_index = index + 1
    return [*parts, text[start_index:]]
