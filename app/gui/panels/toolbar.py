"""The main toolbar, with the controls for lessons, data, tools, classes, undo and export."""

from collections.abc import Iterator, Mapping
from functools import partial

from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QFrame, QMenu, QSizePolicy, QWidget

from marginlab.app.gui.canvas.gestures import TOOL_GESTURES
from marginlab.app.gui.canvas.toolbox import Toolbox
from marginlab.app.gui.widgets import (
    Dropdown,
    SessionPanel,
    clear_layout,
    create_action_button,
    create_button,
    create_hbox,
    create_menu_button,
    escape_mnemonics,
    pad_icon_text,
    set_properties,
)
from marginlab.app.rendering import theme
from marginlab.app.rendering.markers import create_class_icon
from marginlab.core.formatting import truncate_text

_WIDE_LAYOUT_MIN_WIDTH = 1340
_MENU_TOOLS = ("spray", "pan")  # Selected from a menu. Their buttons are visible only while they are active.
_MAX_CHIP_CHARACTERS = 27


def _create_separator() -> QFrame:
    separator = set_properties(QFrame(), objectName="rule")
    separator.setFixedSize(1, 22)
    return separator


class MainToolbar(SessionPanel):
    def __init__(self, toolbox: Toolbox, actions: Mapping[str, QAction], menus: Mapping[str, QMenu]) -> None:
        super().__init__(toolbox.session)
        self.setObjectName("bar")
        self.setProperty("edge", "bottom")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._toolbox, self._displayed_key = toolbox, object()
        self._data_button = create_menu_button("Data", menus["Data"])
        self._linked_view_button = create_menu_button("Second view", menus["Second view"])
        self._tool_buttons = {name: create_action_button(actions[name]) for name in TOOL_GESTURES}
        graph_paper_button, lessons_button, add_class_button = (
            create_action_button(actions[name]) for name in ("layer paper", "gallery", "add class")
        )
        present_button = create_action_button(actions["present"], role="primary")
        # When the toolbar is too narrow, the button labels are hidden in this order.
        self._label_groups = [
            {tool_button: tool_button.accessibleName() for tool_button in self._tool_buttons.values()},
            {add_class_button: "class"},
            {lessons_button: "Lessons"},
            {graph_paper_button: "Graph paper"},
            {present_button: "Present"},
        ]
        self._class_layout = create_hbox(spacing=2)
        self._class_controls = _create_separator(), add_class_button
        layout_items = (
            lessons_button,
            self._data_button,
            _create_separator(),
            *self._tool_buttons.values(),
            create_menu_button("Draw", menus["Draw"]),
            graph_paper_button,
            self._class_controls[0],
            self._class_layout,
            add_class_button,
            _create_separator(),
            create_action_button(actions["undo"]),
            create_action_button(actions["redo"]),
            create_action_button(actions["fit view"]),
            None,
            self._linked_view_button,
            create_menu_button("Export", menus["Export"]),
            present_button,
        )
        self._layout = create_hbox(*layout_items, margins=(12, 6))
        self.setLayout(self._layout)
        toolbox.changed.connect(self.sync_with_session)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.sync_with_session()

    def sync_with_session(self) -> None:
        data, class_codes, active_code = (
            self.session.store.document.data,
            self._toolbox.get_included_class_codes(),
            self._toolbox.get_active_class_code(),
        )
        are_classes_visible = not self.session.store.document.problem.task.has_target
        display_key = (
            are_classes_visible,
            data.name,
            data.classes,
            data.styles,
            class_codes,
            active_code,
            theme.get_current_theme(),
            self.width(),
            self._toolbox.active_tool,
        )
        if display_key == self._displayed_key:
            return
        self._displayed_key = display_key
        self._layout.setSpacing(3 if self.width() >= _WIDE_LAYOUT_MIN_WIDTH else 1)
        for name in _MENU_TOOLS:
            self._tool_buttons[name].setVisible(name == self._toolbox.active_tool)
        self._data_button.setText(
            escape_mnemonics(truncate_text(data.name, 24 if self.width() >= _WIDE_LAYOUT_MIN_WIDTH else 14))
        )
        clear_layout(self._class_layout)
        for control in self._class_controls:
            control.setVisible(are_classes_visible)
        for widget in self._iter_class_selectors(class_codes, active_code) if are_classes_visible else ():
            self._class_layout.addWidget(widget)
            widget.show()
        self._collapse_labels_to_fit()

    def _iter_class_selectors(self, class_codes: list[int], active_code: int) -> Iterator[QWidget]:
        data = self.session.store.document.data
        class_names = {code: truncate_text(data.classes[code], 12) for code in class_codes}
        icons = [create_class_icon(data.styles[code], theme.get_current_theme()) for code in class_codes]
        if sum(len(name) + 4 for name in class_names.values()) > _MAX_CHIP_CHARACTERS + (
            10 if self.width() >= _WIDE_LAYOUT_MIN_WIDTH else 0
        ):
            dropdown = Dropdown("Class to place", class_names)
            dropdown.setMinimumContentsLength(9)
            for index, icon in enumerate(icons):
                dropdown.setItemIcon(index, icon)
            dropdown.set_value(active_code)
            dropdown.value_selected.connect(self._toolbox.set_active_class)
            yield dropdown
            return
        for (code, name), icon in zip(class_names.items(), icons, strict=True):
            button = create_button(name, partial(self._select_class, code), "flat", accessible_name=f"Class {name}")
            yield set_properties(button, icon=icon, checkable=True, checked=code == active_code)

    def _collapse_labels_to_fit(self) -> None:
        self._linked_view_button.setText("Second view")
        for label_group in self._label_groups:
            for widget, text in label_group.items():
                widget.setText(pad_icon_text(text))
        for label_group in self._label_groups:
            self._layout.invalidate()
            if self._layout.sizeHint().width() <= self.width():
                return
            for widget in label_group:
                widget.setText("")
        self._layout.invalidate()
        if self._layout.sizeHint().width() > self.width():
            self._linked_view_button.setText("View 2")  # This button has no icon, so abbreviate its label.

    def _select_class(self, class_code: int) -> None:
        self._displayed_key = object()
        self._toolbox.set_active_class(class_code)
