"""Folds and test splits that keep each group in one partition, and are stratified subject to that constraint.

In every function, `groups` holds each row's group index. The indices are consecutive from 0.
"""

import numpy as np

from marginlab.core.arrays import BoolArray, FloatArray, IntArray
from marginlab.core.datasets.random_streams import create_rng, get_test_quotas


def assign_group_folds(codes: IntArray, groups: IntArray, fold_count: int, seed: int) -> IntArray:
    """Return each row's fold index, from 0 to `fold_count` − 1.

    In descending order of size, each group is assigned to the fold with the fewest rows of the group's classes.
    """
    class_fractions, group_sizes = _compute_class_fractions(codes, groups), np.bincount(groups)
    fold_fractions, fold_sizes = np.zeros((fold_count, class_fractions.shape[1])), np.zeros(fold_count, np.int64)
    fold_by_group = np.empty(len(group_sizes), np.int64)
    # Sizes within a factor of 2 rank equally, so that `seed` affects the order even if all sizes differ.
    for group_index in np.lexsort(
        (create_rng("folds", seed).random(len(group_sizes)), -np.floor(np.log2(group_sizes)))
    ):
        fold_index = fold_by_group[group_index] = np.lexsort(
            (fold_sizes, fold_fractions @ class_fractions[group_index])
        )[0]
        fold_fractions[fold_index] += class_fractions[group_index]
        fold_sizes[fold_index] += group_sizes[group_index]
    return fold_by_group[groups]


def select_test_groups(
    codes: IntArray, groups: IntArray, test_fraction: float, rng: np.random.Generator, test_count: int = 0
) -> BoolArray:
    """Return a mask of whole groups with about `test_count` rows or, if that is 0, `test_fraction` of the rows.

    Every class keeps at least one training row.
    """
    class_fractions, group_sizes = _compute_class_fractions(codes, groups), np.bincount(groups)
    strata = class_fractions.argmax(
        axis=1
    )  # A mixed group's stratum is the class of which it holds the largest fraction.
    group_order = np.lexsort((rng.random(len(group_sizes)), strata))
    stratum_sizes = np.bincount(strata[groups])
    stratum_starts = np.cumsum(stratum_sizes) - stratum_sizes
    midpoints = np.cumsum(group_sizes[group_order]) - group_sizes[group_order] / 2 - stratum_starts[strata[group_order]]
    is_test = np.empty(len(group_sizes), bool)
    is_test[group_order] = midpoints <= get_test_quotas(stratum_sizes, test_fraction, test_count)[strata[group_order]]

    has_class = class_fractions > 0
    for class_mask in has_class.T:
        if class_mask.any() and is_test[class_mask].all():
            is_test[group_order[class_mask[group_order]][-1]] = False
    if not is_test.any():  # Every group exceeds its quota, so select the smallest that no class depends on.
        eligible_groups = group_order[~has_class[group_order][:, has_class.sum(axis=0) == 1].any(axis=1)]
        is_test[eligible_groups[np.argsort(group_sizes[eligible_groups], kind="stable")[:1]]] = True
    return is_test[groups]


def _compute_class_fractions(codes: IntArray, groups: IntArray) -> FloatArray:
    """Return, for each group and class, the fraction of the class's rows that are in the group."""
    row_counts = np.zeros((groups.max() + 1, codes.max() + 1))
    np.add.at(row_counts, (groups, codes), 1)
    return np.asarray(row_counts / np.maximum(row_counts.sum(axis=0), 1), float)
