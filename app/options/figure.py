"""The `plot` options that set the fields of `FigureOptions`, and the inverse conversion to arguments."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar, get_args

import click

from marginlab.app.document.figure_options import (
    FIGURE_PRESETS,
    FigureOptions,
    LegendPosition,
    PageSize,
    find_preset_name,
    format_number_pair,
    parse_axis_range,
)
from marginlab.core import Refusal
from marginlab.core.expressions import parse_integer, parse_number, parse_number_list
from marginlab.core.formatting import format_list

F = TypeVar("F", bound=Callable[..., Any])


def _parse_legend_position(text: str) -> str | tuple[float, ...]:
    position = "-".join(text.lower().split()).replace("upper", "top").replace("lower", "bottom")
    if position in get_args(LegendPosition):
        return position
    if text.count(",") != 1:
        raise Refusal(
            f"The legend position must be one of {format_list(get_args(LegendPosition), 10)},"
            " or coordinates such as 0.8,0.2."
        )
    return parse_number_list(text)


class _ValueOption(NamedTuple):
    flag: str
    metavar: str
    parse: Callable[[str], Any]
    help: str


_VALUE_OPTIONS = {
    "size": _ValueOption(
        "--size", "WxH", PageSize.from_text, "The figure size: 8.5x6cm, 3.5x2.5in, or pixels.  [default: 1920x1080]"
    ),
    "text_size": _ValueOption(
        "--font-size", "POINTS", parse_number, "The size of the smallest text. Lines and markers scale with it."
    ),
    "dpi": _ValueOption(
        "--dpi", "N", parse_integer, "The resolution.  [default: 144, or 300 for a size in cm or inches]"
    ),
    "title": _ValueOption("--title", "TEXT", str, "The figure title. In titles and labels, $…$ encloses a formula."),
    "panel_titles": _ValueOption("--panel-titles", "'A; B'", str, "The panel titles.  [default: their parameters]"),
    "panel_grid": _ValueOption(
        "--panel-grid", "'NAME=A,B …'", str, "A grid of up to 5×5 panels, such as 'cost=0.1,1,10 gamma=0.1,1,10'."
    ),
    "colors": _ValueOption("--colors", "A,B,…", str, "The class colors, as #rrggbb or names such as red."),
    "text_replacements": _ValueOption(
        "--replace-text", "'OLD -> NEW; …'", str, "Replaces phrases in the legend, labels, panel titles and footnotes."
    ),
    "fps": _ValueOption("--fps", "N", parse_number, "The frames per second of a GIF.  [default: by its length]"),
    "x_title": _ValueOption("--x-label", "TEXT", str, "The x-axis label.  [default: the feature name]"),
    "y_title": _ValueOption("--y-label", "TEXT", str, "The y-axis label.  [default: the feature name]"),
    "x_range": _ValueOption("--x-range", "A,B", parse_axis_range, "The x-axis limits, or auto."),
    "y_range": _ValueOption("--y-range", "A,B", parse_axis_range, "The y-axis limits, or auto."),
    "legend": _ValueOption(
        "--legend",
        "POSITION",
        _parse_legend_position,
        f"{', '.join(get_args(LegendPosition))}, or X,Y from the top left, 0 to 1.",
    ),
}
_FLAG_OPTIONS = {
    "equal_scale": ("equal-scale", "Uses the same scale on both axes.  [default: if their ranges are similar]"),
    "ticks": ("ticks", "Draws tick marks.  [default: on]"),
    "grid": ("grid", "Draws grid lines at the ticks."),
    "remarks": ("remarks", "Draws the generated footnotes under the plot.  [default: on]"),
    "serif": ("serif", "Uses a serif font."),
    "gray": ("grayscale", "Uses grayscale, for printing."),
}


def add_figure_options(command: F) -> F:
    options: list[Callable[[F], F]] = [
        click.option(
            "--preset", type=click.Choice(list(FIGURE_PRESETS), False), help="A predefined figure size and font size."
        ),
        *(click.option(spec.flag, name, metavar=spec.metavar, help=spec.help) for name, spec in _VALUE_OPTIONS.items()),
        *(
            click.option(f"--{flag}/--no-{flag}", name, default=None, help=help_text)
            for name, (flag, help_text) in _FLAG_OPTIONS.items()
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def apply_figure_options(figure: FigureOptions, options: Mapping[str, Any]) -> FigureOptions:
    """Return `figure` with `options` applied. Fields whose option is None keep their values."""
    if options["preset"]:
        figure = figure.with_page_settings(FIGURE_PRESETS[options["preset"]].options)
    for name, spec in _VALUE_OPTIONS.items():
        if options[name] is not None:
            try:
                figure = replace(figure, **{name: spec.parse(options[name])})
            except Refusal as refusal:
                raise Refusal(f"{spec.flag} {options[name]}: {refusal}") from None
    return replace(figure, **{name: options[name] for name in _FLAG_OPTIONS if options[name] is not None})


def build_figure_arguments(figure: FigureOptions, baseline_figure: FigureOptions) -> list[str]:
    """Return the command-line arguments that turn `baseline_figure` into `figure`."""
    arguments = []
    if (preset := find_preset_name(figure)) and preset != find_preset_name(baseline_figure):
        arguments, baseline_figure = ["--preset", preset], baseline_figure.with_page_settings(figure)
    changed_fields = {name: value for name, value in vars(figure).items() if value != getattr(baseline_figure, name)}
    for name, value in changed_fields.items():
        if name in _FLAG_OPTIONS:
            arguments.append(f"--{'' if value else 'no-'}{_FLAG_OPTIONS[name][0]}")
        else:
            text = format_number_pair(value) if isinstance(value, tuple) else "auto" if value is None else str(value)
            arguments += format_option(
                _VALUE_OPTIONS[name].flag, text.removesuffix(".0") if isinstance(value, float) else text
            )
    return arguments


def format_option(flag: str, text: str) -> list[str]:
    """Return the arguments for `flag` with the value `text`, joined by = if `text` is empty or starts with -."""
    return [f"{flag}={text}"] if text[:1] in ("-", "") else [flag, text]
