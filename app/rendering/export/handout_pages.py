"""Paginates a printed handout, with two slides on each page below the lesson's title."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPointF, QRect, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPen

from marginlab.app.document.figure_options import FigureOptions, PageSize
from marginlab.app.rendering.export.drawings import Drawing
from marginlab.app.rendering.export.output_settings import OutputSettings
from marginlab.app.rendering.scenes import configure_painter
from marginlab.app.rendering.text.layout import TextStyle, paint_aligned_text

PAPER_SIZES = {"A4": PageSize(21, 29.7, "cm"), "Letter": PageSize(8.5, 11, "in")}
_DPI = 216
_MARGIN_PT, _HEADER_HEIGHT_PT, _NAME_FIELD_WIDTH_PT, _HEADER_INSET_PT = (
    28,
    20,
    220,
    21,
)  # The inset matches a slide's title.


class HandoutPaginator:
    def __init__(self, paper_size: str, title: str, *, has_name_field: bool) -> None:
        self._title, self._has_name_field = title, has_name_field
        self.output = OutputSettings.from_figure(FigureOptions(size=PAPER_SIZES[paper_size], dpi=_DPI))
        self._pixels_per_point = _DPI // 72
        page_rect = QRect(
            0, 0, self.output.width // self._pixels_per_point, self.output.height // self._pixels_per_point
        )
        self._first_slide_rect = page_rect.adjusted(
            _MARGIN_PT, _MARGIN_PT + _HEADER_HEIGHT_PT, -_MARGIN_PT, -_MARGIN_PT
        )
        self._first_slide_rect.setHeight(self._first_slide_rect.height() // 2)

    @property
    def slide_output(self) -> OutputSettings:
        """The output settings for one slide, whose height is half of the page's content height."""
        return replace(
            self.output,
            width=self._first_slide_rect.width() * self._pixels_per_point,
            height=self._first_slide_rect.height() * self._pixels_per_point,
        )

    def paginate_slides(self, slides: Iterable[Drawing]) -> Iterator[Drawing]:
        """Yield one page drawing for each pair of `slides`."""
        remaining_slides = iter(slides)
        while slide_pair := list(itertools.islice(remaining_slides, 2)):
            yield partial(self._paint_page, slide_pair)

    def _paint_page(self, slide_drawings: Sequence[Drawing], painter: QPainter) -> None:
        for index, slide_drawing in enumerate(slide_drawings):
            painter.save()
            painter.translate(
                self._first_slide_rect.translated(0, index * self._first_slide_rect.height()).topLeft()
                * self._pixels_per_point
            )
            slide_drawing(painter)
            painter.restore()
        configure_painter(painter, self._pixels_per_point)
        left = self._first_slide_rect.left() + _HEADER_INSET_PT
        right = self._first_slide_rect.right() - _HEADER_INSET_PT
        header_center_y = _MARGIN_PT + _HEADER_HEIGHT_PT / 2
        style, theme = TextStyle(10, color_name="muted"), self.output.theme
        title = QFontMetrics(style.font).elidedText(
            self._title, Qt.TextElideMode.ElideRight, right - left - _NAME_FIELD_WIDTH_PT - 10
        )
        paint_aligned_text(painter, QPointF(left, header_center_y), title, style, theme, anchor_x=0)
        if self._has_name_field:
            paint_aligned_text(
                painter, QPointF(right - _NAME_FIELD_WIDTH_PT, header_center_y), "Name", style, theme, anchor_x=0
            )
        painter.setPen(QPen(QColor(theme.muted), 0.5))
        painter.drawLine(left, self._first_slide_rect.top(), right, self._first_slide_rect.top())
