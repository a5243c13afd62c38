"""A tokenizer and a recursive-descent parser, with standard operator precedence and implicit multiplication."""

import math
import re
import unicodedata
from dataclasses import dataclass

import numpy as np

from marginlab.core.errors import Refusal
from marginlab.core.expressions.syntax_tree import CONSTANTS, FUNCTIONS, NEGATION, OPERATIONS, Node
from marginlab.core.formatting import create_ambiguous_comma_error, format_list, truncate_text

MAX_EXPRESSION_LENGTH, _MAX_NESTING_DEPTH = 300, 30
_NUMBER_PATTERN = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?"
_SYMBOL_REPLACEMENTS = str.maketrans(
    {"−": "-", "–": "-", "·": "*", "×": "*", "⋅": "*", "÷": "/", "≥": ">", "≤": "<", "√": "sqrt", "π": "pi"}
    | {"[": "(", "]": ")", "{": "(", "}": ")"}
)
# Mathematical notations for variables. Each is accepted only if its variable is in `Grammar.names`.
_VARIABLE_NOTATIONS = {
    "dot": r"x\s*[*.]\s*z(?!_?\d)|[<⟨]\s*x\s*,\s*z\s*[>⟩]",
    "distance": r"(‖|\|\|?)\s*x\s*-\s*z\s*\1",
}


@dataclass(frozen=True)
class Grammar:
    """The variables of one kind of expression: `names`, and each of `indexed_names` followed by an index from 1.

    `noun` denotes the expression in error messages. In a list (`is_list`), top-level commas are separators.
    """

    noun: str
    names: tuple[str, ...] = ()
    indexed_names: tuple[str, ...] = ()
    is_list: bool = False


class Parser:
    """Parses `text` into syntax trees. Every method raises `Refusal` with the cause of a syntax or range error."""

    def __init__(self, text: str, grammar: Grammar) -> None:
        if len(text) > MAX_EXPRESSION_LENGTH:
            raise Refusal(f"The {grammar.noun} can have {MAX_EXPRESSION_LENGTH} characters at most.")
        self._grammar, self._depth = grammar, 0
        self._tokens = _tokenize_text(_normalize_text(text, grammar), grammar)

    def accept_token(self, *expected_tokens: str) -> str | None:
        """Consume and return the next token if it is one of `expected_tokens`. Otherwise return None."""
        return self._tokens.pop(0) if self._tokens and self._tokens[0] in expected_tokens else None

    def expect_end(self) -> None:
        if self._tokens:
            raise self._create_syntax_error()

    def parse_sum(self) -> Node:
        sum_node = self._parse_product()
        while operator := self.accept_token("+", "-"):
            sum_node = self.create_operation(operator, sum_node, self._parse_product())
        return sum_node

    def create_operation(self, name: str, *operands: Node) -> Node:
        """Return the node that applies `name` to `operands`. Raise `Refusal` if it is a non-finite constant."""
        operand_values = [operand.value for operand in operands if operand.value is not None]
        if len(operand_values) < len(operands):
            return Node(name, operands)
        if name == "/" and operands[1].value == 0:
            raise Refusal(f"The {self._grammar.noun} divides by 0.")
        with np.errstate(all="ignore"):
            value = float(OPERATIONS[name](*operand_values))
        if math.isnan(value) or (math.isinf(value) and operand_values[0] == 0):
            operation_text = (
                f"({operand_values[0]:g})^{operand_values[1]:g}" if name == "^" else f"{name}({operand_values[0]:g})"
            )
            raise Refusal(f"The {self._grammar.noun} contains {operation_text}, which is undefined.")
        return Node(name, operands, self._require_finite(value))

    def _require_finite(self, value: float) -> float:
        if math.isinf(value):
            raise Refusal(f"A number in the {self._grammar.noun} is too large.")
        return value

    def _create_syntax_error(self) -> Refusal:
        grammar = self._grammar
        if not self._tokens:
            return Refusal(f"The {grammar.noun} is incomplete.")
        variables = [f"{name}1, {name}2, …" for name in grammar.indexed_names] + list(grammar.names)
        return Refusal(
            f"The {grammar.noun} has a syntax error at “{truncate_text(''.join(self._tokens), 16)}”. "
            f"Use {', '.join([*variables, 'numbers'])}, + − * / ^, brackets, {format_list(FUNCTIONS)}."
        )

    def _parse_product(self) -> Node:
        product_node = self._parse_factor()
        while (operator := self.accept_token("*", "/")) or (self._tokens and re.match(r"[a-z(]", self._tokens[0])):
            product_node = self.create_operation(operator or "*", product_node, self._parse_factor())
        return product_node

    def _parse_factor(self) -> Node:
        self._depth += 1
        if self._depth > _MAX_NESTING_DEPTH:
            raise Refusal(f"The {self._grammar.noun} is nested more than {_MAX_NESTING_DEPTH} levels deep.")
        if sign := self.accept_token("+", "-"):
            factor_node = self._parse_factor()
            factor_node = self.create_operation(NEGATION, factor_node) if sign == "-" else factor_node
        else:
            factor_node = self._parse_atom()
            factor_node = (
                self.create_operation("^", factor_node, self._parse_factor()) if self.accept_token("^") else factor_node
            )
        self._depth -= 1
        return factor_node

    def _parse_arguments(self) -> list[Node]:
        """Parse comma-separated expressions and the closing bracket."""
        arguments = [self.parse_sum()]
        while self.accept_token(","):
            arguments.append(self.parse_sum())
        if self.accept_token(")"):
            return arguments
        self.expect_end()
        raise Refusal(f"A bracket in the {self._grammar.noun} is not closed.")

    def _parse_atom(self) -> Node:
        if self.accept_token("("):
            inner_node, *extra_arguments = self._parse_arguments()
            if extra_arguments:
                raise Refusal(f"The {self._grammar.noun} has a list where a single value is expected.")
            return inner_node
        if name := self.accept_token(*FUNCTIONS):
            arguments = self._parse_arguments() if self.accept_token("(") else [self._parse_factor()]
            if len(arguments) != FUNCTIONS[name].nin:
                expected_text = "one argument" if FUNCTIONS[name].nin == 1 else f"two arguments, as in {name}(0, 1.5)"
                raise Refusal(f"{name} takes {expected_text}.")
            return self.create_operation(name, *arguments)
        if name := self.accept_token(*CONSTANTS):
            return Node(name, value=CONSTANTS[name])
        if name := self.accept_token(*self._grammar.names):
            return Node(name)
        token = self._tokens[0] if self._tokens else ""
        if re.fullmatch(_NUMBER_PATTERN, token):
            return Node("", value=self._require_finite(float(self._tokens.pop(0))))
        if (match := re.fullmatch(r"([a-z]+)_?0*([1-9][0-9]*)", token)) and match[1] in self._grammar.indexed_names:
            self._tokens.pop(0)
            return Node(match[1] + match[2])
        raise self._create_syntax_error()


