"""The `DecisionFunction` interface with its default implementations, and linear and polynomial functions."""

import math
import statistics
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from marginlab.core.arrays import EPSILON, FloatArray, IntArray, build_chebyshev_interpolation, create_ones
from marginlab.core.decision_functions.grids import FeatureGrid, ObliqueGrid
from marginlab.core.progress import Monitor
from marginlab.core.tolerance import SOLVER_RTOL, Tolerance, snap_array_to_zero, snap_to_zero

BATCH_CELL_COUNT = 2_000_000  # The maximum number of elements in a temporary array.
_FINITE_DIFFERENCE_STEP = EPSILON ** (1 / 3)  # Balances truncation and rounding error in a central difference.


class DecisionFunction(ABC):
    """A real-valued function f of a point, whose sign is the predicted class.

    A subclass must define `__call__`. Every other member has a default that is correct for any f, and is overridden
    only for speed or precision. Instances are cache keys, so they must be immutable and hashable: declare a dataclass
    with `frozen=True, eq=False`.

    >>> class Ring(DecisionFunction):
    ...     def __call__(self, X, monitor=None):
    ...         return np.square(X).sum(axis=1) - 1
    >>> Ring().evaluate_grid(FeatureGrid(np.arange(3.0), np.zeros(1), (0, 1), np.zeros(2))).tolist()
    [[-1.0, 0.0, 3.0]]
    """

    offset: float = 0.0  # The constant term of f.
    tolerance: Tolerance = Tolerance()

    @abstractmethod
    def __call__(self, X: FloatArray, monitor: Monitor | None = None) -> FloatArray:
        """Return f at each row of `X`. A long evaluation should poll `monitor` for cancellation."""

    @property
    def hyperplane(self) -> "LinearFunction | None":
        """This function if it is linear, and otherwise None."""
        return None

    @property
    def is_constant(self) -> bool:
        """Whether f is known to have the same value everywhere."""
        return False

    @property
    def is_continuous(self) -> bool:
        """Whether f is continuous. Its level curves are located by interpolation if so, and otherwise by bisection."""
        return True

    @property
    def polynomial_degree(self) -> int | None:
        """An upper bound on the degree of f, or None if f is not known to be a polynomial."""
        return None

    @property
    def peak_points(self) -> FloatArray | None:
        """The points at which f may have narrow peaks, or None if they are unknown."""
        return None

    def compute_peak_radii(self, steps: FloatArray) -> FloatArray:
        """Return the peak radius along each row of `steps`, in multiples of that row. The default radius is 1."""
        return np.ones(len(steps))

    def require_hyperplane(self) -> "LinearFunction":
        """Return `hyperplane`, or raise TypeError if f is not linear."""
        if self.hyperplane is None:
            raise TypeError(f"Expected a linear decision function, got {type(self).__name__}.")
        return self.hyperplane

    def get_linear_part(self) -> "DecisionFunction":
        """Return the sum of the constant and linear terms that f is known to have."""
        return _ConstantFunction(self.offset)

    def evaluate_for_threshold(self, X: FloatArray, threshold: float, monitor: Monitor | None = None) -> FloatArray:
        """Return values at the rows of `X` that compare with `threshold` as f does, but may otherwise be inexact."""
        return self(X, monitor)

    def evaluate_grid(self, grid: FeatureGrid) -> FloatArray:
        """Return f on an axis-aligned `grid`."""
        return self(grid.get_points()).reshape(grid.shape)

    def evaluate_oblique_grid(self, grid: ObliqueGrid) -> FloatArray:
        """Return f on a `grid` in any plane."""
        if (degree := self.polynomial_degree) is None:
            return self(grid.get_points()).reshape(grid.shape)
        # Restriction to a plane preserves the degree, so interpolation from (degree + 1)² nodes is exact.
        x_nodes, x_matrix = build_chebyshev_interpolation(grid.xs, degree + 1)
        y_nodes, y_matrix = build_chebyshev_interpolation(grid.ys, degree + 1)
        node_grid = grid._replace(xs=x_nodes, ys=y_nodes)
        return np.asarray(y_matrix @ self(node_grid.get_points()).reshape(node_grid.shape) @ x_matrix.T)

    def evaluate_boundary_grid(self, grid: FeatureGrid) -> FloatArray | None:
        """Return values on `grid` that have the sign of f and interpolate better near f = 0, or None to use f."""
        return None

    def evaluate_oblique_boundary_grid(self, grid: ObliqueGrid) -> FloatArray | None:
        """Return the equivalent of `evaluate_boundary_grid` for a `grid` in any plane."""
        return None

    def compute_gradient(self, x: FloatArray) -> FloatArray:
        """Return the gradient of f at the point `x`. The default uses central differences."""
        steps = _FINITE_DIFFERENCE_STEP * np.maximum(np.abs(x), 1.0)
        return np.asarray((self(x + np.diag(steps)) - self(x - np.diag(steps))) / (2 * steps), float)

    def compute_error_bounds(self, X: FloatArray) -> FloatArray:
        """Return a bound on the rounding error of f at each row of `X`.

        The bounds are for comparing values of f with each other, so they may exclude the error of the shared `offset`.
        """
        return self.tolerance.compute_error_bounds(np.abs(self(X)))

    def snap_values(self, values: FloatArray, X: FloatArray) -> FloatArray:
        """Return `values`, a solver's estimate of f at `X`, with 0 wherever f is 0 within rounding error."""
        return np.where(self(X) == 0, 0.0, values)

    def with_input_scaling(self, center: FloatArray, scale: FloatArray) -> "DecisionFunction":
        """Return the function x ↦ f((x − `center`) / `scale`)."""
        return ComposedFunction(self, lambda X: (X - center) / scale)


