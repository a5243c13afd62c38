"""Reference counts are omitted only in functions that neither create nor return an array."""

import sys

import numba
import numpy as np
import pytest

from marginlab.core.jit.helper_compiler import LoopCompiler


def sum_row_tails(matrix, rows):
    total = 0.0
    for row in rows:
        for value in matrix[row, 1:]:
            total += value
    return total


def get_row_tail(matrix, rows):
    return matrix[rows[0], 1:]


def read_allocated_array(matrix, rows):
    return np.zeros(len(rows))[0] + matrix[0, 1]


def read_indexed_copy(matrix, rows):
    return matrix[0][rows][0]


@pytest.mark.parametrize(
    ("function", "has_counts"),
    [(sum_row_tails, False), (get_row_tail, True), (read_allocated_array, True), (read_indexed_copy, True)],
)
def test_only_borrowing_functions_omit_counts_and_none_leaks(function, has_counts):
    compiled_function = numba.njit(pipeline_class=LoopCompiler)(function)
    matrix, rows = np.arange(12.0).reshape(3, 4), np.array([2, 0])
    reference_count = sys.getrefcount(matrix)
    np.testing.assert_array_equal(compiled_function(matrix, rows), function(matrix, rows))
    assert sys.getrefcount(matrix) == reference_count
    (compile_result,) = compiled_function.overloads.values()
    assert compile_result.target_context.enable_nrt == has_counts
