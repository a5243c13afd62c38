"""A cache of Gram matrix rows, each computed on first use.

A cache may have several variables per point. Variable k belongs to point k mod n, whose variables share one row.
A stored Gram matrix is never copied: `centers` is the whole matrix, and `columns` selects the points. Its first
row has their column indices in that matrix, and its last row has their row indices.
"""

import math
from typing import NamedTuple

import numpy as np

from marginlab.core.arrays import EPSILON, FloatArray, IntArray
from marginlab.core.jit import register_jit_helper
from marginlab.core.kernels import Kernel, to_feature_major
from marginlab.core.kernels.jit_loops import (
    KernelParams,
    add_compensated_row,
    fill_kernel_row,
    has_decaying_rows,
    is_precomputed,
)
from marginlab.core.progress import Monitor
from marginlab.core.solvers.vector_ops import add_scaled_vector, copy_vector, gather_values

_NEGLIGIBLE_KERNEL_VALUE = EPSILON / 4  # An RBF value below this changes no sum.


class KernelRowCache(NamedTuple):
    centers: FloatArray  # The first three fields are those of `KernelOperands`.
    columns: FloatArray
    kernel_params: KernelParams
    diagonal: FloatArray  # K(x, x) for each variable.
    pool: FloatArray  # Storage for some or all of the rows.
    pool_indices: IntArray  # Each variable's row in `pool`, or −1. An extra last entry counts the rows in use.
    spans: IntArray  # The start and end index of each computed row. K is negligible outside that range.


