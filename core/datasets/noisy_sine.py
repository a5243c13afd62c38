"""The noisy sine: a synthetic dataset for regression."""

import numpy as np

from marginlab.core.datasets.dataset import Dataset
from marginlab.core.datasets.random_streams import create_rng

SINE_SHAPE, SINE_TITLE = "sine", "Noisy sine"


def generate_noisy_sine(size: int, noise: float, seed: int, trial: int) -> Dataset:
    """Return `size` points with x uniform on [0, 2π) and t = sin x + Gaussian noise of standard deviation `noise`.

    All points are in one class. `seed` and `trial` select the sample, and a larger `size` only appends points.
    """
    stream_seed = seed + trial * 10**9  # A seed is below 10⁹, so every pair has its own stream.
    x = 2 * np.pi * create_rng("shape", stream_seed).random(size)
    targets = np.sin(x) + noise * create_rng("scatter", stream_seed).normal(size=size)
    points = np.column_stack([x, targets])
    return Dataset.from_arrays(SINE_TITLE, ("x", "t"), points, ("A", "B"), np.zeros(size, np.int64))
