"""User-defined expressions. The text is parsed into a syntax tree, and never executed as code."""

from marginlab.core.expressions.equations import Equation, Expression, ExpressionValue, parse_equation
from marginlab.core.expressions.formulas import Formula, parse_formula, parse_formula_list
from marginlab.core.expressions.numbers import (
    evaluate_constant_expression,
    parse_integer,
    parse_number,
    parse_number_list,
    snap_to_integer,
)
from marginlab.core.expressions.parser import MAX_EXPRESSION_LENGTH

__all__ = [
    "MAX_EXPRESSION_LENGTH",
    "Equation",
    "Expression",
    "ExpressionValue",
    "Formula",
    "evaluate_constant_expression",
    "parse_equation",
    "parse_formula",
    "parse_formula_list",
    "parse_integer",
    "parse_number",
    "parse_number_list",
    "snap_to_integer",
]
