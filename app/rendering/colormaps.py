"""Color tables for decision regions and heatmaps."""

import functools

import numpy as np
from numpy.typing import NDArray
from PySide6.QtGui import QColor

from marginlab.app.rendering.theme import Theme
from marginlab.core.arrays import FloatArray
from marginlab.core.charts.marks import SHADE_LEVEL_COUNT, UNDEFINED_STYLE


@functools.lru_cache(maxsize=32)
def compute_shading_palette(styles: tuple[int, ...], theme: Theme, is_transparent: bool) -> NDArray[np.uint32]:
    """Return a premultiplied ARGB value for each class style and shade level, indexed by `Shading.cells`."""
    if styles[-1] == UNDEFINED_STYLE:
        unshaded_colors = np.full(SHADE_LEVEL_COUNT, 0 if is_transparent else QColor(theme.background).rgb(), np.uint32)
        return np.append(compute_shading_palette(styles[:-1], theme, is_transparent), unshaded_colors)
    levels = np.linspace(0, 1, SHADE_LEVEL_COUNT)
    opacity = np.interp(levels * (2 - levels), [0, 1], theme.region_opacity_range)[None, :, None]
    colors = np.array([theme.get_class_color(style).getRgb() for style in styles])[:, None, :]
    if theme.is_grayscale:
        opacity = np.repeat(compute_gray_levels(len(styles))[:, None, None], SHADE_LEVEL_COUNT, axis=1)
        colors[:] = QColor(theme.foreground).getRgb()
    background = np.zeros(4) if is_transparent else np.array(QColor(theme.background).getRgb())
    red, green, blue, alpha = np.rint(colors * opacity + background * (1 - opacity)).astype(np.uint32).reshape(-1, 4).T
    palette: NDArray[np.uint32] = alpha << 24 | red << 16 | green << 8 | blue
    return palette


def compute_gray_levels(region_count: int) -> FloatArray:
    """Return the foreground opacity of each decision region in a grayscale figure.

    Each region is uniform, because gradients of different regions would pass through the same gray. Consecutive
    classes tend to be adjacent in the plot, so with more than three regions they get distant levels.
    """
    levels = np.linspace(0, min(0.125 * (region_count - 1), 0.42), region_count)
    return levels if region_count <= 3 else levels[np.argsort(np.argsort(np.arange(region_count) % 2, kind="stable"))]


def compute_heatmap_colors(intensities: FloatArray, theme: Theme) -> NDArray[np.uint8]:
    """Map `intensities` in [0, 1] to RGBA colors, from the background color to 92% of the foreground color."""
    background, foreground = (np.array(QColor(color).getRgb()) for color in (theme.background, theme.foreground))
    colors = background + np.multiply.outer(0.92 * intensities, foreground - background)
    return np.asarray(np.rint(colors), dtype=np.uint8)
