"""Generates the Parameters section of a learner's docstring from its declared parameters, inherited ones included."""

import dataclasses
import inspect
import textwrap
from typing import Any

from marginlab.core.parameters import (
    BooleanDomain,
    ChoiceDomain,
    ClassWeightDomain,
    NameListDomain,
    NumberListDomain,
    NumericRange,
    ParameterDomain,
    ParameterSpec,
    TextDomain,
)

_PARAMETERS_HEADING, _EXAMPLES_HEADING = "Parameters\n----------", "Examples\n--------"


def build_learner_docstring(learner_type: type) -> str:
    """Return the docstring of `learner_type` with a NumPy-style Parameters section, unless it already has one."""
    docstring = inspect.cleandoc(learner_type.__doc__ or "")
    if _PARAMETERS_HEADING in docstring:
        return docstring
    parameter_entries = [
        _format_entry(name, field.default, spec)
        for name, field in _collect_fields(learner_type).items()
        for spec in field.metadata.values()
        if isinstance(spec, ParameterSpec)
    ]
    summary, heading, examples = docstring.partition(_EXAMPLES_HEADING)
    return "\n\n".join(
        filter(None, [summary.strip(), "\n".join([_PARAMETERS_HEADING, *parameter_entries]), heading + examples])
    )


def _collect_fields(learner_type: type) -> dict[str, dataclasses.Field[Any]]:
    """Return the fields of `learner_type` in method resolution order, before `dataclass` has processed the class."""
    fields = {name: value for name, value in vars(learner_type).items() if isinstance(value, dataclasses.Field)}
    for base_class in filter(dataclasses.is_dataclass, learner_type.__mro__[1:]):
        declared_names = inspect.get_annotations(base_class)
        for field in dataclasses.fields(base_class):
            if field.name in declared_names:
                fields.setdefault(field.name, field)
    return fields


def _format_entry(name: str, default: Any, spec: ParameterSpec) -> str:
    description = textwrap.fill(spec.help, 76, initial_indent="    ", subsequent_indent="    ")
    accepted_values = _format_domain(spec.domain) + (" or None" if default is None else "")
    return f"{name} : {accepted_values}, default={default!r}\n{description}"


def _format_domain(domain: ParameterDomain) -> str:
    match domain:
        case NumericRange(low, high, is_integer=is_integer):
            return f"int in [{low:.0f}, {high:.0f}]" if is_integer else f"float in [{low:g}, {high:g}]"
        case ChoiceDomain(labels):
            return f"{{{', '.join(map(repr, labels))}}}"
        case BooleanDomain():
            return "bool"
        case TextDomain():
            return "str"
        case NameListDomain():
            return "sequence of str"
        case ClassWeightDomain():
            return "dict or 'balanced'"
        case NumberListDomain():
            return "sequence of float"
