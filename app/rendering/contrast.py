"""The WCAG contrast ratio, and the adjustment of a text color to meet it."""

from PySide6.QtGui import QColor

MIN_TEXT_CONTRAST = 4.5  # WCAG 2, level AA, for text of normal size.
_BLEND_STEP_COUNT = 20


def compute_contrast_ratio(first_color: QColor, second_color: QColor) -> float:
    """Return the WCAG contrast ratio of `first_color` and `second_color`, from 1 to 21."""
    low_luminance, high_luminance = sorted(map(_compute_luminance, (first_color, second_color)))
    return (high_luminance + 0.05) / (low_luminance + 0.05)


def adjust_text_color(color: QColor, background: QColor) -> QColor:
    """Return `color`, blended toward black or white until its contrast on `background` is `MIN_TEXT_CONTRAST`."""
    hue, saturation, lightness = color.hslHueF(), color.hslSaturationF(), color.lightnessF()
    lightness_step = ((background.lightnessF() < 0.5) - lightness) / _BLEND_STEP_COUNT
    for step in range(1, _BLEND_STEP_COUNT):
        if compute_contrast_ratio(color, background) >= MIN_TEXT_CONTRAST:
            break
        color = QColor.fromHslF(hue, saturation, lightness + step * lightness_step)
    return color


def choose_text_color(background: QColor) -> QColor:
    """Return black or white, whichever contrasts more with `background`. The ratio is always above 4.5."""
    return max(QColor("black"), QColor("white"), key=lambda color: compute_contrast_ratio(color, background))


def _compute_luminance(color: QColor) -> float:
    """Return the relative luminance of the sRGB `color`."""
    red, green, blue = (
        channel / 12.92 if channel <= 0.04045 else ((channel + 0.055) / 1.055) ** 2.4
        for channel in (color.redF(), color.greenF(), color.blueF())
    )
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)
