"""The `TaskPresentation` interface. Its default methods assume a model with a decision boundary."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar, NamedTuple

import numpy as np

from marginlab.app.document.document import Document
from marginlab.app.document.fitting import FitResult
from marginlab.app.document.view_state import PROJECTION_TITLES
from marginlab.app.plotting.document_plane import build_slice_plane
from marginlab.app.plotting.projected_points import ProjectedPoints
from marginlab.core.arrays import FloatArray, IntArray, take_rows
from marginlab.core.charts.chart import Chart
from marginlab.core.charts.marks import Box, LegendEntry
from marginlab.core.datasets.split import DataSplit
from marginlab.core.decision_regions import compute_decision_boundary
from marginlab.core.formatting import Card, Stat, format_linear_combination, join_sentences
from marginlab.core.geometry.contours import FrameCache, SamplingGrid
from marginlab.core.geometry.plane import Plane, compute_padded_bounds
from marginlab.core.geometry.projections import (
    MIN_FIDELITY,
    compute_principal_plane,
    compute_projection_fidelity,
    describe_fidelity,
    find_best_plane,
)
from marginlab.core.learners import Learner
from marginlab.core.models import Model
from marginlab.core.parameters import ParameterSpec
from marginlab.core.progress import Monitor
from marginlab.core.tasks import Task

_MAX_FORMULA_INPUTS = 4


class PlaneRequest(NamedTuple):
    """The input from which a presentation selects the plot's plane."""

    document: Document
    final_model: Model | None
    displayed_model: Model | None  # `final_model`, or the model at the displayed step.
    frame_cache: FrameCache
    monitor: Monitor


class ScoreSummary(NamedTuple):
    """The part of the Score tab that requires no confusion matrix."""

    stats: Sequence[Stat] = ()
    cards: Sequence[Card] = ()
    charts: Sequence[Chart] = ()


def format_linear_function(model: Model, input_names: Sequence[str]) -> str:
    """Return f of `model` as a formula in `input_names`.

    Return "" if f is nonlinear or has more than `_MAX_FORMULA_INPUTS` inputs.
    """
    function = model.linear_function
    if function is None or len(input_names) > _MAX_FORMULA_INPUTS:
        return ""
    formula = format_linear_combination(function.b, function.w, [f" {name}" for name in input_names])
    return " ".join(formula.split())


