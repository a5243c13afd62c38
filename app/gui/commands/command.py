"""The data types that declare commands and menus."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from PySide6.QtGui import QKeySequence

from marginlab.app.gui.commands.context import CommandContext

T = TypeVar("T")
StandardKey = QKeySequence.StandardKey
ContextPredicate = Callable[[CommandContext], object]


@dataclass(frozen=True)
class Command:
    name: str
    text: str
    handler: Callable[[CommandContext], object]
    shortcuts: Sequence[str | StandardKey] = ()
    icon_name: str = ""
    is_enabled: ContextPredicate | None = None
    is_checked: ContextPredicate | None = None
    help_text: str = ""
    get_text: Callable[[CommandContext], str] | None = None  # Replaces `text` in menus.


@dataclass(frozen=True)
class MenuSpec:
    """A menu. A callable `entries` is evaluated each time the menu opens. An entry of None is a separator."""

    title: str
    entries: "Sequence[Command | MenuSpec | None] | Callable[[CommandContext], Sequence[Command]]"
    is_enabled: ContextPredicate | None = None  # Applies to every command in the menu.


def create_choice_entries(
    get_labels: Callable[[CommandContext], Mapping[T, str]],
    on_chosen: Callable[[CommandContext, T], object],
    get_current: ContextPredicate | None = None,
) -> Callable[[CommandContext], list[Command]]:
    """Return the `entries` callable of a dynamic menu, with one command for each item of `get_labels`."""

    def create_command(value: T, text: str) -> Command:
        is_current = (lambda context: get_current(context) == value) if get_current else None
        return Command("", text, lambda context: on_chosen(context, value), is_checked=is_current)

    return lambda context: [create_command(value, text) for value, text in get_labels(context).items()]
