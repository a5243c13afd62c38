"""A plot plane whose axes are linear combinations of the features."""

from dataclasses import dataclass

import numpy as np

from marginlab.core.arrays import FloatArray
from marginlab.core.charts.marks import Axis, Box
from marginlab.core.decision_functions import DecisionFunction, ObliqueGrid
from marginlab.core.decision_functions.batch_evaluation import BatchEvaluator
from marginlab.core.geometry.plane import Plane


@dataclass(frozen=True, eq=False, kw_only=True)
class ObliquePlane(Plane):
    """A plane in any orientation.

    A point x is drawn at `projection_matrix`·(x − `base_point`), and a position p represents the point
    `base_point` + p·`directions`.
    """

    is_oblique = True

    projection_matrix: FloatArray
    directions: FloatArray
    normal_to: DecisionFunction | None = None  # A linear function whose hyperplane is orthogonal to this plane.

    @classmethod
    def from_basis(
        cls, base_point: FloatArray, projection_matrix: FloatArray, directions: FloatArray, x_title: str, y_title: str
    ) -> "ObliquePlane":
        plot_axes = Axis(x_title), Axis(y_title)
        return cls((0, 1), base_point, plot_axes, projection_matrix=projection_matrix, directions=directions)

    @property
    def cache_key(self) -> tuple[object, ...]:
        return self.base_point.tobytes(), self.directions.tobytes()

    def is_exact_for(self, function: DecisionFunction) -> bool:
        return function is self.normal_to

    def is_equal_scale_usable(self, bounds: Box) -> bool:
        """Return False, because the two axes have no common unit and are scaled independently."""
        return False

    def project_points(self, X: FloatArray) -> FloatArray:
        return (X - self.base_point) @ self.projection_matrix.T

    def embed_positions(self, positions: FloatArray) -> FloatArray:
        return self.base_point + positions @ self.directions

    def evaluate_function(self, function: DecisionFunction, xs: FloatArray, ys: FloatArray) -> FloatArray:
        return function.evaluate_oblique_grid(ObliqueGrid(xs, ys, self.directions, self.base_point))

    def evaluate_batch(
        self, evaluator: BatchEvaluator, indices: list[int], xs: FloatArray, ys: FloatArray
    ) -> FloatArray:
        return np.array([self.evaluate_function(evaluator.functions[index], xs, ys) for index in indices])

    def evaluate_boundary_grid(self, function: DecisionFunction, xs: FloatArray, ys: FloatArray) -> FloatArray | None:
        return function.evaluate_oblique_boundary_grid(ObliqueGrid(xs, ys, self.directions, self.base_point))

    def _project_gradient(self, gradient: FloatArray) -> FloatArray:
        return self.directions @ gradient
