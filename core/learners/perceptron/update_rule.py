"""Rosenblatt's rule. Visit the rows in order, and for each:

    f = b + w·x,   ŷ = the sign of f.        If ŷ ≠ y:   w ← w + η(y − ŷ)(1, x)

Courses differ on what f = 0 predicts, on whether there is a bias b, and on whether the step is 2η or η.
"""

from typing import NamedTuple

from marginlab.core.arrays import FloatArray
from marginlab.core.jit import jit_compile, register_jit_helper
from marginlab.core.tolerance import snap_to_zero

# The rows of the state. COUNTER holds the pocket's mistake count, or the number of visits in the average.
WEIGHTS, RETAINED_WEIGHTS, COUNTER = range(3)


class UpdateRule(NamedTuple):
    """The constants of one variant of the perceptron rule, in a form that compiled code accepts."""

    step_size: float  # η|y − ŷ|
    x0: float  # The constant input: 1, or 0 if there is no bias.
    at_zero: float  # ŷ at f = 0. The value 0 makes it a mistake for both classes.
    has_pocket: bool
    has_average: bool


@jit_compile
def train_perceptron(
    X: FloatArray,
    y: FloatArray,
    first_visit: int,
    last_visit: int,
    rule: UpdateRule,
    state: FloatArray,
    update_counts: FloatArray,
) -> int:
    """Run up to `len(update_counts)` epochs over the rows from `first_visit` up to `last_visit`.

    Update `state` in place, and store each epoch's mistake count in `update_counts`. Stop after an epoch with no
    mistake, and return the number of epochs run.
    """
    w = state[WEIGHTS]
    for epoch in range(len(update_counts)):
        mistake_count = 0
        for i in range(first_visit, last_visit):
            if predict_sign(compute_activation(w, X, i), rule.at_zero) != y[i]:
                mistake_count += 1
                w[0] = _add_and_snap(w[0], rule.step_size * y[i] * rule.x0)
                for j in range(X.shape[1]):
                    w[j + 1] = _add_and_snap(w[j + 1], rule.step_size * y[i] * X[i, j])
                if rule.has_pocket:
                    _update_pocket(X, y, rule.at_zero, state)
            if rule.has_average:
                _add_to_average(state)
        update_counts[epoch] = mistake_count
        if mistake_count == 0:
            return epoch + 1
    return len(update_counts)


@register_jit_helper(allow_reassociation=True)
def compute_activation(w: FloatArray, X: FloatArray, i: int) -> float:
    """Return f = b + w·x at row `i` of `X`, or exactly 0 if it is within rounding error of 0."""
    f, abs_sum = w[0], abs(w[0])
    for j in range(X.shape[1]):
        f += w[j + 1] * X[i, j]
        abs_sum += abs(w[j + 1] * X[i, j])
    return snap_to_zero(f, abs_sum)


@register_jit_helper()
def predict_sign(f: float, at_zero: float) -> float:
    return 1.0 if f > 0 else -1.0 if f < 0 else at_zero


@register_jit_helper()
def _add_and_snap(weight: float, delta: float) -> float:
    return snap_to_zero(weight + delta, abs(delta))


@register_jit_helper()
def _update_pocket(X: FloatArray, y: FloatArray, at_zero: float, state: FloatArray) -> None:
    """Copy `state[WEIGHTS]` to `state[RETAINED_WEIGHTS]` if that strictly reduces the pocket's mistake count."""
    w, mistake_count = state[WEIGHTS], 0
    for i in range(len(y)):
        mistake_count += predict_sign(compute_activation(w, X, i), at_zero) != y[i]
        if mistake_count >= state[COUNTER, 0]:
            return
    state[COUNTER, 0] = mistake_count
    for j in range(len(w)):
        state[RETAINED_WEIGHTS, j] = w[j]


@register_jit_helper()
def _add_to_average(state: FloatArray) -> None:
    state[COUNTER, 0] += 1
    for j in range(state.shape[1]):
        state[RETAINED_WEIGHTS, j] = _add_and_snap(state[RETAINED_WEIGHTS, j], state[WEIGHTS, j])
