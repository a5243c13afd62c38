"""Runs gradient descent over any range of updates, and decomposes one update into its two terms."""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.decision_functions import LinearFunction
from marginlab.core.learners.gradient_descent.jit_loops import (
    LOSS_CODES,
    MAX_WEIGHT_SUM,
    UpdateRule,
    compute_step_size,
    run_batch_updates,
    run_row_updates,
)
from marginlab.core.learners.gradient_descent.objective import Objective
from marginlab.core.models import BinaryModel, BinaryProblem
from marginlab.core.progress import Monitor
from marginlab.core.tolerance import ARITHMETIC_RTOL, snap_array_to_zero

_OPERATIONS_PER_PROGRESS_REPORT = 5_000_000


class DescentUpdate(NamedTuple):
    """One update: `weights_after` = `weights_before` + `shrinkage` + `gradient_step`."""

    number: int  # The 1-based update number t.
    epoch: int  # The 1-based epoch number.
    batch_indices: IntArray  # Indices into the problem's rows.
    eta: float
    weights_before: FloatArray
    shrinkage: FloatArray  # −ηλw, with 0 for b.
    gradient_step: FloatArray  # −η times the gradient of the batch's mean loss.
    weights_after: FloatArray


def build_signed_columns(X: FloatArray, y: FloatArray) -> FloatArray:
    """Return y·(1, x) with one row for each weight, which is the layout that `run_batch_updates` requires."""
    signed_columns = np.empty((1 + X.shape[1], len(y)))
    signed_columns[0] = y
    np.multiply(X.T, y, out=signed_columns[1:])
    return signed_columns


def build_linear_model(problem: BinaryProblem, weights: FloatArray) -> BinaryModel:
    """Return the model of `problem` with (b, w) = `weights`."""
    return BinaryModel(problem, LinearFunction.from_weights(weights[1:].copy(), float(weights[0])))


def has_diverged(weights: FloatArray) -> bool:
    """Return whether the L1 norm of `weights` is NaN or at least `MAX_WEIGHT_SUM`."""
    return not np.abs(weights).sum() < MAX_WEIGHT_SUM


@dataclass(frozen=True, eq=False)
class DescentTrainer:
    """The sequence of updates that minimizes `objective`, on batches of consecutive rows of `row_order`."""

    objective: Objective
    eta: float | None  # None selects the Pegasos schedule.
    batch_size: int  # At most the number of rows.
    row_order: IntArray | None  # None keeps the rows in their given order.

    @property
    def updates_per_epoch(self) -> int:
        return -(-len(self.objective.problem.y) // self.batch_size)

    @property
    def _rule(self) -> UpdateRule:
        return LOSS_CODES[self.objective.loss_name], self.objective.regularization, self.eta or 0.0, self.eta is None

    @functools.cached_property
    def _ordered_rows(self) -> tuple[FloatArray, FloatArray]:
        """X and y in visiting order. Both are contiguous and writable, so that the loop has one compiled signature."""
        X, y = self.objective.problem.X, self.objective.problem.y
        if self.row_order is not None:
            X, y = X.take(self.row_order, 0), y[self.row_order]
        return np.require(X, float, ["C", "W"]), np.require(y, float, ["C", "W"])

    @functools.cached_property
    def _signed_columns(self) -> FloatArray:
        return build_signed_columns(*self._ordered_rows)

    def create_initial_weights(self) -> FloatArray:
        return np.zeros(1 + self.objective.problem.X.shape[1])

    def run_updates(self, weights: FloatArray, start_index: int, stop_index: int, monitor: Monitor) -> int:
        """Apply the 0-based updates from `start_index` up to `stop_index` to `weights` in place.

        Return the index at which training ended, which is less than `stop_index` if it diverged earlier.
        """
        chunk_size, update_index = (
            max(1, _OPERATIONS_PER_PROGRESS_REPORT // (self.batch_size * len(weights))),
            start_index,
        )
        while update_index < stop_index and not has_diverged(weights):
            monitor.report_progress("Training", update_index / stop_index)
            chunk_stop_index = min(update_index + chunk_size, stop_index)
            if self.batch_size == 1:
                update_index += run_row_updates(
                    *self._ordered_rows, self._rule, update_index, chunk_stop_index, weights
                )
            else:
                update_index += run_batch_updates(
                    self._signed_columns,
                    self.batch_size,
                    self._rule,
                    update_index,
                    chunk_stop_index,
                    weights,
                    np.empty(0),
                )
        return update_index

    def compute_update(self, weights_before: FloatArray, index: int) -> DescentUpdate:
        """Return the update at the 0-based `index`, applied to `weights_before`."""
        weights_after, eta = weights_before.copy(), compute_step_size(self._rule, index)
        self.run_updates(weights_after, index, index + 1, Monitor())
        shrinkage = np.append(0.0, -eta * self.objective.regularization * weights_before[1:]) + 0.0
        error_bounds = ARITHMETIC_RTOL * (np.abs(weights_before) + np.abs(shrinkage))
        gradient_step = snap_array_to_zero(weights_after - weights_before - shrinkage, error_bounds)
        completed_epochs, batch_index = divmod(index, self.updates_per_epoch)
        batch_offset = batch_index * self.batch_size
        positions = np.arange(batch_offset, min(batch_offset + self.batch_size, len(self.objective.problem.y)))
        batch_indices = positions if self.row_order is None else self.row_order[positions]
        return DescentUpdate(
            index + 1, completed_epochs + 1, batch_indices, eta, weights_before, shrinkage, gradient_step, weights_after
        )
