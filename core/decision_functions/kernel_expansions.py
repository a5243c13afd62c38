"""Decision functions that are weighted sums of kernels, with one kernel centered on each support vector."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from marginlab.core.arrays import EPSILON, BoolArray, FloatArray, IntArray, build_chebyshev_interpolation
from marginlab.core.decision_functions.base import (
    BATCH_CELL_COUNT,
    BasisExpansion,
    LinearFunction,
    PolynomialFunction,
    compute_powers,
)
from marginlab.core.decision_functions.float32_rbf import estimate_rbf_sums
from marginlab.core.decision_functions.grid_cache import GridKernelCache
from marginlab.core.decision_functions.grids import FeatureGrid, ObliqueGrid
from marginlab.core.kernels import (
    CustomKernel,
    DotProductKernel,
    Kernel,
    LaplacianKernel,
    PolynomialKernel,
    RBFKernel,
    SigmoidKernel,
    build_monomial_basis,
    to_feature_major,
)
from marginlab.core.progress import Monitor
from marginlab.core.tolerance import SOLVER_RTOL, Tolerance, snap_array_to_zero

_MIN_CENTERS_TO_INTERPOLATE = 150  # With fewer centers, direct summation is faster than interpolation.
_UNDERFLOW_THRESHOLD = 1e-60  # Below this value, a sum of RBF kernels starts to lose terms to underflow.
_MIN_GAUSSIAN_FACTOR = 1e-87  # Products of smaller factors would be subnormal numbers, which are slow.
_MIN_EXACT_LOG = math.log(1e-280)
_GRID_CACHE = GridKernelCache()


@dataclass(frozen=True, eq=False)
class KernelExpansion(BasisExpansion):
    """The function offset + Σ weight·K(u, center), for any kernel K.

    `create_kernel_expansion` selects a faster subclass where the kernel has one.
    """

    kernel: Kernel
    centers: FloatArray  # In the scaled coordinates u.
    rows: IntArray  # The index of each center among the points passed to `create_kernel_expansion`.

    @property
    def has_decaying_terms(self) -> bool:
        return self.kernel.is_local

    @property
    def peak_points(self) -> FloatArray:
        return self.centers * self.scale + self.center

    def _evaluate_scaled_points(self, U: FloatArray, monitor: Monitor | None) -> FloatArray:
        if len(U) == 1:
            return np.array([math.fsum(self.weights * self.kernel.compute_row(U[0], self.centers))])
        return self.kernel.compute_weighted_sum(to_feature_major(U), self.centers, self.weights, monitor)

    def _compute_abs_sums(self, U: FloatArray) -> FloatArray:
        abs_sums, columns = np.zeros(len(U)), to_feature_major(U)
        batch_size = max(1, BATCH_CELL_COUNT // max(len(U), 1))
        for start_index in range(0, len(self.weights), batch_size):
            batch_slice = slice(start_index, start_index + batch_size)
            abs_sums += np.abs(self.weights[batch_slice]) @ np.abs(
                self.kernel.compute_block(self.centers[batch_slice], columns)
            )
        return abs_sums

    def _compute_max_error_bound(self, get_max_abs: Callable[[], FloatArray]) -> float:
        # An arbitrary kernel need not be largest at the largest |u|, so only the absolute bound holds everywhere.
        return self.tolerance.absolute

    def _sum_terms_in_batches(
        self, grid: FeatureGrid, sum_terms: Callable[[FeatureGrid, FloatArray, FloatArray], FloatArray]
    ) -> FloatArray:
        """Return f on a scaled `grid`, calling `sum_terms(grid, centers, weights)` for each batch of centers."""
        batch_size = max(1, BATCH_CELL_COUNT // (len(grid.xs) + len(grid.ys)))
        decision_values = sum_terms(grid, self.centers[:batch_size], self.weights[:batch_size])
        for start_index in range(batch_size, len(self.weights), batch_size):
            batch_slice = slice(start_index, start_index + batch_size)
            decision_values += sum_terms(grid, self.centers[batch_slice], self.weights[batch_slice])
        decision_values += self.offset
        return decision_values


class PolynomialExpansion(KernelExpansion):
    """An expansion in the polynomial kernel (constant + γ·x·z)^degree."""

    kernel: DotProductKernel

    @property
    def polynomial_degree(self) -> int:
        return self.kernel.degree

    def _compute_abs_sums(self, U: FloatArray) -> FloatArray:
        absolute_expansion = replace(self, weights=np.abs(self.weights), centers=np.abs(self.centers))
        return absolute_expansion._evaluate_scaled_points(np.abs(U), None)

    def _compute_max_error_bound(self, get_max_abs: Callable[[], FloatArray]) -> float:
        return BasisExpansion._compute_max_error_bound(self, get_max_abs)

    def _evaluate_scaled_grid(self, grid: FeatureGrid) -> FloatArray:
        return self._sum_terms_in_batches(grid, self._sum_terms)

    def _sum_terms(self, grid: FeatureGrid, centers: FloatArray, weights: FloatArray) -> FloatArray:
        """Return Σ weight·(c + a·u + b·v)^degree on `grid`, expanded by the multinomial theorem."""
        hidden_features, degree = grid.get_hidden_features(), self.kernel.degree
        basis = build_monomial_basis(2, degree)
        centers = self.kernel.gamma * centers
        constant_powers = compute_powers(
            self.kernel.constant + centers[:, hidden_features] @ grid.base_point[hidden_features], degree
        )
        constants = constant_powers[degree - basis.exponents.sum(axis=1)]
        slopes = basis.evaluate_monomials(np.array([_get_column(centers, axis) for axis in grid.axes]))
        coefficients = basis.kernel_weights**2 * ((constants * slopes) @ weights)
        polynomial = PolynomialFunction(np.zeros(2), np.ones(2), 0.0, coefficients, basis.exponents)
        return polynomial._evaluate_scaled_grid(FeatureGrid(grid.xs, grid.ys, (0, 1), np.zeros(2)))


class RadialExpansion(KernelExpansion):
    """An expansion in the RBF kernel exp(−γ‖x − z‖²).

    Far from the centers, f tends to its offset. If the offset is 0, the kernels' tails determine the sign of f, so
    they are compared in log space wherever float64 would underflow.
    """

    kernel: RBFKernel

    @functools.cached_property
    def abs_weight_sum(self) -> float:
        return float(np.abs(self.weights).sum())

    @property
    def _has_significant_tails(self) -> bool:
        return self.offset == 0 and self.weights.min(initial=0.0) < 0 < self.weights.max()

    def compute_peak_radii(self, steps: FloatArray) -> FloatArray:
        return np.asarray(1 / np.sqrt(self.kernel.gamma * np.square(steps / self.scale).sum(axis=1)), float)

    def evaluate_for_threshold(self, X: FloatArray, threshold: float, monitor: Monitor | None = None) -> FloatArray:
        """Estimate f at `X` in float32, and evaluate f exactly where the estimate is within error of `threshold`."""
        U = (X - self.center) / self.scale
        if (estimate := estimate_rbf_sums(U, self.centers, self.weights, self.kernel.gamma)) is None:
            return self(X, monitor)
        kernel_sums, error_bound = estimate
        decision_values = kernel_sums + self.offset
        error_bound += self._compute_max_error_bound(
            lambda: np.abs(U).max(axis=0)
        )  # Includes the range that is snapped to 0.
        if len(rows := np.flatnonzero(np.abs(decision_values - threshold) <= error_bound)):
            decision_values[rows] = self(X[rows], monitor)
        return decision_values

    def evaluate_grid(self, grid: FeatureGrid) -> FloatArray:
        if not self._has_significant_tails:
            return super().evaluate_grid(grid)
        grid = self.scale_grid(grid)
        log_ratios, is_tail, tail_values = self._compute_log_ratio_grid(grid)
        decision_values = _copy_sign(log_ratios, self._evaluate_scaled_grid(grid))
        decision_values[is_tail] = tail_values
        return decision_values

    def evaluate_boundary_grid(self, grid: FeatureGrid) -> FloatArray | None:
        """Return the log ratio of f's positive to negative terms on `grid`, or None unless `_has_significant_tails`."""
        return self._compute_log_ratio_grid(self.scale_grid(grid))[0] if self._has_significant_tails else None

    def evaluate_oblique_grid(self, grid: ObliqueGrid) -> FloatArray:
        reduced_expansion, axis_vectors = self._reduce_to_plane(grid)
        if aligned_grid := _align_grid(grid, axis_vectors):
            return reduced_expansion.evaluate_grid(aligned_grid)
        positions = grid.get_positions() @ axis_vectors.T
        return reduced_expansion(np.column_stack([positions, np.zeros(len(positions))])).reshape(grid.shape)

    def evaluate_oblique_boundary_grid(self, grid: ObliqueGrid) -> FloatArray | None:
        if self.offset:
            return None
        reduced_expansion, axis_vectors = self._reduce_to_plane(grid)
        aligned_grid = _align_grid(grid, axis_vectors)
        return reduced_expansion.evaluate_boundary_grid(aligned_grid) if aligned_grid else None

    def is_interpolated_on(self, grid: FeatureGrid) -> bool:
        """Return whether `evaluate_grid` interpolates f on `grid` instead of summing at every cell."""
        grid = self.scale_grid(grid)
        return bool(self._count_nodes(grid.xs) and self._count_nodes(grid.ys))

    def _reduce_to_plane(self, grid: ObliqueGrid) -> tuple[Self, FloatArray]:
        """Return an expansion in three features that equals f on the plane of `grid`, and the grid's axis vectors.

        The features are two orthonormal coordinates in the plane and the distance from it. The axis vectors are the
        columns of an upper triangular matrix, in the first two features.
        """
        basis, axis_vectors = np.linalg.qr((grid.directions / self.scale).T)
        offsets = self.centers - (grid.base_point - self.center) / self.scale
        plane_coordinates = offsets @ basis
        centers = np.column_stack([plane_coordinates, np.linalg.norm(offsets - plane_coordinates @ basis.T, axis=1)])
        return replace(self, center=np.zeros(3), scale=np.ones(3), centers=centers), axis_vectors

    def _compute_log_ratio_grid(self, grid: FeatureGrid) -> tuple[FloatArray, BoolArray, FloatArray]:
        """Return the log ratios on a scaled `grid`, the mask of cells whose sums underflow, and f at those cells."""
        positive_sum, negative_sum = (self._select_terms(sign)._evaluate_scaled_grid(grid) for sign in (1, -1))
        log_ratios = snap_array_to_zero(np.log(positive_sum / negative_sum), 2 * self.tolerance.relative)
        is_tail = np.maximum(positive_sum, negative_sum) < _UNDERFLOW_THRESHOLD
        log_ratios[is_tail], tail_values = self._evaluate_in_log_space(grid.get_points(is_tail))
        return log_ratios, is_tail, tail_values

    def _select_terms(self, sign: int) -> Self:
        """Return the expansion of the terms whose weights have `sign`, with those weights made positive."""
        mask = sign * self.weights > 0
        return replace(self, weights=sign * self.weights[mask], centers=self.centers[mask], rows=self.rows[mask])

    def _evaluate_in_log_space(self, U: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the log ratio of f's positive to negative terms, and f, at each row of `U` without underflow."""
        log_positive_sum, log_negative_sum = (self._select_terms(sign)._compute_log_sums(U) for sign in (1, -1))
        log_ratios = snap_array_to_zero(
            log_positive_sum - log_negative_sum, 2 * self.tolerance.relative + 64 * EPSILON * np.abs(log_positive_sum)
        )
        with np.errstate(divide="ignore"):
            log_magnitudes = np.maximum(log_positive_sum, log_negative_sum) + np.log(-np.expm1(-np.abs(log_ratios)))
        return log_ratios, _copy_sign(log_ratios, _exponentiate_without_underflow(log_magnitudes))

    def _compute_log_sums(self, U: FloatArray) -> FloatArray:
        """Return log Σ weight·K(u, center) at each row of `U`, by log-sum-exp. The weights must be positive."""
        log_sums, batch_size = np.empty(len(U)), max(1, BATCH_CELL_COUNT // 16 // len(self.weights))
        for start_index in range(0, len(U), batch_size):
            batch_slice = slice(start_index, start_index + batch_size)
            columns = zip(self.centers.T, U[batch_slice].T, strict=True)
            exponents = -self.kernel.gamma * np.asarray(
                sum(np.square(center_column[:, None] - point_column) for center_column, point_column in columns)
            )
            max_exponents = exponents.max(axis=0)
            log_sums[batch_slice] = max_exponents + np.log(
                self.weights @ _exponentiate_in_place(exponents - max_exponents)
            )
        return log_sums

    def _snap_values_to_zero(self, values: FloatArray, U: FloatArray) -> FloatArray:
        return (
            self._evaluate_in_log_space(U)[1]
            if self._has_significant_tails
            else super()._snap_values_to_zero(values, U)
        )

    def _compute_max_error_bound(self, get_max_abs: Callable[[], FloatArray]) -> float:
        return min(self.tolerance.absolute, self.tolerance.relative * (self.abs_weight_sum + abs(self.offset)))

    def _compute_abs_sums(self, U: FloatArray) -> FloatArray:
        return replace(self, weights=np.abs(self.weights))._evaluate_scaled_points(U, None)

    def _evaluate_scaled_grid(self, grid: FeatureGrid) -> FloatArray:
        """Return f on the scaled `grid`, by Chebyshev interpolation if `_count_nodes` is nonzero for both axes."""
        x_node_count, y_node_count = self._count_nodes(grid.xs), self._count_nodes(grid.ys)
        if not (x_node_count and y_node_count):
            return self._sum_terms_in_batches(grid, self._sum_terms)
        # Nodes are relative to the first cell, so that large coordinates such as timestamps keep their precision.
        origin = grid.get_points(np.ones((1, 1), bool))[0]
        x_nodes, x_matrix = build_chebyshev_interpolation(grid.xs - grid.xs[0], x_node_count)
        y_nodes, y_matrix = build_chebyshev_interpolation(grid.ys - grid.ys[0], y_node_count)
        node_grid = FeatureGrid(x_nodes, y_nodes, grid.axes, grid.base_point - origin)
        node_values = replace(self, centers=self.centers - origin)._sum_terms_in_batches(node_grid, self._sum_terms)
        return np.asarray(y_matrix @ node_values @ x_matrix.T)

    def _count_nodes(self, coordinates: FloatArray) -> int:
        """Return the number of Chebyshev nodes needed to interpolate f over `coordinates`.

        Return 0 if interpolation would be no faster, or would lose tails that are significant relative to the offset.
        """
        if len(self.weights) < _MIN_CENTERS_TO_INTERPOLATE or not len(coordinates):
            return 0
        if abs(self.offset) < SOLVER_RTOL * self.abs_weight_sum:
            return 0
        node_count = 16 + 6 * math.sqrt(self.kernel.gamma) * float(np.ptp(coordinates))
        return int(node_count) if node_count < len(coordinates) / 2 else 0

    def _sum_terms(self, grid: FeatureGrid, centers: FloatArray, weights: FloatArray) -> FloatArray:
        """Return Σ weight·K(u, center) on `grid` as one matrix product, since the RBF kernel is separable."""
        x_factors, y_factors = compute_gaussian_factors(grid, centers, self.kernel)
        y_factors *= weights[:, None]
        return y_factors.T @ x_factors


class LaplacianExpansion(KernelExpansion):
    """An expansion in the Laplacian kernel exp(−γ‖x − z‖₁)."""

    kernel: LaplacianKernel

    def compute_peak_radii(self, steps: FloatArray) -> FloatArray:
        return np.asarray(1 / (self.kernel.gamma * np.abs(steps / self.scale).sum(axis=1)), float)

    def _evaluate_scaled_grid(self, grid: FeatureGrid) -> FloatArray:
        return self._sum_terms_in_batches(grid, self._sum_terms)

    def _sum_terms(self, grid: FeatureGrid, centers: FloatArray, weights: FloatArray) -> FloatArray:
        """Return Σ weight·K(u, center) on `grid` as one matrix product, since the Laplacian kernel is separable."""
        x_factors, y_factors = (
            _compute_axis_factors(coordinates, _get_column(centers, axis), self.kernel)
            for axis, coordinates in zip(grid.axes, (grid.xs, grid.ys), strict=True)
        )
        hidden_features = grid.get_hidden_features()
        y_factors *= (weights * self.kernel.compute_row(grid.base_point[hidden_features], centers[:, hidden_features]))[
            :, None
        ]
        return y_factors.T @ x_factors


class CachedGridExpansion(KernelExpansion):
    """An expansion in a kernel that is not separable, whose values on a grid are reused between frames."""

    def _evaluate_scaled_grid(self, grid: FeatureGrid) -> FloatArray:
        return _GRID_CACHE.compute_weighted_sum(self.kernel, grid, self.centers, self.weights) + self.offset


# Faster evaluation for the built-in kernels. Any other kernel uses `KernelExpansion` itself.
_EXPANSION_CLASSES: dict[type[Kernel], type[KernelExpansion]] = {
    PolynomialKernel: PolynomialExpansion,
    RBFKernel: RadialExpansion,
    LaplacianKernel: LaplacianExpansion,
    SigmoidKernel: CachedGridExpansion,
    CustomKernel: CachedGridExpansion,
}


def create_kernel_expansion(
    kernel: Kernel, points: FloatArray, weights: FloatArray, offset: float = 0.0
) -> BasisExpansion:
    """Return f(x) = `offset` + Σ weight·K(x, point). For a linear `kernel`, the result is a `LinearFunction`."""
    rows = (weights != 0).nonzero()[0]
    weights, points = weights[rows], points.take(rows, axis=0)
    if isinstance(kernel, DotProductKernel) and kernel.is_linear:
        w = snap_array_to_zero(weights @ points, Tolerance().compute_error_bounds(np.abs(weights) @ np.abs(points)))
        return LinearFunction.from_weights(w, offset + kernel.constant * float(weights.sum()))
    expansion_class = _EXPANSION_CLASSES.get(type(kernel), KernelExpansion)
    return expansion_class(*_get_identity_scaling(points.shape[1]), offset, weights, kernel, points, rows)


@functools.cache
def _get_identity_scaling(feature_count: int) -> tuple[FloatArray, FloatArray]:
    return np.zeros(feature_count), np.ones(feature_count)


def compute_gaussian_factors(
    grid: FeatureGrid, centers: FloatArray, kernel: RBFKernel
) -> tuple[FloatArray, FloatArray]:
    """Return the RBF kernel of each of `centers` on `grid`, as one factor over `grid.xs` and one over `grid.ys`."""
    x_factors, y_factors = (
        _compute_axis_factors(coordinates, _get_column(centers, axis), kernel)
        for axis, coordinates in zip(grid.axes, (grid.xs, grid.ys), strict=True)
    )
    if hidden_features := grid.get_hidden_features():
        squared_distances = np.square(centers[:, hidden_features] - grid.base_point[hidden_features]).sum(axis=1)
        y_factors *= _exponentiate_in_place(-kernel.gamma * squared_distances)[:, None]
    return x_factors, y_factors


def _compute_axis_factors(coordinates: FloatArray, center_coordinates: FloatArray, kernel: Kernel) -> FloatArray:
    factors = kernel.compute_block(np.array(center_coordinates)[:, None], np.array(coordinates)[None])
    return np.maximum(factors, _MIN_GAUSSIAN_FACTOR, out=factors)


def _align_grid(grid: ObliqueGrid, axis_vectors: FloatArray) -> FeatureGrid | None:
    """Return `grid` in the features of `_reduce_to_plane`, or None if its `axis_vectors` are not orthogonal."""
    if not abs(axis_vectors[0, 1]) <= 1e-9 * abs(axis_vectors[1, 1]):
        return None
    return FeatureGrid(grid.xs * axis_vectors[0, 0], grid.ys * axis_vectors[1, 1], (0, 1), np.zeros(3))


def _exponentiate_in_place(exponents: FloatArray) -> FloatArray:
    """Overwrite `exponents` with their exponentials, clamped to at least `_MIN_GAUSSIAN_FACTOR`, and return them."""
    np.maximum(exponents, math.log(_MIN_GAUSSIAN_FACTOR), out=exponents)
    return np.exp(exponents, out=exponents)


def _exponentiate_without_underflow(log_values: FloatArray) -> FloatArray:
    """Return exp(`log_values`), which decays only hyperbolically below exp(`_MIN_EXACT_LOG`).

    One-versus-all compares its binary classifiers' values, so values below the range of float64 must keep their order.
    """
    return np.asarray(
        np.exp(np.maximum(log_values, _MIN_EXACT_LOG)) / (1 + np.maximum(_MIN_EXACT_LOG - log_values, 0.0)), float
    )


def _copy_sign(signs: FloatArray, values: FloatArray) -> FloatArray:
    """Return |`values`| with the sign of `signs`. The result is 0 only where `signs` is 0."""
    return np.asarray(np.sign(signs) * np.maximum(np.abs(values), 1e-300), float)


def _get_column(points: FloatArray, axis: int | None) -> FloatArray:
    return np.zeros(len(points)) if axis is None else points[:, axis]
