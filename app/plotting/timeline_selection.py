"""Resolving the binary classifier, the timeline and the step that a `ViewState` selects."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from marginlab.app.document.fitting import FitResult
from marginlab.app.document.sweep import SweepTimeline, get_sweep_titles
from marginlab.app.document.view_state import ViewState
from marginlab.core.learners.timeline import SteppedModel, Timeline
from marginlab.core.models import Model
from marginlab.core.progress import Monitor

_MAX_AUTO_RECORD_ROWS = 10_000  # With more rows, recording the solver's steps can take longer than the fit.


class TimelinePosition(NamedTuple):
    """The selected timeline, and the displayed step in it."""

    units: dict[str, str]  # The title of each available timeline, by name.
    unit: str | None
    step: int = 0
    last_step: int = 0
    step_label: str = ""
    is_recorded: bool = False  # If False, `step` and `last_step` are unknown.


@dataclass(frozen=True)
class TimelineAnalysis:
    """An analysis that builds the timeline named `unit` for a fit, or for its binary classifier `member`."""

    member: int | None
    unit: str
    held_out_name: str = "test"  # Names the held-out rows in the charts of a sweep.

    def __call__(self, fit: FitResult, monitor: Monitor) -> Timeline:
        if self.unit in get_sweep_titles(fit.learner):
            return SweepTimeline(fit, self.unit, monitor, self.held_out_name)
        model = get_member_model(fit.model, self.member)
        assert isinstance(model, SteppedModel)
        return model.build_timeline(self.unit, fit.split.train_rows + 1, monitor)


def get_member_model(model: Model | None, member: int | None) -> Model | None:
    """Return the binary classifier at index `member`, or `model` itself if `member` is None."""
    return model if model is None or member is None else model.get_binary_model(member)


def resolve_member_index(view: ViewState, fit: FitResult) -> int | None:
    """Return the index of the binary classifier to display, or None for the whole model.

    Solver steps belong to a binary classifier, so stepping a multiclass model selects its first one.
    """
    if (model := fit.model) is None or model.as_binary:
        return None
    if view.member is not None:
        return min(view.member, len(model.binary_models) - 1)
    is_stepping = view.step is not None and view.timeline not in get_sweep_titles(fit.learner)
    return 0 if is_stepping and model.binary_models[0].step_units else None


def resolve_timeline(
    view: ViewState, fit: FitResult, member: int | None, held_out_name: str = "test"
) -> tuple[TimelinePosition, TimelineAnalysis | None]:
    """Return the timeline position, and the analysis that records the timeline (None if it is not required).

    A sweep requires many fits, so it is recorded only if `view.timeline` selects it or `view.step` is set.
    `held_out_name` names the held-out rows in the charts of a sweep.
    """
    stepped_model = get_member_model(fit.model, member or 0)
    units, sweep_titles = dict(stepped_model.step_units) if stepped_model else {}, get_sweep_titles(fit.learner)
    min_class_count = 2 if fit.learner.task.has_classes else 1
    if view.member is None and len(fit.split.classes) >= min_class_count:
        units |= sweep_titles
    unit = view.timeline if view.timeline in units else next(iter(units), None)
    is_requested = (
        unit == view.timeline if unit in sweep_titles else stepped_model is get_member_model(fit.model, member)
    )
    if unit == "solver" and len(fit.split.train_rows) > _MAX_AUTO_RECORD_ROWS:
        is_requested = is_requested and (view.timeline == unit or view.drawer == "trace")
    is_required = is_requested or view.step is not None
    analysis = TimelineAnalysis(member, unit) if unit and is_required else None
    if analysis and unit in sweep_titles:
        analysis = replace(analysis, held_out_name=held_out_name)
    return TimelinePosition(units, unit), analysis


def clamp_step(step: int, timeline: Timeline) -> int:
    """Return `step` clamped to `timeline`. A negative `step` counts from the end."""
    return min(step, timeline.last_step) if step >= 0 else max(timeline.last_step + 1 + step, 0)
