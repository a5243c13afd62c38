"""Row weights. A sample weight is a frequency: 2 is equivalent to duplicating the row, and 0 to omitting it.

A class weight multiplies only the loss of a row. It does not affect standardization or an automatic γ.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from marginlab.core.arrays import BoolArray, FloatArray, IntArray, LabelArray
from marginlab.core.errors import Refusal
from marginlab.core.formatting import format_number, truncate_text

MIN_WEIGHT, MAX_WEIGHT = 1e-12, 1e12  # The range of a nonzero weight.
WEIGHT_RANGE_TEXT = "a weight must be 0, or a number from 1e-12 to 1e12"
UNWEIGHTED_SCORES_NOTE = "The fits use the weights, and the scores count each row once."


class UnsupportedWeights(Refusal):
    """Raised if a row has a weight other than 1 and the learner does not support row weights."""

    def __init__(self, learner_title: str, weight: float) -> None:
        super().__init__(
            f"The learner “{learner_title}” cannot use row weights, but a row has the weight {weight:g}."
            " Remove the weights, or use the SVM or logistic regression."
        )


@dataclass(frozen=True, eq=False)
class RowWeights:
    """The sample weight and the class weight of each row. A field is None if all its weights are 1."""

    sample: FloatArray | None = None
    class_factors: FloatArray | None = None

    @property
    def is_uniform(self) -> bool:
        """Whether every row has the weight 1."""
        return self.sample is None and self.class_factors is None

    def select_rows(self, rows: IntArray | BoolArray) -> "RowWeights":
        """Return the weights of `rows`, which are indices or a mask."""
        return RowWeights(select_weights(self.sample, rows), select_weights(self.class_factors, rows))

    def is_equivalent_to(self, other: "RowWeights") -> bool:
        """Return whether `other` has the same sample weights and the same class weights."""
        return has_equal_weights(self.sample, other.sample) and has_equal_weights(
            self.class_factors, other.class_factors
        )


UNWEIGHTED = RowWeights()


def select_weights(weights: FloatArray | None, rows: IntArray | BoolArray) -> FloatArray | None:
    """Return the entries of `weights` at `rows`, or None if they are all 1."""
    if weights is None:
        return None
    selected_weights = weights[rows]
    return None if (selected_weights == 1).all() else selected_weights


def has_equal_weights(weights: FloatArray | None, other_weights: FloatArray | None) -> bool:
    """Return whether `weights` and `other_weights` are equal arrays or are both None."""
    if weights is None or other_weights is None:
        return weights is other_weights
    return np.array_equal(weights, other_weights)


def find_invalid_weights(weights: FloatArray) -> IntArray:
    """Return the indices of the `weights` that are neither 0 nor from `MIN_WEIGHT` to `MAX_WEIGHT`."""
    return np.flatnonzero(~((weights == 0) | ((weights >= MIN_WEIGHT) & (weights <= MAX_WEIGHT))))


def validate_sample_weights(
    sample_weight: ArrayLike | None, row_count: int, name: str = "sample_weight"
) -> FloatArray | None:
    """Return a copy of `sample_weight` as `row_count` floats, or None if all are 1. Error messages call it `name`."""
    if sample_weight is None:
        return None
    try:
        if np.iscomplexobj(sample_weight):
            raise TypeError
        weights = np.array(sample_weight, np.float64)
    except (TypeError, ValueError, OverflowError):
        raise Refusal(f"{name} must hold real numbers, not {truncate_text(repr(sample_weight))}.") from None
    if weights.shape != (row_count,):
        raise Refusal(f"{name} has the shape {weights.shape}, but it needs one weight for each of {row_count:,} rows.")
    if len(invalid_rows := find_invalid_weights(weights)):
        row = invalid_rows[0]
        value_text = format_number(weights[row], 6) if np.isfinite(weights[row]) else str(weights[row])
        raise Refusal(f"{name}[{row}] is {value_text}, but {WEIGHT_RANGE_TEXT}.")
    return None if (weights == 1).all() else weights


def drop_zero_weight_classes(
    classes: LabelArray, codes: IntArray, sample_weights: FloatArray | None
) -> tuple[LabelArray, IntArray]:
    """Return the `classes` whose `sample_weights` are not all 0, and `codes` as indices into those classes.

    The rows of a dropped class get an arbitrary valid code.
    """
    if sample_weights is None or sample_weights.all():
        return classes, codes
    kept_codes = np.unique(codes[sample_weights > 0])
    if len(kept_codes) < min(2, len(classes)):
        class_name = truncate_text(str(np.delete(classes, kept_codes)[0]))
        raise Refusal(f"sample_weight is 0 for every row of the class {class_name}, which leaves fewer than 2 classes.")
    return classes[kept_codes], np.searchsorted(kept_codes, codes).clip(max=len(kept_codes) - 1)
