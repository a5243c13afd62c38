"""Properties of a kernel formula that follow from its syntax tree, and so hold for all data.

The rules are sufficient, not necessary: a formula that matches none of them may still be a kernel.
"""

import math
from collections import Counter
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from marginlab.core.expressions.syntax_tree import NEGATION, Node
from marginlab.core.kernels.base import CompiledKernel
from marginlab.core.kernels.dot_product import PolynomialKernel
from marginlab.core.kernels.rbf import RBFKernel

SQUARED_DISTANCE = "squared_distance"
_DOT, _DISTANCE = Node("dot"), Node("distance")
_COEFFICIENT_RTOL = 1e-15  # The rounding error of a coefficient such as sqrt(5)²/3.
_MAX_COMPILED_DEGREE = 15  # `fill_kernel_row` reads four bits of the degree.


class _Term(NamedTuple):
    """`coefficient` times the product of `factors`, divided by the product of `divisors`, all non-constant nodes."""

    coefficient: float
    factors: tuple[Node, ...] = ()
    divisors: tuple[Node, ...] = ()

    @property
    def is_constant(self) -> bool:
        return not (self.factors or self.divisors)

    @property
    def single_factor(self) -> Node | None:
        return self.factors[0] if len(self.factors) == 1 and not self.divisors else None


def prove_semidefinite(node: Node) -> bool:
    """Return whether the closure rules for kernels prove that `node` is symmetric and positive semidefinite."""
    return all(map(_prove_term_semidefinite, _split_terms(node)))


def find_compiled_kernel(node: Node) -> CompiledKernel | None:
    """Return the polynomial or RBF kernel that equals `node`, or None if `node` has neither form."""
    if node.name == "exp":
        constant, slope = _match_affine(substitute_squared_distance(node.operands[0]), Node(SQUARED_DISTANCE))
        return RBFKernel(-slope) if constant == 0 and slope < 0 else None
    base, degree = _split_power(node)
    constant, slope = _match_affine(base, _DOT)
    is_polynomial = constant >= 0 and slope > 0 and degree.is_integer() and 1 <= degree <= _MAX_COMPILED_DEGREE
    return PolynomialKernel(int(degree), slope, constant) if is_polynomial else None


def prove_symmetric(node: Node) -> bool:
    """Return whether exchanging x and z leaves `node` unchanged, up to commutativity and the parity of functions."""
    return _normalize_sum(node) == _normalize_sum(_swap_x_and_z(node))


def substitute_squared_distance(node: Node) -> Node:
    """Return `node` with each distance² replaced by the variable `SQUARED_DISTANCE`, which needs no square root."""
    if _split_power(node) == (_DISTANCE, 2):
        return Node(SQUARED_DISTANCE)
    return Node(node.name, tuple(map(substitute_squared_distance, node.operands)), node.value)


def _prove_term_semidefinite(term: _Term) -> bool:
    """Return whether the Schur product theorem proves `term` semidefinite. Each pair g(x)·g(z) is a rank-1 kernel."""
    factors = _cancel_mirrored_pairs(term.factors)
    return (
        term.coefficient > 0
        and (all(map(_prove_factor_semidefinite, factors)) or _is_matern_mixture(factors))
        and all(map(_prove_negative_powers_semidefinite, _cancel_mirrored_pairs(term.divisors)))
    )


def _is_matern_mixture(factors: list[Node]) -> bool:
    """Return whether the product of `factors` is a nonnegative combination of the Matérn kernels of order ½, 1½ and 2½.

    With r = rate·distance, those kernels are exp(−r) times 1, 1 + r and 1 + r + r²/3.
    """
    if len(factors) != 2:
        return False
    polynomial, exponential = sorted(factors, key=lambda factor: factor.name == "exp")
    if exponential.name != "exp" or not (rate := -_match_affine(exponential.operands[0], _DISTANCE)[1]) > 0:
        return False
    coefficients = dict.fromkeys((0.0, 1.0, 2.0), 0.0)  # By the power of r.
    for coefficient, term_factors, divisors in _split_terms(polynomial):
        powers = [_split_power(factor) for factor in term_factors]
        degree = sum(exponent if base == _DISTANCE else math.nan for base, exponent in powers)
        if divisors or degree not in coefficients:
            return False
        coefficients[degree] += coefficient / rate / rate if degree == 2 else coefficient / rate**degree
    constant, slope, curvature = coefficients.values()
    max_ratio = 1 + _COEFFICIENT_RTOL
    return 0 <= 3 * curvature <= max_ratio * slope and slope <= max_ratio * constant


def _prove_factor_semidefinite(node: Node) -> bool:
    if node.name in ("+", "-"):
        return prove_semidefinite(node)
    if node.name == "exp":  # Schoenberg's theorem covers the terms with a negative coefficient.
        return all(
            term.is_constant
            or _prove_term_semidefinite(term)
            or (term.coefficient < 0 and _prove_negative_type(term.single_factor))
            for term in _split_terms(node.operands[0])
        )
    if node.name == "cos":  # cos(a − b) = cos a·cos b + sin a·sin b
        return _is_mirrored_difference(node.operands[0])
    base, exponent = _split_power(node)
    if base is node:
        return node == _DOT
    if exponent < 0:
        return _prove_negative_powers_semidefinite(base)
    return exponent.is_integer() and prove_semidefinite(base)


def _prove_negative_powers_semidefinite(node: Node) -> bool:
    """Return whether `node` is a positive power of a + ψ, with a > 0 and ψ of negative type."""
    base, exponent = _split_power(node)
    return exponent > 0 and any(term.is_constant for term in _split_terms(base)) and _prove_sum_negative_type(base)


