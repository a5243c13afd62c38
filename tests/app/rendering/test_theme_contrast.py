"""The color contrast of the themes."""

import re

import numpy as np
import pytest
from PySide6.QtGui import QColor

from marginlab.app.rendering import theme
from marginlab.app.rendering.colormaps import compute_heatmap_colors
from marginlab.app.rendering.contrast import adjust_text_color, choose_text_color


def compute_contrast_ratio(first_color, second_color):
    def compute_luminance(color_name):
        channels = (
            channel / 12.92 if channel <= 0.04045 else ((channel + 0.055) / 1.055) ** 2.4
            for channel in QColor(color_name).getRgbF()
        )
        return sum(weight * channel for weight, channel in zip((0.2126, 0.7152, 0.0722), channels, strict=False)) + 0.05

    return max(
        compute_luminance(first_color) / compute_luminance(second_color),
        compute_luminance(second_color) / compute_luminance(first_color),
    )


@pytest.mark.parametrize("colors", theme.THEMES.values(), ids=theme.THEMES)
def test_both_themes_meet_the_wcag_contrast_ratios(colors):
    assert compute_contrast_ratio(colors.foreground, colors.panel_background) >= 7
    assert compute_contrast_ratio(colors.muted, colors.panel_background) >= 4.5
    assert min(compute_contrast_ratio(color, colors.background) for color in colors.class_colors) >= 3


def iter_style_sheet_color_pairs(colors):
    """Yield (selector, text color, background color) for each rule of the style sheet of the theme `colors`.

    WCAG exempts disabled controls. A rule that sets no background is paired with each neutral background color.
    """
    neutral_backgrounds = colors.background, colors.panel_background, colors.inset_background
    for selector, declarations in re.findall(r"([^{}]+)\{([^}]*)\}", theme.build_style_sheet(colors)):
        properties = dict(re.findall(r"([\w-]+): (#\w{6})", declarations))
        if "selection-color" in properties:
            yield selector, properties["selection-color"], properties["selection-background-color"]
        if "color" in properties and ":disabled" not in selector:
            for background in [properties["background"]] if "background" in properties else neutral_backgrounds:
                yield selector, properties["color"], background


@pytest.mark.parametrize("colors", theme.THEMES.values(), ids=theme.THEMES)
def test_every_text_and_background_pair_meets_wcag_aa(colors):
    color_pairs = list(iter_style_sheet_color_pairs(colors))
    assert len(color_pairs) > 30
    color_pairs += [
        ("highlighted row", colors.foreground, colors.highlight),
        ("focused primary button", colors.background, colors.focus),
        ("banner", colors.background, colors.foreground),
    ]
    assert [color_pair for color_pair in color_pairs if compute_contrast_ratio(*color_pair[1:]) < 4.5] == []


@pytest.mark.parametrize("colors", theme.THEMES.values(), ids=theme.THEMES)
def test_class_colored_labels_and_heatmap_text_meet_wcag_aa(colors):
    for class_color in (*colors.class_colors, "#ffff00", "#000080"):
        text_color = adjust_text_color(QColor(class_color), QColor(colors.background))
        assert compute_contrast_ratio(text_color, colors.background) >= 4.5
    for cell_rgba in compute_heatmap_colors(np.linspace(0, 1, 101), colors).tolist():
        assert compute_contrast_ratio(choose_text_color(QColor(*cell_rgba)), QColor(*cell_rgba)) >= 4.5
