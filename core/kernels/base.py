"""The abstract kernel, and the base class of kernels that have a compiled formula."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from marginlab.core.arrays import FloatArray, compute_max_abs
from marginlab.core.errors import BeyondPrecision, Refusal
from marginlab.core.formatting import format_number
from marginlab.core.jit import is_jit_disabled
from marginlab.core.kernels.jit_loops import (
    PRECOMPUTED_MODE,
    KernelOperands,
    KernelParams,
    compute_kernel_sum,
    fill_kernel_rows,
    to_feature_major,
)
from marginlab.core.progress import Monitor

MAX_PRECOMPUTED_ROWS = 5000  # The Gram matrix takes 200 MB, and the dual solver holds up to three arrays of that size.
_BATCH_CELL_COUNT = 2**21  # Point pairs times features per call of `compute_gram_matrix`, which may broadcast them.


class Kernel(ABC):
    """An immutable, symmetric function K(x, z), which is positive semidefinite unless `can_be_indefinite` is set.

    A subclass must define `compute_gram_matrix`. Every other method has a correct default, which a subclass may
    override for speed. By default, training precomputes the Gram matrix of up to `MAX_PRECOMPUTED_ROWS` rows.

    Attributes
    ----------
    is_local : bool
        K(x, x) = 1, and K decays to 0 with distance.
    can_be_indefinite : bool
        A Gram matrix may have a negative eigenvalue, so each fit tests for one unless `is_proven_semidefinite`.
    can_be_undefined : bool
        K may not be finite at some points, which `check_pairs` detects.
    distance_power : int or None
        The power of the distance that γ multiplies, which determines its estimate. If None, γ defaults to 1.
    has_leave_one_out_shortcut : bool
        Leave-one-out may update the full fit decrementally instead of refitting.
    has_perturbation_bound : bool
        `PerturbationBound` bounds the change in f when the features are rescaled.
    has_cost_path_shortcut : bool
        Cross-validation may share one Gram matrix among all folds and costs.
    has_expensive_rows : bool
        With many features, caching the whole Gram matrix is faster than recomputing rows for each working set.
    has_stored_rows : bool
        Reading a Gram matrix row takes no arithmetic, so that decomposing a problem of moderate size saves nothing.
    separability_fix_hint : str
        The remedy that the error message suggests if the hard margin is below the precision of float64.
    """

    is_local: ClassVar[bool] = False
    can_be_indefinite: ClassVar[bool] = False
    can_be_undefined: ClassVar[bool] = False
    distance_power: ClassVar[int | None] = 2
    has_leave_one_out_shortcut: ClassVar[bool] = False
    has_perturbation_bound: ClassVar[bool] = False
    has_cost_path_shortcut: ClassVar[bool] = False
    has_expensive_rows: ClassVar[bool] = False
    has_stored_rows: ClassVar[bool] = False
    separability_fix_hint: ClassVar[str] = "standardizing"

    def __init_subclass__(cls) -> None:
        # A subclass of a built-in kernel would inherit its compiled formula, and train with the wrong K.
        for base in cls.__bases__:
            if getattr(base, "__final__", False):
                raise TypeError(f"{cls.__name__} cannot subclass {base.__name__}, which is final. Subclass Kernel.")

    @abstractmethod
    def compute_gram_matrix(self, A: FloatArray, B: FloatArray) -> FloatArray:
        """Return the matrix of K(a, b), with a row for each row of `A` and a column for each row of `B`."""

    @property
    def is_proven_semidefinite(self) -> bool:
        """Whether every Gram matrix is known to be positive semidefinite, so that no fit needs to test one."""
        return not self.can_be_indefinite

    @property
    def has_semidefinite_sample(self) -> bool:
        """Whether a sample of the Gram matrix has already passed the test that would precede each fit."""
        return False

    @property
    def is_linear(self) -> bool:
        """Whether K is x·z plus a constant, so that the decision boundary is a hyperplane."""
        return False

    @property
    def formula(self) -> str:
        """The right-hand side of "K(x, z) = …", for display."""
        return f"{type(self).__name__}(x, z)"

    @property
    def definition(self) -> str:
        """The equation that defines K, for display."""
        return f"K(x, z) = {self.formula}"

    @property
    def precision_parameter(self) -> str:
        """The parameter that an error message suggests lowering if a fit exceeds the precision of float64."""
        return "cost"

    def format_definition(self, *, is_standardized: bool) -> tuple[str, ...]:
        """Return the lines that define K on a formula card, with a note on the scaling if `is_standardized`."""
        return (self.definition, "with x standardized inside K") if is_standardized else (self.definition,)

    def format_sklearn_arguments(self) -> str:
        """Return the source text that follows `kernel=` in `SVC`, or `metric=` in `pairwise_kernels`."""
        raise Refusal(f"scikit-learn has no kernel that matches K(x, z) = {self.formula}.")

    def with_positive_diagonal(self) -> "Kernel":
        """Return the kernel for the dual solver: this kernel plus an optional constant, which the intercept absorbs."""
        return self

    def compute_row(self, x: FloatArray, points: FloatArray) -> FloatArray:
        """Return K(`x`, z) for each row z of `points`. It is called on mouse hover, so it must not trigger the JIT."""
        return np.asarray(self.compute_gram_matrix(x[None], points)[0], float)

    def compute_diagonal(self, X: FloatArray) -> FloatArray:
        """Return K(x, x) for each row of `X`."""
        return np.array([self.compute_row(x, x[None])[0] for x in X], float)

    def compute_block(self, centers: FloatArray, columns: FloatArray) -> FloatArray:
        """Return the Gram matrix between the rows of `centers` and the feature-major points `columns`."""
        return self._compute_in_batches(centers, columns.T, Monitor())

    def compute_weighted_sum(
        self, columns: FloatArray, centers: FloatArray, weights: FloatArray, monitor: Monitor | None = None
    ) -> FloatArray:
        """Return Σ `weights`·K(x, `centers`) at each point x of the feature-major `columns`."""
        is_nonzero = weights != 0
        weighted_sum, compensation = np.zeros(columns.shape[1]), np.zeros(columns.shape[1])
        rows = self._iterate_rows(centers[is_nonzero], columns.T, monitor or Monitor())
        for weight, row in zip(weights[is_nonzero], rows, strict=True):  # Kahan summation, as in `compute_kernel_sum`.
            term = weight * row - compensation
            updated_sum = weighted_sum + term
            weighted_sum, compensation = updated_sum, (updated_sum - weighted_sum) - term
        return weighted_sum

    def compute_training_matrix(self, X: FloatArray, monitor: Monitor | None = None) -> FloatArray:
        """Return the Gram matrix of `X`.

        Raise `Refusal` if `X` has more than `MAX_PRECOMPUTED_ROWS` rows, or if an entry of the matrix is not finite.
        """
        if len(X) > MAX_PRECOMPUTED_ROWS:
            raise Refusal(
                f"The kernel {self.formula} is limited to {MAX_PRECOMPUTED_ROWS:,} training rows, and this fit has"
                f" {len(X):,}. Use fewer rows, or a built-in kernel."
            )
        gram_matrix = self._compute_square_matrix(X, monitor or Monitor())
        self._check_finite(gram_matrix)
        return gram_matrix

    def check_pairs(self, A: FloatArray, B: FloatArray) -> None:
        """Raise `Refusal` if K is not finite at some pair of a row of `A` and a row of `B`."""
        for row in self._iterate_rows(A, B, Monitor()):
            self._check_finite(row)

    def _check_finite(self, gram_matrix: FloatArray) -> None:
        if not np.isfinite(gram_matrix).all():
            raise BeyondPrecision(f"The kernel {self.formula} is not finite on these points. Try standardizing.")

    def _compute_square_matrix(self, X: FloatArray, monitor: Monitor) -> FloatArray:
        return self._compute_in_batches(X, X, monitor)

    def build_operands(self, X: FloatArray, monitor: Monitor | None = None) -> KernelOperands:
        """Encode the training points `X` for the compiled loops."""
        gram_matrix = self.compute_training_matrix(X, monitor)
        return KernelOperands(gram_matrix, np.arange(len(X), dtype=float)[None], (PRECOMPUTED_MODE, 0.0, 0.0, 0, 0.0))

    def build_dual_operands(self, X: FloatArray, monitor: Monitor | None = None) -> tuple[KernelOperands, FloatArray]:
        """Return the operands of `X` and their Gram diagonal, for the dual solver, which divides by that diagonal.

        If the diagonal is not positive, a constant is added to K. Since Σβ = 0, it does not change Σβ·K.
        """
        operands = self.build_operands(X, monitor)
        gram_matrix = operands.centers
        if gram_matrix.diagonal().min() <= 0:
            gram_matrix += compute_max_abs(gram_matrix) or 1.0
        return operands, gram_matrix.diagonal().copy()

    def _iterate_rows(self, A: FloatArray, B: FloatArray, monitor: Monitor) -> Iterator[FloatArray]:
        """Yield each row of the Gram matrix K(`A`, `B`), computed in batches of about `_BATCH_CELL_COUNT` cells."""
        batch_size = max(1, _BATCH_CELL_COUNT // max(B.size, 1))
        for start_index in range(0, len(A), batch_size):
            monitor.raise_if_canceled()
            yield from self.compute_gram_matrix(A[start_index : start_index + batch_size], B)

    def _compute_in_batches(self, A: FloatArray, B: FloatArray, monitor: Monitor) -> FloatArray:
        gram_matrix = np.empty((len(A), len(B)))
        for index, row in enumerate(self._iterate_rows(A, B, monitor)):
            gram_matrix[index] = row
        return gram_matrix


class CompiledKernel(Kernel):
    """A kernel whose formula is a mode of `fill_kernel_row`. It needs no stored Gram matrix, and has no row limit."""

    has_leave_one_out_shortcut = True

    @property
    @abstractmethod
    def _jit_params(self) -> KernelParams: ...

    @abstractmethod
    def compute_row(self, x: FloatArray, points: FloatArray) -> FloatArray: ...

    def compute_gram_matrix(self, A: FloatArray, B: FloatArray) -> FloatArray:
        return np.array([self.compute_row(x, B) for x in A]).reshape(len(A), len(B))

    def compute_block(self, centers: FloatArray, columns: FloatArray) -> FloatArray:
        if columns.shape[1] == 1:
            return self.compute_row(columns[:, 0], centers)[:, None]
        if is_jit_disabled():
            return self.compute_gram_matrix(centers, columns.T)
        gram_block = np.empty((len(centers), columns.shape[1]))
        fill_kernel_rows(columns, centers, self._jit_params, gram_block)
        return gram_block

    def compute_weighted_sum(
        self, columns: FloatArray, centers: FloatArray, weights: FloatArray, monitor: Monitor | None = None
    ) -> FloatArray:
        monitor = monitor or Monitor()
        weighted_sum = compute_kernel_sum(columns, centers, weights, self._jit_params, monitor.cancel_flag)
        monitor.raise_if_canceled()
        return weighted_sum

    def build_operands(self, X: FloatArray, monitor: Monitor | None = None) -> KernelOperands:
        return KernelOperands(X, to_feature_major(X), self._jit_params)

    def build_dual_operands(self, X: FloatArray, monitor: Monitor | None = None) -> tuple[KernelOperands, FloatArray]:
        diagonal = self.compute_diagonal(X)
        shift = self._compute_dual_shift(diagonal)
        return KernelOperands(X, to_feature_major(X), (*self._jit_params[:4], shift)), diagonal + shift

    def _compute_square_matrix(self, X: FloatArray, monitor: Monitor) -> FloatArray:
        return self.compute_block(np.require(X, requirements=["C", "W"]), to_feature_major(X))

    def _compute_dual_shift(self, diagonal: FloatArray) -> float:
        """Return the constant to add to K so that the Gram `diagonal` is positive."""
        return 0.0


def format_coefficient(value: float) -> str:
    """Format `value` as the coefficient of a symbol. Return "" if the formatted number is "1"."""
    text = format_number(value)
    return "" if text == "1" else text
