"""Feature maps φ, which replace the features of a point before a linear learner is fitted."""

import functools
import itertools
import math
from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import dataclass

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.decision_functions.base import ComposedFunction, DecisionFunction, PolynomialFunction
from marginlab.core.errors import Refusal
from marginlab.core.expressions import Formula, parse_formula_list
from marginlab.core.formatting import format_count, format_number, format_vector, to_subscript, to_superscript
from marginlab.core.progress import Monitor
from marginlab.core.validation import MAX_ABS_VALUE, MAX_CELLS, MAX_FEATURES

_MAX_LISTED_COORDINATES = 4


class UndefinedFeature(Refusal):
    """A term of a feature map is undefined or too large at the point with index `row`."""

    def __init__(self, cause_text: str, row: int) -> None:
        super().__init__(cause_text, row)
        self.cause_text, self.row = cause_text, row

    def __str__(self) -> str:
        return f"At row {self.row + 1:,}{self.cause_text}"


@dataclass(frozen=True)
class FeatureMap(ABC):
    """A function φ from points with `feature_count` features to points with one feature for each of its terms."""

    feature_count: int

    @property
    @abstractmethod
    def term_count(self) -> int: ...

    @abstractmethod
    def transform_points(self, X: FloatArray) -> FloatArray:
        """Return φ at each row of `X`. An entry is NaN or infinite where its term is undefined."""

    @abstractmethod
    def format_terms(self) -> list[str]:
        """Return each term in mathematical notation."""

    @abstractmethod
    def to_numpy_source(self, array_name: str) -> str:
        """Return a Python expression for φ at each row of the array `array_name`."""

    def get_symbols(self) -> list[str]:
        """Return the result of `format_terms`, parenthesized where needed to follow a coefficient in a product."""
        return self.format_terms()

    @property
    def has_original_features(self) -> bool:
        """Whether the first `feature_count` terms are known to be the original features."""
        return False

    def compose_function(self, function: DecisionFunction) -> DecisionFunction:
        """Return the function x ↦ `function`(φ(x))."""
        return _MappedFunction(function, self.transform_points, self.feature_count)

    def check_points(self, X: FloatArray) -> None:
        """Raise `UndefinedFeature` if a term of φ at a row of `X` is NaN or exceeds `MAX_ABS_VALUE` in magnitude."""
        batch_size = MAX_CELLS // self.term_count
        for start_index in range(0, len(X), batch_size):
            term_values = self.transform_points(X[start_index : start_index + batch_size])
            if not (is_valid := np.abs(term_values) <= MAX_ABS_VALUE).all():
                row, term_index = np.argwhere(~is_valid)[0].tolist()
                raise self._create_undefined_error(
                    X[start_index + row], start_index + row, term_index, term_values[row, term_index]
                )

    def _create_undefined_error(self, x: FloatArray, row: int, term_index: int, value: float) -> UndefinedFeature:
        location_text = f", where x = {format_vector(x)}," if len(x) <= _MAX_LISTED_COORDINATES else ","
        cause_text = "undefined" if math.isnan(value) else "infinite"
        cause_text = f"larger than {format_number(MAX_ABS_VALUE)}" if math.isfinite(value) else cause_text
        return UndefinedFeature(
            f"{location_text} the feature map's term {self.format_terms()[term_index]} is {cause_text}."
            " Change the map or the point.",
            row,
        )


@dataclass(frozen=True, eq=False)
class _MappedFunction(ComposedFunction):
    """A function of φ(x). It is NaN wherever φ is not finite."""

    feature_count: int

    def __call__(self, X: FloatArray, monitor: Monitor | None = None) -> FloatArray:
        mapped_points = self.transform(X)
        if np.isfinite(mapped_points).all():
            return self.function(mapped_points, monitor)
        is_defined, decision_values = np.isfinite(mapped_points).all(axis=1), np.full(len(X), np.nan)
        decision_values[is_defined] = self.function(mapped_points[is_defined], monitor)
        return decision_values

    @property
    def peak_points(self) -> FloatArray:
        """An empty array, because φ need not be invertible, so peaks cannot be mapped back to input space."""
        return np.empty((0, self.feature_count))


