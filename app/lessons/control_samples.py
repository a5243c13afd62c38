"""Samples the values of a slide's controls, so that their frames can be computed in advance."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from marginlab.app.document.document import Document
from marginlab.app.document.learner_settings import get_effective_value, get_slider_range
from marginlab.app.plotting.layers import get_available_layers
from marginlab.app.plotting.linked_views import is_feature_space_shown
from marginlab.app.plotting.view_model import ViewModel
from marginlab.core.formatting import format_number
from marginlab.core.learners import LEARNERS
from marginlab.core.parameters import BooleanDomain, ChoiceDomain, NumericRange, ParameterSpec

_SLIDER_SAMPLE_COUNT = 13
_MAX_COMBINED_STATES = 60
_SWITCH_LABELS = {False: "Off", True: "On"}


@dataclass(frozen=True)
class SampledControl:
    """A control with a finite list of `options`. `getter` reads the displayed value, and `setter` applies one."""

    label: str
    options: list[Any]
    option_texts: list[str]
    initial_index: int
    is_slider: bool
    getter: Callable[[ViewModel], Any]
    setter: Callable[[Document, Any], Document]

    def read_value(self, view_model: ViewModel) -> tuple[int, str] | None:
        """Return the index of the option nearest to the value in `view_model`, and the value's text.

        Return None if the control does not apply to `view_model`.
        """
        value = self.getter(view_model)
        if not self.is_slider:
            return (self.options.index(value), "") if value in self.options else None
        if value is None:
            return None
        return min(range(len(self.options)), key=lambda index: abs(self.options[index] - value)), format_number(value)


def sample_controls(control_names: Sequence[str], view_model: ViewModel) -> list[SampledControl]:
    """Return the sliders, dropdowns and switches among `control_names`, and the lift slider if it is displayed."""
    document, model = view_model.document, view_model.fit.model
    learner, controls = document.problem.learner, list[SampledControl]()

    def add_control(
        label: str,
        domain: NumericRange | dict[Any, str],
        getter: Callable[[ViewModel], Any],
        setter: Callable[[Document, Any], Document],
    ) -> None:
        initial_value = getter(view_model)
        if isinstance(domain, dict):
            labels = domain
        else:
            samples = {initial_value, *domain.sample_values(_SLIDER_SAMPLE_COUNT)} - {None}
            labels = {sample: format_number(sample) for sample in sorted(samples)}
        options = list(labels)
        initial_index = options.index(initial_value) if initial_value in options else 0
        controls.append(
            SampledControl(label, options, list(labels.values()), initial_index, labels is not domain, getter, setter)
        )

    if "algorithm" in control_names:
        titles = {
            name: learner_type.title for name, learner_type in LEARNERS.items() if learner_type().task is learner.task
        }
        add_control("Algorithm", titles, _get_learner_name, _set_learner)
    for name, spec in learner.get_active_parameters().items():
        if name in control_names and (domain := _get_parameter_domain(name, spec, view_model)):
            add_control(spec.label, domain, partial(_get_parameter, name), partial(_set_parameter, name))
    if "member" in control_names and model and not model.as_binary:
        member_titles: dict[int | None, str] = {None: "All (the multiclass model)"}
        member_titles.update(enumerate(model.get_member_titles()))
        add_control("Binary classifier", member_titles, lambda displayed: displayed.member, _set_member)
    for name, layer in get_available_layers(document).items():
        if f"show {name}" in control_names:
            add_control(layer.title, _SWITCH_LABELS, partial(_is_layer_enabled, name), partial(_set_layer, name))
    if view_model.mode == "lift" or is_feature_space_shown(document):
        label = "Height" if view_model.mode == "lift" else "x → φ(x)"
        add_control(
            label, NumericRange(0, 1), lambda displayed: displayed.document.view.lift.height, Document.with_lift
        )
    return controls


def iter_control_states(
    controls: Sequence[SampledControl], document: Document
) -> Iterator[tuple[tuple[int, ...], Document]]:
    """Yield the option index of each of `controls`, and `document` with those options, for each state to precompute.

    A state differs from the initial state in one control. If there are at most `_MAX_COMBINED_STATES` combinations and
    at most one slider, every combination is a state.
    """
    option_ranges = [range(len(control.options)) for control in controls]
    initial_state = tuple(control.initial_index for control in controls)
    states = [
        (*initial_state[:control_index], option_index, *initial_state[control_index + 1 :])
        for control_index, option_range in enumerate(option_ranges)
        for option_index in option_range
    ]
    slider_count = sum(control.is_slider for control in controls)
    if slider_count <= 1 and math.prod(map(len, option_ranges)) <= _MAX_COMBINED_STATES:
        states = list(itertools.product(*option_ranges))
    for state in dict.fromkeys([initial_state, *states]):
        edited_document = document
        for control, option_index in zip(controls, state, strict=True):
            # A new learner resets the choices, so an initial choice is applied again after any other edit.
            if option_index != control.initial_index or not (control.is_slider or edited_document is document):
                edited_document = control.setter(edited_document, control.options[option_index])
        yield state, edited_document


def _get_parameter_domain(name: str, spec: ParameterSpec, view_model: ViewModel) -> NumericRange | dict[Any, str]:
    """Return the slider range or the option labels of the parameter `name`. A text parameter has no labels."""
    match spec.domain:
        case NumericRange():
            return get_slider_range(name, view_model.final_fit.model) or spec.slider_range or spec.domain
        case ChoiceDomain():
            return dict(spec.domain.labels)
        case BooleanDomain():
            return _SWITCH_LABELS
    return {}


def _get_parameter(name: str, view_model: ViewModel) -> Any:
    fit = view_model.final_fit
    spec = fit.learner.get_active_parameters().get(name)
    return spec.normalize_value(get_effective_value(fit.learner, name, fit.model)) if spec else None


def _set_parameter(name: str, document: Document, value: Any) -> Document:
    is_active = name in document.problem.learner.get_active_parameters()
    return document.with_params(**{name: value}) if is_active else document


def _get_learner_name(view_model: ViewModel) -> str:
    return view_model.document.problem.learner.name


def _set_learner(document: Document, learner_name: str) -> Document:
    return document.with_learner(LEARNERS[learner_name]())


def _set_member(document: Document, member: int | None) -> Document:
    return document.with_view(member=member, step=None)


def _is_layer_enabled(name: str, view_model: ViewModel) -> bool:
    return name in view_model.document.view.layers


def _set_layer(name: str, document: Document, is_enabled: bool) -> Document:
    return document.with_layer(name, is_enabled)
