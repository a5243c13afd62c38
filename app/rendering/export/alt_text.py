"""The alt text of exported drawings."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtGui import QPainter


@dataclass(frozen=True)
class DescribedDrawing:
    """A drawing that calls `paint_content`, and has `description` as its alt text."""

    paint_content: Callable[[QPainter], None]
    description: str

    def __call__(self, painter: QPainter) -> None:
        self.paint_content(painter)


def get_alt_text(drawing: Callable[[QPainter], None]) -> str:
    """Return the `description` of `drawing` without unprintable characters, which XML forbids, or "" if it has none."""
    return "".join(character if character.isprintable() else " " for character in getattr(drawing, "description", ""))
