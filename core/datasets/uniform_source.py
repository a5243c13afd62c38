"""Uniform points on the square [−1, 1]², labeled by an equation or a random line, with label noise."""

import functools
from dataclasses import dataclass

import numpy as np

from marginlab.core.arrays import FloatArray
from marginlab.core.charts.marks import Box
from marginlab.core.datasets.ground_truth import (
    QUADRATURE_POINT_COUNT,
    RANDOM_LINE,
    DataSource,
    GroundTruth,
    Quadrature,
    Sample,
    create_low_discrepancy_points,
)
from marginlab.core.errors import Refusal
from marginlab.core.expressions import Expression, parse_equation
from marginlab.core.formatting import truncate_text

_VARIABLE_COLUMNS = {"x1": 0, "x2": 1, "x": 0, "y": 1}
_SQUARE_VERTICES = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)]
_MAX_DRAW_COUNT = 100_000  # A class has at least one quadrature point, so this many draws fail with probability e⁻⁴⁸.

_Vertices = list[tuple[float, float]]
_LineCoefficients = tuple[float, float, float]  # (w₁, w₂, b)


@dataclass(frozen=True)
class _UniformTruth(GroundTruth):
    """Uniform points whose label is the side of the boundary, flipped with probability `label_noise`."""

    label_noise: float

    @property
    def bayes_error(self) -> float:
        return self.label_noise

    @property
    def support(self) -> Box:
        return Box(-1.0, 1.0, -1.0, 1.0)

    def build_quadrature(self) -> Quadrature:
        X = _get_square_points()
        return Quadrature(X, np.where(self.evaluate_boundary(X) > 0, 1 - self.label_noise, self.label_noise))


@dataclass(frozen=True)
class _CurveTruth(_UniformTruth):
    """A boundary that is the zero set of `expression`. A point where `expression` is undefined has class code 0."""

    expression: Expression

    def evaluate_boundary(self, X: FloatArray) -> FloatArray:
        return self.expression.evaluate_at({name: X[:, _VARIABLE_COLUMNS[name]] for name in self.expression.variables})


@dataclass(frozen=True)
class _LineTruth(_UniformTruth):
    """A linear boundary with `coefficients`. `compute_linear_error` is exact, because it uses polygon areas."""

    coefficients: _LineCoefficients

    def evaluate_boundary(self, X: FloatArray) -> FloatArray:
        w1, w2, b = self.coefficients
        return X[:, 0] * w1 + X[:, 1] * w2 + b

    def compute_linear_error(self, w: FloatArray, b: float) -> float:
        model_coefficients = (float(w[0]), float(w[1]), float(b))
        true_region = _clip_to_half_plane(_SQUARE_VERTICES, self.coefficients)
        predicted_area = _compute_area(_clip_to_half_plane(_SQUARE_VERTICES, model_coefficients))
        overlap_area = _compute_area(_clip_to_half_plane(true_region, model_coefficients))
        disagreement = max(0.0, _compute_area(true_region) + predicted_area - 2 * overlap_area) / 4
        return self.label_noise + (1 - 2 * self.label_noise) * disagreement


class UniformSource(DataSource):
    """Uniform points labeled by `boundary` (an equation or `RANDOM_LINE`), with flip probability `label_noise`."""

    def __init__(self, boundary: str, label_noise: float) -> None:
        self._boundary, self._label_noise = boundary, label_noise
        self._fixed_truth = None if boundary == RANDOM_LINE else _parse_boundary(boundary, label_noise)

    def draw_sample(self, rng: np.random.Generator, size: int) -> Sample:
        for _ in range(_MAX_DRAW_COUNT):
            truth = self._fixed_truth or self._draw_line(rng)
            uniforms = rng.random((size, 3))  # Row by row, so that a larger `size` keeps the existing points.
            X = 2 * uniforms[:, :2] - 1
            is_positive = (truth.evaluate_boundary(X) > 0) ^ (uniforms[:, 2] < self._label_noise)
            if 0 < np.count_nonzero(is_positive) < size:
                return Sample(X, is_positive.astype(np.int64), truth)
        raise Refusal(f"With boundary={truncate_text(self._boundary)!r} and size={size}, every draw has one class.")

    def _draw_line(self, rng: np.random.Generator) -> _LineTruth:
        """Return the line through two uniform points from `rng`."""
        start_x, start_y, end_x, end_y = rng.uniform(-1, 1, 4).tolist()
        return _LineTruth(self._label_noise, (start_y - end_y, end_x - start_x, start_x * end_y - end_x * start_y))


def _parse_boundary(boundary: str, label_noise: float) -> _UniformTruth:
    """Return the distribution for the equation `boundary`, or raise `Refusal` if it does not divide the square."""
    message_prefix = f"boundary={truncate_text(boundary)!r}"
    try:
        truth = _CurveTruth(label_noise, parse_equation(boundary))
    except Refusal as refusal:
        raise Refusal(f"{message_prefix} is neither {RANDOM_LINE} nor an equation. {refusal}") from None
    if unknown_variables := sorted(truth.expression.variables - _VARIABLE_COLUMNS.keys()):
        raise Refusal(f"{message_prefix} uses {unknown_variables[0]}, but the points have only x1 and x2.")
    is_positive = truth.evaluate_boundary(_get_square_points()) > 0
    if is_positive.all() or not is_positive.any():
        raise Refusal(f"{message_prefix} does not divide the square from −1 to 1, where the points are drawn.")
    if truth.expression.degree != 1:
        return truth
    b, x1_value, x2_value = truth.evaluate_boundary(np.array([[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]])).tolist()
    return _LineTruth(label_noise, (x1_value - b, x2_value - b, b))


@functools.cache
def _get_square_points() -> FloatArray:
    return np.asfortranarray(2 * create_low_discrepancy_points(QUADRATURE_POINT_COUNT, 2) - 1)


def _clip_to_half_plane(vertices: _Vertices, coefficients: _LineCoefficients) -> _Vertices:
    """Return the part of the convex polygon `vertices` where the linear function with `coefficients` is positive.

    This runs in every trial of a simulation, where `geometry.polygons.clip_polygon` would take longer than the fit.
    """
    w1, w2, b = coefficients
    clipped_vertices = []
    for (start_x, start_y), (end_x, end_y) in zip(vertices, vertices[1:] + vertices[:1], strict=True):
        start_value, end_value = w1 * start_x + w2 * start_y + b, w1 * end_x + w2 * end_y + b
        if start_value > 0:
            clipped_vertices.append((start_x, start_y))
        if (start_value > 0) != (end_value > 0):
            fraction = start_value / (start_value - end_value)
            clipped_vertices.append((start_x + fraction * (end_x - start_x), start_y + fraction * (end_y - start_y)))
    return clipped_vertices


def _compute_area(vertices: _Vertices) -> float:
    """Return the area of the counterclockwise polygon `vertices`, by the shoelace formula."""
    edges = zip(vertices, vertices[1:] + vertices[:1], strict=True)
    return sum(start_x * end_y - end_x * start_y for (start_x, start_y), (end_x, end_y) in edges) / 2
