"""Selection of a plot plane for more than two features, and its fidelity to the model's predictions."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from marginlab.core.arrays import FloatArray
from marginlab.core.datasets.outliers import drop_outlier_rows
from marginlab.core.geometry.oblique_plane import ObliquePlane
from marginlab.core.geometry.plane import Plane
from marginlab.core.models import BinaryModel, Model
from marginlab.core.preprocessing import compute_mean_and_std
from marginlab.core.progress import Monitor

MIN_FIDELITY = 0.9  # Below this fraction of points on their predicted side, the footnote is a warning.
_SUFFICIENT_FIDELITY = 0.95  # The search stops at the first plane with this fidelity.
_MAX_SAMPLED_ROWS = 2000
_MAX_SAMPLED_CELLS = 400_000  # Limits the sample from which a plane is computed.
_MAX_GRADIENT_EVALUATIONS = 4000  # Limits the evaluations of f for finite differences.
_RANK_RTOL = 1e-9  # A singular value this small, relative to the largest, is rounding error.
_MISCLASSIFIED_HINT = "Misclassified points have a cross."


def compute_principal_plane(X: FloatArray) -> ObliquePlane | None:
    """Return the plane of the first two principal components of `X`, or None if its points are collinear.

    The features are standardized first, so that their units do not affect the result.
    """
    X = _sample_inliers(X)
    if len(X) < 3:
        return None
    mean, std = compute_mean_and_std(X)
    singular_values, axes = np.linalg.svd((X - mean) / std, full_matrices=False)[1:]
    if singular_values[1] <= _RANK_RTOL * singular_values[0]:
        return None
    axes, variance_fractions = _normalize_signs(axes[:2]), singular_values**2 / np.square(singular_values).sum()
    titles = (
        f"principal component {index + 1} ({variance_fractions[index]:.0%} of the variance)" for index in range(2)
    )
    plane = ObliquePlane.from_basis(mean, axes / std, axes * std, *titles)
    return replace(plane, footnote="Principal components of the standardized features.")


def compute_normal_plane(model: BinaryModel, X: FloatArray) -> ObliquePlane:
    """Return the plane spanned by the normal of a linear `model` and the orthogonal direction of largest variance.

    Distances are measured in the preprocessed features, so that the margins are drawn at ±M.
    """
    function, X = model.function.require_hyperplane(), _sample_inliers(X)
    scales, mean = _get_feature_scales(model), X.mean(axis=0)
    weight_norm = float(np.linalg.norm(function.w * scales))
    normal = function.w * scales / weight_norm
    scaled_points = (X - mean) / scales
    singular_values, axes = np.linalg.svd(
        scaled_points - np.outer(scaled_points @ normal, normal), full_matrices=False
    )[1:]
    has_orthogonal_variance = singular_values[0] > _RANK_RTOL * np.linalg.norm(scaled_points)
    orthogonal_axis = axes[0] if has_orthogonal_variance else np.eye(1, len(normal), int(np.abs(normal).argmin()))[0]
    orthogonal_axis = _normalize_signs((orthogonal_axis - normal * (orthogonal_axis @ normal))[None])[0]
    axes = np.array([normal, orthogonal_axis / np.linalg.norm(orthogonal_axis)])
    base_point = mean - normal * scales * function(mean[None])[0] / weight_norm
    title = "distance from the boundary" + model.problem.preprocessor.units_suffix
    plane = ObliquePlane.from_basis(
        base_point, axes / scales, axes * scales, title, "largest variance along the boundary"
    )
    return replace(plane, footnote="Seen along the normal.", normal_to=function)


def find_best_plane(model: Model, X: FloatArray, monitor: Monitor) -> ObliquePlane | None:
    """Return the candidate plane with the highest fidelity to `model` on its training points `X`."""
    if model.is_constant:
        return compute_principal_plane(X)
    if model.as_binary and model.linear_function:
        return compute_normal_plane(model.as_binary, X)
    best_plane, best_fidelity = None, -1.0
    for plane in filter(None, _generate_candidate_planes(model, X, monitor)):
        if (fidelity := compute_projection_fidelity(plane, model, X, monitor)) > best_fidelity:
            best_plane, best_fidelity = plane, fidelity
        if best_fidelity >= _SUFFICIENT_FIDELITY:
            break
    return best_plane and replace(best_plane, footnote="The plane that shows the fit best.")


def compute_projection_fidelity(plane: Plane, model: Model, X: FloatArray, monitor: Monitor) -> float:
    """Return the fraction of the rows of `X` whose projection onto `plane` has the same predicted class."""
    X = _sample_rows(X, _MAX_SAMPLED_ROWS)
    true_predictions, projected_predictions = (
        model.predict_indices(model.compute_scores(points, monitor))
        for points in (X, plane.embed_positions(plane.project_points(X)))
    )
    return float(np.mean(true_predictions == projected_predictions))


def describe_fidelity(fidelity: float, row_count: int, is_best: bool) -> str:
    """Return a footnote with `fidelity` as a percentage, rounded down so that only a `fidelity` of 1 gives 100%.

    It is marked as approximate if `row_count` exceeds `_MAX_SAMPLED_ROWS`. `is_best` is True for the best plane found.
    """
    percent_text = f"{'about ' * (row_count > _MAX_SAMPLED_ROWS)}{math.floor(100 * fidelity + 1e-9)}%"
    fidelity_text = f"{percent_text} of the points are drawn on their predicted side"
    if fidelity >= MIN_FIDELITY:
        return f"{fidelity_text[0].upper()}{fidelity_text[1:]}."
    if is_best:
        return f"No plane was found that shows this fit well: on the best, only {fidelity_text}. {_MISCLASSIFIED_HINT}"
    return f"Only {fidelity_text}. {_MISCLASSIFIED_HINT}"


def _generate_candidate_planes(model: Model, all_points: FloatArray, monitor: Monitor) -> Iterator[ObliquePlane | None]:
    X = _sample_inliers(all_points)
    mean, std = compute_mean_and_std(X)
    Z, decision_values = (X - mean) / std, _compute_value_columns(model, X, monitor)
    regression_coefficients = np.linalg.lstsq(Z, decision_values - decision_values.mean(axis=0), rcond=1e-6)[0]
    if decision_values.shape[1] > 1:
        leading_axes = np.linalg.svd(Z @ regression_coefficients, full_matrices=False)[2][:2]
        projection_matrix = _normalize_signs(leading_axes @ regression_coefficients.T) / std
        yield _fit_regression_plane(
            model, X, projection_matrix, "direction that best predicts the scores", "next best direction"
        )
    elif (fitted_values := Z @ regression_coefficients).any():
        residuals = Z - fitted_values @ np.linalg.lstsq(fitted_values, Z)[0]
        projection_matrix = (
            np.vstack(
                [regression_coefficients.T, _normalize_signs(np.linalg.svd(residuals, full_matrices=False)[2][:1])]
            )
            / std
        )
        yield _fit_regression_plane(
            model, X, projection_matrix, "direction that best predicts f", "direction of largest remaining variance"
        )

    # A ring or a checkerboard has no linear trend, but the gradients of f can still span a subspace.
    if (probe_count := _MAX_GRADIENT_EVALUATIONS // (len(mean) + 1)) >= 20:
        probe_points = _sample_rows(X, probe_count)
        shifted_points = (probe_points[:, None] + np.diag(0.01 * std)).reshape(-1, len(mean))
        shifted_values = _compute_value_columns(model, shifted_points, monitor).reshape(
            len(probe_points), len(mean), -1
        )
        finite_differences = (
            (shifted_values - _compute_value_columns(model, probe_points, monitor)[:, None])
            .transpose(0, 2, 1)
            .reshape(-1, len(mean))
        )
        projection_matrix = _normalize_signs(np.linalg.svd(finite_differences, full_matrices=False)[2][:2]) / std
        yield _fit_regression_plane(
            model, X, projection_matrix, "direction in which f changes most", "second direction"
        )
    yield compute_principal_plane(all_points)


def _fit_regression_plane(
    model: Model, X: FloatArray, projection_matrix: FloatArray, x_title: str, y_title: str
) -> ObliquePlane | None:
    """Return the plane that regresses the features on the two coordinates of `projection_matrix`.

    Each position maps to the least-squares estimate of the features. Return None if the coordinates are collinear.
    """
    mean, scales = X.mean(axis=0), _get_feature_scales(model)
    positions = (X - mean) @ projection_matrix.T
    directions, _, rank, _ = np.linalg.lstsq(positions, X - mean, rcond=_RANK_RTOL)
    if rank < 2:
        return None
    # Orthonormalize the basis, so that distances on the plane equal those between preprocessed points.
    first_direction, second_direction = directions / scales
    shear = first_direction @ second_direction / (second_direction @ second_direction)
    basis_change = np.array([[1.0, -shear], [0.0, 1.0]])
    basis_change /= np.linalg.norm(basis_change @ directions / scales, axis=1)[:, None]
    return ObliquePlane.from_basis(
        mean, np.linalg.solve(basis_change.T, projection_matrix), basis_change @ directions, x_title, y_title
    )


def _compute_value_columns(model: Model, X: FloatArray, monitor: Monitor) -> FloatArray:
    """Return f at each row of `X`, with one column for each binary classifier."""
    return np.nan_to_num(model.compute_member_values(X, monitor).T)


def _get_feature_scales(model: Model) -> FloatArray:
    """Return the divisor of each feature in the preprocessor of `model`, which is 1 without standardization."""
    return model.binary_models[0].problem.preprocessor.get_input_scales()


def _sample_inliers(X: FloatArray) -> FloatArray:
    return drop_outlier_rows(_sample_rows(X, min(_MAX_SAMPLED_ROWS, max(200, _MAX_SAMPLED_CELLS // X.shape[1]))))


def _sample_rows(X: FloatArray, max_rows: int) -> FloatArray:
    """Return up to `max_rows` random rows of `X`. A regular stride could miss classes whose rows alternate."""
    return X if len(X) <= max_rows else X[np.random.default_rng(0).choice(len(X), max_rows, replace=False)]


def _normalize_signs(axes: FloatArray) -> FloatArray:
    """Return `axes` with each row's largest-magnitude entry positive, so that the signs are stable across refits."""
    return np.asarray(axes * np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])[:, None])