class TaskPresentation(ABC):
    """The task-specific display logic for `task`. Layers and linked views are registered separately."""

    task: ClassVar[Task]
    title: ClassVar[str]  # The name of the task in the import preview.
    default_learner: ClassVar[Learner]  # Replaces a learner of another task when data for this task is loaded.
    projection_titles: ClassVar[Mapping[str, str]] = PROJECTION_TITLES
    curve_name: ClassVar[str] = "boundary"  # The name of the result of `compute_fit_paths`.
    active_row_label: ClassVar[str] = "α > 0"  # The legend label of the rows that contribute to f at a step.
    constant_model_message: ClassVar[str] = ""  # Overlaid on the plot if f is constant.
    max_tuned_parameter_count: ClassVar[int] = 2

    def get_extra_modes(self, model: Model, feature_count: int) -> set[str]:
        """Return the view modes besides "plane" and "panels" for `model` on `feature_count` selected features."""
        return set()

    def get_axis_titles(self, document: Document) -> dict[int, str]:
        """Return the title of each axis of `document` whose feature the user can select, by axis index."""
        axis_count = len(document.axes) if document.projection == "slice" else 0
        return dict(enumerate(("Horizontal axis", "Vertical axis")[:axis_count]))

    def can_show_panels(self, document: Document) -> bool:
        """Return whether the pinned fits of `document` can be drawn in panels that share one plane."""
        return True

    def select_plane(self, request: PlaneRequest) -> Plane:
        """Return the plane of `request.document.projection`. The "best" plane does not depend on the step."""
        document, model, _, frame_cache, monitor = request
        if document.projection == "slice":
            return build_slice_plane(document)
        split = document.problem.split
        if model and document.projection == "best":
            plane = frame_cache.get_or_compute(
                (model, "plane"), lambda: find_best_plane(model, split.X[split.train_rows[model.rows]], monitor)
            )
        else:
            plane = frame_cache.get_or_compute(
                (split, "plane"), lambda: compute_principal_plane(take_rows(split.X, split.train_rows))
            )
        return plane or build_slice_plane(document)

    def add_fidelity_note(self, plane: Plane, request: PlaneRequest) -> Plane:
        """Return `plane` with a footnote that states its projection fidelity for `request.displayed_model`."""
        document, final_model, model, frame_cache, monitor = request
        if model is None or model.feature_count <= 2:
            return plane
        if model.as_binary and plane.is_exact_for(model.as_binary.function):
            exact_note = "100% of the points are drawn on their predicted side, at their true distance."
            return replace(plane, footnote=join_sentences(plane.footnote, exact_note))
        split = document.problem.split
        rows = split.train_rows[model.rows]
        fidelity = frame_cache.get_or_compute(
            (model, plane.cache_key), lambda: compute_projection_fidelity(plane, model, split.X[rows], monitor)
        )
        is_best = document.projection == "best" and model is final_model
        plane_note = "" if is_best and fidelity < MIN_FIDELITY else plane.footnote
        return replace(plane, footnote=join_sentences(plane_note, describe_fidelity(fidelity, len(rows), is_best)))

    def compute_oblique_bounds(self, projected_points: ProjectedPoints) -> Box:
        """Return the box that the default window must contain, for `projected_points` on an oblique plane."""
        inlier_rows = np.setdiff1d(projected_points.rows, projected_points.outlier_rows, assume_unique=True)
        return compute_padded_bounds(np.vstack([take_rows(projected_points.positions, inlier_rows), np.zeros(2)]))

    def compute_fit_paths(self, model: Model, grid: SamplingGrid, split: DataSplit) -> list[FloatArray]:
        """Return the paths on `grid` that represent `model`, a pinned, previous or resampled fit to `split`."""
        return compute_decision_boundary(model, grid)

    def build_fit_legend_entry(self, fit_name: str, plane: Plane, split: DataSplit) -> LegendEntry:
        """Return the legend entry that names the current fit to `split` as `fit_name`, beside pins on `plane`."""
        return LegendEntry(fit_name, "boundary")

    def find_hover_inputs(
        self, plane: Plane, split: DataSplit, position: FloatArray, row: int | None
    ) -> FloatArray | None:
        """Return the model's input vector for `row` of `split`, or for `position` on `plane` if `row` is None.

        Return None if `position` does not correspond to an input vector.
        """
        hover_inputs: FloatArray = plane.embed_positions(position[None])[0] if row is None else split.X[row]
        return hover_inputs

    @abstractmethod
    def build_class_legend_entries(self, document: Document, model: Model | None) -> list[LegendEntry]:
        """Return the legend entries of the classes of `document`, on a plot that displays `model`."""

    @abstractmethod
    def get_prediction_styles(self, model: Model, split: DataSplit, scores: FloatArray) -> IntArray:
        """Return the style index of each unlabeled point of `split`, given its `scores` under `model`."""

    @abstractmethod
    def format_predictions(self, model: Model, split: DataSplit, scores: FloatArray) -> list[str]:
        """Return the plot label of each unlabeled point of `split`, given its `scores` under `model`."""

    @abstractmethod
    def describe_model(self, model: Model, input_names: Sequence[str]) -> str:
        """Return a plain-text description of the boundary or graph of `model`, with inputs named `input_names`."""

    def describe_degenerate_data(self, projected_points: ProjectedPoints) -> str:
        """Return a footnote if `projected_points` make the fit trivial or an error inevitable, and otherwise ""."""
        return ""

    def build_positive_class_spec(self, document: Document) -> ParameterSpec | None:
        """Return the spec of the control for `DataSelection.positive` of `document`, or None if it has no effect."""
        return None

    def suggest_learner(self, fit: FitResult) -> Learner | None:
        """Return a learner of another task that supports `fit.split` if `fit.learner` does not, and otherwise None."""
        return None

    def build_score_summary(
        self, document: Document, model: Model, pinned_fits: Sequence[FitResult], monitor: Monitor
    ) -> ScoreSummary:
        """Return the scores of `model` and of `pinned_fits` on the training and test rows of `document`."""
        return ScoreSummary()
