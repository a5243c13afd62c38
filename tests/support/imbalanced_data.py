"""Generates two overlapping classes of unequal size."""

import numpy as np


def make_imbalanced_data(row_count, feature_count=2, positive_interval=7, seed=0):
    y = np.where(np.arange(row_count) % positive_interval == 1, 1, -1)
    return 0.7 * np.random.default_rng(seed).normal(size=(row_count, feature_count)) + 0.3 * y[:, None], y
