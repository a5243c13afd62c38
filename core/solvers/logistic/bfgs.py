"""BFGS steps on the objective of logistic regression, starting from a factorized Hessian."""

import math

import numpy as np

from marginlab.core.arrays import FloatArray
from marginlab.core.jit import jit_compile, register_jit_helper
from marginlab.core.solvers.logistic.objective import Objective, compute_value, fill_margins_and_gradient
from marginlab.core.solvers.newton_system import solve_factorized
from marginlab.core.solvers.vector_ops import (
    add_scaled_vector,
    compute_dot,
    copy_vector,
    scale_vector,
    to_sortable_bits,
)
from marginlab.core.tolerance import SOLVER_RTOL

MAX_MARGIN_ERROR = SOLVER_RTOL / 2  # The estimated error of every y·f at which the iteration has converged.

# A step's length is its largest change of a margin y·f. Along the step, no curvature changes by more than exp(length).
_MAX_STEP_COUNT = 8
_MAX_DRIFT = 1.0  # A Hessian is outdated once the steps taken from it exceed this total length.
_MAX_RETRY_LENGTH = 10.0  # The longest step that is tried after a rejected one.
_LARGE_MARGIN = 20.0  # The change of a larger y·f is measured relative to its magnitude.
_MIN_CONTRACTION = 1e-3  # Bounds the effect of float32 rounding in the Hessian.
_CONTRACTION_PER_DRIFT = 0.1  # Typically the curvatures' changes mostly cancel, so this is below the bound of 1.
_NEGLIGIBLE_LENGTH = 1e-5  # The objective's change along a shorter step can be below its rounding error.


@jit_compile
def take_bfgs_steps(
    objective: Objective,
    weights: FloatArray,
    margins: FloatArray,
    gradient: FloatArray,
    factor: FloatArray,
    is_subsampled: bool,
    is_first_call: bool,
) -> float:
    """Step until convergence, until a new Hessian is worth its cost, or `_MAX_STEP_COUNT` times.

    `factor` is the upper Cholesky factor of the Hessian at `weights`, or of an estimate if `is_subsampled`.
    `weights`, `margins` and `gradient` are updated in place, and the last two are first computed if `is_first_call`.
    Return the estimated error of a margin at the new `weights`, which is ∞ if unknown and NaN after an overflow.
    """
    steps, gradient_changes = np.empty((_MAX_STEP_COUNT + 1, len(weights))), np.empty((_MAX_STEP_COUNT, len(weights)))
    new_weights, new_margins, new_gradient = np.empty(len(weights)), np.empty(len(margins)), np.empty(len(weights))
    if is_first_call:
        fill_margins_and_gradient(objective, weights, margins, gradient)
    drift, previous_length = math.inf if is_subsampled else 0.0, 1.0
    _fill_step(factor, steps[:0], gradient_changes[:0], gradient, steps[0])
    for index in range(_MAX_STEP_COUNT):
        step, gradient_change = steps[index], gradient_changes[index]
        while True:
            copy_vector(new_weights, weights)
            add_scaled_vector(new_weights, 1.0, step)
            fill_margins_and_gradient(objective, new_weights, new_margins, new_gradient)
            length = _measure_step(margins, new_margins)
            if not length < math.inf:
                return math.nan
            start_slope = compute_dot(gradient, step)
            if _is_safe_step(length, start_slope, compute_dot(new_gradient, step)) or (
                compute_value(objective, new_weights, new_margins) <= compute_value(objective, weights, margins)
            ):
                break
            scale_vector(step, min(0.5, _MAX_RETRY_LENGTH / length))
            drift = math.inf  # The length of a shortened step does not estimate the error.
        copy_vector(gradient_change, new_gradient)
        add_scaled_vector(gradient_change, -1.0, gradient)
        copy_vector(weights, new_weights)
        copy_vector(margins, new_margins)
        copy_vector(gradient, new_gradient)
        drift += length
        if not compute_dot(step, gradient_change) > 0:  # The step was lost in rounding error.
            return length * length if drift <= _MAX_DRIFT else math.inf
        if length <= _MAX_DRIFT < drift:  # A Hessian computed here is likely to last until the optimum.
            break
        next_step = steps[index + 1]
        _fill_step(factor, steps[: index + 1], gradient_changes[: index + 1], gradient, next_step)
        # The next step is shorter by `ratio`, in the Hessian's norm. It multiplies the error by about `contraction`.
        ratio = max(math.sqrt(abs(compute_dot(gradient, next_step) / start_slope)), _MIN_CONTRACTION)
        contraction = max(ratio, length / previous_length, drift * _CONTRACTION_PER_DRIFT)
        error, previous_length = length * ratio * contraction, length
        if drift <= _MAX_DRIFT and error <= MAX_MARGIN_ERROR:
            add_scaled_vector(weights, 1.0, next_step)  # The last step needs no pass over X.
            return error
    return math.inf


