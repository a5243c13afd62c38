"""Kernel ridge regression, for the Newton steps of the squared hinge.

On the active rows, it solves (K + I/(2·cost))·β + b = y with Σβ = 0, by preconditioned conjugate gradients. For few
rows the preconditioner is the exact Cholesky factor. For many it is a low-rank approximation of K, and only the active
rows' part of the Gram matrix is stored.
"""

from collections.abc import Callable

import numpy as np

from marginlab.core.arrays import EPSILON, FloatArray, IntArray
from marginlab.core.kernels import Kernel, to_feature_major
from marginlab.core.kernels.base import CompiledKernel
from marginlab.core.progress import Monitor
from marginlab.core.solvers.newton_system import factorize_hessian, solve_factorized
from marginlab.core.solvers.squared_hinge.gram_cache import GramCache
from marginlab.core.solvers.squared_hinge.newton import Iterate, RidgeSolver

MAX_DIRECT_ROWS = 600  # Up to this many active rows, the exact factor is cheaper than a low-rank one.
_MAX_FACTORIZED_ROWS = 4000  # The limit of the exact factor, if K has no accurate low-rank approximation.
_MAX_RANK, _MAX_FACTOR_CELLS = 1200, 30_000_000  # 240 MB.
_PIVOTS_PER_BLOCK = 48
_NEGLIGIBLE_TRACE = 0.1  # The trace of K − LᵀL at which the approximation stops, in units of 1/(2·cost).
_TOLERABLE_RESIDUAL = 0.5  # The mean diagonal of K − LᵀL at which it stops above `_INEXPENSIVE_RANK`, in those units.
_INEXPENSIVE_RANK = 250
_MAX_ITERATIONS = 2000
_EXACT_TOLERANCE = 1e-11  # In units of f.

_LinearMap = Callable[[FloatArray], FloatArray]


