"""Labeled datasets, and the registry of built-in ones."""

import csv
import functools
from dataclasses import replace

import numpy as np

from marginlab.core.datasets.dataset import Dataset, GeneratorConfig, find_matching_names, find_name_index
from marginlab.core.datasets.generators import ALL_GENERATORS, generate_dataset
from marginlab.resources import RESOURCES

# Each entry is a title and the stems of the training file and the test file.
BUILT_IN_TABLES: dict[str, tuple[str, str, str | None]] = {
    "iris": ("Iris", "iris", None),
    "and": ("AND", "and", None),
    "or": ("OR", "or", None),
    "xor-corners": ("XOR corners", "xor", None),
    "animals": ("Mice and elephants", "animals", None),
    "lab": ("ISLR lab: overlapping", "lab_train", "lab_test"),
    "lab-separable": ("ISLR lab: separable", "lab_separable_train", "lab_separable_test"),
    "lab-radial": ("ISLR lab: curved", "radial_train", "radial_test"),
    "lab-three-classes": ("ISLR lab: three classes", "three_class", None),
}
BLANK_DATASET_NAME = "blank"  # The name that selects an empty dataset.
TRUTH_TABLES = ("and", "or", "xor-corners")
DATASET_TITLES = {name: entry[0] for name, entry in BUILT_IN_TABLES.items()} | ALL_GENERATORS


def create_blank_dataset(feature_count: int = 2) -> Dataset:
    features = tuple(f"x{number}" for number in range(1, feature_count + 1))
    return Dataset.from_arrays("Your points", features, np.empty((0, feature_count)), ("A", "B"), np.empty(0, np.int64))


@functools.cache
def built_in(name: str) -> Dataset:
    """Return a built-in dataset.

    Parameters
    ----------
    name : str
        A key of `DATASET_TITLES`, such as "iris" or "moons", or "blank" for a dataset with no points.
        Letter case is ignored. A generated dataset has the default size, noise and seed.

    Returns
    -------
    Dataset
        A cached instance, whose arrays must not be modified.

    Raises
    ------
    Refusal
        If no built-in dataset has that name.
    """
    if find_matching_names(name, [BLANK_DATASET_NAME]):
        return create_blank_dataset()
    name = list(DATASET_TITLES)[find_name_index(name, list(DATASET_TITLES), "built-in data set")]
    if name in ALL_GENERATORS:
        return generate_dataset(GeneratorConfig(name))
    title, training_stem, test_stem = BUILT_IN_TABLES[name]
    return (
        _load_table(title, training_stem).with_test_set(_load_table(title, test_stem))
        if test_stem
        else _load_table(title, training_stem)
    )


def _load_table(title: str, file_stem: str) -> Dataset:
    header, *rows = csv.reader((RESOURCES / "data" / f"{file_stem}.csv").read_text("utf-8").splitlines())
    class_names, codes = np.unique([row[-1] for row in rows], return_inverse=True)
    X = np.array([row[:-1] for row in rows], float)
    return replace(Dataset.from_arrays(title, header[:-1], X, class_names.tolist(), codes), label=header[-1])