def _prove_negative_type(node: Node | None) -> bool:
    """Return whether `node` is proven to be nonnegative and conditionally negative definite, as distance² is."""
    if node is None:
        return False
    if node.name == "+":
        return _prove_sum_negative_type(node)
    base, exponent = _split_power(node)
    if base == _DISTANCE or (base.name == "abs" and _is_mirrored_difference(base.operands[0])):
        return 0 < exponent <= 2
    if exponent == 2:  # sin²(a − b) = (1 − cos(2a − 2b))/2
        return _is_mirrored_difference(base.operands[0] if base.name == "sin" else base)
    return 0 < exponent < 1 and _prove_sum_negative_type(base)


def _prove_sum_negative_type(node: Node) -> bool:
    """Return whether each term of `node` is a positive constant, or a positive multiple of a negative-type factor."""
    return all(
        term.coefficient > 0 and (term.is_constant or _prove_negative_type(term.single_factor))
        for term in _split_terms(node)
    )


def _is_mirrored_difference(node: Node) -> bool:
    """Return whether `node` is c·(g(x) − g(z)) for a constant c."""
    difference = _split_factors(node).single_factor
    if difference is None or difference.name != "-":
        return False
    left, right = difference.operands
    return (_is_function_of_x(left) or _is_function_of_x(right)) and _swap_x_and_z(left) == right


def _normalize_sum(node: Node, *, ignore_sign: bool = False) -> Hashable:
    """Return a key for `node` that ignores the order of terms and factors, and with `ignore_sign` the overall sign."""
    if ignore_sign and node.name in ("sin", "tanh"):
        return node.name, _normalize_sum(node.operands[0], ignore_sign=True)
    if ignore_sign and (term := _split_factors(node)).single_factor not in (None, node):
        return abs(term.coefficient), _normalize_sum(term.factors[0], ignore_sign=True)
    return frozenset(
        _to_multiset(
            (coefficient, _to_multiset(map(_normalize_factor, factors)), _to_multiset(map(_normalize_factor, divisors)))
            for coefficient, factors, divisors in _split_terms(node, sign)
        )
        for sign in ((1.0, -1.0) if ignore_sign else (1.0,))
    )


def _normalize_factor(node: Node) -> Hashable:
    """Return the key of `_normalize_sum` for `node`, which is one factor of a term."""
    if node.name in ("+", "-"):
        return _normalize_sum(node)
    is_even = node.name in ("abs", "cos") or _split_power(node)[1] % 2 == 0
    operand_keys = [_normalize_sum(operand, ignore_sign=is_even and not i) for i, operand in enumerate(node.operands)]
    return node.name, frozenset(operand_keys) if node.name in ("min", "max") else tuple(operand_keys)


def _to_multiset(keys: Iterable[Hashable]) -> Hashable:
    return frozenset(Counter(keys).items())


def _match_affine(node: Node, variable: Node) -> tuple[float, float]:
    """Return a and b such that `node` is a + b·`variable`. Both are NaN if `node` has another form."""
    terms = _split_terms(node)
    if not all(term.is_constant or term.single_factor == variable for term in terms):
        return math.nan, math.nan
    constant = sum(term.coefficient for term in terms if term.is_constant)
    return constant, sum(term.coefficient for term in terms if not term.is_constant)


def _split_power(node: Node) -> tuple[Node, float]:
    """Return the base and the constant exponent of `node`, or `node` and 1 if it is not such a power."""
    if node.name == "^" and (exponent := node.operands[1].value) is not None:
        return node.operands[0], exponent
    return (node.operands[0], 0.5) if node.name == "sqrt" else (node, 1.0)


def _split_terms(node: Node, sign: float = 1.0) -> list[_Term]:
    """Return the terms whose sum is `sign` times `node`. Products of sums are not expanded."""
    if node.value is None and node.name in ("+", "-"):
        left, right = node.operands
        return _split_terms(left, sign) + _split_terms(right, sign if node.name == "+" else -sign)
    term = _split_factors(node)
    return [term._replace(coefficient=sign * term.coefficient)]


def _split_factors(node: Node) -> _Term:
    if node.value is not None:
        return _Term(node.value)
    if node.name == NEGATION:
        term = _split_factors(node.operands[0])
        return term._replace(coefficient=-term.coefficient)
    if node.name not in ("*", "/"):
        return _Term(1.0, (node,))
    left, right = map(_split_factors, node.operands)
    if node.name == "/":
        right = _Term(1 / right.coefficient if right.coefficient else math.nan, right.divisors, right.factors)
    return _Term(left.coefficient * right.coefficient, left.factors + right.factors, left.divisors + right.divisors)


def _cancel_mirrored_pairs(nodes: tuple[Node, ...]) -> list[Node]:
    """Return `nodes` without the pairs g(x), g(z)."""
    counts = Counter(nodes)
    for node in filter(_is_function_of_x, nodes):
        if counts[mirrored_node := _swap_x_and_z(node)] > 0:
            counts.subtract((node, mirrored_node))
    return list(counts.elements())


def _is_function_of_x(node: Node) -> bool:
    return all(name.startswith("x") for name in node.collect_variables())


def _swap_x_and_z(node: Node) -> Node:
    name = {"x": "z", "z": "x"}.get(node.name[:1], node.name[:1]) + node.name[1:]
    return Node(name, tuple(map(_swap_x_and_z, node.operands)), node.value)
