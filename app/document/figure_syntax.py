"""Parsers for the figure options that are stored as text: class colors, text replacements and the panel grid."""

import re

from marginlab.core.errors import Refusal

MAX_GRID_SIDE = 5
DECIMAL_POINT = "."  # As a phrase to replace, it matches only the decimal point of a number.
_DECIMAL_NUMBER = re.compile(r"(?<![\w.])(\d+)\.(\d+)(?!\.?\d)")
_NAMED_COLORS = {
    "black": "#000000",
    "blue": "#0072b2",
    "brown": "#6b4423",
    "gray": "#6e6e6e",
    "green": "#008a65",
    "orange": "#d55e00",
    "pink": "#b85c93",
    "purple": "#6f42c1",
    "red": "#c1121f",
    "yellow": "#b57d00",
}


def parse_class_colors(text: str) -> tuple[str, ...]:
    """Return the comma-separated colors in `text` in the format #rrggbb."""
    colors = []
    for name in text.lower().replace(",", " ").split():
        if name not in _NAMED_COLORS and not re.fullmatch("#?[0-9a-f]{6}", name):
            raise Refusal(f"Each of the colors must be #rrggbb or one of {', '.join(_NAMED_COLORS)}, not {name!r}.")
        colors.append(_NAMED_COLORS.get(name, f"#{name.removeprefix('#')}"))
    return tuple(colors)


def split_entries(text: str) -> list[str]:
    """Return the nonempty entries of `text`, split at unescaped semicolons."""
    return [entry.strip().replace("\\;", ";") for entry in re.split(r"(?<!\\);", text) if entry.strip()]


def parse_text_replacements(text: str) -> dict[str, str]:
    """Return the replacement for each phrase in `text`, which has the format "old -> new; old -> new"."""
    replacements = {}
    for entry in split_entries(text):
        phrase, separator, replacement = (part.strip() for part in entry.partition("->"))
        if not (phrase and separator):
            raise Refusal(f"A text replacement must have the format 'old -> new', not {entry!r}.")
        replacements[phrase] = replacement
    return replacements


def replace_decimal_points(text: str, separator: str) -> str:
    """Return `text` with `separator` instead of the decimal point of each number."""
    return _DECIMAL_NUMBER.sub(lambda match: separator.join(match.groups()), text)


def parse_panel_grid(text: str) -> dict[str, list[str]]:
    """Return the unparsed values of each parameter in `text`, such as "cost=0.1,1,10 gamma=0.1,1"."""
    values_by_name: dict[str, list[str]] = {}
    for entry in re.sub(r"\s*([,=])\s*", r"\1", text).split():
        name, _, value_list = entry.replace("-", "_", entry.partition("=")[0].count("-")).partition("=")
        value_texts = value_list.split(",")
        if not (name and all(value_texts)) or name in values_by_name:
            raise Refusal(f"A panel grid needs distinct entries such as cost=0.1,1,10, not {entry!r}.")
        if not 2 <= len(value_texts) <= MAX_GRID_SIDE:
            raise Refusal(f"A panel grid takes 2 to {MAX_GRID_SIDE} values of {name}, not {len(value_texts)}.")
        values_by_name[name] = value_texts
    if len(values_by_name) > 2:
        raise Refusal(f"A panel grid takes one or two parameters, not {len(values_by_name)}.")
    return values_by_name
