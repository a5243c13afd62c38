"""The parameters that every kernel learner shares."""

import functools
import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from marginlab.core.arrays import BoolArray, FloatArray, compute_max_abs
from marginlab.core.errors import Refusal
from marginlab.core.kernels import KERNELS, MAX_PRECOMPUTED_ROWS, Kernel
from marginlab.core.kernels.custom import validate_kernel_formula
from marginlab.core.kernels.definiteness import compute_min_eigenvalue
from marginlab.core.kernels.registry import KernelDomain, KernelLabels
from marginlab.core.learners.base import Learner
from marginlab.core.models import BinaryProblem, Model
from marginlab.core.parameters import NumericRange, ParameterSpec, TextDomain, declare_parameter, get_parameter_specs
from marginlab.core.preprocessing import compute_leave_one_out_stds, compute_nonconstant_stds, has_scale_mismatch
from marginlab.core.tolerance import snap_array_to_zero
from marginlab.core.validation import validate_points
from marginlab.core.weighting import validate_sample_weights

AUTO_PARAMS = {"gamma": None, "standardize": None}  # The values that make both parameters automatic.
_KERNEL_DOMAIN = KernelDomain(KernelLabels())
_DUAL_COEFFICIENT_RTOL = 1e-10
_MAX_CHECKED_ROWS = 300
_GAMMA_RANGE = NumericRange(1e-30, 1e30)


def declare_kernel(default: str) -> Any:
    """Return a new field for the parameter `kernel`, whose default is the kernel named `default`."""
    return declare_parameter(
        default,
        "Kernel",
        _KERNEL_DOMAIN,
        "The similarity between points, which determines the possible shapes of the decision boundary.",
        is_main=True,
        is_dropdown=True,
    )