class KernelRidgeSolver(RidgeSolver):
    """A ridge solver for the points `X` that uses only kernel values. `max_cost` determines the approximation rank.

    Attributes
    ----------
    low_rank_features : ndarray of shape (rank, n_rows)
        L, with K ≈ LᵀL. It is empty if there are at most `MAX_DIRECT_ROWS` rows.
    is_low_rank : bool
        Whether the error of that approximation is small relative to I/(2·cost).
    """

    def __init__(self, X: FloatArray, y: FloatArray, kernel: Kernel, max_cost: float, monitor: Monitor) -> None:
        self.y, self._X, self._kernel, self._monitor = y, X, kernel, monitor
        self._columns, self._gram_matrix = to_feature_major(X), None
        self._gram_cache = GramCache(X, kernel, monitor)
        if not isinstance(kernel, CompiledKernel):
            self._gram_matrix = kernel.build_operands(X, monitor).centers
        elif len(X) <= MAX_DIRECT_ROWS:
            self._gram_matrix = kernel.compute_block(X, self._columns)
        self.diagonal = kernel.compute_diagonal(X) if self._gram_matrix is None else self._gram_matrix.diagonal().copy()
        self.kernel_scale = float(self.diagonal.mean())
        self.low_rank_features, self._residual_diagonal, self.is_low_rank = np.empty((0, len(X))), self.diagonal, False
        if len(X) > MAX_DIRECT_ROWS and np.isfinite(self.kernel_scale):
            self._approximate_gram_matrix(max_cost)

    def compute_sums(self, beta: FloatArray) -> FloatArray:
        """Return K·`beta` at every training row."""
        if self._gram_matrix is not None:
            return self._gram_matrix @ beta
        return self._kernel.compute_weighted_sum(self._columns, self._X, beta, self._monitor)

    def _estimate_sums(self, beta: FloatArray) -> FloatArray:
        """Return K·`beta` from the cached kernel values where possible, without compensated summation."""
        is_uncached = np.ones(len(beta), bool)
        is_uncached[self._gram_cache.rows] = False
        if beta[is_uncached].any():
            return self.compute_sums(beta)
        kernel_sums, columns = self._gram_cache.multiply_vector(beta), to_feature_major(self._X[is_uncached])
        kernel_sums[is_uncached] = self._kernel.compute_weighted_sum(columns, self._X, beta, self._monitor)
        return kernel_sums

    def solve_rows(self, rows: IntArray, row_costs: FloatArray, start: Iterate | None, tolerance: float) -> Iterate:
        ridge = 0.5 / row_costs[rows]
        multiply_gram, apply_preconditioner = self._build_operators(rows, ridge)
        solved_ones = apply_preconditioner(np.ones(len(rows)))
        beta, residual = np.zeros(len(rows)), self.y[rows]
        if start is not None:
            beta = start.coefficients[rows] - start.coefficients[rows].mean()
            residual = residual - multiply_gram(beta) - ridge * beta
        intercept, direction, previous_product = 0.0, np.zeros(len(rows)), np.inf
        for _ in range(_MAX_ITERATIONS):
            self._monitor.raise_if_canceled()
            # Moving this constant from the residual to the intercept keeps Σβ = 0 along the next direction.
            intercept_shift = float(solved_ones @ residual / solved_ones.sum())
            intercept, residual = intercept + intercept_shift, residual - intercept_shift
            if not np.abs(residual).max() > max(tolerance, _EXACT_TOLERANCE):
                break
            preconditioned_residual = apply_preconditioner(residual)
            residual_product = float(residual @ preconditioned_residual)
            direction = preconditioned_residual + residual_product / previous_product * direction
            direction -= direction.mean()
            direction_image = multiply_gram(direction) + ridge * direction
            if not (curvature := float(direction @ direction_image)) > 0 or not residual_product > 0:
                break
            beta, residual = (
                beta + residual_product / curvature * direction,
                residual - residual_product / curvature * direction_image,
            )
            previous_product = residual_product
        coefficients = np.zeros(len(self.y))
        coefficients[rows] = beta
        kernel_sums = self._estimate_sums(coefficients) if tolerance else self.compute_sums(coefficients)
        return Iterate(coefficients, kernel_sums, intercept, kernel_sums)

    def _build_operators(self, rows: IntArray, ridge: FloatArray) -> tuple[_LinearMap, _LinearMap]:
        """Return two linear maps on `rows`: multiplication by K, and by an approximate inverse of K + diag(`ridge`)."""
        from scipy.linalg.lapack import dpotrf

        rank, gram_block = len(self.low_rank_features), None
        is_factorized = len(rows) <= 2 * rank or not self.is_low_rank
        if self._gram_matrix is not None:
            gram_block = self._gram_matrix.take(rows, axis=0).take(rows, axis=1)
        elif is_factorized and len(rows) <= _MAX_FACTORIZED_ROWS:
            gram_block = self._kernel.compute_block(self._X[rows], to_feature_major(self._X[rows]))
        else:
            self._gram_cache.add_rows(rows)

        def multiply_gram(vector: FloatArray) -> FloatArray:
            if gram_block is not None:
                return gram_block @ vector
            beta = np.zeros(len(self.y))
            beta[rows] = vector
            return self._gram_cache.multiply_vector(beta)[rows]

        # A ridge term below `min_ridge` is smaller than the rounding error of the factorization.
        min_ridge = 4 * EPSILON * float(self.diagonal[rows].sum())
        if gram_block is not None and is_factorized:
            shifted_matrix = gram_block.copy()
            shifted_matrix.ravel()[:: len(rows) + 1] += np.maximum(ridge, min_ridge)
            exact_factor, status = dpotrf(shifted_matrix.T, overwrite_a=True)
            if status:
                raise np.linalg.LinAlgError("K + I/(2·cost) is not positive definite.")
            return multiply_gram, lambda vector: solve_factorized(exact_factor, vector)

        scales = np.maximum(ridge + self._residual_diagonal[rows], 100 * min_ridge) ** -0.5
        scaled_features = self.low_rank_features.take(rows, axis=1) * scales
        factor = factorize_hessian(scaled_features, np.ones(rank))[0]

        def apply_woodbury_inverse(vector: FloatArray) -> FloatArray:
            scaled_vector = scales * vector
            return scales * (
                scaled_vector - solve_factorized(factor, scaled_features @ scaled_vector) @ scaled_features
            )

        return multiply_gram, apply_woodbury_inverse

    def _approximate_gram_matrix(self, max_cost: float) -> None:
        """Compute `low_rank_features` by block Cholesky with random pivots (Chen, Epperly, Tropp and Webber, 2022)."""
        row_count, rng = len(self.y), np.random.default_rng(0)
        max_rank = min(_MAX_RANK, _MAX_FACTOR_CELLS // row_count, row_count // 3)
        features, rank = np.empty((max_rank + _PIVOTS_PER_BLOCK, row_count)), 0
        residuals, noise_level = np.maximum(self.diagonal, 0.0), 1e-13 * float(self.diagonal.max())
        target_trace = max(_NEGLIGIBLE_TRACE / (2 * max_cost), 10 * noise_level * row_count)
        tolerable_trace = max(_TOLERABLE_RESIDUAL / (2 * max_cost) * row_count, 100 * target_trace)
        while rank < max_rank and residuals.sum() > (target_trace if rank < _INEXPENSIVE_RANK else tolerable_trace):
            self._monitor.raise_if_canceled()
            pivots = np.unique(rng.choice(row_count, _PIVOTS_PER_BLOCK, p=residuals / residuals.sum()))
            gram_block = (
                self._kernel.compute_block(self._X[pivots], self._columns)
                if self._gram_matrix is None
                else self._gram_matrix[pivots]
            )
            gram_block -= features[:rank, pivots].T @ features[:rank]
            eigenvalues, eigenvectors = np.linalg.eigh(gram_block[:, pivots])
            is_significant = eigenvalues > max(noise_level, 1e-8 * eigenvalues[-1])
            if not is_significant.any():
                break
            new_features = (eigenvectors[:, is_significant] / np.sqrt(eigenvalues[is_significant])).T @ gram_block
            features[rank : rank + len(new_features)] = new_features
            rank, residuals = (
                rank + len(new_features),
                np.maximum(residuals - np.einsum("ij,ij->j", new_features, new_features), 0.0),
            )
        self.low_rank_features, self._residual_diagonal = features[:rank], residuals
        self.is_low_rank = rank > 0 and residuals.sum() <= tolerable_trace
