"""Class probabilities from the log odds of a multiclass model's binary classifiers.

In every function, `log_odds` has shape (classifier count, point count), and the result (point count, class count).
"""

from collections.abc import Callable

import numpy as np

from marginlab.core.arrays import FloatArray
from marginlab.core.learners.multiclass.strategies import Cascade, MulticlassStrategy, OneVsAll, OneVsOne
from marginlab.core.learners.probabilities.platt import compute_log_sigmoid

_MIN_PAIRWISE_PROBABILITY = 1e-7  # Keeps the linear system of pairwise coupling nonsingular.


def couple_pairwise(strategy: MulticlassStrategy, log_odds: FloatArray) -> FloatArray:
    """Minimize Σ (rⱼᵢ·pᵢ − rᵢⱼ·pⱼ)² subject to Σ pᵢ = 1, where rᵢⱼ = P(i | i or j).

    This is the second method of Wu, Lin and Weng (2004). Its optimality conditions are one linear system per point.
    """
    class_count = len(strategy.order)
    negative_indices, positive_indices = np.array(
        [(pair.negatives[0], pair.positive) for pair in strategy.get_subproblems()]
    ).T
    pairwise_probabilities = np.exp(compute_log_sigmoid(log_odds.T)).clip(
        _MIN_PAIRWISE_PROBABILITY, 1 - _MIN_PAIRWISE_PROBABILITY
    )
    r = np.zeros((len(pairwise_probabilities), class_count, class_count))
    r[:, positive_indices, negative_indices], r[:, negative_indices, positive_indices] = (
        pairwise_probabilities,
        1 - pairwise_probabilities,
    )
    # The conditions are Qp = c·1 and Σ pᵢ = 1. Q can be singular, but Q + 11ᵀ is not, and only changes c.
    system_matrices, diagonal_indices = 1 - r * r.transpose(0, 2, 1), np.arange(class_count)
    system_matrices[:, diagonal_indices, diagonal_indices] += np.square(r).sum(axis=1)
    return _normalize_rows(np.linalg.solve(system_matrices, np.ones(class_count)).clip(min=0))


def normalize_one_vs_all(strategy: MulticlassStrategy, log_odds: FloatArray) -> FloatArray:
    """Divide each class's probability against the rest by the sum over all classes."""
    log_probabilities = compute_log_sigmoid(log_odds.T)
    return _normalize_rows(np.exp(log_probabilities - log_probabilities.max(axis=1, keepdims=True)))


def multiply_along_cascade(strategy: MulticlassStrategy, log_odds: FloatArray) -> FloatArray:
    """Return P(class) as the probability that its classifier accepts a point and all earlier classifiers reject it."""
    zero_row = np.zeros((1, log_odds.shape[1]))
    log_rejections = np.vstack([zero_row, np.cumsum(compute_log_sigmoid(-log_odds), axis=0)])
    probabilities = np.exp(log_rejections + np.vstack([compute_log_sigmoid(log_odds), zero_row]))
    return np.asarray(probabilities[np.argsort(strategy.order)].T, float)


def _normalize_rows(weights: FloatArray) -> FloatArray:
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), float)


COUPLING_METHODS: dict[type[MulticlassStrategy], Callable[[MulticlassStrategy, FloatArray], FloatArray]] = {
    OneVsOne: couple_pairwise,
    OneVsAll: normalize_one_vs_all,
    Cascade: multiply_along_cascade,
}
