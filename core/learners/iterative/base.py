"""The base classes of models that are trained in epochs, and the parameters that the perceptrons share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.datasets.random_streams import create_rng
from marginlab.core.formatting import format_count
from marginlab.core.learners.base import Learner
from marginlab.core.learners.diagnostic import Diagnostic, TrainingDiagnosable
from marginlab.core.learners.iterative.timeline import (
    PathChartBuilder,
    TrainingReplay,
    TrainingTimeline,
    get_step_units,
)
from marginlab.core.learners.iterative.trainer import Trainer
from marginlab.core.learners.timeline import SteppedModel, Timeline
from marginlab.core.models import BinaryModel, FigureDict
from marginlab.core.parameters import SEED_RANGE, SEED_SLIDER_RANGE, ChoiceDomain, NumericRange, declare_parameter
from marginlab.core.progress import Monitor

EPOCH_RANGE, EPOCH_SLIDER_RANGE = (
    NumericRange(1, 100_000, is_integer=True),
    NumericRange(1, 1000, is_log=True, is_integer=True),
)


def declare_shuffle_parameter(is_applicable: Callable[[Any], bool] = lambda learner: True) -> Any:
    """Return the dataclass field of a learner's `shuffle` parameter, which is active if `is_applicable(learner)`."""
    domain = ChoiceDomain({False: "As given", True: "Shuffled"})
    help_text = "Visits the rows in one seeded random order."
    return declare_parameter(False, "Row order", domain, help_text, is_applicable=is_applicable)


def declare_seed_parameter(is_applicable: Callable[[Any], bool]) -> Any:
    """Return the dataclass field of a learner's `seed` parameter, which is active if `is_applicable(learner)`."""
    help_text = "The same seed gives the same random choices."
    return declare_parameter(
        0, "Seed", SEED_RANGE, help_text, slider_range=SEED_SLIDER_RANGE, is_applicable=is_applicable
    )


@dataclass(frozen=True, eq=False)
class IterativeModel(SteppedModel):
    """A model that was trained in epochs by `trainer`, which can replay the training."""

    is_iterative = True

    trainer: Trainer
    history: FloatArray  # The metric of each completed epoch: its update count or its loss.

    @property
    def step_units(self) -> dict[str, str]:
        return get_step_units(self.trainer)

    def build_timeline(self, unit: str, row_numbers: IntArray, monitor: Monitor) -> Timeline:
        replay = TrainingReplay(self.trainer, self.history, row_numbers, monitor)
        return TrainingTimeline(self, replay, unit, monitor, self.create_path_chart_builder(monitor))

    def create_path_chart_builder(self, monitor: Monitor) -> PathChartBuilder | None:
        """Return a function that builds an additional chart from the weight path, or None."""
        return None

    def figures(self) -> FigureDict:
        return super().figures() | {"epochs": len(self.history)}


class MistakeDrivenModel(IterativeModel, TrainingDiagnosable):
    """An iterative model whose `history` is the number of updates in each epoch."""

    def diagnose_training(self) -> Diagnostic | None:
        if not self.is_stopped_by_epoch_cap:
            return None
        detail = f"Epoch {len(self.history):,} still made {format_count(int(self.history[-1]), 'update')}."
        return Diagnostic("non_convergence", "Epoch limit reached.", detail, "note")

    @property
    def update_count(self) -> int:
        return int(self.history.sum())

    @property
    def is_stopped_by_epoch_cap(self) -> bool:
        return bool(self.history[-1] and self.training_errors)

    @property
    def updates_per_epoch(self) -> list[int]:
        """The update count of every requested epoch, including the zeros after convergence."""
        return [*map(int, self.history.tolist()), *[0] * (self.trainer.max_epochs - len(self.history))]

    def figures(self) -> FigureDict:
        return super().figures() | {
            "updates": self.update_count,
            "converged": bool(self.history[-1] == 0),
            "updates_per_epoch": self.updates_per_epoch,
        }


@dataclass(frozen=True, kw_only=True)
class MistakeDrivenLearner(Learner):
    """A learner that visits the rows one at a time, and updates its model only after a mistake."""

    loss_name = "perceptron"

    epochs: int = declare_parameter(
        10,
        "Epochs",
        EPOCH_RANGE,
        "The maximum number of passes through the rows.",
        slider_range=EPOCH_SLIDER_RANGE,
        grid=(1, 2, 5, 10, 20, 50, 100),
        is_path_parameter=True,
        is_main=True,
    )
    shuffle: bool = declare_shuffle_parameter(lambda self: self.has_row_order)
    seed: int = declare_seed_parameter(lambda self: self.is_randomized)

    @property
    def has_row_order(self) -> bool:
        """Whether every epoch visits the rows in one fixed order."""
        return True

    @property
    def is_randomized(self) -> bool:
        """Whether the fit depends on `seed`."""
        return self.shuffle

    def compute_optimal_weights(self, model: BinaryModel) -> None:
        return None

    def get_row_order(self, row_count: int) -> IntArray:
        return create_rng("perceptron", self.seed).permutation(row_count) if self.shuffle else np.arange(row_count)
