"""How the application presents a learner's parameters: labels, effective values, and copying between learners."""

import contextlib
from collections.abc import Container, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from marginlab.core.decision_functions.feature_maps import parse_feature_map
from marginlab.core.errors import Refusal
from marginlab.core.formatting import format_list, format_number, format_vector, truncate_text
from marginlab.core.kernels.registry import KERNELS
from marginlab.core.learners import LDA, SVM, SVR, GradientDescent, Learner
from marginlab.core.learners.kernel_learner import KernelLearner
from marginlab.core.learners.svm.learner import COST_FIGURES
from marginlab.core.models import Model
from marginlab.core.parameters import ClassWeight, NumericRange, ParameterSpec, get_parameter_specs

LearnerT = TypeVar("LearnerT", bound=Learner)

_ABBREVIATED_TITLES = {SVM.title: "SVM", SVR.title: "SVR", LDA.title: "LDA", GradientDescent.title: "GD"}


def get_main_parameter_names(learner: Learner) -> set[str]:
    """Return the names of the parameters of `learner` that are shown outside the form's collapsible section."""
    specs = learner.get_active_parameters()
    main_names = {name for name, spec in specs.items() if spec.is_main}
    return main_names | {"standardize"} if has_estimable_gamma(learner) else main_names  # Both are estimated together.


def has_estimable_gamma(learner: Learner) -> bool:
    """Return whether `learner` has a γ whose default is estimated from the data."""
    return isinstance(learner, KernelLearner) and learner.has_estimable_gamma


def get_effective_value(learner: Learner, name: str, model: Model | None) -> Any:
    """Return the value of the parameter `name`, taken from `model` if the fit determines it.

    For an SVM, only one of `cost`, `budget` and `nu` is set, and the others are derived from `model`.
    """
    if _is_implied(learner, name):
        return model.figures().get(COST_FIGURES[name]) if model else None
    if isinstance(learner, KernelLearner) and name in ("gamma", "sigma"):
        return learner.effective_gamma if name == "gamma" else learner.effective_sigma
    return get_parameter_specs(type(learner))[name].normalize_value(getattr(learner, name))


def get_slider_range(name: str, model: Model | None) -> NumericRange | None:
    """Return the slider range of the parameter `name` if it depends on `model`, and None otherwise."""
    if name == "epsilon" and model and model.task.has_target:  # With a larger ε, the tube contains every target.
        target_range = float(np.ptp(model.binary_models[0].problem.y))
        return NumericRange(0, float(f"{target_range / 2:.2g}")) if target_range else None
    max_budget = model.max_slack_budget if model and name == "budget" else None
    return None if max_budget is None else NumericRange(0, max_budget)


def freeze_implied_params(learner: LearnerT, model: Model) -> LearnerT:
    """Return `learner` with its `budget` replaced by the cost of `model`, so that the cost is fixed during a drag."""
    if _has_budget(learner) and model.as_binary and model.has_margins:
        with contextlib.suppress(Refusal):  # If the cost is out of range, keep the budget.
            return learner.with_settings(cost=get_effective_value(learner, "cost", model))
    return learner


def copy_shared_params(learner: LearnerT, source: Learner) -> LearnerT:
    """Return `learner` with the values of `source` for the parameters that both inherit from one base class."""
    source_specs = get_parameter_specs(type(source))
    shared_names = [name for name, spec in get_parameter_specs(type(learner)).items() if source_specs.get(name) is spec]
    return replace(learner, **{name: getattr(source, name) for name in shared_names})


def format_learner_label(
    learner: Learner, compared_with: Sequence[Learner] = (), omitted_names: Container[str] = ()
) -> str:
    """Return a short label for `learner`, such as "SVM, RBF, γ 0.5, cost 10".

    If `compared_with` has learners of the same class, list only the parameters in which `learner` differs from them.
    The parameters in `omitted_names` are never listed.
    """
    same_class_learners = [other_learner for other_learner in compared_with if type(other_learner) is type(learner)]
    reference_learners = same_class_learners or [type(learner)()]
    label_parts = [_ABBREVIATED_TITLES.get(learner.title, learner.title)]
    for name, spec in learner.get_active_parameters().items():
        if name in omitted_names or _is_implied(learner, name):
            continue
        value = spec.normalize_value(getattr(learner, name))
        is_different = any(
            spec.normalize_value(getattr(other_learner, name)) != value for other_learner in reference_learners
        )
        if is_different or (spec.sweep_range and not same_class_learners and name != "coef0"):
            label_parts.append(_format_parameter(name, spec, value))
    return ", ".join(filter(None, label_parts))


def _has_budget(learner: Learner) -> bool:
    return isinstance(learner, SVM) and learner.cost_parameter == "budget"


def _is_implied(learner: Learner, name: str) -> bool:
    """Return whether `name` is derived from the fit of `learner`, because another parameter sets the cost."""
    return isinstance(learner, SVM) and name in COST_FIGURES and name != learner.cost_parameter


def format_class_weights(class_weights: Sequence[ClassWeight]) -> str:
    """Return the entries of `class_weights` other than 1, such as "spam ×5", or "" if there are none."""
    entries = [f"{truncate_text(name, 12)} ×{format_number(weight)}" for name, weight in class_weights if weight != 1]
    return format_list(entries, 2) if entries else ""


def rename_class_references(learner: LearnerT, old_name: str, new_name: str | None) -> LearnerT:
    """Return `learner` with the class `old_name` renamed to `new_name`, or removed if `new_name` is None."""

    def rename_entries(value_by_name: dict[str, Any]) -> dict[str, Any]:
        renamed_items = ((new_name if name == old_name else name, value) for name, value in value_by_name.items())
        return {name: value for name, value in renamed_items if name}

    changes: dict[str, Any] = {"order": tuple(rename_entries(dict.fromkeys(learner.order)))}
    if class_weights := getattr(learner, "class_weight", ()):
        changes["class_weight"] = rename_entries(dict(class_weights))
    return learner.with_settings(**changes)


def _format_parameter(name: str, spec: ParameterSpec, value: Any) -> str:
    match value:
        case bool():
            text = name.replace("_", " ")
            return text if value else text.removeprefix("no ") if text.startswith("no ") else f"no {text}"
        case (ClassWeight(), *_):
            return format_class_weights(value)
        case (str() as first_class, *_):
            return f"{truncate_text(first_class, 14)} first"
        case () | None:
            return ""
        case tuple():
            return f"from {format_vector(value)}"
        case str() if name == "feature_map":
            return (
                value
                and f"φ = ({truncate_text(', '.join(term.format_text() for term in parse_feature_map(value)), 40)})"
            )
        case "radial" if name == "kernel":
            return KERNELS[value].label
        case str():
            return value
    return f"{spec.short_label} {format_number(value)}"
