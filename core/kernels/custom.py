"""A kernel that the user enters as a formula in x1, x2, …, z1, z2, …, `dot` and `distance`."""

import functools
import itertools
from dataclasses import dataclass
from typing import final

import numpy as np

from marginlab.core.arrays import FloatArray, compute_max_abs, create_ones
from marginlab.core.errors import Refusal
from marginlab.core.expressions import Formula, parse_formula
from marginlab.core.formatting import format_count, format_number, format_vector
from marginlab.core.jit import is_jit_disabled
from marginlab.core.kernels.base import MAX_PRECOMPUTED_ROWS, CompiledKernel, Kernel
from marginlab.core.kernels.formula_analysis import (
    SQUARED_DISTANCE,
    find_compiled_kernel,
    prove_semidefinite,
    prove_symmetric,
    substitute_squared_distance,
)
from marginlab.core.kernels.formula_program import MAX_KERNEL_VALUE, FormulaProgram
from marginlab.core.kernels.jit_loops import KernelOperands, compute_kernel_sum, to_feature_major
from marginlab.core.progress import Monitor
from marginlab.core.validation import MAX_FEATURES

_SYMMETRY_RTOL = 1e-10  # As a fraction of the largest |K|.
_TILE_CELL_COUNT = 2**15  # The intermediate arrays of a tile fit in the L2 cache.
_SQUARE_TILE_SIZE = 224  # In rows. A square tile is faster to write transposed than a wide one.
# Each expression accepts two matrices, as passed by `SVC`, or two rows, as passed by `pairwise_kernels`.
_VARIABLE_SOURCES = {
    "dot": "np.inner(A, B)",
    "distance": "np.sqrt(sum(np.subtract.outer(a, b) ** 2 for a, b in zip(A.T, B.T)))",
    "x": "np.add.outer(A.T[{}], 0 * B.T[0])",
    "z": "np.add.outer(0 * A.T[0], B.T[{}])",
}


