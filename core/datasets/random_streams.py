"""Seeded random number streams, and stratified folds, test splits and bootstrap samples."""

import numpy as np

from marginlab.core.arrays import BoolArray, FloatArray, IntArray

# Each purpose has its own stream. With a shared stream, a generator and a split with equal seeds would draw the same
# number for each row, and the split would hold out one end of the shape. The perceptron's order and initial weights
# stay on stream 0, which saved fits rely on. That is safe, because neither draws one number for each row.
STREAM_IDS = {
    "shape": 0,
    "perceptron": 0,
    "split of format 1": 0,  # Never applied to generated data.
    "scatter": 1,
    "split": 2,
    "folds": 3,
    "resamples": 8,
    "spray": 5,
    "survey": 6,
    "exercises": 7,
    "trials": 20,
}


def create_rng(stream_name: str, seed: int) -> np.random.Generator:
    return np.random.default_rng([seed, STREAM_IDS[stream_name]])


def create_trial_rng(seed: int, trial: int) -> np.random.Generator:
    """Return the generator of the trial numbered `trial`, which is independent of every other trial with `seed`."""
    return np.random.default_rng([seed, STREAM_IDS["trials"], trial])


def _shuffle_within_classes(codes: IntArray, rng: np.random.Generator) -> IntArray:
    """Return the row indices sorted by class, in random order within each class."""
    # A row's sort key depends only on its index, so appending a point does not reshuffle the other rows.
    return np.lexsort((rng.random(len(codes)), codes))


def assign_stratified_folds(codes: IntArray, fold_count: int, seed: int) -> IntArray:
    """Return each row's fold index. Each class, and the rows overall, are distributed evenly among the folds."""
    fold_indices = np.empty(len(codes), np.int64)
    _, first_rows, codes = np.unique(
        codes, return_index=True, return_inverse=True
    )  # Order classes by first row, not by name.
    fold_indices[_shuffle_within_classes(first_rows[codes], create_rng("folds", seed))] = (
        np.arange(len(codes)) % fold_count
    )
    return fold_indices


def draw_stratified_test_mask(
    codes: IntArray, test_fraction: float, rng: np.random.Generator, test_count: int = 0
) -> BoolArray:
    """Return a mask of `test_count` test rows or, if that is 0, of `test_fraction` of each class.

    Every class keeps at least one training row.
    """
    shuffled_rows, class_sizes = _shuffle_within_classes(codes, rng), np.bincount(codes)
    ranks_in_class = np.arange(len(codes)) - (np.cumsum(class_sizes) - class_sizes)[codes[shuffled_rows]]
    quotas = get_test_quotas(class_sizes, test_fraction, test_count)
    is_test = np.empty(len(codes), bool)
    is_test[shuffled_rows] = ranks_in_class < np.minimum(quotas, class_sizes - 1)[codes[shuffled_rows]]
    return is_test


def get_test_quotas(class_sizes: IntArray, test_fraction: float, test_count: int) -> FloatArray:
    """Return the test row count of each class in `class_sizes`.

    The counts sum to at most `test_count` or, if `test_count` is 0, are `test_fraction` of each class size, rounded.
    """
    return _apportion_test_rows(class_sizes, test_count) if test_count else np.floor(class_sizes * test_fraction + 0.5)


def _apportion_test_rows(class_sizes: IntArray, test_count: int) -> FloatArray:
    """Apportion `test_count` by `class_sizes` with the largest remainder method. Each class keeps a training row."""
    exact_quotas, max_quotas = class_sizes * (test_count / max(class_sizes.sum(), 1)), np.maximum(class_sizes - 1, 0)
    quotas: FloatArray = np.minimum(np.floor(exact_quotas), max_quotas)
    for _ in range(int(min(test_count, max_quotas.sum()) - quotas.sum())):
        quotas[np.where(quotas < max_quotas, exact_quotas - quotas, -np.inf).argmax()] += 1
    return quotas


def resample_within_classes(codes: IntArray, seed: int) -> IntArray:
    """Return the row indices of a bootstrap sample. Class sizes are preserved, since they affect the intercept."""
    rng = create_rng("resamples", seed)
    rows_by_class = [(codes == code).nonzero()[0] for code in dict.fromkeys(codes.tolist())]
    return np.concatenate([rng.choice(rows, len(rows)) for rows in rows_by_class])
