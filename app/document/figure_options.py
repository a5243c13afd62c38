"""The user's settings for a figure: page size, titles, axis ranges and style."""

import math
import re
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from marginlab.app.document.figure_syntax import (
    DECIMAL_POINT,
    parse_class_colors,
    parse_panel_grid,
    parse_text_replacements,
)
from marginlab.core.charts.marks import Box
from marginlab.core.errors import Refusal
from marginlab.core.expressions import parse_number, parse_number_list
from marginlab.core.formatting import format_full_precision
from marginlab.core.validation import MAX_ABS_VALUE

LengthUnit = Literal["px", "cm", "in"]
LegendPosition = Literal["auto", "top-left", "top-right", "bottom-left", "bottom-right", "outside", "none"]
AxisRange = tuple[float, float]

MIN_FONT_SIZE_PT, MAX_FONT_SIZE_PT = 4.0, 96.0
MIN_DPI, MAX_DPI = 36, 1200
MIN_FPS, MAX_FPS = 0.1, 50.0  # Browsers slow down GIF frames that are shorter than 20 ms.
PLOT_SPECIFIC_FIELDS = (
    "title",
    "panel_titles",
    "x_title",
    "y_title",
    "x_range",
    "y_range",
    "equal_scale",
    "panel_grid",
)
_SIZE_HINT = "A size must have the format WIDTHxHEIGHT[unit], such as 8.5x6cm, 3.5x2.5in or 1920x1080."
_SIZE_PATTERN = r"(.{1,300}?)(?<!e)(?<!ma)[x×](.{1,300}?)(px|cm|in)?"  # The x of exp or max is not the separator.
_MAX_LENGTH = 1e9


@dataclass(frozen=True)
class PageSize:
    width: float = 1920
    height: float = 1080
    unit: LengthUnit = "px"

    def __post_init__(self) -> None:
        if not (0 < self.width < math.inf and 0 < self.height < math.inf):
            raise Refusal(f"A figure's width and height must be above 0, not {self.width:g} and {self.height:g}.")

    @classmethod
    def from_text(cls, text: str) -> "PageSize":
        if not (match := re.fullmatch(_SIZE_PATTERN, text.strip().lower())):
            raise Refusal(_SIZE_HINT)
        try:
            width, height = parse_number(match[1]), parse_number(match[2])
        except Refusal as refusal:
            raise Refusal(f"{refusal} {_SIZE_HINT}") from None
        if max(width, height) > _MAX_LENGTH:
            raise Refusal(f"A figure's width and height must be at most {_MAX_LENGTH:g}, not {max(width, height):g}.")
        unit_by_suffix: dict[str, LengthUnit] = {"cm": "cm", "in": "in"}
        return cls(width, height, unit_by_suffix.get(match[3], "px"))

    def __str__(self) -> str:
        return f"{self.width:g}x{self.height:g}{'' if self.unit == 'px' else self.unit}"

    def to_pixels(self, dpi: int) -> tuple[int, int]:
        pixels_per_unit = {"px": 1, "in": dpi, "cm": dpi / 2.54}[self.unit]
        return round(self.width * pixels_per_unit), round(self.height * pixels_per_unit)


