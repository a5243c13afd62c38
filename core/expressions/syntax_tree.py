"""The syntax tree of an expression, and its vectorized evaluation."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from marginlab.core.arrays import FloatArray

CONSTANTS = {"pi": math.pi, "e": math.e}
FUNCTIONS: dict[str, np.ufunc] = {
    "sqrt": np.sqrt,
    "exp": np.exp,
    "log": np.log,
    "ln": np.log,
    "abs": np.abs,
    "sin": np.sin,
    "cos": np.cos,
    "tanh": np.tanh,
    "min": np.minimum,
    "max": np.maximum,
}
NEGATION = "negate"
OPERATIONS: dict[str, np.ufunc] = FUNCTIONS | {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    NEGATION: np.negative,
}
_MAX_MULTIPLIED_EXPONENT = 16
_MIN_REUSED_BUFFER_SIZE = 4096


@dataclass(frozen=True)
class Node:
    """A key of `OPERATIONS` applied to `operands`, or a leaf: a variable, a named constant or a number ("" as name).

    `value` is the value of a subtree that has no variables, and None for any other.
    """

    name: str
    operands: tuple["Node", ...] = ()
    value: float | None = None

    def collect_variables(self) -> frozenset[str]:
        if self.value is None and not self.operands:
            return frozenset({self.name})
        return frozenset().union(*(operand.collect_variables() for operand in self.operands))


def evaluate_node(node: Node, variables: Mapping[str, FloatArray]) -> FloatArray:
    """Return the value of `node`, with broadcasting. For a leaf, this is the array in `variables` and not a copy."""
    if node.value is not None:
        return np.asarray(node.value)
    if not node.operands:
        return np.asarray(variables[node.name], dtype=np.float64)
    exponent = node.operands[1].value if node.name == "^" else None
    if exponent is not None and exponent.is_integer() and 2 <= exponent <= _MAX_MULTIPLIED_EXPONENT:
        return _compute_integer_power(evaluate_node(node.operands[0], variables), int(exponent))
    arguments = [evaluate_node(operand, variables) for operand in node.operands]
    if max(arguments[0].size, arguments[-1].size) < _MIN_REUSED_BUFFER_SIZE:
        return np.asarray(OPERATIONS[node.name](*arguments))
    shape = np.broadcast(*arguments).shape
    # An intermediate result is overwritten, because allocating a large array costs as much as an addition.
    buffers = (
        array for operand, array in zip(node.operands, arguments, strict=True) if operand.operands and array.ndim
    )
    return np.asarray(
        OPERATIONS[node.name](*arguments, out=next((buffer for buffer in buffers if buffer.shape == shape), None))
    )


def _compute_integer_power(base: FloatArray, exponent: int) -> FloatArray:
    """Return `base` to the power `exponent` ≥ 2 by repeated squaring, which is many times faster than `np.power`."""
    power = base * base if exponent < 4 else np.square(_compute_integer_power(base, exponent // 2))
    if exponent % 2:
        power *= base
    return np.asarray(power)
