"""The active-set method for the primal problem, for kernels with few features.

With aᵢ = yᵢ·φ(xᵢ):   minimize ½‖w‖² + cost·Σ weightᵢ·max(0, mᵢ − aᵢ·w), where m is `margins`.

The objective is quadratic between the breakpoints where a point meets its margin. The method constrains an active
set of points to their margins, minimizes along a line within that constraint (crossing any number of breakpoints,
as in Barrodale and Roberts, 1973), and releases an active point whose α lies outside [0, cost·weight]. It stops at
the exact optimum, when no α violates its bounds. The number of steps is nearly independent of the cost.

The active points' span is maintained by pivoted Householder reflections and Givens rotations, whose rounding error
is relative to each feature's scale (Powell and Reid, 1969). So feature scales may differ by any factor.

Notation
    A                       A column aᵢ for each point.
    residuals               aᵢ·w − mᵢ: how far each point is outside its margin.
    sides                   Whether each point is outside its margin (α = 0), active, or inside (α = cost·weight).
    active_set, size        The active points, and their count.
    Q                       Orthonormal rows. The first `size` span the active points; w is free along the others.
    T                       Lower triangular: each active point's coordinates in Q.
    gradient_sum            Σ weightᵢ·aᵢ over the inside points. With no active point, w = cost·gradient_sum is optimal.
    abs_sum                 Σ weightᵢ·|aᵢ| over the same points: the scale of the rounding error in `gradient_sum`.
    alpha_base, alpha_rate  The two parts of an active point's α = alpha_base + cost·alpha_rate.
    direction               The unit vector to the constrained minimum, which is at distance `length`.
    rates                   The derivative of each residual along `direction`.
    breakpoints             The fraction of the full step at which each point meets its margin.
    slope_increments        The increase in the objective's slope at each breakpoint.
"""

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.jit import jit_compile, register_jit_helper
from marginlab.core.solvers.vector_ops import add_scaled_vector, apply_givens_rotation, compute_dot, to_sortable_bits

_OUTSIDE, _ACTIVE, _INSIDE = 1.0, 0.0, -1.0
_CANCELLATION_RTOL = 2e-14  # A sum this small relative to its terms is 0.
_INTEGER_TOLERANCE = 1e-11  # An `alpha_rate` this close to an integer multiple of its row weight is snapped to it.
_BOUND_RTOL = 1e-13  # The tolerance of the bounds on α, relative to the largest α.
_GOLDEN_RATIO_FRACTION = 0.6180339887498949  # Its multiples are equidistributed modulo 1.
_MARGIN_PERTURBATION = 1e-10  # Target margins differ by up to this while solving, so that ties cannot cause cycling.


@register_jit_helper(allow_reassociation=True)
def _compute_snapped_dot(direction: FloatArray, vector: FloatArray, magnitudes: FloatArray) -> float:
    """Return `direction`·`vector`, or 0 if that is within the rounding error of values as large as `magnitudes`."""
    dot_product, abs_term_sum = 0.0, 0.0
    for j in range(len(vector)):
        dot_product += direction[j] * vector[j]
        abs_term_sum += abs(direction[j] * magnitudes[j])
    return dot_product if abs(dot_product) > _CANCELLATION_RTOL * abs_term_sum else 0.0


@register_jit_helper()
def _activate_point(Q: FloatArray, T: FloatArray, size: int, A: FloatArray, point: int, a: FloatArray) -> bool:
    """Extend the first `size` rows of `Q` to span column `point` of `A`, and store its coordinates in `T[size]`.

    Return False if those rows already span that column. `a` is a scratch buffer.
    """
    for j in range(len(a)):
        a[j] = A[j, point]
    coordinates, pivot_index = T[size], size
    for k in range(len(Q)):
        coordinates[k] = _compute_snapped_dot(Q[k], a, a)
        if k > size and abs(coordinates[k]) > abs(coordinates[pivot_index]):
            pivot_index = k
    pivot = coordinates[pivot_index]
    if pivot == 0.0:
        return False
    if pivot_index != size:
        apply_givens_rotation(Q[size], Q[pivot_index], 0.0, 1.0)
        coordinates[size], coordinates[pivot_index] = pivot, -coordinates[size]
    reflector = coordinates[size:]
    for k in range(len(reflector)):
        reflector[k] /= pivot
    length = np.sqrt(compute_dot(reflector, reflector))
    reflector[0] += length
    for j in range(len(a)):
        a[j] = 0.0
    for k in range(len(reflector)):
        add_scaled_vector(a, reflector[k], Q[size + k])
    factor = -1.0 / (length * reflector[0])
    for k in range(len(reflector)):
        add_scaled_vector(Q[size + k], factor * reflector[k], a)
        reflector[k] = 0.0
    coordinates[size] = -pivot * length
    return True


