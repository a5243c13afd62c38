"""Parser for the LIBSVM format, in which each line is a label followed by index:value pairs."""

import re
from array import array

import numpy as np

from marginlab.app.io.readers.common import ColumnHeader, check_table_shape
from marginlab.app.io.readers.delimited import iter_lines
from marginlab.app.io.readers.number_parsing import CELL_SEPARATOR, is_mostly_numeric
from marginlab.app.io.readers.table import ParsedTable, TableColumn
from marginlab.core.errors import Refusal

_TYPICAL_LINE = re.compile(r"\s*[^\s:,;]+(\s+qid:\d+)?(\s+\d+:[-+.\deE]+)++\s*(#.*)?")
_VALID_LINE = re.compile(r"([^\s:]+)(?:\s+qid:\d+)?((?:\s+[0-9]{1,15}:[^\s:]+)*+)")


def is_libsvm(lines: list[str]) -> bool:
    records = [line for line in lines if not line.startswith("#") and len(line.split(maxsplit=1)) > 1]
    return 2 * sum(bool(_TYPICAL_LINE.fullmatch(line)) for line in records) > len(records)


def parse_libsvm(text: str) -> ParsedTable:
    """Parse `text`, naming each feature by its index so that files with different sets of indices are compatible."""
    labels: list[str] = []
    line_numbers, entry_counts, feature_indices, feature_values, max_index = [], [], array("i"), array("d"), 1
    for line_number, line in enumerate(iter_lines(text), 1):
        if not (line := line.partition("#")[0].strip()):
            continue
        if not (match := _VALID_LINE.fullmatch(line)):
            raise Refusal(f"Line {line_number:,} of this LIBSVM file is not a label followed by index:value pairs.")
        entries = match[2].replace(":", " ").split()
        row_indices = list(map(int, entries[::2]))
        check_table_shape(len(labels) + 1, (max_index := max([max_index, *row_indices])) + 1)
        labels.append(match[1])
        line_numbers.append(line_number)
        entry_counts.append(len(row_indices))
        feature_indices.extend(row_indices)
        feature_values.extend(map(_parse_float, entries[1::2]))
    X = np.zeros((max_index + 1, len(labels)))  # An omitted entry is 0, not missing.
    X[np.asarray(feature_indices), np.repeat(np.arange(len(labels), dtype=np.int32), entry_counts)] = feature_values
    numeric_labels = np.array(list(map(_parse_float, labels))) if is_mostly_numeric(set(labels)) else None
    label_column = TableColumn(
        ColumnHeader("column 0", role="label"), CELL_SEPARATOR.join(labels), numeric_labels, is_named=False
    )
    feature_columns = [
        TableColumn.from_numbers(
            ColumnHeader(f"column {index}" if index else "index 0", role="feature"), X[index], is_named=False
        )
        for index in range(0 if 0 in feature_indices else 1, max_index + 1)
    ]
    return ParsedTable((label_column, *feature_columns), np.array(line_numbers), is_sparse=True)


def _parse_float(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return np.nan
