"""The sigmoid kernel, which is not positive semidefinite."""

import functools
from dataclasses import dataclass
from typing import final

import numpy as np

from marginlab.core.arrays import FloatArray
from marginlab.core.kernels.base import CompiledKernel
from marginlab.core.kernels.dot_product import format_affine_dot_product
from marginlab.core.kernels.jit_loops import SIGMOID_MODE, KernelParams


@final
@dataclass(frozen=True)
class SigmoidKernel(CompiledKernel):
    """K(x, z) = tanh(constant + γ·x·z)."""

    gamma: float
    constant: float

    can_be_indefinite = True
    distance_power = None
    has_leave_one_out_shortcut = False

    @property
    def formula(self) -> str:
        return f"tanh({format_affine_dot_product(self.gamma, self.constant)})"

    @functools.cached_property
    def _jit_params(self) -> KernelParams:
        return SIGMOID_MODE, float(self.gamma), float(self.constant), 1, 0.0

    def format_sklearn_arguments(self) -> str:
        return f'"sigmoid", gamma={self.gamma!r}, coef0={self.constant!r}'

    def compute_row(self, x: FloatArray, points: FloatArray) -> FloatArray:
        return np.asarray(np.tanh(self.constant + self.gamma * (points @ x)), float)

    def compute_diagonal(self, X: FloatArray) -> FloatArray:
        return np.asarray(np.tanh(self.constant + self.gamma * np.einsum("ij,ij->i", X, X)), float)

    def _compute_dual_shift(self, diagonal: FloatArray) -> float:
        return 0.0 if diagonal.min() > 0 else 2 * float(np.abs(diagonal).max()) or 1.0