@dataclass(frozen=True)
class FigureOptions:
    """The settings of a figure. None selects the automatic value. In titles, `$…$` delimits mathematics."""

    title: str = ""
    x_title: str | None = None  # An empty string hides the title.
    y_title: str | None = None
    x_range: AxisRange | None = None
    y_range: AxisRange | None = None
    equal_scale: bool | None = None
    ticks: bool = True  # Whether tick marks are drawn. Tick labels always are.
    grid: bool = False
    # A named position, or the legend's center as fractions of the plot's size from its top left corner.
    legend: LegendPosition | tuple[float, float] = "auto"
    serif: bool = False
    gray: bool = False
    size: PageSize = PageSize()
    text_size: float | None = None  # The smallest font size, in points. Lines and markers scale with it.
    dpi: int | None = None
    remarks: bool = True  # Whether the generated footnotes are drawn.
    panel_titles: str = ""  # Separated by semicolons.
    panel_grid: str = ""  # See `parse_panel_grid`.
    colors: str = ""  # See `parse_class_colors`.
    text_replacements: str = ""  # See `parse_text_replacements`.
    fps: float | None = None  # The frame rate of an animation.

    def __post_init__(self) -> None:
        parse_panel_grid(self.panel_grid)
        parse_class_colors(self.colors)
        parse_text_replacements(self.text_replacements)
        if self.fps is not None and not MIN_FPS <= self.fps <= MAX_FPS:
            raise Refusal(f"The frames per second must be from {MIN_FPS:g} to {MAX_FPS:g}, not {self.fps:g}.")
        for name, axis_range in (("x", self.x_range), ("y", self.y_range)):
            if axis_range and not max(map(abs, axis_range)) <= 10 * MAX_ABS_VALUE:
                raise Refusal(f"The {name} range's bounds must be within ±{10 * MAX_ABS_VALUE:g}, not {axis_range}.")
            if axis_range and not axis_range[1] - axis_range[0] > max(abs(axis_range[0]) * 1e-12, 1e-200):
                raise Refusal(f"The {name} range's minimum must be less than its maximum, not {axis_range}.")
        if isinstance(self.legend, tuple) and not all(0 <= fraction <= 1 for fraction in self.legend):
            raise Refusal(f"The legend's position must be two fractions from 0 to 1, not {self.legend}.")
        if self.text_size is not None and not MIN_FONT_SIZE_PT <= self.text_size <= MAX_FONT_SIZE_PT:
            raise Refusal(
                f"The text size must be from {MIN_FONT_SIZE_PT:g} to {MAX_FONT_SIZE_PT:g} points,"
                f" not {self.text_size:g}."
            )
        if self.dpi is not None and not MIN_DPI <= self.dpi <= MAX_DPI:
            raise Refusal(f"The dots per inch must be from {MIN_DPI} to {MAX_DPI}, not {self.dpi}.")

    @property
    def user_texts(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.title, self.x_title, self.y_title, *self.panel_title_list)))

    @property
    def panel_title_list(self) -> list[str]:
        """`panel_titles` split at unescaped semicolons. An empty or missing entry selects the default title."""
        return [title.strip() for title in re.split(r"(?<!\\);", self.panel_titles)]

    @property
    def decimal_separator(self) -> str:
        """The replacement for `DECIMAL_POINT` in `text_replacements`, or `DECIMAL_POINT` if there is none."""
        return parse_text_replacements(self.text_replacements).get(DECIMAL_POINT) or DECIMAL_POINT

    def apply_ranges(self, box: Box) -> Box:
        """Return `box` with its ranges replaced by `x_range` and `y_range`, where those are set."""
        return Box(*(self.x_range or box[:2]), *(self.y_range or box[2:]))

    def with_page_settings(self, source_options: "FigureOptions") -> "FigureOptions":
        return replace(self, size=source_options.size, text_size=source_options.text_size, dpi=source_options.dpi)

    def without_plot_specific_fields(self) -> "FigureOptions":
        """Return a copy with the fields in `PLOT_SPECIFIC_FIELDS` reset to their defaults."""
        return replace(self, **{name: getattr(FigureOptions(), name) for name in PLOT_SPECIFIC_FIELDS})


class FigurePreset(NamedTuple):
    title: str
    options: FigureOptions


FIGURE_PRESETS = {
    "slide": FigurePreset("Slide, 16:9", FigureOptions(text_size=16)),
    "one-column": FigurePreset("One column, 8.5 cm", FigureOptions(size=PageSize(8.5, 8, "cm"), text_size=8)),
    "two-columns": FigurePreset("Two columns, 17.5 cm", FigureOptions(size=PageSize(17.5, 8.5, "cm"), text_size=8)),
    "slide-4:3": FigurePreset("Slide, 4:3", FigureOptions(size=PageSize(1600, 1200), text_size=16, dpi=160)),
    "4k": FigurePreset("4K", FigureOptions(size=PageSize(3840, 2160), text_size=16, dpi=288)),
    "web": FigurePreset("Web", FigureOptions(size=PageSize(960, 600), text_size=10.5, dpi=96)),
}


def find_preset_name(figure: FigureOptions) -> str | None:
    return next(
        (name for name, preset in FIGURE_PRESETS.items() if figure.with_page_settings(preset.options) == figure), None
    )


def parse_axis_range(text: str) -> AxisRange | None:
    if text.strip().lower() in ("", "auto"):
        return None
    if len(limits := parse_number_list(text)) != 2:
        raise Refusal(f"A range must be two numbers, such as -1,2.5, but the text has {len(limits)}.")
    return limits[0], limits[1]


def format_number_pair(pair: tuple[float, float]) -> str:
    return ",".join(format_full_precision(float(value)) for value in pair)
