"""The optimum of a small problem in exact rational arithmetic.

The float64 solution identifies the rows on their margins. Those give linear equations for α and b, which are solved
in fractions. The result is accepted only if it satisfies every KKT condition exactly.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from marginlab.core.arrays import BoolArray, FloatArray
from marginlab.core.kernels import DotProductKernel, Kernel
from marginlab.core.solvers.certificate import CertifiedSolution
from marginlab.core.solvers.row_weights import find_optimal_breakpoints
from marginlab.core.tolerance import snap_array_to_zero

FractionArray = NDArray[Any]
DENOMINATOR_LIMIT = 10**5  # Fractions with at least this denominator are displayed as decimals.
_RECOGNITION_RTOL = 4e-15
_FREE_ALPHA_DENOMINATORS = (1000, 30, 1)
_GENERIC_DIRECTION = 1 + np.sin(np.arange(1000)) / 2  # Not orthogonal to any edge of a small polytope.


@dataclass(frozen=True, eq=False)
class SolutionValues:
    """The inputs and solution of an SVM problem: all floats, or fractions except for irrational entries of `X`."""

    X: FractionArray
    K: FractionArray
    alpha: FractionArray
    row_costs: FractionArray  # The upper bound of each α. It is infinite for a hard margin.
    b: Fraction | float
    margins: FractionArray  # y·f(x)


def recognize_fraction(value: float) -> Fraction | None:
    """Return the short decimal or the simple fraction that equals `value` up to rounding, or None.

    >>> recognize_fraction(0.1 + 0.2), recognize_fraction(11 / 9), recognize_fraction(math.sqrt(2))
    (Fraction(3, 10), Fraction(11, 9), None)
    """
    if not math.isfinite(value):
        return None
    if value.is_integer():
        return Fraction(value)
    # With at most 10 digits in the numerator and denominator together, a false match to 15 digits is improbable.
    max_denominator = int(math.sqrt(1e10 / max(abs(value), 1)))
    for candidate in Fraction(f"{value:.10g}"), Fraction(value).limit_denominator(max(max_denominator, 1)):
        if math.isclose(candidate, value, rel_tol=_RECOGNITION_RTOL):
            return candidate
    return None


def to_fractions(values: FloatArray) -> FractionArray:
    """Return `values` as an object array, with a `Fraction` for each entry that `recognize_fraction` accepts."""
    fraction_by_value = {value: recognize_fraction(value) for value in set(values.ravel().tolist())}
    converted_values = [
        value if fraction_by_value[value] is None else fraction_by_value[value] for value in values.ravel().tolist()
    ]
    return np.array(converted_values, object).reshape(values.shape)


def is_rational(values: FractionArray) -> bool:
    return all(isinstance(value, Fraction) for value in values.flat)


def get_kernel_coefficients(kernel: DotProductKernel) -> FractionArray:
    """Return γ and the constant of K(x, z) = (γ·x·z + constant)^degree, as fractions where possible."""
    return to_fractions(np.array([kernel.gamma, kernel.constant], float))


def solve_in_fractions(
    X: FloatArray, y: FloatArray, kernel: DotProductKernel, solution: CertifiedSolution, is_unique: bool
) -> SolutionValues | None:
    """Return `solution` in exact fractions, or None if its inputs are irrational or it fails the KKT conditions.

    If `is_unique` is false and a denominator of α reaches `DENOMINATOR_LIMIT`, an optimal α with smaller
    denominators is returned if one is found.
    """
    points, (gamma, constant) = to_fractions(X), get_kernel_coefficients(kernel)
    if is_rational(points):
        dot_products = points @ points.T
    elif not is_rational(to_fractions(np.einsum("ij,ij->i", X, X))):
        return None
    else:  # A feature such as √2·x₁·x₂ is irrational, but its products are not.
        dot_products = to_fractions(snap_array_to_zero(X @ X.T, _RECOGNITION_RTOL * (np.abs(X) @ np.abs(X).T)))
    K, costs = (gamma * dot_products + constant) ** kernel.degree, to_fractions(solution.row_costs)
    if not is_rational(K) or not (math.isinf(solution.cost) or is_rational(costs)):
        return None
    exact_solution = None
    for max_denominator in _FREE_ALPHA_DENOMINATORS[: 1 if is_unique else None]:
        exact_solution = _solve_active_set(points, K, y, costs, solution, max_denominator) or exact_solution
        if exact_solution and max(Fraction(value).denominator for value in exact_solution.alpha) < DENOMINATOR_LIMIT:
            break
    return exact_solution


def _solve_active_set(
    points: FractionArray,
    K: FractionArray,
    y: FloatArray,
    costs: FractionArray,
    solution: CertifiedSolution,
    max_denominator: int,
) -> SolutionValues | None:
    """Solve for the α that `solution` has strictly between their bounds. Return None if the result is not optimal.

    An underdetermined α is rounded to the nearest fraction whose denominator is at most `max_denominator`.
    """
    signs, alpha_tolerance = y.astype(int).astype(object), 1e-9 * solution.alpha.max()
    is_at_upper_bound = solution.alpha >= solution.row_costs - alpha_tolerance
    free_rows = (~is_at_upper_bound & (solution.alpha > alpha_tolerance)).nonzero()[0]

    alpha = np.where(is_at_upper_bound, costs, np.array(Fraction(0), object))
    if len(free_rows):  # f(x) = y at each free point, and Σα·y = 0. The unknowns are b and those α.
        equations = [[1, *(K[i, free_rows] * signs[free_rows]), signs[i] - K[i] @ (alpha * signs)] for i in free_rows]
        equations.append([0, *signs[free_rows], -alpha @ signs])
        default_values = [
            Fraction(value).limit_denominator(max_denominator) for value in (0.0, *solution.alpha[free_rows])
        ]
        alpha[free_rows] = _solve_linear_system([list(map(Fraction, row)) for row in equations], default_values)[1:]

    nonzero_rows = alpha.nonzero()[0]
    kernel_sums = K[:, nonzero_rows] @ (alpha * signs)[nonzero_rows]
    breakpoints = signs - kernel_sums
    optimal_breakpoints = breakpoints[list(find_optimal_breakpoints(breakpoints, y, solution.row_weights))]
    b = Fraction(optimal_breakpoints.sum()) / 2  # The midpoint, as in `compute_intercept`.
    margins = signs * (kernel_sums + b)
    is_feasible = alpha @ signs == 0 and all(alpha >= 0) and all(alpha <= costs)
    is_optimal = is_feasible and all(margins[alpha > 0] <= 1) and all(margins[alpha < costs] >= 1)
    return SolutionValues(points, K, alpha, costs, b, margins) if is_optimal else None


def _solve_linear_system(rows: list[list[Fraction]], default_values: list[Fraction]) -> list[Fraction]:
    """Solve the augmented matrix `rows` by Gauss-Jordan elimination. Free variables take `default_values`."""
    pivot_columns: list[int] = []
    for column in range(len(default_values)):
        row_index = next(
            (row_index for row_index in range(len(pivot_columns), len(rows)) if rows[row_index][column]), None
        )
        if row_index is not None:
            pivot_row = rows.pop(row_index)
            pivot_row = [value / pivot_row[column] for value in pivot_row]
            rows = [
                [value - row[column] * pivot_value for value, pivot_value in zip(row, pivot_row, strict=True)]
                for row in rows
            ]
            rows.insert(len(pivot_columns), pivot_row)
            pivot_columns.append(column)
    solution_values = list(default_values)
    for column, row in zip(pivot_columns, rows, strict=False):
        solution_values[column] = row[-1] - sum(
            row[other_column] * default_value
            for other_column, default_value in enumerate(default_values)
            if other_column not in pivot_columns
        )
    return solution_values


def has_unique_alpha(
    X: FloatArray, y: FloatArray, kernel: Kernel, solution: CertifiedSolution, is_on_margin: BoolArray
) -> bool:
    """Return whether the decision function of `solution` uniquely determines α on the rows in `is_on_margin`."""
    from scipy.linalg import null_space
    from scipy.optimize import linprog

    points, signs, alpha = X[is_on_margin], y[is_on_margin], solution.alpha[is_on_margin]
    if len(points) < 2:
        return True
    constraint_matrix = np.vstack([kernel.compute_gram_matrix(points, points), np.ones(len(points))]) * signs
    null_basis = null_space(
        constraint_matrix / np.maximum(np.abs(constraint_matrix).max(axis=1, keepdims=True), 1e-300), 1e-11
    )
    if not null_basis.size:
        return True
    scale = float(solution.alpha.max())
    distances_to_bounds = np.append(alpha, np.minimum(solution.row_costs[is_on_margin] - alpha, 10 * scale)) / scale
    extreme_values = [
        linprog(
            sign * _GENERIC_DIRECTION[: len(points)] @ null_basis,
            np.vstack([-null_basis, null_basis]),
            distances_to_bounds,
            bounds=(None, None),
        ).fun
        for sign in (1, -1)
    ]
    return all(extreme_value is not None and abs(extreme_value) < 1e-6 for extreme_value in extreme_values)