def _normalize_text(text: str, grammar: Grammar) -> str:
    text = re.sub("⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]+", lambda digits: f"^{digits[0]} ", text)
    # After a digit, a fraction character is left as a syntax error, because 1½ is not the product of 1 and ½.
    text = re.sub(r"(\d\s*)?[¼½¾⅓⅔⅛]", lambda match: match[0] if match[1] else _expand_fraction(match[0]), text)
    text = unicodedata.normalize("NFKC", text).lower().translate(_SYMBOL_REPLACEMENTS)
    text = text.replace("**", "^").replace("==", "=")
    for name in _VARIABLE_NOTATIONS.keys() & set(grammar.names):
        text = re.sub(_VARIABLE_NOTATIONS[name], f" {name} ", text)
    return text


def _expand_fraction(character: str) -> str:
    return "(" + unicodedata.normalize("NFKC", character).replace("\N{FRACTION SLASH}", "/") + ")"


def _tokenize_text(text: str, grammar: Grammar) -> list[str]:
    """Split `text` into tokens. A comma between digits is a decimal mark, except where commas are separators."""
    keywords = sorted({*FUNCTIONS, *CONSTANTS, *grammar.names}, key=len, reverse=True)
    # A truncated exponent such as "1e" is one invalid token, and not the product of 1 and the constant e.
    alternatives = [r"[0-9.]+e(?![-+]?[0-9]|xp|\s*\^)", _NUMBER_PATTERN]
    alternatives += [rf"{name}_?[0-9]+" for name in grammar.indexed_names] + [*keywords, "[<>]=?", r"\S"]
    pattern = re.compile("|".join(alternatives))
    tokens: list[str] = []
    bracket_prefix_tokens: list[str] = []  # The token before each open bracket.
    position = 0
    while match := pattern.search(text, position):
        is_argument_list = bracket_prefix_tokens[-1:] in (["min"], ["max"])
        if not is_argument_list and (comma_match := re.match(r"[0-9]+,[0-9]+", text[match.start() :])):
            if grammar.is_list and not bracket_prefix_tokens:
                raise Refusal(f"The comma in {comma_match[0]} is ambiguous. Use a decimal point, or a space after it.")
            if re.fullmatch(r"[1-9]\d{0,2},\d{3}", comma_match[0]):
                raise create_ambiguous_comma_error(comma_match[0])
            text = f"{text[: match.end()]}.{text[match.end() + 1 :]}"
            continue
        if match[0] == "(":
            bracket_prefix_tokens.append(tokens[-1] if tokens else "")
        elif match[0] == ")":
            del bracket_prefix_tokens[-1:]
        tokens.append(match[0])
        position = match.end()
    return tokens
