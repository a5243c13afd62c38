"""The options generated from the learners' parameter specs. The selected learner parses and validates each value."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import click

from marginlab.app.document.document import Document, ProblemSpec
from marginlab.app.document.learner_settings import format_learner_label
from marginlab.core import Learner, Refusal
from marginlab.core.datasets.dataset import find_name_index
from marginlab.core.expressions import parse_integer
from marginlab.core.formatting import format_list
from marginlab.core.learners import LEARNERS
from marginlab.core.learners.svm.learner import COST_FIGURES
from marginlab.core.parameters import (
    BooleanDomain,
    ChoiceDomain,
    ClassWeight,
    ClassWeightDomain,
    NameListDomain,
    NumberListDomain,
    NumericRange,
    ParameterSpec,
    TextDomain,
    get_parameter_specs,
)

F = TypeVar("F", bound=Callable[..., Any])

_SHORT_OPTIONS = {"cost": ("-C",)}


def _collect_parameter_specs() -> dict[str, list[ParameterSpec]]:
    """Return all learners' parameter specs by name, with the parameters of the base class last."""
    specs_by_name: dict[str, list[ParameterSpec]] = {}
    for learner_class in LEARNERS.values():
        for name, spec in get_parameter_specs(learner_class).items():
            specs_by_name.setdefault(name, []).append(spec)
    return dict(sorted(specs_by_name.items(), key=lambda item: item[0] in get_parameter_specs(Learner)))


def _is_flag(spec: ParameterSpec) -> bool:
    domain = spec.domain
    return isinstance(domain, BooleanDomain) or (
        isinstance(domain, ChoiceDomain) and set(domain.labels) == {False, True}
    )


def _format_metavar(spec: ParameterSpec) -> str:
    if isinstance(spec.domain, ChoiceDomain):
        return "|".join(map(str, spec.domain.labels))
    return {
        NumericRange: "NUMBER",
        NameListDomain: "A,B,C",
        NumberListDomain: "N1,N2,…",
        TextDomain: "TEXT",
        ClassWeightDomain: "NAME=W,…|balanced",
    }.get(type(spec.domain), "true|false")


def _format_shared_metavar(specs: list[ParameterSpec]) -> str:
    """Return the metavar of an option that several learners declare, with the union of the choices in `specs`."""
    return "|".join(dict.fromkeys(choice for spec in specs for choice in _format_metavar(spec).split("|")))


def _format_shared_help(name: str, specs: list[ParameterSpec]) -> str:
    """Return the help text of the option `name`, with each learner's choices if they differ between `specs`."""
    if len(set(map(_format_metavar, specs))) == 1:
        return specs[0].help
    choices = (
        f"For {learner_name}: {_format_metavar(spec)}."
        for learner_name, learner_class in LEARNERS.items()
        if (spec := get_parameter_specs(learner_class).get(name))
    )
    return " ".join([specs[-1].help, *choices])


def build_learner_options() -> list[Callable[[F], F]]:
    options: list[Callable[[F], F]] = [
        click.option(
            "--learner",
            type=click.Choice(list(LEARNERS)),
            help="The learning algorithm.  [default: svm, with a linear kernel and C = 1]",
        )
    ]
    for name, specs in _collect_parameter_specs().items():
        flag, first_spec = name.replace("_", "-"), specs[0]
        if not all(map(_is_flag, specs)):
            options.append(
                click.option(
                    f"--{flag}",
                    *_SHORT_OPTIONS.get(name, ()),
                    metavar=_format_shared_metavar(specs),
                    help=_format_shared_help(name, specs),
                    type=parse_integer if name == "seed" else str,
                )
            )
        elif name.startswith("no_"):
            options.append(click.option(f"--{flag}", is_flag=True, default=None, help=first_spec.help))
        else:
            options.append(click.option(f"--{flag}/--no-{flag}", default=None, help=first_spec.help))
    return options


def _parse_parameter_value(learner: Learner, name: str, raw_value: object) -> Any:
    spec = get_parameter_specs(type(learner))[name]
    try:
        return spec.parse_text(raw_value) if isinstance(raw_value, str) else spec.validate_value(raw_value)
    except Refusal as error:
        raise Refusal(f"--{name.replace('_', '-')}: {error}") from None


