"""The result types of model diagnostics, and the hook through which a binary model reports on its own training."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Literal

from marginlab.core.formatting import join_sentences

DiagnosticKind = Literal[
    "divergence",
    "non_convergence",
    "separation",
    "singular_covariance",
    "collinearity",
    "indefinite_kernel",
    "one_class",
    "constant_function",
    "constant_target",
    "underfitting",
    "overfitting",
    "chance_accuracy",
    "grid_edge",
    "refit_failure",
]


@dataclass(frozen=True)
class SuggestedFix:
    """A parameter change that improved the model when it was refitted.

    Attributes
    ----------
    label : str
        A short description of the change.
    settings : dict
        The new value of each parameter, by name. None selects a value from the data.
    """

    label: str
    settings: dict[str, Any]


@dataclass(frozen=True)
class Diagnostic:
    """A warning or note about a fitted model or a tuning result.

    Attributes
    ----------
    kind : str
        The identifier of the detected condition, such as "divergence".
    message : str
        The description of the condition: `headline` followed by `detail`.
    severity : {"warning", "note"}
        A note describes a result that is still usable.
    member_indices : tuple of int
        The indices of the affected binary classifiers. It is empty if the whole model is affected.
    fix : SuggestedFix or None
        A parameter change that a refit confirmed.
    """

    kind: DiagnosticKind
    headline: str
    detail: str
    severity: Literal["warning", "note"] = "warning"
    member_indices: tuple[int, ...] = ()
    fix: SuggestedFix | None = None

    @property
    def message(self) -> str:
        return join_sentences(self.headline, self.detail)

    @property
    def is_warning(self) -> bool:
        return self.severity == "warning"


class TrainingDiagnosable(ABC):
    """The interface of a binary model that reports learner-specific training failures, such as divergence."""

    @abstractmethod
    def diagnose_training(self) -> Diagnostic | None:
        """Return the diagnostic of this fit, or None. This method runs in every frame, so it must not refit."""
