"""Encoding of an id column as group indices, so that folds and splits keep each id's rows together."""

import numpy as np

from marginlab.app.io.readers.number_parsing import MISSING_LABEL_TOKENS
from marginlab.app.io.readers.table import TableColumn
from marginlab.core.arrays import BoolArray, IntArray
from marginlab.core.datasets.dataset import NO_GROUP


def encode_groups(column: TableColumn, row_mask: BoolArray) -> IntArray:
    """Return a group index for each row in `row_mask`, in order of first appearance. A missing id gives `NO_GROUP`."""
    index_by_id: dict[str, int] = {}
    ids = [cell for cell, is_selected in zip(column.get_cells(), row_mask.tolist(), strict=True) if is_selected]
    return np.array(
        [
            NO_GROUP if cell.lower() in MISSING_LABEL_TOKENS else index_by_id.setdefault(cell, len(index_by_id))
            for cell in ids
        ],
        np.int64,
    )


def count_groups(groups: IntArray) -> int:
    return int(groups.max(initial=NO_GROUP)) + 1


def has_repeated_ids(groups: IntArray) -> bool:
    return count_groups(groups) < int(np.count_nonzero(groups != NO_GROUP))
