"""The linear system of a Newton step on a penalized loss: (diag(penalties) + B·Bᵀ)·step = −gradient."""

import numpy as np

from marginlab.core.arrays import FloatArray

_MIN_RELATIVE_PIVOT = 1e-9  # A smaller squared pivot, relative to its diagonal entry, has too few significant digits.


def factorize_hessian(scaled_features: FloatArray, penalties: FloatArray) -> tuple[FloatArray, bool]:
    """Return the upper triangular factor of the Hessian, and whether the Hessian is well conditioned.

    `scaled_features` is B, with one column per training row. If the Hessian is ill conditioned, the factor comes from
    a QR factorization, which does not square the condition number.
    """
    from scipy.linalg.lapack import dpotrf

    hessian = scaled_features @ scaled_features.T
    diagonal = hessian.ravel()[:: len(hessian) + 1]
    diagonal += penalties
    factor, status = dpotrf(hessian)
    if status == 0 and (factor.diagonal() ** 2 / diagonal).min() > _MIN_RELATIVE_PIVOT:
        return factor, True
    stacked_matrix = np.vstack([scaled_features.T, np.diag(np.sqrt(penalties))])
    return np.asarray(np.linalg.qr(stacked_matrix, mode="r"), float), False


def solve_factorized(factor: FloatArray, right_side: FloatArray) -> FloatArray:
    """Return the solution x of `factor`ᵀ·`factor`·x = `right_side`, for an upper triangular `factor`."""
    from scipy.linalg.lapack import dpotrs

    solution: FloatArray = dpotrs(factor, right_side)[0]
    return solution


def solve_semidefinite_system(hessian: FloatArray, right_side: FloatArray) -> FloatArray:
    """Return the minimum-norm solution x of `hessian`·x = `right_side`. Only a nearly singular system needs an SVD."""
    from scipy.linalg.lapack import dpotrf

    factor, status = dpotrf(hessian)
    if status == 0 and factor.diagonal().min() ** 2 > _MIN_RELATIVE_PIVOT * hessian.diagonal().max():
        return solve_factorized(factor, right_side)
    return np.asarray(np.linalg.lstsq(hessian, right_side)[0], float)
