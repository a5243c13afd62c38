"""Formulas over named variables, such as a custom kernel or the components of a feature map."""

import functools
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from marginlab.core.arrays import FloatArray
from marginlab.core.expressions.parser import Grammar, Parser
from marginlab.core.expressions.printing import format_display_text, format_numpy_source
from marginlab.core.expressions.syntax_tree import Node, evaluate_node


@dataclass(frozen=True)
class Formula:
    """A parsed formula. It is hashable and picklable, and two formulas are equal if their syntax trees are."""

    root: Node

    @functools.cached_property
    def variables(self) -> frozenset[str]:
        """The names of the variables that the formula uses, such as "x1" and "dot"."""
        return self.root.collect_variables()

    def get_indices(self, indexed_name: str) -> list[int]:
        """Return the sorted, one-based indices that occur with `indexed_name`: [1, 3] for "x" in x1·x3."""
        return sorted(
            int(match[1]) for name in self.variables if (match := re.fullmatch(rf"{indexed_name}(\d+)", name))
        )

    def evaluate_at(self, variables: Mapping[str, FloatArray], shape: tuple[int, ...] | None = None) -> FloatArray:
        """Return a new array of values, broadcast to `shape` if given. It is NaN or infinite where undefined.

        Only the entries of `variables` that the formula uses are read, and none is modified.
        """
        with np.errstate(all="ignore"):
            values = evaluate_node(self.root, variables)
        if self.root.operands and shape in (None, values.shape):
            return values
        return np.array(values if shape is None else np.broadcast_to(values, shape), order="C")

    def format_text(self, format_variable: Callable[[str], str] | None = None) -> str:
        """Return the formula in mathematical notation. `format_variable` overrides names such as x₁ and (x·z)."""
        return format_display_text(self.root, format_variable)

    def to_numpy_source(self, format_variable: Callable[[str], str] = str) -> str:
        """Return a Python expression that uses `np`. It is generated from the syntax tree, so it has no user text.

        `format_variable` maps a variable name to source code that binds as tightly as a name, such as "X[:, 0]".
        """
        return format_numpy_source(self.root, format_variable)


@functools.lru_cache(256)
def parse_formula(
    text: str, names: tuple[str, ...] = (), indexed_names: tuple[str, ...] = ("x",), noun: str = "formula"
) -> Formula:
    """Parse `text` over the variables `names`, and `indexed_names` with indices from 1. Raise `Refusal` if invalid.

    `noun` denotes the formula in error messages.

    >>> formula = parse_formula("(1 + dot)^2 + 2x1 z1", ("dot", "distance"), ("x", "z"))
    >>> sorted(formula.variables), formula.format_text()
    (['dot', 'x1', 'z1'], '(1 + (x·z))² + 2·x₁·z₁')
    >>> formula.to_numpy_source()
    '(1.0 + dot) ** 2.0 + 2.0 * x1 * z1'
    """
    parser = Parser(text, Grammar(noun, names, indexed_names))
    root = parser.parse_sum()
    parser.expect_end()
    return Formula(root)


@functools.lru_cache(256)
def parse_formula_list(
    text: str, names: tuple[str, ...] = (), indexed_names: tuple[str, ...] = ("x",), noun: str = "formula"
) -> tuple[Formula, ...]:
    """Parse formulas separated by commas or semicolons, optionally in brackets. See `parse_formula`.

    >>> [formula.format_text() for formula in parse_formula_list("(x1^2, sqrt(2) x1 x2, max(0, x2))")]
    ['x₁²', '√2·x₁·x₂', 'max(0, x₂)']
    """
    grammar = Grammar(noun, names, indexed_names, is_list=True)
    parser = Parser(strip_enclosing_brackets(text), grammar)
    roots = [parser.parse_sum()]
    while parser.accept_token(",", ";"):
        roots.append(parser.parse_sum())
    parser.expect_end()
    return tuple(map(Formula, roots))


def strip_enclosing_brackets(text: str) -> str:
    """Return `text` without surrounding whitespace, and without its outer brackets if they match each other."""
    text, depth = text.strip(), 0
    for index, character in enumerate(text):
        depth += (character in "([") - (character in ")]")
        if depth <= 0:
            return text[1:-1] if 0 < index == len(text) - 1 else text
    return text
