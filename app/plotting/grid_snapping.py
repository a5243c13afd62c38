"""The spacing of the graph paper grid, and snapping positions to it."""

import math

import numpy as np

from marginlab.app.document.document import Document
from marginlab.app.document.point_edits import translate_rows
from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.charts.marks import Box
from marginlab.core.datasets.dataset import Dataset

_MIN_CELL_COUNT, _MAX_CELL_COUNT = 3, 26
_MAX_ROUNDED_ROW_COUNT = 1000


def compute_grid_spacing(window: Box) -> FloatArray:
    """Return the grid spacing along each axis of `window`, which is 1 if that gives a suitable cell count.

    Both axes have the same spacing unless their spans differ by a factor of more than 3.
    """
    spans = window.size if max(window.size) > 3 * min(window.size) else np.full(2, min(window.size))
    return np.array([_choose_grid_step(span) for span in spans.tolist()])


def _choose_grid_step(span: float) -> float:
    steps = [factor * 10.0 ** (math.floor(math.log10(span)) + power) for power in (-2, -1, 0) for factor in (1, 2, 5)]
    suitable_steps = [step for step in steps if _MIN_CELL_COUNT <= span / step <= _MAX_CELL_COUNT]
    return next((step for step in (1.0, 0.5) if step in suitable_steps), suitable_steps[len(suitable_steps) // 3])


def snap_to_grid(document: Document, positions: FloatArray, window: Box) -> FloatArray:
    """Return the grid points nearest to `positions` as exact decimals, or `positions` if graph paper is off."""
    if "paper" not in document.view.layers:
        return positions
    spacing = compute_grid_spacing(window)
    return _round_to_15_digits(np.rint(positions / spacing) * spacing)


def drag_rows(
    data: Dataset, start_document: Document, rows: IntArray, anchor_row: int, shift: FloatArray, window: Box
) -> Dataset:
    """Return `data` with `rows` moved by `shift` from their positions in `start_document`.

    On graph paper, `anchor_row` is snapped to a grid point.
    """
    if "paper" not in start_document.view.layers:
        return translate_rows(data, start_document, rows, shift)
    axes = list(start_document.axes)
    origin = np.pad(start_document.data.X[anchor_row, axes], (0, 2 - len(axes)))
    snapped_anchor = snap_to_grid(start_document, origin + shift, window)[: len(axes)]
    X = start_document.data.X[rows]
    positions = X[:, axes] - origin[: len(axes)] + snapped_anchor  # This order keeps the anchor row exact.
    X[:, axes] = _round_to_15_digits(positions) if len(rows) <= _MAX_ROUNDED_ROW_COUNT else positions
    return data.with_rows_moved(rows, X)


def _round_to_15_digits(positions: FloatArray) -> FloatArray:
    """Return `positions` rounded to 15 significant digits, which removes the rounding error of 3 × 0.1."""
    return np.array([float(f"{value + 0.0:.15g}") for value in positions.ravel().tolist()]).reshape(positions.shape)
