"""The options that control how a table is parsed. The readers are imported lazily: built-in data sets need none."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from marginlab.app.options.number_types import IntegerExpression
from marginlab.core import Refusal
from marginlab.core.datasets.dataset import Dataset
from marginlab.core.expressions import parse_number
from marginlab.core.tasks import CLASSIFICATION, Task

if TYPE_CHECKING:
    from marginlab.app.io.readers import ImportedDataset, ParseOptions

DISAMBIGUATION_OPTIONS = {
    "decimal": "--decimal point or --decimal comma",
    "encoding": "--encoding",
    "header": "--header or --no-header",
    "label": "--label",
    "sheet": "--sheet",
    "spelling": "--spelling exact (classes as written) or --spelling loose",
    "test_sheet": "--test-sheet",
    "split": "--label, or with --split median or --split NUMBER",
}


def _parse_split_threshold(text: str) -> str | float:
    if text.strip().lower() == "median":
        return "median"
    try:
        if math.isfinite(threshold := parse_number(text)):
            return threshold
    except Refusal as error:
        raise ValueError(f"{error} Give a number or the word median.") from None
    raise ValueError(f"The split threshold must be finite, not {threshold}.")


TABLE_OPTIONS: list[Callable[[Any], Any]] = [
    click.option(
        "--split",
        type=_parse_split_threshold,
        metavar="median|NUMBER",
        help="Thresholds a numeric label into two classes.",
    ),
    click.option(
        "--spelling",
        type=click.Choice(["exact", "loose"]),
        help="Whether labels such as AA, Aa and NA are distinct classes, or case variants and missing values.",
    ),
    click.option("--decimal", type=click.Choice(["point", "comma"]), help="The file's decimal mark."),
    click.option("--header/--no-header", default=None, help="Whether the table's first row is a header."),
    click.option(
        "--skip", type=IntegerExpression(0, 10**6), metavar="LINES", help="The number of lines to skip above the table."
    ),
    click.option("--sheet", help="The workbook's sheet, or the variable of a MATLAB, NumPy or R file."),
    click.option("--test-sheet", help="Like --sheet, for the --test file."),
    click.option("--label-file", metavar="FILE", help="A separate file with one label per row."),
    click.option("--test-label-file", metavar="FILE", help="Like --label-file, for the --test file."),
    click.option(
        "--group-column",
        metavar="COLUMN|none",
        help="Rows that share this column's value stay together in folds and splits. Default: a repeating id column.",
    ),
    click.option(
        "--weight-column",
        metavar="COLUMN",
        help="The column of row weights, which is not a feature: 2 counts a row twice, and 0 leaves it out.",
    ),
    click.option("--encoding", metavar="NAME", help="The text encoding, such as cp1250 or gbk."),
]


def _build_parse_options(given_options: dict[str, Any], label_file: str | None) -> "ParseOptions":
    from marginlab.app.io.readers import ParseOptions

    option_values = {
        name: given_options[name] for name in ("decimal", "header", "encoding", "skip") if name in given_options
    }
    return ParseOptions(**option_values, label_file=None if label_file is None else Path(label_file))


def is_grouping_disabled(given_options: dict[str, Any]) -> bool:
    return str(given_options.get("group_column", "")).strip().lower() == "none"


def read_training_set(
    path: Path, given_options: dict[str, Any], notes: list[str], task: Task = CLASSIFICATION
) -> "ImportedDataset":
    from marginlab.app.io.readers import NO_GROUP_COLUMN, ColumnOptions, build_task_dataset, read_table_file

    group_column = NO_GROUP_COLUMN if is_grouping_disabled(given_options) else given_options.get("group_column")
    column_options = ColumnOptions(
        given_options.get("label"),
        given_options.get("features"),
        given_options.get("split"),
        given_options.get("spelling"),
        group_column,
        target=given_options.get("target"),
        weight_column=given_options.get("weight_column"),
    )
    parse_options = replace(
        _build_parse_options(given_options, given_options.get("label_file")), sheet=given_options.get("sheet")
    )
    imported_dataset = build_task_dataset(read_table_file(path, parse_options), column_options, task)
    notes += imported_dataset.warnings
    return imported_dataset


def read_test_set(
    path: Path,
    training_data: Dataset,
    given_options: dict[str, Any],
    notes: list[str],
    training_path: Path,
    training_category_values: Mapping[str, Sequence[str]],
    task: Task = CLASSIFICATION,
) -> Dataset:
    from marginlab.app.io.readers import (
        AmbiguousInputError,
        ColumnOptions,
        build_matching_task_dataset,
        read_table_file,
    )

    hint_text = " If its labels are in a separate file, give --test-label-file." * (
        "label_file" in given_options and "test_label_file" not in given_options
    )
    # If `path` is the training file, --sheet selects the training set, so it is not the default test sheet.
    is_training_file = training_path.exists() and path.samefile(training_path)
    parse_options = replace(
        _build_parse_options(given_options, given_options.get("test_label_file")),
        sheet=given_options.get("test_sheet"),
        default_sheet=None if is_training_file else given_options.get("sheet"),
        is_test_set=True,
    )
    try:
        imported_dataset = build_matching_task_dataset(
            read_table_file(path, parse_options),
            training_data,
            ColumnOptions(spelling=given_options.get("spelling")),
            training_category_values,
            task,
        )
    except Refusal as error:
        error.args = (f"In the test file {path.name}: {error}{hint_text}",)
        if isinstance(error, AmbiguousInputError) and error.option_name == "sheet":
            error.option_name = "test_sheet"
        raise
    notes += [f"In the test file: {note}" for note in imported_dataset.warnings]
    return imported_dataset.data