@register_jit_helper()
def _deactivate_point(Q: FloatArray, T: FloatArray, active_set: IntArray, size: int, slot: int) -> None:
    """Remove entry `slot` from `active_set`, and restore the triangular form of `T` by Givens rotations."""
    for k in range(slot, size - 1):
        active_set[k] = active_set[k + 1]
        for j in range(size):
            T[k, j] = T[k + 1, j]
    for k in range(slot, size - 1):
        length = np.hypot(T[k, k], T[k, k + 1])
        cosine, sine = T[k, k] / length, T[k, k + 1] / length
        apply_givens_rotation(Q[k], Q[k + 1], cosine, sine)
        for i in range(k, size - 1):
            T[i, k], T[i, k + 1] = cosine * T[i, k] + sine * T[i, k + 1], cosine * T[i, k + 1] - sine * T[i, k]
        T[k, k + 1] = 0.0


@register_jit_helper()
def _compute_target_margin(margins: FloatArray, point: int, perturbation: float) -> float:
    """Return the entry `point` of `margins`, plus a deterministic fraction of `perturbation`."""
    fraction = point * point * _GOLDEN_RATIO_FRACTION
    return float(margins[point]) + perturbation * float(fraction - np.floor(fraction))


@register_jit_helper()
def _project_onto_margins(
    Q: FloatArray,
    T: FloatArray,
    active_set: IntArray,
    size: int,
    A: FloatArray,
    margins: FloatArray,
    w: FloatArray,
    perturbation: float,
) -> None:
    shifts = np.empty(size)
    for _ in range(2):  # The second pass corrects the rounding error of the first.
        for k in range(size):
            margin_deficit = _compute_target_margin(margins, active_set[k], perturbation)
            for j in range(len(w)):
                margin_deficit -= A[j, active_set[k]] * w[j]
            shifts[k] = (margin_deficit - compute_dot(T[k, :k], shifts)) / T[k, k]
        for k in range(size):
            add_scaled_vector(w, shifts[k], Q[k])


@register_jit_helper()
def _compute_multipliers(
    Q: FloatArray,
    T: FloatArray,
    size: int,
    w: FloatArray,
    gradient_sum: FloatArray,
    abs_sum: FloatArray,
    alpha_base: FloatArray,
    alpha_rate: FloatArray,
) -> None:
    """Fill `alpha_base` and `alpha_rate` for the active points, by solving w = cost·gradient_sum + Σ α·a.

    The two terms are stored separately, so that rounding in a large cost·alpha_rate cannot flip the sign of a small α.
    """
    for k in range(size):
        alpha_base[k], alpha_rate[k] = compute_dot(Q[k], w), -_compute_snapped_dot(Q[k], gradient_sum, abs_sum)
    for k in range(size - 1, -1, -1):
        alpha_base[k] /= T[k, k]
        alpha_rate[k] /= T[k, k]
        add_scaled_vector(alpha_base[:k], -alpha_base[k], T[k])
        add_scaled_vector(alpha_rate[:k], -alpha_rate[k], T[k])


@register_jit_helper()
def _snap_alpha_rates(alpha_rate: FloatArray, active_set: IntArray, size: int, weights: FloatArray) -> None:
    for k in range(size):
        nearest_multiple = np.floor(alpha_rate[k] / weights[active_set[k]] + 0.5) * weights[active_set[k]]
        if abs(alpha_rate[k] - nearest_multiple) < _INTEGER_TOLERANCE:
            alpha_rate[k] = nearest_multiple


@register_jit_helper(allow_reassociation=True)
def _sum_inside_points(
    A: FloatArray, weights: FloatArray, sides: FloatArray, gradient_sum: FloatArray, abs_sum: FloatArray
) -> None:
    for j in range(len(A)):
        row, feature_sum, abs_feature_sum = A[j], 0.0, 0.0
        for i in range(len(sides)):
            weighted_value = weights[i] * row[i]
            inside_value = weighted_value if sides[i] == _INSIDE else 0.0
            feature_sum += inside_value
            abs_feature_sum += abs(inside_value)
        gradient_sum[j], abs_sum[j] = feature_sum, abs_feature_sum


