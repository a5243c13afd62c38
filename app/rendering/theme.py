"""Colors, fonts, icons and style sheets. Color encodes only the class, and each class also has a marker shape."""

from dataclasses import asdict, dataclass
from string import Template

from PySide6.QtCore import QByteArray, QObject, Qt
from PySide6.QtGui import QAction, QColor, QFont, QFontDatabase, QFontMetricsF, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QAbstractButton, QApplication

from marginlab.app.rendering.thread_cache import cache_per_application, cache_per_thread
from marginlab.core.datasets.dataset import REST_STYLE
from marginlab.resources import RESOURCES

DEFAULT_FONT_SIZE, SMALL_FONT_SIZE = 13, 12


@dataclass(frozen=True)
class Theme:
    name: str
    foreground: str
    muted: str
    border: str
    separator: str
    inset_background: str
    panel_background: str
    background: str
    focus: str
    highlight: str
    class_colors: tuple[str, ...]  # Based on the Okabe–Ito palette.
    region_opacity_range: tuple[float, float]  # At the decision boundary, and far from it.
    first_pin_color: str = "#9d4edd"  # The pin colors are legible on light and dark backgrounds.
    second_pin_color: str = "#e0218a"
    third_pin_color: str = "#5f9400"
    mark_scale: float = 1.0  # The size of lines and markers relative to text.
    is_grayscale: bool = False

    @property
    def disabled_foreground(self) -> str:
        """The color of inactive content, which is legible on light and dark backgrounds."""
        return "#8f8f8f" if self.is_grayscale else "#8490a3"

    def get_class_color(self, style_index: int | None) -> QColor:
        return QColor(
            self.muted
            if style_index in (None, REST_STYLE)
            else self.class_colors[(style_index or 0) % len(self.class_colors)]
        )


LIGHT_THEME = Theme(
    "light", "#1b2230", "#566074", "#b4bdcc", "#dde2ea", "#e3e8ef", "#f4f6f9", "#ffffff", "#0b66d6", "#ffe08a",
    ("#0072b2", "#d55e00", "#008a65", "#b85c93", "#b57d00", "#2b96d1", "#6f42c1", "#6b4423"), (0.09, 0.23),
)  # fmt: skip
DARK_THEME = Theme(
    "dark", "#eef1f6", "#a9b3c4", "#566074", "#2c3442", "#323b4a", "#1b212b", "#12161d", "#6db3ff", "#7a6200",
    ("#56b4e9", "#ff8a3d", "#2fcf9f", "#e79ac5", "#f0e442", "#7d95ff", "#b48cff", "#c9a27e"), (0.11, 0.3),
)  # fmt: skip
GRAYSCALE_THEME = Theme(
    "gray", "#000000", "#4d4d4d", "#808080", "#dddddd", "#e6e6e6", "#f5f5f5", "#ffffff", "#000000", "#d0d0d0",
    ("#1a1a1a", "#6e6e6e", "#444444", "#808080"), (0.035, 0.21), "#000000", "#333333", "#555555", is_grayscale=True,
)  # fmt: skip
THEMES = {theme.name: theme for theme in (LIGHT_THEME, DARK_THEME)}
_current_theme = LIGHT_THEME


def get_current_theme() -> Theme:
    return _current_theme


@cache_per_application
def load_fonts() -> None:
    for path in (RESOURCES / "fonts").glob("*.?tf"):
        QFontDatabase.addApplicationFont(str(path))


def get_font(
    size: float = DEFAULT_FONT_SIZE, *, bold: bool = False, formula: bool = False, serif: bool = False
) -> QFont:
    """Return a bundled font of `size` pixels. `formula` selects the family for Unicode formulas."""
    return QFont(_create_font(round(size), bold, formula, serif))


