"""The elements beside or below a slide's plot. Each reports its height range and paints itself."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from marginlab.app.lessons.slide_tables import SlideTable
from marginlab.app.rendering.cards import lay_out_card, lay_out_stats
from marginlab.app.rendering.context import RenderContext
from marginlab.app.rendering.scenes import paint_scenes
from marginlab.app.rendering.slides.slide_layout import MIN_FONT_SIZE
from marginlab.app.rendering.slides.tables import TABLE_ROW_HEIGHT, measure_table_width, paint_table
from marginlab.app.rendering.text.layout import TextLayout, paint_text_runs
from marginlab.app.rendering.text.rich_text import lay_out_rich_text
from marginlab.core.charts.chart import Chart
from marginlab.core.formatting import Card, Stat

_MIN_TABLE_ROWS, _MIN_COMPACT_TABLE_ROWS = 4, 2
_MIN_CHART_ZOOM = 0.85  # Chart text has a fixed size, so a smaller zoom would leave no plot area.


class ElementSizes(NamedTuple):
    font_size: int
    zoom: float  # The scale of statistics, cards and tables.
    min_table_zoom: float = 1.0  # Below 1, tables are compact: they have fewer rows, and scale down to the width.


class SlideElement:
    """The base class of slide elements. A subclass must define `compute_min_height`."""

    name = ""  # Reported to the author if the element is omitted. An element without a name is never omitted.

    def compute_min_height(self, width: float, sizes: ElementSizes) -> float:
        """Return the minimum height of the element at `width`, in logical pixels."""
        raise NotImplementedError

    def compute_text_scale(self, width: float, sizes: ElementSizes) -> float:
        """Return the size of the element's smallest text at `width` and `sizes`, relative to `MIN_FONT_SIZE`."""
        return 1.0

    def compute_max_height(self, width: float, sizes: ElementSizes) -> float:
        """Return the maximum height of the element at `width` and `sizes`, in logical pixels."""
        return self.compute_min_height(width, sizes)

    def paint_element(self, painter: QPainter, rect: QRectF, sizes: ElementSizes, context: RenderContext) -> None:
        pass


@dataclass(eq=False)
class WidgetPlaceholder(SlideElement):
    """Reserves space for a widget, and paints nothing."""

    height_for_width: Callable[[float], float]

    def compute_min_height(self, width: float, sizes: ElementSizes) -> float:
        return self.height_for_width(width)


@dataclass(eq=False)
class ParagraphElement(SlideElement):
    markup: str
    font_scale: float = 1.0  # Relative to the caption's font size.
    color_name: str = "foreground"
    passed_pause_count: int | None = None
    indent = 0.0

    def compute_font_size(self, sizes: ElementSizes) -> int:
        return max(round(sizes.font_size * self.font_scale), MIN_FONT_SIZE)

    def compute_min_height(self, width: float, sizes: ElementSizes) -> float:
        return self._lay_out_text(width, sizes).height

    def paint_element(self, painter: QPainter, rect: QRectF, sizes: ElementSizes, context: RenderContext) -> None:
        origin = rect.topLeft() + QPointF(self.indent * self.compute_font_size(sizes), 0)
        paint_text_runs(painter, origin, self._lay_out_text(rect.width(), sizes).runs, context.theme)

    def compute_text_scale(self, width: float, sizes: ElementSizes) -> float:
        complete_paragraph = replace(self, passed_pause_count=None)
        formula_scale = min((run.scale for run in complete_paragraph._lay_out_text(width, sizes).runs), default=1.0)
        return formula_scale * self.compute_font_size(sizes) / MIN_FONT_SIZE

    def _lay_out_text(self, width: float, sizes: ElementSizes) -> TextLayout:
        font_size = self.compute_font_size(sizes)
        return lay_out_rich_text(
            self.markup,
            font_size,
            width - self.indent * font_size,
            color_name=self.color_name,
            passed_pause_count=self.passed_pause_count,
        )


