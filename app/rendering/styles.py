"""The pen and the fill color for each role of line and area."""

from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPen

from marginlab.app.rendering.theme import Theme


class StrokeStyle(NamedTuple):
    color_name: str  # An attribute of `Theme`, or "selection". A mark's class color overrides it.
    width: float
    dash_pattern: tuple[float, ...] = ()
    opacity: float = 1.0


STROKE_STYLES = {
    "boundary": StrokeStyle("foreground", 2.4),
    "margin": StrokeStyle("foreground", 1.3, (7, 5)),
    "previous boundary": StrokeStyle("muted", 1.6, (3, 4), 0.85),
    "refit boundary": StrokeStyle("foreground", 1.0, (), 0.3),
    # No pin uses the margins' thin, even dashes, so they differ in grayscale too.
    "pin 1": StrokeStyle("first_pin_color", 3.2),
    "pin 2": StrokeStyle("second_pin_color", 3.2, (3.2, 3.2)),
    "pin 3": StrokeStyle("third_pin_color", 3.0, (14, 3, 3, 3)),
    "frozen 1": StrokeStyle("disabled_foreground", 4.6, (14, 5)),
    "frozen 2": StrokeStyle("disabled_foreground", 4.6, (4.6, 4.6)),
    "frozen 3": StrokeStyle("disabled_foreground", 4.6, (16, 4, 4, 4)),
    "user arrow": StrokeStyle("foreground", 2.2),
    "note": StrokeStyle("muted", 1.6),  # A note's arrow, which must not resemble a boundary.
    "training error": StrokeStyle("muted", 1.6, (5, 3)),
    "test error": StrokeStyle("foreground", 2.4, (2.4, 2.8)),
    "equation 1": StrokeStyle("muted", 3.4),
    "equation 2": StrokeStyle("muted", 3.0, (10, 4)),
    "equation 3": StrokeStyle("muted", 3.0, (3, 3)),
    "paper grid": StrokeStyle("muted", 1.0, (), 0.16),
    "axis": StrokeStyle("muted", 1.2, (), 0.9),
    "faint arrow": StrokeStyle("muted", 2.0, (), 0.75),
    "equation margin": StrokeStyle("muted", 1.3, (2, 3)),
    "reference boundary": StrokeStyle("foreground", 3.0, (18, 6)),
    "optimum boundary": StrokeStyle("foreground", 2.4, (8, 5)),
    "true boundary": StrokeStyle("foreground", 3.4, (3.4, 3.4)),
    "trial boundary": StrokeStyle("foreground", 1.0, (), 0.16),
    "slack": StrokeStyle("muted", 1.7),
    "hatch": StrokeStyle("foreground", 1.0, (), 0.45),
    "grid": StrokeStyle("muted", 1.0, (), 0.35),
    "series": StrokeStyle("foreground", 1.8),
    "whisker": StrokeStyle("muted", 1.2),
    "arrow": StrokeStyle("foreground", 2.0),
    "line": StrokeStyle("foreground", 1.8),
    "faint line": StrokeStyle("muted", 1.8, (), 0.7),
    "dotted": StrokeStyle("muted", 1.4, (1.5, 3)),
    "faint 1": StrokeStyle("muted", 1.2, (), 0.6),
    "faint 2": StrokeStyle("muted", 1.3, (6, 3), 0.7),
    "faint 3": StrokeStyle("muted", 1.3, (12, 4), 0.7),
    "faint 4": StrokeStyle("muted", 1.3, (8, 3, 2, 3), 0.7),
    "hull": StrokeStyle("muted", 1.4),
    "hull distance": StrokeStyle("foreground", 3.4),
    "constraint": StrokeStyle("muted", 1.6),
    "thin line": StrokeStyle("muted", 1.0, (), 0.55),
    "contour": StrokeStyle("foreground", 1.0, (), 0.5),
    "highlight": StrokeStyle("selection", 2.6),
    "constraint highlight": StrokeStyle("selection", 7.0),
    "casing": StrokeStyle("background", 5.5),  # Drawn under a line to keep it visible on any shade.
    "best cell": StrokeStyle("selection", 3.0),
}
SELECTION_COLOR = QColor("#ffcf3f")


def get_selection_color(theme: Theme) -> QColor:
    return QColor("#b4b4b4") if theme.is_grayscale else SELECTION_COLOR


def with_opacity(color: QColor | str, opacity: float) -> QColor:
    translucent_color = QColor(color)
    translucent_color.setAlphaF(min(max(opacity, 0.0), 1.0))
    return translucent_color


def create_pen(role: str, theme: Theme, style_index: int | None = None) -> QPen:
    """Return the pen for `role`, in the color of class `style_index` if one is given."""
    stroke_style = STROKE_STYLES[role]
    role_color = (
        get_selection_color(theme)
        if stroke_style.color_name == "selection"
        else getattr(theme, stroke_style.color_name)
    )
    color = role_color if style_index is None else theme.get_class_color(style_index)
    width = stroke_style.width * theme.mark_scale
    pen = QPen(with_opacity(color, stroke_style.opacity), width, c=Qt.PenCapStyle.FlatCap, j=Qt.PenJoinStyle.BevelJoin)
    if stroke_style.dash_pattern:
        pen.setDashPattern([length / stroke_style.width for length in stroke_style.dash_pattern])
    return pen


def get_fill_color(role: str, theme: Theme, intensity: float, style_index: int | None = None) -> QColor:
    """Return the fill color for `role`, with its opacity multiplied by `intensity`."""
    color, opacity = {
        "cursor": (theme.highlight, 0.85),
        "hull": (theme.muted, 0.15),
        "band": (theme.muted, 1.0),
        "infeasible": (theme.muted, 0.11),
        "feasible": (theme.background, 1.0),
        "floor": (theme.muted, 0.08),
        "separating plane": (theme.muted, 0.3),
        "disagreement": (theme.foreground, 0.24),
        "positive": (theme.muted, 0.13),
    }[role]
    return with_opacity(color if style_index is None else theme.get_class_color(style_index), opacity * intensity)