@dataclass(frozen=True, eq=False)
class _ConstantFunction(DecisionFunction):
    offset: float

    def __call__(self, X: FloatArray, monitor: Monitor | None = None) -> FloatArray:
        return np.full(len(X), self.offset)

    @property
    def is_constant(self) -> bool:
        return True


@dataclass(frozen=True, eq=False)
class ComposedFunction(DecisionFunction):
    """The function x ↦ `function`(`transform`(x))."""

    function: DecisionFunction
    transform: Callable[[FloatArray], FloatArray]

    def __call__(self, X: FloatArray, monitor: Monitor | None = None) -> FloatArray:
        return self.function(self.transform(X), monitor)

    @property
    def is_constant(self) -> bool:
        return self.function.is_constant

    @property
    def is_continuous(self) -> bool:
        return self.function.is_continuous

    def compute_error_bounds(self, X: FloatArray) -> FloatArray:
        return self.function.compute_error_bounds(self.transform(X))


@dataclass(frozen=True, eq=False)
class BasisExpansion(DecisionFunction):
    """A weighted sum of basis functions: f(x) = offset + Σ weight·φ(u), where u = (x − center) / scale.

    Working in u avoids cancellation between large numbers. A value within rounding error of 0 is returned as exactly
    0. A subclass must define `_evaluate_scaled_points`.
    """

    center: FloatArray
    scale: FloatArray
    offset: float = field()  # `field()` removes the inherited default.
    weights: FloatArray
    tolerance: Tolerance = field(default=Tolerance(), kw_only=True)

    def __call__(self, X: FloatArray, monitor: Monitor | None = None) -> FloatArray:
        U = (X - self.center) / self.scale
        return self._snap_values_in_place(self._evaluate_scaled_points(U, monitor) + self.offset, U)

    @property
    def is_constant(self) -> bool:
        return not self.weights.any()

    @property
    def has_decaying_terms(self) -> bool:
        """Whether every φ tends to 0 far from the training points."""
        return False

    def evaluate_unsnapped(self, X: FloatArray, monitor: Monitor | None = None) -> FloatArray:
        """Return f at `X` without snapping to 0, for a solver that has not yet added its intercept."""
        return self._evaluate_scaled_points((X - self.center) / self.scale, monitor) + self.offset

    def snap_values(self, values: FloatArray, X: FloatArray) -> FloatArray:
        if self.tolerance.absolute < np.abs(values).min(initial=math.inf):
            return values
        return self._snap_values_in_place(values.copy(), (X - self.center) / self.scale)

    def evaluate_grid(self, grid: FeatureGrid) -> FloatArray:
        grid = self.scale_grid(grid)
        decision_values = self._evaluate_scaled_grid(grid)
        is_near_zero = np.abs(decision_values) <= self._compute_max_error_bound(grid.compute_max_abs)
        if is_near_zero.any():
            decision_values[is_near_zero] = self._snap_values_to_zero(
                decision_values[is_near_zero], grid.get_points(is_near_zero)
            )
        return decision_values

    def compute_error_bounds(self, X: FloatArray) -> FloatArray:
        return self._compute_scaled_error_bounds((X - self.center) / self.scale, 0.0)

    def with_input_scaling(self, center: FloatArray, scale: FloatArray) -> Self:
        return replace(self, center=center + self.center * scale, scale=self.scale * scale)

    def with_coefficients(self, weights: FloatArray, offset: float, tolerance: Tolerance) -> Self:
        """Return a copy with `weights`, `offset` and `tolerance`, avoiding the overhead of `dataclasses.replace`."""
        function, attributes = object.__new__(type(self)), vars(self)
        field_values = {name: attributes[name] for name in self.__dataclass_fields__ if name in attributes}
        vars(function).update(field_values, weights=weights, offset=offset, tolerance=tolerance)
        return function

    def get_linear_part(self) -> "LinearFunction":
        return LinearFunction(self.center, self.scale, self.offset, np.zeros(len(self.center)))

    def scale_grid(self, grid: FeatureGrid) -> FeatureGrid:
        """Return `grid` in the scaled coordinates u."""
        return grid.with_scaling(self.center, self.scale)

    def _snap_values_in_place(self, values: FloatArray, U: FloatArray) -> FloatArray:
        """Set each of `values`, which are f at the scaled points `U`, to 0 if it is within rounding error of 0."""
        is_near_zero = np.abs(values) <= self._compute_max_error_bound(lambda: np.abs(U).max(axis=0, initial=0.0))
        if is_near_zero.any():
            values[is_near_zero] = self._snap_values_to_zero(values[is_near_zero], U[is_near_zero])
        return values

    def _snap_values_to_zero(self, values: FloatArray, U: FloatArray) -> FloatArray:
        return snap_array_to_zero(values, self._compute_scaled_error_bounds(U, self.offset))

    def _compute_scaled_error_bounds(self, U: FloatArray, offset: float) -> FloatArray:
        if self.tolerance.is_uniform:
            return np.full(len(U), self.tolerance.absolute)
        return self.tolerance.compute_error_bounds(self._compute_abs_sums(U) + abs(offset))

    def _compute_max_error_bound(self, get_max_abs: Callable[[], FloatArray]) -> float:
        """Return one error bound for all points, so that only values near 0 need a per-point bound.

        `get_max_abs` returns the largest |u| of each feature.
        """
        if self.tolerance.is_uniform:
            return self.tolerance.absolute
        return float(self._compute_scaled_error_bounds(get_max_abs()[None], self.offset)[0])

    def _compute_abs_sums(self, U: FloatArray) -> FloatArray:
        """Return Σ|weight·φ(u)| at each row of `U`. The default implementation assumes that each φ is a monomial."""
        return replace(self, weights=np.abs(self.weights))._evaluate_scaled_points(np.abs(U), None)

    @abstractmethod
    def _evaluate_scaled_points(self, U: FloatArray, monitor: Monitor | None) -> FloatArray:
        """Return Σ weight·φ(u) at each row of `U`, without the offset."""

    def _evaluate_scaled_grid(self, grid: FeatureGrid) -> FloatArray:
        """Return f, with the offset and without snapping, on a `grid` in scaled coordinates."""
        return self._evaluate_scaled_points(grid.get_points(), None).reshape(grid.shape) + self.offset


