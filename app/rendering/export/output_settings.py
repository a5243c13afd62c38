"""The size, resolution and theme of an exported image, and its logical coordinates."""

import math
from dataclasses import dataclass, field, replace

from PySide6.QtCore import QRectF

from marginlab.app.document.document import Document
from marginlab.app.document.figure_options import MIN_DPI, FigureOptions
from marginlab.app.document.figure_syntax import parse_class_colors
from marginlab.app.plotting.axis_limits import PlotSize
from marginlab.app.rendering.context import RenderContext
from marginlab.app.rendering.layout.figure_layout import estimate_plot_size
from marginlab.app.rendering.layout.subplot_grid import choose_column_count
from marginlab.app.rendering.theme import DARK_THEME, GRAYSCALE_THEME, LIGHT_THEME, SMALL_FONT_SIZE, Theme
from marginlab.core import Refusal

MIN_IMAGE_SIDE, MAX_IMAGE_SIDE = 100, 8192
_SCREEN_DPI, _PRINT_DPI = 144, 300
PLOT_LOGICAL_SIDE = 540  # The shorter side in logical pixels, unless a text size is set.
_MIN_TEXT_SIZE_PT = 8
_MIN_MARK_SCALE = 0.55


@dataclass(frozen=True)
class OutputSettings:
    """The size in pixels, the resolution and the appearance of an exported image."""

    width: int = 1920
    height: int = 1080
    dpi: int = 144
    is_transparent: bool = False
    theme: Theme = LIGHT_THEME
    figure: FigureOptions = field(default_factory=FigureOptions)

    def __post_init__(self) -> None:
        if not (min(self.width, self.height) >= MIN_IMAGE_SIDE and max(self.width, self.height) <= MAX_IMAGE_SIDE):
            raise Refusal(
                f"The image width and height must each be from {MIN_IMAGE_SIDE} to {MAX_IMAGE_SIDE} pixels, "
                f"but the size is {self.width}×{self.height} at {self.dpi} dpi. Change the size or the dpi."
            )

    @classmethod
    def from_figure(
        cls, figure: FigureOptions, is_transparent: bool = False, is_dark: bool = False
    ) -> "OutputSettings":
        size, dpi = figure.size, figure.dpi
        if dpi is None:  # Lower the resolution of a large page to stay within `MAX_IMAGE_SIDE`.
            max_dpi = MAX_IMAGE_SIDE * _PRINT_DPI // (max(size.to_pixels(_PRINT_DPI)) + 1)
            dpi = _SCREEN_DPI if size.unit == "px" else max(min(_PRINT_DPI, max_dpi), MIN_DPI)
        return cls(
            *size.to_pixels(dpi),
            dpi,
            is_transparent,
            GRAYSCALE_THEME if figure.gray else DARK_THEME if is_dark else LIGHT_THEME,
            figure,
        )

    @property
    def dots_per_meter(self) -> int:
        return round(self.dpi / 0.0254)

    @property
    def render_context(self) -> RenderContext:
        colors = () if self.theme.is_grayscale else parse_class_colors(self.figure.colors)
        theme = replace(self.theme, class_colors=(*colors, *self.theme.class_colors[len(colors) :]))
        return RenderContext(theme, is_transparent=self.is_transparent, figure=self.figure)

    def compute_logical_rect(self, short_side: float) -> tuple[float, QRectF]:
        """Return the scale and the logical rectangle for which the image's short side is `short_side` long."""
        scale = min(self.width, self.height) / short_side
        return scale, QRectF(0, 0, self.width / scale, self.height / scale)

    def compute_logical_rect_for_text(self, short_side: float) -> tuple[float, QRectF]:
        """Return the scale and logical rectangle that give text the size `figure.text_size`.

        If `figure.text_size` is unset, the logical short side is at most `short_side`, reduced to keep text legible.
        """
        short_side_px, scale_per_point = min(self.width, self.height), self.dpi / 72 / SMALL_FONT_SIZE
        if self.figure.text_size:
            return self.compute_logical_rect(short_side_px / (self.figure.text_size * scale_per_point))
        legible_side = short_side_px / (_MIN_TEXT_SIZE_PT * scale_per_point)
        # A size in pixels is for screen output, so `_MIN_TEXT_SIZE_PT` cannot reduce the side below 240.
        return self.compute_logical_rect(
            min(short_side, max(legible_side, 240) if self.figure.size.unit == "px" else legible_side)
        )

    def with_scaled_marks(
        self, rect: QRectF, subplot_count: int, min_scale: float = _MIN_MARK_SCALE
    ) -> "OutputSettings":
        """Return a copy with `theme.mark_scale` in [`min_scale`, 1], set by the size of each subplot in `rect`."""
        column_count = choose_column_count(rect.size(), subplot_count)
        subplot_side = min(rect.width() / column_count, rect.height() / math.ceil(subplot_count / column_count))
        mark_scale = min(max((subplot_side / PLOT_LOGICAL_SIDE) ** 0.7, min_scale), 1.0)
        return replace(self, theme=replace(self.theme, mark_scale=round(mark_scale, 2)))


def estimate_export_plot_size(
    document: Document, rect: QRectF, scale: float, figure: FigureOptions | None = None
) -> PlotSize:
    return estimate_plot_size(rect, document, min(max(scale, 0.3), 3.0), figure)
