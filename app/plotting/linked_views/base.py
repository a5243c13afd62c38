"""The `LinkedView` interface and its input."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from marginlab.app.plotting.projected_points import ProjectedPoints
from marginlab.core.arrays import FloatArray, IntArray, create_empty_indices
from marginlab.core.charts.chart import Chart
from marginlab.core.charts.marks import Mark
from marginlab.core.datasets.split import DataSplit
from marginlab.core.learners import Learner
from marginlab.core.learners.timeline import WeightPath
from marginlab.core.models import BinaryModel


@dataclass(frozen=True, eq=False)
class LinkedViewContext:
    """The models and the timeline state from which a linked view is built."""

    learner: Learner
    model: BinaryModel  # The displayed model: a step, the fit, or manually placed weights.
    step_model: BinaryModel  # The displayed step or fit, ignoring manually placed weights.
    final_model: BinaryModel
    member_title: str  # The binary classifier's title in a multiclass model, and otherwise "".
    projected_points: ProjectedPoints
    focus_rows: IntArray  # The dataset rows that the current step involves.
    weight_path: WeightPath | None  # The weights over the whole training run.
    update_count: int | None  # The step's position on `weight_path`, or None at the end.
    aspect_ratio: float  # The width of the drawing area divided by its height.
    pinned_paths: tuple[tuple[int, str, WeightPath], ...] = ()  # Each with its pin's 1-based number and name.
    update_vertices: FloatArray | None = None  # (b, w) before a penalized update, after its shrinkage, and after it.

    @property
    def split(self) -> DataSplit:
        return self.projected_points.document.problem.split

    @property
    def rows(self) -> IntArray:
        """The dataset rows on which the model was fitted."""
        return self.split.train_rows[self.model.rows]

    def find_model_indices(self, rows: IntArray) -> IntArray:
        """Return the indices in `self.rows` of the dataset `rows`. Rows that are not in `self.rows` are omitted."""
        return np.isin(self.rows, rows).nonzero()[0] if len(rows) else create_empty_indices()

    def format_title(self, title: str) -> str:
        return f"{title}: {self.member_title}" if self.member_title else title


class LinkedView(ABC):
    """A chart that shares dataset rows with the main plot. A hovered row is highlighted in both plots."""

    name: ClassVar[str]  # The identifier in saved files and on the command line.
    title: ClassVar[str]
    help: ClassVar[str]
    can_edit_weights: ClassVar[bool] = False  # Whether a drag in the view sets `ViewState.tried_weights`.
    can_use_axis_ranges: ClassVar[bool] = False  # Whether its marks are valid for any axis limits.
    is_rotatable: bool = False  # Whether a drag in the view rotates the camera of `ViewState.lift`.
    chart: Chart
    marked_rows: IntArray = create_empty_indices()  # The dataset rows to mark in the main plot, without a hover.

    @abstractmethod
    def __init__(self, context: LinkedViewContext) -> None: ...

    @staticmethod
    @abstractmethod
    def is_applicable(learner: Learner) -> bool: ...

    @abstractmethod
    def find_row_at(self, position: FloatArray, radii: FloatArray) -> int | None:
        """Return the dataset row at `position`, or None. `radii` is the hit tolerance along each axis."""
        ...

    @abstractmethod
    def build_highlight_marks(self, rows: IntArray) -> list[Mark]:
        """Return the marks that highlight the dataset `rows` in this view."""

    def build_main_plot_highlights(self, row: int) -> list[Mark]:
        """Return additional marks for the main plot while the pointer is over `row`."""
        return []

    def format_readout(self, position: FloatArray, row: int) -> tuple[str, ...]:
        """Return the tooltip lines for the dataset `row`, which is at `position` in this view."""
        return self.chart.format_readout(position)
