"""The `Layer` definition, with the input and the output of its draw function."""

import functools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from marginlab.app.document.document import Document
from marginlab.app.document.fitting import Analysis, FitResult
from marginlab.app.document.probabilities import PROBABILITY_LAYER_NAME, find_probability_model
from marginlab.app.document.sweep import SweepFrame
from marginlab.app.plotting.projected_points import ProjectedPoints
from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.charts.marks import LegendEntry, Lines, Mark, Point
from marginlab.core.datasets.split import DataSplit
from marginlab.core.decision_regions import MulticlassRegions, find_binary_islands
from marginlab.core.formatting import Card
from marginlab.core.geometry.contours import SamplingGrid, compute_level_curves
from marginlab.core.learners.multiclass.model import MulticlassModel
from marginlab.core.learners.probabilities.model import ProbabilityModel
from marginlab.core.learners.timeline import TimelineFrame
from marginlab.core.models import BinaryModel, Model
from marginlab.core.progress import Monitor


@dataclass(frozen=True, eq=False)
class LayerContext:
    """The input of each `Layer.draw` call for one plot. Values that several layers use are cached properties."""

    document: Document
    fit: FitResult
    timeline_frame: TimelineFrame
    projected_points: ProjectedPoints
    grid: SamplingGrid
    monitor: Monitor
    previous_model: Model | None = None  # The model from before the current gesture.
    is_pin: bool = False  # Whether the plot is the panel of a pinned learner.

    @property
    def model(self) -> Model | None:
        """The displayed model: the fitted model, one of its binary classifiers, or a step."""
        return self.timeline_frame.model

    @property
    def binary_model(self) -> BinaryModel | None:
        """`model` as a `BinaryModel`, or None if `model` is None or has several decision functions."""
        return self.model.as_binary if self.model else None

    @property
    def final_fit(self) -> FitResult:
        """`timeline_frame.fit` during a parameter sweep, and otherwise `fit`."""
        return self.timeline_frame.fit if isinstance(self.timeline_frame, SweepFrame) else self.fit

    @functools.cached_property
    def probability_model(self) -> ProbabilityModel | None:
        """The probability model of `model`, or None if the probability layer is disabled or no such model exists."""
        if PROBABILITY_LAYER_NAME not in self.document.view.layers:
            return None
        return find_probability_model(self.final_fit, self.model, self.document.view.member)

    @property
    def split(self) -> DataSplit:
        return self.document.problem.split

    @functools.cached_property
    def rows(self) -> IntArray:
        """The dataset rows on which the model was fitted."""
        return self.split.train_rows[self.model.rows] if self.model else self.split.train_rows

    @property
    def is_showing_predictions(self) -> bool:
        view, has_classifier = self.document.view, self.model is not None and self.model.task.has_classes
        return "predicted" in view.layers and view.member is None and has_classifier

    @functools.cached_property
    def grid_values(self) -> FloatArray:
        """The values of the binary model's f on `grid`."""
        assert self.binary_model
        return self.grid.evaluate_function(self.binary_model.function)

    @functools.cached_property
    def regions(self) -> MulticlassRegions:
        assert isinstance(self.model, MulticlassModel)
        return MulticlassRegions(self.model, self.grid)

    @functools.cached_property
    def level_curves(self) -> list[list[FloatArray]]:
        """The paths of f = 0, −1 and +1. The lists for ±1 are empty if the model has no margins."""
        model = self.binary_model
        if model is None or model.is_constant:
            return [[], [], []]
        grid_values = self.grid_values if "regions" in self.document.view.layers else None
        curves = compute_level_curves(
            model.function, self.grid, [0.0, -1.0, 1.0] if model.has_margins else [0.0], grid_values
        )
        curves[0] += find_binary_islands(model, self.grid, grid_values)
        return [*curves, [], []][:3]


class LineHandles(NamedTuple):
    """The two drag handles of a manually placed line."""

    equation_index: int  # The index in `ProblemSpec.equations`.
    endpoints: tuple[Point, Point]


class ParameterHandle(NamedTuple):
    """A drag handle on the plot. The learner's parameter `name` is its vertical distance from `origin_height`."""

    name: str
    position: Point
    origin_height: float

    def compute_distance(self, height: float) -> float:
        """Return the distance of `height` from `origin_height` on the handle's side, or 0 on the other side."""
        sign = 1 if self.position[1] >= self.origin_height else -1
        return max(0.0, sign * (height - self.origin_height))


@dataclass
class LayerOutput:
    """The marks, legend entries and text that a layer adds to a plot."""

    background_marks: list[Mark] = field(default_factory=list)  # Drawn beneath the points.
    foreground_marks: list[Mark] = field(default_factory=list)
    legend_entries: list[LegendEntry] = field(default_factory=list)
    cards: list[Card] = field(default_factory=list)
    footnotes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # The footnote shows the first, and the CLI prints all.
    handles: list[LineHandles] = field(default_factory=list)
    parameter_handles: list[ParameterHandle] = field(default_factory=list)
    grid_spacing: tuple[float, float] = (0.0, 0.0)  # The spacing of a drawn grid, to which the ticks are aligned.

    @classmethod
    def from_paths(cls, paths: list[FloatArray], role: str, label: str) -> "LayerOutput":
        """Return an output that draws `paths` in the style `role`, with the legend entry `label`."""
        return cls([Lines(paths, role)], legend_entries=[LegendEntry(label, role)])

    @classmethod
    def from_parts(cls, parts: Iterable["LayerOutput"]) -> "LayerOutput":
        """Return the concatenation of `parts`, in order."""
        merged_output = cls()
        for layer_output in parts:
            merged_output.background_marks += layer_output.background_marks
            merged_output.foreground_marks += layer_output.foreground_marks
            merged_output.legend_entries += layer_output.legend_entries
            merged_output.cards += layer_output.cards
            merged_output.footnotes += layer_output.footnotes
            merged_output.warnings += layer_output.warnings
            merged_output.handles += layer_output.handles
            merged_output.parameter_handles += layer_output.parameter_handles
            merged_output.grid_spacing = max(merged_output.grid_spacing, layer_output.grid_spacing)
        return merged_output


@dataclass(frozen=True)
class Layer:
    """A plot component that the user can enable or disable. `draw` returns its marks, legend entries and text."""

    name: str  # The identifier in saved files and on the command line.
    title: str
    help: str
    draw: Callable[[LayerContext], LayerOutput] = lambda context: LayerOutput()
    is_applicable: Callable[[Document], bool] = lambda document: True
    # The analyses to run first. `draw` reads them with `FitResult.get_analysis_result`.
    get_analyses: Callable[[Document], Sequence[Analysis[Any]]] = lambda document: ()
    draw_hover_marks: Callable[[Model, ProjectedPoints, FloatArray], Sequence[Mark]] = (
        lambda model, projected_points, x: ()
    )
    is_auxiliary: bool = False  # If True, the layer is omitted from the pins' panels and in "normal" mode.
    is_drawn_on_pins: bool = False  # An auxiliary layer that each pin's panel draws from its own fit.
    is_skipped_in_drafts: bool = False  # Whether a draft skips the layer's analyses regardless of the row count.
    needs_feature_axes: bool = False  # If True, the layer is omitted on an oblique plane.


def is_binary_view(document: Document) -> bool:
    """Return whether `document` has at most two classes, or displays one binary classifier of a multiclass model."""
    return len(document.problem.split.classes) <= 2 or document.view.member is not None


def has_drawable_margins(document: Document) -> bool:
    return document.problem.learner.has_margins and is_binary_view(document)
