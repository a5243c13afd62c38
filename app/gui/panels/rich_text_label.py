"""A label that renders slide markup."""

import math

from PySide6.QtCore import QPointF, QSize
from PySide6.QtGui import QFont, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from marginlab.app.lessons.markup import strip_markup
from marginlab.app.rendering.scenes import configure_painter
from marginlab.app.rendering.text.layout import TextLayout, paint_text_runs
from marginlab.app.rendering.text.rich_text import lay_out_rich_text


class RichTextLabel(QWidget):
    """A word-wrapped label whose font and color come from the style sheet rule for `role`."""

    def __init__(self, role: str = "", markup: str = "") -> None:
        super().__init__()
        self.setObjectName(role)
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        self.is_vertically_centered = False
        self._markup = ""
        self.set_markup(markup)

    def text(self) -> str:
        return strip_markup(self._markup)

    def set_markup(self, markup: str) -> None:
        if markup != self._markup:
            self._markup = markup
            self.setAccessibleName(self.text())
            self.updateGeometry()
            self.update()

    def _lay_out_text(self, width: int) -> TextLayout:
        self.ensurePolished()
        is_bold = self.font().weight() > QFont.Weight.Normal
        return lay_out_rich_text(self._markup, self.fontInfo().pixelSize(), width, is_bold=is_bold)

    def heightForWidth(self, width: int) -> int:
        return math.ceil(self._lay_out_text(width).height)

    def sizeHint(self) -> QSize:
        text_layout = self._lay_out_text(10_000)
        return QSize(math.ceil(text_layout.width), math.ceil(text_layout.height))

    def paintEvent(self, event: QPaintEvent) -> None:
        text_layout = self._lay_out_text(self.width())
        with QPainter(self) as painter:
            configure_painter(painter)
            top = (self.height() - text_layout.height) / 2 * self.is_vertically_centered
            paint_text_runs(painter, QPointF(0, top), text_layout.runs, self.palette().color(self.foregroundRole()))
