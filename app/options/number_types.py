"""Click parameter types for numbers, which accept constant expressions such as 1/3 and 2^10."""

from collections.abc import Callable
from typing import Any

import click

from marginlab.core import Refusal
from marginlab.core.expressions import parse_integer, parse_number


class IntegerExpression(click.IntRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return super().convert(_parse_option_value(value, parse_integer, self.min, self.max), param, ctx)


class FloatExpression(click.FloatRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return super().convert(_parse_option_value(value, parse_number, self.min, self.max), param, ctx)


def _parse_option_value(
    value: object, parse_text: Callable[[str], float], min_value: float | None, max_value: float | None
) -> Any:
    try:
        return parse_text(value) if isinstance(value, str) else value
    except Refusal as refusal:
        range_hint = "" if min_value is None or max_value is None else f" It must be from {min_value} to {max_value}."
        raise click.BadParameter(f"{refusal}{range_hint}") from None