def _resolve_class_weights(class_weights: Sequence[ClassWeight], class_names: Sequence[str]) -> dict[str, float]:
    """Return `class_weights` keyed by the matching entry of `class_names`. Raise `Refusal` if none matches."""
    try:
        return {class_names[find_name_index(name, class_names, "class")]: weight for name, weight in class_weights}
    except Refusal as error:
        raise Refusal(f"--class-weight: {error}") from None


def apply_learner_options(document: Document, given_options: Mapping[str, Any], notes: list[str]) -> Document:
    if len(cost_options := [f"--{name}" for name in COST_FIGURES if name in given_options]) > 1:
        raise Refusal(f"Give {cost_options[0]} or {cost_options[1]}, not both: each determines the other.")
    updated_document = (
        document.with_learner(LEARNERS[given_options["learner"]]()) if "learner" in given_options else document
    )
    learner, given_names = (
        updated_document.problem.learner,
        [name for name in _collect_parameter_specs() if name in given_options],
    )
    params = {
        name: _parse_parameter_value(learner, name, given_options[name])
        for name in given_names
        if name in get_parameter_specs(type(learner))
    }
    if "order" in params:
        order = [document.data.classes[document.data.get_class_index(name)] for name in params["order"]]
        params = {"multiclass": "cascade"} | params | {"order": order}
    if isinstance(params.get("class_weight"), tuple):
        params["class_weight"] = _resolve_class_weights(params["class_weight"], document.problem.split.class_names)
    if params.keys() & {"kernel", "gamma", "sigma", "standardize"}:
        learner = updated_document.problem.requested_learner
    learner = learner.with_settings(**params)
    if inactive_names := [
        f"--{name.replace('_', '-')}"
        for name in given_names
        if name not in learner.get_active_parameters() and name != "seed"
    ]:
        verb_text = "has" if len(inactive_names) == 1 else "have"
        notes.append(
            f"{format_list(inactive_names)} {verb_text} no effect on this learner: {format_learner_label(learner)}."
        )
    remaining_auto_params = tuple(entry for entry in updated_document.problem.auto_params if entry[0] not in params)
    return replace(document, problem=replace(document.problem, learner=learner, auto_params=remaining_auto_params))


def parse_learner_variant(document: Document, option_name: str, text: str, notes: list[str]) -> ProblemSpec:
    """Return `document.problem` with the name=value pairs in `text` applied to its learner.

    `option_name` prefixes error messages. Warnings are appended to `notes`.
    """
    known_names = [
        "learner",
        *dict.fromkeys(name for learner_class in LEARNERS.values() for name in get_parameter_specs(learner_class)),
    ]
    try:
        entries = [entry.partition("=") for entry in shlex.split(text)]
        if not all(separator for _, separator, _ in entries):
            raise Refusal("Expected name=value pairs, such as 'kernel=radial cost=10'.")
        given_options = {
            known_names[find_name_index(name.replace("-", "_"), known_names, "setting")]: value
            for name, _, value in entries
        }
        if "learner" in given_options:
            given_options["learner"] = list(LEARNERS)[
                find_name_index(given_options["learner"], list(LEARNERS), "learner")
            ]
        return apply_learner_options(document, given_options, notes).problem
    except (Refusal, ValueError) as error:
        raise Refusal(f"{option_name} {text}: {error}") from None


def parse_grid(learner: Learner, entries: tuple[str, ...]) -> dict[str, list[Any]]:
    """Return the candidate values by parameter name, parsed from `entries` such as "cost=0.1,1,10"."""
    values_by_name = {
        name.strip().replace("-", "_"): csv_text for name, _, csv_text in (entry.partition("=") for entry in entries)
    }
    specs = get_parameter_specs(type(learner))
    if inactive_names := [
        name
        for name in values_by_name
        if name in specs and name not in learner.get_active_parameters() and "kernel" not in values_by_name
    ]:
        raise Refusal(
            f"{inactive_names[0]} has no effect on this learner ({format_learner_label(learner)}). "
            "Choose a --kernel that uses it."
        )
    return {
        name: [
            specs[name].parse_text(text) if name in specs else text for text in NameListDomain().parse_text(csv_text)
        ]
        for name, csv_text in values_by_name.items()
    }
