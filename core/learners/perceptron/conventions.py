"""The conventions that differ between courses and apply to both the perceptron and the kernel perceptron."""

from dataclasses import dataclass

import numpy as np

from marginlab.core.arrays import IntArray
from marginlab.core.learners.iterative.base import MistakeDrivenLearner
from marginlab.core.parameters import BooleanDomain, ChoiceDomain, NumericRange, declare_parameter


@dataclass(frozen=True, kw_only=True)
class PerceptronLearner(MistakeDrivenLearner):
    """A mistake-driven learner with the parameters `start_row`, `no_bias` and `at_zero` (the prediction at f = 0)."""

    start_row: int = declare_parameter(
        1,
        "Starting row",
        NumericRange(1, 10**7, is_integer=True),
        "The training row at which each epoch starts, counted from 1. The count wraps around after the last row.",
        slider_range=NumericRange(1, 20, is_integer=True),
        short_name="starting row",
        is_applicable=lambda self: self.has_row_order and not self.shuffle,
    )
    no_bias: bool = declare_parameter(
        False,
        "No bias",
        BooleanDomain(),
        "Leaves out b, so that the line passes through the origin. With a kernel, leaves out the 1 added to K.",
    )
    at_zero: str = declare_parameter(
        "positive",
        "When f is zero",
        ChoiceDomain({"positive": "It predicts +1", "negative": "It predicts −1", "mistake": "It is a mistake"}),
        "How a point exactly on the decision boundary is treated.",
    )

    @property
    def has_bias(self) -> bool:
        return not self.no_bias

    def get_row_order(self, row_count: int) -> IntArray:
        """Return the row indices in visiting order. A `start_row` above `row_count` wraps around."""
        if not self.has_row_order:
            return np.arange(row_count)
        if self.shuffle or self.start_row == 1:
            return super().get_row_order(row_count)
        return np.roll(np.arange(row_count), 1 - self.start_row)