@register_jit_helper(allow_reassociation=True)
def _sum_slope_increments(
    breakpoints: FloatArray, slope_increments: FloatArray, step_fraction: float
) -> tuple[float, int]:
    """Return the sum of `slope_increments` at the breakpoints up to `step_fraction`, and their count."""
    increment_sum, breakpoint_count = 0.0, 0
    for i in range(len(breakpoints)):
        increment = slope_increments[i]
        increment_sum += increment if breakpoints[i] <= step_fraction else 0.0
        breakpoint_count += breakpoints[i] <= step_fraction
    return increment_sum, breakpoint_count


@register_jit_helper()
def _find_next_breakpoint(breakpoints: FloatArray, step_fraction: float) -> int:
    """Return the index of the first breakpoint after `step_fraction` and before 1, or −1."""
    end_bits = min_bits = to_sortable_bits(1.0)
    for i in range(len(breakpoints)):
        min_bits = min(min_bits, to_sortable_bits(breakpoints[i]) if breakpoints[i] > step_fraction else end_bits)
    blocking_point = -1
    for i in range(len(breakpoints)):
        blocking_point = max(blocking_point, i if to_sortable_bits(breakpoints[i]) == min_bits else -1)
    return blocking_point if min_bits < end_bits else -1


@register_jit_helper()
def _run_line_search(breakpoints: FloatArray, slope_increments: FloatArray) -> tuple[float, int, float]:
    """Find the t at which the slope t − 1 + Σ slope_increments[breakpoints ≤ t] reaches 0, by bisection on log t.

    Return t, the index of the breakpoint at t or −1, and the step fraction up to which breakpoints are crossed.
    """
    slope_threshold = (
        1.0 - 1e-4
    )  # Stopping at an earlier breakpoint is harmless; skipping the last one by rounding is not.
    blocking_point = _find_next_breakpoint(breakpoints, -1.0)
    if blocking_point < 0:
        return 1.0, -1, -1.0
    lower_fraction = breakpoints[blocking_point]
    slope_gain, lower_count = _sum_slope_increments(breakpoints, slope_increments, lower_fraction)
    if lower_fraction + slope_gain >= slope_threshold:
        return lower_fraction, blocking_point, -1.0
    upper_fraction, upper_count = 1.0, len(breakpoints) + 1
    while upper_count > lower_count + 1 and upper_fraction > lower_fraction * (1 + 1e-15) + 1e-289:
        middle_fraction = np.sqrt(max(lower_fraction, 1e-290)) * np.sqrt(upper_fraction)
        increment_sum, breakpoint_count = _sum_slope_increments(breakpoints, slope_increments, middle_fraction)
        if middle_fraction + increment_sum >= slope_threshold:
            upper_fraction, upper_count = middle_fraction, breakpoint_count
        else:
            lower_fraction, slope_gain, lower_count = middle_fraction, increment_sum, breakpoint_count
    blocking_point = _find_next_breakpoint(breakpoints, lower_fraction)
    if blocking_point >= 0 and breakpoints[blocking_point] + slope_gain < 1.0:
        return breakpoints[blocking_point], blocking_point, lower_fraction
    return 1.0 - slope_gain, -1, lower_fraction


