"""The interface of an iterative learner's update. The timeline, its charts and the trace table are built on it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.formatting import Card, Explanation, Stat, format_count, format_number, truncate_text
from marginlab.core.models import BinaryModel, BinaryProblem
from marginlab.core.progress import Monitor

_OPERATIONS_PER_PROGRESS_REPORT = 10_000_000
_INITIAL_HISTORY_LENGTH = 1000  # The history grows on demand, because most runs converge long before their last epoch.


class TrainingStep(NamedTuple):
    """One visit to a row or, in batch training, one epoch."""

    epoch: int  # The 1-based epoch number.
    visit_index: int  # The 0-based index of the visit within the epoch.
    state_before: FloatArray
    state_after: FloatArray
    metric: float  # For a visit, 1 if it made an update and otherwise 0. For a batch step, the epoch's metric.


class StepDescription(NamedTuple):
    """The text that explains a step. The first line of `card` omits the update, so that it can be shown before it."""

    observation: str
    consequence: str
    card: Card


@dataclass(frozen=True, eq=False)
class Trainer(ABC):
    """An update rule on a binary problem.

    The *state* is one array that holds all the learned parameters. The *history* has one metric for each epoch.
    """

    problem: BinaryProblem
    max_epochs: int
    initial_state: FloatArray
    row_order: IntArray | None  # The row indices in visiting order, or None for batch training.

    history_title: ClassVar[str]

    @property
    @abstractmethod
    def trace_titles(self) -> tuple[str, ...]:
        """The column titles of the cells that `format_trace_cells` returns."""
        ...

    @abstractmethod
    def advance_state(self, state: FloatArray, visits: slice, history: FloatArray) -> int:
        """Run `visits` once for each entry of `history`, and return the number of passes made.

        Update `state` in place, and store each pass's metric in `history`. Stop early if `is_terminal` is true for it.
        """

    @abstractmethod
    def is_terminal(self, metric: float) -> bool:
        """Return whether training ends after an epoch with this `metric`."""
        ...

    @abstractmethod
    def build_model(self, state: FloatArray) -> BinaryModel: ...

    @abstractmethod
    def describe_start(self) -> str: ...

    @abstractmethod
    def describe_step(self, step: TrainingStep) -> StepDescription: ...

    @abstractmethod
    def format_trace_cells(self, step: TrainingStep) -> tuple[str, ...]: ...

    def build_retained_model(self, state: FloatArray) -> BinaryModel | None:
        """Return the pocket or averaged model at `state`, or None if training outputs the result of `build_model`."""
        return None

    @property
    def update_symbol(self) -> str | None:
        """The formula of the vector that an update adds to w, or None if there is no w."""
        return None

    @property
    def operations_per_visit(self) -> int:
        """An approximate upper bound on the number of multiplications in one visit."""
        return self.problem.X.size

    @property
    def visits_per_epoch(self) -> int:
        return 1 if self.row_order is None else len(self.row_order)

    def get_order_index(self, step: TrainingStep) -> int:
        """Return the index into `row_order` of the row that `step` visited."""
        return step.visit_index

    def run_epochs(self, state: FloatArray, epoch_count: int, monitor: Monitor) -> FloatArray:
        """Train `state` in place for up to `epoch_count` epochs, reporting progress, and return their history."""
        history, completed_epochs = np.zeros(min(epoch_count, _INITIAL_HISTORY_LENGTH)), 0
        visits_per_report = max(1, _OPERATIONS_PER_PROGRESS_REPORT // self.operations_per_visit)
        while completed_epochs < epoch_count and not (
            completed_epochs and self.is_terminal(history[completed_epochs - 1])
        ):
            monitor.report_progress("Training", completed_epochs / epoch_count)
            if completed_epochs == len(history):
                history = np.append(history, np.zeros(min(epoch_count - completed_epochs, 3 * completed_epochs)))
            if epochs_per_report := visits_per_report // self.visits_per_epoch:
                completed_epochs += self.advance_state(
                    state, slice(None), history[completed_epochs : completed_epochs + epochs_per_report]
                )
                continue
            for first_visit in range(0, self.visits_per_epoch, visits_per_report):
                monitor.raise_if_canceled()
                history[completed_epochs] += self.run_visits(state, first_visit, first_visit + visits_per_report)
            completed_epochs += 1
        return history[:completed_epochs]

    def run_visits(self, state: FloatArray, start_index: int, stop_index: int) -> float:
        """Run the visits in [`start_index`, `stop_index`) on `state` in place, and return their metric."""
        history = np.zeros(1)
        self.advance_state(state, slice(start_index, stop_index), history)
        return float(history[0])


@dataclass(frozen=True, eq=False)
class MistakeDrivenTrainer(Trainer):
    """A trainer that visits one row at a time, updates only on a mistake, and stops after an epoch with none."""

    row_order: IntArray
    history_title = "Updates in each epoch"

    def is_terminal(self, metric: float) -> bool:
        return metric == 0

    def describe_observation(self, step: TrainingStep, f: float, outcome: str, label: str) -> str:
        """Return the clause that states the visited row's class and its value `f`.

        `outcome` is the consequence of `f`, such as "predicts +1", and `label` is y in the selected notation.
        """
        row = self.row_order[self.get_order_index(step)]
        class_name = truncate_text(str(self.problem.classes[int(self.problem.y[row] > 0)]))
        is_name_same_as_label = class_name.replace("-", "−").lstrip("+") == label.lstrip("+")
        label_clause = (
            f"has y = {label}"
            if is_name_same_as_label
            else f"is {'class ' if class_name.isdecimal() else ''}{class_name} (y = {label})"
        )
        return f"{label_clause}, {'but' if step.metric else 'and'} f = {format_number(f, 4)} {outcome}."


def explain_convergence(history: FloatArray, model: BinaryModel, cards: tuple[Card, ...], advice: str) -> Explanation:
    """Return the explanation of a finished run. `advice` is appended if `model` has not converged and has errors."""
    update_count, epoch_count = int(history.sum()), len(history)
    if history[-1] == 0:
        headline_and_sentence = (
            "Converged.",
            f"After {format_count(update_count, 'update')}, epoch {epoch_count:,} made no mistake.",
        )
    elif model.training_errors == 0:
        headline_and_sentence = "Epoch limit reached,", "but every point is classified correctly."
    else:
        headline_and_sentence = (
            "Epoch limit reached.",
            f"Epoch {epoch_count:,} still made {format_count(int(history[-1]), 'update')}. {advice}",
        )
    stats = Stat.from_count(update_count, "update"), Stat.from_count(epoch_count, "epoch"), model.build_error_stat()
    return Explanation(*headline_and_sentence, stats, cards)
