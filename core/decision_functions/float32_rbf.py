"""A fast float32 estimate of a weighted sum of RBF kernels, with a bound on its error."""

import math

import numpy as np

from marginlab.core.arrays import FloatArray

_FLOAT32_EPSILON = float(np.finfo(np.float32).eps)
_MAX_EXPONENT = 60.0  # Up to this magnitude, a kernel value is far from the slow subnormal range.
_BATCH_SIZE = 16  # In centers.


def estimate_rbf_sums(
    X: FloatArray, centers: FloatArray, weights: FloatArray, gamma: float
) -> tuple[FloatArray, float] | None:
    """Return Σ `weights`·exp(−`gamma`·‖x − center‖²) at each row x of `X`, and a bound on the absolute error.

    Return None if every weight is 0, or if an exponent may exceed `_MAX_EXPONENT` in magnitude.
    """
    point_columns, center_columns = math.sqrt(gamma) * X.T, math.sqrt(gamma) * centers.T
    point_terms, center_terms = np.square(point_columns).sum(axis=0), np.square(center_columns).sum(axis=0)
    max_exponent = (math.sqrt(point_terms.max(initial=0.0)) + math.sqrt(center_terms.max(initial=0.0))) ** 2
    abs_weight_sum = float(np.abs(weights).sum())
    if not (max_exponent <= _MAX_EXPONENT and abs_weight_sum > 0):
        return None
    # The product of these two matrices is the matrix of exponents.
    center_factors = np.empty((len(centers), X.shape[1] + 2), np.float32)
    center_factors[:, :-2], center_factors[:, -2], center_factors[:, -1] = 2 * center_columns.T, -1, -center_terms
    point_factors = np.empty((X.shape[1] + 2, len(X)), np.float32)
    point_factors[:-2], point_factors[-2], point_factors[-1] = point_columns, point_terms, 1
    unit_weights, kernel_sums = (weights / abs_weight_sum).astype(np.float32), np.zeros(len(X))
    for start_index in range(0, len(centers), _BATCH_SIZE):
        exponents = center_factors[start_index : start_index + _BATCH_SIZE] @ point_factors
        kernel_sums += unit_weights[start_index : start_index + _BATCH_SIZE] @ np.exp(exponents, out=exponents)
    rounding_count = (len(point_factors) + 2) * max_exponent + _BATCH_SIZE + 8  # The exponents, the sum, and exp.
    return abs_weight_sum * kernel_sums, _FLOAT32_EPSILON * rounding_count * abs_weight_sum
