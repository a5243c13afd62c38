"""The RBF (radial, Gaussian) kernel."""

import functools
from dataclasses import dataclass
from typing import final

import numpy as np

from marginlab.core.arrays import FloatArray, create_ones
from marginlab.core.kernels.base import CompiledKernel, format_coefficient
from marginlab.core.kernels.jit_loops import RBF_MODE, KernelParams


@final
@dataclass(frozen=True)
class RBFKernel(CompiledKernel):
    """K(x, z) = exp(−γ‖x − z‖²)."""

    gamma: float

    is_local = True
    has_perturbation_bound = True
    has_cost_path_shortcut = True
    has_expensive_rows = True
    separability_fix_hint = "a larger γ"

    @property
    def formula(self) -> str:
        return f"exp(−{format_coefficient(self.gamma)}‖x − z‖²)"

    @functools.cached_property
    def _jit_params(self) -> KernelParams:
        return RBF_MODE, float(self.gamma), 0.0, 1, 0.0

    def format_sklearn_arguments(self) -> str:
        return f'"rbf", gamma={self.gamma!r}'

    def compute_row(self, x: FloatArray, points: FloatArray) -> FloatArray:
        return np.asarray(np.exp(-self.gamma * np.square(points - x).sum(axis=1)), float)

    def compute_diagonal(self, X: FloatArray) -> FloatArray:
        return create_ones(len(X))
