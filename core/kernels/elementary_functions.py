"""Elementary functions for JIT-compiled loops. Unlike those of the C library, they have no branches, and vectorize."""

import math

import numpy as np

from marginlab.core.jit import register_jit_helper

MAX_SINE_ARGUMENT = 1e6  # Up to this magnitude, the argument reduction of `compute_sine` is accurate.
LOG_OF_ZERO = -1e50  # Finite, so that exp(p·log(0)) is 0 for p > 0 and 1 for p = 0.
MIN_EXP_ARGUMENT = -700.0
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # An integer times the high part is exact.
_PI_HIGH, _PI_LOW = 3.1415926534682512, 1.2154201013012384e-10
# Adding this rounds to an integer, and leaves that integer plus the exponent bias in the low bits of the sum.
_ROUNDING_OFFSET = 1.5 * 2**52 + 1023
_SQRT_HALF_BITS = 0x3FE6A09E667F3BCD
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(13, -1, -1))
_SINE_SERIES = tuple((-1) ** index / math.factorial(2 * index + 1) for index in range(11, -1, -1))
_ATANH_SERIES = tuple(1 / (2 * index + 1) for index in range(11, -1, -1))


@register_jit_helper()
def _evaluate_polynomial(coefficients: tuple[float, ...], x: float) -> float:
    """Return the polynomial at `x`, given an even number of `coefficients` with the highest power first.

    Horner's method in x² has half the latency of Horner's method in x.
    """
    partial_sum = coefficients[0] * x + coefficients[1]
    for index in range(2, len(coefficients), 2):
        partial_sum = partial_sum * (x * x) + (coefficients[index] * x + coefficients[index + 1])
    return partial_sum


@register_jit_helper()
def compute_power(base: float, exponent: int) -> float:
    """Return `base` to the power `exponent`, an integer from 0 to 15, as a product of repeated squares."""
    square = base * base
    fourth_power = square * square
    low_factor = (base if exponent & 1 else 1.0) * (square if exponent & 2 else 1.0)
    return low_factor * (fourth_power if exponent & 4 else 1.0) * (fourth_power * fourth_power if exponent & 8 else 1.0)


@register_jit_helper()
def compute_exp(x: float, min_argument: float) -> float:
    """Return exp(`x`) to about 1 ulp for `x` ≤ 700, or 0 if `x` ≤ `min_argument`, which is at least −700."""
    x = max(x, MIN_EXP_ARGUMENT)
    offset_exponent = x * 1.4426950408889634 + _ROUNDING_OFFSET
    exponent = offset_exponent - _ROUNDING_OFFSET
    remainder = (x - exponent * _LN2_HIGH) - exponent * _LN2_LOW
    power_of_two = np.int64(np.float64(offset_exponent).view(np.int64) << 52).view(np.float64)
    return float(_evaluate_polynomial(_EXP_SERIES, remainder) * power_of_two) if x > min_argument else 0.0


@register_jit_helper()
def compute_log(x: float) -> float:
    """Return the natural logarithm of a normal `x` to about 2 ulp, or `LOG_OF_ZERO` if `x` ≤ 0."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - _SQRT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)  # In [√½, √2).
    ratio, float_exponent = (mantissa - 1) / (mantissa + 1), float(np.int32(exponent))
    mantissa_log = 2 * ratio * _evaluate_polynomial(_ATANH_SERIES, ratio * ratio)
    return float(float_exponent * _LN2_HIGH + (mantissa_log + float_exponent * _LN2_LOW)) if x > 0 else LOG_OF_ZERO


@register_jit_helper()
def compute_sine(x: float, phase: float) -> float:
    """Return sin(`x` + `phase`·π) with an absolute error of about 2e-16, for a `phase` of 0 or ½."""
    half_period_count = np.floor(x / math.pi + (phase + 0.5))
    remainder = (x - (half_period_count - phase) * _PI_HIGH) - (half_period_count - phase) * _PI_LOW
    sign = 1 - 2 * (half_period_count - 2 * np.floor(half_period_count / 2))
    sine = sign * remainder * _evaluate_polynomial(_SINE_SERIES, remainder * remainder)
    return float(min(max(sine, -1.0), 1.0)) if x else 2 * phase  # cos(0) must be exactly 1 on the Gram diagonal.


@register_jit_helper()
def compute_tanh(x: float) -> float:
    """Return tanh(`x`) with an absolute error of about 1e-16, using the Taylor series near 0."""
    decay, square = compute_exp(-2 * abs(x), MIN_EXP_ARGUMENT), x * x
    series = x * (1 - square * (1 / 3 - square * (2 / 15 - square * 17 / 315)))
    return series if square < 1e-4 else math.copysign((1 - decay) / (1 + decay), x)