@dataclass(frozen=True)
class MonomialMap(FeatureMap):
    """The original features, followed by the product of the features at each tuple of indices in `products`.

    >>> MonomialMap.from_degree(2, 3).format_terms()
    ['x₁', 'x₂', 'x₁²', 'x₁x₂', 'x₂²', 'x₁³', 'x₁²x₂', 'x₁x₂²', 'x₂³']
    """

    products: tuple[tuple[int, ...], ...]  # Without its last index, each is a single index or an earlier product.

    @staticmethod
    @functools.lru_cache(maxsize=16)
    def from_degree(feature_count: int, degree: int) -> "MonomialMap":
        """Return the map to all monomials of degree 1 to `degree`, in the order of scikit-learn."""
        _check_term_count(math.comb(feature_count + degree, degree) - 1)
        products_by_degree = (
            itertools.combinations_with_replacement(range(feature_count), length) for length in range(2, degree + 1)
        )
        return MonomialMap(feature_count, tuple(itertools.chain.from_iterable(products_by_degree)))

    @staticmethod
    def from_quadratic_terms(feature_count: int, has_squares: bool, has_products: bool) -> "MonomialMap":
        """Return the map that appends the squares if `has_squares`, then the pairwise products if `has_products`."""
        _check_term_count(feature_count * (1 + has_squares) + has_products * math.comb(feature_count, 2))
        square_pairs = [(feature, feature) for feature in range(feature_count)] if has_squares else []
        product_pairs = itertools.combinations(range(feature_count), 2) if has_products else ()
        return MonomialMap(feature_count, (*square_pairs, *product_pairs))

    @functools.cached_property
    def _monomials(self) -> list[tuple[int, ...]]:
        return [*((feature,) for feature in range(self.feature_count)), *self.products]

    @functools.cached_property
    def _exponents(self) -> IntArray:
        return np.array([np.bincount(monomial, minlength=self.feature_count) for monomial in self._monomials])

    @property
    def term_count(self) -> int:
        return len(self._monomials)

    @property
    def has_original_features(self) -> bool:
        return True

    def transform_points(self, X: FloatArray) -> FloatArray:
        columns = np.empty((len(self._monomials), len(X)))
        columns[: self.feature_count] = X.T
        columns_by_monomial = dict(zip(self._monomials, columns, strict=True))
        with np.errstate(all="ignore"):
            for product in self.products:
                np.multiply(columns_by_monomial[product[:-1]], columns[product[-1]], out=columns_by_monomial[product])
        return np.ascontiguousarray(columns.T)

    def format_terms(self) -> list[str]:
        return [
            "".join(
                f"x{to_subscript(feature + 1)}{to_superscript(power) if power > 1 else ''}"
                for feature, power in Counter(monomial).items()
            )
            for monomial in self._monomials
        ]

    def to_numpy_source(self, array_name: str) -> str:
        products_source = f"[{array_name}[:, factors].prod(axis=1) for factors in {list(map(list, self.products))!r}]"
        return f"np.column_stack([{array_name}] + {products_source})"

    def compose_function(self, function: DecisionFunction) -> DecisionFunction:
        if (hyperplane := function.hyperplane) is None:
            return ComposedFunction(function, self.transform_points)
        center, scale = np.zeros(self.feature_count), np.ones(self.feature_count)
        return PolynomialFunction(center, scale, hyperplane.b, hyperplane.w, self._exponents)


@dataclass(frozen=True)
class FormulaMap(FeatureMap):
    """A map with one term for each of `formulas`.

    >>> FormulaMap.from_text(2, "x1, x1*x2").transform_points(np.array([[2.0, 3.0]])).tolist()
    [[2.0, 6.0]]
    """

    formulas: tuple[Formula, ...]

    @staticmethod
    def from_text(feature_count: int, text: str) -> "FormulaMap":
        formulas = parse_feature_map(text)
        max_index = max(index for formula in formulas for index in formula.get_indices("x"))
        if max_index > feature_count:
            raise Refusal(
                f"The feature map uses x{max_index}, but the data has {format_count(feature_count, 'feature')}."
            )
        return FormulaMap(feature_count, formulas)

    @property
    def term_count(self) -> int:
        return len(self.formulas)

    def transform_points(self, X: FloatArray) -> FloatArray:
        variables = {name: X[:, int(name[1:]) - 1] for formula in self.formulas for name in formula.variables}
        return np.column_stack([formula.evaluate_at(variables, (len(X),)) for formula in self.formulas])

    def format_terms(self) -> list[str]:
        return [formula.format_text() for formula in self.formulas]

    def get_symbols(self) -> list[str]:
        return [
            f"({term})" if formula.root.name in ("+", "-") or not term[0].isalpha() else term
            for formula, term in zip(self.formulas, self.format_terms(), strict=True)
        ]

    def to_numpy_source(self, array_name: str) -> str:
        sources = [
            formula.to_numpy_source(lambda name: f"{array_name}[:, {int(name[1:]) - 1}]") for formula in self.formulas
        ]
        return f"np.column_stack(np.broadcast_arrays({', '.join(sources)}))"


def parse_feature_map(text: str) -> tuple[Formula, ...]:
    """Return the terms of the feature map `text`, or raise `Refusal` if it is invalid or constant."""
    formulas = parse_formula_list(text, noun="feature map")
    if not any(formula.variables for formula in formulas):
        raise Refusal("The feature map needs a variable, as in x1, x1*x2.")
    return formulas


def _check_term_count(term_count: int) -> None:
    if term_count > MAX_FEATURES:
        raise Refusal(
            f"The feature map has {term_count:,} terms, and the limit is {MAX_FEATURES:,} features."
            " Try a polynomial kernel."
        )
