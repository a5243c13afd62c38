"""A model's results for each row, for the points table and for export."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from marginlab.app.document.probabilities import format_probability_symbol
from marginlab.app.plotting.user_curves import UserCurve
from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.datasets.split import DataSplit
from marginlab.core.learners.probabilities.model import ProbabilityModel
from marginlab.core.models import Model, RowValues


@dataclass(frozen=True, eq=False)
class RowResults:
    """The prediction and the result columns of every dataset row. A missing entry is −1 or NaN."""

    classes: tuple[str, ...]
    predicted_indices: IntArray
    columns: dict[str, RowValues]


def compute_row_results(
    model: Model | None,
    split: DataSplit,
    curves: Sequence[UserCurve] = (),
    probability_model: ProbabilityModel | None = None,
) -> RowResults:
    """Return the results of `model` and `probability_model`, and the values of `curves`, at the rows of `split`."""
    predicted_indices, columns = np.full(len(split.X), -1), {}

    def add_column(name: str, symbol: str, rows: IntArray, column_values: FloatArray) -> None:
        columns[name] = RowValues(symbol, np.full(len(split.X), np.nan))
        columns[name].values[rows] = column_values

    if model:
        train_rows, other_rows = split.train_rows[model.rows], np.append(split.test_rows, split.query_rows)
        rows, X = np.append(train_rows, other_rows), model.task.get_inputs(split)
        if binary_model := model.as_binary:
            scores = np.append(binary_model.decision_values, model.compute_scores(X[other_rows]))
            add_column("f", "f", rows, scores)
        else:
            scores = model.compute_scores(X[rows])
        if len(model.classes):  # In regression, f is the prediction.
            predicted_indices[rows] = model.predict_indices(scores)
        if probability_model:
            probabilities = probability_model.compute_probabilities(X[rows])
            for class_index in [1] if model.as_binary else range(len(model.classes)):
                class_name = model.classes[class_index]
                add_column(
                    f"probability of {class_name}",
                    format_probability_symbol(class_name),
                    rows,
                    probabilities[:, class_index],
                )
        for name, (symbol, column_values) in model.get_row_values().items():
            add_column(name, symbol, train_rows, column_values)
    for equation_number, curve in enumerate(curves, 1):
        add_column(
            f"equation {equation_number}",
            f"equation {equation_number}",
            np.arange(len(split.X)),
            curve.evaluate_points(split.X),
        )
    if model is None:
        return RowResults((), predicted_indices, columns)
    class_names = tuple(model.classes) if model.task.has_classes else model.task.get_class_names(split)
    return RowResults(class_names, predicted_indices, columns)