@jit_compile
def run_primal_active_set(
    A: FloatArray,
    margins: FloatArray,
    weights: FloatArray,
    cost: float,
    w: FloatArray,
    initial_active_set: IntArray,
    max_steps: int,
    cancel_flag: FloatArray,
) -> tuple[FloatArray, bool]:
    """Optimize `w` in place, from any initial value. Return α, and whether it is optimal after at most `max_steps`."""
    feature_count, point_count = A.shape
    Q, T = np.zeros((feature_count, feature_count)), np.zeros((feature_count, feature_count))
    active_set, size = np.empty(feature_count, np.int64), 0
    gradient_sum, abs_sum, direction, scratch = (
        np.empty(feature_count),
        np.empty(feature_count),
        np.empty(feature_count),
        np.empty(feature_count),
    )
    alpha_base, alpha_rate = np.empty(feature_count), np.empty(feature_count)
    residuals, sides, rates = np.empty(point_count), np.empty(point_count), np.empty(point_count)
    breakpoints, slope_increments = np.empty(point_count), np.empty(point_count)
    for j in range(feature_count):
        Q[j, j] = 1.0
    for point in initial_active_set:
        if size < feature_count and not cancel_flag[0] and _activate_point(Q, T, size, A, point, scratch):
            active_set[size] = point
            size += 1
    _project_onto_margins(Q, T, active_set, size, A, margins, w, _MARGIN_PERTURBATION)
    for i in range(point_count):
        residuals[i] = -_compute_target_margin(margins, i, _MARGIN_PERTURBATION)
    for j in range(feature_count):
        add_scaled_vector(residuals, w[j], A[j])
    for i in range(point_count):
        sides[i] = _INSIDE if residuals[i] < 0 else _OUTSIDE
    for k in range(size):
        sides[active_set[k]] = _ACTIVE

    is_subspace_minimum, is_optimal = False, False
    _sum_inside_points(A, weights, sides, gradient_sum, abs_sum)
    for _ in range(max_steps):
        if cancel_flag[0]:
            break
        if is_subspace_minimum or size == feature_count:
            _compute_multipliers(Q, T, size, w, gradient_sum, abs_sum, alpha_base, alpha_rate)
            _snap_alpha_rates(alpha_rate, active_set, size, weights)
            worst_slot, max_violation, max_alpha_base, exceeds_upper_bound = -1, 0.0, 0.0, False
            for k in range(size):
                max_alpha_base = max(max_alpha_base, abs(alpha_base[k]))
                lower_violation, upper_violation = (
                    -alpha_base[k] - cost * alpha_rate[k],
                    alpha_base[k] + cost * (alpha_rate[k] - weights[active_set[k]]),
                )
                if max(lower_violation, upper_violation) > max_violation:
                    worst_slot, max_violation, exceeds_upper_bound = (
                        k,
                        max(lower_violation, upper_violation),
                        upper_violation > lower_violation,
                    )
            if max_violation <= _BOUND_RTOL * max_alpha_base:
                is_optimal = True
                break
            sides[active_set[worst_slot]] = _INSIDE if exceeds_upper_bound else _OUTSIDE
            residuals[active_set[worst_slot]] = 0.0
            if exceeds_upper_bound:
                for j in range(feature_count):
                    gradient_sum[j] += weights[active_set[worst_slot]] * A[j, active_set[worst_slot]]
                    abs_sum[j] += weights[active_set[worst_slot]] * abs(A[j, active_set[worst_slot]])
            _deactivate_point(Q, T, active_set, size, worst_slot)
            size -= 1

        for j in range(feature_count):
            direction[j] = 0.0
        for k in range(size, feature_count):
            add_scaled_vector(
                direction,
                cost * _compute_snapped_dot(Q[k], gradient_sum, abs_sum) - _compute_snapped_dot(Q[k], w, w),
                Q[k],
            )
        length = 0.0
        for j in range(feature_count):
            length = np.hypot(length, direction[j])
        is_subspace_minimum = not 0 < length < np.inf
        if is_subspace_minimum:
            continue
        for j in range(feature_count):
            direction[j] /= length
        for i in range(point_count):
            rates[i] = 0.0
        for j in range(feature_count):
            add_scaled_vector(rates, direction[j], A[j])
        for i in range(point_count):
            step_fraction = -residuals[i] / rates[i] * (1.0 / length)
            step_fraction = step_fraction if step_fraction > 0 else 0.0
            breakpoints[i] = step_fraction if sides[i] * rates[i] < 0 else np.inf
            slope_increments[i] = weights[i] * abs(rates[i]) * (cost / length)
        step_fraction, blocking_point, crossed_fraction = _run_line_search(breakpoints, slope_increments)

        add_scaled_vector(w, step_fraction * length, direction)
        add_scaled_vector(residuals, step_fraction * length, rates)
        is_subspace_minimum = blocking_point < 0
        for i in range(point_count):
            is_subspace_minimum &= breakpoints[i] > crossed_fraction
            sides[i] = -sides[i] if breakpoints[i] <= crossed_fraction else sides[i]
        if blocking_point >= 0 and _activate_point(Q, T, size, A, blocking_point, scratch):
            active_set[size], sides[blocking_point] = blocking_point, _ACTIVE
            size += 1
        elif blocking_point >= 0:
            sides[blocking_point] = -sides[blocking_point]
        _sum_inside_points(A, weights, sides, gradient_sum, abs_sum)

    # Remove the perturbation first. Otherwise an α that is exactly at a bound is off by about its size.
    _project_onto_margins(Q, T, active_set, size, A, margins, w, 0.0)
    _compute_multipliers(Q, T, size, w, gradient_sum, abs_sum, alpha_base, alpha_rate)
    _snap_alpha_rates(alpha_rate, active_set, size, weights)
    alpha = np.empty(point_count)
    for i in range(point_count):
        alpha[i] = cost * weights[i] if sides[i] == _INSIDE else 0.0
    for k in range(size):
        alpha[active_set[k]] = min(max(alpha_base[k] + cost * alpha_rate[k], 0.0), cost * weights[active_set[k]])
    return alpha, is_optimal
