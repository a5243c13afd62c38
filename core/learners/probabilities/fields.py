"""Class probabilities on a sampling grid: the shading, and contours with the positions of their labels."""

from typing import NamedTuple

import numpy as np

from marginlab.core.arrays import FloatArray
from marginlab.core.charts.marks import SHADE_LEVEL_COUNT, Box, Shading
from marginlab.core.geometry.contours import (
    SamplingGrid,
    compute_level_curves,
    create_contour_generator,
    extract_contour_paths,
)
from marginlab.core.learners.multiclass.model import MulticlassModel
from marginlab.core.learners.probabilities.model import ProbabilityModel

_BINARY_LEVELS, _MULTICLASS_LEVELS = (0.1, 0.25, 0.5, 0.75, 0.9), (0.5, 0.75, 0.9)
_MAX_COUPLED_VALUES = 150_000  # Grid cells times binary classifiers.
_MIN_LABELED_LENGTH, _LABEL_CLEARANCE = 0.15, 0.065  # As fractions of the window's size.
_PATH_SAMPLE_COUNT, _MAX_OBSTACLE_POINTS = 100, 400
_MAX_LABELS_PER_LEVEL = 2


class ProbabilityContour(NamedTuple):
    probability: float
    paths: list[FloatArray]
    label_positions: list[FloatArray]


class ProbabilityField(NamedTuple):
    shading: Shading
    contours: list[ProbabilityContour]


def compute_shade_levels(probabilities: FloatArray) -> FloatArray:
    """Return the shade level of each of `probabilities`, such that opacity is linear in probability from 0.5 to 1."""
    return np.asarray((SHADE_LEVEL_COUNT - 1) * (1 - np.sqrt((2 - 2 * probabilities).clip(0, 1))), float)


def compute_probability_field(
    probability_model: ProbabilityModel, grid: SamplingGrid, style_indices: tuple[int, ...], positions: FloatArray
) -> ProbabilityField:
    """Return the shading of the most probable class on `grid`, and the contours of `probability_model`.

    The contours are those of P(+1) or, with more than two classes, of each class's probability. Their labels avoid
    `positions`, the positions of the plotted points.
    """
    model = probability_model.model
    if binary_model := model.as_binary:
        [sigmoid], decision_values = probability_model.sigmoids, grid.evaluate_function(binary_model.function)
        log_odds = np.nan_to_num(sigmoid.compute_log_odds(decision_values))
        class_indices, top_probabilities = log_odds >= 0, 1 / (1 + np.exp(-np.abs(log_odds)))
        levels = _BINARY_LEVELS if sigmoid.slope and not model.is_constant else ()
        curves = compute_level_curves(
            binary_model.function, grid, [*map(sigmoid.compute_decision_value, levels)], decision_values
        )
        level_paths = list(zip(levels, curves, strict=True))
    else:
        assert isinstance(model, MulticlassModel)
        grid = grid.with_lower_resolution(
            max(4, len(grid.xs) * len(grid.ys) * len(model.members) / _MAX_COUPLED_VALUES)
        )
        decision_values = grid.evaluate_batch(model.batch_evaluator).reshape(len(model.members), -1)
        probability_grids = probability_model.convert_values(decision_values).T.reshape(-1, len(grid.ys), len(grid.xs))
        class_indices, top_probabilities = probability_grids.argmax(axis=0), probability_grids.max(axis=0)
        level_paths = [
            (level, extract_contour_paths(contour_generator, level, grid))
            for contour_generator in map(create_contour_generator, probability_grids)
            for level in _MULTICLASS_LEVELS
        ]
    shade_levels = compute_shade_levels(top_probabilities)
    cell_codes = (shade_levels + SHADE_LEVEL_COUNT * class_indices).astype(np.uint16)
    obstacles, contours = positions[:: 1 + len(positions) // _MAX_OBSTACLE_POINTS], []
    for level, paths in level_paths:
        label_positions = [
            _find_label_position(samples, obstacles, grid.window)
            for samples in _sample_longest_paths(paths, grid.window)
        ]
        obstacles = np.vstack([obstacles, *label_positions])
        contours.append(ProbabilityContour(level, paths, label_positions))
    return ProbabilityField(Shading(grid.image_box, style_indices, cell_codes, shade_levels), contours)


def _sample_longest_paths(paths: list[FloatArray], window: Box) -> list[FloatArray]:
    """Return evenly spaced points in the interior of `window`, on the `_MAX_LABELS_PER_LEVEL` longest `paths`."""
    candidates = []
    for path in paths:
        arc_lengths = np.append(0.0, np.cumsum(np.linalg.norm(np.diff(path, axis=0) / window.size, axis=1)))
        sample_distances = np.linspace(0, arc_lengths[-1], _PATH_SAMPLE_COUNT)
        samples = np.column_stack([np.interp(sample_distances, arc_lengths, axis) for axis in path.T])
        samples = samples[window.with_scale(0.92).contains_points(samples)]
        if (visible_length := arc_lengths[-1] * len(samples) / _PATH_SAMPLE_COUNT) >= _MIN_LABELED_LENGTH:
            candidates.append((visible_length, samples))
    return [samples for _, samples in sorted(candidates, key=lambda entry: -entry[0])[:_MAX_LABELS_PER_LEVEL]]


def _find_label_position(samples: FloatArray, obstacles: FloatArray, window: Box) -> FloatArray:
    """Return the point of `samples` with the largest clearance from `obstacles`, capped at `_LABEL_CLEARANCE`.

    Ties are broken by the distance to the center of `window`, because the legend occupies a corner.
    """
    clearances = np.linalg.norm((samples[:, None] - obstacles) / window.size, axis=2).min(
        axis=1, initial=_LABEL_CLEARANCE
    )
    center_distances = np.linalg.norm((samples - window.center) / window.size, axis=1)
    return np.asarray(samples[np.lexsort((center_distances, -clearances))[0]], float)
