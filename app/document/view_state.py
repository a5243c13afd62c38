"""The display settings of a document, which never affect a fit."""

from dataclasses import dataclass, field, replace
from typing import Literal

from marginlab.app.document.figure_options import FigureOptions
from marginlab.app.document.simulation_spec import SimulationSpec
from marginlab.core.charts.marks import Box, Point
from marginlab.core.parameters import NumericRange
from marginlab.core.validation import MAX_ABS_VALUE

THRESHOLD_RANGE = NumericRange(-MAX_ABS_VALUE, MAX_ABS_VALUE)
DEFAULT_LAYERS = frozenset(
    {"boundary", "regions", "margins", "support", "mistakes", "ghost", "update", "optimum", "alpha", "legend"}
)
VIEW_MODE_TITLES = {
    "plane": "The plane",
    "normal": "Along the normal",
    "lift": "Feature space, in 3-D",
    "panels": "Side by side",
}
PROJECTION_TITLES = {
    "best": "Best view of the fit",
    "components": "Principal components",
    "slice": "Slice along two features",
}
PANEL_TITLES = {"explain": "Explain", "score": "Score", "tune": "Tune"}
DRAWER_TITLES = {
    "points": "Points",
    "trace": "Trace",
    "worked": "Worked solution",
    "results": "Results table",
    "weights": "Weights",
    "simulation": "Simulate",
}


@dataclass(frozen=True)
class LiftView:
    """The camera and the animation progress of the 3-D lift and of the feature space view."""

    height: float = 1.0  # From 0 (flat) to 1 (full height).
    azimuth: float = -30.0  # In degrees, like `elevation`.
    elevation: float = 20.0

    def with_rotation(self, start: "LiftView", azimuth_change: float, elevation_change: float) -> "LiftView":
        return replace(
            self,
            azimuth=(start.azimuth + azimuth_change) % 360,
            elevation=min(max(start.elevation + elevation_change, 0.0), 90.0),
        )


@dataclass(frozen=True)
class ViewState:
    """The display settings of a document."""

    axes: tuple[int, ...] = ()  # Feature indices. `Document.axes` replaces missing or unselected ones.
    projection: Literal["best", "components", "slice"] = "slice"  # Applies with more than two features.
    slice_at: tuple[tuple[int, float], ...] = ()  # (feature, value) for hidden features that are not at their mean.
    frame: Box | None = None  # The data bounds when editing began, which keep the axes fixed during edits.
    zoom: Box | None = None
    layers: frozenset[str] = DEFAULT_LAYERS
    timeline: str | None = None  # A unit of solver steps, or the name of a parameter to sweep.
    step: int | None = None  # None selects the final fit.
    member: int | None = None
    mode: Literal["plane", "normal", "panels", "lift"] = "plane"
    lift: LiftView = LiftView()
    panel: Literal["explain", "score", "tune"] = "explain"
    drawer: str | None = None  # A key of `DRAWER_TITLES`.
    beside: str | None = None  # The name of the second view.
    tried_weights: Point | None = None  # A position in weight space, cleared by the next step or edit.
    roc_class: str | None = None
    figure: FigureOptions = field(default_factory=FigureOptions)
    folds: int | Literal["all", "validation"] = 10  # The fold count or method, for tuning and the results table.
    fold_seed: int = 0
    simulation: SimulationSpec = field(default_factory=SimulationSpec)
    threshold: float = 0.0  # The value of f above which a binary model predicts +1.
