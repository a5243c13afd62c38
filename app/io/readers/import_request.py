"""One table import and its result, with the state that the preview dialog needs to display and repeat it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from marginlab.app.io.readers.common import AmbiguousInputError, ParseOptions
from marginlab.app.io.readers.dataset_builder import ColumnOptions, ImportedDataset
from marginlab.app.io.readers.table import ParsedTable
from marginlab.app.io.readers.task_columns import build_matching_task_dataset, build_task_dataset
from marginlab.core.datasets.dataset import Dataset
from marginlab.core.errors import Refusal
from marginlab.core.progress import Monitor
from marginlab.core.tasks import CLASSIFICATION, Task


@dataclass(frozen=True)
class ImportRequest:
    read_table: Callable[[ParseOptions], ParsedTable]
    training_data: Dataset | None = None  # For a test set, the dataset that it must match.
    parse_options: ParseOptions = field(default_factory=ParseOptions)
    column_options: ColumnOptions = field(default_factory=ColumnOptions)
    training_values: Mapping[str, Sequence[str]] | None = None  # The training import's `category_values`.
    task: Task = CLASSIFICATION

    def run_import(self, monitor: Monitor, cached_table: ParsedTable | None = None) -> "ImportResult":
        """Read the table and build its dataset. `cached_table` is an earlier result for the same `parse_options`."""
        try:
            monitor.report_progress("Reading", 0.0)
            parse_options = replace(self.parse_options, is_test_set=self.training_data is not None)
            cached_table = self.read_table(parse_options) if cached_table is None else cached_table
            monitor.report_progress("Reading", 0.8)
            if self.training_data is None:
                return ImportResult(
                    self, cached_table, build_task_dataset(cached_table, self.column_options, self.task)
                )
            return ImportResult(
                self,
                cached_table,
                build_matching_task_dataset(
                    cached_table, self.training_data, self.column_options, self.training_values, self.task
                ),
            )
        except Refusal as refusal:
            return ImportResult(self, cached_table, refusal=refusal.with_traceback(None))


@dataclass(frozen=True)
class ImportResult:
    request: ImportRequest
    table: ParsedTable | None = None
    imported: ImportedDataset | None = None
    refusal: Refusal | None = None

    @property
    def ambiguous_option(self) -> str:
        return self.refusal.option_name if isinstance(self.refusal, AmbiguousInputError) else ""

    @property
    def candidates(self) -> list[str]:
        return self.refusal.candidates if isinstance(self.refusal, AmbiguousInputError) else []
