"""A sidebar with a tab selector above a stack of pages."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget, QWidget

from marginlab.app.gui.widgets import OptionSelector, create_hbox, create_vbox


class SidebarTabs(QWidget):
    def __init__(self, name: str, titles: dict[str, str], pages: list[QWidget]) -> None:
        super().__init__()
        self.setObjectName("side")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.tab_selector, self._stack = OptionSelector(titles, name), QStackedWidget()
        self.setLayout(
            create_vbox(create_hbox(self.tab_selector, margins=(14, 6)), self._stack, spacing=0, margins=(0, 6))
        )
        for page in pages:
            self._stack.addWidget(page)
        self.show_page(next(iter(titles)))

    def show_page(self, name: str) -> None:
        self.tab_selector.set_value(name)
        self._stack.setCurrentIndex(list(self.tab_selector.buttons).index(name))

    def set_tab_visible(self, name: str, is_visible: bool) -> None:
        """Show or hide the tab `name`. A tab that becomes visible is also selected."""
        tab = self.tab_selector.buttons[name]
        if is_visible == tab.isHidden():
            tab.setVisible(is_visible)
            if is_visible or tab.isChecked():
                self.show_page(name if is_visible else next(iter(self.tab_selector.buttons)))
