"""The immutable result of the plot pipeline: everything that is displayed for one document."""

from dataclasses import dataclass, replace

from marginlab.app.document.annotations import AxesKey, Note
from marginlab.app.document.document import Document
from marginlab.app.document.fitting import FitResult
from marginlab.app.document.learner_settings import freeze_implied_params
from marginlab.app.plotting.axis_limits import PlotSize
from marginlab.app.plotting.callouts import build_callouts, compute_window_with_callouts, get_displayed_axes
from marginlab.app.plotting.layers.base import LineHandles, ParameterHandle
from marginlab.app.plotting.linked_views.base import LinkedView
from marginlab.app.plotting.presentations.base import ScoreSummary
from marginlab.app.plotting.projected_points import ProjectedPoints
from marginlab.app.plotting.reports.row_results import RowResults
from marginlab.app.plotting.timeline_selection import TimelinePosition
from marginlab.core.charts.chart import Chart
from marginlab.core.charts.marks import Box, Scene
from marginlab.core.formatting import Card, Explanation
from marginlab.core.geometry.plane import Plane
from marginlab.core.learners.probabilities.model import ProbabilityModel
from marginlab.core.learners.timeline import TraceTable
from marginlab.core.model_selection.metrics import ClassificationMetrics
from marginlab.core.models import Model


@dataclass(frozen=True, eq=False)
class ViewModel:
    """The scenes, explanation, charts and tables that are displayed for `document`."""

    document: Document
    size: PlotSize
    fit: FitResult
    pinned_fits: tuple[FitResult, ...]
    model: Model | None  # The displayed model: the fitted model, one of its binary classifiers, or a step.
    member: int | None  # The index of the displayed binary classifier of a multiclass model.
    mode: str  # The requested view mode, or "plane" if that mode is unavailable.
    available_modes: frozenset[str]
    plane: Plane
    data_bounds: Box
    projected_points: ProjectedPoints
    scenes: tuple[Scene, ...]  # In "panels" mode, one scene for each pin comes before the main scene.
    notes: tuple[Note, ...]  # The notes from which the callouts were built.
    linked_content: LinkedView | Scene | None  # An empty scene if the linked view has no fit to show.
    explanation: Explanation
    charts: tuple[Chart, ...]
    timeline_position: TimelinePosition
    # The training and test metrics, which are computed only while the Score panel is open.
    metrics: tuple[ClassificationMetrics | None, ClassificationMetrics | None]
    row_results: RowResults | None  # Computed only while the drawer shows the points.
    worked_cards: tuple[Card, ...]  # Computed only while the drawer shows the worked solution.
    handles: tuple[LineHandles, ...]  # The drag handles of the manually placed lines.
    trace: TraceTable | None
    trace_row: int | None  # The last completed row of `trace`, or None if all are completed.
    sweep_fit: FitResult | None  # The fit at the current step of a parameter sweep.
    is_complete: bool  # False if a draft skipped slow analyses.
    score_summary: ScoreSummary  # Computed only while the Score panel is open.
    parameter_handles: tuple[ParameterHandle, ...]
    is_redacted: bool = False  # True while an open question hides the fit.
    probability_model: ProbabilityModel | None = None  # Set only while the probability layer is enabled.

    @property
    def linked_view(self) -> LinkedView | None:
        return self.linked_content if isinstance(self.linked_content, LinkedView) else None

    @property
    def all_scenes(self) -> tuple[Scene, ...]:
        linked_scene = (
            self.linked_content.chart.scene if isinstance(self.linked_content, LinkedView) else self.linked_content
        )
        return (*self.scenes, linked_scene) if linked_scene else self.scenes

    @property
    def is_editable(self) -> bool:
        """Whether points can be edited: `mode` is "plane" or "panels", and the plane is not oblique."""
        return self.mode in ("plane", "panels") and not self.projected_points.is_oblique

    @property
    def axes(self) -> AxesKey:
        return get_displayed_axes(self.document, self.plane, self.mode)

    @property
    def is_sweeping(self) -> bool:
        return self.sweep_fit is not None

    @property
    def final_fit(self) -> FitResult:
        """`sweep_fit` during a parameter sweep, and otherwise `fit`, even if a solver step is displayed."""
        return self.sweep_fit or self.fit

    def fix_bounds_and_params(self, document: Document) -> Document:
        """Return `document` with the data bounds and the cost fixed, so that editing points changes neither."""
        if self.is_editable and (document.view.frame is None or document.view.step is not None):
            document = document.with_view(frame=self.data_bounds)
        if self.fit.model and self.fit.learner == document.problem.learner:
            return document.with_problem(learner=freeze_implied_params(self.fit.learner, self.fit.model))
        return document

    def with_pending_edits(self, document: Document, size: PlotSize) -> "ViewModel | None":
        """Return a copy with the points, notes and zoom of the newer `document`, whose fit is still running.

        Return None if `document` is plotted on a different plane.
        """
        if not has_same_plane(self.document, document):
            return None
        if not self.is_editable:
            return self
        projected_points = (
            self.projected_points
            if document.data is self.projected_points.document.data
            else ProjectedPoints.from_document(document, self.plane)
        )
        callouts = build_callouts(document.problem.notes, self.axes, projected_points)
        window, has_equal_scale = compute_window_with_callouts(
            callouts, self.plane, self.data_bounds, document.view.zoom, size
        )
        if (
            projected_points is self.projected_points
            and window == self.scenes[-1].window
            and document.problem.notes == self.notes
        ):
            return self
        *pin_scenes, main_scene = (
            replace(scene, window=window, has_equal_scale=has_equal_scale) for scene in self.scenes
        )
        scenes = (*pin_scenes, replace(main_scene, callouts=callouts))
        if projected_points is not self.projected_points:
            point_marks = projected_points.build_marks()
            scenes = tuple(replace(scene, point_marks=point_marks) for scene in scenes)
        return replace(self, projected_points=projected_points, scenes=scenes, notes=document.problem.notes)


def has_same_plane(first_document: Document, second_document: Document) -> bool:
    """Return whether `first_document` and `second_document` plot the same dataset with the same axes and projection."""
    return _get_plane_key(first_document) == _get_plane_key(second_document)


def _get_plane_key(document: Document) -> tuple[object, ...]:
    data, features = document.data, document.problem.selection.features
    return data.name, len(data.features), document.axes, features, document.projection, document.problem.task
