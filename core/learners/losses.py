"""The loss functions, each as a function of the functional margin y·f."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from marginlab.core.arrays import FloatArray


class Loss(NamedTuple):
    """A vectorized loss function, with the sentence that the loss view shows for it."""

    compute_loss: Callable[[FloatArray], FloatArray]
    description: str


def _compute_logistic_loss(margins: FloatArray) -> FloatArray:
    """Return log(1 + exp(−margins)) without overflow."""
    return np.maximum(-margins, 0) + np.log1p(np.exp(-np.abs(margins)))


LOSSES = {
    "hinge": Loss(
        lambda margins: np.maximum(1 - margins, 0),
        "Beyond y·f = 1 a point has zero loss, and does not contribute to f.",
    ),
    "squared-hinge": Loss(
        lambda margins: np.maximum(1 - margins, 0) ** 2,
        "Beyond y·f = 1 a point has zero loss. Below it, the loss grows with the square of the slack.",
    ),
    "logistic": Loss(_compute_logistic_loss, "Every point has a positive loss, which is tiny far on the correct side."),
    "perceptron": Loss(lambda margins: np.maximum(-margins, 0), "Only a misclassified point has a positive loss."),
    "squared": Loss(
        lambda margins: (1 - margins) ** 2 / 2,
        "Even a point far on the correct side has a large loss and a large influence.",
    ),
    "mistake": Loss(lambda margins: np.where(margins < 0, 1.0, 0.0), ""),
}


def compute_least_squares_weights(X: FloatArray, y: FloatArray, ridge: float = 0.0) -> FloatArray:
    """Return the (b, w) that minimize ½·`ridge`·‖w‖² + Σ squared loss on the points `X` with labels `y`."""
    center, scale = X.mean(axis=0), np.maximum(np.ptp(X, axis=0), 1e-300)
    scale = np.maximum(scale, ridge**0.5)  # Otherwise the penalty of a constant feature would overflow.
    scaled_points = (X - center) / scale
    hessian = scaled_points.T @ scaled_points + np.diag(np.square(ridge**0.5 / scale))
    w = np.linalg.lstsq(hessian, scaled_points.T @ y)[0] / scale
    return np.append(y.mean() - w @ center, w)


def rescale_to_labels(decision_values: FloatArray, y: FloatArray) -> FloatArray:
    """Return `decision_values` shifted and scaled to minimize the squared loss for the labels `y`."""
    centered_values = decision_values - decision_values.mean()
    return np.asarray(
        y.mean() + centered_values * (centered_values @ y) / (centered_values @ centered_values or 1.0), float
    )
