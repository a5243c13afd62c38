"""Translation of a kernel formula to the register program that `fill_kernel_row` runs in `PROGRAM_MODE`.

The solver then evaluates only the Gram matrix rows that it needs. NumPy evaluates each subexpression in x alone or in z
alone once per point. Because no code inspects every pair, interval arithmetic must prove that every value is finite.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from marginlab.core.arrays import FloatArray, compute_max_abs
from marginlab.core.expressions import Formula
from marginlab.core.expressions.syntax_tree import NEGATION, OPERATIONS, Node, evaluate_node
from marginlab.core.kernels import jit_loops
from marginlab.core.kernels.elementary_functions import LOG_OF_ZERO, MAX_SINE_ARGUMENT
from marginlab.core.kernels.formula_analysis import SQUARED_DISTANCE
from marginlab.core.kernels.jit_loops import INSTRUCTION_SIZE, PROGRAM_MODE, KernelOperands, enable_program_mode

MAX_KERNEL_VALUE = 1e100  # The solvers multiply kernel values, which must not overflow.
_MAX_MULTIPLIED_EXPONENT = 64
_X_TERM, _Z_TERM = "x term", "z term"
_LOG_OF_BASE = "log of base"  # The logarithm in exp(exponent·log(base)), which accepts a base of 0.
_OPCODES = {
    _X_TERM: jit_loops.LOAD_SCALAR,
    _Z_TERM: jit_loops.LOAD_COLUMN,
    "dot": jit_loops.LOAD_DOT,
    SQUARED_DISTANCE: jit_loops.LOAD_SQUARED_DISTANCE,
    "+": jit_loops.ADD,
    "-": jit_loops.SUBTRACT,
    "*": jit_loops.MULTIPLY,
    "/": jit_loops.DIVIDE,
    _LOG_OF_BASE: jit_loops.LOG,
    "min": jit_loops.MIN,
    "max": jit_loops.MAX,
    "abs": jit_loops.ABS,
    "sqrt": jit_loops.SQRT,
    "exp": jit_loops.EXP,
    "log": jit_loops.LOG,
    "ln": jit_loops.LOG,
    "sin": jit_loops.SIN,
    "cos": jit_loops.COS,
    "tanh": jit_loops.TANH,
}
_Interval = tuple[float, float]
_UNDEFINED_INTERVAL = math.nan, math.nan


class _Instruction(NamedTuple):
    name: str  # A key of `_OPCODES`.
    registers: tuple[int, ...] = ()  # The indices of the instructions that compute the operands.
    term: Formula | None = None  # The subexpression that an `_X_TERM` or `_Z_TERM` instruction loads.


class FormulaProgram:
    """The instructions that compute the formula `root`. Equal subexpressions share one register."""

    def __init__(self, root: Node) -> None:
        self._registers: dict[_Instruction, int] = {}
        self._emit_node(root)
        self._uses_features = any(instruction.name in ("dot", SQUARED_DISTANCE) for instruction in self._registers)

    def build_operands(self, centers: FloatArray, columns: FloatArray) -> KernelOperands | None:
        """Return the operands for x in the rows of `centers` and z in the feature-major `columns`.

        Return None unless every intermediate value is proven to be defined and at most `MAX_KERNEL_VALUE`.
        """
        feature_count = len(columns) if self._uses_features else 0
        encoded_centers = np.zeros((len(centers), feature_count + INSTRUCTION_SIZE * len(self._registers)))
        encoded_columns = [columns[:feature_count]]
        code: list[float] = []
        x_terms: dict[int, FloatArray] = {}
        intervals: list[_Interval] = []
        with np.errstate(all="ignore"):
            max_dot = _compute_dot_bound(centers, columns) if feature_count else 0.0
            for name, registers, term in self._registers:
                operand: float = registers[0] if registers else 0
                if term is None:
                    operand_intervals = tuple(intervals[register] for register in registers)
                    intervals.append(_compute_interval(name, registers, operand_intervals, max_dot))
                elif term.root.value is not None:
                    operand = term.root.value
                    intervals.append((operand, operand))
                else:
                    term_values = _evaluate_term(term, centers.T if name == _X_TERM else columns)
                    intervals.append((term_values.item(term_values.argmin()), term_values.item(term_values.argmax())))
                    if name == _X_TERM:
                        x_terms[feature_count + len(code) + 1] = term_values
                    else:
                        operand = feature_count + len(encoded_columns) - 1
                        encoded_columns.append(term_values[None])
                if not -MAX_KERNEL_VALUE <= intervals[-1][0] <= intervals[-1][1] <= MAX_KERNEL_VALUE:
                    return None
                code += _OPCODES[name], operand, registers[-1] if registers else 0
        encoded_centers[:, :feature_count], encoded_centers[:, feature_count:] = centers[:, :feature_count], code
        for index, term_values in x_terms.items():
            encoded_centers[:, index] = term_values
        params = PROGRAM_MODE, 0.0, 0.0, feature_count, 0.0
        enable_program_mode(params)
        return KernelOperands(encoded_centers, np.ascontiguousarray(np.concatenate(encoded_columns)), params)

    def _emit_instruction(self, name: str, *registers: int, term: Formula | None = None) -> int:
        """Append the operation `name` on `registers` unless it is a duplicate, and return its output register."""
        return self._registers.setdefault(_Instruction(name, registers, term), len(self._registers))

    def _emit_node(self, node: Node) -> int:
        """Append the instructions that compute `node`, and return the register of the result."""
        for term_name, prefix in (_X_TERM, "x"), (_Z_TERM, "z"):
            if all(name.startswith(prefix) for name in node.collect_variables()):
                return self._emit_instruction(term_name, term=Formula(node))
        if node.name == "distance":
            return self._emit_instruction("sqrt", self._emit_instruction(SQUARED_DISTANCE))
        if node.name == NEGATION:
            return self._emit_node(Node("*", (Node("", value=-1.0), *node.operands)))
        exponent = node.operands[1].value if node.name == "^" else None
        if exponent and (2 * exponent).is_integer() and abs(exponent) <= _MAX_MULTIPLIED_EXPONENT:
            return self._emit_power(self._emit_node(node.operands[0]), exponent)
        if node.name == "^":
            log_register = self._emit_instruction(_LOG_OF_BASE, self._emit_node(node.operands[0]))
            product_register = self._emit_instruction("*", log_register, self._emit_node(node.operands[1]))
            return self._emit_instruction("exp", product_register)
        return self._emit_instruction(node.name, *map(self._emit_node, node.operands))

    def _emit_power(self, base_register: int, exponent: float) -> int:
        """Append products and a square root that raise `base_register` to `exponent`, a nonzero multiple of ½."""
        if exponent < 0:
            numerator_register = self._emit_node(Node("", value=1.0))
            return self._emit_instruction("/", numerator_register, self._emit_power(base_register, -exponent))
        if exponent <= 1:
            return base_register if exponent == 1 else self._emit_instruction("sqrt", base_register)
        left_exponent = exponent % 1 or exponent % 2 or exponent / 2
        factor_registers = (self._emit_power(base_register, part) for part in (left_exponent, exponent - left_exponent))
        return self._emit_instruction("*", *factor_registers)


def _compute_dot_bound(centers: FloatArray, columns: FloatArray) -> float:
    """Return a bound on |x·z| for all points. It is a power of 2, so that `_compute_interval` is usually cached."""
    max_coordinate = max(compute_max_abs(centers), compute_max_abs(columns))
    bound = len(columns) * max_coordinate * max_coordinate
    return math.ldexp(1.0, math.frexp(bound)[1]) if 0 < bound < MAX_KERNEL_VALUE else bound


def _evaluate_term(term: Formula, columns: FloatArray) -> FloatArray:
    """Return `term`, a formula in x alone or in z alone, at each point of the feature-major `columns`."""
    return evaluate_node(term.root, {name: columns[int(name[1:]) - 1] for name in term.variables})


@functools.lru_cache(maxsize=1024)
def _compute_interval(
    name: str, registers: tuple[int, ...], intervals: tuple[_Interval, ...], max_dot: float
) -> _Interval:
    """Return bounds on the operation `name` on `registers`, or NaN if the result may be undefined.

    `intervals` has the bounds of each of `registers`, and `max_dot` bounds the dot product of any two points.
    """
    if not registers:
        return (-max_dot, max_dot) if name == "dot" else (0.0, 4 * max_dot)
    left, right = intervals[0], intervals[-1]
    max_magnitude = max(-left[0], left[1])
    if name in ("sin", "cos"):
        return (-1.0, 1.0) if max_magnitude <= MAX_SINE_ARGUMENT else _UNDEFINED_INTERVAL
    if name == _LOG_OF_BASE and left[0] >= 0:
        return math.log(left[0]) if left[0] else LOG_OF_ZERO, math.log(left[1]) if left[1] else LOG_OF_ZERO
    if name == _LOG_OF_BASE or (name == "/" and right[0] <= 0 <= right[1]):
        return _UNDEFINED_INTERVAL
    if name == "abs" or (name == "*" and registers[0] == registers[1]):
        left = right = max(left[0], -left[1], 0.0), max_magnitude
    # On these intervals, every operation is monotonic in each operand.
    corners = OPERATIONS[name](left) if len(registers) == 1 else OPERATIONS[name](left * 2, sorted(right * 2))
    return _UNDEFINED_INTERVAL if math.isnan(sum(bounds := corners.tolist())) else (min(bounds), max(bounds))
