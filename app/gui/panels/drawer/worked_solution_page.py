"""The page that displays the SVM's worked solution."""

import html

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QTextBrowser

from marginlab.app.gui.panels.drawer.page import DrawerPage
from marginlab.app.gui.session.player import TimelinePlayer
from marginlab.app.gui.session.window_session import Session
from marginlab.app.gui.widgets import create_button, create_vbox, set_properties
from marginlab.app.io.latex_export import format_cards_as_latex
from marginlab.app.plotting.view_model import ViewModel
from marginlab.app.rendering import theme
from marginlab.core.formatting import Card
from marginlab.core.learners.svm.worked_solution import MAX_WORKED_ROWS

_CARD_WIDTH, _MAX_CARDS_PER_ROW = 220, 3
_MAX_UNWRAPPED_CHARACTERS = 48  # Formulas up to this length are not wrapped.


class WorkedSolutionPage(DrawerPage):
    help_text = "The primal, the Lagrangian, the dual, α, w, b and the KKT check, in exact fractions."
    _cards: tuple[Card, ...] = ()

    def __init__(self, session: Session, player: TimelinePlayer) -> None:
        super().__init__(session, player)
        self.text_browser = set_properties(
            QTextBrowser(), accessibleName="Worked solution", focusPolicy=Qt.FocusPolicy.StrongFocus
        )
        self.button_layout.addWidget(create_button("Copy", self._copy_solution, "flat"))
        self.button_layout.addWidget(create_button("Copy as LaTeX", self._copy_latex, "flat"))
        self.setLayout(create_vbox(self.text_browser))

    @staticmethod
    def is_applicable(view_model: ViewModel) -> bool:
        problem = view_model.document.problem
        return problem.learner.has_rational_solution and 0 < len(problem.split.train_rows) <= MAX_WORKED_ROWS

    def sync_with_session(self) -> None:
        view_model = self.session.scheduler.view_model
        is_current = self.session.scheduler.has_current_fit and bool(view_model.worked_cards)
        self.status_label.setText("" if is_current else "Computing…")
        if view_model.worked_cards and view_model.worked_cards != self._cards:
            self._cards = view_model.worked_cards
            self._render_cards()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() // _CARD_WIDTH != event.oldSize().width() // _CARD_WIDTH:
            self._render_cards()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self._cards:
            self._render_cards()

    def _render_cards(self) -> None:
        cards_per_row = min(max(self.width() // _CARD_WIDTH, 1), _MAX_CARDS_PER_ROW)
        rows = (self._cards[start : start + cards_per_row] for start in range(0, len(self._cards), cards_per_row))
        scroll_position = self.text_browser.verticalScrollBar().value()
        self.text_browser.setHtml(
            "".join(f"<table width='100%'><tr>{''.join(map(_format_card_html, row))}</tr></table>" for row in rows)
        )
        self.text_browser.verticalScrollBar().setValue(scroll_position)

    def _copy_solution(self) -> None:
        self.copy_text("\n\n".join("\n".join((card.title, *card.lines)) for card in self._cards) + "\n")

    def _copy_latex(self) -> None:
        self.copy_text(format_cards_as_latex(self._cards))


def _format_card_html(card: Card) -> str:
    css = "font-family: 'DejaVu Serif';" if card.kind == "formula" else ""
    if card.kind == "formula" and max(map(len, card.lines), default=0) <= _MAX_UNWRAPPED_CHARACTERS:
        css += "white-space: pre;"
    lines_html = "".join(f'<div style="{css} margin-top: 2px">{html.escape(line)}</div>' for line in card.lines)
    title_html = (
        f"<div style='color: {theme.get_current_theme().muted}; font-weight: 600'>{html.escape(card.title)}</div>"
    )
    return f"<td style='padding: 2px 14px 6px 0'>{title_html}{lines_html}</td>"
