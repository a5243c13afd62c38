"""Styled widgets and layout helpers. User-supplied text is always set as plain text."""

import functools
import html
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QAction, QKeyEvent, QShowEvent, QWheelEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QListWidget,
    QMenu,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QStyledItemDelegate,
    QVBoxLayout,
    QWidget,
)

from marginlab.app.gui.arrow_key_group import ArrowKeyGroup
from marginlab.app.gui.session.window_session import Session
from marginlab.app.plotting.glossary import find_definitions
from marginlab.app.rendering.theme import set_icon

W = TypeVar("W")
L = TypeVar("L", bound=QBoxLayout)
LayoutItem = QWidget | QLayout | None  # None adds a stretch.
_NAVIGATION_KEYS = {
    getattr(Qt.Key, f"Key_{name}")
    for name in ("Left", "Right", "Up", "Down", "Home", "End", "Space", "Return", "Enter")
}


def set_properties(widget: W, **properties: object) -> W:
    """Call the Qt setter of `widget` for each entry in `properties`, and return `widget`.

    Qt's constructors accept inherited properties too, but their type stubs do not declare them.
    """
    for name, value in properties.items():
        getattr(widget, f"set{name[0].upper()}{name[1:]}")(value)
    return widget


def escape_mnemonics(text: str) -> str:
    """Escape each & in `text`, which a button or menu would interpret as a mnemonic."""
    return text.replace("&", "&&")


def format_tooltip(*paragraphs: str) -> str:
    """Return tooltip HTML that word-wraps `paragraphs` and escapes their markup."""
    return "".join(f"<p>{html.escape(paragraph)}</p>" for paragraph in paragraphs)


@functools.lru_cache(maxsize=16)  # Called in every frame of a drag.
def format_glossary_tooltip(text: str) -> str:
    """Return tooltip HTML with the definitions of the glossary terms in `text`."""
    return format_tooltip(*find_definitions(text))


def pad_icon_text(text: str) -> str:
    """Return `text` with a leading space, because Qt leaves no gap between a button's icon and its text."""
    return f" {escape_mnemonics(text)}" if text else ""


def create_label(text: str = "", role: str = "", *, word_wrap: bool = False) -> QLabel:
    label = set_properties(QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=word_wrap), objectName=role)
    if word_wrap:
        label.setSizePolicy(QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred))
        size_policy = label.sizePolicy()
        size_policy.setHeightForWidth(True)
        label.setSizePolicy(size_policy)
    return label


def return_focus_to_plot(clicked_widget: QWidget) -> None:
    """Focus the plot unless `clicked_widget` has focus, so that Space and the arrow keys control the timeline."""
    if not clicked_widget.hasFocus() and clicked_widget.window().focusProxy():
        clicked_widget.window().setFocus()


def create_button(
    text: str,
    on_click: Callable[[], object] | None = None,
    role: str = "",
    icon_name: str = "",
    accessible_name: str = "",
) -> QPushButton:
    """Create a push button. `role` is its style sheet ID, and `accessible_name` defaults to `text`."""
    button = set_properties(
        QPushButton(pad_icon_text(text) if icon_name else escape_mnemonics(text), autoDefault=False),
        objectName=role,
        iconSize=QSize(16, 16),
    )
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    button.setAccessibleName(accessible_name or text)
    if icon_name:
        set_icon(button, icon_name)
    button.pressed.connect(lambda: return_focus_to_plot(button))
    if on_click:
        button.clicked.connect(lambda: on_click())
    return button


def create_menu_button(text: str, menu: QMenu, icon_name: str = "") -> QPushButton:
    button = create_button(text, role="menu", icon_name=icon_name)
    button.setMenu(menu)

    def clear_hover_state() -> None:
        """Clear the hover state: an open menu grabs the mouse, so the button receives no leave event."""
        button.setAttribute(Qt.WidgetAttribute.WA_UnderMouse, False)
        button.update()

    menu.aboutToHide.connect(clear_hover_state)
    return button


class _ActionBinding(QObject):
    """Copies the state of `action` to `button`. As a child of `button`, it is disconnected when `button` is deleted."""

    def __init__(self, button: QPushButton, action: QAction) -> None:
        super().__init__(button)
        self._button, self._action = button, action
        action.changed.connect(self._sync_button)
        button.clicked.connect(self._sync_button)
        self._sync_button()

    def _sync_button(self) -> None:
        self._button.setEnabled(self._action.isEnabled())
        self._button.setChecked(self._action.isChecked())


def create_action_button(action: QAction, text: str = "", role: str = "flat") -> QPushButton:
    name, shortcut_text = action.iconText(), action.shortcut().toString(action.shortcut().SequenceFormat.NativeText)
    button = create_button(text, action.trigger, role, action.property("glyph") or "", name)
    title = f"{name} ({shortcut_text})" if shortcut_text else name
    button.setToolTip(format_tooltip(title, action.whatsThis()) if action.whatsThis() else title)
    button.setCheckable(action.isCheckable())
    _ActionBinding(button, action)
    return button


def _populate_layout(layout: L, items: tuple[LayoutItem, ...], spacing: int, margins: tuple[int, int]) -> L:
    layout.setSpacing(spacing)
    layout.setContentsMargins(*margins, *margins)
    for item in items:
        if item is None:
            layout.addStretch()
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout


def create_hbox(*items: LayoutItem, spacing: int = 6, margins: tuple[int, int] = (0, 0)) -> QHBoxLayout:
    return _populate_layout(QHBoxLayout(), items, spacing, margins)


