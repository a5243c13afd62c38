"""Class weights, shared by the learners that minimize a sum of per-row losses."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray, LabelArray
from marginlab.core.errors import Refusal
from marginlab.core.formatting import format_list
from marginlab.core.learners.base import Learner
from marginlab.core.parameters import (
    BALANCED,
    BooleanDomain,
    ClassWeight,
    ClassWeightDomain,
    declare_parameter,
    to_class_name,
)
from marginlab.core.weighting import RowWeights


@dataclass(frozen=True, kw_only=True)
class BalancingLearner(Learner):
    """A learner that multiplies each row's loss by a class weight, which `class_weight` or `balance` determines."""

    supports_sample_weights = True

    balance: bool = declare_parameter(
        False,
        "Balance classes",
        BooleanDomain(),
        "Gives each class the same total weight: each row has the weight n/(2·the size of its class).",
    )
    class_weight: tuple[ClassWeight, ...] = declare_parameter(
        (),
        "Class weights",
        ClassWeightDomain(),
        "Multiplies the loss of each row by the weight of its class, which is 1 unless given. "
        "“balanced” gives each class the same total weight.",
        short_name="class weights",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if vars(self)["class_weight"] == BALANCED:
            vars(self).update(balance=True, class_weight=())
        if self.balance and self.class_weight:
            raise Refusal(f"Give balance=True or class_weight={dict(self.class_weight)}, not both.")

    @property
    def is_balanced(self) -> bool:
        return self.balance

    def with_settings(self, /, **changes: Any) -> Self:
        """Return a copy with `changes` applied. Setting `class_weight` or `balance` resets the other."""
        if "class_weight" in changes:
            changes = {"balance": False} | changes
        elif changes.get("balance"):
            changes = {"class_weight": ()} | changes
        return super().with_settings(**changes)

    def build_row_weights(self, codes: IntArray, classes: LabelArray, sample_weights: FloatArray | None) -> RowWeights:
        weights = super().build_row_weights(codes, classes, sample_weights)
        if not self.class_weight:
            return weights
        class_names, weight_by_name = list(map(to_class_name, classes.tolist())), dict(self.class_weight)
        if unknown_names := [name for name in weight_by_name if name not in class_names]:
            raise Refusal(
                f"class_weight names {format_list(unknown_names)}, but the classes are {format_list(class_names)}."
            )
        class_factors = np.array([weight_by_name.get(name, 1.0) for name in class_names])
        return weights if (class_factors == 1).all() else replace(weights, class_factors=class_factors[codes])

    def with_available_classes(self, classes: LabelArray) -> Self:
        """Return a copy whose `order` and `class_weight` omit the names that are not in `classes`."""
        learner = super().with_available_classes(classes)
        if not self.class_weight:
            return learner
        class_names = set(map(to_class_name, classes.tolist()))
        return replace(learner, class_weight=tuple(entry for entry in self.class_weight if entry.name in class_names))
