"""The worked solution of an SVM.

Three cards formulate the problem: the primal, the Lagrangian and the dual. Five numbered cards solve it: the support
vectors, their equations, α, the classifier and the KKT check.
"""

import itertools
import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from marginlab.core.arrays import BoolArray, IntArray
from marginlab.core.errors import Refusal
from marginlab.core.formatting import Card, format_signed, to_subscript, to_superscript
from marginlab.core.kernels import DotProductKernel, Kernel, build_monomial_basis
from marginlab.core.learners.svm.exact_formatting import (
    ExactRoot,
    FractionOrFloat,
    format_inverse_sqrt,
    format_point,
    format_sum,
    format_terms,
    format_value,
    sum_root_multiples,
    wrap_terms,
)
from marginlab.core.models import BinaryModel, WorkedSolution
from marginlab.core.solvers import CertifiedSolution
from marginlab.core.solvers.rational import (
    DENOMINATOR_LIMIT,
    SolutionValues,
    get_kernel_coefficients,
    has_unique_alpha,
    solve_in_fractions,
)

MAX_WORKED_ROWS, MAX_WORKED_FEATURES = 100, 10
SOLUTION_CARD_COUNT = 5  # The numbered cards, which come last.
_MAX_ROWS_ON_MARGIN, _MAX_TERMS = 20, 21
_MAX_EXPANDED_ROWS = 8  # The dual objective of n rows has n(n + 1)/2 quadratic terms.
_CANCELLATION_RTOL = 1e-9  # A float sum below this fraction of its terms' absolute values is displayed as 0.


def derive_worked_solution(
    model: BinaryModel, kernel: Kernel, solution: CertifiedSolution, row_numbers: IntArray
) -> WorkedSolution:
    """Return the derivation of `solution`, in exact fractions if their denominators are below `DENOMINATOR_LIMIT`.

    Raise `Refusal` unless `kernel` is a `DotProductKernel` and the problem is within `MAX_WORKED_ROWS`,
    `MAX_WORKED_FEATURES` and `_MAX_ROWS_ON_MARGIN`.
    """
    X, y = model.problem.X, model.problem.y
    is_on_margin = np.abs(solution.margins - 1) <= solution.tolerance
    if not isinstance(kernel, DotProductKernel):
        raise Refusal("A worked solution needs a linear or polynomial kernel, with no negative constant (coef0).")
    if len(X) > MAX_WORKED_ROWS or X.shape[1] > MAX_WORKED_FEATURES or is_on_margin.sum() > _MAX_ROWS_ON_MARGIN:
        raise Refusal(
            f"A worked solution is limited to {MAX_WORKED_ROWS} points and {MAX_WORKED_FEATURES} features,"
            f" with up to {_MAX_ROWS_ON_MARGIN} points on their margins."
        )
    K = kernel.compute_gram_matrix(X, X)
    is_unique = has_unique_alpha(X, y, kernel, solution, is_on_margin)
    if model.problem.is_standardized:
        fallback_reason = "Standardizing takes square roots"
    elif (exact_values := solve_in_fractions(X, y, kernel, solution, is_unique)) is None:
        fallback_reason = "No fractions were found"
    else:
        formatter = _SolutionFormatter(model, kernel, row_numbers, exact_values, is_on_margin, is_unique)
        if formatter.has_short_fractions():
            cards = formatter.build_cards("These fractions meet every condition exactly.")
            return WorkedSolution(cards, formatter.format_exact_result())
        fallback_reason = "The exact fractions are too long to be of use"
    b = model.fitted_function.require_hyperplane().b if model.is_linear else model.b
    alpha = model.get_row_values()["alpha"].values
    float_values = SolutionValues(X, K, alpha, solution.row_costs, float(b), solution.margins)
    formatter = _SolutionFormatter(model, kernel, row_numbers, float_values, is_on_margin, is_unique)
    return WorkedSolution(formatter.build_cards(f"{fallback_reason}, so these are decimals."))


