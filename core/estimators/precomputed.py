"""Training on a Gram matrix. Each point has one feature, which is its index in that matrix."""

import functools
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from marginlab.core.arrays import FloatArray, compute_max_abs
from marginlab.core.errors import Refusal
from marginlab.core.kernels import Kernel
from marginlab.core.kernels.definiteness import is_sample_indefinite
from marginlab.core.kernels.jit_loops import PRECOMPUTED_MODE, KernelOperands, compute_kernel_sum, to_feature_major
from marginlab.core.learners.kernel_learner import KernelLearner
from marginlab.core.progress import Monitor

LearnerT = TypeVar("LearnerT", bound=KernelLearner)

_PRECOMPUTED_PARAMS = (PRECOMPUTED_MODE, 0.0, 0.0, 0, 0.0)
_SYMMETRY_RTOL = 1e-5  # As a fraction of the largest |K|. It allows for a matrix that was computed in float32.
_SYMMETRY_SAMPLE_SIZE = 64


class PrecomputedKernel(Kernel):
    """K(i, j) = `gram_matrix`[i, j]. The matrix is never modified, and its size has no limit."""

    can_be_indefinite = True
    has_stored_rows = True

    def __init__(self, gram_matrix: FloatArray, *, is_semidefinite: bool) -> None:
        """Store the finite `gram_matrix`. If `is_semidefinite`, no fit tests it for a negative eigenvalue.

        Raise `Refusal` if `gram_matrix` is not square, or a sample of it is not symmetric.
        """
        if gram_matrix.shape[0] != gram_matrix.shape[1]:
            raise Refusal(f"A precomputed kernel must be a square matrix, but it has the shape {gram_matrix.shape}.")
        stride = 1 + len(gram_matrix) // _SYMMETRY_SAMPLE_SIZE
        sample = gram_matrix[::stride, ::stride].copy()
        if compute_max_abs(differences := sample - sample.T) > _SYMMETRY_RTOL * compute_max_abs(sample):
            i, j = (stride * index for index in divmod(int(np.abs(differences).argmax()), len(sample)))
            raise Refusal(
                f"The kernel must be symmetric, but K[{i}, {j}] = {gram_matrix[i, j]:g}"
                f" and K[{j}, {i}] = {gram_matrix[j, i]:g}."
            )
        self._gram_matrix: FloatArray = np.require(gram_matrix, requirements=["C", "W"])
        self._is_semidefinite = is_semidefinite

    @property
    def is_proven_semidefinite(self) -> bool:
        return self._is_semidefinite

    @functools.cached_property
    def has_semidefinite_sample(self) -> bool:
        return not is_sample_indefinite(self._gram_matrix)  # All class pairs share this one test.

    @property
    def formula(self) -> str:
        return "K[x, z]"

    def compute_gram_matrix(self, A: FloatArray, B: FloatArray) -> FloatArray:
        # A flat `take` is several times faster than indexing with two arrays.
        return self._gram_matrix.take(_to_indices(A)[:, None] * len(self._gram_matrix) + _to_indices(B))

    def compute_diagonal(self, X: FloatArray) -> FloatArray:
        return self._gram_matrix.diagonal()[_to_indices(X)]

    def compute_training_matrix(self, X: FloatArray, monitor: Monitor | None = None) -> FloatArray:
        return self.compute_gram_matrix(X, X)

    def compute_weighted_sum(
        self, columns: FloatArray, centers: FloatArray, weights: FloatArray, monitor: Monitor | None = None
    ) -> FloatArray:
        row_weights = np.bincount(_to_indices(centers), weights, len(self._gram_matrix)).astype(float, copy=False)
        cancel_flag = (monitor or Monitor()).cancel_flag
        return compute_kernel_sum(columns, self._gram_matrix, row_weights, _PRECOMPUTED_PARAMS, cancel_flag)

    def build_dual_operands(self, X: FloatArray, monitor: Monitor | None = None) -> tuple[KernelOperands, FloatArray]:
        """Return the operands and the diagonal at the indices `X`. A positive diagonal avoids copying the matrix."""
        diagonal = self.compute_diagonal(X)
        if diagonal[diagonal.argmin()] > 0:
            return KernelOperands(self._gram_matrix, to_feature_major(X), _PRECOMPUTED_PARAMS), diagonal
        return super().build_dual_operands(X, monitor)


def _to_indices(points: FloatArray) -> NDArray[np.intp]:
    """Return the index in the Gram matrix of each row of `points`."""
    return points[:, 0].astype(np.intp)


def create_precomputed_learner(
    learner_type: type[LearnerT], settings: dict[str, Any], kernel: PrecomputedKernel
) -> LearnerT:
    """Return an instance of `learner_type` with `settings`, whose `kernel_function` is `kernel`."""
    learner = _create_precomputed_type(learner_type)(kernel="custom", **settings)
    vars(learner)["kernel_function"] = kernel
    return cast(LearnerT, learner)


@functools.cache
def _create_precomputed_type(learner_type: type[KernelLearner]) -> type[KernelLearner]:
    """Return a subclass of `learner_type` whose `kernel_function` is an instance attribute."""
    attributes = {"kernel_function": None, "kernel_class": PrecomputedKernel, "__doc__": learner_type.__doc__}
    return type(f"Precomputed{learner_type.__name__}", (learner_type,), attributes)