@cache_per_thread
def _create_font(size: int, is_bold: bool, is_formula: bool, is_serif: bool) -> QFont:
    families = ["DejaVu Serif", "Inter"] if is_formula else ["Inter", "DejaVu Serif"]
    font = QFont(["STIXGeneral", "DejaVu Serif", "Inter"] if is_serif else families)
    font.setPixelSize(size)
    font.setWeight(QFont.Weight.DemiBold if is_bold else QFont.Weight.Normal)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)  # Keeps text widths proportional to scale.
    font.setFeature(QFont.Tag("calt"), 0)  # Otherwise Inter renders 3x1 as 3×1.
    QFontMetricsF(font).ascent()  # Resolves the font engine once, for all copies.
    return font


def build_style_sheet(theme: Theme, scale: float = 1.0) -> str:
    """Return the application's Qt style sheet for `theme`, with sizes multiplied by `scale`."""
    radius, groove_height = round(8 * scale), 2 * round(2 * scale)
    sizes = {name: round(size * scale) for name, size in {"small": 12, "medium": 14, "large": 17, "box": 13}.items()}
    sizes |= {"ring": 2 * round(7 * scale), "ring_radius": round(7 * scale) + 1}
    slider_sizes = {
        "radius": radius,
        "knob": 2 * radius,
        "track": 2 * radius + 2,
        "groove": groove_height,
        "overhang": radius - groove_height // 2,
    }
    template = Template((RESOURCES / "style.qss").read_text("utf-8"))
    return template.substitute(asdict(theme) | sizes | slider_sizes, icons=(RESOURCES / "icons").as_posix())


def build_slide_style_sheet(theme: Theme, scale: float) -> str:
    """Return the style sheet for widgets on a slide, with fonts large enough for projection."""
    template = Template((RESOURCES / "slide.qss").read_text("utf-8"))
    sizes = {f"px{size}": f"{round(size * scale)}px" for size in range(20)}
    return build_style_sheet(theme, scale) + template.substitute(sizes)


def apply_theme(theme: Theme) -> None:
    """Make `theme` current, and update the application's palette, style sheet and icons."""
    global _current_theme
    _current_theme, application = theme, QApplication.instance()
    assert isinstance(application, QApplication)
    load_fonts()
    palette, color_role_enum = QPalette(QColor(theme.background), QColor(theme.background)), QPalette.ColorRole
    for color, roles in {
        theme.foreground: (
            color_role_enum.WindowText,
            color_role_enum.Text,
            color_role_enum.ButtonText,
            color_role_enum.HighlightedText,
        ),
        theme.background: (color_role_enum.Base, color_role_enum.AlternateBase),
        theme.highlight: (color_role_enum.Highlight,),
        theme.muted: (color_role_enum.PlaceholderText,),
        theme.focus: (color_role_enum.Link,),
    }.items():
        for color_role in roles:
            palette.setColor(color_role, QColor(color))
    application.setStyleSheet("")  # Replacing a sheet directly would polish each widget once per ancestor.
    application.setPalette(palette)
    application.setFont(get_font())
    application.setStyleSheet(build_style_sheet(theme))
    for window in application.topLevelWidgets():
        for child in window.findChildren(QObject):
            if isinstance(child, QAbstractButton | QAction) and child.property("glyph"):
                set_icon(child, child.property("glyph"))


def set_icon(target: QAbstractButton | QAction, name: str) -> None:
    """Set the icon `name` on `target`. `apply_theme` recolors it when the theme changes."""
    target.setProperty("glyph", name)
    target.setIcon(
        _load_icon(
            name, _current_theme.background if target.objectName() in ("primary", "play") else _current_theme.foreground
        )
    )


@cache_per_application
def _load_icon(name: str, color: str) -> QIcon:
    svg = (RESOURCES / "icons" / f"{name}.svg").read_text("utf-8")
    if name in ("play", "pause"):
        svg = svg.replace('fill="none"', 'fill="currentColor"')
    renderer, icon = QSvgRenderer(QByteArray(svg.replace("currentColor", color).encode())), QIcon()
    for mode, opacity in ((QIcon.Mode.Normal, 1.0), (QIcon.Mode.Disabled, 0.3)):
        pixmap = QPixmap(48, 48)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            painter.setOpacity(opacity)
            renderer.render(painter)
        icon.addPixmap(pixmap, mode)
    return icon
