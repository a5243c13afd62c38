"""Builds actions and menus from the command registry, and updates their enabled and checked states."""

import functools
from collections.abc import Iterator
from dataclasses import replace
from typing import TypeVar

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QWidget

from marginlab.app import platform_info
from marginlab.app.gui.commands.command import Command, MenuSpec
from marginlab.app.gui.commands.context import CommandContext
from marginlab.app.gui.commands.macos import apply_macos_conventions
from marginlab.app.gui.commands.registry import MENUS
from marginlab.app.gui.widgets import escape_mnemonics
from marginlab.app.rendering.theme import set_icon

EntryT = TypeVar("EntryT", bound=Command | MenuSpec)


def _iter_commands(menu: MenuSpec) -> Iterator[Command]:
    for entry in () if callable(menu.entries) else menu.entries:
        if isinstance(entry, MenuSpec):
            yield from _iter_commands(entry)
        elif entry:
            yield entry


def _inherit_enabled_predicate(menu: MenuSpec, entry: EntryT) -> EntryT:
    """Return a copy of `entry` that is enabled only while `menu` is enabled too."""
    is_menu_enabled, is_entry_enabled = menu.is_enabled, entry.is_enabled
    return (
        replace(
            entry,
            is_enabled=lambda context: is_menu_enabled(context) and (not is_entry_enabled or is_entry_enabled(context)),
        )
        if is_menu_enabled
        else entry
    )


@functools.cache
def _get_explicit_shortcuts() -> set[str]:
    shortcuts = (shortcut for menu in MENUS for command in _iter_commands(menu) for shortcut in command.shortcuts)
    return {QKeySequence(shortcut).toString() for shortcut in shortcuts if isinstance(shortcut, str)}


def _resolve_shortcuts(command: Command) -> list[QKeySequence]:
    """Return the key sequences of `command`, excluding platform bindings that `MENUS` assigns explicitly.

    For example, X11 binds Ctrl+D to `StandardKey.Delete`, but the "dark" command declares Ctrl+D.
    """
    shortcuts = []
    for shortcut in command.shortcuts:
        if isinstance(shortcut, str):
            shortcuts.append(QKeySequence(shortcut))
        else:
            shortcuts += [
                key_sequence
                for key_sequence in QKeySequence.keyBindings(shortcut)
                if key_sequence.toString() not in _get_explicit_shortcuts()
            ]
    return list({key_sequence.toString(): key_sequence for key_sequence in shortcuts}.values())


class MenuManager:
    def __init__(self, window: QMainWindow, context: CommandContext) -> None:
        self._window, self._context = window, context
        self.actions: dict[str, QAction] = {}
        self.menus: dict[str, QMenu] = {}
        self._stateful_actions: list[tuple[Command, QAction]] = []
        for menu in MENUS:
            window.menuBar().addMenu(self._create_menu(menu, window))
        if platform_info.IS_MAC:
            apply_macos_conventions(window, self.actions, self.menus)

    def update_actions(self) -> None:
        for command, action in self._stateful_actions:
            self._update_action(command, action)
        history = self._context.session.store.history
        for name, stack in (("undo", history.undo_stack), ("redo", history.redo_stack)):
            self.actions[name].setText(
                f"{name.capitalize()} {escape_mnemonics(stack[-1].label.lower()) if stack else ''}".strip()
            )

    def _update_action(self, command: Command, action: QAction) -> None:
        if command.is_enabled:
            action.setEnabled(bool(command.is_enabled(self._context)))
        if command.get_text:
            action.setText(escape_mnemonics(command.get_text(self._context)))
        if command.is_checked:
            action.setChecked(bool(command.is_checked(self._context)))

    def _create_menu(self, menu: MenuSpec, parent: QWidget) -> QMenu:
        qt_menu = self.menus[menu.title.replace("&", "")] = QMenu(menu.title, parent)
        if callable(entries := menu.entries):

            def populate_menu() -> None:
                qt_menu.clear()
                for command in (_inherit_enabled_predicate(menu, entry) for entry in entries(self._context)):
                    qt_menu.addAction(action := self._create_action(command, qt_menu))
                    self._update_action(command, action)
                if qt_menu.isEmpty():
                    qt_menu.addAction("None").setEnabled(False)

            qt_menu.aboutToShow.connect(populate_menu)
            return qt_menu
        for entry in (entry and _inherit_enabled_predicate(menu, entry) for entry in entries):
            if entry is None:
                qt_menu.addSeparator()
            elif isinstance(entry, MenuSpec):
                qt_menu.addMenu(self._create_menu(entry, qt_menu))
            else:
                if entry.name not in self.actions:
                    self.actions[entry.name] = self._create_action(entry, self._window)
                    self._stateful_actions += (
                        [(entry, self.actions[entry.name])]
                        if entry.is_enabled or entry.is_checked or entry.get_text
                        else []
                    )
                qt_menu.addAction(self.actions[entry.name])
        return qt_menu

    def _create_action(self, command: Command, parent: QWidget) -> QAction:
        action = QAction(
            escape_mnemonics(command.text), parent, checkable=command.is_checked is not None, iconVisibleInMenu=False
        )
        action.setIconText(command.text.rstrip("…"))
        action.setWhatsThis(command.help_text)
        action.setShortcuts(_resolve_shortcuts(command))
        if command.icon_name:
            set_icon(action, command.icon_name)

        def run_command() -> None:
            self._context.commit_pending_input()
            command.handler(self._context)
            self.update_actions()

        action.triggered.connect(run_command)
        return action
