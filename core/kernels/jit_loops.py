"""JIT-compiled loops that evaluate kernels.

The loops take the points of one side as `columns`, a feature-major array, so that they vectorize over the points.
A kernel without a compiled formula runs in precomputed mode: each `center` is that point's row of the Gram matrix,
and `columns` holds the points' indices into such a row.

A custom formula runs in program mode: each `center` is that point's features followed by instructions. Instruction i is
(opcode, left operand, right operand) and writes register i, which holds one value per point.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from marginlab.core.arrays import FloatArray
from marginlab.core.jit import jit_compile, jit_compile_separately, register_jit_helper
from marginlab.core.kernels.elementary_functions import (
    LOG_OF_ZERO,
    MIN_EXP_ARGUMENT,
    compute_exp,
    compute_log,
    compute_power,
    compute_sine,
    compute_tanh,
)
from marginlab.core.tolerance import snap_to_zero

# (mode, gamma, constant, degree, shift), where `shift` is added to K. Opaque outside this package.
# In program mode, `degree` is the number of features that precede the instructions.
KernelParams = tuple[int, float, float, int, float]

DOT_PRODUCT_MODE, RBF_MODE, PRECOMPUTED_MODE, LAPLACIAN_MODE, SIGMOID_MODE, PROGRAM_MODE = range(6)
INSTRUCTION_SIZE = 3
# The left operand of `LOAD_SCALAR` is a value, and that of `LOAD_COLUMN` is a row index of `columns`.
LOAD_DOT, LOAD_SQUARED_DISTANCE, LOAD_SCALAR, LOAD_COLUMN = range(4)
ADD, SUBTRACT, MULTIPLY, DIVIDE, MIN, MAX, ABS, SQRT, EXP, LOG, SIN, COS, TANH = range(4, 17)
_BLOCK_SIZE = 256  # Points per block, so that their sums stay in the L1 cache.
_MIN_DECAY_EXPONENT = -300.0  # Smaller values of a decaying kernel are flushed to 0: subnormal products are slow.
_UNDERFLOW_THRESHOLD = 1e-100  # A smaller sum of RBF values may have lost terms to underflow.


class KernelOperands(NamedTuple):
    """A point set encoded for the compiled loops. Callers may select points, but must not read them as features."""

    centers: FloatArray  # One row per point.
    columns: FloatArray  # One column per point.
    params: KernelParams


def to_feature_major(X: FloatArray) -> FloatArray:
    """Return a C-contiguous copy of `X` with one row per feature."""
    return X.T.copy()


@register_jit_helper()
def has_decaying_rows(params: KernelParams) -> bool:
    """Return whether the kernel of `params` has K(x, x) = 1 and decays to 0 with distance."""
    return params[0] == RBF_MODE or params[0] == LAPLACIAN_MODE


@register_jit_helper()
def is_precomputed(params: KernelParams) -> bool:
    """Return whether `params` selects a stored Gram matrix, whose row and column indices are in `columns`."""
    return params[0] == PRECOMPUTED_MODE


@register_jit_helper()
def is_underflow_possible(params: KernelParams, abs_sum: float) -> bool:
    """Return whether a kernel sum whose absolute terms total `abs_sum` needs `compute_rescaled_sum` for its sign."""
    return params[0] == RBF_MODE and abs_sum < _UNDERFLOW_THRESHOLD


@register_jit_helper()
def compute_rescaled_sum(columns: FloatArray, index: int, weights: FloatArray, params: KernelParams) -> float:
    """Return Σ weight·K at point `index`, divided by the largest RBF value, so that its sign survives underflow."""
    nonzero_indices = weights.nonzero()[0]
    if not len(nonzero_indices):
        return 0.0
    squared_distances = np.zeros(len(nonzero_indices))
    for column in columns:
        squared_distances += (column[nonzero_indices] - column[index]) ** 2
    terms = weights[nonzero_indices] * np.exp(-params[1] * (squared_distances - squared_distances.min()))
    return snap_to_zero(terms.sum(), np.abs(terms).sum())


@register_jit_helper()
def _add_eight_features(
    columns: FloatArray, first_index: int, center: FloatArray, k: int, is_rbf: bool, row: FloatArray
) -> None:
    """Add the squared differences (if `is_rbf`) or the products in features `k` to `k` + 7 to `row`.

    Unrolling keeps the sum in a register.
    """
    point_slice = slice(first_index, first_index + len(row))
    a, b, c, d = (
        columns[k, point_slice],
        columns[k + 1, point_slice],
        columns[k + 2, point_slice],
        columns[k + 3, point_slice],
    )
    e, f, g, h = (
        columns[k + 4, point_slice],
        columns[k + 5, point_slice],
        columns[k + 6, point_slice],
        columns[k + 7, point_slice],
    )
    sa, sb, sc, sd = center[k], center[k + 1], center[k + 2], center[k + 3]
    se, sf, sg, sh = center[k + 4], center[k + 5], center[k + 6], center[k + 7]
    if not is_rbf:
        for j in range(len(row)):
            row[j] += (a[j] * sa + b[j] * sb + c[j] * sc + d[j] * sd) + (e[j] * se + f[j] * sf + g[j] * sg + h[j] * sh)
        return
    for j in range(len(row)):
        ta, tb, tc, td = a[j] - sa, b[j] - sb, c[j] - sc, d[j] - sd
        te, tf, tg, th = e[j] - se, f[j] - sf, g[j] - sg, h[j] - sh
        row[j] += (ta * ta + tb * tb + tc * tc + td * td) + (te * te + tf * tf + tg * tg + th * th)


def _fill_feature_sums_with_numpy(
    columns: FloatArray, first_index: int, center: FloatArray, mode: int, row: FloatArray
) -> None:
    features = columns[: len(center), first_index : first_index + len(row)]
    if mode in (RBF_MODE, LAPLACIAN_MODE):
        terms = np.abs(features - center[:, None]) ** (2 if mode == RBF_MODE else 1)
    else:
        terms = features * center[:, None]
    terms.sum(axis=0, out=row)


@register_jit_helper(inline=False, numpy_equivalent=_fill_feature_sums_with_numpy)
def _fill_feature_sums(columns: FloatArray, first_index: int, center: FloatArray, mode: int, row: FloatArray) -> None:
    """Fill `row` with the squared distances (`RBF_MODE`), L1 distances (`LAPLACIAN_MODE`) or dot products."""
    point_count, is_rbf = len(row), mode == RBF_MODE
    for j in range(point_count):
        row[j] = 0.0
    unrolled_count = len(center) // 8 * 8 if mode != LAPLACIAN_MODE else 0
    for feature in range(0, unrolled_count, 8):
        _add_eight_features(columns, first_index, center, feature, is_rbf, row)
    for feature in range(unrolled_count, len(center), 2):  # Unrolling by two halves the passes over `row`.
        second_feature = min(feature + 1, len(center) - 1)
        first_column, second_column = (
            columns[feature, first_index : first_index + point_count],
            columns[second_feature, first_index : first_index + point_count],
        )
        u, v, is_pair = center[feature], center[second_feature], 1.0 * (second_feature != feature)
        if is_rbf:
            # Subtract before squaring: ‖x‖² − 2x·x′ + ‖x′‖² cancels catastrophically for large values.
            for j in range(point_count):
                row[j] += (first_column[j] - u) * (first_column[j] - u) + is_pair * (second_column[j] - v) * (
                    second_column[j] - v
                )
        elif mode == LAPLACIAN_MODE:
            for j in range(point_count):
                row[j] += abs(first_column[j] - u) + is_pair * abs(second_column[j] - v)
        else:
            for j in range(point_count):
                row[j] += first_column[j] * u + is_pair * v * second_column[j]


_NUMPY_OPERATIONS: dict[int, Callable[[FloatArray, FloatArray], FloatArray]] = {
    ADD: np.add,
    SUBTRACT: np.subtract,
    MULTIPLY: np.multiply,
    DIVIDE: np.divide,
    MIN: np.minimum,
    MAX: np.maximum,
    ABS: lambda x, _: np.abs(x),
    SQRT: lambda x, _: np.sqrt(np.maximum(x, 0.0)),
    EXP: lambda x, _: np.where(x > MIN_EXP_ARGUMENT, np.exp(x), 0.0),
    LOG: lambda x, _: np.where(x > 0, np.log(x), LOG_OF_ZERO),
    SIN: lambda x, _: np.sin(x),
    COS: lambda x, _: np.cos(x),
    TANH: lambda x, _: np.tanh(x),
}


def _apply_operation_with_numpy(opcode: int, left: FloatArray, right: FloatArray, output: FloatArray) -> None:
    output[:] = _NUMPY_OPERATIONS[opcode](left[: len(output)], right[: len(output)])


@register_jit_helper(inline=False, numpy_equivalent=_apply_operation_with_numpy)
def _apply_operation(opcode: int, left: FloatArray, right: FloatArray, output: FloatArray) -> None:
    """Fill `output` with the operation `opcode` on `left` and `right`. Each branch is a separate vectorized loop."""
    point_count = len(output)
    if opcode == ADD:
        for j in range(point_count):
            output[j] = left[j] + right[j]
    elif opcode == SUBTRACT:
        for j in range(point_count):
            output[j] = left[j] - right[j]
    elif opcode == MULTIPLY:
        for j in range(point_count):
            output[j] = left[j] * right[j]
    elif opcode == DIVIDE:
        for j in range(point_count):
            output[j] = left[j] / right[j]
    elif opcode == MIN:
        for j in range(point_count):
            output[j] = min(left[j], right[j])
    elif opcode == MAX:
        for j in range(point_count):
            output[j] = max(left[j], right[j])
    elif opcode == ABS:
        for j in range(point_count):
            output[j] = abs(left[j])
    elif opcode == SQRT:
        for j in range(point_count):
            output[j] = np.sqrt(max(left[j], 0.0))
    elif opcode == EXP:
        for j in range(point_count):
            output[j] = compute_exp(left[j], MIN_EXP_ARGUMENT)
    elif opcode == LOG:
        for j in range(point_count):
            output[j] = compute_log(left[j])
    elif opcode == TANH:
        for j in range(point_count):
            output[j] = compute_tanh(left[j])
    else:
        for j in range(point_count):
            output[j] = compute_sine(left[j], 0.5 if opcode == COS else 0.0)


@jit_compile_separately
def _run_program(
    columns: FloatArray, first_index: int, center: FloatArray, params: KernelParams, row: FloatArray
) -> None:
    """Fill `row` as `fill_kernel_row` does, by running the instructions in `center` on each block of points."""
    registers = np.empty(((len(center) - params[3]) // INSTRUCTION_SIZE, _BLOCK_SIZE))
    _run_instructions(columns, first_index, center, params, registers, row)


@register_jit_helper()
def _run_instructions(
    columns: FloatArray,
    first_index: int,
    center: FloatArray,
    params: KernelParams,
    registers: FloatArray,
    row: FloatArray,
) -> None:
    """Implement `_run_program` in the given `registers`. Without an allocation, numba counts no references."""
    features, code, shift = center[: params[3]], center[params[3] :], params[4]
    for offset in range(0, len(row), _BLOCK_SIZE):
        output_block, start_index = row[offset : offset + _BLOCK_SIZE], first_index + offset
        for index in range(len(registers)):
            address, output = INSTRUCTION_SIZE * index, registers[index, : len(output_block)]
            opcode, left_operand, right_operand = int(code[address]), code[address + 1], code[address + 2]
            if opcode == LOAD_SCALAR:
                for j in range(len(output)):
                    output[j] = left_operand
            elif opcode == LOAD_COLUMN:
                column = columns[int(left_operand), start_index:]
                for j in range(len(output)):
                    output[j] = column[j]
            elif opcode >= ADD:
                _apply_operation(opcode, registers[int(left_operand)], registers[int(right_operand)], output)
            else:
                mode = DOT_PRODUCT_MODE if opcode == LOAD_DOT else RBF_MODE
                _fill_feature_sums(columns, start_index, features, mode, output)
        for j in range(len(output_block)):
            output_block[j] = registers[-1, j] + shift


def enable_program_mode(params: KernelParams) -> None:
    """Link `_run_program` on demand, so that `fill_kernel_row` accepts `params` in `PROGRAM_MODE`."""
    _run_program.request_linking(np.empty((0, 0)), 0, np.empty(0), params, np.empty(0))


def _apply_kernel_function_with_numpy(params: KernelParams, row: FloatArray) -> None:
    mode, gamma, constant, degree, shift = params
    if has_decaying_rows(params):
        row[:] = np.where(-gamma * row > _MIN_DECAY_EXPONENT, np.exp(-gamma * row), 0.0)
    else:
        row[:] = (
            np.tanh(constant + gamma * row) if mode == SIGMOID_MODE else (constant + gamma * row) ** degree
        ) + shift


@register_jit_helper(numpy_equivalent=_apply_kernel_function_with_numpy)
def _apply_kernel_function(params: KernelParams, row: FloatArray) -> None:
    """Replace the feature sums in `row` by the values of the built-in kernel that `params` describes."""
    mode, gamma, constant, degree, shift = params
    point_count = len(row)
    if has_decaying_rows(params):
        for j in range(point_count):
            row[j] = compute_exp(-gamma * row[j], _MIN_DECAY_EXPONENT)
    elif mode == SIGMOID_MODE:
        for j in range(point_count):
            row[j] = compute_tanh(constant + gamma * row[j]) + shift
    else:
        for j in range(point_count):
            row[j] = compute_power(constant + gamma * row[j], degree) + shift


@register_jit_helper(numpy_equivalent=lambda gram_row, indices, row: gram_row.take(indices.astype(np.intp), out=row))
def _gather_stored_values(gram_row: FloatArray, indices: FloatArray, row: FloatArray) -> None:
    """Fill `row` with the entries of `gram_row` at `indices`, which are integers stored as floats."""
    for j in range(len(row)):
        row[j] = gram_row[np.uint32(indices[j])]  # An unsigned index needs no test for wraparound.


@register_jit_helper(inline=False)
def fill_kernel_row(
    columns: FloatArray, first_index: int, center: FloatArray, params: KernelParams, row: FloatArray
) -> None:
    """Fill `row` with K(`center`, x) for the `len(row)` points of `columns` that start at index `first_index`."""
    mode = params[0]
    if mode == PROGRAM_MODE:
        _run_program(columns, first_index, center, params, row)
        return
    if mode == PRECOMPUTED_MODE:
        _gather_stored_values(center, columns[0, first_index : first_index + len(row)], row)
        return
    _fill_feature_sums(columns, first_index, center, mode, row)
    _apply_kernel_function(params, row)


@jit_compile
def fill_kernel_rows(columns: FloatArray, centers: FloatArray, params: KernelParams, rows: FloatArray) -> None:
    for i in range(len(centers)):
        fill_kernel_row(columns, 0, centers[i], params, rows[i])


def _add_compensated_row_with_numpy(
    sums: FloatArray, compensations: FloatArray, weight: float, row: FloatArray
) -> None:
    terms = weight * row - compensations
    updated_sums = sums + terms
    compensations[:], sums[:] = (updated_sums - sums) - terms, updated_sums


@register_jit_helper(numpy_equivalent=_add_compensated_row_with_numpy)
def add_compensated_row(sums: FloatArray, compensations: FloatArray, weight: float, row: FloatArray) -> None:
    """Add `weight`·`row` to `sums` in place by Kahan summation, with the running errors in `compensations`.

    At a large cost, terms of order 1e10 cancel to a sum of order 1.
    """
    for j in range(len(sums)):
        term = weight * row[j] - compensations[j]
        updated_sum = sums[j] + term
        compensations[j] = (updated_sum - sums[j]) - term
        sums[j] = updated_sum


@jit_compile
def compute_kernel_sum(
    columns: FloatArray, centers: FloatArray, weights: FloatArray, params: KernelParams, cancel_flag: FloatArray
) -> FloatArray:
    """Return Σ `weights`·K(x, `centers`) at each point x of `columns`, or a partial sum if `cancel_flag` is set."""
    all_kernel_sums, row_buffer, nonzero_indices = (
        np.zeros(columns.shape[1]),
        np.empty(_BLOCK_SIZE),
        weights.nonzero()[0],
    )
    for first_index in range(0, len(all_kernel_sums), _BLOCK_SIZE):
        kernel_sums = all_kernel_sums[first_index : first_index + _BLOCK_SIZE]
        row, compensations = row_buffer[: len(kernel_sums)], np.zeros(len(kernel_sums))
        for i in nonzero_indices:
            if cancel_flag[0]:
                return all_kernel_sums
            fill_kernel_row(columns, first_index, centers[i], params, row)
            add_compensated_row(kernel_sums, compensations, weights[i], row)
    return all_kernel_sums
