"""Non-blocking message boxes and prompts for a choice, a text or a path."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QInputDialog, QMessageBox, QToolButton, QWidget

from marginlab.app.io.filesystem import is_existing_path, is_read_only, make_writable
from marginlab.app.rendering.theme import set_icon
from marginlab.core import Refusal
from marginlab.core.formatting import truncate_text

DialogT = TypeVar("DialogT", bound=QDialog)
_NAVIGATION_ICONS = {"backButton": "chevron-left", "forwardButton": "chevron-right", "toParentButton": "chevron-up"}


def open_dialog(dialog: DialogT) -> DialogT:
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()
    return dialog


def show_message(parent: QWidget | None, text: str, details: str = "") -> QMessageBox:
    message_box = QMessageBox(QMessageBox.Icon.Warning, "marginlab", text, QMessageBox.StandardButton.Ok, parent)
    message_box.setTextFormat(Qt.TextFormat.PlainText)
    message_box.setDetailedText(details)
    return open_dialog(message_box)


def prompt_choice(parent: QWidget, text: str, callbacks: Mapping[str, Callable[[], object] | None]) -> None:
    """Show `text` in a message box with a button for each key of `callbacks`, and call the clicked key's callback.

    The first button is the default button, and the last button is the escape button.
    """
    message_box = QMessageBox(QMessageBox.Icon.Question, "marginlab", text, QMessageBox.StandardButton.NoButton, parent)
    message_box.setTextFormat(Qt.TextFormat.PlainText)
    buttons = [message_box.addButton(label, QMessageBox.ButtonRole.ActionRole) for label in callbacks]
    message_box.setDefaultButton(buttons[0])
    message_box.setEscapeButton(buttons[-1])
    message_box.finished.connect(
        lambda: (
            (callback := callbacks.get(message_box.clickedButton().text() if message_box.clickedButton() else ""))
            and callback()
        )
    )
    open_dialog(message_box)


def prompt_text(parent: QWidget, prompt: str, text: str, callback: Callable[[str], object]) -> None:
    dialog = QInputDialog(parent)
    dialog.setWindowTitle("marginlab")
    dialog.setLabelText(prompt)
    dialog.setTextValue(text)
    dialog.textValueSelected.connect(callback)
    open_dialog(dialog)


def prompt_replace_read_only(
    parent: QWidget, path: Path, write_file: Callable[[], object], prompt_other_path: Callable[[], object]
) -> None:
    def make_writable_and_write() -> None:
        try:
            make_writable(path)
        except Refusal as error:
            show_message(parent, str(error))
        else:
            write_file()

    callbacks = {
        "Save as…": prompt_other_path,
        "Make it writable and replace it": make_writable_and_write,
        "Cancel": None,
    }
    prompt_choice(parent, f"{truncate_text(path.name, 60)} is read-only.", callbacks)


def prompt_path(
    parent: QWidget,
    title: str,
    name_filter: str,
    callback: Callable[[Path], object],
    suggested_name: str = "",
    extra_suffixes: Collection[str] = (),
) -> None:
    """Prompt for a path, and pass it to `callback`.

    The dialog selects a directory if `name_filter` is empty, a file to save if `suggested_name` is given, and otherwise
    a file to open. A path to save gets the suffix of `suggested_name`, unless it ends in one of `extra_suffixes`.
    """
    suffix = Path(suggested_name).suffix if name_filter else ""
    dialog = QFileDialog(parent, title, str(QSettings().value("folder", "")), name_filter)
    # Qt's icons are black in every theme. A native dialog has no such buttons.
    for name, icon_name in _NAVIGATION_ICONS.items():
        if button := dialog.findChild(QToolButton, name):
            set_icon(button, icon_name)
    if not name_filter:
        dialog.setFileMode(QFileDialog.FileMode.Directory)
    elif suggested_name:
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(suffix)
        dialog.selectFile(sanitize_file_name(suggested_name))
    else:
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)

    def handle_selected_path() -> None:
        path = Path(dialog.selectedFiles()[0])
        QSettings().setValue("folder", str(path.parent))
        # Qt treats ".5" in "cost0.5" as a suffix, so it has not confirmed replacing "cost0.5.png".
        full_path = (
            path
            if not suffix or path.suffix.lower() in (suffix, *extra_suffixes)
            else path.with_name(path.name + suffix)
        )
        if suffix and is_read_only(full_path):
            repeat_prompt = partial(prompt_path, parent, title, name_filter, callback, suggested_name, extra_suffixes)
            prompt_replace_read_only(parent, full_path, lambda: callback(full_path), repeat_prompt)
        elif full_path != path and is_existing_path(full_path):
            prompt_choice(
                parent,
                f"{full_path.name} exists. Replace it?",
                {"Replace": lambda: callback(full_path), "Cancel": None},
            )
        else:
            callback(full_path)

    dialog.accepted.connect(handle_selected_path)
    open_dialog(dialog)


def sanitize_file_name(title: str) -> str:
    return (
        "".join(character if character.isalnum() or character in " .-_" else "" for character in title).strip(". ")[
            -100:
        ]
        or "marginlab"
    )