@dataclass(frozen=True, kw_only=True)
class KernelLearner(Learner):
    """A learner whose `kernel` parameter names an entry of `KERNELS`."""

    kernel: str = declare_kernel("linear")
    kernel_formula: str = declare_parameter(
        "(1 + dot)^2",
        "K(x, z)",
        TextDomain(validate_kernel_formula),
        "The custom kernel: a symmetric formula in x1, x2, …, z1, z2, …, dot (x·z) and distance (‖x − z‖).",
        short_name="kernel formula",
        is_main=True,
        is_applicable=lambda self: self.has_kernel_parameter("kernel_formula"),
    )
    degree: int = declare_parameter(
        3,
        "Degree",
        NumericRange(1, 10, is_integer=True),
        "The power d in (coef0 + γ x·z)^d.",
        slider_labels=("linear", "flexible"),
        sweep_range=NumericRange(1, 10, is_integer=True),
        grid=(1, 2, 3, 4, 5, 6),
        is_main=True,
        is_applicable=lambda self: self.has_kernel_parameter("degree"),
    )
    gamma: float | None = declare_parameter(
        None,
        "Gamma γ",
        _GAMMA_RANGE,
        "How fast the RBF kernel exp(−γ‖x − z‖²) or the Laplacian kernel exp(−γ‖x − z‖₁) decays with distance, "
        "estimated from the data by default. In a polynomial or sigmoid kernel, the factor of x·z, 1 by default.",
        slider_range=NumericRange(1e-4, 1e4, is_log=True),
        sweep_range=NumericRange(0.01, 100, is_log=True),
        grid=(0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100),
        is_main=True,
        is_applicable=lambda self: self.has_kernel_parameter("gamma"),
    )
    coef0: float = declare_parameter(
        1.0,
        "Constant coef0",
        NumericRange(-1e12, 1e12),
        "The constant in the polynomial kernel (coef0 + γ x·z)^d and the sigmoid kernel tanh(coef0 + γ x·z). "
        "scikit-learn's default is 0.",
        slider_range=NumericRange(-5, 5),
        sweep_range=NumericRange(0, 5),
        grid=(0, 0.5, 1, 2, 5),
        is_applicable=lambda self: self.has_kernel_parameter("coef0"),
    )
    sigma: float | None = declare_parameter(
        None,
        "Width σ",
        NumericRange(1e-15, 7e14),
        "Sets the RBF kernel's γ to 1/(2σ²). Only γ is stored.",
        slider_range=NumericRange(1e-2, 1e2, is_log=True),
        is_applicable=lambda self: self.kernel == "radial",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.sigma is None:
            return
        if self.kernel == "radial":
            if self.gamma is not None:
                raise Refusal("Give gamma or sigma, not both: γ = 1/(2σ²).")
            object.__setattr__(self, "gamma", 0.5 / self.sigma**2)
        object.__setattr__(self, "sigma", None)

    def with_settings(self, /, **changes: Any) -> Self:
        """Return a copy with `changes` applied. A new `kernel` or `sigma` resets `gamma`, unless `changes` sets it.

        γ has a different meaning in each kernel. It is preserved between the RBF kernel and a kernel that has no γ.

        >>> from marginlab.core import SVM
        >>> SVM(kernel="radial", gamma=5).with_settings(kernel="polynomial").effective_gamma
        1.0
        """
        kernel = _KERNEL_DOMAIN.validate_value("Kernel", changes.get("kernel", self.kernel))
        is_gamma_kept = kernel == self.kernel or all(
            name == "radial" or "gamma" not in KERNELS[name].parameter_names for name in (kernel, self.kernel)
        )
        if not is_gamma_kept or (kernel == "radial" and changes.get("sigma") is not None):
            changes = {"gamma": None} | changes
        return super().with_settings(**changes)

    def get_active_parameters(self) -> dict[str, ParameterSpec]:
        """Return the parameters that apply at the current values, with the selected kernel's γ slider labels."""
        specs = super().get_active_parameters()
        return specs | {"gamma": _create_gamma_spec(KERNELS[self.kernel].gamma_labels)} if "gamma" in specs else specs

    @property
    def effective_gamma(self) -> float | None:
        """`gamma`, or its default of 1 for a kernel that does not estimate it from the data."""
        return 1.0 if self.gamma is None and not self.has_estimable_gamma else self.gamma

    @property
    def effective_sigma(self) -> float | None:
        """The RBF kernel width σ for which `gamma` = 1/(2σ²), or None if `gamma` is None."""
        return math.sqrt(0.5 / self.gamma) if self.gamma else None

    @property
    def has_estimable_gamma(self) -> bool:
        return self.has_kernel_parameter("gamma") and self.kernel_class.distance_power is not None

    @property
    def is_linear(self) -> bool:
        return KERNELS[self.kernel].is_linear

    @property
    def kernel_class(self) -> type[Kernel]:
        """The class of the selected kernel. Unlike `kernel_function`, it is available before `gamma` is estimated."""
        spec = KERNELS[self.kernel]
        return spec.negative_coef0_class if spec.negative_coef0_class and self.coef0 < 0 else spec.kernel_class

    def has_kernel_parameter(self, name: str) -> bool:
        """Return whether the selected kernel uses the parameter `name`."""
        return name in KERNELS[self.kernel].parameter_names

    @property
    def has_auto_params(self) -> bool:
        return self.gamma is None and self.has_estimable_gamma

    def for_data(self, X: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Return a copy with an automatic `gamma` and `standardize` estimated from `X` and `sample_weight`.

        An explicit `gamma` refers to the original units, so standardization is only chosen together with `gamma`.

        >>> from marginlab.core import SVM
        >>> round(SVM(kernel="radial").for_data([[0, 0], [2, 2]]).gamma, 9)
        0.25
        >>> SVM(kernel="radial").for_data([[0, 0], [2, 2000]]).standardize
        True
        """
        if not self.has_auto_params:
            return self
        points = validate_points(X)
        stds = compute_nonconstant_stds(points, validate_sample_weights(sample_weight, len(points)))
        gamma, is_standardized = self._choose_scaling(stds)
        return replace(self, gamma=float(gamma), standardize=True if is_standardized else self.standardize)

    def check_kernel_on(self, X: FloatArray) -> None:
        """Raise `Refusal` if K is undefined, too large or asymmetric on a sample of the training points `X`."""
        if len(X) > 1:
            sampled_points = X[:: 1 + len(X) // _MAX_CHECKED_ROWS]
            self.kernel_function.compute_training_matrix(self.fit_preprocessor(X).transform_points(sampled_points))

    def _choose_scaling(self, stds: FloatArray) -> tuple[FloatArray, BoolArray]:
        """Return γ and whether to standardize, for features whose standard deviations are the last axis of `stds`."""
        is_auto_standardized = self.has_auto_params and self.standardize is None
        is_standardized = (
            has_scale_mismatch(stds) if is_auto_standardized else np.full(stds.shape[:-1], bool(self.standardize))
        )
        if not self.has_auto_params:
            return np.ones(is_standardized.shape), is_standardized  # A fixed γ cancels in the scale ratios.
        distance_scale = np.where(
            is_standardized, stds.shape[-1], (stds ** (self.kernel_class.distance_power or 2)).sum(axis=-1)
        )
        with np.errstate(over="ignore"):
            return np.clip(
                1 / np.where(distance_scale == 0, 1, distance_scale), _GAMMA_RANGE.low, _GAMMA_RANGE.high
            ), is_standardized

    def compute_scale_ratios(self, X: FloatArray) -> FloatArray:
        """Return the factor by which omitting each row rescales each feature's squared differences.

        >>> from marginlab.core import SVM
        >>> X = np.array([[-1.0], [-1], [0], [1], [1]])
        >>> SVM(standardize=True).compute_scale_ratios(X).round(2).ravel().tolist()
        [1.09, 1.09, 0.75, 1.09, 1.09]
        """
        expanded_points = replace(self.fit_preprocessor(X), standardization=None).transform_points(X)
        feature_stds = np.vstack(
            [compute_nonconstant_stds(expanded_points), compute_leave_one_out_stds(expanded_points)]
        )
        gamma, is_standardized = self._choose_scaling(feature_stds)
        feature_weights = gamma[:, None] * np.where(
            is_standardized[:, None], feature_stds**-2, 1 + 0 * feature_stds
        )  # NaN stays NaN.
        scale_ratios = np.ones(expanded_points.shape)
        scale_ratios[:, np.ptp(expanded_points, axis=0) > 0] = feature_weights[1:] / feature_weights[0]
        return scale_ratios

    @property
    def kernel_function(self) -> Kernel:
        if self.has_auto_params:
            raise Refusal(
                "gamma=None is estimated from the data, so the kernel is not yet defined. Call `for_data(X)` first."
            )
        kernel_parameter_names = KERNELS[self.kernel].parameter_names
        return _create_kernel(
            self.kernel_class,
            *[self.effective_gamma if name == "gamma" else getattr(self, name) for name in kernel_parameter_names],
        )


@functools.cache  # A form rebuilds a control whenever the identity of its spec changes.
def _create_gamma_spec(slider_labels: tuple[str, str]) -> ParameterSpec:
    return replace(get_parameter_specs(KernelLearner)["gamma"], slider_labels=slider_labels)


@functools.lru_cache(maxsize=8, typed=True)  # The binary classifiers of a multiclass fit share one instance.
def _create_kernel(kernel_class: type[Kernel], *arguments: Any) -> Kernel:
    return kernel_class(*arguments)


def snap_dual_coefficients(coefficients: FloatArray) -> FloatArray:
    """Return `coefficients` with 0 for each entry that is rounding error relative to the largest magnitude."""
    return snap_array_to_zero(coefficients, _DUAL_COEFFICIENT_RTOL * compute_max_abs(coefficients))


def compute_row_influence(kernel: Kernel, alpha: FloatArray, problem: BinaryProblem, x: FloatArray) -> FloatArray:
    """Return |α·K(`x`, row)| for each row, scaled to [0, 1].

    A local kernel's values are scaled by the largest α, so that they decay with distance from the data.
    """
    contributions = np.abs(alpha * kernel.compute_row(problem.preprocessor.transform_points(x[None])[0], problem.X))
    return contributions / (float(alpha.max() if kernel.is_local else contributions.max()) or 1.0)


def compute_model_min_eigenvalue(kernel: Kernel | None, model: Model) -> float | None:
    """Return the smallest eigenvalue of the Gram matrices of the binary classifiers of `model`.

    Return None if `kernel` is known to be positive semidefinite, or a matrix exceeds `MAX_PRECOMPUTED_ROWS` rows.
    """
    if not (kernel and kernel.can_be_indefinite):
        return None
    problems = [member.problem for member in model.binary_models]
    if any(len(problem.X) > MAX_PRECOMPUTED_ROWS for problem in problems):
        return None
    return min(compute_min_eigenvalue(kernel, problem.X) for problem in problems)
