"""A bound on the change in the optimal f when the features are rescaled slightly, without solving again.

A scale ratio multiplies a feature's squared differences. It turns the kernel K into K′, and the optimum β into β′.
Let h = (K′ − K)β, the change in f at fixed β. Each optimum is at least as good as the other for its own kernel, so
with Δ = β′ − β we have ‖Δ‖² ≤ −⟨Δ, h⟩ in the feature space of K′. The sums change by Δ + h, whose norm is then at
most ‖h‖. The intercept is a quantile of y − sums, so it changes no more than the sums do.
"""

import math

import numpy as np

from marginlab.core.arrays import EPSILON, FloatArray
from marginlab.core.jit import jit_compile
from marginlab.core.kernels import Kernel, RBFKernel
from marginlab.core.kernels.jit_loops import KernelParams, fill_kernel_row
from marginlab.core.solvers.vector_ops import compute_dot

_MIN_SCALE_RATIO, _MAX_SCALE_RATIO = 0.6, 2.0  # At a ratio of ½ or less, ‖h‖ is infinite for the RBF kernel.


class PerturbationBound:
    """The bound for a linear or RBF `kernel`, given the training `points` and their optimal `beta`."""

    def __init__(self, points: FloatArray, beta: FloatArray, kernel: Kernel) -> None:
        support_indices = beta.nonzero()[0]
        if not (kernel.is_linear or isinstance(kernel, RBFKernel)):
            raise TypeError(f"No perturbation bound is derived for {kernel!r}. Unset its has_perturbation_bound.")
        self._is_linear, self._beta = kernel.is_linear, beta[support_indices]
        _, self._columns, self._kernel_params = kernel.build_operands(points[support_indices])
        if not self._is_linear:
            self._unscaled_form = self._compute_quadratic_form(np.ones(points.shape[1]))
            self._rounding_error = 16 * EPSILON * float(np.abs(self._beta).sum()) ** 2
        else:
            self._w, self._radius = self._columns @ self._beta, math.sqrt(np.einsum("ij,ij->i", points, points).max())

    def compute_bound(self, x: FloatArray, scale_ratios: FloatArray) -> float:
        """Return a bound on the change in f(`x`) when the features are rescaled by `scale_ratios`.

        Return infinity unless every ratio is between `_MIN_SCALE_RATIO` and `_MAX_SCALE_RATIO`.
        """
        if not all(_MIN_SCALE_RATIO < ratio < _MAX_SCALE_RATIO for ratio in scale_ratios.tolist()):
            return math.inf
        if not self._is_linear:
            return 2 * math.sqrt(
                max(self._compute_quadratic_form(scale_ratios) - self._unscaled_form, 0.0) + self._rounding_error
            )
        h = (scale_ratios - 1) * self._w
        return math.sqrt(_MAX_SCALE_RATIO * (h @ (h / scale_ratios))) * (math.sqrt(x @ x) + self._radius)

    def _compute_quadratic_form(self, scale_ratios: FloatArray) -> float:
        return _compute_rbf_quadratic_form(self._columns, self._beta, self._kernel_params, scale_ratios)


@jit_compile
def _compute_rbf_quadratic_form(
    columns: FloatArray, beta: FloatArray, kernel_params: KernelParams, scale_ratios: FloatArray
) -> float:
    """Return βᵀ(K′ + K″)β, the part of ‖h‖² = βᵀ(K′ − 2K + K″)β that depends on `scale_ratios`.

    The Fourier transform of K″ is that of K squared, divided by that of K′. So K″ is an RBF kernel too, scaled in the
    opposite direction and with a different amplitude.
    """
    scaled_columns, row_buffer, quadratic_form = np.empty(columns.shape), np.empty(len(beta)), 0.0
    for is_inverse in (False, True):
        amplitude = 1.0
        for feature in range(len(scale_ratios)):
            forward_factor, inverse_factor = np.sqrt(scale_ratios[feature]), 1 / np.sqrt(2 - 1 / scale_ratios[feature])
            factor, amplitude = (
                (inverse_factor, amplitude * forward_factor * inverse_factor) if is_inverse else (forward_factor, 1.0)
            )
            for j in range(len(beta)):
                scaled_columns[feature, j] = factor * (
                    columns[feature, j] - columns[feature, 0]
                )  # Centering preserves the precision of features with a large offset.
        for i in range(len(beta)):
            fill_kernel_row(
                scaled_columns, 0, scaled_columns[:, i], kernel_params, row_buffer[: (i + 15) // 16 * 16]
            )  # Padded to full SIMD vectors, for speed.
            quadratic_form += amplitude * beta[i] * (beta[i] + 2 * compute_dot(beta[:i], row_buffer[:i]))
    return quadratic_form