def create_vbox(*items: LayoutItem, spacing: int = 6, margins: tuple[int, int] = (0, 0)) -> QVBoxLayout:
    return _populate_layout(QVBoxLayout(), items, spacing, margins)


def wrap_in_frame(layout: QLayout, role: str = "") -> QFrame:
    frame = set_properties(QFrame(), objectName=role)
    frame.setLayout(layout)
    return frame


def clear_layout(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()


def wrap_in_scroll_area(widget: QWidget) -> QScrollArea:
    scroll_area = set_properties(QScrollArea(widgetResizable=True), focusPolicy=Qt.FocusPolicy.NoFocus)
    scroll_area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    scroll_area.setWidget(widget)
    return scroll_area


def accept_shortcut_override(event: QEvent) -> bool:
    """Accept `event` if it is a shortcut override for a key in `_NAVIGATION_KEYS` and a control has the focus.

    Call this from a window's `event`, so that arrow keys, Space and Enter reach the control instead of a shortcut.
    Return whether `event` was accepted.
    """
    focus_widget = QApplication.focusWidget()
    if (
        event.type() != QEvent.Type.ShortcutOverride
        or not isinstance(event, QKeyEvent)
        or event.key() not in _NAVIGATION_KEYS
        # Ctrl+Return starts the presentation.
        or (event.key() == Qt.Key.Key_Return and event.modifiers() & Qt.KeyboardModifier.ControlModifier)
    ):
        return False
    event.setAccepted(
        isinstance(
            focus_widget,
            QAbstractButton | QAbstractSlider | QComboBox | QAbstractScrollArea | QLineEdit | QAbstractSpinBox,
        )
    )
    return event.isAccepted()


class OptionSelector(QFrame):
    """A group of mutually exclusive buttons, laid out as a segmented control or a vertical list."""

    value_selected = Signal(object)

    def __init__(self, labels: Mapping[Any, str], name: str, *, is_vertical: bool = False) -> None:
        super().__init__()
        self.setObjectName("" if is_vertical else "segments")
        self.setAccessibleName(name)
        self.buttons = {
            value: create_button(text, partial(self._select_value, value), "option" if is_vertical else "segment")
            for value, text in labels.items()
        }
        for button in self.buttons.values():
            button.setCheckable(True)
        ArrowKeyGroup(self.buttons.values())
        self.setLayout(
            create_vbox(*self.buttons.values(), spacing=0)
            if is_vertical
            else create_hbox(*self.buttons.values(), spacing=0, margins=(2, 2))
        )

    def set_value(self, value: Any) -> None:
        for button_value, button in self.buttons.items():
            button.setChecked(button_value == value)

    def _select_value(self, value: Any) -> None:
        self.set_value(value)
        self.value_selected.emit(value)


class Dropdown(QComboBox):
    value_selected = Signal(object)

    def __init__(self, name: str, labels: Mapping[Any, str] | None = None) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMaxVisibleItems(16)
        self.setItemDelegate(QStyledItemDelegate(self))  # The default delegate ignores the style sheet.
        self._labels: dict[Any, str] = {}
        self.set_options(labels or {})
        self.activated.connect(lambda: self.value_selected.emit(self.get_value()))

    def set_options(self, labels: Mapping[Any, str]) -> None:
        if list(labels.items()) != list(self._labels.items()):
            self._labels = dict(labels)
            self.clear()
            self.addItems(list(labels.values()))

    def get_value(self) -> Any:
        return list(self._labels)[self.currentIndex()] if self.currentIndex() >= 0 else None

    def set_value(self, value: Any) -> None:
        self.setCurrentIndex(list(self._labels).index(value) if value in self._labels else -1)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # The wheel must scroll the panel without changing the value under the pointer.


class Checklist(QListWidget):
    """A list of checkable items. It emits `itemChanged` only for changes that the user makes."""

    def __init__(self, name: str, labels: Mapping[Any, str], checked_values: Collection[Any] = ()) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.set_options(labels, checked_values)

    def set_options(self, labels: Mapping[Any, str], checked_values: Collection[Any]) -> None:
        self._values = list(labels)
        self.clear()
        self.addItems(list(labels.values()))
        self.set_checked_values(checked_values)

    def get_checked_values(self) -> tuple[Any, ...]:
        return tuple(
            value for index, value in enumerate(self._values) if self.item(index).checkState() == Qt.CheckState.Checked
        )

    def set_checked_values(self, checked_values: Collection[Any]) -> None:
        with QSignalBlocker(self):
            for index, value in enumerate(self._values):
                self.item(index).setCheckState(
                    Qt.CheckState.Checked if value in checked_values else Qt.CheckState.Unchecked
                )


class SessionPanel(QWidget):
    """The base class of panels that synchronize with the session state while they are visible."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setObjectName("column")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.session = session
        session.scheduler.view_model_changed.connect(self._sync_widgets_unless_throttled)
        session.store.state_changed.connect(self._sync_widgets_unless_throttled)
        session.scheduler.panel_interval_elapsed.connect(self._sync_widgets_if_changed)
        self._last_synced: object = None

    def sync_with_session(self) -> None:
        raise NotImplementedError

    def showEvent(self, event: QShowEvent) -> None:
        self._sync_widgets_if_changed()

    def _sync_widgets_unless_throttled(self) -> None:
        if not self.session.scheduler.is_throttling_panels:
            self._sync_widgets_if_changed()

    def _sync_widgets_if_changed(self) -> None:
        if self.isVisible() and self._last_synced != (
            sync_key := (self.session.store.state, self.session.scheduler.view_model)
        ):
            self._last_synced = sync_key
            self.sync_with_session()