@dataclass(frozen=True, eq=False)
class LinearFunction(BasisExpansion):
    """The function f(x) = w·x + b."""

    @classmethod
    def from_weights(cls, w: FloatArray, b: float, center: FloatArray | None = None) -> "LinearFunction":
        """Return the function w·(x − `center`) + b. `center` defaults to the origin."""
        return cls(np.zeros(len(w)) if center is None else center, create_ones(len(w)), b, w)

    @property
    def w(self) -> FloatArray:
        return self.weights / self.scale

    @property
    def b(self) -> float:
        terms = self.w * self.center
        return snap_to_zero(self.offset - float(terms.sum()), abs(self.offset) + float(np.abs(terms).sum()))

    @property
    def hyperplane(self) -> "LinearFunction":
        return self

    @property
    def polynomial_degree(self) -> int:
        return 1

    def get_linear_part(self) -> "LinearFunction":
        return self

    def compute_gradient(self, x: FloatArray) -> FloatArray:
        return self.w

    def with_snapped_weights(self, X: FloatArray) -> "LinearFunction":
        """Return a copy with 0 for each coefficient whose effect on f at `X` is within solver error.

        f must be in log odds, which sets the scale of the error bound.
        """
        subsample, weights = (X[:: 1 + len(X) // 64] - self.center) / self.scale, self.weights
        error_bound = SOLVER_RTOL * max(1.0, statistics.median(np.abs(subsample @ weights).tolist()))
        # A coefficient that is significant on `subsample` is also significant on `X`.
        if (np.abs(weights) * np.abs(subsample).max(axis=0) <= error_bound).any():
            max_magnitudes = np.abs((X - self.center) / self.scale).max(axis=0)
            weights = np.where(np.abs(weights) * max_magnitudes <= error_bound, 0.0, weights)
        offset = 0.0 if abs(self.offset) <= error_bound else self.offset
        return LinearFunction(self.center, self.scale, offset, weights, tolerance=Tolerance.from_absolute(error_bound))

    def _evaluate_scaled_points(self, U: FloatArray, monitor: Monitor | None) -> FloatArray:
        return U @ self.weights

    def _evaluate_scaled_grid(self, grid: FeatureGrid) -> FloatArray:
        x_weight, y_weight = (0.0 if axis is None else self.weights[axis] for axis in grid.axes)
        hidden_features = grid.get_hidden_features()
        constant = self.offset + self.weights[hidden_features] @ grid.base_point[hidden_features]
        return np.column_stack([y_weight * grid.ys + constant, np.ones(len(grid.ys))]) @ np.vstack(
            [np.ones(len(grid.xs)), x_weight * grid.xs]
        )


@dataclass(frozen=True, eq=False)
class PolynomialFunction(BasisExpansion):
    """A weighted sum of monomials. `exponents` has one row for each monomial and one column for each feature."""

    exponents: IntArray

    @property
    def polynomial_degree(self) -> int:
        return int(self.exponents.sum(axis=1).max(initial=1))

    def get_linear_part(self) -> LinearFunction:
        degrees = self.exponents.sum(axis=1)
        slopes = self.weights[degrees == 1] @ self.exponents[degrees == 1]
        return LinearFunction(self.center, self.scale, self.offset + float(self.weights[degrees == 0].sum()), slopes)

    def _evaluate_scaled_points(self, U: FloatArray, monitor: Monitor | None) -> FloatArray:
        decision_values = np.empty(len(U))
        batch_size = max(1, BATCH_CELL_COUNT // len(self.weights))
        for start_index in range(0, len(U), batch_size):
            if monitor:
                monitor.raise_if_canceled()
            batch = U[start_index : start_index + batch_size]
            terms = np.ones((len(self.weights), len(batch)))
            for column, exponents in zip(batch.T, self.exponents.T, strict=True):
                term_indices = exponents.nonzero()[0]
                terms[term_indices] *= compute_powers(column, exponents.max())[exponents[term_indices]]
            decision_values[start_index : start_index + batch_size] = self.weights @ terms
        return decision_values

    def _evaluate_scaled_grid(self, grid: FeatureGrid) -> FloatArray:
        hidden_features = grid.get_hidden_features()
        weights = self.weights * np.prod(grid.base_point[hidden_features] ** self.exponents[:, hidden_features], axis=1)
        x_exponents, y_exponents = (
            np.zeros(len(weights), int) if axis is None else self.exponents[:, axis] for axis in grid.axes
        )
        coefficients = np.zeros((max(y_exponents.max(), 1) + 1, x_exponents.max() + 1))
        np.add.at(coefficients, (y_exponents, x_exponents), weights)
        coefficients[0, 0] += self.offset
        y_powers, x_powers = compute_powers(grid.ys, len(coefficients) - 1), compute_powers(grid.xs, x_exponents.max())
        return y_powers.T @ (coefficients @ x_powers)


def compute_powers(values: FloatArray, max_exponent: int) -> FloatArray:
    """Return an array whose row k is `values` raised to the power k, for k from 0 to `max_exponent`."""
    powers = np.ones((max_exponent + 1, len(values)))
    for exponent in range(max_exponent):
        np.multiply(powers[exponent], values, out=powers[exponent + 1])
    return powers
