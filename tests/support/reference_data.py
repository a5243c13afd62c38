"""Data and expected values that do not come from the code under test."""

import csv
import json
from pathlib import Path

import numpy as np

from marginlab.resources import RESOURCES

DATA_DIRECTORY = Path(__file__).parents[1] / "data"
EXPECTED = json.loads((DATA_DIRECTORY / "expected.json").read_text("utf-8"))
HARD_CASES = json.loads((DATA_DIRECTORY / "hard" / "cases.json").read_text("utf-8"))


def get_data_path(name):
    return RESOURCES / "data" / name if (RESOURCES / "data" / name).exists() else DATA_DIRECTORY / "hard" / name


def load_table(name):
    _, *rows = csv.reader(get_data_path(name).read_text("utf-8").splitlines())
    return np.array([row[:-1] for row in rows], float), np.array([row[-1] for row in rows])


def make_blobs(seed, row_count=60, feature_count=2, distance=1.5):
    y = np.arange(row_count) % 2 * 2 - 1
    return np.random.default_rng(seed).normal(size=(row_count, feature_count)) + y[:, None] * distance / 2, y


def make_multiclass_blobs(row_count, class_count, feature_count=3):
    rng, codes = np.random.default_rng(0), np.arange(row_count) % class_count
    noise = rng.normal(size=(row_count, feature_count))
    return noise + 1.5 * rng.normal(size=(class_count, feature_count))[codes], codes


def compute_gram_matrix(learner, A, B):
    if learner.kernel == "radial":
        return np.exp(-learner.gamma * np.square(A[:, None] - B).sum(axis=2))
    return A @ B.T if learner.kernel == "linear" else (1 + (learner.gamma or 1) * A @ B.T) ** learner.degree
