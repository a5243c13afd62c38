"""Comparisons within rounding error.

Values that are mathematically equal are made exactly equal here, so that other code can test `f >= 0` directly.
A sum is snapped to 0 only if it is tiny relative to its terms. A small value alone is not enough: a kernel's tail
of 1e-40 involves no cancellation, and so keeps its sign.
"""

import math
from typing import NamedTuple

import numpy as np

from marginlab.core.arrays import BoolArray, FloatArray
from marginlab.core.jit import register_jit_helper

ARITHMETIC_RTOL = 1e-12  # The rounding error of a floating-point sum, relative to its terms.
SOLVER_RTOL = 1e-9  # The error of a solver's result, relative to a typical value of f.


class Tolerance(NamedTuple):
    """A bound on the rounding error of f: the smaller of `absolute` and `relative` times the sum of |terms|."""

    absolute: float = math.inf
    relative: float = ARITHMETIC_RTOL

    @classmethod
    def from_absolute(cls, error_bound: float) -> "Tolerance":
        return cls(error_bound, math.inf)

    @property
    def is_uniform(self) -> bool:
        """Whether the error bound is `absolute` at every point."""
        return math.isinf(self.relative)

    def compute_error_bounds(self, abs_sums: FloatArray) -> FloatArray:
        """Return the error bound of each sum, given `abs_sums`, the sums of its terms' absolute values."""
        return np.minimum(self.absolute, self.relative * abs_sums)


@register_jit_helper()
def snap_to_zero(total: float, abs_sum: float) -> float:
    """Return 0.0 if `total` is within rounding error of zero. `abs_sum` is the sum of its terms' absolute values.

    >>> 0.2 + 0.1 - 0.3 == 0, snap_to_zero(0.2 + 0.1 - 0.3, 0.6), snap_to_zero(1e-40, 1e-40)
    (False, 0.0, 1e-40)
    """
    return 0.0 if abs(total) <= ARITHMETIC_RTOL * abs_sum else total


def snap_array_to_zero(values: FloatArray, error_bounds: FloatArray | float) -> FloatArray:
    """Return `values` with 0 wherever the magnitude is within `error_bounds`. Infinite values are kept."""
    return np.where((np.abs(values) <= error_bounds) & np.isfinite(values), 0.0, values)


def snap_ties_to_max(scores: FloatArray, abs_sums: FloatArray) -> FloatArray:
    """Return `scores` with every near-maximal score set to the maximum. The first axis indexes the classes."""
    max_scores = scores.max(axis=0)
    return np.where(max_scores - scores <= SOLVER_RTOL * abs_sums, max_scores, scores)


def is_distinct_from_next(sorted_scores: FloatArray, error_bounds: FloatArray) -> BoolArray:
    """Return whether each of `sorted_scores` differs from the next by more than their `error_bounds`."""
    return np.append(np.abs(np.diff(sorted_scores)) > np.maximum(error_bounds[:-1], error_bounds[1:]), True)
