"""Generates data sets whose features have very different scales."""

import numpy as np

from marginlab.app.document.document import Document
from marginlab.core import SVM
from marginlab.core.datasets import built_in


def make_penguin_like_data():
    """Return (X, y) for three classes. The features are three lengths in millimeters and a mass in grams."""
    y = np.repeat([0, 1, 2], [150, 70, 120])
    means = np.array([[39, 18.3, 190, 3700], [49, 18.4, 196, 3730], [47.5, 15, 217, 5080]])
    return means[y] + np.random.default_rng(0).normal(size=(len(y), 4)) * [3, 1.1, 6.5, 450], y


def make_heart_like_data():
    """Return (X, y) with five unscaled, weakly informative measurements and eight more informative binary features."""
    rng, y = np.random.default_rng(0), np.arange(300) % 2
    measurements = (rng.normal(size=(300, 5)) + 0.4 * y[:, None]) * [9, 18, 52, 23, 1.1] + [54, 131, 248, 150, 1]
    return np.hstack([measurements, rng.random((300, 8)) < 0.3 + 0.3 * y[:, None]]), y


def create_mixed_scale_document():
    data = built_in("moons")
    return Document.from_dataset(data.with_rows_moved(np.arange(len(data)), data.X * [1000, 1e5]), SVM(kernel="radial"))