class HighlightedParagraphElement(ParagraphElement):
    """A paragraph with a bar in the highlight color, for the current step or a solution."""

    indent = 0.8

    def paint_element(self, painter: QPainter, rect: QRectF, sizes: ElementSizes, context: RenderContext) -> None:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(context.theme.highlight))
        painter.drawRoundedRect(QRectF(rect.left(), rect.top() + 1, 5, rect.height() - 2), 2.5, 2.5)
        super().paint_element(painter, rect, sizes, context)


@dataclass(eq=False)
class ChoicesElement(SlideElement):
    """The printed form of a multiple-choice question. On screen, the choices are buttons."""

    choices: tuple[str, ...]
    correct_index: int | None

    def _lay_out_rows(self, width: float, sizes: ElementSizes) -> list[tuple[ParagraphElement, float]]:
        """Return a `(paragraph, height)` pair for each of `choices`, wrapped to `width`."""
        rows = [
            ParagraphElement(choice, 0.88, "foreground" if self.correct_index in (None, index) else "muted")
            for index, choice in enumerate(self.choices)
        ]
        for row in rows:
            row.indent = 1.6
        return [(row, row.compute_min_height(width, sizes) + sizes.font_size / 3) for row in rows]

    def compute_min_height(self, width: float, sizes: ElementSizes) -> float:
        return sum(height for _, height in self._lay_out_rows(width, sizes)) - sizes.font_size / 3

    def paint_element(self, painter: QPainter, rect: QRectF, sizes: ElementSizes, context: RenderContext) -> None:
        for index, (row, height) in enumerate(self._lay_out_rows(rect.width(), sizes)):
            row.paint_element(painter, rect, sizes, context)
            font_size = row.compute_font_size(sizes)
            center = rect.topLeft() + QPointF(0.55, 0.66) * font_size
            painter.setPen(QPen(QColor(getattr(context.theme, row.color_name)), 1.2))
            painter.setBrush(
                QColor(context.theme.foreground if index == self.correct_index else context.theme.background)
            )
            painter.drawEllipse(center, font_size / 2, font_size / 2)
            painter.setPen(QPen(QColor(context.theme.background), font_size / 8))
            painter.drawPolyline(
                [center + QPointF(*vertex) * font_size for vertex in ((-0.24, 0), (-0.07, 0.18), (0.25, -0.18))]
            )
            rect = rect.translated(0, height)


@dataclass(eq=False)
class AnswerBoxElement(SlideElement):
    """An empty box for a handwritten answer."""

    heading: str

    def compute_min_height(self, width: float, sizes: ElementSizes) -> float:
        return 70

    def compute_max_height(self, width: float, sizes: ElementSizes) -> float:
        return 400

    def paint_element(self, painter: QPainter, rect: QRectF, sizes: ElementSizes, context: RenderContext) -> None:
        painter.setPen(QPen(QColor(context.theme.border), 1))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRoundedRect(rect, 6, 6)
        heading_layout = lay_out_rich_text(f"**{self.heading}**", MIN_FONT_SIZE, rect.width() - 20, color_name="muted")
        paint_text_runs(painter, rect.topLeft() + QPointF(10, 7), heading_layout.runs, context.theme)


class _ScaledElement(SlideElement):
    """An element that uses the main window's painting code, scaled by the result of `compute_zoom`."""

    def compute_zoom(self, width: float, sizes: ElementSizes) -> float:
        return sizes.zoom

    def compute_text_scale(self, width: float, sizes: ElementSizes) -> float:
        return self.compute_zoom(width, sizes)

    def paint_element(self, painter: QPainter, rect: QRectF, sizes: ElementSizes, context: RenderContext) -> None:
        zoom = self.compute_zoom(rect.width(), sizes)
        painter.save()
        painter.translate(rect.topLeft())
        painter.scale(zoom, zoom)
        self.paint_unscaled(painter, QRectF(QPointF(), rect.size() / zoom), context)
        painter.restore()

    def paint_unscaled(self, painter: QPainter, rect: QRectF, context: RenderContext) -> None:
        raise NotImplementedError


