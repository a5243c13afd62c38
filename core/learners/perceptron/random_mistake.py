"""The perceptron that updates on a uniformly chosen misclassified row.

An epoch is n visits, for n rows. Once no row is misclassified, the remaining visits go through the rows in order and
change nothing, so training ends as the cyclic perceptron's does: with an epoch that has no update.

The random numbers come from the Park–Miller generator. Its state is one integer that float64 holds exactly, so it is
stored beside the weights, and the timeline can resume training from any checkpoint.
"""

from dataclasses import dataclass

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.datasets.random_streams import create_rng
from marginlab.core.jit import jit_compile, register_jit_helper
from marginlab.core.learners.iterative.trainer import TrainingStep
from marginlab.core.learners.perceptron.trainer import PerceptronTrainer
from marginlab.core.learners.perceptron.update_rule import (
    WEIGHTS,
    UpdateRule,
    compute_activation,
    predict_sign,
    train_perceptron,
)

RNG_MULTIPLIER, RNG_MODULUS = 48271, 2**31 - 1
MAX_REJECTIONS = 16  # After this many correctly classified draws, listing the misclassified rows is faster.
_SAMPLER = 3  # The row of the state that follows those of `update_rule`.
_RNG_STATE, _VISITED_ROW = range(2)  # The columns of that row.


def create_rng_state(seed: int) -> int:
    """Return the initial state of the Park–Miller generator for `seed`."""
    return int(create_rng("perceptron", seed).integers(1, RNG_MODULUS))


def append_sampler_state(state: FloatArray, seed: int) -> FloatArray:
    """Return a copy of the perceptron's `state` with one more row, which holds the generator's state for `seed`."""
    extended_state = np.zeros((_SAMPLER + 1, state.shape[1]))
    extended_state[:_SAMPLER], extended_state[_SAMPLER, _RNG_STATE] = state, create_rng_state(seed)
    return extended_state


@dataclass(frozen=True, eq=False)
class RandomMistakeTrainer(PerceptronTrainer):
    """Runs `train_on_random_mistakes` on a binary problem."""

    def advance_state(self, state: FloatArray, visits: slice, history: FloatArray) -> int:
        first_visit, last_visit, _ = visits.indices(len(self.y))
        return train_on_random_mistakes(self.X, self.y, first_visit, last_visit, self.rule, state, history)

    @property
    def operations_per_visit(self) -> int:
        return self.X.size

    def get_order_index(self, step: TrainingStep) -> int:
        return int(step.state_after[_SAMPLER, _VISITED_ROW])


@jit_compile
def train_on_random_mistakes(
    X: FloatArray,
    y: FloatArray,
    first_visit: int,
    last_visit: int,
    rule: UpdateRule,
    state: FloatArray,
    update_counts: FloatArray,
) -> int:
    """Run `train_perceptron` with the same arguments, but let each visit go to a random misclassified row."""
    row_buffer, visit_update_count, has_mistakes = np.empty(len(y), np.int64), np.zeros(1), True
    for epoch in range(len(update_counts)):
        update_counts[epoch] = 0
        for visit_index in range(first_visit, last_visit):
            row = _draw_misclassified_row(X, y, rule.at_zero, state, row_buffer) if has_mistakes else -1
            if row < 0:
                row, has_mistakes = visit_index, False
            train_perceptron(X, y, row, row + 1, rule, state, visit_update_count)
            update_counts[epoch] += visit_update_count[0]
            state[_SAMPLER, _VISITED_ROW] = row
        if update_counts[epoch] == 0:
            return epoch + 1
    return len(update_counts)


@register_jit_helper()
def _draw_misclassified_row(
    X: FloatArray, y: FloatArray, at_zero: float, state: FloatArray, row_buffer: IntArray
) -> int:
    """Return a uniformly chosen row of `X` that the weights in `state` misclassify, or −1 if there is none."""
    w = state[WEIGHTS]
    for _ in range(MAX_REJECTIONS):
        row = _draw_index(state, len(y))
        if predict_sign(compute_activation(w, X, row), at_zero) != y[row]:
            return row
    mistake_count = 0
    for row in range(len(y)):
        row_buffer[mistake_count] = row
        mistake_count += predict_sign(compute_activation(w, X, row), at_zero) != y[row]
    return int(row_buffer[_draw_index(state, mistake_count)]) if mistake_count else -1


@register_jit_helper()
def _draw_index(state: FloatArray, index_count: int) -> int:
    """Advance the generator in `state`, and return a uniform integer from 0 to `index_count` − 1."""
    rng_state = int(state[_SAMPLER, _RNG_STATE]) * RNG_MULTIPLIER % RNG_MODULUS
    state[_SAMPLER, _RNG_STATE] = rng_state
    return rng_state * int(index_count) // RNG_MODULUS
