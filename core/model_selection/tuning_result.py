"""The result of a grid search."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.datasets.grouping import Grouping
from marginlab.core.display import MAX_DISPLAYED_ROWS, describe_omitted_rows, format_display_value, format_html_table
from marginlab.core.formatting import format_count, join_sentences
from marginlab.core.learners.base import Learner
from marginlab.core.parameters import get_parameter_specs
from marginlab.core.tasks import TargetArray


@dataclass(frozen=True, eq=False)
class Tuning:
    """The result of a grid search, as returned by `tune`.

    Attributes
    ----------
    best : Learner
        The learner with the highest mean score.
    grid : dict of str to tuple
        The values tried for each parameter.
    scores, standard_errors : ndarray
        The mean accuracy over the folds and its standard error, with one axis for each parameter of `grid`.
        For a regressor, the score is the negative mean squared error.
        A cell is NaN while it is pending, or if its parameters could not be fitted.
        With a validation set, these are the validation accuracy and its binomial standard error.
    losses, loss_standard_errors : ndarray
        The error rate or, for a regressor, the RMSE of each cell of `scores`, and its standard error.
    fold_scores : ndarray
        The score in each fold, with the axes of `scores` and then one for the folds.
    folds : ndarray of shape (n_rows,)
        The fold index of each row, or -1 for every row with a validation set, which is the only fold.
    note : str
        Warnings about the folds and about cells that could not be fitted. It may be empty.
    """

    learner: Learner
    grid: dict[str, tuple[Any, ...]]
    folds: IntArray  # The fold index of each row.
    fold_scores: FloatArray
    note: str = ""
    grouping: Grouping = field(default_factory=Grouping)
    validation_codes: TargetArray | None = None  # The `codes` of the validation set.
    sample_weights: FloatArray | None = None  # The weight of each row in the fits. The scores are unweighted.

    def __repr__(self) -> str:
        summary_text = f"{type(self.learner).__name__}, {format_count(self.scores.size, 'setting')}"
        if np.isnan(self.scores).all():
            return f"<Tuning: {summary_text}, no score>"
        best_cell, task = self.best_cell, self.learner.task
        entries = [f"{name}={format_display_value(value)}" for name, value in self.get_cell_params(best_cell).items()]
        entries.append(f"{self.method_name} {task.loss_title} {task.format_loss(self.losses[best_cell])}")
        return f"<Tuning: {summary_text}, best {', '.join(entries)}>"

    def _repr_html_(self) -> str:
        task, losses, standard_errors = self.learner.task, self.losses, self.loss_standard_errors
        best_cell = None if np.isnan(losses).all() else self.best_cell
        cells = list(np.ndindex(losses.shape))
        ranked_cells = sorted(cells, key=lambda cell: (cell != best_cell, np.nan_to_num(losses[cell], nan=np.inf)))
        rows = [
            (
                *map(format_display_value, self.get_cell_params(cell).values()),
                task.format_loss(losses.item(cell)),
                task.format_loss(standard_errors.item(cell)),
                "best" if cell == best_cell else "",
            )
            for cell in sorted(ranked_cells[:MAX_DISPLAYED_ROWS])
        ]
        titles = (*self.grid, f"{self.method_name} {task.loss_title}", "standard error", "")
        footer = join_sentences(describe_omitted_rows(len(cells)), self.note)
        return format_html_table(f"Tuning of {type(self.learner).__name__}", rows, titles, footer)

    @property
    def has_validation_set(self) -> bool:
        return self.validation_codes is not None

    @property
    def method_name(self) -> str:
        """The name of the scoring method, as in "validation error"."""
        return "validation" if self.has_validation_set else "cross-validated"

    @property
    def scores(self) -> FloatArray:
        """The mean score over the folds."""
        return np.asarray(self.fold_scores.mean(axis=-1), float)

    @property
    def standard_errors(self) -> FloatArray:
        if self.validation_codes is not None:
            if self.learner.task.has_target:  # The standard error of a mean of squared normal residuals.
                return np.asarray(-self.scores * math.sqrt(2 / len(self.validation_codes)), float)
            return np.asarray(np.sqrt(self.scores * (1 - self.scores) / len(self.validation_codes)), float)
        return np.asarray(self.fold_scores.std(axis=-1, ddof=1) / math.sqrt(self.fold_scores.shape[-1]), float)

    @property
    def losses(self) -> FloatArray:
        """The error rate or the RMSE of each cell."""
        return self.learner.task.convert_to_loss(self.scores)

    @property
    def loss_standard_errors(self) -> FloatArray:
        """The standard error of each of `losses`."""
        return self.learner.task.convert_standard_errors(self.scores, self.standard_errors)

    @property
    def tie_tolerance(self) -> float:
        """The largest difference from the best score that counts as a tie."""
        return 1e-12 * abs(float(np.nanmax(self.scores)))

    @property
    def path_parameter(self) -> str | None:
        """The parameter of `grid` along which fits are warm-started, if any."""
        return next(
            (name for name in self.grid if get_parameter_specs(type(self.learner))[name].is_path_parameter), None
        )

    @property
    def best_cell(self) -> tuple[int, ...]:
        """The grid index of the best score. Ties select the smallest values, comparing `path_parameter` first."""
        parameter_names = sorted(self.grid, key=lambda name: name != self.path_parameter)
        tied_cells = [
            tuple(cell) for cell in np.argwhere(self.scores >= np.nanmax(self.scores) - self.tie_tolerance).tolist()
        ]
        return min(tied_cells, key=lambda cell: [self.get_cell_params(cell)[name] for name in parameter_names])

    @property
    def best(self) -> Learner:
        return self.learner.with_settings(**self.get_cell_params(self.best_cell))

    def get_cell_params(self, cell: tuple[int, ...]) -> dict[str, Any]:
        return {name: values[index] for (name, values), index in zip(self.grid.items(), cell, strict=True)}
