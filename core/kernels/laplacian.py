"""The Laplacian kernel."""

import functools
from dataclasses import dataclass
from typing import final

import numpy as np

from marginlab.core.arrays import FloatArray, create_ones
from marginlab.core.kernels.base import CompiledKernel, format_coefficient
from marginlab.core.kernels.jit_loops import LAPLACIAN_MODE, KernelParams


@final
@dataclass(frozen=True)
class LaplacianKernel(CompiledKernel):
    """K(x, z) = exp(−γ‖x − z‖₁), with the L1 distance as in scikit-learn."""

    gamma: float

    is_local = True
    distance_power = 1
    has_expensive_rows = True
    separability_fix_hint = "a larger γ"

    @property
    def formula(self) -> str:
        return f"exp(−{format_coefficient(self.gamma)}‖x − z‖₁)"

    @functools.cached_property
    def _jit_params(self) -> KernelParams:
        return LAPLACIAN_MODE, float(self.gamma), 0.0, 1, 0.0

    def format_sklearn_arguments(self) -> str:
        # `SVC` passes two matrices to a callable, and `pairwise_kernels` passes two rows. This accepts both.
        distance_source = "sum(abs(np.subtract.outer(a, b)) for a, b in zip(A.T, B.T))"
        return f"lambda A, B: np.exp(-{self.gamma!r} * {distance_source})"

    def compute_row(self, x: FloatArray, points: FloatArray) -> FloatArray:
        return np.asarray(np.exp(-self.gamma * np.abs(points - x).sum(axis=1)), float)

    def compute_diagonal(self, X: FloatArray) -> FloatArray:
        return create_ones(len(X))
