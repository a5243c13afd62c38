"""Parsing of keyword arguments with the CLI's Click options, so that the API and the CLI accept the same values."""

import difflib
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import click
import numpy as np

from marginlab.core import Refusal


def parse_keyword_options(
    function_name: str,
    add_options: Callable[[Any], Any],
    keyword_options: Mapping[str, Any],
    positional_arguments: Sequence[str] = (),
) -> dict[str, Any]:
    """Parse `keyword_options` and `positional_arguments` with the Click parameters that `add_options` declares.

    Return the parsed values by parameter name. For an unknown keyword or an invalid value, raise a `Refusal` that names
    `function_name`.
    """
    command = click.command()(add_options(lambda: None))
    option_by_keyword = {
        flag.lstrip("-").replace("-", "_"): (flag, option)
        for option in command.params
        if isinstance(option, click.Option)
        for flag in option.opts
    }
    arguments = []
    for keyword, value in keyword_options.items():
        if keyword not in option_by_keyword:
            suggestions = difflib.get_close_matches(keyword, option_by_keyword, 1) or sorted(option_by_keyword)
            raise Refusal(f"{function_name} has no option {keyword}={value!r}. It has {', '.join(suggestions)}.")
        if value is not None:
            arguments += _format_arguments(*option_by_keyword[keyword], value)
    try:
        return command.make_context(function_name, [*arguments, "--", *positional_arguments]).params
    except click.ClickException as error:
        raise Refusal(f"{function_name}: {error.format_message()}") from None


def _format_arguments(flag: str, option: click.Option, value: Any) -> list[str]:
    """Return the command-line arguments that set `option` to `value`, using the option name `flag`."""
    if option.is_flag:
        return [flag] if value else option.secondary_opts[:1]
    repeated_values = value if option.multiple and isinstance(value, list | tuple) else [value]
    return [text for entry in repeated_values for text in (flag, _format_value(flag, entry))]


def _format_value(flag: str, value: Any) -> str:
    """Return `value` in the syntax of the option `flag`. A dictionary becomes name=value pairs."""
    if isinstance(value, Mapping):
        return " ".join(f"{name}={_format_value('', entry)}" for name, entry in value.items())
    if isinstance(value, list | tuple | np.ndarray):
        return {"--size": "x", "--panel-titles": ";"}.get(flag, ",").join(map(str, value))
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)
