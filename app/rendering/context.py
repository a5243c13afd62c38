"""The settings that layout and painting share."""

from dataclasses import dataclass, field

from marginlab.app.document.figure_options import FigureOptions
from marginlab.app.rendering.theme import Theme


@dataclass(frozen=True)
class RenderContext:
    """The theme, the kind of output and the user's figure options for one rendering."""

    theme: Theme
    is_screen: bool = False  # False for exports.
    is_transparent: bool = False
    figure: FigureOptions = field(default_factory=FigureOptions)
    column_count: int | None = None  # The number of subplot columns. None maximizes the subplot size.
    row_titles: tuple[str, ...] = ()  # One for each row of subplots, drawn at its right.
