"""Convert the application icon to the Windows and macOS formats."""

from pathlib import Path

from PIL import ImageQt
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

from marginlab.resources import RESOURCES


def write_icon(path: Path) -> None:
    """Write the icon to `path` in all sizes. The suffix, .ico or .icns, selects the format."""
    reader = QImageReader(str(RESOURCES / "icons" / "marginlab.svg"))
    reader.setScaledSize(QSize(1024, 1024))
    path.parent.mkdir(parents=True, exist_ok=True)
    ImageQt.fromqimage(reader.read()).save(path)
