"""The schema of project files (docs/formats.md). Changing a released version requires a step in `migrations`.

Each field name in this module is a key of the file, and must not be renamed.
"""

from typing import Annotated, Any, Literal

import msgspec

from marginlab.app.document.annotations import MAX_FROZEN_BOUNDARIES, MAX_NOTES
from marginlab.app.document.document import MAX_EQUATIONS, MAX_PINS
from marginlab.app.document.questions import MAX_CHOICES
from marginlab.core.datasets.dataset import NO_CLASS, NO_GROUP, GeneratorConfig
from marginlab.core.validation import MAX_ABS_VALUE, MAX_CLASSES

IndexValue = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
BoundedFloat = Annotated[float, msgspec.Meta(ge=-10 * MAX_ABS_VALUE, le=10 * MAX_ABS_VALUE)]
PathCoordinate = Annotated[
    float, msgspec.Meta(ge=-1e6 * MAX_ABS_VALUE, le=1e6 * MAX_ABS_VALUE)
]  # A vertex coordinate of a frozen boundary.


class _StrictStruct(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    pass


class DatasetSchema(_StrictStruct):
    name: str
    features: tuple[str, ...]
    classes: tuple[str, ...]
    styles: tuple[Annotated[int, msgspec.Meta(ge=0, lt=MAX_CLASSES)], ...]
    points: msgspec.Raw
    labels: list[Annotated[int, msgspec.Meta(ge=NO_CLASS, lt=MAX_CLASSES)]]
    test_rows: list[IndexValue] = []
    label: str = "label"
    dropped_rows: IndexValue = 0
    recipe: GeneratorConfig | None = None
    groups: list[Annotated[int, msgspec.Meta(ge=NO_GROUP, lt=2**31)]] | None = None
    group_name: str = ""
    weights: list[float] | None = None
    weight_name: str = "weight"


class PinSchema(_StrictStruct):
    name: str
    learner: dict[str, Any]
    from_data: tuple[str, ...] = ()


class SelectionSchema(_StrictStruct):
    features: tuple[IndexValue, ...]
    left_out: frozenset[str] = frozenset()
    positive: str | None = None
    test_share: Annotated[float, msgspec.Meta(ge=0, lt=1)] = 0.0
    test_count: Annotated[int, msgspec.Meta(ge=0, le=10**9)] = 0
    test_seed: Annotated[int, msgspec.Meta(ge=0)] = 0
    test_stream: Literal["split", "split of format 1"] = "split"
    legacy_validation: bool = False
    target: IndexValue | None = None


class EquationSchema(_StrictStruct):
    text: str = ""
    handles: tuple[tuple[BoundedFloat, BoundedFloat], tuple[BoundedFloat, BoundedFloat]] | None = None


AxesValue = (
    Annotated[tuple[IndexValue, ...], msgspec.Meta(min_length=1, max_length=2)]
    | Literal["best", "components", "normal"]
)
PolylineValue = Annotated[tuple[tuple[PathCoordinate, PathCoordinate], ...], msgspec.Meta(min_length=2)]


class NoteSchema(_StrictStruct):
    text: str = ""
    at: tuple[BoundedFloat, BoundedFloat] | None = None
    tip: tuple[BoundedFloat, BoundedFloat] | None = None
    row: IndexValue | None = None
    axes: AxesValue | None = None  # Defaults to the view's axes.


class FrozenBoundarySchema(_StrictStruct):
    name: str
    paths: tuple[PolylineValue, ...]
    axes: AxesValue | None = None


class LiftSchema(_StrictStruct):
    height: BoundedFloat = 1.0
    azimuth: BoundedFloat = -30.0
    elevation: BoundedFloat = 20.0


class FigureSchema(_StrictStruct):
    title: str = ""
    x_title: str | None = None
    y_title: str | None = None
    x_range: tuple[BoundedFloat, BoundedFloat] | None = None
    y_range: tuple[BoundedFloat, BoundedFloat] | None = None
    equal_scale: bool | None = None
    ticks: bool = True
    grid: bool = False
    legend: (
        Literal["auto", "top-left", "top-right", "bottom-left", "bottom-right", "outside", "none"]
        | tuple[BoundedFloat, BoundedFloat]
    ) = "auto"
    serif: bool = False
    gray: bool = False
    remarks: bool = True
    panel_titles: str = ""
    panel_grid: str = ""
    colors: str = ""
    text_replacements: str = ""
    fps: BoundedFloat | None = None
    size: tuple[BoundedFloat, BoundedFloat, Literal["px", "cm", "in"]] = (1920, 1080, "px")
    text_size: BoundedFloat | None = None
    dpi: IndexValue | None = None


class SimulationSchema(_StrictStruct):
    trial_count: int = 1000
    curve_trial_count: int = 100
    chart: str = "true_error"
    learner_index: IndexValue = 0
    sample_sizes: tuple[IndexValue, ...] = ()
    parameter: str = ""
    parameter_values: tuple[BoundedFloat, ...] = ()


class ViewSchema(_StrictStruct, omit_defaults=False):
    """The serialized `ViewState`. Its defaults are independent of `ViewState`, so saved files decode unchanged."""

    axes: tuple[IndexValue, ...] = ()
    projection: Literal["best", "components", "slice"] = "slice"
    slice_at: tuple[tuple[IndexValue, BoundedFloat], ...] = ()
    frame: tuple[BoundedFloat, BoundedFloat, BoundedFloat, BoundedFloat] | None = None
    zoom: tuple[BoundedFloat, BoundedFloat, BoundedFloat, BoundedFloat] | None = None
    layers: frozenset[str] = frozenset(
        {"alpha", "boundary", "ghost", "legend", "margins", "mistakes", "regions", "support", "update"}
    )
    timeline: str | None = None
    step: int | None = None
    member: IndexValue | None = None
    mode: Literal["plane", "normal", "panels", "lift"] = "plane"
    lift: LiftSchema = msgspec.field(default_factory=LiftSchema)
    panel: Literal["explain", "score", "tune"] = "explain"
    drawer: Literal["points", "trace", "worked", "results", "weights", "simulation"] | None = None
    beside: str | None = None
    tried_weights: tuple[BoundedFloat, BoundedFloat] | None = None
    roc_class: str | None = None
    figure: FigureSchema = msgspec.field(default_factory=FigureSchema)
    folds: Annotated[int, msgspec.Meta(ge=2, le=100)] | Literal["all", "validation"] = 10
    fold_seed: Annotated[int, msgspec.Meta(ge=0, le=999_999_999)] = 0
    threshold: BoundedFloat = 0.0
    simulation: SimulationSchema = msgspec.field(default_factory=SimulationSchema)


class DocumentSchema(_StrictStruct):
    data: DatasetSchema | str  # A string is the name of a built-in dataset.
    learner: dict[str, Any]
    selection: SelectionSchema | None = None
    pins: Annotated[tuple[PinSchema, ...], msgspec.Meta(max_length=MAX_PINS)] = ()
    equations: Annotated[tuple[EquationSchema, ...], msgspec.Meta(max_length=MAX_EQUATIONS)] = ()
    view: ViewSchema = msgspec.field(default_factory=ViewSchema)
    from_data: tuple[str, ...] = ()  # The names of the parameters that are estimated from the data.
    notes: Annotated[tuple[NoteSchema, ...], msgspec.Meta(max_length=MAX_NOTES)] = ()
    frozen: Annotated[tuple[FrozenBoundarySchema, ...], msgspec.Meta(max_length=MAX_FROZEN_BOUNDARIES)] = ()


class GoalSchema(_StrictStruct):
    relation: Literal["equals", "at most", "at least"] = "equals"
    value: BoundedFloat = 0.0
    is_relative: bool = False
    added_points: IndexValue = 0
    setting: str = ""


class QuestionSchema(_StrictStruct):
    kind: Literal["number", "equation", "points", "line", "goal", "choice"]
    prompt: str
    about: str = ""
    shows: Literal["points", "boundary", "everything"] = "points"
    choices: Annotated[tuple[str, ...], msgspec.Meta(max_length=MAX_CHOICES)] = ()
    right: IndexValue = 0
    goal: GoalSchema = msgspec.field(default_factory=GoalSchema)
    hint: str = ""
    outcome: DocumentSchema | None = None
    seed: IndexValue | None = None
    paper_prompt: str = ""
    is_on_worksheet: bool = True


class AnswerSchema(_StrictStruct):
    text: str = ""
    picks: tuple[IndexValue, ...] = ()
    is_right: bool = False
    feedback: str = ""
    work: DocumentSchema | None = None
    practice: tuple["PracticeAttempt", ...] = ()


class PracticeAttempt(_StrictStruct):
    question: QuestionSchema
    document: DocumentSchema
    answer: AnswerSchema = msgspec.field(default_factory=AnswerSchema)


class SlideSchema(_StrictStruct):
    title: str
    caption: str
    controls: tuple[str, ...]
    show: tuple[str, ...]
    document: DocumentSchema
    question: QuestionSchema | None = None
    answer: AnswerSchema = msgspec.field(default_factory=AnswerSchema)
    has_plot: bool = True
    is_core: bool = False


class FileHeaderSchema(msgspec.Struct):
    format: str = ""
    version: int = 0


class FileSchema(_StrictStruct):
    format: str
    version: int
    document: DocumentSchema | None = None
    title: str = ""
    slides: tuple[SlideSchema, ...] = ()
    slide_index: IndexValue = 0
