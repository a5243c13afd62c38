"""The user's typed equations and dragged lines, as functions that can be evaluated on the data."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from marginlab.app.document.document import Document
from marginlab.app.plotting.document_plane import compute_document_bounds
from marginlab.app.plotting.grid_snapping import snap_to_grid
from marginlab.core.arrays import FloatArray
from marginlab.core.charts.marks import Box, Point
from marginlab.core.expressions import Equation, Expression, ExpressionValue, parse_equation
from marginlab.core.formatting import format_count, format_linear_combination, to_subscript
from marginlab.core.geometry.hyperplanes import orient_normal, simplify_normal
from marginlab.core.tolerance import Tolerance, snap_array_to_zero

_DEFAULT_SLOPES = (-0.08, 0.2, -0.3, 0.35)


@dataclass(frozen=True, eq=False)
class UserCurve:
    """A user-defined equation, represented as a function whose zero set is the curve."""

    text: str
    expression: Expression
    variable_columns: dict[str, int]  # The index of each variable among the selected features.
    handles: tuple[Point, Point] | None = None
    error_message: str = ""  # The reason why the curve cannot be drawn, if any.

    def evaluate_points(self, X: FloatArray) -> FloatArray:
        if self.error_message:
            return np.full(len(X), np.nan)
        return self.expression.evaluate_at({name: X[:, column] for name, column in self.variable_columns.items()})

    def compute_normal(self, feature_count: int) -> FloatArray | None:
        """Return the normal vector of length `feature_count` if the curve is a hyperplane, and otherwise None."""
        if self.expression.degree != 1 or self.error_message:
            return None
        basis_values = self.evaluate_points(np.vstack([np.zeros(feature_count), np.eye(feature_count)]))
        if not np.isfinite(basis_values).all():
            return None
        weights: FloatArray = basis_values[1:] - basis_values[0]
        return weights if weights.any() else None


def get_effective_equations(document: Document) -> tuple[Equation, ...]:
    """Return the equations of `document`, or one default draggable line if it has no equations."""
    if document.problem.equations or len(document.axes) < 2:
        return document.problem.equations
    return (create_default_line(document),)


def create_default_line(document: Document) -> Equation:
    """Return a new draggable line. Its slope cycles through `_DEFAULT_SLOPES`, so that lines do not overlap."""
    bounds: Box = document.view.zoom or compute_document_bounds(document)
    slope = _DEFAULT_SLOPES[len(document.problem.equations) % len(_DEFAULT_SLOPES)]
    endpoints = bounds.center + np.outer([-1, 1], bounds.size * [0.3, slope])
    first_handle, second_handle = map(tuple, snap_to_grid(document, endpoints, bounds).tolist())
    return Equation(handles=(first_handle, second_handle))


def build_user_curves(document: Document) -> list[UserCurve]:
    features = document.problem.selection.features
    columns = {f"x{index + 1}": index for index in range(len(features))}
    columns |= dict(zip("xy", map(features.index, document.axes), strict=False))
    return [
        _build_dragged_line(equation.handles, document, columns)
        if equation.handles
        else _build_typed_curve(equation.text, columns)
        for equation in get_effective_equations(document)
    ]


def _build_typed_curve(text: str, columns: dict[str, int]) -> UserCurve:
    expression = parse_equation(text)
    if unknown_variables := sorted(expression.variables - columns.keys()):
        feature_count_text = format_count(len(set(columns.values())), "feature")
        error_message = f"There is no {unknown_variables[0]}: the points have {feature_count_text}."
        # Copying x₁² from a PDF gives x12.
        if (power_match := re.fullmatch(r"(x\d+)([23])", unknown_variables[0])) and power_match[1] in columns:
            error_message += f" For a power of {power_match[1]}, type {power_match[1]}^{power_match[2]}."
        return UserCurve(text, expression, {}, error_message=error_message)
    return UserCurve(text, expression, {name: columns[name] for name in expression.variables})


def _build_dragged_line(handles: tuple[Point, Point], document: Document, columns: dict[str, int]) -> UserCurve:
    """Return the line through `handles`, with the orientation that has fewer training errors on `document`."""
    if "y" not in columns:
        return UserCurve("A dragged line", parse_equation("x"), {}, error_message="It needs two features.")
    point, direction, split = np.array(handles[0]), np.subtract(handles[1], handles[0]), document.problem.split
    normal = simplify_normal(
        np.array([-direction[1], direction[0]]) if direction.any() else np.array([0.0, 1.0]), point
    )
    axes = [columns["x"], columns["y"]]
    y = np.where(split.codes[split.train_rows], 1, -1)
    normal = orient_normal(normal, point, split.X[:, axes][split.train_rows], y)

    def evaluate_line(variables: dict[str, FloatArray]) -> ExpressionValue:
        x_term, y_term = normal[0] * (variables["x"] - point[0]), normal[1] * (variables["y"] - point[1])
        return ExpressionValue(x_term + y_term, np.abs(x_term) + np.abs(y_term))

    expression = Expression(evaluate_line, 1, frozenset("xy"))  # type: ignore[arg-type]
    return UserCurve(_format_hyperplane(normal, point, axes), expression, dict(zip("xy", axes, strict=True)), handles)


def format_line_equation(w: FloatArray, b: float) -> str:
    r"""Return the equation w·x + b = 0, with integer coefficients if possible.

    >>> format_line_equation(np.array([2 / 3, 1 / 3]), -8 / 3).replace("\N{NO-BREAK SPACE}", " ")
    '−8 + 2x₁ + x₂ = 0'
    """
    point = -b * w / (w @ w)
    return _format_hyperplane(simplify_normal(w, point), point, range(len(w)))


def _format_hyperplane(normal: FloatArray, point: FloatArray, columns: Iterable[int]) -> str:
    """Return the equation of the hyperplane through `point`. `columns` are the feature indices of `normal`."""
    constant = snap_array_to_zero(
        np.array(-normal @ point), Tolerance().compute_error_bounds(np.abs(normal) @ np.abs(point))
    )
    nonzero_terms = [
        (weight, f"x{to_subscript(column + 1)}") for weight, column in zip(normal, columns, strict=True) if weight
    ]
    formula_text = format_linear_combination(
        float(constant), [weight for weight, _ in nonzero_terms], [name for _, name in nonzero_terms]
    )
    return re.sub(r"^0 (?:\+|(−))\s", r"\1", formula_text) + " = 0"
