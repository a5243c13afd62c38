"""The linear and polynomial kernels, whose feature spaces are finite."""

import math
from dataclasses import dataclass
from typing import final

import numpy as np

from marginlab.core.arrays import FloatArray
from marginlab.core.formatting import format_number, to_superscript
from marginlab.core.kernels.base import CompiledKernel, Kernel, format_coefficient
from marginlab.core.kernels.jit_loops import DOT_PRODUCT_MODE, KernelParams
from marginlab.core.kernels.monomials import MonomialBasis


class _PowerKernel(CompiledKernel):
    """K(x, z) = (constant + γ·x·z)^degree, for a `constant` of either sign."""

    constant: float
    gamma: float
    degree: int

    distance_power = None

    @property
    def formula(self) -> str:
        return f"({format_affine_dot_product(self.gamma, self.constant)}){to_superscript(self.degree)}"

    @property
    def precision_parameter(self) -> str:
        return "cost" if self.degree == 1 else "degree"

    @property
    def _jit_params(self) -> KernelParams:
        return DOT_PRODUCT_MODE, float(self.gamma), float(self.constant), self.degree, 0.0

    def format_sklearn_arguments(self) -> str:
        return f'"poly", degree={self.degree}, gamma={self.gamma!r}, coef0={self.constant!r}'

    def compute_row(self, x: FloatArray, points: FloatArray) -> FloatArray:
        return (self.constant + self.gamma * (points @ x)) ** self.degree

    def compute_diagonal(self, X: FloatArray) -> FloatArray:
        bases: FloatArray = self.constant + self.gamma * np.vecdot(X, X)
        return bases if self.degree == 1 else bases**self.degree

    def _compute_dual_shift(self, diagonal: FloatArray) -> float:
        if self.constant > 0:
            return 0.0
        return float(np.abs(diagonal).mean() - min(diagonal.min(), 0.0)) or 1.0


class DotProductKernel(_PowerKernel):
    """K(x, z) = (constant + γ·x·z)^degree, with `constant` ≥ 0.

    The primal solver and the worked solution require this form.
    """

    @property
    def is_linear(self) -> bool:
        return self.degree == 1 and self.gamma == 1

    def count_terms(self, feature_count: int) -> int:
        """Return the number of monomials in `feature_count` variables of degree at most `self.degree`."""
        return math.comb(feature_count + self.degree, self.degree)

    def compute_feature_weights(self, monomials: MonomialBasis) -> FloatArray:
        """Return the weight of each of `monomials` in the feature map: K(x, z) = Σ weight²·m(x)·m(z)."""
        degrees = monomials.exponents.sum(axis=1)
        factors = math.sqrt(self.gamma) ** degrees * math.sqrt(self.constant) ** (self.degree - degrees)
        return np.asarray(monomials.kernel_weights * factors, float)


@final
@dataclass(frozen=True)
class LinearKernel(DotProductKernel):
    """K(x, z) = x·z."""

    constant = 0.0
    gamma = 1.0
    degree = 1
    has_perturbation_bound = True

    @property
    def formula(self) -> str:
        return "x·z"

    def format_sklearn_arguments(self) -> str:
        return '"linear"'

    def with_positive_diagonal(self) -> Kernel:
        return PolynomialKernel(1)

    def _compute_dual_shift(self, diagonal: FloatArray) -> float:
        return 0.0  # `with_positive_diagonal` supplies the constant.


@final
@dataclass(frozen=True)
class PolynomialKernel(DotProductKernel):
    """K(x, z) = (constant + γ·x·z)^degree, with `constant` ≥ 0."""

    degree: int
    gamma: float = 1.0
    constant: float = 1.0


@final
@dataclass(frozen=True)
class IndefinitePolynomialKernel(_PowerKernel):
    """K(x, z) = (constant + γ·x·z)^degree, with `constant` < 0. It has no real feature space."""

    degree: int
    gamma: float
    constant: float

    can_be_indefinite = True
    has_leave_one_out_shortcut = False


def format_affine_dot_product(gamma: float, constant: float) -> str:
    """Format constant + γ·x·z.

    >>> format_affine_dot_product(0.5, 0.0), format_affine_dot_product(1.0, 2.0)
    ('0.5 x·z', '2 + x·z')
    """
    product_text = f"{format_coefficient(gamma)} x·z".lstrip()
    return f"{format_number(constant)} + {product_text}" if constant else product_text
