"""User-defined equations of curves, evaluated with rounding error bounds so that points on a curve give exactly 0."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from marginlab.core.arrays import FloatArray
from marginlab.core.errors import Refusal
from marginlab.core.expressions.parser import Grammar, Parser
from marginlab.core.expressions.syntax_tree import FUNCTIONS, NEGATION, OPERATIONS, Node
from marginlab.core.tolerance import Tolerance, snap_array_to_zero

_GRAMMAR = Grammar("equation", names=("x", "y"), indexed_names=("x",))


class ExpressionValue(NamedTuple):
    """The `values` of a subexpression, with the sums of its terms' absolute values, which bound the rounding error."""

    values: FloatArray
    abs_sums: FloatArray


class Expression(NamedTuple):
    """A parsed expression. `degree` is 0 for a constant, 1 for a linear expression, and greater for any other."""

    evaluate_unsnapped: Callable[[Mapping[str, FloatArray]], ExpressionValue]
    degree: float
    variables: frozenset[str] = frozenset()
    is_sum: bool = False  # Whether the outermost operator is + or −, whose terms can cancel.

    def evaluate_at(self, variables: Mapping[str, FloatArray]) -> FloatArray:
        """Return the values at `variables`: NaN where undefined, and exactly 0 where within rounding error of 0."""
        with np.errstate(all="ignore"):
            values, abs_sums = self.evaluate_unsnapped(variables)
            return snap_array_to_zero(values, Tolerance().compute_error_bounds(abs_sums))

    def evaluate_as_operand(self, variables: Mapping[str, FloatArray]) -> FloatArray:
        """Return the values at `variables`, snapped to 0 only if `is_sum`. The caller suppresses NumPy's warnings."""
        return self.evaluate_at(variables) if self.is_sum else self.evaluate_unsnapped(variables).values


@dataclass(frozen=True)
class Equation:
    """A user-defined curve: either the equation `text`, or the line through the two points `handles`."""

    text: str = ""
    handles: tuple[tuple[float, float], tuple[float, float]] | None = None

    def __post_init__(self) -> None:
        if self.handles is None:
            parse_equation(self.text)


def parse_equation(text: str) -> Expression:
    """Return the left side of `text` minus its right side, or the reverse if the relation is <.

    >>> expression = parse_equation("(1 + x1)² + (2 − x2)^2 = 4")
    >>> float(expression.evaluate_at({"x1": np.array(2.0), "x2": np.array(2.0)}))
    5.0
    """
    parser = Parser(text, _GRAMMAR)
    root_node = parser.parse_sum()
    if relation := parser.accept_token("=", ">", ">=", "<", "<="):
        side_nodes = root_node, parser.parse_sum()
        root_node = parser.create_operation("-", *(side_nodes[::-1] if relation.startswith("<") else side_nodes))
    parser.expect_end()
    if root_node.value is not None:
        raise Refusal("An equation needs a variable, as in 1 + 3x1 − x2 = 0.")
    return _compile_node(root_node)


def _compile_node(node: Node) -> Expression:
    if not node.operands:
        return _create_variable(node.name) if node.value is None else _create_constant(node.value)
    operands = list(map(_compile_node, node.operands))
    if node.name in FUNCTIONS:
        expression = _apply_function(FUNCTIONS[node.name], operands)
    elif node.name == NEGATION:
        expression = _apply_operator("-", _create_constant(0.0), *operands)
    else:
        expression = _apply_operator(node.name, *operands)
    return expression if expression.variables else _create_constant(float(expression.evaluate_at({})))


def _create_variable(name: str) -> Expression:
    return Expression(lambda variables: ExpressionValue(variables[name], np.abs(variables[name])), 1, frozenset({name}))


def _create_constant(value: float) -> Expression:
    if not math.isfinite(value):
        raise Refusal("A number in the equation is too large or undefined.")
    return Expression(lambda _: ExpressionValue(np.array(value), np.array(abs(value))), 0)


def _apply_function(function: np.ufunc, arguments: list[Expression]) -> Expression:
    def evaluate_call(variables: Mapping[str, FloatArray]) -> ExpressionValue:
        values = function(*(argument.evaluate_as_operand(variables) for argument in arguments))
        return ExpressionValue(values, np.abs(values))

    return Expression(evaluate_call, math.inf, frozenset().union(*(argument.variables for argument in arguments)))


def _apply_operator(operator: str, left: Expression, right: Expression) -> Expression:
    def evaluate_operation(variables: Mapping[str, FloatArray]) -> ExpressionValue:
        if operator in "+-":
            (left_values, left_abs_sums), (right_values, right_abs_sums) = (
                left.evaluate_unsnapped(variables),
                right.evaluate_unsnapped(variables),
            )
            return ExpressionValue(
                left_values + right_values if operator == "+" else left_values - right_values,
                left_abs_sums + right_abs_sums,
            )
        values = OPERATIONS[operator](left.evaluate_as_operand(variables), right.evaluate_as_operand(variables))
        return ExpressionValue(values, np.abs(values))

    degree = {
        "+": max(left.degree, right.degree),
        "-": max(left.degree, right.degree),
        "*": left.degree + right.degree,
        "/": math.inf if right.degree else left.degree,
        "^": math.inf,
    }[operator]
    return Expression(evaluate_operation, degree, left.variables | right.variables, is_sum=operator in "+-")
