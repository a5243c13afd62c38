"""The optimization problem that classification, one-class estimation and regression share, as in LIBSVM.

Each variable has a point x, a sign y, a weight and a target margin m. With f = w·φ(x) + b:

    Primal   minimize ½‖w‖² + cost·Σ weight·max(0, m − y·f) + beta_sum·b
    Dual     maximize Σ α·m − ½ βᵀKβ   subject to   β = α·y,   Σβ = beta_sum,   0 ≤ α ≤ cost·weight

                     variables per row    y         m               beta_sum
    Classification   1                    label     1               0
    One-class        1                    +1        0               ν·cost·Σ weight
    Regression       2                    +1, −1    y·target − ε    0

Variable k belongs to row k mod n. The solvers' tolerances assume that f is of order 1.
"""

from typing import NamedTuple

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray, create_ones
from marginlab.core.kernels import Kernel


class SvmProblem(NamedTuple):
    """The problem in the module docstring. `X` has one entry per row, and the other arrays have one per variable."""

    X: FloatArray
    y: FloatArray
    weights: FloatArray  # All are positive.
    kernel: Kernel
    cost: float  # Infinite for a hard margin, which requires `has_unit_margins`.
    target_margins: FloatArray
    beta_sum: float = 0.0
    has_unit_margins: bool = False  # True for classification, where scaling f up increases every margin.

    @classmethod
    def from_labels(
        cls, X: FloatArray, y: FloatArray, row_weights: FloatArray, kernel: Kernel, cost: float
    ) -> "SvmProblem":
        """Return the classification problem for the labels `y` (±1)."""
        return cls(X, y, row_weights, kernel, cost, create_ones(len(y)), 0.0, True)

    @property
    def targets(self) -> FloatArray:
        """The value of f that puts each variable on its margin, which is the linear term of the dual in β."""
        return self.y if self.has_unit_margins else self.y * self.target_margins

    def repeat_per_variable(self, row_values: FloatArray) -> FloatArray:
        """Return `row_values`, whose last axis indexes the rows, with that axis extended to the variables."""
        return row_values if len(self.y) == len(self.X) else np.concatenate([row_values, row_values], axis=-1)

    def sum_per_row(self, variable_values: FloatArray) -> FloatArray:
        """Return the sum of `variable_values` over the variables of each row."""
        row_count = len(self.X)
        if len(self.y) == row_count:
            return variable_values
        return variable_values[:row_count] + variable_values[row_count:]

    def raise_to_beta_sum(self, beta: FloatArray, fill_order: IntArray) -> FloatArray:
        """Return `beta` with Σβ increased to `beta_sum`, by moving variables to their upper bounds in `fill_order`."""
        upper_bounds = np.maximum(self.cost * self.weights * self.y, 0.0)[fill_order]
        distances_to_bound = upper_bounds - beta[fill_order]
        deficits = self.beta_sum - beta.sum() - (distances_to_bound.cumsum() - distances_to_bound)
        raised_beta = np.empty(len(beta))
        raised_beta[fill_order] = np.where(
            deficits >= distances_to_bound, upper_bounds, beta[fill_order] + np.maximum(deficits, 0.0)
        )
        return raised_beta

    def build_initial_beta(self) -> FloatArray:
        """Return LIBSVM's feasible start: 0, except that the first rows are at their bounds if `beta_sum` > 0."""
        beta = np.zeros(len(self.y))
        return self.raise_to_beta_sum(beta, np.arange(len(beta))) if self.beta_sum else beta
