"""The interface for replaying a fit. Each frame is computed from its step index alone, so stepping back is exact."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray, create_empty_indices
from marginlab.core.charts.chart import Chart
from marginlab.core.charts.convergence import ConvergenceCurve
from marginlab.core.display import MAX_DISPLAYED_ROWS, describe_omitted_rows, format_html_table
from marginlab.core.errors import Refusal
from marginlab.core.formatting import Explanation, format_count, format_list, format_number
from marginlab.core.models import BinaryModel, Model
from marginlab.core.progress import Monitor

TRACE_DIGITS = 6


def format_trace_number(value: float) -> str:
    return format_number(value, TRACE_DIGITS)


class WeightUpdate(NamedTuple):
    """The change that one step makes to the weights."""

    symbol: str  # Such as "ηyx".
    row: int | None  # The index of the training row that caused the update, or None for a batch update.
    shrunk_model: Model | None = None  # The model after a penalty's shrinkage, to which the step is then added.


class WeightPath(NamedTuple):
    """The trajectory of the weights during training. A long trajectory is subsampled."""

    weights: FloatArray  # (b, w) at each vertex, for the preprocessed features.
    update_counts: IntArray  # The cumulative number of updates at each vertex.


@dataclass(frozen=True, eq=False)
class TimelineFrame:
    """The model, the explanation and the charts that are shown at one step of a timeline."""

    model: Model | None
    explanation: Explanation
    step_label: str = ""  # Such as "update 3 of 10".
    previous_model: Model | None = None
    focus_rows: IntArray = field(default_factory=create_empty_indices)  # The training rows that this step involves.
    charts: tuple[Chart, ...] = ()
    trace_row: int | None = None  # The index of the last completed row of the trace table.
    update: WeightUpdate | None = None  # The change from `previous_model` to `model`.
    update_count: int | None = None  # The cumulative number of updates. None in the final frame.
    retained_model: Model | None = None  # The pocket or averaged model so far, if the learner keeps one.

    @property
    def update_vertices(self) -> FloatArray | None:
        """The weights (b, w) before the update, after shrinkage and after the update, or None without shrinkage."""
        if not (self.update and self.update.shrunk_model and self.previous_model and self.model):
            return None
        models = self.previous_model, self.update.shrunk_model, self.model
        return np.array([model.get_binary_model(0).augmented_weights for model in models])


class TraceTable(ABC):
    """A table with one row for each training step. Rows are computed on demand, because there may be millions."""

    titles: tuple[str, ...]
    row_count: int

    def __repr__(self) -> str:
        return f"<Trace: {format_count(self.row_count, 'row')} of {format_list(self.titles, 12)}>"

    def _repr_html_(self) -> str:
        rows = self.format_rows(0, min(self.row_count, MAX_DISPLAYED_ROWS))
        return format_html_table("Trace", rows, self.titles, describe_omitted_rows(self.row_count))

    @abstractmethod
    def format_rows(self, start_index: int, stop_index: int) -> Iterator[tuple[str, ...]]:
        """Yield the cells of each row with an index in [`start_index`, `stop_index`)."""
        ...

    @abstractmethod
    def get_step_for_row(self, row: int) -> tuple[str, int]:
        """Return the step unit and the step index at which the timeline shows `row`."""


class Timeline(ABC):
    """A sequence of frames, indexed from 0 to `last_step`. It is immutable, so threads can share it."""

    last_step: int
    trace: TraceTable | None = None

    @abstractmethod
    def compute_frame(self, step: int, monitor: Monitor, warm_start_model: Model | None = None) -> TimelineFrame:
        """Return the frame at `step`. `warm_start_model` is the model last shown, which may speed up a refit."""

    def build_final_frame(self, frame: TimelineFrame) -> TimelineFrame:
        """Return the frame to show while no step is selected, given the `frame` of the finished fit."""
        return frame

    def get_keyframe_models(self) -> list[BinaryModel]:
        """Return a sample of the intermediate models, whose decision boundaries the axis limits should include."""
        return []

    @property
    def weight_path(self) -> WeightPath | None:
        """The trajectory of the weights, or None if the learner has no primal updates."""
        return None

    @property
    def convergence_curve(self) -> ConvergenceCurve | None:
        """The objective's distance from its minimum during training, or None if it is not recorded."""
        return None

    def with_pins(self, pins: Sequence[tuple[int, str, "Timeline"]]) -> "Timeline":
        """Return a timeline whose charts also show `pins`, each a 1-based number, a name and a timeline."""
        return self


class SteppedModel(BinaryModel):
    """A binary model whose training can be replayed as a timeline."""

    @property
    @abstractmethod
    def step_units(self) -> dict[str, str]:
        """The title of each unit in which training can be replayed, by name."""

    @abstractmethod
    def build_timeline(self, unit: str, row_numbers: IntArray, monitor: Monitor) -> Timeline:
        """Return the timeline in steps of `unit`. `row_numbers` are the training rows' displayed numbers."""

    def build_trace(self) -> TraceTable:
        """Tabulate the steps of training, as the Trace page of the window does.

        Returns
        -------
        TraceTable
            The column `titles`, the `row_count` and `format_rows`. The training rows are numbered from 1.

        Raises
        ------
        Refusal
            If the training of this model has no trace.
        """
        for unit in self.step_units:
            if trace := self.build_timeline(unit, np.arange(self.rows.max() + 1) + 1, Monitor()).trace:
                return trace
        raise Refusal(f"The training of {self!r} has no trace.")
