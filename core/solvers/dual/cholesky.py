"""The Cholesky factor U of the free points' Gram matrix, K + shift = UᵀU, updated as points are added and removed.

Each point has a slot: a row and a column of U. For a decaying kernel, a row of U ends soon after the diagonal, and
only that band is processed. A point added later gets a full column after the band. A removed point's slot remains,
with a row and a column of the identity.
"""

from typing import NamedTuple

import numpy as np

from marginlab.core.arrays import EPSILON, FloatArray, IntArray
from marginlab.core.jit import register_jit_helper
from marginlab.core.kernels.jit_loops import has_decaying_rows
from marginlab.core.solvers.dual.kernel_cache import KernelRowCache, load_kernel_row
from marginlab.core.solvers.vector_ops import add_scaled_vector, apply_givens_rotation, compute_dot, scale_vector

VACANT = -1
BANDED, USED, OCCUPIED = range(3)
_PANEL_SIZE = 16  # Rows factored together, while they are in the CPU cache.


class CholeskyFactor(NamedTuple):
    U: FloatArray
    points: IntArray  # The point index in each slot, or VACANT.
    band_ends: IntArray  # The end index of each row's band.
    solved_ones: FloatArray  # U⁻ᵀ1
    slot_counts: IntArray  # The slot counts, indexed by BANDED, USED and OCCUPIED.
    scratch: FloatArray
    # Added to K. It changes no step, and puts a polynomial kernel's constant on the scale of its other terms.
    kernel_shift: float


@register_jit_helper()
def allocate_factor(cache: KernelRowCache, capacity: int) -> CholeskyFactor:
    min_diagonal = cache.diagonal[0]
    for diagonal_value in cache.diagonal:
        min_diagonal = min(min_diagonal, diagonal_value)
    points, band_ends, slot_counts = np.empty(capacity, np.int64), np.empty(capacity, np.int64), np.empty(3, np.int64)
    U, solved_ones, scratch = np.empty((capacity, capacity)), np.empty(capacity), np.empty(capacity)
    return CholeskyFactor(
        U,
        points,
        band_ends,
        solved_ones,
        slot_counts,
        scratch,
        0.0 if has_decaying_rows(cache.kernel_params) else min_diagonal,
    )


