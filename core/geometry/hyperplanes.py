"""Scaling and orienting a hyperplane, which is given by a normal vector and a point on it, and its margin."""

import math
from fractions import Fraction

import numpy as np

from marginlab.core.arrays import FloatArray

_MAX_INTEGER_COEFFICIENT = 1000


def simplify_normal(normal: FloatArray, point: FloatArray) -> FloatArray:
    """Return `normal` scaled so that the hyperplane through `point` has small coprime integer coefficients.

    If there is no such scale, return the unit normal.
    """
    coefficients = [*normal.tolist(), float(normal @ point)]
    fractions = [Fraction(value).limit_denominator(100) for value in coefficients]
    if any(fractions[:-1]) and np.allclose(np.array(fractions, float), coefficients, rtol=1e-12, atol=1e-12):
        integer_coefficients = [
            int(value * math.lcm(*(fraction.denominator for fraction in fractions))) for value in fractions
        ]
        integer_coefficients = [value // math.gcd(*integer_coefficients) for value in integer_coefficients]
        if max(map(abs, integer_coefficients)) < _MAX_INTEGER_COEFFICIENT:
            return np.array(integer_coefficients[:-1], float)
    return np.asarray(normal / np.linalg.norm(normal), float)


def orient_normal(normal: FloatArray, point: FloatArray, X: FloatArray, y: FloatArray) -> FloatArray:
    """Return `normal` or its negative, whichever misclassifies fewer rows of `X`, given the labels `y` = ±1."""
    margins = (X - point) @ normal * y
    return -normal if np.count_nonzero(margins < 0) > np.count_nonzero(margins > 0) else normal


def compute_geometric_margin(normal: FloatArray, functional_margins: FloatArray) -> float | None:
    """Return the minimum of `functional_margins` divided by ‖`normal`‖, or None if that minimum is not positive."""
    min_margin = float(functional_margins.min())
    return min_margin / float(np.linalg.norm(normal)) if min_margin > 0 else None