def _add_terms(terms: Sequence[Any]) -> FractionOrFloat:
    """Return the sum of `terms`, or 0.0 if it is a float within `_CANCELLATION_RTOL` times Σ|term| of 0."""
    total: FractionOrFloat = sum(terms)
    if isinstance(total, float) and abs(total) <= _CANCELLATION_RTOL * sum(map(abs, terms)):
        return 0.0
    return total


class _SolutionFormatter:
    """Formats a solution as cards. Its values may be either fractions or floats."""

    def __init__(
        self,
        model: BinaryModel,
        kernel: DotProductKernel,
        row_numbers: IntArray,
        values: SolutionValues,
        is_on_margin: BoolArray,
        is_unique: bool,
    ) -> None:
        self._problem, self._kernel, self._values, self._is_unique = model.problem, kernel, values, is_unique
        self._alpha, self._y = values.alpha, model.problem.y.astype(int).tolist()
        self._row_numbers: list[int] = row_numbers[model.rows].tolist()
        self._support: list[int] = model.support.tolist()
        self._on_margin = [i for i in self._support if is_on_margin[i]]
        self._inside_margin = [i for i in self._support if not is_on_margin[i]]
        self._is_exact, self._is_hard_margin = isinstance(values.b, Fraction), math.isinf(values.row_costs[0])
        self._has_equal_costs = len(set(values.row_costs)) == 1
        self._cost_symbol = "C" if self._has_equal_costs else "Cᵢ"
        self._gamma, self._constant = get_kernel_coefficients(kernel)
        self._is_plain_dot_product = kernel.is_linear and self._gamma == 1 and not self._constant
        self._is_in_input_space = self._is_plain_dot_product and not model.problem.preprocessor.feature_map
        self._feature_vector = "xᵢ" if self._is_in_input_space else "φ(xᵢ)"
        self._monomials = self._get_monomials()
        # Σα·y·m(x) for each monomial m. Its product with the kernel coefficient of m is the coefficient of m in f.
        self._moments = [self._compute_moment(powers) for powers, _ in self._monomials]
        self._coefficients = [
            moment if factor == 1 else factor * moment
            for (_, factor), moment in zip(self._monomials, self._moments, strict=True)
        ]
        self._norm_squared = _add_terms(
            [self._alpha[i] * (values.margins[i] - self._y[i] * values.b) for i in self._support]
        )

    def has_short_fractions(self) -> bool:
        displayed_values = self._values.b, *self._coefficients, *self._alpha
        return all(isinstance(value, float) or value.denominator < DENOMINATOR_LIMIT for value in displayed_values)

    def format_exact_result(self) -> dict[str, Any]:
        """Return b as text, with w if the kernel is linear and w is rational, or else with α if α is unique."""
        if self._is_plain_dot_product and not any(isinstance(value, float) for value in self._coefficients):
            return {"w": list(map(str, self._coefficients)), "b": str(self._values.b)}
        return {"b": str(self._values.b)} | ({"alpha": list(map(str, self._alpha))} if self._is_unique else {})

    def build_cards(self, conclusion: str) -> tuple[Card, ...]:
        alpha_title = "3. Their α" if self._is_unique else "3. Their α are not unique. One answer:"
        return (
            Card("The primal", self._format_primal(), "formula"),
            Card("The Lagrangian", self._format_lagrangian(), "formula"),
            Card("The dual", self._format_dual(), "formula"),
            Card("1. The support vectors", tuple(map(self._describe_support_vector, self._support))),
            Card("2. Their equations", self._format_equations(), "formula"),
            Card(alpha_title, self._format_alpha(), "formula"),
            Card("4. The classifier", self._format_classifier(), "formula"),
            Card("5. The KKT check", (*self._format_kkt_check(), conclusion)),
        )

    def _get_monomials(self) -> list[tuple[Any, Any]]:
        """Return the exponents and the coefficient in K of each non-constant monomial of φ.

        Return [] if a kernel of degree above 1 has at least `_MAX_TERMS` such monomials.
        """
        feature_count, degree = self._values.X.shape[1], self._kernel.degree
        if degree == 1:
            return [(powers.astype(object), self._gamma) for powers in np.eye(feature_count, dtype=int)]
        if math.comb(feature_count + degree, degree) > 10 * _MAX_TERMS:
            return []
        monomials = []
        for powers in build_monomial_basis(feature_count, degree).exponents[1:].astype(object):
            constant_power = degree - sum(powers)
            multinomial = math.factorial(degree) // math.prod(map(math.factorial, (constant_power, *powers)))
            if factor := multinomial * self._gamma ** sum(powers) * self._constant**constant_power:
                monomials.append((powers, factor if self._is_exact else float(factor)))
        return monomials if len(monomials) < _MAX_TERMS else []

    def _compute_moment(self, powers: Any) -> FractionOrFloat:
        """Return Σα·y·m(x) for the monomial m with the exponents `powers`."""
        weights = [self._alpha[i] * self._y[i] for i in self._support]
        monomial_values = [
            math.prod(x**power for x, power in zip(self._values.X[i], powers, strict=True) if power)
            for i in self._support
        ]
        moment = _add_terms([weight * value for weight, value in zip(weights, monomial_values, strict=True)])
        return (
            (sum_root_multiples(weights, monomial_values) or moment)
            if self._is_exact and isinstance(moment, float)
            else moment
        )

    def _format_value(self, value: FractionOrFloat) -> str:
        return format_value(value, self._is_exact)

    def _format_alpha_symbol(self, row_index: int) -> str:
        return f"α{to_subscript(self._row_numbers[row_index])}"

    def _format_monomial(self, powers: Any) -> str:
        factors = zip(self._problem.preprocessor.get_feature_symbols(), powers, strict=True)
        return "".join(symbol + (to_superscript(power) if power > 1 else "") for symbol, power in factors if power)

    def _format_bounds(self) -> str:
        if self._is_hard_margin:
            return "αᵢ ≥ 0"
        return f"0 ≤ αᵢ ≤ {self._format_value(self._values.row_costs[0]) if self._has_equal_costs else 'Cᵢ'}"

    def _format_primal(self) -> tuple[str, ...]:
        constraint_text = f"yᵢ(w·{self._feature_vector} + b) ≥ 1"
        if self._is_hard_margin:
            lines = ["minimize ½‖w‖²", "subject to", constraint_text]
        else:
            costs = dict.fromkeys(zip(self._y, map(self._format_value, self._values.row_costs), strict=True))
            lines = [
                f"minimize ½‖w‖² + {self._format_penalty()}",
                "subject to",
                f"{constraint_text} − ξᵢ",
                "and ξᵢ ≥ 0",
            ]
            if self._has_equal_costs:
                lines[-1] += f", with C = {self._format_value(self._values.row_costs[0])}"
            elif len(costs) == 2:
                lines += [f"Cᵢ = {cost} for y = {format_signed(sign)}" for sign, cost in sorted(costs)]
            else:
                lines.append("Cᵢ is the cost times the weight of the row")
        if not self._is_plain_dot_product:
            base_text = format_sum([self._constant, self._gamma], ["", "x·z"], self._is_exact)
            lines.append(f"K(x, z) = φ(x)·φ(z) = ({base_text}){to_superscript(self._kernel.degree)}")
        if feature_map := self._problem.preprocessor.feature_map:
            map_text = f"({', '.join(feature_map.format_terms())})"
            if self._is_plain_dot_product:
                lines += [f"φ(x) = {map_text}", "K(x, z) = φ(x)·φ(z)"]
            else:
                lines.append(f"Each point is first mapped to {map_text}")
        return (*lines, *(["The features are standardized."] if self._problem.is_standardized else []))

    def _format_penalty(self) -> str:
        return "CΣξᵢ" if self._has_equal_costs else "ΣCᵢξᵢ"

    def _format_lagrangian(self) -> tuple[str, ...]:
        constraint_term = f"− Σαᵢ[yᵢ(w·{self._feature_vector} + b) − 1"
        stationarity_lines = f"∂L/∂w = 0: w = Σαᵢyᵢ{self._feature_vector}", "∂L/∂b = 0: Σαᵢyᵢ = 0"
        if self._is_hard_margin:
            return "L = ½‖w‖²", f"{constraint_term}]", "with αᵢ ≥ 0", *stationarity_lines
        return (
            f"L = ½‖w‖² + {self._format_penalty()} − Σμᵢξᵢ",
            f"{constraint_term} + ξᵢ]",
            "with αᵢ ≥ 0, μᵢ ≥ 0",
            *stationarity_lines,
            f"∂L/∂ξᵢ = 0: αᵢ + μᵢ = {self._cost_symbol}",
        )

    def _format_dual(self) -> tuple[str, ...]:
        """Return the dual, expanded over all rows or, above `_MAX_EXPANDED_ROWS`, over the support vectors."""
        lines = [f"maximize Σαᵢ − ½ΣΣαᵢαⱼyᵢyⱼ{'xᵢ·xⱼ' if self._is_in_input_space else 'K(xᵢ, xⱼ)'}"]
        rows = list(range(len(self._y))) if len(self._y) <= _MAX_EXPANDED_ROWS else self._support
        if len(rows) > _MAX_EXPANDED_ROWS:
            note = f"With {len(rows)} support vectors, it is too long to multiply out."
            return (*lines, f"subject to {self._format_bounds()}", "and Σαᵢyᵢ = 0", note)
        if len(rows) < len(self._y):
            lines.append("which, with α = 0 outside the margin, is")
        symbols = {i: self._format_alpha_symbol(i) for i in rows}
        pairs = list(itertools.combinations_with_replacement(rows, 2))
        factors = [-self._y[i] * self._y[j] * self._values.K[i, j] / (2 if i == j else 1) for i, j in pairs]
        products = [f"{symbols[i]}²" if i == j else symbols[i] + symbols[j] for i, j in pairs]
        return (
            *lines,
            ("= " if len(rows) == len(self._y) else "") + " + ".join(symbols.values()),
            *wrap_terms(format_terms(factors, products)),
            f"subject to {self._format_bounds()} and",
            f"{format_sum([self._y[i] for i in rows], symbols.values())} = 0",
        )

    def _describe_support_vector(self, i: int) -> str:
        status_text = (
            "on its margin" if i in self._on_margin else f"ξ = {self._format_value(1 - self._values.margins[i])}"
        )
        point_text = format_point(self._values.X[i], self._is_exact)
        if self._is_plain_dot_product and not self._is_in_input_space:
            point_text = f"φ(x) = {point_text}"
        return f"Row {self._row_numbers[i]}: {point_text}, y = {format_signed(self._y[i])}, {status_text}"

    def _format_equations(self) -> tuple[str, ...]:
        """Return the equations Σα·y·K + b = y of the points on the margin, Σα·y = 0, and α = C inside the margin."""
        K, y, lines = self._values.K, self._y, []
        rows_by_cost: dict[str, list[int]] = {}
        for i in self._inside_margin:
            rows_by_cost.setdefault(self._format_value(self._values.row_costs[i]), []).append(i)
        for cost, rows in rows_by_cost.items():
            symbols_text = " = ".join(map(self._format_alpha_symbol, rows))
            lines.append(f"{symbols_text} = {cost}, {'the' if self._has_equal_costs else 'its'} cost")
        alpha_symbols = [self._format_alpha_symbol(i) for i in self._on_margin]
        for i in self._on_margin:
            constant_term = _add_terms([self._alpha[j] * y[j] * K[i, j] for j in self._inside_margin])
            factors = [*(y[j] * K[i, j] for j in self._on_margin), 1, constant_term]
            lines.append(f"{format_sum(factors, [*alpha_symbols, 'b', ''])} = {format_signed(y[i])}")
        constant_term = _add_terms([self._alpha[j] * y[j] for j in self._inside_margin])
        return (*lines, f"{format_sum([*(y[j] for j in self._on_margin), constant_term], [*alpha_symbols, ''])} = 0")

    def _format_alpha(self) -> tuple[str, ...]:
        lines = [f"{self._format_alpha_symbol(i)} = {self._format_value(self._alpha[i])}" for i in self._support]
        if len(self._support) < len(self._y):
            lines.append("and every other α is 0")
        if (nonzero_count := np.count_nonzero(self._alpha)) != len(self._support):
            lines.append(f"α > 0 for {nonzero_count} of the {len(self._support)} support vectors")
        return tuple(lines)

    def _format_classifier(self) -> tuple[str, ...]:
        b, is_exact = self._values.b, self._is_exact
        monomials = [self._format_monomial(powers) for powers, _ in self._monomials]
        lines = [*self._format_weights(monomials), f"b = {self._format_value(b)}"]
        if monomials:
            lines.append(f"f(x) = {format_sum([b, *self._coefficients], ['', *monomials], is_exact)}")
        if self._norm_squared > 0:
            margin_text = format_inverse_sqrt(self._norm_squared)
            lines.append(f"‖w‖² = {self._format_value(self._norm_squared)}, so M = 1/‖w‖ = {margin_text}")
        return tuple(lines)

    def _format_weights(self, monomials: Sequence[str]) -> list[str]:
        """Return the lines that state w, preceded by φ in terms of `monomials` for a polynomial kernel.

        The weight of the constant component of φ is Σα·y = 0.
        """
        definition, is_exact = f"w = Σαᵢyᵢ{self._feature_vector}", self._is_exact
        if self._is_plain_dot_product:
            rows = [i for i in self._support if self._alpha[i]]
            points = [format_point(self._values.X[i], is_exact) for i in rows]
            if len(rows) <= _MAX_EXPANDED_ROWS:
                definition += f" = {format_sum([self._alpha[i] * self._y[i] for i in rows], points)}"
            return [definition, f"= {format_point(self._coefficients, is_exact)}"]
        if not monomials:
            return [definition]
        scales = [math.sqrt(factor) for _, factor in self._monomials]
        components = [format_sum([scale], [name], True) for scale, name in zip(scales, monomials, strict=True)]
        weights = [
            ExactRoot(moment, factor)
            if isinstance(moment, Fraction) and isinstance(factor, Fraction)
            else math.sqrt(factor) * moment
            for (_, factor), moment in zip(self._monomials, self._moments, strict=True)
        ]
        if self._constant:
            components.insert(0, format_value(math.sqrt(self._constant**self._kernel.degree), True))
            weights.insert(0, 0.0)
        return [f"φ(x) = ({', '.join(components)})", f"{definition} = {format_point(weights, is_exact)}"]

    def _format_kkt_check(self) -> list[str]:
        values, y = self._values, self._y
        positive_sum, negative_sum = (
            self._format_value(sum(self._alpha[i] for i in self._support if y[i] == sign)) for sign in (1, -1)
        )
        penalty = sum(values.row_costs[i] * (1 - values.margins[i]) for i in self._inside_margin)
        primal_value, dual_value = self._norm_squared / 2 + penalty, sum(self._alpha) - self._norm_squared / 2
        if self._is_hard_margin:
            feasibility_text = f"the smallest y·f is {self._format_value(min(values.margins))}, so y·f ≥ 1."
            slackness_text = "y·f = 1 wherever α > 0."
        else:
            total_slack_text = self._format_value(sum(1 - values.margins[i] for i in self._inside_margin))
            feasibility_text = f"y·f ≥ 1 − ξ and ξ ≥ 0, with Σξ = {total_slack_text}."
            slackness_text = f"y·f = 1 − ξ wherever α > 0, and ξ = 0 wherever α < {self._cost_symbol}."
        return [
            f"Stationarity: w = Σαᵢyᵢ{self._feature_vector}, and Σαᵢyᵢ = {positive_sum} − {negative_sum} = 0.",
            f"Primal feasibility: {feasibility_text}",
            f"Dual feasibility: {self._format_bounds()}.",
            f"Complementary slackness: {slackness_text}",
            f"Objectives: primal = {self._format_value(primal_value)}, dual = {self._format_value(dual_value)}.",
        ]
