"""Decision regions that are too small for the sampling grid, such as those around support vectors at a large γ."""

from collections.abc import Callable

import numpy as np

from marginlab.core.arrays import BoolArray, FloatArray, IntArray
from marginlab.core.geometry.contours import SamplingGrid
from marginlab.core.models import BinaryModel, Model

_MAX_PEAK_RADIUS = 6  # In cells. The grid resolves any wider peak.
_BISECTION_STEPS = 10
_MAX_KERNEL_VALUES = 4_000_000  # Limits the kernel evaluations by reducing the number of bisection steps.
_ANGLES = np.linspace(0, 2 * np.pi, 17)
_UNIT_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


def find_missed_islands(
    model: Model, grid: SamplingGrid, get_grid_classes: Callable[[], IntArray | BoolArray]
) -> list[FloatArray]:
    """Return an outline around each peak of f whose class is predicted at none of the four surrounding grid nodes.

    `get_grid_classes` returns the predicted class index at every node of `grid`, and is called only if needed.
    """
    plane = grid.plane
    nonpolynomial_models = [member for member in model.binary_models if member.function.polynomial_degree is None]
    if not nonpolynomial_models or plane.is_line:
        return []
    center = grid.window.center
    cell_steps = plane.embed_positions(center + np.diag(grid.cell_size)) - plane.embed_positions(center[None])
    with np.errstate(all="ignore"):
        peak_radii = nonpolynomial_models[0].function.compute_peak_radii(cell_steps)
    # A draft grid, as in a drag, searches only where the full-resolution grid would.
    if not (np.isfinite(peak_radii).all() and 0 < peak_radii.min() < _MAX_PEAK_RADIUS * min(grid.detail, 1.0) ** 0.5):
        return []
    peak_points = np.vstack([_get_peak_points(member) for member in nonpolynomial_models])
    if len(peak_points) ** 2 > 16 * _MAX_KERNEL_VALUES:  # Exceeds the frame budget, and markers occlude the islands.
        return []
    peaks = np.unique(plane.project_points(peak_points), axis=0)
    peaks = peaks[grid.window.contains_points(peaks)]
    if not len(peaks):
        return []

    def predict_classes(positions: FloatArray) -> IntArray:
        return model.predict_indices(model.compute_scores(plane.embed_positions(positions)))

    peak_classes, grid_classes = predict_classes(peaks), get_grid_classes()
    cell_coordinates = (peaks - [grid.window.left, grid.window.bottom]) / grid.cell_size
    columns, rows = np.minimum(cell_coordinates.astype(int), np.array(grid_classes.shape[::-1]) - 2).T
    is_missed = np.all(
        [grid_classes[rows + dy, columns + dx] != peak_classes for dy in (0, 1) for dx in (0, 1)], axis=0
    )
    peaks, peak_classes = peaks[is_missed], peak_classes[is_missed]
    if not len(peaks):
        return []

    # An island is a circle in the kernel's metric, so one radius describes it. It ends before the nearest grid node.
    max_semiaxes = peak_radii * np.hypot(*(1 / peak_radii)) / 2 * grid.cell_size
    relative_radii = np.full(len(peaks), 0.5)
    for step_index in range(min(_BISECTION_STEPS, _MAX_KERNEL_VALUES // (len(peaks) * len(peak_points)))):
        is_inside = predict_classes(peaks + np.outer(relative_radii, max_semiaxes * [1, 0])) == peak_classes
        relative_radii += np.where(is_inside, 1.0, -1.0) / 2 ** (step_index + 2)
    return list(peaks[:, None] + relative_radii[:, None, None] * max_semiaxes * _UNIT_CIRCLE)


def _get_peak_points(model: BinaryModel) -> FloatArray:
    """Return `model.function.peak_points`, or all training points of `model` if `peak_points` is None."""
    if (peak_points := model.function.peak_points) is not None:
        return peak_points
    return model.problem.preprocessor.restore_points(model.problem.X)
