"""Detection of rows that are not independent, which folds and test splits must keep together."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.datasets.dataset import NO_GROUP
from marginlab.core.errors import Refusal
from marginlab.core.formatting import format_count, join_sentences, truncate_text

_MIN_DISTINCT_ROWS = 5  # With fewer distinct rows, as in a truth table, `_has_copied_rows` returns False.
_MAX_LEVELS = 7  # The maximum number of levels of a discrete feature, such as a rating scale.
_CORRELATION_FACTOR = 5  # Correlated features coincide more often than independent ones.
_MIN_STANDARD_DEVIATIONS = 4
_MAX_SAMPLED_ROWS = 2000


@dataclass(frozen=True, eq=False)
class Grouping:
    """A partition of rows by group id and, if `includes_duplicates`, by equal feature values and class."""

    indices: IntArray | None = None  # Each row's group, numbered by first occurrence. None if all rows are independent.
    id_name: str | None = None  # None unless an id repeats.
    duplicate_count: int = 0  # Rows whose features and class equal those of an earlier row.
    includes_duplicates: bool = False

    @property
    def group_count(self) -> int:
        return 0 if self.indices is None else int(self.indices.max()) + 1

    def describe_groups(self, partition_name: str) -> str:
        """Describe the grouping. `partition_name`, such as "one fold", completes the phrase "stay together in"."""
        sentences = []
        if self.id_name is not None:
            sentences.append(
                f"Rows with the same {truncate_text(self.id_name)} stay together in {partition_name}"
                f" ({format_count(self.group_count, 'group')})."
            )
        if self.duplicate_count:
            verb_form = "repeats" if self.duplicate_count == 1 else "repeat"
            sentences.append(f"{format_count(self.duplicate_count, 'row')} {verb_form} an earlier row.")
        if self.includes_duplicates:
            sentences.append(f"Identical rows stay together in {partition_name}.")
        elif self.duplicate_count and self.id_name is None:
            sentences.append("Identical rows count as separate observations.")
        return join_sentences(*sentences)


def find_grouping(
    X: FloatArray, codes: IntArray, ids: IntArray | None = None, id_name: str = "", *, group_duplicates: bool = True
) -> Grouping:
    """Group the rows with equal `ids`, and also identical rows if they are more frequent than chance explains.

    Discrete features produce identical rows from independent observations. Grouping those would test the model only
    on combinations that are absent from its training set, which overstates its error.
    """
    row_indices = np.arange(len(X))
    first_duplicates = _find_first_duplicates(X, codes)
    duplicate_count = int(np.count_nonzero(first_duplicates != row_indices))
    includes_duplicates = group_duplicates and duplicate_count > 0 and _has_copied_rows(X, codes, first_duplicates)
    first_rows = row_indices if ids is None else np.where(ids == NO_GROUP, row_indices, _find_first_occurrences(ids))
    has_repeated_ids = bool((first_rows != row_indices).any())
    if includes_duplicates:
        first_rows = _merge_partitions(first_rows, first_duplicates) if has_repeated_ids else first_duplicates
    indices = np.unique(first_rows, return_inverse=True)[1] if has_repeated_ids or includes_duplicates else None
    return Grouping(indices, (id_name or "group") if has_repeated_ids else None, duplicate_count, includes_duplicates)


def encode_groups(groups: ArrayLike, row_count: int) -> IntArray:
    """Convert `groups`, which holds one hashable id for each of `row_count` rows, to group indices."""
    group_ids = np.asarray(groups, dtype=object)
    if group_ids.shape != (row_count,):
        raise Refusal(f"groups must have one id for each of the {row_count} points, not the shape {group_ids.shape}.")
    index_by_id: dict[object, int] = {}
    try:
        has_missing_ids = any(group_id is None or group_id != group_id for group_id in group_ids)
        encoded_ids = [index_by_id.setdefault(group_id, len(index_by_id)) for group_id in group_ids]
    except TypeError:  # pandas.NA has no truth value, and a list has no hash.
        has_missing_ids = True
    if has_missing_ids:
        raise Refusal("groups has a missing or invalid id. Give every row a number or a string.")
    return np.array(encoded_ids, np.int64)


def _find_first_occurrences(keys: FloatArray | IntArray) -> IntArray:
    _, first_indices, inverse_indices = np.unique(
        keys, return_index=True, return_inverse=True, axis=0 if keys.ndim > 1 else None
    )
    return np.asarray(first_indices[inverse_indices.ravel()], np.int64)


def _find_first_duplicates(X: FloatArray, codes: IntArray) -> IntArray:
    """Return, for each row, the index of the first row with the same features and class."""
    # Sorting whole rows is slow, so a weighted sum serves as a hash, and only its collisions are sorted in full.
    hash_weights = np.sin(np.arange(1, X.shape[1] + 1))
    first_rows = _find_first_occurrences((X * hash_weights).sum(axis=1) + codes)
    duplicate_rows = np.flatnonzero(first_rows != np.arange(len(X)))
    original_rows = first_rows[duplicate_rows]
    collision_rows = duplicate_rows[
        (X[duplicate_rows] != X[original_rows]).any(axis=1) | (codes[duplicate_rows] != codes[original_rows])
    ]
    if len(collision_rows):
        first_rows[collision_rows] = collision_rows[
            _find_first_occurrences(np.column_stack([X[collision_rows], codes[collision_rows]]))
        ]
    return first_rows


def _has_copied_rows(X: FloatArray, codes: IntArray, first_duplicates: IntArray) -> bool:
    """Return whether the duplicate rows of `X` are too frequent to be independent observations.

    `first_duplicates` is the result of `_find_first_duplicates(X, codes)`.
    """
    distinct_rows, multiplicities = np.unique(first_duplicates, return_counts=True)
    if len(distinct_rows) < _MIN_DISTINCT_ROWS:
        return False
    is_repeated_table = np.gcd.reduce(multiplicities) > 1
    if is_repeated_table and any(len(np.unique(column)) > _MAX_LEVELS for column in X[distinct_rows].T):
        return True
    return _has_excess_pairs(X, codes, first_duplicates)


def _has_excess_pairs(X: FloatArray, codes: IntArray, first_duplicates: IntArray) -> bool:
    """Return whether a class in `codes` has significantly more equal row pairs in `X` than independence implies."""
    for code in np.unique(codes):
        rows = np.flatnonzero(codes == code)
        if not (observed_pairs := _count_equal_pairs(first_duplicates[rows])):
            continue
        sampled_rows = X[rows[:: 1 + len(rows) // _MAX_SAMPLED_ROWS]]
        match_probability = math.prod(
            _count_equal_pairs(column) / math.comb(len(sampled_rows), 2) for column in sampled_rows.T
        )
        expected_pairs = _CORRELATION_FACTOR * match_probability * math.comb(len(rows), 2)
        if observed_pairs > expected_pairs + _MIN_STANDARD_DEVIATIONS * math.sqrt(expected_pairs):  # A Poisson count.
            return True
    return False


def _count_equal_pairs(keys: FloatArray | IntArray) -> int:
    multiplicities = np.unique(keys, return_counts=True)[1]
    return int(multiplicities @ (multiplicities - 1)) // 2


def _merge_partitions(left_indices: IntArray, right_indices: IntArray) -> IntArray:
    """Return the finest partition that divides no group of `left_indices` or `right_indices`.

    Each partition maps a row to the first row of its group.
    """
    from scipy.sparse import coo_array  # A slow import, which few datasets need.
    from scipy.sparse.csgraph import connected_components

    row_count = len(left_indices)
    edges = np.tile(np.arange(row_count), 2), np.append(left_indices, right_indices)
    graph = coo_array((np.ones(2 * row_count), edges), shape=(row_count, row_count))
    return _find_first_occurrences(connected_components(graph, directed=False)[1].astype(np.int64))
