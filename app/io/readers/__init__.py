"""Data file readers: bytes → a format's parser (`format_detection`) → `ParsedTable` → `Dataset` (`dataset_builder`)."""

from marginlab.app.io.readers.common import AmbiguousInputError, ParseOptions
from marginlab.app.io.readers.dataset_builder import (
    NO_GROUP_COLUMN,
    ColumnOptions,
    ImportedDataset,
    build_dataset,
    build_matching_dataset,
)
from marginlab.app.io.readers.format_detection import read_table_file, read_table_text
from marginlab.app.io.readers.import_request import ImportRequest, ImportResult
from marginlab.app.io.readers.table import ParsedTable
from marginlab.app.io.readers.task_columns import build_matching_task_dataset, build_task_dataset

__all__ = [
    "NO_GROUP_COLUMN",
    "AmbiguousInputError",
    "ColumnOptions",
    "ImportRequest",
    "ImportResult",
    "ImportedDataset",
    "ParseOptions",
    "ParsedTable",
    "build_dataset",
    "build_matching_dataset",
    "build_matching_task_dataset",
    "build_task_dataset",
    "read_table_file",
    "read_table_text",
]
