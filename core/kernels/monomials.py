"""The monomial basis, which is the feature space of a polynomial kernel."""

import functools
import itertools
import math
from dataclasses import dataclass

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray


@dataclass(frozen=True, eq=False)
class MonomialBasis:
    """All monomials of the features up to a maximum degree, in ascending degree. Monomial 0 is the constant 1."""

    exponents: IntArray
    recurrence: tuple[tuple[int, int], ...]  # (parent monomial, feature) whose product is each monomial after 1.
    kernel_weights: FloatArray  # (1 + x·z)^degree = Σ weight²·m(x)·m(z)

    def evaluate_monomials(self, columns: FloatArray) -> FloatArray:
        monomial_values = np.empty((len(self.exponents), columns.shape[1]))
        monomial_values[0] = 1.0
        for term_index, (parent_index, feature_index) in enumerate(self.recurrence, 1):
            np.multiply(monomial_values[parent_index], columns[feature_index], out=monomial_values[term_index])
        return monomial_values

    @functools.cached_property
    def binomial_coefficients(self) -> FloatArray:
        """The matrix whose entry (i, j) is the coefficient of monomial j in the expansion of monomial i at 1 + u."""
        powers = range(int(self.exponents.max()) + 1)
        pascal_triangle = np.array([[math.comb(n, k) for k in powers] for n in powers], float)
        coefficients = np.ones((len(self.exponents),) * 2)
        for exponent in self.exponents.T:
            coefficients *= pascal_triangle[np.ix_(exponent, exponent)]
        return coefficients

    @functools.cached_property
    def quotient_indices(self) -> IntArray:
        """The matrix whose entry (i, j) is the index of monomial i / monomial j, or 0 if j does not divide i."""
        term_indices = {tuple(exponent): term for term, exponent in enumerate(self.exponents.tolist())}
        quotients = np.zeros(self.binomial_coefficients.shape, np.int64)
        for i, j in np.argwhere(self.binomial_coefficients):
            quotients[i, j] = term_indices[tuple(self.exponents[i] - self.exponents[j])]
        return quotients


@functools.lru_cache(maxsize=16)
def build_monomial_basis(feature_count: int, degree: int) -> MonomialBasis:
    products = [
        product
        for monomial_degree in range(degree + 1)
        for product in itertools.combinations_with_replacement(range(feature_count), monomial_degree)
    ]
    term_indices = {product: term for term, product in enumerate(products)}
    exponents = np.array([np.bincount(np.array(product, int), minlength=feature_count) for product in products])
    multinomials = [
        math.factorial(degree) / math.prod(map(math.factorial, [degree - sum(exponent), *exponent]))
        for exponent in exponents.tolist()
    ]
    return MonomialBasis(exponents, tuple((term_indices[p[:-1]], p[-1]) for p in products[1:]), np.sqrt(multinomials))
