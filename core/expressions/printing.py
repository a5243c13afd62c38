"""Conversion of a syntax tree to mathematical notation and to NumPy source code."""

import re
from collections.abc import Callable

from marginlab.core.expressions.syntax_tree import FUNCTIONS, NEGATION, Node

_PRECEDENCES, _ATOM_PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2, NEGATION: 3, "^": 4}, 5
_DISPLAY_OPERATORS = {"+": " + ", "-": " − ", "*": "·", "/": "/", "^": "^"}
_DISPLAY_NAMES = {"dot": "(x·z)", "distance": "‖x − z‖", "pi": "π"}
_SUBSCRIPTS, _SUPERSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"), str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def format_display_text(node: Node, format_variable: Callable[[str], str] | None) -> str:
    """Return `node` in mathematical notation. With the default variable names, the parser accepts the result."""
    if not node.name:
        return repr(node.value).removesuffix(".0")
    if not node.operands:
        if format_variable and node.value is None:
            return format_variable(node.name)
        return _DISPLAY_NAMES.get(node.name, node.name.translate(_SUBSCRIPTS))
    operand_texts = _format_operands(node, lambda operand: format_display_text(operand, format_variable))
    if node.name == "sqrt" and operand_texts[0].isdecimal():
        return f"√{operand_texts[0]}"
    if node.name in FUNCTIONS:
        return f"{node.name}({', '.join(operand_texts)})"
    if node.name == NEGATION:
        return f"−{operand_texts[0]}"
    if node.name == "^" and operand_texts[0].startswith("√"):
        operand_texts[0] = f"({operand_texts[0]})"
    if node.name == "^" and re.fullmatch("[0-9]+", operand_texts[1]):
        return operand_texts[0] + operand_texts[1].translate(_SUPERSCRIPTS)
    return _DISPLAY_OPERATORS[node.name].join(operand_texts)


def format_numpy_source(node: Node, format_variable: Callable[[str], str]) -> str:
    if not node.name:
        return repr(node.value)
    if not node.operands:
        return format_variable(node.name) if node.value is None else f"np.{node.name}"
    operand_sources = _format_operands(node, lambda operand: format_numpy_source(operand, format_variable))
    if node.name in FUNCTIONS:
        return f"np.{FUNCTIONS[node.name].__name__}({', '.join(operand_sources)})"
    return (
        f"-{operand_sources[0]}" if node.name == NEGATION else f" {node.name.replace('^', '**')} ".join(operand_sources)
    )


def _format_operands(node: Node, format_operand: Callable[[Node], str]) -> list[str]:
    """Format each operand of `node`, in brackets where precedence or associativity requires them."""
    operand_texts = []
    for index, operand in enumerate(node.operands):
        precedence_difference = _PRECEDENCES.get(operand.name, _ATOM_PRECEDENCE) - _PRECEDENCES.get(node.name, 0)
        is_parenthesized = precedence_difference < 0 or (
            precedence_difference == 0 and (index == 1 or node.name == "^")
        )
        operand_texts.append(f"({format_operand(operand)})" if is_parenthesized else format_operand(operand))
    return operand_texts
