"""The options that configure a built-in generator."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import click

from marginlab.core import Refusal
from marginlab.core.datasets.dataset import GeneratorConfig, find_matching_names
from marginlab.core.datasets.generators import ALL_GENERATORS, GENERATOR_PARAMETERS, get_generator_parameter_names
from marginlab.core.formatting import format_list

# The field of `GeneratorConfig` that each option sets. --seed is declared with the learners' options.
GENERATOR_OPTION_FIELDS = {
    "sample_size": "size",
    "noise": "noise",
    "boundary": "boundary",
    "label_noise": "label_noise",
    "trial": "trial",
}
GENERATOR_OPTIONS: list[Callable[[Any], Any]] = [
    click.option(
        f"--{option_name.replace('_', '-')}",
        metavar="EQUATION" if field_name == "boundary" else "NUMBER",
        help=f"For generated data. {GENERATOR_PARAMETERS[field_name].help}",
    )
    for option_name, field_name in GENERATOR_OPTION_FIELDS.items()
]


def parse_generator_options(source_name: str, given_options: Mapping[str, Any]) -> GeneratorConfig | None:
    """Return the configuration of the generator `source_name`, or None if `source_name` names no generator.

    Raise `Refusal` if one of `given_options` does not apply to `source_name`.
    """
    shape_indices = find_matching_names(source_name, list(ALL_GENERATORS))
    config = GeneratorConfig(list(ALL_GENERATORS)[shape_indices[0]]) if shape_indices else None
    changes: dict[str, Any] = {"seed": given_options.get("seed", 0)}
    for option_name, field_name in GENERATOR_OPTION_FIELDS.items():
        if (text := given_options.get(option_name)) is None:
            continue
        shapes = [
            shape for shape in ALL_GENERATORS if field_name in get_generator_parameter_names(GeneratorConfig(shape))
        ]
        if config is None or config.shape not in shapes:
            raise Refusal(f"--{option_name.replace('_', '-')} {text} applies only to {format_list(shapes)}.")
        changes[field_name] = GENERATOR_PARAMETERS[field_name].parse_text(text)
    return config and replace(config, **changes)
