"""Conversion of a shading image to filled vector contours, which stay sharp at any resolution."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from marginlab.core.arrays import FloatArray
from marginlab.core.charts.marks import SHADE_LEVEL_COUNT, Shading
from marginlab.core.geometry.contours import create_contour_generator, simplify_paths

_BAND_COUNT = 20
# The tint is 1 − (1 − intensity)², so these levels are evenly spaced in tint. Adjacent bands differ by under 1%.
_BAND_LEVELS = (SHADE_LEVEL_COUNT - 1) * (1 - np.sqrt(1 - np.arange(2 * _BAND_COUNT) / (2 * _BAND_COUNT)))


class ContourBand(NamedTuple):
    """The region where a class has at least the intensity of `shade_index`. `rings` use the even-odd fill rule."""

    shade_index: int  # Encoded as in `Shading.cells`.
    rings: list[FloatArray]


def compute_contour_bands(shading: Shading, max_bands: int = _BAND_COUNT) -> Iterator[list[ContourBand]]:
    """Yield up to `max_bands` nested bands for each visible class of `shading`, in order of increasing intensity."""
    class_indices, box = shading.cells // SHADE_LEVEL_COUNT, shading.box
    intensities = np.maximum(shading.intensities, 1e-9)  # A cell on a boundary still belongs to its predicted class.
    cell_size = box.size / class_indices.shape[::-1]
    for class_index in range(len(shading.styles)):
        is_class = class_indices == class_index
        if not is_class.any():
            continue
        signed_intensities = np.where(is_class, intensities, -intensities)
        bands, cropped_field, crop_offset = [], signed_intensities, np.zeros(2)
        for level, band_shade in _BAND_LEVELS.reshape(-1, 2)[:max_bands]:
            is_above_level = cropped_field > level
            rows, columns = is_above_level.any(axis=1).nonzero()[0], is_above_level.any(axis=0).nonzero()[0]
            if not len(rows):
                break
            first_row, first_column = max(rows[0] - 1, 0), max(columns[0] - 1, 0)
            cropped_field, crop_offset = (
                cropped_field[first_row : rows[-1] + 2, first_column : columns[-1] + 2],
                crop_offset + np.array([first_column, first_row]),
            )
            origin = (crop_offset + 0.5) * cell_size + [box.left, box.bottom]
            rings = [ring * cell_size + origin for ring in simplify_paths(list(_trace_rings(cropped_field, level)))]
            bands.append(ContourBand(class_index * SHADE_LEVEL_COUNT + round(band_shade), rings))
        yield bands


def _trace_rings(field: FloatArray, level: float) -> Iterator[FloatArray]:
    for points, offsets in zip(*create_contour_generator(field).filled(level, math.inf), strict=True):
        yield from np.split(np.asarray(points), np.asarray(offsets)[1:-1])