@final
@dataclass(frozen=True)
class CustomKernel(Kernel):
    """K(x, z) = `text`. Its Gram matrix may be precomputed, so it has at most `MAX_PRECOMPUTED_ROWS` training rows.

    >>> CustomKernel("(1 + dot)^2").compute_row(np.array([1.0, 2]), np.eye(2)).tolist()
    [4.0, 9.0]
    """

    text: str

    can_be_indefinite = True
    can_be_undefined = True
    has_expensive_rows = True

    @functools.cached_property
    def _parsed_formula(self) -> Formula:
        return parse_formula(self.text, ("dot", "distance"), ("x", "z"), "kernel formula")

    @functools.cached_property
    def _optimized_formula(self) -> Formula:
        return Formula(substitute_squared_distance(self._parsed_formula.root))

    @functools.cached_property
    def _compiled_kernel(self) -> CompiledKernel | None:
        return find_compiled_kernel(self._parsed_formula.root)

    @functools.cached_property
    def _program(self) -> FormulaProgram | None:
        """The program for the compiled loops, or None if the formula is not proven symmetric."""
        is_symmetric = self.is_proven_semidefinite or prove_symmetric(self._parsed_formula.root)
        return FormulaProgram(self._optimized_formula.root) if is_symmetric else None

    @functools.cached_property
    def is_proven_semidefinite(self) -> bool:
        return prove_semidefinite(self._parsed_formula.root)

    @functools.cached_property
    def _constant_diagonal(self) -> FloatArray | None:
        """K(x, x) as an array of one value if K depends only on `distance`, and otherwise None."""
        formula = self._parsed_formula
        return formula.evaluate_at({"distance": np.zeros(1)}) if formula.variables == {"distance"} else None

    @functools.cached_property
    def _max_feature_number(self) -> int:
        """The largest index of an x or z variable, or 0 if there is none."""
        return max([0, *self._parsed_formula.get_indices("x"), *self._parsed_formula.get_indices("z")])

    @property
    def formula(self) -> str:
        return self._parsed_formula.format_text()

    @property
    def definition(self) -> str:
        return f"K(x, z) = {self.formula}"

    def format_sklearn_arguments(self) -> str:
        def format_variable(name: str) -> str:
            return _VARIABLE_SOURCES.get(name) or _VARIABLE_SOURCES[name[0]].format(int(name[1:]) - 1)

        return f"lambda A, B: {self._parsed_formula.to_numpy_source(format_variable)}"

    def compute_gram_matrix(self, A: FloatArray, B: FloatArray) -> FloatArray:
        from scipy.spatial.distance import cdist

        self._check_feature_count(A.shape[1])
        variables = {}
        for name in self._optimized_formula.variables:
            if name == "dot":
                variables[name] = A @ B.T
            elif name in ("distance", SQUARED_DISTANCE):
                variables[name] = cdist(A, B, "euclidean" if name == "distance" else "sqeuclidean")
            else:
                variables[name] = A[:, int(name[1:]) - 1, None] if name[0] == "x" else B[None, :, int(name[1:]) - 1]
        return self._optimized_formula.evaluate_at(variables, (len(A), len(B)))

    def compute_diagonal(self, X: FloatArray) -> FloatArray:
        if self._constant_diagonal is not None:
            return self._constant_diagonal.repeat(len(X))
        self._check_feature_count(X.shape[1])
        variables = {}
        for name in self._parsed_formula.variables:
            if name == "dot":
                variables[name] = np.vecdot(X, X)
            else:
                variables[name] = np.zeros(len(X)) if name == "distance" else X[:, int(name[1:]) - 1]
        return self._parsed_formula.evaluate_at(variables, (len(X),))

    def compute_block(self, centers: FloatArray, columns: FloatArray) -> FloatArray:
        points, block = np.ascontiguousarray(columns.T), np.empty((len(centers), columns.shape[1]))
        tile_size = max(1, _TILE_CELL_COUNT // max(len(points), 1))
        for start_index in range(0, len(centers), tile_size):
            block[start_index : start_index + tile_size] = self.compute_gram_matrix(
                centers[start_index : start_index + tile_size], points
            )
        return block

    def compute_weighted_sum(
        self, columns: FloatArray, centers: FloatArray, weights: FloatArray, monitor: Monitor | None = None
    ) -> FloatArray:
        centers, weights, monitor = centers[weights != 0], weights[weights != 0], monitor or Monitor()
        if operands := self._build_program_operands(centers, columns):
            weighted_sum = compute_kernel_sum(
                operands.columns, operands.centers, weights, operands.params, monitor.cancel_flag
            )
            monitor.raise_if_canceled()
            return weighted_sum
        points, weighted_sum = np.ascontiguousarray(columns.T), np.zeros(columns.shape[1])
        tile_size = max(1, _TILE_CELL_COUNT // max(len(centers), 1))
        for offset in range(0, len(points), tile_size):
            monitor.raise_if_canceled()
            terms = self.compute_gram_matrix(points[offset : offset + tile_size], centers)
            terms *= weights
            weighted_sum[offset : offset + tile_size] = terms.sum(
                axis=1
            )  # Pairwise summation limits the cancellation error.
        return weighted_sum

    def build_dual_operands(self, X: FloatArray, monitor: Monitor | None = None) -> tuple[KernelOperands, FloatArray]:
        """Return the operands of `X` and their Gram diagonal.

        The solver computes rows on demand if `_program` supports `X`. Otherwise the Gram matrix is precomputed.
        """
        operands = self._build_program_operands(X, to_feature_major(X)) if len(X) <= MAX_PRECOMPUTED_ROWS else None
        if operands is None:
            return super().build_dual_operands(X, monitor)
        if self._compiled_kernel:
            operands = self._compiled_kernel.build_operands(X)
        diagonal = self.compute_diagonal(X)
        if (min_diagonal := diagonal.item(diagonal.argmin())) > 0:
            return operands, diagonal
        # The diagonal of an indefinite K can be 0, so one row also estimates the scale of K.
        centers, columns, params = operands
        first_row = compute_kernel_sum(columns, centers[:1], create_ones(1), params, Monitor().cancel_flag)
        shift = max(compute_max_abs(diagonal), compute_max_abs(first_row)) - min_diagonal or 1.0
        return KernelOperands(centers, columns, (*params[:4], shift)), diagonal + shift

    def _build_program_operands(self, centers: FloatArray, columns: FloatArray) -> KernelOperands | None:
        """Return the operands of `_program` for `centers` and `columns`, or None if NumPy must evaluate the formula."""
        self._check_feature_count(len(columns))
        if is_jit_disabled() or not (self._program and centers.size and columns.size):
            return None
        return self._program.build_operands(centers, columns)

    def check_pairs(self, A: FloatArray, B: FloatArray) -> None:
        tile_size = max(1, _TILE_CELL_COUNT // max(len(B), 1))
        for start_index in range(0, len(A) if len(B) else 0, tile_size):
            tile_points = A[start_index : start_index + tile_size]
            self._check_magnitude(self.compute_gram_matrix(tile_points, B), tile_points, B)

    def _check_finite(self, gram_matrix: FloatArray) -> None:
        """Do nothing, because `_compute_square_matrix` has checked each tile."""

    def _compute_square_matrix(self, X: FloatArray, monitor: Monitor) -> FloatArray:
        """Return the Gram matrix of `X`, after checking that it is finite and symmetric."""
        if not self.is_proven_semidefinite:
            return self._compute_checked_matrix(X, monitor)
        gram_matrix = np.empty((len(X), len(X)))
        tile_slices = [slice(start, start + _SQUARE_TILE_SIZE) for start in range(0, len(X), _SQUARE_TILE_SIZE)]
        for rows, columns in itertools.combinations_with_replacement(tile_slices, 2):
            monitor.raise_if_canceled()
            gram_matrix[rows, columns] = tile = self.compute_gram_matrix(X[rows], X[columns])
            if not _is_within_limit(tile):
                return self._compute_checked_matrix(X, monitor)
            if rows != columns:
                gram_matrix[columns, rows] = tile.T
        return gram_matrix

    def _compute_checked_matrix(self, X: FloatArray, monitor: Monitor) -> FloatArray:
        """Return the Gram matrix of `X`. Raise `Refusal` for the first invalid or asymmetric pair, in row order."""
        gram_matrix, tile_size = np.empty((len(X), len(X))), max(1, _TILE_CELL_COUNT // max(len(X), 1))
        for start_index in range(0, len(X), tile_size):
            monitor.raise_if_canceled()
            row_slice = slice(start_index, start_index + tile_size)
            A, B = X[row_slice], X[start_index:]
            tile = self.compute_gram_matrix(A, B)
            self._check_magnitude(tile, A, B)
            if self._max_feature_number and not self._program:  # Any other formula is proven symmetric.
                mirrored_tile = self.compute_gram_matrix(B, A)
                self._check_magnitude(mirrored_tile, B, A)
                self._check_symmetry(tile, mirrored_tile.T, A, B)
            gram_matrix[row_slice, start_index:], gram_matrix[start_index:, row_slice] = tile, tile.T
        return gram_matrix

    def _check_feature_count(self, feature_count: int) -> None:
        if self._max_feature_number > feature_count:
            raise Refusal(
                f"The kernel formula uses feature {self._max_feature_number}, but the data has"
                f" {format_count(feature_count, 'feature')}."
            )

    def _check_magnitude(self, kernel_values: FloatArray, A: FloatArray, B: FloatArray) -> None:
        """Raise `Refusal` if any of `kernel_values`, K(`A`, `B`), is NaN or exceeds ±`MAX_KERNEL_VALUE`."""
        if _is_within_limit(kernel_values):
            return
        i, j = np.argwhere(~(np.abs(kernel_values) <= MAX_KERNEL_VALUE))[0]
        cause = (
            f"is too large ({format_number(kernel_values[i, j])})"
            if np.isfinite(kernel_values[i, j])
            else "is not finite"
        )
        raise Refusal(f"The kernel formula {cause} at x = {format_vector(A[i])}, z = {format_vector(B[j])}.")

    def _check_symmetry(self, values: FloatArray, transposed_values: FloatArray, A: FloatArray, B: FloatArray) -> None:
        """Raise `Refusal` if the finite entries of `values` and `transposed_values`, K(a, b) and K(b, a), differ."""
        with np.errstate(all="ignore"):
            differences = np.abs(values - transposed_values)
        max_value = np.abs(values).max(initial=0.0, where=np.isfinite(values))
        if (is_asymmetric := np.isfinite(differences) & (differences > _SYMMETRY_RTOL * max_value)).any():
            i, j = np.argwhere(is_asymmetric)[0]
            raise Refusal(
                f"The kernel formula is not symmetric: at x = {format_vector(A[i])}, z = {format_vector(B[j])},"
                f" K(x, z) = {format_number(values[i, j], 6)}"
                f" but K(z, x) = {format_number(transposed_values[i, j], 6)}."
            )


def _is_within_limit(kernel_values: FloatArray) -> bool:
    """Return whether no entry of `kernel_values` is NaN or exceeds `MAX_KERNEL_VALUE` in magnitude."""
    return compute_max_abs(kernel_values) <= MAX_KERNEL_VALUE


@functools.lru_cache(maxsize=32)
def validate_kernel_formula(text: str) -> None:
    """Raise `Refusal` if `text` does not parse, has no variable, or is asymmetric on five integer test points."""
    kernel = CustomKernel(text)
    if not kernel._parsed_formula.variables:
        raise Refusal("The kernel formula needs a variable, as in (1 + dot)^2 or exp(-distance^2).")
    if 0 < (feature_count := kernel._max_feature_number) <= MAX_FEATURES:
        points = np.asarray(1 + np.outer(np.arange(5), np.arange(1, feature_count + 1)) % 5, float)
        gram_matrix = kernel.compute_gram_matrix(points, points)
        kernel._check_symmetry(gram_matrix, gram_matrix.T, points, points)
