"""The tab order of the main window, which follows the layout, and the focus ring of widgets that draw none."""

from collections.abc import Iterator, Sequence

from PySide6.QtCore import QEvent, QObject, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSlider,
    QAbstractSpinBox,
    QComboBox,
    QLayout,
    QLineEdit,
    QScrollArea,
    QWidget,
)

from marginlab.app.gui.arrow_key_group import is_skipped_by_tab
from marginlab.app.gui.overlay_widget import OverlayWidget
from marginlab.app.rendering.theme import get_current_theme

_CONTROLS_WITH_FOCUS_STYLE = QAbstractButton | QAbstractSlider | QAbstractSpinBox | QComboBox | QLineEdit


class FocusRing(OverlayWidget):
    """An outline on `target`, which is deleted when `target` loses the focus or is clicked."""

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.FocusOut, QEvent.Type.MouseButtonPress):
            self.set_active(False)
            self.deleteLater()
        return super().eventFilter(watched, event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(get_current_theme().focus), 2))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(1, 1, -1, -1), 5, 5)


class FocusNavigator:
    """Moves the keyboard focus through `panes` in sequence, and within each pane in layout order.

    Qt's default tab order is the widget creation order, in which a form's rebuilt rows follow all other widgets.
    """

    def __init__(self, window: QWidget, panes: Sequence[QWidget]) -> None:
        self._window, self._panes = window, panes

    def focus_next_control(self, direction: int) -> bool:
        """Focus the next tab stop if `direction` is 1, or the previous tab stop if `direction` is −1.

        Return False if the focused widget is not a tab stop of any pane.
        """
        tab_stops = [tab_stop for pane in self._panes for tab_stop in _iter_tab_stops(pane)]
        if (focus_widget := self._window.focusWidget()) not in tab_stops:
            return False
        _set_keyboard_focus(tab_stops[(tab_stops.index(focus_widget) + direction) % len(tab_stops)])
        return True

    def focus_next_pane(self, direction: int) -> None:
        """Focus the first tab stop of the next pane, or of the previous pane if `direction` is −1."""
        panes = [pane for pane in self._panes if any(_iter_tab_stops(pane))]
        focus_widget = self._window.focusWidget()
        pane_index = next((index for index, pane in enumerate(panes) if pane.isAncestorOf(focus_widget)), 0)
        if panes:
            _set_keyboard_focus(next(_iter_tab_stops(panes[(pane_index + direction) % len(panes)])))


def _set_keyboard_focus(widget: QWidget) -> None:
    """Focus `widget` and scroll it into view. Add a `FocusRing` if the style sheet has no focus style for its type."""
    widget.setFocus(Qt.FocusReason.TabFocusReason)
    if not isinstance(widget, _CONTROLS_WITH_FOCUS_STYLE):
        FocusRing(widget).set_active(True)
    ancestor: QWidget | None = widget
    while ancestor and (ancestor := ancestor.parentWidget()):
        if isinstance(ancestor, QScrollArea):
            ancestor.ensureWidgetVisible(widget)


def _iter_tab_stops(widget: QWidget) -> Iterator[QWidget]:
    """Yield `widget` and its descendants in layout order, if the Tab key can focus them."""
    if widget.isWindow() or not (widget.isVisible() and widget.isEnabled()):
        return
    if widget.focusPolicy() & Qt.FocusPolicy.TabFocus and not (widget.focusProxy() or is_skipped_by_tab(widget)):
        yield widget
    children = widget.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly)
    layout = widget.layout()
    for child in sorted(children, key=lambda child: _find_layout_path(layout, child) if layout else ()):
        yield from _iter_tab_stops(child)


def _find_layout_path(layout: QLayout, widget: QWidget) -> tuple[int, ...]:
    """Return the item indices that lead to `widget` through `layout` and its sublayouts, or () if it is absent."""
    if (index := layout.indexOf(widget)) >= 0:
        return (index,)
    for sublayout in layout.findChildren(QLayout, options=Qt.FindChildOption.FindDirectChildrenOnly):
        if layout_path := _find_layout_path(sublayout, widget):
            return layout.indexOf(sublayout), *layout_path
    return ()
