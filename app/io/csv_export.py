"""Export of the points and the model's per-row results as CSV. Importing the file restores the same dataset."""

import csv
import io
import re

import numpy as np

from marginlab.app.document.table_edits import PREDICT
from marginlab.app.plotting.reports.row_results import compute_row_results
from marginlab.core.arrays import FloatArray
from marginlab.core.datasets.dataset import NO_GROUP, Dataset
from marginlab.core.datasets.split import DataSplit
from marginlab.core.learners.probabilities.model import ProbabilityModel
from marginlab.core.models import Model
from marginlab.core.progress import Monitor

RESULT_PREFIX = "fit: "
SET_COLUMN = RESULT_PREFIX + "set"
GROUP_PREFIX = RESULT_PREFIX + "group by "  # Followed by `Dataset.group_name`.
WEIGHT_PREFIX = RESULT_PREFIX + "weight by "  # Followed by `Dataset.weight_name`.
_BATCH_ROW_COUNT = 2000


def escape_cell(text: str) -> str:
    """Prefix `text` with an apostrophe if a spreadsheet could evaluate it as a formula. Signed numbers are unchanged.

    >>> escape_cell("=1+1"), escape_cell("-1")
    ("'=1+1", '-1')
    """
    needs_escape = text.startswith(("=", "+", "-", "@", "'", RESULT_PREFIX)) and not re.fullmatch(
        r"[-+]\d+(\.\d+)?", text
    )
    return "'" + text if needs_escape else text


def unescape_cell(text: str) -> str:
    return text.removeprefix("'") or text


def encode_points_csv(
    data: Dataset,
    split: DataSplit,
    model: Model | None,
    monitor: Monitor | None = None,
    probability_model: ProbabilityModel | None = None,
) -> bytes:
    row_results, monitor = compute_row_results(model, split, (), probability_model), monitor or Monitor()
    set_names = np.where(data.is_test, "test", "train").astype(object)
    set_names[split.test_rows] = "test"
    set_names[split.query_rows] = PREDICT
    labels = np.array([*map(escape_cell, data.classes), ""], object)[data.codes]
    predicted_labels = np.array([*map(escape_cell, row_results.classes), ""], object)[row_results.predicted_indices]
    if model and model.task.has_target:
        predicted_labels = np.array(_replace_nan_with_blank(row_results.columns["f"].values), object)
    result_columns = {name: column.values for name, column in row_results.columns.items()}
    metadata_columns = {}
    if data.groups is not None:
        group_numbers = np.where(data.groups == NO_GROUP, "", (data.groups + 1).astype(str))
        metadata_columns[GROUP_PREFIX + (data.group_name or "group")] = group_numbers
    if data.weights is not None:
        metadata_columns[WEIGHT_PREFIX + data.weight_name] = data.weights.astype(str)
    csv_buffer = io.StringIO()
    writer = csv.writer(csv_buffer)
    writer.writerow(
        [
            *map(escape_cell, (*data.features, data.label)),
            *(RESULT_PREFIX + name for name in ("set", "predicted", *result_columns)),
            *metadata_columns,
        ]
    )
    for start_row in range(0, len(data), _BATCH_ROW_COUNT):
        monitor.report_progress("Writing", start_row / len(data))
        row_slice = slice(start_row, start_row + _BATCH_ROW_COUNT)
        text_columns = labels[row_slice], set_names[row_slice], predicted_labels[row_slice]
        writer.writerows(
            zip(
                *data.X[row_slice].T.tolist(),
                *text_columns,
                *(_replace_nan_with_blank(column_values[row_slice]) for column_values in result_columns.values()),
                *(column_values[row_slice] for column_values in metadata_columns.values()),
                strict=True,
            )
        )
    return csv_buffer.getvalue().encode("utf-8-sig")  # Excel needs the byte order mark to decode non-ASCII text.


def _replace_nan_with_blank(values: FloatArray) -> list[float | str]:
    return [value if value == value else "" for value in values.tolist()]
