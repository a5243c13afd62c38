"""The base class and table helpers of the drawer's pages."""

from collections.abc import Callable, Iterable

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QPushButton, QSizePolicy, QTableView

from marginlab.app.gui.panels.clipboard import copy_text, create_table_style_menu
from marginlab.app.gui.session.player import TimelinePlayer
from marginlab.app.gui.session.window_session import Session
from marginlab.app.gui.widgets import SessionPanel, create_hbox, create_menu_button, wrap_in_frame
from marginlab.app.io.table_formatting import TableRow, format_table
from marginlab.app.plotting.view_model import ViewModel
from marginlab.core import Monitor

ModelIndex = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
ALIGN_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
ALIGN_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
RowProvider = Callable[[Monitor], Iterable[TableRow]]


class ElidedLabel(QLabel):
    """A label that fills the available width and elides text that does not fit."""

    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setObjectName("muted")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
            painter.drawText(self.rect(), ALIGN_RIGHT, text)


class DrawerPage(SessionPanel):
    """A drawer page. Its `toolbar`, with a status label and buttons, appears beside the tabs while it is open."""

    help_text = ""
    min_height_fraction = 0.0  # The minimum fraction of the splitter's height when the drawer opens on this page.

    def __init__(self, session: Session, player: TimelinePlayer) -> None:
        super().__init__(session)
        self.setObjectName("bar")
        self.status_label = ElidedLabel()
        self.button_layout = create_hbox(self.status_label)
        self.button_layout.setStretch(0, 1)
        self.toolbar = wrap_in_frame(self.button_layout)

    @staticmethod
    def is_applicable(view_model: ViewModel) -> bool:
        """Return whether the page can be opened for `view_model`."""
        return True

    def has_tab(self, view_model: ViewModel) -> bool:
        """Return whether this page's tab is visible for `view_model` while the page is closed.

        A page without a visible tab can be opened only from the menu.
        """
        return self.is_applicable(view_model)

    def take_focus(self) -> None:
        """Set the keyboard focus when the user opens the page. The default does nothing."""

    def commit_pending_input(self) -> None:
        """Commit the text of any open editor. The default does nothing."""

    def reset_page(self) -> None:
        """Reset the page's state after another data set is loaded. The default does nothing."""

    def add_copy_menu(self, copy_as: Callable[[str], None]) -> QPushButton:
        self.copy_menu = create_table_style_menu(self, copy_as)
        self.button_layout.addWidget(button := create_menu_button("Copy", self.copy_menu))
        return button

    def copy_table(self, titles: TableRow | None, rows: RowProvider, style: str) -> None:
        self.session.jobs.submit_jit_job(lambda monitor: format_table(titles, rows(monitor), style), self.copy_text)

    def copy_text(self, text: str) -> None:
        copy_text(self.session, text)


def configure_table_view(view: QTableView, accessible_name: str) -> None:
    view.setAccessibleName(accessible_name)
    view.setObjectName("sheet")
    view.setWordWrap(False)
    view.setTabKeyNavigation(False)  # Otherwise Tab would cycle through the cells forever.
    view.verticalHeader().setMinimumSectionSize(18)
    view.verticalHeader().setDefaultSectionSize(22)
    view.verticalHeader().setSectionResizeMode(view.verticalHeader().ResizeMode.Fixed)
    view.horizontalHeader().setDefaultAlignment(ALIGN_RIGHT)
    view.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
    for header in (view.horizontalHeader(), view.verticalHeader()):
        header.setHighlightSections(False)
