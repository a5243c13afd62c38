"""The kernels that a learner's `kernel` parameter can name. To add one, subclass `Kernel` and list it in `KERNELS`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from marginlab.core.kernels.base import Kernel
from marginlab.core.kernels.custom import CustomKernel
from marginlab.core.kernels.dot_product import IndefinitePolynomialKernel, LinearKernel, PolynomialKernel
from marginlab.core.kernels.laplacian import LaplacianKernel
from marginlab.core.kernels.rbf import RBFKernel
from marginlab.core.kernels.sigmoid import SigmoidKernel
from marginlab.core.parameters import ChoiceDomain


@dataclass(frozen=True)
class KernelSpec:
    """A registry entry. `parameter_names` are the learner parameters to pass to `kernel_class`, in that order."""

    label: str
    kernel_class: type[Kernel]
    parameter_names: tuple[str, ...] = ()
    is_linear: bool = False  # Whether the learner counts as linear, and so offers square and product terms.
    negative_coef0_class: type[Kernel] | None = None  # Replaces `kernel_class` if coef0 < 0.
    gamma_labels: tuple[str, str] = ("smooth", "local")  # The captions of the two ends of the γ slider.


# Each key is the value of `--kernel`, and is stored in saved files.
KERNELS = {
    "linear": KernelSpec("Linear", LinearKernel, is_linear=True),
    "polynomial": KernelSpec(
        "Polynomial",
        PolynomialKernel,
        ("degree", "gamma", "coef0"),
        negative_coef0_class=IndefinitePolynomialKernel,
        gamma_labels=("low-order terms", "high-order terms"),
    ),
    "radial": KernelSpec("RBF", RBFKernel, ("gamma",)),
    "laplacian": KernelSpec("Laplacian", LaplacianKernel, ("gamma",)),
    "sigmoid": KernelSpec("Sigmoid", SigmoidKernel, ("gamma", "coef0"), gamma_labels=("nearly linear", "saturated")),
    "custom": KernelSpec("Custom", CustomKernel, ("kernel_formula",)),
}
_KERNEL_ALIASES = {"rbf": "radial", "poly": "polynomial"}  # scikit-learn's names.


class KernelDomain(ChoiceDomain):
    """The domain of the names in `KERNELS`. An alias in `_KERNEL_ALIASES` is converted to its canonical name."""

    def validate_value(self, label: str, value: Any) -> Any:
        return super().validate_value(label, _KERNEL_ALIASES.get(str(value).strip().lower(), value))


class KernelLabels(Mapping[str, str]):
    """A live view of `KERNELS` that maps each kernel's name to its label."""

    def __getitem__(self, name: str) -> str:
        return KERNELS[name].label

    def __iter__(self) -> Iterator[str]:
        return iter(KERNELS)

    def __len__(self) -> int:
        return len(KERNELS)
