"""Snapping points to the graph paper's grid."""

import numpy as np

from marginlab.app.plotting.grid_snapping import drag_rows, snap_to_grid
from marginlab.core.charts.marks import Box
from tests.support.pasted_points import create_pasted_document


def test_snapping_rounds_coordinates_to_grid_spacing():
    document, window = create_pasted_document("0.123 0.456 A").with_layer("paper", True), Box(0, 1, 0, 1)
    assert snap_to_grid(document, np.array([0.31, 0.69]), window).tolist() == [0.3, 0.7]
    assert drag_rows(document.data, document, np.array([0]), 0, np.array([0.18, 0.25]), window).X.tolist() == [
        [0.3, 0.7]
    ]
    assert snap_to_grid(document.with_layer("paper", False), np.array([0.31, 0.69]), window).tolist() == [0.31, 0.69]
