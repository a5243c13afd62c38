"""Kernels: the abstract `Kernel`, the built-in subclasses, and the registry that names them."""

from marginlab.core.kernels.base import MAX_PRECOMPUTED_ROWS, Kernel
from marginlab.core.kernels.custom import CustomKernel
from marginlab.core.kernels.dot_product import DotProductKernel, LinearKernel, PolynomialKernel
from marginlab.core.kernels.jit_loops import to_feature_major
from marginlab.core.kernels.laplacian import LaplacianKernel
from marginlab.core.kernels.monomials import MonomialBasis, build_monomial_basis
from marginlab.core.kernels.rbf import RBFKernel
from marginlab.core.kernels.registry import KERNELS, KernelSpec
from marginlab.core.kernels.sigmoid import SigmoidKernel

__all__ = [
    "KERNELS",
    "MAX_PRECOMPUTED_ROWS",
    "CustomKernel",
    "DotProductKernel",
    "Kernel",
    "KernelSpec",
    "LaplacianKernel",
    "LinearKernel",
    "MonomialBasis",
    "PolynomialKernel",
    "RBFKernel",
    "SigmoidKernel",
    "build_monomial_basis",
    "to_feature_major",
]
