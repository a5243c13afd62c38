"""The immutable state of the application.

`ProblemSpec` holds the data, the learners and the annotations. `Document` pairs it with a `ViewState`.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from marginlab.app.document.annotations import MAX_FROZEN_BOUNDARIES, MAX_NOTES, FrozenBoundary, Note, remap_note_rows
from marginlab.app.document.default_axes import find_most_discriminative_features
from marginlab.app.document.learner_settings import copy_shared_params, format_learner_label, rename_class_references
from marginlab.app.document.view_state import ViewState
from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.datasets import TRUTH_TABLES, built_in
from marginlab.core.datasets.dataset import Dataset, GeneratorConfig
from marginlab.core.datasets.generators import UNIFORM_SHAPE, generate_dataset
from marginlab.core.datasets.split import DataSelection, DataSplit, build_data_split
from marginlab.core.errors import Refusal
from marginlab.core.expressions import Equation
from marginlab.core.learners import SVM, Learner
from marginlab.core.learners.kernel_learner import KernelLearner
from marginlab.core.tasks import Task

T = TypeVar("T")
MAX_PINS = 3  # The pinned fits and the current fit occupy at most four panels.
MAX_EQUATIONS = 100


@dataclass(frozen=True)
class PinnedLearner:
    """A learner that is refitted whenever the current learner is, so that their fits can be compared."""

    name: str
    learner: Learner
    auto_param_names: tuple[str, ...] = ()  # The parameters of `learner` that were estimated from the data.

    @property
    def auto_params(self) -> tuple[tuple[str, float | bool], ...]:
        return tuple((name, getattr(self.learner, name)) for name in self.auto_param_names)

    @property
    def unresolved_learner(self) -> Learner:
        """The learner for other training rows: `learner` with each of `auto_param_names` unset."""
        return self.learner.with_settings(**dict.fromkeys(self.auto_param_names))

    def with_learner(self, learner: Learner) -> "PinnedLearner":
        """Return a copy with `learner`. `name` is regenerated if it is the previous learner's default label."""
        is_name_generated = self.name == format_learner_label(self.learner)
        return replace(self, name=format_learner_label(learner) if is_name_generated else self.name, learner=learner)


@dataclass(frozen=True)
class ProblemSpec:
    """The data, the learners to fit to it, and the user's equations and annotations."""

    data: Dataset
    selection: DataSelection
    learner: Learner = field(default_factory=SVM)
    pins: tuple[PinnedLearner, ...] = ()
    equations: tuple[Equation, ...] = ()
    auto_params: tuple[tuple[str, float | bool], ...] = ()  # The parameters that were estimated from the data.
    notes: tuple[Note, ...] = ()
    frozen: tuple[FrozenBoundary, ...] = ()
    _split: DataSplit | None = field(default=None, compare=False, repr=False)  # Cached across `replace`.

    def __post_init__(self) -> None:
        if not (self._split and self._split.is_derived_from(self.data, self.selection)):
            object.__setattr__(self, "_split", build_data_split(self.data, self.selection))
        # Resolve automatic parameters now, so that the form shows them and they stay constant while points move.
        requested_learner = self.learner
        learner = (
            requested_learner.for_data(self.task.get_training_inputs(self.split), self.split.training_weights)
            if requested_learner.has_auto_params
            else requested_learner
        )
        auto_params = {name: value for name, value in self.auto_params if getattr(learner, name, None) == value}
        auto_params |= {
            name: value for name, value in vars(learner).items() if value != getattr(requested_learner, name)
        }
        object.__setattr__(self, "learner", learner)
        object.__setattr__(self, "auto_params", tuple(sorted(auto_params.items())))

    @property
    def task(self) -> Task:
        """The task of the current learner."""
        return self.learner.task

    @property
    def requested_learner(self) -> Learner:
        """The learner as the user configured it, with every automatic parameter unset."""
        return self.learner.with_settings(**dict.fromkeys(dict(self.auto_params))) if self.auto_params else self.learner

    @property
    def unresolved_learner(self) -> Learner:
        """`requested_learner` if it has automatic parameters, and otherwise `learner`.

        Use it to fit different training rows, so that the automatic parameters are re-estimated.
        """
        return self.requested_learner if self.requested_learner.has_auto_params else self.learner

    def create_pin(self, name: str) -> PinnedLearner:
        """Return a `PinnedLearner` named `name` that holds `learner` and its automatic parameter names."""
        has_auto_params = self.requested_learner.has_auto_params
        return PinnedLearner(name, self.learner, tuple(dict(self.auto_params)) if has_auto_params else ())

    @property
    def unannotated_problem(self) -> "ProblemSpec":
        """This `ProblemSpec` without `notes` and `frozen`, which do not affect the fit."""
        return replace(self, notes=(), frozen=()) if self.notes or self.frozen else self

    @property
    def split(self) -> DataSplit:
        assert self._split
        return self._split


