"""Mercer's condition: a function is a kernel only if every Gram matrix is positive semidefinite.

One negative eigenvalue disproves the condition. A semidefinite Gram matrix on one set of points does not prove it.
"""

import functools
import itertools
import math

import numpy as np

from marginlab.core.arrays import EPSILON, FloatArray, IntArray, compute_max_abs, create_empty_indices
from marginlab.core.kernels.base import MAX_PRECOMPUTED_ROWS, Kernel

_SAMPLE_SIZES = (24, 256)  # A small sample already refutes most indefinite functions.
_MAX_ENUMERATED_SUBSETS = 20_000


def is_refuted_by_sample(kernel: Kernel, X: FloatArray) -> bool:
    """Return whether `kernel` has an indefinite Gram matrix on a sample of `X` with a size in `_SAMPLE_SIZES`."""
    if kernel.is_proven_semidefinite or kernel.has_semidefinite_sample:
        return False
    return any(
        _is_matrix_indefinite(kernel.compute_training_matrix(X.take(_select_sample_rows(len(X), sample_size), axis=0)))
        for sample_size in sorted({min(size, len(X)) for size in _SAMPLE_SIZES})
    )


def is_sample_indefinite(gram_matrix: FloatArray) -> bool:
    """Return whether the stored `gram_matrix` is indefinite on a sample with the largest of `_SAMPLE_SIZES`."""
    if len(gram_matrix) > _SAMPLE_SIZES[-1]:
        rows = _select_sample_rows(len(gram_matrix), _SAMPLE_SIZES[-1])
        gram_matrix = gram_matrix.take(rows[:, None] * len(gram_matrix) + rows)
    return _is_matrix_indefinite(gram_matrix)


@functools.lru_cache(maxsize=16)
def _select_sample_rows(row_count: int, sample_size: int) -> IntArray:
    """Return `sample_size` evenly spaced indices below `row_count`. The caller must not modify them."""
    return np.arange(sample_size) * row_count // sample_size


def is_indefinite_on(kernel: Kernel, X: FloatArray) -> bool:
    """Return whether the Gram matrix of `kernel` on `X` is indefinite.

    If `X` has more than `MAX_PRECOMPUTED_ROWS` rows, return True unless `kernel.is_proven_semidefinite`.
    """
    if is_refuted_by_sample(kernel, X):
        return True
    if kernel.is_proven_semidefinite or (len(X) <= _SAMPLE_SIZES[-1] and not kernel.has_semidefinite_sample):
        return False
    return len(X) > MAX_PRECOMPUTED_ROWS or _is_matrix_indefinite(kernel.compute_training_matrix(X))


def compute_min_eigenvalue(kernel: Kernel, X: FloatArray) -> float:
    """Return the smallest eigenvalue of the Gram matrix of `X`."""
    return float(compute_eigenvalues(kernel.compute_training_matrix(X))[-1])


def compute_eigenvalues(gram_matrix: FloatArray) -> FloatArray:
    """Return the eigenvalues of `gram_matrix` in descending order, with those within rounding error of 0 set to 0."""
    eigenvalues = np.linalg.eigvalsh(gram_matrix)[::-1]
    return np.where(np.abs(eigenvalues) <= _compute_tolerance(gram_matrix), 0.0, eigenvalues)


def find_counterexample(gram_matrix: FloatArray) -> IntArray:
    """Return the indices of a small indefinite principal submatrix of `gram_matrix`, or an empty array if none exists.

    The result has minimum size if enumeration, limited to `_MAX_ENUMERATED_SUBSETS` subsets per size, finds it.
    Otherwise it is computed by greedy elimination, and removing any of its points makes the matrix semidefinite.

    >>> find_counterexample(np.array([[1.0, 0, 2], [0, 1, 0], [2, 0, 1]])).tolist()
    [0, 2]
    """
    tolerance, point_count = _compute_tolerance(gram_matrix), len(gram_matrix)
    eigenvalues, eigenvectors = np.linalg.eigh(gram_matrix)
    if eigenvalues[0] >= -tolerance:
        return create_empty_indices()
    for subset_size in range(1, point_count + 1):
        if math.comb(point_count, subset_size) > _MAX_ENUMERATED_SUBSETS:
            break
        subsets = np.array(list(itertools.combinations(range(point_count), subset_size)))
        min_eigenvalues = np.linalg.eigvalsh(gram_matrix[subsets[:, :, None], subsets[:, None, :]])[:, 0]
        if min_eigenvalues.min() < -tolerance:
            return np.asarray(subsets[min_eigenvalues.argmin()], np.int64)
    is_selected = np.ones(point_count, bool)
    for index in np.argsort(np.abs(eigenvectors[:, 0])):  # The smallest eigenvector components are removed first.
        is_selected[index] = False
        is_selected[index] = not _is_matrix_indefinite(gram_matrix[np.ix_(is_selected, is_selected)], tolerance)
    return is_selected.nonzero()[0]


def _compute_tolerance(gram_matrix: FloatArray) -> float:
    """Return a bound on the rounding error of an eigenvalue of `gram_matrix`."""
    return 64 * EPSILON * len(gram_matrix) * (compute_max_abs(gram_matrix) or 1.0)


def _is_matrix_indefinite(gram_matrix: FloatArray, tolerance: float | None = None) -> bool:
    """Return whether `gram_matrix` has an eigenvalue below −`tolerance`, using a shifted Cholesky factorization."""
    from scipy.linalg.lapack import dpotrf  # It works in place, and is twice as fast as `np.linalg.cholesky`.

    shifted_matrix = gram_matrix.copy()
    shifted_matrix.ravel()[:: len(shifted_matrix) + 1] += tolerance or _compute_tolerance(gram_matrix)
    return bool(dpotrf(shifted_matrix.T, lower=True, overwrite_a=True, clean=False)[1])
