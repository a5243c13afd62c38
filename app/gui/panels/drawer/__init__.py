"""The collapsible drawer below the plot. Each page is a `DrawerPage` listed here and in `DRAWER_TITLES`."""

from functools import partial
from typing import cast

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QSplitter, QStackedWidget

from marginlab.app.document.simulation_spec import SIMULATION_PAGE_NAME
from marginlab.app.document.view_state import DRAWER_TITLES
from marginlab.app.gui.arrow_key_group import ArrowKeyGroup
from marginlab.app.gui.panels.drawer.page import DrawerPage
from marginlab.app.gui.panels.drawer.points_page import PointsPage
from marginlab.app.gui.panels.drawer.results_page import ResultsPage
from marginlab.app.gui.panels.drawer.simulation_page import SimulationPage
from marginlab.app.gui.panels.drawer.trace_page import TracePage
from marginlab.app.gui.panels.drawer.weights_page import WeightsPage
from marginlab.app.gui.panels.drawer.worked_solution_page import WorkedSolutionPage
from marginlab.app.gui.session.player import TimelinePlayer
from marginlab.app.gui.session.window_session import Session
from marginlab.app.gui.widgets import SessionPanel, create_button, create_hbox, create_vbox, wrap_in_frame

DRAWER_PAGE_TYPES: dict[str, type[DrawerPage]] = {
    "points": PointsPage,
    "trace": TracePage,
    "worked": WorkedSolutionPage,
    "results": ResultsPage,
    "weights": WeightsPage,
    SIMULATION_PAGE_NAME: SimulationPage,
}
_DEFAULT_HEIGHT_FRACTION = 0.38  # A fraction of the splitter's height, used until the user resizes the drawer.
_TAB_BAR_HEIGHT, _MAX_WIDGET_SIZE = 30, 16_777_215
_MARGIN, _TAB_SPACING = 12, 2


class Drawer(SessionPanel):
    """A stack of pages with a tab bar that is always visible. Clicking the active tab collapses the drawer."""

    def __init__(self, session: Session, player: TimelinePlayer) -> None:
        super().__init__(session)
        self.setObjectName("bar")
        self.pages = {name: page_class(session, player) for name, page_class in DRAWER_PAGE_TYPES.items()}
        self.simulation_page = cast("SimulationPage", self.pages[SIMULATION_PAGE_NAME])
        self._tabs = {
            name: create_button(DRAWER_TITLES[name], partial(self.toggle_page, name), "tab")
            for name in DRAWER_PAGE_TYPES
        }
        ArrowKeyGroup(self._tabs.values(), selects_on_focus=False)
        self._close_button = create_button("", partial(self.toggle_page, None), "cross", "x", "Close the drawer")
        self._stack, self._height_fraction, self._is_open = QStackedWidget(), _DEFAULT_HEIGHT_FRACTION, False
        self._stack.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._stack.setMinimumHeight(70)
        toolbar_layout = create_hbox()
        self._toolbar_frame = wrap_in_frame(toolbar_layout)
        self._tab_layout = create_hbox(
            *self._tabs.values(), self._toolbar_frame, None, self._close_button, spacing=_TAB_SPACING
        )
        self._tab_layout.setStretchFactor(self._toolbar_frame, 1)
        self._tab_bar_key: object = None
        for name, page in self.pages.items():
            self._tabs[name].setCheckable(True)
            self._tabs[name].setToolTip(page.help_text)
            self._stack.addWidget(page)
            toolbar_layout.addWidget(page.toolbar)
            page.toolbar.hide()  # Otherwise the toolbars' total width would set the window's initial width.
        (tab_bar := wrap_in_frame(self._tab_layout)).setFixedHeight(_TAB_BAR_HEIGHT)
        for bar in (tab_bar, self._toolbar_frame):
            bar.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._layout = create_vbox(tab_bar, self._stack, spacing=0, margins=(_MARGIN, 0))
        self.setLayout(self._layout)
        self._toolbar_frame.installEventFilter(self)
        self._stack.hide()
        self.setMaximumHeight(_TAB_BAR_HEIGHT)

    def toggle_page(self, name: str | None) -> None:
        self.commit_pending_input()
        self.session.store.set_view(drawer=None if name == self.session.store.document.view.drawer else name)
        if page := self.pages.get(self.session.store.document.view.drawer or ""):
            page.take_focus()

    def commit_pending_input(self) -> None:
        for page in self.pages.values():
            page.commit_pending_input()

    def reset_pages(self) -> None:
        for page in self.pages.values():
            page.reset_page()

    def sync_with_session(self) -> None:
        active_name, view_model = self.session.store.document.view.drawer, self.session.scheduler.view_model
        for name, page in self.pages.items():
            self._tabs[name].setVisible(name == active_name or page.has_tab(view_model))
            self._tabs[name].setChecked(name == active_name)
            page.toolbar.setVisible(name == active_name)
            if name == active_name:
                self._stack.setCurrentWidget(page)
        is_open = active_name in self.pages
        self._stack.setVisible(is_open)
        self._close_button.setVisible(is_open)
        self._update_tab_bar_layout()
        if is_open != self._is_open:
            self._set_open(is_open)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_tab_bar_layout()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:  # A toolbar has shown or hidden a button.
            self._update_tab_bar_layout()
        return False

    def _update_tab_bar_layout(self) -> None:
        """Shorten the tab titles, and move the page's toolbar to a second row, if the drawer is too narrow."""
        tabs = {name: tab for name, tab in self._tabs.items() if not tab.isHidden()}
        toolbar_width = max(
            (page.toolbar.sizeHint().width() for page in self.pages.values() if not page.toolbar.isHidden()), default=0
        )
        if self._tab_bar_key == (tab_bar_key := (self.width(), tuple(tabs), toolbar_width)):
            return
        self._tab_bar_key = tab_bar_key
        for is_abbreviated in (False, True):
            for name, tab in tabs.items():
                tab.setText(DRAWER_TITLES[name].split()[0] if is_abbreviated else DRAWER_TITLES[name])
            button_widths = (
                button.sizeHint().width() + _TAB_SPACING for button in (*tabs.values(), self._close_button)
            )
            if (free_width := self.width() - 2 * _MARGIN - sum(button_widths)) >= 0:
                break
        target_layout = self._layout if toolbar_width > max(free_width, 0) else self._tab_layout
        if target_layout.indexOf(self._toolbar_frame) < 0:
            is_second_row = target_layout is self._layout
            target_layout.insertWidget(
                1 if is_second_row else len(self._tabs), self._toolbar_frame, int(not is_second_row)
            )
            self._toolbar_frame.show()

    def _set_open(self, is_open: bool) -> None:
        splitter, self._is_open = self.parentWidget(), is_open
        assert isinstance(splitter, QSplitter)
        total_height = max(sum(splitter.sizes()), 1)
        if not is_open:
            self._height_fraction = min(max(self.height() / total_height, 0.2), 0.8)
        self.setMaximumHeight(_MAX_WIDGET_SIZE if is_open else _TAB_BAR_HEIGHT)
        page = self.pages.get(self.session.store.document.view.drawer or "")
        height_fraction = max(self._height_fraction, page.min_height_fraction if page else 0.0)
        height = round(total_height * height_fraction) if is_open else _TAB_BAR_HEIGHT
        splitter.setSizes([total_height - height, height])