def create_row_cache(
    X: FloatArray, kernel: Kernel, pool: FloatArray | None = None, monitor: Monitor | None = None
) -> KernelRowCache:
    """Return an empty cache for the points `X`. `pool` has a column per variable.

    By default, each point has one variable, and `pool` has capacity for the whole Gram matrix.
    """
    operands, diagonal = kernel.build_dual_operands(X, monitor)
    if pool is None:
        return allocate_row_cache(*operands, diagonal, np.empty((len(X), len(X))))
    return allocate_row_cache(*operands, np.concatenate([diagonal] * (pool.shape[1] // len(X))), pool)


@register_jit_helper()
def allocate_row_cache(
    centers: FloatArray, columns: FloatArray, kernel_params: KernelParams, diagonal: FloatArray, pool: FloatArray
) -> KernelRowCache:
    pool_indices = np.full(len(diagonal) + 1, -1)
    pool_indices[-1] = 0
    return KernelRowCache(
        centers, columns, kernel_params, diagonal, pool, pool_indices, np.empty((len(diagonal), 2), np.int64)
    )


@register_jit_helper()
def create_subset_cache(
    centers: FloatArray,
    columns: FloatArray,
    kernel_params: KernelParams,
    diagonal: FloatArray,
    variables: IntArray,
    is_every_variable: bool,
    buffer: FloatArray,
) -> KernelRowCache:
    """Return an empty cache for `variables`, with its pool in the flat `buffer`.

    The first three parameters are the `KernelOperands` of all points. If `is_every_variable`, they are not copied.
    """
    size, all_centers, all_columns = len(variables), centers, columns
    if not is_every_variable:
        has_shared_centers = is_precomputed(kernel_params)
        columns = np.empty((len(all_columns), size))
        if not has_shared_centers:
            centers = np.empty((size, all_centers.shape[1]))
        rows = np.empty(size, np.uint64)  # An unsigned index needs no test for wraparound.
        for index in range(size):
            rows[index] = variables[index] % all_columns.shape[1]
            if not has_shared_centers:
                copy_vector(centers[index], all_centers[rows[index]])
        for k in range(len(columns)):
            for index in range(size):
                columns[k, index] = all_columns[k, rows[index]]
    pool = buffer[: size * size].reshape(size, size)
    return allocate_row_cache(centers, columns, kernel_params, gather_values(diagonal, variables), pool)


def compute_locality_order(X: FloatArray) -> IntArray:
    """Return the order of `X` along its highest-variance feature, which keeps a narrow RBF kernel's spans short."""
    columns = to_feature_major(X)
    return np.argsort(columns[columns.var(axis=1).argmax()])


@register_jit_helper()
def get_center_index(cache: KernelRowCache, point_index: int) -> int:
    """Return the row of `cache.centers` that encodes the point `point_index`."""
    return int(cache.columns[-1, point_index]) if is_precomputed(cache.kernel_params) else point_index


@register_jit_helper()
def load_kernel_row(cache: KernelRowCache, i: int) -> int:
    """Return the index in `cache.pool` of the row of variable `i`, after computing that row if it is not cached.

    Returning the row itself would make every caller count references (see `jit.borrowing`).
    """
    if cache.pool_indices[i] < 0:
        _compute_kernel_row(cache, i)
    return int(cache.pool_indices[i])


@register_jit_helper(inline=False)
def _compute_kernel_row(cache: KernelRowCache, i: int) -> None:
    pool_indices, is_decaying = cache.pool_indices, has_decaying_rows(cache.kernel_params)
    point_count, pool_index = cache.columns.shape[1], pool_indices[-1]
    pool_indices[-1] += 1
    row = cache.pool[pool_index]
    center = cache.centers[get_center_index(cache, i % point_count)]
    fill_kernel_row(cache.columns, 0, center, cache.kernel_params, row[:point_count])
    for first_index in range(point_count, len(row), point_count):
        copy_vector(row[first_index : first_index + point_count], row)
    span_start, span_end = 0, len(row)
    while is_decaying and row[span_start] < _NEGLIGIBLE_KERNEL_VALUE:  # K(x, x) = 1 stops both searches.
        span_start += 1
    while is_decaying and row[span_end - 1] < _NEGLIGIBLE_KERNEL_VALUE:
        span_end -= 1
    for variable in range(i % point_count, len(row), point_count):
        pool_indices[variable], cache.spans[variable, 0], cache.spans[variable, 1] = pool_index, span_start, span_end


@register_jit_helper()
def add_scaled_kernel_row(target: FloatArray, factor: float, cache: KernelRowCache, i: int) -> None:
    row = cache.pool[load_kernel_row(cache, i)]
    span_start, span_end = cache.spans[i, 0], cache.spans[i, 1]
    add_scaled_vector(target[span_start:span_end], factor, row[span_start:span_end])


@register_jit_helper()
def sum_cached_rows(cache: KernelRowCache, coefficients: FloatArray) -> FloatArray:
    """Return Σ `coefficients`·K at each point of `cache`, by Kahan summation. `cache` must have a row per point."""
    kernel_sums, compensations = np.zeros(len(coefficients)), np.zeros(len(coefficients))
    for i in range(len(coefficients)):
        if coefficients[i] != 0:
            add_compensated_row(
                kernel_sums, compensations, coefficients[i], cache.pool[load_kernel_row(cache, i)][: len(kernel_sums)]
            )
    return kernel_sums


@register_jit_helper()
def reserve_two_rows(cache: KernelRowCache) -> None:
    """Evict every row from `cache` if `cache.pool` has no capacity for two more rows."""
    pool, pool_indices = cache.pool, cache.pool_indices
    if len(pool) < len(pool_indices) - 1 and pool_indices[-1] + 2 > len(pool):
        for i in range(len(pool_indices)):
            pool_indices[i] = -1
        pool_indices[-1] = 0


def _estimate_rounding_error_with_numpy(beta: FloatArray, diagonal: FloatArray) -> float:
    return 4 * EPSILON * math.sqrt(max((beta * diagonal).dot(beta * max(diagonal[diagonal.argmax()], 0.0)), 0.0))


@register_jit_helper(numpy_equivalent=_estimate_rounding_error_with_numpy)
def estimate_rounding_error(beta: FloatArray, diagonal: FloatArray) -> float:
    """Return the expected absolute rounding error of Σ `beta`·K, given the `diagonal` of the Gram matrix."""
    max_diagonal, squared_term_sum = 0.0, 0.0
    for diagonal_value in diagonal:
        max_diagonal = max(max_diagonal, diagonal_value)
    for k in range(len(beta)):
        squared_term_sum += (beta[k] * diagonal[k]) * (beta[k] * max_diagonal)  # β² alone can underflow.
    return 4 * EPSILON * math.sqrt(squared_term_sum)