def _measure_step_with_numpy(margins: FloatArray, new_margins: FloatArray) -> float:
    return float((np.abs(new_margins - margins) / np.maximum(np.abs(margins) / _LARGE_MARGIN, 1.0)).max())


@register_jit_helper(numpy_equivalent=_measure_step_with_numpy)
def _measure_step(margins: FloatArray, new_margins: FloatArray) -> float:
    """Return the largest change from `margins` to `new_margins`, or NaN if some change is NaN."""
    max_bits = 0
    for i in range(np.uint64(len(margins))):
        change = abs((new_margins[i] - margins[i]) / max(abs(margins[i]) / _LARGE_MARGIN, 1.0))
        max_bits = max(max_bits, to_sortable_bits(change))
    return float(np.int64(max_bits).view(np.float64))


@register_jit_helper()
def _is_safe_step(length: float, start_slope: float, end_slope: float) -> bool:
    """Return whether the slopes at the ends of a step show that it does not increase the objective, which is convex."""
    return end_slope <= 0 or length <= _NEGLIGIBLE_LENGTH or (length <= 1 and end_slope <= -start_slope / 2)


@register_jit_helper(inline=False)
def _fill_step(
    factor: FloatArray, steps: FloatArray, gradient_changes: FloatArray, gradient: FloatArray, step: FloatArray
) -> None:
    """Fill `step` with −H⁻¹·`gradient` by the two-loop recursion, where H has a BFGS update for each of `steps`."""
    coefficients = np.empty(len(steps))
    copy_vector(step, gradient)
    for k in range(len(steps) - 1, -1, -1):
        coefficients[k] = compute_dot(steps[k], step) / compute_dot(steps[k], gradient_changes[k])
        add_scaled_vector(step, -coefficients[k], gradient_changes[k])
    _solve_in_place(factor, step)
    if len(steps):  # Rescale the Hessian to the curvature along the last step.
        last_change, predicted_step = gradient_changes[-1], np.empty(len(step))
        copy_vector(predicted_step, last_change)
        _solve_in_place(factor, predicted_step)
        scale_vector(step, compute_dot(steps[-1], last_change) / compute_dot(predicted_step, last_change))
    for k in range(len(steps)):
        correction = compute_dot(gradient_changes[k], step) / compute_dot(steps[k], gradient_changes[k])
        add_scaled_vector(step, coefficients[k] - correction, steps[k])
    scale_vector(step, -1.0)


@register_jit_helper(inline=False, numpy_equivalent=lambda factor, x: np.copyto(x, solve_factorized(factor, x)))
def _solve_in_place(factor: FloatArray, x: FloatArray) -> None:
    """Replace `x` with (`factor`ᵀ·`factor`)⁻¹·`x`, for an upper triangular `factor`."""
    for k in range(len(x)):
        x[k] /= factor[k, k]
        add_scaled_vector(x[k + 1 :], -x[k], factor[k, k + 1 :])
    for k in range(len(x) - 1, -1, -1):
        x[k] = (x[k] - compute_dot(factor[k, k + 1 :], x[k + 1 :])) / factor[k, k]
