"""The Explain tab, with statistics, formula cards and timeline charts. Items that the slide references come first."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QHideEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QToolTip, QWidget

from marginlab.app.gui.panels.charts import ChartStack
from marginlab.app.gui.session.player import TimelinePlayer
from marginlab.app.gui.session.window_session import Session
from marginlab.app.gui.widgets import SessionPanel, create_vbox, format_glossary_tooltip
from marginlab.app.rendering import theme
from marginlab.app.rendering.cards import (
    CARD_PADDING,
    get_table_row_rect,
    lay_out_card,
    lay_out_stats,
    paint_card_background,
)
from marginlab.app.rendering.scenes import configure_painter
from marginlab.app.rendering.text.layout import TextRun, paint_text_runs
from marginlab.core.arrays import IntArray, create_empty_indices
from marginlab.core.formatting import Card, Stat
from marginlab.core.learners.svm.kkt_cases import KktCard

_CARD_SPACING = 10


class _CardLayout(NamedTuple):
    rect: QRectF
    runs: tuple[TextRun, ...]

    @property
    def content_origin(self) -> QPointF:
        return QPointF(CARD_PADDING, self.rect.top() + CARD_PADDING)

    def get_run_rect(self, run: TextRun) -> QRect:
        """Return the bounding rectangle of `run`, padded for glyph overhang."""
        left, top = CARD_PADDING + run.left, self.rect.top() + CARD_PADDING + run.top
        return QRect(int(left) - 3, int(top) - 1, int(run.width) + 7, int(run.height) + 3)


class CardListWidget(QWidget):
    hovered_line_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Figures")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.stats: Sequence[Stat] = ()
        self.cards: Sequence[Card] = ()
        self._card_layouts: list[_CardLayout] = []
        self._pointer_y: float | None = None
        self.setMouseTracking(True)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    def show_cards(self, stats: Sequence[Stat], cards: Sequence[Card] = ()) -> None:
        has_changed = (stats, cards) != (self.stats, self.cards)
        # Always assign, because cards that compare equal can refer to different rows.
        self.stats, self.cards = stats, cards
        if has_changed:
            accessible_texts = [f"{stat.value} {stat.label}" for stat in stats] + [
                " ".join((card.title, *card.lines)) for card in cards
            ]
            self.setAccessibleDescription(". ".join(accessible_texts))
            self._lay_out_cards()
        self.setVisible(bool(stats or cards))

    def get_tooltip_at(self, y: float) -> str:
        """Return the glossary tooltip of the card at the vertical pixel position `y`."""
        texts = [", ".join(stat.label for stat in self.stats)] if self.stats else []
        texts += [" ".join((card.title, *card.lines)) for card in self.cards]
        for text, card_layout in zip(texts, self._card_layouts, strict=True):
            if y < card_layout.rect.bottom() + _CARD_SPACING:
                return format_glossary_tooltip(text)
        return ""

    def find_hovered_line(self) -> tuple[QRectF, IntArray] | None:
        """Return the rectangle and the training row indices of the KKT case under the pointer, or None."""
        for card, card_layout in zip(self.cards, self._card_layouts[bool(self.stats) :], strict=True):
            for line_index, rows in enumerate(card.rows_by_line if isinstance(card, KktCard) else ()):
                rect = get_table_row_rect(card_layout.rect, line_index)
                if self._pointer_y is not None and rect.top() <= self._pointer_y < rect.bottom():
                    return rect, rows
        return None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._set_pointer_y(event.position().y())

    def leaveEvent(self, event: QEvent) -> None:
        self._set_pointer_y(None)

    def hideEvent(self, event: QHideEvent) -> None:
        self._set_pointer_y(None)

    def _set_pointer_y(self, y: float | None) -> None:
        previous_line, self._pointer_y = self.find_hovered_line(), y
        hovered_line = self.find_hovered_line()
        if (hovered_line and hovered_line[0]) != (previous_line and previous_line[0]):
            self.update()
            self.hovered_line_changed.emit()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            QToolTip.showText(event.globalPos(), self.get_tooltip_at(event.pos().y()), self)
            return True
        return super().event(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self._lay_out_cards()

    def _lay_out_cards(self) -> None:
        width, previous_layouts = self.width() - 2 * CARD_PADDING, self._card_layouts
        text_layouts = [lay_out_stats(tuple(self.stats), width)] if self.stats else []
        self._card_layouts, top = [], 0
        for text_layout in (*text_layouts, *(lay_out_card(card, width) for card in self.cards)):
            self._card_layouts.append(
                _CardLayout(
                    QRectF(0, top, self.width(), round(text_layout.height) + 2 * CARD_PADDING), text_layout.runs
                )
            )
            top += round(text_layout.height) + 2 * CARD_PADDING + _CARD_SPACING
        self.setFixedHeight(max(0, top - _CARD_SPACING))
        if [card_layout.rect for card_layout in previous_layouts] != [
            card_layout.rect for card_layout in self._card_layouts
        ]:
            self.update()
            return
        # Repaint only the runs that changed.
        for old_layout, new_layout in zip(previous_layouts, self._card_layouts, strict=True):
            for run in set(old_layout.runs) ^ set(new_layout.runs):
                self.update(new_layout.get_run_rect(run))

    def paintEvent(self, event: QPaintEvent) -> None:
        current_theme, region, hovered_line = theme.get_current_theme(), event.region(), self.find_hovered_line()
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), QColor(current_theme.panel_background))
            configure_painter(painter)
            for card_layout in self._card_layouts:
                paint_card_background(painter, card_layout.rect, current_theme)
                if hovered_line and card_layout.rect.contains(hovered_line[0]):
                    painter.fillRect(hovered_line[0], QColor(current_theme.highlight))
                runs = [run for run in card_layout.runs if region.intersects(card_layout.get_run_rect(run))]
                paint_text_runs(painter, card_layout.content_origin, runs, current_theme)


class ExplanationPanel(SessionPanel):
    def __init__(self, session: Session, player: TimelinePlayer) -> None:
        super().__init__(session)
        self.top_cards, self.chart_stack, self.bottom_cards = CardListWidget(), ChartStack(), CardListWidget()
        self.chart_stack.target_clicked.connect(player.seek_to_step)
        for card_list in self.top_cards, self.bottom_cards:
            card_list.hovered_line_changed.connect(self._highlight_hovered_rows)
        self.slide_chart_stack = ChartStack()  # Score and tuning charts, which do not seek on a click.
        widgets = self.slide_chart_stack, self.top_cards, self.chart_stack, self.bottom_cards
        self.setLayout(create_vbox(*widgets, None, spacing=_CARD_SPACING, margins=(14, 4)))

    def sync_with_session(self) -> None:
        view_model, page = self.session.scheduler.view_model, self.session.scheduler.slide_page
        explanation, charts, cards = view_model.explanation, view_model.charts, view_model.explanation.cards
        self.slide_chart_stack.show_charts(page.evaluation_charts if page and not view_model.is_redacted else ())
        self.slide_chart_stack.setVisible(bool(self.slide_chart_stack.charts))
        if page:
            charts = tuple(sorted(charts, key=lambda chart: chart not in page.charts))
            cards = tuple(sorted(cards, key=lambda card: card not in page.cards))
            if self.session.store.lesson_session.is_awaiting_prediction:  # Other cards could reveal the answer.
                cards = tuple(card for card in cards if card in page.cards)
        # A draft view model omits the charts. Keep the previous ones to avoid flicker.
        if charts or view_model.is_complete or view_model.model is None:
            self.chart_stack.show_charts(charts)
        self.chart_stack.setVisible(bool(self.chart_stack.charts))
        top_card_count = 1 if self.chart_stack.charts else len(cards)
        self.top_cards.show_cards(explanation.stats, cards[:top_card_count])
        self.bottom_cards.show_cards((), cards[top_card_count:])
        self._highlight_hovered_rows()

    def _highlight_hovered_rows(self) -> None:
        view_model, rows = self.session.scheduler.view_model, create_empty_indices()
        hovered_line = self.top_cards.find_hovered_line() or self.bottom_cards.find_hovered_line()
        if hovered_line and self.isVisible():
            rows = view_model.fit.split.train_rows[hovered_line[1]]
        self.session.store.set_hovered_rows(rows)
