"""Solve the soft-margin problems of many small pairs of classes in one compiled loop.

For a few hundred rows, the Python code around `solve_problem` takes longer than the dual solver. This loop calls the
same solver and the same certificate. It leaves each pair that it cannot certify to `solve_problem`.
"""

import functools
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray, create_ones
from marginlab.core.decision_functions import BasisExpansion, LinearFunction
from marginlab.core.decision_functions.kernel_expansions import create_kernel_expansion
from marginlab.core.jit import is_jit_disabled, jit_compile, register_jit_helper
from marginlab.core.kernels import Kernel
from marginlab.core.kernels.jit_loops import KernelParams
from marginlab.core.progress import Monitor
from marginlab.core.solvers.certificate import compute_certificate, create_function_tolerance, is_within_rounding_error
from marginlab.core.solvers.dual.kernel_cache import create_subset_cache, estimate_rounding_error, sum_cached_rows
from marginlab.core.solvers.dual.working_set import KKT_TOLERANCE, SMALL_PROBLEM_SIZE, optimize_working_set
from marginlab.core.solvers.vector_ops import compute_dot, gather_values

_MAX_ROUNDING_ERROR = 10 * KKT_TOLERANCE  # Above this, the primal solver may be more accurate.
_MIN_THREADED_ROWS = 3000  # Summed over the pairs. For fewer rows, starting a thread takes longer than it saves.


class PairSolution(NamedTuple):
    function: BasisExpansion  # Positive for the second class of the pair.
    rows: IntArray  # The rows with α > 0, in ascending order.
    beta: FloatArray  # α·y for each of `rows`.
    gap: float


def solve_class_pairs(
    X: FloatArray,
    codes: IntArray,
    row_weights: FloatArray | None,
    kernel: Kernel,
    cost: float,
    pairs: Sequence[tuple[int, int]],
) -> list[PairSolution | None]:
    """Return the certified optimum for each of `pairs` of class indices, or None where `solve_problem` is required.

    `codes` is the class index of each row of `X`, or −1 to exclude the row. `cost` must be finite.
    """
    class_sizes = np.bincount(codes + 1, minlength=2 + max(map(max, pairs)))[1:].tolist()
    pair_sizes = [class_sizes[first] + class_sizes[second] for first, second in pairs]
    is_semidefinite = kernel.is_proven_semidefinite or kernel.has_semidefinite_sample
    if max(pair_sizes) > SMALL_PROBLEM_SIZE or not (min(class_sizes) and is_semidefinite):
        return [None] * len(pairs)
    center = create_ones(len(X)).dot(X) / len(X) if kernel.is_linear else None
    points = X if center is None else X - center
    with np.errstate(all="ignore"):  # Overflow makes the duality gap infinite.
        operands, diagonal = kernel.with_positive_diagonal().build_dual_operands(points)
    rows, betas = np.zeros((len(pairs), max(pair_sizes)), np.int64), np.zeros((len(pairs), max(pair_sizes)))
    certificates, weights = np.zeros((len(pairs), 4)), create_ones(len(X)) if row_weights is None else row_weights
    solve_batch = functools.partial(
        _solve_pairs, *operands, diagonal, codes, weights, float(cost), Monitor().cancel_flag
    )
    outputs = np.array(pairs, np.int64), rows, betas, certificates
    if sum(pair_sizes) < _MIN_THREADED_ROWS or is_jit_disabled():
        solve_batch(*outputs)
    else:
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(solve_batch, *(np.array_split(array, 2) for array in outputs)))

    def build_solution(rows: IntArray, beta: FloatArray, certificate: list[float]) -> PairSolution | None:
        intercept, error_bound, gap, rounding_error = certificate
        if not (rounding_error < _MAX_ROUNDING_ERROR and is_within_rounding_error(gap, rounding_error)):
            return None
        support = beta.nonzero()[0]
        rows, beta = rows[support], beta[support]
        if center is None:
            function = create_kernel_expansion(kernel, points.take(rows, axis=0), beta)
        else:
            function = LinearFunction.from_weights(beta.dot(points.take(rows, axis=0)), 0.0, center)
        tolerance = create_function_tolerance(function, error_bound)
        return PairSolution(function.with_coefficients(function.weights, intercept, tolerance), rows, beta, gap)

    return [
        build_solution(rows[index, :size], betas[index, :size], certificate)
        for index, (size, certificate) in enumerate(zip(pair_sizes, certificates.tolist(), strict=True))
    ]


@jit_compile
def _solve_pairs(
    centers: FloatArray,
    columns: FloatArray,
    kernel_params: KernelParams,
    diagonal: FloatArray,
    codes: IntArray,
    row_weights: FloatArray,
    cost: float,
    cancel_flag: FloatArray,
    pairs: IntArray,
    pair_rows: IntArray,
    betas: FloatArray,
    certificates: FloatArray,
) -> None:
    """For each of `pairs`, fill a row of `pair_rows`, of `betas` and of `certificates`.

    A certificate holds the intercept, the error bound of f, the duality gap and the rounding error.
    """
    buffer = np.empty(betas.shape[1] * betas.shape[1])
    for index in range(len(pairs)):
        rows = pair_rows[index, : _fill_pair_rows(codes, pairs[index, 0], pairs[index, 1], pair_rows[index])]
        size, beta, weights = len(rows), betas[index, : len(rows)], gather_values(row_weights, rows)
        y, g, alpha = np.empty(size), np.empty(size), np.empty(size)
        lower_bounds, upper_bounds = np.empty(size), np.empty(size)
        for k in range(size):
            g[k] = y[k] = 1.0 if codes[rows[k]] == pairs[index, 1] else -1.0
            lower_bounds[k], upper_bounds[k] = min(y[k], 0.0) * cost * weights[k], max(y[k], 0.0) * cost * weights[k]
        cache = create_subset_cache(centers, columns, kernel_params, diagonal, rows, False, buffer)
        optimize_working_set(cache, beta, g, lower_bounds, upper_bounds, 2.0, 0.0, cancel_flag)

        for k in range(size):
            alpha[k] = abs(beta[k])
        kernel_sums, rounding_error = sum_cached_rows(cache, beta), estimate_rounding_error(beta, cache.diagonal)
        norm_squared, unit_margins = compute_dot(beta, kernel_sums), np.full(size, 1.0)
        intercept, error_bound, scale_factor, _, _, gap, _, _, _ = compute_certificate(
            kernel_sums, alpha, y, unit_margins, weights, cost, 0.0, True, norm_squared, rounding_error, 0.0
        )
        for k in range(size):
            beta[k] *= scale_factor
        certificates[index, 0], certificates[index, 1] = intercept, error_bound
        certificates[index, 2], certificates[index, 3] = gap, rounding_error


@register_jit_helper()
def _fill_pair_rows(codes: IntArray, first_class: int, second_class: int, rows: IntArray) -> int:
    """Write the indices of the `codes` that equal `first_class` or `second_class` to `rows`, and return their count."""
    row_count = 0
    for row in range(len(codes)):
        if codes[row] == first_class or codes[row] == second_class:
            rows[row_count] = row
            row_count += 1
    return row_count