@register_jit_helper()
def needs_refactorization(factor: CholeskyFactor) -> bool:
    """Return whether `factor` is full, or its appended and vacant slots exceed 4 plus half of its occupied slots."""
    used_count, occupied_count = factor.slot_counts[USED], factor.slot_counts[OCCUPIED]
    change_count = (used_count - factor.slot_counts[BANDED]) + (used_count - occupied_count)
    return bool(change_count > 4 + occupied_count // 2 or used_count == len(factor.points))


@register_jit_helper(inline=False)
def compute_factorization(factor: CholeskyFactor, cache: KernelRowCache, size: int, cancel_flag: FloatArray) -> None:
    """Factor the Gram matrix of the first `size` entries of `factor.points`, which must be in ascending order."""
    U, points, band_ends, slot_counts = factor.U, factor.points, factor.band_ends, factor.slot_counts
    band_end = 0
    for panel_start in range(0, size, _PANEL_SIZE):
        panel_end = min(panel_start + _PANEL_SIZE, size)
        for i in range(panel_start, panel_end):
            load_kernel_row(cache, points[i])
            while band_end < size and points[band_end] < cache.spans[points[i], 1]:
                band_end = min(band_end + 8, size)
        for i in range(panel_start, panel_end):
            row = cache.pool[load_kernel_row(cache, points[i])]
            band_ends[i], factor.solved_ones[i] = band_end, 1.0
            for k in range(panel_start, band_end):
                U[i, k] = row[points[k]] + factor.kernel_shift
        for k in range(0, 0 if cancel_flag[0] else panel_start, 8):
            for i in range(panel_start, min(panel_end, band_ends[k])):
                _subtract_panel(U, k, i, panel_start, band_ends[k])
        for i in range(panel_start, panel_end):
            for k in range(panel_start, i):
                add_scaled_vector(U[i, panel_start:band_end], -U[k, i], U[k, panel_start:band_end])
            pivot = _compute_pivot(U[i, i], cache.diagonal[points[i]] + factor.kernel_shift, size)
            scale_vector(U[i, panel_start:band_end], 1 / pivot)
            U[i, i] = pivot
    slot_counts[BANDED] = slot_counts[USED] = slot_counts[OCCUPIED] = size
    solve_lower(factor, factor.solved_ones)


def _subtract_panel_with_numpy(U: FloatArray, k: int, i: int, start: int, end: int) -> None:
    U[i, start:end] -= U[k : k + 8, i] @ U[k : k + 8, start:end]


@register_jit_helper(numpy_equivalent=_subtract_panel_with_numpy)
def _subtract_panel(U: FloatArray, k: int, i: int, start: int, end: int) -> None:
    """Eliminate rows `k` to `k` + 7 from row `i`. Unrolling makes the loop compute-bound instead of memory-bound."""
    a, b, c, d = U[k, start:end], U[k + 1, start:end], U[k + 2, start:end], U[k + 3, start:end]
    e, f, g, h = U[k + 4, start:end], U[k + 5, start:end], U[k + 6, start:end], U[k + 7, start:end]
    ta, tb, tc, td = U[k, i], U[k + 1, i], U[k + 2, i], U[k + 3, i]
    te, tf, tg, th = U[k + 4, i], U[k + 5, i], U[k + 6, i], U[k + 7, i]
    row = U[i, start:end]
    for j in range(len(row)):
        row[j] -= (ta * a[j] + tb * b[j] + tc * c[j] + td * d[j]) + (te * e[j] + tf * f[j] + tg * g[j] + th * h[j])


@register_jit_helper()
def _compute_pivot(remainder: float, diagonal_value: float, size: int) -> float:
    """Return the pivot for the Schur complement `remainder`, with a floor at the size of rounding error.

    LAPACK would reject a linearly dependent point. A near-zero pivot instead makes the next step long enough to move a
    β to its bound.
    """
    return float(np.sqrt(abs(remainder) + (4 + size / 4) * EPSILON * diagonal_value))


@register_jit_helper(inline=False)
def solve_lower(factor: CholeskyFactor, x: FloatArray) -> None:
    """Replace `x` with U⁻ᵀx."""
    U, banded_count, used_count = factor.U, factor.slot_counts[BANDED], factor.slot_counts[USED]
    for k in range(used_count):
        if x[k] != 0.0:
            band_end, dense_start = factor.band_ends[k], max(banded_count, k + 1)
            x[k] /= U[k, k]
            add_scaled_vector(x[k + 1 : band_end], -x[k], U[k, k + 1 : band_end])
            add_scaled_vector(x[dense_start:used_count], -x[k], U[k, dense_start:used_count])


@register_jit_helper(inline=False)
def solve_upper(factor: CholeskyFactor, x: FloatArray) -> None:
    """Replace `x` with U⁻¹x."""
    U, banded_count, used_count = factor.U, factor.slot_counts[BANDED], factor.slot_counts[USED]
    for k in range(used_count - 1, -1, -1):
        band_end, dense_start = factor.band_ends[k], max(banded_count, k + 1)
        x[k] = (
            x[k]
            - compute_dot(U[k, k + 1 : band_end], x[k + 1 : band_end])
            - compute_dot(U[k, dense_start:used_count], x[dense_start:used_count])
        ) / U[k, k]


@register_jit_helper(inline=False)
def add_point(factor: CholeskyFactor, cache: KernelRowCache, point: int) -> None:
    U, points, used_count = factor.U, factor.points, factor.slot_counts[USED]
    column, row = factor.scratch, cache.pool[load_kernel_row(cache, point)]
    for k in range(used_count):
        is_in_span = cache.spans[point, 0] <= points[k] < cache.spans[point, 1]
        column[k] = row[points[k]] + factor.kernel_shift if is_in_span else 0.0
    solve_lower(factor, column)
    for k in range(used_count):
        U[k, used_count] = column[k]
    diagonal_value = row[point] + factor.kernel_shift
    points[used_count], factor.band_ends[used_count] = point, 0
    U[used_count, used_count] = _compute_pivot(
        diagonal_value - compute_dot(column[:used_count], column[:used_count]), diagonal_value, used_count
    )
    factor.solved_ones[used_count] = (1.0 - compute_dot(column[:used_count], factor.solved_ones[:used_count])) / U[
        used_count, used_count
    ]
    factor.slot_counts[USED] += 1
    factor.slot_counts[OCCUPIED] += 1


@register_jit_helper(inline=False)
def remove_slot(factor: CholeskyFactor, slot: int) -> None:
    """Vacate `slot`, merging its row into the rows below it by Givens rotations."""
    U, band_ends, solved_ones, row = factor.U, factor.band_ends, factor.solved_ones, factor.scratch
    banded_count, used_count = factor.slot_counts[BANDED], factor.slot_counts[USED]
    factor.slot_counts[OCCUPIED] -= 1
    for k in range(used_count):
        row[k] = 0.0
        if k < slot and (slot < band_ends[k] or slot >= banded_count):
            U[k, slot] = 0.0
        if k > slot and (k < band_ends[slot] or k >= banded_count):
            row[k], U[slot, k] = U[slot, k], 0.0
    removed_entry = solved_ones[slot]
    factor.points[slot], U[slot, slot], solved_ones[slot] = VACANT, 1.0, 0.0
    for k in range(slot + 1, used_count):
        if abs(row[k]) > EPSILON * U[k, k]:
            band_end, dense_start = band_ends[k], max(banded_count, k + 1)
            norm = np.sqrt(U[k, k] ** 2 + row[k] ** 2)
            cosine, sine, U[k, k] = U[k, k] / norm, row[k] / norm, norm
            apply_givens_rotation(U[k, k + 1 : band_end], row[k + 1 : band_end], cosine, sine)
            apply_givens_rotation(U[k, dense_start:used_count], row[dense_start:used_count], cosine, sine)
            solved_ones[k], removed_entry = (
                cosine * solved_ones[k] + sine * removed_entry,
                cosine * removed_entry - sine * solved_ones[k],
            )
