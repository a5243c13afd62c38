"""Tests of the positive region of an expression."""

import numpy as np
import pytest

from marginlab.core.charts.marks import Axis, Box
from marginlab.core.geometry.contours import SamplingGrid
from marginlab.core.geometry.implicit_curves import trace_positive_regions
from marginlab.core.geometry.plane import Plane
from tests.core.geometry.test_contour_bands import compute_signed_area


@pytest.mark.parametrize("hole_count", [1, 2, 3])
def test_region_with_holes_has_area_of_window_minus_unit_disks(hole_count):
    grid = SamplingGrid.from_window(Plane((0, 1), np.zeros(2), (Axis(), Axis())), Box(-5, 5, -5, 5), 40_000)
    xs, ys = np.meshgrid(grid.xs, grid.ys)
    distances = np.min([np.hypot(xs - center, ys - center) for center in (-3, 0, 3)[:hole_count]], axis=0)
    (polygon,) = trace_positive_regions(distances - 1, grid)
    assert compute_signed_area(polygon) == pytest.approx(100 - hole_count * np.pi, abs=0.02)
