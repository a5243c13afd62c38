"""Vector operations for JIT-compiled code, written as loops that compile to SIMD instructions.

Interpreted code calls the `numpy_equivalent` of each loop instead.
"""

import numpy as np

from marginlab.core.arrays import BoolArray, FloatArray, IntArray
from marginlab.core.jit import register_jit_helper

_ROW_MASK = (1 << 24) - 1


@register_jit_helper(allow_reassociation=True, numpy_equivalent=lambda a, b: a.dot(b[: len(a)]))
def compute_dot(a: FloatArray, b: FloatArray) -> float:
    dot_product = 0.0
    for i in range(len(a)):
        dot_product += a[i] * b[i]
    return dot_product


def _add_scaled_vector_with_numpy(target: FloatArray, factor: float, source: FloatArray) -> None:
    if len(target):  # Half of the calls from `cholesky` pass an empty `target`.
        target += factor * source[: len(target)]


@register_jit_helper(numpy_equivalent=_add_scaled_vector_with_numpy)
def add_scaled_vector(target: FloatArray, factor: float, source: FloatArray) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i]


@register_jit_helper(numpy_equivalent=lambda target, source: np.copyto(target, source[: len(target)]))
def copy_vector(target: FloatArray, source: FloatArray) -> None:
    for i in range(len(target)):
        target[i] = source[i]


@register_jit_helper(inline=False, numpy_equivalent=lambda a, b: a - b)
def compute_difference(a: FloatArray, b: FloatArray) -> FloatArray:
    """Return `a` − `b`. This loop compiles much faster than numba's array expression."""
    difference = np.empty(len(a))
    for i in range(len(a)):
        difference[i] = a[i] - b[i]
    return difference


@register_jit_helper(inline=False, numpy_equivalent=lambda values, rows: values[rows])
def gather_values(values: FloatArray, rows: IntArray) -> FloatArray:
    gathered_values = np.empty(len(rows))
    for index in range(len(rows)):
        gathered_values[index] = values[rows[index]]
    return gathered_values


@register_jit_helper(numpy_equivalent=lambda target, factor: np.multiply(target, factor, out=target))
def scale_vector(target: FloatArray, factor: float) -> None:
    for i in range(len(target)):
        target[i] *= factor


def _apply_givens_rotation_with_numpy(a: FloatArray, b: FloatArray, cosine: float, sine: float) -> None:
    if len(a):
        a[:], b[:] = cosine * a + sine * b, cosine * b - sine * a


@register_jit_helper(numpy_equivalent=_apply_givens_rotation_with_numpy)
def apply_givens_rotation(a: FloatArray, b: FloatArray, cosine: float, sine: float) -> None:
    for i in range(len(a)):
        a[i], b[i] = cosine * a[i] + sine * b[i], cosine * b[i] - sine * a[i]


@register_jit_helper()
def to_sortable_bits(value: float) -> int:
    """Return the bits of a nonnegative `value` as an integer with the same order. Integer searches vectorize."""
    return int(np.float64(value).view(np.int64))


@register_jit_helper()
def pack_score_and_row(score: float, row: int) -> int:
    """Return an integer sort key for the positive `score`, to eight digits. A lower `row` has priority on ties."""
    return (to_sortable_bits(score) | _ROW_MASK) - row


def find_max_score_row(scores: FloatArray, is_candidate: BoolArray) -> int:
    """Return the row of the largest of `scores` where `is_candidate` is true, or −1 if there is no candidate.

    Rows are ranked as by `pack_score_and_row`. JIT-compiled code cannot call this function.
    """
    sort_keys = np.where(is_candidate, scores.view(np.int64) | _ROW_MASK, 0)
    row = int(sort_keys.argmax())
    return row if sort_keys[row] else -1


@register_jit_helper()
def unpack_row(sort_key: int) -> int:
    return _ROW_MASK - (sort_key & _ROW_MASK)
