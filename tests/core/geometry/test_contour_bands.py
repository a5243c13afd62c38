"""Tests of the conversion of shading to filled contours."""

import numpy as np
import pytest

from marginlab.core.charts.marks import SHADE_LEVEL_COUNT, Box, Shading
from marginlab.core.geometry.contour_bands import compute_contour_bands


def compute_signed_area(ring):
    x, y = ring.T
    return (x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2


@pytest.mark.parametrize("seed", range(30))
def test_regions_of_linear_boundary_fill_window_and_bands_are_nested(seed):
    """Path simplification must keep the vertices where the boundary meets the edge of the window."""
    rng = np.random.default_rng(seed)
    angle, (xs, ys) = rng.uniform(0, np.pi), np.meshgrid(np.arange(300.0), np.arange(200.0))
    decision_values = (xs - rng.uniform(50, 250)) * np.cos(angle) + (ys - rng.uniform(50, 150)) * np.sin(angle)
    intensities = np.minimum(np.abs(decision_values), SHADE_LEVEL_COUNT - 1)
    shading = Shading(
        Box(-0.5, 299.5, -0.5, 199.5),
        (0, 1),
        (intensities + (decision_values > 0) * SHADE_LEVEL_COUNT).astype(np.uint16),
        intensities,
    )
    areas = [[sum(map(compute_signed_area, band.rings)) for band in bands] for bands in compute_contour_bands(shading)]
    assert areas[0][0] + areas[1][0] == pytest.approx(299 * 199, abs=5)
    assert all((np.diff(class_areas) < 0).all() for class_areas in areas)