@dataclass(frozen=True)
class Document:
    """A `ProblemSpec` and its `ViewState`. Every `with_*` method returns a modified copy."""

    problem: ProblemSpec
    view: ViewState = field(default_factory=ViewState)

    @classmethod
    def from_dataset(cls, data: Dataset, learner: Learner | None = None) -> "Document":
        problem = ProblemSpec(data, DataSelection(tuple(range(len(data.features)))), learner or SVM())
        return cls(
            problem, ViewState(find_most_discriminative_features(data), "best" if len(data.features) > 2 else "slice")
        )

    @property
    def data(self) -> Dataset:
        return self.problem.data

    @property
    def axes(self) -> tuple[int, ...]:
        """The feature indices of the plot axes. In regression, the last index is the target feature."""
        features = self.problem.selection.features
        axes = tuple(dict.fromkeys((*filter(features.__contains__, self.view.axes), *features[:2])))[:2]
        if not self.problem.task.has_target:
            return axes
        target = self.problem.selection.target_feature
        return (*[feature for feature in axes if feature != target][:1], target)

    @property
    def projection(self) -> str:
        return self.view.projection if len(self.problem.selection.features) > 2 else "slice"

    @property
    def slice_point(self) -> FloatArray:
        """The point through which the slice passes. A new point copies its hidden feature values from it."""
        point = self.problem.split.mean_point.copy()
        for feature, value in self.view.slice_at:
            point[feature] = value
        return point

    @property
    def pin_panel_count(self) -> int:
        """The number of pinned learners that have their own panel."""
        return len(self.problem.pins) if self.view.mode == "panels" else 0

    @property
    def visible_rows(self) -> IntArray:
        split = self.problem.split
        extra_rows = np.append(split.query_rows, split.test_rows) if "test" in self.view.layers else split.query_rows
        if self.data.weights is not None:
            extra_rows = np.append(extra_rows, split.zero_weight_rows)
        return np.sort(np.append(split.train_rows, extra_rows)) if len(extra_rows) else split.train_rows

    def with_view(self, /, **changes: Any) -> "Document":
        reset_fields: dict[str, Any] = {"tried_weights": None} if changes.keys() & {"step", "beside", "member"} else {}
        return Document(self.problem, replace(self.view, **reset_fields | changes))

    def with_lift(self, height: float) -> "Document":
        return self.with_view(lift=replace(self.view.lift, height=height))

    def with_problem(self, **changes: Any) -> "Document":
        if "data" in changes:
            changes.setdefault("notes", remap_note_rows(self.problem.notes, self.data, changes["data"]))
        problem = replace(self.problem, **changes)
        return self if problem == self.problem else Document(problem, self.view).with_view(step=None)

    def with_selection(self, **changes: Any) -> "Document":
        if changes.keys() & {"test_share", "test_count"}:  # The two are mutually exclusive.
            changes = {"test_share": 0.0, "test_count": 0} | changes
        if "features" in changes and self.problem.task.has_target:  # A new input must not become the target.
            changes.setdefault("target", self.problem.selection.target_feature)
        selection = replace(self.problem.selection, **changes)
        if not selection.features:
            raise Refusal("At least one feature must be selected.")
        if selection.left_out >= set(self.data.classes):
            raise Refusal("At least one class must be included.")
        if selection.positive in selection.left_out:
            selection = replace(selection, positive=None)
        if selection != self.problem.selection:  # The saved scores no longer apply.
            selection = replace(selection, legacy_validation=False)
        learner = self.problem.learner if selection == self.problem.selection else self.problem.unresolved_learner
        return self.with_problem(selection=selection, learner=learner).with_view(member=None).with_zoom_reset()

    def with_params(self, /, **changes: Any) -> "Document":
        """Return a copy with `changes` applied to the learner's parameters.

        Changing the kernel or the standardization re-estimates the parameters that the user has not set.
        """
        problem, learner = self.problem, self.problem.learner
        if "sigma" in changes or ("kernel" in changes and changes["kernel"] != getattr(learner, "kernel", None)):
            learner = problem.requested_learner
        elif "standardize" in changes:
            learner = problem.unresolved_learner
        auto_params = tuple(entry for entry in problem.auto_params if entry[0] not in changes)
        learner = learner.with_settings(**changes)
        if "kernel_formula" in changes and isinstance(learner, KernelLearner) and learner.kernel == "custom":
            learner.check_kernel_on(problem.task.get_training_inputs(problem.split))  # Raises `Refusal` if invalid.
        return self.with_problem(learner=learner, auto_params=auto_params)

    def with_learner(self, learner: Learner) -> "Document":
        """Return a copy that uses `learner`, with the current values of the parameters that both learners share."""
        if type(learner) is type(self.problem.learner):
            return self
        new_learner = copy_shared_params(learner, self.problem.learner)
        has_new_task = learner.task is not self.problem.task
        if has_new_task or "gamma" not in new_learner.get_active_parameters():
            new_learner = copy_shared_params(learner, self.problem.requested_learner)
        selection = self.problem.selection
        has_plotted_target = len(selection.features) != 2 or self.axes[1] == selection.target_feature
        if learner.task.has_target and not has_plotted_target:  # Keep the same features on the axes.
            selection = replace(selection, target=self.axes[1])
        document = self.with_problem(learner=new_learner, selection=selection).with_view(timeline=None, threshold=0.0)
        return document.with_view(member=None, roc_class=None) if has_new_task else document

    def with_target(self, feature: int) -> "Document":
        """Return a copy with `feature` selected, set as the regression target, and on the vertical axis."""
        features = tuple(dict.fromkeys((*self.problem.selection.features, feature)))
        input_axes = [axis for axis in (*self.axes, *features) if axis != feature][:1]
        return self.with_view(axes=(*input_axes, feature)).with_selection(features=features, target=feature)

    def with_layer(self, name: str, is_enabled: bool) -> "Document":
        return self.with_view(layers=self.view.layers | {name} if is_enabled else self.view.layers - {name})

    def with_projection(self, name: str) -> "Document":
        return self if name == self.view.projection else self.with_view(projection=name).with_zoom_reset()

    def with_axis(self, axis_index: int, feature: int) -> "Document":
        """Return a copy with `feature` on axis `axis_index`.

        If `feature` is not selected, it replaces the previous feature of that axis in the selection.
        """
        axes, features = list(self.axes), set(self.problem.selection.features)
        if feature in axes:
            axes[axes.index(feature)] = axes[axis_index]
        elif feature not in features:
            features ^= {axes[axis_index], feature}
        axes[axis_index] = feature
        target = axes[-1] if self.problem.task.has_target else self.problem.selection.target
        return self.with_view(axes=tuple(axes)).with_selection(features=tuple(sorted(features)), target=target)

    def with_class_renamed(self, code: int, name: str) -> "Document":
        return self._with_classes(self.data.with_class_renamed(code, name), self.data.classes[code], name.strip())

    def without_class(self, code: int) -> "Document":
        return self._with_classes(self.data.without_class(code), self.data.classes[code], None)

    def _with_classes(self, data: Dataset, old_name: str, new_name: str | None) -> "Document":
        """Return a copy with `data`, in which references to the class `old_name` become `new_name`.

        If `new_name` is None, the references are removed.
        """
        selection = self.problem.selection

        def rename_classes(names: Iterable[str]) -> list[str]:
            return [mapped_name for name in names if (mapped_name := new_name if name == old_name else name)]

        left_out = frozenset(rename_classes(selection.left_out))
        selection = replace(
            selection,
            left_out=left_out if len(left_out) < len(data.classes) else frozenset(),
            positive=new_name if selection.positive == old_name else selection.positive,
        )
        learner = rename_class_references(self.problem.learner, old_name, new_name)
        pins = tuple(
            pin.with_learner(rename_class_references(pin.learner, old_name, new_name)) for pin in self.problem.pins
        )
        document = self.with_problem(data=data, selection=selection, learner=learner, pins=pins)
        member = None if new_name is None else self.view.member
        return document.with_view(
            member=member, roc_class=new_name if self.view.roc_class == old_name else self.view.roc_class
        )

    def with_equation(self, index: int, equation: Equation | None) -> "Document":
        """Return a copy with `equation` at `index`.

        If `index` is out of range, `equation` is appended. If `equation` is None, the entry at `index` is deleted.
        """
        equations = _replace_entry(self.problem.equations, index, equation)
        if len(equations) > MAX_EQUATIONS:
            raise Refusal(f"The limit of {MAX_EQUATIONS} equations is reached. Remove one first.")
        document = self if equation is None or self.projection == "slice" else self.with_projection("slice")
        return document.with_problem(equations=equations).with_layer("hand", bool(equations))

    def with_pin(self) -> "Document":
        learner, pins = self.problem.learner, self.problem.pins
        if any(pin.learner == learner for pin in pins):
            raise Refusal(
                f"This fit ({format_learner_label(learner)}) is pinned already. Change a parameter or the algorithm."
            )
        if len(pins) >= MAX_PINS:
            raise Refusal(f"The limit of {MAX_PINS} pinned fits is reached. Remove one first.")
        return self.with_problem(pins=(*pins, self.problem.create_pin(format_learner_label(learner))))

    def to_single_plot(self) -> "Document":
        """Return a copy with one plot of the final fit: no pins, no linked view and no timeline step."""
        return self.with_problem(pins=()).with_view(mode="plane", beside=None, step=None, timeline=None)

    def with_note(self, index: int, note: Note | None) -> "Document":
        """Return a copy with `note` at `index`.

        If `index` is out of range, `note` is appended. If `note` is None, the entry at `index` is deleted.
        """
        notes = _replace_entry(self.problem.notes, index, note)
        if len(notes) > MAX_NOTES:
            raise Refusal(f"The limit of {MAX_NOTES} notes is reached. Remove one first.")
        return self.with_annotations(notes=notes)

    def with_frozen_boundary(self, index: int, boundary: FrozenBoundary | None) -> "Document":
        """Return a copy with `boundary` at `index`.

        If `index` is out of range, `boundary` is appended. If `boundary` is None, the entry at `index` is deleted.
        """
        frozen_boundaries = _replace_entry(self.problem.frozen, index, boundary)
        if len(frozen_boundaries) > MAX_FROZEN_BOUNDARIES:
            raise Refusal(f"The limit of {MAX_FROZEN_BOUNDARIES} frozen boundaries is reached. Remove one first.")
        return self.with_annotations(frozen=frozen_boundaries)

    def with_annotations(self, **changes: Any) -> "Document":
        """Return a copy with `changes` applied to `notes` or `frozen`. `view.step` is preserved."""
        return Document(replace(self.problem, **changes), self.view)

    def with_new_data(self, data: Dataset) -> "Document":
        """Return a document for `data` that keeps the learner, the pins and the layers.

        Frozen boundaries are kept only if the features are the same.
        """
        new_document = Document.from_dataset(
            data, self.problem.requested_learner.with_available_classes(np.empty(0, object))
        )
        preserved_fields = {
            name: getattr(self.view, name)
            for name in ("layers", "timeline", "panel", "drawer", "beside", "folds", "fold_seed")
        }
        view = replace(new_document.view, **preserved_fields)
        frozen_boundaries = self.problem.frozen if data.features == self.data.features else ()
        return Document(replace(new_document.problem, pins=self.problem.pins, frozen=frozen_boundaries), view)

    def with_built_in(self, name: str) -> "Document":
        document = self.with_new_data(built_in(name))
        if name == UNIFORM_SHAPE:
            return document.with_layer("truth", True)
        if name == "iris":  # The initial state of the perceptron lesson.
            return document.with_view(axes=(0, 2)).with_selection(features=(0, 2), left_out=frozenset({"virginica"}))
        return document.with_layer("paper", True) if name in TRUTH_TABLES else document

    def with_zoom_reset(self) -> "Document":
        return self.with_view(frame=None, zoom=None)


def _replace_entry(entries: tuple[T, ...], index: int, entry: T | None) -> tuple[T, ...]:
    return (*entries[:index], *filter(None, [entry]), *entries[index + 1 :])


def create_example_document() -> Document:
    return Document.from_dataset(
        replace(generate_dataset(GeneratorConfig("separable", size=24, noise=0.35, seed=3)), name="Example")
    )