@dataclass(eq=False)
class StatsElement(_ScaledElement):
    stats: tuple[Stat, ...]
    name = "The counts"

    def compute_zoom(self, width: float, sizes: ElementSizes) -> float:
        """Return the largest zoom, up to `sizes.zoom`, that minimizes the number of rows."""
        zooms = [zoom for zoom in (sizes.zoom, 1.2, 1.1, 1.0) if zoom <= sizes.zoom]
        return min(zooms, key=lambda zoom: lay_out_stats(self.stats, width / zoom).height)

    def compute_min_height(self, width: float, sizes: ElementSizes) -> float:
        return lay_out_stats(self.stats, width / self.compute_zoom(width, sizes)).height * self.compute_zoom(
            width, sizes
        )

    def paint_unscaled(self, painter: QPainter, rect: QRectF, context: RenderContext) -> None:
        paint_text_runs(painter, rect.topLeft(), lay_out_stats(self.stats, rect.width()).runs, context.theme)


class CardElement(_ScaledElement):
    def __init__(self, card: Card) -> None:
        self.card, self.name = card, card.title

    def compute_min_height(self, width: float, sizes: ElementSizes) -> float:
        return lay_out_card(self.card, width / sizes.zoom).height * sizes.zoom

    def paint_unscaled(self, painter: QPainter, rect: QRectF, context: RenderContext) -> None:
        paint_text_runs(painter, rect.topLeft(), lay_out_card(self.card, rect.width()).runs, context.theme)


class TableElement(_ScaledElement):
    def __init__(self, table: SlideTable) -> None:
        self.table, self.name, self.natural_width = table, table.name, measure_table_width(table)

    def compute_zoom(self, width: float, sizes: ElementSizes) -> float:
        return min(sizes.zoom, width / self.natural_width)

    def compute_min_height(self, width: float, sizes: ElementSizes) -> float:
        """Return the minimum height at `width`, or infinity if the zoom would be below `sizes.min_table_zoom`."""
        if (zoom := self.compute_zoom(width, sizes)) < sizes.min_table_zoom:
            return float("inf")
        min_row_count = _MIN_TABLE_ROWS if sizes.min_table_zoom == 1 else _MIN_COMPACT_TABLE_ROWS
        is_short = self.table.total_row_count <= 2 * min_row_count and not self.table.is_tail_aligned
        return (1 + (self.table.total_row_count if is_short else min_row_count + 1)) * TABLE_ROW_HEIGHT * zoom

    def compute_max_height(self, width: float, sizes: ElementSizes) -> float:
        return max(
            (len(self.table.rows) + 2) * TABLE_ROW_HEIGHT * self.compute_zoom(width, sizes),
            self.compute_min_height(width, sizes),
        )

    def paint_unscaled(self, painter: QPainter, rect: QRectF, context: RenderContext) -> None:
        paint_table(painter, rect, self.table, context.theme)


class ChartElement(SlideElement):
    def __init__(self, chart: Chart) -> None:
        self.chart, self.name = chart, chart.scene.title or "A chart"

    def compute_min_height(self, width: float, sizes: ElementSizes) -> float:
        return (150 if self.chart.scene.is_square else 112) * max(sizes.zoom, _MIN_CHART_ZOOM) ** 2

    def compute_max_height(self, width: float, sizes: ElementSizes) -> float:
        return max(width, self.compute_min_height(width, sizes))

    @staticmethod
    def compute_chart_rect(rect: QRectF) -> QRectF:
        """Return `rect` enlarged to compensate for the chart's own margins."""
        return rect.adjusted(-6, -8, 12, 6)

    def paint_element(self, painter: QPainter, rect: QRectF, sizes: ElementSizes, context: RenderContext) -> None:
        paint_scenes(painter, self.compute_chart_rect(rect), [self.chart.scene], context)
