"""Ridge regression on explicit features, for the Newton steps of the squared hinge."""

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.solvers.newton_system import factorize_hessian, solve_factorized
from marginlab.core.solvers.squared_hinge.newton import Iterate, RidgeSolver


class FeatureRidgeSolver(RidgeSolver):
    """A solver for `features` with one column per training row, whose first row is the constant 1."""

    def __init__(self, features: FloatArray, y: FloatArray) -> None:
        self.features, self.y = features, y
        self.kernel_scale = float(np.vdot(features[1:], features[1:])) / len(y)
        self._penalties = np.append(0.0, np.ones(len(features) - 1))
        self.beta = np.zeros(len(y))  # α·y at the solution that `solve_rows` last returned.

    def solve_rows(self, rows: IntArray, row_costs: FloatArray, start: Iterate | None, tolerance: float) -> Iterate:
        features, curvatures = self.features.take(rows, axis=1), 2 * row_costs[rows]
        factor, is_well_conditioned = factorize_hessian(features * np.sqrt(curvatures), self._penalties)
        weights = np.zeros(len(features)) if start is None else np.append(start.intercept, start.coefficients)
        beta = curvatures * (self.y[rows] - weights @ features)
        # β is updated with the step, not recomputed from f, since a large cost would magnify the rounding error of f.
        for _ in range(1 if is_well_conditioned and tolerance else 3):
            step = solve_factorized(factor, features @ beta - self._penalties * weights)
            weights, beta = weights + step, beta - curvatures * (step @ features)
        self.beta = np.zeros(len(self.y))
        self.beta[rows] = beta
        return Iterate(weights[1:], weights[1:], float(weights[0]), weights[1:] @ self.features[1:])
